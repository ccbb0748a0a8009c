"""Dafny values as hashable Python values, and their spelling as Dafny literals.

| Dafny | Python |
|---|---|
| `bool`, `int`, `real` | `bool`, `int`, `Fraction` |
| `char`, `bv8` | `Char`, `Bits` |
| `seq`, `string`, `set` | `tuple`, `tuple` of `Char`, `frozenset` |
| `multiset`, `map` | `Multiset`, `Map` |
| a datatype, a tuple | `Data` |
| an array, an object, `null` | `Array`, `Instance`, `None` |
| a function | `Function` |
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

Value = Any
"""One of the table above. Dafny has checked the types, so they are not spelled out again."""


class Unknown(Exception):
    """The evaluator cannot tell the value. The message says why."""


class Undefined(Unknown):
    """The term has no value here: an index is out of range, or a precondition is false."""


class Unrefuted(Unknown):
    """A quantifier has no finite range, and no value that was tried decided it."""

    def __init__(self, so_far: bool) -> None:
        super().__init__("a quantifier has no finite range")
        self.so_far = so_far


class OutOfFuel(Unknown):
    """The term takes too many steps."""


@dataclass(frozen=True, order=True, slots=True)
class Char:
    code: int


@dataclass(frozen=True, slots=True, eq=False)
class Bits:
    """A bit vector. It equals the plain number, since a literal does not show its type."""

    width: int
    number: int

    def __eq__(self, other: object) -> bool:
        return self.number == (other.number if isinstance(other, Bits) else other)

    def __hash__(self) -> int:
        return hash(self.number)


class String(tuple[Char, ...]):
    """A sequence that is printed in quotes even when it is empty."""

    @classmethod
    def of(cls, text: str) -> "String":
        return cls(Char(ord(character)) for character in text)


class InfiniteSet(frozenset[Value]):
    """An `iset` that happens to be finite."""


@dataclass(frozen=True, slots=True)
class Multiset:
    counts: Counter[Value]

    @classmethod
    def of(cls, items: Iterable[Value]) -> "Multiset":
        return cls(Counter(items))

    def __hash__(self) -> int:
        return hash(frozenset(self.counts.items()))


@dataclass(frozen=True, slots=True)
class Map:
    entries: Mapping[Value, Value]
    keyword: str = field(default="map", compare=False)

    def __hash__(self) -> int:
        return hash(frozenset(self.entries.items()))


@dataclass(frozen=True, slots=True)
class Variant:
    """One constructor of a datatype."""

    datatype: str
    name: str
    fields: tuple[str, ...] = field(default=(), compare=False)
    owner: Any = field(default=None, compare=False, repr=False)
    """Where the datatype's members are looked up."""


TUPLE = Variant("", "")


@dataclass(frozen=True, slots=True)
class Data:
    variant: Variant
    fields: tuple[Value, ...] = ()


@dataclass(frozen=True, eq=False)
class Array:
    """Equal only to itself. `contents` is its first state, row by row; a `Heap` has later ones."""

    contents: tuple[Value, ...]
    shape: tuple[int, ...]
    element_type: str = "int"
    fresh: bool = False

    @classmethod
    def of(cls, contents: Iterable[Value], element_type: str = "int") -> "Array":
        elements = tuple(contents)
        return cls(elements, (len(elements),), element_type)


@dataclass(frozen=True, eq=False)
class Instance:
    """An object, equal only to itself. `contents` is the first state of its fields."""

    class_name: str
    contents: Mapping[str, Value]
    owner: Any = field(default=None, repr=False)
    """Where the class's members are looked up."""
    fresh: bool = False


Heap = Mapping[Array | Instance, Value]
"""The contents of each array or object that is no longer in its first state."""


@dataclass(frozen=True, eq=False)
class Function:
    apply: Callable[[tuple[Value, ...]], Value]
    text: str = ""
    """Empty if it cannot be written down by itself."""


def parts(value: Value) -> Iterator[Value]:
    """Yield the value and every value inside it. An object may hold itself, so each comes once."""
    seen: set[Array | Instance] = set()

    def visit(part: Value) -> Iterator[Value]:
        if isinstance(part, Array | Instance):
            if part in seen:
                return
            seen.add(part)
        yield part
        for inner in _inside(part):
            yield from visit(inner)

    return visit(value)


def _inside(value: Value) -> Iterable[Value]:
    match value:
        case tuple() | frozenset():
            return value
        case Multiset(counts):
            return counts.elements()
        case Map(entries):
            return (*entries, *entries.values())
        case Data(_, inner) | Array(inner):
            return inner
        case Instance(_, contents):
            return contents.values()
    return ()


def literal(value: Value, spell: Callable[[Variant], str] = lambda variant: variant.name) -> str:
    """Write a value as Dafny text. An array is a `new`, which only a statement can hold.

    Raises `Unknown` for an object, and for a function that has no text.
    """

    def listed(items: Iterable[Value]) -> str:
        return ", ".join(literal(item, spell) for item in items)

    match value:
        case tuple() if isinstance(value, String) or (value and isinstance(value[0], Char)):
            return '"' + "".join(_escaped(character, '"') for character in value) + '"'
        case tuple():
            return f"[{listed(value)}]"
        case frozenset():
            return f"{'iset' * isinstance(value, InfiniteSet)}{{{listed(in_order(value))}}}"
        case Multiset(counts):
            return f"multiset{{{listed(in_order(counts.elements()))}}}"
        case Map(entries, keyword):
            pairs = (f"{listed([key])} := {listed([entries[key]])}" for key in in_order(entries))
            return f"{keyword}[{', '.join(pairs)}]"
        case Data(variant, fields) if variant == TUPLE:
            return f"({listed(fields)})"
        case Data(variant, fields):
            return spell(variant) + (f"({listed(fields)})" if fields else "")
        case Array(contents, (length,), element_type):
            return f"new {element_type}[{length}]" + (f" [{listed(contents)}]" if length else "")
    return _scalar(value)


def in_order(values: Iterable[Value]) -> list[Value]:
    """Sort the members of a set, so that its spelling does not depend on hashing."""
    return sorted(values, key=lambda v: (v, "") if isinstance(v, int | Fraction) else (0, repr(v)))


def _scalar(value: Value) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case int(number) | Bits(_, number):
            return str(number)
        case Fraction():
            decimal = Decimal(value.numerator) / value.denominator
            if decimal != value:
                return f"({value.numerator}.0 / {value.denominator}.0)"
            return f"{decimal:f}" + ".0" * (value.denominator == 1)
        case Char():
            return "'" + _escaped(value, "'") + "'"
        case Function(_, text) if text:
            return text
    raise Unknown("an object, a matrix or a computed function has no literal")


ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\\": "\\", "'": "'", '"': '"'}


def _escaped(character: Char, quote: str) -> str:
    text = chr(character.code)
    if " " <= text <= "~" and text not in (quote, "\\"):
        return text
    letter = next((letter for letter, meant in ESCAPES.items() if meant == text), None)
    return f"\\{letter}" if letter else f"\\U{{{character.code:X}}}"
