"""Give access to all that is known about a program: its names, types and dependencies."""

from collections.abc import Sequence
from functools import cache, partial

from lemmabot.analysis.dependencies import Dependencies, Edge
from lemmabot.analysis.fingerprints import Fingerprints
from lemmabot.analysis.names import Names
from lemmabot.analysis.renaming import UNRENAMED, Renaming
from lemmabot.analysis.symbols import Symbol, SymbolTable
from lemmabot.analysis.visible_text import VisibleText
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.memo import cached_on_argument


class Analysis:
    """Get it from `analysis_of`. Each part reads a declaration only when it is asked about it."""

    def __init__(self, declarations: Sequence[Declaration]) -> None:
        self.symbols = SymbolTable(declarations)
        self.names = Names(self.symbols)
        self.types = self.names.types
        self.dependencies = Dependencies(self.names)
        self.visible_text = VisibleText(self.names, self.dependencies)
        self._fingerprints = cache(partial(Fingerprints, self.names, self.dependencies))

    def fingerprints(self, renaming: Renaming = UNRENAMED) -> Fingerprints:
        """Return the program's fingerprints, with names spelled as `renaming` says."""
        return self._fingerprints(renaming)

    def resolve(self, name: str, inside: Declaration) -> list[Declaration]:
        """Return what a name, perhaps dotted, means inside a declaration."""
        found = self.names.dotted(name, Symbol.of(inside))
        return [] if found.is_guess else [symbol.declaration for symbol in found.symbols]

    def mentions(self, user: Declaration) -> list[Declaration]:
        """Return what a declaration's own text names, in order."""
        uses = self.names.uses(user, Symbol.of(user))
        return [d for d in dict.fromkeys(symbol.declaration for _, symbol in uses) if d != user]

    def inherited(self, declaration: Declaration) -> list[Declaration]:
        """Return the declarations that this one refines, nearest first. It has their contracts."""
        return self.symbols.inherited(declaration)

    def reach(self, start: Declaration, *, proofs: bool = False) -> list[Declaration]:
        """Return all that a contract mentions, and all that is seen through that, nearest first.

        With `proofs`, every body is followed, `start`'s first: all that its proof relies on.
        """
        graph, symbol, versions = self.dependencies, Symbol.of(start), self.symbols.versions
        first, then = (Edge.PROOF, Edge.PROOF) if proofs else (Edge.CONTRACT, Edge.INTERFACE)
        found = graph.closure((s for s in graph.edges(symbol, first) if s != symbol), then)
        reached = (d for each in (symbol, *found) for d in reversed(versions(each)))
        skipped = (start,) if proofs else versions(symbol)
        return [d for d in dict.fromkeys(reached) if d not in skipped]


@cached_on_argument
def analysis_of(program: Program) -> Analysis:
    return Analysis(program.declarations)
