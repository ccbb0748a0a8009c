"""Sum up a check: its findings, what was proved or not looked at, and how Dafny was run."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Kind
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
from lemmabot.proofs.verification import BatchResult, CheckedChange
from lemmabot.results import DeclarationCounts, ProofsResult, QueryCounts

_WHY_NO_VERDICT = {
    None: "Dafny could not run",
    RunStatus.REJECTED: "a parse or type error stopped Dafny",
    RunStatus.STOPPED: "Dafny was stopped before it finished",
}


def sum_up(
    change: CheckedChange,
    assumptions: Sequence[Assumption],
    probed: Sequence[Finding],
    breakdowns: Sequence[str],
) -> ProofsResult:
    """Return the check's result. `probed` and `breakdowns` are from the steps after verifying."""
    selection, results, unfinished = change.selection, change.results, change.unfinished
    # A placeholder's `assume false` is reported as unfinished.
    placeholders = {declaration for declaration in unfinished if declaration.kind.is_callable}
    assumptions = [(d, finding) for d, finding in assumptions if d not in placeholders]
    findings = _all_findings(change, assumptions, probed)
    unchecked = selection.unchecked | ignored_options(change.scope, selection)
    causes = (*selection.breakdowns, *(result.breakdown for result in results), *breakdowns)
    runs = [result.run for result in results if result.run]
    return ProofsResult(
        tuple(sorted(dict.fromkeys(findings), key=lambda f: (f.file, f.line, f.column or 0, f.id))),
        tuple(sorted({unit.path for unit in selection.units})),
        _count_proved(results, {*unfinished, *(d for d, _ in assumptions)}),
        unchecked | _files_without_verdict(results),
        tuple(dict.fromkeys(filter(None, causes))),
        tuple(dict.fromkeys(run.toolchain for run in runs if run.toolchain)),
        _commands(results),
        _count_bodies(change),
        sum((run.queries for run in runs), QueryCounts()),
        new_warnings(change, findings),
    )


def _all_findings(
    change: CheckedChange, assumptions: Sequence[Assumption], probed: Sequence[Finding]
) -> list[Finding]:
    """Return Dafny's findings and the probes', with those that need no run of Dafny."""
    scope, history, unfinished = change.scope, change.history, change.unfinished
    # Contradictory preconditions fail the smoke test too, and are the better explanation.
    vacuous = {(f.file, f.name) for f in probed if f.kind is Kind.VACUOUS}
    failing = {(f.file, f.name) for f in change.failures}
    findings = [
        replace(f, good_news=False) if (f.file, f.name) in failing else f
        for f in (*probed, *change.failures)
        if f.kind is not Kind.CONTRADICTION or (f.file, f.name) not in vacuous
    ]
    findings += with_dependents([*assumptions, *unfinished.items()], history)
    if not scope.targets:  # a target keeps only the findings about what it uses
        findings = with_restated_axioms_joined(findings)
    if scope.base is not None:
        restated = restated_debt(unfinished, history)
        findings += (f for f in restated if (f.file, f.name) not in failing)
    # While a file cannot be read, what seems to be gone from it may only be out of sight.
    if not change.selection.breakdowns:
        findings += removed_guarantees(history, set(map(scope.base_path, change.newly_rejected)))
    findings += unverified_files(scope, change.config, change.selection, history)
    findings += moved_under_looser_options(history)
    findings += emptied_projects(scope)
    return findings


def _count_proved(results: Sequence[BatchResult], trusted: Collection[Declaration | None]) -> int:
    outcomes = [(d, r.run.outcome(d)) for r in results if r.run for d in r.batch.declarations]
    proved = {d for d, outcome in outcomes if outcome is ProofOutcome.PROVED and d not in trusted}
    return len(proved - _failing(results))


def _count_bodies(change: CheckedChange) -> DeclarationCounts:
    """Count the bodies that hold, by whether Z3 was asked, and those that a shortcut spared."""
    solved, reused, spared = (set[Declaration]() for _ in range(3))
    for batch, run in change.finished:
        for d in (d for d in batch.declarations if d.kind.is_callable and d.body):
            row = run.rows.get(d.qualified_name)
            if run.skipped(d):
                spared.add(d)
            elif run.outcome(d).holds:
                (reused if (row.is_reused if row else not run.queries.solved) else solved).add(d)
    failing = _failing(change.results)
    return DeclarationCounts(
        len(solved - failing),
        len(reused - solved - failing),
        len(spared - reused - solved - failing),
    )


def _files_without_verdict(results: Sequence[BatchResult]) -> dict[str, str]:
    return {
        path: _WHY_NO_VERDICT[ending]
        for result in results
        if (ending := result.run.ending if result.run else None) in _WHY_NO_VERDICT
        for path in result.batch.paths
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
