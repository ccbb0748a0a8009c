"""The proofs check: let Dafny verify what a change affects, and judge only what is new."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TypeVar

from lemmabot.analysis.history import History
from lemmabot.cache import Cache
from lemmabot.config import Config
from lemmabot.dafny.run.dafny4 import EXACT_FILTER_SINCE
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind
from lemmabot.probes.runner import Prober
from lemmabot.proofs import counts
from lemmabot.proofs.affected_files import AffectedFiles, select
from lemmabot.proofs.assumptions import Assumption, find_assumptions
from lemmabot.proofs.breakage import explain_breakage
from lemmabot.proofs.change import read_change
from lemmabot.proofs.contract_changes import (
    judge_changes,
    lemmas_proved_on_base,
    removed_guarantees,
)
from lemmabot.proofs.costs import cost_notes
from lemmabot.proofs.debt import restated_debt
from lemmabot.proofs.new_proofs import judge_new_proofs
from lemmabot.proofs.new_warnings import new_warnings
from lemmabot.proofs.plan import Batch, batches_with_shortcuts, whole_batches
from lemmabot.proofs.reliance import with_dependents
from lemmabot.proofs.settings_changes import (
    emptied_projects,
    ignored_options,
    loosened_settings,
    made_ghost_by_module_options,
    moved_under_looser_options,
)
from lemmabot.proofs.targets import Targets, read_targets
from lemmabot.proofs.unverified_files import unverified_files
from lemmabot.proofs.vacuity import find_vacuous
from lemmabot.proofs.verification import BatchResult, Verification
from lemmabot.results import ProofsResult, QueryCounts
from lemmabot.tree import FileSelection

_T = TypeVar("_T")


@dataclass
class _Gathered:
    findings: list[Finding] = field(default_factory=list)
    breakdowns: list[str] = field(default_factory=list)

    async def add(self, work: Awaitable[Sequence[Finding] | None]) -> None:
        """Await `work`, and keep its errors as breakdowns."""
        try:
            found = await work
            self.findings += found or ()
        except* LemmabotError as errors:
            self.breakdowns += sorted(map(str, errors.exceptions))


async def check_proofs(
    scope: FileSelection, config: Config, verifier: Verifier, cache: Cache
) -> ProofsResult:
    targets = await read_targets(scope, config, verifier) if scope.targets else None
    selection = targets.selection if targets else await asyncio.to_thread(select, scope, config)
    batches = targets.batches if targets else await _plan(selection, scope, config, verifier)
    reading = asyncio.ensure_future(asyncio.to_thread(read_change, selection))
    verification = Verification(scope, config, verifier, reading)
    async with _in_background(_ask_base(verifier, batches, targets, reading)) as on_base:
        results, history, assumptions = await asyncio.gather(
            verification.of_all(batches), reading, _assumptions(selection, reading)
        )
        gathered = _Gathered(breakdowns=[*selection.breakdowns, *(r.breakdown for r in results)])
        await asyncio.gather(
            gathered.add(_probe(verification, results, cache, gathered, targets, on_base)),
            gathered.add(cost_notes(verification, results)),
            gathered.add(explain_breakage(verifier, results, history)),
        )
    await gathered.add(asyncio.to_thread(loosened_settings, scope, config))
    result = await asyncio.to_thread(
        _sum_up, verification, selection, results, assumptions, gathered
    )
    return targets.judge(result, results, gathered.findings, history) if targets else result


async def _plan(
    selection: AffectedFiles, scope: FileSelection, config: Config, verifier: Verifier
) -> list[Batch]:
    units = selection.units
    if config.proofs.all or scope.whole_files:
        return await asyncio.to_thread(whole_batches, units)
    filtering = set()
    for pinned, program in {unit.program.version: unit.program for unit in units}.items():
        with suppress(LemmabotError):  # a run that needs this Dafny says so
            if (await verifier.toolchain(program)).version >= EXACT_FILTER_SINCE:
                filtering.add(pinned)
    return await asyncio.to_thread(batches_with_shortcuts, units, filtering)


@asynccontextmanager
async def _in_background(work: Awaitable[_T]) -> AsyncIterator[Awaitable[_T]]:
    """Start `work`, and end it if the block does not wait for it."""
    task = asyncio.ensure_future(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def _ask_base(
    verifier: Verifier,
    batches: Sequence[Batch],
    targets: Targets | None,
    reading: Awaitable[History],
) -> set[Declaration]:
    """Learn which lemmas about edited code the base proved, while the head is verified."""
    whole = (d for batch in batches if batch.only is None for d in batch.declarations)
    return await lemmas_proved_on_base(verifier, targets.named if targets else whole, await reading)


async def _assumptions(selection: AffectedFiles, history: Awaitable[History]) -> list[Assumption]:
    return await asyncio.to_thread(find_assumptions, selection, await history)


async def _probe(
    verification: Verification,
    results: Sequence[BatchResult],
    cache: Cache,
    gathered: _Gathered,
    targets: Targets | None,
    proved_on_base: Awaitable[set[Declaration]],
) -> None:
    """Compare contracts with the base's, and look for contradictions. The probes share runs."""
    verifier, history = verification.verifier, await verification.history
    programs = {
        d: result.batch.program if result.has_other_files else history.subjects[d].program
        for result in results
        if result.is_finished and result.batch.needs_dafny
        for d in result.batch.declarations
    }
    dialects = {d: await verifier.dialect(program) for d, program in programs.items()}
    gathered.findings += made_ghost_by_module_options(dialects, history)
    # A target's helpers may promise what they like, so long as it is proved from them.
    compared = {d: program for d, program in programs.items() if not targets or d in targets.named}
    async with asyncio.TaskGroup() as group:
        prober = Prober(verifier, cache, group)
        await asyncio.gather(
            gathered.add(judge_changes(prober, verifier, compared, history, proved_on_base)),
            gathered.add(find_vacuous(prober, programs, history)),
            gathered.add(judge_new_proofs(verification, prober, results, programs)),
        )
    # Contradictory preconditions fail the smoke test too, and are the better explanation.
    vacuous = {(f.file, f.name) for f in gathered.findings if f.kind is Kind.VACUOUS}
    gathered.findings = [
        finding
        for finding in gathered.findings
        if finding.kind is not Kind.CONTRADICTION or (finding.file, finding.name) not in vacuous
    ]


