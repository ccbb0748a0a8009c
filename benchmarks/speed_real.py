"""The rows that run the command line on real code, beside plain Dafny on the affected files."""

import asyncio
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import commit_all, files_at
from benchmarks.plain import (
    PROJECT_FILE,
    Files,
    affected,
    commands,
    replace_files,
    verify,
    write_files,
)
from benchmarks.speed_sources import broken_export
from benchmarks.speed_tools import Bench, Figure, Timed, run_lemmabot
from benchmarks.stopwatch import Cost, stopwatch
from lemmabot.cli.project import open_project
from lemmabot.dafny.run.result import Row
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.proofs.affected_files import select
from lemmabot.proofs.plan import whole_batches


@dataclass(frozen=True)
class Subject:
    title: str
    clone: str
    commit: str
    folder: str
    parts: tuple[str, ...]
    """How the paths start that are taken from that folder."""
    proofs: str
    lemma: str
    definitions: str
    widely_used: str
    little_used: str


KANBAN = Subject(
    "Kanban",
    clone="dafny-replay",
    commit="ee1b2ec",
    folder=".",
    parts=("kanban/", "kernels/"),
    proofs="kanban/KanbanDomain.dfy",
    lemma="RemoveFirstLength",
    definitions="kanban/KanbanDomain.dfy",
    widely_used="InsertAt",
    little_used="Normalize",
)
TODO = Subject(
    "Todo",
    clone="dafny-replay",
    commit="ee1b2ec",
    folder=".",
    parts=("collab-todo/", "kernels/"),
    proofs="collab-todo/TodoMultiCollaboration.dfy",
    lemma="CountInListsHelper_InsertAt",
    definitions="collab-todo/TodoMultiCollaborationSpec.dfy",
    widely_used="SeqContains",
    little_used="IsLogbookTask",
)
_STD_BASICS = ("Functions", "Math", "Relations", "Strings", "Wrappers")
STD = Subject(
    "Std",
    clone="dafny",
    commit="v4.11.0",
    folder="Source/DafnyStandardLibraries/src/Std",
    parts=(PROJECT_FILE, "Arithmetic/", "Collections/", *_STD_BASICS),
    proofs="Collections/Seq.dfy",
    lemma="LemmaFlattenConcat",
    definitions="Collections/Seq.dfy",
    widely_used="Last",
    little_used="FlattenReverse",
)
SUBJECTS = (KANBAN, TODO, STD)
_PASSING_COMMITS = {
    "quorum-lemmascript": ("a0aafcd", "f542819"),
    "dafny-re": ("38e40ef", "f8e840e"),
}
_NEEDS_NO_PROOF = "CountInListsHelper_NotInAny"
_CHECK = ["check", "--base", "HEAD", "--json"]


def one_comment(bench: Bench) -> Iterator[Figure]:
    """A comment added"""
    for subject in chosen(bench):
        base = subject_files(bench, subject)
        head = with_body(base, subject.proofs, subject.lemma, lambda b: f"/* a remark */\n{b}")
        ours = run_lemmabot(_CHECK, repository(bench, base, head), bench.cold())
        yield _runs(subject.title, ours, 0)


def one_proof(bench: Bench) -> Iterator[Figure]:
    """One lemma's body edited, against Dafny with --filter-symbol on that lemma"""
    for subject in chosen(bench):
        base = subject_files(bench, subject)
        head = with_body(base, subject.proofs, subject.lemma, lambda b: f"assert true;{b}")
        root = repository(bench, base, head)
        ours = run_lemmabot(_CHECK, root, bench.cold()).cost
        plain = filtered(bench, root, subject, subject.lemma)
        yield compared(subject.title, 1.3, ours, plain, by_both=True)


def definitions(bench: Bench) -> Iterator[Figure]:
    """A widely used definition rewritten, with an empty cache; then one that few proofs see"""
    for subject in chosen(bench):
        base = subject_files(bench, subject)
        first = with_body(base, subject.definitions, subject.widely_used, _respelled)
        second = with_body(first, subject.definitions, subject.little_used, _respelled)
        # Both edits are in one file, so one run of plain Dafny is the yardstick for both.
        root, variables = repository(bench, base, first), bench.cold()
        plain = _plain(bench, root, base, first)
        ours = run_lemmabot(_CHECK, root, variables, statuses=(0, 1))
        yield compared(f"{subject.title}, empty cache, {_verdict(ours)}", 1.2, ours.cost, plain)
        proved = {query for query, holds in _queries(root, variables) if holds}
        commit_all(root)
        write_files(root, second)
        ours = run_lemmabot(_CHECK, root, variables, statuses=(0, 1))
        yield compared(f"{subject.title}, warm cache, {_verdict(ours)}", 0.5, ours.cost, plain)
        asked = [query for query, _ in _queries(root, variables)]
        differing = sum(query not in proved for query in asked)
        solved = json.loads(ours.output)["queries"]["solved"]
        measured = f"{subject.title}: {solved} solved; {differing} of {len(asked)} differ or fail"
        yield Figure("only queries that differ are solved", measured, 0 < solved <= differing)


