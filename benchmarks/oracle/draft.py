"""A project under construction: files, modules and imports, with the edits that each place allows.

Text is written with choices in it. The base takes the first alternative of each, and an edit takes
another.
"""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from random import Random

_CHOICE = re.compile("\0(\\d+)\0")


@dataclass(frozen=True)
class Choice:
    kind: str
    alternatives: tuple[str, ...]


@dataclass(eq=False)
class Scope:
    """A module, or with no name the top level of a file."""

    name: str
    file: str
    header: str = ""
    """What follows the module's name."""
    lines: list[str] = field(default_factory=list)
    prefixes: dict["Scope", str] = field(default_factory=dict)
    """How it spells the names of each scope that it imports."""
    has_export_sets: bool = False
    twin: str = ""
    """A module with the same function names and other values, which an import may switch to."""

    def add(self, *lines: str) -> None:
        self.lines += lines

    def can_see(self, other: "Scope") -> bool:
        return bool(other.name) or not self.name


@dataclass(frozen=True)
class Term:
    """A function that is known to return its argument plus `offset`."""

    name: str
    scope: Scope
    offset: int


class Draft:
    def __init__(self, random: Random, *, is_legacy: bool, is_project: bool) -> None:
        self.random, self.is_legacy, self.is_project = random, is_legacy, is_project
        self.ghost = "" if is_legacy else "ghost "
        self.choices: list[Choice] = []
        self.scopes: list[Scope] = []
        self.terms: list[Term] = []
        self.includes: dict[str, list[str]] = {}
        """For each Dafny file, the files that it needs."""
        self.texts: dict[str, str] = {}
        """Whole files, with their choices. An empty one does not exist."""
        self.options: list[str] = []
        """Settings under which some proof fails."""
        self.fuelled: list[Term] = []
        self.unused: list[tuple[Scope, Callable[[Scope], None]]] = []
        """Clients of what a scope declares, which are yet to be written into a later one."""
        self._names = 0

    def edit(self, kind: str, *alternatives: object) -> str:
        """Return text that is the first alternative on the base, and that an edit may change."""
        self.choices.append(Choice(kind, tuple(map(str, alternatives))))
        return f"\0{len(self.choices) - 1}\0"

    def any_of(self, kind: str, *alternatives: str) -> str:
        """Like `edit`, but the base may take any alternative."""
        return self.edit(kind, *self.random.sample(alternatives, len(alternatives)))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    def new_scope(self, file: str, name: str, header: str = "") -> Scope:
        self.includes.setdefault(file, [])
        self.scopes.append(scope := Scope(name, file, header))
        return scope

    def give_export_sets(self, scope: Scope) -> None:
        """Dafny refuses a set that provides a class's members and hides its fields."""
        if scope.name and not any("class " in line for line in scope.lines):
            scope.has_export_sets = True
            revealed = self.edit("export", "reveals *", "provides *")
            scope.add(f"export {revealed}", "export Api provides *")

    def needs(self, scope: Scope, other: Scope) -> None:
        if other.file not in (scope.file, *self.includes[scope.file]):
            self.includes[scope.file].append(other.file)

    def spell(self, scope: Scope, name: str, owner: Scope) -> str:
        """Return how a scope names another's declaration, and import that in some way."""
        self.needs(scope, owner)
        if owner is scope or not owner.name:
            return name
        # The top levels of all files are one module, which cannot import a name twice.
        earlier = [s for s in self.scopes if not (s.name or scope.name) and owner in s.prefixes]
        if earlier and earlier[0] is not scope:
            self.needs(scope, earlier[0])
            return earlier[0].prefixes[owner] + name
        if owner not in scope.prefixes:
            scope.prefixes[owner] = self._imported(scope, owner)
        return scope.prefixes[owner] + name

    def render(self, taken: Mapping[int, int]) -> dict[str, bytes]:
        """Return the files, with the numbered alternative at each numbered choice."""

        def chosen(match: re.Match[str]) -> str:
            number = int(match[1])
            return _CHOICE.sub(chosen, self.choices[number].alternatives[taken.get(number, 0)])

        texts = {path: _CHOICE.sub(chosen, text) for path, text in self.texts.items()}
        return {path: text.encode() for path, text in texts.items() if text}

    def finish(self) -> None:
        """Lay the scopes out in their files."""
        for path, needed in self.includes.items():
            folder = posixpath.dirname(path)
            lines = [f'include "{posixpath.relpath(other, folder)}"' for other in needed]
            if self.is_project:
                lines = [self.any_of("include", line, "") for line in lines if self.chance(0.3)]
            for scope in (each for each in self.scopes if each.file == path):
                lines += self._laid_out(scope)
            self.texts[path] = "\n".join(lines) + "\n"

    def _laid_out(self, scope: Scope) -> list[str]:
        if not scope.name:
            return scope.lines
        others = ["{:autoReq} "] + ['{:options "--function-syntax:3"} '] * (not self.is_legacy)
        mark = self.edit("attribute", "", *others) if self.chance(0.2) else ""
        inside = (f"  {line}" for line in scope.lines)
        return [f"module {mark}{scope.name}{scope.header} {{", *inside, "}"]

    def _imported(self, scope: Scope, owner: Scope) -> str:
        if not scope.name and not owner.twin and self.chance(0.5):
            return f"{owner.name}."  # the top level sees modules without an import
        others = [f"{owner.name}`Api"] * owner.has_export_sets + [owner.twin] * bool(owner.twin)
        target = self.edit("import", owner.name, *others) if others else owner.name
        alias = self.fresh("I")
        if self.chance(0.5):
            scope.lines.insert(0, f"import {alias} = {target}")
            return f"{alias}."
        scope.lines.insert(0, f"import opened {alias} = {target}")
        for term in (each for each in self.terms if each.scope is owner):
            namesake = f"function {term.name}(x: int): int {{ x - 1 }}"
            scope.add(self.edit("namesake", "", namesake))
        return ""
