"""Say whether a type surely has a value. From a value of an empty type, Dafny proves anything.

A type may be empty if it says `witness *`, is a datatype with no base case, is a trait with an
unproved `ensures`, or has to hold a value of such a type.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import islice

from lemmabot.analysis.assumptions import may_be_empty
from lemmabot.analysis.program import Analysis
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import Instantiation, ValueType, instantiate
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax.signatures import Formal

_MOST_TYPES, _LARGEST_TYPE = 2000, 60
"""`datatype Nest<T> = Nest(Nest<(T, T)>)` holds ever larger types. Those count as empty."""

Recipe = frozenset[ValueType]
"""The types whose values go into one way of building a value."""


def has_values(
    analysis: Analysis,
    wanted: ValueType,
    is_granted: Callable[[ValueType], bool] = lambda _: False,
) -> bool:
    """Return whether a value of the type can be built.

    A type parameter, an abstract type or an unknown one has a value only if `is_granted` says so.
    """
    recipes: dict[ValueType, list[Recipe]] = {}
    waiting = [wanted]
    for each in waiting:
        if each not in recipes and len(recipes) < _MOST_TYPES and not _is_too_large(each):
            recipes[each] = list(_recipes(analysis, each, is_granted))
            waiting += (part for recipe in recipes[each] for part in recipe)
    assumed = {each for each in recipes if _can_hold_itself(analysis.types.base(each))}
    while not assumed <= (built := _built(recipes, assumed)):
        assumed &= built
    return wanted in built


def _is_too_large(found: ValueType) -> bool:
    return any(islice(found.parts(), _LARGEST_TYPE, None))


def _can_hold_itself(base: ValueType) -> bool:
    """Return whether its values are objects, or those of a codatatype."""
    own = base.symbol and base.symbol.declaration
    return bool(own and (own.kind is not DeclarationKind.DATATYPE or own.is_extreme))


def _built(recipes: Mapping[ValueType, Sequence[Recipe]], given: Set[ValueType]) -> set[ValueType]:
    """Return the types whose values can be built, step by step, from values of those given."""
    built: set[ValueType] = set()
    while True:
        at_hand = built | given
        more = {each for each, ways in recipes.items() if any(way <= at_hand for way in ways)}
        if more == built:
            return built
        built = more


def _recipes(
    analysis: Analysis, wanted: ValueType, is_granted: Callable[[ValueType], bool]
) -> Iterator[Recipe]:
    types, table = analysis.types, analysis.symbols
    layers = types.layers(wanted)
    base, symbol = layers[-1], layers[-1].symbol

    def filling(fields: Sequence[Formal], place: Symbol, given: Instantiation) -> Recipe:
        return Recipe(instantiate(types.read(each.type, place), given) for each in fields)

    if any(layer.symbol and may_be_empty(layer.symbol.declaration) for layer in layers):
        return
    if is_granted(base) or base.name.endswith("?"):
        yield Recipe()
    elif is_undefined(base) or base.is_parameter:
        return
    elif symbol is None:  # a collection can always be empty
        yield Recipe(base.arguments if base.name in ("tuple", "arrow") else ())
    elif symbol.kind is DeclarationKind.DATATYPE:
        cases = types.signature(symbol).constructors
        yield from (filling(case.fields, symbol, types.instantiation(base)) for case in cases)
    else:
        members = [m for each in (symbol, *table.traits_of(symbol)) for m in table.members(each)]
        unproved = (m.declaration.ensures for m in members if not m.declaration.body)
        if symbol.kind is not DeclarationKind.TRAIT or not any(unproved):
            yield Recipe(
                part
                for member in members
                if (field := types.signature(member)).body is None
                for part in filling(field.fields, member, types.as_owner_of(base, member))
            )


def is_undefined(base: ValueType) -> bool:
    """Return whether a type that is no synonym is abstract, or is unknown to lemmabot."""
    return not base.name or (base.symbol is not None and base.symbol.kind is DeclarationKind.TYPE)
