"""Find a tree's project files, and say which of them a source file belongs to."""

import posixpath
from functools import cached_property
from weakref import proxy

from lemmabot.config import matches_any
from lemmabot.dafny.project.dfyconfig import (
    PROJECT_FILE,
    ProjectFile,
    is_project_file,
    read_project_file,
)
from lemmabot.errors import LemmabotError
from lemmabot.memo import cached_on_argument
from lemmabot.tree import Tree, is_compiled_library


class Projects:
    """The project files of one tree. Each answer is worked out when it is first needed."""

    def __init__(self, tree: Tree) -> None:
        self._tree: Tree = proxy(tree)
        self._read: dict[str, ProjectFile | LemmabotError] = {}
        self._homes: dict[str, str | None] = {}
        self._listing: dict[str, list[ProjectFile]] = {}

    def read(self, path: str) -> ProjectFile:
        """Return a project file. Raises LemmabotError if it is broken."""
        found = self._try_reading(path)
        if isinstance(found, LemmabotError):
            raise found.with_traceback(None)
        return found

    def complaint(self, path: str) -> str:
        """Return what is wrong with a project file, if anything is."""
        found = self._try_reading(path)
        return str(found) if isinstance(found, LemmabotError) else ""

    @cached_property
    def readable(self) -> list[ProjectFile]:
        """Every project that can be read, without files that only hold options for others."""
        paths = [path for path in self._tree.paths if is_project_file(self._tree, path)]
        found = [self.read(path) for path in paths if not self.complaint(path)]
        bases = {base for project in found for base in project.sources[1:]}
        return [
            project
            for project in found
            if project.has_includes
            or project.path not in bases
            or posixpath.basename(project.path) == PROJECT_FILE
        ]

    def home(self, path: str) -> ProjectFile | None:
        """Return the nearest dfyconfig.toml above a file. Raises LemmabotError if it is broken."""
        found = self.home_path(path)
        return self.read(found) if found else None

    def home_path(self, path: str) -> str | None:
        folder = posixpath.dirname(path)
        if folder not in self._homes:
            candidate = posixpath.join(folder, PROJECT_FILE)
            if self._tree.read(candidate) is not None:
                self._homes[folder] = candidate
            else:
                self._homes[folder] = self.home_path(folder) if folder else None
        return self._homes[folder]

    def listing(self, path: str) -> list[ProjectFile]:
        """Return the projects that verify a file, the nearest first."""
        if path not in self._listing:
            home = self._readable_home(path)
            candidates = dict.fromkeys([*filter(None, [home]), *self.readable])
            found = [project for project in candidates if project.lists(path)]
            bases = {base for project in found for base in project.sources[1:]}
            self._listing[path] = [p for p in found if p.has_includes or p.path not in bases]
        return self._listing[path]

    def governing(self, path: str) -> list[ProjectFile]:
        """Return the projects whose options a file gets: those that list it, or else its home."""
        return self.listing(path) or list(filter(None, [self._readable_home(path)]))

    def passing_over(self, path: str) -> ProjectFile | None:
        """Return the project around a file that no project lists."""
        return None if self.listing(path) else self._readable_home(path)

    def excluding(self, path: str) -> ProjectFile | None:
        """Return the project that says to leave alone a file that no project lists."""
        if self.listing(path):
            return None
        home = self._readable_home(path)
        return next((p for p in ([home] if home else self.readable) if p.leaves_out(path)), None)

    def reads(self, project: ProjectFile, path: str) -> bool:
        """Return whether a file is one of a project's, or of its libraries'."""
        members = self.with_libraries(project)
        return any(m.lists(path) or matches_any(path, m.libraries) for m in members)

    def offers(self, project: ProjectFile, user: str, path: str) -> bool:
        """Return whether, in a project, one file can use another without an include.

        A file that the project passes over can also use the others that it passes over.
        """
        if self.reads(project, path):
            return True
        are_unlisted = self.passing_over(user) is project is self.passing_over(path)
        return are_unlisted and (project.leaves_out(user) or not project.leaves_out(path))

    def with_libraries(self, project: ProjectFile) -> list[ProjectFile]:
        """Return a project, then the readable projects that it uses as libraries, at any depth."""
        found = [project]
        for user in found:
            named = (self._try_reading(path) for path in user.libraries if path.endswith(".toml"))
            found += [p for p in named if isinstance(p, ProjectFile) and p not in found]
        return found

    def compiled_libraries(self, project: ProjectFile) -> list[str]:
        """Return the `.doo` files that a project and its libraries name, present or not."""
        members = self.with_libraries(project)
        named = (path for member in members for path in member.libraries)
        listed = (path for path in self._compiled if any(p.lists(path) for p in members))
        return sorted({*filter(is_compiled_library, named), *listed})

    @cached_property
    def _compiled(self) -> list[str]:
        return list(filter(is_compiled_library, self._tree.paths))

    def _readable_home(self, path: str) -> ProjectFile | None:
        found = self.home_path(path)
        return self.read(found) if found and not self.complaint(found) else None

    def _try_reading(self, path: str) -> ProjectFile | LemmabotError:
        if path not in self._read:
            try:
                self._read[path] = read_project_file(self._tree, path)
            except LemmabotError as error:
                self._read[path] = error
        return self._read[path]


@cached_on_argument
def projects_of(tree: Tree) -> Projects:
    return Projects(tree)
