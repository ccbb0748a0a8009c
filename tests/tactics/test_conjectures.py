"""A proof gets the helper lemma that `conjectures.dfy` names, and never a false or needless one."""

import re
import time
from pathlib import Path

import pytest

from lemmabot.tactics import solve
from lemmabot.tactics.batch import Batch
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import written
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.layout import as_text
from lemmabot.tactics.proofs import proofs_for
from lemmabot.tactics.rules.new_lemmas import new_lemmas
from tests.support.dafny import program_of

_, *MODULES = re.split(
    r"(?m)^module (\w+)", (Path(__file__).parent / "conjectures.dfy").read_text()
)
TEXTS = dict(zip(MODULES[::2], MODULES[1::2], strict=True))
GOALS = [
    (module, *goal)
    for module, text in TEXTS.items()
    for goal in re.findall(r"// (\w+): (.*)\n *lemma (\w+)", text)
]


def alone(module, name):
    """Return the module without its other lemmas, and that lemma."""
    others = rf"  lemma (?!{name}\b).*\n(    .*\n)*"
    program = program_of(f"module {module}{re.sub(others, '', TEXTS[module])}")
    return program, program.find(f"{module}.{name}")


def helpers_for(program, target):
    proofs = proofs_for(program, target)
    return (line.helper for each in proofs for line in each.lines if line.helper)


@pytest.mark.parametrize(("module", "helper", "claim", "name"), GOALS)
def test_the_helper_that_a_person_would_write_is_offered(module, helper, claim, name):
    offered = next(each for each in helpers_for(*alone(module, name)) if each.name == helper)

    assert claim in offered.header


def test_a_stock_lemma_that_the_file_already_has_is_called_and_not_delivered_again():
    program, target = alone("Numbers", "Cell")
    first = next(helpers_for(program, target))
    program = program_of(
        f"{first.header}\n{as_text(first.lines)}\n{target.source.slice(target.span)}"
    )

    lines = [line for each in proofs_for(program, program.find("Cell")) for line in each.lines]

    assert any("MultipleDropsOut(i * w + j, w, " in line.text for line in lines)
    assert not any(line.helper for line in lines)


def test_no_law_is_offered_that_is_false_or_only_repeats_the_target():
    names = {each.name for each in helpers_for(*alone("Sorting", "AsLong"))}

    assert "InsertSize" in names
    assert names.isdisjoint({"SortSize", "InsertOfAbsent", "InsertDistributes"})


def test_a_lemma_that_is_false_on_a_small_input_is_never_conjectured():
    program = program_of("""
        function From(s: seq<int>, n: int): int { if s == [] then n else From(s[1..], n + s[0]) }
        function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }
        lemma Target(s: seq<int>) ensures From(s + s, 0) == Sum(s + s)
    """)

    names = {each.name for each in helpers_for(program, program.find("Target"))}

    assert "TargetGeneralised" in names
    assert "FromDistributes" not in names


@pytest.mark.dafny4
@pytest.mark.parametrize(
    ("module", "name", "helper", "steps"),
    [
        ("Trees", "Counted", "FlatAllSize", "FlatAllSize(ts[0].kids);"),
        ("Balances", "Changed", "TotalInAnyOrder", "TotalInAnyOrder(m - {key}, x);"),
        ("Machine", "Correct", "RunInTurn", "RunInTurn(a[1..], b,"),
        # The call passes without its guard only while the assertion fails without its own.
        (
            "Sorting",
            "Permutes",
            "InsertMultiset",
            "    assert s == [s[0]] + s[1..];\n    InsertMultiset(x, s[1..]);\n",
        ),
    ],
)
async def test_it_is_delivered_with_only_that_helper(verifier, module, name, helper, steps):
    attempt = await solve(verifier, *alone(module, name), seconds=400)

    (delivered,) = attempt.answer.helpers
    assert delivered.text.startswith(f"lemma {helper}(")
    assert steps in delivered.text


@pytest.mark.dafny4
@pytest.mark.parametrize(
    ("module", "name"),
    [("Counts", "Few"), ("Counts", "FewImages"), ("Numbers", "Cell"), ("Quotients", "Apart")],
)
async def test_the_stock_lemmas_are_proved_and_prove_their_goals(verifier, module, name):
    program, target = alone(module, name)
    proof = next(p for p in proofs_for(program, target) if any(line.helper for line in p.lines))
    batch = Batch(verifier, program, target)
    draft = batch.add(proof.lines)

    await batch.run(time.monotonic() + 120, [draft])

    assert batch.is_proved(draft), draft.errors


@pytest.mark.parametrize(
    ("promise", "conjecture"),
    [
        (
            "1 <= Count(s, 'a', |s|) + Count(s, 'b', |s|) <= |s|",
            "Count(s, 'a', i) + Count(s, 'b', i) <= i",
        ),
        (
            "(forall i :: 0 <= i < |s| ==> s[i] != 'a') ==> Count(s, 'a', |s|) == 0",
            "(forall i :: 0 <= i < i1 ==> s[i] != 'a') ==> Count(s, 'a', i1) == 0",
        ),
        (
            "forall k :: 0 <= k < |s| ==> s[k] <= Top(s, 0)",
            "forall k :: i <= k < |s| ==> s[k] <= Top(s, i)",
        ),
        (
            "(forall i :: 0 <= i < |s| ==> r[i] == Count(s, 'a', i))"
            " && forall k :: 0 <= k < |s| ==> r[k] <= k",
            "0 <= i < |s| ==> Count(s, 'a', i) <= i",
        ),
        ("|Grown(s)| > 0 && Grown(s)[0] == '.'", "0 < |Grown(s)| && Grown(s)[0] == '.'"),
    ],
    ids=["a link of a chain", "no capture", "a range moves", "each element", "two together"],
)
def test_a_postcondition_is_conjectured_for_any_arguments_but_constants(promise, conjecture):
    program = program_of(f"""
        function Count(s: string, c: char, i: nat): int requires i <= |s| {{
          if i == 0 then 0 else Count(s, c, i - 1) + if s[i - 1] == c then 1 else 0
        }}
        function Top(s: string, i: nat): char decreases |s| - i {{
          if i >= |s| then ' ' else if s[i] < Top(s, i + 1) then Top(s, i + 1) else s[i]
        }}
        function Grown(s: string): string {{ if s == [] then "." else Grown(s[1..]) + s }}
        method Target(s: string) returns (r: seq<int>) ensures {promise}
    """)

    statements = new_lemmas(Case.of(Vocabulary(program, program.find("Target"))))

    assert conjecture in {written(each.ensures) for each in statements}
