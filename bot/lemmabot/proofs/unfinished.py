"""Find declarations that have no real body. Dafny passes most of them without a word."""

from collections.abc import Sequence
from dataclasses import replace

from lemmabot.analysis.bodiless import is_abstract, is_marked_as_trusted, is_open_in_abstract_module
from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.history import History
from lemmabot.analysis.unfinished import UnfinishedReason, gap_of, inherits_body
from lemmabot.dafny.project.spelling import refines
from lemmabot.dafny.run.result import ProofOutcome, Run
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.findings import Finding, Kind
from lemmabot.proofs.findings import blocker


def unfinished_in(
    declarations: Sequence[Declaration], run: Run, markers: Sequence[str], history: History
) -> dict[Declaration, Finding]:
    """Return a finding for each unfinished declaration, and each module that leaves one open."""
    found: dict[Declaration, Finding] = {}
    for declaration in declarations:
        subject, before = history.subjects[declaration], history.earlier.get(declaration)
        gap = _gap(subject, markers)
        is_lemma = declaration.kind is DeclarationKind.LEMMA
        is_proved = run.outcome(declaration) is ProofOutcome.PROVED
        if gap is UnfinishedReason.MARKER and is_lemma and (is_proved or run.skipped(declaration)):
            continue  # the empty proof may be a proof
        if gap:
            is_debt = before and _gap(before, markers) and history.promises_no_more(declaration)
            message = f"It has {gap}, so nothing about it is proved. Write it, or synthesize it."
        elif left_open := _left_open(subject):
            is_debt = before and set(left_open) <= set(_left_open(before))
            names = ", ".join(f"`{name}`" for name in left_open)
            message = f"It gives no body to {names}, which it inherits. Write each here."
        else:
            continue
        finding = blocker(declaration, Kind.UNFINISHED, message)
        found[declaration] = replace(finding, new=not is_debt)
    return found


def _gap(subject: ComparableContract, markers: Sequence[str]) -> UnfinishedReason | None:
    """Return how it is unfinished. An empty body is not: if it fails, Dafny reports that."""
    gap = gap_of(subject.declaration, markers)
    if gap is UnfinishedReason.EMPTY or inherits_body(subject.program, subject.declaration):
        return None
    return gap


def _left_open(subject: ComparableContract) -> list[str]:
    """Return the members that a concrete module inherits from abstract ones with no proof."""
    module, table = subject.declaration, subject.analysis.symbols
    if not refines(module) or is_abstract(module):
        return []
    return sorted(
        member.qualified_name.removeprefix(f"{module.qualified_name}.")
        for member in table.contents(module.qualified_name)
        if any(map(is_open_in_abstract_module, versions := table.versions(member)))
        if not any(v.body or is_marked_as_trusted(v) or not is_abstract(v) for v in versions)
    )
