"""Turn a run of Dafny into findings: what it refused, and what it passed over in silence."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.assumptions import escapes_of
from lemmabot.analysis.fingerprints import fingerprints
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, Note, ProofOutcome, Run, RunStatus, Severity
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import one_line
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.text import some_of

_GIVING_UP_ADVICE = "That refutes nothing. Add proof steps, or raise the project's limit."
_BOUNDARIES = frozenset(
    (";", "{", "}", "requires", "ensures", "invariant", "decreases", "modifies", "reads")
)
_ANCHOR_TOKENS = 40


@dataclass(frozen=True)
class ProofFailure:
    finding: Finding
    declaration: Declaration | None
    likeness: str
    """The same for the same failure on another line, in another layout, or in another commit."""
    is_warning: bool = False


def failures_in(program: Program, run: Run, files: Collection[str]) -> list[ProofFailure]:
    """Return what went wrong in a run that was to verify `files`."""
    if run.ending is RunStatus.STOPPED:
        message = f"Undecided: Dafny was stopped before it finished. {_GIVING_UP_ADVICE}"
        return [unplaced_failure(program, None, Kind.UNDECIDED, message)]
    found = [_diagnosed(program, error) for error in run.errors]
    if run.ending is RunStatus.FINISHED:
        places = (place for error in run.errors for place in (error, *error.related))
        blamed = [d for place in places if (d := _declaration_at(program, place))]
        found += _without_evidence(program, run, files, blamed)
    if refuses_warnings(program.options):
        own = (warning for warning in run.warnings if warning.file in files)
        found += (_refused_warning(program, warning) for warning in own)
    return found


def unplaced_failure(
    program: Program, declaration: Declaration | None, kind: Kind, message: str
) -> ProofFailure:
    """One for which Dafny named no line."""
    name, line = (declaration.qualified_name, declaration.line) if declaration else ("", 1)
    file = declaration.file if declaration else program.path
    finding = Finding(
        stable_id(kind, file, name, message), kind, Weight.BLOCKS, name, file, line, message
    )
    return ProofFailure(finding, declaration, message)


def _diagnosed(program: Program, error: Diagnostic) -> ProofFailure:
    declaration = _declaration_at(program, error)
    gave_up = error.severity is Severity.GAVE_UP
    kind = Kind.UNDECIDED if gave_up else Kind.ERROR
    said = error.message.rstrip(". ") or "Dafny reports an error"
    message = (
        f"Undecided: {said}. {_GIVING_UP_ADVICE}" if gave_up else f"{said[0].upper()}{said[1:]}."
    )
    places = (error, *error.related)
    lines = dict.fromkeys(_line(program, place) for place in places)
    shown = "" if gave_up else "\n".join(line for line in lines if line.strip("{} "))
    # The first place of a postcondition's error is only a brace or a `return`.
    telling = error.related if "postcondition" in said and error.related else places
    anchors = (_anchor(program, place) for place in telling)
    likeness = "undecided" if gave_up else " ".join([said, *anchors])
    name = declaration.qualified_name if declaration else ""
    identity = stable_id(kind, error.file, name, likeness)
    finding = Finding(identity, kind, Weight.BLOCKS, name, error.file, error.line, message, shown)
    return ProofFailure(finding, declaration, likeness)


def _refused_warning(program: Program, warning: Diagnostic) -> ProofFailure:
    failure = _diagnosed(program, warning)
    message = f"{failure.finding.message} The project's options make this warning an error."
    return replace(failure, finding=replace(failure.finding, message=message), is_warning=True)


def _without_evidence(
    program: Program, run: Run, files: Collection[str], blamed: Sequence[Declaration]
) -> Iterator[ProofFailure]:
    """What Dafny neither proved nor complained of."""
    # The error of an inherited or overriding member can lie in the one of the same name above it.
    names = {declaration.name for declaration in blamed}
    own = [d for path in files if path in run.inputs for d in program.outlines[path].declarations]
    marked = {d.file for d in own if d.attribute("only") or d.attribute("verifyonly")}
    for declaration in own:
        if run.only is not None and declaration.qualified_name not in run.only:
            continue
        outcome, name = run.outcome(declaration), declaration.qualified_name
        if declaration.kind in (DeclarationKind.MODULE, DeclarationKind.IMPORT):
            continue
        if outcome in (ProofOutcome.FAILED, ProofOutcome.UNDECIDED):
            if declaration.name not in names and name in run.rows:
                kind = Kind.ERROR if outcome is ProofOutcome.FAILED else Kind.UNDECIDED
                message = "Dafny did not prove this, and named no line."
                yield unplaced_failure(program, declaration, kind, message)
        elif declaration.kind.is_callable and declaration.body:
            is_skipped = outcome is ProofOutcome.NOT_CHECKED or (
                declaration.file in marked and name not in run.rows
            )
            if is_skipped and not _opts_out(declaration):
                message = (
                    "Undecided: Dafny gave no evidence that it checked this. "
                    "Remove whatever makes it skip declarations, such as `{:only}`."
                )
                yield unplaced_failure(program, declaration, Kind.UNDECIDED, message)
    declared = {declaration.qualified_name for declaration in own}
    if others := [
        name
        for name, row in run.rows.items()
        if not row.outcome.holds and name not in declared and name.rpartition(".")[2] not in names
    ]:
        message = f"Dafny did not prove {some_of(sorted(others), len(others))}."
        yield unplaced_failure(program, None, Kind.UNDECIDED, message)


def _opts_out(declaration: Declaration) -> bool:
    """Such a mark is reported as an assumption, which a maintainer can accept."""
    owners = (declaration, *declaration.enclosing())
    marks = {escape.mark for owner in owners for escape in escapes_of(owner)}
    return not marks.isdisjoint(("verify", "ignore", "inline"))


def _declaration_at(program: Program, place: Note) -> Declaration | None:
    found = program.outlines.get(place.file)
    if found is None:
        return None
    return found.declaration_at(found.source.line_span(place.line).start + place.column)


def _anchor(program: Program, place: Note) -> str:
    """The clause or statement at a place."""
    found = program.outlines.get(place.file)
    if found is None:
        return ""
    tokens, offset = found.tokens, found.source.line_span(place.line).start + place.column
    first = last = at = bisect_left(tokens, offset, key=lambda token: token.start)
    while first > max(at - _ANCHOR_TOKENS, 0) and tokens[first - 1].text not in _BOUNDARIES:
        first -= 1
    last += 1
    while last < min(at + _ANCHOR_TOKENS, len(tokens)) and tokens[last].text not in _BOUNDARIES:
        last += 1
    around = found.declaration_at(offset)
    near = [t for t in tokens[first:last] if around is None or around.span.covers(t.start)]
    return fingerprints(program).text(Symbol.of(around), near) if around else one_line(near)


def _line(program: Program, place: Note) -> str:
    source = program.files.get(place.file)
    return source.line_text(place.line).strip()[:300] if source else ""
