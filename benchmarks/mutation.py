"""Mutate files, and let Dafny judge the contract findings: `python -m benchmarks.mutation FILE…`.

A mutant is missed if Dafny's translation shows a changed guarantee, and `check` reports neither a
contract change nor an assumption. It is a false alarm if it is a respelling or changed none, and a
contract change needs accepting. Those that changed one and got only a note are listed for reading.
The mutants' proofs are not verified, so one that fails is no excuse for a miss.

Starting Dafny costs more than most files do. So each mutant is wrapped in a module of its own, and
many make up one change.
"""

import asyncio
import random
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.guarantees import has_changed
from benchmarks.harness import Jobs, cold_engine, program_at, share, side_by_side, toolchain
from benchmarks.mutants import Mutant, mutants
from benchmarks.translation import Translation, in_modules, translate_readable
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.findings import Finding, Kind, Weight
from lemmabot.git.snapshot import scope_between
from lemmabot.probes.runner import Prober
from lemmabot.proofs.affected_files import select
from lemmabot.proofs.assumptions import find_assumptions
from lemmabot.proofs.change import read_change
from lemmabot.proofs.change_findings import about_groups
from lemmabot.proofs.contract_changes import (
    compare_contracts,
    lemmas_proved_on_base,
    removed_guarantees,
)
from lemmabot.tree import Tree

_INCLUDE = re.compile(r'^\s*include\s+".*"', re.M)
_AT_ONCE = 60
_RESOURCES = 1_000_000
"""A mutant can send the solver astray for as long as it is allowed."""


async def measure(change: Sequence[Mutant]) -> tuple[Counter[str], list[str]]:
    """Return the counts, and a line for each mutant that `check` got wrong."""
    by_file = {f"M{number}.dfy": mutant for number, mutant in enumerate(change)}
    head, after = translate_readable(toolchain(), {f: each.head for f, each in by_file.items()})
    base, before = translate_readable(toolchain(), {f: by_file[f].base for f in head.files})
    by_file = {file: by_file[file] for file in base.files}
    found = await _findings(base, in_modules({file: each.head for file, each in by_file.items()}))
    counts, lines = Counter(rejected=len(change) - len(by_file)), list[str]()
    for file, mutant in by_file.items():
        findings = [finding for finding in found if finding.file == file]
        verdicts = _judged(file.removesuffix(".dfy"), mutant, before, after, findings)
        counts.update(["mutants", f"kind {mutant.kind}", *verdicts])
        wrong = verdicts.keys() & {"missed", "false alarm", "only noted"}
        lines += (f"{each} ({verdicts[each]}): {mutant.kind} in {mutant.where}" for each in wrong)
    return counts, lines


async def _findings(base: Program, head: Program) -> list[Finding]:
    """Return the contract changes and the assumptions that `check` reports."""
    selection = select(scope_between(_tree(base), _tree(head)), Config())
    history, verifier = read_change(selection), cold_engine().verifier
    programs = {d: subject.program for d, subject in history.subjects.items()}
    proved = asyncio.ensure_future(lemmas_proved_on_base(verifier, programs, history))
    prober = Prober(verifier)
    causes, relations = await compare_contracts(prober, verifier, programs, history, proved)
    if prober.breakdowns:
        raise RuntimeError(prober.breakdowns[0])
    changes = (about_groups(cause, relations, {}) for cause in causes)
    assumptions = (finding for _, finding in find_assumptions(selection, history))
    removals = (removed_guarantees(history, head.files.keys() - {own}) for own in head.files)
    return [*changes, *chain(*removals), *assumptions]


def _judged(
    module: str,
    mutant: Mutant,
    before: Translation,
    after: Translation,
    findings: Sequence[Finding],
) -> dict[str, str]:
    """Return what holds of one mutant, each with a declaration that shows it."""
    own = (name for name in before.declared if name.startswith(f"{module}."))
    changed = [] if mutant.is_respelling else [n for n in own if has_changed(before, after, n)]
    news = [f for f in findings if f.new and f.kind in (Kind.CONTRACT_CHANGE, Kind.ASSUMPTION)]
    waiting = [each for each in news if each.weight is Weight.NEEDS_ACCEPTING]
    alarms = [f"{f.name}: {f.message}" for f in waiting if f.kind is Kind.CONTRACT_CHANGE]
    verdicts = {
        "changed": changed,
        "missed": [] if news else changed,
        "only noted": [] if waiting or not changed else [f"{f.name}: {f.message}" for f in news],
        "false alarm": [] if changed else alarms,
    }
    return {verdict: names[0] for verdict, names in verdicts.items() if names}


def _tree(program: Program) -> Tree:
    """Return its files as one project, so that they share a run."""
    contents = {path: source.raw for path, source in program.files.items()}
    contents["dfyconfig.toml"] = f"[options]\nresource-limit = {_RESOURCES}".encode()
    return Tree(Path("/"), contents, listing=(), on_disk=False)


def _with_includes(path: Path) -> str:
    return "\n".join(_INCLUDE.sub("", source.text) for source in program_at(path).files.values())


def main(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    each: Annotated[int, typer.Option(min=1, help="Mutants of each file.")] = 60,
    seed: int = 0,
    jobs: Jobs = 1,
) -> None:
    chance, changes = random.Random(seed), list[Sequence[Mutant]]()
    for path in files:
        found = mutants(_with_includes(path.resolve()), chance)[:each]
        changes += (found[start : start + _AT_ONCE] for start in range(0, len(found), _AT_ONCE))
    total = Counter[str]()
    for counts, lines in side_by_side(measure, changes, jobs):
        total += counts
        print(*lines, f"{total['mutants']} mutants so far", sep="\n", flush=True)
    print(*(f"{count} {what}" for what, count in sorted(total.items())), sep=", ")
    print(f"Changed guarantees that were missed: {share(total['missed'], total['changed'])}.")
    print(f"False alarms: {share(total['false alarm'], total['mutants'] - total['changed'])}.")
    raise typer.Exit(bool(total["missed"]))


if __name__ == "__main__":
    typer.run(main)