def _sum_up(
    verification: Verification,
    selection: AffectedFiles,
    results: Sequence[BatchResult],
    assumptions: Sequence[Assumption],
    gathered: _Gathered,
) -> ProofsResult:
    scope, history = verification.scope, verification.history.result()
    findings = [*gathered.findings, *(f for result in results for f in result.findings)]
    unfinished = {d: finding for result in results for d, finding in result.unfinished.items()}
    # A placeholder's `assume false` is reported as unfinished.
    placeholders = {declaration for declaration in unfinished if declaration.kind.is_callable}
    assumptions = [(d, finding) for d, finding in assumptions if d not in placeholders]
    failing = {finding.name for result in results for finding in result.findings}
    findings = [f for f in findings if not (f.good_news and f.name in failing)]
    findings += with_dependents([*assumptions, *unfinished.items()], history)
    if scope.base is not None:
        findings += (f for f in restated_debt(unfinished, history) if f.name not in failing)
    # While a file cannot be read, what seems to be gone from it may only be out of sight.
    unreadable = {scope.base_path(path) for path in verification.newly_rejected}
    if not selection.breakdowns:
        findings += removed_guarantees(history, unreadable)
    findings += unverified_files(scope, verification.config, selection, history)
    findings += moved_under_looser_options(history)
    findings += emptied_projects(scope)
    runs = [result.run for result in results if result.run]
    return ProofsResult(
        tuple(sorted(dict.fromkeys(findings), key=lambda f: (f.file, f.line, f.column or 0, f.id))),
        tuple(sorted({unit.path for unit in selection.units})),
        counts.count_proved(results, {*unfinished, *(d for d, _ in assumptions)}),
        selection.unchecked
        | ignored_options(scope, selection)
        | counts.files_without_verdict(results),
        tuple(dict.fromkeys(filter(None, gathered.breakdowns))),
        tuple(dict.fromkeys(run.toolchain for run in runs if run.toolchain)),
        counts.commands(results),
        counts.count_bodies(results),
        sum((run.queries for run in runs), QueryCounts()),
        new_warnings(results, history, findings),
    )
