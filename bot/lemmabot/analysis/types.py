"""Types with their names looked up, and the types of what a program declares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lemmabot.analysis.symbols import Symbol, SymbolTable
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.parser import ParseError, parse_declaration, parse_signature
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.signatures import ConstructorSyntax, DeclarationSyntax, Formal, Generic

_LONGEST_SYNONYM_CHAIN = 32


@dataclass(frozen=True)
class ValueType:
    """`name` is that of a built-in or declared type or a type parameter, or `tuple` or `arrow`."""

    name: str
    arguments: tuple["ValueType", ...] = ()
    """For an arrow, its parameters and then its result."""
    symbol: Symbol | None = None
    is_parameter: bool = False
    text: str = field(default="", compare=False)

    def argument(self, position: int) -> "ValueType":
        is_there = -len(self.arguments) <= position < len(self.arguments)
        return self.arguments[position] if is_there else UNKNOWN

    def parts(self) -> Iterator["ValueType"]:
        yield self
        for argument in self.arguments:
            yield from argument.parts()


UNKNOWN = ValueType("")
BOOL, INT, REAL, CHAR = (ValueType(name, text=name) for name in ("bool", "int", "real", "char"))
STRING = ValueType("seq", (CHAR,), text="string")

Instantiation = Mapping[str, ValueType]
"""The type that each type parameter stands for."""


def signature_of(declaration: Declaration) -> DeclarationSyntax:
    """Return a declaration's signature, or an empty one if it cannot be read."""
    try:
        return parse_signature(declaration)
    except ParseError:
        return DeclarationSyntax()


def syntax_of(declaration: Declaration) -> DeclarationSyntax:
    """Return it with its clauses and body, or empty if it cannot be read."""
    try:
        return parse_declaration(declaration)
    except ParseError:
        return DeclarationSyntax()


def instantiate(found: ValueType, given: Instantiation) -> ValueType:
    """Replace every type parameter. One that is not given becomes unknown."""
    if found.is_parameter:
        return given.get(found.name, UNKNOWN)
    if not found.arguments:
        return found
    return replace(found, arguments=tuple(instantiate(part, given) for part in found.arguments))


