"""Run a file's probes: one Dafny run with the functions visible, and one with them hidden.

A probe that Dafny refuses to read stops the whole run, so it is taken out and the run repeated.
One that crashes Dafny is found by halving.
"""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from lemmabot.analysis.contracts import Contract
from lemmabot.claims.probes.build import Probe, ProbeKind, only_answer, probes_for
from lemmabot.claims.probes.scratch import scratch_copy
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import ProofOutcome, Run, RunStatus, lies_in
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.errors import LemmabotError

SECONDS = 300.0
MOST_RUNS = 16

_NAME = "LemmabotProbe"


@dataclass(frozen=True)
class Examination:
    outcomes: Mapping[Probe, ProofOutcome] = field(default_factory=dict)
    complete: bool = True
    """False if Dafny crashed or ran out of time, so that some probes have no outcome."""

    def proved(self, contract: Contract, kind: ProbeKind) -> list[Probe]:
        return self.ended(contract, kind, ProofOutcome.PROVED)

    def ended(self, contract: Contract, kind: ProbeKind, outcome: ProofOutcome) -> list[Probe]:
        return [
            probe
            for probe, found in self.outcomes.items()
            if probe.contract is contract and probe.kind is kind and found is outcome
        ]

    def __or__(self, other: "Examination") -> "Examination":
        return Examination({**self.outcomes, **other.outcomes}, self.complete and other.complete)


async def examine(
    verifier: Verifier, program: Program, contracts: Sequence[Contract]
) -> Examination:
    """The contracts are of declarations in the program's main file."""
    probes: list[Probe] = []
    for contract in contracts:
        with contextlib.suppress(ParseError):
            probes += probes_for(contract)
    found = await _run(verifier, program, [p for p in probes if not p.hides_functions], hide=False)
    found |= await _run(verifier, program, [p for p in probes if p.hides_functions], hide=True)
    # Two constant bodies show that the result is open. With one, Dafny has to be asked.
    bodies = (found.proved(contract, ProbeKind.CONSTANT_BODY) for contract in contracts)
    follow_ups = [only_answer(proved[0]) for proved in bodies if len(proved) == 1]
    return found | await _run(verifier, program, follow_ups, hide=False)


async def _run(
    verifier: Verifier, program: Program, probes: Sequence[Probe], *, hide: bool
) -> Examination:
    found = Examination()
    waiting = [{f"{_NAME}{number}": probe for number, probe in enumerate(probes)}]
    for _ in range(MOST_RUNS):
        waiting = [named for named in waiting if named]
        if not waiting:
            return found
        named = waiting.pop(0)
        scratch = await asyncio.to_thread(scratch_copy, program, named, hide=hide)
        placed = [d for d in scratch.outline.declarations if d.name in named]
        try:
            run = await verifier.run(
                scratch, resource_limit=CANDIDATE_RESOURCES, seconds=SECONDS, only=placed
            )
        except LemmabotError:
            found = replace(found, complete=found.complete and len(named) > 1)
            waiting += _halves(named)
            continue
        refused = {d.name for d in placed if any(lies_in(error, d) for error in run.errors)}
        if run.ending is RunStatus.FINISHED:
            outcomes = {named[d.name]: _outcome(run, d.qualified_name, hide=hide) for d in placed}
            found |= Examination(outcomes)
        elif run.ending is RunStatus.REJECTED and refused:
            waiting.append({name: probe for name, probe in named.items() if name not in refused})
        else:
            break
    return replace(found, complete=False)


def _halves(named: Mapping[str, Probe]) -> list[dict[str, Probe]]:
    pairs, middle = list(named.items()), len(named) // 2
    return [dict(pairs[:middle]), dict(pairs[middle:])] if middle else []


def _outcome(run: Run, name: str, *, hide: bool) -> ProofOutcome:
    """With functions hidden, an index may no longer be provably in range. That is no objection."""
    row = run.rows.get(name)
    if row is None or row.body is None:
        return ProofOutcome.NOT_CHECKED
    return row.body if hide else row.outcome
