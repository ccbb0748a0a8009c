"""Choose the files that a change can affect, and load each as it is and as it was."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from lemmabot.config import Config
from lemmabot.dafny.project.dfyconfig import is_project_file
from lemmabot.dafny.project.file_index import file_index
from lemmabot.dafny.project.load import exclusion, load_programs
from lemmabot.dafny.project.membership import projects_of
from lemmabot.dafny.project.program import Program
from lemmabot.errors import LemmabotError
from lemmabot.text import some_of
from lemmabot.tree import FileSelection, Tree, UnreadableFile, is_dafny

MAX_FILES = 2000


@dataclass(frozen=True)
class Unit:
    """One file to verify, as one project sees it. A file that several list may have several."""

    program: Program
    before: Program | None = None

    @property
    def path(self) -> str:
        return self.program.path


@dataclass
class AffectedFiles:
    units: list[Unit] = field(default_factory=list)
    deleted: list[Program] = field(default_factory=list)
    """Files of the base that are gone, or were moved to where they are not checked."""
    unchecked: dict[str, str] = field(default_factory=dict)
    """Affected files that are left alone, each with the reason."""
    newly_trusted: set[str] = field(default_factory=set)
    """Those of them that a verified file includes, though none did on the base."""
    breakdowns: list[str] = field(default_factory=list)


def select(scope: FileSelection, config: Config) -> AffectedFiles:
    """Return the files to verify. Raises LemmabotError if there are too many."""
    _refuse_too_many(len(scope.dafny_paths), "names" if scope.base is None else "changes")
    selection, changed = AffectedFiles(), frozenset(scope.paths)
    affected = _affected(scope, scope.base) - scope.unasked if scope.base else scope.dafny_paths
    if scope.base and config.proofs.all:
        affected = {*affected, *filter(is_dafny, scope.head.paths)} - scope.unasked
    paths = sorted(affected)
    _refuse_too_many(len(paths), "can affect")
    queued = set(paths)
    for path in paths:
        for unit in _units_of(scope, config, path, selection):
            if config.proofs.all or _is_touched(unit, changed):
                selection.units.append(unit)
            # Dafny trusts what a file includes, and no base has vouched for that.
            if scope.base is None and (included := unit.program.files.keys() - queued):
                paths += sorted(included)
                queued |= included
    if scope.base is not None:
        _leave_out_strays(scope, selection)
        _take_in_newly_included(scope, scope.base, config, selection)
        _note_deletions(scope, config, selection)
        selection.breakdowns += _newly_broken_projects(scope, scope.base)
    elif selection.unchecked and not selection.units:
        selection.breakdowns.append(
            f"Nothing was verified: the settings exclude {some_of(list(selection.unchecked))}. "
            "Name other files, or change the excludes."
        )
    return selection


def within_root(tree: Tree, config: Config, program: Program) -> Program | None:
    """Return the program as a file that includes it sees it, if that is any more."""
    chain = [program.path]
    while above := sorted(file_index(tree).users_of(chain[-1]) - set(chain)):
        chain.append(above[0])
    root = _as_seen_by(program.project, _load_if_checked(tree, config, chain[-1]))
    if root is None or root.files.keys() <= program.files.keys() or program.path not in root.files:
        return None
    visible = (*program.visible, root.path, *root.visible)
    return replace(program, files={**root.files, **program.files}, visible=visible)


def _refuse_too_many(count: int, verb: str) -> None:
    if count > MAX_FILES:
        raise LemmabotError(
            f"This {verb} {count} Dafny files, and the limit is {MAX_FILES}. Split the change, "
            "or check one folder at a time."
        )


def _units_of(
    scope: FileSelection, config: Config, path: str, selection: AffectedFiles
) -> list[Unit]:
    """Load a file, or note in `selection` why it is not verified."""
    try:
        if by := exclusion(scope.head, config, path):
            if _exists(scope.head, path):
                selection.unchecked[path] = f"excluded by `{by}`"
            return []
        if scope.base is not None and not _exists(scope.head, path):
            return []
        programs = load_programs(scope.head, config, path)
    except LemmabotError as error:
        if isinstance(error, UnreadableFile) and _was_unreadable_too(scope, config, path):
            selection.unchecked[path] = f"as on the base, {error}"
        else:
            selection.breakdowns.append(str(error))
        return []
    earlier = _load_if_checked(scope.base, config, scope.base_path(path))
    return [Unit(_parsed(program), _as_seen_by(program.project, earlier)) for program in programs]


def _as_seen_by(project: str, programs: list[Program]) -> Program | None:
    """Of the ways to load one file, return that of a project, or else the nearest project's."""
    chosen = min(programs, key=lambda program: program.project != project, default=None)
    return chosen and _parsed(chosen)


def _parsed(program: Program) -> Program:
    """Outlines are dropped unless something holds them, and these are all needed again."""
    _ = program.outlines
    return program


def _exists(tree: Tree, path: str) -> bool:
    try:
        return tree.read(path) is not None
    except UnreadableFile:
        return True


