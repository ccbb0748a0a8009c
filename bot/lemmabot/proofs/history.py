"""Pair each declaration of the head with what it was in the base, through moves and renames."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from lemmabot.analysis.fingerprints import ComparableContract, spelled_by_position
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.proofs.affected_files import AffectedFiles


@dataclass(frozen=True)
class History:
    subjects: dict[Declaration, ComparableContract]
    """The declarations of every file that is verified."""
    earlier: dict[Declaration, ComparableContract]
    """By the head's declaration."""
    removed: list[ComparableContract]

    def is_edited(self, declaration: Declaration) -> bool:
        """Is it new, or does its own text differ by more than layout, comments and names?"""
        before = self.earlier.get(declaration)
        if before is None or before.declaration == declaration:
            return before is None
        return _text(before) != _text(self.subjects[declaration])

    def has_new_meaning(self, declaration: Declaration) -> bool:
        before = self.earlier.get(declaration)
        return before is None or not before.means_the_same_as(self.subjects[declaration])

    def has_new_foundation(self, declaration: Declaration) -> bool:
        """Has a definition beneath its contract changed, or been replaced by a namesake?"""
        before, now = self.earlier[declaration], self.subjects[declaration]
        is_within = set(now.beneath.values()) < set(before.beneath.values())
        is_same = before.meaning[-1] == now.meaning[-1] or before.means_the_same_as(now)
        return not is_same and not (is_within and before.form != now.form)

    def promises_no_more(self, declaration: Declaration) -> bool:
        """Is every clause of it one that the base had?"""
        before = self.earlier.get(declaration)
        return before is not None and before.form.implies(self.subjects[declaration].form)


def trace(selection: AffectedFiles) -> History:
    new = _subjects(unit.program for unit in selection.units)
    old = _subjects([*(unit.before for unit in selection.units if unit.before), *selection.deleted])
    old_paths = {unit.path: unit.before.path for unit in selection.units if unit.before}

    def file_and_name(subject: ComparableContract) -> Hashable:
        file = subject.declaration.file
        return old_paths.get(file, file), subject.declaration.qualified_name

    earlier: dict[Declaration, ComparableContract] = {}
    waiting, left = new, old
    for key in (file_and_name, _qualified_name, _name_and_contract, _name, _whole_text, _contract):
        pairs = _pair(waiting, left, key)
        earlier |= {now.declaration: before for now, before in pairs}
        taken = {subject for pair in pairs for subject in pair}
        waiting, left = ([s for s in side if s not in taken] for side in (waiting, left))
    return History({subject.declaration: subject for subject in new}, earlier, left)


def _subjects(programs: Iterable[Program]) -> list[ComparableContract]:
    return [
        ComparableContract(program, d) for program in programs for d in program.outline.declarations
    ]


def _pair(
    new: Sequence[ComparableContract],
    old: Sequence[ComparableContract],
    key: Callable[[ComparableContract], Hashable],
) -> list[tuple[ComparableContract, ComparableContract]]:
    """Those that share a key and a kind, in order. A key of None pairs with nothing."""
    candidates: dict[Hashable, list[ComparableContract]] = defaultdict(list)
    for before in old if new else ():
        candidates[_family(before), key(before)].append(before)
    return [
        (now, matches.pop(0))
        for now in (new if candidates else ())
        if (found := key(now)) is not None and (matches := candidates.get((_family(now), found)))
    ]


def _family(subject: ComparableContract) -> DeclarationKind:
    kind = subject.declaration.kind
    return DeclarationKind.FUNCTION if kind.is_function else kind


def _text(subject: ComparableContract) -> str:
    return spelled_by_position(subject.declaration.own_tokens, subject.declaration)


def _whole_text(subject: ComparableContract) -> Hashable:
    return _text(subject) if subject.declaration.kind.is_callable else None


def _qualified_name(subject: ComparableContract) -> Hashable:
    return subject.declaration.qualified_name


def _name(subject: ComparableContract) -> Hashable:
    is_unnamed = subject.declaration.kind is DeclarationKind.CONSTRUCTOR
    return None if is_unnamed else subject.declaration.name


def _contract(subject: ComparableContract) -> Hashable:
    return repr(subject.meaning) if subject.form.ensures else None


def _name_and_contract(subject: ComparableContract) -> Hashable:
    return subject.declaration.name, subject.form
