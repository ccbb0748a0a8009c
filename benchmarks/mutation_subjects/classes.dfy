// Guarantees that lie in frames, fields and traits.

const Floor := 5
type Rate = r: int | 0 <= r <= 100

trait Account {
  var balance: nat
  ghost predicate Settled() reads this
  method Settle() modifies this ensures Settled()
  method Close() returns (paid: nat) modifies this ensures Settled() ensures paid == old(balance) {
    paid := balance;
    Settle();
  }
}

class Savings extends Account {
  var rate: Rate
  constructor () { balance := 0; rate := 1; }
  ghost predicate Settled() reads this { balance == 0 }
  method Settle() modifies this ensures Settled() { balance := 0; }
  function Fee(): nat { 2 }
  method Itself() returns (s: Savings) { s := this; }
  method Charge(other: Savings) returns (n: int) ensures n >= Floor { n := Floor + 1; }
}
