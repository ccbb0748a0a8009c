"""Turn the paths on a command line into a scope: its root folder, and the files that count."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lemmabot import git
from lemmabot.cli.settings import local_engine
from lemmabot.config import CONFIG_PATH, load_config
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError
from lemmabot.pipeline import Engine
from lemmabot.tree import FileSelection, Tree, is_dafny


@dataclass(frozen=True)
class Project:
    scope: FileSelection
    engine: Engine


async def open_project(
    paths: Sequence[Path], *, base: str | None = None, use_model: bool = False
) -> Project:
    """No paths means the current folder; with `base`, it means the whole change."""
    root = find_root(paths or [Path.cwd()])
    if base is None:
        tree = await _tree_at(root)
        scope = FileSelection(tree, _files_under(tree, paths or [Path.cwd()]))
    elif (root / ".git").exists():
        scope = await git.work_tree_scope(root, base)
        if paths:
            wanted = [relative_path(root, path) for path in paths]
            scope = replace(scope, paths=tuple(p for p in scope.paths if _is_under(p, wanted)))
    else:
        raise LemmabotError(
            f"--base needs a git repository, and {root} is not in one. Leave it out."
        )
    # As on a pull request, a change cannot loosen the settings that it is judged by.
    config = load_config(scope.base or scope.head)
    return Project(scope, local_engine(root, config, use_model=use_model))


def find_root(paths: Sequence[Path]) -> Path:
    """The git checkout around the paths. Outside git, the least folder with all that they need."""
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


async def _tree_at(root: Path) -> Tree:
    return await git.work_tree(root) if (root / ".git").exists() else Tree(root)


def _files_under(tree: Tree, paths: Sequence[Path]) -> tuple[str, ...]:
    found: list[str] = []
    for path in paths:
        name = relative_path(tree.root, path)
        inside = [p for p in tree.paths if _is_under(p, [name])] if path.is_dir() else [name]
        if path.is_dir() and not inside:  # named on purpose, though git ignores it
            inside = [f"{name}/{file}" for file in Tree(path).paths]
        found += inside
    return tuple(dict.fromkeys(found))


def require_dafny(project: Project, paths: Sequence[Path]) -> None:
    """Passing because the wrong path was given would be a green result on nothing."""
    if project.scope.base is None and not project.scope.dafny_paths:
        where = ", ".join(map(str, paths)) or "this folder"
        raise LemmabotError(
            f"There is no .dfy file in {where}. Name a Dafny file, or a folder of them."
        )


def _is_under(path: str, folders: Sequence[str]) -> bool:
    return any(folder in (".", path) or path.startswith(f"{folder}/") for folder in folders)


def _absolute(path: Path) -> Path:
    """A file is not resolved: where a link leads is for the tree to judge."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _common_folder(folders: Sequence[Path]) -> Path:
    return Path(os.path.commonpath(folders))


def _included_files(places: Sequence[Path]) -> list[Path]:
    """The Dafny files at these places, and all that they include by relative paths."""
    files = [
        place / name
        for place in places
        for name in (Tree(place).paths if place.is_dir() else ("",))
        if is_dafny(name or place.name)
    ]
    seen = set(files)
    for file in files:
        try:
            raw = Tree(file.parent).read(file.name) or b""
            includes = outline(SourceFile(file.name, raw)).includes
        except LemmabotError:
            continue  # the engine says so, at the file's own name
        for include in includes:
            target = Path(os.path.normpath(file.parent / include.target.replace("\\", "/")))
            relative = not os.path.isabs(include.target)
            if relative and is_dafny(target.name) and target not in seen and target.is_file():
                seen.add(target)
                files.append(target)
    return files
