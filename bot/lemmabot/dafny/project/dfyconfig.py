"""Read a Dafny project file. Dafny is never handed one, since it can name plugins to run."""

import posixpath
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lemmabot.config import OptionValue, load_config, matches_any, read_toml
from lemmabot.dafny.project.options import checked_options, is_allowed, is_known, refuse_typo
from lemmabot.dafny.project.submodules import absent_submodule
from lemmabot.dafny.version import parse_pin
from lemmabot.errors import LemmabotError, did_you_mean
from lemmabot.tree import Tree

PROJECT_FILE = "dfyconfig.toml"

_KEYS = ("base", "includes", "excludes", "options")


@dataclass(frozen=True, eq=False)
class ProjectFile:
    """Globs and paths are from the root of the tree."""

    path: str
    includes: tuple[str, ...]
    excludes: tuple[str, ...]
    written_options: Mapping[str, Any]
    libraries: tuple[str, ...]
    """Source files, folders, `.doo` files and other project files."""
    sources: tuple[str, ...]
    """This file, and those that it inherits from."""
    has_includes: bool
    """False if it lists its whole folder only because it says nothing else."""
    respects_case: bool = False

    @property
    def options(self) -> dict[str, OptionValue]:
        allowed = {name: value for name, value in self.written_options.items() if is_allowed(name)}
        return checked_options(allowed, self.path)

    @property
    def ignored_options(self) -> list[str]:
        """The options that bear on verification, and that Dafny is not given."""
        return [name for name in self.written_options if not is_known(name) and name != "library"]

    def lists(self, path: str) -> bool:
        """Return whether the project verifies this file."""
        return self._matches(path, self.includes) and not self.leaves_out(path)

    def leaves_out(self, path: str) -> bool:
        return self._matches(path, self.excludes)

    def _matches(self, path: str, globs: Iterable[str]) -> bool:
        if self.respects_case:
            return matches_any(path, globs)
        return matches_any(path.lower(), map(str.lower, globs))


def is_project_file(tree: Tree, path: str) -> bool:
    """Return whether a file is meant for Dafny, by its name or else by its keys.

    Dafny takes any `.toml` file that it is given as a project.
    """
    if path.lower().endswith(PROJECT_FILE):
        return True
    try:
        table = read_toml(tree.read(path) or b"", path) if path.endswith(".toml") else {}
        globs = [glob for key in ("includes", "excludes") for glob in _paths(table, key, path)]
    except LemmabotError:
        return False
    options = table.get("options")
    return table.keys() <= set(_KEYS) and (
        any(glob.lower().endswith(".dfy") for glob in globs)
        or str(table.get("base")).endswith(".toml")
        or (isinstance(options, dict) and any(is_allowed(n) or n == "library" for n in options))
    )


def read_project_file(tree: Tree, path: str, heirs: tuple[str, ...] = ()) -> ProjectFile:
    """Read a project file over its bases. `heirs` are those that name it as theirs."""
    raw = tree.read(path)
    if raw is None or path in heirs:
        problem = "does not exist" if raw is None else "leads back to it"
        advice = absent_submodule(tree, path) or f"{problem}. Correct `base`."
        raise LemmabotError(f"{(*heirs, path)[-2:][0]}: its base {path} {advice}")
    table = read_toml(raw, path)
    for key in table.keys() - _KEYS:
        advice = did_you_mean(key, _KEYS) or f" The keys are {', '.join(_KEYS)}."
        raise LemmabotError(f"{path}: unknown key {key}.{advice}")
    options = table.get("options", {})
    if not isinstance(options, dict):
        raise LemmabotError(f"{path}: options should be a table. Write it as [options].")
    for name in options:
        refuse_typo(name, path)
    includes, excludes = _paths(table, "includes", path), _paths(table, "excludes", path)
    sources = [path]
    for base_path in _paths(table, "base", path)[:1]:
        base = read_project_file(tree, base_path, (*heirs, path))
        includes += [glob for glob in base.includes if glob not in excludes]
        excludes += [glob for glob in base.excludes if glob not in includes]
        options = {**base.written_options, **options}
        sources += base.sources
    has_includes = bool(includes) or "includes" in table
    if not heirs and not has_includes:
        includes = [posixpath.join(posixpath.dirname(path), "**/*.dfy")]
    return ProjectFile(
        path,
        tuple(includes),
        tuple(excludes),
        options,
        tuple(_paths(options, "library", path)),  # an inherited one too is relative to this file
        tuple(sources),
        has_includes,
        _respects_case(tree, path),
    )


def path_from(file: str, written: str) -> str:
    """Return a path that is written in `file`, as a path from the root."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), written.replace("\\", "/")))


def _respects_case(tree: Tree, path: str) -> bool:
    """Return whether the pinned Dafny's globs respect letter case: on Linux, after 4.11.0."""
    with suppress(LemmabotError):  # broken settings are reported where they are read
        if pinned := load_config(tree).dafny_for(path).version:
            return sys.platform == "linux" and parse_pin(pinned) > (4, 11, 0)
    return False


def _paths(table: Mapping[str, Any], key: str, file: str) -> list[str]:
    value = table.get(key, [])
    values = [value] if isinstance(value, str) else value
    if not isinstance(values, list) or not all(isinstance(item, str) for item in values):
        raise LemmabotError(f'{file}: {key} should hold paths in quotes, like ["src/**/*.dfy"].')
    if key == "library":
        values = [path.strip() for item in values for path in item.split(",")]
    return [path_from(file, item) for item in values]
