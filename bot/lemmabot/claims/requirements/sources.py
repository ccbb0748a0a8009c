"""A tree's Dafny files, each read once, and parsed only when a search of its text says to."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lemmabot.analysis.contracts import Contract
from lemmabot.claims.requirements.comments import Example, stated_examples
from lemmabot.config import Config, matches_any
from lemmabot.dafny.project.load import exclusion, load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.outline import Outline, outline
from lemmabot.tree import Tree, UnreadableFile, is_dafny


@dataclass(frozen=True, eq=False)
class Sources:
    tree: Tree
    config: Config
    named: Sequence[str] = ()
    """Files that the run is about. One of these that cannot be read is an error."""
    _outlines: dict[str, Outline] = field(default_factory=dict)
    _examples: dict[str, dict[Declaration, list[Example]]] = field(default_factory=dict)
    _programs: dict[str, Program] = field(default_factory=dict)
    _contracts: dict[tuple[Declaration, Span | None], Contract] = field(default_factory=dict)

    @cached_property
    def paths(self) -> list[str]:
        return [p for p in sorted({*self.tree.paths, *self.named}) if not self.config.excludes(p)]

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """Return the paths that match a pattern, in any letter case."""
        lowered = [pattern.lower() for pattern in patterns]
        return [path for path in self.paths if matches_any(path.lower(), lowered)]

    def is_excluded(self, path: str) -> bool:
        return bool(exclusion(self.tree, self.config, path))

    @cached_property
    def files(self) -> dict[str, SourceFile]:
        dafny = filter(is_dafny, self.paths)
        contents = ((path, self.read(path)) for path in dafny if not self.is_excluded(path))
        return {path: SourceFile(path, raw) for path, raw in contents if raw is not None}

    def read(self, path: str) -> bytes | None:
        try:
            return self.tree.read(path)
        except UnreadableFile:
            if path in self.named:
                raise
            return None

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = outline(self.files[path])
        return self._outlines[path]

    def examples(self, path: str) -> dict[Declaration, list[Example]]:
        if path not in self._examples:
            self._examples[path] = stated_examples(self.outline(path))
        return self._examples[path]

    def mentioning(self, word: str) -> list[str]:
        return [path for path, source in self.files.items() if word in source.text]

    def callables(self, paths: Iterable[str]) -> tuple[Declaration, ...]:
        outlines = (self.outline(path) for path in paths if path in self.files)
        return tuple(d for found in outlines for d in found.declarations if d.kind.is_callable)

    def program(self, path: str) -> Program:
        if path not in self._programs:
            self._programs[path] = load_program(self.tree, self.config, path)
        return self._programs[path]

    def contract(self, declaration: Declaration, clause: Span | None = None) -> Contract:
        if (key := (declaration, clause)) not in self._contracts:
            self._contracts[key] = Contract(
                self.program(declaration.file), declaration, clause=clause
            )
        return self._contracts[key]


def shared_folders(first: str, second: str) -> int:
    """Return how near two files are, as the number of folders that enclose both."""
    common = posixpath.commonpath([posixpath.dirname(first), posixpath.dirname(second)])
    return common.count("/") + 1 if common else 0
