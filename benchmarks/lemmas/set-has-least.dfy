lemma HasLeast(s: set<int>)
  requires s != {}
  ensures exists least :: least in s && forall x :: x in s ==> least <= x
