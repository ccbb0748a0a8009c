datatype List = Nil | Cons(head: int, tail: List)

function Append(a: List, b: List): List {
  match a
  case Nil => b
  case Cons(x, rest) => Cons(x, Append(rest, b))
}

function Length(a: List): nat {
  match a
  case Nil => 0
  case Cons(_, rest) => 1 + Length(rest)
}

function Backwards(a: List): List {
  match a
  case Nil => Nil
  case Cons(x, rest) => Append(Backwards(rest), Cons(x, Nil))
}

lemma BackwardsLength(a: List)
  ensures Length(Backwards(a)) == Length(a)
