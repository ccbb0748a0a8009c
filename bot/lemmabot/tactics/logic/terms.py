"""Small builders and queries for expressions."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import reduce
from typing import TypeVar, cast

from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Builtin,
    Call,
    Cardinality,
    Chain,
    Conditional,
    Display,
    Expression,
    Index,
    Lambda,
    Literal,
    LiteralKind,
    Member,
    Name,
    Node,
    Quantifier,
    SetComprehension,
    Unary,
    Variable,
)
from lemmabot.dafny.syntax.scopes import free_variables, fresh_name, substitute
from lemmabot.dafny.syntax.walk import (
    AnyNode,
    children,
    conjuncts,
    map_children,
    operands,
    rewrite,
    walk,
)
from lemmabot.memo import cached_on_argument

Item = TypeVar("Item", bound=Hashable)
Binder = Quantifier | SetComprehension

OPPOSITE = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    ">=": "<",
    ">": "<=",
    "<=": ">",
    "in": "!in",
    "!in": "in",
}
MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
ORDERINGS = ("<", "<=", ">", ">=")
CONNECTIVES = ("&&", "||", "==>", "<==", "<==>")


def number(value: int) -> Expression:
    literal = Literal(LiteralKind.INT, str(abs(value)))
    return Unary("-", literal) if value < 0 else literal


ZERO = number(0)
ONE = number(1)
EMPTY_SEQUENCE = Display("seq")
EMPTY_SET = Display("set")


def unique(items: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


def mentions(node: Node, names: Iterable[str]) -> bool:
    return not free_variables(node).isdisjoint(names)


@cached_on_argument
def size(node: Node) -> int:
    return 1 + sum(map(size, children(node)))


def contains(node: Node, part: Node) -> bool:
    return any(current == part for current in walk(node))


def transform(
    expression: Expression, change: Callable[[Expression], Expression | None]
) -> Expression:
    """Rewrite from the top. Where `change` gives None, look at the children instead."""

    def visit(node: Node) -> Node:
        changed = change(node) if isinstance(node, Expression) else None
        return map_children(node, visit) if changed is None else changed

    return cast(Expression, visit(expression))


def transform_children(
    parent: AnyNode, change: Callable[[Expression], Expression | None]
) -> AnyNode:
    def visit(child: Node) -> Node:
        return transform(child, change) if isinstance(child, Expression) else child

    return map_children(parent, visit)


def subexpressions(node: Node) -> Iterator[Expression]:
    return (part for part in walk(node) if isinstance(part, Expression))


def ground_terms(formula: Node) -> Iterator[Expression]:
    """Yield the parts that mention no bound variable."""
    free = free_variables(formula)
    return (part for part in subexpressions(formula) if free_variables(part) <= free)


def replace_terms(expression: Expression, by: Mapping[Expression, Expression]) -> Expression:
    return transform(expression, by.get)


def conjoin(parts: Iterable[Expression]) -> Expression:
    kept = unique(piece for part in parts for piece in operands(part, "&&") if piece != TRUE)
    if FALSE in kept:
        return FALSE
    return reduce(lambda left, right: Binary("&&", left, right), kept) if kept else TRUE


def disjoin(parts: Iterable[Expression]) -> Expression:
    kept = unique(piece for part in parts for piece in operands(part, "||") if piece != FALSE)
    if TRUE in kept:
        return TRUE
    return reduce(lambda left, right: Binary("||", left, right), kept) if kept else FALSE


def implies(condition: Expression, consequence: Expression) -> Expression:
    if condition == FALSE or consequence == TRUE:
        return TRUE
    if condition == TRUE:
        return consequence
    return negate(condition) if consequence == FALSE else Binary("==>", condition, consequence)


def sealed(formula: Expression) -> Expression:
    """Hide a formula from the rules for numbers: a subset's opposite is no superset."""
    return Builtin("", (formula,))


def unsealed(formula: Expression) -> Expression:
    def step(node: Node) -> Node:
        return node.arguments[0] if isinstance(node, Builtin) and not node.name else node

    return rewrite(formula, step)


def negate(formula: Expression) -> Expression:
    match formula:
        case Literal(LiteralKind.BOOL):
            return FALSE if formula == TRUE else TRUE
        case Unary("!", operand):
            return operand
        case Binary(operator, left, right) if operator in OPPOSITE:
            return Binary(OPPOSITE[operator], left, right)
        case Binary("||", left, right):
            return conjoin([negate(left), negate(right)])
        case Binary("==>", left, right):
            return conjoin([left, negate(right)])
    return Unary("!", formula)


def mirrored(formula: Expression) -> Expression:
    """Write `a < b` as `b > a`. What is no comparison stays."""
    if isinstance(formula, Binary) and formula.operator in MIRRORED:
        return Binary(MIRRORED[formula.operator], formula.right, formula.left)
    return formula


