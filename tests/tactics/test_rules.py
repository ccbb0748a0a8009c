"""Each rule offers the step that `goals.dfy` names, and Dafny passes the proofs that have them."""

import re
from functools import cache
from pathlib import Path

import pytest

from lemmabot.gate import Answer, splice_all
from lemmabot.tactics.candidate import Line, measure_of
from lemmabot.tactics.layout import as_text, with_shared_branches
from lemmabot.tactics.proofs import proofs_for
from tests.support.dafny import program_of

TEXT = (Path(__file__).parent / "goals.dfy").read_text()
PROGRAM = program_of(TEXT)
GOALS = re.findall(r"// ([\w ]+): (.*)\n *lemma (?:\{.*?\} )?(\w+)", TEXT)


@cache
def proof_with(step, name):
    proofs = proofs_for(PROGRAM, PROGRAM.find(name))
    return next((each.lines for each in proofs if step in as_text(each.lines)), None)


@pytest.mark.parametrize(("rule", "step", "name"), GOALS)
def test_a_rule_offers_the_step_that_a_person_would_take(rule, step, name):
    assert proof_with(step, name)


@pytest.mark.dafny4
async def test_those_steps_prove_the_goals(verifier):
    proofs = {PROGRAM.find(name): proof_with(step, name) for _, step, name in GOALS}
    answers = {goal: Answer(as_text(lines), measure_of(lines)) for goal, lines in proofs.items()}
    proved = PROGRAM.with_source(splice_all(PROGRAM, answers))

    run = await verifier.run(proved)

    assert [str(error) for error in run.errors] == []
    assert all(run.outcome(proved.find(name)).holds for _, _, name in GOALS)


def test_hints_under_opposite_guards_share_one_if():
    guarded = [("s == []", "A();"), ("|s| > 0 && n > 0", "B();"), ("|s| == 0", "C();")]
    hints = [Line(f"if {guard} {{\n  {call}\n}}", guess=True) for guard, call in guarded]

    assert as_text(with_shared_branches(hints)).splitlines() == [
        "if s == [] {",
        "  A();",
        "  C();",
        "} else if n > 0 {",
        "  B();",
        "}",
    ]
