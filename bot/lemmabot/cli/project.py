"""Open the project that a command line names: its root, its settings and the files that count."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lemmabot.acceptances import accepted_in_files
from lemmabot.cli.env_file import read_named_file
from lemmabot.cli.named_paths import is_under, narrowed
from lemmabot.cli.settings import local_engine
from lemmabot.config import CONFIG_PATH, Config, load_config, parse_config
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError
from lemmabot.findings import Acceptance
from lemmabot.git.local import settings_at, tree_at, work_tree_scope
from lemmabot.iterables import reachable
from lemmabot.pipeline import Engine
from lemmabot.report import Report
from lemmabot.tree import FileSelection, Tree, is_dafny


@dataclass(frozen=True)
class Project:
    scope: FileSelection
    engine: Engine
    base: str = ""
    acceptances: tuple[Acceptance, ...] = ()
    flags: tuple[str, ...] = ()

    @property
    def config(self) -> Config:
        return self.engine.config

    def honouring(self, folder: str) -> "Project":
        """Return the project with the acceptances that the change adds to this folder."""
        engine = replace(self.engine, config=self.config.model_copy(update={"accepted": folder}))
        return replace(self, engine=engine, acceptances=accepted_in_files(self.scope, folder))

    def switching_on(self, **flags: bool) -> "Project":
        """Return the project with each `proofs` setting whose flag was given."""
        return replace(self, engine=overriding(self.engine, "proofs", flags))

    def frozen_scope(self) -> FileSelection:
        """Read every Dafny file now, so that an edit made during a long run is not overwritten.

        A target or a broken proof may lie in a file that was not named.
        """
        head = self.scope.head
        dafny = filter(is_dafny, {*head.paths, *self.scope.paths})
        return replace(self.scope, head=head.frozen(dafny))

    def with_acceptances(self, report: Report) -> Report:
        report = replace(report, accepted=self.acceptances, base=self.base, flags=self.flags)
        return report if self.base else report.without_a_base()


def overriding(engine: Engine, section: str, flags: Mapping[str, object]) -> Engine:
    """Return the engine with the flags that were given in place of a section's settings."""
    given = {name: value for name, value in flags.items() if value}
    settings = getattr(engine.config, section).model_copy(update=given)
    return replace(engine, config=engine.config.model_copy(update={section: settings}))


async def open_project(
    paths: Sequence[Path],
    *,
    base: str | None = None,
    use_model: bool = False,
    settings: Path | None = None,
    accepted: Path | None = None,
    trusted_cache: Path | None = None,
    needs_dafny: bool = True,
) -> Project:
    """Open the project of these paths. None means this folder or, with `base`, the whole change."""
    root = find_root(paths or [Path.cwd()])
    config = read_settings(settings) if settings else None
    if base is None:
        tree = await tree_at(root)
        scope = FileSelection(tree, _files_under(tree, paths or [Path.cwd()]))
        config = config or load_config(tree)
    elif not (root / ".git").exists():
        raise LemmabotError(
            f"--base needs a git repository, and {root} is not in one. Leave it out."
        )
    elif config is None:
        scope, config = await _change_and_its_settings(root, base)
    else:
        scope = await work_tree_scope(root, base, config)
        is_own = settings is not None and _absolute(settings) == root / CONFIG_PATH
        if is_own and not (await settings_at(root, "HEAD") or await settings_at(root, base)):
            scope = _with_settings_on_both_sides(scope)
    engine = local_engine(root, config, use_model=use_model, trusted_cache=trusted_cache)
    given = {"--settings": settings, "--accepted": accepted}
    flags = tuple(word for flag, path in given.items() if path for word in (flag, str(path)))
    project = Project(scope, engine, base or "", flags=flags)
    if folder := _accepted_folder(root, accepted) if accepted else config.accepted:
        project = project.honouring(folder)
    if base is not None and paths:
        named = [relative_path(root, path) for path in paths]
        project = replace(project, scope=narrowed(scope, config, named))
    if needs_dafny and base is None and not scope.dafny_paths:  # it would be a pass on nothing
        where = ", ".join(map(str, paths)) or "this folder"
        raise LemmabotError(
            f"There is no .dfy file in {where}. Name a Dafny file, or a folder of them."
        )
    return project


