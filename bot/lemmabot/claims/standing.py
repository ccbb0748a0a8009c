"""Whether a contract is a guarantee: proved by Dafny, and resting on nothing that is not.

Dafny takes every called lemma's word, so one that verifies by calling an axiom is as unproved as
the axiom. Trait members, abstract declarations, externs and excluded files are trusted by design;
they are named, and raise no doubt.
"""

from dataclasses import dataclass

from lemmabot.analysis.assumptions import escapes_of
from lemmabot.analysis.contracts import Contract, has_inputs
from lemmabot.analysis.dependencies import reach
from lemmabot.analysis.names import inherited
from lemmabot.analysis.unfinished import is_axiom, is_deliberately_bodiless
from lemmabot.claims.requirements.sources import Sources
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import ProofOutcome, Run, RunStatus
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration

_NOT_PROVED = {
    ProofOutcome.FAILED: "does not verify",
    ProofOutcome.UNDECIDED: "was left undecided by the solver",
    ProofOutcome.NOT_CHECKED: "was not checked by Dafny",
}


@dataclass(frozen=True)
class ProofStatus:
    doubt: str = ""
    """Why it is no guarantee."""
    trusts: tuple[str, ...] = ()


async def standing_of(verifier: Verifier, contract: Contract, sources: Sources) -> ProofStatus:
    program, subject = contract.program, contract.declaration
    run = await verifier.run(program)
    if doubt := doubt_about(subject, run):
        return ProofStatus(f"it {doubt}")
    reached = reach(program, subject, proofs=True)
    if (await verifier.toolchain(program)).is_legacy:
        reached = list(dict.fromkeys([*reached, *_constant_promises(program)]))
    with_body = (d for d in (subject, *reached) if d.body)
    refined = {base for declaration in with_body for base in inherited(program, declaration)}
    trusts: list[str] = []
    runs = dict.fromkeys(program.inputs, run)
    for support in reached:
        if support.body is None and (support in refined or _promises_nothing(support)):
            continue
        if _is_trusted_by_design(support) or sources.is_excluded(support.file):
            trusts += [support.qualified_name] if support.ensures else []
            continue
        if support.file not in runs:  # Dafny trusts included files
            runs[support.file] = await verifier.run(sources.program(support.file))
        if doubt := doubt_about(support, runs[support.file]):
            return ProofStatus(f"it rests on `{support.qualified_name}`, which {doubt}")
    return ProofStatus(trusts=tuple(trusts))


def _constant_promises(program: Program) -> list[Declaration]:
    """Dafny 2.3 assumes a parameterless function's postconditions even where nothing calls it."""
    functions = (d for d in program.declarations if d.kind.is_function and not has_inputs(d))
    return [function for function in functions if function.ensures]


def _promises_nothing(declaration: Declaration) -> bool:
    return declaration.kind.is_callable and not declaration.ensures


def _is_trusted_by_design(declaration: Declaration) -> bool:
    is_bodiless = declaration.kind.is_callable and declaration.body is None
    return is_bodiless and is_deliberately_bodiless(declaration) and not is_axiom(declaration)


def doubt_about(declaration: Declaration, run: Run) -> str:
    """Why the declaration itself is not proved, as the end of a sentence; empty if it is."""
    if declaration.kind.is_callable and declaration.body is None:
        return "is an axiom" if is_axiom(declaration) else "has no body"
    if escapes := escapes_of(declaration):
        return f"is not fully proved ({escapes[0].message})"
    if run.ending is RunStatus.REJECTED and run.errors:
        return f"is in a file that Dafny refuses ({run.errors[0]})"
    return _NOT_PROVED.get(run.outcome(declaration), "")
