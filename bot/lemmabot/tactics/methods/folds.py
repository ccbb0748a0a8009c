"""Folds: compute a call of a recursive function with a loop.

From the base case up, the invariant is `result == F(i)`, and the step is the function's own
body with `result` for its recursive call. That serves any function that moves one index, or
takes an element off either end of a sequence. From the top down, the invariant is
`result + F(rest) == F(all)`, which serves accumulators and steps such as `n / 10`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Call,
    Cardinality,
    Conditional,
    Expression,
    Literal,
    LiteralKind,
    Name,
    Slice,
)
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import minus, offset, plus, solution
from lemmabot.tactics.logic.simplify import decided, length_of, simplify, specialise
from lemmabot.tactics.logic.terms import ONE, ZERO, between, equal, mentions
from lemmabot.tactics.methods.guesses import constants
from lemmabot.tactics.methods.loop import Traversal, counting
from lemmabot.tactics.methods.prefixes import cut, growth_of
from lemmabot.tactics.plans import recursion
from lemmabot.tactics.plans.context import INDEX_NAMES, Context
from lemmabot.tactics.plans.plan import (
    Assign,
    Branch,
    Declare,
    Step,
    Steps,
    assign,
    hint,
    invariant,
)
from lemmabot.tactics.plans.recursion import calls_of, precondition, unfolded
from lemmabot.tactics.plans.scope import Routine
from lemmabot.tactics.plans.unfold import at_call

LEVEL = Name("level'")


@dataclass(frozen=True)
class Fold:
    context: Context
    function: Routine
    call: Call
    target: Name
    goals: tuple[Expression, ...] = ()

    def recurses(self, value: Expression) -> bool:
        return bool(calls_of(self.context.scope, self.function, value))

    def value_at(self, call: Call, *assumed: Expression) -> Expression:
        body = unfolded(self.context.scope, self.function, call)
        return specialise(self.context.assume(*assumed).known, body)


@dataclass(frozen=True)
class Recurrence:
    """The calls between the base case and the wanted one, numbered by a level."""

    call_at: Callable[[Expression], Call]
    direction: int
    top: Expression
    bases: Sequence[Expression]
    sequences: tuple[Expression, ...] = ()


def from_the_base(fold: Fold) -> Steps | None:
    scope = fold.context.scope
    fold = replace(fold, context=fold.context.assume(precondition(scope, fold.function, fold.call)))
    if recurrence := recurrence_of(fold):
        return next(
            filter(None, (_climb(fold, recurrence, base) for base in recurrence.bases)), None
        )
    return None


def recurrence_of(fold: Fold) -> Recurrence | None:
    scope, function, call = fold.context.scope, fold.function, fold.call
    positions = recursion.changing_positions(scope, function)
    own = function.own_call
    recursive = calls_of(scope, function, unfolded(scope, function, own))
    if not positions:
        return None
    parameter, step = own.arguments[positions[0]], recursive[0].arguments[positions[0]]
    actual = call.arguments[positions[0]]

    def replacing(change: Callable[[Expression], Expression]) -> Call:
        numbered = enumerate(call.arguments)
        changed = (simplify(change(each)) if n in positions else each for n, each in numbered)
        return replace(call, arguments=tuple(changed))

    if isinstance(step, Slice):
        sequences, end = tuple(call.arguments[n] for n in positions), length_of(actual)
        if step.high is None or step.high == Cardinality(parameter):
            bases = [plus(end, -n) for n in range(3)]
            return Recurrence(
                lambda i: replacing(lambda s: Slice(s, i)), -1, ZERO, bases, sequences
            )
        bases = [terms.number(n) for n in range(3)]
        return Recurrence(
            lambda i: replacing(lambda s: Slice(s, None, i)), 1, end, bases, sequences
        )
    if len(positions) > 1 or not (distance := offset(parameter, step)):
        return None
    bases = terms.unique(_limits(fold, replacing(lambda _: LEVEL)))
    return Recurrence(lambda i: replacing(lambda _: i), 1 if distance > 0 else -1, actual, bases)


def _limits(fold: Fold, call: Call) -> Iterator[Expression]:
    """Yield what the function compares its level with, give or take one."""
    for path in recursion.paths(unfolded(fold.context.scope, fold.function, call)):
        for test in (part for each in path.conditions for part in terms.subexpressions(each)):
            if not (isinstance(test, Binary) and test.operator in terms.MIRRORED):
                continue
            if solved := solution(equal(test.left, test.right), LEVEL):
                yield from (plus(solved, shift) for shift in (0, -1, 1))


def _climb(fold: Fold, recurrence: Recurrence, base: Expression) -> Steps | None:
    context, direction = fold.context, recurrence.direction
    index = Name(context.fresh(*INDEX_NAMES))
    low, high = (base, recurrence.top) if direction > 0 else (recurrence.top, base)
    reachable = Binary("<=", low, high) if direction > 0 else Binary(">=", high, low)
    guard = Binary("<" if direction > 0 else ">", index, recurrence.top)
    step = fold.value_at(
        recurrence.call_at(plus(index, direction)), between(low, index, high), guard
    )
    window = [fold.target]
    if terms.contains(step, recurrence.call_at(plus(index, -direction))):
        window.append(Name(context.fresh("previous")))
    levels = [plus(index, -direction * back) for back in range(len(window))]
    step = terms.replace_terms(
        step, dict(zip(map(recurrence.call_at, levels), window, strict=True))
    )
    starts = [_base_value(fold, recurrence, plus(base, -direction * n)) for n in range(len(window))]
    if fold.recurses(step) or None in starts:
        return None
    traversal = counting(index, base, guard, between(low, index, high), direction)
    earlier = (Declare(name.name, fold.function.result_type, starts[1]) for name in window[1:])
    traversal = replace(traversal, start=(*traversal.start, *earlier))
    inside = context.declare(index.name)
    goals = [cut(inside, goal, high, index, [fold.target.name]) for goal in fold.goals]
    clauses = (
        *(invariant(equal(v, recurrence.call_at(i))) for v, i in zip(window, levels, strict=True)),
        *(invariant(goal, guess=True) for goal in terms.unique(goals) if _lasts(goal)),
    )
    update = Assign(tuple(window), (step, fold.target)[: len(window)])
    growth, ends = _slice_facts(recurrence, index, goals)
    loop = traversal.loop(clauses, (*growth, update))
    steps = (assign(fold.target.name, starts[0] or ZERO), *loop, *ends)
    if context.entails(reachable):
        return steps
    otherwise = fold.value_at(fold.call, terms.negate(reachable))
    if fold.recurses(otherwise):
        return None
    return (Branch(reachable, steps, (assign(fold.target.name, otherwise),)),)


def _lasts(goal: Expression) -> bool:
    """Return whether a goal may be an invariant. One about a single case need not be."""
    return getattr(goal, "operator", "") != "==>"


def _base_value(fold: Fold, recurrence: Recurrence, level: Expression) -> Expression | None:
    call = recurrence.call_at(level)
    value = fold.value_at(call)
    allowed = fold.context.allows(precondition(fold.context.scope, fold.function, call))
    return value if allowed and not fold.recurses(value) else None


def _slice_facts(
    recurrence: Recurrence, index: Name, goals: Sequence[Expression]
) -> tuple[Steps, Steps]:
    growth: list[Step] = []
    ends: list[Step] = []
    for whole in recurrence.sequences:
        if recurrence.direction > 0:
            longer, shorter = (simplify(Slice(whole, None, plus(index, n))) for n in (1, 0))
            growth.append(hint(equal(Slice(longer, None, index), shorter)))
            if any(terms.contains(goal, shorter) for goal in goals):
                growth.append(hint(simplify(growth_of(Slice(whole, None, index), index))))
        else:
            longer, shorter = (simplify(Slice(whole, plus(index, n))) for n in (-1, 0))
            growth.append(hint(equal(Slice(longer, ONE), shorter)))
        ends.append(hint(equal(shorter, whole)))
    return tuple(growth), tuple(ends)


def from_the_top(fold: Fold) -> Steps | None:
    context, function, scope = fold.context, fold.function, fold.context.scope
    arguments, start = list(fold.call.arguments), []
    positions = recursion.changing_positions(scope, function)
    for position in positions:
        parameter, type_ = list(function.parameters.items())[position]
        name = context.fresh(parameter, f"current{parameter.capitalize()}")
        if function.declaration.type_parameters:
            type_ = context.type_of(arguments[position])
        start.append(Declare(name, type_, arguments[position]))
        context, arguments[position] = context.declare(name, type_), Name(name)
    current = replace(fold.call, arguments=tuple(arguments))
    allowed = precondition(scope, function, current)
    tree = unfolded(scope, function, current)
    recursive = [path for path in recursion.paths(tree) if fold.recurses(path.value)]
    combinations = {_combination(fold, path.value)[:2] for path in recursive} - {("", True)}
    if not recursive or len(combinations) > 1 or ("?", True) in combinations:
        return None
    operator, on_the_left = next(iter(combinations), ("", True))

    def combined(value: Expression, *, first: bool = on_the_left) -> Expression:
        pair = (fold.target, value) if first else (value, fold.target)
        return simplify(Binary(operator, *pair)) if operator else value

    def descend(value: Expression) -> Steps:
        if isinstance(value, Conditional):
            return (Branch(value.condition, descend(value.then), descend(value.otherwise)),)
        _, _, part, call = _combination(fold, value)
        moves = {arguments[n]: call.arguments[n] for n in positions}
        moves = {name: value for name, value in moves.items() if name != value}
        gather = (assign(fold.target.name, combined(part)),) if part else ()
        return (*gather, Assign(tuple(moves), tuple(moves.values())))

    if any(map(fold.recurses, terms.unique(c for path in recursive for c in path.conditions))):
        return None
    changing = [step.name for step in start]
    measure = [at_call(scope, function, current, part) for part in function.clauses("decreases")]
    traversal = Traversal(
        start=tuple(start),
        goes_on=decided([allowed], _condition_of(fold, tree)),
        limits=tuple(part for part in conjuncts(allowed) if mentions(part, changing)),
        advance=descend(_arms(fold, tree, recursive=True)),
        measure=tuple(measure or map(Name, changing)),
    )
    goals = (invariant(goal, guess=True) for goal in fold.goals if operator and _lasts(goal))
    loop = traversal.loop([invariant(equal(combined(current), fold.call)), *goals])
    finish = assign(fold.target.name, combined(_arms(fold, tree, recursive=False)))
    unit = _unit(fold, operator)
    return (*([assign(fold.target.name, unit)] if unit else ()), *loop, finish)


def _combination(fold: Fold, value: Expression) -> tuple[str, bool, Expression | None, Call]:
    """Return the operator around a recursive call, whether the call is last, and both parts."""
    calls = calls_of(fold.context.scope, fold.function, value)
    if len(calls) == 1 and value == calls[0]:
        return "", True, None, calls[0]
    if len(calls) == 1 and isinstance(value, Binary) and value.operator in ("+", "*"):
        commutes = fold.context.scope.kind(fold.function.result_type) != "seq"
        if value.right == calls[0] and not fold.recurses(value.left):
            return value.operator, True, value.left, calls[0]
        if value.left == calls[0] and not fold.recurses(value.right):
            return value.operator, commutes, value.right, calls[0]
        if commutes and value.operator == "+" and not fold.recurses(rest := minus(value, calls[0])):
            return "+", True, rest, calls[0]
    return "?", True, None, calls[0]


def _condition_of(fold: Fold, tree: Expression) -> Expression:
    """Return when the function recurses."""
    if isinstance(tree, Conditional):
        arms = _condition_of(fold, tree.then), _condition_of(fold, tree.otherwise)
        return terms.conditional(tree.condition, *arms)
    return TRUE if fold.recurses(tree) else FALSE


def _arms(fold: Fold, tree: Expression, *, recursive: bool) -> Expression:
    """Return the tree with only its recursive ends, or only the others."""
    if not isinstance(tree, Conditional):
        return tree
    wanted = [
        _arms(fold, arm, recursive=recursive)
        for arm in (tree.then, tree.otherwise)
        if any(fold.recurses(path.value) == recursive for path in recursion.paths(arm))
    ]
    return Conditional(tree.condition, *wanted) if len(wanted) == 2 else (wanted or [tree])[0]


def _unit(fold: Fold, operator: str) -> Expression | None:
    context, type_ = fold.context, fold.function.result_type
    if operator == "*":
        return Literal(LiteralKind.REAL, "1.0") if context.scope.kind(type_) == "real" else ONE
    return next(iter(constants(context, type_)), None) if operator else None
