"""Run a file's probes: one Dafny run with the functions visible, and one with them hidden.

A probe that Dafny refuses to read stops the whole run, so it is taken out and the run repeated.
"""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lemmabot.claims.contract import Contract
from lemmabot.claims.probes.build import Kind, Probe, only_answer, probes_for
from lemmabot.claims.probes.scratch import scratch_copy
from lemmabot.dafny.program import Program
from lemmabot.dafny.run import Ending, Outcome, Run, lies_in
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.dafny.verifier import CANDIDATE_RESOURCES, Verifier

SECONDS = 300.0
MOST_RUNS = 6

_NAME = "LemmabotProbe"


@dataclass(frozen=True)
class Examination:
    outcomes: Mapping[Probe, Outcome] = field(default_factory=dict)
    complete: bool = True
    """False if a whole run came to nothing, so that silence does not mean that all is well."""

    def proved(self, contract: Contract, kind: Kind) -> list[Probe]:
        return self.ended(contract, kind, Outcome.PROVED)

    def ended(self, contract: Contract, kind: Kind, outcome: Outcome) -> list[Probe]:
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
    bodies = (found.proved(contract, Kind.CONSTANT_BODY) for contract in contracts)
    follow_ups = [only_answer(proved[0]) for proved in bodies if len(proved) == 1]
    return found | await _run(verifier, program, follow_ups, hide=False)


async def _run(
    verifier: Verifier, program: Program, probes: Sequence[Probe], *, hide: bool
) -> Examination:
    named = {f"{_NAME}{number}": probe for number, probe in enumerate(probes)}
    for _ in range(MOST_RUNS):
        if not named:
            return Examination()
        scratch = scratch_copy(program, named, hide=hide)
        placed = [d for d in scratch.outline.declarations if d.name in named]
        run = await verifier.run(
            scratch, resource_limit=CANDIDATE_RESOURCES, seconds=SECONDS, only=placed
        )
        if run.ending is Ending.FINISHED:
            return Examination(
                {named[d.name]: _outcome(run, d.qualified_name, hide=hide) for d in placed}
            )
        refused = {d.name for d in placed if any(lies_in(error, d) for error in run.errors)}
        if not refused:
            break
        named = {name: probe for name, probe in named.items() if name not in refused}
    return Examination(complete=False)


def _outcome(run: Run, name: str, *, hide: bool) -> Outcome:
    """With functions hidden, an index may no longer be provably in range. That is no objection."""
    row = run.rows.get(name)
    if row is None or row.body is None:
        return Outcome.NOT_CHECKED
    return row.body if hide else row.outcome