def conditional(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    if condition == TRUE or then == otherwise:
        return then
    if condition == FALSE:
        return otherwise
    if otherwise == FALSE:
        return conjoin([condition, then])
    if then == TRUE:
        return disjoin([condition, otherwise])
    if then == FALSE:
        return conjoin([negate(condition), otherwise])
    return Conditional(condition, then, otherwise)


def equal(left: Expression, right: Expression) -> Expression:
    return Binary("==", left, right)


def within(low: Expression, value: Expression, high: Expression) -> Expression:
    return Chain((low, value, high), ("<=", "<"))


def between(low: Expression, value: Expression, high: Expression) -> Expression:
    return Chain((low, value, high), ("<=", "<="))


def at(collection: Expression, index: Expression) -> Expression:
    return Index(collection, (index,))


def singleton(kind: str, item: Expression) -> Expression:
    return Display(kind, (item,))


def call(name: str, *arguments: Expression) -> Expression:
    return Call(Name(name), arguments)


def for_all(names: Sequence[str], condition: Expression, claim: Expression) -> Expression:
    body = implies(condition, claim)
    if not names or body == TRUE:
        return body
    return Quantifier("forall", tuple(map(Variable, names)), None, body)


def exists(names: Sequence[str], claim: Expression) -> Expression:
    return Quantifier("exists", tuple(map(Variable, names)), None, claim) if names else claim


def tabulation(length: Expression, index: str, element: Expression) -> Expression:
    """Return `seq(length, index => element)`. Plans use it, and it is delivered as a loop."""
    return Builtin("seq", (length, Lambda((Variable(index),), element)))


def as_tabulation(expression: Node) -> tuple[Expression, str, Expression] | None:
    match expression:
        case Builtin("seq", (length, Lambda((variable,), element, ()))):
            return length, variable.name, element
    return None


def quantified_body(quantifier: Quantifier) -> Expression:
    """Return the body with the ranges and domains of the variables folded into it."""
    limits = binder_limits(quantifier.variables, quantifier.range)
    if quantifier.kind == "forall":
        return implies(limits, quantifier.body)
    return conjoin([limits, quantifier.body])


def binder_limits(variables: Sequence[Variable], last_range: Expression | None) -> Expression:
    limits: list[Expression] = []
    for variable in variables:
        if getattr(variable.type, "name", None) == "nat":
            limits.append(Binary("<=", ZERO, Name(variable.name)))
        if variable.domain:
            limits.append(Binary("in", Name(variable.name), variable.domain))
        if variable.range:
            limits.append(variable.range)
    return conjoin([*limits, last_range or TRUE])


def rename_bound(quantifier: Quantifier, taken: Set[str]) -> tuple[list[str], Expression]:
    """Open a quantifier: names for its variables that are not `taken`, and its body in them."""
    body = quantified_body(quantifier)
    names: list[str] = []
    for variable in quantifier.variables:
        name = variable.name
        if name in taken or name in names:
            name = fresh_name(name, {*taken, *names, *free_variables(body)})
        names.append(name)
        body = substitute(body, {variable.name: Name(name)}) if name != variable.name else body
    return names, body


def is_formula(expression: Expression) -> bool:
    """Return whether its form alone shows that it is a boolean."""
    match expression:
        case Binary(operator):
            return operator in OPPOSITE or operator in CONNECTIVES
        case Member(_, name):
            return name.endswith("?")
        case Literal(kind):
            return kind is LiteralKind.BOOL
        case Unary("!") | Builtin("") | Chain() | Quantifier():
            return True
    return False


def is_length(expression: Expression) -> bool:
    if isinstance(expression, Member):
        return expression.name.startswith("Length")
    return isinstance(expression, Cardinality)


def is_nonlinear(term: Node) -> bool:
    """Return whether it is a product, quotient or remainder that the solver may not see into."""
    match term:
        case Binary("*", left, right):
            return not isinstance(left, Literal) and not isinstance(right, Literal)
        case Binary("/" | "%", _, divisor):
            return not isinstance(divisor, Literal)
    return False


def rechain(formula: Expression) -> Expression:
    """Write `a <= b && b < c` as `a <= b < c`."""
    parts: list[Expression] = []
    for part in conjuncts(formula):
        last = parts[-1] if parts else None
        if isinstance(last, Binary) and last.operator in ("<", "<="):
            last = Chain((last.left, last.right), (last.operator,))
        if (
            isinstance(last, Chain)
            and isinstance(part, Binary)
            and part.operator in ("<", "<=")
            and part.left == last.operands[-1]
        ):
            parts[-1] = replace(
                last,
                operands=(*last.operands, part.right),
                operators=(*last.operators, part.operator),
            )
        else:
            parts.append(part)
    return conjoin(parts)


def calls_or_quantifies(formula: Node) -> bool:
    return any(isinstance(part, Call | Quantifier) for part in walk(formula))
