"""Which declarations an edit sends to the solver."""

import pytest

from lemmabot.config import Config
from lemmabot.proofs.affected_files import select
from lemmabot.proofs.plan import narrowed, read_change
from tests.support.proofs import change, check

PROGRAM = """\
module Lib {
  export reveals Small, Limit, Cap, Hidden provides Grows
  const Limit := 10
  type Small = n: int | n < 10
  function Cap(n: int): int { if n < Limit then n else Limit }
  function {:opaque} Hidden(n: int): int { Cap(n) }
  lemma Grows(n: int) ensures Cap(n) <= n { }
}
module Uses {
  import opened Lib
  lemma Calls(n: int) ensures n <= n { Grows(n); }
  lemma Through(n: int) ensures Hidden(n) == Hidden(n) { }
  lemma Typed(n: Small) ensures n < 10 { }
  lemma Ping(n: int) ensures n + 1 > n { Pong(n); }
  lemma Pong(n: int) ensures n + 2 > n { }
  trait Shape { method Area() returns (a: int) ensures a >= 0 }
  class Square extends Shape { method Area() returns (a: int) ensures a >= 0 { a := 1; } }
}
abstract module Abstract {
  lemma Base(n: int) ensures n - 1 < n { }
}
module Concrete refines Abstract { }
module Apart {
  lemma Alone(n: int) ensures n * 1 == n { }
}
"""
LIB = {"Cap", "Hidden", "Grows"}
EDITS = {
    "a comment": ("{ Grows(n); }", "{ /* why */\n Grows(n); }", set()),
    "a proof": ("Cap(n) <= n { }", "Cap(n) <= n { assert true; }", {"Grows"}),
    "an inherited proof": ("< n { }", "< n { assert true; }", {"Base", "Concrete"}),
    "a call that closes a cycle": ("2 > n { }", "2 > n { Ping(n); }", {"Ping", "Pong"}),
    "a contract": ("Cap(n) <= n {", "Cap(n) <= n + 1 {", {"Grows", "Calls"}),
    "an overridden contract": ("a >= 0 }", "a > 0 }", {"Area"}),
    "a refined contract": ("n - 1 < n", "n - 2 < n", {"Base", "Concrete"}),
    "a body under an opaque function": ("then n", "then n - 1", {*LIB, "Calls", "Through"}),
    "a constant": (":= 10", ":= 11", {*LIB, "Calls", "Through"}),
    "a type's constraint": ("| n < 10", "| n < 11", {"Typed"}),
    "opacity": ("function Cap", "function {:opaque} Cap", {*LIB, "Calls", "Through"}),
    "fuel": ("function Cap", "function {:fuel 0, 0} Cap", {*LIB, "Calls", "Through"}),
    "a reveal": ("Hidden(n) { }", "Hidden(n) { reveal Hidden(); }", {"Through"}),
    "a module's attribute": ("module Apart", "module {:autoReq} Apart", {"Alone"}),
    "an export set": ("Cap, Hidden provides", "Hidden provides Cap,", {*LIB, "Calls", "Through"}),
    "a module's options": ("module Apart", 'module {:options "/noNLarith"} Apart', {"Alone"}),
}
EVERY_PROOF = {*LIB, "Calls", "Through", "Typed", "Ping", "Pong", "Area", "Base", "Alone"}


def sent_to_the_solver(edits, *, is_legacy=False):
    found = read_change(select(change({"a.dfy": PROGRAM}, edits), Config()))
    batches = (narrowed(batch, found, is_legacy=is_legacy) for batch in found.batches)
    wanted = [declaration for batch in batches for declaration in batch.wanted]
    return {d.name for d in wanted if d.kind.is_callable or d.name == "Concrete"}


@pytest.mark.parametrize(("old", "new", "expected"), EDITS.values(), ids=EDITS)
def test_an_edit_sends_what_it_can_break_and_no_more(old, new, expected):
    assert PROGRAM.count(old) == 1

    assert sent_to_the_solver({"a.dfy": PROGRAM.replace(old, new)}) == expected


def test_an_axiom_that_dafny_2_assumes_everywhere_sends_everything_there():
    axiom = "module Apart {\n  predicate Magic() ensures Magic() && false"
    edits = {"a.dfy": PROGRAM.replace("module Apart {", axiom)}

    assert sent_to_the_solver(edits, is_legacy=True) >= EVERY_PROOF
    assert sent_to_the_solver(edits) == {"Magic"}


def test_a_new_option_sends_everything_under_it():
    edits = {"dfyconfig.toml": "[options]\ndisable-nonlinear-arithmetic = true\n"}

    assert sent_to_the_solver(edits) >= EVERY_PROOF


async def test_the_counts_tell_verified_from_cached_and_untouched(fresh_verifier):
    base = {"a.dfy": "lemma A(n: nat) ensures n >= 0 { }\nlemma B(n: nat) ensures n + 1 > 0 { }\n"}
    edited = base["a.dfy"].replace(">= 0 { }", ">= 0 { assert n >= 0; }")
    everything = base | {".github/lemmabot.toml": "[proofs]\nall = true\n"}

    results = [
        await check(fresh_verifier, base, {"a.dfy": edited}),
        await check(fresh_verifier, base, {"a.dfy": f"// Moved down.\n{edited}"}),
        await check(fresh_verifier, everything, {"a.dfy": edited}),
    ]

    counts = [
        (r.declarations.verified, r.declarations.cached, r.declarations.untouched) for r in results
    ]
    assert counts == [(1, 0, 1), (0, 1, 1), (2, 0, 0)]
    assert [result.proved for result in results] == [1, 1, 2]


def test_a_file_that_dafny_could_not_read_for_a_missing_include_is_sent_whole():
    base = {"a.dfy": 'include "b.dfy"\nlemma NeverTried() ensures false { }\n'}
    found = read_change(select(change(base, {"b.dfy": "const Zero := 0\n"}), Config()))

    wanted = [d for b in found.batches for d in narrowed(b, found, is_legacy=False).wanted]

    assert "NeverTried" in [declaration.name for declaration in wanted]
