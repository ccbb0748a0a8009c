"""Watch real processes through /proc."""

import contextlib
import time
from pathlib import Path

import pytest

needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux's /proc")

# True, and out of any solver's reach: Z3 works on it until it is stopped.
ENDLESS_PROOF = """\
lemma Cubes(x: int, y: int, z: int)
  requires 0 < x && 0 < y && 0 < z
  ensures x * x * x + y * y * y != z * z * z
{
}
"""


def eventually(look, seconds=120):
    """What `look` gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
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


def descendants(ancestor):
    """The names of all processes beneath this one, by their IDs."""
    table, found, parents = living(), {}, {ancestor}
    while parents:
        children = {pid: name for pid, (name, parent) in table.items() if parent in parents}
        found |= children
        parents = set(children)
    return found


def wait_for_solver(ancestor):
    """All processes beneath this one, at a moment when Z3 is among them."""

    def look():
        found = descendants(ancestor)
        return any(name.startswith("z3") for name in found.values()) and set(found)

    return eventually(look)


def wait_until_gone(pids):
    """Fails long before the endless proof's own time limit would end them."""
    eventually(lambda: not pids & living().keys(), seconds=15)
