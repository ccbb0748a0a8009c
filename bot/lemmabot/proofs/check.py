"""Verify every file that a change can affect, side by side, and judge only what is new."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from lemmabot.analysis.probes.runner import Prober
from lemmabot.cache import Cache
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import ProofOutcome, Run, RunStatus
from lemmabot.dafny.run.verifier import Verifier, available_cores
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding
from lemmabot.proofs.affected_files import (
    AffectedFiles,
    Unit,
    absent_submodules,
    select,
    within_root,
)
from lemmabot.proofs.assumptions import find_assumptions
from lemmabot.proofs.contract_changes import judge_changes, removed_guarantees
from lemmabot.proofs.debt import hidden_by_debt, mark_debt, restated_debt
from lemmabot.proofs.duplicate_names import duplicate_names
from lemmabot.proofs.failures import ProofFailure, failures_in
from lemmabot.proofs.history import History, trace
from lemmabot.proofs.reliance import conditional_proofs, with_dependents
from lemmabot.proofs.settings_changes import (
    ignored_options,
    loosened_settings,
    moved_under_looser_options,
    trusted_unchecked,
)
from lemmabot.proofs.unfinished import unfinished_in
from lemmabot.proofs.vacuity import find_vacuous
from lemmabot.results import ProofsResult
from lemmabot.tree import FileSelection, Tree


@dataclass
class _Context:
    scope: FileSelection
    config: Config
    verifier: Verifier
    history: History
    prober: Prober
    unverified: int

    def count_down(self, files: int = 1) -> None:
        """Probes wait until a core would stand idle, by when nearly all of them have been asked."""
        self.unverified -= files
        if self.unverified < max(available_cores(), 2):
            self.prober.release()


@dataclass
class _Checked:
    """What became of one file."""

    unit: Unit
    run: Run | None = None
    findings: list[Finding] = field(default_factory=list)
    unfinished: dict[Declaration, Finding] = field(default_factory=dict)
    breakdown: str = ""

    @property
    def is_newly_unreadable(self) -> bool:
        is_rejected = self.run is not None and self.run.ending is RunStatus.REJECTED
        return is_rejected and any(finding.new for finding in self.findings)


async def check_proofs(
    scope: FileSelection, config: Config, verifier: Verifier, cache: Cache
) -> ProofsResult:
    selection = await asyncio.to_thread(select, scope, config)
    history = await asyncio.to_thread(trace, selection)
    # The largest go first, so that no core is left waiting for one at the end.
    units = sorted(selection.units, key=lambda unit: -len(unit.program.source.raw))
    async with asyncio.TaskGroup() as group:
        prober = Prober(verifier, cache, group)
        context = _Context(scope, config, verifier, history, prober, len(units))
        context.count_down(0)
        tasks = [group.create_task(_check_file(context, unit)) for unit in units]
    checked = sorted((task.result() for task in tasks), key=lambda done: done.unit.path)
    return await asyncio.to_thread(_sum_up, context, selection, checked)


async def _check_file(context: _Context, unit: Unit) -> _Checked:
    checked = _Checked(unit)
    # Most files resolve, so their contracts are examined while they are being verified.
    examining = asyncio.create_task(_examine_contracts(context, unit.program))
    try:
        try:
            program, run = await _verify(context, context.scope.head, unit.program)
        finally:
            context.count_down()
        if run.ending is not RunStatus.FINISHED or program is not unit.program:
            examining.cancel()
        markers = context.config.synthesis.markers
        checked.run = run
        checked.unfinished = await asyncio.to_thread(
            unfinished_in, unit.program, run, markers, context.history
        )
        checked.findings += await _failures(context, checked, program, run)
        if run.ending is RunStatus.FINISHED:
            is_alone = program is unit.program
            checked.findings += await (
                examining if is_alone else _examine_contracts(context, program)
            )
    except LemmabotError as error:
        checked.breakdown = str(error)
    finally:
        examining.cancel()
        await asyncio.gather(examining, return_exceptions=True)
    return checked


async def _examine_contracts(context: _Context, program: Program) -> list[Finding]:
    dialect = await context.verifier.dialect(program)
    changes, vacuous = await asyncio.gather(
        judge_changes(context.prober, program, dialect, context.history),
        find_vacuous(context.prober, program, context.history),
    )
    return [*changes, *vacuous]


async def _verify(context: _Context, tree: Tree, program: Program) -> tuple[Program, Run]:
    """Some projects verify from one root, and their other files do not resolve alone."""
    run = await context.verifier.run(program)
    if run.ending is RunStatus.REJECTED and (
        whole := await asyncio.to_thread(within_root, tree, context.config, program)
    ):
        second = await context.verifier.run(whole)
        if second.ending is not RunStatus.REJECTED:
            return whole, second
    return program, run


async def _failures(
    context: _Context, checked: _Checked, program: Program, run: Run
) -> list[Finding]:
    unit, history = checked.unit, context.history
    failures = await asyncio.to_thread(failures_in, program, run)
    if run.ending is RunStatus.FINISHED:
        failures = [f for f in failures if f.declaration not in checked.unfinished]
    # Dafny runs on the base only here, and only for what the base had.
    own = [f.declaration for f in failures if f.declaration and f.declaration.file == unit.path]
    earlier = {history.earlier[d].program for d in own if d in history.earlier}
    if unit.before and (len(own) < len(failures) or run.ending is not RunStatus.FINISHED):
        earlier.add(unit.before)
    on_base: list[ProofFailure] = []
    for before in earlier:
        assert context.scope.base is not None
        with suppress(LemmabotError):  # a base that cannot run excuses nothing
            on_base += failures_in(*await _verify(context, context.scope.base, before))
    findings = await asyncio.to_thread(mark_debt, failures, run, on_base, history)
    if run.ending is not RunStatus.FINISHED and not any(finding.new for finding in findings):
        findings += await asyncio.to_thread(hidden_by_debt, program, findings, history)
    return findings


def _sum_up(
    context: _Context, selection: AffectedFiles, checked: Sequence[_Checked]
) -> ProofsResult:
    scope, history = context.scope, context.history
    breakdowns = [*selection.breakdowns, *(done.breakdown for done in checked if done.breakdown)]
    breakdowns += absent_submodules(selection)
    findings = [finding for done in checked for finding in done.findings]
    unfinished = {d: finding for done in checked for d, finding in done.unfinished.items()}
    assumptions = find_assumptions(selection, history, unfinished)
    findings += with_dependents([*assumptions, *unfinished.items()], history)
    if scope.base is not None:
        findings += conditional_proofs(history, findings, context.config.synthesis.markers)
        findings += restated_debt(findings, history)
    # While a file cannot be read, what seems to be gone from it may only be out of sight.
    unreadable = {scope.base_path(done.unit.path) for done in checked if done.is_newly_unreadable}
    if not selection.breakdowns:
        findings += (f for f in removed_guarantees(history) if f.file not in unreadable)
    findings += trusted_unchecked(scope, selection)
    findings += moved_under_looser_options(history)
    findings += duplicate_names(scope, selection)
    try:
        findings += loosened_settings(scope, context.config)
    except LemmabotError as error:
        breakdowns.append(str(error))
    runs = [(done.unit.program, done.run) for done in checked if done.run]
    trusted = {*unfinished, *(declaration for declaration, _ in assumptions)}
    return ProofsResult(
        tuple(sorted(dict.fromkeys(findings), key=lambda finding: (finding.file, finding.line))),
        tuple(dict.fromkeys(done.unit.path for done in checked)),
        sum(
            run.outcome(d) is ProofOutcome.PROVED and d not in trusted
            for program, run in runs
            for d in program.outline.declarations
        ),
        selection.unchecked | ignored_options(scope, selection) | _without_verdict(checked),
        tuple(dict.fromkeys(breakdowns)),
        tuple(dict.fromkeys(run.toolchain for _, run in runs)),
        tuple(run.command for _, run in runs if not run.is_clean) or _passing_command(runs),
    )


def _without_verdict(checked: Sequence[_Checked]) -> dict[str, str]:
    reasons = {
        None: "Dafny could not run",
        RunStatus.REJECTED: "a parse or type error stopped Dafny",
        RunStatus.STOPPED: "Dafny was stopped before it finished",
    }
    endings = {done.unit.path: done.run.ending if done.run else None for done in checked}
    return {path: reasons[ending] for path, ending in endings.items() if ending in reasons}


def _passing_command(runs: Sequence[tuple[Program, Run]]) -> tuple[str, ...]:
    """When all pass, one command for each set of options shows how they were run."""
    return tuple({repr((p.version, p.options)): run.command for p, run in reversed(runs)}.values())