class Types:
    """Reads types as the module of a symbol sees them."""

    def __init__(self, table: SymbolTable) -> None:
        self._table = table
        self._generics: dict[Symbol, dict[str, Generic]] = {}

    def signature(self, symbol: Symbol) -> DeclarationSyntax:
        """Return the signature that holds, where a refinement leaves it out or completes it."""
        versions = [signature_of(version) for version in self._table.versions(symbol)]
        written = [found for found in versions if not found.inherits_signature] or versions
        return written[0] if symbol.kind.is_callable else written[-1]

    def generics(self, symbol: Symbol) -> dict[str, Generic]:
        """Return the type parameters in scope: those of the type around it, then its own."""
        if symbol not in self._generics:
            owners = filter(None, (self._table.owner(symbol), symbol))
            self._generics[symbol] = {
                generic.name: generic for s in owners for generic in self.signature(s).generics
            }
        return self._generics[symbol]

    def read(self, written: nodes.Type | None, place: Symbol) -> ValueType:
        match written:
            case nodes.GhostType(inner):
                return self.read(inner, place)
            case nodes.TupleType(items):
                parts = tuple(self.read(each, place) for each in items)
                return ValueType("tuple", parts, text=show(written))
            case nodes.ArrowType(parameters, _, result):
                parts = tuple(self.read(each, place) for each in (*parameters, result))
                return ValueType("arrow", parts, text=show(written))
            case nodes.NamedType(name, written_arguments):
                if name in self.generics(place):
                    return ValueType(name, is_parameter=True, text=name)
                arguments = tuple(self.read(argument, place) for argument in written_arguments)
                found = self._table.types_named(name, place.module)
                if len(found) > 1:
                    return UNKNOWN
                text = name + (f"<{', '.join(a.text for a in arguments)}>" if arguments else "")
                return ValueType(name, arguments, found[0] if found else None, text=text)
        return UNKNOWN

    def itself(self, declared: Symbol) -> ValueType:
        """Return a declared type, applied to its own type parameters."""
        names = self.signature(declared).type_parameters
        arguments = tuple(ValueType(name, is_parameter=True, text=name) for name in names)
        return ValueType(
            declared.declaration.name, arguments, declared, text=declared.declaration.name
        )

    def instantiation(self, found: ValueType) -> dict[str, ValueType]:
        names = self.signature(found.symbol).type_parameters if found.symbol else ()
        return dict(zip(names, found.arguments, strict=False))

    def made_from(self, found: ValueType) -> ValueType | None:
        """Return what a synonym, subset type or newtype is defined as."""
        if found.name == "string":
            return STRING
        if found.symbol is None or found.symbol.kind not in ("type", "newtype"):
            return None
        signature = self.signature(found.symbol)
        if signature.base is None:
            return UNKNOWN if signature.variable else None
        return instantiate(self.read(signature.base, found.symbol), self.instantiation(found))

    def layers(self, found: ValueType) -> list[ValueType]:
        """Return a type, then what it is made from, and so on down."""
        layers = [found]
        while len(layers) < _LONGEST_SYNONYM_CHAIN and (base := self.made_from(layers[-1])):
            layers.append(base)
        return layers

    def base(self, found: ValueType) -> ValueType:
        """Strip synonyms, subset types and newtypes."""
        return self.layers(found)[-1]

    def is_constrained(self, found: ValueType) -> bool:
        """Return whether it, or a type that it holds, allows only some values of its base."""
        return any(
            layer.name == "nat"
            or (layer.symbol is not None and self.signature(layer.symbol).constraint is not None)
            for part in found.parts()
            for layer in self.layers(part)
        ) or any(part.name == "nat" for part in self.base(found).parts())

    def element(self, collection: ValueType) -> ValueType:
        """Return the type of `x` in `x in collection`."""
        base = self.base(collection)
        return base.argument(0) if base.symbol is None else UNKNOWN

    def constructor(self, datatype: Symbol, name: str) -> ConstructorSyntax | None:
        return next((c for c in self.signature(datatype).constructors if c.name == name), None)

    def destructor(self, datatype: Symbol, name: str) -> Formal | None:
        constructors = self.signature(datatype).constructors
        return next((f for c in constructors for f in c.fields if f.name == name), None)

    def as_owner_of(self, found: ValueType, member: Symbol) -> dict[str, ValueType]:
        """Return the type arguments of the type that declares a member, for a value of `found`."""
        owner, waiting = self._table.owner(member), [found]
        for current in waiting:
            given = self.instantiation(current)
            if current.symbol is None or current.symbol == owner:
                return given
            if len(waiting) < _LONGEST_SYNONYM_CHAIN:
                traits = self.signature(current.symbol).extends
                waiting += [instantiate(self.read(t, current.symbol), given) for t in traits]
        return {}

    def infer(
        self, formals: Sequence[ValueType], actuals: Sequence[ValueType], given: Instantiation
    ) -> dict[str, ValueType]:
        """Return the type arguments that a call's arguments show, beside those that are given."""
        found = dict(given)
        pairs = list(zip(formals, actuals, strict=False))
        for formal, actual in pairs:
            if formal.is_parameter and formal.name not in given:
                found[formal.name] = common(found.get(formal.name, actual), actual)
            elif formal.arguments and len(pairs) < 1000:
                wanted, had = self.base(formal), self.base(actual)
                if wanted.symbol == had.symbol and (wanted.symbol or wanted.name == had.name):
                    pairs += zip(wanted.arguments, had.arguments, strict=False)
        return found


def common(first: ValueType, second: ValueType) -> ValueType:
    """Return the type of a value that may be of either. Two classes may meet in any trait."""
    if UNKNOWN in (first, second):
        known = second if first == UNKNOWN else first
        return UNKNOWN if _is_reference(known) else known
    if first.symbol and second.symbol and first.symbol != second.symbol:
        return UNKNOWN
    if first.symbol != second.symbol or first.name != second.name:
        return first if first.symbol else second
    return replace(first, arguments=tuple(map(common, first.arguments, second.arguments)))


def _is_reference(found: ValueType) -> bool:
    kind = found.symbol.kind if found.symbol else None
    return kind in (DeclarationKind.CLASS, DeclarationKind.TRAIT)
