"""Find the declarations that a change can break."""

from collections.abc import Sequence
from functools import lru_cache

from lemmabot.analysis.dependencies import dependencies, private_text
from lemmabot.analysis.history import History, has_same_tokens
from lemmabot.analysis.proof_keys import proof_keys
from lemmabot.analysis.symbols import Symbol, module_of, symbols
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import spelling
from lemmabot.dafny.source.outline import Outline


def has_same_interface(before: Program, after: Program) -> bool:
    """Return whether the two differ at most in layout and in the bodies of methods and lemmas."""
    return (
        (before.options, before.version, before.libraries)
        == (after.options, after.version, after.libraries)
        and before.files.keys() == after.files.keys()
        and all(
            old.source == new.source or _interface(old) == _interface(new)
            for old, new in ((before.outlines[path], after.outlines[path]) for path in after.files)
        )
    )


def breakable(
    declarations: Sequence[Declaration],
    base: Program,
    head: Program,
    history: History,
    *,
    is_legacy: bool,
) -> list[Declaration]:
    """Return those whose proofs may turn out otherwise than on the base."""

    def has_new_key(declaration: Declaration) -> bool:
        before = history.earlier.get(declaration)
        if before is None or before.symbol.is_inherited:
            return True
        home = base if before.declaration.file in base.files else before.program
        old = proof_keys(home).of(before.declaration, is_legacy=is_legacy)
        return old != proof_keys(head).of(declaration, is_legacy=is_legacy)

    if history.suspects is None or any(_changes_recursion(d, history) for d in history.suspects):
        return list(filter(has_new_key, declarations))
    edited = {module_of(declaration) for declaration in history.suspects}
    return [
        d
        for d in declarations
        if d in history.suspects or (_inherits_from(d, edited, history) and has_new_key(d))
    ]


def with_edited_bodies(history: History) -> frozenset[Declaration]:
    """Return the declarations whose tokens are not the base's."""
    return frozenset(
        declaration
        for declaration in history.subjects
        if (before := history.earlier.get(declaration)) is None
        or not has_same_tokens(before.declaration, declaration)
    )


def _changes_recursion(declaration: Declaration, history: History) -> bool:
    """A call that closes or opens a cycle changes the termination checks all round it."""
    sides = (history.earlier.get(declaration), history.subjects[declaration])
    old, new = (
        {
            s.qualified_name
            for s in dependencies(side.program).cycle(side.symbol)
            if s != side.symbol
        }
        if side
        else set()
        for side in sides
    )
    return old != new


def _inherits_from(declaration: Declaration, modules: set[str], history: History) -> bool:
    is_module = declaration.kind is DeclarationKind.MODULE
    module = declaration if is_module else declaration.module
    if module is None or not module.bases:
        return False
    table = symbols(history.subjects[declaration].program)
    if is_module:
        return not modules.isdisjoint(table.lineage(module.qualified_name)[1:])
    return any(module_of(base) in modules for base in table.versions(Symbol.of(declaration))[:-1])


@lru_cache(maxsize=8)
def _interface(found: Outline) -> list[str]:
    """Spell a file with each private body emptied."""
    hidden = iter(sorted(filter(None, map(private_text, found.declarations))))
    body, kept = next(hidden, None), []
    for token in found.tokens:
        while body and token.start >= body.end:
            body = next(hidden, None)
        if not (body and body.start < token.start < body.end - 1):
            kept.append(token)
    return spelling(kept)
