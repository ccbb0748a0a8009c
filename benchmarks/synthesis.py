"""Measure synthesis on a folder of tasks: `python -m benchmarks.synthesis FOLDER`.

Each file goes through the pipeline as `lemmabot synthesize` sends it, with an empty cache, so the
whole ladder runs when ANTHROPIC_API_KEY is set. A task counts as solved only if every target in
it was delivered, no contract was found weak, and a second, plain run of Dafny accepts the file.
The source of a task is the `source` column of an `index.csv` beside the folder, or else the
letters that its name starts with.
"""

import asyncio
import csv
import re
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.parts import Part
from benchmarks.plain import verify
from lemmabot import pipeline
from lemmabot.analysis.unfinished import find_targets
from lemmabot.cache import MemoryCache
from lemmabot.cli.model_settings import read_endpoint
from lemmabot.cli.settings import read_installations
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.toolchain import Toolchain
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.findings import Kind, TargetStatus
from lemmabot.gate import Answer, splice
from lemmabot.llm import Model
from lemmabot.results import SynthesisRequest, SynthesisResult
from lemmabot.tree import FileSelection, Tree

PLAIN_SECONDS = 300
EMPTY_PROOF_SECONDS = 30
"""The solver can ignore Dafny's own limit, which is the same, on nonlinear arithmetic."""


class Result(StrEnum):
    SOLVED = "solved"
    WEAK = "weak"
    UNSOLVED = "unsolved"
    REFUTED = "refuted"
    """It was delivered, and plain Dafny does not accept the file."""
    TRIVIAL = "trivial"
    """A lemma whose empty proof verifies. It is left out of the score."""


@dataclass(frozen=True)
class Measurement:
    task: str
    source: str
    result: Result
    runs: int = 0
    seconds: float = 0.0
    cost_usd: float = 0.0


@dataclass(frozen=True)
class Bench:
    toolchain: Toolchain
    sources: dict[str, str]
    use_model: bool
    keep: Path | None

    def verifier(self) -> Verifier:
        return Verifier(read_installations(), MemoryCache(), toolchains=[self.toolchain])

    async def measure(self, task: Path) -> Measurement:
        source = self.sources.get(task.stem) or re.split(r"[^A-Za-z]", task.stem)[0]
        original = SourceFile(task.name, await asyncio.to_thread(task.read_bytes))
        if await self._is_trivial(original):
            return Measurement(task.stem, source, Result.TRIVIAL)
        verifier, started = self.verifier(), time.monotonic()
        found = await self._synthesize(verifier, original)
        seconds = time.monotonic() - started
        result = await self._judge(found, task.name)
        cost = found.usage.cost_usd
        return Measurement(task.stem, source, result, verifier.runs_started, seconds, cost)

    async def _synthesize(self, verifier: Verifier, original: SourceFile) -> SynthesisResult:
        config, cache = Config(), MemoryCache()
        endpoint = read_endpoint() if self.use_model else None
        model = Model.for_run(endpoint, cache, config.budget.pull_request) if endpoint else None
        with tempfile.TemporaryDirectory() as folder:
            await asyncio.to_thread(Path(folder, original.path).write_bytes, original.raw)
            engine = pipeline.Engine(config, verifier, cache, model)
            scope = FileSelection(Tree(Path(folder)), (original.path,))
            return await pipeline.synthesize(engine, scope, SynthesisRequest())

    async def _judge(self, found: SynthesisResult, name: str) -> Result:
        if self.keep and (
            written := found.skeleton_files.get(name) or found.verified_files.get(name)
        ):
            await asyncio.to_thread((self.keep / name).write_bytes, written)
        if any(finding.kind is Kind.WEAK_CONTRACT for finding in found.findings):
            return Result.WEAK
        if {operation.status for operation in found.operations} != {TargetStatus.VERIFIED}:
            return Result.UNSOLVED
        accepted = await self._plain_dafny_accepts(found.verified_files[name])
        return Result.SOLVED if accepted else Result.REFUTED

    async def _is_trivial(self, original: SourceFile) -> bool:
        program = Program.of(original)
        targets = [target.declaration for target in find_targets(program, Config())]
        if [target.kind for target in targets] != ["lemma"]:
            return False
        empty = splice(program, targets[0], Answer("{\n}"))
        return await self._plain_dafny_accepts(empty.raw, EMPTY_PROOF_SECONDS)

    async def _plain_dafny_accepts(self, raw: bytes, seconds: float = PLAIN_SECONDS) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            await asyncio.to_thread(Path(folder, "task.dfy").write_bytes, raw)
            outcome = await verify(
                self.toolchain, Path(folder), "task.dfy", seconds=seconds, sandboxed=True
            )
        return outcome.verified > 0 and not outcome.failures


