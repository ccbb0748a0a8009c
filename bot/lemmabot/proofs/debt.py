"""Tell new failures from debt, which is only what the change left alone.

Dafny assumes whatever failed and goes on, and stops after five errors, so an old error can hide a
new one. A failing proof is therefore debt only while it asks the solver what it asked on the base.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.history import History
from lemmabot.dafny.run.result import Run
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.failures import ProofFailure
from lemmabot.proofs.findings import about

_STILL_FAILING = (
    "It did not verify on the base either. But the change alters what has to be proved, "
    "so the old error may hide a new one."
)


@dataclass(frozen=True)
class BaseRun:
    """What Dafny said of the base."""

    run: Run
    failures: Sequence[ProofFailure]


def judge_proof(
    failures: Sequence[ProofFailure], run: Run, base: BaseRun | None, history: History
) -> list[Finding]:
    """Return the findings for the errors of one declaration."""
    findings, declaration = [each.finding for each in failures], failures[0].declaration
    if base is None or declaration is None or declaration not in history.earlier:
        return findings
    before, name = history.earlier[declaration], findings[0].name
    old_name = before.symbol.qualified_name + name.removeprefix(declaration.qualified_name)
    if not any(f.finding.name == old_name and not f.is_warning for f in base.failures):
        return findings
    then, now = _queries(base.run, old_name), _queries(run, name)
    if not (then and now):
        then, now = (before.proof_text_key,), (history.subjects[declaration].proof_text_key,)
    if then == now:
        return [replace(finding, new=False) for finding in findings]
    return [_still_failing(findings, now)]


def judge_messages(
    failures: Sequence[ProofFailure], on_base: Sequence[ProofFailure], history: History
) -> list[Finding]:
    """Return the findings for parse errors, type errors or warnings. Those that match are debt."""
    unmatched = Counter((failure.finding.name, failure.likeness) for failure in on_base)
    findings = []
    for failure in failures:
        before = history.earlier.get(failure.declaration) if failure.declaration else None
        name = before.declaration.qualified_name if before else failure.finding.name
        findings.append(replace(failure.finding, new=unmatched[name, failure.likeness] <= 0))
        unmatched[name, failure.likeness] -= 1
    return findings


def restated_debt(unfinished: dict[Declaration, Finding], history: History) -> Iterator[Finding]:
    """Yield the old unfinished contracts whose definitions changed. Callers take them as true."""
    message = (
        "The base left it unproved, and a definition beneath its contract has changed. "
        "Its callers now take the new statement on trust."
    )
    for d, finding in unfinished.items():
        if not finding.new and history.subjects[d].form.ensures and history.has_new_foundation(d):
            meaning = (d.name, history.subjects[d].meaning)
            yield about(d, Kind.ASSUMPTION, Weight.NEEDS_ACCEPTING, message, meaning)


def _queries(run: Run, name: str) -> tuple[str, ...]:
    return run.rows[name].queries if name in run.rows else ()


def _still_failing(errors: Sequence[Finding], queries: Sequence[str]) -> Finding:
    """Return one finding for all the errors. Its acceptance lapses when the queries change."""
    first, *others = errors
    further = (each.location for each in others)
    return replace(
        first,
        id=stable_id("still failing", first.name, queries),
        weight=Weight.NEEDS_ACCEPTING,
        message=f"{first.message} {_STILL_FAILING}",
        evidence="\n".join(dict.fromkeys(filter(None, (error.evidence for error in errors)))),
        related=(*first.related, *further),
    )
