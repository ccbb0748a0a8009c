"""Verify proofs under one toolchain or seed, and say how each ended and what it cost."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import ProofOutcome, Run
from lemmabot.dafny.run.verifier import WALL_SECONDS, Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Kind, Proof, Weight
from lemmabot.proofs.affected_files import AffectedFiles, select
from lemmabot.proofs.change import read_change
from lemmabot.proofs.plan import whole_batches
from lemmabot.proofs.verification import BatchResult, Verification
from lemmabot.tree import FileSelection

Key = tuple[str, str]
"""A proof's file and qualified name, which stay the same when the file is edited."""


def key_of(declaration: Declaration) -> Key:
    return declaration.file, declaration.qualified_name


@dataclass(frozen=True)
class Survey:
    """What became of some files under one toolchain."""

    selection: AffectedFiles
    results: Sequence[BatchResult]
    proofs: dict[Key, Proof]
    lines: dict[Key, int]

    @property
    def errors(self) -> list[Finding]:
        return [f for each in self.results for f in each.findings if f.weight is Weight.BLOCKS]

    @property
    def programs(self) -> list[Program]:
        return [result.batch.program for result in self.results if result.is_finished]

    @property
    def breakdowns(self) -> list[str]:
        """Why files were not verified, though nothing may be wrong with their proofs."""
        stopping = (f for each in self.results if not each.is_finished for f in each.findings[:1])
        causes = [f"Fix this first, at {f.file}:{f.line}: {f.message}" for f in stopping]
        causes += (result.breakdown for result in self.results if result.breakdown)
        return [*self.selection.breakdowns, *causes]


async def survey(
    scope: FileSelection, config: Config, verifier: Verifier, only: Sequence[Declaration] = ()
) -> Survey:
    """Verify the files whole, as `check` would with no base; or else `only` these declarations."""
    selection = await asyncio.to_thread(select, scope, config)
    batches = await asyncio.to_thread(whole_batches, selection.units)
    if only:
        shares = ((b, tuple(d for d in only if d.file in b.program.inputs)) for b in batches)
        batches = [replace(batch, only=own, is_for_targets=True) for batch, own in shares if own]
    history = asyncio.ensure_future(asyncio.to_thread(read_change, selection))
    results = await Verification(scope, config, verifier, history).of_all(batches)
    found = Survey(selection, results, {}, {})
    for result in results:
        for name, row in result.run.rows.items() if result.run else ():
            if declaration := result.batch.program.nearest(name):
                found.lines[key := (declaration.file, name)] = declaration.line
                _keep_worst(found.proofs, key, _proof(row.outcome, row.resources))
    for error in found.errors:  # a type error has no row
        outcome = ProofOutcome.UNDECIDED if error.kind is Kind.UNDECIDED else ProofOutcome.FAILED
        found.proofs.setdefault((error.file, error.name), _proof(outcome, 0))
        found.lines.setdefault((error.file, error.name), error.line)
    return found


async def measure(
    verifier: Verifier, programs: Sequence[Program], keys: Collection[Key], limit: int | None = None
) -> dict[Key, Proof]:
    """Verify these proofs in the real files. One that several programs verify gets its worst."""
    proofs: dict[Key, Proof] = {}

    async def measure_in(program: Program) -> None:
        own = [d for file, name in keys if file in program.inputs and (d := program.get(name))]
        seconds = WALL_SECONDS * len(program.inputs)
        run = await verifier.run(program, only=own, resource_limit=limit, seconds=seconds)
        for declaration in own:
            _keep_worst(proofs, key_of(declaration), proof_in(run, declaration))

    await asyncio.gather(*(measure_in(p) for p in programs if any(f in p.inputs for f, _ in keys)))
    return proofs


def proof_in(run: Run, declaration: Declaration) -> Proof:
    row = run.rows.get(declaration.qualified_name)
    return _proof(run.outcome(declaration), row.resources if row else 0)


def _proof(outcome: ProofOutcome, resources: int) -> Proof:
    if outcome.holds:
        return Proof("proved", resources)
    return Proof("failed" if outcome is ProofOutcome.FAILED else "undecided", resources)


def _keep_worst(proofs: dict[Key, Proof], key: Key, proof: Proof) -> None:
    proofs[key] = max(proofs.get(key, proof), proof, key=lambda each: each.cost)
