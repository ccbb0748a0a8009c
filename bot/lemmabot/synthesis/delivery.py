"""Turn finished targets into what a person gets: files, operations and findings."""

from collections.abc import Sequence, Set
from dataclasses import replace

from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.types import syntax_of
from lemmabot.analysis.unfinished import UnfinishedReason
from lemmabot.dafny.run.result import RunStatus
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.lexer import one_line
from lemmabot.findings import Finding, Kind, Level, Operation, TargetStatus, Weight, stable_id
from lemmabot.gate import splice
from lemmabot.gate.header_diff import excuses
from lemmabot.gate.proof_only import dropped_assertions
from lemmabot.results import SynthesisResult
from lemmabot.synthesis.context import SynthesisContext
from lemmabot.synthesis.contract_defects import Flaw
from lemmabot.synthesis.skeleton import skeleton
from lemmabot.synthesis.target import Target, by_file, noting_breakdown
from lemmabot.synthesis.workspace import Workspace, own_answer
from lemmabot.workbench.suggestion import suggestion_between

_SKELETON_SECONDS = 120.0
# Under the others, a skeleton would verify or would not resolve.
_FLAWS_WITH_A_SKELETON = (Flaw.ILL_FORMED, Flaw.UNSATISFIABLE)


async def deliver(targets: Sequence[Target], context: SynthesisContext) -> SynthesisResult:
    workspace = context.workspace
    verified_files = {
        path: source.raw
        for target in workspace.admitted
        for path, source in workspace.current(target.program).files.items()
        if source != target.program.files[path]
    }
    written = {(target.file, target.name) for target in workspace.admitted}
    verified = {target: _verified(target, workspace, written) for target in workspace.admitted}

    is_stopped = context.watcher.stop.is_set()
    skeletons, skeleton_files = await _add_skeletons(() if is_stopped else targets, context)

    in_place = sorted(targets, key=lambda target: (target.file, target.declaration.span))
    return SynthesisResult(
        operations=tuple(
            verified.get(target) or _unproved(target, context, has_skeleton=target in skeletons)
            for target in in_place
        ),
        findings=tuple(finding for target in in_place for finding in _findings(target)),
        verified_files=verified_files,
        skeleton_files=skeleton_files,
        breakdowns=tuple(dict.fromkeys(target.breakdown for target in targets if target.breakdown)),
    )


async def _add_skeletons(
    targets: Sequence[Target], context: SynthesisContext
) -> tuple[list[Target], dict[str, bytes]]:
    """Write the skeletons. Return the targets that have one, and the files that this changes."""
    workspace = context.workspace
    delivered = {
        target.file: workspace.current(target.program).source for target in workspace.admitted
    }
    skeletons: list[Target] = []
    for in_file in by_file(filter(_gets_skeleton, targets)).values():
        with noting_breakdown(*in_file):
            skeletons += await _write_skeletons(in_file, context)
    return skeletons, {
        target.file: source.raw
        for target in skeletons
        if (source := workspace.current(target.program).source)
        != delivered.get(target.file, target.program.source)
    }


def _gets_skeleton(target: Target) -> bool:
    flaw_allows = target.defect is None or target.defect.flaw in _FLAWS_WITH_A_SKELETON
    return target.gap is not None and flaw_allows and not (target.answer or target.breakdown)


async def _write_skeletons(targets: Sequence[Target], context: SynthesisContext) -> list[Target]:
    """Write one file's skeletons, and keep only those that Dafny resolves and fails to prove."""
    if not targets:
        return []
    workspace, before = context.workspace, dict(context.workspace.placeholders)
    dialect = await context.verifier.dialect(targets[0].program)
    skeletons = {}
    for target in targets:
        declaration = target.declaration
        still_fits = all(line in declaration.text for line in dialect.unfinished_body(declaration))
        # A skeleton that is already there may hold more than a run without a model knows.
        if target.gap is UnfinishedReason.SKELETON and still_fits and not target.model_replied:
            continue
        skeletons[target] = skeleton(
            declaration,
            target.gap,
            dialect,
            reason=_why_not(target, context),
            unmet=_unmet(target),
            errors=target.best.errors if target.best else (),
            attempt=target.best.code if target.best and not target.best.refused else "",
        )
    workspace.placeholders |= skeletons

    program = workspace.current(targets[0].program)
    written = [target.within(program) for target in targets]
    written += [base for each in written for base in analysis_of(program).inherited(each)]
    run = await context.verifier.run(
        program, only=written, resource_limit=CANDIDATE_RESOURCES, seconds=_SKELETON_SECONDS
    )
    sound = [target for target in targets if run.outcome(target.within(program)).fails]
    if len(sound) == len(targets):
        return sound
    workspace.placeholders = before
    if run.ending is RunStatus.REJECTED:
        sound = [target for target in targets if not run.errors_in(target.within(program))]
    return await _write_skeletons(sound, context) if len(sound) < len(targets) else []


