"""Find what a callable promises and demands through its types alone.

`function Offer(): Quote` has no `ensures`, and still guarantees that `discount: Percent` is at most
100. A parameter's type is a precondition in the same way.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lemmabot.analysis.contracts import ComparableContract, has_receiver
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import Types, ValueType, instantiate
from lemmabot.dafny.syntax.signatures import Formal

SIGNATURE = ""
"""Stands for the callable's own signature, among the labels of types."""


@dataclass(frozen=True)
class _Typed:
    """A type, as one commit reads it."""

    side: ComparableContract
    type: ValueType

    @property
    def types(self) -> Types:
        return self.side.analysis.types

    @property
    def base(self) -> ValueType:
        return self.types.base(self.type)

    @property
    def labels(self) -> list[str]:
        return [self.side.prints.label(t.symbol) for t in self.types.layers(self.type) if t.symbol]

    @property
    def constraints(self) -> set[str]:
        """`nat`, a bit width, and the labels of its subset types and newtypes."""
        layers = self.types.layers(self.type)
        declared = (t.symbol for t in layers if t.symbol)
        constrained = (s for s in declared if self.types.signature(s).constraint)
        built_in = (t.name for t in layers if t.name == "nat" or t.name[:2] == "bv")
        return {*built_in, *map(self.side.prints.label, constrained)}

    @property
    def head(self) -> str:
        base = self.base
        if base.symbol:
            return self.side.prints.label(base.symbol)
        return "T" if base.is_parameter else base.name.removesuffix("?").replace("nat", "int")

    @property
    def arguments(self) -> list["_Typed"]:
        return [_Typed(self.side, argument) for argument in self.base.arguments]

    @property
    def fields(self) -> dict[tuple[str, str], "_Typed"]:
        if (datatype := self.base.symbol) is None:
            return {}
        given, part = self.types.instantiation(self.base), self.side.prints.renaming.part
        return {
            (
                part(datatype.declaration, case.name),
                part(datatype.declaration, field.name or str(at)),
            ): _Typed(self.side, instantiate(self.types.read(field.type, datatype), given))
            for case in self.types.signature(datatype).constructors
            for at, field in enumerate(case.fields)
        }

    def is_constrained(self) -> bool:
        return bool(self.constraints) or any(each.is_constrained() for each in self.arguments)

    def is_like(self, other: "_Typed") -> bool:
        """Return whether the two differ in constraints and nullability at most."""
        pairs = zip(self.arguments, other.arguments, strict=False)
        return self.head == other.head and all(mine.is_like(theirs) for mine, theirs in pairs)


def types_at_stake(
    old: ComparableContract, new: ComparableContract, parameters: Sequence[tuple[Formal, Formal]]
) -> set[str]:
    """Return the labels of the types in which an edit can weaken a result or narrow an input."""
    found: set[str] = set()
    for before, after in paired_results(old, new):
        held = _read(old, before)
        if after:
            found.update(_at_stake(held, _read(new, after), SIGNATURE, set(), is_result=True))
        elif old.declaration.kind.is_callable and held.is_constrained():
            found.add(SIGNATURE)
    inputs = [(_read(new, after), _read(old, before)) for before, after in parameters]
    if has_receiver(old.declaration) and has_receiver(new.declaration):
        inputs.append((_receiver(new), _receiver(old)))
    for demanded, given in inputs:
        found.update(_at_stake(demanded, given, SIGNATURE, set(), is_result=False))
    return found


def are_alike(
    old: ComparableContract, new: ComparableContract, pairs: Iterable[tuple[Formal, Formal]]
) -> bool:
    """Return whether each pair has the same type, but for constraints and nullability."""
    return all(_read(old, before).is_like(_read(new, after)) for before, after in pairs)


def paired_results(
    old: ComparableContract, new: ComparableContract
) -> list[tuple[Formal, Formal | None]]:
    """Pair them by position, or by name if one came or went. A field is its own result."""
    before, after = ((*side.syntax.results, *side.syntax.fields) for side in (old, new))
    named = {formal.name: formal for formal in after}
    return [
        (formal, after[at] if len(before) == len(after) else named.get(formal.name))
        for at, formal in enumerate(before)
    ]


def _at_stake(
    held: _Typed, other: _Typed, holder: str, seen: set[object], *, is_result: bool
) -> Iterator[str]:
    """Yield the constraints of `held`, and the declaration in which `other` lacks one of them."""
    if (key := (holder, held.type.name, other.type.name, held.head, other.head)) in seen:
        return
    is_same_kind = held.head == other.head or bool(held.fields.keys() & other.fields.keys())
    if is_same_kind or is_result:
        yield from held.constraints
        is_nullable = other.base.name.endswith("?") and not held.base.name.endswith("?")
        is_dropped = held.constraints - other.constraints or (is_same_kind and is_nullable)
        if is_dropped or (not is_same_kind and held.is_constrained()):
            yield from (holder, *held.labels, *other.labels)
    if not is_same_kind:
        return
    for mine, theirs in zip(held.arguments, other.arguments, strict=False):
        yield from _at_stake(mine, theirs, holder, seen, is_result=is_result)
    if fields := held.fields:
        seen.add(key)
        inside = held.head if held.head == other.head else holder
        for name, theirs in other.fields.items():
            if name in fields:
                yield from _at_stake(fields[name], theirs, inside, seen, is_result=is_result)


def _read(side: ComparableContract, formal: Formal) -> _Typed:
    return _Typed(side, side.analysis.types.read(formal.type, side.symbol))


def _receiver(side: ComparableContract) -> _Typed:
    found = side.analysis.names
    owner: Symbol = found.table.owner(side.symbol) or side.symbol
    return _Typed(side, found.types.itself(owner))
