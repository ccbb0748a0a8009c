import pytest

from lemmabot.claims.model.restatement import Restatement, restate
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.findings import Basis, ClaimStatus
from tests.support.anthropic import HttpError
from tests.support.claims import items_of, judge, question_of
from tests.support.dafny import program_of

TALLY = """\
function Count(votes: seq<int>): nat { if votes == [] then 0 else 1 + Count(votes[1..]) }

// Requirement: A vote never lowers the count.
lemma Monotonic(votes: seq<int>, vote: int)
  ensures Count([vote] + votes) >= 0
{}
"""
PARAMETERS = "votes: seq<int>, vote: int"
RIGHT = "Count([vote] + votes) >= Count(votes)"
NEEDS_INDUCTION = "Count(votes + [vote]) >= Count(votes)"
PROOF = """{
  if votes != [] {
    assert (votes + [vote])[1..] == votes[1..] + [vote];
    Monotonic(votes[1..], vote);
  }
}"""


def proposing(ensures, **options):
    restatement = {"parameters": PARAMETERS, "requires": [], "ensures": [ensures]}
    return judge(restatement=restatement, **options)


def writes(body):
    async def prove(program, lemma):
        return lemma.source.replace(lemma.body, body)

    return prove


async def test_a_proved_dispute_stands_and_gets_a_contract_that_passed_the_round_trip(
    check, api, tmp_path
):
    api.otherwise(proposing(RIGHT))
    (claim,) = (await check(TALLY, api.model())).claims
    assert (claim.status, claim.basis) == (ClaimStatus.DISPUTED, Basis.PROVED)
    fix = claim.suggestion
    assert (fix.first_line, fix.last_line, fix.text) == (5, 5, f"  ensures {RIGHT}\n")
    asked = [question_of(request) for request in api.requests]
    assert asked == ["informalize", "compare", "restate", "informalize", "compare"]
    assert "true by types alone" in items_of(api.requests[1])[0]["proved_facts"]
    assert b"never lowers" not in api.requests[3].raw
    assert (tmp_path / "main.dfy").read_text() == TALLY


async def test_a_contract_that_needs_a_new_proof_is_offered_with_it(check, api):
    api.otherwise(proposing(NEEDS_INDUCTION))
    (claim,) = (await check(TALLY, api.model(), writes(PROOF))).claims
    assert claim.suggestion.text == f"  ensures {NEEDS_INDUCTION}\n{PROOF}\n"


@pytest.mark.parametrize("prove", [None, writes("{ assume false; }")])
async def test_without_an_honest_proof_the_requirement_may_not_hold(check, api, prove):
    api.otherwise(proposing(NEEDS_INDUCTION))
    (claim,) = (await check(TALLY, api.model(), prove)).claims
    assert claim.suggestion is None
    assert claim.notes[-1].startswith("The requirement may not hold")


@pytest.mark.parametrize(
    "answers", [proposing("Count(votes) >= 0"), proposing(RIGHT, weakened=[">= Count(votes)"])]
)
async def test_a_proposal_that_a_probe_or_the_round_trip_disputes_is_dropped(check, api, answers):
    api.otherwise(answers)
    (claim,) = (await check(TALLY, api.model())).claims
    assert claim.suggestion is None
    assert not any("may not hold" in note for note in claim.notes)


async def test_an_outage_while_asking_for_a_fix_leaves_the_verdict_standing(check, api):
    api.script(judge(), judge(), HttpError(402))
    result = await check(TALLY, api.model())
    assert (result.claims[0].status, result.breakdowns) == (ClaimStatus.DISPUTED, ())
    assert result.claims[0].notes[-1].startswith("No fix is offered")


async def test_a_fix_that_breaks_a_caller_is_not_suggested(check, api):
    restatement = {"parameters": PARAMETERS, "requires": ["vote > 0"], "ensures": [RIGHT]}
    api.otherwise(judge(restatement=restatement))
    result = await check(TALLY + "lemma Caller() { Monotonic([], 0); }\n", api.model())
    assert result.claims[0].suggestion is None
    assert "callers must change" in result.claims[0].notes[-1]


async def test_a_fix_that_would_rewrite_bytes_of_another_encoding_is_only_a_note(check, api):
    api.otherwise(proposing(RIGHT))
    saved = TALLY.replace(">= 0", ">= 0 // größer").encode("cp1252")
    (claim,) = (await check(saved, api.model())).claims
    assert claim.suggestion is None
    assert claim.notes[-1].endswith("states the requirement and can be proved.")


def restated(text, parameters="x: int", ensures="x > 0"):
    proposal = Restatement(id="", parameters=parameters, requires=[], ensures=[ensures])
    return restate(program_of(text).find("L"), proposal).text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("lemma L(x: int) ensures true {}", "lemma L(x: int)\n  ensures x > 0 {}"),
        ("lemma L(x: int)\n{}", "lemma L(x: int)\n  ensures x > 0\n{}"),
        (
            "lemma L<T(==)>(y: (int, T))\r\n\trequires true // why\r\n\tensures true\r\n{}",
            "lemma L<T(==)>(x: int)\r\n\t// why\r\n\tensures x > 0\r\n{}",
        ),
    ],
)
def test_a_new_contract_keeps_the_comments_and_the_layout(before, after):
    assert restated(before) == after


@pytest.mark.parametrize(
    "proposal",
    [
        {"ensures": "true {} lemma Other() ensures false"},
        {"ensures": "assume false; x > 0"},
        {"ensures": "forall y {:axiom} :: y > x"},
        {"parameters": "x: int) requires false ensures (true"},
        {"parameters": "x: int) => (y: int"},
    ],
)
def test_a_proposal_that_is_more_than_a_contract_is_refused(proposal):
    with pytest.raises(ParseError):
        restated("lemma L(x: int) {}", **proposal)
