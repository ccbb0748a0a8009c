// Each lemma follows the helper that has to be conjectured for it, with that helper's claim.

module Sorting {
  ghost predicate Sorted(s: seq<int>) { forall i, j :: 0 <= i < j < |s| ==> s[i] <= s[j] }
  function Insert(x: int, s: seq<int>): seq<int> {
    if s == [] then [x] else if x <= s[0] then [x] + s else [s[0]] + Insert(x, s[1..])
  }
  function Sort(s: seq<int>): seq<int> { if s == [] then [] else Insert(s[0], Sort(s[1..])) }

  // InsertSize: |Insert(x, s)| == |s| + 1
  lemma AsLong(s: seq<int>) ensures |Sort(s)| == |s|

  // InsertMultiset: multiset(Insert(x, s)) == multiset(s) + multiset{x}
  lemma Permutes(s: seq<int>) ensures multiset(Sort(s)) == multiset(s)

  // InsertPreserves: Sorted(Insert(x, s))
  lemma Sorts(s: seq<int>) ensures Sorted(Sort(s))
}

module Tasks {
  datatype Task = Task(id: nat, done: bool)
  datatype Board = Board(tasks: seq<Task>, next: nat)
  ghost predicate Unique(s: seq<Task>) { forall i, j :: 0 <= i < j < |s| ==> s[i].id != s[j].id }
  ghost predicate Inv(b: Board) { Unique(b.tasks) && forall t :: t in b.tasks ==> t.id < b.next }
  function Open(s: seq<Task>): seq<Task> {
    if s == [] then [] else if s[0].done then Open(s[1..]) else [s[0]] + Open(s[1..])
  }
  function Finish(s: seq<Task>): seq<Task> {
    if s == [] then [] else Finish(s[..|s| - 1]) + [s[|s| - 1].(done := true)]
  }
  function Remove(s: seq<Task>, t: Task): seq<Task> {
    if s == [] then [] else (if s[0] == t then [] else [s[0]]) + Remove(s[1..], t)
  }

  // OpenElements: Open(s)[i] in s && !Open(s)[i].done
  lemma StaysUnique(s: seq<Task>) requires Unique(s) ensures Unique(Open(s))

  // OpenKeeps: y in s && !y.done ==> y in Open(s)
  lemma Listed(s: seq<Task>, t: Task) requires Unique(s) && t in s && !t.done ensures t in Open(s)

  // FinishElements: Finish(s)[i] == s[i].(done := true)
  lemma FinishedUnique(s: seq<Task>) requires Unique(s) ensures Unique(Finish(s))

  // OpenPreserves: Unique(Open(s))
  lemma Cleared(b: Board) requires Inv(b) ensures Inv(b.(tasks := Open(b.tasks)))

  // RemoveOfAbsent: Remove(s, t) == s
  lemma OneLess(s: seq<Task>, t: Task) requires Unique(s) && t in s ensures |Remove(s, t)| == |s| - 1
}

module Trees {
  datatype Tree = Leaf | Node(l: Tree, k: int, r: Tree)
  function Keys(t: Tree): set<int> { if t.Leaf? then {} else Keys(t.l) + {t.k} + Keys(t.r) }
  function Listed(t: Tree): seq<int> { if t.Leaf? then [] else Listed(t.l) + [t.k] + Listed(t.r) }
  predicate Ordered(t: Tree) {
    t.Node? ==> Ordered(t.l) && Ordered(t.r) && (forall x | x in Keys(t.l) :: x < t.k)
                && (forall x | x in Keys(t.r) :: t.k <= x)
  }
  function Put(t: Tree, x: int): Tree {
    if t.Leaf? then Node(Leaf, x, Leaf)
    else if x < t.k then Node(Put(t.l, x), t.k, t.r) else Node(t.l, t.k, Put(t.r, x))
  }

  // PutKeys: Keys(Put(t, x)) == Keys(t) + {x}
  lemma StaysOrdered(t: Tree, x: int) requires Ordered(t) ensures Ordered(Put(t, x))

  // ListedElements: Listed(t)[i] in Keys(t)
  lemma Ascends(t: Tree) requires Ordered(t)
    ensures forall i, j :: 0 <= i < j < |Listed(t)| ==> Listed(t)[i] <= Listed(t)[j]

