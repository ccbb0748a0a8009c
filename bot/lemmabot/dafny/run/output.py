"""Read Dafny's errors and warnings, and define the request and raw output of a run."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, Note, ProofOutcome, Row, Severity
from lemmabot.errors import LemmabotError
from lemmabot.results import QueryCounts

SIDE_FILE = "lemmabot.out"
"""Where Dafny 4 writes its log, and 2.3 its counterexamples."""

SUMMARY = re.compile(r"Dafny program verifier finished with (\d+) verified, (\d+) errors?(.*)")
REJECTION = re.compile(r"\d+ (?:parse|resolution/type) errors? detected in ")

# In a refining module, the name of that module follows the path in brackets.
_PLACE = re.compile(r"(\S.*?\.dfy)(?:\[[^\]]*\])*\((\d+),(-?\d+)\): (.*)", re.IGNORECASE)
_LABEL = re.compile(r"(Error|Warning|Info|Related location|Related message)(?: BP\d+)?(?::\s*|$)")
_GAVE_UP = re.compile(
    r"Verification (?:of '.*' timed out|out of (?:resource|memory)|inconclusive|encountered solver)"
    r"|(?:Out of resource|Timed out) on"
)
_OUT_OF_MEMORY = re.compile(r"^Out of memory|OutOfMemoryException|0x8007000E|bad_alloc", re.M)
# This only repeats, at an `include`, that there is an error elsewhere.
_ECHO = re.compile(r"the included file .* contains error\(s\)")
_WORST_LAST = (ProofOutcome.PROVED, ProofOutcome.UNDECIDED, ProofOutcome.FAILED)


class DafnyBroke(LemmabotError):
    """Dafny crashed or could not start its solver. That says nothing about the proofs."""

    @classmethod
    def saying(cls, output: str, status: int | None) -> "DafnyBroke":
        if _OUT_OF_MEMORY.search(output):
            return cls(
                "Dafny ran out of memory. Raise LEMMABOT_DAFNY_MEMORY_MB, if the machine has more."
            )
        lines = [line.strip() for line in output.splitlines() if line.strip()]
        causes = [line for line in lines if re.search(r"CLI: Error|\*\*\* |[Ee]xception", line)]
        cause = (causes or lines or ["it printed nothing"])[0][:400]
        return cls(
            f"Dafny could not run (exit status {status}): {cause.rstrip('.')}. "
            "Run `lemmabot doctor` to check the installation."
        )


@dataclass(frozen=True)
class RunRequest:
    resource_limit: int | None = None
    """For each proof, in the units of Dafny 4.5 and later."""
    time_limit: int = 30
    """For each proof, in seconds; 0 for none."""
    hides_exhaustion: bool = False
    """This Dafny reports a proof that reaches `resource_limit` as a wrong one."""
    counterexamples: bool = False
    resolve_only: bool = False
    symbol_filter: str = ""
    """Part of the name of all that has to be verified. A Dafny without filters verifies more."""
    names: tuple[str, ...] = ()
    """How each name that has to be verified starts. Before Dafny 4.10, more is verified."""
    skipped: tuple[str, ...] = ()
    """How the names start that need not be verified. Before Dafny 4.10, they are."""
    seed: int = 0
    """For the solver's random choices; 0 leaves them as they are by default."""
    by_assertion: bool = False
    """Verify each assertion alone, to learn which is the dearest."""
    every_error: bool = False
    """By itself Dafny stops at the fifth error of a proof."""
    unused_functions: bool = False
    """Have Dafny say which definitions each proof does without."""

    def for_everything(self) -> "RunRequest":
        return replace(self, symbol_filter="", names=(), skipped=())

    def asks_for(self, name: str) -> bool:
        return name.startswith(self.names or "") and not name.startswith(self.skipped)


@dataclass(frozen=True)
class Query:
    """One question that Dafny put to the solver."""

    digest: str
    resources: int
    is_reused: bool


@dataclass(frozen=True)
class Transcript:
    status: int | None
    """None if the wall clock ran out."""
    output: str
    side_file: str = ""
    folder: str = ""
    """Where Dafny ran, which some versions put before every path."""
    queries: Mapping[int, Query] = field(default_factory=dict)
    """By the resource count that the log gives for each."""
    counts: QueryCounts = field(default_factory=QueryCounts)


def output_lines(output: str) -> list[str]:
    return output.replace("\r\n", "\n").split("\n")


def read_diagnostics(
    lines: Iterable[str], program: Program, folder: str, column_codec: str
) -> list[Diagnostic]:
    """Parse Dafny's errors and warnings. Each starts with a place, in column 0."""
    diagnostics: list[Diagnostic] = []
    continues = False
    for line in lines:
        place = _PLACE.fullmatch(line)
        if place is None:
            continues = continues and line.startswith(" ")
            if continues:
                diagnostics[-1] = _continued(diagnostics[-1], line.strip())
            continue
        label = _LABEL.match(place[4])
        kind, message = (label[1], place[4][label.end() :]) if label else ("", place[4])
        note = _locate(place, message, program, folder, column_codec)
        continues = False
        if kind == "Related location" and diagnostics:
            last = diagnostics[-1]
            diagnostics[-1] = replace(last, related=(*last.related, note))
        elif severity := _severity(kind, message):
            diagnostics.append(
                Diagnostic(note.file, note.line, note.column, note.message, severity)
            )
            continues = True
    return [found for found in diagnostics if not _ECHO.fullmatch(found.message)] or diagnostics


def merge(rows: Sequence[Row]) -> Row:
    """Return one row for all of a declaration's: the worst outcome, and the whole cost."""
    return Row(
        max((row.outcome for row in rows), key=_WORST_LAST.index),
        max((row.body for row in rows if row.body), key=_WORST_LAST.index, default=None),
        sum(row.resources for row in rows),
        queries=tuple(sorted(q for row in rows for q in row.queries))
        if all(row.queries for row in rows)
        else (),
        is_reused=all(row.is_reused for row in rows),
    )


def _severity(kind: str, message: str) -> Severity | None:
    if kind in ("", "Error") and _GAVE_UP.match(message):
        return Severity.GAVE_UP
    return {"Error": Severity.ERROR, "Warning": Severity.WARNING}.get(kind)


def _continued(diagnostic: Diagnostic, line: str) -> Diagnostic:
    if line == "Related counterexample:":
        return replace(diagnostic, counterexample=" ")
    if diagnostic.counterexample:
        if not line.startswith("assume "):
            return diagnostic
        # The last state says the most: the inputs, and what the body made of them.
        return replace(diagnostic, counterexample=line.removeprefix("assume ").removesuffix(";"))
    if not line or line.startswith("Related message:"):
        return diagnostic
    return replace(diagnostic, message=f"{diagnostic.message} {line}".strip())


def _locate(place: re.Match[str], message: str, program: Program, folder: str, codec: str) -> Note:
    path = posixpath.normpath(place[1].removeprefix(f"{folder}/") if folder else place[1])
    line, column = int(place[2]), max(int(place[3]), 0)
    if (source := program.files.get(path)) and not (text := source.line_text(line)).isascii():
        unit = len(" ".encode(codec))
        before = text.encode(codec, "replace")[: column * unit]
        column = len(before.decode(codec, "ignore"))
    return Note(path, line, column, message.replace(f"{folder}/", "") if folder else message)
