"""Choose the files that a change can affect, and load each as it is and as it was."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from lemmabot.config import Config
from lemmabot.dafny.project.dfyconfig import beside
from lemmabot.dafny.project.file_index import layout_of
from lemmabot.dafny.project.load import exclusion, load_program
from lemmabot.dafny.project.program import Program
from lemmabot.errors import LemmabotError
from lemmabot.text import some_of
from lemmabot.tree import FileSelection, Tree, UnreadableFile, is_dafny

MAX_FILES = 2000


@dataclass(frozen=True)
class Unit:
    """One file to verify."""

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
    breakdowns: list[str] = field(default_factory=list)


def select(scope: FileSelection, config: Config) -> AffectedFiles:
    _refuse_too_many(len(scope.dafny_paths), "names" if scope.base is None else "changes")
    selection, changed = AffectedFiles(), frozenset(scope.paths)
    paths = sorted(_affected(scope) - scope.unasked if scope.base else scope.dafny_paths)
    _refuse_too_many(len(paths), "can affect")
    for path in paths:
        try:
            unit = _load(scope, config, path, selection)
        except LemmabotError as error:
            if isinstance(error, UnreadableFile) and _was_unreadable_too(scope, config, path):
                selection.unchecked[path] = f"as on the base, {error}"
            else:
                selection.breakdowns.append(str(error))
            continue
        if unit and _is_touched(unit, changed):
            selection.units.append(unit)
            if scope.base is None:
                # Dafny trusts what a file includes, and no base has vouched for that.
                paths += sorted(unit.program.files.keys() - paths)
    _leave_out_strays(scope, selection)
    _note_deletions(scope, config, selection)
    if scope.base is None and selection.unchecked and not selection.units:
        selection.breakdowns.append(
            f"Nothing was verified: the settings exclude {some_of(list(selection.unchecked))}. "
            "Name other files, or change the excludes."
        )
    return selection


def within_root(tree: Tree, config: Config, program: Program) -> Program | None:
    """The program as a file that includes it sees it, if that is any more."""
    chain = [program.path]
    while above := sorted(layout_of(tree).users_of(chain[-1]) - set(chain)):
        chain.append(above[0])
    root = _load_if_checked(tree, config, chain[-1])
    if root is None or root.files.keys() <= program.files.keys() or program.path not in root.files:
        return None
    visible = (*program.visible, root.path, *root.visible)
    return replace(program, files={**root.files, **program.files}, visible=visible)


def absent_submodules(scope: FileSelection, selection: AffectedFiles) -> Iterator[str]:
    """An include into a folder that neither side has is trouble with the checkout, and not debt."""
    missing = {
        target: f"{file}:{include.line}"
        for unit in selection.units
        for file, found in unit.program.outlines.items()
        for include in found.includes
        if (target := beside(file, include.target)) not in unit.program.files
    }
    trees = (scope.head, scope.base or scope.head) if missing else ()
    folders = {posixpath.dirname(path) for tree in trees for path in tree.paths}
    if absent := sorted(path for path in missing if posixpath.dirname(path) not in folders):
        yield (
            f"{missing[absent[0]]} includes {absent[0]}, whose folder is not in the checkout. If "
            "it is in a submodule, run `git submodule update --init --recursive`. On a pull "
            "request, submodules must be public and on the same GitHub host."
        )


def _refuse_too_many(count: int, verb: str) -> None:
    if count > MAX_FILES:
        raise LemmabotError(
            f"This {verb} {count} Dafny files, and the limit is {MAX_FILES}. Split the change, "
            "or check one folder at a time."
        )


def _load(scope: FileSelection, config: Config, path: str, selection: AffectedFiles) -> Unit | None:
    if by := exclusion(scope.head, config, path):
        if _exists(scope.head, path):
            selection.unchecked[path] = f"excluded by `{by}`"
        return None
    if scope.base is not None and not _exists(scope.head, path):
        return None
    before = _load_if_checked(scope.base, config, scope.base_path(path))
    return Unit(_parsed(load_program(scope.head, config, path)), before)


def _parsed(program: Program) -> Program:
    """Outlines are dropped unless something holds them, and these are all needed again."""
    _ = program.outlines
    return program


def _exists(tree: Tree, path: str) -> bool:
    try:
        return tree.read(path) is not None
    except UnreadableFile:
        return True


def _load_if_checked(tree: Tree | None, config: Config, path: str) -> Program | None:
    """A file that the base did not check vouches for nothing."""
    try:
        if tree is None or exclusion(tree, config, path):
            return None
        return _parsed(load_program(tree, config, path))
    except LemmabotError:
        return None


def _was_unreadable_too(scope: FileSelection, config: Config, path: str) -> bool:
    """An untouched file that never could be loaded must not stop every change near it."""
    is_untouched = scope.base is not None and path not in scope.paths
    return is_untouched and _load_if_checked(scope.base, config, path) is None


def _is_touched(unit: Unit, changed: frozenset[str]) -> bool:
    now, before = unit.program, unit.before
    if before is None or now.options != before.options or now.files.keys() != before.files.keys():
        return True
    return not changed.isdisjoint(now.files)


def _leave_out_strays(scope: FileSelection, selection: AffectedFiles) -> None:
    """A file that its project neither lists nor reaches is one that the project never verifies."""
    layout = layout_of(scope.head)
    strays = {
        unit.path: project.path
        for unit in selection.units
        if (project := layout.project_for(unit.path)) and not project.lists(unit.path)
    }
    members = [unit for unit in selection.units if unit.path not in strays]
    if scope.base is None and not members:
        return  # they were asked for by name
    for path in strays.keys() - {path for unit in members for path in unit.program.files}:
        selection.unchecked[path] = f"not among the includes of `{strays[path]}`"
    selection.units = [unit for unit in selection.units if unit.path not in selection.unchecked]


def _note_deletions(scope: FileSelection, config: Config, selection: AffectedFiles) -> None:
    carried_on = {scope.base_path(unit.path) for unit in selection.units}
    for path in scope.dafny_paths if scope.base else ():
        is_gone = path not in carried_on and not _exists(scope.head, path)
        if is_gone and (before := _load_if_checked(scope.base, config, path)):
            selection.deleted.append(before)


def _affected(scope: FileSelection) -> set[str]:
    """Changed files, files under a changed project file, and all that may use any of them."""
    assert scope.base is not None
    found = {*scope.dafny_paths, *_reconfigured(scope, scope.base)}
    waiting = list(found)
    for path in waiting:
        # The base's users need no search of their own: they are changed, or still the head's.
        users = layout_of(scope.head).users_of(path, layout_of(scope.base).offered(path))
        waiting += users - found
        found |= users
    return found


def _reconfigured(scope: FileSelection, base: Tree) -> Iterator[str]:
    changed = {path for path in scope.paths if path.endswith(".toml")}
    for tree in (scope.head, base) if changed else ():
        for path in filter(is_dafny, tree.paths):
            project = layout_of(tree).readable_project_for(path)
            if project and not changed.isdisjoint(project.sources):
                yield path
            elif project is None and _is_newly_misconfigured(scope, base, path):
                yield path  # loading it will say what is wrong


def _is_newly_misconfigured(scope: FileSelection, base: Tree, path: str) -> bool:
    def complaint(tree: Tree) -> str:
        try:
            layout_of(tree).project_for(path)
        except LemmabotError as error:
            return str(error)
        return ""

    return complaint(scope.head) not in ("", complaint(base))
