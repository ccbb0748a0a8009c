"""A declaration that needs a body or a repair, and all that is known about it so far."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.unfinished import UnfinishedReason
from lemmabot.cache import content_key
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, Severity
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Level, Usage
from lemmabot.gate import Admission, Answer
from lemmabot.iterables import by_key
from lemmabot.llm import Allowance
from lemmabot.results import SynthesisRequest
from lemmabot.synthesis.contract_defects import Defect
from lemmabot.synthesis.feedback import Miss, explain
from lemmabot.synthesis.helpers import words

UNASKED = SynthesisRequest()
_PROOF_RESOURCES = 5 * CANDIDATE_RESOURCES


@dataclass(eq=False)
class Target:
    program: Program
    """As the person wrote it."""
    declaration: Declaration
    gap: UnfinishedReason | None
    """None where the person's own text must stay unless a proof replaces it."""
    request: SynthesisRequest = UNASKED

    failure: Admission | None = None
    """What Dafny says of the body that it has, if that was seen to fail."""
    answer: Answer | None = None
    """Proved, or proved but for `waits_for`."""
    level: Level | None = None
    """Where `answer` came from."""
    waits_for: tuple[str, ...] = ()
    iterations: int = 0
    seconds: float = 0.0
    best: Miss | None = None
    tactics_tried: tuple[str, ...] = ()
    weak_body: str = ""
    fallback: Answer | None = None
    """What the tactics offer for a weak contract, unless a model does better."""
    defect: Defect | None = None
    note: str = ""
    breakdown: str = ""
    model_replied: bool = False
    allowance: Allowance | None = None
    """The target's budget, from its first model call on."""
    needs_full_gate: bool = False
    """An answer passed in an excerpt and failed in the file, so no excerpt is believed again."""

    @property
    def name(self) -> str:
        return self.declaration.qualified_name

    @property
    def file(self) -> str:
        return self.declaration.file

    @property
    def place(self) -> tuple[int, str, int]:
        """Sorts as the files read. A file needs more files than any that it includes."""
        return len(self.program.files), self.file, self.declaration.span.start

    @property
    def is_repair(self) -> bool:
        return self.gap is None and self.declaration.body is not None

    @property
    def is_unwritten_function(self) -> bool:
        """Its body will change what other contracts mean."""
        return self.declaration.kind.is_function and not self.is_repair

    @property
    def is_open(self) -> bool:
        """Has no answer, and might still get one."""
        return not (self.answer or self.defect or self.breakdown)

    @property
    def usage(self) -> Usage:
        return self.allowance.spent if self.allowance else Usage()

    @property
    def timed_out(self) -> bool:
        errors = self.failure.diagnostics if self.failure else ()
        return any(error.severity is Severity.GAVE_UP for error in errors)

    @property
    def resource_limit(self) -> int | None:
        """Unlike a clock, this stops a candidate alike each time. A person's body has none."""
        return None if self.is_repair else _PROOF_RESOURCES

    @cached_property
    def relies_on(self) -> frozenset[Declaration]:
        return frozenset(analysis_of(self.program).reach(self.declaration, proofs=True))

    @cached_property
    def contract_key(self) -> str:
        """Changes with the contract or any definition under it, and not with layout or moves."""
        own_body = [token.text for token in self.declaration.body_tokens] if self.is_repair else []
        return content_key(
            self.name,
            analysis_of(self.program).visible_text.statement_key(self.declaration),
            own_body,
        )

    def uses_a_parameter(self, body: str) -> bool:
        return not words(body).isdisjoint(each.name for each in self.declaration.parameters)

    def within(self, program: Program) -> Declaration:
        """Return the same declaration, in a version of the program with other bodies."""
        then, now = (p.outlines[self.file].namesakes[self.name] for p in (self.program, program))
        return now[then.index(self.declaration)]

    def fails_with(self, failure: Admission) -> None:
        """Record why its own body does not do. Repairs start from there."""
        self.failure = failure
        if self.is_repair:
            self.best = explain(failure)

    def errors_within(self, program: Program) -> list[Diagnostic]:
        """Return the errors of its own body, at the lines that they have in that program."""
        if self.failure is None:
            return []
        moved_by = self.within(program).line - self.failure.target.line
        own = (error for error in self.failure.diagnostics if error.file == self.file)
        return [replace(error, line=error.line + moved_by) for error in own]

    def keep_if_nearest(self, miss: Miss) -> None:
        if self.best is None or miss.distance <= self.best.distance:
            self.best = miss

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Count this block's time. Blocks that overlap count once."""
        offset = self.seconds - time.monotonic()
        try:
            yield
        finally:
            self.seconds = max(self.seconds, offset + time.monotonic())


def by_file(targets: Iterable[Target]) -> dict[str, list[Target]]:
    return by_key((target.file, target) for target in sorted(targets, key=lambda t: t.place))


@contextmanager
def noting_breakdown(*targets: Target) -> Iterator[None]:
    """Record an error of this block on the targets, so that other files still get results."""
    try:
        yield
    except LemmabotError as error:
        for target in targets:
            target.breakdown = str(error)
