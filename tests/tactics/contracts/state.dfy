class Registry {
  var names: map<nat, string>
  var next: nat

  predicate Valid()
    reads this
  {
    forall id :: id in names ==> id < next
  }

  constructor ()
    ensures Valid() && names == map[]

  method Rename(id: nat, name: string)
    modifies this
    ensures id in names && names[id] == name
    ensures forall other :: other != id ==> (other in names <==> other in old(names))
    ensures forall other :: other in old(names) && other != id ==> names[other] == old(names)[other]

  method Ids() returns (ids: seq<nat>)
    ensures forall id :: id in ids <==> id in names
}

class Account {
  var balance: int
  var moves: nat

  method Withdraw(amount: nat) returns (done: bool)
    modifies this
    ensures done <==> amount <= old(balance)
    ensures done ==> balance == old(balance) - amount && moves == old(moves) + 1
    ensures !done ==> unchanged(this)

  method Exchange(other: Account)
    modifies this, other
    ensures balance == old(other.balance) && other.balance == old(balance)
}

class Stack {
  var data: array<int>
  var size: nat
  ghost var contents: seq<int>

  predicate Valid()
    reads this, data
  {
    size <= data.Length && contents == data[..size]
  }

  constructor Empty(capacity: nat)
    ensures Valid() && contents == [] && data.Length == capacity && fresh(data)

  method Push(x: int)
    requires Valid() && size < data.Length
    modifies this, data
    ensures Valid() && contents == old(contents) + [x]

  method Pop() returns (x: int)
    requires Valid() && |contents| > 0
    modifies this
    ensures Valid() && x == old(contents)[|old(contents)| - 1]
    ensures contents == old(contents)[..|old(contents)| - 1]
}
