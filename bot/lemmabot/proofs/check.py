"""The proofs check: verify what a change can break, and judge only what is new."""

import asyncio
from collections.abc import Awaitable, Sequence
from itertools import chain
from typing import NamedTuple

from lemmabot.analysis.probes.runner import Prober
from lemmabot.cache import Cache
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding
from lemmabot.proofs.affected_files import AffectedFiles, select
from lemmabot.proofs.assumptions import find_assumptions
from lemmabot.proofs.breakage import explain_breakage
from lemmabot.proofs.contract_changes import judge_changes, removed_guarantees
from lemmabot.proofs.costs import cost_notes
from lemmabot.proofs.debt import restated_debt
from lemmabot.proofs.duplicate_names import duplicate_names
from lemmabot.proofs.plan import Batch, narrowed, read_change
from lemmabot.proofs.reliance import conditional_proofs, with_dependents
from lemmabot.proofs.settings_changes import (
    ignored_options,
    loosened_settings,
    moved_under_looser_options,
    trusted_unchecked,
)
from lemmabot.proofs.vacuity import find_vacuous
from lemmabot.proofs.verification import Verification, Verified
from lemmabot.results import DeclarationCounts, ProofsResult
from lemmabot.tree import FileSelection


async def check_proofs(
    scope: FileSelection, config: Config, verifier: Verifier, cache: Cache
) -> ProofsResult:
    selection = await asyncio.to_thread(select, scope, config)
    change = await asyncio.to_thread(read_change, selection)
    verification = Verification(scope, config, verifier, change)
    # The largest go first, so that no core is left waiting for one at the end.
    batches = sorted(change.batches, key=lambda batch: -len(batch.declarations))
    turn = asyncio.Lock()
    runs = asyncio.gather(*(_verify(verification, batch, turn) for batch in batches))

    async def examine_early() -> _Outcome:
        """Dafny nearly always reads every file, so the contracts need not wait for the proofs."""
        async with turn:
            return await _outcome(_examine_contracts(verification, batches, cache))

    early = asyncio.create_task(examine_early())
    try:
        parts = await runs
        verified = sorted(chain(*parts), key=lambda done: done.batch.program.path)
        read = [done.batch for done in verified if done.is_finished]
        contracts: Awaitable[_Outcome] = early
        if _programs(read) != _programs(batches):
            early.cancel()
            contracts = _outcome(_examine_contracts(verification, read, cache))
        outcomes = await asyncio.gather(
            contracts,
            _outcome(cost_notes(verification, verified)),
            _outcome(_explain(verification, verified)),
        )
    finally:
        early.cancel()
        await asyncio.gather(early, return_exceptions=True)
    findings = [finding for each in outcomes for finding in each.findings]
    breakdowns = [*selection.breakdowns, *(done.breakdown for done in verified if done.breakdown)]
    breakdowns += (breakdown for each in outcomes for breakdown in each.breakdowns)
    return await asyncio.to_thread(_sum_up, verification, selection, verified, findings, breakdowns)


class _Outcome(NamedTuple):
    findings: Sequence[Finding] = ()
    breakdowns: Sequence[str] = ()


async def _outcome(work: Awaitable[Sequence[Finding] | None]) -> _Outcome:
    """One inquiry that cannot run does not stop the others."""
    try:
        outcome = _Outcome(await work or ())
    except* LemmabotError as errors:
        outcome = _Outcome(breakdowns=[*map(str, errors.exceptions)])
    return outcome


async def _explain(verification: Verification, verified: Sequence[Verified]) -> None:
    for done in verified:
        await explain_breakage(verification, done)


def _programs(batches: Sequence[Batch]) -> dict[Declaration, Program]:
    in_order = sorted(batches, key=lambda batch: batch.program.path)
    return {d: batch.program for batch in in_order for d in batch.declarations}


async def _verify(verification: Verification, batch: Batch, turn: asyncio.Lock) -> list[Verified]:
    """Batches are planned in turn: threads share one core, and would all start Dafny late."""
    if not (verification.config.proofs.all or verification.scope.whole_files):
        async with turn:
            try:
                is_legacy = (await verification.verifier.toolchain(batch.program)).is_legacy
            except LemmabotError as error:
                return [Verified(batch, breakdown=str(error))]
            change = verification.change
            batch = await asyncio.to_thread(narrowed, batch, change, is_legacy=is_legacy)
    return await verification.of(batch)


