"""Answer `lemmabot gate`: does this file, written by anyone, honestly prove the person's target?"""

import time
from collections.abc import Iterator, Sequence

from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.trust import reliance
from lemmabot.analysis.unfinished import gap_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, Note, RunStatus
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind, Operation, TargetStatus, Weight, stable_id
from lemmabot.gate.admit import examine
from lemmabot.gate.answer import Admission, Status
from lemmabot.gate.file_diff import counterpart, describe
from lemmabot.gate.header_diff import words
from lemmabot.gate.read_answer import read_file, stray_text, unreadable
from lemmabot.gate.splice import splice_all
from lemmabot.gate.vacuity import vacuous_among
from lemmabot.results import SynthesisResult


async def judge_answer(
    verifier: Verifier, program: Program, target: Declaration, answer: SourceFile
) -> SynthesisResult:
    """Judge a copy of the person's whole file. It may fill in their other targets too."""
    started, name = time.monotonic(), target.qualified_name
    targets, admission = [target], None
    if not (refused := unreadable(target.source, answer)):
        targets += _also_answered(program, target, answer)
    answers = refused or read_file(program, targets, answer)
    if isinstance(answers, tuple):
        if stray := stray_text(target.source):
            raise LemmabotError(f"{target.file}:{stray.line}: {stray} Correct that first.")
        findings = [_finding(name, answer.path, each.line, each.message) for each in answers]
    else:
        source = splice_all(program, answers)
        judged = await examine(verifier, program, source, targets, always_ask=True)
        admission = next(iter(judged.values()))
        findings = [found for each in judged.values() for found in _rejections(each, answer)]
        if not admission.is_well_formed:
            findings += await _after_type_error(verifier, program, admission, answer)
        # If the contract alone proves `false`, it is at fault and the answer is not.
        if (admission.is_contradictory or not findings) and await vacuous_among(
            verifier, program, [target], ask_all=admission.is_contradictory
        ):
            findings = [_vacuity(target)]
    operation = Operation(
        stable_id(target.file, name),
        name,
        target.file,
        target.line,
        TargetStatus.PENDING if findings else TargetStatus.VERIFIED,
        seconds=time.monotonic() - started,
        waits_for=admission.waits_for if admission else (),
    )
    trusted = admission.rests_on if admission and not findings else ()
    notes = (_finding(name, target.file, target.line, each, Kind.ASSUMPTION) for each in trusted)
    return SynthesisResult(
        (operation,),
        (*dict.fromkeys(findings), *notes),
        toolchains=(str(await verifier.toolchain(program)),) if admission else (),
    )


def _also_answered(
    program: Program, target: Declaration, answer: SourceFile
) -> Sequence[Declaration]:
    """Return the other targets that it fills in, but no function that a contract is stated in."""
    versions = {version.qualified_name: version for version in outline(answer).declarations}
    answered = [
        declaration
        for declaration in outline(target.source).declarations
        if declaration != target
        and gap_of(declaration, markers=())
        and (version := versions.get(declaration.qualified_name))
        and version.body
        and (not declaration.body or words(version.body_tokens) != words(declaration.body_tokens))
    ]
    if not any(declaration.kind.is_function for declaration in answered):
        return answered
    callables = (other for other in program.declarations if other.kind.is_callable)
    specification = {found for other in callables for found in analysis_of(program).reach(other)}
    return [
        declaration
        for declaration in answered
        if not declaration.kind.is_function
        or (declaration.ensures and declaration not in specification)
    ]


async def _after_type_error(
    verifier: Verifier, program: Program, admission: Admission, answer: SourceFile
) -> list[Finding]:
    """After a parse or type error, report what is unproved. Raises if the contract has one."""
    target = admission.target
    unproved = reliance(admission.program, [target]).unproved
    if names := tuple(declaration.qualified_name for declaration in unproved):
        waiting = Admission(Status.WAITS, admission.program, target, waits_for=names)
        return list(_rejections(waiting, answer))
    run = await verifier.run(program, resolve_only=True)
    if run.ending is RunStatus.REJECTED:
        raise LemmabotError(
            f"{run.toolchain} cannot read the file with the contract: {run.errors[0]}. "
            "Correct that first, or use the Dafny version that it was written for."
        )
    return []


def _rejections(admission: Admission, answer: SourceFile) -> Iterator[Finding]:
    target = admission.target
    name, line = target.qualified_name, (counterpart(target, answer) or target).line
    if admission.status is not Status.FAILED:
        kind = Kind.CONTRADICTION if admission.is_contradictory else Kind.REJECTED
        yield from (_finding(name, answer.path, line, why, kind) for why in admission.reasons)
    for error in admission.diagnostics:
        place = _place_in(answer, admission, error)
        yield _finding(name, *place, _explained(error, admission.program))


def _explained(error: Diagnostic, program: Program) -> str:
    places = [place for place in (*error.related, error) if place.file in program.files]
    clause = program.files[places[0].file].line_text(places[0].line).strip() if places else ""
    quotation = f": `{clause}`" if len(clause) > 1 else "."
    return f"Dafny does not accept it. {error.message.rstrip('.')}{quotation}"


def _place_in(answer: SourceFile, admission: Admission, note: Note) -> tuple[str, int]:
    """Return where a place of the spliced file is in the answer, by the tokens that follow it."""
    source = admission.source
    if note.file != source.path:
        return note.file, note.line
    offset = note.offset_in(source)
    inside = outline(source).declaration_at(offset)
    version = inside and counterpart(inside, answer)
    if not (inside and version):
        return answer.path, 1
    from_the_end = len(inside.tokens_in(Span(offset, inside.span.end)))
    token = version.tokens[-min(max(from_the_end, 1), len(version.tokens))]
    return answer.path, answer.line_of(token.start)


def _finding(name: str, file: str, line: int, message: str, kind: Kind = Kind.REJECTED) -> Finding:
    """Return a finding that blocks. Only what an accepted proof takes on trust is a note."""
    weight = Weight.NOTE if kind is Kind.ASSUMPTION else Weight.BLOCKS
    return Finding(stable_id(kind, name, message), kind, weight, name, file, max(line, 1), message)


def _vacuity(target: Declaration) -> Finding:
    message = (
        f"Every body would pass: `false` follows from what {describe(target)} may assume. "
        "Look for a contradiction in its preconditions, its parameters' types or the axioms."
    )
    return _finding(target.qualified_name, target.file, target.line, message, Kind.VACUOUS)
