"""Ask Dafny, before any money is spent, whether a contract can be met at all.

In a scratch copy the targets have no body. Does Dafny accept the contract? Does a call, whose
postconditions Dafny takes on trust, prove `false`, for every input or for a small one that the
preconditions allow? Contradictory preconditions have to be ruled out first.

A defect is reported only when Dafny proves it. Finding none says nothing.
"""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.program import analysis_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import (
    Edit,
    edited,
    sibling_name,
    spell_parameters,
    type_arguments,
)
from lemmabot.dafny.run.result import Diagnostic, lies_in
from lemmabot.dafny.source.declarations import Clause, Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.evaluate.outcomes import OutcomeSearch
from lemmabot.evaluate.values import Instance, Unknown
from lemmabot.gate import needs_repair
from lemmabot.probes.counterexamples import QUICK, find_counterexamples
from lemmabot.probes.runner import PREFIX, ProbeOutcome, Prober
from lemmabot.probes.vacuity import states_contradiction
from lemmabot.text import printable

_STEPS_IN_ALL = 3 * QUICK
"""Of the evaluator, shared among the targets of a file."""
_MOST_SAMPLES = 6
_MOST_TRIED = 12


class Flaw(Enum):
    FILE_REJECTED = auto()
    """Something else in the file does not parse or resolve."""
    ILL_TYPED = auto()
    ILL_FORMED = auto()
    VACUOUS = auto()
    UNSATISFIABLE = auto()


@dataclass(frozen=True)
class Defect:
    flaw: Flaw
    message: str
    evidence: str = ""


@dataclass(frozen=True)
class _Probe:
    qualified_name: str
    text: str
    defect: Defect


