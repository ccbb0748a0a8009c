// Guarantees that lie in types and constants.

const MaxRate := 100
const Floor: int := 5

predicate Ordered(s: seq<int>) { forall i, j :: 0 <= i < j < |s| ==> s[i] <= s[j] }
predicate Payable(n: int) { n >= Floor }

type Rate = r: int | 0 <= r <= MaxRate
type Ladder = s: seq<int> | Ordered(s)
newtype Day = d: int | 0 <= d < 7
datatype Offer = Offer(price: nat, rate: Rate, tiers: Ladder)

function Tiers(a: int, b: int): Ladder { if a <= b then [a, b] else [b, a] }
function Standard(price: nat): Offer { Offer(price, 10, []) }
function Monday(): Day { 0 }
function Half(n: int): int requires Payable(n) { n / 2 }
function Rebate(o: Offer): int { o.price * o.rate }
