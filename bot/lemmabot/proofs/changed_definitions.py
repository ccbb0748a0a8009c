"""Work out which definitions under a contract were edited, and how each must be treated."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from functools import cached_property

from lemmabot.analysis.canonical import REFERENCE
from lemmabot.analysis.dependencies import Edge, dependencies
from lemmabot.analysis.fingerprints import ComparableContract
from lemmabot.analysis.history import History
from lemmabot.analysis.symbols import Symbol, symbols
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind

_REFERENCES = re.compile(f"{REFERENCE}([^{REFERENCE}]*){REFERENCE}")


@dataclass(frozen=True, eq=False)
class Difference:
    """A contract that differs from the base's, in its own text or beneath it."""

    old: ComparableContract
    new: ComparableContract
    history: History
    program: Program
    """Where questions about it are put to Dafny."""
    dialect: Dialect
    equivalent: frozenset[Symbol] = frozenset()
    """The base's definitions whose edits Dafny proves to change no value."""

    @cached_property
    def edited(self) -> list[Symbol]:
        """The base's definitions under the old contract that are now defined otherwise, or gone."""
        return list(filter(self.is_edited, self.old.beneath.values()))

    def is_edited(self, old: Symbol) -> bool:
        now = self.successor(old)
        return now is None or self.old.prints.definition(old) != self.new.prints.definition(now)

    @cached_property
    def causes(self) -> list[Symbol]:
        """The edited definitions that the new contract still rests on."""
        return [s for s in self.edited if self.old.prints.label(s) in self.new.beneath]

    @cached_property
    def reimplemented(self) -> list[Symbol]:
        """Edits that leave a guarantee as it was: it is now about the new code, and proved again.

        Those are compiled code that a lemma is about, and a datatype that only gained cases.
        """
        specification = self._specification if self.is_lemma else set(self.edited)
        return [
            symbol
            for symbol in self.edited
            if (symbol not in specification and self._is_compiled(symbol))
            or self._gained_cases(symbol)
        ]

    @cached_property
    def redefined(self) -> list[Symbol]:
        """The edits that can have changed what the old contract says."""
        harmless = {*self.reimplemented, *self.equivalent}
        return [symbol for symbol in self.edited if symbol not in harmless]

    @cached_property
    def copied(self) -> list[Symbol]:
        """The base's definitions that the old contract needs its own copies of."""
        code = self._code if self.is_lemma else set()
        beneath = [s for s in self.old.beneath.values() if s not in code or s in self.redefined]
        names = {
            symbol.declaration.name
            for symbol in resting_on(self.old.program, self.redefined, beneath)
        }
        return [symbol for symbol in self.old.beneath.values() if symbol.declaration.name in names]

    @property
    def is_lemma(self) -> bool:
        return self.new.declaration.kind is DeclarationKind.LEMMA

    @property
    def is_same_text(self) -> bool:
        return self.old.form == self.new.form

    @cached_property
    def replaced(self) -> tuple[tuple[str, str], ...]:
        """Each definition with the one in its place, if the contract differs in nothing else."""
        old, new = (repr(astuple(side.form)) for side in (self.old, self.new))
        if _REFERENCES.sub("", old) != _REFERENCES.sub("", new):
            return ()
        pairs = zip(_REFERENCES.findall(old), _REFERENCES.findall(new), strict=True)
        return tuple(sorted({(before, after) for before, after in pairs if before != after}))

    def successor(self, old: Symbol) -> Symbol | None:
        """Return what a definition of the base has become, whether or not the contract uses it."""
        label, program = self.old.prints.label(old), self.new.program
        if found := self.new.beneath.get(label):
            return found
        now = self.history.later.get(old.declaration) or program.get(old.declaration.qualified_name)
        if now is None or program.files.get(now.file) != now.source:
            return None
        found = symbols(program).seen_from(old.module, now) if old.is_inherited else Symbol.of(now)
        return found if self.new.prints.label(found) == label else None

    @cached_property
    def _specification(self) -> set[Symbol]:
        """What states the lemma: predicates, types and constants outside code, and all beneath."""
        graph, subject = dependencies(self.old.program), self.old.symbol
        outside = list(graph.edges(subject, Edge.CONTRACT))
        seen = set(outside)
        for symbol in outside:
            if not self._is_subject_matter(symbol):
                outside += (fresh := [s for s in graph.edges(symbol, Edge.VALUE) if s not in seen])
                seen.update(fresh)
        stating = (
            s for s in outside if is_predicate(s.declaration) or not s.declaration.kind.is_function
        )
        return set(graph.closure(stating, Edge.VALUE))

    @cached_property
    def _code(self) -> set[Symbol]:
        return {
            s
            for s in self.old.beneath.values()
            if s not in self._specification and self._is_compiled(s)
        }

    def _is_subject_matter(self, symbol: Symbol) -> bool:
        declaration = symbol.declaration
        return (
            declaration.kind.is_function
            and not is_predicate(declaration)
            and self._is_compiled(symbol)
        )

    def _is_compiled(self, old: Symbol) -> bool:
        """Return whether it is code in both commits. A function without inputs is a constant."""
        if old.declaration.kind is DeclarationKind.CONST:
            return "ghost" not in old.declaration.modifiers
        new = self.successor(old) or old
        return all(
            found.kind.is_function
            and found.body is not None
            and (bool(found.parameters) or bool(found.parent and found.parent.kind.is_type))
            and not self.dialect.inside(found).is_ghost(found)
            for found in (old.declaration, new.declaration)
        )

    def _gained_cases(self, old: Symbol) -> bool:
        now = self.successor(old)
        if old.declaration.kind is not DeclarationKind.DATATYPE or now is None:
            return False
        is_grown = self.old.prints.constructors(old) < self.new.prints.constructors(now)
        is_alike = old.declaration.modifiers == now.declaration.modifiers
        # A result with more cases could be one that callers never had to expect.
        return is_grown and is_alike and not self.old.lineage[0].results


def resting_on(program: Program, roots: Iterable[Symbol], among: Iterable[Symbol]) -> list[Symbol]:
    """Return the roots, and those of the others that are defined in terms of them."""
    found = list(roots)
    users: Mapping[Symbol, list[Symbol]] = dependencies(program).users(
        among if found else (), Edge.VALUE
    )
    seen = set(found)
    for symbol in found:
        found += (fresh := [user for user in users.get(symbol, ()) if user not in seen])
        seen.update(fresh)
    return found


def is_predicate(declaration: Declaration) -> bool:
    results = declaration.results
    return declaration.kind.is_function and bool(results) and results[0].type == "bool"
