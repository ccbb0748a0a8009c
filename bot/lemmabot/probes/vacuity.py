"""Decide whether a contract is vacuous: `false` follows on entry, so that every body meets it.

The cause may be the preconditions, a parameter type with no values, or the axioms that they name.
Only a proof by Dafny makes a contract vacuous. Two kinds are contradictory on purpose, and exempt:
one that states the contradiction, and an override that can never be called.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from lemmabot.analysis.assumptions import may_be_empty
from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.decision import Decision
from lemmabot.errors import LemmabotError
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.samples import has_witness
from lemmabot.evaluate.values import Unknown
from lemmabot.probes.runner import ProbeOutcome, Prober, ProbeResult, ProbeText
from lemmabot.probes.text import kept_opaque, probe_parameters


@dataclass(frozen=True)
class Contradiction:
    """Whether Dafny proves `false` from what a declaration assumes."""

    is_found: Decision
    """NO also where the solver used up a probe's resources, as it often does on a sound one."""
    why_unknown: str = ""

    @classmethod
    def shown_by(cls, result: ProbeResult, declaration: Declaration) -> "Contradiction":
        """Read a probe's result. Raises LemmabotError if Dafny crashed on it, or was stopped."""
        if result.outcome is ProbeOutcome.NOT_RUN:
            name = declaration.qualified_name
            raise LemmabotError(f"{name} could not be probed for a contradiction. {result.reason}")
        if result.outcome.is_cut_short:
            return cls(Decision.UNKNOWN, result.reason)
        return cls(Decision.YES if result.decision is Decision.YES else Decision.NO)


async def probe_vacuity(
    prober: Prober, program: Program, declarations: Sequence[Declaration], *, ask_all: bool = False
) -> dict[Declaration, Contradiction]:
    """Return whether each is vacuous. Raises LemmabotError if a probe could not run.

    `ask_all` asks even where small inputs meet the preconditions, which finds axioms that
    contradict each other.
    """

    def is_asked(contract: Contract) -> bool:
        return not _is_exempt(contract) if ask_all else may_be_vacuous(contract)

    contracts = (Contract(program, declaration) for declaration in declarations)
    asked = await asyncio.to_thread(lambda: list(filter(is_asked, contracts)))
    probes = {c.declaration: ProbeText(c.declaration, partial(vacuity_probe, c)) for c in asked}
    results = await prober.ask_each(program, probes)
    found = {d: Contradiction.shown_by(result, d) for d, result in results.items()}
    return dict.fromkeys(declarations, Contradiction(Decision.NO)) | found


def may_be_vacuous(contract: Contract) -> bool:
    """Return whether Dafny has to be asked: it is not exempt, and no small input meets it."""
    if _is_exempt(contract):
        return False
    if any(map(may_be_empty, contract.definitions)):
        return True
    return not has_witness(contract)


def states_contradiction(contract: Contract) -> bool:
    """Return whether it says that it cannot be called, as `ensures false` or `ensures 0 == 1` does.

    A lemma may conclude more beside that. Code that also promises a result is not exempt.
    """
    try:
        parts = [part for clause in contract.expressions("ensures") for part in conjuncts(clause)]
    except ParseError:
        return False
    evaluator = Evaluator(contract.program, contract.declaration)
    is_false = [not free_variables(part) and evaluator.holds(part, {}) is False for part in parts]
    if contract.declaration.kind is DeclarationKind.LEMMA:
        return any(is_false)
    return bool(parts) and all(is_false)


def vacuity_probe(contract: Contract, name: str) -> str:
    """Write the lemma that Dafny proves if the contract is vacuous. It goes after the contract."""
    first = contract.lineage[0]
    modifiers = [word for word in ("static", "twostate") if word in first.modifiers]
    signature = f"{first.type_parameters}({probe_parameters(first, ghosts=False)})"
    header = " ".join([*modifiers, "lemma {:induction false}", name + signature])
    clauses = [clause.text for clause in contract.clauses("requires")]
    return "\n".join([header, *clauses, "ensures false", "{", *_reveals(contract), "}"])


def _reveals(contract: Contract) -> Iterator[str]:
    """Open the functions that the scratch copy has to keep opaque."""
    marked = [d for d in contract.definitions if d.opacity_marks and d.body]
    opaque = kept_opaque(contract.program) if marked else set()
    evaluator = Evaluator(contract.program, contract.declaration)
    for function in (d for d in marked if d in opaque):
        with suppress(Unknown):
            yield f"reveal {evaluator.name_of(Symbol.of(function))}();"


def _is_exempt(contract: Contract) -> bool:
    return states_contradiction(contract) or is_unreachable_override(contract)


def is_unreachable_override(contract: Contract) -> bool:
    """Return whether it overrides a member with a precondition, so that it may never be called.

    Dafny checks that an override asks no more than its trait, so the trait's is not met either.
    """
    overridden = contract.analysis.symbols.overridden(Symbol.of(contract.declaration))
    return any(member.declaration.requires for member in overridden)
