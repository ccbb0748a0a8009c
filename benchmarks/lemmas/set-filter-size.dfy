lemma FilterSize(s: set<int>)
  ensures |set x | x in s && x > 0| <= |s|
