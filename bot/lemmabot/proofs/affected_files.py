"""Choose the files that a change can affect, and load each as it is and as it was.

The choice follows from includes, project files and settings, and never from what the code means.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from lemmabot.config import CONFIG_PATH, Config, config_or_default, load_config
from lemmabot.dafny.project import lemmascript
from lemmabot.dafny.project.dfyconfig import is_project_file
from lemmabot.dafny.project.difference import has_same_files_and_settings, reads_the_same
from lemmabot.dafny.project.file_index import file_index
from lemmabot.dafny.project.load import Loader, exclusion
from lemmabot.dafny.project.membership import projects_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.users import governed_by, with_users
from lemmabot.dafny.source.outline import Outline
from lemmabot.errors import LemmabotError
from lemmabot.text import some_of
from lemmabot.tree import FileSelection, Tree, UnreadableFile, is_dafny

MAX_FILES = 2000


@dataclass(frozen=True)
class Unit:
    """One file to verify, in one program. Several projects or settings give it several."""

    path: str
    program: Program
    """The files of a project share theirs."""
    old_path: str = ""
    before: Program | None = None
    """None if the base did not verify the file."""
    is_tracked: bool = True
    """False if git ignores it, so that `before` holds its present text."""

    @property
    def outline(self) -> Outline:
        return self.program.outlines[self.path]


@dataclass
class AffectedFiles:
    """The files that a check verifies, and those that it has to leave out."""

    units: list[Unit] = field(default_factory=list)
    deleted: dict[str, Program] = field(default_factory=dict)
    """Files of the base that are gone, or were moved to where they are not checked."""
    unchecked: dict[str, str] = field(default_factory=dict)
    """Affected files that are left alone, each with the reason."""
    unreadable: set[str] = field(default_factory=set)
    """Those of them that cannot be loaded, as on the base."""
    newly_trusted: set[str] = field(default_factory=set)
    """Those of them that a verified file relies on, though none did on the base."""
    breakdowns: list[str] = field(default_factory=list)

    @property
    def on_head(self) -> list[tuple[str, Program]]:
        """Each file with its program. One that is verified in several comes once for each."""
        return [(unit.path, unit.program) for unit in self.units]

    @property
    def on_base(self) -> list[tuple[str, Program]]:
        """The same for the base, with the files that are gone."""
        kept = [(unit.old_path, unit.before) for unit in self.units if unit.before]
        return [*kept, *self.deleted.items()]

    @property
    def old_paths(self) -> dict[str, str]:
        """The base's path of each file that the base verified."""
        return {unit.path: unit.old_path for unit in self.units if unit.before}


def select(scope: FileSelection, config: Config) -> AffectedFiles:
    """Return the files to verify. Raises LemmabotError if there are too many."""
    _refuse_too_many(len(scope.dafny_paths), "names" if scope.base is None else "changes")
    if scope.base is None:
        return _select_named(scope, config)
    selection = _Selector(scope, scope.base, config, config).select(config.proofs.all)
    _add_under_new_settings(scope, scope.base, selection)
    selection.breakdowns += _newly_broken_projects(scope, scope.base)
    selection.breakdowns += (
        f"The submodule {path} changed, and could not be read. {reason} If it holds no Dafny that "
        f"is in use, exclude it in {CONFIG_PATH}."
        for path, reason in scope.unread_submodules.items()
        if not config.excludes(path)
    )
    _refuse_too_many(len({unit.path for unit in selection.units}), "can affect")
    return selection


def within_root(tree: Tree, config: Config, program: Program) -> Program | None:
    """Return the program with the files of its topmost includer added; None if that adds none."""
    chain = [program.path]
    while above := sorted(file_index(tree).includers(chain[-1]) - set(chain)):
        chain.append(above[0])
    root = _as_seen_by(program.project, _load_if_checked(Loader(tree, config), chain[-1]))
    if root is None or root.files.keys() <= program.files.keys() or program.path not in root.files:
        return None
    visible = (*program.visible, root.path, *root.visible)
    return replace(program, files={**root.files, **program.files}, visible=visible)


