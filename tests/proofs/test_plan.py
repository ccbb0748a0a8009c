"""Which runs of Dafny an edit costs."""

import pytest

from lemmabot.config import Config
from lemmabot.proofs.affected_files import select
from lemmabot.proofs.plan import batches_with_shortcuts
from lemmabot.results import DeclarationCounts, QueryCounts
from tests.support.proofs import change, check

PROGRAM = """\
module Lib {
  const Limit := 10
  function Cap(n: int): int { if n < Limit then n else Limit }
  lemma Grows(n: int) ensures Cap(n) <= n { }
  lemma Ping(n: int) ensures n + 1 > n { Pong(n); }
  lemma Pong(n: int) ensures n + 2 > n { }
  lemma Fuelled(n: int) ensures Cap(n) < 11 { assert {:fuel Cap, 2} true; }
  lemma Open(n: int) ensures n + 3 > n
  method Run() { print 1; }
}
abstract module Abstract { lemma Base(n: int) ensures n - 1 < n { } }
module Concrete refines Abstract { }
"""
WHOLE = None
EDITS = {
    "a comment": ("{ Pong(n); }", "{ /* why */\n Pong(n); }", []),
    "a lemma's body": ("<= n { }", "<= n { assert true; }", [["Grows"]]),
    "a call of another lemma": ("<= n { }", "<= n { Ping(n); }", [["Grows"]]),
    "an inherited body": ("< n { }", "< n { assert true; }", [["Base", "Concrete"]]),
    "a call that closes a cycle": ("2 > n { }", "2 > n { Ping(n); }", [WHOLE]),
    "fuel that comes": ("<= n { }", "<= n { @Fuel(2) assert true; }", [WHOLE]),
    "fuel that goes": ("{:fuel Cap, 2} ", "", [WHOLE]),
    "a body that was missing": ("3 > n", "3 > n { }", [WHOLE]),
    "a method's body": ("print 1", "print 2", [WHOLE]),
    "a contract": ("Cap(n) <= n {", "Cap(n) <= n + 1 {", [WHOLE]),
    "a body and a contract": ("<= n { }", "<= n + 1 { assert true; }", [WHOLE]),
    "signs that stop touching": ("n < Limit", "n <-Limit", [WHOLE]),
}


def runs(base, edits, filtering=(None,)):
    batches = batches_with_shortcuts(select(change(base, edits), Config()).units, filtering)
    return [batch for batch in batches if batch.needs_dafny]


def asked(*arguments, **options):
    return [b.only and [d.name for d in b.only] for b in runs(*arguments, **options)]


@pytest.mark.parametrize(("old", "new", "expected"), EDITS.values(), ids=EDITS)
def test_only_comments_and_one_lemmas_body_get_a_shortcut(old, new, expected):
    assert PROGRAM.count(old) == 1

    assert asked({"a.dfy": PROGRAM}, {"a.dfy": PROGRAM.replace(old, new)}) == expected


def test_two_bodies_or_an_older_dafny_get_none():
    one = PROGRAM.replace("<= n { }", "<= n { assert true; }")
    two = one.replace("< n { }", "< n { assert true; }")

    assert asked({"a.dfy": PROGRAM}, {"a.dfy": two}) == [WHOLE]
    assert asked({"a.dfy": PROGRAM}, {"a.dfy": one}, filtering=()) == [WHOLE]


def test_layout_is_verified_where_a_warning_fails_the_project():
    base = {"a.dfy": PROGRAM, "dfyconfig.toml": "[options]\nallow-warnings = false"}

    assert asked(base, {"a.dfy": f"// Moved.\n{PROGRAM}"}) == [WHOLE]


LIBRARY = "module Lib { const c := 1  lemma L() ensures Other.d > 0 { } }"


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ("module App { import Lib }", [{"app.dfy", "lib.dfy"}]),
        ("module Other { const d := 1 }", [{"app.dfy"}, {"lib.dfy"}]),
        ("module App { lemma M() { assert {:fuel F} true; } }", [{"app.dfy"}, {"lib.dfy"}]),
        ("const top := 1", [{"app.dfy"}, {"lib.dfy"}]),
    ],
)
def test_an_included_file_shares_a_run_only_if_its_includer_cannot_bear_on_it(user, expected):
    base = {"lib.dfy": LIBRARY, "app.dfy": f'include "lib.dfy"\n{user}'}

    batches = runs(base, {"lib.dfy": LIBRARY.replace(":= 1", ":= 2")})

    assert sorted((set(batch.program.inputs) for batch in batches), key=min) == expected


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ("module App { import Lib }", [["L"]]),
        ("module App refines Lib { }", [["App"], ["L"]]),
        ("import opened Lib", [(), ["L"]]),
    ],
)
def test_an_includer_of_an_edited_lemma_runs_if_it_may_inherit_or_misread_it(user, expected):
    base = {"lib.dfy": LIBRARY, "app.dfy": f'include "lib.dfy"\n{user}'}

    assert asked(base, {"lib.dfy": LIBRARY.replace("0 { }", "0 { assert true; }")}) == expected


@pytest.mark.dafny4
async def test_the_counts_tell_verified_from_cached_and_untouched_and_leave_out_failures(
    fresh_verifier,
):
    text = "lemma A(n: nat) ensures n >= 0 { }\nlemma B(n: nat) ensures n + 1 > 0 { }\n"
    edited = text.replace(">= 0 { }", ">= 0 { assert n >= 0; }")
    heads = [edited, f"// Moved down.\n{edited}", f"{edited}lemma C(n: nat) ensures n > 0 {{ }}"]

    results = [await check(fresh_verifier, {"a.dfy": text}, {"a.dfy": head}) for head in heads]

    assert [(result.declarations, result.queries) for result in results] == [
        (DeclarationCounts(1, 0, 1), QueryCounts(solved=1)),
        (DeclarationCounts(0, 1, 1), QueryCounts(reused=1)),
        (DeclarationCounts(1, 1, 0), QueryCounts(solved=2, reused=1)),
    ]
