"""From a scope and a request to verified files, skeletons and the report's operations."""

from collections.abc import Sequence
from dataclasses import replace

from lemmabot.cache import Cache
from lemmabot.config import Config
from lemmabot.dafny.declarations import Declaration
from lemmabot.dafny.program import Program
from lemmabot.dafny.project import load_program
from lemmabot.dafny.source import SourceFile
from lemmabot.dafny.targets import Gap, gap_of
from lemmabot.dafny.verifier import Verifier
from lemmabot.errors import LemmabotError
from lemmabot.llm import Allowance, Model
from lemmabot.results import SynthesisRequest, SynthesisResult
from lemmabot.synthesis.delivery import deliver
from lemmabot.synthesis.job import Job, Means, Progress
from lemmabot.synthesis.ladder import run_ladder
from lemmabot.synthesis.memory import Solved, recall
from lemmabot.synthesis.skeleton import skeleton
from lemmabot.synthesis.tasks import (
    Task,
    in_dependency_order,
    is_unfinished,
    named_task,
    tasks_to_keep,
    unnamed_tasks,
)
from lemmabot.synthesis.workspace import Workspace
from lemmabot.tree import Scope, Tree


async def synthesize(
    scope: Scope,
    config: Config,
    verifier: Verifier,
    cache: Cache,
    model: Model | None,
    request: SynthesisRequest,
    progress: Progress | None = None,
) -> SynthesisResult:
    tasks, breakdowns = await _choose_tasks(scope, config, verifier, cache, request)
    jobs = [Job(task) for task in in_dependency_order(tasks)]
    toolchains: list[str] = []
    for job in jobs:
        try:
            toolchains.append(str(await verifier.toolchain(job.task.program)))
        except LemmabotError as error:
            job.breakdown = str(error)

    means = _means(config, verifier, cache, model, scope.head, progress)
    await _make_placeholders_parse([job.task for job in jobs if not job.breakdown], means)
    await run_ladder(jobs, means)
    result = await deliver(jobs, means)
    return replace(
        result,
        breakdowns=(*breakdowns, *result.breakdowns),
        toolchains=tuple(dict.fromkeys(toolchains)),
    )


async def prove_one(
    program: Program,
    declaration: Declaration,
    config: Config,
    verifier: Verifier,
    cache: Cache,
    model: Model | None,
) -> SourceFile | None:
    """The declaration's file with a verified body for it, or its proof repaired; else None."""
    task = Task(program, declaration, gap_of(declaration, config.synthesis.markers))
    job, means = Job(task), _means(config, verifier, cache, model, None, None)
    await run_ladder([job], means)
    if job.breakdown:
        raise LemmabotError(job.breakdown)
    return means.workspace.sources[task.file] if task in means.workspace.landed else None


def _means(
    config: Config,
    verifier: Verifier,
    cache: Cache,
    model: Model | None,
    tree: Tree | None,
    progress: Progress | None,
) -> Means:
    own = Allowance(config.budget.pull_request, "pull_request")
    allowance = model.run_allowance if model else own
    workspace = Workspace(verifier, tree)
    return Means(config, verifier, cache, model, workspace, allowance, progress or (lambda _: None))


async def _choose_tasks(
    scope: Scope, config: Config, verifier: Verifier, cache: Cache, request: SynthesisRequest
) -> tuple[list[Task], list[str]]:
    """One unreadable file or mistyped name is a breakdown, and does not stop the others."""
    programs: list[Program] = []
    tasks: list[Task] = []
    breakdowns: list[str] = []
    for path in dict.fromkeys(scope.dafny_paths):
        try:
            if not (config.excludes(path) and not request.names) and scope.head.read(path):
                programs.append(load_program(scope.head, config, path))
        except LemmabotError as error:
            breakdowns.append(str(error))
    for name in request.names:
        try:
            tasks.append(named_task(name, programs, scope, config, request))
        except LemmabotError as error:
            breakdowns.append(str(error))
    if not request.names:
        tasks += await unnamed_tasks(programs, scope, config, verifier, request)
    for task in tasks_to_keep(programs, scope, config, request):
        if await is_unfinished(task, verifier) or await recall(cache, Solved, task):
            tasks.append(task)
    return tasks, breakdowns


async def _make_placeholders_parse(tasks: Sequence[Task], means: Means) -> None:
    """`{ // TODO }` is no expression. Left in one function, it would block the whole file."""
    for task in tasks:
        is_unparsable = task.gap in (Gap.MARKER, Gap.EMPTY, Gap.ASSUME_FALSE)
        if task.declaration.kind.is_function and is_unparsable:
            dialect = await means.verifier.dialect(task.program)
            means.workspace.put(task, skeleton(task.declaration, task.gap, dialect))
