"""Turn a run of Dafny into findings: what it refused, and what it passed over in silence."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.trust import switches_verification_off
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, Note, ProofOutcome, Run, RunStatus, Severity
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import Token, one_line
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.text import capitalised

_GIVING_UP_ADVICE = "That refutes nothing. Add proof steps, or raise the project's limit."
_BOUNDARIES = frozenset(
    (";", "{", "}", "requires", "ensures", "invariant", "decreases", "modifies", "reads")
)
_ANCHOR_TOKENS = 40


@dataclass(frozen=True)
class ProofFailure:
    finding: Finding
    """It has the name that Dafny's log gives to what failed."""
    declaration: Declaration | None
    """For a member that is only inherited, the module or class that inherits it."""
    likeness: str
    """The same for the same message on another line, in another layout, or in another commit."""

    @property
    def is_warning(self) -> bool:
        return self.finding.is_warning


def failures_in(program: Program, run: Run, files: Collection[str]) -> list[ProofFailure]:
    """Return what went wrong in a run that was to verify `files`."""
    if run.ending is RunStatus.STOPPED:
        message = f"Undecided: Dafny was stopped before it finished. {_GIVING_UP_ADVICE}"
        return [unplaced_failure(program.path, None, Kind.UNDECIDED, message)]
    failed = [name for name, row in run.rows.items() if not row.outcome.holds]
    found = [
        _diagnosed(program, error, name)
        for error in run.errors
        for name in _names_at_fault(program, error, failed)
    ]
    if run.ending is RunStatus.FINISHED:
        explained = {failure.finding.name for failure in found}
        found += (_unexplained(program, run, name) for name in failed if name not in explained)
        found += _passed_over(program, run, files)
    if refuses_warnings(program.options):
        own = (warning for warning in run.warnings if warning.file in files)
        found += (_refused_warning(program, warning) for warning in own)
    return found


def unplaced_failure(
    file: str, declaration: Declaration | None, kind: Kind, message: str, name: str = ""
) -> ProofFailure:
    """Return a failure for which Dafny named no line."""
    if declaration:
        file, name = declaration.file, name or declaration.qualified_name
    line = declaration.line if declaration else 1
    identity = stable_id(kind, file, name, message)
    finding = Finding(identity, kind, Weight.BLOCKS, name, file, line, message)
    return ProofFailure(finding, declaration, message)


def _names_at_fault(program: Program, error: Diagnostic, failed: Sequence[str]) -> list[str]:
    """Return whose proof an error belongs to. An inherited body lies in another declaration."""
    around = [_declaration_at(program, place) for place in (error, *error.related)]
    if around[0] is None:
        return [""]
    own = around[0].qualified_name
    namesakes = [name for name in failed if name.rpartition(".")[2] == around[0].name]
    modules = [d.qualified_name for d in around[1:] if d and d.kind is DeclarationKind.MODULE]
    heirs = [name for name in namesakes if any(name.startswith(f"{m}.") for m in modules)]
    if heirs or own in failed:
        return heirs or [own]
    related = [d.qualified_name for d in around if d and d.qualified_name in failed]
    return related[:1] or namesakes or [own]


def _diagnosed(program: Program, error: Diagnostic, name: str) -> ProofFailure:
    around = _declaration_at(program, error)
    declaration = around if around and around.qualified_name == name else program.nearest(name)
    gave_up = error.severity is Severity.GAVE_UP
    kind = Kind.UNDECIDED if gave_up else Kind.ERROR
    said = error.message.rstrip(". ") or "Dafny reports an error"
    message = f"Undecided: {said}. {_GIVING_UP_ADVICE}" if gave_up else f"{capitalised(said)}."
    places = (error, *error.related)
    lines = dict.fromkeys(_line(program, place) for place in places)
    shown = "" if gave_up else "\n".join(line for line in lines if line.strip("{} "))
    # The first place of a postcondition's error is only a brace or a `return`.
    telling = error.related if "postcondition" in said and error.related else places
    anchors = (_anchor(program, place) for place in telling)
    likeness = "undecided" if gave_up else " ".join([said, *anchors])
    finding = Finding(
        stable_id(kind, error.file, name, likeness),
        kind,
        Weight.BLOCKS,
        name,
        error.file,
        error.line,
        message,
        shown,
        column=error.column,
        related=error.locations[1:],
    )
    return ProofFailure(finding, declaration, likeness)


def _refused_warning(program: Program, warning: Diagnostic) -> ProofFailure:
    around = _declaration_at(program, warning)
    failure = _diagnosed(program, warning, around.qualified_name if around else "")
    message = f"{failure.finding.message} The project's options make this warning an error."
    return replace(failure, finding=replace(failure.finding, message=message, is_warning=True))


def _unexplained(program: Program, run: Run, name: str) -> ProofFailure:
    kind = Kind.ERROR if run.rows[name].outcome is ProofOutcome.FAILED else Kind.UNDECIDED
    message = "Dafny did not prove this, and named no line."
    return unplaced_failure(program.path, program.nearest(name), kind, message, name)


def _passed_over(program: Program, run: Run, files: Collection[str]) -> Iterator[ProofFailure]:
    """Yield the bodies that Dafny was to verify, and neither proved nor complained of.

    A mark that switches verification off is reported as an assumption, which can be accepted.
    """
    message = (
        "Undecided: Dafny gave no evidence that it checked this. "
        "Remove whatever makes it skip declarations, such as `{:only}`."
    )
    for path in (path for path in files if path in run.inputs):
        for d in program.outlines[path].declarations:
            is_due = d.kind.is_callable and d.body and not run.skipped(d)
            is_unchecked = is_due and run.outcome(d) is ProofOutcome.NOT_CHECKED
            if is_unchecked and not switches_verification_off(d):
                yield unplaced_failure(path, d, Kind.UNDECIDED, message)


def _declaration_at(program: Program, place: Note) -> Declaration | None:
    found = program.outlines.get(place.file)
    if found is None:
        return None
    around = found.declaration_at(place.offset_in(found.source))
    return around.parent if around and not around.name else around  # a default export set


def _anchor(program: Program, place: Note) -> str:
    (around, clause), prints = clause_at(program, place), analysis_of(program).fingerprints()
    return prints.text(Symbol.of(around), clause) if around else one_line(clause)


def clause_at(program: Program, place: Note) -> tuple[Declaration | None, Sequence[Token]]:
    """Return the declaration at a place, and the tokens of the clause or statement there."""
    found = program.outlines.get(place.file)
    if found is None:
        return None, ()
    tokens, offset = found.tokens, place.offset_in(found.source)
    first = last = at = bisect_left(tokens, offset, key=lambda token: token.start)
    while first > max(at - _ANCHOR_TOKENS, 0) and tokens[first - 1].text not in _BOUNDARIES:
        first -= 1
    last += 1
    while last < min(at + _ANCHOR_TOKENS, len(tokens)) and tokens[last].text not in _BOUNDARIES:
        last += 1
    if (around := found.declaration_at(offset)) is None:
        return None, tokens[at : at + 1]
    return around, [token for token in tokens[first:last] if around.span.covers(token.start)]


def _line(program: Program, place: Note) -> str:
    source = program.files.get(place.file)
    return source.line_text(place.line).strip()[:300] if source else ""
