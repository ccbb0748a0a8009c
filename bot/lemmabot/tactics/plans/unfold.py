"""See through the ways of hiding a formula: calls, `var` bindings, `match` and constructors."""

from collections.abc import Callable, Iterable, Mapping
from typing import cast

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import FALSE, TRUE, Call, Expression, Member, Name, Node
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import children, map_children, rewrite
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.logic.terms import (
    conditional,
    conjoin,
    disjoin,
    equal,
    names_in,
    negate,
    sealed,
    size,
    transform,
)
from lemmabot.tactics.plans.scope import Routine, VisibleNames
from lemmabot.tactics.plans.term_types import Typing

MAX_SIZE = 3000
"""Unfolding can double an expression at each level, so it stops at this many nodes."""

THIS = Name("this")
Bindings = dict[str, Expression]


def elaborate(typing: Typing, expression: Expression) -> Expression:
    """Give each thing one spelling, so that the untyped rules of `logic` apply.

    Afterwards `x[..]` is always an array's, and `x[low..]` always a sequence's.
    """

    def visit(node: Node, typing: Typing) -> Node:
        inner = typing.inside(node)
        node = map_children(node, lambda child: visit(child, inner))
        match node:
            case nodes.Let(patterns, ":=", values, body) if size(node) < MAX_SIZE:
                return _without_let(typing.scope, zip(patterns, values, strict=False), body) or node
            case nodes.StatementExpression(_, value):
                return value
            case Member(Name("this"), name) if name not in typing.variables:
                return Name(name)
            case nodes.Slice(collection, low, None):
                if typing.kind_of(collection) == "array":
                    return nodes.Slice(nodes.Slice(collection), low) if low else node
                return node if low else collection
            case nodes.Binary("<" | "<=" | ">" | ">=", left, right):
                if {typing.kind_of(left), typing.kind_of(right)} & {"seq", "set", "multiset"}:
                    return sealed(node)
            case nodes.Binary("==" | "!=" as operator, left, right):
                if "bool" in (typing.kind_of(left), typing.kind_of(right)):
                    return nodes.Binary("<==>", left, right if operator == "==" else negate(right))
        return node

    return simplify(cast(Expression, visit(expression, typing)))


def _without_let(
    scope: VisibleNames, pairs: Iterable[tuple[nodes.Pattern, Expression]], body: Expression
) -> Expression | None:
    bindings: Bindings = {}
    for pattern, value in pairs:
        if (matched := match_pattern(scope, pattern, value)) is None:
            return None
        bindings |= matched[1]
    return substitute(body, bindings)


def in_own_terms(scope: VisibleNames, routine: Routine, part: Expression) -> Expression:
    """Elaborate a part of a routine under the routine's own parameters."""
    variables = {each.name: each.type for each in (*routine.parameters, *routine.results)}
    return elaborate(Typing(scope, variables), part)


def at_call(scope: VisibleNames, function: Routine, call: Call, part: Expression) -> Expression:
    """Return a part of a function, such as its body or a precondition, as it reads at a call."""
    part = in_own_terms(scope, function, part)
    bindings = function.bind(call.arguments)
    if isinstance(call.callee, Member):
        owner = call.callee.receiver
        members = [name for name in names_in(part) if scope.is_sibling(name, function)]
        bindings = {"this": owner} | {name: Member(owner, name) for name in members} | bindings
    return reduce(scope, substitute(part, bindings))


def inline(
    scope: VisibleNames, expression: Expression, wanted: Callable[[Call, Routine], bool]
) -> Expression:
    """Replace the wanted calls of functions that are not recursive by their bodies."""
    room = MAX_SIZE

    def expand(node: Expression) -> Expression | None:
        nonlocal room
        function = scope.called(node)
        if not (function and function.body and isinstance(node, Call) and room > 0):
            return None
        if not wanted(node, function) or scope.is_recursive(function):
            return None
        body = at_call(scope, function, node, function.body)
        room -= size(body)
        return transform(body, expand)

    return reduce(scope, transform(expression, expand))


def opened(scope: VisibleNames, formula: Expression, unknowns: Iterable[str]) -> Expression:
    """Inline the calls that are passed an unknown, as opposed to an element of or at one."""
    names = set(unknowns)

    def is_passed(argument: Node) -> bool:
        if isinstance(argument, nodes.Index):
            return False
        return getattr(argument, "name", "") in names or any(map(is_passed, children(argument)))

    return without_matches(scope, inline(scope, formula, lambda call, _: is_passed(call)))


def without_matches(scope: VisibleNames, expression: Expression) -> Expression:
    """Write each `match` as a chain of conditionals, where every field has a name."""

    def step(node: Node) -> Node:
        return (_as_conditional(scope, node) or node) if isinstance(node, nodes.Match) else node

    return rewrite(expression, step)


def _as_conditional(scope: VisibleNames, match: nodes.Match) -> Expression | None:
    value: Expression | None = None
    for case in reversed(match.cases):
        if (matched := match_pattern(scope, case.pattern, match.subject)) is None:
            return None
        body = substitute(case.body, matched[1])
        value = body if value is None else conditional(matched[0], body, value)
    return value


def match_pattern(
    scope: VisibleNames, pattern: nodes.Pattern, subject: Expression
) -> tuple[Expression, Bindings] | None:
    """Return when a pattern matches and what it binds; None if a field has no name."""
    if isinstance(pattern, nodes.Literal):
        return equal(subject, pattern), {}
    if isinstance(pattern, nodes.AlternativePattern):
        options = [match_pattern(scope, option, subject) for option in pattern.options]
        return disjoin(option[0] for option in options if option), {}
    constructor = scope.constructor(Name(pattern.name))
    arguments = getattr(pattern, "arguments", None) or ()
    if constructor is None and pattern.name:
        return TRUE, {pattern.name: subject}
    built = scope.constructor(subject)
    if constructor and built and built.name != constructor.name:
        return FALSE, {}
    tests = [Member(subject, f"{constructor.name}?")] if constructor and not built else []
    bindings: Bindings = {}
    conditions: list[Expression] = list(tests)
    for position, argument in enumerate(arguments):
        name = constructor.fields[position].name if constructor else str(position)
        if built and isinstance(subject, Call):
            part = subject.arguments[position]
        elif name or getattr(argument, "name", "") == "_":
            part = Member(subject, name)
        else:
            return None
        if (inner := match_pattern(scope, argument, part)) is None:
            return None
        conditions.append(inner[0])
        bindings |= inner[1]
    return conjoin(conditions), bindings


def reduce(scope: VisibleNames, expression: Expression) -> Expression:
    """Simplify, and evaluate whatever looks into a value that a constructor has just built."""

    def step(node: Node) -> Node:
        match node:
            case nodes.Match(subject) if scope.constructor(subject):
                return _as_conditional(scope, node) or node
            case Member(receiver, name) if built := scope.constructor(receiver):
                if name.endswith("?"):
                    return TRUE if name == f"{built.name}?" else FALSE
                fields = (field.name for field in built.fields)
                parts: dict[str, Node] = dict(
                    zip(fields, getattr(receiver, "arguments", ()), strict=False)
                )
                return parts.get(name, node)
            case nodes.Binary("==" | "!=" as operator, left, right):
                same = _same_construction(scope, left, right)
                return node if same is None else same if operator == "==" else negate(same)
        return node

    return simplify(rewrite(expression, step))


def _same_construction(
    scope: VisibleNames, left: Expression, right: Expression
) -> Expression | None:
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


def assign_in(
    scope: VisibleNames, formula: Expression, values: Mapping[str, Expression]
) -> Expression:
    return reduce(scope, substitute(formula, values))
