"""Two results for one input, examples that the solver checks, and Duvet's citations."""

import pytest

from lemmabot.claims.probes.purpose import asks_for_one_result
from lemmabot.config import Config
from lemmabot.findings import AtFault, Basis, ClaimStatus, Kind, Mismatch, Weight
from lemmabot.verdict import judge_claims
from tests.support.claims import judge

DEARER = (
    "method Dearer(a: int, b: int) returns (r: int)\n  {}\n{{ r := if a < b then b else a; }}\n"
)
EITHER = DEARER.format("ensures r == a || r == b")
EXACT = DEARER.format("ensures r >= a && r >= b && (r == a || r == b)")
REQUIREMENT = "// Requirement: Returns the dearer of the two prices.\n"


@pytest.mark.parametrize(
    ("requirement", "is_one"),
    [
        ("Returns the larger of the two.", True),
        ("The result is the sum of the entries.", True),
        ("Sorts the array in place.", True),
        ("Returns any free slot.", False),
        ("Returns the index of some dock", False),
        ("The output is sorted.", False),
        ("Lists the keys in no particular order.", False),
    ],
)
def test_the_wording_decides_whether_one_result_is_asked_for(requirement, is_one):
    assert asks_for_one_result(requirement, "M") is is_one


async def test_two_results_dispute_a_claim_and_are_only_a_note_without_one(check):
    (claim,) = (await check(REQUIREMENT + EITHER)).claims
    assert (claim.kind, claim.basis, claim.at_fault) == (
        Mismatch.WEAKENED,
        Basis.PROVED,
        AtFault.CONTRACT,
    )
    assert "the contract allows `r = " in claim.explanation

    unclaimed = await check(EITHER.replace("r == a || r == b", "r >= a && r >= b"))
    assert [(f.kind, f.weight) for f in unclaimed.findings] == [(Kind.WEAK_CONTRACT, Weight.NOTE)]
    assert judge_claims(unclaimed).title.startswith("No requirements found")


@pytest.mark.parametrize(
    ("ensures", "is_offered"),
    [
        ("r >= a && r >= b && (r == a || r == b)", True),
        ("r <= a && r <= b && (r == a || r == b)", False),  # the body does not meet it
        ("r == b || r == a", False),  # it does not rule the evidence out
    ],
)
async def test_a_method_gets_a_stronger_contract_only_if_dafny_proves_it(
    check, api, ensures, is_offered
):
    api.otherwise(
        judge(restatement={"parameters": "a: int, b: int", "requires": [], "ensures": [ensures]})
    )

    (claim,) = (await check(REQUIREMENT + EITHER, api.model())).claims

    assert (claim.suggestion is not None) is is_offered


@pytest.mark.parametrize(
    ("example", "method", "words"),
    [
        ("Dearer(2, 5) == 2", EXACT, "rules out"),
        ("Dearer(2, 5) == 5", EITHER, "another result too"),
        (
            "Dearer(2, 5) == 5",
            EXACT.replace("ensures", "requires a > b ensures"),
            "refuses the input",
        ),
    ],
)
async def test_an_example_is_checked_from_the_contract_alone(check, example, method, words):
    (claim,) = (await check(f"// Requirement: A price.\n// Example: {example}\n{method}")).claims

    assert (claim.status, claim.basis) == (ClaimStatus.DISPUTED, Basis.PROVED)
    assert words in claim.explanation


async def test_a_right_example_passes_and_an_unreadable_one_is_an_error_at_its_line(check):
    examples = "// Example: Dearer(2, 5) == 5\n// Example: Dearer(2) is 5\n"

    result = await check(REQUIREMENT + examples + EXACT)

    assert result.claims[0].status is not ClaimStatus.DISPUTED
    assert [(f.kind, f.line) for f in result.findings] == [(Kind.ERROR, 3)]


async def test_where_the_text_is_at_fault_the_sentence_is_corrected_and_the_lemma_left(check, api):
    def answer(request):
        found = judge(weakened=["dearer"])(request)
        blame = {"at_fault": "text", "corrected_requirement": "Returns the greater price."}
        return {
            "answers": [each | blame if "verdict" in each else each for each in found["answers"]]
        }

    api.otherwise(answer)

    (claim,) = (await check(REQUIREMENT + EXACT, api.model())).claims

    assert (claim.at_fault, claim.suggestion) == (AtFault.TEXT, None)
    assert claim.corrected_requirement == "Returns the greater price."


CITED = """\
//= spec.txt#2.1
//# The length MUST be
//# even.
lemma Whole(n: nat) ensures 2 * n % 2 == 0 {}

method Pad(n: nat) returns (r: nat)
  //= spec.txt#2.2
  //= type=implication
  //# The padding MUST NOT shorten it.
  ensures r >= n
  //= spec.txt#2.3
  //= type=TODO
  //# The padding MUST be random.
  ensures true
{
  //= spec.txt#2.4
  //# This stands in a body.
  r := n;
}
"""


async def test_citations_are_requirements_only_with_the_setting(check):
    cited = await check(CITED, config=Config.model_validate({"claims": {"duvet": True}}))
    assert [(claim.name, claim.requirement) for claim in cited.claims] == [
        ("Whole", "The length MUST be even."),
        ("Pad", "The padding MUST NOT shorten it."),
    ]

    plain = await check(CITED)
    assert not plain.claims
    assert sum("claims.duvet" in finding.message for finding in plain.findings) == 1
