"""Spell renamed declarations by their old names, so that a rename changes no fingerprint."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lemmabot.analysis.lookup import Referent
from lemmabot.analysis.symbols import Symbol, SymbolTable
from lemmabot.dafny.source.declarations import Declaration


@dataclass(frozen=True, eq=False)
class Renaming:
    """What is not listed is spelled by its qualified name, in the order in which it is written."""

    declarations: dict[Declaration, str] = field(default_factory=dict)
    parts: dict[tuple[Declaration, str], str] = field(default_factory=dict)
    """Constructors and destructors, each with its datatype."""
    positions: dict[Declaration, tuple[int, ...]] = field(default_factory=dict)
    """For each parameter of a callable whose parameters were reordered, where it used to stand."""

    def name(self, declaration: Declaration | None) -> str:
        if declaration is None:
            return ""
        return self.declarations.get(declaration, declaration.qualified_name)

    def label(self, table: SymbolTable, symbol: Symbol) -> str:
        own = self.name(symbol.declaration)
        if not symbol.is_inherited:
            return own
        heir = self.name(table.module(symbol.module))
        return heir + own.removeprefix(self.name(symbol.declaration.module))

    def part(self, datatype: Declaration, name: str) -> str:
        plain = name.removesuffix("?")
        return self.parts.get((datatype, plain), plain) + name[len(plain) :]

    def spell(self, table: SymbolTable, found: Referent) -> str:
        labels = (
            self.label(table, symbol)
            + (found.part and f"#{self.part(symbol.declaration, found.part)}")
            for symbol in found.symbols
        )
        return "|".join(sorted(labels))

    def order(self, declaration: Declaration, count: int) -> Sequence[int]:
        return self.positions.get(declaration) or range(count)


UNRENAMED = Renaming()
