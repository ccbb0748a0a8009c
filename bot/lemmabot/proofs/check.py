"""Verify every file that a change can affect, side by side, and judge only what is new."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lemmabot.config import Config
from lemmabot.dafny.declarations import Declaration
from lemmabot.dafny.program import Program
from lemmabot.dafny.project import layout_of, load_program
from lemmabot.dafny.run import Ending, Outcome, Run
from lemmabot.dafny.verifier import Verifier
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding
from lemmabot.proofs.assumptions import find_assumptions
from lemmabot.proofs.canonical import Subject
from lemmabot.proofs.failures import Failure, failures_in, hidden_by_debt, mark_debt
from lemmabot.proofs.guarantees import changed_contracts, judge_changes, removed_guarantees
from lemmabot.proofs.history import History, trace
from lemmabot.proofs.loosening import loosened_settings
from lemmabot.proofs.reliance import conditional_proofs, with_dependents
from lemmabot.proofs.selection import Selection, Unit, select
from lemmabot.proofs.unfinished import unfinished_in
from lemmabot.proofs.vacuity import find_vacuous, may_be_vacuous
from lemmabot.results import ProofsResult
from lemmabot.tree import Scope, Tree


@dataclass(frozen=True)
class _Context:
    scope: Scope
    config: Config
    verifier: Verifier
    history: History


@dataclass
class _Checked:
    """What became of one file."""

    unit: Unit
    run: Run | None = None
    findings: list[Finding] = field(default_factory=list)
    unfinished: dict[Declaration, Finding] = field(default_factory=dict)
    breakdown: str = ""


async def check_proofs(scope: Scope, config: Config, verifier: Verifier) -> ProofsResult:
    selection = await asyncio.to_thread(select, scope, config)
    context = _Context(scope, config, verifier, await asyncio.to_thread(trace, selection))
    # The largest go first, so that no core is left waiting for one at the end.
    units = sorted(selection.units, key=lambda unit: -len(unit.program.source.raw))
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(_check_file(context, unit)) for unit in units]
    checked = sorted((task.result() for task in tasks), key=lambda done: done.unit.path)
    return await asyncio.to_thread(_sum_up, context, selection, checked)


async def _check_file(context: _Context, unit: Unit) -> _Checked:
    checked, history = _Checked(unit), context.history
    try:
        program, checked.run = await _verify(context, context.scope.head, unit.program)
        markers = context.config.synthesis.markers
        checked.unfinished = unfinished_in(unit.program, checked.run, markers, history)
        checked.findings += await _failures(context, checked, program, checked.run)
        if checked.run.ending is Ending.FINISHED:
            pairs = await asyncio.to_thread(changed_contracts, unit.program, history)
            suspects = await asyncio.to_thread(_possibly_vacuous, unit.program, history)
            checked.findings += await judge_changes(context.verifier, program, pairs)
            checked.findings += await find_vacuous(context.verifier, program, suspects)
    except LemmabotError as error:
        checked.breakdown = str(error)
    return checked


async def _verify(context: _Context, tree: Tree, program: Program) -> tuple[Program, Run]:
    """Some projects verify from one root, and their other files do not resolve alone."""
    run = await context.verifier.run(program)
    if run.ending is Ending.REJECTED and (
        whole := await asyncio.to_thread(_within_root, tree, context.config, program)
    ):
        second = await context.verifier.run(whole)
        if second.ending is not Ending.REJECTED:
            return whole, second
    return program, run


def _within_root(tree: Tree, config: Config, program: Program) -> Program | None:
    users = layout_of(tree).users()
    chain = [program.path]
    while above := sorted(users.get(chain[-1], set()) - set(chain)):
        chain.append(above[0])
    try:
        root = load_program(tree, config, chain[-1])
    except LemmabotError:
        return None
    if root.files.keys() <= program.files.keys() or program.path not in root.files:
        return None
    visible = (*program.visible, root.path, *root.visible)
    return replace(program, files={**root.files, **program.files}, visible=visible)


async def _failures(
    context: _Context, checked: _Checked, program: Program, run: Run
) -> list[Finding]:
    unit, history = checked.unit, context.history
    failures = failures_in(program, run)
    if run.ending is Ending.FINISHED:
        failures = [f for f in failures if f.declaration not in checked.unfinished]
    # Dafny runs on the base only here, and only for what the base had.
    origins = [history.earlier.get(f.declaration) if f.declaration else None for f in failures]
    earlier = {subject.program for subject in origins if subject}
    if unit.before and any(f.declaration not in history.subjects for f in failures):
        earlier.add(unit.before)
    on_base: dict[Program, list[Failure]] = {}
    for before in earlier:
        assert context.scope.base is not None
        on_base[before] = failures_in(*await _verify(context, context.scope.base, before))
    findings = mark_debt(failures, run, on_base, history)
    is_edited = any(map(history.is_edited, unit.program.outline.declarations))
    if run.ending is not Ending.FINISHED and is_edited and not any(f.new for f in findings):
        findings.append(hidden_by_debt(program, findings))
    return findings


def _possibly_vacuous(program: Program, history: History) -> list[Subject]:
    changed = (
        d for d in program.outline.declarations if d.kind.is_callable and history.has_new_meaning(d)
    )
    return list(filter(may_be_vacuous, (history.subjects[d] for d in changed)))


def _sum_up(context: _Context, selection: Selection, checked: Sequence[_Checked]) -> ProofsResult:
    breakdowns = [*selection.breakdowns, *(done.breakdown for done in checked if done.breakdown)]
    findings = [finding for done in checked for finding in done.findings]
    unfinished = {d: finding for done in checked for d, finding in done.unfinished.items()}
    assumptions = find_assumptions(selection, context.history, unfinished)
    trusted = [*((a.declaration, a.finding) for a in assumptions), *unfinished.items()]
    findings += with_dependents(trusted, context.history)
    if context.scope.base is not None:
        findings += conditional_proofs(context.history, findings, context.config.synthesis.markers)
    # While a file cannot be read, what seems to be gone from it may only be out of sight.
    if not breakdowns and all(
        done.run and done.run.ending is not Ending.REJECTED for done in checked
    ):
        findings += removed_guarantees(context.history)
    try:
        findings += loosened_settings(context.scope, context.config, selection)
    except LemmabotError as error:
        breakdowns.append(str(error))
    runs = [(done.unit.program, done.run) for done in checked if done.run]
    unchecked = {path: f"excluded by `{by}`" for path, by in selection.excluded.items()}
    unchecked |= {done.unit.path: "Dafny could not run" for done in checked if not done.run}
    return ProofsResult(
        tuple(sorted(dict.fromkeys(findings), key=lambda finding: (finding.file, finding.line))),
        tuple(done.unit.path for done in checked),
        sum(
            run.outcome(d) is Outcome.PROVED and d not in unfinished
            for program, run in runs
            for d in program.outline.declarations
        ),
        unchecked,
        tuple(dict.fromkeys(breakdowns)),
        tuple(dict.fromkeys(run.toolchain for _, run in runs)),
        tuple(run.command for _, run in runs if not run.is_clean or len(runs) == 1),
    )
