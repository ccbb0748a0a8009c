"""Record what each tactic for methods and each source of invariants solves, and what it alone does.

`python -m benchmarks.tactic_use FOLDER...` takes each target without a body, and each method with
a loop. It leaves out in turn each tactic that proposes something there. Dafny judges only the
candidates, with their guesses pruned: no hints are added, and the gate is not asked.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any
from unittest.mock import patch

import typer

from benchmarks.harness import cold_engine
from benchmarks.parts import Part
from lemmabot.analysis.unfinished import find_targets
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.run.output import DafnyBroke
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.tactics.batch import Batch, FileRejected
from lemmabot.tactics.candidate import Confidence, Line
from lemmabot.tactics.hints.written_proof import proof_lines
from lemmabot.tactics.invariants import likely
from lemmabot.tactics.invariants.insertion import invariants_for
from lemmabot.tactics.invariants.sites import Method
from lemmabot.tactics.methods import order
from lemmabot.tactics.methods.bodies import Goal, candidates_for, goal_of, problem_of

_SECONDS = 60
_TABLES = ((order, "TACTICS"), (likely, "BOUNDS"), (likely, "FACTS"))
Body = tuple[Line, ...]


@dataclass
class Case:
    name: str
    goal: Goal
    is_repair: bool

    @cached_property
    def method(self) -> Method:
        return Method(self.goal.context, problem_of(self.goal)[0])

    def bodies(self, left_out: str = "") -> tuple[list[Body], set[str]]:
        """Return the candidates, and the names of the tactics that proposed anything."""
        used: set[str] = set()

        def watched(tactic: Callable[[Any], Any]) -> Callable[[Any], Iterator[Any]]:
            def proposals(subject: object) -> Iterator[Any]:
                for each in tactic(subject) if tactic.__name__ != left_out else ():
                    used.add(tactic.__name__)
                    yield each

            return proposals

        with ExitStack() as stack:
            for module, table in _TABLES:
                rows = [
                    replace(row, propose=watched(row.propose)) for row in getattr(module, table)
                ]
                stack.enter_context(patch.object(module, table, rows))
            if self.is_repair:
                target = self.goal.target.declaration
                mixes = invariants_for(self.method)
                return [proof_lines(target, guesses) for _, guesses in mixes], used
            found = candidates_for(self.goal)
            return [each.lines for each in found if each.confidence > Confidence.ARBITRARY], used

    async def proved(self, verifier: Verifier, bodies: Sequence[Body]) -> list[Body]:
        """Return those that verify, without the guesses that Dafny objects to."""
        scope, until = self.goal.context.scope, time.monotonic() + _SECONDS
        batch = Batch(verifier, scope.program, scope.target)
        drafts = [batch.add(body) for body in dict.fromkeys(bodies)]
        with suppress(FileRejected, DafnyBroke):  # some programs crash Dafny itself
            while any(map(batch.is_open, drafts)) and time.monotonic() < until:
                await batch.run(until, drafts)
        return [tuple(draft.lines) for draft in drafts if batch.is_proved(draft)]


def cases_in(path: Path) -> Iterator[Case]:
    program = Program.of(SourceFile(path.name, path.read_bytes()))
    unfinished = [each.declaration for each in find_targets(program, Config())]
    methods = (each for each in program.declarations if each.kind is DeclarationKind.METHOD)
    looping = [m for m in methods if any(t.text in ("while", "for") for t in m.body_tokens)]
    for target in (*unfinished, *looping):
        if goal := goal_of(program, target, Dialect(functions_are_ghost=False, is_modern=True)):
            yield Case(f"{path.stem}.{target.name}", goal, is_repair=target in looping)


def _is_among(proof: Body, bodies: Sequence[Body]) -> bool:
    """Return whether pruning one of the bodies can give this proof, so that no run is needed."""
    given = [line for line in proof if not line.guess]
    return any(given == [n for n in body if not n.guess] and {*proof} <= {*body} for body in bodies)


async def measure(verifier: Verifier, cases: Iterator[Case], enough: int) -> None:
    names = [row.propose.__name__ for module, table in _TABLES for row in getattr(module, table)]
    proposes, solves, alone = (defaultdict[str, list[str]](list) for _ in range(3))
    for case in cases:
        bodies, used = case.bodies()
        for name in used:
            proposes[name].append(case.name)
        wanted = [name for name in sorted(used) if len(alone[name]) < enough]
        proofs = await case.proved(verifier, bodies) if wanted else []
        for name in wanted if proofs else ():
            rivals = case.bodies(left_out=name)[0]
            kept = [proof for proof in proofs if _is_among(proof, rivals)]
            solves[name] += [case.name] if kept != proofs else []
            untried = [body for body in rivals if body not in bodies]
            if not kept and not await case.proved(verifier, untried):
                alone[name].append(case.name)
                print(f"{case.name} needs {name}", flush=True)
    for name in (each for each in names if proposes[each]):
        print(f"{name} proposes for {len(proposes[name])}")
        print("  solves:", *solves[name])
        print("  alone:", *alone[name], flush=True)
    print("Nothing from:", *(each for each in names if not proposes[each]))


def main(
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False)],
    part: Part = Part.TUNING,
    enough: Annotated[
        int, typer.Option(min=0, help="Stop judging a tactic once it alone solves so many.")
    ] = 1000,
) -> None:
    paths = (path for folder in folders for path in sorted(folder.glob("*.dfy")))
    cases = (case for path in paths if part.holds(path.name) for case in cases_in(path))
    asyncio.run(measure(cold_engine().verifier, cases, enough))


if __name__ == "__main__":
    typer.run(main)
