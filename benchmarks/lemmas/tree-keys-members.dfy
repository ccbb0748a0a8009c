function Members(s: seq<int>): set<int> {
  if s == [] then {} else {s[0]} + Members(s[1..])
}

datatype Tree = Leaf | Node(left: Tree, key: int, right: Tree)

function Inorder(t: Tree): seq<int> {
  match t
  case Leaf => []
  case Node(l, x, r) => Inorder(l) + [x] + Inorder(r)
}

function Keys(t: Tree): set<int> {
  match t
  case Leaf => {}
  case Node(l, x, r) => Keys(l) + {x} + Keys(r)
}

lemma KeysAreMembers(t: Tree)
  ensures Members(Inorder(t)) == Keys(t)
