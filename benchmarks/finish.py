"""Finish whole files: `python -m benchmarks.finish CLONE`.

CLONE is of github.com/midspiral/lemmascript-dafny-benchmark. Only the tasks with an even ID are
read, smallest first, each with an empty cache. One counts if `synthesize --finish` exits 0, and
plain Dafny then passes the file. Those that do not resolve lack part of their specification.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.harness import environment, share, toolchain
from benchmarks.plain import verify, write_files
from lemmabot.config import CONFIG_PATH

NAME = "task.dfy"


@dataclass(frozen=True)
class Finished:
    status: int
    seconds: float
    report: Mapping[str, Any]

    def __str__(self) -> str:
        levels = Counter(each["level"] for each in self.proved)
        by_level = "".join(f", {count} by {level}" for level, count in levels.items())
        proved = f"{len(self.proved)} of {len(self.report['targets'])} targets{by_level}"
        return f"{proved}; {self.report['model_calls']} model calls; {self.seconds:.0f} s"

    @property
    def proved(self) -> list[Mapping[str, Any]]:
        return [each for each in self.report["targets"] if each["status"] == "verified"]


def finish(folder: Path, model: Mapping[str, str]) -> Finished:
    """Run the command on the folder's task. `model` holds the variables that name a model."""
    command = [
        sys.executable,
        "-m",
        "lemmabot",
        "synthesize",
        "--finish",
        "--write",
        "--json",
        NAME,
    ]
    variables, started = {**environment(folder / "cache"), **model}, time.monotonic()
    done = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, check=False)
    return Finished(done.returncode, time.monotonic() - started, json.loads(done.stdout))


def measure(text: str, settings: Mapping[str, Any], model: Mapping[str, str]) -> tuple[str, str]:
    """Return what became of a task, and the details."""
    options: dict[str, object] = {flag.removeprefix("--"): True for flag in settings["flags"]}
    options |= {"verification-time-limit": settings["timeLimit"]} if "timeLimit" in settings else {}
    options |= {"standard-libraries": True} if "Std." in text else {}
    lines = [f"{name} = {json.dumps(value)}" for name, value in options.items()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, {NAME: text, CONFIG_PATH: "\n".join(["[dafny.options]", *lines])})
        flags = [f"--{line.replace(' = ', '=')}" for line in lines]
        found = finish(folder, model)
        after = asyncio.run(verify(toolchain(), folder, NAME, *flags, sandboxed=True))
    if after.failures == {NAME}:
        return "does not resolve", str(found)
    if found.status == 0:
        return "WRONGLY called finished" if after.failures else "finished", str(found)
    return "not finished", f"{found}; left: {', '.join(sorted(after.failures))}"


def main(
    clone: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    task: Annotated[list[int] | None, typer.Option(help="Only this ID; may be repeated.")] = None,
    model: Annotated[bool, typer.Option(help="Pass on ANTHROPIC_*. This costs money.")] = False,
) -> None:
    variables = {k: v for k, v in os.environ.items() if model and k.startswith("ANTHROPIC_")}
    listed = json.loads((clone / "metadata.json").read_bytes())["tasks"]
    chosen = [each for each in listed if each["id"] % 2 == 0 and (not task or each["id"] in task)]
    counts = Counter[str]()
    print(toolchain())
    for each in sorted(chosen, key=lambda each: each["gen"]["bytes"]):
        result, details = measure((clone / each["file"]).read_text(), each["verify"], variables)
        counts[result] += 1
        print(f"{each['id']}: {result}: {details}", flush=True)
    resolving = counts.total() - counts["does not resolve"]
    print(f"Finished {share(counts['finished'], resolving)} of those that resolve.")
    raise typer.Exit(bool(counts["WRONGLY called finished"]))


if __name__ == "__main__":
    typer.run(main)
