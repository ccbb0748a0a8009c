// A URL shortener. The contracts are written; three of the bodies are not.
module Shortener {
  type Code = nat
  type Url = string

  datatype Lookup = Found(url: Url) | Unknown

  class Store {
    var urls: map<Code, Url>
    var next: Code

    predicate Valid()
      reads this
    {
      forall code :: code in urls ==> code < next
    }

    constructor ()
      ensures Valid()
      ensures urls == map[]
    {
      urls := map[];
      next := 0;
    }

    method Shorten(url: Url) returns (code: Code)
      requires Valid()
      modifies this
      ensures Valid()
      ensures code == old(next) && next == code + 1
      ensures code !in old(urls)
      ensures urls == old(urls)[code := url]

    // Requirement: A known code resolves to the URL stored for it, and any other code is unknown.
    method Resolve(code: Code) returns (result: Lookup)
      ensures code in urls ==> result == Found(urls[code])
      ensures code !in urls ==> result == Unknown

    method ListAll() returns (codes: set<Code>)
      ensures codes == urls.Keys
  }
}
