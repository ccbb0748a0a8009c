"""Review real commits in a row: `python -m benchmarks.histories CLONE --commits N`.

Each commit that touches a `.dfy` file is checked out, so give it a clone with no work of yours.
`check` is timed with an empty cache, and `review` gives the verdict. Plain Dafny verifies each file
in a run of its own. A file whose text and includes are as before is not run again: its result and
its time are counted as they were.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.harness import toolchain
from lemmabot.cache import content_key
from lemmabot.config import Config
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.project.options import flags
from lemmabot.errors import LemmabotError
from lemmabot.tree import Tree


@dataclass(frozen=True)
class PlainRun:
    failing: frozenset[str]
    """The declarations that fail, or the file itself if Dafny does not read it."""
    seconds: float


class Replay:
    def __init__(self, clone: Path, folder: str, settings: Path | None) -> None:
        self.clone, self._folder = clone, folder
        self._flags = ["--settings", str(settings.resolve())] if settings else []
        self._runs: dict[str, PlainRun] = {}

    def git(self, *arguments: str) -> list[str]:
        output = subprocess.check_output(["git", *arguments], cwd=self.clone, text=True)
        return output.splitlines()

    def commits(self, count: int, until: str) -> list[str]:
        """Return the last ones that touch a Dafny file, the oldest first."""
        log = ("log", "--first-parent", f"-{count}", "--format=%h", until)
        return self.git(*log, "--", f"{self._folder}/*.dfy")[::-1]

    def check_out(self, commit: str) -> dict[str, str]:
        """Return each Dafny file of the commit, with a hash of all that Dafny reads for it."""
        self.git("checkout", "--quiet", "--detach", commit)
        self.git("submodule", "--quiet", "update", "--no-fetch")
        tree, found = Tree(self.clone), {}
        for path in self.git("ls-files", "--", f"{self._folder}/*.dfy"):
            try:
                texts = [each.text for each in load_program(tree, Config(), path).files.values()]
            except LemmabotError:
                texts = [commit]
            found[path] = content_key(path, texts)
        return found

    def plain(self, path: str, key: str) -> PlainRun:
        if key not in self._runs:
            dafny, started = toolchain(), time.perf_counter()
            program = load_program(Tree(self.clone), Config(), path)
            with tempfile.NamedTemporaryFile("r") as log:
                argv = [dafny.executable, "verify", path, *flags(program.options, dafny.version)]
                argv += (f"--library={other}" for other in program.visible)
                argv += ["--allow-warnings", f"--solver-path={dafny.solver}"]
                argv += [f"--log-format=csv;LogFileName={log.name}"]
                done = subprocess.run(argv, cwd=self.clone, capture_output=True, check=False)
                rows = list(csv.reader(Path(log.name).read_text().splitlines()))[1:]
            failing = {row[0].partition(" ")[0] for row in rows if row[1] != "Passed"}
            failing = failing or ({path} if done.returncode else set())
            self._runs[key] = PlainRun(frozenset(failing), time.perf_counter() - started)
        return self._runs[key]

    def lemmabot(self, command: str, base: str, cache: str) -> tuple[dict[str, Any], float]:
        argv = [sys.executable, "-m", "lemmabot", command, "--base", base, "--json", *self._flags]
        environment = {**toolchain().environment, "LEMMABOT_CACHE_DIR": cache}
        environment["LEMMABOT_DAFNY"] = toolchain().executable
        started = time.perf_counter()
        done = subprocess.run(
            argv, cwd=self.clone, env=environment, capture_output=True, text=True, check=False
        )
        if not done.stdout:
            raise SystemExit(done.stderr)
        return json.loads(done.stdout), time.perf_counter() - started

    def new_failures(self, commit: str, files: dict[str, str]) -> set[str]:
        """Return what plain Dafny fails in these files, and did not fail in the commit before."""
        failing = {path: self.plain(path, key).failing for path, key in files.items()}
        before = self.check_out(f"{commit}^")
        old = [self.plain(p, before[p]).failing for p in failing if failing[p] and p in before]
        return set[str]().union(*failing.values()).difference(*old)


def main(
    clone: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    commits: Annotated[int, typer.Option(min=1)] = 25,
    until: Annotated[str, typer.Option(help="The last commit.")] = "HEAD",
    folder: Annotated[str, typer.Option(help="Where the project's Dafny files are.")] = ".",
    settings: Annotated[Path | None, typer.Option(help="lemmabot's settings.")] = None,
) -> None:
    replay, total = Replay(clone.resolve(), folder, settings), Counter[str]()
    ours = theirs = 0.0
    for commit in replay.commits(commits, until):
        before, files = replay.check_out(f"{commit}^"), replay.check_out(commit)
        with tempfile.TemporaryDirectory() as cache:
            _, seconds = replay.lemmabot("check", f"{commit}^", cache)
            report, _ = replay.lemmabot("review", f"{commit}^", cache)
        files = {path: key for path, key in files.items() if key != before.get(path)}
        plain = sum(replay.plain(path, key).seconds for path, key in files.items())
        verdict, failures = report["checks"]["proofs"], replay.new_failures(commit, files)
        total.update(["no verdict" if report["breakdowns"] else verdict["conclusion"]])
        total.update(["wrongly green"] * bool(failures and verdict["conclusion"] == "success"))
        ours, theirs = ours + seconds, theirs + plain
        print(f"{commit} {seconds:.0f} s against {plain:.0f} s: {verdict['title']}", *failures)
        news = [each for each in report["findings"] if each["new"]]
        lines = (f"{f['kind']}, {f['weight']}, {f['name']}: {f['message']}" for f in news)
        print(*(f"    {line}\n" for line in (*report["breakdowns"], *lines)), end="", flush=True)
    print(*(f"{count} {what}" for what, count in total.items()), sep=", ")
    print(f"`check` took {ours:.0f} s and plain Dafny {theirs:.0f} s: {ours / theirs:.2f} times.")
    raise typer.Exit(bool(total["wrongly green"] or total["no verdict"]))


if __name__ == "__main__":
    typer.run(main)
