"""Test `check` against plain Dafny on generated changes: `python -m benchmarks.oracle FOLDER`.

Where plain Dafny fails a declaration or refuses a file, and did not on the base, `check` must fail
with a finding that nobody can accept. `check` runs only on those changes. Where this checkout takes
a shortcut, every other query must be as it was. FOLDER keeps plain Dafny's answers for any later
run, and under `--name` the results so far and each faulty change.
"""

import json
from collections import Counter
from itertools import count, islice
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import toolchain
from benchmarks.oracle.changes import EDITS_OF_A_BASE, Change, changes_of
from benchmarks.oracle.shortcuts import disturbed_by
from benchmarks.oracle.trial import Result, Trial, checking_against, try_change
from benchmarks.plain import Oracle, write_files
from benchmarks.stopwatch import stopwatch
from lemmabot.cache import FolderCache, MemoryCache

THIS_CHECKOUT = Path(__file__).resolve().parents[2]


def main(
    folder: Annotated[Path, typer.Argument(file_okay=False)],
    changes: Annotated[int, typer.Option(min=1)] = 1000,
    seed: Annotated[int, typer.Option(help="Of the first base.")] = 0,
    lemmabot: Annotated[Path, typer.Option(help="The checkout to test.")] = THIS_CHECKOUT,
    name: Annotated[str, typer.Option(help="A run of the same name is continued.")] = "run",
) -> None:
    if not (lemmabot / "bot" / "lemmabot").is_dir():
        raise typer.BadParameter(f"{lemmabot} is no checkout of lemmabot.")
    oracle = Oracle(toolchain(), FolderCache(folder / "plain-dafny"))
    print(toolchain(), flush=True)
    total, shortcuts, seconds = Counter[str](), 0, 0.0
    for number in count(seed):
        if (left := changes - total.total()) <= 0:
            break
        size = min(left, EDITS_OF_A_BASE)
        record = folder / name / f"{number}-{size}.json"
        if not record.exists():
            _try_base(number, size, oracle, lemmabot.resolve(), record)
        stored = json.loads(record.read_text())
        total.update(each["result"] for each in stored["changes"])
        shortcuts += sum(each["shortcut"] for each in stored["changes"])
        seconds += stored["processor_seconds"]
        counts = ", ".join(f"{times} {result}" for result, times in total.most_common())
        counts += f"; {shortcuts} shortcuts compared"
        print(
            f"{total.total()} changes, {seconds / 60:.1f} processor minutes: {counts}", flush=True
        )
    raise typer.Exit(any(Result(result).is_fault for result in total))


def _try_base(seed: int, size: int, oracle: Oracle, checkout: Path, record: Path) -> None:
    changes = list(islice(changes_of(seed, is_legacy=oracle.dafny.is_legacy), size))
    rows, runs = [], MemoryCache()
    with stopwatch() as cost, checking_against(changes[0].base, checkout) as check:
        for number, change in enumerate(changes):
            trial = try_change(change, oracle, check, whole=number == 0)
            disturbed = disturbed_by(change, runs) if checkout == THIS_CHECKOUT else None
            if disturbed and not trial.result.is_fault:
                trial = Trial(Result.BAD_SHORTCUT, f"Other queries: {', '.join(disturbed)}.")
            compared = disturbed is not None
            rows.append({"edit": change.kinds, "result": trial.result, "shortcut": compared})
            if trial.result.is_fault:
                _keep(change, trial, record.with_name(f"{seed}.{number}"))
    stored = json.dumps({"processor_seconds": cost.processor, "changes": rows})
    write_files(record.parent, {record.name: stored})


def _keep(change: Change, trial: Trial, folder: Path) -> None:
    why = f"{trial.result} (edited: {', '.join(change.kinds)}). {trial.why}"
    write_files(folder / "base", change.base)
    write_files(folder / "head", change.head)
    write_files(folder, {"why.txt": f"{why}\n"})
    print(f"  {folder}: {why}", flush=True)


if __name__ == "__main__":
    typer.run(main)