async def _examine_contracts(
    verification: Verification, batches: Sequence[Batch], cache: Cache
) -> list[Finding]:
    """Compare each contract with the base's, and look for vacuous ones."""
    verifier, history = verification.verifier, verification.change.history
    programs = _programs(batches)
    dialects = {program: await verifier.dialect(program) for program in set(programs.values())}
    async with asyncio.TaskGroup() as group:
        prober = Prober(verifier, cache, group)
        changes = group.create_task(judge_changes(prober, programs, dialects, history))
        vacuous = group.create_task(find_vacuous(prober, programs, history))
    return [*changes.result(), *vacuous.result()]


def _sum_up(
    verification: Verification,
    selection: AffectedFiles,
    verified: Sequence[Verified],
    findings: list[Finding],
    breakdowns: list[str],
) -> ProofsResult:
    scope, config, history = verification.scope, verification.config, verification.change.history
    findings += (finding for done in verified for finding in done.findings)
    unfinished = {d: finding for done in verified for d, finding in done.unfinished.items()}
    assumptions = find_assumptions(selection, history, unfinished)
    findings += with_dependents([*assumptions, *unfinished.items()], history)
    if scope.base is not None:
        findings += conditional_proofs(history, findings)
        findings += restated_debt(findings, history)
    # While a file cannot be read, what seems to be gone from it may only be out of sight.
    unreadable = {
        scope.base_path(unit.path)
        for done in verified
        for unit in done.batch.units
        if done.is_newly_unreadable
    }
    if not selection.breakdowns:
        findings += (f for f in removed_guarantees(history) if f.file not in unreadable)
    findings += trusted_unchecked(scope, selection)
    findings += moved_under_looser_options(history)
    findings += duplicate_names(scope, selection)
    try:
        findings += loosened_settings(scope, config)
    except LemmabotError as error:
        breakdowns.append(str(error))
    runs = [done.run for done in verified if done.run]
    proved, counts = _count(verified, {*unfinished, *(d for d, _ in assumptions)})
    return ProofsResult(
        tuple(sorted(dict.fromkeys(findings), key=lambda finding: (finding.file, finding.line))),
        tuple(sorted({unit.path for unit in selection.units})),
        proved,
        selection.unchecked | ignored_options(scope, selection) | _without_verdict(verified),
        tuple(dict.fromkeys(breakdowns)),
        tuple(dict.fromkeys(run.toolchain for run in runs)),
        tuple(run.command for run in runs if not run.is_clean) or _passing_commands(verified),
        counts,
    )


def _count(
    verified: Sequence[Verified], trusted: set[Declaration | None]
) -> tuple[int, DeclarationCounts]:
    """Return how many declarations are proved, and where the verdicts on bodies came from."""
    proved, fresh, cached, untouched = (set[Declaration]() for _ in range(4))
    for done in verified:
        run, wanted = done.run, done.batch.wanted
        if run is None or not done.is_finished:
            continue
        for declaration in done.batch.declarations:
            if run.outcome(declaration) is ProofOutcome.PROVED and declaration not in trusted:
                proved.add(declaration)
        bodies = {d for d in done.batch.declarations if d.kind.is_callable and d.body}
        asked = bodies if wanted is None else bodies.intersection(wanted)
        recalled = {d for d in asked if run.is_recalled or d.qualified_name in run.cached}
        cached |= recalled
        fresh |= asked - recalled
        untouched |= bodies - asked
    counts = DeclarationCounts(len(fresh), len(cached - fresh), len(untouched - cached - fresh))
    return len(proved), counts


def _without_verdict(verified: Sequence[Verified]) -> dict[str, str]:
    reasons = {
        None: "Dafny could not run",
        RunStatus.REJECTED: "a parse or type error stopped Dafny",
        RunStatus.STOPPED: "Dafny was stopped before it finished",
    }
    return {
        unit.path: reasons[ending]
        for done in verified
        for unit in done.batch.units
        if (ending := done.run.ending if done.run else None) in reasons
    }


def _passing_commands(verified: Sequence[Verified]) -> tuple[str, ...]:
    """When all pass, one command for each set of options shows how they were run."""
    commands = {
        repr((done.batch.program.version, done.batch.program.options)): done.run.command
        for done in reversed(verified)
        if done.run and done.run.command
    }
    return tuple(commands.values())
