"""The rows that run the command line."""

import re
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks import speed_sources
from benchmarks.speed_tools import Bench, Figure, Timed, ratio, run_lemmabot, write_files

FILES = 300
CHANGED = 30
HEAVY_LIBRARIES = {"anthropic", "dbos", "githubkit", "jwt", "sqlalchemy", "starlette", "unidiff"}


@dataclass(frozen=True)
class Project:
    folder: Path
    environment: dict[str, str]
    cold: Timed


def cold_check(bench: Bench) -> Iterator[Figure]:
    """`check`, cold, 30 changed files of 300, against plain Dafny on each affected file"""
    project = _checked_project(bench, bench.scaled(FILES))
    figure = ratio(0.65, project.cold.seconds, _file_by_file(bench))
    runs = f"; {project.cold.dafny_runs} runs for {len(_affected(bench))} files"
    yield Figure(figure.goal, figure.measured + runs, figure.met)


def warm_check(bench: Bench) -> Iterator[Figure]:
    """The same, with nothing changed since"""
    project = _checked_project(bench, bench.scaled(FILES))
    warm = _check(project.folder, project.environment)
    yield Figure("no Dafny run", f"{warm.dafny_runs} runs", warm.dafny_runs == 0)
    yield ratio(0.05, warm.seconds, _file_by_file(bench))


def larger_repository(bench: Bench) -> Iterator[Figure]:
    """The same change, cold, in a repository with ten times the files"""
    usual = _checked_project(bench, bench.scaled(FILES)).cold
    larger = _checked_project(bench, 10 * bench.scaled(FILES)).cold
    yield ratio(1.5, larger.seconds, usual.seconds)
    yield ratio(1.5, larger.peak_mb, usual.peak_mb, "MB")


def easy_target(bench: Bench) -> Iterator[Figure]:
    """`synthesize` on one easy target, with an empty cache, against one plain Dafny run"""

    def synthesize(**settings: str) -> Timed:
        folder = bench.new_folder()
        write_files(folder, {"easy.dfy": speed_sources.small_file(7, body=False)})
        environment = {**_with_empty_cache(bench), **settings}
        timed = run_lemmabot(["synthesize", "easy.dfy"], folder, environment)
        if "VERIFIED" not in timed.output:
            raise SystemExit(f"The easy target was not verified:\n{timed.output}")
        return timed

    seconds = statistics.median(synthesize().seconds for _ in range(3))
    yield ratio(3.5, seconds, bench.one_plain_run(speed_sources.small_file(7)))
    profile = synthesize(PYTHONPROFILEIMPORTTIME="1").output
    imported = set(re.findall(r"^import time:.*\| +(\w+)", profile, re.MULTILINE))
    heavy = sorted(imported & HEAVY_LIBRARIES)
    measured = f"{', '.join(heavy) or 'none'}, of {len(imported)} top-level modules"
    yield Figure("no model, GitHub or job library", measured, bool(imported) and not heavy)


@cache
def _checked_project(bench: Bench, files: int) -> Project:
    folder, environment = bench.new_folder(), _with_empty_cache(bench)
    author = ["-c", "user.name=author", "-c", "user.email=author@example.com"]
    write_files(folder, speed_sources.repository(files))
    for step in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "Base"]):
        subprocess.run(["git", *author, *step], cwd=folder, env=environment, check=True)
    write_files(folder, speed_sources.change(bench.scaled(CHANGED)))
    return Project(folder, environment, _check(folder, environment))


@cache
def _file_by_file(bench: Bench) -> float:
    folder = _checked_project(bench, bench.scaled(FILES)).folder
    return sum(bench.plain_dafny(folder, path) for path in _affected(bench))


def _affected(bench: Bench) -> list[str]:
    return speed_sources.affected_by(speed_sources.change(bench.scaled(CHANGED)))


def _check(folder: Path, environment: dict[str, str]) -> Timed:
    return run_lemmabot(["check", "--base", "HEAD"], folder, environment)


def _with_empty_cache(bench: Bench) -> dict[str, str]:
    return {**bench.environment(), "LEMMABOT_CACHE_DIR": str(bench.new_folder())}
