"""Hash the text that a declaration can see: contracts, the bodies of functions, and types.

Comments, positions and others' proofs are left out. No proof is ever skipped on account of these
hashes: they name a target of synthesis, and compare two failing proofs whose queries are unknown.
"""

from contextlib import suppress
from functools import cache

from lemmabot.analysis.dependencies import Dependencies, Edge, private_text
from lemmabot.analysis.digests import Digests
from lemmabot.analysis.names import Names
from lemmabot.analysis.renaming import UNRENAMED
from lemmabot.analysis.symbols import Symbol
from lemmabot.cache import content_key
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import spelling
from lemmabot.dafny.syntax.parser import ParseError, parse_export


class VisibleText:
    def __init__(self, found: Names, graph: Dependencies) -> None:
        self._names, self._table, self._graph = found, found.table, graph
        self._interfaces = Digests[Symbol](
            lambda symbol: self._graph.edges(symbol, Edge.INTERFACE), self._interface
        )
        self._cycle = cache(self._names_in)

    def seen_by_proof(self, symbol: Symbol) -> object:
        """Return all the text that a proof can see, as a value that can be hashed."""
        is_module = symbol.kind is DeclarationKind.MODULE
        module = symbol.qualified_name if is_module else symbol.module
        users = self._table.contents(module) if is_module else [symbol]
        used = {each for user in users for each in self._graph.edges(user, Edge.PROOF)}
        versions = (version for user in users for version in self._table.versions(user))
        return (
            sorted(map(self._interfaces.of, used.union(users) - {symbol})),
            [spelling(version.own_tokens) for version in versions if version != symbol.declaration],
            self._headers(module),
            sorted(spelling(statement.tokens) for statement in self._table.imports(module)),
        )

    def statement_key(self, declaration: Declaration) -> str:
        """Hash all that a proof of it has to meet and may assume, whatever its body is."""
        symbol = Symbol.of(declaration)
        versions = self._table.versions(symbol)
        stated_in = (s for s in self._graph.edges(symbol, Edge.CONTRACT) if s != symbol)
        headers = [spelling(version.header_tokens) for version in versions]
        around = [spelling(outer.header_tokens) for outer in declaration.enclosing()]
        return content_key(headers, around, sorted(map(self._interfaces.of, stated_in)))

    def _interface(self, symbol: Symbol) -> object:
        versions = self._table.versions(symbol)
        # Dafny gives a recursive function fuel, and a lemma's body can make it recursive.
        cycle = self._graph.cycle(symbol) if symbol.kind.is_function else ()
        return (
            symbol.qualified_name,
            [self._text(version, symbol, private_text(version)) for version in versions],
            self._headers(symbol.module),
            self._cycle(cycle),
            [self._exposure(export, symbol) for export in self._table.exports(symbol.module)],
        )

    def _names_in(self, cycle: tuple[Symbol, ...]) -> str:
        return content_key(sorted(member.qualified_name for member in cycle))

    def _text(self, version: Declaration, symbol: Symbol, hidden: Span | None) -> object:
        return (
            spelling(t for t in version.own_tokens if not (hidden and hidden.covers(t.start))),
            [
                (UNRENAMED.spell(self._table, referent), referent.modules)
                for offset, referent in self._names.resolution(version, symbol).in_order()
                if not (hidden and hidden.covers(offset))
            ],
        )

    def _headers(self, module: str) -> list[list[str]]:
        """Spell the headers of a module, those around it and those that it refines."""
        declared = filter(None, map(self._table.module, self._table.lineage(module)))
        return [spelling(each.header_tokens) for d in declared for each in d.with_enclosing()]

    def _exposure(self, export: Declaration, symbol: Symbol) -> object:
        name = symbol.qualified_name.removeprefix(f"{symbol.module}.")
        wanted = {"*", name, name.removesuffix("._ctor")}
        with suppress(ParseError):
            found = parse_export(export)
            lists = (found.provides & wanted, found.reveals & wanted, found.extends)
            return export.name, *map(sorted, lists)
        return spelling(export.tokens)
