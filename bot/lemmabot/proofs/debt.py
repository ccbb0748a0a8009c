"""Tell new failures from those that the base had, without letting an old one cover for a new claim.

Dafny assumes whatever failed and goes on. So a failure is debt only while the contract above it
stays what it was.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lemmabot.analysis.history import History
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Run, RunStatus
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.failures import ProofFailure, unplaced_failure

# Dafny stops at five errors in a declaration, so a sixth could be hiding.
_ERROR_LIMIT = 5


def mark_debt(
    failures: Sequence[ProofFailure], run: Run, on_base: Sequence[ProofFailure], history: History
) -> list[Finding]:
    unmatched = Counter((failure.finding.name, failure.likeness) for failure in on_base)
    counts = Counter(failure.declaration for failure in failures if not failure.is_warning)
    findings = []
    for failure in failures:
        declaration = failure.declaration
        before = history.earlier.get(declaration) if declaration else None
        name = before.declaration.qualified_name if before else failure.finding.name
        is_old = unmatched[name, failure.likeness] > 0
        unmatched[name, failure.likeness] -= 1
        is_of_proof = run.ending is RunStatus.FINISHED and not failure.is_warning
        if declaration and declaration in history.subjects and is_of_proof:
            unproved = (f for f in on_base if not f.is_warning)
            then = [f for f in unproved if before and f.declaration == before.declaration]
            is_undecided = any(f.finding.kind is Kind.UNDECIDED for f in (failure, *then))
            if not then or not history.is_edited(declaration):
                is_old = bool(then) and (is_old or is_undecided)
            else:
                is_old &= not is_undecided and counts[declaration] < _ERROR_LIMIT
                is_old &= history.promises_no_more(declaration)
        findings.append(replace(failure.finding, new=not is_old))
    return findings


def hidden_by_debt(program: Program, debt: Sequence[Finding], history: History) -> list[Finding]:
    """Report changes that went unverified because an existing error stopped Dafny."""
    if not any(map(history.is_edited, program.outline.declarations)):
        return []
    place = f" at `{debt[0].file}:{debt[0].line}`" if debt else ""
    message = (
        f"The change to this file is not verified: an older problem{place} stops Dafny. "
        "Fix that first."
    )
    return [unplaced_failure(program, None, Kind.UNDECIDED, message).finding]


def restated_debt(findings: Sequence[Finding], history: History) -> list[Finding]:
    """Callers take an unproved contract as true, and an edit beneath can make it say anything."""
    unproved = {(f.file, f.name) for f in findings if f.weight is Weight.BLOCKS and not f.new}
    message = (
        "The base left it unproved, and a definition beneath its contract has changed. "
        "Its callers now take the new statement on trust."
    )
    return [
        Finding(
            stable_id(Kind.ASSUMPTION, d.name, history.subjects[d].meaning),
            Kind.ASSUMPTION,
            Weight.NEEDS_ACCEPTING,
            d.qualified_name,
            d.file,
            d.line,
            message,
        )
        for d in _among(history, unproved)
        if history.subjects[d].form.ensures and history.has_new_foundation(d)
    ]


def _among(history: History, places: set[tuple[str, str]]) -> Iterator[Declaration]:
    return (d for d in history.earlier if (d.file, d.qualified_name) in places)
