"""Two results for one input, examples that the solver checks, and Duvet's citations."""

from pathlib import Path

import pytest

from lemmabot.claims.probes.purpose import asks_for_one_result
from lemmabot.claims.requirements.duvet import cited_requirements
from lemmabot.claims.requirements.sources import Sources
from lemmabot.config import Config
from lemmabot.errors import LemmabotError
from lemmabot.findings import AtFault, Basis, ClaimStatus, Kind, Mismatch, Weight
from lemmabot.verdict import judge_claims
from tests.support.claims import judge
from tests.support.dafny import write_tree

CASES = Path(__file__).parent / "cases"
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
        ("Compresses the text.", False),
        ("Returns the mean, rounded.", False),
        ("Returns the mean, rounded down.", True),
        ("Returns the size, which is at least n.", False),
        ("Tells whether there are at least three.", True),
    ],
)
def test_the_wording_decides_whether_one_result_is_asked_for(requirement, is_one):
    assert asks_for_one_result(requirement, "M") is is_one


@pytest.mark.dafny4
async def test_what_is_open_on_purpose_is_a_note_with_the_two_results(check):
    result = await check((CASES / "open_on_purpose.dfy").read_bytes())

    assert [c.name for c in result.claims if c.status is not ClaimStatus.UNCHECKED] == []
    notes = {claim.name: claim.notes[0] for claim in result.claims}
    assert notes["Compare"].endswith("allows `c = -1`, and also `c = -2`.")


@pytest.mark.dafny4
async def test_dead_conditions_and_existential_implications_are_disputed(check):
    result = await check((CASES / "saying_nothing.dfy").read_bytes())

    reasons = {
        "never holds": ["Admit", "Screen", "Refusal", "Account.Settle"],
        "Write `&&`": ["HasLargest", "Put"],
        "and also": ["Half", "Quotient", "Bounds"],
    }
    assert {w: [c.name for c in result.claims if w in c.explanation] for w in reasons} == reasons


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


async def test_examples_are_checked_from_the_contract_alone(check):
    choosy = EXACT.replace("ensures", "requires a > b ensures")
    methods = {
        "Unreadable": ("(2) is 5", EXACT),
        "Right": ("(2, 5) == 5", EXACT),
        "Wrong": ("(2, 5) == 2", EXACT),
        "Loose": ("(2, 5) == 5", EITHER),
        "Choosy": ("(2, 5) == 5", choosy),
    }
    text = "".join(
        f"// Requirement: A price.\n// Example: {name}{example}\n{method.replace('Dearer', name)}"
        for name, (example, method) in methods.items()
    )

    result = await check(text)

    disputed = {c.name: c for c in result.claims if c.status is ClaimStatus.DISPUTED}
    assert {name: claim.basis for name, claim in disputed.items()} == dict.fromkeys(
        ["Wrong", "Loose", "Choosy"], Basis.PROVED
    )
    assert "rules out" in disputed["Wrong"].explanation
    assert "another result too" in disputed["Loose"].explanation
    assert "refuses the input" in disputed["Choosy"].explanation
    assert [(f.kind, f.name, f.line) for f in result.findings] == [(Kind.ERROR, "Unreadable", 2)]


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


def cited_in(tmp_path, comment, duvet_config=None):
    files = {"pkg/src/a.dfy": f"{comment}\nlemma L() ensures true {{}}"}
    files |= {"pkg/.duvet/config.toml": duvet_config} if duvet_config else {}
    sources = Sources(write_tree(tmp_path, files), Config())
    return [cited.text for cited in cited_requirements(sources, "pkg/src/a.dfy")]


@pytest.mark.parametrize(
    ("comment", "claims"),
    [
        ("//= s.md#a\n//= type=todo\n//= tracking-issue=12\n//# Later.", []),
        ("//= type=exception\n//= s.md#a\n//= reason=None\n//# Not ours.", []),
        ("//= source=s.md#a\r\n//# It\r\n//#\r\n//# holds.", ["It holds."]),
        ("//= s.md#a\n//# One.\n//= type=test\n//= s.md#b\n//# Two.", ["One."]),
        ("//= s.md#a\n//# One.\n\n//# Stray.", ["One."]),
        ("//=======\n//# A banner.", []),
    ],
)
def test_citations_are_read_as_duvet_reads_them(tmp_path, comment, claims):
    assert cited_in(tmp_path, comment) == claims


def test_duvets_configuration_gives_the_default_type_and_the_style(tmp_path):
    tests = '[[source]]\npattern = "src/**/*.dfy"\ntype = "test"'
    styled = '[[source]]\npattern = "*.dfy"\ncomment-style = { meta = "*=", content = "*#" }'

    assert cited_in(tmp_path, "//= s.md#a\n//# One.", tests) == []
    assert cited_in(tmp_path, "//= s.md#a\n//= type=implication\n//# One.", tests) == ["One."]
    assert cited_in(tmp_path, "/*\n *= s.md#a\n *# One.\n */", styled) == ["One."]
    with pytest.raises(LemmabotError, match=r"pkg/\.duvet/config\.toml: source\.pattern"):
        cited_in(tmp_path, "", "[[source]]\npattern = 3")
