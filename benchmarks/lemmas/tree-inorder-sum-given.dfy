function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

datatype Tree = Leaf | Node(left: Tree, key: int, right: Tree)

function Inorder(t: Tree): seq<int> {
  match t
  case Leaf => []
  case Node(l, x, r) => Inorder(l) + [x] + Inorder(r)
}

function Weight(t: Tree): int {
  match t
  case Leaf => 0
  case Node(l, x, r) => Weight(l) + x + Weight(r)
}

lemma SumOfParts(a: seq<int>, b: seq<int>)
  ensures Sum(a + b) == Sum(a) + Sum(b)
{
  if a == [] {
    assert a + b == b;
  } else {
    assert (a + b)[1..] == a[1..] + b;
  }
}

lemma InorderWeight(t: Tree)
  ensures Weight(t) == Sum(Inorder(t))
