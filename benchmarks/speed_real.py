"""The rows that run the command line on real repositories, with an empty cache."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from benchmarks.histories import Replay
from benchmarks.speed_tools import Bench, Figure, Timed, ratio, run_lemmabot
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.outline import outline

_STD = "Source/DafnyStandardLibraries/src/Std"


@dataclass(frozen=True)
class Project:
    title: str
    clone: str
    file: str
    lemma: str
    project_file: str = ""


KANBAN = Project(
    "Kanban", "dafny-replay", "kanban/KanbanMultiCollaboration.dfy", "RemoveFirstLength"
)
TODO = Project(
    "Todo", "dafny-replay", "collab-todo/TodoMultiCollaboration.dfy", "CountInListsHelper_InsertAt"
)
STD = Project(
    "Std", "dafny", f"{_STD}/Collections/Seq.dfy", "LemmaFlattenConcat", f"{_STD}/dfyconfig.toml"
)
_WIDELY_USED, _NEEDS_NO_PROOF = "SeqContains", "CountInListsHelper_NotInAny"
_TODO_DEFINITIONS = "collab-todo/TodoMultiCollaborationSpec.dfy"
_LAST_COMMIT = "1f48d37"
_A_PROOF_FAILS = 4
"""Dafny's exit status. Some proofs of dafny-replay fail on 4.11 as they stand."""
_CHECK = ["check", "--base", "HEAD"]


def one_proof(bench: Bench) -> Iterator[Figure]:
    """One proof edited, against Dafny with --filter-symbol on that lemma"""
    for project in (KANBAN, TODO, STD):
        with _edited(bench, project, project.lemma, lambda body: f"{{ assert true;{body[1:]}"):
            ours = _cold(bench, project, _CHECK)
        yield _titled(project, ratio(2, ours.seconds, _filtered(bench, project, project.lemma)))


def one_comment(bench: Bench) -> Iterator[Figure]:
    """One comment edited, against that same run"""
    for project in (KANBAN, TODO, STD):
        with _edited(bench, project, project.lemma, lambda body: f"{{ /* a remark */{body[1:]}"):
            ours = _cold(bench, project, _CHECK)
        yield _titled(project, ratio(1, ours.seconds, _filtered(bench, project, project.lemma)))
        is_spared = "Declarations: 0 verified" in ours.output
        yield _titled(
            project, Figure("nothing verified", "nothing" if is_spared else "some", is_spared)
        )


def real_commits(bench: Bench) -> Iterator[Figure]:
    """25 commits of dafny-replay in a row, against plain Dafny on every file of each"""
    clone = bench.new_folder()
    subprocess.run(["git", "clone", "--quiet", "--shared", _root(bench, TODO), clone], check=True)
    replay, ours, theirs = Replay(clone, ".", None), 0.0, 0.0
    for commit in replay.commits(bench.scaled(25), _LAST_COMMIT):
        files = replay.check_out(commit)
        check = ["check", "--base", f"{commit}^"]
        ours += run_lemmabot(check, clone, bench.cold(), may_be_red=True).seconds
        theirs += sum(replay.plain(path, key).seconds for path, key in files.items())
    yield ratio(0.25, ours, theirs)


def one_definition(bench: Bench) -> Iterator[Figure]:
    """A widely used definition edited, against plain Dafny on its folder"""
    for project in (KANBAN, replace(TODO, file=_TODO_DEFINITIONS)):
        with _edited(bench, project, _WIDELY_USED, lambda b: f"{{ true && ({b[1:-1]}) }}") as root:
            ours = run_lemmabot(_CHECK, root, bench.cold(), may_be_red=True)
            files = (root / project.file).parent.glob("*.dfy")
            theirs = sum(_plain(bench, root, str(file), may_fail=True) for file in files)
        yield _titled(project, ratio(1.2, ours.seconds, theirs))


def empty_proof(bench: Bench) -> Iterator[Figure]:
    """`synthesize` on a lemma whose empty proof verifies, against Dafny with --filter-symbol"""
    with _edited(bench, TODO, _NEEDS_NO_PROOF, lambda _: "{\n// TODO\n}"):
        ours = _cold(bench, TODO, ["synthesize", TODO.file, "--target", _NEEDS_NO_PROOF])
    yield _titled(TODO, ratio(3, ours.seconds, _filtered(bench, TODO, _NEEDS_NO_PROOF)))


@contextmanager
def _edited(
    bench: Bench, project: Project, name: str, change: Callable[[str], str]
) -> Iterator[Path]:
    path = _root(bench, project) / project.file
    source = SourceFile(project.file, path.read_bytes())
    body: Span | None = _named(source, name).body
    assert body is not None
    try:
        path.write_bytes(source.replace(body, change(source.slice(body))).raw)
        yield _root(bench, project)
    finally:
        path.write_bytes(source.raw)


def _root(bench: Bench, project: Project) -> Path:
    if bench.clones is None or not (bench.clones / project.clone / project.file).is_file():
        raise SystemExit(
            f"This row needs a clone of {project.clone}. Name its folder with --clones."
        )
    return bench.clones / project.clone


def _named(source: SourceFile, name: str) -> Declaration:
    return next(each for each in outline(source).declarations if each.name == name)


def _cold(bench: Bench, project: Project, arguments: list[str]) -> Timed:
    return run_lemmabot(arguments, _root(bench, project), bench.cold())


@cache
def _filtered(bench: Bench, project: Project, lemma: str) -> float:
    return _plain(
        bench,
        _root(bench, project),
        project.project_file or project.file,
        f"--filter-symbol={lemma}",
    )


def _plain(bench: Bench, root: Path, *arguments: str, may_fail: bool = False) -> float:
    dafny, started = bench.toolchain, time.perf_counter()
    command = [dafny.executable, "verify", "--allow-warnings", f"--solver-path={dafny.solver}"]
    done = subprocess.run([*command, *arguments], cwd=root, check=False, stdout=subprocess.DEVNULL)
    if not (may_fail and done.returncode == _A_PROOF_FAILS):
        done.check_returncode()
    return time.perf_counter() - started


def _titled(project: Project, figure: Figure) -> Figure:
    return Figure(figure.goal, f"{project.title}: {figure.measured}", figure.met)
