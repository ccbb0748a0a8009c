"""Gather what a file needs in order to be verified the way its project does.

That is what it includes. In a project, where includes are optional, it is also each file of the
project or of its libraries that declares something which the file uses.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache, partial

from lemmabot.config import CONFIG_PATH, Config
from lemmabot.dafny.project.dfyconfig import ProjectFile, beside
from lemmabot.dafny.project.file_index import FileIndex, file_index
from lemmabot.dafny.project.file_summary import FileSummary
from lemmabot.dafny.project.membership import projects_of
from lemmabot.dafny.project.options import checked_options
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.submodules import absent_submodule
from lemmabot.dafny.source.outline import Include
from lemmabot.errors import LemmabotError
from lemmabot.tree import Tree, UnreadableFile, is_dafny

# Dafny reads an include as a URI with escapes, and would then open another file than we did.
_NOT_A_PLAIN_PATH = re.compile(r'^\s*[A-Za-z][\w+.-]*:|%[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U\{|"')


def load_program(tree: Tree, config: Config, path: str) -> Program:
    """Load a file as its nearest project sees it. A missing include is left for Dafny to report."""
    return _load(tree, config, path, _projects_for(tree, path)[0])


def load_programs(tree: Tree, config: Config, path: str) -> list[Program]:
    """Load a file once for each way in which the tree's projects verify it, the nearest first."""
    programs = (_load(tree, config, path, project) for project in _projects_for(tree, path))
    distinct: dict[object, Program] = {}
    for program in programs:
        options = frozenset(program.options.items())
        distinct.setdefault((options, frozenset(program.files), *program.libraries), program)
    return list(distinct.values())


def exclusion(tree: Tree, config: Config, path: str) -> str:
    """Return the settings file that says to leave a file alone, or "" if none does."""
    if config.excludes(path):
        return CONFIG_PATH
    projects = projects_of(tree)
    projects.home(path)  # a broken one may have meant to exclude it
    project = projects.excluding(path)
    return project.path if project else ""


def _projects_for(tree: Tree, path: str) -> list[ProjectFile | None]:
    projects = projects_of(tree)
    projects.home(path)  # a broken one must be said, not passed over
    return [*projects.governing(path)] or [None]


def _load(tree: Tree, config: Config, path: str, project: ProjectFile | None) -> Program:
    index = file_index(tree)
    files: dict[str, FileSummary] = {}
    _add_with_includes(index, path, files)
    if path not in files:
        raise LemmabotError(f"{path} does not exist. Check the path.")
    visible = _add_project_files(tree, project, path, files) if project else []
    libraries = _compiled_libraries(tree, project) if project else {}
    settings = config.dafny_for(path)
    options = (project.options if project else {}) | checked_options(settings.options, CONFIG_PATH)
    if not libraries and _lacks_standard_library(files):
        options.setdefault("standard-libraries", True)
    missing = _missing_includes(files)
    return Program(
        path,
        {name: summary.source for name, summary in files.items()},
        visible=tuple(visible),
        options=options,
        version=settings.version,
        libraries=libraries,
        project=project.path if project else "",
        shortfall=next(_shortfalls(tree, project, missing), ""),
        lacks_an_include=bool(missing),
    )


def _missing_includes(files: dict[str, FileSummary]) -> dict[str, str]:
    """Return each included file that is not there, with a place that includes it."""
    return {
        target: f"{path}:{include.line}"
        for path, summary in files.items()
        for include in summary.includes
        if (target := _included(path, include)) not in files
    }


def _shortfalls(tree: Tree, project: ProjectFile | None, missing: dict[str, str]) -> Iterator[str]:
    for target, place in missing.items():
        if where := absent_submodule(tree, target):
            yield f"{place} includes {target}. That {where}"
    for member in projects_of(tree).with_libraries(project) if project else ():
        for target in (*member.libraries, *member.includes):
            if where := absent_submodule(tree, target):
                yield f"{member.path} names {target}. That {where}"


def _lacks_standard_library(files: dict[str, FileSummary]) -> bool:
    """Many projects ask for `Std` only in their CI's command line."""
    is_named = any(summary.names_standard_library for summary in files.values())
    return is_named and not any(summary.hides_standard_library for summary in files.values())


def _compiled_libraries(tree: Tree, project: ProjectFile) -> dict[str, bytes]:
    """Return a project's `.doo` files. Raises LemmabotError if it names a library that is gone."""
    projects = projects_of(tree)
    for user in projects.with_libraries(project):
        for path in (path for path in user.libraries if path.endswith(".toml")):
            if tree.read(path) is not None:
                projects.read(path)
            elif not absent_submodule(tree, path):
                raise LemmabotError(f"{user.path}: there is no library {path}. Correct `library`.")
    libraries = {}
    for path in projects.compiled_libraries(project):
        if (raw := tree.read(path)) is not None:
            libraries[path] = raw
        elif not absent_submodule(tree, path):
            raise LemmabotError(
                f"{project.path}: its library {path} is not in the checkout. Build it with "
                "`dafny build -t lib`, or name the library's project file instead."
            )
    return libraries


def _add_with_includes(index: FileIndex, path: str, files: dict[str, FileSummary]) -> list[str]:
    """Add a file and all that it includes, and return the paths that are new."""
    added = []
    waiting: list[tuple[str, str, Include | None]] = [(path, "", None)]
    while waiting:
        current, includer, include = waiting.pop()
        try:
            found = None if current in files else index.summary(current)
        except UnreadableFile as error:
            place = f"{includer}:{include.line}: the include of " if include else ""
            raise UnreadableFile(f"{place}{error}") from None
        if found is not None:
            files[current] = found
            added.append(current)
            waiting += [(_included(current, each), current, each) for each in found.includes]
    return added


@lru_cache(maxsize=8192)
def _included(file: str, include: Include) -> str:
    path = beside(file, include.target)
    is_outside = path.startswith(("/", "../"))  # the tree refuses those
    if not is_outside and (_NOT_A_PLAIN_PATH.search(include.target) or not is_dafny(path)):
        raise UnreadableFile(
            f"{file}:{include.line}: the include of {include.target} is refused. "
            "Name a .dfy file of the checkout by a plain relative path."
        )
    return path


def _add_project_files(
    tree: Tree, project: ProjectFile, path: str, files: dict[str, FileSummary]
) -> list[str]:
    """Add the files that are used without an include, and return their paths."""
    index = file_index(tree)
    is_offered = cache(partial(projects_of(tree).offers, project, path))
    declared = {name for summary in files.values() for name in summary.declared}
    visible, unread = [], list(files)
    for user in unread:
        for needed in sorted(set(index.declarers(files[user], is_offered))):
            found = None if needed in files else index.summary(needed)
            # Files that each have a `Main`, say, cannot be run together, project or not.
            if found and found.declared.isdisjoint(declared):
                added = _add_with_includes(index, needed, files)
                declared.update(name for new in added for name in files[new].declared)
                unread += added
                visible.append(needed)
    return visible
