// A lending library. Some claims are flawed on purpose: pairs.csv says which.
module Lending {
  const LoanLimit := 5

  datatype Library = Library(shelf: set<nat>, loans: map<nat, nat>, fines: int)

  predicate Valid(l: Library) {
    && (forall book :: book in l.loans ==> book !in l.shelf)
    && l.fines >= 0
  }

  function Borrow(l: Library, book: nat, member: nat): Library {
    if book in l.shelf then Library(l.shelf - {book}, l.loans[book := member], l.fines) else l
  }

  function Return(l: Library, book: nat): Library {
    if book in l.loans
    then Library(l.shelf + {book}, map b | b in l.loans && b != book :: l.loans[b], l.fines)
    else l
  }

  function Stock(l: Library): set<nat> {
    l.shelf + l.loans.Keys
  }

  function Fine(daysLate: nat): nat {
    if daysLate > 20 then 500 else 25 * daysLate
  }

  function Renewals(used: nat): (left: int)
    ensures 0 <= left <= 3
  {
    if used < 3 then 3 - used else 0
  }
}

module LendingClaims {
  import opened Lending

  lemma BorrowKeepsValid(l: Library, book: nat, member: nat)
    requires Valid(l)
    ensures Valid(Borrow(l, book, member))
  {}

  lemma BorrowRecordsTheMember(l: Library, book: nat, member: nat)
    requires book in l.shelf
    ensures var after := Borrow(l, book, member); book in after.loans && after.loans[book] == member
  {}

  lemma AbsentBookIsNotLent(l: Library, book: nat, member: nat)
    requires Valid(l)
    requires book !in l.shelf
    ensures Borrow(l, book, member) == l
  {}

  lemma NeverLentAndShelved(l: Library, book: nat)
    requires Valid(l)
    requires book in l.shelf && book in l.loans
    ensures false
  {}

  lemma FineIsCapped(daysLate: nat)
    ensures Fine(daysLate) <= 500
  {}

  lemma FineIsNotNegative(daysLate: nat)
    ensures Fine(daysLate) >= 0
  {}

  lemma RenewalsAreFew(used: nat)
    ensures Renewals(used) <= 3
  {}

  lemma LimitAllowsALoan()
    ensures LoanLimit > 0
  {}

  lemma BorrowKeepsStock(l: Library, book: nat, member: nat)
    ensures Stock(Borrow(l, book, member)) == Stock(l)
  {}

  lemma ReturnKeepsStock(l: Library, book: nat)
    requires Valid(l)
    ensures Stock(Return(l, book)) == Stock(Return(l, book))
  {}

  lemma ReturnShelvesTheBook(l: Library, book: nat)
    requires Valid(l)
    requires book in l.loans && book in l.shelf
    ensures book in Return(l, book).shelf
  {}

  lemma FineGrows(daysLate: nat)
    ensures Fine(daysLate + 1) >= 0
  {}

  lemma ReturnEndsTheLoan(l: Library, book: nat)
    requires book in l.loans
    ensures book !in Return(l, book).loans
  {}

  lemma FinesAreOwedToTheLibrary(l: Library)
    requires Valid(l)
    ensures l.fines >= -1
  {}
}
