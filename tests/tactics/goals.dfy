// Each lemma follows the rule that it needs, and the step that the rule must offer.

function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }
function Cost(m: map<int, int>): int
function Names(users: seq<User>): set<string> { set u | u in users :: u.name }
function Double(k: int): int { 2 * k }
function Value(e: Term): int { match e case Num(n) => n case Add(a, b) => Value(a) + Value(b) }
function Flip(e: Term): Term { match e case Num(n) => Num(n) case Add(a, b) => Add(Flip(b), Flip(a)) }
function Fold(total: int, s: seq<int>): int decreases s { if s == [] then total else Fold(total + s[0], s[1..]) }
function Bits(n: nat): nat { if n == 0 then 0 else 1 + Bits(n / 2) }
opaque function Adder(k: int): int -> int { n => n + k }
predicate Floor(low: int, s: seq<int>) { forall i :: 0 <= i < |s| ==> low <= s[i] }
predicate Fits(n: int)
ghost predicate Even(n: int) { exists k :: Double(k) == n }
ghost predicate Has(s: seq<int>, x: int) { exists i :: 0 <= i < |s| && s[i] == x }
predicate Divides(d: nat, n: nat) requires d > 0 { n % d == 0 }
predicate IsPrime(n: nat) { 1 < n && forall d :: 1 < d < n ==> !Divides(d, n) }
datatype User = User(name: string)
datatype Term = Num(int) | Add(Term, Term)

module Steps {
  function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }

  // recursion: Update(s[1..], i - 1, x);
  lemma Update(s: seq<int>, i: nat, x: int) requires i < |s| ensures Sum(s[i := x]) == Sum(s) - s[i] + x
}

// members: assert s[k] in s;
lemma Member(s: seq<int>, k: nat) requires k < |s| && forall x :: x in s ==> x > 0 ensures s[k] > 0

// members: assert forall y :: y in a <==> y in multiset(a);
lemma Permuted(a: seq<int>, b: seq<int>, x: int) requires multiset(a) == multiset(b) && x in a ensures x in b

// positions: t[i] == (s + t)[|s| + i];
lemma Joined(s: seq<int>, t: seq<int>, x: int) ensures Has(s + t, x) <==> Has(s, x) || Has(t, x)

// cuts: assert s[k..] == [s[k]] + s[k + 1..];
lemma Removed(s: seq<int>, k: nat) requires k < |s|
  ensures multiset(s[..k] + s[k + 1..]) == multiset(s) - multiset{s[k]}

// entries: assert m[k := v][k] == v;
lemma Added(m: map<int, int>, k: int, v: int) requires k !in m ensures m[k := v].Values == m.Values + {v}

// sizes: assert |b| == |a| + |b - a|;
lemma Subset(a: set<int>, b: set<int>) requires a <= b ensures |a| <= |b|

// images: Names(users) == Names(users[..|users| - 1]) + {users[|users| - 1].name}
lemma FewNames(users: seq<User>) ensures |Names(users)| <= |users|

// images: (set x | x in s) == (set x | x in s[..|s| - 1]) + {s[|s| - 1]}
lemma Distinct(s: seq<int>) requires forall i, j :: 0 <= i < j < |s| ==> s[i] != s[j]
  ensures |set x | x in s| == |s|

// equal arguments: assert m[k := v] - {k} == m ==>
lemma Undone(m: map<int, int>, k: int, v: int) requires k !in m ensures Cost(m[k := v] - {k}) == Cost(m)

// witnesses: Floor(s[|s| - 1], s)
lemma Lowest(s: seq<int>) requires |s| > 0 && forall i, j :: 0 <= i < j < |s| ==> s[i] >= s[j]
  ensures exists low :: Floor(low, s)

// witnesses: Double(k + 1) == n + 2
lemma NextEven(n: int) requires Even(n) ensures Even(n + 2)

// witnesses beside a term of unknown type: Double(0) == n
lemma Defined(f: int -> int, n: int) requires n == 0 ensures f.requires(n) <==> Even(n)

// a witness of a witness: Double(0) == 0
lemma SomeEven(s: seq<int>) ensures exists n :: Even(n)

// instances: assert Fits(n) && 0 < a[n];
lemma Instance(a: seq<int>, n: nat) requires n < |a|
  requires forall i {:trigger Fits(i)} :: 0 <= i < |a| ==> Fits(i) && a[i] > 0
  ensures a[n] > 0

// unfoldings: assert Sum([b, c]) == b + Sum([c]);
lemma OfThree(a: int, b: int, c: int) ensures Sum([a, b, c]) == a + b + c

