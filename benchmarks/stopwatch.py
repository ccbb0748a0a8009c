"""Measure time by the clock and on the processor, with every descendant process counted.

`getrusage` counts only processes that were waited for. It misses most of what runs in bubblewrap,
and each solver that dies with its sandbox. Linux's task clock, which `perf stat` reads, does not.
"""

import ctypes
import math
import os
import platform
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
_SOFTWARE, _TASK_CLOCK, _CLOSE_ON_EXEC = 1, 1, 8
_INHERIT, _UNPRIVILEGED = 0b10, 0b1100000  # the task clock counts the kernel's time even so


@dataclass
class Cost:
    clock: float = 0.0
    processor: float = math.nan
    """Stays NaN where the system keeps its counters to itself: see perf_event_paranoid."""


@contextmanager
def stopwatch() -> Iterator[Cost]:
    """Time the block, with the threads and processes that it starts."""
    cost, counter, started = Cost(), _open_counter(), time.perf_counter()
    try:
        yield cost
    finally:
        cost.clock = time.perf_counter() - started
        if counter >= 0:
            cost.processor = int.from_bytes(os.read(counter, 8), sys.byteorder) / 1e9
            os.close(counter)


def _open_counter() -> int:
    if sys.platform != "linux" or platform.machine() not in _PERF_EVENT_OPEN:
        return -1
    attributes = struct.pack("=IIQ24xQ16x", _SOFTWARE, 64, _TASK_CLOCK, _INHERIT | _UNPRIVILEGED)
    call = _PERF_EVENT_OPEN[platform.machine()]
    return int(ctypes.CDLL(None).syscall(call, attributes, 0, -1, -1, _CLOSE_ON_EXEC))
