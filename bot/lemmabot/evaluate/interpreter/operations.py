"""Dafny's literals, operators and built-in members on concrete values."""

import operator
import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from math import floor
from typing import Any

from lemmabot.dafny.syntax.nodes import LiteralKind
from lemmabot.evaluate.values import (
    ESCAPES,
    TUPLE,
    Array,
    Bits,
    Char,
    Data,
    Function,
    Map,
    Multiset,
    OutOfFuel,
    String,
    Undefined,
    Unknown,
    Value,
)

LARGEST = 4096
"""The most members of a collection, and the most bits of a number."""

_Operator = Callable[[Any, Any], Value]
_ESCAPE = re.compile(r"\\(?:U\{([0-9a-fA-F_]+)\}|u([0-9a-fA-F]{4})|(.))")


@lru_cache(maxsize=4096)
def read_literal(kind: LiteralKind, text: str) -> Value:
    if len(text) > LARGEST:
        raise OutOfFuel("a literal is too long")
    match kind:
        case LiteralKind.BOOL:
            return text == "true"
        case LiteralKind.INT:
            return int(text, 16 if "0x" in text else 10)
        case LiteralKind.REAL if "e" not in text:
            return Fraction(text.replace("_", ""))
        case LiteralKind.STRING if text.startswith("@"):
            return String.of(text[2:-1].replace('""', '"'))
        case LiteralKind.STRING:
            return String.of(_ESCAPE.sub(_unescape, text[1:-1]))
        case LiteralKind.CHAR:
            return String.of(_ESCAPE.sub(_unescape, text[1:-1]))[0]
        case LiteralKind.NULL:
            return None
    raise Unknown(f"the literal {text}")


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2]
    return chr(int(code, 16)) if code else ESCAPES.get(match[3], match[3])


def _modulo(left: int, right: int) -> int:
    """Return Dafny's remainder, which is never negative."""
    if right == 0:
        raise Undefined("division by zero")
    return left % abs(right)


def _divide_reals(left: Fraction, right: Fraction) -> Fraction:
    if right == 0:
        raise Undefined("division by zero")
    return left / right


def _multiply(left: int | Fraction, right: int | Fraction) -> int | Fraction:
    product = left * right
    if (product.numerator * product.denominator).bit_length() > LARGEST:
        raise OutOfFuel("a number is too large")
    return product


def _join(left: tuple[Value, ...], right: tuple[Value, ...]) -> tuple[Value, ...]:
    if len(left) + len(right) > LARGEST:
        raise OutOfFuel("a sequence is too long")
    return left + right


def _char(code: int) -> Char:
    if not 0 <= code <= 0x10FFFF:
        raise Undefined("no character has this code")
    return Char(code)


