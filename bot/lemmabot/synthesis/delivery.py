"""Turn finished jobs into what a person gets: files, operations and findings."""

from collections.abc import Sequence, Set
from dataclasses import replace

from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.unfinished import UnfinishedReason
from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES
from lemmabot.findings import (
    Finding,
    Kind,
    Level,
    Operation,
    TargetStatus,
    Weight,
    stable_id,
)
from lemmabot.gate import splice
from lemmabot.results import SynthesisResult
from lemmabot.synthesis.contract_defects import Flaw
from lemmabot.synthesis.progress import SynthesisContext, TargetProgress, by_file, noting_breakdown
from lemmabot.synthesis.skeleton import skeleton
from lemmabot.synthesis.suggestion import suggestion_between
from lemmabot.synthesis.tasks import Task
from lemmabot.synthesis.trimming import removed_assertions
from lemmabot.synthesis.workspace import Workspace

_SKELETON_SECONDS = 120.0
# Under the others, a skeleton would verify or would not resolve.
_FLAWS_WITH_A_SKELETON = (Flaw.ILL_FORMED, Flaw.UNSATISFIABLE)


async def deliver(jobs: Sequence[TargetProgress], means: SynthesisContext) -> SynthesisResult:
    workspace = means.workspace
    await _recheck(jobs, workspace)
    verified_files = {
        path: source.raw
        for task in workspace.landed
        for path, source in workspace.program(task).files.items()
        if source != task.program.files[path]
    }
    written = {(task.file, task.name) for task in workspace.landed}
    verified = {
        job: _verified(job, workspace, written) for job in jobs if job.task in workspace.landed
    }

    skeletons, skeleton_files = await _add_skeletons(jobs, means)

    in_place = sorted(jobs, key=lambda job: (job.task.file, job.task.declaration.span))
    return SynthesisResult(
        operations=tuple(
            verified.get(job) or _unproved(job, means, has_skeleton=job in skeletons)
            for job in in_place
        ),
        findings=tuple(finding for job in in_place for finding in _findings(job)),
        verified_files=verified_files,
        skeleton_files=skeleton_files,
        breakdowns=tuple(dict.fromkeys(job.breakdown for job in jobs if job.breakdown)),
    )


async def _recheck(jobs: Sequence[TargetProgress], workspace: Workspace) -> None:
    """Taking bodies out of one file changes what the others were verified with, so start again."""
    for file, beside in by_file([job for job in jobs if job.task in workspace.landed]).items():
        if objections := await workspace.recheck(file):
            for job in beside:
                job.answer = job.level = None
                job.note = f"Its body does not verify together with the others. {objections[0]}"
            await _recheck(jobs, workspace)
            return


async def _add_skeletons(
    jobs: Sequence[TargetProgress], means: SynthesisContext
) -> tuple[list[TargetProgress], dict[str, bytes]]:
    """The jobs that end in a skeleton, and the files that this changes."""
    workspace = means.workspace
    delivered = {task.file: workspace.sources[task.file] for task in workspace.landed}
    skeletons: list[TargetProgress] = []
    for beside in by_file([job for job in jobs if _gets_skeleton(job)]).values():
        with noting_breakdown(*beside):
            skeletons += await _write_skeletons(beside, means)
    return skeletons, {
        task.file: source.raw
        for task in (job.task for job in skeletons)
        if (source := workspace.program(task).source)
        != delivered.get(task.file, task.program.source)
    }


def _gets_skeleton(job: TargetProgress) -> bool:
    flaw_allows = job.defect is None or job.defect.flaw in _FLAWS_WITH_A_SKELETON
    return job.task.gap is not None and flaw_allows and not (job.answer or job.breakdown)


async def _write_skeletons(
    jobs: Sequence[TargetProgress], means: SynthesisContext
) -> list[TargetProgress]:
    """Those of one file's jobs whose skeleton Dafny has been seen to resolve and then refuse."""
    if not jobs:
        return []
    workspace, task = means.workspace, jobs[0].task
    before = workspace.program(task).source
    dialect = await means.verifier.dialect(task.program)
    skeletons = {}
    for job in jobs:
        declaration = job.task.declaration
        still_fits = all(line in declaration.text for line in dialect.unfinished_body(declaration))
        # A skeleton that is already there may hold more than a run without a model knows.
        if job.task.gap is UnfinishedReason.SKELETON and still_fits and not job.model_replied:
            continue
        skeletons[job.task] = skeleton(
            declaration,
            job.task.gap,
            dialect,
            reason=_why_not(job, means),
            unmet=_unmet(job),
            errors=job.best.errors if job.best else (),
            attempt=job.best.code if job.best and not job.best.refused else "",
        )
    workspace.put(skeletons)

    program = workspace.program(task)
    targets = [job.task.within(program) for job in jobs]
    run = await means.verifier.run(
        program,
        resource_limit=CANDIDATE_RESOURCES,
        seconds=_SKELETON_SECONDS,
        only=[
            *targets,
            *(base for target in targets for base in analysis_of(program).inherited(target)),
        ],
    )
    unproved = (ProofOutcome.FAILED, ProofOutcome.UNDECIDED)
    sound = [job for job in jobs if run.outcome(job.task.within(program)) in unproved]
    if len(sound) == len(jobs):
        return sound
    workspace.sources[task.file] = before
    if run.ending is RunStatus.REJECTED:
        sound = [job for job in jobs if not run.errors_in(job.task.within(program))]
    return await _write_skeletons(sound, means) if len(sound) < len(jobs) else []


