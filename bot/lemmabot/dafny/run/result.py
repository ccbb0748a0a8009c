"""The result of one run of Dafny. A declaration is proved only if Dafny says so by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile
from lemmabot.findings import Location
from lemmabot.results import QueryCounts

ONLY_MARKS = ("only", "verifyonly")


class Severity(StrEnum):
    ERROR = "error"
    GAVE_UP = "gave-up"
    """The solver ran out of time or resources. That refutes nothing."""
    WARNING = "warning"


@dataclass(frozen=True)
class Note(Location):
    """A place that Dafny points to. Columns count characters from 0."""

    def offset_in(self, source: SourceFile) -> int:
        return source.line_span(self.line).start + self.column


@dataclass(frozen=True)
class Diagnostic(Note):
    severity: Severity = Severity.ERROR
    related: tuple[Note, ...] = ()
    """For a postcondition: the conjunct that failed, then the place inside a predicate."""
    counterexample: str = ""

    @classmethod
    def at(cls, source: SourceFile, offset: int, message: str, severity: Severity) -> "Diagnostic":
        line = source.line_of(offset)
        return cls(source.path, line, offset - source.line_span(line).start, message, severity)

    @property
    def locations(self) -> tuple[Location, ...]:
        """Its own place, then the related ones."""
        return tuple(Location(n.file, n.line, n.column, n.message) for n in (self, *self.related))

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class ProofOutcome(StrEnum):
    PROVED = "proved"
    NOTHING_TO_PROVE = "nothing-to-prove"
    """It has no postcondition, and Dafny found no obligation in it."""
    NOT_CHECKED = "not-checked"
    """It has no body, was skipped, is only included, or the text was rejected."""
    UNDECIDED = "undecided"
    FAILED = "failed"

    @property
    def holds(self) -> bool:
        return self in (ProofOutcome.PROVED, ProofOutcome.NOTHING_TO_PROVE)

    @property
    def fails(self) -> bool:
        """Dafny tried, and has no proof. What it did not check neither holds nor fails."""
        return self in (ProofOutcome.FAILED, ProofOutcome.UNDECIDED)


class RunStatus(StrEnum):
    FINISHED = "finished"
    """The verifier looked at everything, whatever it found."""
    REJECTED = "rejected"
    """A parse or type error stopped all verification."""
    STOPPED = "stopped"
    """The wall clock ran out."""


@dataclass(frozen=True)
class Row:
    """What Dafny logged for one declaration. Of several proofs, the worst outcome counts."""

    outcome: ProofOutcome
    body: ProofOutcome | None
    """Of a method's or lemma's body alone. None if only well-formedness was looked at."""
    resources: int = 0
    dearest_line: int = 0
    """The line of the assertion that took the most resources, if each was verified alone."""
    queries: tuple[str, ...] = ()
    """The hashes of all its queries. Empty if they are unknown, or would change with any edit."""
    is_reused: bool = field(default=False, compare=False)
    """Z3 was not asked: the cache had every answer."""


@dataclass(frozen=True)
class Run:
    ending: RunStatus
    diagnostics: tuple[Diagnostic, ...] = ()
    rows: Mapping[str, Row] = field(default_factory=dict)
    """By qualified name. A stopped run of 2.3 has those that finished: hints, never evidence."""
    inputs: tuple[str, ...] = ()
    """The files that were verified, and not merely trusted."""
    only: frozenset[str] | None = None
    """The declarations that were verified, if the others were skipped."""
    silenced: frozenset[str] = frozenset()
    """The files in which an `{:only}` mark keeps Dafny from checking any other member."""
    queries: QueryCounts = field(default=QueryCounts(), compare=False)
    timed_out: bool = False
    """A time limit was reached, so another run may differ."""
    command: str = ""
    """A plain Dafny command that does the same, from the repository's root."""
    toolchain: str = ""
    unused_functions: tuple[Note, ...] = ()
    """If asked for: at a body, the names of the functions that its proof never unfolds."""

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        """Errors, and places where the solver gave up."""
        return tuple(d for d in self.diagnostics if d.severity is not Severity.WARNING)

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(d for d in self.diagnostics if d.severity is Severity.WARNING)

    @property
    def is_clean(self) -> bool:
        """Nothing failed. That is not proof: an empty file is clean too. Ask `outcome`."""
        proved = all(row.outcome is ProofOutcome.PROVED for row in self.rows.values())
        return self.ending is RunStatus.FINISHED and proved and not self.errors

    def errors_in(self, declaration: Declaration) -> tuple[Diagnostic, ...]:
        return tuple(error for error in self.errors if lies_in(error, declaration))

    def outcome(self, declaration: Declaration) -> ProofOutcome:
        """What became of a declaration of the program that was run."""
        if self.ending is RunStatus.STOPPED:
            return ProofOutcome.UNDECIDED
        if self.ending is not RunStatus.FINISHED:
            return ProofOutcome.NOT_CHECKED
        row = self.rows.get(declaration.qualified_name)
        if row and row.outcome is not ProofOutcome.PROVED:
            return row.outcome
        if not self._looked_at(declaration):
            return ProofOutcome.NOT_CHECKED
        if row is None and (errors := self.errors_in(declaration)):
            refuted = any(error.severity is Severity.ERROR for error in errors)
            return ProofOutcome.FAILED if refuted else ProofOutcome.UNDECIDED
        if not declaration.kind.is_callable:
            return ProofOutcome.PROVED if row else ProofOutcome.NOTHING_TO_PROVE
        if row and (row.body or declaration.kind.is_function):
            return ProofOutcome.PROVED
        return ProofOutcome.NOT_CHECKED if declaration.ensures else ProofOutcome.NOTHING_TO_PROVE

    def skipped(self, declaration: Declaration) -> bool:
        """Return whether the run was for some declarations only, and not for this one."""
        return self.only is not None and declaration.qualified_name not in self.only

    def has_decided(self, declaration: Declaration) -> bool:
        """Return whether the run was asked about a declaration, and did not give up on it."""
        is_asked = declaration.file in self.inputs and not self.skipped(declaration)
        return is_asked and self.outcome(declaration) is not ProofOutcome.UNDECIDED

    def _looked_at(self, declaration: Declaration) -> bool:
        return (
            declaration.file in self.inputs
            and not self.skipped(declaration)
            and not (declaration.kind.is_callable and declaration.body is None)
            and not (declaration.file in self.silenced and _is_unmarked_member(declaration))
            and not any(map(_switches_verification_off, declaration.with_enclosing()))
        )


def combined(runs: Sequence[Run]) -> Run:
    """Return several runs, of different files, as one. If one did not finish, return that."""
    return next((run for run in runs if run.ending is not RunStatus.FINISHED), None) or replace(
        runs[-1],
        diagnostics=tuple(dict.fromkeys(found for run in runs for found in run.diagnostics)),
        rows={name: row for run in runs for name, row in run.rows.items()},
        inputs=tuple(path for run in runs for path in run.inputs),
        queries=sum((run.queries for run in runs), QueryCounts()),
        timed_out=any(run.timed_out for run in runs),
    )


def lies_in(place: Note, declaration: Declaration) -> bool:
    if place.file != declaration.file:
        return False
    return declaration.span.covers(place.offset_in(declaration.source))


def is_marked_only(declaration: Declaration) -> bool:
    return any(attribute.name.lower() in ONLY_MARKS for attribute in declaration.attributes)


def _is_unmarked_member(declaration: Declaration) -> bool:
    return declaration.kind.is_callable and not is_marked_only(declaration)


def _switches_verification_off(declaration: Declaration) -> bool:
    return any(
        a.name.lower() == "verify" and "false" in a.arguments for a in declaration.attributes
    )
