"""The one table of small values of a type, and small inputs for a contract."""

import random
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, count, islice, permutations, product, zip_longest
from math import prod
from typing import TypeVar

from lemmabot.analysis.contracts import Contract, has_receiver
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import INT, ValueType
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.parser import ParseError, parse_expression
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import children, conjuncts, last_name, walk
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.interpreter.operations import LARGEST, bit_width, read_literal
from lemmabot.evaluate.values import (
    TUPLE,
    Array,
    Bits,
    Char,
    Data,
    Function,
    InfiniteSet,
    Instance,
    Map,
    Multiset,
    String,
    Unknown,
    Value,
)

Item = TypeVar("Item")

MOST = 40
"""Values of one type."""
_DEEPEST = 4
_LONGEST_NESTED = 17
_INTEGERS = (0, 1, 2, -1, 3, 5, -2, 4, 7, 10, -5)
_REALS = tuple(map(Fraction, ("0", "1", "-1", "1/2", "2", "5/2", "-3/2")))
_CHARS = "abA0 z"
# Sequences, as positions in the list of their elements' values: sorted or not, with repeats or not.
_SHAPES = (
    *("", "0", "1", "01", "10", "00", "2", "12", "21", "11", "012", "210", "120", "101", "3"),
    *("13", "31", "001", "011", "110", "102", "213", "4", "24", "42", "1021", "0124", "4210"),
    *("2415", "1212", "33", "30142"),
)
_WITNESS_STEPS = 60_000
_WRAPPERS = ("Ok", "Some", "Success")


class Samples:
    """Small values, plainest first, each known to meet the constraints of its type.

    A type parameter is read as `int`. Literals in `hints` add their own values and neighbours,
    and collections of those lengths. `numbers` add only values.
    """

    def __init__(
        self, evaluator: Evaluator, hints: Iterable[nodes.Node] = (), numbers: Sequence[int] = ()
    ) -> None:
        self.evaluator, self._numbers = evaluator, numbers
        self._hints = _literals(hints)
        self._known: dict[tuple[ValueType, int], list[Value]] = {}

    def of(self, type_: ValueType, depth: int = 0) -> list[Value]:
        """Empty for a type that is abstract, or has no small values."""
        if (type_, depth) not in self._known:
            try:
                found = self._values(type_, depth, self._hints) if depth <= _DEEPEST else ()
                self._known[type_, depth] = list(islice(_distinct(found), MOST))
            except Unknown:
                self._known[type_, depth] = []
        return self._known[type_, depth]

    def assignments(self, types: Mapping[str, ValueType]) -> Iterator[dict[str, Value]]:
        """Yield values for several variables. No two of them are the same array or object."""
        for values in combinations([self.of(type_) for type_ in types.values()]):
            yield dict(zip(types, map(unshared, values), strict=True))

    def _values(self, type_: ValueType, depth: int, hints: Sequence[Value]) -> Iterable[Value]:
        definitions = self.evaluator.definitions
        if synonym := definitions.synonym(type_):
            more = _literals([synonym.constraint] if synonym.constraint else [])
            found = self._values(synonym.base, depth, [*hints, *more])
            return (v for v in islice(found, 20 * MOST) if self.evaluator.admits(type_, v))
        if variants := definitions.variants(type_):
            return _interleaved(
                [Data(variant, fields) for fields in self._rows(types, depth)]
                for variant, types in sorted(variants, key=lambda pair: bool(pair[1]))
            )
        if type_.name.endswith("?"):
            return [*self.of(replace(type_, name=type_.name[:-1]), depth), None]
        if type_.symbol:
            return self._instances(type_, depth) if type_.symbol.kind == "class" else ()
        if type_.name == "tuple":
            return (Data(TUPLE, row) for row in self._rows(type_.arguments, depth))
        if type_.name == "arrow":
            return self._functions(type_, depth)
        if type_.name == "string":
            return self._collections(ValueType("seq", (ValueType("char"),)), depth, hints)
        if type_.arguments:
            return self._collections(type_, depth, hints)
        return _scalars("int" if type_.is_parameter else type_.name, [*hints, *self._numbers])

    def _rows(self, types: Sequence[ValueType], depth: int) -> Iterator[tuple[Value, ...]]:
        return islice(combinations([self.of(type_, depth + 1) for type_ in types]), 4 * MOST)

    def _collections(self, type_: ValueType, depth: int, hints: Sequence[Value]) -> Iterable[Value]:
        name, element = type_.name, type_.arguments[0]
        items = self.of(element, depth + 1)
        rows = [tuple(items[int(at) % len(items)] for at in shape) for shape in _SHAPES if items]
        lengths = [n for n in _near(hints) if 3 < n <= (_LONGEST_NESTED if depth else LARGEST)]
        hinted: list[tuple[Value, ...]] = [(item,) for item in items if item in hints]
        hinted += [tuple(items[at % len(items)] for at in range(n)) for n in lengths if items]
        is_text = self.evaluator.definitions.base(element).name == "char"
        hinted = [hint for hint in hints if is_text and isinstance(hint, String)] + hinted
        rows = [(), *rows[:14], *hinted[:8], *rows[14:]]
        match name:
            case "seq":
                return map(String, rows) if is_text else rows
            case "set" | "iset":
                return map(frozenset if name == "set" else InfiniteSet, rows)
            case "multiset":
                return map(Multiset.of, rows)
            case "array":
                return [Array.of(row, element.text) for row in _distinct(rows)]
            case "array2":
                shapes = {0: (0, 0), 1: (1, 1), 2: (1, 2), 3: (3, 1), 4: (2, 2)}
                return [Array(r, shapes[len(r)], element.text) for r in rows if len(r) in shapes]
            case "map" | "imap":
                keys = list(_distinct(tuple(dict.fromkeys(row)) for row in rows))
                values = self.of(type_.arguments[-1], depth + 1)
                choices: list[Sequence[Value]] = [keys, range(len(values))]
                pairs = islice(combinations(choices), 4 * MOST)
                maps = (dict(zip(row, [*values[at:], *values], strict=False)) for row, at in pairs)
                return (Map(entries, name) for entries in chain([{}], maps))
        return ()

    def _instances(self, type_: ValueType, depth: int) -> Iterator[Value]:
        fields = dict(self.evaluator.definitions.fields(type_))
        footprints = [name for name, held in fields.items() if held.text == "set<object>"]
        for row in self._rows(list(fields.values()), depth):
            contents = dict(zip(fields, row, strict=True)) | dict.fromkeys(footprints, _FOOTPRINT)
            yield unshared(Instance(type_.name, contents, type_.symbol))

    def _functions(self, type_: ValueType, depth: int) -> Iterator[Value]:
        *parameters, result = type_.arguments
        names = [f"x{at}" for at in range(len(parameters))]
        bodies = [name for name, given in zip(names, parameters, strict=True) if given == result]
        bodies += map(self.evaluator.literal, self.of(result, depth + 1)[:2])
        if parameters and self.of(parameters[0], depth + 1) == self.of(INT, depth + 1):
            other = names[1] if parameters[1:2] == parameters[:1] else "1"
            bodies += {"bool": [f"x0 <= {other}"], "int": [f"x0 + {other}"]}.get(result.name, [])
        for body in bodies:
            text = f"({', '.join(names)}) => {body}"
            yield Function(self.evaluator.value(parse_expression(text), {}).apply, text)


