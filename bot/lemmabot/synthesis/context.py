"""What the targets of one run share."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from lemmabot.cache import Cache
from lemmabot.config import Config
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.findings import Level
from lemmabot.llm import Allowance, Model
from lemmabot.synthesis.target import Target
from lemmabot.synthesis.workspace import Trial, Workspace


@dataclass(frozen=True)
class Watcher:
    """How a caller follows a run, and stops it."""

    on_step: Callable[[str], None] | None = None
    on_end: Callable[[str], None] | None = None
    """Gets a line for each target, as it ends."""
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    """Set it to end the search. What is proved by then is still gated and delivered."""


@dataclass(frozen=True)
class SynthesisContext:
    config: Config
    verifier: Verifier
    cache: Cache
    model: Model | None
    workspace: Workspace
    allowance: Allowance
    watcher: Watcher

    def show_step(self, text: str) -> None:
        if self.watcher.on_step:
            self.watcher.on_step(text)

    def accept(self, target: Target, trial: Trial, level: Level | None) -> bool:
        """Make it the target's answer if it is a proof, and the first. Return whether it was."""
        if not (trial.is_proof and target.is_open):
            return False
        target.level, target.note = level, ""
        self.workspace.keep(target, trial)
        return True

    def clock_for(self, target: Target) -> Allowance:
        """Return the target's budget or the run's, whichever has less time left."""
        own = Allowance(self.config.budget.target, "target", seconds_used=target.seconds)
        return min(own, self.allowance, key=Allowance.seconds_left)
