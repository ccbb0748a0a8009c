// Error: definite.assignment|uninitialized|auto-initializ
// Assign every result on every path, and every local before it is read. An array of a generic
// type needs a function that gives its elements.
method Repeat<T>(x: T, n: nat) returns (a: array<T>)
  ensures a.Length == n && forall k :: 0 <= k < n ==> a[k] == x
{
  a := new T[n](_ => x);
}
