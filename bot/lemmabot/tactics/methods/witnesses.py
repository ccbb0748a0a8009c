"""What the results are once a loop has found its element, or has found none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Display,
    Expression,
    Index,
    Name,
    Quantifier,
)
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.ranges import bound_on, bounds
from lemmabot.tactics.logic.simplify import instantiate, length_of
from lemmabot.tactics.logic.terms import mentions, unique
from lemmabot.tactics.methods.guesses import constants
from lemmabot.tactics.methods.prefixes import contents
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.facts import Fact, facts_of
from lemmabot.tactics.plans.problem import Problem, Unknown

Outcome = dict[str, Expression]


@dataclass(frozen=True)
class Existential:
    variables: tuple[str, ...]
    parts: tuple[Expression, ...]


def _quantifiers(problem: Problem, kind: str) -> list[Quantifier]:
    return unique(p for p in problem.parts() if isinstance(p, Quantifier) and p.kind == kind)


def existentials(problem: Problem) -> Iterator[Existential]:
    """Yield every `exists` in the contract, however deep."""
    for quantifier in _quantifiers(problem, "exists"):
        names, body = terms.rename_bound(quantifier, problem.context.variables)
        yield Existential(tuple(names), tuple(conjuncts(body)))
    # `forall k :: P(k) ==> result == e(k)` asks for the same as `exists k :: P(k) && ...`.
    for fact in (each for each in problem.facts if each.variables and each.guards):
        values = (solution(fact.claim, unknown.term) for unknown in problem.unknowns)
        if any(value and mentions(value, fact.variables) for value in values):
            yield Existential(fact.variables, (*fact.guards, fact.claim))


def universals(problem: Problem) -> Iterator[Fact]:
    """Yield every `forall` in the contract, however deep, as it is written.

    One that bounds its variable by a result is also turned round.
    """
    for quantifier in _quantifiers(problem, "forall"):
        for fact in facts_of([quantifier], set(), problem.context.variables):
            yield from unique([fact, fact.turned_round if problem.is_open(fact.claim) else fact])


def found_outcomes(
    problem: Problem,
    unknowns: Sequence[Unknown],
    witnesses: Sequence[Expression],
    related: Sequence[Expression],
) -> list[Outcome]:
    """Return values made of the witnesses (indices or members) and of terms `related` to them."""
    offered = unique([*_equated(problem, witnesses, related), *related, *witnesses])
    if len(unknowns) == len(witnesses) > 1:
        return [dict(zip((unknown.name for unknown in unknowns), witnesses, strict=True))]
    choices = []
    for unknown in unknowns:
        ordered = unique([*witnesses, *offered]) if _is_position(problem, unknown) else offered
        values = _of_type(problem.context, unknown.type, ordered, witnesses)
        is_index = _is_position(problem, unknown) and problem.kind(unknown) == "int"
        choices.append(values[:1] if is_index else values)
    return _viable(problem, unknowns, choices)


def _equated(
    problem: Problem, witnesses: Sequence[Expression], related: Sequence[Expression]
) -> Iterator[Expression]:
    """Yield the `e` of each `exists k :: ... && result == e`, at the witness."""
    for existential in existentials(problem):
        members = terms.unique(
            part.left
            for part in existential.parts
            if isinstance(part, Binary) and part.operator == "in"
        )
        is_member = Name(existential.variables[0]) in members
        chosen = related[:1] if is_member and related else witnesses
        values = dict(zip(existential.variables, chosen, strict=False))
        for part in existential.parts:
            if isinstance(part, Binary) and part.operator == "==":
                for side, other in ((part.left, part.right), (part.right, part.left)):
                    if problem.is_open(side) and problem.is_closed(other, *values):
                        yield instantiate(other, values)


def _is_position(problem: Problem, unknown: Unknown) -> bool:
    limits = (guard for _, fact in sides_of_result(problem) for guard in fact.guards)
    return any(mentions(limit, [unknown.name]) for limit in limits) or any(
        mentions(part.indices[0], [unknown.name])
        for part in problem.parts()
        if isinstance(part, Index) and problem.context.kind_of(part.collection) != "multiset"
    )


def _of_type(
    context: Context,
    type_: ValueType,
    offered: Sequence[Expression],
    witnesses: Sequence[Expression],
    depth: int = 0,
) -> list[Expression]:
    if context.scope.kind(type_) == "bool":
        return [TRUE, FALSE]
    found = [value for value in offered if context.has_type(value, type_)]
    if (base := context.scope.base(type_)).name == "tuple":
        columns = [_of_type(context, item, offered, witnesses, depth) for item in base.arguments]
        rows = [row for row in product(*columns) if len(set(row)) == len(row)]
        found += [Display("tuple", row) for row in rows[:4]]
    elif context.scope.kind(type_) == "seq" and len(witnesses) > 1:
        found.append(Display("seq", tuple(witnesses)))
    for constructor in context.constructors(type_) if depth == 0 else ():
        columns = [
            _of_type(context, field, offered, witnesses, 1) for _, field in constructor.fields
        ]
        rows = [row for row in product(*columns) if row and len(set(row)) == len(row)]
        found += map(constructor.applied, rows[:4])
    return found


def missing_outcomes(
    problem: Problem, unknowns: Sequence[Unknown], end: Expression | None
) -> list[Outcome]:
    """Return the values that the results are compared with, or else the usual ones for "none"."""
    choices = []
    for unknown in unknowns:
        tests = (
            terms.negate(p) if getattr(p, "operator", "") == "!=" else p for p in problem.parts()
        )
        named = unique(solution(test, unknown.term) for test in tests if isinstance(test, Binary))
        values = [value for value in named if value and problem.is_closed(value)]
        if problem.kind(unknown) == "bool":
            values = [FALSE, TRUE]
        elif problem.kind(unknown) == "int" and _is_position(problem, unknown) and not values:
            is_natural = unknown.type.name == "nat"
            values = [*([] if is_natural else [terms.number(-1)]), *([end] if end else [])]
        choices.append(values or constants(problem.context, unknown.type)[:1])
    return _viable(problem, unknowns, choices)


def fallback_outcomes(
    problem: Problem, unknowns: Sequence[Unknown], end: Expression | None = None
) -> list[Outcome]:
    """Return the outcomes of a miss. Where the preconditions promise a hit, any will do."""
    anything = replace(problem, formulas=())
    return missing_outcomes(problem, unknowns, end) or missing_outcomes(anything, unknowns, end)


def _viable(
    problem: Problem,
    unknowns: Sequence[Unknown],
    choices: Sequence[Sequence[Expression]],
) -> list[Outcome]:
    names = [unknown.name for unknown in unknowns]
    outcomes = (dict(zip(names, row, strict=True)) for row in islice(product(*choices), 12))
    return [outcome for outcome in outcomes if problem.context.allows(problem.demands(outcome))]


def pairings(found: Sequence[Outcome], missing: Sequence[Outcome]) -> list[tuple[Outcome, Outcome]]:
    """Pair the outcomes of a hit and of a miss, likely pairs first. The two always differ."""
    ranked = sorted(product(enumerate(found), enumerate(missing)), key=lambda p: p[0][0] + p[1][0])
    return [(hit, miss) for (_, hit), (_, miss) in ranked if _differ(hit, miss)]


def _differ(hit: Mapping[str, Expression], miss: Mapping[str, Expression]) -> bool:
    return all(value != miss[name] for name, value in hit.items())


def reads_at(expression: Expression, variables: Sequence[str]) -> list[Index]:
    """Return the elements that an expression reads at its variables: `a[k]` in `a[k] > 0`."""
    return unique(
        part
        for part in terms.subexpressions(expression)
        if isinstance(part, Index) and isinstance(part.indices[0], Name)
        if part.indices[0].name in variables and free_variables(part) <= free_variables(expression)
    )


def closed_guards(problem: Problem, fact: Fact) -> list[Expression]:
    """Return a fact's guards, with any bound at the result moved as far as the result can go."""
    guards = [guard for guard in fact.guards if problem.is_closed(guard, *fact.variables)]
    if len(guards) == len(fact.guards) or len(fact.variables) != 1:
        return guards
    variable = Name(fact.variables[0])
    for read in reads_at(fact.claim, fact.variables)[:1]:
        guards += conjuncts(terms.within(terms.ZERO, variable, length_at(problem, read)))
    if not bounds(variable.name, guards, upper=True) or not bounds(
        variable.name, guards, upper=False
    ):
        for unknown in problem.unknowns:
            claims = (each.claim for each in problem.facts_about(unknown) if not each.variables)
            limits = (claim for claim in claims if bound_on(unknown.name, claim))
            renamed = (instantiate(limit, {unknown.name: variable}) for limit in limits)
            guards += [limit for limit in renamed if problem.is_closed(limit, variable.name)]
    return without_redundant(problem, guards)


def length_at(problem: Problem, read: Index) -> Expression:
    return length_of(contents(problem.context, read.collection))


def without_redundant(problem: Problem, guards: Sequence[Expression]) -> list[Expression]:
    kept = unique(guards)
    for guard in reversed(list(kept)):
        others = [other for other in kept if other != guard]
        kept = others if problem.context.assume(*others).entails(guard) else kept
    return kept


def sides_of_result(problem: Problem) -> Iterator[tuple[bool, Fact]]:
    """Yield each `forall` that ends at the result (True) or starts at it (False)."""
    for fact in (each for each in universals(problem) if len(each.variables) == 1):
        for bound in filter(None, (bound_on(fact.variables[0], guard) for guard in fact.guards)):
            if not problem.is_closed(bound[1], *fact.variables) and _is_result(problem, bound[1]):
                yield bound[0], fact


def _is_result(problem: Problem, limit: Expression) -> bool:
    """Return whether a limit is a result or a witness, and no variable of an outer `forall`."""
    witnessed = (name for each in existentials(problem) for name in each.variables)
    return problem.is_open(limit) or mentions(limit, witnessed)
