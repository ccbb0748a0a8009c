"""Decide which proved facts about a contract dispute its requirement.

A probe proves that a contract says little. Whether that is too little depends on the requirement,
and a false dispute costs more than a miss: wherever a sound claim could look the same, the fact is
only a note. Notes also go to the model that compares the two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lemmabot.analysis.contracts import Contract
from lemmabot.claims.probes import purpose, shapes, wording
from lemmabot.claims.probes.build import Probe, ProbeKind
from lemmabot.claims.probes.conditions import conditions_of, existential_implications
from lemmabot.claims.probes.examine import Examination
from lemmabot.claims.probes.shapes import Shape
from lemmabot.claims.probes.slack import Slack
from lemmabot.claims.probes.two_results import TwoResults
from lemmabot.dafny.syntax.nodes import TRUE, Expression
from lemmabot.dafny.syntax.printer import show
from lemmabot.evaluate.calls import Call
from lemmabot.findings import AtFault, Mismatch
from lemmabot.probes.runner import ProbeOutcome
from lemmabot.text import printable

_HIDING = "// Verifies with every function's body and clauses removed."


@dataclass(frozen=True)
class Weakness:
    fact: str
    """A sentence that Dafny proved, or that holds by logic alone."""
    evidence: str
    disputes: bool = False
    mismatch: Mismatch = Mismatch.WEAKENED
    at_fault: AtFault = AtFault.CONTRACT
    outcomes: tuple[Call, ...] = ()
    """Concrete outcomes that the contract allows, of which a fix must rule one out."""


def weigh(examination: Examination, contract: Contract, requirement: str) -> list[Weakness]:
    """Return the first weakness that disputes the requirement, alone; or else every note."""
    notes: list[Weakness] = []
    for weakness in _weaknesses(examination, contract, requirement):
        if weakness.disputes:
            return [weakness]
        notes.append(weakness)
    return notes


def _weaknesses(found: Examination, contract: Contract, requirement: str) -> Iterator[Weakness]:
    for probe in found.proved(contract, ProbeKind.CONTRADICTORY):
        fact = "Its preconditions contradict each other, so it applies to nothing."
        yield Weakness(fact, _shown(probe), not wording.calls_it_impossible(requirement))
        return
    dead = found.proved(contract, ProbeKind.NEVER_APPLIES)
    if dead and all(c and show(c) in (p.detail for p in dead) for c in conditions_of(contract)):
        fact = "The condition of its postcondition never holds, so it says nothing."
        yield Weakness(fact, _shown(dead[0]), not wording.calls_it_impossible(requirement))
        return
    for probe in dead:
        fact = f"The condition `{printable(probe.detail)}` never holds, so its clause says nothing."
        yield Weakness(fact, _shown(probe), wording.is_about_condition(requirement, probe.detail))
    for quantifier, condition in existential_implications(contract):
        fact = (
            f"Its `exists` is met by any value for which `{printable(show(condition))}` is false, "
            "whatever follows the `==>`. Write `&&` there."
        )
        is_meant = wording.asks_for_a_conditional_witness(requirement)
        yield Weakness(fact, printable(show(quantifier)), not is_meant)
    trivial = found.proved(contract, ProbeKind.BY_TYPES) or found.proved(contract, ProbeKind.HIDDEN)
    for probe in trivial:
        yield from _triviality(probe, requirement)
    yield from _two_results(found.two_results.get(contract, ()), contract, requirement)
    yield from _constant_body(found, contract, requirement)
    for probe in found.proved(contract, ProbeKind.TIGHTER):
        yield Weakness(f"A tighter bound also holds: `{printable(probe.detail)}`.", _shown(probe))
    for probe in found.proved(contract, ProbeKind.UNNEEDED):
        fact = f"It also holds without the precondition `{printable(probe.detail)}`."
        yield Weakness(fact, _shown(probe))


def _two_results(
    pairs: Sequence[TwoResults], contract: Contract, requirement: str
) -> Iterator[Weakness]:
    """Yield one pair at most: one that disputes, or else the one that differs most."""
    too_loose = [pair for pair in pairs if _is_too_loose(pair, contract, requirement)]
    noted = () if purpose.leaves_a_choice(requirement) else pairs
    for pair in (too_loose or noted)[:1]:
        outcomes = (pair.first, pair.second)
        yield Weakness(pair.fact, pair.evidence, bool(too_loose), outcomes=outcomes)


def _is_too_loose(pair: TwoResults, contract: Contract, requirement: str) -> bool:
    is_decided = {
        Slack.SUBSTANCE: True,
        Slack.TIE: purpose.breaks_ties(requirement),
        Slack.ORDER: purpose.asks_for_an_order(requirement),
        Slack.ROUNDING: purpose.says_how_to_round(requirement),
        Slack.UNREAD: False,
    }
    name = contract.declaration.name
    return is_decided[pair.slack] and purpose.asks_for_one_result(requirement, name)


def _triviality(probe: Probe, requirement: str) -> Iterator[Weakness]:
    shape = shapes.shape_of(probe.contract)
    evidence = f"{_HIDING}\n{_shown(probe)}" if shape.code else _shown(probe)
    assumed = (*shape.premises, *shape.guards)
    subject = _code_in(shape, shape.conclusions) or _code_in(shape, assumed)
    names = " and ".join(f"`{name}`" for name in sorted(subject))
    whatever = f", whatever the definition of {names}" if subject else ""
    if not shape.conclusions:
        # A lemma that is a test states its claim in assertions.
        body = probe.contract.declaration.body_tokens
        asserts = any(token.text in ("assert", "calc", "ensures") for token in body)
        yield Weakness("It has no postcondition, so it guarantees nothing.", evidence, not asserts)
    elif all(map(shapes.is_self_evident, shape.conclusions)):
        fact = (
            "Its postcondition is just `true`."
            if set(shape.conclusions) == {TRUE}
            else "Its postcondition only compares a value with itself."
        )
        yield Weakness(fact, evidence, not wording.is_about_itself(requirement))
    elif shape.is_closed and probe.contract.parameters:
        yield Weakness("Its postcondition says nothing of its parameters.", evidence, bool(subject))
    elif all(c in assumed or shapes.is_self_evident(c) for c in shape.conclusions):
        is_logic = not subject and set(assumed) != set(shape.conclusions)
        disputes = not is_logic or wording.is_universal(requirement)
        yield Weakness("It assumes what it concludes.", evidence, disputes)
    elif any(shapes.names_in(part, shape.constants) for part in (*assumed, *shape.conclusions)):
        return  # constants are not hidden, so this may well be a fact about one
    elif probe.kind is ProbeKind.BY_TYPES and not shape.guards:
        disputes = _types_are_not_enough(shape, requirement)
        if subject or disputes:
            yield Weakness(f"It is true by types alone{whatever}.", evidence, disputes)
    elif subject:
        fact = f"It follows from its own assumptions{whatever}."
        yield Weakness(fact, evidence, _assumes_too_much(shape, requirement))


def _types_are_not_enough(shape: Shape, requirement: str) -> bool:
    said = shapes.under_forall(shape.conclusions)
    bounds = _bounds(said)
    if bounds and wording.states_bounds(requirement, (limit for _, limit in bounds)):
        return False
    if not _code_in(shape, said):
        # Mathematics is true by types alone. That a value is at least 0 is not mathematics.
        return all(map(shapes.is_sign_of_a_value, said))
    if any(map(shapes.is_case_analysis, said)) and wording.lists_cases(requirement):
        return False
    return not any(map(shapes.is_congruence, said)) and not wording.names_a_law(requirement)


def _assumes_too_much(shape: Shape, requirement: str) -> bool:
    """Return whether assumptions that the requirement does not make stand in for the claim."""
    assumed = (*shape.premises, *shape.guards)
    cases = [case for premise in assumed if (case := shapes.special_case(premise))]
    if wording.is_conditional(requirement) or wording.names_a_law(requirement):
        return False
    if any(wording.names_number(requirement, number) for _, number in cases):
        return False
    said = shapes.under_forall(shape.conclusions)
    bounds = _bounds(said)
    if bounds and wording.states_bounds(requirement, (limit for _, limit in bounds)):
        # The bound may come from a type, unless a precondition speaks of the very same value.
        return {term for term, _ in bounds} <= {term for term, _ in cases}
    spoken_of = _code_in(shape, shape.conclusions)
    if not spoken_of:
        plain = [premise for premise in assumed if not _code_in(shape, [premise])]
        only_narrows = bool(plain) and all(map(shapes.special_case, plain))
        is_arithmetic = any(map(shapes.has_arithmetic, said))
        return only_narrows and not is_arithmetic and wording.is_universal(requirement)
    if any(map(shapes.is_congruence, said)) and wording.is_about_equal_inputs(requirement):
        return False
    if any(map(shapes.is_case_analysis, said)):
        return False
    # Several facts about a function, or a general one, are the hypotheses of an argument.
    hypotheses = [premise for premise in assumed if shapes.names_in(premise, spoken_of)]
    return len(hypotheses) < 2 and not any(map(shapes.is_quantified, hypotheses))


def _constant_body(found: Examination, contract: Contract, requirement: str) -> Iterator[Weakness]:
    bodies = found.proved(contract, ProbeKind.CONSTANT_BODY)
    allows_others = found.ended(contract, ProbeKind.ONLY_ANSWER, ProbeOutcome.NOT_PROVED)
    if len(bodies) > 1 or (bodies and allows_others):
        body = " ".join(bodies[0].body)
        does = f"ignores its inputs (`{body}`)" if body else "does nothing"
        fact = f"A body that {does} meets the contract."
        evidence = "\n\n".join(map(_shown, bodies, ("Probe", "Probe2")))
        yield Weakness(fact, evidence, not _asks_for_no_more(contract, requirement))


def _asks_for_no_more(contract: Contract, requirement: str) -> bool:
    """Return whether the requirement is as loose as the contract, or names the same range."""
    limits = [limit for _, limit in _bounds(shapes.shape_of(contract).conclusions)]
    if len(limits) > 1 and all(wording.names_number(requirement, limit) for limit in limits):
        return True
    is_open = wording.leaves_result_open(requirement, returns=bool(contract.results))
    return is_open or purpose.may_leave_a_choice(requirement)


def _bounds(said: Sequence[Expression]) -> list[tuple[Expression, str]]:
    """Return each statement's term and number, if all of them are bounds."""
    bounds = [found for part in said if (found := shapes.bound(part))]
    return bounds if len(bounds) == len(said) else []


def _code_in(shape: Shape, expressions: Sequence[Expression]) -> set[str]:
    return {name for part in expressions for name in shapes.names_in(part, shape.code)}


def _shown(probe: Probe, name: str = "Probe") -> str:
    return printable(probe.text(name))
