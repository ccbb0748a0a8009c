lemma ElementsSize(s: seq<int>)
  ensures |set x | x in s| <= |s|
