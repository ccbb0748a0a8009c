"""Show long work on standard error: a bar on a terminal, and elsewhere a line now and then."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from lemmabot.findings import Location
from lemmabot.progress import Progress
from lemmabot.report.escape import single_line

RUNS = Progress()
"""Every run of Dafny that this command starts."""

SECONDS_BETWEEN_LINES = 30.0
_SECONDS_BETWEEN_FRAMES = 0.2


@contextmanager
def progress(first_step: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that names the current step. Dafny's runs show beside it."""
    RUNS.announce = show_line
    try:
        with _shown(first_step) as show:
            yield show
    finally:
        RUNS.announce = None


@contextmanager
def _shown(first_step: str) -> Iterator[Callable[[str], None]]:
    steps, started, runs = [first_step], time.monotonic(), RUNS

    def caption() -> str:
        parts = [] if runs.activity and steps == [first_step] else steps[-1:]
        return single_line(": ".join(filter(None, [*parts, runs.activity])))

    def print_line() -> None:
        seconds = time.monotonic() - started
        show_line(f"{caption()} ({runs.done} of {runs.total} runs of Dafny done, {seconds:.0f} s)")

    if not sys.stderr.isatty():
        with _every(SECONDS_BETWEEN_LINES, print_line):
            yield steps.append
        return
    from rich import progress as bars
    from rich.console import Console

    text = bars.TextColumn("{task.description}", markup=False)
    columns = (bars.BarColumn(20), bars.MofNCompleteColumn(), bars.TimeElapsedColumn(), text)
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(first_step, total=None)

        def draw() -> None:
            bar.update(task, description=caption(), completed=runs.done, total=runs.total or None)

        runs.show_error = lambda places: bar.console.out(_error_text(places), highlight=False)
        try:
            with _every(_SECONDS_BETWEEN_FRAMES, draw):
                yield steps.append
        finally:
            runs.show_error = None


def show_line(text: str) -> None:
    """Print a line that stays. On a terminal, the bar moves down for it."""
    print(f"lemmabot: {single_line(text)}", file=sys.stderr, flush=True)


def _error_text(places: Sequence[Location]) -> str:
    """Spell an error as Dafny does, which editors and terminals turn into links."""
    labels = ["Error", *["Related location"] * len(places[1:])]
    return "\n".join(
        single_line(f"{place.file}({place.line},{place.column}): {label}: {place.message}")
        for label, place in zip(labels, places, strict=True)
    )


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(seconds):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
