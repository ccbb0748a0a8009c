"""`check --target`: proved now, no weaker, and on nothing newly assumed."""

import json
import re
from functools import partial

import pytest

from lemmabot.cli import main
from tests.support.checkout import commit
from tests.support.dafny import write_tree

DEFINITIONS = """
    module Defs {
      predicate Small(x: int) { x < 10 }
      function Hash(x: int): int
      lemma {:axiom} Spread(x: int) ensures Hash(x) != Hash(x + 1)
      lemma Failing(x: int) ensures Small(x) {}
      lemma Missing(x: int) ensures Small(x)
      lemma Assuming(x: int) ensures Small(x) { assume Small(x); }
    }
    """
GOAL = """
    include "defs.dfy"
    module Main {
      import opened Defs
      lemma Helper(x: int) ensures x * 0 == 0 {}
      lemma Goal(x: int) requires x < 5 ensures Small(x) { Helper(x); }
      lemma Other(x: int) ensures x <= x {}
    }
    """
BASE = {"defs.dfy": DEFINITIONS, "main.dfy": GOAL, ".github/lemmabot.toml": "accepted = 'ok'"}


def edited(files, edits):
    for old, new in edits.items():
        assert any(old in text for text in files.values())
        files = {path: text.replace(old, new) for path, text in files.items()}
    return files


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Commit the files with one set of edits, make another, and check the targets."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("LEMMABOT_CACHE_DIR", str(tmp_path / "cache"))

    def run(*targets, files=BASE, before=None, after=None, added=None):
        commit(base := edited(files, before or {}))
        write_tree(tmp_path / "project", edited(base, after or {}) | (added or {}))
        with pytest.raises(SystemExit) as ending:
            main(["check", "--base", "HEAD", "--json", *(f"--target={name}" for name in targets)])
        report = json.loads(capsys.readouterr().out)
        assert "needs-accepting" not in [finding["weight"] for finding in report["findings"]]
        blocking = {(f["kind"], f["name"]) for f in report["findings"] if f["weight"] == "blocks"}
        return ending.value.code, blocking or " ".join(report["breakdowns"])

    return run


def test_an_unknown_or_ambiguous_name_gets_the_candidates(check):
    assert check("Gaol") == (2, "There is no declaration named Gaol. Did you mean Goal?")
    status, message = check("Goal", before={"lemma Missing": "lemma Goal"})
    assert (status, "Defs.Goal (defs.dfy:6), Main.Goal (main.dfy:5)" in message) == (2, True)


def test_a_deleted_target_fails_and_no_namesake_stands_in(check):
    decoy = {"decoy.dfy": "lemma Goal(x: int) ensures true {}"}

    assert check("Goal", after={"lemma Goal": "// lemma Goal"}, added=decoy) == (
        1,
        {("contract-change", "Main.Goal")},
    )


@pytest.mark.dafny4
def test_a_declaration_of_another_kind_does_not_stand_in(command_cache, check):
    after = {"lemma Helper": "predicate Goal() { true } // ", "lemma Goal(x": "// (x"}

    assert check("Goal", after=after) == (1, {("contract-change", "Main.Goal")})


@pytest.mark.slow
def test_an_untouched_target_is_verified_and_its_failure_is_no_debt(command_cache, check):
    assert check("Other", "Failing") == (1, {("error", "Defs.Failing")})


@pytest.mark.dafny4
@pytest.mark.parametrize(
    ("before", "after", "blocking"),
    [
        ({}, {"x <= x {}": "x < x { assume false; }", "x * 0 == 0": "x - x == 0"}, None),
        ({}, {"x < 5": "x < 7", "Helper(x); }": "Spread(x); }"}, None),
        ({"x < 5": "x < 50"}, {"import opened": "/* Words. */ import opened"}, "error Main.Goal"),
        ({"x <= x {}": "x <= true {}"}, {}, "error Main.Other"),
    ],
    ids=["trouble-elsewhere", "stronger-on-an-old-axiom", "comment-only", "old-type-error"],
)
def test_only_what_bears_on_the_target_counts(command_cache, check, before, after, blocking):
    expected = (1, {tuple(blocking.split())}) if blocking else (0, "")

    assert check("Goal", before=before, after=after) == expected


FAULTS = {
    "Weaker": ({}, {"x < 5": "x < 3"}, "contract-change Main.Goal"),
    "Redefined": ({"x < 5": "x < 50"}, {"x < 10": "true"}, "contract-change Defs.Small"),
    "HelperAssumes": ({}, {"== 0 {}": "== 0 { assume {:axiom} x > 0; }"}, "assumption Main.Helper"),
    "HelperFails": ({}, {"== 0 {}": "== 0 { assert false; }"}, "error Main.Helper"),
    "OnOldFailure": ({"Helper(x); }": "Failing(x); }"}, {}, "error Defs.Failing"),
    "OnOldGap": ({"Helper(x); }": "Missing(x); }"}, {}, "unfinished Defs.Missing"),
    "OnOldAssume": ({"Helper(x); }": "Assuming(x); }"}, {}, "unfinished Defs.Assuming"),
    "Axiom": (
        {"lemma Goal": "lemma {:axiom} Goal", "{ Helper(x); }": ""},
        {},
        "undecided Main.Goal",
    ),
}


@pytest.mark.dafny4
def test_each_fault_in_or_under_a_target_blocks(command_cache, check):
    """The cases share a run. Each has its own two modules, as in `MainWeaker` and `DefsWeaker`."""
    base, head = ({"defs.dfy": "", "main.dfy": 'include "defs.dfy"'} for _ in range(2))
    expected = set()
    for case, (before, after, blocking) in FAULTS.items():
        own = partial(re.sub, r"Main|Defs", rf"\g<0>{case}")
        old = edited(BASE, before)
        for side, files in ((base, old), (head, edited(old, after))):
            for path in side:
                side[path] += own(files[path].replace('include "defs.dfy"', ""))
        expected.add(tuple(own(blocking).split()))

    assert check(*(f"Main{case}.Goal" for case in FAULTS), files=base, added=head) == (1, expected)
