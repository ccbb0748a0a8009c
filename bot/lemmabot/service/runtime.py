"""What a job needs from the process that happens to run it.

A job's arguments are stored JSON, so everything else is found here: DBOS is one to a process, and
so is this.
"""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Coroutine, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from lemmabot.github.host import Host
from lemmabot.service.settings import OperatorSettings

Result = TypeVar("Result")

INTAKES_PER_INSTALLATION = 3
"""GitHub asks for few requests at once, and a burst of events must leave time for webhooks."""


@dataclass(eq=False)
class Runtime:
    settings: OperatorSettings
    host: Host
    _stages: dict[str, asyncio.Task[Any]] = field(default_factory=dict)
    _waiting: set[asyncio.Task[Any]] = field(default_factory=set)
    _draining: bool = False
    intake_turns: dict[int, asyncio.Semaphore] = field(
        default_factory=lambda: defaultdict(lambda: asyncio.Semaphore(INTAKES_PER_INSTALLATION))
    )

    async def interruptibly(self, job_id: str, stage: Coroutine[Any, Any, Result]) -> Result | None:
        """The stage's result, or None if `interrupt` stopped it."""
        task = self._stages[job_id] = asyncio.create_task(stage)
        try:
            await asyncio.wait([task])
            return None if task.cancelled() else task.result()
        finally:
            await _stop(task)
            self._stages.pop(job_id, None)

    async def interrupt(self, job_id: str) -> bool:
        """Stop the job's stage and wait until it has let go. False if it is not running here."""
        task = self._stages.get(job_id)
        if task is not None:
            await _stop(task)
        return task is not None

    @contextlib.contextmanager
    def only_waiting(self) -> Iterator[None]:
        """Mark a wait that a drain need not sit out: the next process takes it up as it was."""
        task = asyncio.current_task()
        assert task is not None
        self._waiting.add(task)
        try:
            if self._draining:
                raise asyncio.CancelledError
            yield
        finally:
            self._waiting.discard(task)

    def begin_drain(self) -> None:
        """Cancel the tasks that only wait. Any thread may call this."""
        self._draining = True
        for task in self._waiting.copy():
            task.get_loop().call_soon_threadsafe(task.cancel)


async def _stop(task: asyncio.Task[Any]) -> None:
    # A second cancellation would cut short the clean-up that the first one began.
    if not task.cancelling():
        task.cancel()
    await asyncio.wait([task])


_installed: list[Runtime] = []


def install(runtime: Runtime) -> None:
    _installed[:] = [runtime]


def current() -> Runtime:
    return _installed[0]
