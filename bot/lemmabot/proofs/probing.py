"""Put several questions to Dafny in one run, without one ill-typed one sinking the rest."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from lemmabot.dafny.declarations import Declaration
from lemmabot.dafny.program import Program
from lemmabot.dafny.run import Ending, Outcome, Run
from lemmabot.dafny.verifier import CANDIDATE_RESOURCES, Verifier

PREFIX = "LemmabotProbe"

_SECONDS = 120.0
_MOST_RUNS = 15
_Question = TypeVar("_Question")

Build = Callable[[Sequence[_Question]], tuple[Program, Sequence[str]]]
"""Makes the scratch program for some questions, and names the probes to verify in it."""


async def proved_probes(
    verifier: Verifier, questions: Sequence[_Question], build: Build[_Question]
) -> set[str]:
    """The probes that Dafny proved. A batch that it rejects is halved, a few times."""
    proved: set[str] = set()
    batches = [questions] if questions else []
    for batch in batches:
        program, names = build(batch)
        probes = {name: found for name in names if (found := program.get(name))}
        run = await verifier.run(
            program,
            resource_limit=CANDIDATE_RESOURCES,
            seconds=_SECONDS,
            only=list(probes.values()),
        )
        proved |= _proved(run, probes)
        if run.ending is Ending.REJECTED and len(batch) > 1 and len(batches) < _MOST_RUNS:
            batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    return proved


def _proved(run: Run, probes: Mapping[str, Declaration]) -> set[str]:
    """A probe's own contract may be ill-formed once definitions are hidden. Its body decides."""
    rows = {name: run.rows[name] for name in probes if name in run.rows}
    finished = run.ending is Ending.FINISHED
    return {
        n for n, row in rows.items() if finished and (row.body or row.outcome) is Outcome.PROVED
    }