// constructors: case Add(t, t1) =>
lemma {:induction false} Flipped(e: Term) ensures Value(Flip(e)) == Value(e)

// witnesses: Divides(d, n)
lemma Composite(n: nat, d: nat) requires 1 < d < n && n % d == 0 ensures false == IsPrime(n)

module Aliases {
  datatype Outcome = Ok(value: int) | Failed
  function Step(n: int): Outcome { if n < 0 then Failed else Ok(Scale(n + 1)) }
  function Scale(n: int): int
  function Size(n: int): int
  lemma {:axiom} SizeOfScaled(n: int) ensures Size(Scale(n)) > 0

  // aliases: SizeOfScaled(n + 1);
  lemma Stepped(n: int, next: int) requires Step(n) == Ok(next) ensures Size(next) > 0

  // aliases: SizeOfScaled(before[key]);
  lemma Mapped(before: map<int, int>, after: map<int, int>, key: int)
    requires key in before && forall k :: k in before ==> k in after && after[k] == Scale(before[k])
    ensures Size(after[key]) > 0

  // a field of a result: SizeOfScaled(n + 1);
  lemma Unwrapped(n: nat) ensures Size(Step(n).value) > 0

  // for all arguments: forall n1: int {
  lemma Between(n: int, m: int) requires Scale(n) <= m <= Scale(n) ensures Size(m) > 0
}

// taken apart: assert s == [s[0]] + s[1..];
lemma Folded(keeps: (int, seq<int>) -> bool, total: int, s: seq<int>)
  requires keeps(total, s) && forall t, x, rest :: keeps(t, [x] + rest) ==> keeps(t + x, rest)
  ensures keeps(Fold(total, s), [])

// a prefix: assert b == a + b[|a|..];
lemma Extended(a: seq<int>, b: seq<int>) requires a <= b ensures multiset(a) <= multiset(b)

// two steps together: Monotone(m / 2, n / 2);
lemma {:induction false} Monotone(m: nat, n: nat) requires m <= n ensures Bits(m) <= Bits(n)

// a function that is returned: reveal Adder();
lemma Adds(n: int) ensures Adder(1)(n) == n + 1

module Principles {
  lemma {:axiom} Everywhere(p: int -> bool, step: int, x: int)
    requires step > 0 && forall i :: 0 <= i < step ==> p(i)
    ensures p(x)

  // a function in a variable: Everywhere(q, step, i);
  lemma Covered(q: int -> bool, step: int) requires step > 0 && forall i :: 0 <= i < step ==> q(i)
    ensures forall i :: q(i)
}

module Prefixes {
  codatatype Stream = More(head: int, rest: Stream)
  function Ones(): Stream { More(1, Ones()) }
  greatest predicate Positive[nat](s: Stream) { s.head > 0 && Positive(s.rest) }
  lemma {:axiom} UpTo(depth: nat) ensures Positive#[depth](Ones())

  // prefix predicates: UpTo(k);
  lemma Always() ensures Positive(Ones())

  greatest predicate AtMost[nat](a: Stream, b: Stream) { a.head <= b.head && AtMost(a.rest, b.rest) }

  // one level down: Onwards(k - 1, a.rest, b.rest, c.rest);
  lemma {:induction false} Onwards(k: nat, a: Stream, b: Stream, c: Stream)
    requires AtMost#[k](a, b) && AtMost#[k](b, c)
    ensures AtMost#[k](a, c)
}

module Chains {
  ghost predicate Below(a: int, b: int)
  function Low(): int
  function Middle(n: int): int
  function High(n: int): int
  lemma {:axiom} Transitive(a: int, b: int, c: int) requires Below(a, b) && Below(b, c)
    ensures Below(a, c)
  lemma {:axiom} Lower(n: int) ensures Below(Low(), Middle(n))
  lemma {:axiom} Upper(n: int) requires n > 0 ensures Below(Middle(n), High(n))

  // a term between: Transitive(Low(), Middle(n), High(n));
  lemma Across(n: int) requires n > 1 ensures Below(Low(), High(n))

  ghost function Under(n: int): iset<int> { iset m | Below(m, n) }
  lemma {:axiom} Passes(a: int, b: int, c: int) requires a in Under(b) && b in Under(c)
    ensures a in Under(c)

  // a chain for each member: Passes(x, m, n);
  lemma Nested(m: int, n: int) requires m in Under(n) ensures Under(m) <= Under(n)
}

