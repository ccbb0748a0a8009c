"""From a scope and a request to verified files, skeletons and the report's operations."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from lemmabot.analysis.unfinished import UnfinishedReason, gap_of
from lemmabot.cache import Cache
from lemmabot.config import Config
from lemmabot.dafny.project.load import exclusion, load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Usage
from lemmabot.llm import Allowance, Model
from lemmabot.results import SynthesisRequest, SynthesisResult
from lemmabot.synthesis.broken_proofs import broken_by_the_change
from lemmabot.synthesis.delivery import deliver, weak_contract
from lemmabot.synthesis.keep_answer import land_those_waiting
from lemmabot.synthesis.ladder import run_ladder
from lemmabot.synthesis.progress import (
    Progress,
    SynthesisContext,
    TargetProgress,
    by_file,
    noting_breakdown,
)
from lemmabot.synthesis.saved_answers import Solved, recall
from lemmabot.synthesis.skeleton import skeleton
from lemmabot.synthesis.survey import Survey
from lemmabot.synthesis.tasks import (
    Task,
    named_task,
    tasks_to_keep,
    unnamed_tasks,
)
from lemmabot.synthesis.workspace import Workspace
from lemmabot.tactics import trivial_body
from lemmabot.tree import FileSelection, Tree


async def synthesize(
    scope: FileSelection,
    config: Config,
    verifier: Verifier,
    cache: Cache,
    model: Model | None,
    request: SynthesisRequest,
    progress: Progress | None = None,
) -> SynthesisResult:
    means = _means(config, verifier, cache, model, scope.head, progress)
    programs, unreadable = _load(scope, config, request)
    tasks, misnamed = await _choose_tasks(programs, scope, means, request)
    for path in dict.fromkeys(task.file for task in tasks):
        with suppress(LemmabotError):  # each target meets it again, and reports it
            await _make_placeholders_parse([task for task in tasks if task.file == path], means)
    survey = Survey(programs, tasks, means, request)
    while jobs := await survey.new_jobs():
        await run_ladder(jobs, means)
        await land_those_waiting(survey.jobs, means)
    toolchains: list[str] = []
    for beside in by_file(survey.jobs).values():
        with noting_breakdown(*beside):
            toolchains.append(str(await verifier.toolchain(beside[0].task.program)))
    # A change's own errors are the proofs check's to report, and the gate judges a named target.
    is_about_files = scope.base is None and not request.names
    errors, unseen = await survey.errors_left() if is_about_files else ([], [])
    result = await deliver(survey.jobs, means)
    return replace(
        result,
        findings=(*result.findings, *errors),
        breakdowns=tuple(dict.fromkeys((*unreadable, *misnamed, *unseen, *result.breakdowns))),
        toolchains=tuple(dict.fromkeys(toolchains)),
    )


async def prove_one(
    program: Program,
    declaration: Declaration,
    config: Config,
    verifier: Verifier,
    cache: Cache,
    model: Model | None,
    on_spent: Callable[[Usage], None] | None = None,
) -> SourceFile | None:
    """The declaration's file with a verified body for it, or its proof repaired; else None."""
    task = Task(program, declaration, gap_of(declaration, config.synthesis.markers))
    job, means = TargetProgress(task), _means(config, verifier, cache, model, None, None)
    await run_ladder([job], means)
    if on_spent:
        on_spent(job.usage)
    if job.breakdown:
        raise LemmabotError(job.breakdown)
    return means.workspace.sources[task.file] if task in means.workspace.landed else None


async def weak_contract_notes(
    verifier: Verifier, program: Program, target: Declaration
) -> list[Finding]:
    """Return a note if a trivial body meets the target's contract."""
    body = await trivial_body(verifier, program, target)
    return [weak_contract(Task(program, target, None), body)] if body else []


def _means(
    config: Config,
    verifier: Verifier,
    cache: Cache,
    model: Model | None,
    tree: Tree | None,
    progress: Progress | None,
) -> SynthesisContext:
    own = Allowance(config.budget.pull_request, "pull_request")
    allowance = model.run_allowance if model else own
    workspace = Workspace(verifier, tree)
    return SynthesisContext(
        config, verifier, cache, model, workspace, allowance, progress or (lambda _: None)
    )


def _load(
    scope: FileSelection, config: Config, request: SynthesisRequest
) -> tuple[list[Program], list[str]]:
    """One unreadable file is a breakdown, and does not stop the others."""
    programs, breakdowns = [], []
    for path in dict.fromkeys(scope.dafny_paths):
        try:
            if (request.names or not exclusion(scope.head, config, path)) and scope.head.read(path):
                programs.append(load_program(scope.head, config, path))
        except LemmabotError as error:
            breakdowns.append(str(error))
    return programs, breakdowns


async def _choose_tasks(
    programs: Sequence[Program],
    scope: FileSelection,
    means: SynthesisContext,
    request: SynthesisRequest,
) -> tuple[list[Task], list[str]]:
    """The tasks, and what is wrong with the names that give none."""
    tasks, breakdowns = [], []
    for name in request.names:
        try:
            tasks.append(named_task(name, programs, scope, means.config, request))
        except LemmabotError as error:
            breakdowns.append(str(error))
    if not (request.repair or request.names):
        tasks += await asyncio.to_thread(
            list, broken_by_the_change(scope.head, means.config, request)
        )
        unfinished = await asyncio.to_thread(unnamed_tasks, programs, scope, means.config, request)
        tasks += (task for task in unfinished if not _once_verified(task, request))
    kept = tasks_to_keep(programs, scope, means.config, request)
    for task in (_as_asked(each, request) for each in kept):
        if not task.is_repair or await recall(means.cache, Solved, task):
            tasks.append(task)
    return [_as_asked(task, request) for task in tasks], breakdowns


def _once_verified(task: Task, request: SynthesisRequest) -> bool:
    return any((each.file, each.name) == (task.file, task.name) for each in request.broken)


def _as_asked(task: Task, request: SynthesisRequest) -> Task:
    """An empty proof is a person's text, and no gap, if it once verified or is to be repaired."""
    is_a_proof = request.repair or _once_verified(task, request)
    return replace(task, gap=None) if is_a_proof and task.gap is UnfinishedReason.EMPTY else task


async def _make_placeholders_parse(tasks: Sequence[Task], means: SynthesisContext) -> None:
    """`{ // TODO }` is no expression. Left in one function, it would block the whole file."""
    unparsable = (UnfinishedReason.MARKER, UnfinishedReason.EMPTY, UnfinishedReason.ASSUME_FALSE)
    dialect = await means.verifier.dialect(tasks[0].program)
    functions = (t for t in tasks if t.declaration.kind.is_function and t.gap in unparsable)
    means.workspace.put({t: skeleton(t.declaration, t.gap, dialect) for t in functions})
