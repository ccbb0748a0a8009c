"""Check real commits, and compare with plain Dafny: `python -m benchmarks.histories CLONES KEEP`.

The Dafny files and project files of each commit are copied out of its clone, without submodules.
One cache serves a whole history. Plain Dafny runs only where `check` did not fail. The folder KEEP
holds plain Dafny's answers for any later run, and under `--name` each commit's report.
"""

import json
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.harness import commit_all, environment, files_at, toolchain
from benchmarks.plain import Files, Oracle, replace_files, write_files
from benchmarks.speed_tools import run_lemmabot
from benchmarks.stopwatch import stopwatch
from lemmabot.cache import FolderCache
from lemmabot.config import CONFIG_PATH

COMMITS = Path(__file__).with_suffix(".toml")
MOST_ACCEPTANCES, MOST_GREEN_LINES = 3, 10
_CHECK = ["check", "--base", "HEAD"]


@dataclass(frozen=True)
class Replayed:
    commit: str
    report: dict[str, Any]
    text: str
    """The report as a person sees it, if it is green."""
    new_failures: Sequence[str]
    """By plain Dafny, which is not asked if `check` failed or could not run."""
    unread: Sequence[str]
    """Files for which plain Dafny refused a run, so that it could not judge the proofs there."""
    processor_seconds: float

    @property
    def verdict(self) -> str:
        return verdict_of(self.report)

    def new(self, weight: str) -> list[dict[str, Any]]:
        return [f for f in self.report["findings"] if f["new"] and f["weight"] == weight]


def verdict_of(report: dict[str, Any]) -> str:
    conclusion = report["checks"].get("proofs", {}).get("conclusion")
    if report["breakdowns"] and conclusion != "failure":
        return "no verdict"
    return {"failure": "red", "success": "green"}.get(conclusion, "to accept")


def main(
    clones: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    keep: Annotated[Path, typer.Argument(file_okay=False)],
    only: Annotated[list[str] | None, typer.Argument(help="Clones or commits.")] = None,
    commits: Annotated[Path, typer.Option(exists=True, help="Another list of commits.")] = COMMITS,
    name: Annotated[str, typer.Option(help="A run of the same name is continued.")] = "run",
) -> None:
    oracle, replayed = Oracle(toolchain(), FolderCache(keep / "plain-dafny")), []
    print(toolchain(), flush=True)
    for clone, history in tomllib.loads(commits.read_text()).items():
        chosen = [c for c in history["commits"].split() if not only or {clone, c} & set(only)]
        settings = {CONFIG_PATH: history.get("settings", "").encode()}
        for each in _history(clones / clone, chosen, settings, oracle, keep / name):
            print(*_described(each), sep="\n", flush=True)
            replayed.append(each)
    if not replayed:
        raise typer.BadParameter(f"{commits} lists no such clone or commit.")
    print(*_summary(replayed), sep="\n")
    raise typer.Exit(any(each.new_failures for each in replayed))


def _history(
    clone: Path, commits: Sequence[str], settings: Files, oracle: Oracle, records: Path
) -> Iterator[Replayed]:
    with tempfile.TemporaryDirectory(prefix="lemmabot-history-") as name:
        for commit in commits:
            record = records / f"{clone.name}-{commit}.json"
            if not record.exists():
                base, head = ({**files_at(clone, c), **settings} for c in (f"{commit}^", commit))
                done = _replay(f"{clone.name} {commit}", base, head, oracle, Path(name))
                write_files(records, {record.name: json.dumps(asdict(done), indent=2)})
            yield Replayed(**json.loads(record.read_text()))


def _replay(commit: str, base: Files, head: Files, oracle: Oracle, scratch: Path) -> Replayed:
    repository, variables = scratch / "repository", environment(scratch / "cache")
    replace_files(repository, base)
    commit_all(repository)
    replace_files(repository, head)
    text, failures, unread = "", frozenset[str](), []
    with stopwatch() as cost:
        checked = run_lemmabot([*_CHECK, "--json"], repository, variables, statuses=(0, 1, 2))
        report = json.loads(checked.output)
        if verdict_of(report) == "green":
            text = run_lemmabot(_CHECK, repository, variables, statuses=(0, 1, 2)).output
        if verdict_of(report) in ("green", "to accept"):
            failures = oracle.new_failures(base, head)
            unread = [] if failures else sorted(oracle.failures_on(base, head) & head.keys())
    return Replayed(commit, report, text, sorted(failures), unread, cost.processor)


def _described(each: Replayed) -> Iterator[str]:
    title = each.report["checks"].get("proofs", {}).get("title", "")
    lines = f"{len(each.text.splitlines())} lines, " if each.text else ""
    yield f"{each.commit}: {each.verdict}. {title} ({lines}{each.processor_seconds:.0f} s)"
    if each.new_failures:
        yield f"    WRONG: plain Dafny newly fails {', '.join(each.new_failures)}"
    if each.unread:
        yield f"    Plain Dafny refuses {', '.join(each.unread)}, as on the base"
    yield from (f"    {cause}" for cause in each.report["breakdowns"])
    for found in (*each.new("blocks")[:3], *each.new("needs-accepting")):
        about = found["name"] or found["file"]
        yield f"    {found['weight']}, {found['kind']}, {about}: {found['message']}"


def _summary(replayed: Sequence[Replayed]) -> Iterator[str]:
    verdicts = Counter(each.verdict for each in replayed)
    yield f"\n{len(replayed)} commits: " + ", ".join(f"{n} {v}" for v, n in verdicts.most_common())
    wrong = sum(bool(each.new_failures) for each in replayed)
    yield f"Not red where plain Dafny newly fails: {wrong}"
    asked = [len({found["id"] for found in each.new("needs-accepting")}) for each in replayed]
    yield f"Requests to accept: {sum(asked)}; {_most(asked, MOST_ACCEPTANCES)}"
    lines = [len(each.text.splitlines()) for each in replayed if each.verdict == "green"]
    yield f"Lines of a green report: {_most(lines, MOST_GREEN_LINES)}"
    yield f"Processor minutes: {sum(each.processor_seconds for each in replayed) / 60:.1f}"


def _most(counts: Sequence[int], goal: int) -> str:
    over = sum(count > goal for count in counts)
    return f"at most {max(counts, default=0)} for a commit, and {over} commits have over {goal}"


if __name__ == "__main__":
    typer.run(main)