async def find_plain_defects(
    prober: Prober, program: Program, targets: Sequence[Declaration]
) -> dict[Declaration, Defect]:
    """Return the defects that the evaluator suspects. Dafny runs only to confirm one."""
    lemmas = [t for t in targets if t.kind is DeclarationKind.LEMMA and not t.results]
    steps = max(QUICK // 10, min(QUICK, _STEPS_IN_ALL // len(targets)))
    refuted = await find_counterexamples(prober, program, dict.fromkeys(lemmas, ()), steps)

    def suspected(target: Declaration) -> list[_Probe]:
        inputs = _small_inputs(Contract(program, target), steps)
        suspects = [values for values, is_met in inputs if not is_met][:3]
        return _probes(target, suspects) if suspects else []

    others = [
        t for t in _cuttable(targets) if t not in lemmas and not analysis_of(program).inherited(t)
    ]
    probes = await asyncio.to_thread(lambda: {t: own for t in others if (own := suspected(t))})
    found = await _ask(prober, program, probes)
    return found | {lemma: _unsatisfiable(lemma, inputs) for lemma, inputs in refuted.items()}


async def find_defects(
    prober: Prober, program: Program, targets: Sequence[Declaration]
) -> dict[Declaration, Defect]:
    """Ask Dafny about every contract, in one run."""

    def calls(target: Declaration) -> list[_Probe]:
        contract = Contract(program, target)
        if analysis_of(program).inherited(target) or states_contradiction(contract):
            return []
        # A lemma's small inputs were settled by the evaluator.
        most = 0 if target.kind is DeclarationKind.LEMMA else _MOST_SAMPLES
        samples = (values for values, _ in _small_inputs(contract, QUICK))
        return _probes(target, filter(None, islice(samples, most)))

    probes = await asyncio.to_thread(lambda: {each: calls(each) for each in _cuttable(targets)})
    return await _ask(prober, program, probes)


def rejection(errors: Sequence[Diagnostic], target: Declaration) -> Defect:
    """Say what parse or type errors, which stop every target, mean for this one."""
    last_line = target.source.line_of(target.header.end)
    if own := [error for error in errors if lies_in(error, target) and error.line <= last_line]:
        code = target.source.line_text(own[0].line).strip()
        return _ill_formed(Flaw.ILL_TYPED, target, own[0].message, code)
    return Defect(Flaw.FILE_REJECTED, f"Dafny rejects the file ({errors[0]}). Fix that first.")


def contradictory_preconditions(target: Declaration) -> Defect:
    return Defect(
        Flaw.VACUOUS,
        f"The preconditions of `{target.name}` are contradictory, so any body would verify. "
        "Correct them.",
        "\n".join(clause.text for clause in target.requires),
    )


def _cuttable(targets: Sequence[Declaration]) -> list[Declaration]:
    """Leave out the functions that a person wrote: other contracts may need their bodies."""
    return [each for each in targets if not (each.kind.is_function and needs_repair(each))]


async def _ask(
    prober: Prober, program: Program, probes: Mapping[Declaration, Sequence[_Probe]]
) -> dict[Declaration, Defect]:
    """Put each target's probes in the place of its body, and verify them and its contract."""

    def build(batch: Sequence[Declaration]) -> tuple[Program, list[str]]:
        edits = (
            Edit(t.file, Span(t.header.end, t.span.end), "".join(p.text for p in probes[t]))
            for t in batch
        )
        names = [target.qualified_name for target in batch]
        names += (probe.qualified_name for target in batch for probe in probes[target])
        return edited(program, edits), names

    results, found = await prober.results(list(probes), build), {}
    for target, own in probes.items():
        bare = results[target.qualified_name]
        proved = [p for p in own if results[p.qualified_name].outcome is ProbeOutcome.PROVED]
        if bare.outcome is ProbeOutcome.ILL_FORMED:
            found[target] = _ill_formed(Flaw.ILL_FORMED, target, bare.reason, bare.code)
        elif proved:
            found[target] = proved[0].defect
    return found


def _ill_formed(flaw: Flaw, target: Declaration, message: str, code: str) -> Defect:
    return Defect(
        flaw,
        f"Dafny rejects the contract of `{target.name}` as ill-formed: {message}. "
        "Correct it: no body can verify until then.",
        printable(code),
    )


def _probes(target: Declaration, samples: Iterable[Mapping[str, str]]) -> list[_Probe]:
    """Return a probe for every input at once, and one for each sample."""
    return [_probe(target, number, values) for number, values in enumerate([{}, *samples])]


def _small_inputs(contract: Contract, steps: int) -> Iterator[tuple[dict[str, str], bool]]:
    """Yield literals that meet the preconditions, and whether some outcome seems to be allowed."""
    try:
        search = OutcomeSearch(contract)
    except ParseError:
        return
    for inputs in islice(search.inputs(steps), _MOST_TRIED):
        with suppress(Unknown):
            plain = {n: v for n, v in inputs.items() if n != "this" and not isinstance(v, Instance)}
            yield (
                {n: search.evaluator.literal(v) for n, v in plain.items()},
                not search.seems_impossible(inputs),
            )


def _unsatisfiable(target: Declaration, values: Mapping[str, str]) -> Defect:
    inputs = ", ".join(f"{name} = {value}" for name, value in values.items())
    when = f"for `{inputs}`, which" if values else "for any input that"
    when += " its preconditions allow"
    if target.kind is DeclarationKind.LEMMA:
        message = f"The lemma `{target.name}` does not hold {when}."
    else:
        message = f"No body can meet the postconditions of `{target.name}` {when}."
    evidence = "\n".join(clause.text for clause in (*target.requires, *target.ensures))
    return Defect(Flaw.UNSATISFIABLE, f"{message} Correct the contract.", evidence)


def _probe(target: Declaration, number: int, values: Mapping[str, str]) -> _Probe:
    """Write a method that calls the target and asserts `false`.

    Sampled parameters become locals, so the call itself must prove the preconditions on them.
    """
    name = f"{PREFIX}{target.name}Case{number}"
    free = spell_parameters([p for p in target.parameters if p.name not in values])
    static = "static " if "static" in target.modifiers or _constructs(target) else ""
    lines = [f"{static}method {name}{target.type_parameters}({free})"]
    lines += [clause.text for clause in target.clauses if _carries_over(clause, target, values)]
    lines.append("{")
    lines += [
        f"var {p.name}: {p.type} := {values[p.name]};"
        for p in target.parameters
        if p.name in values
    ]
    text = "\n".join(["", *lines, _call(target), "assert false;", "}", ""])
    return _Probe(sibling_name(target, name), text, _unsatisfiable(target, values))


def _constructs(target: Declaration) -> bool:
    return target.kind is DeclarationKind.CONSTRUCTOR


def _carries_over(clause: Clause, target: Declaration, values: Mapping[str, str]) -> bool:
    words = {token.text for token in clause.tokens}
    if clause.keyword == "decreases":
        return clause.expression == "*"
    if _constructs(target) and "this" in words:
        return False
    return clause.keyword in ("requires", "modifies") and words.isdisjoint(values)


def _call(target: Declaration) -> str:
    arguments = ", ".join(parameter.name for parameter in target.parameters)
    if _constructs(target) and target.parent:
        owner = target.parent.name + type_arguments(target.parent)
        named = "" if target.qualified_name.endswith("._ctor") else f".{target.name}"
        return f"var probed := new {owner}{named}({arguments});"
    call = f"{target.name}{type_arguments(target)}({arguments})"
    if target.kind.is_function:
        return f"ghost var probed := {call};"
    results = ", ".join(f"probed{number}" for number in range(len(target.results)))
    return f"var {results} := {call};" if results else f"{call};"