def _operation(target: Target, status: TargetStatus) -> Operation:
    return Operation(
        id=stable_id("target", target.file, target.contract_key),
        name=target.name,
        file=target.file,
        line=target.declaration.line,
        status=status,
        level=target.level,
        iterations=target.iterations,
        usage=target.usage,
        seconds=target.seconds,
        is_repair=target.is_repair,
    )


def _verified(target: Target, workspace: Workspace, written: Set[tuple[str, str]]) -> Operation:
    """Report a verified target. `written` has the file and name of all that got a body."""
    admission = workspace.admitted[target]
    assert target.answer is not None
    notes = list(admission.rests_on)
    notes += [f"Dafny warns: {warning.message}" for warning in admission.warnings]
    if target.is_repair:
        gone = _removed_assertions(target.declaration, admission.target)
        notes += [f"The repair changes or removes `{text}`." for text in gone]

    program = workspace.current(target.program)
    reached = analysis_of(program).reach(target.within(program), proofs=True)
    stands_alone = written.isdisjoint((each.file, each.qualified_name) for each in reached)
    # Two suggestions that each brought the same helper could not both be applied.
    others = (each.answer for each in workspace.admitted if each is not target and each.answer)
    stands_alone &= not any(set(target.answer.helpers) & set(other.helpers) for other in others)
    alone = splice(target.program, target.declaration, target.answer)
    if target.answer == own_answer(target) and not excuses(target.declaration):
        notes.insert(0, "It verifies as it is, so nothing was changed.")
        alone = target.program.source
    return replace(
        _operation(target, TargetStatus.VERIFIED),
        note=" ".join(notes),
        suggestion=suggestion_between(target.program.source, alone) if stands_alone else None,
    )


def _removed_assertions(before: Declaration, after: Declaration) -> list[str]:
    """Return the assertions that a repair dropped. The person may have wanted them proved."""
    dropped = dropped_assertions(syntax_of(before), syntax_of(after))
    return [one_line(before.tokens_in(each.span)) for each in dropped]


def _unproved(target: Target, context: SynthesisContext, *, has_skeleton: bool) -> Operation:
    status = TargetStatus.SKELETON if has_skeleton else TargetStatus.PENDING
    return replace(
        _operation(target, status),
        level=Level.SKELETON if has_skeleton else target.level,
        note=_why_not(target, context),
        waits_for=target.waits_for,
        unmet=() if target.answer else _unmet(target),
        errors=target.best.errors if target.best and not target.answer else (),
    )


def _why_not(target: Target, context: SynthesisContext) -> str:
    if target.breakdown:
        return "It could not be tried."
    if target.waits_for:
        names = " and ".join(f"`{name}`" for name in target.waits_for)
        return f"It cannot count as proved before {names}."
    if target.defect:
        return target.defect.message
    if context.watcher.stop.is_set():
        return "The run was interrupted before it was proved."
    if target.note or context.model:
        return target.note
    if target.is_repair and target.best:
        tried = f" Tried: {'; '.join(target.tactics_tried)}." if target.tactics_tried else ""
        return f"No tactic repairs it, and no model was used.{tried} Left: {target.best.errors[0]}"
    if target.weak_body:
        return "Tactics met the contract only with an arbitrary result, and no model was used."
    return "No tactic proves it, and no model was used."


def _unmet(target: Target) -> tuple[str, ...]:
    """Return the unproved postconditions: all, if an assertion failed, since Dafny assumes it."""
    declaration = target.declaration
    contracts = (*analysis_of(target.program).inherited(declaration), declaration)
    everything = tuple(clause.expression for own in contracts for clause in own.ensures)
    return (target.best.unmet if target.best else ()) or everything


def _findings(target: Target) -> list[Finding]:
    defect = target.defect
    if defect and defect.flaw is not Flaw.FILE_REJECTED:
        kind = Kind.VACUOUS if defect.flaw is Flaw.VACUOUS else Kind.ERROR
        return [_finding(target, kind, Weight.BLOCKS, defect.message, defect.evidence)]
    return [weak_contract(target, target.weak_body)] if target.weak_body else []


def weak_contract(target: Target, body: str) -> Finding:
    is_blind = not target.uses_a_parameter(body)
    laziness = "ignores its inputs" if is_blind else "picks all or part of its result at will"
    message = (
        f"The contract of `{target.name}` is met by a body that {laziness}. "
        "Add a postcondition that says what the result has to be."
    )
    return _finding(target, Kind.WEAK_CONTRACT, Weight.NOTE, message, body)


def _finding(target: Target, kind: Kind, weight: Weight, message: str, evidence: str) -> Finding:
    identity, line = stable_id(kind, target.file, target.contract_key), target.declaration.line
    return Finding(identity, kind, weight, target.name, target.file, line, message, evidence)
