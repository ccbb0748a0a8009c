"""Find recursion that Dafny does not check, by which a declaration could prove itself.

Dafny refuses a cycle of calls that might not end, except under `decreases *`, through a trait that
is implemented in another module, and through a body that a refining module inherits.
"""

from collections.abc import Iterator

from lemmabot.analysis.assumptions import Escape, EscapeKind, escapes_of
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.program import Analysis, analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.outline import Outline


def unchecked_cycles(program: Program, declaration: Declaration) -> Iterator[str]:
    """Yield a phrase for each way in which the declaration may call itself without end."""
    analysis, symbol = analysis_of(program), Symbol.of(declaration)
    graph, table = analysis.dependencies, analysis.symbols
    if graph.cycle(symbol) and any(map(_may_run_for_ever, table.versions(symbol))):
        yield "under `decreases *`"
    yield from _cycles_through_refinement(analysis, symbol)
    yield from _cycles_through_traits(analysis, symbol)


def cycles_in(program: Program, found: Outline) -> Iterator[Escape]:
    """Yield a file's unchecked cycles, each once. `escapes_in` has those under `decreases *`."""
    for declaration in (d for d in found.declarations if d.kind.is_callable and d.body):
        kind, ways = EscapeKind.UNCHECKED, list[str]()
        if declaration.may_refine:
            ways += _cycles_through_refinement(analysis_of(program), Symbol.of(declaration))
        # A cycle through a trait passes through an override, so it is reported there.
        owner = declaration.owner
        if not ways and owner and owner.bases and declaration.ensures:
            ways += _cycles_through_traits(analysis_of(program), Symbol.of(declaration))
            if declaration.kind is DeclarationKind.METHOD:
                kind = EscapeKind.NONTERMINATION
        if ways:
            why = f"It calls itself {ways[0]}, and Dafny does not check that this ends"
            yield Escape(kind, declaration, declaration.name_span, why, why)


def _cycles_through_traits(analysis: Analysis, symbol: Symbol) -> Iterator[str]:
    """Yield a phrase for each trait member through which a call leaves its module and returns."""
    graph, table = analysis.dependencies, analysis.symbols
    implemented = graph.merely_implemented(symbol)
    called = (s for s in graph.edges(symbol, Edge.PROOF) if s not in implemented)
    for member in graph.closure(called, Edge.PROOF):
        elsewhere = [other for other in table.overrides(member) if other.module != member.module]
        if symbol in graph.closure(elsewhere, Edge.PROOF):
            yield f"through {member.qualified_name}, whose trait is in another module"


def _cycles_through_refinement(analysis: Analysis, symbol: Symbol) -> Iterator[str]:
    """Yield a phrase for each inherited body on a cycle that only the refinement closes.

    Dafny checked that body where the call was not yet recursive, and does not check it again.
    """
    table, graph, declaration = analysis.symbols, analysis.dependencies, symbol.declaration
    if declaration.body is None or not table.inherited(declaration):
        return
    inherited = (each for each in table.contents(symbol.module) if each.is_inherited)
    bodies = [s for s in inherited if s.kind.is_callable and s.declaration.body]
    # From the few inherited bodies: following the declaration's own calls reads the whole module.
    for member in (each for each in bodies if symbol in graph.cycle(each)):
        there = {s.declaration for s in graph.cycle(Symbol.of(member.declaration))}
        if there.isdisjoint(table.inherited(declaration)):
            yield f"through the inherited {member.declaration.qualified_name}"


def _may_run_for_ever(declaration: Declaration) -> bool:
    return any(
        escape.kind is EscapeKind.NONTERMINATION and declaration.header.covers(escape.span.start)
        for escape in escapes_of(declaration)
    )
