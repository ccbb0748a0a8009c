"""Gather what a file needs in order to be verified the way its project does.

That is what it includes. Under a dfyconfig.toml, where includes are optional, it is also each file
of the project that declares a name which the file uses.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from weakref import WeakKeyDictionary, proxy

from lemmabot.config import CONFIG_PATH, Config, matches_any
from lemmabot.dafny.declarations import Declaration, DeclarationKind
from lemmabot.dafny.options import checked_options
from lemmabot.dafny.outline import outline
from lemmabot.dafny.program import Program
from lemmabot.dafny.project_file import PROJECT_FILE, ProjectFile, beside, read_project_file
from lemmabot.dafny.source import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.text import decode
from lemmabot.tree import Tree, UnreadableFile, is_dafny

_QUOTED_DAFNY_PATH = re.compile(r'"([^"\r\n]*\.dfy)(?=")', re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z_][\w']*")


def load_program(tree: Tree, config: Config, path: str) -> Program:
    """A missing include is left for Dafny to report at its line."""
    project = layout_of(tree).project_for(path)
    files: dict[str, SourceFile] = {}
    _add_with_includes(tree, path, files)
    if path not in files:
        raise LemmabotError(f"{path} does not exist. Check the path.")
    visible = _add_project_files(tree, project, files) if project else []
    settings = config.dafny_for(path)
    options = (project.options if project else {}) | checked_options(settings.options, CONFIG_PATH)
    return Program(path, files, visible=tuple(visible), options=options, version=settings.version)


def exclusion(tree: Tree, config: Config, path: str) -> str:
    """The settings file that says to leave a file alone, if one does."""
    if config.excludes(path):
        return CONFIG_PATH
    project = layout_of(tree).project_for(path)
    return project.path if project and matches_any(path, project.excludes) else ""


class Layout:
    """Which files of a tree belong together. Each answer is worked out once, when first needed."""

    def __init__(self, tree: Tree) -> None:
        self._tree: Tree = proxy(tree)
        self._projects: dict[str, ProjectFile | None] = {}
        self._declarers: dict[str, dict[str, list[str]]] = {}

    def project_for(self, path: str) -> ProjectFile | None:
        """The nearest dfyconfig.toml above a file."""
        folder = posixpath.dirname(path)
        if folder not in self._projects:
            candidate = posixpath.join(folder, PROJECT_FILE)
            if self._tree.read(candidate) is not None:
                self._projects[folder] = read_project_file(self._tree, candidate)
            else:
                self._projects[folder] = self.project_for(folder) if folder else None
        return self._projects[folder]

    def declarers(self, project: ProjectFile) -> dict[str, list[str]]:
        """For each name at the top level of a project, the files that declare it."""
        if project.path not in self._declarers:
            found: dict[str, list[str]] = defaultdict(list)
            for path in filter(project.holds, filter(is_dafny, self._tree.paths)):
                try:
                    source = SourceFile(path, self._tree.read(path) or b"")
                    for name in _top_level_names(source):
                        found[name].append(path)
                except LemmabotError:
                    continue  # it is reported when it is verified itself
            self._declarers[project.path] = dict(found)
        return self._declarers[project.path]

    def users(self) -> dict[str, set[str]]:
        """For each path, the files that may need it directly. It errs towards too many."""
        users: dict[str, set[str]] = defaultdict(set)
        for path in filter(is_dafny, self._tree.paths):
            for needed in self._may_need(path):
                users[needed].add(path)
        return users

    def _may_need(self, path: str) -> Iterator[str]:
        try:
            text = decode(self._tree.read(path) or b"")[0]
            yield from (beside(path, written) for written in _QUOTED_DAFNY_PATH.findall(text))
            project = self.project_for(path)
        except LemmabotError:
            return  # unless the change touches it, a file that cannot be read is not its concern
        if project:
            declarers = self.declarers(project)
            for word in declarers.keys() & _WORD.findall(text):
                yield from declarers[word]


_layouts: WeakKeyDictionary[Tree, Layout] = WeakKeyDictionary()


def layout_of(tree: Tree) -> Layout:
    if tree not in _layouts:
        _layouts[tree] = Layout(tree)
    return _layouts[tree]


def _add_with_includes(tree: Tree, path: str, files: dict[str, SourceFile]) -> None:
    waiting = [(path, "")]
    while waiting:
        current, included_at = waiting.pop()
        try:
            raw = None if current in files else tree.read(current)
        except UnreadableFile as error:
            raise UnreadableFile(f"{included_at}{error}") from None
        if raw is not None:
            files[current] = SourceFile(current, raw)
            waiting += (
                (beside(current, include.target), f"{current}:{include.line}: the include of ")
                for include in outline(files[current]).includes
            )


def _add_project_files(tree: Tree, project: ProjectFile, files: dict[str, SourceFile]) -> list[str]:
    declarers = layout_of(tree).declarers(project)
    added: list[str] = []
    read: set[str] = set()
    while unread := [source for path, source in files.items() if path not in read]:
        read.update(files)
        used = {name for source in unread for name in _used_names(source)}
        for path in sorted({path for name in used & declarers.keys() for path in declarers[name]}):
            if path not in files and not _clashes(tree, path, files):
                added.append(path)
                _add_with_includes(tree, path, files)
    return added


def _clashes(tree: Tree, path: str, files: dict[str, SourceFile]) -> bool:
    """Files that each have a `Main`, say, cannot be run together, project or not."""
    names = {
        declaration.name for declaration in _top_level(SourceFile(path, tree.read(path) or b""))
    }
    return any(d.name in names for source in files.values() for d in _top_level(source))


def _used_names(source: SourceFile) -> set[str]:
    return {token.text.removesuffix("?") for token in outline(source).tokens}


def _top_level(source: SourceFile) -> list[Declaration]:
    declarations = outline(source).declarations
    return [d for d in declarations if d.parent is None and d.kind is not DeclarationKind.IMPORT]


def _top_level_names(source: SourceFile) -> set[str]:
    names = (name for d in _top_level(source) for name in (d.name, *d.introduces))
    return {name.rpartition(".")[2].removesuffix("?") for name in names}