class _Footprint(frozenset[Value]):
    """A `Repr`: the object itself and what its fields refer to."""


_FOOTPRINT = _Footprint()


def unshared(value: Value) -> Value:
    """Copy an array or an object, so that it is equal to no other."""
    if isinstance(value, Array):
        return replace(value)
    if not isinstance(value, Instance):
        return value
    contents = {name: unshared(inner) for name, inner in value.contents.items()}
    copy = replace(value, contents=contents)
    held = [inner for inner in contents.values() if isinstance(inner, Array | Instance)]
    for name in [name for name, inner in contents.items() if isinstance(inner, _Footprint)]:
        contents[name] = _Footprint([copy, *held])
    return copy


def _scalars(name: str, hints: Sequence[Value]) -> Iterable[Value]:
    integers = [*_INTEGERS[:6], *_near(hints)[:21], *_INTEGERS[6:]]
    if width := bit_width(name):
        return [Bits(width, number % (1 << width)) for number in integers]
    characters = [hint for hint in hints if isinstance(hint, Char)]
    table: dict[str, Iterable[Value]] = {
        "bool": (False, True),
        "int": integers,
        "nat": [number for number in integers if number >= 0],
        "real": [*_REALS, *(h + d for h in hints if isinstance(h, Fraction) for d in (0, 1, -1))],
        "char": [*String.of(_CHARS[:2]), *characters, *String.of(_CHARS[2:])],
    }
    return table.get(name, ())


def _near(hints: Sequence[Value]) -> list[int]:
    numbers = (hint + step for hint in hints if type(hint) is int for step in (0, 1, -1))
    return list(_distinct(number for number in numbers if number not in _INTEGERS[:5]))


def _literals(trees: Iterable[nodes.Node]) -> list[Value]:
    found = []
    for node in (node for tree in trees for node in walk(tree)):
        match node:
            case nodes.Literal(kind, text) if len(text) < 80 and (
                kind != "real" or "e" not in text
            ):
                found.append(read_literal(kind, text))
            case nodes.Unary("-", nodes.Literal(nodes.LiteralKind.INT, text)) if len(text) < 80:
                found.append(-read_literal(nodes.LiteralKind.INT, text))
    return [value for value in found if not isinstance(value, bool)]


def _distinct(values: Iterable[Item]) -> Iterator[Item]:
    seen = set()
    for value in values:
        if value not in seen:
            seen.add(value)
            yield value


def _interleaved(lists: Iterable[Iterable[Item]]) -> Iterator[Item]:
    return (item for row in zip_longest(*lists) for item in row if item is not None)


