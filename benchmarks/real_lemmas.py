"""Prove real lemmas whose proofs were removed: `python -m benchmarks.real_lemmas CSV CLONES`.

CSV has the columns repository, file, name, start and end; the last two are the offsets of the body.
CLONES holds a clone of each repository, under the last part of its name and at the right commit.
"""

import csv
import statistics
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import Jobs, cold_engine, share, side_by_side
from benchmarks.parts import Part
from lemmabot import pipeline
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.run.result import RunStatus
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.errors import LemmabotError
from lemmabot.findings import TargetStatus
from lemmabot.results import SynthesisRequest
from lemmabot.tree import FileSelection, Tree


@dataclass(frozen=True)
class Lemma:
    root: Path
    file: str
    name: str
    start: int
    end: int
    is_compared: bool = False

    def without_proof(self) -> Tree:
        text = (self.root / self.file).read_text(encoding="utf-8")
        task = f"{text[: self.start]}{{\n  // TODO\n}}{text[self.end :]}"
        return Tree(self.root, {self.file: task.encode()})


@dataclass(frozen=True)
class Outcome:
    lemma: Lemma
    proof: str | None
    seconds: float
    dafny_seconds: float = 0.0
    """Of Dafny with `--filter-symbol` on the finished lemma."""
    is_readable: bool = True
    """Dafny reads its file as the repository has it."""
    is_pending: bool = False
    """A proof was found, but it rests on another lemma that fails."""

    @property
    def is_trivial(self) -> bool:
        return self.proof is not None and not self.proof.strip("{} \n")


def lemmas_in(table: Path, clones: Path, part: Part) -> list[Lemma]:
    with table.open(newline="", encoding="utf-8-sig") as text:
        rows = [r for r in csv.DictReader(text) if part.holds(f"{r['file']}:{r['name']}")]
    roots = (clones / Path(r["repository"]).name for r in rows)
    return [
        Lemma(root, r["file"], r["name"], int(r["start"]), int(r["end"]))
        for root, r in zip(roots, rows, strict=True)
    ]


async def measure(lemma: Lemma) -> Outcome:
    scope = FileSelection(lemma.without_proof(), (lemma.file,))
    started = time.monotonic()
    result = await pipeline.synthesize(cold_engine(), scope, SynthesisRequest(names=(lemma.name,)))
    seconds = time.monotonic() - started
    if (statuses := [each.status for each in result.operations]) != [TargetStatus.VERIFIED]:
        is_pending, is_readable = statuses == [TargetStatus.PENDING], await _is_readable(lemma)
        return Outcome(lemma, None, seconds, is_readable=is_readable, is_pending=is_pending)
    source = SourceFile(lemma.file, result.verified_files[lemma.file])
    proved = next(d for d in outline(source).declarations if d.qualified_name == lemma.name)
    assert proved.body is not None
    engine, started = cold_engine(), time.monotonic()
    if lemma.is_compared:
        program = load_program(
            Tree(lemma.root, {lemma.file: source.raw}), engine.config, lemma.file
        )
        await engine.verifier.run(program, only=[proved])
    return Outcome(lemma, source.slice(proved.body), seconds, time.monotonic() - started)


async def _is_readable(lemma: Lemma) -> bool:
    engine = cold_engine()
    try:
        program = load_program(Tree(lemma.root), engine.config, lemma.file)
        run = await engine.verifier.run(program, resolve_only=True)
    except LemmabotError:
        return False
    return run.ending is not RunStatus.REJECTED


def main(
    table: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    clones: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    words: Annotated[list[str] | None, typer.Argument(help="Only names that hold one.")] = None,
    part: Part = Part.ASIDE,
    jobs: Jobs = 1,
    compare: Annotated[bool, typer.Option(help="Also time Dafny on each proof.")] = False,
) -> None:
    lemmas = [
        replace(each, is_compared=compare)
        for each in lemmas_in(table, clones, part)
        if any(word in each.name for word in words or [""])
    ]
    outcomes = []
    for each in side_by_side(measure, lemmas, jobs):
        outcomes.append(each)
        if part is Part.TUNING:
            print(
                f"{each.lemma.name} {each.seconds:.0f} s {each.proof or 'NOT PROVED'}", flush=True
            )
    print(f"{sum(not each.is_readable for each in outcomes)} are in files that Dafny refuses.")
    outcomes = [each for each in outcomes if each.is_readable]
    needing = [each for each in outcomes if not each.is_trivial]
    proved = [each for each in needing if each.proof]
    print(f"{len(outcomes) - len(needing)} of {len(outcomes)} verify with an empty proof.")
    for root in dict.fromkeys(each.lemma.root for each in needing):
        counts = (sum(each.lemma.root == root for each in group) for group in (proved, needing))
        print(f"  {root.name}: {share(*counts)}")
    print(f"Of the others, proved: {share(len(proved), len(needing))}.")
    print(f"{sum(each.is_pending for each in needing)} more wait for another lemma that fails.")
    if proved:
        print(f"The median success took {statistics.median(e.seconds for e in proved):.0f} s.")
    if proved and compare:
        ratio = statistics.median(each.seconds / each.dafny_seconds for each in proved)
        print(f"That is a median of {ratio:.1f} times Dafny on the finished lemma.")
    longest = max((each.seconds for each in needing if not each.proof), default=0)
    print(f"Giving up took at most {longest:.0f} s.")


if __name__ == "__main__":
    typer.run(main)
