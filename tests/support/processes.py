"""Watch real processes through /proc."""

import contextlib
import time
from pathlib import Path

import pytest

needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux's /proc")


def eventually(look, seconds=120):
    """What `look` gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return seen


def living():
    """Each running process's name and parent, by its ID."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            head, _, tail = stat.read_text().rpartition(") ")
            state, parent = tail.split()[:2]
            if state != "Z":
                found[int(stat.parent.name)] = head.partition("(")[2], int(parent)
    return found


def wait_for_solver(ancestor):
    """The IDs of a Z3 that runs beneath this process, and of everything between the two."""

    def look():
        table = living()
        for pid in [pid for pid, (name, _) in table.items() if name.startswith("z3")]:
            chain = set()
            while pid in table and pid != ancestor:
                chain.add(pid)
                pid = table[pid][1]
            if pid == ancestor:
                return chain
        return None

    return eventually(look)


def wait_until_gone(pids):
    """Fails long before the endless proof's own time limit would end them."""
    eventually(lambda: not pids & living().keys(), seconds=15)
