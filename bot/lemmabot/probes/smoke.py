"""The smoke test: was this body proved from a contradiction, whatever its source?

A body that verifies must not also verify `false` at its exits, and no input may break its contract.
The evaluator goes first, and Dafny is started only on a suspicion.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from lemmabot.analysis.assumptions import escapes_of, may_be_empty
from lemmabot.analysis.bodiless import is_left_to_classes
from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.trust import trusted_promises
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import one_line
from lemmabot.decision import Decision
from lemmabot.evaluate.calls import Call
from lemmabot.evaluate.traces import Trial, try_own_body
from lemmabot.probes.counterexamples import QUICK, find_counterexamples
from lemmabot.probes.instances import as_preconditions
from lemmabot.probes.runner import Prober, ProbeText
from lemmabot.probes.vacuity import Contradiction, is_unreachable_override, states_contradiction
from lemmabot.text import printable, some_of

_MOST_STEPS, _LEAST_STEPS, _STEPS_IN_ALL = 10_000, 1000, 200_000
"""Of the evaluator: for one declaration, and shared among many."""
_ONLY_FOR_THE_ORIGINAL = ("extern", "main", "test", "tailrecursion")


@dataclass(frozen=True)
class Smoke:
    """A contradiction in a proof, or a probe for one that gave no answer."""

    contradiction: Contradiction
    inputs: str = ""
    """The input for which the contract fails, as `x = 0`, if it takes one."""
    trusts: Sequence[Declaration] = ()

    @property
    def message(self) -> str:
        if self.contradiction.is_found is Decision.UNKNOWN:
            why = self.contradiction.why_unknown
            return f"It is not known whether its proof rests on a contradiction: {why}"
        shown = (
            f"its contract fails for `{printable(self.inputs)}`"
            if self.inputs
            else "it would verify `false` just as well"
        )
        advice = (
            f"Correct what it trusts: {some_of([d.qualified_name for d in self.trusts])}."
            if self.trusts
            else "It uses no axiom. Look at what it calls and requires, then for a fault in Dafny."
        )
        return f"It verifies only through a contradiction: {shown}. {advice}"


class _Place(Enum):
    """Where a probe tries to verify `false`."""

    EXITS = auto()
    EXITS_ON_INPUT = auto()
    ENTRY_ON_INPUT = auto()
    """This one must fail, or else the evaluator was wrong that the input is allowed."""


@dataclass(frozen=True, eq=False)
class _Suspect:
    contract: Contract
    trusts: Sequence[Declaration]
    broken_by: Call | None
    """An input on which the evaluator saw the contract fail."""

    @property
    def places(self) -> list[_Place]:
        return list(_Place) if self.broken_by else [_Place.EXITS]


async def smoke_test(
    prober: Prober, program: Program, proved: Sequence[Declaration], *, always_ask: bool = False
) -> dict[Declaration, Smoke]:
    """Return those that fail it, or whose answer is unknown. Dafny must have proved them all.

    Raises LemmabotError if a probe could not run.
    """
    steps = max(_LEAST_STEPS, min(_MOST_STEPS, _STEPS_IN_ALL // max(len(proved), 1)))
    contracts = [Contract(program, declaration) for declaration in proved]
    suspects = await asyncio.to_thread(
        lambda: [s for c in contracts if (s := _suspect(c, steps, always_ask))]
    )
    found = await _verify_false(prober, program, suspects)
    # A quantifier or a recursion can hide from the solver what the evaluator saw.
    unconfirmed = {
        declaration: suspect
        for suspect in suspects
        if suspect.broken_by and (declaration := suspect.contract.declaration) not in found
    }
    refuted = await find_counterexamples(prober, program, dict.fromkeys(unconfirmed, ()), QUICK)
    for declaration, suspect in unconfirmed.items():
        if declaration in refuted:
            inputs = _listed(refuted[declaration])
            found[declaration] = Smoke(Contradiction(Decision.YES), inputs, suspect.trusts)
        elif declaration.kind is DeclarationKind.LEMMA and not declaration.results:
            doubt = "it evaluates to false on a small input, which Dafny could not confirm."
            found[declaration] = Smoke(Contradiction(Decision.UNKNOWN, doubt))
    return found


def _suspect(contract: Contract, steps: int, always_ask: bool) -> _Suspect | None:
    declaration = contract.declaration
    if not _can_be_tested(contract):
        return None
    direct, indirect = trusted_promises(contract.program, declaration)
    has_promise = bool(contract.clauses("ensures"))
    trial = try_own_body(contract, steps) if has_promise else Trial(Decision.UNKNOWN)
    if trial.broken_by and any(map(_may_halt, (*direct, *indirect))):
        trial = Trial(Decision.UNKNOWN)
    # Small inputs vouch for little, so they do not excuse a proof that itself invokes an axiom.
    invokes_axiom = any(used.kind is DeclarationKind.LEMMA for used in direct)
    is_unvouched = has_promise and trial.holds is Decision.UNKNOWN and bool(direct or indirect)
    if always_ask or invokes_axiom or is_unvouched or trial.broken_by:
        return _Suspect(contract, [*direct, *indirect], trial.broken_by)
    return None


def _may_halt(trusted: Declaration) -> bool:
    """Return whether a trusted method may stop the program, as one with `expect b;` does."""
    return trusted.kind is DeclarationKind.METHOD and (
        bool(trusted.body) or not is_left_to_classes(trusted)
    )


def _can_be_tested(contract: Contract) -> bool:
    """Return whether the test applies: the body has an exit, and no `assume` of its own."""
    own = contract.declaration
    if not own.body or not own.kind.is_callable or own.kind is DeclarationKind.ITERATOR:
        return False
    if own.is_extreme or escapes_of(own) or is_unreachable_override(contract):
        return False
    if not states_contradiction(contract):
        return True
    return own.kind is DeclarationKind.LEMMA and not any(map(may_be_empty, contract.definitions))


async def _verify_false(
    prober: Prober, program: Program, suspects: Sequence[_Suspect]
) -> dict[Declaration, Smoke]:
    probes = {
        (suspect, place): ProbeText(suspect.contract.declaration, partial(_copy, suspect, place))
        for suspect in suspects
        for place in suspect.places
    }
    results = await prober.ask_each(program, probes, edits=lambda _: ())
    found: dict[Declaration, Smoke] = {}
    for suspect in suspects:
        own = suspect.contract.declaration
        anywhere, *on_input = (
            Contradiction.shown_by(results[suspect, place], own) for place in suspect.places
        )
        if suspect.broken_by and [c.is_found for c in on_input] == [Decision.YES, Decision.NO]:
            inputs = _listed(suspect.broken_by.shown_inputs())
            found[own] = Smoke(on_input[0], inputs, suspect.trusts)
        elif anywhere.is_found is not Decision.NO:
            found[own] = Smoke(anywhere, trusts=suspect.trusts)
    return found


def _copy(suspect: _Suspect, place: _Place, name: str) -> str:
    """Write a copy that also ensures `false`. Its recursive calls go to the original."""
    contract, own = suspect.contract, suspect.contract.declaration
    assert own.body
    attributes = [
        own.source.slice(attribute.span)
        for attribute in own.attributes
        if attribute.span.start >= own.keyword_span.end
        and attribute.name.lower() not in _ONLY_FOR_THE_ORIGINAL
    ]
    keywords = own.source.slice(Span(own.span.start, own.keyword_span.end))
    # A proof by contradiction is sound if it needs its preconditions.
    is_refutation = place is _Place.EXITS and states_contradiction(contract)
    clauses = [
        version.source.slice(clause.span)
        for version in contract.lineage
        for clause in version.clauses
        if not (is_refutation and clause.keyword == "requires")
    ]
    if suspect.broken_by and place is not _Place.EXITS:
        clauses += as_preconditions(suspect.broken_by)
    entry = " assert false;" if place is _Place.ENTRY_ON_INPUT else ""
    body = "{" + entry + own.source.slice(Span(own.body.start + 1, own.span.end))
    header = " ".join([keywords, *attributes, name + one_line(contract.signature)])
    return "\n".join([header, *clauses, "ensures false", body])


def _listed(inputs: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in inputs.items())
