"""Measure `upgrade` and `synthesize --stabilize` on real projects, with plain Dafny as the judge.

Each finished step is kept in the folder WORK, so a run that is stopped goes on where it was.
"""

import asyncio
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import typer

from benchmarks import plain
from benchmarks.harness import environment, files_at, share, toolchain
from benchmarks.parts import Part
from benchmarks.stopwatch import stopwatch
from lemmabot.cache import content_key

application = typer.Typer()


@application.command()
def rehearse(project: Path, work: Path, solver: Path, mend: bool = True) -> None:
    """Compare what `upgrade` names with what plain Dafny newly fails under SOLVER."""
    old, new = _plain_runs(project, work), _plain_runs(project, work, str(solver))
    broken = _failures(new) - _failures(old)
    arguments = ["upgrade", f"--solver={solver}"]
    cache = work / f"cache-{project.name}"

    def cold() -> Any:
        shutil.rmtree(cache, ignore_errors=True)
        return _lemmabot(project, cache, *arguments, "--no-repair")

    listed = _step(work, ["list", project.name], cold)
    named = {each["name"] for each in listed["upgrade"] if each["after"]["outcome"] != "proved"}
    print(f"Plain Dafny newly fails {len(broken)}; missed {broken - named}, extra {named - broken}")
    for measure in ("processor", "clock"):
        yardstick = sum(run[measure] for run in (*old.values(), *new.values()))
        ratio = listed[measure] / yardstick
        print(f"{measure}: {listed[measure]:.0f} s against {yardstick:.0f} s, {ratio:.2f} times")
    if mend and broken:
        result = _step(work, ["mend", project.name], lambda: _lemmabot(project, cache, *arguments))
        solvers = [str(toolchain().solver), str(solver)]
        judged = [_judge(project, work, result, each) for each in solvers]
        mended = [name for name in broken if all(name in proved for proved in judged)]
        print(f"Mended {share(len(mended), len(broken))}, in {result['processor']:.0f} s")


@application.command()
def stabilize(work: Path, projects: list[Path], part: Part = Part.ASIDE, count: int = 30) -> None:
    """Stabilize the dearest proofs of the projects."""
    costs = {
        (project, target, name): cost
        for project in projects
        for target, run in _plain_runs(project, work).items()
        for name, cost in run["resources"].items()
        if name not in run["failures"]
    }
    dearest = sorted(costs, key=costs.__getitem__, reverse=True)[:count]
    chosen = [proof for proof in dearest if part.holds(proof[2])]
    kept, halved, dearer, seconds = 0, 0, 0, 0.0
    for project, target in dict.fromkeys(proof[:2] for proof in chosen):
        names = [proof[2] for proof in chosen if proof[:2] == (project, target)]
        path = target.removesuffix(plain.PROJECT_FILE) or "."
        arguments = ["synthesize", path, "--stabilize", *(f"--target={name}" for name in names)]
        run = partial(_lemmabot, project, work / f"stable-{project.name}", *arguments)
        result = _step(work, ["stabilize", project.name, *names], run)
        after = _judge(project, work, result, str(toolchain().solver))
        seconds += result["processor"]
        for each in result["targets"]:
            before = costs[project, target, each["name"]]
            is_kept = each["status"] == "verified"
            now = after.get(each["name"], float("inf")) if is_kept else before
            kept, halved, dearer = (
                kept + is_kept,
                halved + (2 * now <= before),
                dearer + (now > before),
            )
            if part is Part.TUNING:
                print(f"{each['name']}: {before:,} to {now:,}. {each['note']}", flush=True)
    print(f"Worst seed halved: {share(kept, len(chosen))}, in {seconds:.0f} s")
    print(f"Under plain Dafny's own seed, halved: {halved}; dearer: {dearer}")


def _step(work: Path, name: Sequence[str], run: Callable[[], dict[str, Any]]) -> Any:
    """Return what a step gave, with its times. It runs only once."""
    file = work / f"{name[0]}-{content_key(name)[:12]}.json"
    if not file.exists():
        with stopwatch() as cost:
            result = run()
        work.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(result | asdict(cost)))
    return json.loads(file.read_text())


def _lemmabot(project: Path, cache: Path, *arguments: str) -> Any:
    command = [sys.executable, "-m", "lemmabot", *arguments, "--no-model", "--json"]
    done = subprocess.run(command, cwd=project, env=environment(cache), stdout=subprocess.PIPE)
    if (result := json.loads(done.stdout))["breakdowns"]:
        raise SystemExit(result["breakdowns"][0])
    return result


def _verify(folder: Path, solver: str, *arguments: str) -> dict[str, Any]:
    outcome = asyncio.run(plain.verify(replace(toolchain(), solver=solver), folder, *arguments))
    return {"failures": sorted(outcome.failures), "resources": outcome.resources}


def _commands(project: Path) -> dict[str, plain.Command]:
    return plain.commands(toolchain(), files_at(project, "HEAD"))


def _plain_runs(project: Path, work: Path, solver: str = "") -> dict[str, Any]:
    solver = solver or str(toolchain().solver)
    return {
        target: _step(
            work,
            ["plain", project.name, solver, *command.arguments],
            partial(_verify, project, solver, *command.arguments),
        )
        for target, command in _commands(project).items()
    }


def _failures(runs: dict[str, Any]) -> set[str]:
    return {name for run in runs.values() for name in run["failures"]}


def _judge(project: Path, work: Path, result: Any, solver: str) -> dict[str, int]:
    """Apply a command's diff to a copy, and return the costs of the edited proofs that hold."""
    copy, commands, proved = work / "edited", _commands(project), {}
    shutil.rmtree(copy, ignore_errors=True)
    plain.write_files(copy, files_at(project, "HEAD"))
    if result["diff"]:
        subprocess.run(["patch", "-s", "-p1"], cwd=copy, input=result["diff"].encode(), check=True)
    for each in (each for each in result["targets"] if each["status"] == "verified"):
        command = commands.get(each["file"]) or commands[plain.PROJECT_FILE]
        arguments = [*command.arguments, f"--filter-symbol={each['name']}."]
        verify = partial(_verify, copy, solver, *arguments)
        run = _step(work, ["judge", result["diff"], solver, *arguments], verify)
        if each["name"] in run["resources"] and not run["failures"]:
            proved[each["name"]] = run["resources"][each["name"]]
    return proved


if __name__ == "__main__":
    application()
