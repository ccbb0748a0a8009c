"""Fields and arrays: turn a contract about the heap into one about values.

The new value of each field or array that a method may modify becomes an unknown, and `old(x)`
becomes plain `x`. The other tactics then need not know about the heap. The writes come last,
in an order in which none spoils what another reads.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.types import INT, ValueType
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import TRUE, Call, Cardinality, Expression, Member, Name, Slice
from lemmabot.dafny.syntax.walk import last_name
from lemmabot.tactics.hints.reader import THIS
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.simplify import length_of, simplify
from lemmabot.tactics.logic.terms import conjoin, equal
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.plan import Assign, Branch, Step, Steps, StoreArray, at_every_end
from lemmabot.tactics.plans.problem import Unknown, without_locals
from lemmabot.tactics.plans.scope import Routine
from lemmabot.tactics.plans.unfold import at_call, elaborate
from lemmabot.text import capitalised

ARRAYS = ("array", "array2")


@dataclass(frozen=True)
class Place:
    """A field, or an array whose contents are wanted, and the unknown for its final value."""

    location: Expression
    unknown: Unknown
    is_array: bool = False
    width: Unknown | None = None
    """The second length of an `array2`, whose contents are a sequence of rows."""

    def write(self, context: Context) -> Step:
        if not self.is_array:
            return Assign((self.location,), (self.unknown.term,))
        element = None if self.unknown.before else context.argument(context.type_of(self.location))
        return StoreArray(self.location, self.unknown.term, element)


def places_of(context: Context, target: Routine) -> list[Place]:
    arrays = [
        Name(name) for name, type_ in target.results.items() if context.scope.kind(type_) in ARRAYS
    ]
    wanted: list[tuple[Expression, bool]] = [(array, False) for array in arrays]
    if target.declaration.kind is DeclarationKind.CONSTRUCTOR:
        wanted += [(field, False) for field in _fields(context, THIS, initial=True)]
    elif not target.declaration.kind.is_function:
        frames = (elaborate(context, frame) for frame in target.frame)
        wanted += [(place, True) for frame in frames for place in _framed(context, frame)]
    places = []
    for location, exists in terms.unique(wanted):
        type_ = context.type_of(location)
        is_array = context.scope.kind(type_) in ARRAYS
        base = last_name(location) or "row"
        name = context.fresh("items" if location in arrays else f"new{capitalised(base)}")
        type_ = ValueType("seq", (context.argument(type_),)) if is_array else type_
        before = (Slice(location) if is_array else location) if exists else None
        place = Place(location, Unknown(name, type_, True, before), is_array)
        places.append(
            _as_matrix(context, place) if context.kind_of(location) == "array2" else place
        )
        context = context.declare(name, type_)
    return places


def _as_matrix(context: Context, place: Place) -> Place:
    rows = replace(place.unknown, type=ValueType("seq", (place.unknown.type,)))
    if rows.before:
        row, column = (Name(context.fresh(name)) for name in ("rowIndex", "columnIndex"))
        cell = nodes.Index(place.location, (row, column))
        cells = terms.tabulation(Member(place.location, "Length1"), column.name, cell)
        before = terms.tabulation(Member(place.location, "Length0"), row.name, cells)
        return replace(place, unknown=replace(rows, before=before))
    return replace(place, unknown=rows, width=Unknown(f"{rows.name}Width", INT, local=True))


def unknowns_of(places: Sequence[Place]) -> list[Unknown]:
    return [unknown for place in places for unknown in (place.width, place.unknown) if unknown]


def _framed(context: Context, frame: Expression) -> Iterator[Expression]:
    if isinstance(frame, nodes.FieldFrame):
        yield _field_of(context, frame.owner or THIS, frame.name)
    elif isinstance(frame, nodes.Display):
        yield from (place for item in frame.items for place in _framed(context, item))
    elif context.kind_of(frame) in ARRAYS:
        yield frame
    elif context.kind_of(frame) == "set":
        # A set of objects is, by convention, this object and its arrays.
        yield from _fields(context, THIS)
    else:
        yield from (f for f in _fields(context, frame) if context.kind_of(f) not in ARRAYS)


def _fields(context: Context, owner: Expression, *, initial: bool = False) -> Iterator[Expression]:
    scope = context.scope
    holder = scope.target.parent
    if owner != THIS:
        symbol = scope.base(context.type_of(owner)).symbol
        holder = symbol.declaration if symbol else None
    for field in scope.fields_of(holder):
        if field.mutable or (initial and not field.defined):
            yield _field_of(context, owner, field.name)


def _field_of(context: Context, owner: Expression, name: str) -> Expression:
    is_plain = owner == THIS and name not in context.variables
    return Name(name) if is_plain else Member(owner, name)


def about_values(context: Context, places: Sequence[Place], formula: Expression) -> Expression:
    """Restate a postcondition in terms of the unknowns and of the state before the call."""
    scope = context.scope
    by_location = {place.location: place for place in places}

    def change(node: Expression) -> Expression | None:
        match node:
            case nodes.Old(value):
                return value
            case nodes.Builtin("fresh" | "allocated"):
                return TRUE
            case nodes.Builtin("unchanged", frames):
                kept = (by_location.get(each) for f in frames for each in _framed(context, f))
                return conjoin(
                    equal(p.unknown.term, p.unknown.before or p.location) for p in kept if p
                )
            case Member(array, name) if (place := by_location.get(array)) and place.is_array:
                if place.width and name == "Length1":
                    return place.width.term
                return node if place.unknown.before else Cardinality(place.unknown.term)
            case nodes.Index(array, (row, column)) if place := by_location.get(array):
                return terms.transform(terms.at(terms.at(place.unknown.term, row), column), change)
            case Slice(array, None, None) if (place := by_location.get(array)) and place.is_array:
                return place.unknown.term
            case nodes.Binary("==" | "!=" as operator, left, right) if _is_array(by_location, left):
                # Which array it is, as opposed to what it holds, is for the frame to settle.
                is_null = getattr(right, "kind", "") == "null"
                return TRUE if is_null or operator == "!=" or right == nodes.Old(left) else None
            case Call() if (function := scope.called(node)) and function.body:
                reads_places = function.frame or any(
                    _is_array(by_location, a) for a in node.arguments
                )
                if reads_places and places and not function.is_recursive:
                    return terms.transform(at_call(scope, function, node, function.body), change)
        return by_location[node].unknown.term if node in by_location else None

    return simplify(terms.transform(formula, change))


def _is_array(by_location: dict[Expression, Place], expression: Expression) -> bool:
    return expression in by_location and by_location[expression].is_array


def fixed_lengths(context: Context, places: Sequence[Place]) -> Iterator[Expression]:
    for place in (each for each in places if each.is_array):
        contents, before = place.unknown.term, place.unknown.before
        if before:
            yield equal(Cardinality(contents), length_of(before))
        if context.kind_of(place.location) == "array2":
            row = Name(context.fresh("rowIndex"))
            width = place.width.term if place.width else Member(place.location, "Length1")
            inside = terms.within(terms.ZERO, row, Cardinality(contents))
            yield terms.for_all(
                [row.name], inside, equal(Cardinality(terms.at(contents, row)), width)
            )


def with_writes(context: Context, places: Sequence[Place], steps: Steps) -> Steps:
    writes = tuple(place.write(context) for place in places)
    steps = without_locals(at_every_end(steps, writes), unknowns_of(places))
    return _ordered(steps, {place.location for place in places})


def _ordered(steps: Steps, locations: set[Expression]) -> Steps:
    if steps and isinstance(last := steps[-1], Branch):
        arms = _ordered(last.then, locations), _ordered(last.otherwise, locations)
        return (*steps[:-1], replace(last, then=arms[0], otherwise=arms[1]))
    writes = {w[0]: (step, w[1]) for step in steps if (w := _written(step)) and w[0] in locations}
    ordered = [step for step in steps if not (w := _written(step)) or w[0] not in locations]
    waiting = {at: write for at, write in writes.items() if write[1] not in (at, Slice(at))}
    while waiting:
        reads = {at: write[1] for at, write in waiting.items()}
        unread = (
            a for a in reads if not any(a != b and terms.contains(reads[b], a) for b in reads)
        )
        if (location := next(unread, None)) is None:
            return (*ordered, Assign(tuple(reads), tuple(reads.values())))
        ordered.append(waiting.pop(location)[0])
    return tuple(ordered)


def _written(step: Step) -> tuple[Expression, Expression] | None:
    match step:
        case Assign((location,), (value,)) | StoreArray(location, value):
            return location, value
    return None
