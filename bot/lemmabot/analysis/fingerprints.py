"""Say whether a contract or a definition has changed, by what its names refer to.

Equal fingerprints mean the same. Those that differ still may, which is for Dafny to say. Text that
cannot be parsed counts token for token.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cache

from lemmabot.analysis.canonical import Canonical
from lemmabot.analysis.dependencies import Dependencies, Edge
from lemmabot.analysis.digests import Digests
from lemmabot.analysis.names import Names
from lemmabot.analysis.renaming import Renaming
from lemmabot.analysis.symbols import Symbol
from lemmabot.cache import content_key
from lemmabot.dafny.project.spelling import auto_requires_mark
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import Token
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.parser import parse_declaration
from lemmabot.dafny.syntax.signatures import ConstructorSyntax, DeclarationSyntax, Formal

AUTO_REQUIRES = ("autoreq", "autorequires")
# Dafny's other attributes steer the solver or the compiler, or are reported as assumptions.
_TELLING_ATTRIBUTES = (*AUTO_REQUIRES, "autocontracts", "compile", "concurrent")
_TELLING_MODIFIERS = frozenset(("ghost", "static", "twostate", "least", "greatest", "inductive"))


@dataclass(frozen=True)
class Signature:
    marks: tuple[str, ...]
    """Its kind, and the modifiers and attributes that bear on its meaning."""
    generics: tuple[str, ...]
    parameters: tuple[str, ...]
    results: tuple[str, ...]


@dataclass(frozen=True)
class NormalizedContract:
    """What a declaration promises, implicit clauses too. Clauses are cut into their conjuncts."""

    signature: Signature
    requires: tuple[str, ...]
    ensures: tuple[str, ...]
    frames: tuple[str, ...]

    def implies(self, other: "NormalizedContract") -> bool:
        """Return whether it asks no more and gives no less, word for word."""
        return (
            (self.signature, self.frames) == (other.signature, other.frames)
            and set(self.requires) <= set(other.requires)
            and set(self.ensures) >= set(other.ensures)
        )


class Fingerprints:
    def __init__(self, found: Names, graph: Dependencies, renaming: Renaming) -> None:
        self._names, self._table, self._graph = found, found.table, graph
        self.renaming = renaming
        self.contract = cache(self._contract)
        self.definition = cache(self._definition)
        self.meaning = cache(self._meaning)
        self._digests = Digests[Symbol](
            lambda symbol: graph.edges(symbol, Edge.VALUE),
            lambda symbol: (self.label(symbol), self.definition(symbol)),
        )

    def label(self, symbol: Symbol) -> str:
        return self.renaming.label(self._table, symbol)

    def value(self, definition: Symbol) -> str:
        """Hash a definition with all the definitions beneath it."""
        return self._digests.of(definition)

    def foundation(self, symbol: Symbol) -> list[str]:
        """Hash each definition that a contract is stated in."""
        stated_in = self._graph.edges(symbol, Edge.CONTRACT)
        return sorted(self.value(each) for each in stated_in if each != symbol)

    def domain(self, function: Symbol) -> str:
        """Hash what `F.requires` and `F.reads` are for a function `F`."""
        contract = self.contract(function)
        spans = (c.span for c in function.declaration.clauses if c.keyword in ("requires", "reads"))
        named = {each for span in spans for each in self._graph.named_in(function, span)}
        return content_key(contract.requires, contract.frames, sorted(map(self.value, named)))

    def text(self, symbol: Symbol, tokens: Sequence[Token] | None = None) -> str:
        """Spell a declaration's tokens, proof and all, whatever its variables and it are called."""
        declaration = symbol.declaration
        writer = self._writer(declaration, symbol)
        found = self._names.resolution(declaration, symbol)
        words = []
        for token in declaration.own_tokens if tokens is None else tokens:
            referent = found.referents.get(token.start)
            if token.start in found.locals:
                words.append(writer.variable(found.locals[token.start]))
            elif referent and referent.symbols:
                words.append(writer.reference(referent))
            elif token.text != ";" and not declaration.name_span.covers(token.start):
                words.append(token.text)
        return " ".join(words)

    def constructors(self, datatype: Symbol) -> frozenset[str]:
        """Return each case of a datatype, whatever their order and that of their named fields."""
        cases = self._names.types.signature(datatype).constructors
        return frozenset(self._case(datatype, case) for case in cases)

    def _case(self, datatype: Symbol, case: ConstructorSyntax, less: Container[str] = ()) -> str:
        writer, declaration = self._writer(datatype.declaration, datatype), datatype.declaration
        fields = (
            f"{self.renaming.part(declaration, name)}:{writer.of(f.type)}"
            f"={writer.of(self._default(datatype, f))}"
            for at, f in enumerate(case.fields)
            if (name := f.name or str(at)) not in less
        )
        return f"{self.renaming.part(declaration, case.name)}{sorted(fields)}"

    def base_type(self, symbol: Symbol) -> str:
        """Spell what a subset type or newtype is made from."""
        return self._writer(symbol.declaration, symbol).of(self._names.types.signature(symbol).base)

    def defaults(self, symbol: Symbol) -> list[str]:
        """Return the default value of each parameter."""
        writer = self._writer(self._table.versions(symbol)[0], symbol)
        parameters = self._names.types.signature(symbol).parameters
        return self._in_order(symbol, [writer.of(self._default(symbol, f)) for f in parameters])

    def _default(self, owner: Symbol, formal: Formal) -> Expression | None:
        return formal.default

    def has_auto_requires(self, symbol: Symbol) -> bool:
        """Return whether a function takes over the preconditions of the functions that it calls."""
        around = (d for version in self._table.versions(symbol) for d in version.with_enclosing())
        return symbol.kind.is_function and any(map(auto_requires_mark, around))

    def _meaning(self, symbol: Symbol) -> str:
        """Hash a contract with all the definitions beneath it."""
        if not symbol.kind.is_callable:
            return self.value(symbol)
        return content_key(astuple(self.contract(symbol)), self.foundation(symbol))

    def _contract(self, symbol: Symbol) -> NormalizedContract:
        parts: dict[str, set[str]] = {"requires": set(), "ensures": set(), "frames": set()}
        for writer, version, syntax in self._versions(symbol):
            if syntax is None:
                parts["frames"].add(
                    self.text(Symbol(version, symbol.module), version.header_tokens)
                )
                parts["ensures"].update(clause.text for clause in version.ensures)
                continue
            for clause in syntax.clauses:
                when, _, keyword = clause.keyword.rpartition(" ")
                if keyword in ("requires", "ensures"):
                    parts[keyword].update(when + c for c in writer.conjuncts(clause.expressions[0]))
                elif keyword != "decreases":
                    parts["frames"].update(keyword + writer.of(e) for e in clause.expressions)
        signature = self._signature(symbol)
        if any(mark.startswith("autocontracts") for mark in signature.marks):
            parts["ensures"].update(() if symbol.kind.is_function else ["Valid"])
        if self.has_auto_requires(symbol):
            parts["requires"].update(self._inferred_preconditions(symbol))
        return NormalizedContract(signature, *(tuple(sorted(part)) for part in parts.values()))

    def _inferred_preconditions(self, function: Symbol) -> Iterator[str]:
        """Yield what Dafny makes them from: the body, and the preconditions of what it calls."""
        for each in self._graph.closure([function], Edge.VALUE):
            if self.has_auto_requires(each):
                yield self.definition(each)
            elif each.declaration.kind.is_function:
                yield from self.contract(each).requires

    def _signature(self, symbol: Symbol) -> Signature:
        versions, whole = self._table.versions(symbol), self._names.types.signature(symbol)
        is_callable = symbol.kind.is_callable
        first = versions[0] if is_callable else versions[-1]
        writer = self._writer(first, symbol)
        # Whether a function is ghost does not change its value, and Dafny 4 respelled that.
        silent = {"nameonly", "ghost"} if first.kind.is_function else {"nameonly"}

        def typed(formal: Formal) -> str:
            return " ".join([*sorted(set(formal.modifiers) - silent), writer.of(formal.type)])

        attributes = {
            f"{attribute.name.lower()} {attribute.arguments}"
            for version in (versions if is_callable else ())
            for around in version.with_enclosing()
            for attribute in around.attributes
            if attribute.name.lower() in _TELLING_ATTRIBUTES
        }
        marks = (
            "function" if first.kind.is_function else first.kind.value,
            *sorted(first.modifiers & _TELLING_MODIFIERS - silent if is_callable else ()),
            *sorted(first.modifiers & {"greatest"} if first.kind.is_type else ()),
            *sorted(attributes),
            *whole.characteristics,
        )
        return Signature(
            marks,
            tuple(f"{g.characteristics}{[writer.of(b) for b in g.bounds]}" for g in whole.generics),
            tuple(self._in_order(symbol, [typed(formal) for formal in whole.parameters])),
            tuple(typed(formal) for formal in (*whole.results, *whole.fields)),
        )

    def _definition(self, symbol: Symbol) -> str:
        """Spell what a function, constant, field or type is defined as. Its name is left out."""
        parts: list[object] = [astuple(self._signature(symbol)), self.defaults(symbol)]
        for writer, version, syntax in self._versions(symbol):
            if syntax is None:
                parts.append(self.text(Symbol(version, symbol.module)))
                continue
            if isinstance(syntax.body, Expression):
                parts.append(sorted(writer.conjuncts(syntax.body)))
            if version.kind.is_type:
                constraint = syntax.constraint and sorted(writer.conjuncts(syntax.constraint))
                parts += [
                    sorted(map(writer.of, syntax.extends)),
                    writer.of(syntax.base),
                    constraint,
                ]
        if symbol.kind is DeclarationKind.ITERATOR:
            parts.append(astuple(self.contract(symbol)))
        return repr([*parts, sorted(self.constructors(symbol))])

    def _in_order(self, symbol: Symbol, items: Sequence[str]) -> list[str]:
        order = self.renaming.order(symbol.declaration, len(items))
        return [item for _, item in sorted(zip(order, items, strict=False))]

    def _versions(
        self, symbol: Symbol
    ) -> Iterator[tuple[Canonical, Declaration, DeclarationSyntax | None]]:
        for version in self._table.versions(symbol):
            is_readable = self._names.resolution(version, symbol).is_readable
            syntax = parse_declaration(version) if is_readable else None
            yield self._writer(version, symbol), version, syntax

    def _writer(self, version: Declaration, symbol: Symbol) -> Canonical:
        return Canonical(self._names, self.renaming, version, symbol)
