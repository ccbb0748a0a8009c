datatype Stage = Draft | Published | Retired
datatype Page = Page(title: string, stage: Stage, views: nat)

class Site {
  var pages: map<int, Page>
  var owners: map<int, string>
  var credit: map<string, int>
  var tags: map<int, set<string>>
  var history: seq<Page>
  var home: Page

  predicate Valid()
    reads this
  {
    pages.Keys == owners.Keys && forall id :: id in pages ==> |pages[id].title| > 0
  }

  method Remove(id: int)
    requires Valid() && id in pages
    modifies this
    ensures Valid() && id !in pages && id !in owners
    ensures |pages| == |old(pages)| - 1

  method Visit(id: int) returns (title: string)
    requires Valid() && id in pages
    modifies this
    ensures Valid() && title == old(pages)[id].title
    ensures id in pages && pages[id].views == old(pages)[id].views + 1

  method Retire(id: int)
    requires Valid() && id in pages
    modifies this
    ensures Valid() && pages.Keys == old(pages).Keys && pages[id].stage == Retired
    ensures forall other :: other in pages && other != id ==> pages[other] == old(pages)[other]

  method Add(id: int, title: string, owner: string)
    requires Valid() && |title| > 0
    modifies this
    ensures Valid() && id in pages && owners[id] == owner
    ensures pages[id].title == title && pages[id].stage == Draft && pages[id].views == 0

  method Pay(payer: string, payee: string, amount: nat) returns (paid: bool)
    requires payer in credit && payee in credit && payer != payee
    modifies this
    ensures paid <==> old(credit)[payer] >= amount
    ensures credit.Keys == old(credit).Keys
    ensures paid ==> credit[payer] == old(credit)[payer] - amount
    ensures paid ==> credit[payee] == old(credit)[payee] + amount
    ensures !paid ==> credit == old(credit)

  method Charge(user: string, amount: int)
    modifies this
    ensures user in credit
    ensures credit[user] == if user in old(credit) then old(credit)[user] - amount else -amount

  method Tag(id: int, tag: string)
    requires id in tags
    modifies this
    ensures id in tags && tag in tags[id] && old(tags[id]) <= tags[id]

  method Oldest() returns (page: Page)
    requires history != []
    modifies this
    ensures old(history) == [page] + history

  method Back() returns (page: Page)
    requires history != []
    modifies this
    ensures history + [page] == old(history)

  method Rename(title: string)
    modifies this
    ensures home.title == title
}

datatype Maybe<T> = Nothing | Just(value: T)
datatype Card = Card(front: string, back: string, level: int, seen: int)

method Revise(card: Card, front: Maybe<string>, back: Maybe<string>, level: Maybe<int>)
  returns (revised: Card)
  ensures front.Just? ==> revised.front == front.value
  ensures front.Nothing? ==> revised.front == card.front
  ensures back.Just? ==> revised.back == back.value
  ensures level.Just? ==> revised.level == level.value