def _select_named(scope: FileSelection, config: Config) -> AffectedFiles:
    """Select the named files and all that they use, since Dafny would take that on trust."""
    selection, loader = AffectedFiles(), Loader(scope.head, config)
    paths = sorted(scope.dafny_paths)
    queued = set(paths)
    for path in paths:
        for program in _load(loader, path, selection):
            selection.units.append(Unit(path, program))
            if not program.files.keys() <= queued:
                used = loader.used_by([path], program.visible).keys() - queued
                paths += sorted(used)
                queued |= used
    if selection.unchecked and not selection.units:
        selection.breakdowns.append(
            f"Nothing was verified: the settings exclude {some_of(list(selection.unchecked))}. "
            "Name other files, or change the excludes."
        )
    return selection


def _add_under_new_settings(scope: FileSelection, base: Tree, selection: AffectedFiles) -> None:
    """Also verify, under the head's settings, each file whose settings the change alters."""
    if CONFIG_PATH not in scope.paths:
        return
    old = config_or_default(base)
    try:
        new = load_config(scope.head)
    except LemmabotError:
        return  # the comparison of the settings reports it
    governed = {
        path
        for path in filter(is_dafny, scope.head.paths)
        if not new.excludes(path)
        if old.excludes(path) or old.dafny_for(path) != new.dafny_for(path)
    }
    if governed:
        second = _Selector(scope, base, old, new).select(everything=False, among=governed)
        selection.units += second.units
        selection.breakdowns += second.breakdowns
        for unit in second.units:
            selection.unchecked.pop(unit.path, None)
            selection.newly_trusted.discard(unit.path)


class _Selector:
    """Compares the head under some settings with the base under some."""

    def __init__(self, scope: FileSelection, base: Tree, old: Config, new: Config) -> None:
        self._scope, self._changed = scope, frozenset(scope.paths)
        self._base = Loader(base, old)
        self._head = Loader(scope.head, new, self._base)
        self._in_git = frozenset(base.paths)
        self._touched: dict[tuple[Program, Program], bool] = {}
        self._selection = AffectedFiles()

    def select(self, everything: bool, among: Iterable[str] | None = None) -> AffectedFiles:
        scope, selection, base = self._scope, self._selection, self._base.tree
        if among is None:
            reconfigured = [*self._reconfigured(scope.head), *self._reconfigured(base)]
            among = with_users([*scope.dafny_paths, *reconfigured], scope.head, base)
        paths = {*among, *filter(is_dafny, scope.head.paths if everything else ())} - scope.unasked
        for path in sorted(paths):
            selection.units += (u for u in self._units(path) if everything or self._is_touched(u))
        self._drop_unlisted()
        self._add_unverified_dependencies()
        carried_on = {unit.old_path for unit in selection.units}
        for path in scope.dafny_paths:
            if path not in carried_on and not _exists(scope.head, path):
                for program in _load_if_checked(self._base, path)[:1]:
                    selection.deleted[path] = program
        return selection

    def _units(self, path: str) -> list[Unit]:
        if not _exists(self._head.tree, path):
            return []
        old_path = self._scope.base_path(path)
        earlier = _load_if_checked(self._base, old_path)
        is_as_before = path not in self._changed and not earlier
        programs = _load(self._head, path, self._selection, may_be_unreadable=is_as_before)
        is_listed = projects_of(self._head.tree).listing(path)
        if is_listed and earlier and not self._was_verified(old_path):
            earlier = []
        return [Unit(path, p, old_path, _as_seen_by(p.project, earlier)) for p in programs]

    def _is_touched(self, unit: Unit) -> bool:
        now, before = unit.program, unit.before
        if before is None:
            return True
        if (now, before) not in self._touched:
            is_same = has_same_files_and_settings(before, now)
            self._touched[now, before] = not (is_same and self._changed.isdisjoint(now.files))
        return self._touched[now, before]

    def _drop_unlisted(self) -> None:
        """Drop files that their project passes over, unless they are edited or in use.

        The project's own CI never verifies them, so it could not reproduce their failures.
        """
        selection, projects = self._selection, projects_of(self._head.tree)
        unlisted = {
            u.path: found for u in selection.units if (found := projects.passing_over(u.path))
        }
        edited = unlisted.keys() & self._changed
        wanted = {
            unit.program
            for unit in selection.units
            if unit.path not in unlisted or not edited.isdisjoint(unit.program.files)
        }
        for path in unlisted.keys() - {path for program in wanted for path in program.files}:
            selection.unchecked[path] = f"not among the includes of `{unlisted[path].path}`"
        selection.units = [unit for unit in selection.units if unit.path not in selection.unchecked]

    def _add_unverified_dependencies(self) -> None:
        """Add each file that proofs rest on, if the base did not verify it or git ignores it."""
        selection, projects = self._selection, projects_of(self._head.tree)
        pairs = {
            (u.program, u.before) for u in selection.units if not projects.passing_over(u.path)
        }
        gained = {p for now, old in pairs for p in now.files.keys() - (old.files if old else ())}
        used = {
            p for now, old in pairs if not (old and reads_the_same(old, now)) for p in now.files
        }
        ignored = used.difference(self._head.tree.paths, self._changed)
        for path in sorted(gained | ignored):
            old_path = self._scope.base_path(path)
            is_new = path in gained and not self._was_verified(old_path)
            if path in ignored or (is_new and _exists(self._base.tree, old_path)):
                units = self._units(path)
                selection.units = [unit for unit in selection.units if unit.path != path]
                selection.units += (
                    replace(u, before=None) if is_new else replace(u, is_tracked=False)
                    for u in units
                )
            if is_new and path in selection.unchecked:
                selection.newly_trusted.add(path)

    def _was_verified(self, path: str) -> bool:
        """Return whether the base verified a file, or one that relies on it."""
        base = self._base.tree
        projects, users = projects_of(base), [path]
        for user in users:
            is_listed = user in self._in_git and projects.passing_over(user) is None
            if is_listed and any(path in p.files for p in _load_if_checked(self._base, user)):
                return True
            users += file_index(base).includers(user).difference(users)
        return False

    def _reconfigured(self, tree: Tree) -> list[str]:
        """Return the files of each project whose project file, list or library changed."""
        changed = {path for path in self._changed if not is_dafny(path)}
        projects = projects_of(tree)
        edited = [
            project
            for project in (projects.readable if changed else ())
            if not changed.isdisjoint(projects.compiled_libraries(project))
            or any(not changed.isdisjoint(u.sources) for u in projects.with_libraries(project))
        ]
        lists = (lemmascript.entries(tree, name) for name in lemmascript.lists_among(changed))
        return [*governed_by(tree, edited), *(path for listed in lists for path in listed)]


