"""Repair programs whose hints were removed: `python -m benchmarks.repair FOLDER`.

A program counts if Dafny reads it and fails it as given. It is repaired if Dafny passes the whole
file afterwards. The gate sees to it that only proof text changes.
"""

import asyncio
import tempfile
import time
import traceback
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import Jobs, cold_engine, share, side_by_side
from benchmarks.parts import Part
from benchmarks.plain import verify, write_files
from lemmabot import pipeline
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import RunStatus
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.findings import TargetStatus
from lemmabot.results import SynthesisRequest
from lemmabot.tree import FileSelection, Tree

_NAME = "program.dfy"
_PLAIN_SECONDS = 120


class Result(StrEnum):
    UNREADABLE = "not read by Dafny"
    PASSES = "passes as given"
    REPAIRED = "repaired"
    FAILS = "not repaired"
    CRASHES = "crashed lemmabot"


@dataclass(frozen=True)
class Outcome:
    name: str
    result: Result
    seconds: float = 0.0
    left: tuple[str, ...] = ()


async def measure(path: Path) -> Outcome:
    engine, raw = cold_engine(), Tree(path.parent).read(path.name) or b""
    try:
        given = await engine.verifier.run(
            Program.of(SourceFile(_NAME, raw)), seconds=_PLAIN_SECONDS
        )
    except LemmabotError:
        return Outcome(path.name, Result.UNREADABLE)
    if given.is_clean or given.ending is RunStatus.REJECTED:
        return Outcome(path.name, Result.PASSES if given.is_clean else Result.UNREADABLE)
    scope, started = FileSelection(Tree(path.parent, {_NAME: raw}), (_NAME,)), time.monotonic()
    stop = asyncio.Event()

    def end_at_a_miss(line: str) -> None:
        if line.endswith(": not proved"):
            stop.set()

    try:
        request = SynthesisRequest(repair=True)
        found = await pipeline.synthesize(engine, scope, request, on_end=end_at_a_miss, stop=stop)
    except Exception:  # the other programs still count
        traceback.print_exc()
        return Outcome(path.name, Result.CRASHES)
    seconds = time.monotonic() - started
    left = tuple(o.name for o in found.operations if o.status is not TargetStatus.VERIFIED)
    if left or _NAME not in found.verified_files:
        return Outcome(path.name, Result.FAILS, seconds, left)
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), found.verified_files)
        dafny = await engine.verifier.toolchain()
        after = await verify(dafny, Path(folder), _NAME, seconds=_PLAIN_SECONDS, sandboxed=True)
    return Outcome(path.name, Result.FAILS if after.failures else Result.REPAIRED, seconds)


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    part: Part = Part.ASIDE,
    every: Annotated[int, typer.Option(min=1, help="Take every n-th program.")] = 1,
    jobs: Jobs = 1,
) -> None:
    programs = [path for path in sorted(folder.glob("*.dfy")) if part.holds(path.name)][::every]
    counts = Counter[Result]()
    for each in side_by_side(measure, programs, jobs):
        counts[each.result] += 1
        if part is Part.TUNING:
            print(f"{each.name}: {each.result}, {each.seconds:.0f} s", *each.left, flush=True)
        else:
            print(f"{counts.total()} of {len(programs)}: {_totals(counts)}", flush=True)
    print(_totals(counts))
    failing = counts[Result.REPAIRED] + counts[Result.FAILS] + counts[Result.CRASHES]
    print(f"Repaired {share(counts[Result.REPAIRED], failing)}.")
    raise typer.Exit(bool(counts[Result.CRASHES]))


def _totals(counts: Counter[Result]) -> str:
    return ", ".join(f"{counts[result]} {result}" for result in Result)


if __name__ == "__main__":
    typer.run(main)
