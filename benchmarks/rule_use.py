"""Record which lemmas each rule of the proof search proves, and which it alone proves.

`python -m benchmarks.rule_use PATH...` takes Dafny files and folders, and with `--clones` the
tables that `real_lemmas` reads. Each lemma is proved as usual, but with no trimming and no gate.
Then it is tried again without each rule that had a part in the proof.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any
from unittest.mock import patch

import typer

from benchmarks.harness import cold_engine
from benchmarks.parts import Part
from benchmarks.real_lemmas import lemmas_in
from lemmabot.analysis.unfinished import find_targets
from lemmabot.config import Config
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.errors import LemmabotError
from lemmabot.gate import Answer
from lemmabot.tactics import conjectures, proofs, strategies
from lemmabot.tactics.batch import Batch, FileRejected, State
from lemmabot.tactics.candidate import Candidate, Line
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.rules import calls, induction
from lemmabot.tactics.rules.splitting import no_foralls
from lemmabot.tactics.search import Attempt, Deadline, Search
from lemmabot.tactics.solve import PROOFS_A_ROUND, SECONDS
from lemmabot.tactics.strategies import Strategy
from lemmabot.tree import Tree

_OF_HELPERS = ((conjectures, "new_lemmas"), (conjectures, "laws"))
_OF_INDUCTION = ((strategies, "bridges"), (induction, "one_level_down"))
_OUTSIDE_STRATEGIES = (
    (proofs, "borrowed_proofs"),
    (calls, "reveals"),
    *_OF_INDUCTION,
    *_OF_HELPERS,
)


def _name(rule: Callable[..., Any]) -> str:
    """Return `calls.best` for what `calls.best(4)` made."""
    return f"{rule.__module__.rpartition('.')[2]}.{rule.__qualname__.partition('.')[0]}"


@contextmanager
def _watching(used: set[str], left_out: str) -> Iterator[None]:
    """Collect the names of the rules that propose anything, and silence one."""
    unwatched = Strategy.proof

    def watched(rule: Callable[..., Iterable[Any]]) -> Callable[..., Iterator[Any]]:
        def proposals(*arguments: object) -> Iterator[Any]:
            for each in rule(*arguments) if _name(rule) != left_out else ():
                used.add(_name(rule))
                yield each

        return proposals

    def proof(strategy: Strategy, case: Case) -> list[Line]:
        rules = tuple(map(watched, strategy.rules))
        foralls = Strategy.foralls if _name(strategy.foralls) == left_out else strategy.foralls
        used.update({_name(foralls)} - {_name(Strategy.foralls), _name(no_foralls)})
        return unwatched(replace(strategy, rules=rules, foralls=foralls), case)

    with ExitStack() as stack:
        stack.enter_context(patch.object(Strategy, "proof", proof))
        for module, name in _OUTSIDE_STRATEGIES:
            stack.enter_context(patch.object(module, name, watched(getattr(module, name))))
        yield


class _FirstProof(Search):
    """A search that ends at the first candidate that Dafny proves."""

    winner: Candidate | None = None

    async def _put_to_the_gate(self, candidate: Candidate) -> Attempt:
        self.winner = candidate
        return Attempt(Answer(self._drafts[candidate].text))

    def refuted(self) -> Iterator[Candidate]:
        return (c for c, d in self._drafts.items() if d.state is State.FAILED and d.is_judged)


@dataclass
class Goal:
    name: str
    program: Program
    target: Declaration
    refuted: set[Candidate] = field(default_factory=set)

    async def rules_of_a_proof(self, verifier: Verifier, left_out: str = "") -> set[str] | None:
        """Return the rules that had a part in the first proof, or None if none is found."""
        used, makers = set[str](), dict[Candidate, set[str]]()
        in_sight = await verifier.with_standard_library(self.program)

        def queue() -> Iterator[Candidate]:
            for candidate in proofs.proofs_for(in_sight, self.target):
                makers[candidate] = set(used)
                used.intersection_update(_name(rule) for rule in of_helpers)
                yield from [candidate] if candidate not in self.refuted else ()

        of_helpers = [getattr(*place) for place in _OF_HELPERS]
        batch = Batch(verifier, self.program, self.target)
        search = _FirstProof(batch, _no_gate, Deadline(SECONDS))
        with _watching(used, left_out), suppress(FileRejected, LemmabotError, RecursionError):
            await search.run(queue(), PROOFS_A_ROUND, is_proof=True)
        self.refuted.update(search.refuted())
        if search.winner is None:
            return None
        # A proof that was joined from others is not in the queue.
        return makers.get(search.winner, set().union(*makers.values()))


async def _no_gate(_answer: Answer) -> Any:
    raise AssertionError("the search ends before the gate")


def goals_in(path: Path, clones: Path | None) -> Iterator[Goal]:
    if path.suffix == ".csv":
        if clones is None:
            raise typer.BadParameter(f"{path} is a table of lemmas, so give --clones.")
        for lemma in lemmas_in(path, clones, Part.TUNING):
            with suppress(LemmabotError):
                program = load_program(lemma.without_proof(), Config(), lemma.file)
                yield Goal(lemma.name, program, program.find(lemma.name))
        return
    for file in sorted(path.glob("*.dfy")) if path.is_dir() else [path]:
        program = load_program(Tree(file.parent), Config(), file.name)
        for target in (each.declaration for each in find_targets(program, Config())):
            if target.kind is DeclarationKind.LEMMA and not target.results:
                yield Goal(f"{file.stem}.{target.qualified_name}", program, target)


async def measure(verifier: Verifier, goals: Iterable[Goal], enough: int, known: list[str]) -> None:
    solves, alone = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for goal in goals:
        started, rules = time.monotonic(), await goal.rules_of_a_proof(verifier)
        found = "not proved" if rules is None else " ".join(sorted(rules))
        print(f"{goal.name}, {time.monotonic() - started:.0f} s: {found}", flush=True)
        for rule in sorted(rules or ()):
            solves[rule].append(goal.name)
            is_open = len(alone[rule]) < enough and rule not in known
            if is_open and await goal.rules_of_a_proof(verifier, left_out=rule) is None:
                alone[rule].append(goal.name)
                print(f"  needs {rule}", flush=True)
    for rule in sorted(solves):
        print(f"{rule} has a part in {len(solves[rule])}; alone:", *alone[rule])


def main(
    paths: Annotated[list[Path], typer.Argument(exists=True)],
    clones: Annotated[Path | None, typer.Option(exists=True, file_okay=False)] = None,
    enough: Annotated[
        int, typer.Option(min=0, help="Stop judging a rule once it alone proves so many.")
    ] = 1000,
    known: Annotated[list[str] | None, typer.Option(help="Do not judge this rule.")] = None,
) -> None:
    goals = (goal for path in paths for goal in goals_in(path, clones))
    asyncio.run(measure(cold_engine().verifier, goals, enough, known or []))


if __name__ == "__main__":
    typer.run(main)
