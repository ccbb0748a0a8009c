"""Gather the program in which Dafny verifies a file.

That is the file and what it includes. In a project, whose files all see each other, it is the whole
project with its libraries.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial

from lemmabot.config import CONFIG_PATH, Config, OptionValue
from lemmabot.dafny.project import lemmascript
from lemmabot.dafny.project.dfyconfig import ProjectFile, path_from
from lemmabot.dafny.project.file_index import file_index
from lemmabot.dafny.project.file_summary import FileSummary
from lemmabot.dafny.project.membership import projects_of
from lemmabot.dafny.project.options import checked_options, reading_options
from lemmabot.dafny.project.program import LibraryProject, Program
from lemmabot.dafny.project.submodules import absent_submodule
from lemmabot.dafny.source.outline import Include
from lemmabot.errors import LemmabotError
from lemmabot.tree import Tree, UnreadableFile, is_dafny

# Dafny reads an include as a URI with escapes, and would then open another file than we did.
_NOT_A_PLAIN_PATH = re.compile(r'^\s*[A-Za-z][\w+.-]*:|%[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U\{|"')

Files = dict[str, FileSummary]


def load_program(tree: Tree, config: Config, path: str) -> Program:
    """Load a file as its nearest project sees it. A missing include is left for Dafny to report."""
    return Loader(tree, config).programs(path)[0].verifying_only([path])


def exclusion(tree: Tree, config: Config, path: str) -> str:
    """Return the settings file that says to leave a file alone, or "" if none does."""
    if config.excludes(path):
        return CONFIG_PATH
    projects = projects_of(tree)
    projects.home(path)  # raises for a broken project file, which may have meant to exclude it
    project = projects.excluding(path)
    return project.path if project else ""


class Loader:
    """Loads the programs of one tree under one set of settings."""

    def __init__(self, tree: Tree, config: Config, base: "Loader | None" = None) -> None:
        """With `base`, Dafny reports a name that the change declares twice in a project."""
        self.tree, self.config, self._base = tree, config, base
        self._index, self._projects = file_index(tree), projects_of(tree)
        self._wholes: dict[object, Program] = {}
        self._has_clash = cache(self._declares_a_name_twice)
        self._offered = cache(self._readable_files_offered)
        self._members = cache(self._readable_members)
        self._generated = cache(partial(lemmascript.generated_text, tree))

    def programs(self, path: str) -> list[Program]:
        """Load a file once for each way in which projects verify it, the nearest first.

        The files of a project share one program. Raises LemmabotError if the file cannot be read.
        """
        self._projects.home(path)  # raises if the project file is broken
        own = self.with_includes([path])
        if path not in own:
            raise LemmabotError(f"{path} does not exist. Check the path.")
        distinct: dict[object, Program] = {}
        governing: list[ProjectFile | None] = [*self._projects.governing(path)]
        for project in governing or [None]:
            program = self._load(path, own, project)
            distinct.setdefault((program.settings, frozenset(program.files)), program)
        return list(distinct.values())

    def with_includes(self, paths: Iterable[str]) -> Files:
        """Return files, and all that they include. Raises UnreadableFile if one cannot be read."""
        files: Files = {}
        waiting = [(path, "") for path in reversed(list(paths))]
        while waiting:
            path, place = waiting.pop()
            try:
                found = None if path in files else self._index.summary(path)
            except UnreadableFile as error:
                raise UnreadableFile(f"{place}{error}") from None
            if found is not None:
                files[path] = found
                waiting += (
                    (_included(path, each), f"{path}:{each.line}: the include of ")
                    for each in found.includes
                )
        return files

    def used_by(self, paths: Iterable[str], among: Iterable[str]) -> Files:
        """Return files, what they include, and those `among` whose names they spell, and so on."""
        files = self.with_includes(paths)
        offered = {path: found for path in among if (found := self._index.summary(path))}
        declared = {name for found in files.values() for name in found.declared}
        for user in (unread := list(files.values())):
            for path in [p for p in offered if p not in files and user.may_use(offered[p])]:
                # Files that each have a `Main`, say, cannot be run together, project or not.
                if offered.pop(path).declared.isdisjoint(declared):
                    added = {p: f for p, f in self.with_includes([path]).items() if p not in files}
                    declared.update(name for found in added.values() for name in found.declared)
                    unread += added.values()
                    files |= added
        return files

    def _load(self, path: str, own: Files, project: ProjectFile | None) -> Program:
        if project is None:
            return self._program(path, own, [], None)
        offered = (p for p in self._offered(project) if self._projects.offers(project, path, p))
        if not project.lists(path) or self.config.excludes(path) or self._has_clash(project):
            files = self.used_by([path], offered)
            return self._program(path, files, [p for p in files if p not in own], project)
        settings = self._settings(path, project)
        if (key := (project.path, repr(settings))) not in self._wholes:
            reading = (reading_options(settings[0]), settings[1])
            members = [
                member
                for member in self._members(project)
                for options, version in [self._settings(member, project)]
                if not project.lists(member) or (reading_options(options), version) == reading
            ]
            files = self.used_by(members, offered)
            self._wholes[key] = self._program(path, files, [p for p in files if p != path], project)
        return self._wholes[key]

    def _readable_files_offered(self, project: ProjectFile) -> list[str]:
        """Return the files of a project and its libraries, and the others in its folder."""
        found = []
        for path in filter(is_dafny, self.tree.paths):
            if self._projects.reads(project, path) or self._projects.passing_over(path) is project:
                with suppress(LemmabotError):  # it is reported when it is verified itself
                    self.with_includes([path])
                    found.append(path)
        return found

    def _readable_members(self, project: ProjectFile) -> list[str]:
        """Return a project's files, without excluded ones, which may not even parse."""
        members = (path for path in self._offered(project) if self._projects.reads(project, path))
        return [path for path in members if not self.config.excludes(path)]

    def _declares_a_name_twice(self, project: ProjectFile) -> bool:
        """Return whether Dafny cannot read a project whole, as two files declare one name."""
        files = self.with_includes(self._members(project)).values()
        names = Counter(name for found in files for name in found.declared)
        has_clash = any(count > 1 for count in names.values())
        if has_clash and (base := self._base):
            earlier = (p for p in base._projects.readable if p.path == project.path)
            return all(map(base._has_clash, earlier))
        return has_clash

    def _settings(
        self, path: str, project: ProjectFile | None
    ) -> tuple[dict[str, OptionValue], str | None]:
        own = self.config.dafny_for(path)
        inherited = (project.options if project else {}) | lemmascript.options_for(self.tree, path)
        return inherited | checked_options(own.options, CONFIG_PATH), own.version

    def _program(
        self, path: str, files: Files, visible: list[str], project: ProjectFile | None
    ) -> Program:
        options, version = self._settings(path, project)
        libraries = _compiled_libraries(self.tree, project) if project else {}
        if not libraries and _lacks_standard_library(files):
            options.setdefault("standard-libraries", True)
        return Program(
            path,
            {name: summary.source for name, summary in files.items()},
            visible=tuple(sorted(visible)),
            options=options,
            version=version,
            libraries=libraries,
            library_projects=self._library_projects(project, files, options) if project else (),
            project=project.path if project else "",
            generated={name: text for name in files if (text := self._generated(name))},
            missing_submodule=next(_missing_submodules(self.tree, project, files), ""),
        )

    def _library_projects(
        self, project: ProjectFile, files: Files, options: Mapping[str, OptionValue]
    ) -> tuple[LibraryProject, ...]:
        """Return them only if one has options of its own. Otherwise they are as if included."""
        found = [
            LibraryProject(library.path, tuple(own), self._settings(own[0], library)[0])
            for library in self._projects.with_libraries(project)[1:]
            if (own := sorted(p for p in files if library.lists(p) and not project.lists(p)))
        ]
        return tuple(found) if any(library.options != options for library in found) else ()


def _missing_submodules(tree: Tree, project: ProjectFile | None, files: Files) -> Iterator[str]:
    """Yield a message for each include or project entry that leads into an absent submodule."""
    for path, summary in files.items():
        for include in summary.includes:
            target = _included(path, include)
            if target not in files and (where := absent_submodule(tree, target)):
                yield f"{path}:{include.line} includes {target}. That {where}"
    for member in projects_of(tree).with_libraries(project) if project else ():
        for target in (*member.libraries, *member.includes):
            if where := absent_submodule(tree, target):
                yield f"{member.path} names {target}. That {where}"


def _lacks_standard_library(files: Files) -> bool:
    """Return whether the files use `Std`. Many projects ask for it only in their CI's command."""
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


@lru_cache(maxsize=8192)
def _included(file: str, include: Include) -> str:
    path = path_from(file, include.target)
    is_outside = path.startswith(("/", "../"))  # the tree refuses those
    if not is_outside and (_NOT_A_PLAIN_PATH.search(include.target) or not is_dafny(path)):
        raise UnreadableFile(
            f"{file}:{include.line}: the include of {include.target} is refused. "
            "Name a .dfy file of the checkout by a plain relative path."
        )
    return path
