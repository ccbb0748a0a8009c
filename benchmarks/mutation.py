"""Mutate real files, and let Dafny judge `check`: `python -m benchmarks.mutation FILE…`.

A mutant is missed if Dafny's translation shows a changed guarantee and `check` has no new finding.
It is a false alarm if none changed and a contract change needs accepting. A failure is lost if
Dafny finds it in the whole file and `check`, which verifies less, has no finding about it.

Starting Dafny costs more than most files do. So each mutant is wrapped in a module of its own, and
many make up one change.
"""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import Jobs, cold_engine, program_at, share, side_by_side, toolchain
from benchmarks.mutants import Mutant, mutants
from benchmarks.translation import Translation, in_modules, translate, translate_readable
from lemmabot import pipeline
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Run
from lemmabot.findings import Finding, Kind, Weight
from lemmabot.git import scope_between
from lemmabot.tree import Tree

_INCLUDE = re.compile(r'^\s*include\s+".*"', re.M)
_AT_ONCE = 60
_RESOURCES = 1_000_000
"""A mutant can send the solver astray for as long as it is allowed."""


async def measure(change: Sequence[Mutant]) -> tuple[Counter[str], list[str]]:
    """Return the counts, and a line for each mutant that `check` got wrong."""
    by_file = {f"M{number}.dfy": mutant for number, mutant in enumerate(change)}
    head, after = translate_readable(toolchain(), {f: each.head for f, each in by_file.items()})
    by_file = {file: by_file[file] for file in head.files}
    base = in_modules({file: each.base for file, each in by_file.items()})
    before, engine = translate(toolchain(), base), cold_engine()
    result = await pipeline.check_proofs(engine, scope_between(_tree(base), _tree(head)))
    if result.breakdowns:
        raise RuntimeError(result.breakdowns[0])
    whole = await engine.verifier.run(replace(head, options={"resource-limit": _RESOURCES}))
    if not (await engine.verifier.run(in_modules({"M.dfy": change[0].base}))).is_clean:
        raise SystemExit(f"The file with {change[0].where} has to verify as it is.")
    counts, lines = Counter(rejected=len(change) - len(by_file)), list[str]()
    for file, mutant in by_file.items():
        findings = [finding for finding in result.findings if finding.file == file]
        verdicts = _judged(file.removesuffix(".dfy"), before, after, whole, findings)
        counts.update(["mutants", f"kind {mutant.kind}", *verdicts])
        wrong = verdicts.keys() & {"missed", "false alarm", "lost"}
        lines += (f"{each} ({verdicts[each]}): {mutant.kind} in {mutant.where}" for each in wrong)
    return counts, lines


def _judged(
    module: str, before: Translation, after: Translation, whole: Run, findings: Sequence[Finding]
) -> dict[str, str]:
    """Return what holds of one mutant, each with a declaration that shows it."""
    changed = [
        name
        for name, symbol in before.declared.items()
        if name.startswith(f"{module}.") and symbol.declaration.kind.is_callable
        if before.guarantee(name) != after.guarantee(name)
    ]
    failing = [
        name
        for name, row in whole.rows.items()
        if name.startswith(f"{module}.") and not row.outcome.holds
    ]
    news = [each for each in findings if each.new and each.kind is not Kind.PROOF_COST]
    alarms = [
        each.name
        for each in news
        if (each.kind, each.weight) == (Kind.CONTRACT_CHANGE, Weight.NEEDS_ACCEPTING)
    ]
    blocked = [each.name for each in findings if each.weight is Weight.BLOCKS]
    verdicts = {
        "changed": changed,
        "missed": [] if news else changed,
        "false alarm": [] if changed else alarms,
        "failing": failing,
        "lost": [name for name in failing if not _is_reported(after, name, blocked)],
    }
    return {verdict: names[0] for verdict, names in verdicts.items() if names}


def _is_reported(translation: Translation, name: str, blocked: Sequence[str]) -> bool:
    """An inherited member is reported where its text is, or at the module that inherits it."""
    symbol = translation.declared.get(name)
    places = (symbol.declaration.qualified_name, symbol.module) if symbol else ()
    return not {name, *places}.isdisjoint(blocked)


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
    print(f"Mutants with a failure that was lost: {share(total['lost'], total['failing'])}.")
    raise typer.Exit(bool(total["missed"] or total["lost"]))


if __name__ == "__main__":
    typer.run(main)
