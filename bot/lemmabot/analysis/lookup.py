"""What one name means: on its own, after a qualifier, or after a value of some type."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lemmabot.analysis.symbols import Symbol, SymbolTable
from lemmabot.analysis.types import UNKNOWN, Instantiation, Types, ValueType, instantiate
from lemmabot.dafny.source.declarations import DeclarationKind

_BUILT_IN_MEMBERS = re.compile(
    r"Length\d*|\d+|Keys|Values|Items|Floor|IsLimit|IsSucc|IsNat|Offset|RotateLeft|RotateRight"
    r"|requires|reads"
)


@dataclass(frozen=True)
class Referent:
    """What a name means. With no symbols or modules, it is built in or outside the program."""

    symbols: tuple[Symbol, ...] = ()
    """More than one only where lemmabot cannot tell which."""
    part: str = ""
    """The constructor, discriminator, destructor or field, where one declaration has several."""
    modules: tuple[str, ...] = ()
    given: Instantiation = field(default_factory=dict, compare=False)
    """The type arguments of the type that it is a member of."""
    is_guess: bool = False
    """It was found by its spelling alone."""

    @property
    def only(self) -> Symbol | None:
        return self.symbols[0] if len(self.symbols) == 1 and not self.is_guess else None

    @property
    def is_found(self) -> bool:
        return bool(self.symbols or self.modules)

    @property
    def types(self) -> list[Symbol]:
        """The types that it names, so that a static member or a constructor may follow."""
        return [s for s in self.symbols if s.kind.is_type and not self.part]


class Lookup:
    def __init__(self, table: SymbolTable) -> None:
        self.table, self.types = table, Types(table)

    def bare(self, name: str, place: Symbol, *, is_qualifier: bool = False) -> Referent:
        """Look up a name that is not a local variable, in Dafny's order."""
        table, module = self.table, place.module
        own = place if place.declaration.kind.is_type else table.owner(place)
        if own and (found := self._in_type(self.types.itself(own), name, constructors=False)):
            return found
        declared = table.declared_in(module, name)
        if not own and (values := [s for s in declared if not s.kind.is_type]):
            return Referent(tuple(values))
        opened = table.opened(module)
        constructors = self._constructors([module], name) or self._constructors(opened, name)
        if constructors and not is_qualifier:
            return constructors
        modules = table.visible_modules(name, module)
        declared = declared or table.through_opened(
            found for imported in opened for found in table.declared_in(imported, name)
        )
        if declared or modules:
            return Referent(tuple(declared), modules=tuple(modules))
        if name.startswith("reveal_"):
            return self.bare(name.removeprefix("reveal_"), place)
        return constructors or self.guess(name, place)

    def qualified(
        self, qualifier: Referent, name: str, place: Symbol, *, is_qualifier: bool = False
    ) -> Referent:
        """Look up a name after a module or a type."""
        table, modules = self.table, qualifier.modules
        for owner in qualifier.types:
            arguments = tuple(qualifier.given.values())
            if found := self._in_type(ValueType(name, arguments, owner), name, constructors=True):
                return found
        constructors = self._constructors(modules, name)
        if constructors and not is_qualifier:
            return constructors
        declared = [found for module in modules for found in table.declared_in(module, name)]
        inner = [found for module in modules for found in table.submodules(module, name)]
        if declared or inner:
            return Referent(tuple(declared), modules=tuple(inner))
        if name.startswith("reveal_"):
            return self.qualified(qualifier, name.removeprefix("reveal_"), place)
        return constructors or self.guess(name, place)

    def member(self, receiver: ValueType, name: str, place: Symbol) -> Referent:
        """Look up a name after a value."""
        base = self.types.base(receiver)
        if base.is_parameter and (generic := self.types.generics(place).get(base.name)):
            candidates = [self.types.read(bound, place) for bound in generic.bounds]
        else:
            candidates = [receiver]
        for candidate in candidates:
            if found := self._in_type(candidate, name, constructors=False):
                return found
        if base.symbol and base.symbol.kind is DeclarationKind.ITERATOR:
            return Referent((base.symbol,), name)
        if _BUILT_IN_MEMBERS.fullmatch(name) and base != UNKNOWN and base.symbol is None:
            return Referent()
        return self.guess(name, place, members_only=True)

    def pattern(self, subject: ValueType, name: str, place: Symbol) -> Referent | None:
        """Return the constructor or constant that a name in a `case` means; None for a variable."""
        base = self.types.base(subject)
        if base.symbol and self.types.constructor(base.symbol, name):
            return Referent((base.symbol,), name, given=self.types.instantiation(base))
        if base == UNKNOWN:
            spelled = self.table.spelled(name, place.module)
            if owners := tuple(s for s in spelled if self.types.constructor(s, name)):
                return Referent(owners, name, is_guess=len(owners) > 1)
        found = self.bare(name, place)
        is_constant = found.only and found.only.kind is DeclarationKind.CONST
        return found if is_constant else None

    def guess(self, name: str, place: Symbol, *, members_only: bool = False) -> Referent:
        """Return all that has this spelling, so that an unknown name never hides a dependency."""
        found = [
            symbol
            for symbol in self.table.spelled(name, place.module)
            if not members_only or symbol.name != name or self.table.owner(symbol)
        ]
        is_part = any(name.removesuffix("?") in s.declaration.introduces for s in found)
        return Referent(tuple(dict.fromkeys(found)), name if is_part else "", is_guess=True)

    def _in_type(self, found: ValueType, name: str, *, constructors: bool) -> Referent | None:
        for layer in self.types.layers(found):
            if (owner := layer.symbol) is None:
                break
            is_case = self.types.constructor(owner, name.removesuffix("?")) is not None
            is_wanted = is_case and (constructors or name.endswith("?"))
            if is_wanted or self.types.destructor(owner, name):
                return Referent((owner,), name, given=self.types.instantiation(layer))
            members = self.table.member(owner, name)
            if members := members or self.table.member(owner, name.removeprefix("reveal_")):
                part = name if members[0].declaration.introduces else ""
                given = self.types.as_owner_of(layer, members[0])
                return Referent(tuple(members), part, given=given)
        return None

    def _constructors(self, modules: Iterable[str], name: str) -> Referent | None:
        owners = [
            datatype
            for module in modules
            for datatype in self.table.datatypes_with(module, name)
            if self.types.constructor(datatype, name)
        ]
        return Referent(tuple(self.table.through_opened(owners)), name) if owners else None

    def field_types(self, constructor: Referent) -> Sequence[ValueType]:
        """Return the types of a constructor's fields, as far as they are known."""
        datatype = constructor.only
        found = self.types.constructor(datatype, constructor.part) if datatype else None
        if datatype is None or found is None:
            return ()
        written = (self.types.read(formal.type, datatype) for formal in found.fields)
        return [instantiate(each, constructor.given) for each in written]
