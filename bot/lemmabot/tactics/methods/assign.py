"""Assignment: the contract has an equation for an unknown, or for each of its parts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax.nodes import Display, Expression
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import children
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.simplify import specialise
from lemmabot.tactics.logic.terms import mentions, unique
from lemmabot.tactics.plans.context import Constructor
from lemmabot.tactics.plans.plan import Plan
from lemmabot.tactics.plans.problem import Problem, Unknown

MAX_EQUATIONS = 2


def by_equation(problem: Problem) -> Iterator[Plan]:
    for unknown in problem.unknowns:
        claims = problem.claims_about(unknown)
        if problem.kind(unknown) not in ("int", "real", "bool"):
            # Only numbers can be moved to the other side.
            claims = [claim for claim in claims if unknown.term in children(claim)]
        solved = (solution(claim, unknown.term) for claim in claims)
        values = unique(value for value in solved if value and not problem.is_open(value))
        if values:
            return chain.from_iterable(
                problem.setting(
                    {unknown.name: specialise(problem.context.known, value)},
                    "assignment",
                    Confidence.IMPLIED,
                    rank,
                )
                for rank, value in enumerate(values[:MAX_EQUATIONS])
            )
    return iter(())


def by_parts(problem: Problem) -> Iterator[Plan]:
    """Build a tuple, or a datatype with one possible constructor, from its parts."""
    for unknown in problem.unknowns:
        if (base := problem.context.scope.base(unknown.type)).name == "tuple":
            parts = parts_for(problem, [("part", item) for item in base.arguments])
            shape = Display("tuple", tuple(part.term for part in parts))
            return problem.built_from(unknown, parts, shape)
        if is_existing_record(problem, unknown):
            continue
        if len(viable := viable_constructors(problem, unknown)) == 1:
            return by_constructor(problem, unknown, viable[0])
    return iter(())


def is_existing_record(problem: Problem, unknown: Unknown) -> bool:
    """Return whether it is a record in the state, which is edited and not built again."""
    constructors = problem.context.constructors(unknown.type)
    if unknown.before is None or len(constructors) != 1:
        return False
    return bool(constructors[0].fields) and all(name for name, _ in constructors[0].fields)


def by_constructor(problem: Problem, unknown: Unknown, constructor: Constructor) -> Iterator[Plan]:
    parts, shape = _shape(problem, constructor)
    if not parts:
        return problem.setting({unknown.name: shape}, "assignment", Confidence.IMPLIED)
    inner = problem.in_parts(unknown, parts, shape)
    values = (solution(claim, part.term) for part in parts for claim in inner.claims_about(part))
    inputs = [name for each in problem.context.inputs for name in free_variables(each)]
    if any(value and mentions(value, inputs) for value in values):
        parts = [replace(part, is_detail=True) for part in parts]
    return problem.built_from(unknown, parts, shape)


def viable_constructors(problem: Problem, unknown: Unknown) -> list[Constructor]:
    return [
        constructor
        for constructor in problem.context.constructors(unknown.type)
        if problem.context.allows(problem.demands({unknown.name: _shape(problem, constructor)[1]}))
    ]


def _shape(problem: Problem, constructor: Constructor) -> tuple[list[Unknown], Expression]:
    parts = parts_for(problem, [(name or "part", type_) for name, type_ in constructor.fields])
    return parts, constructor.applied(part.term for part in parts)


def parts_for(problem: Problem, wanted: Iterable[tuple[str, ValueType]]) -> list[Unknown]:
    context, parts = problem.context, []
    for name, type_ in wanted:
        parts.append(Unknown(context.fresh(name), type_, local=True))
        context = context.declare(parts[-1].name, type_)
    return parts
