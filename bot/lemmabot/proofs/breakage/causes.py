"""Tell the edits that broke a proof from the harmless ones, by undoing them in turn."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from lemmabot.analysis.proof_cache import verify_declarations
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import edited
from lemmabot.dafny.run.result import ProofOutcome
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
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
    verifier: Verifier, program: Program, suspects: _Suspects
) -> dict[Declaration, Causes]:
    """An edit is a cause if undoing it alone mends the proof, or else if it alone breaks it."""
    trials = _Trials(verifier, program)
    unclear = {failing: edits for failing, edits in suspects.items() if len(edits) > 1}
    await trials.run({d: [frozenset([edit]) for edit in edits] for d, edits in unclear.items()})
    found = {failing: Causes(edits) for failing, edits in suspects.items()}
    groups: dict[Declaration, list[_Edits]] = {}
    for failing, edits in unclear.items():
        holds = {edit: trials.holds(failing, [edit]) for edit in edits}
        needed = [edit for edit in edits if holds[edit]]
        found[failing] = Causes(needed)
        if not needed or None in holds.values():
            groups[failing] = [frozenset(needed)] if needed else [frozenset([e]) for e in edits]
    await trials.run({d: [frozenset(suspects[d]) - kept for kept in groups[d]] for d in groups})
    for failing, kept_alone in groups.items():
        edits = suspects[failing]
        holds_with = {kept: trials.holds(failing, frozenset(edits) - kept) for kept in kept_alone}
        guilty = {edit for kept, held in holds_with.items() if held is False for edit in kept}
        cleared = {edit for kept, held in holds_with.items() if held for edit in kept}
        if guilty:
            found[failing] = Causes([edit for edit in edits if edit in guilty])
        else:
            left = [e for e in edits if e not in cleared or trials.holds(failing, [e])]
            found[failing] = Causes(left or edits, are_certain=False)
    return found


class _Trials:
    """Proofs that need the same edits undone share a run."""

    def __init__(self, verifier: Verifier, program: Program) -> None:
        self._verifier, self._program, self._runs_left = verifier, program, MOST_RUNS
        self._holds: dict[tuple[Declaration, _Edits], bool] = {}

    def holds(self, failing: Declaration, undone: Collection[EditedDeclaration]) -> bool | None:
        """None if that was not tried, or gives a program that Dafny rejects."""
        return self._holds.get((failing, frozenset(undone)))

    async def run(self, wanted: Mapping[Declaration, Sequence[_Edits]]) -> None:
        asked: dict[_Edits, list[Declaration]] = {}
        for failing, choices in wanted.items():
            for undone in (each for each in choices if self.holds(failing, each) is None):
                asked.setdefault(undone, []).append(failing)
        chosen = sorted(asked, key=lambda undone: -len(asked[undone]))[: self._runs_left]
        self._runs_left -= len(chosen)
        await asyncio.gather(*(self._try(undone, asked[undone]) for undone in chosen))

    async def _try(self, undone: _Edits, failing: Sequence[Declaration]) -> None:
        program = await asyncio.to_thread(edited, self._program, [e.undone() for e in undone])
        copies = {each: copy for each in failing if (copy := program.get(each.qualified_name))}
        try:
            run = await verify_declarations(
                self._verifier,
                program,
                list(copies.values()),
                seconds=_RUN_SECONDS,
                resolve_all=False,
            )
        except LemmabotError:
            return
        for each, copy in copies.items():
            outcome = run.outcome(copy)
            if run.rows and outcome is not ProofOutcome.NOT_CHECKED:
                self._holds[each, undone] = outcome.holds
