import pytest

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.probes.runner import Prober
from lemmabot.analysis.probes.vacuity import may_be_vacuous, vacuous_among
from tests.support.dafny import program_of

NEVER = "(x: int) requires x < 0 < x"


@pytest.mark.parametrize(
    ("text", "is_asked"),
    [
        (f"lemma L{NEVER} ensures x == 7", True),
        (f"lemma L{NEVER} ensures 0 == 0", True),
        (f"lemma L{NEVER} ensures false", False),
        (f"lemma L{NEVER} ensures (false)", False),
        (f"lemma L{NEVER} ensures x == 7 && 0 == 1", False),
        (f"method L{NEVER} ensures false", False),
        (f"method L{NEVER} ensures x == 7 ensures false", True),
        (f"trait T {{ method L{NEVER} }} class C extends T {{ method L{NEVER} {{}} }}", False),
        (f"trait T {{ }} class C extends T {{ method L{NEVER} {{}} }}", True),
        ("lemma L(x: int) requires x > 3 ensures x == 7", False),
        ("type None = x: int | false witness * lemma L(x: None) ensures x == 7", True),
    ],
)
def test_dafny_is_asked_unless_the_contradiction_is_meant_or_an_input_exists(text, is_asked):
    program = program_of(text)

    assert may_be_vacuous(Contract(program, program.declarations[-1])) is is_asked


async def test_inherited_and_two_state_preconditions_are_probed_as_they_are_meant(verifier):
    program = program_of(f"""
        abstract module Plan {{ lemma Step{NEVER} ensures x == 7 }}
        module Built refines Plan {{ lemma Step(x: int) {{}} }}
        class Cell {{ }}
        twostate lemma Made(new c: Cell) requires fresh(c) ensures c == c {{}}
    """)
    asked = [program.find("Built.Step"), program.find("Made")]

    assert await vacuous_among(Prober(verifier), program, asked) == asked[:1]
