"""Let work in a thread notice that nobody waits for it any more. Python cannot stop a thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_over: ContextVar[threading.Event | None] = ContextVar("over", default=None)


class Abandoned(BaseException):
    """Ends a thread whose task was cancelled. Nothing is left to catch it."""


@contextmanager
def ending_its_threads() -> Iterator[None]:
    """Once this block is left, each thread that it started stops at its next checkpoint."""
    over = threading.Event()
    token = _over.set(over)
    try:
        yield
    finally:
        over.set()
        _over.reset(token)


def checkpoint() -> None:
    if (over := _over.get()) and over.is_set():
        raise Abandoned
