"""How a function recurses: the paths through its body, and the calls at their ends."""

from collections.abc import Iterator
from dataclasses import dataclass

from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Call,
    Conditional,
    Expression,
    Match,
    Node,
)
from lemmabot.dafny.syntax.walk import children, walk
from lemmabot.tactics.logic.terms import ZERO, conjoin, negate, unique
from lemmabot.tactics.plans.scope import Routine, Scope
from lemmabot.tactics.plans.unfold import at_call, without_matches


@dataclass(frozen=True)
class Path:
    conditions: tuple[Expression, ...]
    value: Expression


def calls_of(scope: Scope, function: Routine, node: Node) -> list[Call]:
    return unique(p for p in walk(node) if isinstance(p, Call) and scope.called(p) is function)


def callees(scope: Scope, function: Routine) -> Iterator[Routine]:
    return filter(None, map(scope.called, walk(function.body or TRUE)))


def unfolded(scope: Scope, function: Routine, call: Call) -> Expression:
    """Return the body at a call, with each test that guards a recursive call as an `if`."""
    assert function.body is not None
    body = without_matches(scope, at_call(scope, function, call, function.body))
    return _as_tree(scope, function, body)


def _as_tree(scope: Scope, function: Routine, value: Expression) -> Expression:
    match value:
        case Conditional(condition, then, otherwise):
            arms = (_as_tree(scope, function, arm) for arm in (then, otherwise))
            return Conditional(condition, *arms)
        case Binary("&&" | "||" | "==>" as operator, left, right):
            if calls_of(scope, function, right) and not calls_of(scope, function, left):
                rest = _as_tree(scope, function, right)
                if operator == "||":
                    return Conditional(left, TRUE, rest)
                return Conditional(left, rest, FALSE if operator == "&&" else TRUE)
    return value


def paths(value: Expression, conditions: tuple[Expression, ...] = ()) -> Iterator[Path]:
    if isinstance(value, Conditional):
        yield from paths(value.then, (*conditions, value.condition))
        yield from paths(value.otherwise, (*conditions, negate(value.condition)))
    else:
        yield Path(conditions, value)


def natural_bounds(routine: Routine, call: Call) -> list[Expression]:
    pairs = zip(routine.parameters.values(), call.arguments, strict=False)
    return [Binary("<=", ZERO, value) for type_, value in pairs if type_.name == "nat"]


def precondition(scope: Scope, routine: Routine, call: Call) -> Expression:
    stated = (at_call(scope, routine, call, clause) for clause in routine.clauses("requires"))
    return conjoin([*natural_bounds(routine, call), *stated])


def changing_positions(scope: Scope, function: Routine) -> list[int]:
    """Return the parameters that some recursive call passes a new value for."""
    own = function.own_call
    recursive = calls_of(scope, function, unfolded(scope, function, own))
    return [
        position
        for position, parameter in enumerate(own.arguments)
        if any(call.arguments[position] != parameter for call in recursive)
    ]


def is_exponential(scope: Scope, function: Routine) -> bool:
    """Return whether it calls itself twice in one go, and not on the parts of a tree."""
    if not function.is_recursive:
        return False
    if any(map(scope.constructors, function.parameters.values())):
        return False
    return _most_calls(scope, function, unfolded(scope, function, function.own_call)) > 1


def _most_calls(scope: Scope, function: Routine, value: Node) -> int:
    if isinstance(value, Conditional | Match):
        return max(_most_calls(scope, function, part) for part in children(value))
    return len(calls_of(scope, function, value))
