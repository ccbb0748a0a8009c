"""A change breaks a proof: the edit is named, and the lemma refuted or mended."""

from pathlib import Path

import pytest

from tests.support.checkout import git

pytestmark = pytest.mark.usefixtures("remembered_runs")

BASE = """\
function Fee(n: nat): nat { n / 10 }
function Tax(n: nat): nat { n + 1 }
function Double(n: nat): nat { 2 * n }

lemma FeeIsSmall(n: nat)
  ensures Fee(n) + Tax(n) - Tax(n) <= n
{}

lemma DoubleIsASum(n: nat)
  ensures Double(n) == n + n
{}
"""
HARMLESS = ("n + 1", "n + 2")
FALSIFYING = ("n / 10", "if n < 7 then n / 10 else 8")
HIDING = ("function Double", "function {:opaque} Double")


@pytest.fixture
def change(run):
    def after(*edits, command=("check",), base=BASE):
        Path("a.dfy").write_text(base)
        git("init")
        git("add", "--all")
        git("-c", "user.name=author", "-c", "user.email=a@example.test", "commit", "-m", "base")
        for old, new in edits:
            base = base.replace(old, new)
        return run(*command, "--base", "HEAD", "--json", files={"a.dfy": base})

    return after


def errors(report):
    return {each["name"]: each for each in report["findings"] if each["kind"] == "error"}


def test_review_names_the_edit_refutes_what_is_false_and_mends_the_rest(change):
    status, report = change(HARMLESS, FALSIFYING, HIDING, command=("review", "--no-model"))

    false, hidden = errors(report)["FeeIsSmall"], errors(report)["DoubleIsASum"]
    assert (false["broken_by"], false["counterexample"]) == (["Fee"], {"n": "7"})
    assert (hidden["broken_by"], hidden["counterexample"]) == (["Double"], None)
    assert [(each["name"], each["status"]) for each in report["targets"]] == [
        ("DoubleIsASum", "verified")
    ]
    assert "+  reveal Double();" in report["diff"]
    assert "assert false" not in report["diff"]
    assert (status, report["checks"]["proofs"]["conclusion"]) == (1, "failure")


def test_two_edits_that_each_break_a_proof_are_both_named(change):
    base = BASE.replace(
        "Fee(n) + Tax(n) - Tax(n) <= n", "Fee(n) <= n && Double(n) >= n && Tax(n) > n"
    )

    _, report = change(HARMLESS, FALSIFYING, ("2 * n", "n / 2"), base=base)

    found = errors(report)["FeeIsSmall"]
    assert (found["broken_by"], found["broken_by_is_certain"]) == (["Double", "Fee"], True)


def test_an_empty_proof_that_cannot_be_mended_gets_no_skeleton(change):
    bodiless = ("function Double(n: nat): nat { 2 * n }", "function Double(n: nat): nat")

    _, report = change(bodiless, command=("review", "--no-model"))

    (target,) = report["targets"]
    assert (target["name"], target["status"], report["diff"]) == ("DoubleIsASum", "pending", "")
    assert "Tried: " in target["note"]
    assert "Double(n) == n + n" in target["note"]


def test_a_new_lemma_that_fails_was_broken_by_nothing(change):
    _, report = change(
        ("lemma FeeIsSmall", "lemma Fresh() ensures Fee(10) == 2 {}\nlemma FeeIsSmall")
    )

    assert errors(report)["Fresh"]["broken_by"] == []


def test_a_call_whose_arguments_were_reordered_is_mended(change):
    base = """\
function {:opaque} Pad(s: seq<int>, n: nat): nat { |s| + n }
lemma PadGrows(s: seq<int>, n: nat) ensures Pad(s, n) >= n { reveal Pad(); }
lemma User(s: seq<int>)
  ensures Pad(s, 3) > 2
{
  PadGrows(s, 3);
}
"""
    swap = ("PadGrows(s: seq<int>, n: nat)", "PadGrows(n: nat, s: seq<int>)")

    _, report = change(swap, base=base, command=("review", "--no-model"))

    assert errors(report)["User"]["broken_by"] == ["PadGrows"]
    assert "-  PadGrows(s, 3);\n+  PadGrows(3, s);" in report["diff"]


def test_repair_mends_every_failing_proof_and_writes_no_missing_body(run):
    text = (
        BASE.replace(*HIDING).replace("function Fee", "function {:opaque} Fee") + "lemma Open()\n"
    )

    status, report = run("synthesize", "--repair", "--write", ".", "--json", files={"a.dfy": text})

    assert (status, [each["name"] for each in report["targets"]]) == (
        0,
        ["FeeIsSmall", "DoubleIsASum"],
    )
    assert Path("a.dfy").read_text().count("reveal ") == 2


@pytest.mark.dafny4
def test_finish_writes_and_mends_and_exits_0_only_if_the_file_then_passes(run):
    text = BASE.replace(*HIDING) + "method Next(n: nat) returns (r: nat) ensures r == n + 1\n"

    status, report = run(
        "synthesize", "--finish", "--write", "a.dfy", "--json", files={"a.dfy": text}
    )
    assert (status, [each["name"] for each in report["targets"]]) == (0, ["DoubleIsASum", "Next"])

    unmendable = {"a.dfy": Path("a.dfy").read_text() + "const Negative: nat := -1\n"}
    status, report = run("synthesize", "--finish", "a.dfy", "--json", files=unmendable)
    assert (status, list(errors(report))) == (1, ["Negative"])


def test_repair_looks_again_after_mending_a_type_error(run):
    text = (
        BASE.replace(*HIDING)
        + """
function {:opaque} Cube(n: nat): nat { n * n * n }
lemma CubeOfOneIsOne() ensures Cube(1) == 1 { reveal Cube(); }
lemma Uses() ensures Cube(1) + 1 == 2 { CubeOfOne(); }
const Negative: nat := -1
"""
    )

    status, report = run("synthesize", "--repair", "a.dfy", "--json", files={"a.dfy": text})

    mended = {each["name"]: each["status"] for each in report["targets"]}
    assert mended == {"DoubleIsASum": "verified", "Uses": "verified"}
    assert (status, list(errors(report))) == (1, ["Negative"])


def test_a_type_error_is_reported_once_among_several_files(run):
    files = {
        "a.dfy": "lemma L(x: int) ensures x > 0 {}\nfunction Bad(): int { true }\n",
        "b.dfy": 'include "a.dfy"\n',
    }

    status, report = run("synthesize", ".", "--json", files=files)

    assert (status, [(f["name"], f["line"]) for f in report["findings"]]) == (1, [("Bad", 2)])
