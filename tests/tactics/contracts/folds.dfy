datatype Tree = Leaf | Node(left: Tree, right: Tree)

function Sum(s: seq<int>): int {
  if |s| == 0 then 0 else s[0] + Sum(s[1..])
}

function Count(s: seq<int>, x: int): nat {
  if s == [] then 0 else Count(s[..|s| - 1], x) + (if s[|s| - 1] == x then 1 else 0)
}

function Fib(n: nat): nat {
  if n < 2 then n else Fib(n - 1) + Fib(n - 2)
}

function Digits(n: nat): nat {
  if n < 10 then 1 else 1 + Digits(n / 10)
}

function Size(t: Tree): nat {
  match t
  case Leaf => 1
  case Node(l, r) => Size(l) + Size(r)
}

method Mean(s: seq<int>) returns (r: int)
  requires |s| > 0
  ensures r == Sum(s) / |s|

method Occurrences(a: array<int>, x: int) returns (r: nat)
  ensures r == Count(a[..], x)
  ensures r <= a.Length

method Fibonacci(n: nat) returns (r: nat)
  ensures r == Fib(n)

method Width(n: nat) returns (r: nat)
  ensures r == Digits(n)

method Leaves(t: Tree) returns (r: nat)
  ensures r == Size(t)
