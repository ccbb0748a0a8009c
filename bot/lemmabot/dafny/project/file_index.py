"""Find which files of a tree use which, without parsing the others.

Patterns over the raw text find every file that could matter, and a few more. Only those are parsed.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from weakref import WeakKeyDictionary, proxy

from lemmabot.dafny.project.dfyconfig import beside
from lemmabot.dafny.project.file_summary import FileSummary, last_word, prefixes, summarize
from lemmabot.dafny.project.membership import projects_of
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.text import decode
from lemmabot.tree import Tree, is_dafny

_QUOTED_DAFNY_PATH = re.compile(r'"([^"\r\n]*\.dfy)(?=")', re.IGNORECASE)
_GAP = r"(?:\s|\{:[^{}]*\}|//[^\r\n]*|/\*(?s:.{0,1000}?)\*/)*+"
_NAME = r"([\w'?]+)"
_MODULE_NAME = re.compile(rf"\bmodule\b(?={_GAP}([\w'?]+(?:\s*\.\s*[\w'?]+)*))")
_OTHER_NAME = re.compile(
    r"\b(?:class|trait|iterator|const|method|function|\w*(?:type|lemma|predicate))\b"
    rf"(?={_GAP}{_NAME})"
)
_CONSTRUCTOR_NAME = re.compile(rf"[=|](?={_GAP}(?:ghost\s+)?{_NAME})")

_WORD = re.compile(r"[\w'?]+")

Index = dict[str, list[str]]


def included_paths(path: str, text: str) -> Iterator[str]:
    """Yield every file that a file's text includes, and any other that it names in quotes."""
    return (beside(path, found) for found in _QUOTED_DAFNY_PATH.findall(text))


class FileIndex:
    """The Dafny files of one tree. Each answer is worked out when it is first needed."""

    def __init__(self, tree: Tree) -> None:
        self._tree: Tree = proxy(tree)
        self._projects = projects_of(tree)
        self._summaries: dict[str, FileSummary | None] = {}

    def summary(self, path: str) -> FileSummary | None:
        """Return None if there is no such file. Raises LemmabotError if it cannot be read."""
        if path not in self._summaries:
            raw = self._tree.read(path)
            self._summaries[path] = None if raw is None else summarize(SourceFile(path, raw))
        return self._summaries[path]

    def readable_summary(self, path: str) -> FileSummary | None:
        try:
            return self.summary(path)
        except LemmabotError:
            return None  # it is reported when it is verified itself

    def declarers(self, user: FileSummary, is_offered: Callable[[str], bool]) -> Iterator[str]:
        """Yield the offered files that declare, at their top level, something that `user` needs."""
        for path, name in self._module_candidates(user):
            if (
                is_offered(path)
                and (found := self.readable_summary(path))
                and name in found.modules
            ):
                yield path
        # Inside a module, nothing of the top level can be seen but other modules.
        for word in () if user.has_only_modules else user.words & self._by_word_declared.keys():
            for path in filter(is_offered, self._by_word_declared[word]):
                if (found := self.readable_summary(path)) and word in found.offered:
                    yield path

    def namesakes(self, path: str) -> set[str]:
        """Return the other files that declare one of this file's top-level names."""
        own = self.readable_summary(path)
        if own is None:
            return set()
        candidates = {p for name in own.modules for p in self._by_module.get(name, ())}
        for name in own.declared - own.modules:
            candidates.update(self._by_word_declared.get(name, ()))
        return {
            other
            for other in candidates - {path}
            if (found := self.readable_summary(other)) and found.declared & own.declared
        }

    def users_of(self, path: str, before: FileSummary | None = None) -> set[str]:
        """Return the files that directly need this one, as it is or was, and a few more."""
        users = set(self._includers.get(path, ()))
        if self._projects.readable or self._projects.governing(path):
            now = self.readable_summary(path)
            words = {word for version in (now, before) if version for word in version.offered}
            # With its last submodule, a parent that no file declares is gone too.
            for name in before.modules - (now.modules if now else set()) if before else ():
                words.update(last_word(p) for p in prefixes(name) if p not in self._submodules)
            writers = {user for word in words for user in self._by_word_written.get(word, ())}
            users.update(user for user in writers if self._may_use(user, path))
        return users - {path}

    def _may_use(self, user: str, path: str) -> bool:
        projects = self._projects
        return any(projects.offers(project, user, path) for project in projects.governing(user))

    def _module_candidates(self, user: FileSummary) -> Iterator[tuple[str, str]]:
        """Importing a module brings all its submodules, wherever they are declared."""
        names = {outer for name in user.imported for outer in prefixes(name)}
        names.update(outer for name in user.modules for outer in prefixes(name)[:-1])
        names.update(inner for name in user.imported for inner in self._submodules.get(name, ()))
        own = user.modules if user.has_only_modules else (*user.modules, *user.words)
        beneath = (inner for name in own for inner in self._submodules.get(name, ()))
        names.update(inner for inner in beneath if last_word(inner) in user.words)
        return ((path, name) for name in names for path in self._by_module.get(name, ()))

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts = {}
        for path in filter(is_dafny, self._tree.paths):
            try:
                texts[path] = decode(self._tree.read(path) or b"")[0]
            except LemmabotError:
                continue  # it is reported when it is verified itself
        return texts

    def _index(self, keys_of: Callable[[str, str], Iterable[str]]) -> Index:
        index: Index = defaultdict(list)
        for path, text in self._texts.items():
            for key in set(keys_of(path, text)):
                index[key].append(path)
        return dict(index)

    @cached_property
    def _includers(self) -> Index:
        return self._index(included_paths)

    @cached_property
    def _by_module(self) -> Index:
        """For each dotted name, the files that seem to declare such a module, at any depth."""
        return self._index(
            lambda _, text: ("".join(name.split()) for name in _MODULE_NAME.findall(text))
        )

    @cached_property
    def _submodules(self) -> Index:
        """For each module, the dotted names beneath it."""
        index: Index = defaultdict(list)
        for name in self._by_module:
            for outer in prefixes(name)[:-1]:
                index[outer].append(name)
        return dict(index)

    @cached_property
    def _by_word_declared(self) -> Index:
        def declared(_: str, text: str) -> Iterator[str]:
            patterns = [_MODULE_NAME, _OTHER_NAME, *[_CONSTRUCTOR_NAME] * ("datatype" in text)]
            return (last_word(name).strip() for each in patterns for name in each.findall(text))

        return self._index(declared)

    @cached_property
    def _by_word_written(self) -> Index:
        return self._index(lambda _, text: map(last_word, set(_WORD.findall(text))))


_indexes: WeakKeyDictionary[Tree, FileIndex] = WeakKeyDictionary()


def file_index(tree: Tree) -> FileIndex:
    if tree not in _indexes:
        _indexes[tree] = FileIndex(tree)
    return _indexes[tree]
