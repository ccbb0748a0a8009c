"""Choose the files that a change can affect, and load each as it is and as it was."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lemmabot.config import Config
from lemmabot.dafny.program import Program
from lemmabot.dafny.project import exclusion, layout_of, load_program
from lemmabot.errors import LemmabotError
from lemmabot.tree import Scope, Tree, is_dafny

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
class Selection:
    units: list[Unit] = field(default_factory=list)
    deleted: list[Program] = field(default_factory=list)
    """Files of the base that are gone."""
    excluded: dict[str, str] = field(default_factory=dict)
    """Affected files that are left alone, each with the settings file that says so."""
    breakdowns: list[str] = field(default_factory=list)


def select(scope: Scope, config: Config) -> Selection:
    _refuse_too_many(len(scope.dafny_paths), "changes")
    selection = Selection()
    paths = sorted(_affected(scope) if scope.base else scope.dafny_paths)
    _refuse_too_many(len(paths), "can affect")
    for path in paths:
        try:
            unit = _load(scope, config, path, selection)
        except LemmabotError as error:
            selection.breakdowns.append(str(error))
            continue
        if unit and _is_touched(unit, scope):
            selection.units.append(unit)
            if scope.base is None:
                # Dafny trusts what a file includes, and no base has vouched for that.
                paths += sorted(unit.program.files.keys() - paths)
    return selection


def _refuse_too_many(count: int, verb: str) -> None:
    if count > MAX_FILES:
        raise LemmabotError(
            f"This {verb} {count} Dafny files, and the limit is {MAX_FILES}. Split the change, "
            "or check one folder at a time."
        )


def _load(scope: Scope, config: Config, path: str, selection: Selection) -> Unit | None:
    if by := exclusion(scope.head, config, path):
        if path in scope.head.paths:
            selection.excluded[path] = by
        return None
    before = _load_from_base(scope.base, config, scope.base_path(path))
    if scope.base is not None and scope.head.read(path) is None:
        if before and path not in scope.renames.values():
            selection.deleted.append(before)
        return None
    return Unit(load_program(scope.head, config, path), before)


def _load_from_base(base: Tree | None, config: Config, path: str) -> Program | None:
    """A file that the base did not check vouches for nothing."""
    try:
        if base is None or base.read(path) is None or exclusion(base, config, path):
            return None
        return load_program(base, config, path)
    except LemmabotError:
        return None


def _is_touched(unit: Unit, scope: Scope) -> bool:
    now, before = unit.program, unit.before
    if before is None or now.options != before.options or now.files.keys() != before.files.keys():
        return True
    return not now.files.keys().isdisjoint(scope.paths)


def _affected(scope: Scope) -> set[str]:
    """Changed files, files under a changed project file, and all that may use any of them."""
    assert scope.base is not None
    found = {*scope.dafny_paths, *_reconfigured(scope, (scope.base, scope.head))}
    if not found:
        return found
    graphs = [layout_of(tree).users() for tree in (scope.head, scope.base)]
    waiting = list(found)
    for path in waiting:
        users = {user for graph in graphs for user in graph.get(path, ())} - found
        found |= users
        waiting += users
    return found


def _reconfigured(scope: Scope, trees: Iterable[Tree]) -> Iterator[str]:
    changed = {path for path in scope.paths if path.endswith(".toml")}
    for tree in trees if changed else ():
        for path in filter(is_dafny, tree.paths):
            try:
                project = layout_of(tree).project_for(path)
            except LemmabotError:
                yield path  # loading it will say what is wrong
                continue
            if project and not changed.isdisjoint(project.sources):
                yield path