  datatype Rose = Rose(v: int, kids: seq<Rose>)
  function Count(t: Rose): nat { 1 + CountAll(t.kids) }
  function CountAll(ts: seq<Rose>): nat { if ts == [] then 0 else Count(ts[0]) + CountAll(ts[1..]) }
  function Flat(t: Rose): seq<int> { [t.v] + FlatAll(t.kids) }
  function FlatAll(ts: seq<Rose>): seq<int> { if ts == [] then [] else Flat(ts[0]) + FlatAll(ts[1..]) }

  // FlatAllSize: |FlatAll(ts)| == CountAll(ts)
  lemma Counted(t: Rose) ensures |Flat(t)| == Count(t)
}

module Numbers {
  function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }
  function Max(s: seq<int>): int requires s != [] {
    if |s| == 1 || s[0] > Max(s[1..]) then s[0] else Max(s[1..])
  }
  function Upto(n: nat): seq<int> { if n == 0 then [] else Upto(n - 1) + [n - 1] }
  function Set(s: seq<int>): set<int> { if s == [] then {} else {s[0]} + Set(s[1..]) }
  function Below(n: nat): set<int> { if n == 0 then {} else Below(n - 1) + {n - 1} }

  // BelowMembers: y in Below(n) <==> 0 <= y < n
  lemma Counted(n: nat) ensures |Below(n)| == n

  // SumOfUpdate: Sum(s[i := x]) == Sum(s) - Sum([s[i]]) + Sum([x])
  lemma Swapped(s: seq<int>, i: nat, j: nat) requires i < j < |s|
    ensures Sum(s[i := s[j]][j := s[i]]) == Sum(s)

  // MaxIsBound: s[i] <= Max(s)
  lemma OfFewer(s: seq<int>, t: seq<int>) requires s != [] && t != [] && forall x | x in s :: x in t
    ensures Max(s) <= Max(t)

  // UptoElements: Upto(n)[i] == i
  lemma Ascends(n: nat) ensures forall i, j | 0 <= i < j < |Upto(n)| :: Upto(n)[i] < Upto(n)[j]

  // SetMembers: y in Set(s) <==> y in s
  lemma AsMany(s: seq<int>) requires forall i, j | 0 <= i < j < |s| :: s[i] != s[j]
    ensures |Set(s)| == |s|
}

module Balances {
  ghost function Total(m: map<int, nat>): nat {
    if m == map[] then 0 else var k :| k in m; m[k] + Total(m - {k})
  }
  function Owed(keys: seq<int>, m: map<int, nat>): nat {
    if keys == [] then 0 else (if keys[0] in m then m[keys[0]] else 0) + Owed(keys[1..], m)
  }

  // TotalInAnyOrder: Total(m) == m[key] + Total(m - {key})
  lemma Changed(m: map<int, nat>, k: int, v: nat) requires k in m
    ensures Total(m[k := v]) == Total(m) - m[k] + v

  // OwedOfAnotherKey: Owed(keys, m[k := v]) == Owed(keys, m)
  lemma Paid(keys: seq<int>, m: map<int, nat>, k: int)
    requires k in keys && k in m && forall i, j | 0 <= i < j < |keys| :: keys[i] != keys[j]
    ensures Owed(keys, m[k := 0]) == Owed(keys, m) - m[k]
}

module Lists {
  datatype List<T> = Nil | Cons(head: T, tail: List<T>)
  function Join<T>(a: List<T>, b: List<T>): List<T> { if a.Nil? then b else Cons(a.head, Join(a.tail, b)) }
  function Rev<T>(a: List<T>): List<T> { if a.Nil? then Nil else Join(Rev(a.tail), Cons(a.head, Nil)) }
  function Onto<T>(a: List<T>, acc: List<T>): List<T> {
    if a.Nil? then acc else Onto(a.tail, Cons(a.head, acc))
  }

  // JoinAssociates: Join(Join(a, b), c) == Join(a, Join(b, c))
  lemma Reversed<X>(a: List<X>, b: List<X>) ensures Rev(Join(a, b)) == Join(Rev(b), Rev(a))

  // QuickGeneralised: Onto(a, acc) == Join(Rev(a), acc)
  lemma Quick<X>(a: List<X>) ensures Onto(a, Nil) == Rev(a)
}

