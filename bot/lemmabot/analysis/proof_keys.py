"""Hash, for each declaration, all that can bear on Dafny's verdict on it.

That is its own text, and all that can be seen through what it names: contracts, the bodies of
functions, and the constraints of types. Comments, positions and others' proofs are left out.
"""

import hashlib
from contextlib import suppress
from functools import cache, cached_property
from weakref import WeakKeyDictionary

from lemmabot.analysis.dependencies import Edge, dependencies, private_text
from lemmabot.analysis.digests import Digests
from lemmabot.analysis.names import names
from lemmabot.analysis.renaming import UNRENAMED
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.trust import ONLY_MARKS, always_assumed
from lemmabot.cache import content_key
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import spelling
from lemmabot.dafny.syntax.parser import ParseError, parse_export


class ProofKeys:
    def __init__(self, program: Program) -> None:
        self._names, self._graph = names(program), dependencies(program)
        self._table = self._names.table
        self._ambient = always_assumed(program)
        self._has_exports = any(d.kind is DeclarationKind.EXPORT for d in program.declarations)
        libraries = sorted(hashlib.sha256(raw).hexdigest() for raw in program.libraries.values())
        selected = [d.qualified_name for d in program.declarations if _is_marked_only(d)]
        self._setting = content_key(dict(program.options), program.version, libraries, selected)
        self._interfaces = Digests[Symbol](
            lambda symbol: self._graph.edges(symbol, Edge.INTERFACE), self._interface
        )
        self._views = Digests[str](self._imported, self._view)
        self._cycle = cache(self._names_in)

    def of(self, declaration: Declaration, *, is_legacy: bool) -> str:
        """Return its key. A module's covers what it inherits, and none of its own members."""
        symbol = Symbol.of(declaration)
        if declaration.kind is DeclarationKind.MODULE:
            name = declaration.qualified_name
            contents = self._table.contents(name) if declaration.bases else []
            own: object = [
                self._views.of(name),
                sorted(self._proof(s) for s in contents if s.is_inherited),
            ]
        elif declaration.kind is DeclarationKind.IMPORT:
            own = [spelling(declaration.tokens), self._table.imported_by(declaration)]
        else:
            own = self._proof(symbol)
        return content_key(
            self._setting, declaration.qualified_name, own, is_legacy and self._always
        )

    def statement(self, declaration: Declaration) -> str:
        """Hash all that a proof of it has to meet and may assume, whatever its body is."""
        symbol = Symbol.of(declaration)
        versions = self._table.versions(symbol)
        stated_in = (s for s in self._graph.edges(symbol, Edge.CONTRACT) if s != symbol)
        headers = [spelling(version.header_tokens) for version in versions]
        around = [spelling(outer.header_tokens) for outer in declaration.enclosing()]
        return content_key(headers, around, sorted(map(self._interfaces.of, stated_in)))

    @cached_property
    def _always(self) -> list[str]:
        """Dafny 2.3 assumes these in every proof."""
        return sorted(self._interfaces.of(Symbol.of(d)) for d in self._ambient)

    def _proof(self, symbol: Symbol) -> str:
        table, used = self._table, self._graph.edges(symbol, Edge.PROOF)
        # A class has to implement its traits' members, whether or not it names them.
        traits = table.traits_of(symbol) if symbol.declaration.kind.is_type else []
        demands = [
            [m.declaration.name for m in table.members(t)] for t in traits and [symbol, *traits]
        ]
        return content_key(
            [self._text(version, symbol, None) for version in table.versions(symbol)],
            self._views.of(symbol.module),
            self._cycle(self._graph.cycle(symbol)),
            sorted(map(self._interfaces.of, [symbol, *used])),
            demands,
        )

    def _interface(self, symbol: Symbol) -> object:
        declaration, versions = symbol.declaration, self._table.versions(symbol)
        # Dafny gives a recursive function fuel, and a lemma's body can make it recursive.
        cycle = self._graph.cycle(symbol) if declaration.kind.is_function else ()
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
        found = self._names.resolution(version, symbol)
        referents = sorted((*found.referents.items(), *found.implicit), key=lambda each: each[0])
        return (
            spelling(t for t in version.own_tokens if not (hidden and hidden.covers(t.start))),
            [
                (UNRENAMED.spell(self._table, referent), referent.modules)
                for offset, referent in referents
                if not (hidden and hidden.covers(offset))
            ],
        )

    def _headers(self, module: str) -> list[list[str]]:
        """Spell the headers of a module, those around it and those that it refines."""
        declared = filter(None, map(self._table.module, self._table.lineage(module)))
        return [spelling(each.header_tokens) for d in declared for each in (d, *d.enclosing())]

    def _imported(self, module: str) -> list[str]:
        """Without export sets, an import decides only what names mean, which keys hold anyway."""
        imports = self._table.imports(module) if self._has_exports else ()
        return [found for statement in imports for found in self._table.imported_by(statement)]

    def _view(self, module: str) -> object:
        """Spell what decides how much a module sees of others, apart from each one's exposure."""
        imports = self._table.imports(module) if self._has_exports else ()
        aliases = {"*", *(statement.name.rpartition(".")[2] for statement in imports)}
        exports = [self._exposed(export, aliases) for export in self._table.exports(module)]
        return module, self._headers(module), sorted(spelling(i.tokens) for i in imports), exports

    def _exposure(self, export: Declaration, symbol: Symbol) -> object:
        name = symbol.qualified_name.removeprefix(f"{symbol.module}.")
        return self._exposed(export, {"*", name, name.removesuffix("._ctor")})

    def _exposed(self, export: Declaration, wanted: set[str]) -> object:
        with suppress(ParseError):
            found = parse_export(export)
            lists = (found.provides & wanted, found.reveals & wanted, found.extends)
            return export.name, *map(sorted, lists)
        return spelling(export.tokens)


def _is_marked_only(declaration: Declaration) -> bool:
    return any(attribute.name.lower() in ONLY_MARKS for attribute in declaration.attributes)


_keys: WeakKeyDictionary[Program, ProofKeys] = WeakKeyDictionary()


def proof_keys(program: Program) -> ProofKeys:
    if program not in _keys:
        _keys[program] = ProofKeys(program)
    return _keys[program]


def statement_key(program: Program, declaration: Declaration) -> str:
    return proof_keys(program).statement(declaration)
