"""Decide the runs of Dafny for a change: one for each affected program, but for two shortcuts."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lemmabot.config import Config
from lemmabot.dafny.project.difference import after_one_lemma_edit, reads_the_same
from lemmabot.dafny.project.merge import is_unaffected_by, merged
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dafny4 import EXACT_FILTER_SINCE
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.iterables import by_key
from lemmabot.proofs.affected_files import AffectedFiles, Unit
from lemmabot.tree import FileSelection


@dataclass(frozen=True, eq=False)
class Batch:
    """Files that one run of Dafny verifies together."""

    program: Program
    units: tuple[Unit, ...]
    only: tuple[Declaration, ...] | None = None
    """After an edit to one lemma's body, what has to be verified. None asks for everything."""
    needs_dafny: bool = True
    is_for_targets: bool = False
    """Nothing but `only` is judged, and the base excuses no failure."""

    @property
    def paths(self) -> list[str]:
        return [unit.path for unit in self.units]

    @property
    def declarations(self) -> list[Declaration]:
        if self.is_for_targets:
            return list(self.only or ())
        return [d for unit in self.units for d in unit.outline.declarations]


async def plan_batches(
    selection: AffectedFiles, scope: FileSelection, config: Config, verifier: Verifier
) -> list[Batch]:
    """Return the runs of Dafny that a check needs."""
    units = selection.units
    if config.proofs.all or scope.whole_files:
        return await asyncio.to_thread(whole_batches, units)
    filtering = set()
    for pinned, program in {unit.program.version: unit.program for unit in units}.items():
        with suppress(LemmabotError):  # a run that needs this Dafny says so
            if (await verifier.toolchain(program)).version >= EXACT_FILTER_SINCE:
                filtering.add(pinned)
    return await asyncio.to_thread(batches_with_shortcuts, units, filtering)


def whole_batches(units: Sequence[Unit]) -> list[Batch]:
    """Return batches that verify the files whole. An included file may share its includer's."""
    wholes = merged((unit.program for unit in units), is_unaffected_by)
    together = by_key((wholes[unit.program], unit) for unit in units)
    return [
        Batch(whole.verifying_only(unit.path for unit in members), tuple(members))
        for whole, members in together.items()
    ]


def batches_with_shortcuts(units: Sequence[Unit], filtering: Collection[str | None]) -> list[Batch]:
    """Return the batches for a change. `filtering` has the pins of Dafny 4.10 and later."""
    own_programs = {unit.path: unit.program for unit in reversed(units)}
    together = by_key(((u.program, u.before if u.is_tracked else None), u) for u in units)
    # One file of a project that the base did not verify takes the shortcuts from all of it.
    unknown = {program for program, before in together if before is None}
    batches, rest = [], list[Unit]()
    for (program, before), members in together.items():
        if before is None or program in unknown:
            rest += members
        elif reads_the_same(before, program) and not _warns_of_layout(before, program):
            batches.append(Batch(program, tuple(members), (), needs_dafny=False))
        elif program.version in filtering and (wanted := after_one_lemma_edit(before, program)):
            paths = {unit.path for unit in members}
            only = tuple(declaration for declaration in wanted if declaration.file in paths)
            home = own_programs.get(wanted[0].file)
            needs_dafny = bool(only) or not (home and _resolves_alike(home, program))
            batches.append(Batch(program, tuple(members), only, needs_dafny))
        else:
            rest += members
    return [*batches, *whole_batches(rest)]


def _warns_of_layout(before: Program, after: Program) -> bool:
    """Return whether an edit to layout alone could fail it: indentation can earn a warning."""
    return refuses_warnings(after.options) and before.files != after.files


def _resolves_alike(inner: Program, outer: Program) -> bool:
    """Return whether an edited body that resolves in its own program resolves in another too."""
    is_part = inner.settings == outer.settings and inner.files.keys() <= outer.files.keys()
    return is_part and is_unaffected_by(inner, outer)
