function Reverse<T>(s: seq<T>): seq<T> {
  if s == [] then [] else Reverse(s[1..]) + [s[0]]
}

datatype Tree = Leaf | Node(left: Tree, key: int, right: Tree)

function Mirror(t: Tree): Tree {
  match t
  case Leaf => Leaf
  case Node(l, x, r) => Node(Mirror(r), x, Mirror(l))
}

function Inorder(t: Tree): seq<int> {
  match t
  case Leaf => []
  case Node(l, x, r) => Inorder(l) + [x] + Inorder(r)
}

lemma MirrorReverses(t: Tree)
  ensures Inorder(Mirror(t)) == Reverse(Inorder(t))
