"""Assignment: the contract has an equation for an unknown, or for each of its parts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Display,
    Expression,
    Name,
    TupleType,
    Type,
    Unary,
)
from lemmabot.dafny.syntax.walk import children
from lemmabot.tactics.emit.plan import Confidence, Plan
from lemmabot.tactics.goal import Problem, Unknown
from lemmabot.tactics.logic.linear import isolate, minus
from lemmabot.tactics.logic.simplify import specialise
from lemmabot.tactics.logic.terms import ZERO, call, mentions, names_in, negate, number, unique
from lemmabot.tactics.scope import Constructor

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


def solution(claim: Expression, term: Expression) -> Expression | None:
    """The value that the claim gives to the term, if it is an equation for it."""
    if claim in (term, Unary("!", term)):
        return TRUE if claim == term else FALSE
    if not (isinstance(claim, Binary) and claim.operator in ("==", "<==>")):
        return None
    for side, other in ((claim.left, claim.right), (claim.right, claim.left)):
        if side == term:
            return other
        if side == Unary("!", term):
            return negate(other)
        if isinstance(side, Binary) and side.operator == "*" and term in (side.left, side.right):
            return Binary("/", other, side.right if side.left == term else side.left)
    if (solved := isolate(term, claim.left, claim.right)) is None:
        return None
    factor, rest = solved
    rest = rest if factor > 0 else minus(ZERO, rest)
    return rest if abs(factor) == 1 else Binary("/", rest, number(abs(factor)))


def by_parts(problem: Problem) -> Iterator[Plan]:
    """A tuple, or a datatype with one constructor left that can meet the facts."""
    for unknown in problem.unknowns:
        base = problem.context.typing.base(unknown.type)
        if isinstance(base, TupleType):
            parts = parts_for(problem, [("part", item) for item in base.items])
            shape = Display("tuple", tuple(part.term for part in parts))
            return problem.built_from(unknown, parts, shape)
        if is_existing_record(problem, unknown):
            continue
        if len(viable := viable_constructors(problem, unknown)) == 1:
            return by_constructor(problem, unknown, viable[0])
    return iter(())


def is_existing_record(problem: Problem, unknown: Unknown) -> bool:
    """Such a value is edited, and not built again."""
    constructors = problem.context.typing.constructors(unknown.type)
    if unknown.before is None or len(constructors) != 1:
        return False
    return bool(constructors[0].fields) and all(field.name for field in constructors[0].fields)


def by_constructor(problem: Problem, unknown: Unknown, constructor: Constructor) -> Iterator[Plan]:
    parts, shape = _shape(problem, constructor)
    if not parts:
        return problem.setting({unknown.name: shape}, "assignment", Confidence.IMPLIED)
    inner = problem.in_parts(unknown, parts, shape)
    values = (solution(claim, part.term) for part in parts for claim in inner.claims_about(part))
    inputs = [name for each in problem.context.inputs for name in names_in(each)]
    if any(value and mentions(value, inputs) for value in values):
        parts = [replace(part, is_detail=True) for part in parts]
    return problem.built_from(unknown, parts, shape)


def viable_constructors(problem: Problem, unknown: Unknown) -> list[Constructor]:
    return [
        constructor
        for constructor in problem.context.typing.constructors(unknown.type)
        if problem.context.allows(problem.demands({unknown.name: _shape(problem, constructor)[1]}))
    ]


def _shape(problem: Problem, constructor: Constructor) -> tuple[list[Unknown], Expression]:
    parts = parts_for(problem, [(field.name or "part", field.type) for field in constructor.fields])
    if not parts:
        return parts, Name(constructor.name)
    return parts, call(constructor.name, *(part.term for part in parts))


def parts_for(problem: Problem, wanted: list[tuple[str, Type | None]]) -> list[Unknown]:
    context, parts = problem.context, []
    for name, type_ in wanted:
        parts.append(Unknown(context.fresh(name), type_, local=True))
        context = context.declare(parts[-1].name, type_)
    return parts
