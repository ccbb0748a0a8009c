from dataclasses import replace

import pytest

from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.run.result import Diagnostic, ProofOutcome, Row, Run, RunStatus, Severity
from lemmabot.decision import Decision
from lemmabot.errors import LemmabotError
from lemmabot.gate import vacuous_among
from lemmabot.probes.runner import Prober
from lemmabot.probes.vacuity import may_be_vacuous, probe_vacuity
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

    found = await probe_vacuity(Prober(verifier), program, asked)

    assert [found[each].is_found for each in asked] == [Decision.YES, Decision.NO]


@pytest.mark.dafny4
async def test_opacity_hides_no_contradiction(verifier):
    text = """
        predicate ByDefault(x: int) { x < 0 < x }
        opaque predicate Marked(x: int) { x < 0 < x }
        function Revealing(x: int): int { reveal Marked(); x }
        lemma One(x: int) requires ByDefault(x) ensures x == 7
        lemma Two(x: int) requires Marked(x) ensures x == 7
    """
    program = replace(program_of(text), options={"default-function-opacity": "opaque"})

    found = await probe_vacuity(Prober(verifier), program, program.declarations[3:])

    assert [each.is_found for each in found.values()] == [Decision.YES, Decision.YES]


def giving_up(message):
    async def verify(_, program, names):
        probe = program.get(names[0])
        error = Diagnostic(probe.file, probe.line, len(probe.text) // 9, message, Severity.GAVE_UP)
        rows = {names[0]: Row(ProofOutcome.UNDECIDED, ProofOutcome.UNDECIDED)}
        return Run(RunStatus.FINISHED, (error,), rows)

    return verify


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ("Verification out of resource (Probe)", Decision.NO),
        ("Verification of 'Probe' timed out after 30 seconds", Decision.UNKNOWN),
    ],
)
async def test_only_the_resource_limit_is_an_ordinary_end(verifier, monkeypatch, message, answer):
    monkeypatch.setattr(Prober, "_verify", giving_up(message))
    program = program_of(f"lemma L{NEVER} ensures x == 7")

    (found,) = (await probe_vacuity(Prober(verifier), program, program.declarations)).values()

    assert found.is_found is answer


async def test_a_crash_is_no_answer(verifier, crashing_probes):
    program = program_of(f"lemma L{NEVER} ensures x == 7")

    with pytest.raises(LemmabotError, match=r"L could not be probed .* Dafny crashed"):
        await vacuous_among(verifier, program, [program.find("L")])


async def test_a_stopped_run_is_no_answer(verifier, monkeypatch):
    async def stop(*_):
        return Run(RunStatus.STOPPED, timed_out=True)

    monkeypatch.setattr(Prober, "_verify", stop)
    program = program_of(f"lemma L{NEVER} ensures x == 7")

    with pytest.raises(LemmabotError, match=r"L could not be probed .* ran out of time"):
        await vacuous_among(verifier, program, [program.find("L")])
