datatype Tree = Leaf | Node(left: Tree, key: int, right: Tree)

function Inorder(t: Tree): seq<int> {
  match t
  case Leaf => []
  case Node(l, x, r) => Inorder(l) + [x] + Inorder(r)
}

function InorderOnto(t: Tree, rest: seq<int>): seq<int> {
  match t
  case Leaf => rest
  case Node(l, x, r) => InorderOnto(l, [x] + InorderOnto(r, rest))
}

lemma InorderOntoNothing(t: Tree)
  ensures InorderOnto(t, []) == Inorder(t)
