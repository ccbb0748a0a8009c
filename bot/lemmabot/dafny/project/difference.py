"""Recognise two edits after which Dafny need not verify a whole program again.

One changes only comments and layout, and the other only the body of one lemma. Both are decided on
tokens, and no other shortcut is taken.
"""

from collections.abc import Mapping, Sequence

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.spelling import leading_to, mentions, names_of, refined_modules, refines
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import Token, spelling


def reads_the_same(before: Program, after: Program) -> bool:
    """Return whether the two differ in nothing but comments and layout."""
    return has_same_files_and_settings(before, after) and not edited_files(before, after)


def has_same_files_and_settings(before: Program, after: Program) -> bool:
    return before.settings == after.settings and before.files.keys() == after.files.keys()


def edited_files(before: Program, after: Program) -> list[str]:
    """Return the files of `after` that are new, or differ in more than comments and layout."""
    return [
        path
        for path, source in after.files.items()
        if source != before.files.get(path)
        if path not in before.files
        or spelling(before.outlines[path].tokens) != spelling(after.outlines[path].tokens)
    ]


def after_one_lemma_edit(before: Program, after: Program) -> list[Declaration] | None:
    """Return all that has to be verified if only one lemma's body was edited, or else None.

    That is the lemma, and the modules that may inherit it.
    """
    edited = edited_files(before, after) if has_same_files_and_settings(before, after) else []
    versions = _with_other_body(before, after, edited[0]) if len(edited) == 1 else None
    if versions is None:
        return None
    old, lemma = versions
    if bears_on_other_proofs(after, {lemma: [*old.body_tokens, *lemma.body_tokens]}):
        return None
    heirs = [
        module
        for module in filter(refines, after.declarations)
        if not refined_modules(after, [module]).isdisjoint(lemma.enclosing())
    ]
    members = (d for d in after.declarations if any(outer in heirs for outer in d.enclosing()))
    return list(dict.fromkeys([lemma, *heirs, *(members if heirs else ())]))


def bears_on_other_proofs(program: Program, edits: Mapping[Declaration, Sequence[Token]]) -> bool:
    """Return whether other proofs can see edits to bodies. Each has its old and its new tokens.

    They can in two ways: `fuel` changes how a function is translated everywhere, and a call can
    make or break a cycle.
    """
    words = {word for edited, tokens in edits.items() for word in mentions(edited, tokens)}
    if any("fuel" in word.lower() for word in words):
        return True
    spelled = {d: mentions(d, d.own_tokens) for d in program.declarations}
    callers = leading_to(edits, spelled).difference(edits)
    return any(name in words for caller in callers for name in names_of(caller))


def _with_other_body(
    before: Program, after: Program, path: str
) -> tuple[Declaration, Declaration] | None:
    """Return both versions of the lemma, if the file's tokens differ only inside its body."""
    old_file, new_file = before.outlines[path], after.outlines[path]
    for old, new in zip(old_file.declarations, new_file.declarations, strict=False):
        if new.kind is not DeclarationKind.LEMMA or not (old.body and new.body):
            continue
        if spelling(old.body_tokens) != spelling(new.body_tokens):
            is_all = _outside(old_file.tokens, old.body) == _outside(new_file.tokens, new.body)
            return (old, new) if is_all else None
    return None


def _outside(tokens: Sequence[Token], body: Span) -> tuple[list[str], list[str]]:
    return (
        spelling(token for token in tokens if token.start <= body.start),
        spelling(token for token in tokens if token.end >= body.end),
    )
