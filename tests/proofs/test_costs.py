import pytest

from lemmabot.dafny.run.result import ProofOutcome, Row, Run, RunStatus
from lemmabot.proofs.costs import _brittle
from tests.support.dafny import program_of
from tests.support.proofs import check, summary

CHEAP = "lemma Sizes(s: seq<int>)\n  ensures |s| >= 0\n{\n}\n"
DEAR = CHEAP.replace(
    "{\n", "{\n  assert |s| >= 0;\n  assert multiset(s + s + s) == multiset(s + s) + multiset(s);\n"
)
SETTINGS = {".github/lemmabot.toml": "[proofs]\ncost_limit = 8000\ncost_growth = 1.5\n"}


@pytest.mark.dafny4
async def test_a_dear_proof_is_noted_with_its_dearest_assertion_when_new_or_much_dearer(verifier):
    new = await check(verifier, SETTINGS, {"a.dfy": DEAR})
    dearer = await check(verifier, SETTINGS | {"a.dfy": CHEAP}, {"a.dfy": DEAR})
    as_dear = await check(
        verifier, SETTINGS | {"a.dfy": DEAR}, {"a.dfy": DEAR.replace("t |s| >= 0", "t 0 <= |s|")}
    )

    assert summary(new) == summary(dearer) == [("Sizes", "proof-cost noted")]
    assert "above the limit of 8,000" in new.findings[0].message
    assert "`lemmabot synthesize a.dfy --stabilize --target Sizes`" in new.findings[0].message
    assert "on the base" in dearer.findings[0].message
    assert "multiset(s + s + s)" in dearer.findings[0].evidence
    assert summary(as_dear) == []


async def test_stability_verifies_the_changed_proof_under_each_seed(fresh_verifier):
    settings = {".github/lemmabot.toml": "[proofs]\nstability = true\nseeds = 2\n"}
    edits = {"a.dfy": CHEAP.replace("{\n", "{\n  assert true;\n")}

    result = await check(fresh_verifier, settings | {"a.dfy": CHEAP}, edits)

    assert (summary(result), fresh_verifier.progress.done) == ([], 3)


@pytest.mark.parametrize(
    ("outcome", "cost", "words"),
    [
        (ProofOutcome.UNDECIDED, 0, "does not find it under 1 of 1"),
        (ProofOutcome.PROVED, 900_000, "from 100,000 to 900,000"),
        (ProofOutcome.PROVED, 250_000, None),
    ],
)
def test_a_result_or_cost_that_swings_is_noted(outcome, cost, words):
    other_seed = Run(RunStatus.FINISHED, rows={"Sizes": Row(outcome, outcome, cost)})

    notes = list(_brittle({program_of(CHEAP).find("Sizes"): 100_000}, {1: other_seed}, 3))

    assert [(note.weight, words in note.message) for note in notes] == [("note", True)] * bool(
        words
    )


@pytest.mark.dafny4
async def test_a_line_of_another_file_is_not_given_as_the_dearest_assertion(verifier):
    promise = "ensures multiset(s + s + s) == multiset(s + s) + multiset(s)"
    spec = f"abstract module Spec {{\n  lemma Sizes(s: seq<int>)\n    {promise}\n}}\n"
    proof = """
        include "spec.dfy"
        module Proof refines Spec {
          // Not a step.
          lemma Sizes... {}
        }
    """

    result = await check(verifier, SETTINGS | {"spec.dfy": spec}, {"a.dfy": proof})

    [note] = (each for each in result.findings if each.kind == "proof-cost")
    assert "Not a step" not in note.evidence
