"""Whether a contract is a guarantee: proved by Dafny, and resting on nothing that is not.

Dafny takes every called lemma's word, so one that verifies by calling an axiom is as unproved as
the axiom. Trait members, abstract declarations, externs and excluded files are trusted by design;
they are named, and raise no doubt.
"""

from dataclasses import dataclass

from lemmabot.analysis.assumptions import escapes_of
from lemmabot.analysis.bodiless import is_axiom, is_trusted_by_design
from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.trust import always_assumed, reliance
from lemmabot.claims.requirements.sources import Sources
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


async def proof_status(
    verifier: Verifier, contract: Contract, sources: Sources, run: Run | None = None
) -> ProofStatus:
    """Return what the contract rests on. `run` is used if it verified all of that."""
    program, subject = contract.program, contract.declaration
    trusted, checked = await supports_of(verifier, contract, sources)
    if run is None or not {d.qualified_name for d in (subject, *checked)} <= (run.only or set()):
        run = await verifier.run(program, only=[subject, *checked])
    if doubt := doubt_about(subject, run):
        return ProofStatus(f"it {doubt}")
    for support in checked:
        if doubt := doubt_about(support, run):
            return ProofStatus(f"it rests on `{support.qualified_name}`, which {doubt}")
    return ProofStatus(trusts=tuple(d.qualified_name for d in trusted if d.ensures))


async def supports_of(
    verifier: Verifier, contract: Contract, sources: Sources
) -> tuple[list[Declaration], list[Declaration]]:
    """Return all else that its proof uses: what is trusted by design, and what has to be proved."""
    program, subject = contract.program, contract.declaration
    unnamed = always_assumed(program, await verifier.backend(program))
    starts = [subject, *(d for d in unnamed if d.ensures)]
    reached = reliance(program, starts, inclusive=True).declarations
    refined = {base for d in reached if d.body for base in analysis_of(program).inherited(d)}
    supports = [d for d in reached if d.body or not (d in refined or _promises_nothing(d))]
    trusted = [d for d in supports if is_trusted_by_design(d) or sources.is_excluded(d.file)]
    return trusted, [d for d in supports if d not in trusted and d != subject]


def _promises_nothing(declaration: Declaration) -> bool:
    return declaration.kind.is_callable and not declaration.ensures


def doubt_about(declaration: Declaration, run: Run) -> str:
    """Return why the declaration itself is not proved, as a sentence's end; empty if it is."""
    if declaration.kind.is_callable and declaration.body is None:
        return "is an axiom" if is_axiom(declaration) else "has no body"
    if escapes := escapes_of(declaration):
        return f"is not fully proved ({escapes[0].message})"
    if run.ending is RunStatus.REJECTED and run.errors:
        return f"is in a file that Dafny refuses ({run.errors[0]})"
    return _NOT_PROVED.get(run.outcome(declaration), "")
