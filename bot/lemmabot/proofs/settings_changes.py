"""Notice a change to the settings that makes Dafny, here or in the project's own CI, check less."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lemmabot.analysis.history import History
from lemmabot.config import CONFIG_PATH, Config, config_or_default, load_config
from lemmabot.dafny.project import lemmascript
from lemmabot.dafny.project.dfyconfig import ProjectFile
from lemmabot.dafny.project.membership import projects_of
from lemmabot.dafny.project.options import checked_options, is_known
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.affected_files import AffectedFiles
from lemmabot.proofs.findings import about_file
from lemmabot.text import some_of
from lemmabot.tree import LEMMASCRIPT_LIST, FileSelection, Tree, is_dafny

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

    def projects(self, path: str) -> dict[str, ProjectFile]:
        return {project.path: project for project in projects_of(self.tree).governing(path)}

    def leaving_out(self, path: str) -> str:
        """Return the settings file under which a path is not verified, whether or not it exists."""
        if self.config.excludes(path):
            return CONFIG_PATH
        projects = projects_of(self.tree)
        project = projects.passing_over(path) or projects.excluding(path)
        return project.path if project else ""


def loosened_settings(scope: FileSelection, config: Config) -> list[Finding]:
    """Report each way in which a change loosens a settings file or a project file.

    Raises LemmabotError if it breaks the settings, which would break the next check.
    """
    if scope.base is None or not any(p.endswith((".toml", LEMMASCRIPT_LIST)) for p in scope.paths):
        return []
    old, new = _Settings(scope.base, config), _Settings(scope.head, config)
    if CONFIG_PATH in scope.paths:
        old = _Settings(scope.base, config_or_default(scope.base))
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
        for file, project in new.projects(path).items():
            known = (glob for before in old.projects(path).values() for glob in before.excludes)
            patterns[file] = set(project.excludes).difference(known)
    return [
        *(
            about_file(file, f"It {change}, which loosens what Dafny checks.", change)
            for file, change in changes
        ),
        *(
            about_file(file, f"It leaves {some_of(paths)} out of verification.", paths)
            for file, paths in dropped.items()
        ),
        # A pattern that matches nothing yet would hide the files of a later change.
        *(
            about_file(file, f"It excludes {some_of(sorted(added))} from now on.", sorted(added))
            for file, added in patterns.items()
            if added and file not in dropped
        ),
    ]


def emptied_projects(scope: FileSelection) -> Iterator[Finding]:
    """Report each project that the change leaves without a file, since Dafny refuses it."""

    def have_files(tree: Tree) -> dict[str, bool]:
        paths = list(filter(is_dafny, tree.paths))
        return {each.path: any(map(each.lists, paths)) for each in projects_of(tree).readable}

    before = have_files(scope.base) if scope.base else {}
    for path, has_files in have_files(scope.head).items() if before else ():
        if before.get(path) and not has_files:
            message = "It no longer lists any Dafny file. Correct its includes, or delete it."
            yield Finding(stable_id(path, message), Kind.ERROR, Weight.BLOCKS, "", path, 1, message)


def moved_under_looser_options(history: History) -> Iterator[Finding]:
    """Report each file that takes over declarations from one that was checked more strictly."""
    moves = {
        (before.declaration.file, declaration.file): (before, history.subjects[declaration])
        for declaration, before in history.earlier.items()
        if before.declaration.file != declaration.file
    }
    for (old_path, path), (then, now) in moves.items():
        if changes := list(_looser(then.program.options, now.program.options)):
            message = (
                f"Code moved here from `{old_path}`, and the move {' and '.join(changes)}, which "
                "loosens what Dafny checks."
            )
            yield about_file(path, message, [old_path, *changes])


def ignored_options(scope: FileSelection, selection: AffectedFiles) -> dict[str, str]:
    """Return the options that Dafny was not given, by the project file or list that has them."""
    paths = dict.fromkeys(filter(None, (unit.program.project for unit in selection.units)))
    ignored = {p.path: [*p.ignored_options] for p in map(projects_of(scope.head).read, paths)}
    for name, written in (lemmascript.entry_for(scope.head, unit.path) for unit in selection.units):
        ignored.setdefault(name, []).extend(key for key in written if not is_known(key))
    return {
        file: f"Dafny was not given {some_of(list(dict.fromkeys(names)))}"
        for file, names in ignored.items()
        if names
    }


def _option_changes(old: _Settings, new: _Settings, path: str) -> Iterator[tuple[str, str]]:
    before, after = old.projects(path), new.projects(path)
    pairs: list[tuple[ProjectFile | None, ProjectFile | None]] = [
        (project, after.get(file) or next(iter(after.values()), None))
        for file, project in before.items()
    ]
    # One more project that verifies a file takes nothing away.
    pairs = pairs or [(None, project) for project in after.values()]
    for then, now in pairs:
        if project := now or then:
            written = (found.written_options if found else {} for found in (then, now))
            yield from ((project.path, change) for change in _looser(*written))
    (old_list, had), (new_list, has) = (lemmascript.entry_for(s.tree, path) for s in (old, new))
    yield from ((new_list or old_list, change) for change in _looser(had, has))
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
