"""Find a declaration by its name in a whole project, and keep programs that are still current."""

from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields

from lemmabot.config import Config
from lemmabot.dafny.project.load import exclusion
from lemmabot.dafny.project.program import Program, named, the_one
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError
from lemmabot.tree import Tree

_PROGRAMS_KEPT = 8
_FILES_SEARCHED_FOR_ADVICE = 200


def declarations_named(
    tree: Tree, config: Config, name: str, paths: Iterable[str]
) -> list[Declaration]:
    """Return what a name can mean in these files. Only those that spell it are parsed."""
    word = name.rpartition(".")[2].replace("_ctor", "constructor")
    found = _declarations(source for source in _sources(tree, paths) if word in source.text)
    matches = named(found, name)
    return [d for d in matches if not exclusion(tree, config, d.file)] or matches


def find_declaration(tree: Tree, config: Config, name: str, paths: Iterable[str]) -> Declaration:
    """Raises LemmabotError, with the candidates, for a name that is unknown or ambiguous."""
    paths = list(paths)
    found = declarations_named(tree, config, name, paths)
    others = () if found else _declarations(_sources(tree, paths[:_FILES_SEARCHED_FOR_ADVICE]))
    if len({declaration.file for declaration in found}) > len({d.qualified_name for d in found}):
        places = ", ".join(f"{d.qualified_name} ({d.file}:{d.line})" for d in found)
        raise LemmabotError(f"{name} is ambiguous. Also name the file of one of: {places}.")
    return the_one(found, name, others)


class Programs:
    """The programs that were used last. All that is known about one lives as long as it does."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, Program] = OrderedDict()

    def reusing(self, fresh: Program) -> Program:
        """Return an earlier program with the same files and options, or else keep this one."""
        old = self._kept.pop(fresh.path, fresh)
        is_same = all(getattr(old, f.name) == getattr(fresh, f.name) for f in fields(Program))
        self._kept[fresh.path] = program = old if is_same else fresh
        while len(self._kept) > _PROGRAMS_KEPT:
            self._kept.popitem(last=False)
        return program


def _sources(tree: Tree, paths: Iterable[str]) -> list[SourceFile]:
    sources = []
    for path in paths:
        with suppress(LemmabotError):  # too large, or outside the project
            sources.append(SourceFile(path, tree.read(path) or b""))
    return sources


def _declarations(sources: Iterable[SourceFile]) -> tuple[Declaration, ...]:
    return tuple(d for source in sources for d in outline(source).declarations)