def read_sources(folder: Path) -> dict[str, str]:
    index = folder.resolve().parent / "index.csv"
    if not index.is_file():
        return {}
    with index.open(newline="", encoding="utf-8-sig") as rows:
        return {row.get("id", ""): row.get("source", "") for row in csv.DictReader(rows)}


def summary(measurements: Sequence[Measurement]) -> str:
    columns = ["source", "tasks", *Result, "runs", "seconds", "cost"]
    lines = [f"{columns[0]:<16}" + "".join(f"{column:>9}" for column in columns[1:])]
    sources = sorted({each.source for each in measurements})
    groups = [(name, [each for each in measurements if each.source == name]) for name in sources]
    for name, group in (*groups, ("all", measurements)):
        counts = Counter(each.result for each in group)
        cells = [len(group), *(counts[result] for result in Result), sum(m.runs for m in group)]
        seconds, cost = sum(m.seconds for m in group), sum(m.cost_usd for m in group)
        lines.append(
            f"{name:<16}{''.join(f'{cell:>9}' for cell in cells)}{seconds:>9.0f}{cost:>9.2f}"
        )
    scored = [each for each in measurements if each.result is not Result.TRIVIAL]
    if solved := [each for each in scored if each.result is Result.SOLVED]:
        runs, seconds = (
            statistics.median(v) for v in zip(*((m.runs, m.seconds) for m in solved), strict=True)
        )
        lines.append(
            f"Solved {len(solved)} of {len(scored)} ({len(solved) / len(scored):.0%}), "
            f"in a median of {runs:g} Dafny runs and {seconds:.1f} s."
        )
    if given_up := [each.seconds for each in scored if each.result is Result.UNSOLVED]:
        lines.append(f"Giving up took at most {max(given_up):.0f} s.")
    return "\n".join(lines)


async def measure_all(bench: Bench, tasks: Sequence[Path], jobs: int) -> list[Measurement]:
    slots = asyncio.Semaphore(jobs)

    async def measure(task: Path) -> Measurement:
        async with slots:
            found = await bench.measure(task)
        print(
            f"{found.task:<34}{found.result:<10}{found.runs:>3} runs{found.seconds:>7.1f} s",
            flush=True,
        )
        return found

    return await asyncio.gather(*map(measure, tasks))


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    names: Annotated[list[str] | None, typer.Argument(help="Only tasks that start so.")] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Tasks at a time.")] = 1,
    model: Annotated[bool, typer.Option(help="Use the model when a key is set.")] = True,
    part: Part = Part.ALL,
    keep: Annotated[Path | None, typer.Option(help="Save the written files here.")] = None,
) -> None:
    tasks = sorted(t for t in folder.glob("*.dfy") if t.name.startswith(tuple(names or [""])))
    tasks = [task for task in tasks if part.holds(task.name)]
    if not tasks:
        raise typer.BadParameter(f"There is no such .dfy file in {folder}.")
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
    try:
        toolchain = asyncio.run(Verifier(read_installations(), MemoryCache()).toolchain())
    except LemmabotError as error:
        raise SystemExit(str(error)) from None
    print(toolchain)
    bench = Bench(toolchain, read_sources(folder), model, keep)
    print(f"\n{summary(asyncio.run(measure_all(bench, tasks, jobs)))}")


if __name__ == "__main__":
    typer.run(main)
