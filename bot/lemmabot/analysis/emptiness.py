"""Say whether a type surely has a value. From a value of an empty type, Dafny proves anything.

A type may be empty if it says `witness *`, is a datatype with no base case, is a trait with an
unproved `ensures`, or has to hold a value of such a type.
"""

from collections.abc import Callable, Sequence

from lemmabot.analysis.assumptions import may_be_empty
from lemmabot.analysis.program import Analysis
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import Instantiation, ValueType, instantiate
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax.signatures import Formal

_DEEPEST_TYPE = 16


def has_values(
    analysis: Analysis,
    wanted: ValueType,
    is_granted: Callable[[ValueType], bool] = lambda _: False,
    around: tuple[ValueType, ...] = (),
) -> bool:
    """Return whether a value of the type can be built. `around` are the types that hold it.

    A type parameter, an abstract type or an unknown one has a value only if `is_granted` says so.
    """
    types, table = analysis.types, analysis.symbols
    layers = types.layers(wanted)
    base, symbol = layers[-1], layers[-1].symbol
    if any(layer.symbol and may_be_empty(layer.symbol.declaration) for layer in layers):
        return False
    if is_granted(base):
        return True
    if is_undefined(base) or base.is_parameter or len(around) > _DEEPEST_TYPE:
        return False

    def can_build(part: ValueType) -> bool:
        return has_values(analysis, part, is_granted, (*around, base))

    def can_fill(fields: Sequence[Formal], place: Symbol, given: Instantiation) -> bool:
        return all(can_build(instantiate(types.read(f.type, place), given)) for f in fields)

    if symbol is None:  # a collection can always be empty
        return base.name not in ("tuple", "arrow") or all(map(can_build, base.arguments))
    if symbol.kind is DeclarationKind.DATATYPE:
        if base in around:  # only a codatatype's value can hold itself
            return symbol.declaration.is_extreme
        cases = types.signature(symbol).constructors
        return any(can_fill(case.fields, symbol, types.instantiation(base)) for case in cases)
    if base in around or base.name.endswith("?"):  # an object can hold itself, or be null
        return True
    members = [m for each in (symbol, *table.traits_of(symbol)) for m in table.members(each)]
    unproved = (m.declaration.ensures for m in members if not m.declaration.body)
    if symbol.kind is DeclarationKind.TRAIT and any(unproved):
        return False
    return all(
        can_fill(field.fields, member, types.as_owner_of(base, member))
        for member in members
        if (field := types.signature(member)).body is None
    )


def is_undefined(base: ValueType) -> bool:
    """Return whether a type that is no synonym is abstract, or is unknown to lemmabot."""
    return not base.name or (base.symbol is not None and base.symbol.kind is DeclarationKind.TYPE)
