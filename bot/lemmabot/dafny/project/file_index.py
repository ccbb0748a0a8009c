"""Which files of a tree belong together, found without parsing the others.

Patterns over the raw text find every file that could matter, and a few more. Only those are parsed.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary, proxy

from lemmabot.dafny.project.dfyconfig import PROJECT_FILE, ProjectFile, beside, read_project_file
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import Include, outline
from lemmabot.errors import LemmabotError
from lemmabot.text import decode
from lemmabot.tree import Tree, is_dafny

_QUOTED_DAFNY_PATH = re.compile(r'"([^"\r\n]*\.dfy)(?=")', re.IGNORECASE)
_GAP = r"(?:\s|\{:[^{}]*\}|//[^\r\n]*|/\*(?s:.{0,1000}?)\*/)*+"
_NAME = r"([A-Za-z_][\w'?.]*)"
_MODULE_NAME = re.compile(rf"\bmodule\b(?={_GAP}{_NAME})")
_OTHER_NAME = re.compile(
    r"\b(?:class|trait|iterator|const|method|function|\w*(?:type|lemma|predicate))\b"
    rf"(?={_GAP}{_NAME})"
)
_CONSTRUCTOR_NAME = re.compile(rf"[=|](?={_GAP}(?:ghost\s+)?{_NAME})")

Index = dict[str, list[str]]


@dataclass(frozen=True)
class Summary:
    """What ties a file to others. It is kept, unlike an outline, which is far larger."""

    source: SourceFile
    includes: tuple[Include, ...]
    declared: frozenset[str]
    """At the top level, as written."""
    offered: frozenset[str]
    """Words, one of which another file has to write in order to use this one."""
    used: frozenset[str]
    has_only_modules: bool


class Layout:
    """Each answer is worked out once, when it is first needed."""

    def __init__(self, tree: Tree) -> None:
        self._tree: Tree = proxy(tree)
        self._projects: dict[str, ProjectFile | None] = {}
        self._indexes: dict[bool, Index] = {}
        self._summaries: dict[SourceFile, Summary] = {}
        self._offers: dict[str, frozenset[str]] = {}

    def summary(self, path: str) -> Summary | None:
        """None if there is no such file."""
        raw = self._tree.read(path)
        if raw is None:
            return None
        source = SourceFile(path, raw)
        if source not in self._summaries:
            self._summaries[source] = _summarize(source)
        return self._summaries[source]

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

    def readable_project_for(self, path: str) -> ProjectFile | None:
        """None under a broken project file too. Loading a file under it says what is wrong."""
        try:
            return self.project_for(path)
        except LemmabotError:
            return None

    def declarers(self, project: ProjectFile, user: Summary) -> set[str]:
        """The files of a project that declare, at their top level, a name that `user` mentions."""
        # Inside a module, nothing of the top level can be seen but other modules.
        index = self._index(user.has_only_modules)
        return {
            path
            for name in user.used & index.keys()
            for path in index[name]
            if project.holds(path) and name in self.offered(path)
        }

    def users_of(self, path: str, once_offered: frozenset[str] = frozenset()) -> set[str]:
        """The files that directly need this one or what it once declared, and a few more."""
        users = set(self._includers.get(path, ()))
        for project, members in self._under_projects:
            if project.holds(path) and (names := self.offered(path) | once_offered):
                word = re.compile(rf"(?<![\w'])(?:{'|'.join(map(re.escape, names))})(?![\w'])")
                users.update(
                    member
                    for member in members
                    if any(name in self._texts[member] for name in names)
                    and word.search(self._texts[member])
                )
        return users - {path}

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts = {}
        for path in filter(is_dafny, self._tree.paths):
            try:
                texts[path] = decode(self._tree.read(path) or b"")[0]
            except LemmabotError:
                continue  # it is reported when it is verified itself
        return texts

    @cached_property
    def _includers(self) -> Index:
        includers: Index = defaultdict(list)
        for path, text in self._texts.items():
            for written in _QUOTED_DAFNY_PATH.findall(text):
                includers[beside(path, written)].append(path)
        return includers

    @cached_property
    def _under_projects(self) -> list[tuple[ProjectFile, list[str]]]:
        found: dict[str, tuple[ProjectFile, list[str]]] = {}
        for path in self._texts:
            if project := self.readable_project_for(path):
                found.setdefault(project.path, (project, []))[1].append(path)
        return list(found.values())

    def _index(self, only_modules: bool) -> Index:
        """For each name, the files that seem to declare it, at any depth."""
        if only_modules not in self._indexes:
            index: Index = defaultdict(list)
            for path, text in self._texts.items():
                patterns = [_MODULE_NAME]
                if not only_modules:
                    patterns += [_OTHER_NAME, *[_CONSTRUCTOR_NAME] * ("datatype" in text)]
                for name in _bare(found for each in patterns for found in each.findall(text)):
                    index[name].append(path)
            self._indexes[only_modules] = index
        return self._indexes[only_modules]

    def offered(self, path: str) -> frozenset[str]:
        if path not in self._offers:
            try:
                found = self.summary(path)
            except LemmabotError:
                found = None
            self._offers[path] = found.offered if found else frozenset()
        return self._offers[path]


_layouts: WeakKeyDictionary[Tree, Layout] = WeakKeyDictionary()


def layout_of(tree: Tree) -> Layout:
    if tree not in _layouts:
        _layouts[tree] = Layout(tree)
    return _layouts[tree]


def _summarize(source: SourceFile) -> Summary:
    found = outline(source)
    top = [d for d in found.declarations if d.parent is None]
    named = [d for d in top if d.kind is not DeclarationKind.IMPORT]
    return Summary(
        found.source,
        found.includes,
        frozenset(d.name for d in named),
        _bare(name for d in named for name in (d.name, *d.introduces)),
        frozenset(token.text.removesuffix("?") for token in found.tokens),
        all(d.kind is DeclarationKind.MODULE for d in top),
    )


def _bare(names: Iterable[str]) -> frozenset[str]:
    """Whoever uses `module A.B` has to write `B`."""
    return frozenset(name.rpartition(".")[2].removesuffix("?") for name in names) - {""}