_ORDER: dict[str, _Operator] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMBERS: dict[str, _Operator] = {**_ORDER, "+": operator.add, "-": operator.sub, "*": _multiply}
_OPERATORS: dict[type, dict[str, _Operator]] = {
    bool: {"<==>": operator.eq},
    int: {**_NUMBERS, "%": _modulo, "/": lambda a, b: (a - _modulo(a, b)) // b},
    Fraction: {**_NUMBERS, "/": _divide_reals},
    Char: {
        **_ORDER,
        "+": lambda a, b: _char(a.code + b.code),
        "-": lambda a, b: _char(a.code - b.code),
    },
    tuple: {
        "+": _join,
        "<=": lambda a, b: a == b[: len(a)],
        "<": lambda a, b: len(a) < len(b) and a == b[: len(a)],
    },
    frozenset: {
        **_ORDER,
        "+": operator.or_,
        "-": operator.sub,
        "*": operator.and_,
        "!!": frozenset.isdisjoint,
    },
    Multiset: {
        **{name: lambda a, b, is_=is_: is_(a.counts, b.counts) for name, is_ in _ORDER.items()},
        "+": lambda a, b: Multiset(a.counts + b.counts),
        "-": lambda a, b: Multiset(a.counts - b.counts),
        "*": lambda a, b: Multiset(a.counts & b.counts),
        "!!": lambda a, b: not a.counts & b.counts,
    },
    Map: {"+": lambda a, b: Map({**a.entries, **b.entries}, a.keyword)},
}
_BITWISE: dict[str, _Operator] = {
    **_OPERATORS[int],
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}


def _sort(value: Value) -> type:
    if isinstance(value, tuple):
        return tuple
    return frozenset if isinstance(value, frozenset) else type(value)


def binary(symbol: str, left: Value, right: Value) -> Value:
    """Apply an operator that evaluates both of its operands."""
    if symbol in ("in", "!in"):
        return (left in members(right)) == (symbol == "in")
    sort, other = _sort(left), _sort(right)
    if symbol in ("==", "!="):
        if sort is Function or (sort is not other and not _comparable(left, right)):
            raise Unknown("these values cannot be compared")
        return (left == right) == (symbol == "==")
    if sort is other and (function := _OPERATORS.get(sort, {}).get(symbol)):
        return function(left, right)
    if Bits in (sort, other) and {sort, other} <= {Bits, int}:
        return _on_bits(symbol, left, right)
    if (sort, symbol, other) == (Map, "-", frozenset):
        return Map({k: v for k, v in left.entries.items() if k not in right}, left.keyword)
    raise Unknown(f"the operator {symbol} on these values")


def _comparable(left: Value, right: Value) -> bool:
    return left is None or right is None or {type(left), type(right)} == {int, Bits}


def _on_bits(symbol: str, left: Bits | int, right: Bits | int) -> Value:
    shifts = symbol in ("<<", ">>")
    typed = left if shifts or isinstance(left, Bits) else right
    if not isinstance(typed, Bits) or symbol not in _BITWISE:
        raise Unknown("the width of a bit vector")
    if shifts and not 0 <= as_int(right) <= typed.width:
        raise Undefined("a shift is out of range")
    result = _BITWISE[symbol](as_int(left), as_int(right))
    return result if symbol in _ORDER else Bits(typed.width, result % (1 << typed.width))


def unary(symbol: str, value: Value) -> Value:
    if isinstance(value, Bits):
        return Bits(value.width, (-value.number - (symbol == "!")) % (1 << value.width))
    if symbol == "!":
        return not truth(value)
    if symbol == "~" or type(value) not in (int, Fraction):
        raise Unknown("not an exact number")
    return -value


def truth(value: Value) -> bool:
    if not isinstance(value, bool):
        raise Unknown("not a boolean")
    return value


def as_int(value: Value) -> int:
    if isinstance(value, Bits):
        return value.number
    if type(value) is not int:
        raise Unknown("not an integer")
    return value


def members(collection: Value) -> Any:
    """Return what `x in collection` ranges over."""
    match collection:
        case tuple() | frozenset():
            return collection
        case Map(entries) | Multiset(entries):
            return entries
    raise Unknown("not a collection")


def size(collection: Value) -> int:
    if isinstance(collection, Multiset):
        return collection.counts.total()
    return len(members(collection))


def select(collection: Value, index: Value) -> Value:
    match collection:
        case tuple():
            return collection[position(index, len(collection))]
        case Multiset(counts):
            return counts[index]
        case Map(entries) if index in entries:
            return entries[index]
        case Map():
            raise Undefined("a key is not in the map")
    raise Unknown("not a collection")


def offset_in(array: Array, indices: Iterable[Value]) -> int:
    """Return where an element lies in an array's contents, which are stored row by row."""
    offset = 0
    for index, length in zip(indices, array.shape, strict=False):
        offset = offset * length + position(index, length)
    return offset


def position(index: Value, length: int) -> int:
    if not 0 <= as_int(index) < length:
        raise Undefined("an index is out of range")
    return as_int(index)


def update(collection: Value, index: Value, value: Value) -> Value:
    match collection:
        case tuple():
            at = position(index, len(collection))
            return (*collection[:at], value, *collection[at + 1 :])
        case Map(entries, keyword):
            return Map({**entries, index: value}, keyword)
        case Multiset(counts) if 0 <= as_int(value) <= LARGEST:
            changed = counts.copy()
            changed[index] = value
            return Multiset(+changed)
    raise Unknown("an update of this value")


def subsequence(sequence: Value, low: Value, high: Value) -> Value:
    """Return a slice. A bound that is None is left out."""
    if not isinstance(sequence, tuple):
        raise Unknown("not a sequence")
    start = 0 if low is None else as_int(low)
    end = len(sequence) if high is None else as_int(high)
    if not 0 <= start <= end <= len(sequence):
        raise Undefined("a slice is out of range")
    return sequence[start:end]


def convert(value: Value, to: str) -> Value:
    """`value as T`, for a built-in type. Other conversions leave the value as it is."""
    number: Value = value.code if isinstance(value, Char) else getattr(value, "number", value)
    if type(number) not in (int, Fraction):
        return value
    if to == "real":
        return Fraction(number)
    if number != floor(number):
        raise Undefined("a real number is not whole")
    if to == "char":
        return _char(int(number))
    if width := bit_width(to):
        if not 0 <= number < 1 << width:
            raise Undefined(f"a number does not fit in {to}")
        return Bits(width, int(number))
    return int(number)


def bit_width(type_name: str) -> int:
    """Return 8 for `bv8`, and 0 for a type that is no bit vector."""
    return int(type_name[2:]) if re.fullmatch(r"bv\d{1,3}", type_name) else 0


def built_in_member(value: Value, name: str) -> Value:
    match value, name:
        case Map(entries), "Keys":
            return frozenset(entries)
        case Map(entries), "Values":
            return frozenset(entries.values())
        case Map(entries), "Items":
            return frozenset(Data(TUPLE, pair) for pair in entries.items())
        case Fraction(), "Floor":
            return floor(value)
        case Array(_, shape), _ if re.fullmatch(r"Length\d?", name):
            return shape[position(int(name[6:] or 0), len(shape))]
        case Data(variant, fields), _ if variant == TUPLE and name.isdigit():
            return select(fields, int(name))
        case None, _:
            raise Undefined("the receiver is null")
    raise Unknown(f"the member {name}")
