datatype List = Nil | Cons(head: int, tail: List)

function Append(a: List, b: List): List {
  match a
  case Nil => b
  case Cons(x, rest) => Cons(x, Append(rest, b))
}

function Backwards(a: List): List {
  match a
  case Nil => Nil
  case Cons(x, rest) => Append(Backwards(rest), Cons(x, Nil))
}

lemma BackwardsTwice(a: List)
  ensures Backwards(Backwards(a)) == a
