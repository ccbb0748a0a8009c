"""Gather changed contracts by what changed them, so that a person accepts each cause once."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from lemmabot.analysis.canonical import REFERENCE
from lemmabot.analysis.fingerprints import NormalizedContract
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.proofs.changed_definitions import Difference
from lemmabot.proofs.implication import Relations


@dataclass(frozen=True, eq=False)
class Group:
    """An edited definition with the contracts on it; or contracts with one edit in their text."""

    members: Sequence[Difference]
    definition: Declaration | None = None
    """As the base has it."""

    @property
    def is_own(self) -> bool:
        """It is a single contract, changed where it is written."""
        first = self.members[0]
        is_shared = self.members[1:] or (first.replaced and first.new.symbol.is_inherited)
        return self.definition is None and not is_shared

    def symbol_in(self, member: Difference) -> Symbol:
        """Return the definition as one of the contracts reads it."""
        return next(s for s in (*member.causes, *member.grown) if s.declaration == self.definition)

    def affected(self) -> list[Difference]:
        """Return the contracts whose meaning the edit can have changed."""
        return [
            each
            for each in self.members
            if not self.definition or self.symbol_in(each) in (*each.redefined, *each.guarded)
        ]

    def lost(self, relations: Relations) -> list[Difference]:
        """Return those whose old guarantee was not shown to follow."""
        return [e for e in self.affected() if e in relations and not relations[e].is_kept]


def grouped(differences: Sequence[Difference]) -> list[Group]:
    """Group contracts by the definition that changed them, or else by the edit to their text."""
    by_definition: dict[Declaration, list[Difference]] = defaultdict(list)
    by_text: dict[Hashable, list[Difference]] = defaultdict(list)
    for each in differences:
        causes = dict.fromkeys(cause.declaration for cause in (*each.causes, *each.grown))
        if causes and (each.is_same_text or _is_adapted(each)):
            for cause in causes:
                by_definition[cause].append(each)
        elif not (each.is_same_text and each.follows_by_text):
            by_text[each.replaced or each].append(each)
    return [*map(Group, by_text.values()), *(Group(m, d) for d, m in by_definition.items())]


def joined(groups: Sequence[Group], relations: Relations) -> list[list[Group]]:
    """Join the groups that lose something for one reason. Each list starts with its root cause."""
    losing = [group for group in groups if group.lost(relations)]
    innocent = {group.definition for group in groups if group not in losing}
    weakened = {each.old.declaration for group in losing for each in group.lost(relations)}
    parts: list[tuple[set[Hashable], list[Group]]] = []
    for group in losing:
        ties, together = set(_ties(group, relations, innocent, weakened)), [group]
        for part in [part for part in parts if not ties.isdisjoint(part[0])]:
            parts.remove(part)
            ties, together = ties | part[0], part[1] + together
        parts.append((ties, together))
    harmless = ([group] for group in groups if group not in losing)
    return [*(sorted(together, key=_depth) for _, together in parts), *harmless]


def _ties(
    group: Group,
    relations: Relations,
    innocent: set[Declaration | None],
    weakened: set[Declaration],
) -> Iterator[Hashable]:
    """Yield what a group's loss comes from. Two groups that share any of it have one cause."""
    yield group.definition or group
    for each in group.lost(relations):
        old = each.old
        yield from (each, old.declaration)
        yield from (s.declaration for s in old.analysis.symbols.overridden(old.symbol))
        named = old.analysis.names.resolution(old.declaration, old.symbol).referents.values()
        yield from weakened.intersection(found.only.declaration for found in named if found.only)
        for edit in each.redefined:
            if edit.declaration not in innocent or each.is_reshaped(edit):
                yield edit.declaration
        before, after = each.forms
        if before.signature.marks != after.signature.marks and "autocontracts" in repr(each.forms):
            yield old.declaration.parent
        # The same new precondition or type, or the same dropped postcondition, in many places.
        yield from (("demands", text) for text in _demands(after) - _demands(before))
        yield from (("gives", text) for text in _named(before.ensures) - _named(after.ensures))


def _demands(form: NormalizedContract) -> set[str]:
    return _named((*form.requires, *form.frames, *form.signature.parameters))


def _named(texts: Sequence[str]) -> set[str]:
    """Return the texts that name a declaration, whichever parameters they are about."""
    return {re.sub(r"\b(in|out)\d+\b", "_", text) for text in texts if REFERENCE in text}


def _depth(group: Group) -> tuple[bool, bool, bool]:
    first, definition = group.members[0], group.definition
    is_reshaped = bool(definition and first.is_reshaped(group.symbol_in(first)))
    return not is_reshaped, not definition, not (definition and definition.kind.is_type)


def _is_adapted(difference: Difference) -> bool:
    """Return whether its text only grew, or had to follow a definition's new signature."""
    old, new = difference.forms
    if not difference.redefined:
        return False
    return new.implies(old) or (
        len(new.ensures) >= len(old.ensures)
        and any(c.kind.is_function and difference.is_reshaped(c) for c in difference.causes)
    )
