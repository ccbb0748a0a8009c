"""Put one change to plain Dafny and to lemmabot, and compare."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from benchmarks.harness import commit_all, environment
from benchmarks.oracle.changes import Change
from benchmarks.plain import Files, Oracle, replace_files, write_files

Check = Callable[[Files, bool], tuple[int, dict[str, Any]]]
"""From a head's files, and whether to go on after verifying, to the exit status and the report."""


class Result(StrEnum):
    HARMLESS = "broke nothing"
    CAUGHT = "caught"
    WRONG_PASS = "wrong pass"
    ONLY_ASKS = "only asks for an acceptance"
    NO_VERDICT = "could not run"
    BAD_SHORTCUT = "shortcut skips a changed query"

    @property
    def is_fault(self) -> bool:
        return self not in (Result.HARMLESS, Result.CAUGHT)


@dataclass(frozen=True)
class Trial:
    result: Result
    why: str = ""


def try_change(change: Change, oracle: Oracle, check: Check, *, whole: bool = True) -> Trial:
    """If plain Dafny newly fails something, `check` must fail with what nobody can accept.

    Unless `whole` is set, a check that fails on verification alone is not run to its end.
    """
    if not (failures := oracle.new_failures(change.base, change.head)):
        return Trial(Result.HARMLESS)
    status, report = check(change.head, whole)
    why = f"Plain Dafny newly fails {', '.join(sorted(failures))}; check exits {status}."
    blocks = any(each["new"] and each["weight"] == "blocks" for each in report["findings"])
    if blocks and status != 0:
        return Trial(Result.CAUGHT, why)
    if not whole:
        return try_change(change, oracle, check)
    if status == 0:
        return Trial(Result.WRONG_PASS, why)
    if report["breakdowns"]:
        return Trial(Result.NO_VERDICT, f"{why} {report['breakdowns'][0]}")
    return Trial(Result.ONLY_ASKS, why)


@contextmanager
def checking_against(base: Files, checkout: Path) -> Iterator[Check]:
    """Commit the base, and yield the `check` of the lemmabot in `checkout`, with one cache."""
    with tempfile.TemporaryDirectory(prefix="lemmabot-oracle-") as name:
        repository, output = Path(name, "repository"), Path(name, "report.json")
        write_files(repository, base)
        commit_all(repository)
        with subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("fork_server.py")), output],
            cwd=repository,
            env=environment(Path(name, "cache")) | {"PYTHONPATH": str(checkout / "bot")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:

            def check(head: Files, whole: bool) -> tuple[int, dict[str, Any]]:
                assert server.stdin
                assert server.stdout
                replace_files(repository, head)
                print("whole" if whole else "verification", file=server.stdin, flush=True)
                return int(server.stdout.readline()), json.loads(output.read_text())

            yield check
