method Gaps(s: seq<int>) returns (r: seq<int>)
  requires |s| > 0
  ensures |r| == |s| - 1
  ensures forall i :: 0 < i < |s| ==> s[i] - s[i - 1] == r[i - 1]

method Joined(a: array<int>, b: array<int>) returns (r: array<int>)
  ensures r.Length == a.Length + b.Length
  ensures forall i :: 0 <= i < a.Length ==> r[i] == a[i]
  ensures forall i :: 0 <= i < b.Length ==> r[i + a.Length] == b[i]

method Backwards<T>(a: array<T>) returns (r: array<T>)
  ensures r.Length == a.Length
  ensures forall i :: 0 <= i <= a.Length - 1 ==> r[a.Length - 1 - i] == a[i]

method Running(s: seq<int>) returns (r: seq<int>)
  requires |s| > 0
  ensures |r| == |s| && r[0] == s[0]
  ensures forall i :: 1 <= i < |s| ==> r[i] == r[i - 1] + s[i]

method Identity(n: nat) returns (r: seq<seq<real>>)
  ensures |r| == n && forall i :: 0 <= i < n ==> |r[i]| == n && r[i][i] == 1.0
  ensures forall i, j :: 0 <= i < n && 0 <= j < n && i != j ==> r[i][j] == 0.0

method Transposed(m: array2<int>) returns (t: array2<int>)
  ensures t.Length0 == m.Length1 && t.Length1 == m.Length0
  ensures forall i, j :: 0 <= i < t.Length0 && 0 <= j < t.Length1 ==> t[i, j] == m[j, i]

method Cap(a: array<int>, limit: int)
  modifies a
  ensures forall i :: 0 <= i < a.Length && old(a[i]) > limit ==> a[i] == limit
  ensures forall i :: 0 <= i < a.Length && old(a[i]) <= limit ==> a[i] == old(a[i])

method Reverse(a: array<int>)
  modifies a
  ensures forall i :: 0 <= i < a.Length ==> a[i] == old(a[a.Length - 1 - i])

method Swap(a: array<int>, i: nat, j: nat)
  requires i < a.Length && j < a.Length
  modifies a
  ensures a[i] == old(a[j]) && a[j] == old(a[i])
  ensures forall k :: 0 <= k < a.Length && k != i && k != j ==> a[k] == old(a[k])

method Incremented(m: map<int, int>) returns (r: map<int, int>)
  ensures forall key :: key in r <==> key in m
  ensures forall key :: key in m ==> r[key] == m[key] + 1

method Without(s: seq<int>, k: int) returns (r: seq<int>)
  requires 0 <= k < |s|
  ensures |r| == |s| - 1 && forall i :: 0 <= i < k ==> r[i] == s[i]
  ensures forall i :: k < i < |s| ==> r[i - 1] == s[i]

method Padded(s: string, width: nat) returns (r: string)
  requires |s| < width
  ensures exists pad: string ::
            |pad| == width - |s| && (forall j :: 0 <= j < |pad| ==> pad[j] == ' ') && r == s + pad

method Shifted(s: string) returns (r: string)
  requires forall i :: 0 <= i < |s| ==> 'a' <= s[i] <= 'z'
  ensures |r| == |s| && forall i :: 0 <= i < |s| ==> r[i] as int == s[i] as int - 32
