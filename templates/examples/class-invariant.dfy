// Update fields together, ghost fields too, so that the class invariant holds again at the end.
class Stock {
  var counts: map<string, nat>
  ghost var known: set<string>

  method Add(item: string, amount: nat)
    requires counts.Keys == known
    modifies this
    ensures counts.Keys == known && known == old(known) + {item}
    ensures counts[item] == amount + if item in old(counts) then old(counts[item]) else 0
  {
    var before := if item in counts then counts[item] else 0;
    counts := counts[item := before + amount];
    known := known + {item};
  }
}
