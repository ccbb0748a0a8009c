// Induction on a datatype, with a helper lemma for the fact that the step needs.
datatype List = Nil | Cons(head: int, tail: List)

function Length(list: List): nat {
  match list
  case Nil => 0
  case Cons(_, tail) => 1 + Length(tail)
}

function Append(front: List, back: List): List {
  match front
  case Nil => back
  case Cons(head, tail) => Cons(head, Append(tail, back))
}

function Reversed(list: List): List {
  match list
  case Nil => Nil
  case Cons(head, tail) => Append(Reversed(tail), Cons(head, Nil))
}

lemma ReversedKeepsLength(list: List)
  ensures Length(Reversed(list)) == Length(list)
{
  match list
  case Nil =>
  case Cons(head, tail) =>
    ReversedKeepsLength(tail);
    AppendAddsLengths(Reversed(tail), Cons(head, Nil));
}

lemma AppendAddsLengths(front: List, back: List)
  ensures Length(Append(front, back)) == Length(front) + Length(back)
{
}
