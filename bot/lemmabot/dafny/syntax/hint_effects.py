"""Find an `assert ... by` whose proof changes anything outside itself.

Dafny checks the assertion at the end of the proof, and then assumes it in the state before. Dafny 4
therefore forbids such changes. 2.3 does not, and there `assert g == 1 by { g := 1; }` proves false.
"""

from collections.abc import Iterator, Sequence

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.scopes import scoped_children
from lemmabot.dafny.syntax.walk import last_name


def effects_in_hints(tree: nodes.Node, known: Sequence[Declaration]) -> Iterator[nodes.Node]:
    """The statements that assign an outer variable, write to the heap, or return."""
    # Dafny itself refuses a call of a compiled method here.
    writers = {d.name for d in known if d.is_marked_ghost and d.clauses_named("modifies")}
    return _effects(tree, writers, None)


def _effects(
    node: nodes.Node, writers: set[str], own: frozenset[str] | None
) -> Iterator[nodes.Node]:
    """Yield the effects. `own` are the variables of the innermost proof; None outside any."""
    if own is not None and _has_effect(node, writers, own):
        yield node
    for child, bound in scoped_children(node):
        if isinstance(node, statements.Assertion) and child is node.proof:
            yield from _effects(child, writers, frozenset())
        else:
            yield from _effects(child, writers, own if own is None or not bound else own | bound)


def _has_effect(node: nodes.Node, writers: set[str], own: frozenset[str]) -> bool:
    match node:
        case statements.Assign(targets):
            return not all(isinstance(t, nodes.Name) and t.name in own for t in targets)
        case nodes.Call(callee):
            return last_name(callee) in writers
        case statements.Command("return" | "yield") | statements.Modify() | nodes.New():
            return True
    return False
