"""Read the affected files of both commits, and pair their declarations."""

from dataclasses import replace
from functools import lru_cache

from lemmabot.analysis.dependencies import private_text
from lemmabot.analysis.history import History, has_same_tokens, trace
from lemmabot.dafny.project.difference import has_same_files_and_settings
from lemmabot.dafny.project.merge import merged
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.spelling import has_autocontracts
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.lexer import spelling
from lemmabot.dafny.source.outline import Outline
from lemmabot.proofs.affected_files import AffectedFiles


def read_change(selection: AffectedFiles) -> History:
    """Pair the head's declarations with the base's, and note if only bodies were edited."""
    history = trace(_side(selection.on_base), _side(selection.on_head), selection.old_paths)
    pairs = {(unit.before, unit.program) for unit in selection.units}
    if selection.deleted or not all(old and _has_same_contracts(old, new) for old, new in pairs):
        # Hash the contracts now, while Dafny is still busy: all that follows asks for them.
        for declaration in (d for d in history.earlier if d.kind.is_callable):
            history.has_new_meaning(declaration)
        return history
    edited = (
        declaration
        for declaration in history.subjects
        if (before := history.earlier.get(declaration)) is None
        or not has_same_tokens(before.declaration, declaration)
    )
    return replace(history, suspects=frozenset(edited))


def _side(files: list[tuple[str, Program]]) -> dict[Declaration, Program]:
    """Return the files' declarations, each with the program that it is read in."""
    wholes = merged(program for _, program in files)
    nearest = dict(reversed(files))
    return {
        declaration: wholes[program]
        for path, program in sorted(nearest.items())
        for declaration in wholes[program].outlines[path].declarations
    }


def _has_same_contracts(before: Program, after: Program) -> bool:
    """Return whether the two differ at most in layout and in the bodies of methods and lemmas."""
    return has_same_files_and_settings(before, after) and all(
        _without_bodies(before.outlines[path]) == _without_bodies(after.outlines[path])
        for path, source in after.files.items()
        if source != before.files[path]
    )


@lru_cache(maxsize=8)
def _without_bodies(found: Outline) -> list[str]:
    """Spell a file without bodies of statements, but for those that decide a hidden frame."""
    private = (private_text(d) for d in found.declarations if not has_autocontracts(d))
    hidden = iter(sorted(filter(None, private)))
    body, kept = next(hidden, None), []
    for token in found.tokens:
        while body and token.start >= body.end:
            body = next(hidden, None)
        if not (body and body.start < token.start < body.end - 1):
            kept.append(token)
    return spelling(kept)
