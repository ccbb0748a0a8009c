"""A few of the generated changes that `benchmarks.oracle` runs by the thousand."""

from itertools import islice
from pathlib import Path

import pytest

from benchmarks.harness import toolchain
from benchmarks.oracle.changes import EDITS_OF_A_BASE, Change, changes_of
from benchmarks.oracle.shortcuts import disturbed_by
from benchmarks.oracle.trial import Result, checking_against, try_change
from benchmarks.plain import Oracle
from lemmabot.cache import MemoryCache

CHECKOUT = Path(__file__).parents[2]


def first(count, seed, **options):
    return list(islice(changes_of(seed, **options), count))


def test_a_seed_always_gives_the_same_different_changes():
    changes = first(EDITS_OF_A_BASE, seed=7)

    assert changes == first(EDITS_OF_A_BASE, seed=7)
    versions = [changes[0].base, *(change.head for change in changes)]
    assert all(versions.count(files) == 1 for files in versions)


def test_a_thousand_changes_edit_every_feature():
    changes = [change for seed in range(50) for change in first(EDITS_OF_A_BASE, seed)]

    assert {kind for change in changes for kind in change.kinds} >= {
        *("export", "import", "namesake", "abstract import", "refinement", "trait", "class"),
        *("autocontracts", "by method", "fuel", "project file", "settings", "old failure"),
    }


@pytest.mark.slow
@pytest.mark.long
def test_check_fails_wherever_plain_dafny_newly_does():
    seed, count = (7, 3) if toolchain().is_legacy else (1, 13)
    oracle = Oracle(toolchain(), MemoryCache())
    changes = first(count, seed, is_legacy=toolchain().is_legacy)

    with checking_against(changes[0].base, CHECKOUT) as check:
        trials = [try_change(change, oracle, check, whole=False) for change in changes]

    assert [trial for trial in trials if trial.result.is_fault] == []
    breaking = changes[[trial.result for trial in trials].index(Result.CAUGHT)]
    asks = {"findings": [{"new": True, "weight": "needs-accepting"}], "breakdowns": []}
    assert try_change(breaking, oracle, lambda *_: (0, asks)).result is Result.WRONG_PASS
    assert try_change(breaking, oracle, lambda *_: (1, asks)).result is Result.ONLY_ASKS


@pytest.mark.dafny4
def test_a_shortcut_that_skipped_a_changed_query_would_be_seen(monkeypatch):
    text = b"function F(x: int): int { x + %d }\nlemma L(x: int) ensures F(x) > x { %s }\n"
    base, proof, definition = (
        {"src/a.dfy": text % parts} for parts in ((1, b""), (1, b"assert x == x;"), (2, b""))
    )
    cache = MemoryCache()

    assert disturbed_by(Change((), base, proof), cache) == []
    assert disturbed_by(Change((), base, definition), cache) is None
    monkeypatch.setattr("benchmarks.oracle.shortcuts.reads_the_same", lambda *_: True)
    assert disturbed_by(Change((), base, definition), cache) == ["L"]
