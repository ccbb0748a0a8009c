"""Ask once for each new reason why a method may run for ever.

Dafny demands `decreases *` of the loop, of its method, and of every caller of that method.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lemmabot.analysis.assumptions import Escape, EscapeKind, escapes_of
from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.history import History
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.findings import Finding, Weight


def once_for_each_cause(
    found: Sequence[tuple[Escape, Finding]], history: History
) -> Iterator[tuple[Declaration | None, Finding]]:
    """Yield the assumptions. Endless running that loses nothing more becomes a note."""
    endless = {
        finding: history.subjects[owner]
        for escape, finding in found
        if finding.new and escape.kind is EscapeKind.NONTERMINATION
        if (owner := escape.declaration) and owner.kind is DeclarationKind.METHOD
        if escape in escapes_of(owner)  # and not a cycle that Dafny overlooks
    }
    losing = {
        method.declaration
        for method in endless.values()
        if method.declaration in history.earlier or method.promises_something
    }
    seen = set()
    for escape, finding in found:
        method = endless.get(finding)
        if method is None:
            yield escape.declaration, finding
        elif finding.id not in seen:
            seen.add(finding.id)
            is_cause = method.declaration in losing and not _only_calls_one_of(losing, method)
            yield escape.declaration, finding if is_cause else replace(finding, weight=Weight.NOTE)


def _only_calls_one_of(endless: set[Declaration], method: ComparableContract) -> bool:
    """Return whether it has no endless loop or recursion of its own, and calls such a method."""
    graph, own = method.analysis.dependencies, method.declaration
    marks = [escape for escape in escapes_of(own) if escape.kind is EscapeKind.NONTERMINATION]
    return (
        all(own.header.covers(mark.span.start) for mark in marks)
        and not graph.cycle(method.symbol)
        and any(used.declaration in endless for used in graph.edges(method.symbol, Edge.PROOF))
    )
