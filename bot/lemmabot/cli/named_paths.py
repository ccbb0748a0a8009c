"""Narrow a change to the paths that were named beside `--base`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from lemmabot.config import Config
from lemmabot.dafny.project.load import Loader
from lemmabot.dafny.project.membership import projects_of
from lemmabot.dafny.project.users import with_users
from lemmabot.errors import LemmabotError
from lemmabot.tree import FileSelection, Tree, is_dafny


def narrowed(scope: FileSelection, config: Config, named: Sequence[str]) -> FileSelection:
    """Keep the changes under the named paths, and the changes to anything that those files use.

    A change under the paths is followed to all its users. One outside is followed only into them.
    """
    assert scope.base is not None
    inside = [path for path in scope.paths if is_under(path, named)]
    used = _used_by(scope.head, config, named) | _used_by(scope.base, config, named)
    relevant = used | with_users(filter(is_dafny, inside), scope.head, scope.base)
    return replace(
        scope,
        paths=tuple(path for path in scope.paths if path in used or is_under(path, named)),
        unasked=frozenset(filter(is_dafny, scope.head.paths)) - relevant,
    )


def is_under(path: str, folders: Sequence[str]) -> bool:
    return any(folder in (".", path) or path.startswith(f"{folder}/") for folder in folders)


def _used_by(tree: Tree, config: Config, named: Sequence[str]) -> set[str]:
    """Return the named Dafny files, all that they load, and their project files."""
    used, loader = set[str](), Loader(tree, config)
    for path in (path for path in tree.paths if is_dafny(path) and is_under(path, named)):
        used.add(path)
        with suppress(LemmabotError):  # the check says why, if the file is affected
            used.update(loader.programs(path)[0].files)
        for project in projects_of(tree).governing(path):
            used.update(project.sources)
    return used