def _load(
    loader: Loader, path: str, selection: AffectedFiles, *, may_be_unreadable: bool = False
) -> list[Program]:
    """Load a file, or note in `selection` why it is not verified."""
    try:
        if by := exclusion(loader.tree, loader.config, path):
            if _exists(loader.tree, path):
                selection.unchecked[path] = f"excluded by `{by}`"
            return []
        return loader.programs(path)
    except LemmabotError as error:
        if isinstance(error, UnreadableFile) and may_be_unreadable:
            selection.unchecked[path] = f"as on the base, {error}"
            selection.unreadable.add(path)
        else:
            selection.breakdowns.append(str(error))
        return []


def _load_if_checked(loader: Loader, path: str) -> list[Program]:
    """Load the file. Return nothing if it is excluded or unreadable."""
    return _load(loader, path, AffectedFiles())


def _as_seen_by(project: str, programs: list[Program]) -> Program | None:
    """Of the ways to load one file, return that of a project, or else the nearest project's."""
    return min(programs, key=lambda program: program.project != project, default=None)


def _exists(tree: Tree, path: str) -> bool:
    try:
        return tree.read(path) is not None
    except UnreadableFile:
        return True


def _refuse_too_many(count: int, verb: str) -> None:
    if count > MAX_FILES:
        raise LemmabotError(
            f"This {verb} {count} Dafny files, and the limit is {MAX_FILES}. Split the change, "
            "or check one folder at a time."
        )


def _newly_broken_projects(scope: FileSelection, base: Tree) -> Iterator[str]:
    changed = [path for path in scope.paths if path.endswith(".toml")]
    before, now = projects_of(base), projects_of(scope.head)
    paths = {path for path in changed if is_project_file(scope.head, path)}
    paths.update(project.path for project in (before.readable if changed else ()))
    for path in sorted(paths):
        if _exists(scope.head, path) and now.complaint(path) not in ("", before.complaint(path)):
            yield now.complaint(path)
