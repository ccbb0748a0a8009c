"""The entry points of synthesis: choose the targets, prove them, and deliver the result."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from lemmabot.analysis.unfinished import UnfinishedReason, gap_of
from lemmabot.cache import Cache
from lemmabot.cancellation import until
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Usage
from lemmabot.gate import Depth, Status
from lemmabot.llm import Allowance, Model
from lemmabot.results import SynthesisRequest, SynthesisResult
from lemmabot.synthesis.context import SynthesisContext, Watcher
from lemmabot.synthesis.delivery import deliver, weak_contract
from lemmabot.synthesis.planner import Planner
from lemmabot.synthesis.saved_answers import Solved, load
from lemmabot.synthesis.selection import Selector
from lemmabot.synthesis.skeleton import skeleton
from lemmabot.synthesis.survey import Survey
from lemmabot.synthesis.target import Target, by_file, noting_breakdown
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
    watcher: Watcher | None = None,
) -> SynthesisResult:
    context = _context(config, verifier, cache, model, scope.head, watcher or Watcher())
    selector = Selector(scope, config, request)
    chosen = await asyncio.to_thread(selector.chosen)
    for target in selector.delivered_before():
        if not target.is_repair or await load(cache, Solved, target):
            chosen.append(target)
    await _make_placeholders_parse(chosen, context)
    survey = Survey(selector.programs, chosen, context, request)
    await _prove(survey, context, Depth.ANSWERS if request.names else Depth.FILE)

    targets, toolchains = context.workspace.targets, []
    for in_file in by_file(targets).values():
        with noting_breakdown(*in_file):
            toolchains.append(str(await verifier.toolchain(in_file[0].program)))
    # A change's own errors are the proofs check's to report, and the gate judges a named target.
    is_about_files = scope.base is None and not request.names and not context.watcher.stop.is_set()
    errors, unseen = await survey.errors_left() if is_about_files else ([], [])
    result = await deliver(targets, context)
    return replace(
        result,
        findings=(*result.findings, *errors),
        breakdowns=tuple(dict.fromkeys((*selector.breakdowns, *unseen, *result.breakdowns))),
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
    """Return the declaration's file with a verified body for it, or its proof repaired."""
    request = SynthesisRequest(names=(declaration.qualified_name,))
    target = Target(program, declaration, gap_of(declaration, config.synthesis.markers), request)
    context = _context(config, verifier, cache, model, None, Watcher())
    await _prove(Survey([program], [target], context, request), context, Depth.ANSWERS)
    if on_spent:
        on_spent(target.usage)
    if target.breakdown:
        raise LemmabotError(target.breakdown)
    admission = context.workspace.admitted.get(target)
    return admission.source if admission else None


async def weak_contract_notes(
    verifier: Verifier, program: Program, target: Declaration
) -> list[Finding]:
    """Return a note if a trivial body meets the target's contract."""
    body = await trivial_body(verifier, program, target)
    return [weak_contract(Target(program, target, None), body)] if body else []


async def _prove(survey: Survey, context: SynthesisContext, depth: Depth) -> None:
    """Search, and then leave in the workspace only what the gate admits on the real bytes."""
    planner, stop = Planner(context, survey), context.watcher.stop

    async def search() -> None:
        while targets := await survey.new_targets():
            await planner.solve(targets)

    await until(stop, search())
    if (refused := await _confirm(context, depth)) and not stop.is_set():
        for target in refused:
            target.needs_full_gate = True
        await until(stop, planner.solve(refused))
        await _confirm(context, depth)


async def _confirm(context: SynthesisContext, depth: Depth) -> list[Target]:
    """Gate every file, and return the targets for which another answer might pass.

    Taking an answer out changes what the others were verified with, so then it starts again.
    """
    workspace, worth_a_retry = context.workspace, []

    async def confirm(targets: Sequence[Target]) -> None:
        context.show_step(f"{targets[0].file}: verifying the result")
        with noting_breakdown(*targets):
            for target, verdict in (await workspace.confirm(targets, depth)).items():
                if verdict.status is not Status.WAITS:
                    target.answer = target.level = None
                    target.note = f"Its proof does not pass in the whole file. {verdict.reasons[0]}"
                    worth_a_retry.extend([target] if verdict.is_well_formed else [])

    count = None
    while count != (count := len(workspace.admitted)):
        await asyncio.gather(*map(confirm, by_file(workspace.admitted).values()))
    return worth_a_retry


def _context(
    config: Config,
    verifier: Verifier,
    cache: Cache,
    model: Model | None,
    tree: Tree | None,
    watcher: Watcher,
) -> SynthesisContext:
    own = Allowance(config.budget.pull_request, "pull_request")
    allowance = model.run_allowance if model else own
    workspace = Workspace(verifier, tree)
    return SynthesisContext(config, verifier, cache, model, workspace, allowance, watcher)


async def _make_placeholders_parse(targets: Sequence[Target], context: SynthesisContext) -> None:
    """Put skeletons in unfinished functions: `{ // TODO }` there is a parse error for the file."""
    unparsable = (UnfinishedReason.MARKER, UnfinishedReason.EMPTY, UnfinishedReason.ASSUME_FALSE)
    first = {target.declaration: target for target in reversed(targets)}
    for target in first.values():
        if target.declaration.kind.is_function and target.gap in unparsable:
            with suppress(LemmabotError):  # the target meets it again, and reports it
                dialect = await context.verifier.dialect(target.program)
                body = skeleton(target.declaration, target.gap, dialect)
                context.workspace.placeholders[target] = body
