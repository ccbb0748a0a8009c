"""Tell the edits that broke a proof from the harmless ones, by undoing them in turn."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from lemmabot.dafny.project.difference import reads_the_same
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import edited
from lemmabot.dafny.run.result import ProofOutcome
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.errors import LemmabotError
from lemmabot.iterables import by_key
from lemmabot.proofs.breakage.edits import EditedDeclaration

MOST_RUNS = 24
_RUN_SECONDS = 120.0

_Edits = frozenset[EditedDeclaration]
_Suspects = Mapping[Declaration, Sequence[EditedDeclaration]]


@dataclass(frozen=True)
class Causes:
    edits: Sequence[EditedDeclaration]
    are_certain: bool = True


async def find_causes(
    verifier: Verifier, program: Program, base: Program | None, suspects: _Suspects
) -> dict[Declaration, Causes]:
    """Blame each edit whose undoing alone mends a proof, or else each that alone breaks it.

    The cause may also be none of the suspects: an option, an export, or a name that hides another.
    """
    trials = _Trials(verifier, program, base)
    await trials.run({d: [frozenset([edit]) for edit in edits] for d, edits in suspects.items()})
    found: dict[Declaration, Causes] = {}
    groups: dict[Declaration, list[_Edits]] = {}
    for failing, edits in suspects.items():
        holds = {edit: trials.holds(failing, [edit]) for edit in edits}
        needed = [edit for edit in edits if holds[edit] is Decision.YES]
        found[failing] = Causes(needed or edits, are_certain=bool(needed))
        if len(edits) > 1 and (not needed or Decision.UNKNOWN in holds.values()):
            groups[failing] = [frozenset(needed)] if needed else [frozenset([e]) for e in edits]
    await trials.run(
        {d: [frozenset(suspects[d]) - kept for kept in (frozenset(), *groups[d])] for d in groups}
    )
    for failing, kept_alone in groups.items():
        edits = suspects[failing]
        holds_with = {kept: trials.holds(failing, frozenset(edits) - kept) for kept in kept_alone}
        guilty = {e for kept, held in holds_with.items() if held is Decision.NO for e in kept}
        cleared = {e for kept, held in holds_with.items() if held is Decision.YES for e in kept}
        if guilty and trials.holds(failing, edits) is Decision.YES:
            found[failing] = Causes([edit for edit in edits if edit in guilty])
        elif not (guilty and found[failing].are_certain):
            left = [
                e for e in edits if e not in cleared or trials.holds(failing, [e]) is Decision.YES
            ]
            found[failing] = Causes(left or edits, are_certain=False)
    return found


def restores(base: Program | None, program: Program, edits: Collection[EditedDeclaration]) -> bool:
    """Return whether undoing the edits gives the base, on which Dafny has been run already."""
    if base is None or any(edit.now is None for edit in edits):
        return False
    return reads_the_same(base, edited(program, [edit.undone() for edit in edits]))


class _Trials:
    """Proofs that need the same edits undone share a run."""

    def __init__(self, verifier: Verifier, program: Program, base: Program | None) -> None:
        self._verifier, self._program, self._base = verifier, program, base
        self._runs_left = MOST_RUNS
        self._holds: dict[tuple[Declaration, _Edits], Decision] = {}

    def holds(self, failing: Declaration, undone: Collection[EditedDeclaration]) -> Decision:
        """Return whether it verifies with these edits undone; unknown if untried or rejected."""
        return self._holds.get((failing, frozenset(undone)), Decision.UNKNOWN)

    async def run(self, wanted: Mapping[Declaration, Sequence[_Edits]]) -> None:
        pairs = ((undone, failing) for failing, choices in wanted.items() for undone in choices)
        asked = by_key((undone, d) for undone, d in pairs if (d, undone) not in self._holds)
        chosen = sorted(asked, key=lambda undone: -len(asked[undone]))[: self._runs_left]
        self._runs_left -= len(chosen)
        await asyncio.gather(*(self._try(undone, asked[undone]) for undone in chosen))

    async def _try(self, undone: _Edits, failing: Sequence[Declaration]) -> None:
        if await asyncio.to_thread(restores, self._base, self._program, undone):
            self._holds |= {(each, undone): Decision.YES for each in failing}
            return
        program = await asyncio.to_thread(edited, self._program, [e.undone() for e in undone])
        copies = {each: copy for each in failing if (copy := program.get(each.qualified_name))}
        try:
            run = await self._verifier.run(program, only=[*copies.values()], seconds=_RUN_SECONDS)
        except LemmabotError:
            return
        for each, copy in copies.items():
            outcome = run.outcome(copy)
            if run.rows and outcome is not ProofOutcome.NOT_CHECKED:
                self._holds[each, undone] = Decision.YES if outcome.holds else Decision.NO