def _load_if_checked(tree: Tree | None, config: Config, path: str) -> list[Program]:
    """A file that the base did not check vouches for nothing."""
    try:
        if tree is None or exclusion(tree, config, path):
            return []
        return load_programs(tree, config, path)
    except LemmabotError:
        return []


def _was_unreadable_too(scope: FileSelection, config: Config, path: str) -> bool:
    """An untouched file that never could be loaded must not stop every change near it."""
    is_untouched = scope.base is not None and path not in scope.paths
    return is_untouched and not _load_if_checked(scope.base, config, path)


def _is_touched(unit: Unit, changed: frozenset[str]) -> bool:
    now, before = unit.program, unit.before
    if before is None or now.options != before.options or now.files.keys() != before.files.keys():
        return True
    return now.libraries != before.libraries or not changed.isdisjoint(now.files)


def _leave_out_strays(scope: FileSelection, selection: AffectedFiles) -> None:
    """Drop files that their project passes over, unless the change is to such a file.

    The project's own CI never verifies them, so it could not reproduce their failures.
    """
    projects = projects_of(scope.head)
    strays = {
        unit.path: project.path
        for unit in selection.units
        if (project := projects.passing_over(unit.path))
    }
    edited = strays.keys() & scope.paths
    wanted = (
        unit
        for unit in selection.units
        if unit.path not in strays or not edited.isdisjoint(unit.program.files)
    )
    for path in strays.keys() - {path for unit in wanted for path in unit.program.files}:
        selection.unchecked[path] = f"not among the includes of `{strays[path]}`"
    selection.units = [unit for unit in selection.units if unit.path not in selection.unchecked]


def _take_in_newly_included(
    scope: FileSelection, base: Tree, config: Config, selection: AffectedFiles
) -> None:
    """Treat as new each file that proofs now rest on, and the base neither checked nor used."""
    projects = projects_of(scope.head)
    gained = {
        path
        for unit in selection.units
        if not projects.passing_over(unit.path)
        for path in unit.program.files.keys() - (unit.before.files.keys() if unit.before else ())
    }
    for path in sorted(gained):
        old_path = scope.base_path(path)
        if not _exists(base, old_path) or _was_relied_on(base, config, old_path):
            continue
        units = _units_of(scope, config, path, selection)
        selection.units = [unit for unit in selection.units if unit.path != path]
        selection.units += (Unit(unit.program) for unit in units)
        if path in selection.unchecked:
            selection.newly_trusted.add(path)


def _was_relied_on(base: Tree, config: Config, path: str) -> bool:
    """Return whether the base verified a file, or one that includes it."""
    users, seen = [path], {path}
    for user in users:
        is_listed = projects_of(base).passing_over(user) is None
        if is_listed and any(path in found.files for found in _load_if_checked(base, config, user)):
            return True
        above = file_index(base).users_of(user) - seen
        users += above
        seen |= above
    return False


def _note_deletions(scope: FileSelection, config: Config, selection: AffectedFiles) -> None:
    carried_on = {scope.base_path(unit.path) for unit in selection.units}
    for path in scope.dafny_paths:
        if path not in carried_on and not _exists(scope.head, path):
            selection.deleted += map(_parsed, _load_if_checked(scope.base, config, path)[:1])


def _affected(scope: FileSelection, base: Tree) -> set[str]:
    """Return changed files, files of a changed project, and all that may use any of them."""
    found = {*scope.dafny_paths, *_reconfigured(scope, scope.head), *_reconfigured(scope, base)}
    waiting, changed = list(found), frozenset(scope.paths)
    for path in waiting:
        # The base's users need no search of their own: they are changed, or still the head's.
        before = file_index(base).readable_summary(path) if path in changed else None
        users = file_index(scope.head).users_of(path, before)
        waiting += users - found
        found |= users
    return found


def _reconfigured(scope: FileSelection, tree: Tree) -> Iterator[str]:
    """Yield the files of each project whose project file or compiled library changed."""
    changed = {path for path in scope.paths if not is_dafny(path)}
    projects = projects_of(tree)
    edited = {
        project
        for project in (projects.readable if changed else ())
        if not changed.isdisjoint(projects.compiled_libraries(project))
        or any(not changed.isdisjoint(used.sources) for used in projects.with_libraries(project))
    }
    for path in filter(is_dafny, tree.paths if edited else ()):
        if not edited.isdisjoint(projects.governing(path)):
            yield path


def _newly_broken_projects(scope: FileSelection, base: Tree) -> Iterator[str]:
    changed = [path for path in scope.paths if path.endswith(".toml")]
    before, now = projects_of(base), projects_of(scope.head)
    paths = {path for path in changed if is_project_file(scope.head, path)}
    paths.update(project.path for project in (before.readable if changed else ()))
    for path in sorted(paths):
        if _exists(scope.head, path) and now.complaint(path) not in ("", before.complaint(path)):
            yield now.complaint(path)
