"""Notice a change to the settings that makes Dafny, here or in the project's own CI, check less."""

from collections.abc import Iterator, Mapping
from typing import Any

from lemmabot.config import CONFIG_PATH, Config, load_config, matches_any
from lemmabot.dafny.options import checked_options
from lemmabot.dafny.project import exclusion, layout_of
from lemmabot.dafny.project_file import ProjectFile
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.selection import Selection
from lemmabot.text import some_of
from lemmabot.tree import Scope, Tree, is_dafny

_LOOSE_WHEN_SET = (
    *("allow-axioms", "allow-external-contracts", "allow-warnings", "boogie", "filter-position"),
    *("filter-symbol", "dont-verify-dependencies", "hidden-no-verify", "library", "no-verify"),
    *("plugin", "prelude", "relax-definite-assignment", "solver-option", "solver-path"),
    "solver-plugin",
)
_LOOSE_WHEN_UNSET = (
    *("enforce-determinism", "reads-clauses-on-methods", "track-print-effects"),
    *("verify-included-files", "warn-as-errors"),
)
# The same text means something else under another value.
_DEFAULTS_THAT_GIVE_MEANING = {"function-syntax": "4", "unicode-char": "true"}


def loosened_settings(scope: Scope, config: Config, selection: Selection) -> list[Finding]:
    """Raises LemmabotError if the change breaks a settings file, which would break the next one."""
    findings = list(_trusted_but_excluded(scope, selection))
    if scope.base is None or not any(path.endswith(".toml") for path in scope.paths):
        return findings
    old, new = config, config
    if CONFIG_PATH in scope.paths:
        old, new = _config_or_default(scope.base), load_config(scope.head)
        for settings in (new.dafny, *new.directory):
            checked_options(settings.options, CONFIG_PATH)
    changes: dict[tuple[str, str], None] = {}
    dropped: dict[str, list[str]] = {}
    for path in filter(is_dafny, scope.head.paths):
        was_checked = path in scope.base.paths and not _left_out(scope.base, old, path)
        if was_checked and (by := _left_out(scope.head, new, path)):
            dropped.setdefault(by, []).append(path)
        changes |= dict.fromkeys(_option_changes(scope.base, scope.head, old, new, path))
    findings += (
        _finding(file, f"It {change}, which makes Dafny check less.", change)
        for file, change in changes
    )
    findings += (
        _finding(file, f"It leaves out files that were checked: {some_of(paths)}.", paths)
        for file, paths in dropped.items()
    )
    return findings + list(_new_patterns(old, new, bool(dropped.get(CONFIG_PATH))))


def _config_or_default(tree: Tree) -> Config:
    try:
        return load_config(tree)
    except LemmabotError:
        return Config()


def _project(tree: Tree, path: str) -> ProjectFile | None:
    try:
        return layout_of(tree).project_for(path)
    except LemmabotError:
        return None  # the files under it say so when they are loaded


def _left_out(tree: Tree, config: Config, path: str) -> str:
    if config.excludes(path):
        return CONFIG_PATH
    project = _project(tree, path)
    is_own = project and matches_any(path, project.includes) and not exclusion(tree, config, path)
    return project.path if project and not is_own else ""


def _option_changes(
    base: Tree, head: Tree, old: Config, new: Config, path: str
) -> Iterator[tuple[str, str]]:
    before, after = _project(base, path), _project(head, path)
    if project := after or before:
        then, now = (found.written_options if found else {} for found in (before, after))
        yield from ((project.path, change) for change in _looser(then, now))
    changes = _looser(old.dafny_for(path).options, new.dafny_for(path).options)
    yield from ((CONFIG_PATH, change) for change in changes)


def _looser(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    then, now = (
        {
            key.removeprefix("--").replace("_", "-"): str(value).lower()
            for key, value in side.items()
        }
        for side in (before, after)
    )
    for name in _LOOSE_WHEN_SET:
        if now.get(name, "false") not in ("false", "[]", then.get(name)):
            yield f"sets `{name}` to `{now[name]}`"
    for name in _LOOSE_WHEN_UNSET:
        if then.get(name) == "true" and now.get(name) != "true":
            yield f"turns `{name}` off"
    for name, default in _DEFAULTS_THAT_GIVE_MEANING.items():
        if then.get(name, default) != now.get(name, default):
            yield f"changes `{name}` to `{now.get(name, default)}`"


def _new_patterns(old: Config, new: Config, already_reported: bool) -> Iterator[Finding]:
    """A pattern that matches nothing yet would hide the files of a later change."""
    added = [pattern for pattern in new.exclude if pattern not in old.exclude]
    if added and not already_reported:
        yield _finding(CONFIG_PATH, f"It excludes {some_of(added)} from now on.", added)


def _trusted_but_excluded(scope: Scope, selection: Selection) -> Iterator[Finding]:
    for path, by in selection.excluded.items():
        users = [unit.path for unit in selection.units if path in unit.program.files]
        if users and path in scope.paths and scope.base is not None:
            message = (
                f"This file changed, `{by}` excludes it, and {some_of(users)} takes it on trust."
            )
            yield _finding(path, message, (scope.head.read(path) or b"").hex())


def _finding(file: str, message: str, meaning: object) -> Finding:
    identity = stable_id(Kind.ASSUMPTION, file, meaning)
    return Finding(identity, Kind.ASSUMPTION, Weight.NEEDS_ACCEPTING, "", file, 1, message)
