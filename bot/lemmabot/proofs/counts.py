"""Sum up the runs of a check: what was proved, what was not looked at, and how Dafny was run."""

from collections.abc import Collection, Sequence

from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.proofs.verification import BatchResult
from lemmabot.results import DeclarationCounts

_WHY_NO_VERDICT = {
    None: "Dafny could not run",
    RunStatus.REJECTED: "a parse or type error stopped Dafny",
    RunStatus.STOPPED: "Dafny was stopped before it finished",
}


def count_proved(results: Sequence[BatchResult], trusted: Collection[Declaration | None]) -> int:
    outcomes = [(d, r.run.outcome(d)) for r in results if r.run for d in r.batch.declarations]
    proved = {d for d, outcome in outcomes if outcome is ProofOutcome.PROVED and d not in trusted}
    return len(proved - _failing(results))


def count_bodies(results: Sequence[BatchResult]) -> DeclarationCounts:
    """Count the bodies that hold, by whether Z3 was asked, and those that a shortcut spared."""
    solved, reused, spared = (set[Declaration]() for _ in range(3))
    for result in results:
        if (run := result.run) is None or not result.is_finished:
            continue
        for d in (d for d in result.batch.declarations if d.kind.is_callable and d.body):
            row = run.rows.get(d.qualified_name)
            if run.only is not None and d.qualified_name not in run.only:
                spared.add(d)
            elif run.outcome(d).holds:
                (reused if (row.is_reused if row else not run.queries.solved) else solved).add(d)
    failing = _failing(results)
    return DeclarationCounts(
        len(solved - failing),
        len(reused - solved - failing),
        len(spared - reused - solved - failing),
    )


def files_without_verdict(results: Sequence[BatchResult]) -> dict[str, str]:
    return {
        unit.path: _WHY_NO_VERDICT[ending]
        for result in results
        if (ending := result.run.ending if result.run else None) in _WHY_NO_VERDICT
        for unit in result.batch.units
    }


def commands(results: Sequence[BatchResult]) -> tuple[str, ...]:
    """Return those of the runs that failed. When all pass, one for each set of options will do."""
    runs = [(r.batch.program.settings, r.run) for r in results if r.run and r.run.command]
    failed = [run.command for _, run in runs if not run.is_clean]
    return tuple(failed or {settings: run.command for settings, run in reversed(runs)}.values())


def _failing(results: Sequence[BatchResult]) -> set[Declaration]:
    """A file can be verified under several options, and hold under only some."""
    unproved = (ProofOutcome.FAILED, ProofOutcome.UNDECIDED)
    return {
        d for r in results for d in r.batch.declarations if r.run and r.run.outcome(d) in unproved
    }
