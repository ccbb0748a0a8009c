"""Sum up a check: its findings, what was proved or not looked at, and how Dafny was run."""

from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass, field, replace

from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding
from lemmabot.proofs.affected_files import AffectedFiles
from lemmabot.proofs.assumptions import Assumption, with_restated_axioms_joined
from lemmabot.proofs.contract_changes import removed_guarantees
from lemmabot.proofs.debt import restated_debt
from lemmabot.proofs.new_warnings import new_warnings
from lemmabot.proofs.reliance import with_dependents
from lemmabot.proofs.settings_changes import (
    emptied_projects,
    ignored_options,
    moved_under_looser_options,
)
from lemmabot.proofs.unverified_files import unverified_files
from lemmabot.proofs.verification import BatchResult, Verification
from lemmabot.results import DeclarationCounts, ProofsResult, QueryCounts

_WHY_NO_VERDICT = {
    None: "Dafny could not run",
    RunStatus.REJECTED: "a parse or type error stopped Dafny",
    RunStatus.STOPPED: "Dafny was stopped before it finished",
}


@dataclass
class Gathered:
    """What the steps after verification found, and why any of them could not run."""

    findings: list[Finding] = field(default_factory=list)
    breakdowns: list[str] = field(default_factory=list)

    async def add(self, work: Awaitable[Sequence[Finding] | None]) -> None:
        """Await `work`, and keep its errors as breakdowns."""
        try:
            found = await work
            self.findings += found or ()
        except* LemmabotError as errors:
            self.breakdowns += sorted(map(str, errors.exceptions))


def sum_up(
    verification: Verification,
    selection: AffectedFiles,
    results: Sequence[BatchResult],
    assumptions: Sequence[Assumption],
    gathered: Gathered,
) -> ProofsResult:
    """Add the findings that need no run of Dafny, and count what was proved."""
    scope, history = verification.scope, verification.history.result()
    findings = [*gathered.findings, *(f for result in results for f in result.findings)]
    unfinished = {d: finding for result in results for d, finding in result.unfinished.items()}
    # A placeholder's `assume false` is reported as unfinished.
    placeholders = {declaration for declaration in unfinished if declaration.kind.is_callable}
    assumptions = [(d, finding) for d, finding in assumptions if d not in placeholders]
    failing = {finding.name for result in results for finding in result.findings}
    findings = [replace(f, good_news=False) if f.name in failing else f for f in findings]
    findings += with_dependents([*assumptions, *unfinished.items()], history)
    if not scope.targets:  # a target keeps only the findings about what it uses
        findings = with_restated_axioms_joined(findings)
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
        _count_proved(results, {*unfinished, *(d for d, _ in assumptions)}),
        selection.unchecked | ignored_options(scope, selection) | _files_without_verdict(results),
        tuple(dict.fromkeys(filter(None, gathered.breakdowns))),
        tuple(dict.fromkeys(run.toolchain for run in runs if run.toolchain)),
        _commands(results),
        _count_bodies(results),
        sum((run.queries for run in runs), QueryCounts()),
        new_warnings(results, history, findings),
    )


def _count_proved(results: Sequence[BatchResult], trusted: Collection[Declaration | None]) -> int:
    outcomes = [(d, r.run.outcome(d)) for r in results if r.run for d in r.batch.declarations]
    proved = {d for d, outcome in outcomes if outcome is ProofOutcome.PROVED and d not in trusted}
    return len(proved - _failing(results))


def _count_bodies(results: Sequence[BatchResult]) -> DeclarationCounts:
    """Count the bodies that hold, by whether Z3 was asked, and those that a shortcut spared."""
    solved, reused, spared = (set[Declaration]() for _ in range(3))
    for result in results:
        if (run := result.run) is None or not result.is_finished:
            continue
        for d in (d for d in result.batch.declarations if d.kind.is_callable and d.body):
            row = run.rows.get(d.qualified_name)
            if run.skipped(d):
                spared.add(d)
            elif run.outcome(d).holds:
                (reused if (row.is_reused if row else not run.queries.solved) else solved).add(d)
    failing = _failing(results)
    return DeclarationCounts(
        len(solved - failing),
        len(reused - solved - failing),
        len(spared - reused - solved - failing),
    )


def _files_without_verdict(results: Sequence[BatchResult]) -> dict[str, str]:
    return {
        unit.path: _WHY_NO_VERDICT[ending]
        for result in results
        if (ending := result.run.ending if result.run else None) in _WHY_NO_VERDICT
        for unit in result.batch.units
    }


def _commands(results: Sequence[BatchResult]) -> tuple[str, ...]:
    """Return those of the runs that newly fail, or else one that passes for each set of options."""
    failed, passed = [], dict[str, str]()
    for result in results:
        run, program = result.run, result.batch.program
        if run is None or not run.command:
            continue
        if run.is_clean and not (run.warnings and refuses_warnings(program.options)):
            passed.setdefault(program.settings, run.command)
        elif any(finding.new for finding in (*result.findings, *result.unfinished.values())):
            failed.append(run.command)
    return tuple(failed or passed.values())


def _failing(results: Sequence[BatchResult]) -> set[Declaration]:
    """Return what fails in any run. A file can be verified under several options."""
    return {d for r in results for d in r.batch.declarations if r.run and r.run.outcome(d).fails}
