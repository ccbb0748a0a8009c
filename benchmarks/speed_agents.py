"""The rows for a coding agent's loop: `check --target`, the hook, and the MCP server's tools."""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import mcp

from benchmarks.plain import write_files
from benchmarks.speed_real import (
    TODO,
    chosen,
    compared,
    filtered,
    repository,
    subject_files,
    with_body,
)
from benchmarks.speed_tools import Bench, Figure, run_lemmabot

_REPEATS = 5
_LEMMABOT = [sys.executable, "-m", "lemmabot"]

Call = tuple[str, dict[str, Any]]


def one_target(bench: Bench) -> Iterator[Figure]:
    """`check --target` and `verify` on an edited lemma, against Dafny with --filter-symbol"""
    for subject in chosen(bench):
        base = subject_files(bench, subject)
        head = with_body(base, subject.proofs, subject.lemma, lambda body: f"assert true;{body}")
        root, variables = repository(bench, base, head), bench.cold()
        plain = filtered(bench, root, subject, subject.lemma)
        command = ["check", subject.proofs, "--base", "HEAD", "--target", subject.lemma]
        ours = run_lemmabot(command, root, variables).cost
        yield compared(f"{subject.title}, check --target, empty cache", 1.3, ours, plain)
        write_files(root, with_body(head, subject.proofs, subject.lemma, "assert 1 > 0;".__add__))
        ours = run_lemmabot(command, root, variables).cost
        yield compared(f"{subject.title}, check --target, edited again", 1.3, ours, plain)
        call = ("verify", {"name": subject.lemma, "path": subject.proofs})
        ((seconds, result),) = asyncio.run(_served(root, bench.cold(), [call]))
        times = f"clock {seconds / plain.clock:.2f} ({seconds:.1f} s against {plain.clock:.1f})"
        is_met = seconds <= 1.3 * plain.clock and result["outcome"] == "no-errors"
        yield Figure("at most 1.3 times by the clock", f"{subject.title}, verify: {times}", is_met)


def hook_events(bench: Bench) -> Iterator[Figure]:
    """The hook on Todo: a stop with no Dafny changed, and an `assume` put in its largest file"""
    base = subject_files(bench, TODO)
    root, variables = repository(bench, base, base), bench.cold()

    def send(name: str, **fields: object) -> tuple[float, bytes]:
        event = json.dumps({"hook_event_name": name, "session_id": "bench", **fields}).encode()
        started = time.perf_counter()
        answer = subprocess.check_output([*_LEMMABOT, "hook"], input=event, cwd=root, env=variables)
        return time.perf_counter() - started, answer

    send("SessionStart")
    stops, edits = [send("Stop") for _ in range(_REPEATS)], []
    for number in range(_REPEATS):
        assuming = with_body(base, TODO.proofs, TODO.lemma, f"assume {number} < 0;".__add__)
        write_files(root, assuming)
        edits.append(send("PostToolUse", tool_input={"file_path": str(root / TODO.proofs)}))
    if any(answer for _, answer in stops) or not all(b"assume" in answer for _, answer in edits):
        raise SystemExit(f"The hook's answers are wrong: {stops} {edits}")
    yield _under(0.5, "Stop", [seconds for seconds, _ in stops])
    yield _under(0.5, "PostToolUse", [seconds for seconds, _ in edits])


def reading_tools(bench: Bench) -> Iterator[Figure]:
    """`show` and `find_lemmas` on Todo, each for a new lemma, after one call has warmed them"""
    base = subject_files(bench, TODO)
    lemmas = [
        "NoDupSeqAppend",
        TODO.lemma,
        "CountInListsHelper_NotInAny",
        "CountAfterRemoveAll_Core",
    ]
    tools = ("show", "find_lemmas")
    calls = [(tool, {"name": name, "path": TODO.proofs}) for tool in tools for name in lemmas]
    answers = asyncio.run(_served(repository(bench, base, base), bench.cold(), calls))
    for tool in tools:
        first, *warm = (s for (name, _), (s, _) in zip(calls, answers, strict=True) if name == tool)
        yield _under(1, f"{tool} (the first call took {first:.1f} s)", warm)


async def _served(
    root: Path, variables: Mapping[str, str], calls: Sequence[Call]
) -> list[tuple[float, Any]]:
    """Make the calls to a new server, and return the seconds and the result of each."""
    program, *arguments = [*_LEMMABOT, "mcp"]
    server = mcp.StdioServerParameters(command=program, args=arguments, env={**variables}, cwd=root)
    answers = []
    async with mcp.Client(server) as client:
        for call in calls:
            started = time.perf_counter()
            answers.append((await client.call_tool(*call), time.perf_counter() - started))
    if failed := [result.content for result, _ in answers if result.is_error]:
        raise SystemExit(f"A tool failed: {failed[0]}")
    return [(seconds, result.structured_content) for result, seconds in answers]


def _under(limit: float, title: str, seconds: Sequence[float]) -> Figure:
    median = statistics.median(seconds)
    measured = f"{title}: median {median:.2f} s, slowest {max(seconds):.2f} s"
    return Figure(f"under {limit:g} s", measured, median < limit)
