"""Find the text that Dafny need not read in order to verify some declarations.

On real projects, resolving and translating the neighbours of a proof costs more than the proof.
The choice goes by spelling alone, so it does not depend on how lemmabot resolves names: whatever
kept text spells, under any qualifier, is kept too.
"""

from collections.abc import Collection
from dataclasses import dataclass

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.spelling import has_autocontracts, leading_to, mentions, names_of
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.iterables import by_key

_DROPPABLE = ("lemma", "method", "function", "predicate")


@dataclass(frozen=True)
class Excerpt:
    dropped: frozenset[Declaration] = frozenset()
    """Callables that nothing kept mentions."""
    emptied: frozenset[Declaration] = frozenset()
    """Lemmas and methods of which only the contract matters."""


def excerpt(program: Program, wanted: Collection[Declaration]) -> Excerpt:
    """Return what can be left out of a program in which only `wanted` is verified."""
    declarations = program.declarations
    by_name = by_key((name, d) for d in declarations for name in names_of(d))
    spelled = {d: mentions(d, d.own_tokens) & by_name.keys() for d in declarations}
    # A body that leads back to a wanted declaration puts it under termination checks.
    recursive = leading_to(wanted, spelled)
    kept = {d for d in declarations if d in wanted or not _can_be_dropped(d)}
    waiting, emptied, seen = list(kept), set(), set[str]()
    for declaration in waiting:
        names = spelled[declaration]
        if _has_private_body(declaration) and declaration not in recursive:
            emptied.add(declaration)
            names = mentions(declaration, declaration.header_tokens) & by_name.keys()
        found = {other for name in names - seen for other in by_name[name]} - kept
        seen |= names
        kept |= found
        waiting += found
    return Excerpt(frozenset(declarations) - kept, frozenset(emptied))


def _can_be_dropped(declaration: Declaration) -> bool:
    # Dafny 2.3 assumes what a function without parameters promises, even where nothing calls it.
    is_ambient = declaration.kind.is_function and not declaration.parameters
    return declaration.kind in _DROPPABLE and not is_ambient


def _has_private_body(declaration: Declaration) -> bool:
    has_body = declaration.kind in ("lemma", "method") and declaration.body is not None
    return has_body and not has_autocontracts(declaration)  # there the body decides the frame
