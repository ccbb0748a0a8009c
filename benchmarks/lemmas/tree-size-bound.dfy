datatype Tree = Leaf | Node(left: Tree, key: int, right: Tree)

function Size(t: Tree): nat {
  match t
  case Leaf => 0
  case Node(l, _, r) => Size(l) + 1 + Size(r)
}

function Height(t: Tree): nat {
  match t
  case Leaf => 0
  case Node(l, _, r) => 1 + (if Height(l) < Height(r) then Height(r) else Height(l))
}

function TwoTo(n: nat): nat {
  if n == 0 then 1 else 2 * TwoTo(n - 1)
}

lemma SizeBound(t: Tree)
  ensures Size(t) < TwoTo(Height(t))
