// How much of the storage quota a link takes.

function {:opaque} Blocks(size: nat): nat {
  (size + 511) / 512
}

lemma BlocksHoldTheLink(size: nat)
  ensures size <= 512 * Blocks(size)
{
}
