"""Say what each declaration depends on: through its contract, its value or its proof."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto

from lemmabot.analysis.digests import Cycles
from lemmabot.analysis.names import Names
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.walk import walk
from lemmabot.iterables import by_key, reachable

_CALL = re.compile(r"[\w'?]+\s*[(<#]")


class Edge(Enum):
    CONTRACT = auto()
    """From a callable to the definitions that its signature and clauses are stated in."""
    VALUE = auto()
    """From a function, constant or type to those that it is defined by. Proof hints are none."""
    INTERFACE = auto()
    """To all that a user's proof can see through it: all but the body of a method or lemma."""
    PROOF = auto()
    """To all that its own proof can use."""
    CALL = auto()
    """To what it names, or dispatches to, in its own module. Recursion is made of these."""


def is_definition(declaration: Declaration) -> bool:
    """Return whether a contract can be stated in terms of it."""
    return declaration.kind not in ("method", "constructor", "lemma")


def private_text(declaration: Declaration) -> Span | None:
    """Return the part that no other proof can see: a body of statements."""
    return declaration.by_method if declaration.kind.is_function else _statements(declaration)


def _statements(declaration: Declaration) -> Span | None:
    return declaration.body if declaration.kind.is_callable else None


class Dependencies:
    def __init__(self, found: Names) -> None:
        self._names, self._table = found, found.table
        self._edges: dict[tuple[Symbol, Edge], list[Symbol]] = {}
        self._cycles = Cycles[Symbol](lambda symbol: self.edges(symbol, Edge.CALL))

    def cycle(self, symbol: Symbol) -> tuple[Symbol, ...]:
        """Return all that is mutually recursive with a symbol, itself too; nothing if it is not."""
        found = self._cycles.around(symbol)
        return found if found[1:] or symbol in self.edges(symbol, Edge.CALL) else ()

    def edges(self, symbol: Symbol, edge: Edge) -> list[Symbol]:
        if (found := self._edges.get((symbol, edge))) is None:
            targets = [used for *_, used in self._mentions(symbol, edge)]
            targets += self._implied(symbol, edge)
            if edge in (Edge.CONTRACT, Edge.VALUE):
                targets = [t for t in targets if is_definition(t.declaration)]
            elif edge is Edge.CALL:
                targets = [t for t in targets if t.module == symbol.module]
            found = self._edges[symbol, edge] = list(dict.fromkeys(targets))
        return found

    def closure(self, starts: Iterable[Symbol], edge: Edge) -> list[Symbol]:
        """Return the starts and all that they lead to, nearest first."""
        return reachable(starts, lambda symbol: self.edges(symbol, edge))

    def under_contract(self, symbol: Symbol) -> list[Symbol]:
        """Return the definitions that give a contract its meaning.

        In a function's postcondition its own name is just its result, so it is not among them.
        """
        stated_in = (target for target in self.edges(symbol, Edge.CONTRACT) if target != symbol)
        return [found for found in self.closure(stated_in, Edge.VALUE) if found != symbol]

    def taken_as_values(self, symbol: Symbol) -> list[Symbol]:
        """Return the functions that a contract, or a definition beneath it, names with no call."""
        texts = [(symbol, Edge.CONTRACT), *((s, Edge.VALUE) for s in self.under_contract(symbol))]
        return [
            used
            for each, edge in texts
            for version, at, used in self._mentions(each, edge)
            if used.kind.is_function and not _CALL.match(version.source.text, at)
        ]

    def merely_implemented(self, symbol: Symbol) -> set[Symbol]:
        """Return the trait members that it overrides and never calls. It has to prove those."""
        named = (used for _, used in self._names.uses(symbol.declaration, symbol))
        return set(self._table.overridden(symbol)).difference(named)

    def named_in(self, symbol: Symbol, span: Span) -> list[Symbol]:
        """Return the definitions that some of a declaration's text names."""
        referents = self._names.resolution(symbol.declaration, symbol).referents
        found = (referents.get(token.start) for token in symbol.declaration.tokens_in(span))
        return [s for each in found if each for s in each.symbols if is_definition(s.declaration)]

    def users(self, among: Iterable[Symbol], edge: Edge) -> dict[Symbol, list[Symbol]]:
        """Return the edges that leave some symbols, turned round."""
        return by_key((used, user) for user in among for used in self.edges(user, edge))

    def _mentions(self, symbol: Symbol, edge: Edge) -> Iterator[tuple[Declaration, int, Symbol]]:
        """Yield each symbol that its text names, after the version and the offset of that name."""
        for version in self._table.versions(symbol):
            left_out = _left_out(version, edge)
            for at, used in self._names.uses(version, symbol):
                if not any(span.covers(at) for span in left_out):
                    yield version, at, used

    def _implied(self, symbol: Symbol, edge: Edge) -> Iterator[Symbol]:
        """Yield what Dafny brings in without a name in the text."""
        table, declaration = self._table, symbol.declaration
        if edge in (Edge.PROOF, Edge.CALL) or (
            edge is Edge.INTERFACE and is_definition(declaration)
        ):
            yield from table.overrides(symbol)
        if edge is not Edge.CALL and (owner := table.owner(symbol)):
            if "static" not in declaration.modifiers or edge in (Edge.INTERFACE, Edge.PROOF):
                yield owner
            if (
                table.has_autocontracts(owner)
                and symbol.kind.is_callable
                and edge is not Edge.VALUE
            ):
                members = table.members(owner)
                yield from (m for m in members if m.declaration.name in ("Valid", "Repr"))
                yield from _fields(members) if edge is not Edge.CONTRACT else ()
            elif declaration.kind is DeclarationKind.CONSTRUCTOR and edge is Edge.PROOF:
                for each in (owner, *table.traits_of(owner)):  # it has to give them values
                    yield from _fields(table.members(each))
        if edge in (Edge.INTERFACE, Edge.PROOF):
            yield from table.overridden(symbol)


def _fields(members: Iterable[Symbol]) -> Iterator[Symbol]:
    return (member for member in members if member.declaration.kind in ("var", "const"))


def _left_out(declaration: Declaration, edge: Edge) -> Sequence[Span]:
    if edge in (Edge.PROOF, Edge.CALL):
        return ()
    if edge is Edge.INTERFACE:
        return list(filter(None, [private_text(declaration)]))
    if edge is Edge.CONTRACT:
        spans = [clause.span for clause in declaration.clauses_named("decreases")]
        spans += filter(None, (_statements(declaration), declaration.by_method))
    else:
        is_stated = not declaration.kind.is_function  # an iterator is its clauses
        spans = [clause.span for clause in declaration.clauses if not is_stated]
        spans += filter(None, [private_text(declaration)])
    return [*spans, *_hints(declaration)]


def _hints(declaration: Declaration) -> Iterator[Span]:
    """Yield what only helps the solver: attributes, witnesses, and statements in expressions."""
    syntax = syntax_of(declaration)
    value = syntax.body if isinstance(syntax.body, nodes.Expression) else None
    for part in (syntax.constraint, *syntax.clauses, *syntax.attributes, value):
        for node in walk(part) if part else ():
            if isinstance(node, nodes.StatementExpression):
                yield Span(node.start, node.value.start)
            elif isinstance(node, nodes.AttributeNode):
                yield node.span
    if syntax.witness:
        yield syntax.witness.span
