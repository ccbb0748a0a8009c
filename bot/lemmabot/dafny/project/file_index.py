"""Find which files of a tree include which, without parsing the others."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from weakref import proxy

from lemmabot.dafny.project.dfyconfig import path_from
from lemmabot.dafny.project.file_summary import FileSummary, summarize
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.iterables import by_key, reachable
from lemmabot.memo import cached_on_argument
from lemmabot.text import decode
from lemmabot.tree import FileTooLarge, Tree, is_dafny

# This finds every include, and a few more.
_QUOTED_DAFNY_PATH = re.compile(r'"([^"\r\n]*\.dfy)(?=")', re.IGNORECASE)
_ANY_FILE = ""


class FileIndex:
    """The Dafny files of one tree. Each answer is worked out when it is first needed."""

    def __init__(self, tree: Tree) -> None:
        self._tree: Tree = proxy(tree)
        self._summaries: dict[str, FileSummary | None] = {}

    def summary(self, path: str) -> FileSummary | None:
        """Return None if there is no such file. Raises LemmabotError if it cannot be read."""
        if path not in self._summaries:
            raw = self._tree.read(path)
            self._summaries[path] = None if raw is None else summarize(SourceFile(path, raw))
        return self._summaries[path]

    def includers(self, path: str) -> set[str]:
        """Return the files that may include this one directly."""
        return {*self._includers.get(path, ()), *self._includers.get(_ANY_FILE, ())} - {path}

    @cached_property
    def _includers(self) -> dict[str, list[str]]:
        targets = cache(lambda path: set(self._targets(path)))
        # An included file may be one that git ignores, and may include others.
        paths = reachable(filter(is_dafny, self._tree.paths), lambda p: targets(p) - {_ANY_FILE})
        return by_key((target, path) for path in paths for target in targets(path))

    def _targets(self, path: str) -> Iterable[str]:
        try:
            raw = self._tree.read(path)
        except FileTooLarge as error:
            if (raw := error.start) is None:
                return [_ANY_FILE]
        except LemmabotError:
            return []  # it is reported when it is verified itself
        return included_paths(path, decode(raw or b"")[0])


def included_paths(path: str, text: str) -> Iterable[str]:
    """Return every file that a file's text includes, and any other that it names in quotes."""
    return (path_from(path, found) for found in _QUOTED_DAFNY_PATH.findall(text))


@cached_on_argument
def file_index(tree: Tree) -> FileIndex:
    return FileIndex(tree)
