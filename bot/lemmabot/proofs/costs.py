"""Note the proofs that are expensive, that cost much more than before, or that are brittle."""

import asyncio
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from math import ceil

from lemmabot.analysis.history import History
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import ProofOutcome, Row, Run
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind, Weight
from lemmabot.proofs.findings import about
from lemmabot.proofs.plan import Batch
from lemmabot.proofs.verification import CheckedChange

# Below this a proof takes a blink under any seed, so a swing in its cost is no news.
NEGLIGIBLE = 200_000
# A long proof takes minutes when each assertion is verified alone, and a note is not worth that.
_ASSERTION_SECONDS = 15.0


async def cost_notes(change: CheckedChange) -> list[Finding]:
    """Return the notes. Other random seeds are tried only where the settings ask for it."""
    jobs = [_dear(change, batch, run) for batch, run in change.finished]
    if change.config.proofs.stability:
        jobs += (_unstable(change, batch, run) for batch, run in change.finished)
    return [finding for notes in await asyncio.gather(*jobs) for finding in notes]


def _costs(run: Run, declarations: Sequence[Declaration]) -> dict[Declaration, int]:
    rows = ((d, run.rows.get(d.qualified_name)) for d in declarations if d.kind.is_callable)
    return {d: row.resources for d, row in rows if row and row.outcome is ProofOutcome.PROVED}


def _changed(history: History, declarations: Collection[Declaration]) -> list[Declaration]:
    """Return those that are new, or edited, or can see something that is."""
    return [
        d
        for d in declarations
        if d not in history.earlier
        or history.earlier[d].proof_text_key != history.subjects[d].proof_text_key
    ]


async def _dear(change: CheckedChange, batch: Batch, run: Run) -> list[Finding]:
    """Note each changed proof above the cost limit that is new, or much dearer than it was."""
    settings, history = change.config.proofs, change.history
    costs = _costs(run, batch.declarations)
    above = [d for d, cost in costs.items() if cost > settings.cost_limit]
    dear = {d: costs[d] for d in await asyncio.to_thread(_changed, history, above)}
    ceilings = {d: ceil(dear[d] / settings.cost_growth) + 1 for d in dear if d in history.earlier}
    before = await _costs_on_base(change, ceilings)
    figures = {}
    for declaration, cost in dear.items():
        if declaration not in history.earlier:
            figures[declaration] = (
                f"{cost:,} resource units, above the limit of {settings.cost_limit:,}"
            )
        elif declaration in before and cost >= settings.cost_growth * before[declaration]:
            figures[declaration] = (
                f"{cost:,} resource units, and took {before[declaration]:,} on the base"
            )
    # Without a base everything is new, and a second run of each dear proof would double the wait.
    rows: Mapping[str, Row] = {}
    if figures and change.scope.base:
        alone = await change.verifier.search(
            batch.program, list(figures), by_assertion=True, seconds=_ASSERTION_SECONDS
        )
        rows = alone.rows
    notes = []
    for declaration, figure in figures.items():
        message = f"Its proof takes {figure}. Dear proofs tend to break on unrelated edits."
        row, evidence = rows.get(declaration.qualified_name), ""
        if row and row.dearest_line:
            message += f" The dearest assertion is on line {row.dearest_line}."
            evidence = declaration.source.line_text(row.dearest_line).strip()
        notes.append(_note(declaration, "cost", message, evidence))
    return notes


async def _costs_on_base(
    change: CheckedChange, ceilings: Mapping[Declaration, int]
) -> dict[Declaration, int]:
    """Return what each cost on the base, by the head's declaration, if it was proved there.

    A cost above the ceiling makes no note, so the solver need not work it out.
    """
    earlier: dict[Program, dict[Declaration, Declaration]] = defaultdict(dict)
    for declaration in ceilings:
        before = change.history.earlier[declaration]
        earlier[before.program][before.declaration] = declaration
    found: dict[Declaration, int] = {}
    for program, later in earlier.items():
        with suppress(LemmabotError):  # a base that cannot run gives nothing to compare with
            limit = max(ceilings[declaration] for declaration in later.values())
            run = await change.verifier.outcomes(program, list(later), resource_limit=limit)
            found |= {later[old]: cost for old, cost in _costs(run, list(later)).items()}
    return found


async def _unstable(change: CheckedChange, batch: Batch, first: Run) -> list[Finding]:
    """Verify the changed proofs under other random seeds, and note those that are brittle."""
    settings = change.config.proofs
    asked: Sequence[Declaration] = list(_costs(first, batch.declarations))
    if not settings.all:
        asked = await asyncio.to_thread(_changed, change.history, asked)
    if not (costs := _costs(first, asked)):
        return []
    seeds = range(1, settings.seeds + 1)
    seeded = (change.verifier.using(seed=seed) for seed in seeds)
    runs = await asyncio.gather(*(each.run(batch.program, only=[*costs]) for each in seeded))
    return list(_brittle(costs, dict(zip(seeds, runs, strict=True)), settings.cost_growth))


def _brittle(
    costs: Mapping[Declaration, int], runs: Mapping[int, Run], factor: float
) -> Iterator[Finding]:
    others = {seed: _costs(run, list(costs)) for seed, run in runs.items()}
    for declaration, cost in costs.items():
        lost = [seed for seed, proved in others.items() if declaration not in proved]
        spent = [
            cost,
            *(proved[declaration] for proved in others.values() if declaration in proved),
        ]
        if lost:
            message = (
                f"Its proof is brittle: Dafny does not find it under {len(lost)} of {len(runs)} "
                f"other random seeds, such as {lost[0]}."
            )
            yield _note(declaration, "stability", message)
        elif swings(spent, factor):
            message = (
                f"Its proof is brittle: under {len(spent)} random seeds it takes from "
                f"{min(spent):,} to {max(spent):,} resource units."
            )
            yield _note(declaration, "stability", message)


def swings(costs: Collection[float], factor: float) -> bool:
    """Return whether one proof's costs under several seeds are far apart."""
    return max(costs) > max(factor * min(costs), NEGLIGIBLE)


def _note(declaration: Declaration, topic: str, message: str, evidence: str = "") -> Finding:
    name, file = declaration.qualified_name, declaration.file
    message += (
        f" Try `lemmabot synthesize {shlex.quote(file)} --stabilize --target {shlex.quote(name)}`,"
        f" or comment `/lemmabot stabilize {name}`."
    )
    return about(declaration, Kind.PROOF_COST, Weight.NOTE, message, (file, name, topic), evidence)