module Machine {
  datatype Expr = Num(n: int) | Add(l: Expr, r: Expr)
  datatype Op = Push(n: int) | Plus
  function Eval(e: Expr): int { match e case Num(n) => n case Add(l, r) => Eval(l) + Eval(r) }
  function Compile(e: Expr): seq<Op> {
    match e case Num(n) => [Push(n)] case Add(l, r) => Compile(l) + Compile(r) + [Plus]
  }
  function Step(op: Op, st: seq<int>): seq<int> {
    if op.Push? then [op.n] + st else if |st| < 2 then st else [st[1] + st[0]] + st[2..]
  }
  function Run(p: seq<Op>, st: seq<int>): seq<int> { if p == [] then st else Run(p[1..], Step(p[0], st)) }

  // RunInTurn: Run(a + b, st) == Run(b, Run(a, st))
  lemma Correct(e: Expr, st: seq<int>) ensures Run(Compile(e), st) == [Eval(e)] + st
}

module Counts {
  function Rises(s: seq<int>): int { |set i | 1 <= i < |s| && s[i - 1] < s[i]| }
  function Different(s: seq<int>): int { |set x | x in s| }
  function Above(s: seq<int>, i: nat, seen: int): int requires i <= |s| decreases |s| - i {
    if i == |s| then seen else Above(s, i + 1, if s[i] > 0 then seen + 1 else seen)
  }
  function Bits(n: nat): seq<int> { if n < 2 then [n] else Bits(n / 2) + [n % 2] }

  // SizeInRange: |members| <= if low < high then high - low else 0
  lemma Few(s: seq<int>) requires s != [] ensures Rises(s) < |s| && 0 < Different(s) <= |s|

  // SizeInRange: |members| <= if low < high then high - low else 0
  lemma FewImages(s: seq<int>) requires s != [] ensures 0 < |set i | 0 <= i < |s| :: 2 * s[i]| <= |s|

  // AboveIsAtMost: Above(s, i, seen) <= seen + |s| - i
  lemma Bounded(s: seq<int>) ensures Above(s, 0, 0) <= |s|

  // BitsEach: forall i :: 0 <= i < |Bits(n)| ==> Bits(n)[i] < 2
  lemma Padded(n: nat, s: seq<int>) requires s == [0] + Bits(n)
    ensures forall k :: 0 <= k < |s| ==> s[k] < 2
}

module Signs {
  function Power(b: int, e: nat): int { if e == 0 then 1 else b * Power(b, e - 1) }
  function Gaps(s: seq<(int, int)>): int { if s == [] then 0 else s[0].1 - s[0].0 + Gaps(s[1..]) }

  // PowerIsPositive: requires b > 0
  lemma Scaled(k: int, n: nat) requires k > 1 ensures k * Power(k - 1, n) > 0

  // GapsIsNotNegative: (s: seq<(int, int)>)
  lemma Padded(s: seq<(int, int)>, n: int) requires forall i :: 0 <= i < |s| ==> s[i].0 <= s[i].1
    ensures n + Gaps(s) >= n
}

module Numbers {
  function TwoTo(n: nat): nat { if n == 0 then 1 else 2 * TwoTo(n - 1) }

  // TwoToGrows: TwoTo(n) <= TwoTo(larger)
  lemma Either(a: nat, b: nat) ensures TwoTo(a) + TwoTo(b) <= 2 * TwoTo(a + b)

  // MultipleDropsOut: x % d == r % d
  lemma Cell(i: int, j: int, w: int) requires 0 <= j < w ensures (i * w + j) / w == i

  // MultipleDropsOut: x % d == r % d
  lemma Coarser(n: int, a: int, b: int) requires 0 < a && 0 < b ensures n % (a * b) % a == n % a
}

module Quotients {
  // QuotientsInOrder: x / d <= y / d
  lemma Apart(i: int, j: int, n: int) requires i < j < i + n ensures i % n != j % n
}

module Steps {
  datatype Table = End | Row(key: int, value: int, rest: Table)
  function Get(t: Table, k: int): int { if t.End? then 0 else if t.key == k then t.value else Get(t.rest, k) }
  function Drop(t: Table, k: int): Table {
    if t.End? then End else if t.key == k then Drop(t.rest, k) else Row(t.key, t.value, Drop(t.rest, k))
  }
  function DropAll(t: Table, keys: seq<int>): Table decreases keys {
    if keys == [] then t else DropAll(Drop(t, keys[0]), keys[1..])
  }

  // KeptStep: Get(Drop(t, keys[0]), k) == Get(t, k)
  lemma Kept(t: Table, keys: seq<int>, k: int) requires k !in keys
    ensures Get(DropAll(t, keys), k) == Get(t, k)
}
