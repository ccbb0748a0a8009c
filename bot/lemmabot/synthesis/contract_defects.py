"""Ask Dafny, before any money is spent, whether a contract can be met at all.

One run answers three questions about a scratch copy in which the targets have no body. Does Dafny
accept the contract? Do the preconditions prove `false`? Does a call, whose postconditions Dafny
takes on trust, prove `false`, for every input or for a small one that the preconditions allow?

A defect is reported only when Dafny proves it. Finding none says nothing.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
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
from lemmabot.dafny.run.result import Diagnostic, ProofOutcome, Run, RunStatus
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.dafny.source.declarations import Clause, Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.evaluate.outcomes import OutcomeSearch
from lemmabot.evaluate.values import Instance, Unknown
from lemmabot.gate import is_vacuous
from lemmabot.probes.counterexamples import QUICK, find_counterexamples
from lemmabot.probes.runner import Prober
from lemmabot.text import printable

PROBE_SECONDS = 120.0

_PREFIX = "LemmabotProbe"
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


async def find_defects(
    verifier: Verifier, program: Program, targets: Sequence[Declaration]
) -> dict[Declaration, Defect]:
    """The targets are all in the program's main file."""
    probes = {
        t: [] if analysis_of(program).inherited(t) else list(_probes(program, t)) for t in targets
    }
    run, scratch = await _run(verifier, program, probes)
    if run.ending is RunStatus.REJECTED:
        if defects := await find_rejection(verifier, program, targets):
            return defects
        # A probe of ours does not resolve, which must not cost the others their answers.
        for own in probes.values():
            if any(run.errors_in(found) for found in _declared(own, scratch).values()):
                own.clear()
        run, scratch = await _run(verifier, program, probes)
    found = {target: _defect(target, probes[target], run, scratch) for target in targets}
    for target in targets:
        # Its probes were refused, cut short, or could not repeat the clauses that it inherits.
        is_open = not found[target] and (run.timed_out or not probes[target])
        if is_open and await is_vacuous(verifier, program, target):
            found[target] = contradictory_preconditions(target)
    return {target: defect for target, defect in found.items() if defect}


async def find_impossibility(
    verifier: Verifier, program: Program, target: Declaration
) -> Defect | None:
    """Look for an input on which no body can meet the contract. Dafny runs only on a suspicion."""
    if target.kind is DeclarationKind.LEMMA and not target.results:
        prober = Prober(verifier, verifier.cache)
        found = await find_counterexamples(prober, program, {target: ()}, QUICK)
        return _unsatisfiable(target, found[target]) if found else None
    inputs = await asyncio.to_thread(list, _small_inputs(Contract(program, target)))
    suspects = [values for values, is_met in inputs if not is_met][:3]
    if not suspects or analysis_of(program).inherited(target):
        return None
    probes = list(_calls(target, [{}, *suspects]))
    run, scratch = await _run(verifier, program, {target: probes})
    defect = _defect(target, probes, run, scratch)
    return defect if defect and defect.flaw is Flaw.UNSATISFIABLE else None


async def find_rejection(
    verifier: Verifier, program: Program, targets: Sequence[Declaration]
) -> dict[Declaration, Defect]:
    """A parse or type error anywhere stops every target. Empty if there is none."""
    run = await verifier.run(program, resolve_only=True)
    if run.ending is not RunStatus.REJECTED:
        return {}
    message = f"Dafny rejects the file ({run.errors[0]}). Fix that first."
    defects = dict.fromkeys(targets, Defect(Flaw.FILE_REJECTED, message))
    for target in targets:
        last_line = target.source.line_of(target.header.end)
        if own := [error for error in run.errors_in(target) if error.line <= last_line]:
            defects[target] = _ill_formed(Flaw.ILL_TYPED, own[0], target)
    return defects


def contradictory_preconditions(target: Declaration) -> Defect:
    return Defect(
        Flaw.VACUOUS,
        f"The preconditions of `{target.name}` are contradictory, so any body would verify. "
        "Correct them.",
        "\n".join(clause.text for clause in target.requires),
    )


async def _run(
    verifier: Verifier, program: Program, probes: Mapping[Declaration, Sequence[_Probe]]
) -> tuple[Run, Program]:
    edits = (
        Edit(target.file, Span(target.header.end, target.span.end), "".join(p.text for p in own))
        for target, own in probes.items()
    )
    scratch = edited(program, edits)
    names = [target.qualified_name for target in probes]
    names += [probe.qualified_name for own in probes.values() for probe in own]
    run = await verifier.search(
        scratch,
        [found for name in names if (found := scratch.get(name))],
        resource_limit=CANDIDATE_RESOURCES,
        seconds=PROBE_SECONDS,
    )
    return run, scratch


def _declared(probes: Sequence[_Probe], scratch: Program) -> dict[_Probe, Declaration]:
    return {probe: found for probe in probes if (found := scratch.get(probe.qualified_name))}


def _defect(
    target: Declaration, probes: Sequence[_Probe], run: Run, scratch: Program
) -> Defect | None:
    bare = scratch.get(target.qualified_name)
    if bare and run.outcome(bare) is ProofOutcome.FAILED and run.errors_in(bare):
        return _ill_formed(Flaw.ILL_FORMED, run.errors_in(bare)[0], bare)
    declared = _declared(probes, scratch)
    return next(
        (p.defect for p in declared if run.outcome(declared[p]) is ProofOutcome.PROVED), None
    )


def _ill_formed(flaw: Flaw, error: Diagnostic, target: Declaration) -> Defect:
    return Defect(
        flaw,
        f"Dafny rejects the contract of `{target.name}` as ill-formed: {error.message}. "
        "Correct it: no body can verify until then.",
        printable(target.source.line_text(error.line).strip()),
    )


def _probes(program: Program, target: Declaration) -> Iterator[_Probe]:
    # Such a lemma says that its preconditions are contradictory: that is what has to be proved.
    if target.kind is DeclarationKind.LEMMA and "false" in (c.expression for c in target.ensures):
        return
    yield _probe(target, "Vacuous", {}, "", contradictory_preconditions(target))
    samples = (values for values, _ in _small_inputs(Contract(program, target)))
    yield from _calls(target, [{}, *filter(None, islice(samples, _MOST_SAMPLES))])


def _calls(target: Declaration, samples: Sequence[Mapping[str, str]]) -> Iterator[_Probe]:
    for number, values in enumerate(samples):
        yield _probe(target, str(number), values, _call(target), _unsatisfiable(target, values))


def _small_inputs(contract: Contract) -> Iterator[tuple[dict[str, str], bool]]:
    """Yield literals that meet the preconditions, and whether some outcome seems to be allowed."""
    try:
        search = OutcomeSearch(contract)
    except ParseError:
        return
    for inputs in islice(search.inputs(QUICK), _MOST_TRIED):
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


def _probe(
    target: Declaration, suffix: str, values: Mapping[str, str], call: str, defect: Defect
) -> _Probe:
    """Sampled parameters become locals, so the call itself must prove the preconditions on them."""
    name = f"{_PREFIX}{target.name}Case{suffix}"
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
    text = "\n".join(["", *lines, call, "assert false;", "}", ""])
    return _Probe(sibling_name(target, name), text, defect)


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
