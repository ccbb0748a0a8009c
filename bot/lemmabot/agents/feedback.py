"""Word the proofs check's findings for an agent, which can mend them and can accept none."""

from collections.abc import Iterator, Sequence

from lemmabot.findings import Breakage, Finding, Weight
from lemmabot.report.escape import clip, harmless, single_line
from lemmabot.text import some_of
from lemmabot.verdict import awaiting_acceptance, blocking

ASK_YOUR_USER = (
    "Undo these, or prove what they assume. You cannot accept them: if one is needed or was "
    "asked for, leave it and ask your user"
)
_MOST_SHOWN, _MOST_EVIDENCE_LINES, _LONGEST_LINE = 6, 4, 240


def open_findings(findings: Sequence[Finding]) -> list[Finding]:
    """Return what keeps the check from passing when no acceptance counts."""
    return [*blocking(findings), *awaiting_acceptance(findings, frozenset())]


def what_to_do(findings: Sequence[Finding]) -> str:
    """Return a short list under each instruction. Hosts cut text at 10,000 characters."""
    groups = {
        "Fix these, with no `assume` and no weaker contract": Weight.BLOCKS,
        ASK_YOUR_USER: Weight.NEEDS_ACCEPTING,
    }
    lists = {title: [f for f in findings if f.weight is weight] for title, weight in groups.items()}
    return "\n".join(
        f"{title}:\n{clip(listed(found, with_evidence=True), 4500)}"
        for title, found in lists.items()
        if found
    )


def listed(findings: Sequence[Finding], *, with_evidence: bool = False) -> str:
    lines = [line for each in findings[:_MOST_SHOWN] for line in _lines(each, with_evidence)]
    if len(findings) > _MOST_SHOWN:
        lines.append(f"- and {len(findings) - _MOST_SHOWN} more")
    return "\n".join(lines)


def _lines(finding: Finding, with_evidence: bool) -> Iterator[str]:
    place = " ".join(filter(None, [f"{finding.file}:{finding.line}", finding.name]))
    yield clip(single_line(f"- {place}: {finding.message}"), 2 * _LONGEST_LINE)
    if not with_evidence:
        return
    evidence = harmless(finding.evidence).splitlines()[:_MOST_EVIDENCE_LINES]
    yield from (clip(f"    | {line}", _LONGEST_LINE) for line in evidence)
    breakage = finding.breakage or Breakage(())
    if breakage.edits:
        yield "  " + single_line(f"It verified before the edit to {some_of(breakage.edits)}.")
    if breakage.counterexample:
        values = ", ".join(f"{name} = {value}" for name, value in breakage.counterexample)
        yield "  " + clip(single_line(f"It is now false for {values}."), _LONGEST_LINE)
