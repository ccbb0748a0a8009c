"""See through the ways of hiding a formula: calls, `var` bindings, `match` and constructors."""

from collections.abc import Callable, Iterable, Mapping
from typing import cast

from lemmabot.analysis.contracts import has_receiver
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import FALSE, TRUE, Call, Expression, Member, Name, Node
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import children, map_children, rewrite
from lemmabot.tactics.hints.reader import THIS, Values
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.logic.terms import (
    conditional,
    conjoin,
    equal,
    negate,
    sealed,
    size,
    transform,
)
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.scope import Routine, Scope

MAX_SIZE = 3000
"""Unfolding can double an expression at each level, so it stops at this many nodes."""

_RECEIVER = "receiver'"


def elaborate(context: Context, expression: Expression) -> Expression:
    """Give each thing one spelling, so that the untyped rules of `logic` apply.

    Afterwards `x[..]` is always an array's, and `x[low..]` always a sequence's.
    """

    def visit(node: Node, context: Context) -> Node:
        inner = context.inside(node)
        node = map_children(node, lambda child: visit(child, inner))
        match node:
            case nodes.Let(patterns, ":=", values, body) if size(node) < MAX_SIZE:
                bound: dict[str, Expression] = {}
                for pattern, value in zip(patterns, values, strict=False):
                    context.scope.patterns.match(pattern, value, bound)
                return _filled(body, bound) or node
            case Member(Name("this"), name) if name not in context.variables:
                return Name(name)
            case nodes.Slice(collection, low, None):
                if context.kind_of(collection) == "array":
                    return nodes.Slice(nodes.Slice(collection), low) if low else node
                return node if low else collection
            case nodes.Binary("<" | "<=" | ">" | ">=", left, right):
                if {context.kind_of(left), context.kind_of(right)} & {"seq", "set", "multiset"}:
                    return sealed(node)
            case nodes.Binary("==" | "!=" as operator, left, right):
                if "bool" in (context.kind_of(left), context.kind_of(right)):
                    return nodes.Binary("<==>", left, right if operator == "==" else negate(right))
        return node

    return simplify(cast(Expression, visit(expression, context)))


def _filled(body: Expression, bound: Values) -> Expression | None:
    """Put in what a pattern binds. Return None if the body reads a field that has no name."""
    used = {name: value for name, value in bound.items() if name in free_variables(body)}
    return substitute(body, used) if all(map(is_speakable, used.values())) else None


def at_call(scope: Scope, function: Routine, call: Call, part: Expression) -> Expression:
    """Return a part of a function, such as its body or a precondition, as it reads at a call."""
    types = dict(function.parameters)
    values = dict(zip(types, call.arguments, strict=False))
    if isinstance(call.callee, Member) and has_receiver(function.declaration):
        part = substitute(part, {THIS.name: Name(_RECEIVER)})
        types[_RECEIVER] = scope.parameters(function.symbol)[THIS.name]
        values[_RECEIVER] = call.callee.receiver
    return reduce(scope, substitute(elaborate(Context(scope).declaring(types), part), values))


def inline(
    scope: Scope, expression: Expression, wanted: Callable[[Call, Routine], bool]
) -> Expression:
    """Replace the wanted calls of functions that are not recursive by their bodies."""
    room = MAX_SIZE

    def expand(node: Expression) -> Expression | None:
        nonlocal room
        function = scope.called(node)
        if not (function and function.body and isinstance(node, Call) and room > 0):
            return None
        if not wanted(node, function) or function.is_recursive:
            return None
        body = at_call(scope, function, node, function.body)
        room -= size(body)
        return transform(body, expand)

    return reduce(scope, transform(expression, expand))


def in_full(scope: Scope, formula: Expression) -> Expression:
    """Inline every call that Dafny sees through."""
    return inline(
        scope, formula, lambda _, function: not scope.program.is_opaque(function.declaration)
    )


def opened(scope: Scope, formula: Expression, unknowns: Iterable[str]) -> Expression:
    """Inline the calls that are passed an unknown, as opposed to an element of or at one."""
    names = set(unknowns)

    def is_passed(argument: Node) -> bool:
        if isinstance(argument, nodes.Index):
            return False
        return getattr(argument, "name", "") in names or any(map(is_passed, children(argument)))

    return without_matches(scope, inline(scope, formula, lambda call, _: is_passed(call)))


def without_matches(scope: Scope, expression: Expression) -> Expression:
    """Write each `match` as a chain of conditionals, where every field has a name."""

    def step(node: Node) -> Node:
        return (_as_conditional(scope, node) or node) if isinstance(node, nodes.Match) else node

    return rewrite(expression, step)


def _as_conditional(scope: Scope, match: nodes.Match) -> Expression | None:
    value: Expression | None = None
    for case in reversed(match.cases):
        bound: dict[str, Expression] = {}
        if (test := scope.patterns.match(case.pattern, match.subject, bound)) == FALSE:
            continue
        if (body := _filled(case.body, bound)) is None or not is_speakable(test):
            return None
        value = body if value is None else conditional(test, body, value)
    return value


def reduce(scope: Scope, expression: Expression) -> Expression:
    """Simplify, and evaluate whatever looks into a value that a constructor has just built."""

    def step(node: Node) -> Node:
        match node:
            case nodes.Match(subject) if scope.constructor(subject):
                return _as_conditional(scope, node) or node
            case Member(receiver, name):
                return scope.patterns.member(receiver, name)
            case nodes.Binary("==" | "!=" as operator, left, right):
                same = _same_construction(scope, left, right)
                return node if same is None else same if operator == "==" else negate(same)
        return node

    return simplify(rewrite(expression, step))


def _same_construction(scope: Scope, left: Expression, right: Expression) -> Expression | None:
    literals = [side for side in (left, right) if getattr(side, "kind", "") in ("string", "char")]
    if len(literals) == 2:
        return TRUE if left == right else FALSE
    first, second = scope.constructor(left), scope.constructor(right)
    if first is None or second is None:
        return None
    if first.name != second.name:
        return FALSE
    pairs = zip(getattr(left, "arguments", ()), getattr(right, "arguments", ()), strict=False)
    return conjoin(equal(*pair) for pair in pairs)


def assign_in(scope: Scope, formula: Expression, values: Mapping[str, Expression]) -> Expression:
    return reduce(scope, substitute(formula, values))
