"""What the evaluator needs to know of a program's functions, constants and types."""

from dataclasses import dataclass
from functools import cache

from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import INT, Instantiation, ValueType, instantiate
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.syntax.nodes import Expression, Type
from lemmabot.dafny.syntax.parser import ParseError, parse_declaration, parse_type
from lemmabot.evaluate.values import Unknown, Variant


@dataclass(frozen=True)
class Synonym:
    base: ValueType
    variable: str = ""
    constraint: Expression | None = None


@dataclass(frozen=True)
class Routine:
    """A function, or a constant."""

    site: Symbol
    parameters: tuple[tuple[str, ValueType], ...]
    result: ValueType | None
    requires: tuple[Expression, ...]
    body: Expression | None
    reads_heap: bool


class Definitions:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._names = analysis_of(program).names
        self.types = self._names.types
        self.lookup = cache(self._lookup)
        self.routine = cache(self._routine)
        self.variants = cache(self._variants)
        self.synonym = cache(self._synonym)
        self.fields = cache(self._fields)
        self.is_constrained = cache(self._is_constrained)

    def _lookup(self, path: str, site: Symbol) -> tuple[Symbol, ...]:
        found = self._names.dotted(path, site)
        return () if found.is_guess else found.symbols

    def member(self, owner: Symbol, name: str) -> Symbol | None:
        return next(iter(self._names.table.member(owner, name)), None)

    def type(self, written: Type | str, site: Symbol) -> ValueType:
        return self.types.read(parse_type(written) if isinstance(written, str) else written, site)

    def base(self, type_: ValueType) -> ValueType:
        """Strip synonyms, subset types and newtypes."""
        layers = self.types.layers(type_)
        return next((layer for layer in layers if self.synonym(layer) is None), layers[-1])

    def _is_constrained(self, type_: ValueType) -> bool:
        """Return whether a value of the right shape can still lie outside the type."""
        if synonym := self.synonym(type_):
            return synonym.constraint is not None or self.is_constrained(synonym.base)
        is_bounded = type_.name == "nat" or type_.name.startswith("bv")
        return is_bounded or any(map(self.is_constrained, type_.arguments))

    def _routine(self, site: Symbol) -> Routine:
        versions = self._names.table.versions(site)
        try:
            trees = [parse_declaration(version) for version in versions]
        except ParseError as error:
            raise Unknown(f"{site.name} cannot be read") from error
        first = trees[0]
        written = next((formal.type for formal in (*first.results, *first.fields)), None)
        return Routine(
            site,
            tuple((p.name, self.types.read(p.type, site)) for p in first.parameters),
            self.types.read(written, site) if written else None,
            tuple(c.expressions[0] for c in first.clauses if c.keyword == "requires"),
            next((t.body for t in reversed(trees) if isinstance(t.body, Expression)), None),
            bool(versions[0].clauses_named("reads")) or "twostate" in versions[0].modifiers,
        )

    def _variants(self, type_: ValueType) -> tuple[tuple[Variant, tuple[ValueType, ...]], ...]:
        if (site := type_.symbol) is None:
            return ()
        given = self.types.instantiation(type_)
        return tuple(
            (
                Variant(site.qualified_name, case.name, tuple(f.name for f in case.fields), site),
                tuple(self._field_type(field.type, site, given) for field in case.fields),
            )
            for case in self.types.signature(site).constructors
        )

    def _fields(self, type_: ValueType) -> tuple[tuple[str, ValueType], ...]:
        """Return the fields of a class, and its constants that have no value of their own."""
        assert type_.symbol
        given = self.types.instantiation(type_)
        return tuple(
            (field.name, self._field_type(field.type, member, given))
            for member in self._names.table.members(type_.symbol)
            if (signature := self.types.signature(member)).body is None
            for field in signature.fields
        )

    def _field_type(self, written: Type | None, site: Symbol, given: Instantiation) -> ValueType:
        return instantiate(self.types.read(written, site), given)

    def _synonym(self, type_: ValueType) -> Synonym | None:
        if type_.symbol is None or (base := self.types.made_from(type_)) is None:
            return None
        signature = self.types.signature(type_.symbol)
        variable = signature.variable.name if signature.variable else ""
        return Synonym(base if signature.base else INT, variable, signature.constraint)
