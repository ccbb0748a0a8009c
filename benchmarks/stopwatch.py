"""Measure time by the clock and on the processor, with every child process counted."""

import ctypes
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

_PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Cost:
    clock: float = 0.0
    processor: float = 0.0


@contextmanager
def stopwatch() -> Iterator[Cost]:
    """Time the programs that the block runs. This process may have no other child meanwhile.

    Linux credits a process's time to whoever waits for it, and bubblewrap does not wait for the
    first process of its sandbox. So this process adopts such orphans, and waits for them.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    cost, started, used = Cost(), time.perf_counter(), _used_by_children()
    yield cost
    cost.clock = time.perf_counter() - started
    with suppress(ChildProcessError):
        while True:
            os.wait()
    cost.processor = _used_by_children() - used


def _used_by_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
