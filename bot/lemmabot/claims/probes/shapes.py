"""What a contract looks like, read from its syntax alone. Nothing here proves anything."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

from lemmabot.analysis.bodiless import is_undefined_constant
from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression, Node
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import conjuncts, walk
from lemmabot.evaluate.evaluator import Evaluator

ORDERINGS = ("<", "<=", ">", ">=")
_REFLEXIVE = ("==", "<=", ">=", "<==>", "==>", "<==")
_VALUES = (nodes.Name, nodes.Member, nodes.Index, nodes.Cardinality, nodes.Call)
_ARITHMETIC = ("+", "-", "*", "/", "%")


@dataclass(frozen=True)
class Shape:
    premises: tuple[Expression, ...]
    """The conjuncts of the preconditions."""
    guards: tuple[Expression, ...]
    """The conjuncts of the conditions of postconditions that are implications."""
    conclusions: tuple[Expression, ...]
    """The conjuncts of the postconditions, without those conditions."""
    code: frozenset[str]
    """The names of the functions under the contract that have a definition to hide."""
    constants: frozenset[str]
    """The names of the constants under it that have a value."""

    @property
    def is_refutation(self) -> bool:
        """It says that its assumptions cannot hold, as `ensures false` does."""
        return any(map(_is_absurd, self.conclusions))

    @property
    def is_closed(self) -> bool:
        """Its postconditions name nothing, as `1 + 1 == 2` does."""
        return not any(map(free_variables, (*self.guards, *self.conclusions)))


def shape_of(contract: Contract) -> Shape:
    guards: list[Expression] = []
    conclusions: list[Expression] = []
    pending = parts(contract.expressions("ensures"))
    while pending:
        part = pending.pop(0)
        if isinstance(part, Binary) and part.operator == "==>":
            guards += parts([part.left])
            pending[:0] = parts([part.right])
        else:
            conclusions.append(part)
    # A true statement about nothing, such as `1 + 1 == 2`, must not excuse those beside it.
    evaluator = Evaluator(contract.program, contract.declaration)
    telling = [c for c in conclusions if free_variables(c) or not evaluator.holds(c, {})]
    return Shape(
        tuple(parts(contract.expressions("requires"))),
        tuple(guards),
        tuple(telling or conclusions),
        frozenset(d.name for d in contract.definitions if d.kind.is_function and d.body),
        frozenset(d.name for d in contract.definitions if _has_a_value(d)),
    )


def parts(expressions: Iterable[Expression]) -> list[Expression]:
    """Return the conjuncts, with each `var x := e;` in front of them substituted."""
    found: list[Expression] = []
    for part in (part for expression in expressions for part in conjuncts(expression)):
        if isinstance(part, nodes.Let) and (values := _plain_bindings(part)):
            found += parts([substitute(part.body, values)])
        else:
            found.append(part)
    return found


def names_in(node: Node, among: Set[str]) -> frozenset[str]:
    names = (part.name for part in walk(node) if isinstance(part, nodes.Name | nodes.Member))
    return frozenset(name for name in names if name in among)


def number(expression: Expression) -> str | None:
    match expression:
        case nodes.Literal(nodes.LiteralKind.INT | nodes.LiteralKind.REAL, text):
            return text
        case nodes.Unary("-", operand) if magnitude := number(operand):
            return f"-{magnitude}"
    return None


def bound(expression: Expression) -> tuple[Expression, str] | None:
    """Return the term and the number, if this orders one against the other."""
    if isinstance(expression, Binary) and expression.operator in ORDERINGS:
        left, right = number(expression.left), number(expression.right)
        if right and not left:
            return expression.left, right
        if left and not right:
            return expression.right, left
    return None


def special_case(premise: Expression) -> tuple[Expression, str] | None:
    """Return the term and the number, if this compares them. An empty collection counts as 0."""
    if isinstance(premise, Binary) and premise.operator == "==":
        for term, value in ((premise.left, premise.right), (premise.right, premise.left)):
            if value in _EMPTY or number(value):
                return term, number(value) or "0"
    return bound(premise)


def is_self_evident(expression: Expression) -> bool:
    match expression:
        case nodes.Quantifier(kind="forall", body=body):
            return is_self_evident(body)
        case Binary(operator, left, right):
            return operator in _REFLEXIVE and left == right
    return expression == nodes.TRUE


def is_congruence(expression: Expression) -> bool:
    """Return whether it is `F(a) == F(b)`. With F hidden, that holds only if a and b are equal."""
    match expression:
        case Binary("==" | "<==>", nodes.Call() as left, nodes.Call() as right):
            return _called(left) == _called(right) and left != right
    return False


def is_case_analysis(expression: Expression) -> bool:
    match expression:
        case Binary("||", _, _) | nodes.Unary("!", Binary("&&", _, _)):
            return True
        case Binary("in", _, nodes.Display()):
            return True
    return any(isinstance(p, nodes.Member) and p.name.endswith("?") for p in walk(expression))


def is_sign_of_a_value(expression: Expression) -> bool:
    """Return whether it says at most `x >= 0`, of a variable, field, element, size or call."""
    found = bound(expression)
    if found is None or not isinstance(expression, Binary):
        return False
    term, limit = found
    is_value = isinstance(term, _VALUES)
    is_low = limit.startswith("-") or (limit == "0" and expression.operator.endswith("="))
    return is_value and is_low and is_lower_bound(expression)


def is_lower_bound(comparison: Binary) -> bool:
    return comparison.operator.startswith(">") == (number(comparison.right) is not None)


def has_arithmetic(expression: Expression) -> bool:
    return any(isinstance(p, Binary) and p.operator in _ARITHMETIC for p in walk(expression))


def is_quantified(expression: Expression) -> bool:
    return any(isinstance(part, nodes.Quantifier) for part in walk(expression))


def under_forall(statements: Iterable[Expression]) -> list[Expression]:
    """Return the statements, each `forall` replaced by what it says of one of its cases."""
    found: list[Expression] = []
    for statement in statements:
        match statement:
            case nodes.Quantifier("forall", body=Binary("==>", _, said) | said):
                found += under_forall(parts([said]))
            case _:
                found.append(statement)
    return found


_EMPTY = (nodes.Display("seq"), nodes.Display("set"), nodes.MapDisplay("map"))


def _has_a_value(declaration: Declaration) -> bool:
    return declaration.kind is DeclarationKind.CONST and not is_undefined_constant(declaration)


def _called(call: nodes.Call) -> str:
    return call.callee.name if isinstance(call.callee, nodes.Member) else show(call.callee)


def _is_absurd(expression: Expression) -> bool:
    """Return whether it is `false`, or a stand-in for it such as `0 == 1`."""
    return not free_variables(expression) and not is_self_evident(expression)


def _plain_bindings(let: nodes.Let) -> dict[str, Expression]:
    names = [p.name for p in let.patterns if isinstance(p, nodes.Variable)]
    is_plain = let.operator == ":=" and len(names) == len(let.patterns) == len(let.values)
    return dict(zip(names, let.values, strict=True)) if is_plain else {}
