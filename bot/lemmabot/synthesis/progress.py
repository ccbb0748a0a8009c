"""One target's way up the ladder: all that is known about it so far."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from lemmabot.cache import Cache
from lemmabot.config import Config
from lemmabot.dafny.run.result import Diagnostic
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.errors import LemmabotError
from lemmabot.findings import Level, Usage
from lemmabot.gate import Answer
from lemmabot.llm import Allowance, Model
from lemmabot.synthesis.contract_defects import Defect
from lemmabot.synthesis.model.feedback import Miss
from lemmabot.synthesis.tasks import Task
from lemmabot.synthesis.workspace import Workspace

Progress = Callable[[str], None]


@dataclass(frozen=True)
class SynthesisContext:
    """What the jobs of one run share."""

    config: Config
    verifier: Verifier
    cache: Cache
    model: Model | None
    workspace: Workspace
    allowance: Allowance
    progress: Progress


@dataclass(eq=False)
class TargetProgress:
    task: Task
    level: Level | None = None
    """Where `answer` came from."""
    answer: Answer | None = None
    """Admitted, or proved but for `waits_for`."""
    waits_for: tuple[str, ...] = ()
    iterations: int = 0
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    best: Miss | None = None
    own_errors: tuple[Diagnostic, ...] = ()
    """Those of the person's body, where that is to be repaired."""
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

    @property
    def is_open(self) -> bool:
        """Has no answer, and might still get one."""
        return not (self.answer or self.defect or self.breakdown or self.waits_for)

    def keep_if_nearest(self, miss: Miss) -> None:
        if self.best is None or miss.distance <= self.best.distance:
            self.best = miss

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Time spent waiting for other targets is not this target's."""
        started = time.monotonic()
        try:
            yield
        finally:
            self.seconds += time.monotonic() - started


def by_file(jobs: Sequence[TargetProgress]) -> dict[str, list[TargetProgress]]:
    files: dict[str, list[TargetProgress]] = {}
    for job in jobs:
        files.setdefault(job.task.file, []).append(job)
    return files


@contextmanager
def noting_breakdown(*jobs: TargetProgress) -> Iterator[None]:
    """Dafny may be unable to run for one file, and that must not cost the others their results."""
    try:
        yield
    except LemmabotError as error:
        for job in jobs:
            job.breakdown = str(error)