def combinations(choices: Sequence[Sequence[Item]]) -> Iterator[tuple[Item, ...]]:
    """Yield every combination once: the plainest first, then mixed with seeded random ones."""
    sizes = [len(choice) for choice in choices]
    chance = random.Random(0)
    plain = _distinct(
        row
        for top in range(max(sizes, default=1))
        for row in product(*(range(min(size, top + 1)) for size in sizes))
    )
    drawn = (tuple(map(chance.randrange, sizes)) for _ in count())
    rows = chain(islice(plain, 32), chain.from_iterable(zip(plain, drawn, strict=False)))
    for row in islice(_distinct(rows), min(prod(sizes), 1 << 30)):
        yield tuple(choice[at] for choice, at in zip(choices, row, strict=True))


def input_types(contract: Contract, evaluator: Evaluator) -> dict[str, ValueType]:
    """Return the types of a declaration's parameters, after that of `this` if it has one."""
    types = {parameter.name: evaluator.type(parameter.type) for parameter in contract.parameters}
    owner = contract.declaration.parent
    if owner and has_receiver(contract.declaration) and contract.declaration.kind != "constructor":
        return {"this": evaluator.definitions.types.itself(Symbol.of(owner)), **types}
    return types


def valid_inputs(
    contract: Contract,
    samples: Samples,
    steps: int = 300_000,
    others: Iterable[dict[str, Value]] = (),
    *,
    is_for_dafny: bool = False,
    is_partial: bool = False,
) -> Iterator[dict[str, Value]]:
    """Yield small inputs that are known to meet the precondition, until the steps are spent.

    Steps that the caller takes with the same evaluator count too. `others` take turns with the
    samples. Where Dafny is to confirm an input, it need only seem to meet the precondition.
    A partial input leaves out what has no samples, such as an object of a trait.
    """
    evaluator = samples.evaluator
    try:
        requires, types = contract.expressions("requires"), input_types(contract, evaluator)
    except ParseError:
        return
    types = {name: type_ for name, type_ in types.items() if not is_partial or samples.of(type_)}
    last = evaluator.steps + steps
    defined = dict(_defined_inputs(requires, types.keys()))
    free = {name: type_ for name, type_ in types.items() if name not in defined}
    for tried, chosen in enumerate(_interleaved([samples.assignments(free), others])):
        if evaluator.steps + 10 * tried > last:
            return
        with suppress(Unknown):
            for name, (term, is_wrapped) in defined.items():
                value = evaluator.value(term, chosen)
                fields = value.fields if isinstance(value, Data) else ()
                chosen[name] = fields[0] if is_wrapped and fields else value
            inputs = {name: chosen[name] for name in types}
            unchecked = {name: types[name] for name in defined}
            if is_valid(evaluator, requires, unchecked, inputs, is_for_dafny=is_for_dafny):
                yield inputs


def is_valid(
    evaluator: Evaluator,
    requires: Sequence[nodes.Expression],
    types: Mapping[str, ValueType],
    inputs: Mapping[str, Value],
    *,
    is_for_dafny: bool = False,
) -> bool:
    """Return whether inputs meet the preconditions, and those in `types` their types."""
    holds = evaluator.seems_to_hold if is_for_dafny else evaluator.holds
    is_typed = all(evaluator.admits(type_, inputs[name]) for name, type_ in types.items())
    return is_typed and all(holds(condition, inputs) for condition in requires)


def _defined_inputs(
    requires: Sequence[nodes.Expression], names: Collection[str]
) -> Iterator[tuple[str, tuple[nodes.Expression, bool]]]:
    """Yield each `x` of `x == F(…)` or `F(…) == Ok(x)`, which chance would hardly ever meet."""
    used: set[str] = set()
    for clause in (part for each in requires for part in conjuncts(each)):
        is_equation = isinstance(clause, nodes.Binary) and clause.operator == "=="
        for side, term in permutations(children(clause)) if is_equation else ():
            match side:
                case nodes.Name(name):
                    is_wrapped = False
                case nodes.Call(wrapper, (nodes.Name(name), *_)) if last_name(wrapper) in _WRAPPERS:
                    is_wrapped = True
                case _:
                    continue
            taken = used | free_variables(term)
            if isinstance(term, nodes.Call) and name in names and name not in taken:
                used = taken | {name}
                yield name, (term, is_wrapped)


def has_witness(contract: Contract) -> bool:
    """Return whether small inputs meet the precondition, which is then no contradiction.

    Most preconditions are that simple, and asking Dafny about each would double a check's cost.
    A parameter that no precondition mentions is not looked at, so its type may be empty.
    """
    evaluator = Evaluator(contract.program, contract.declaration, fuel=_WITNESS_STEPS // 3)
    try:
        requires, types = contract.expressions("requires"), input_types(contract, evaluator)
    except ParseError:
        return False
    used = {name for condition in requires for name in free_variables(condition)}
    needed = {name: t for name, t in types.items() if name in used or (name == "this" and used)}
    samples = Samples(evaluator, requires)
    needed = {name: t for name, t in needed.items() if name != "this" or samples.of(t)}
    for tried, inputs in enumerate(samples.assignments(needed)):
        if evaluator.steps + 10 * tried > _WITNESS_STEPS:
            break
        if is_valid(evaluator, requires, {}, inputs):
            return True
    return False
