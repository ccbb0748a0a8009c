"""Measure lemmabot against its goals: `python -m benchmarks.speed [ROW...] [--clones DIR]`.

Times are given as ratios to plain Dafny in the same run, so they carry over between machines
better than seconds do. They still need a machine that is doing nothing else.
"""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import harness, service_kills, service_load, speed_agents, speed_growth, speed_real
from benchmarks.speed_tools import Bench, Figure

ROWS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "comment": speed_real.one_comment,
    "proof": speed_real.one_proof,
    "definition": speed_real.definitions,
    "commit": speed_real.passing_commits,
    "type-error": speed_real.type_error,
    "synthesize": speed_real.empty_proof,
    "target": speed_agents.one_target,
    "hook": speed_agents.hook_events,
    "tools": speed_agents.reading_tools,
    "growth": speed_growth.ten_times_the_input,
    "latency": service_load.webhook_to_check,
    "push": service_load.newer_push,
    "load": service_load.steady_deliveries,
    "kills": service_kills.random_kills,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(ROWS)}")
    parser.add_argument("--clones", type=Path, help="holds the clones of the real code")
    parser.add_argument("--only", action="append", default=[], help="one subject, such as Kanban")
    parser.add_argument("--small", action="store_true", help="a tenth of the size, to try it out")
    parser.add_argument("--seed", type=int, default=1, help="for the moments of the kills")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no row is called {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    if sys.platform != "linux":
        parser.error("memory and processes are read from /proc, so this needs Linux")

    toolchain = harness.toolchain()
    cores = len(os.sched_getaffinity(0))
    sandbox = "bubblewrap" if toolchain.sandbox.bubblewrap else "no sandbox"
    print(f"{toolchain}, {sandbox}; Python {platform.python_version()}; {cores} cores")
    print(f"Load average before starting: {os.getloadavg()[0]:.1f}")
    missed = 0
    with tempfile.TemporaryDirectory(prefix="lemmabot-bench-") as folder:
        size = 0.1 if arguments.small else 1
        bench = Bench(
            Path(folder), toolchain, size, arguments.seed, arguments.clones, arguments.only
        )
        on_clones = (speed_real.__name__, speed_agents.__name__)
        is_real = {name: row.__module__ in on_clones for name, row in ROWS.items()}
        for name in arguments.rows or [n for n in ROWS if arguments.clones or not is_real[n]]:
            print(f"\n{name}: {ROWS[name].__doc__}", flush=True)
            for figure in ROWS[name](bench):
                verdict = "met" if figure.met else "MISSED"
                print(f"  {verdict:7} goal: {figure.goal:36} {figure.measured}", flush=True)
                missed += not figure.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