def read_settings(file: Path) -> Config:
    return parse_config(read_named_file(file, "--settings"), str(file))


async def _change_and_its_settings(root: Path, base: str) -> tuple[FileSelection, Config]:
    """Read the change, and the settings at the tip of the base, which a change cannot loosen.

    Broken ones stop every change but the one that mends them.
    """
    raw = await settings_at(root, base)
    try:
        config = parse_config(raw)
    except LemmabotError as error:
        scope = await work_tree_scope(root, base, Config())
        if scope.paths != (CONFIG_PATH,):
            raise LemmabotError(f"On {base}, {error}") from None
        return scope, Config()
    return await work_tree_scope(root, base, config), config


def _with_settings_on_both_sides(scope: FileSelection) -> FileSelection:
    """Leave settings that are only being tried, and were never committed, out of the change."""
    assert scope.base is not None
    base = scope.base.with_files({CONFIG_PATH: scope.head.read(CONFIG_PATH)})
    return replace(scope, base=base, paths=tuple(p for p in scope.paths if p != CONFIG_PATH))


def _accepted_folder(root: Path, named: Path) -> str:
    """Return the folder's path from the root. It need not exist, as git keeps no empty folder."""
    folder = (named if named.exists() else root / named).resolve()
    if folder.is_file() or folder == root or not folder.is_relative_to(root):
        raise LemmabotError(
            f"--accepted {named} is not a folder inside {root}. "
            "Name one, like .github/lemmabot-accepted."
        )
    return folder.relative_to(root).as_posix()


def find_root(paths: Sequence[Path]) -> Path:
    """Return the git checkout around the paths, or else the smallest folder with all they need."""
    for path in paths:
        if not path.exists():
            raise LemmabotError(f"{path} does not exist. Check the path.")
    places = [_absolute(path) for path in paths]
    common = _common_folder([place if place.is_dir() else place.parent for place in places])
    for sign in (".git", CONFIG_PATH, "dfyconfig.toml"):
        if root := next((f for f in (common, *common.parents) if (f / sign).exists()), None):
            break
    else:
        here = Path.cwd()
        root = here if common.is_relative_to(here) and here != here.parent else common
    if (root / ".git").exists():
        return root
    return _common_folder([root, *(file.parent for file in _included_files(places))])


def relative_path(root: Path, path: Path) -> str:
    absolute = _absolute(path)
    if not absolute.is_relative_to(root):
        raise LemmabotError(f"{path} is outside {root}. Name files of one project at a time.")
    return absolute.relative_to(root).as_posix()


def _files_under(tree: Tree, paths: Sequence[Path]) -> tuple[str, ...]:
    found: list[str] = []
    for path in paths:
        name = relative_path(tree.root, path)
        inside = [p for p in tree.paths if is_under(p, [name])] if path.is_dir() else [name]
        if path.is_dir() and not inside:  # named on purpose, though git ignores it
            inside = [f"{name}/{file}" for file in Tree(path).paths]
        found += inside
    return tuple(dict.fromkeys(found))


def _absolute(path: Path) -> Path:
    """Make a path absolute. A file's link is not followed: the tree judges where it leads."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _common_folder(folders: Sequence[Path]) -> Path:
    return Path(os.path.commonpath(folders))


def _included_files(places: Sequence[Path]) -> list[Path]:
    """Return the Dafny files at these places, and all that they include by relative paths."""
    files = (
        place / name
        for place in places
        for name in (Tree(place).paths if place.is_dir() else ("",))
        if is_dafny(name or place.name)
    )
    return reachable(files, _included_by)


def _included_by(file: Path) -> Iterator[Path]:
    with suppress(LemmabotError):  # the engine says so, at the file's own name
        raw = Tree(file.parent).read(file.name) or b""
        for include in outline(SourceFile(file.name, raw)).includes:
            target = Path(os.path.normpath(file.parent / include.target.replace("\\", "/")))
            if not os.path.isabs(include.target) and is_dafny(target.name) and target.is_file():
                yield target
