"""Sort a report into what a reader needs, most urgent first. Text and Markdown share this order.

A green report is folded to ten lines: each entry gets one, and what finds no room is counted.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.findings import (
    Acceptance,
    Claim,
    ClaimStatus,
    Finding,
    Location,
    TargetStatus,
    Weight,
)
from lemmabot.report.entries import Entry, claim_status, entry_for
from lemmabot.report.model import Report
from lemmabot.report.steps import steps_of
from lemmabot.text import counted, some_of
from lemmabot.verdict import debt

GREEN_LINES = 10
HOW_TO_WRITE_A_REQUIREMENT = (
    "No requirements were found, so nothing was compared. To state one, write a comment such as "
    "`// Requirement: A larger order never costs less.` above a lemma, method or function."
)


@dataclass(frozen=True)
class Section:
    """Entries that ask for nothing."""

    title: str
    entries: Sequence[Entry]
    label: str = ""
    """Starts each entry's line in a green report. Without one, the section is never folded."""


@dataclass(frozen=True)
class Arranged:
    verified: str
    """What waits to be applied, as in "2 verified bodies and the verified repair"."""
    steps: Sequence[Entry]
    sections: Sequence[Section]
    debt: str
    """One line that counts it. Empty if there is none, or if a section lists it."""
    is_green: bool
    """There is nothing to do, so the report is folded."""


def arrange(report: Report) -> Arranged:
    steps, old = steps_of(report), debt(report.findings)
    return Arranged(
        _verified(report),
        steps,
        [section for section in _sections(report) if section.entries],
        f"Debt: {counted(len(old), 'problem')} that the base had too."
        if old and not report.lists_debt
        else "",
        is_green=not (steps or report.operations or report.breakdowns or report.is_verbose),
    )


def _verified(report: Report) -> str:
    kinds = [o.is_repair for o in report.operations if o.status is TargetStatus.VERIFIED]
    nouns = {False: ("body", "bodies"), True: ("repair", "repairs")}
    return " and ".join(
        f"the verified {one}" if count == 1 else f"{count} verified {many}"
        for is_repair, (one, many) in nouns.items()
        if (count := kinds.count(is_repair))
    )


def folded(sections: Sequence[Section], room: int) -> list[tuple[str, Entry]]:
    """Return labelled entries of one line each. Every section gets a line, the first ones more."""
    foldable = [section for section in sections if section.label]
    spare, lines = room - len(foldable), list[tuple[str, Entry]]()
    for section in foldable:
        extra = min(len(section.entries) - 1, max(spare, 0))
        spare -= extra
        shown = [_first_paragraph(entry) for entry in section.entries]
        if rest := shown[extra:] if len(shown) > extra + 1 else []:
            names = some_of([entry.name or entry.file for entry in rest], 3)
            shown[extra:] = [Entry(details=(f"{len(rest)}{' more' * bool(extra)}, on {names}.",))]
        lines += ((section.label, entry) for entry in shown)
    return lines


def leaves_something_out(sections: Sequence[Section], lines: Sequence[tuple[str, Entry]]) -> bool:
    return [e for s in sections if s.label for e in s.entries] != [entry for _, entry in lines]


def _first_paragraph(entry: Entry) -> Entry:
    return replace(entry, details=entry.details[:1], related=(), evidence="", diff="")


def _sections(report: Report) -> Iterator[Section]:
    notes = [f for f in report.findings if f.new and f.weight is Weight.NOTE]
    axioms = [] if report.can_accept else [f for f in notes if f.is_axiom]
    others = [f for f in notes if not f.good_news and (report.can_accept or not f.is_axiom)]
    unchecked = sorted(report.proofs.unchecked.items()) if report.proofs else []
    warnings = report.proofs.warnings if report.proofs else ()
    claims = [claim for claim in report.all_claims if claim.status is not ClaimStatus.DISPUTED]
    claims.sort(key=lambda claim: (not claim.notes, claim.status is ClaimStatus.CONFIRMED))

    def shown(entries: Iterable[Entry]) -> list[Entry]:
        """Drop the evidence, unless --verbose was given. A diff stays."""
        return [entry if report.is_verbose else replace(entry, evidence="") for entry in entries]

    yield Section("Good news", shown(entry_for(f) for f in notes if f.good_news), "Good news")
    yield Section("Accepted", [_accepted(*pair) for pair in report.in_force], "Accepted")
    yield Section("Notes", shown([*map(entry_for, others), *map(_warning, warnings)]), "Note")
    yield Section("Claims", shown(map(_claim, claims)), "Claim")
    yield Section("Not checked", [Entry("", p, 0, (why,)) for p, why in unchecked], "Not checked")
    yield Section("Axioms, trusted without proof", shown(map(entry_for, axioms)))
    if report.lists_debt:
        yield Section("Debt, which the base had too", [*map(entry_for, debt(report.findings))])


def _warning(place: Location) -> Entry:
    return Entry("", place.file, place.line, (f"Dafny warns: {place.message}",), place.column)


def _accepted(acceptance: Acceptance, subject: Finding | Claim) -> Entry:
    why = f"accepted by `{acceptance.by}`: {acceptance.reason}"
    if isinstance(subject, Claim):
        return Entry(subject.name, subject.file, subject.line, (why, subject.explanation))
    entry = entry_for(subject)
    return Entry(entry.name, entry.file, entry.line, (why, subject.message))


def _claim(claim: Claim) -> Entry:
    status = f"{claim_status(claim)}:"
    reason = claim.explanation if claim.status is ClaimStatus.UNCHECKED else ""
    said = " ".join(filter(None, [status, f"“{claim.requirement}”", reason, *claim.notes]))
    return Entry(claim.name, claim.file, claim.line, (said,), evidence=claim.evidence)
