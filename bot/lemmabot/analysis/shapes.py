"""Find the parameters, constructors and fields that a change adds or removes.

A `Shape` lists them for one version of a declaration. `projection` then compares the two versions
without them, so a wrong shape makes a change seem larger, and never hides one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.emptiness import has_values
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.signatures import Formal


@dataclass(frozen=True)
class Shape:
    """What one version of a declaration has, and the other lacks."""

    order: tuple[int, ...] = ()
    """Where each parameter stands in the base. A new one is numbered after them all."""
    parameters: frozenset[int] = frozenset()
    """Its extra parameters, by those numbers."""
    defaulted: frozenset[int] = frozenset()
    """The new ones among them that have a default value."""
    is_curried: bool = False
    """It returns a lambda, where the other version takes all the arguments at once."""
    cases: frozenset[str] = frozenset()
    fields: frozenset[tuple[str, str]] = frozenset()
    """Its extra fields, each after its constructor. One without a name goes by its position."""
    is_new: bool = False


def shapes_of(old: ComparableContract, new: ComparableContract) -> tuple[Shape, Shape] | None:
    """Return the shapes of the two versions, or None if neither has anything extra."""
    if old.declaration.kind.is_callable and new.declaration.kind.is_callable:
        return _of_callables(old, new)
    if old.declaration.kind is new.declaration.kind is DeclarationKind.DATATYPE:
        return _of_datatypes(old, new)
    return None


def _of_callables(old: ComparableContract, new: ComparableContract) -> tuple[Shape, Shape] | None:
    before, after = old.syntax.parameters, new.syntax.parameters
    if len(before) == len(after):
        return None
    if _curried(old) == len(after) - len(before):
        return Shape(is_curried=True), Shape(is_new=True)
    if _curried(new) == len(before) - len(after):
        return Shape(), Shape(is_curried=True, is_new=True)
    places = {formal.name: at for at, formal in enumerate(before)}
    order = tuple(places.get(formal.name, len(before) + at) for at, formal in enumerate(after))
    added = {at: formal for at, formal in zip(order, after, strict=True) if at >= len(before)}
    if not all(formal.default or _has_values(new, formal) for formal in added.values()):
        return None
    defaulted = frozenset(at for at, formal in added.items() if formal.default)
    dropped = frozenset(range(len(before))).difference(order)
    return Shape(parameters=dropped), Shape(order, frozenset(added), defaulted, is_new=True)


def _curried(function: ComparableContract) -> int:
    """Return how many parameters the lambda has that is its whole body."""
    body, results = syntax_of(function.declaration).body, function.syntax.results
    result = results[0].type if results else None
    is_total = isinstance(result, nodes.ArrowType) and result.arrow == "->"
    return len(body.variables) if is_total and isinstance(body, nodes.Lambda) else 0


def _of_datatypes(old: ComparableContract, new: ComparableContract) -> tuple[Shape, Shape] | None:
    before = {case.name: _by_name(case.fields) for case in old.syntax.constructors}
    cases, added, dropped = set[str](), set[tuple[str, str]](), set[tuple[str, str]]()
    part = new.prints.renaming.part
    for case in new.syntax.constructors:
        if (was := before.get(part(new.declaration, case.name))) is None:
            cases.add(case.name)
            continue
        now = {part(new.declaration, name): f for name, f in _by_name(case.fields).items()}
        if now.keys() < was.keys():
            dropped.update((part(new.declaration, case.name), n) for n in was.keys() - now.keys())
        elif was.keys() < now.keys():
            extra = now.keys() - was.keys()
            added.update((case.name, name) for name in extra if _has_values(new, now[name]))
    if not (cases or added or dropped):
        return None
    grown = Shape(cases=frozenset(cases), fields=frozenset(added), is_new=True)
    return Shape(fields=frozenset(dropped)), grown


def _by_name(fields: Sequence[Formal]) -> dict[str, Formal]:
    return {formal.name or str(at): formal for at, formal in enumerate(fields)}


def _has_values(owner: ComparableContract, formal: Formal) -> bool:
    """Return whether its type is surely not empty. An empty one would be a false precondition."""
    return has_values(owner.analysis, owner.analysis.types.read(formal.type, owner.symbol))