def passing_commits(bench: Bench) -> Iterator[Figure]:
    """Real commits of small projects whose proofs pass, with an empty cache"""
    for clone, commits in _PASSING_COMMITS.items():
        for commit in commits if bench.takes(clone) else ():
            base, head = (files_at(_clone(bench, clone), c) for c in (f"{commit}^", commit))
            root = repository(bench, base, head)
            ours = run_lemmabot(_CHECK, root, bench.cold(), statuses=(0, 1))
            if (verdict := _verdict(ours)) == "failure":
                raise SystemExit(f"{clone} {commit} does not pass:\n{ours.output}")
            plain = _plain(bench, root, base, head)
            yield compared(f"{clone} {commit}, {verdict}", 1.5, ours.cost, plain)


def type_error(bench: Bench) -> Iterator[Figure]:
    """A type error in a file that five others of its project use"""
    ours = run_lemmabot(_CHECK, repository(bench, *broken_export()), bench.cold(), statuses=(1,))
    yield _runs("A broken export set", ours, 2)


def empty_proof(bench: Bench) -> Iterator[Figure]:
    """`synthesize` on a lemma whose empty proof verifies, against Dafny with --filter-symbol"""
    if bench.takes(TODO.title):
        base = subject_files(bench, TODO)
        root = repository(bench, base, with_body(base, TODO.proofs, _NEEDS_NO_PROOF, _placeholder))
        command = ["synthesize", TODO.proofs, "--target", _NEEDS_NO_PROOF]
        ours = run_lemmabot(command, root, bench.cold()).cost
        yield compared(TODO.title, 3, ours, filtered(bench, root, TODO, _NEEDS_NO_PROOF))


def chosen(bench: Bench) -> list[Subject]:
    return [subject for subject in SUBJECTS if bench.takes(subject.title)]


def _clone(bench: Bench, name: str) -> Path:
    if bench.clones is None or not (bench.clones / name).is_dir():
        raise SystemExit(f"This row needs a clone of {name}. Name its folder with --clones.")
    return bench.clones / name


@cache
def subject_files(bench: Bench, subject: Subject) -> Files:
    files = files_at(_clone(bench, subject.clone), subject.commit, subject.folder)
    return {path: raw for path, raw in files.items() if path.startswith(subject.parts)}


def with_body(files: Files, path: str, name: str, change: Callable[[str], str]) -> Files:
    """Return the files with the inside of one declaration's body changed."""
    source = SourceFile(path, files[path])
    body = next(d.body for d in outline(source).declarations if d.name == name and d.body)
    return {**files, path: source.replace(body, f"{{{change(source.slice(body)[1:-1])}}}").raw}


def _respelled(expression: str) -> str:
    return f" var same := ({expression}); same "


def _placeholder(_: str) -> str:
    return "\n// TODO\n"


def repository(bench: Bench, base: Files, head: Files) -> Path:
    root = bench.new_folder()
    write_files(root, base)
    commit_all(root)
    replace_files(root, head)
    return root


def _plain(bench: Bench, root: Path, base: Files, head: Files) -> Cost:
    before, after = (commands(bench.toolchain, files) for files in (base, head))
    return _timed(bench, root, *(after[target].arguments for target in affected(before, after)))


def filtered(bench: Bench, root: Path, subject: Subject, lemma: str) -> Cost:
    target = PROJECT_FILE if PROJECT_FILE in subject.parts else subject.proofs
    return _timed(bench, root, (target, f"--filter-symbol={lemma}"))


def _timed(bench: Bench, root: Path, *runs: tuple[str, ...]) -> Cost:
    """Some proofs of dafny-replay fail on 4.11 as they stand, but Dafny has to read the files."""
    with stopwatch() as cost:
        outcomes = [asyncio.run(verify(bench.toolchain, root, *arguments)) for arguments in runs]
    if not any(outcome.verified for outcome in outcomes):
        raise SystemExit(f"Plain Dafny verified nothing with {runs}.")
    return cost


def _queries(root: Path, variables: Mapping[str, str]) -> list[tuple[str, bool]]:
    """Return the hash of each query of the last check, and whether its declaration was proved.

    The same runs are asked for again, so they come from that check's cache.
    """

    async def recall() -> list[Row]:
        project = await open_project([root], base="HEAD")
        batches = whole_batches(select(project.scope, project.engine.config).units)
        runs = [await project.engine.verifier.run(batch.program) for batch in batches]
        return [row for run in runs for row in run.rows.values()]

    with patch.dict(os.environ, variables):
        return [
            (query, row.outcome.holds) for row in asyncio.run(recall()) for query in row.queries
        ]


def _verdict(ours: Timed) -> str:
    return str(json.loads(ours.output)["checks"]["proofs"]["conclusion"])


def compared(title: str, limit: float, ours: Cost, plain: Cost, *, by_both: bool = False) -> Figure:
    clock, processor = ours.clock / plain.clock, ours.processor / plain.processor
    measured = (
        f"{title}: clock {clock:.2f} ({ours.clock:.1f} s against {plain.clock:.1f}), "
        f"processor {processor:.2f} ({ours.processor:.1f} s against {plain.processor:.1f})"
    )
    goal = f"at most {limit:g} times" + " by the clock" * (not by_both)
    return Figure(goal, measured, clock <= limit and (processor <= limit or not by_both))


def _runs(title: str, ours: Timed, limit: int) -> Figure:
    times = f"clock {ours.cost.clock:.1f} s, processor {ours.cost.processor:.1f} s"
    measured = f"{title}: {ours.dafny_runs} ({times})"
    return Figure(f"at most {limit} runs of Dafny", measured, ours.dafny_runs <= limit)
