"""Ask Dafny, before any money is spent, whether a contract can be met at all.

One run answers three questions about a scratch copy in which the target has no body. Does Dafny
accept the contract? Do the preconditions prove `false`? Does a call, whose postconditions Dafny
takes on trust, prove `false`, for every input or for a small one that the preconditions allow?

A defect is reported only when Dafny proves it. Finding none says nothing.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from lemmabot.dafny.declarations import Clause, Declaration, DeclarationKind, Parameter
from lemmabot.dafny.names import inherited
from lemmabot.dafny.program import Program
from lemmabot.dafny.run import Diagnostic, Ending, Outcome, Run, Severity
from lemmabot.dafny.source import Span
from lemmabot.dafny.verifier import CANDIDATE_RESOURCES, Verifier

PROBE_SECONDS = 60.0

_PREFIX = "LemmabotProbe"
_NUMBERS = ("0", "1", "-1", "2")
_ROUNDS = ((0, 0), (1, 1), (2, 2), (3, 3), (0, 1), (1, 0))
"""Which sample the first parameter takes in each probe, and which the others."""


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
    name: str
    text: str
    defect: Defect


async def find_defect(verifier: Verifier, program: Program, target: Declaration) -> Defect | None:
    probes = [] if inherited(program, target) else list(_probes(target))
    run, scratch = await _run(verifier, program, target, probes)
    if run.ending is Ending.REJECTED and probes:
        probes = []
        run, scratch = await _run(verifier, program, target, probes)

    bare = scratch.get(target.qualified_name)
    errors = run.errors_in(bare) if bare else ()
    if bare and (refuted := [error for error in errors if error.severity is Severity.ERROR]):
        return _ill_formed(refuted[0], bare, resolves=run.ending is not Ending.REJECTED)
    if run.ending is Ending.REJECTED:
        return await _rejection(verifier, program)
    for probe in probes:
        declaration = scratch.get(_sibling_name(target, probe.name))
        if declaration and run.outcome(declaration) is Outcome.PROVED:
            return probe.defect
    return None


def contradictory_preconditions(target: Declaration) -> Defect:
    return Defect(
        Flaw.VACUOUS,
        f"The preconditions of `{target.name}` are contradictory, so any body would verify. "
        "Correct them.",
        "\n".join(clause.text for clause in target.requires),
    )


async def _run(
    verifier: Verifier, program: Program, target: Declaration, probes: list[_Probe]
) -> tuple[Run, Program]:
    after_header = Span(target.header.end, target.span.end)
    added = "".join(f"\n{probe.text}\n" for probe in probes)
    scratch = program.with_source(target.source.replace(after_header, added))
    names = [target.qualified_name, *(_sibling_name(target, probe.name) for probe in probes)]
    run = await verifier.run(
        scratch,
        resource_limit=CANDIDATE_RESOURCES,
        seconds=PROBE_SECONDS,
        only=[found for name in names if (found := scratch.get(name))],
    )
    return run, scratch


def _sibling_name(target: Declaration, name: str) -> str:
    return f"{target.parent.qualified_name}.{name}" if target.parent else name


async def _rejection(verifier: Verifier, program: Program) -> Defect | None:
    """Dafny's word on the real file, whose lines are those that the person sees."""
    run = await verifier.run(program, resolve_only=True)
    if not run.errors:
        return None
    return Defect(Flaw.FILE_REJECTED, f"Dafny rejects the file ({run.errors[0]}). Fix that first.")


def _ill_formed(error: Diagnostic, target: Declaration, *, resolves: bool) -> Defect:
    return Defect(
        Flaw.ILL_FORMED if resolves else Flaw.ILL_TYPED,
        f"Dafny rejects the contract of `{target.name}` as ill-formed: {error.message}. "
        "Correct it: no body can verify until then.",
        target.source.line_text(error.line).strip(),
    )


def _probes(target: Declaration) -> Iterator[_Probe]:
    # Such a lemma says that its preconditions are contradictory: that is what has to be proved.
    if target.kind is DeclarationKind.LEMMA and "false" in (c.expression for c in target.ensures):
        return
    yield _probe(target, "Vacuous", {}, "", contradictory_preconditions(target))
    samples = dict.fromkeys(tuple(_sample(target, *choice).items()) for choice in _ROUNDS)
    for number, values in enumerate(map(dict, dict.fromkeys([(), *samples]))):
        yield _probe(target, str(number), values, _call(target), _unsatisfiable(target, values))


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
    name = _PREFIX + suffix
    free = ", ".join(_spell(p) for p in target.parameters if p.name not in values)
    static = "static " if "static" in target.modifiers or _constructs(target) else ""
    lines = [f"{static}method {name}{target.type_parameters}({free})"]
    lines += [clause.text for clause in target.clauses if _carries_over(clause, target, values)]
    lines.append("{")
    lines += [
        f"var {p.name}: {p.type} := {values[p.name]};"
        for p in target.parameters
        if p.name in values
    ]
    return _Probe(name, "\n".join([*lines, call, "assert false;", "}"]), defect)


def _spell(parameter: Parameter) -> str:
    return f"{'ghost ' if parameter.ghost else ''}{parameter.name}: {parameter.type}"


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
        owner = target.parent.name + _type_arguments(target.parent)
        named = "" if target.qualified_name.endswith("._ctor") else f".{target.name}"
        return f"var probed := new {owner}{named}({arguments});"
    call = f"{target.name}{_type_arguments(target)}({arguments})"
    if target.kind.is_function:
        return f"ghost var probed := {call};"
    results = ", ".join(f"probed{number}" for number in range(len(target.results)))
    return f"var {results} := {call};" if results else f"{call};"


def _type_arguments(declaration: Declaration) -> str:
    """`<+K(==), V>` becomes `<K, V>`."""
    return re.sub(r"\([^)]*\)|[-+*!]", "", declaration.type_parameters)


def _sample(target: Declaration, first: int, others: int) -> dict[str, str]:
    sampled = [(p.name, values) for p in target.parameters if (values := _small_values(p.type))]
    return {
        name: values[(others if position else first) % len(values)]
        for position, (name, values) in enumerate(sampled)
    }


def _small_values(type_text: str) -> tuple[str, ...]:
    constructor, _, rest = type_text.replace(" ", "").partition("<")
    numeric = rest in ("int>", "nat>")
    match constructor:
        case _ if "->" in type_text or "~>" in type_text:
            return ()
        case "int":
            return _NUMBERS
        case "nat":
            return ("0", "1", "2", "3")
        case "real":
            return tuple(f"{number}.0" for number in _NUMBERS)
        case "bool":
            return ("false", "true")
        case "string":
            return ('""', '"a"')
        case "seq":
            return ("[]", "[0]", "[1]", "[1, 0]") if numeric else ("[]",)
        case "set":
            return ("{}", "{0}") if numeric else ("{}",)
        case "map":
            return ("map[]",)
        case "array" if numeric:
            return (f"new {rest[:-1]}[0]", f"new {rest[:-1]}[1]")
    return ()
