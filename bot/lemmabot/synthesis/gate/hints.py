"""Refuse an `assert ... by` whose proof changes anything outside itself.

Dafny checks the assertion at the end of the proof, and then assumes it in the state before. Dafny 4
therefore forbids such changes. 2.3 does not, and there `assert g == 1 by { g := 1; }` proves false.
"""

from collections.abc import Iterator, Sequence

from lemmabot.dafny.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.scopes import free_names
from lemmabot.dafny.syntax.walk import last_name, walk


def effects_in_hints(tree: nodes.Node, known: Sequence[Declaration]) -> Iterator[nodes.Node]:
    """The statements that assign an outer variable, write to the heap, or return."""
    # Dafny itself refuses a call of a compiled method here.
    ghosts = [d for d in known if d.kind is DeclarationKind.LEMMA or "ghost" in d.modifiers]
    writers = {declaration.name for declaration in ghosts if declaration.clauses_named("modifies")}
    for assertion in walk(tree):
        if isinstance(assertion, statements.Assertion) and assertion.proof:
            outer = {name.start for name in free_names(assertion.proof)}
            yield from (node for node in walk(assertion.proof) if _has_effect(node, outer, writers))


def _has_effect(node: nodes.Node, outer: set[int], writers: set[str]) -> bool:
    match node:
        case statements.Assign(targets):
            return any(not isinstance(t, nodes.Name) or t.start in outer for t in targets)
        case nodes.Call(callee):
            return last_name(callee) in writers
        case statements.Command("return" | "yield") | statements.Modify() | nodes.New():
            return True
    return False
