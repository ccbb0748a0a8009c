lemma OnlyMember(s: set<int>, x: int, y: int)
  requires |s| == 1 && x in s && y in s
  ensures x == y
