"""All that an answer may contribute, and what the gate can say about it."""

from dataclasses import dataclass
from enum import StrEnum

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.lexer import scan


@dataclass(frozen=True)
class Helper:
    """A new lemma, function, predicate, method or import, written as if it started in column 0."""

    text: str
    scope: str | None = None
    """The module or type that it goes in, empty for the top level. None means the target's."""

    @property
    def is_import(self) -> bool:
        return [token.text for token in scan(self.text)[0][:1]] == ["import"]


@dataclass(frozen=True)
class Answer:
    body: str
    """With its braces, written as if the target started in column 0."""
    decreases: str = ""
    """The expressions of a new `decreases` clause."""
    helpers: tuple[Helper, ...] = ()
    attributes: str = ""
    """Proof hints for the target itself, such as `{:induction false}`."""


@dataclass(frozen=True)
class Refusal:
    message: str
    """A sentence that names the clause or construct."""
    line: int = 0
    """In the text that was refused; 0 if no line is to blame."""
    calls: tuple[str, ...] = ()
    """The lemmas that no answer for this target may call, if that is the fault."""

    def __str__(self) -> str:
        return self.message


class Status(StrEnum):
    ACCEPTED = "accepted"
    REFUSED = "refused"
    """The text breaks a rule, whatever Dafny would make of it."""
    FAILED = "failed"
    """Dafny did not prove it."""
    WAITS = "waits"
    """It verifies, but only by trusting declarations that are not proved."""


@dataclass(frozen=True)
class Admission:
    status: Status
    program: Program
    """With the answer spliced in."""
    target: Declaration
    """As it stands in `program`, unless a refused answer left nothing of it."""
    refusals: tuple[Refusal, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    """Errors in the target and its helpers, or else new ones elsewhere."""
    waits_for: tuple[str, ...] = ()
    rests_on: tuple[str, ...] = ()
    """The person's own axioms and externs under the proof, as sentences."""
    warnings: tuple[Diagnostic, ...] = ()
    """In the target and its helpers. They weaken nothing, but fail a default run of Dafny 4."""
    is_well_formed: bool = True
    """False if Dafny stopped at a parse or type error."""
    is_contradictory: bool = False
    """It was refused because it verifies only through a contradiction."""
    is_final: bool = True
    """False if Dafny saw only an excerpt. Such an answer is not VERIFIED yet."""

    @property
    def source(self) -> SourceFile:
        return self.program.files[self.target.file]

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why it was not accepted."""
        waiting = [f"The proof relies on {name}, which is not proved." for name in self.waits_for]
        return (*map(str, self.refusals), *map(str, self.diagnostics), *waiting)


def refusal_at(source: SourceFile, offset: int, message: str) -> Refusal:
    return Refusal(message, source.line_of(offset))
