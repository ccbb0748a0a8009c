"""Report the files that a change bears on and nobody verifies. Dafny believes what they say."""

from collections.abc import Iterator
from hashlib import sha256

from lemmabot.analysis.history import History
from lemmabot.config import Config
from lemmabot.dafny.project.difference import edited_files
from lemmabot.dafny.project.load import Loader
from lemmabot.dafny.project.membership import projects_of
from lemmabot.findings import Finding
from lemmabot.proofs.affected_files import AffectedFiles, Unit
from lemmabot.proofs.findings import about_file
from lemmabot.text import some_of
from lemmabot.tree import FileSelection, Tree, is_compiled_library


def unverified_files(
    scope: FileSelection, config: Config, selection: AffectedFiles, history: History
) -> Iterator[Finding]:
    if scope.base is not None:
        yield from _trusted_sources(scope, Loader(scope.head, config), selection)
        yield from _unreadable(scope, selection)
        yield from _compiled_libraries(scope, selection)
        yield from _moved_out_of_projects(scope.base, scope.head, history)


def _trusted_sources(
    scope: FileSelection, loader: Loader, selection: AffectedFiles
) -> Iterator[Finding]:
    for path, reason in sorted(selection.unchecked.items()):
        users = [unit for unit in selection.units if path in unit.program.files]
        if not users:
            continue
        program, before = users[0].program, next((u.before for u in users if u.before), None)
        changed = edited_files(before, program) if before else scope.paths
        beneath = loader.used_by(
            [path], [program.path, *program.visible] if program.project else []
        )
        causes = sorted(beneath.keys() & changed & {*scope.paths} - {path})
        if path in changed and path in scope.paths:
            news = "changed"
        elif path in selection.newly_trusted:
            news = "is newly included"
        elif causes:
            news = f"rests on {some_of(causes)}, which changed,"
        else:
            continue
        message = (
            f"This file {news} and is not verified ({reason}). Taking it on trust: {_paths(users)}."
        )
        tokens = (token.text for each in (path, *causes) for token in program.outlines[each].tokens)
        yield about_file(path, message, list(tokens))


def _unreadable(scope: FileSelection, selection: AffectedFiles) -> Iterator[Finding]:
    edits = {
        path: [token.text for token in unit.program.outlines[path].tokens]
        for unit in (selection.units if selection.unreadable else ())
        if (path := unit.path) in scope.paths
        if not unit.before or path in edited_files(unit.before, unit.program)
    }
    for path in sorted(selection.unreadable if edits or selection.deleted else ()):
        message = (
            f"The change can break this file, which is not verified: {selection.unchecked[path]}"
        )
        yield about_file(path, message, [edits, sorted(selection.deleted)])


def _compiled_libraries(scope: FileSelection, selection: AffectedFiles) -> Iterator[Finding]:
    for path in filter(is_compiled_library, scope.paths):
        if users := [unit for unit in selection.units if path in unit.program.libraries]:
            message = (
                "This compiled library changed, and lemmabot cannot compare its contracts. "
                f"Taking it on trust: {_paths(users)}."
            )
            yield about_file(path, message, sha256(users[0].program.libraries[path]).hexdigest())


def _moved_out_of_projects(base: Tree, head: Tree, history: History) -> Iterator[Finding]:
    moves = {(old.declaration.file, now.file) for now, old in history.earlier.items()}
    for old_path, path in sorted(moves):
        left = projects_of(base).listing(old_path) if old_path != path else []
        if left and not projects_of(head).listing(path) and projects_of(head).passing_over(path):
            message = (
                f"Code moved here from `{old_path}`, out of the includes of `{left[0].path}`. "
                "It is no longer verified when what it rests on changes."
            )
            yield about_file(path, message, [old_path, left[0].path])


def _paths(units: list[Unit]) -> str:
    return some_of(list(dict.fromkeys(unit.path for unit in units)))
