"""Turn a run of Dafny into findings, and tell new failures from those that the base had."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lemmabot.dafny.declarations import Declaration
from lemmabot.dafny.escapes import EscapeKind, escapes_of
from lemmabot.dafny.lexer import scan
from lemmabot.dafny.program import Program
from lemmabot.dafny.run import Diagnostic, Ending, Note, Outcome, Run, Severity
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.canonical import words
from lemmabot.proofs.history import History

# Dafny stops at five errors in a declaration, so a sixth could be hiding.
_ERROR_LIMIT = 5
_GIVING_UP_ADVICE = "That refutes nothing. Add proof steps, or raise the project's limit."


@dataclass(frozen=True)
class Failure:
    finding: Finding
    declaration: Declaration | None
    likeness: str
    """The same for the same failure on another line, or in another commit."""


def failures_in(program: Program, run: Run) -> list[Failure]:
    found = [_diagnosed(program, error) for error in run.errors]
    if run.ending is Ending.STOPPED:
        message = f"Undecided: Dafny was stopped before it finished. {_GIVING_UP_ADVICE}"
        return [_silent(program, None, Kind.UNDECIDED, message)]
    if run.ending is Ending.FINISHED:
        found += _without_evidence(program, run, {failure.declaration for failure in found})
    return found


def mark_debt(
    failures: list[Failure], run: Run, on_base: dict[Program, list[Failure]], history: History
) -> list[Finding]:
    """`on_base` has the failures of each base file that these declarations come from."""
    earlier = [failure for failed in on_base.values() for failure in failed]
    unmatched = Counter((_owner(f.declaration), f.likeness) for f in earlier)
    counts = Counter(failure.declaration for failure in failures)
    findings = []
    for failure in failures:
        declaration = failure.declaration
        before = history.earlier.get(declaration) if declaration else None
        key = (_owner(before.declaration if before else declaration), failure.likeness)
        is_old = unmatched[key] > 0
        unmatched[key] -= 1
        if declaration in history.subjects and run.ending is Ending.FINISHED:
            assert declaration is not None
            then = [f for f in earlier if before and f.declaration == before.declaration]
            is_old = _is_debt(failure, is_old, then, counts[declaration], history)
        findings.append(replace(failure.finding, new=not is_old))
    return findings


def hidden_by_debt(program: Program, findings: list[Finding]) -> Finding:
    """An old error that stops Dafny must not wave a change through unverified."""
    first = findings[0]
    message = (
        f"The change to this file is not verified: an older problem at `{first.file}:{first.line}` "
        "stops Dafny. Fix that first."
    )
    return _silent(program, None, Kind.UNDECIDED, message).finding


def _is_debt(
    failure: Failure, has_twin: bool, earlier: list[Failure], count: int, history: History
) -> bool:
    declaration = failure.declaration
    assert declaration is not None
    if not earlier:
        return False
    is_undecided = any(f.finding.kind is Kind.UNDECIDED for f in (failure, *earlier))
    if not history.is_edited(declaration):
        return has_twin or is_undecided
    # Dafny assumes what failed and goes on, so an old failure can cover for a new promise.
    same_contract = history.earlier[declaration].form == history.subjects[declaration].form
    return has_twin and same_contract and not is_undecided and count < _ERROR_LIMIT


def _owner(declaration: Declaration | None) -> str:
    return declaration.qualified_name if declaration else ""


def _diagnosed(program: Program, error: Diagnostic) -> Failure:
    declaration = _declaration_at(program, error)
    gave_up = error.severity is Severity.GAVE_UP
    kind = Kind.UNDECIDED if gave_up else Kind.ERROR
    said = error.message.rstrip(". ") or "Dafny reports an error"
    message = (
        f"Undecided: {said}. {_GIVING_UP_ADVICE}" if gave_up else f"{said[0].upper()}{said[1:]}."
    )
    places = [_line(program, place) for place in (error, *error.related)]
    shown = [] if gave_up else [line for line in dict.fromkeys(places) if line.strip("{} ")]
    # The first place of a postcondition's error is only a brace or a `return`.
    telling = places[1:] if "postcondition" in said and places[1:] else places
    likeness = "undecided" if gave_up else " ".join([said, *(words(scan(t)[0]) for t in telling)])
    name = _owner(declaration)
    finding = Finding(
        stable_id(kind, error.file, name, likeness),
        kind,
        Weight.BLOCKS,
        name,
        error.file,
        error.line,
        message,
        "\n".join(shown),
    )
    return Failure(finding, declaration, likeness)


def _without_evidence(
    program: Program, run: Run, reported: set[Declaration | None]
) -> Iterator[Failure]:
    """What Dafny neither proved nor complained of."""
    for declaration in program.outline.declarations:
        outcome = run.outcome(declaration)
        is_leaf = declaration.kind.is_callable or declaration.qualified_name in run.rows
        if outcome.holds or declaration in reported or not is_leaf:
            continue
        if outcome is not Outcome.NOT_CHECKED:
            kind = Kind.ERROR if outcome is Outcome.FAILED else Kind.UNDECIDED
            if not reported:
                yield _silent(
                    program, declaration, kind, "Dafny did not prove this, and named no line."
                )
        elif declaration.body and not _opts_out(declaration):
            message = (
                "Undecided: Dafny gave no evidence that it checked this. "
                "Remove whatever makes it skip declarations, such as `{:only}`."
            )
            yield _silent(program, declaration, Kind.UNDECIDED, message)
    unplaced = [n for n, row in run.rows.items() if not row.outcome.holds and not program.get(n)]
    if unplaced and not reported:
        message = f"Dafny did not prove {', '.join(f'`{n}`' for n in unplaced)}, and named no line."
        yield _silent(program, None, Kind.UNDECIDED, message)


def _opts_out(declaration: Declaration) -> bool:
    """Such a mark is reported as an assumption, which a maintainer can accept."""
    marks = (escape for escape in escapes_of(declaration) if escape.kind is EscapeKind.UNCHECKED)
    return any(escape.mark in ("verify", "ignore", "inline") for escape in marks)


def _silent(program: Program, declaration: Declaration | None, kind: Kind, message: str) -> Failure:
    name, line = _owner(declaration), declaration.line if declaration else 1
    identity = stable_id(kind, program.path, name, message)
    finding = Finding(identity, kind, Weight.BLOCKS, name, program.path, line, message)
    return Failure(finding, declaration, message)


def _declaration_at(program: Program, place: Note) -> Declaration | None:
    found = program.outlines.get(place.file)
    if found is None:
        return None
    return found.declaration_at(found.source.line_span(place.line).start + place.column)


def _line(program: Program, place: Note) -> str:
    source = program.files.get(place.file)
    return source.line_text(place.line).strip()[:300] if source else ""
