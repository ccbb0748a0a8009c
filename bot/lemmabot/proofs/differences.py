"""Work out which definitions under a contract were edited, and how each must be treated."""

from dataclasses import dataclass
from functools import cached_property

from lemmabot.dafny.declarations import Declaration, DeclarationKind
from lemmabot.dafny.dialect import Dialect
from lemmabot.dafny.names import reach
from lemmabot.proofs.canonical import Subject, definition


@dataclass(frozen=True, eq=False)
class Difference:
    """A contract that differs from the base's, in its own text or beneath it."""

    old: Subject
    new: Subject
    dialect: Dialect

    @cached_property
    def edited(self) -> list[Declaration]:
        """The base's definitions whose names now mean something else, or nothing."""
        old, new = self.old.beneath, self.new.beneath
        shadowed = {d.name for d, text in new.items() if text not in old.values()}
        return [
            d
            for d, text in old.items()
            if d.name in shadowed or not (text in new.values() or text == self._defined_now(d))
        ]

    @cached_property
    def reimplemented(self) -> list[Declaration]:
        """Edits that leave a guarantee as it was: it is now about the new code, and proved again.

        Those are a compiled function that a lemma is about, and a datatype that only gained cases.
        """
        return [d for d in self.edited if self._is_code_under_a_lemma(d) or self._gained_cases(d)]

    @cached_property
    def copied(self) -> list[Declaration]:
        """The base's definitions that the old contract needs its own copies of."""
        roots = {d for d in self.edited if d not in self.reimplemented}
        program = self.old.program
        names = {
            d.name
            for d in self.old.beneath
            if d in roots or not roots.isdisjoint(reach(program, d, values=True))
        }
        return [d for d in self.old.beneath if d.name in names]

    @property
    def is_lemma(self) -> bool:
        return self.new.declaration.kind is DeclarationKind.LEMMA

    @property
    def is_same_text(self) -> bool:
        return self.old.meaning[:-1] == self.new.meaning[:-1]

    def successor(self, old: Declaration) -> Declaration | None:
        return self.new.program.get(old.qualified_name)

    def _defined_now(self, old: Declaration) -> str | None:
        found = self.successor(old)
        return definition(found) if found else None

    def _is_code_under_a_lemma(self, old: Declaration) -> bool:
        new = self.successor(old)
        return self.is_lemma and all(
            found is not None
            and found.body is not None
            and bool(found.parameters)
            and not is_predicate(found)
            and found.kind.is_function
            and not self.dialect.is_ghost(found)
            for found in (old, new)
        )

    def _gained_cases(self, old: Declaration) -> bool:
        now = self._defined_now(old)
        if old.kind is not DeclarationKind.DATATYPE or now is None:
            return False
        (name, before), (new_name, after) = (_cases(text) for text in (definition(old), now))
        # A result with more cases could be one that callers never had to expect.
        return name == new_name and before < after and not self.old.lineage[0].results


def is_predicate(declaration: Declaration) -> bool:
    results = declaration.results
    return declaration.kind.is_function and bool(results) and results[0].type == "bool"


def _cases(datatype: str) -> tuple[str, set[str]]:
    name, _, cases = datatype.partition(" = ")
    return name, {case.strip() for case in cases.split("|")} - {""}
