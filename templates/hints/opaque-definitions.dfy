// Error: postcondition|assertion|precondition
// Needs: opaque
// The body of an opaque function is hidden until it is revealed.
function {:opaque} Twice(x: int): int {
  2 * x
}

lemma TwiceIsEven(x: int)
  ensures Twice(x) % 2 == 0
{
  reveal Twice();
}
