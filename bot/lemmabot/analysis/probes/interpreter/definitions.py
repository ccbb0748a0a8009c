"""What the evaluator needs to know of a program's functions, constants and types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from lemmabot.analysis.probes.values import Unknown, Variant
from lemmabot.analysis.symbols import module_of, symbols
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import type_arguments
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import Token
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression, Type
from lemmabot.dafny.syntax.parser import ParseError, parse_expression, parse_type


class Site(NamedTuple):
    """A declaration, and the module that its names are read in."""

    declaration: Declaration
    view: str

    @classmethod
    def of(cls, declaration: Declaration) -> "Site":
        return cls(declaration, module_of(declaration))


@dataclass(frozen=True)
class ValueType:
    """A type with its names looked up. `name` is `seq`, `tuple`, `arrow`, or a declared name."""

    name: str
    arguments: tuple["ValueType", ...] = ()
    site: Site | None = None
    text: str = field(default="", compare=False)


INT = ValueType("int", text="int")


@dataclass(frozen=True)
class Synonym:
    base: ValueType
    variable: str = ""
    constraint: Expression | None = None


@dataclass(frozen=True)
class Routine:
    """A function, or a constant."""

    site: Site
    parameters: tuple[tuple[str, ValueType], ...]
    result: ValueType | None
    requires: tuple[Expression, ...]
    body: Expression | None
    reads_heap: bool


class Definitions:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.lookup = cache(self._lookup)
        self.routine = cache(self._routine)
        self.variants = cache(self._variants)
        self.synonym = cache(self._synonym)
        self.fields = cache(self._fields)
        self.member = cache(self._member)

    def _lookup(self, path: str, site: Site) -> tuple[Site, ...]:
        return tuple(Site(*seen) for seen in symbols(self.program).resolve(path, *site))

    def _member(self, owner: Site, name: str) -> Site | None:
        found = self.lookup(f"{owner.declaration.name}.{name}", owner)
        return next((s for s in found if s.declaration.parent == owner.declaration), None)

    def type(
        self, written: Type | str, site: Site, given: Mapping[str, ValueType] | None = None
    ) -> ValueType:
        """A type parameter that is not given, like any name that is not found, has no site."""
        node = parse_type(written) if isinstance(written, str) else written
        match node:
            case nodes.GhostType(inner):
                return self.type(inner, site, given)
            case nodes.TupleType(items):
                return ValueType("tuple", tuple(self.type(item, site, given) for item in items))
            case nodes.ArrowType(parameters, _, result):
                parts = (*parameters, result)
                return ValueType("arrow", tuple(self.type(part, site, given) for part in parts))
        assert isinstance(node, nodes.NamedType)
        if given and node.name in given:
            return given[node.name]
        arguments = tuple(self.type(argument, site, given) for argument in node.arguments)
        generic = node.name in type_parameters(site.declaration)
        found = (s for s in self.lookup(node.name, site) if s.declaration.kind.is_type)
        text = node.name + (f"<{', '.join(a.text for a in arguments)}>" if arguments else "")
        return ValueType(node.name, arguments, None if generic else next(found, None), text)

    def _given(self, type_: ValueType) -> dict[str, ValueType]:
        assert type_.site
        return dict(zip(type_parameters(type_.site.declaration), type_.arguments, strict=False))

    def _routine(self, site: Site) -> Routine:
        declaration = site.declaration
        try:
            if declaration.kind is DeclarationKind.CONST:
                head, *value = _split(_split(declaration.tokens, ";")[0], ":=")
                written = _split(head, ":")[1:]
                result = self.type(parse_type(written[0]), site) if written else None
                body = parse_expression(_after(declaration.tokens, ":=")) if value else None
                return Routine(site, (), result, (), body, False)
            lineage = [declaration, *symbols(self.program).inherited(declaration)]
            defined = next((d for d in lineage if d.body), None)
            first = lineage[-1]
            return Routine(
                site,
                tuple((p.name, self.type(p.type, site)) for p in first.parameters),
                self.type(first.results[0].type, site) if first.results else None,
                tuple(parse_expression(clause.tokens) for clause in first.requires),
                parse_expression(defined.body_tokens) if defined else None,
                bool(first.clauses_named("reads")) or "twostate" in first.modifiers,
            )
        except ParseError as error:
            raise Unknown(f"{declaration.name} cannot be read") from error

    def _variants(self, type_: ValueType) -> tuple[tuple[Variant, tuple[ValueType, ...]], ...]:
        site = type_.site
        if site is None or site.declaration.kind is not DeclarationKind.DATATYPE:
            return ()
        found = []
        for tokens in filter(None, _split(_after(site.declaration.header_tokens, "="), "|")):
            tokens = tokens[1:] if tokens[0].text == "ghost" else tokens
            parts = _split(tokens[2:-1], ",") if tokens[2:-1] else []
            fields = [self._field(part, type_) for part in parts]
            names = tuple(name for name, _ in fields)
            variant = Variant(site.declaration.qualified_name, tokens[0].text, names, site)
            found.append((variant, tuple(field_type for _, field_type in fields)))
        return tuple(found)

    def _field(self, tokens: Sequence[Token], owner: ValueType) -> tuple[str, ValueType]:
        assert owner.site
        *name, written = _split(_split(tokens, ":=")[0], ":")
        try:
            found = self.type(parse_type(written), owner.site, self._given(owner))
        except ParseError as error:
            raise Unknown(f"{owner.name} cannot be read") from error
        return name[0][-1].text if name else "", found

    def _fields(self, type_: ValueType) -> tuple[tuple[str, ValueType], ...]:
        """The fields of a class, and its constants that have no value of their own."""
        assert type_.site
        return tuple(
            self._field(part, type_)
            for member in self.program.declarations
            if member.parent == type_.site.declaration and member.kind in ("var", "const")
            if not any(token.text == ":=" for token in member.tokens)
            for part in _split(_split(member.tokens, ";")[0], ",")
        )

    def _synonym(self, type_: ValueType) -> Synonym | None:
        site = type_.site
        if site is None or site.declaration.kind not in ("type", "newtype"):
            return None
        tokens = _after(site.declaration.header_tokens, "=")
        if not tokens:
            return None
        words = [token.text for token in tokens]
        try:
            if "|" not in words:
                return Synonym(self.type(parse_type(tokens), site, self._given(type_)))
            bar = words.index("|")
            end = next((at for at, w in enumerate(words) if w in ("witness", "ghost")), len(words))
            base = (
                self.type(parse_type(tokens[2:bar]), site, self._given(type_)) if bar > 2 else INT
            )
            return Synonym(base, words[0], parse_expression(tokens[bar + 1 : end]))
        except ParseError as error:
            raise Unknown(f"{type_.name} cannot be read") from error

    def base(self, type_: ValueType) -> ValueType:
        """Strip synonyms, subset types and newtypes."""
        for _ in range(16):
            if (synonym := self.synonym(type_)) is None:
                break
            type_ = synonym.base
        return type_


def type_parameters(declaration: Declaration) -> list[str]:
    """Return a declaration's own type parameters, then those of the type around it."""
    listed = ",".join(
        type_arguments(d).strip("<>") for d in (declaration, *declaration.enclosing())
    )
    return [name.split()[0] for name in listed.split(",") if name.strip()]


def _after(tokens: Sequence[Token], separator: str) -> list[Token]:
    rest = list(tokens[len(_split(tokens, separator)[0]) + 1 :])
    return rest[:-1] if rest and rest[-1].text == ";" else rest


def _split(tokens: Sequence[Token], separator: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text in ("(", "<", "{", "{:", "[")) - (token.text in (")", ">", "}", "]"))
        if token.text == separator and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts
