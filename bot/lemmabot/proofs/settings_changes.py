"""Notice a change to the settings that makes Dafny, here or in the project's own CI, check less."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lemmabot.config import CONFIG_PATH, Config, load_config
from lemmabot.dafny.project.dfyconfig import ProjectFile
from lemmabot.dafny.project.file_index import layout_of
from lemmabot.dafny.project.options import checked_options
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.affected_files import AffectedFiles
from lemmabot.text import some_of
from lemmabot.tree import FileSelection, Tree, is_dafny

_LOOSE_WHEN_SET = (
    *("allow-axioms", "allow-external-contracts", "allow-warnings", "boogie", "filter-position"),
    *("filter-symbol", "dont-verify-dependencies", "hidden-no-verify", "library", "no-verify"),
    *("plugin", "prelude", "relax-definite-assignment", "solver-option", "solver-path"),
    "solver-plugin",
)
_LOOSE_WHEN_UNSET = (
    *("enforce-determinism", "reads-clauses-on-methods", "track-print-effects"),
    *("verify-included-files", "warn-as-errors", "warn-contradictory-assumptions"),
)
# The same text means something else under another value.
_DEFAULTS_THAT_GIVE_MEANING = {"function-syntax": "4", "unicode-char": "true"}


@dataclass(frozen=True)
class _Settings:
    """Both kinds of settings file, on one side of the change."""

    tree: Tree
    config: Config

    def project(self, path: str) -> ProjectFile | None:
        return layout_of(self.tree).readable_project_for(path)

    def leaving_out(self, path: str) -> str:
        """The settings file under which this path is not verified, whether or not it exists."""
        if self.config.excludes(path):
            return CONFIG_PATH
        project = self.project(path)
        return project.path if project and not project.lists(path) else ""


def loosened_settings(scope: FileSelection, config: Config) -> list[Finding]:
    """Raises LemmabotError if the change breaks a settings file, which would break the next one."""
    if scope.base is None or not any(path.endswith(".toml") for path in scope.paths):
        return []
    old, new = _Settings(scope.base, config), _Settings(scope.head, config)
    if CONFIG_PATH in scope.paths:
        old = _Settings(scope.base, _config_or_default(scope.base))
        new = _Settings(scope.head, load_config(scope.head))
        for settings in (new.config.dafny, *new.config.directory):
            checked_options(settings.options, CONFIG_PATH)
    changes: dict[tuple[str, str], None] = {}
    dropped: dict[str, list[str]] = {}
    patterns = {CONFIG_PATH: set(new.config.exclude) - set(old.config.exclude)}
    for path in filter(is_dafny, scope.head.paths):
        if (by := new.leaving_out(path)) and not old.leaving_out(path):
            dropped.setdefault(by, []).append(path)
        changes |= dict.fromkeys(_option_changes(old, new, path))
        if project := new.project(path):
            before = old.project(path)
            patterns[project.path] = set(project.excludes) - set(before.excludes if before else ())
    return [
        *(
            _finding(file, f"It {change}, which loosens what Dafny checks.", change)
            for file, change in changes
        ),
        *(
            _finding(file, f"It leaves {some_of(paths)} out of verification.", paths)
            for file, paths in dropped.items()
        ),
        # A pattern that matches nothing yet would hide the files of a later change.
        *(
            _finding(file, f"It excludes {some_of(sorted(added))} from now on.", sorted(added))
            for file, added in patterns.items()
            if added and file not in dropped
        ),
    ]


def trusted_unchecked(scope: FileSelection, selection: AffectedFiles) -> Iterator[Finding]:
    """Dafny believes an included file. So an edit to one that nobody verifies is an assumption."""
    for path in selection.unchecked.keys() & scope.paths if scope.base else ():
        if users := [unit for unit in selection.units if path in unit.program.files]:
            message = (
                f"This file changed and is not verified ({selection.unchecked[path]}). "
                f"Taking it on trust: {some_of([unit.path for unit in users])}."
            )
            tokens = users[0].program.outlines[path].tokens
            yield _finding(path, message, [token.text for token in tokens])


def ignored_options(scope: FileSelection, selection: AffectedFiles) -> dict[str, str]:
    """For each project file in use that has any, the options that Dafny was not given."""
    projects = (layout_of(scope.head).project_for(unit.path) for unit in selection.units)
    return {
        project.path: f"Dafny was not given {some_of(project.ignored_options)}"
        for project in projects
        if project and project.ignored_options
    }


def _config_or_default(tree: Tree) -> Config:
    try:
        return load_config(tree)
    except LemmabotError:
        return Config()


def _option_changes(old: _Settings, new: _Settings, path: str) -> Iterator[tuple[str, str]]:
    before, after = old.project(path), new.project(path)
    if project := after or before:
        then, now = (found.written_options if found else {} for found in (before, after))
        yield from ((project.path, change) for change in _looser(then, now))
    changes = _looser(old.config.dafny_for(path).options, new.config.dafny_for(path).options)
    yield from ((CONFIG_PATH, change) for change in changes)


def _looser(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    then, now = _spelled_alike(before), _spelled_alike(after)
    for name in _LOOSE_WHEN_SET:
        if now.get(name, "false") not in ("false", "[]", then.get(name)):
            yield f"sets `{name}` to `{now[name]}`"
    for name in _LOOSE_WHEN_UNSET:
        if then.get(name) == "true" and now.get(name) != "true":
            yield f"turns `{name}` off"
    for name, default in _DEFAULTS_THAT_GIVE_MEANING.items():
        if then.get(name, default) != now.get(name, default):
            yield f"changes `{name}` to `{now.get(name, default)}`"


def _spelled_alike(options: Mapping[str, Any]) -> dict[str, str]:
    texts = {key.removeprefix("--").replace("_", "-"): str(value) for key, value in options.items()}
    return {name: t.lower() if t.lower() in ("true", "false") else t for name, t in texts.items()}


def _finding(file: str, message: str, meaning: object) -> Finding:
    identity = stable_id(Kind.ASSUMPTION, file, meaning)
    return Finding(identity, Kind.ASSUMPTION, Weight.NEEDS_ACCEPTING, "", file, 1, message)