def _operation(job: TargetProgress, status: TargetStatus) -> Operation:
    task = job.task
    return Operation(
        id=stable_id("target", task.file, task.contract_key),
        name=task.name,
        file=task.file,
        line=task.declaration.line,
        status=status,
        level=job.level,
        iterations=job.iterations,
        usage=job.usage,
        seconds=job.seconds,
    )


def _verified(
    job: TargetProgress, workspace: Workspace, written: Set[tuple[str, str]]
) -> Operation:
    """`written` holds the file and name of every target that got a body."""
    task, trial = job.task, workspace.landed[job.task]
    admission = trial.admission
    notes = list(admission.rests_on)
    notes += [f"Dafny warns: {warning.message}" for warning in admission.warnings]
    if task.is_repair:
        gone = removed_assertions(task.declaration, admission.target)
        notes += [f"The repair changes or removes `{text}`." for text in gone]

    program = workspace.program(task)
    reached = analysis_of(program).reach(task.within(program), proofs=True)
    stands_alone = written.isdisjoint((each.file, each.qualified_name) for each in reached)
    alone = splice(task.program, task.declaration, trial.answer)
    if admission.source == trial.before.source:
        notes.insert(0, "It verifies as it is, so nothing was changed.")
        alone = task.program.source
    return replace(
        _operation(job, TargetStatus.VERIFIED),
        note=" ".join(notes),
        suggestion=suggestion_between(task.program.source, alone) if stands_alone else None,
    )


def _unproved(job: TargetProgress, means: SynthesisContext, *, has_skeleton: bool) -> Operation:
    status = TargetStatus.SKELETON if has_skeleton else TargetStatus.PENDING
    return replace(
        _operation(job, status),
        level=Level.SKELETON if has_skeleton else job.level,
        note=_why_not(job, means),
        waits_for=job.waits_for,
        unmet=() if job.answer else _unmet(job),
        errors=job.best.errors if job.best and not job.answer else (),
    )


def _why_not(job: TargetProgress, means: SynthesisContext) -> str:
    if job.breakdown:
        return "It could not be tried."
    if job.waits_for:
        names = " and ".join(f"`{name}`" for name in job.waits_for)
        return f"It cannot count as proved before {names}."
    if job.defect:
        return job.defect.message
    if job.note or means.model:
        return job.note
    if job.task.is_repair and job.best:
        tried = f" Tried: {'; '.join(job.tactics_tried)}." if job.tactics_tried else ""
        return f"No tactic repairs it, and no model was used.{tried} Left: {job.best.errors[0]}"
    if job.weak_body:
        return "Tactics met the contract only with an arbitrary result, and no model was used."
    return "No tactic proves it, and no model was used."


def _unmet(job: TargetProgress) -> tuple[str, ...]:
    """Dafny assumes a failed assertion or invariant, so after one no postcondition is proved."""
    declaration = job.task.declaration
    contracts = (*analysis_of(job.task.program).inherited(declaration), declaration)
    everything = tuple(clause.expression for own in contracts for clause in own.ensures)
    return (job.best.unmet if job.best else ()) or everything


def _findings(job: TargetProgress) -> list[Finding]:
    task, defect = job.task, job.defect
    if defect and defect.flaw is not Flaw.FILE_REJECTED:
        kind = Kind.VACUOUS if defect.flaw is Flaw.VACUOUS else Kind.ERROR
        identity = stable_id(kind, task.file, task.contract_key)
        place = (task.name, task.file, task.declaration.line)
        return [Finding(identity, kind, Weight.BLOCKS, *place, defect.message, defect.evidence)]
    if job.weak_body:
        return [weak_contract(task, job.weak_body)]
    return []


def weak_contract(task: Task, body: str) -> Finding:
    is_blind = not task.uses_a_parameter(body)
    laziness = "ignores its inputs" if is_blind else "picks all or part of its result at will"
    message = (
        f"The contract of `{task.name}` is met by a body that {laziness}. "
        "Add a postcondition that says what the result has to be."
    )
    identity = stable_id(Kind.WEAK_CONTRACT, task.file, task.contract_key)
    place = (task.name, task.file, task.declaration.line)
    return Finding(identity, Kind.WEAK_CONTRACT, Weight.NOTE, *place, message, body)
