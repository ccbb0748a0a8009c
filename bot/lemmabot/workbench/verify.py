"""Run Dafny on one declaration, as it is written or with another body, and say what failed."""

import asyncio
from dataclasses import dataclass
from enum import StrEnum

from lemmabot.analysis.assumptions import escapes_of
from lemmabot.analysis.trust import reliance
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, Note, Run, RunStatus, Severity, lies_in
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.outline import outline
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.walk import children, walk
from lemmabot.errors import LemmabotError
from lemmabot.gate import Answer, splice
from lemmabot.gate.read_answer import MAX_GROWTH
from lemmabot.text import printable

_MOST_ERRORS, _LONGEST_QUOTATION = 20, 400


class Outcome(StrEnum):
    NO_ERRORS = "no-errors"
    """Dafny proved it from the contracts of what it calls."""
    ASSUMES = "assumes"
    """Dafny has no complaint, but it assumes something itself, or calls what is unfinished."""
    FAILED = "failed"
    UNDECIDED = "undecided"
    REJECTED = "rejected"
    """A parse or type error, which may be in another declaration."""
    NOT_CHECKED = "not-checked"


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    column: int
    message: str
    code: str
    """The conjunct that Dafny points into, or else the line."""


@dataclass(frozen=True)
class Error(Place):
    related: list[Place]
    """For a postcondition or a precondition: the conjunct that failed, then its definition's."""


@dataclass(frozen=True)
class Attempt:
    name: str
    outcome: Outcome
    errors: list[Error]
    warnings: list[Error]
    trusts: list[str]
    """Its own assumptions, and the unfinished declarations and axioms beneath it."""
    resources: int
    """The solver's resource count. Nine in ten real proofs need under 200,000."""


async def verify(
    verifier: Verifier, program: Program, target: Declaration, body: str | None = None
) -> Attempt:
    """Verify the target. With `body`, lines are numbered as if that were in the file."""
    if body is not None:
        program = program.with_source(splice(program, target, Answer(_block(body))))
        target = program.find(target.qualified_name)
    run, relied_on = await asyncio.gather(
        verifier.run(program, only=[target]), asyncio.to_thread(reliance, program, [target])
    )
    owners = target.with_enclosing()
    own = [f"In {d.qualified_name}, {e.message}." for d in owners for e in escapes_of(d)]
    own += (
        f"{each.qualified_name} is not proved." for each in relied_on.unproved if each != target
    )
    errors = run.errors if run.ending is RunStatus.REJECTED else run.errors_in(target)
    row = run.rows.get(target.qualified_name)
    return Attempt(
        target.qualified_name,
        _outcome(run, target, assumes=bool(own)),
        [_error(program, each) for each in errors[:_MOST_ERRORS]],
        [_error(program, each) for each in run.warnings if lies_in(each, target)][:_MOST_ERRORS],
        [*map(printable, dict.fromkeys([*own, *relied_on.assumptions]))],
        row.resources if row else 0,
    )


def _block(body: str) -> str:
    """Return the text as one block. A brace too many would end the body, and start anything."""
    if len(body) > MAX_GROWTH:
        raise LemmabotError(f"The body is longer than the limit of {MAX_GROWTH:,} characters.")
    for text in (body.strip(), f"{{\n{body}\n}}"):
        found = outline(SourceFile.from_text("body", f"lemma L() {printable(text)}"))
        block, last = found.declarations[0].body, found.tokens[-1]
        depth = sum({"{": 1, "{:": 1, "}": -1}.get(token.text, 0) for token in found.tokens)
        if block and text.startswith("{") and (block.end, depth) == (last.end, 0):
            return text
    raise LemmabotError("The body's braces do not match. Pass one block, without the contract.")


def _outcome(run: Run, target: Declaration, *, assumes: bool) -> Outcome:
    if run.ending is RunStatus.REJECTED:
        return Outcome.REJECTED
    if not run.outcome(target).holds:
        return Outcome(run.outcome(target).value)
    return Outcome.ASSUMES if assumes else Outcome.NO_ERRORS


def _error(program: Program, error: Diagnostic) -> Error:
    related = [Place(*_located(program, note)) for note in error.related]
    file, line, column, message, code = _located(program, error)
    advice = " (the solver gave up, which refutes nothing)" * (error.severity is Severity.GAVE_UP)
    return Error(file, line, column, message + advice, code, related)


def _located(program: Program, note: Note) -> tuple[str, int, int, str, str]:
    source = program.files.get(note.file)
    code = conjunct_at(source, note) or source.line_text(note.line) if source else ""
    shown = printable(" ".join(code.split())[:_LONGEST_QUOTATION])
    return note.file, note.line, note.column, printable(note.message), shown


def conjunct_at(source: SourceFile, note: Note) -> str:
    """Return the smallest operand of `&&` around a place, if there is one."""
    offset = note.offset_in(source)
    declaration = outline(source).declaration_at(offset)
    parts = (
        Span(part.start, part.end)
        for node in (walk(syntax_of(declaration)) if declaration else ())
        if isinstance(node, nodes.Binary) and node.operator == "&&"
        for part in children(node)
    )
    around = [span for span in parts if span.covers(offset)]
    return source.slice(min(around, key=lambda span: span.end - span.start)) if around else ""
