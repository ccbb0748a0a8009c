"""Say why a candidate failed, in terms of the candidate alone.

No position in the person's file appears, so the words stay the same when that file's lines move:
a repair prompt still hits the cache, and a skeleton does not change.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, Note, lies_in
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.excerpts import excerpt
from lemmabot.gate import Admission, Status
from lemmabot.gate.verify import owner_of
from lemmabot.tactics import NearMiss
from lemmabot.text import printable
from lemmabot.workbench.verify import conjunct_at

MOST_COMPLAINTS = 10
_LONGEST_QUOTE = 400


@dataclass(frozen=True)
class Complaint:
    message: str
    line: int = 0
    """In the candidate; 0 for none."""
    code: str = ""
    clause: str = ""
    parts: tuple[str, ...] = ()
    """The conjuncts that Dafny blames, in the clause and in definitions, outermost first."""
    counterexample: str = ""

    @property
    def summary(self) -> str:
        subject = self.clause or self.code
        return f"{self.message.rstrip('.')}: {subject}" if subject else self.message


@dataclass(frozen=True)
class Miss:
    """A candidate that was not admitted."""

    code: str
    complaints: tuple[Complaint, ...]
    unmet: tuple[str, ...] = ()
    """Postconditions that failed, if they are all that failed."""
    refused: bool = False
    resolves: bool = True
    by_tactics: bool = False

    @property
    def errors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(complaint.summary for complaint in self.complaints))

    @property
    def has_a_failing_hint(self) -> bool:
        """An assertion or invariant fails. Often it is just wrong, and not needed."""
        said = (complaint.message for complaint in self.complaints)
        is_checked = self.resolves and not self.refused
        return is_checked and any("assertion" in each or "invariant" in each for each in said)

    @property
    def distance(self) -> tuple[bool, bool, bool, int]:
        """Smaller is nearer to a proof. A tactic's guess has few errors because it says little."""
        return self.refused, not self.resolves, self.by_tactics, len(self.complaints)

    @property
    def numbered_code(self) -> str:
        lines = enumerate(self.code.split("\n"), start=1)
        return "\n".join(f"{number:3} | {line}".rstrip() for number, line in lines)


def refused(code: str, reasons: Iterable[str]) -> Miss:
    return Miss(code, tuple(map(Complaint, reasons))[:MOST_COMPLAINTS], refused=True)


def tactics_miss(near: NearMiss, target: Declaration) -> Miss:
    """Describe the tactics' best try, with the target's own clause for each line that failed."""
    failed = [
        clause
        for clause in target.ensures
        if any(excerpt(target, clause.span).split("\n")[0] in line for line in near.unmet)
    ]
    vague = [error for error in near.errors if failed and "postcondition" in error]
    others = [Complaint(error) for error in near.errors if error not in vague]
    return Miss(
        code=near.body if near.body.strip("{} \n") else "",
        complaints=(*(Complaint(vague[0], clause=c.text) for c in failed if vague), *others),
        unmet=() if others else tuple(clause.expression for clause in failed),
        by_tactics=True,
    )


def explain(admission: Admission, helpers: Iterable[Declaration] = (), reply: str = "") -> Miss:
    """Say why the gate did not admit an answer. `helpers` are its own, as the gate saw them."""
    if admission.status is Status.REFUSED:
        return refused(reply, admission.reasons)
    target = admission.target
    pieces = [target, *helpers]
    complaints = [_complaint(found, admission.program, pieces) for found in admission.diagnostics]
    postconditions = {clause.text: clause.expression for clause in target.ensures}
    only_postconditions = all(complaint.clause in postconditions for complaint in complaints)
    unmet = (postconditions[c.clause] for c in complaints) if only_postconditions else ()
    return Miss(
        code="\n\n".join(map(excerpt, pieces)),
        complaints=tuple(complaints or map(Complaint, admission.reasons))[:MOST_COMPLAINTS],
        unmet=tuple(dict.fromkeys(unmet)),
        resolves=admission.is_well_formed,
    )


def explain_warnings(admission: Admission, helpers: Iterable[Declaration]) -> Miss | None:
    """Describe Dafny's warnings as errors. Return None if all are about the person's contract."""
    target = admission.target
    own = tuple(
        replace(warning, message=f"Warning, which fails the build: {warning.message}")
        for warning in admission.warnings
        if not target.header.covers(warning.offset_in(target.source))
    )
    return explain(replace(admission, diagnostics=own), helpers) if own else None


def _complaint(found: Diagnostic, program: Program, pieces: Sequence[Declaration]) -> Complaint:
    line = _line_in(found, pieces)
    code = _quote(found, program)
    quoted = [text for note in found.related for text in _blamed(note, program)]
    clause, *parts = [text for text in dict.fromkeys(quoted) if text and text != code] or [""]
    if not clause and code.startswith(("invariant", "ensures")):
        clause, code = code, ""
    return Complaint(
        message=found.message if line else _elsewhere(found, program),
        line=line,
        code=code if code.strip("{} ") else "",
        clause=clause,
        parts=tuple(parts),
        counterexample=found.counterexample.strip()[:_LONGEST_QUOTE],
    )


def _line_in(place: Note, pieces: Sequence[Declaration]) -> int:
    lines_before = 0
    for piece in pieces:
        first, last = (piece.source.line_of(offset) for offset in piece.span)
        if lies_in(place, piece):
            return lines_before + place.line - first + 1
        lines_before += last - first + 2
    return 0


def _elsewhere(found: Diagnostic, program: Program) -> str:
    owner = owner_of(found, program)
    return f"in {owner.qualified_name}: {found.message}" if owner else found.message


def _blamed(place: Note, program: Program) -> list[str]:
    """Return the clause at a place and the conjunct in it; in a definition, that conjunct alone."""
    source, whole = program.files.get(place.file), _quote(place, program)
    conjunct = conjunct_at(source, place) if source else ""
    part = printable(" ".join(conjunct.split()))[:_LONGEST_QUOTE]
    is_clause = whole.startswith(("requires", "ensures", "invariant"))
    return [whole, part] if is_clause else [part or whole]


def _quote(place: Note, program: Program) -> str:
    """Return the whole clause at a place, or else its line."""
    source, owner = program.files.get(place.file), owner_of(place, program)
    if source is None:
        return ""
    for clause in owner.clauses if owner else ():
        if clause.span.covers(place.offset_in(source)):
            return clause.text
    return printable(source.line_text(place.line).strip())[:_LONGEST_QUOTE]
