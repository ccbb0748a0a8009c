"""Answer `lemmabot gate`: does this file, written by anyone, honestly prove the person's target?"""

from collections.abc import Sequence

from lemmabot.dafny.declarations import Declaration
from lemmabot.dafny.names import inherited, reach
from lemmabot.dafny.outline import outline
from lemmabot.dafny.program import Program
from lemmabot.dafny.source import SourceFile
from lemmabot.dafny.targets import gap_of
from lemmabot.dafny.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.synthesis.gate.admission import examine
from lemmabot.synthesis.gate.answer import Admission, Answer, Status
from lemmabot.synthesis.gate.contracts import words
from lemmabot.synthesis.gate.evidence import Limits, verify
from lemmabot.synthesis.gate.reading import beyond_limits, read_file
from lemmabot.synthesis.gate.splicing import splice


async def judge_answer(
    verifier: Verifier, program: Program, target: Declaration, answer: SourceFile
) -> list[Admission]:
    """The target's admission, then those of other unfinished declarations that the file fills in.

    Lines in a refusal are the answer's; lines in a diagnostic are those of the spliced file.
    """
    if refused := beyond_limits(target.source, answer):
        return [Admission(Status.REFUSED, program, target, refused)]
    targets = [target, *_also_answered(program, target, answer)]
    answers = read_file(program, targets, answer)
    if isinstance(answers, tuple):
        return [Admission(Status.REFUSED, program, target, answers)]
    spliced = program
    for original, part in answers.items():
        spliced = spliced.with_source(splice(spliced, _counterpart(spliced, original), part))
    return list((await examine(verifier, program, spliced.files[target.file], targets)).values())


async def is_vacuous(verifier: Verifier, program: Program, target: Declaration) -> bool:
    """Is `false` provable on entry, so that any body would pass? Not so for `ensures false`."""
    contracts = [target, *inherited(program, target)]
    if any(clause.expression == "false" for own in contracts for clause in own.ensures):
        return False
    lines = (await verifier.dialect(program)).unfinished_body(target)
    probe = program.with_source(splice(program, target, Answer("\n".join(["{", *lines, "}"]))))
    copy = _counterpart(probe, target)
    run = await verify(verifier, probe, [copy, *contracts[1:]], Limits(CANDIDATE_RESOURCES))
    return copy.qualified_name in run.rows and run.outcome(copy).holds


def _counterpart(program: Program, declaration: Declaration) -> Declaration:
    in_file = program.outlines[declaration.file].declarations
    identity = (declaration.qualified_name, declaration.kind)
    return next((d for d in in_file if (d.qualified_name, d.kind) == identity), declaration)


def _also_answered(
    program: Program, target: Declaration, answer: SourceFile
) -> Sequence[Declaration]:
    """A function under a contract is left out: its body would decide what that contract means."""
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
    specification = {found for other in callables for found in reach(program, other)}
    return [
        declaration
        for declaration in answered
        if not declaration.kind.is_function
        or (declaration.ensures and declaration not in specification)
    ]
