"""Find small inputs that meet a precondition: then it is no contradiction.

Most preconditions are that simple, and asking Dafny about each would double the cost of a check.
Whatever is not understood here is left to Dafny.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, product
from typing import Any

from lemmabot.dafny.source.declarations import Parameter
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import walk

_MOST_TRIES = 3000
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}


class _Unknown(Exception):
    """The expression has no value here, or is beyond this module."""


def has_witness(parameters: Sequence[Parameter], conditions: Sequence[nodes.Expression]) -> bool:
    used = {name for condition in conditions for name in free_variables(condition)}
    literals = [part for condition in conditions for part in walk(condition)]
    bounds = {_value(part, {}) for part in literals if _is_integer_literal(part)}
    numbers = sorted({0, 1, 2, -1, *(n + step for n in bounds for step in (-1, 0, 1))}, key=abs)
    samples = {p.name: _samples(p.type, numbers) for p in parameters if p.name in used}
    for values in islice(product(*samples.values()), _MOST_TRIES):
        inputs = dict(zip(samples, values, strict=True))
        try:
            if all(_value(condition, inputs) is True for condition in conditions):
                return True
        except _Unknown:
            continue
    return False


def _is_integer_literal(node: nodes.Node) -> bool:
    return (
        isinstance(node, nodes.Literal)
        and node.kind is nodes.LiteralKind.INT
        and len(node.text) < 40
    )


def _samples(type_text: str, numbers: Sequence[int]) -> Sequence[object]:
    """A sequence or an array is a range, of which only the length can be asked."""
    name = type_text.partition("<")[0].strip()
    naturals = [number for number in numbers if number >= 0]
    if name in ("seq", "string", "array"):
        return [range(length) for length in naturals if length < 2**31]
    return {"int": numbers, "nat": naturals, "bool": (False, True)}.get(name, ())


def _value(node: nodes.Node, inputs: Mapping[str, object]) -> Any:
    match node:
        case nodes.Literal(nodes.LiteralKind.BOOL, text):
            return text == "true"
        case nodes.Literal(_, text) if _is_integer_literal(node):
            return int(text, 16 if text.startswith("0x") else 10)
        case nodes.Name(name) if name in inputs:
            return inputs[name]
        case nodes.Cardinality(nodes.Name(name)) | nodes.Member(nodes.Name(name), "Length"):
            if isinstance(collection := inputs.get(name), range):
                return len(collection)
        case nodes.Unary(sign, operand):
            value = _scalar(operand, inputs)
            return not value if sign == "!" else -value
        case nodes.Chain(operands, operators):
            steps = zip(operators, operands, operands[1:], strict=False)
            return all(_value(nodes.Binary(*step), inputs) for step in steps)
        case nodes.Binary(symbol, left, right):
            return _binary(symbol, _scalar(left, inputs), lambda: _scalar(right, inputs))
        case nodes.Quantifier("forall") if _ranges_over_nothing(node, inputs):
            return True
    raise _Unknown


def _ranges_over_nothing(quantifier: nodes.Quantifier, inputs: Mapping[str, object]) -> bool:
    """As `forall i :: 0 <= i < |s| ==> ...` does when `s` is empty."""
    guard, body = quantifier.range, quantifier.body
    if guard is None and isinstance(body, nodes.Binary) and body.operator == "==>":
        guard = body.left
    if not isinstance(guard, nodes.Chain) or not set(guard.operators) <= {"<", "<="}:
        return False
    bound = {variable.name for variable in quantifier.variables}
    outer = {name: value for name, value in inputs.items() if name not in bound}
    low, high = _scalar(guard.operands[0], outer), _scalar(guard.operands[-1], outer)
    return low > high or (low == high and "<" in guard.operators)


def _scalar(node: nodes.Node, inputs: Mapping[str, object]) -> int:
    value = _value(node, inputs)
    if not isinstance(value, int):
        raise _Unknown
    return value


def _binary(symbol: str, left: int, right: Callable[[], int]) -> int:
    match symbol:
        case "&&":
            return left and right()
        case "||":
            return left or right()
        case "==>":
            return not left or right()
        case "==" | "<==>" | "!=":
            return (left == right()) != (symbol == "!=")
        case "/" | "%" if right() > 0:  # Python rounds as Dafny does only for these
            return left // right() if symbol == "/" else left % right()
    if function := _COMPARISONS.get(symbol) or _ARITHMETIC.get(symbol):
        return function(left, right())
    raise _Unknown
