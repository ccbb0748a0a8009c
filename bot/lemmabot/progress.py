"""What long work is doing, for whoever shows it: a terminal, a CI log, or a running check."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from lemmabot.findings import Location


class Progress:
    """Counts steps. The total grows as the work finds more to do."""

    def __init__(self) -> None:
        self.done = 0
        self.total = 0
        self.show_error: Callable[[Sequence[Location]], None] | None = None
        """If set, it gets each of Dafny's errors as it arrives, with the related locations."""
        self.announce: Callable[[str], None] | None = None
        """If set, it gets a line that says how much work is about to start."""
        self._running: dict[int, str] = {}

    @property
    def activity(self) -> str:
        """What the oldest running step is doing; empty if none runs. Any thread may ask."""
        return next(iter(self._running.copy().values()), "")

    @contextmanager
    def step(self) -> Iterator[Callable[[str], None]]:
        """Count one step as waiting. Call what this yields when it starts."""
        self.total += 1
        number = self.total
        try:
            yield lambda activity: self._running.update({number: activity})
        finally:
            self._running.pop(number, None)
            self.done += 1
