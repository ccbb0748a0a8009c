"""One item of a report. The terminal and Markdown only differ in how they print it."""

from dataclasses import dataclass

from lemmabot.findings import AtFault, Basis, Claim, ClaimStatus, Finding, Location
from lemmabot.report.diffs import has_diff, with_carets
from lemmabot.text import some_of


@dataclass(frozen=True)
class Fix:
    """Dafny text that a person can paste in."""

    how_to_apply: str
    text: str


@dataclass(frozen=True)
class Entry:
    """All of its text is plain and untrusted."""

    name: str = ""
    file: str = ""
    line: int = 0
    details: tuple[str, ...] = ()
    """Paragraphs. A green report has room for the first only."""
    column: int | None = None
    related: tuple[Location, ...] = ()
    evidence: str = ""
    diff: str = ""
    verb: str = ""
    """What a person has to do, as in "Fix". The name follows it."""
    accept: str = ""
    """The command that lets it stand, where there is one."""
    has_skeleton: bool = False
    fix: Fix | None = None

    @property
    def unnamed_object(self) -> str:
        """What follows the verb when there is no name."""
        return "this file" if self.file and self.verb else ""


def entry_for(finding: Finding) -> Entry:
    is_diff = has_diff(finding)
    return Entry(
        some_of(finding.removed, 3).replace("`", "") or finding.name,
        finding.file,
        0 if finding.removed else finding.line,
        (finding.message,),
        finding.column,
        finding.related,
        evidence="" if is_diff else finding.evidence,
        diff=with_carets(finding.evidence) if is_diff else "",
    )


def place(file: str, line: int, column: int | None = None) -> str:
    """Write `file:line:column` for an editor, which counts columns from 1 and not Dafny's 0."""
    numbers = [line, *([] if column is None else [column + 1])] if line else []
    return ":".join([file, *map(str, numbers)])


def related_lines(related: tuple[Location, ...]) -> list[str]:
    return [f"{place(each.file, each.line, each.column)}: {each.message}" for each in related]


def claim_status(claim: Claim) -> str:
    """Return the status, and whether Dafny proved it or a model judged it."""
    status = f"{claim.status} as {claim.kind}" if claim.kind else str(claim.status)
    if claim.basis is None or claim.status is ClaimStatus.UNCHECKED:
        return status
    basis = "proved by Dafny" if claim.basis is Basis.PROVED else "a model's reading"
    return f"{status} ({basis})"


def whose_fault(claim: Claim) -> str:
    if claim.at_fault is not AtFault.TEXT:
        return ""
    corrected = (
        f' It could say: "{claim.corrected_requirement}"' if claim.corrected_requirement else ""
    )
    return f"The requirement's text seems to be at fault, and the contract right.{corrected}"


def fix_for(claim: Claim) -> Fix | None:
    """Return the suggested contract, with the lines that it replaces."""
    if (suggestion := claim.suggestion) is None:
        return None
    first, last = suggestion.first_line, suggestion.last_line
    lines = f"line {first}" if first == last else f"lines {first} to {last}"
    where = f"Put it in place of {lines} of `{suggestion.file}`:"
    return Fix(f"This contract says the requirement, and verifies. {where}", suggestion.text)