module Evaluation {
  datatype Shape = Dot | Line(n: int) | Pair(left: Shape, right: Shape)
  ghost predicate Alike(a: seq<int>, b: seq<int>)
  function Joined(a: seq<int>, b: seq<int>): seq<int>
  function Nothing(): seq<int>
  function Drawn(s: Shape): seq<int> {
    match s
    case Dot => Nothing()
    case Line(n) => [n]
    case Pair(l, r) => Joined(Drawn(l), Drawn(r))
  }
  function Paired(l: Shape, r: Shape): Shape { if l == Dot then r else Pair(l, r) }
  lemma {:axiom} Symmetric(a: seq<int>, b: seq<int>) requires Alike(a, b) ensures Alike(b, a)
  lemma {:axiom} Neutral(a: seq<int>) ensures Alike(Joined(Nothing(), a), a)

  // a claim that is worked out first: assert Drawn(Paired(l, r)) == Drawn(r);
  lemma Shortened(l: Shape, r: Shape) requires l == Dot
    ensures Alike(Drawn(Paired(l, r)), Joined(Drawn(l), Drawn(r)))

  lemma {:axiom} Reflexive(a: seq<int>) ensures Alike(a, a)

  // sides that are equal: Reflexive([n]);
  lemma Same(n: int) ensures Alike(Drawn(Paired(Dot, Line(n))), [n])
}

module Constructed {
  datatype Tally = Blank | Stroke(before: Tally)
  function Count(t: Tally): nat { if t.Blank? then 0 else Count(t.before) + 2 }

  // a constructed witness: Count(Stroke(t1)) == n + 2
  lemma Next(n: nat) requires exists t1 :: Count(t1) == n ensures exists t :: Count(t) == n + 2
}

module Arithmetic {
  function Power(b: int, e: nat): int { if e == 0 then 1 else b * Power(b, e - 1) }
  lemma {:axiom} Associates(x: int, y: int, z: int) ensures x * (y * z) == (x * y) * z

  // a product inside a definition: Associates(b, Power(b, m - 1), Power(b, n));
  lemma ExponentsAdd(b: int, m: nat, n: nat) ensures Power(b, m + n) == Power(b, m) * Power(b, n)
}

module Forwards {
  ghost predicate Checked(n: int)
  ghost predicate Sound(n: int)
  lemma {:axiom} Believed(n: int) requires Checked(n) ensures Sound(n)

  // what follows from a premise: Believed(n);
  lemma Appended(s: seq<int>, n: int, t: seq<int>) requires Checked(n) && t == s + [n]
    requires forall i :: 0 <= i < |s| ==> Sound(s[i])
    ensures Sound(t[|s|])
}

module AnyBranch {
  function Half(n: int): int
  lemma {:axiom} Halves(n: int) ensures Half(n) <= n

  // a call outside the branch that suggests it: Halves(n);
  lemma Both(n: int) ensures n > 9 ==> Half(n) <= n ensures n < 0 ==> Half(n + 0) < 0
}

module Least {
  // the members that an induction leaves: y == x || y in s - {x}
  lemma HasLeast(s: set<int>) requires s != {} ensures exists m :: m in s && forall z :: z in s ==> m <= z
}

module Paths {
  ghost predicate Path(edges: set<(int, int)>, p: seq<int>) {
    |p| > 0 && forall i :: 0 < i < |p| ==> (p[i - 1], p[i]) in edges
  }
  ghost predicate Ends(edges: set<(int, int)>, n: int) { exists p :: Path(edges, p) && p[|p| - 1] == n }

  // a sequence as a witness: Path(edges, [n])
  lemma Stays(edges: set<(int, int)>, n: int) ensures Ends(edges, n)

  // a longer sequence as a witness: Path(edges, p + [n])
  lemma Goes(edges: set<(int, int)>, m: int, n: int) requires Ends(edges, m) && (m, n) in edges
    ensures Ends(edges, n)
}

module Positions {
  // every smaller number: forall j | 0 <= j < k {
  lemma Top(a: seq<int>, k: int) requires 0 <= k < |a|
    requires forall i :: 0 < i < |a| ==> a[(i - 1) / 2] <= a[i]
    ensures a[0] <= a[k]

  function After(n: int): int { n + 2 }

  // one position after another: invariant forall i :: 0 <= i < next ==> trace[i] % 2 == 0
  lemma StaysEven(trace: seq<int>) requires trace != [] && trace[0] == 0
    requires forall i :: 0 < i < |trace| ==> trace[i] == After(trace[i - 1])
    ensures forall i :: 0 <= i < |trace| ==> trace[i] % 2 == 0
}
