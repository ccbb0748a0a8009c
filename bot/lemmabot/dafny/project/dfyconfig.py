"""Read a dfyconfig.toml. Dafny is never handed the file itself, which can name plugins to run."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lemmabot.config import OptionValue, matches_any, read_toml
from lemmabot.dafny.project.options import checked_options, is_allowed, is_known, refuse_typo
from lemmabot.errors import LemmabotError, did_you_mean
from lemmabot.tree import Tree, is_dafny

PROJECT_FILE = "dfyconfig.toml"

_KEYS = ("base", "includes", "excludes", "options")


@dataclass(frozen=True)
class ProjectFile:
    """Globs and paths are from the root of the tree."""

    path: str
    includes: tuple[str, ...]
    excludes: tuple[str, ...]
    written_options: Mapping[str, Any]
    libraries: tuple[str, ...]
    sources: tuple[str, ...]
    """This file, and those that it inherits from."""

    @property
    def options(self) -> dict[str, OptionValue]:
        allowed = {name: value for name, value in self.written_options.items() if is_allowed(name)}
        return checked_options(allowed, self.path)

    @property
    def ignored_options(self) -> list[str]:
        """Those that bear on verification, and that Dafny is not given."""
        names = [name for name in self.written_options if not is_known(name)]
        has_only_sources = all(map(is_dafny, self.libraries))
        return [name for name in names if not (name == "library" and has_only_sources)]

    def lists(self, path: str) -> bool:
        """Does the project verify this file?"""
        return matches_any(path, self.includes) and not matches_any(path, self.excludes)

    def holds(self, path: str) -> bool:
        """Can the project's other files use this one without an include?"""
        return self.lists(path) or matches_any(path, self.libraries)


def read_project_file(tree: Tree, path: str, heirs: tuple[str, ...] = ()) -> ProjectFile:
    raw = tree.read(path)
    if raw is None or path in heirs:
        problem = "does not exist" if raw is None else "leads back to it"
        raise LemmabotError(f"{(*heirs, path)[-2:][0]}: its base {path} {problem}. Correct `base`.")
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
    libraries, sources = _paths(options, "library", path), [path]
    for base_path in _paths(table, "base", path)[:1]:
        base = read_project_file(tree, base_path, (*heirs, path))
        includes += [glob for glob in base.includes if glob not in excludes]
        excludes += [glob for glob in base.excludes if glob not in includes]
        options = {**base.written_options, **options}
        libraries = libraries or list(base.libraries)
        sources += base.sources
    if not heirs and not includes and "includes" not in table:
        includes = [posixpath.join(posixpath.dirname(path), "**/*.dfy")]
    return ProjectFile(
        path, tuple(includes), tuple(excludes), options, tuple(libraries), tuple(sources)
    )


def beside(file: str, written: str) -> str:
    """A path as it is written in `file`, made relative to the root."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), written.replace("\\", "/")))


def _paths(table: Mapping[str, Any], key: str, file: str) -> list[str]:
    value = table.get(key, [])
    values = [value] if isinstance(value, str) else value
    if not isinstance(values, list) or not all(isinstance(item, str) for item in values):
        raise LemmabotError(f'{file}: {key} should hold paths in quotes, like ["src/**/*.dfy"].')
    return [beside(file, item) for item in values]
