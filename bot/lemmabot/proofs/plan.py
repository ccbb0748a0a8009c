"""Decide what Dafny is asked about a change: which programs, and which declarations in each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.history import History, trace
from lemmabot.analysis.impact import breakable, has_same_interface, with_edited_bodies
from lemmabot.analysis.names import mentions
from lemmabot.dafny.project.merge import declares_a_name_twice, merged
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.proofs.affected_files import AffectedFiles, Unit


@dataclass(frozen=True, eq=False)
class Batch:
    """Files that one run of Dafny can verify together."""

    program: Program
    units: tuple[Unit, ...]
    wanted: tuple[Declaration, ...] | None = None
    """What the change can break. None asks for the files whole, as Dafny alone would do it."""
    resolve_all: bool = True
    """Whether the change can cause a type error or a warning outside `wanted`."""

    @property
    def declarations(self) -> list[Declaration]:
        return [d for unit in self.units for d in unit.program.outline.declarations]

    def alone(self, unit: Unit) -> "Batch":
        wanted = self.wanted and tuple(d for d in self.wanted if d.file == unit.path)
        return replace(self, program=unit.program, units=(unit,), wanted=wanted)


@dataclass(frozen=True)
class Change:
    """The affected files of both commits, read as Dafny's users would run them."""

    history: History
    batches: tuple[Batch, ...]
    bases: dict[Program, Program]
    """The whole that each program of the base is read in."""
    reshaped: frozenset[Program]
    """The head's programs that differ from the base's outside the bodies of methods and lemmas."""


def read_change(selection: AffectedFiles) -> Change:
    units = selection.units
    heads = merged(unit.program for unit in units)
    bases = merged([*(unit.before for unit in units if unit.before), *selection.deleted])
    sides = (
        {
            d: whole
            for own, whole in sorted(side.items(), key=_by_path)
            for d in own.outline.declarations
        }
        for side in (bases, heads)
    )
    old_paths = {unit.path: unit.before.path for unit in units if unit.before}
    history = trace(next(sides), next(sides), old_paths)
    reshaped = frozenset(
        unit.program
        for unit in units
        if unit.before is None or not has_same_interface(unit.before, unit.program)
    )
    if not reshaped and not selection.deleted:
        history = replace(history, suspects=with_edited_bodies(history))
    together: dict[Program, list[Unit]] = defaultdict(list)
    for unit in units:
        together[heads[unit.program]].append(unit)
    batches = tuple(Batch(whole, tuple(members)) for whole, members in together.items())
    return Change(history, batches, bases, reshaped)


def narrowed(batch: Batch, change: Change, *, is_legacy: bool) -> Batch:
    """Return the batch with just the declarations that the change can break."""
    history, wanted = change.history, list[Declaration]()
    for unit in batch.units:
        own = [d for d in unit.program.outline.declarations if d.kind is not DeclarationKind.EXPORT]
        if unit.before is None or (
            unit.before.lacks_an_include and not unit.program.lacks_an_include
        ):
            wanted += own
        else:
            sides = (change.bases[unit.before], batch.program)
            wanted += breakable(own, *sides, history, is_legacy=is_legacy)
    files = {unit.path for unit in batch.units}
    wanted += [d for d in _newly_called(wanted, history) if d.file in files]
    return replace(
        batch,
        wanted=tuple(dict.fromkeys(wanted)),
        resolve_all=_may_not_resolve(batch, change, has_wanted=bool(wanted)),
    )


def _by_path(entry: tuple[Program, Program]) -> str:
    return entry[0].path


def _newly_called(wanted: Sequence[Declaration], history: History) -> list[Declaration]:
    """Return the lemmas that an edited proof has begun to use: one may be failing already."""
    found: list[Declaration] = []
    for declaration in filter(history.is_edited, wanted):
        before, program = history.earlier.get(declaration), history.subjects[declaration].program
        known = mentions(before.program, before.declaration) if before else []
        names = {each.qualified_name for each in known}
        lemmas = (d for d in mentions(program, declaration) if d.kind is DeclarationKind.LEMMA)
        found += (lemma for lemma in lemmas if lemma.qualified_name not in names)
    return found


def _may_not_resolve(batch: Batch, change: Change, *, has_wanted: bool) -> bool:
    if refuses_warnings(batch.program.options):  # even indentation can earn a warning
        return True
    reshaped = [unit for unit in batch.units if unit.program in change.reshaped]
    is_itself_edited = any(not u.before or u.before.source != u.program.source for u in reshaped)
    # What is left uses files that only gained declarations, none of which it can see.
    return bool(reshaped) and (
        is_itself_edited
        or has_wanted
        or bool(change.history.removed)
        or declares_a_name_twice(batch.program)
        or any(u.before and u.before.files.keys() != u.program.files.keys() for u in reshaped)
    )
