datatype Option<T> = None | Some(value: T)

predicate IsOdd(n: int) {
  n % 2 != 0
}

method FirstOdd(a: array<int>) returns (r: Option<nat>)
  ensures match r
          case Some(i) => i < a.Length && IsOdd(a[i]) && forall k :: 0 <= k < i ==> !IsOdd(a[k])
          case None => forall k :: 0 <= k < a.Length ==> !IsOdd(a[k])

method LastIndex(s: string, c: char) returns (r: int)
  ensures -1 <= r < |s|
  ensures r == -1 ==> c !in s
  ensures r >= 0 ==> s[r] == c && forall k :: r < k < |s| ==> s[k] != c

method PairWithSum(s: seq<int>, total: int) returns (i: int, j: int)
  requires exists i, j :: 0 <= i < j < |s| && s[i] + s[j] == total
  ensures 0 <= i < j < |s| && s[i] + s[j] == total

method SquareRoot(n: nat) returns (r: nat)
  ensures r * r <= n < (r + 1) * (r + 1)

method FirstPeak(s: seq<real>) returns (r: nat)
  requires |s| > 0
  ensures r < |s|
  ensures forall i :: 0 <= i < r ==> s[r] > s[i]
  ensures forall i :: r < i < |s| ==> s[r] >= s[i]

method WidestGap(s: seq<int>) returns (gap: int)
  requires |s| > 1
  ensures forall i, j :: 0 <= i < |s| && 0 <= j < |s| ==> s[i] - s[j] <= gap

method Least(s: set<int>) returns (m: int)
  requires s != {}
  ensures m in s && forall x :: x in s ==> m <= x

method Odds(a: array<int>) returns (r: array<int>)
  ensures forall k :: 0 <= k < r.Length ==> IsOdd(r[k]) && r[k] in a[..]
  ensures forall k :: 0 <= k < a.Length && IsOdd(a[k]) ==> a[k] in r[..]

method Common(a: seq<int>, b: seq<int>) returns (r: seq<int>)
  ensures forall x :: x in r <==> x in a && x in b
  ensures forall i, j :: 0 <= i < j < |r| ==> r[i] != r[j]

method Sorted(s: seq<int>) returns (r: seq<int>)
  ensures forall i, j :: 0 <= i < j < |r| ==> r[i] >= r[j]
  ensures multiset(r) == multiset(s)

method GreatestCell(m: seq<seq<int>>) returns (r: int)
  requires |m| > 0 && forall i :: 0 <= i < |m| ==> |m[i]| > 0
  ensures exists i, j :: 0 <= i < |m| && 0 <= j < |m[i]| && m[i][j] == r
  ensures forall i, j :: 0 <= i < |m| && 0 <= j < |m[i]| ==> m[i][j] <= r

method Places(a: seq<int>, v: seq<int>) returns (r: seq<nat>)
  requires forall i, j :: 0 <= i < j < |a| ==> a[i] <= a[j]
  ensures |r| == |v| && forall k :: 0 <= k < |v| ==> r[k] <= |a|
  ensures forall k, i :: 0 <= k < |v| && 0 <= i < r[k] ==> a[i] < v[k]
  ensures forall k, i :: 0 <= k < |v| && r[k] <= i < |a| ==> a[i] >= v[k]

method CommonStart(a: string, b: string) returns (r: string)
  ensures r <= a && r <= b
  ensures |r| == |a| || |r| == |b| || a[|r|] != b[|r|]

method Leading(s: string) returns (r: string)
  ensures |r| <= |s| && forall i :: 0 <= i < |r| ==> r[i] == s[i]
  ensures forall i :: 0 <= i < |r| ==> s[i] == ' '
  ensures |r| == |s| || s[|r|] != ' '

method ZerosLast(s: seq<int>, more: int) returns (r: seq<int>)
  ensures multiset(r) == multiset(s) + multiset{more}
  ensures forall i, j :: 0 <= i < j < |r| && r[i] == 0 ==> r[j] == 0
