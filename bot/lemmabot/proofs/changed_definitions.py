"""Work out which definitions under a contract were edited, and how each must be treated."""

from dataclasses import dataclass
from functools import cached_property

from lemmabot.analysis.dependencies import under_definition
from lemmabot.analysis.fingerprints import ComparableContract, definition
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind


@dataclass(frozen=True, eq=False)
class Difference:
    """A contract that differs from the base's, in its own text or beneath it."""

    old: ComparableContract
    new: ComparableContract
    dialect: Dialect

    @cached_property
    def edited(self) -> list[Declaration]:
        """The base's definitions whose names now mean something else, or nothing."""
        now = set(self.new.beneath.values())
        return [
            d
            for d, text in self.old.beneath.items()
            if d.name in self._shadowed
            or (text != self._defined_now(d) if self.successor(d) else text not in now)
        ]

    @cached_property
    def _shadowed(self) -> set[str]:
        """Names of the old contract that could find another definition in the head."""
        old, new = self.old, self.new
        texts, known = set(old.beneath.values()), {d.qualified_name for d in old.beneath}
        names = {
            d.name
            for d, text in new.beneath.items()
            if text not in texts and d.qualified_name not in known
        }
        # What the new contract no longer names, the old one could still find changed.
        dropped = {d.name for d in old.beneath} - {d.name for d in new.beneath}
        has_new_imports = dropped and _imports(old.program) != _imports(new.program)
        return names | {
            d.name
            for d in (new.program.declarations if dropped else ())
            if d.name in dropped and d.qualified_name not in known
            if has_new_imports or old.program.get(d.qualified_name) is None
        }

    @property
    def has_rebound_alias(self) -> bool:
        """Then the old text cannot be written down in the head at all."""
        now = _imports(self.new.program)
        return any(now.get(name) != bases for name, bases in self.old.aliases.items())

    @cached_property
    def reimplemented(self) -> list[Declaration]:
        """Edits that leave a guarantee as it was: it is now about the new code, and proved again.

        Those are a compiled function that a lemma is about, and a datatype that only gained cases.
        """
        return [
            d
            for d in self.edited
            if d.name not in self._shadowed
            and (d in self._code_under_a_lemma or self._gained_cases(d))
        ]

    @cached_property
    def _code_under_a_lemma(self) -> set[Declaration]:
        """A function that a predicate, a type or a constant rests on is specification too."""
        code = {d for d in self.edited if self.is_lemma and self._is_code(d)}
        stating = (d for d in self.old.beneath if is_predicate(d) or not d.kind.is_function)
        program = self.old.program
        return code - {
            d for top in (stating if code else ()) for d in under_definition(program, top)
        }

    @cached_property
    def copied(self) -> list[Declaration]:
        """The base's definitions that the old contract needs its own copies of."""
        roots = {d for d in self.edited if d not in self.reimplemented}
        program = self.old.program
        candidates = self.old.beneath if roots else ()
        names = {d.name for d in candidates if not roots.isdisjoint(under_definition(program, d))}
        return [d for d in self.old.beneath if d.name in names]

    @property
    def is_lemma(self) -> bool:
        return self.new.declaration.kind is DeclarationKind.LEMMA

    @property
    def is_same_text(self) -> bool:
        return self.old.meaning[:-1] == self.new.meaning[:-1]

    def successor(self, old: Declaration) -> Declaration | None:
        return self.new.program.get(old.qualified_name)

    def both_versions(self, old: Declaration) -> tuple[str, str, str]:
        return old.qualified_name, definition(old), self._defined_now(old) or ""

    @property
    def has_shadowed_names(self) -> bool:
        return any(d.name in self._shadowed for d in self.old.beneath) or self.has_rebound_alias

    def _defined_now(self, old: Declaration) -> str | None:
        found = self.successor(old)
        return definition(found) if found else None

    def _is_code(self, old: Declaration) -> bool:
        new = self.successor(old)
        return all(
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


def _imports(program: Program) -> dict[str, tuple[str, ...]]:
    imports = (d for d in program.declarations if d.kind is DeclarationKind.IMPORT)
    return {d.qualified_name: d.bases for d in imports}


def _cases(datatype: str) -> tuple[str, set[str]]:
    name, _, cases = datatype.partition(" = ")
    return name, {case.strip() for case in cases.split("|")} - {""}
