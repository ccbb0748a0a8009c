"""Show what each tactic for methods adds: `python -m benchmarks.tactic_use FOLDER...`.

No Dafny runs. A tactic that changes the candidates of no target solves nothing alone.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import typer

from lemmabot.analysis.unfinished import find_targets
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.file import SourceFile
from lemmabot.tactics.candidate import Candidate
from lemmabot.tactics.methods import order
from lemmabot.tactics.methods.bodies import Goal, candidates_for, goal_of
from lemmabot.tactics.plans.plan import Plan
from lemmabot.tactics.plans.problem import Problem


def goals_in(folders: list[Path]) -> Iterator[tuple[str, Goal]]:
    for path in (path for folder in folders for path in sorted(folder.glob("*.dfy"))):
        program = Program.of(SourceFile(path.name, path.read_bytes()))
        for target in (each.declaration for each in find_targets(program, Config())):
            if goal := goal_of(program, target, Dialect(functions_are_ghost=False, is_modern=True)):
                yield f"{path.stem}.{target.name}", goal


def candidates_without(goal: Goal, left_out: str) -> tuple[list[Candidate], set[str]]:
    """Return the candidates, and the names of the tactics that proposed anything."""
    used = set()

    def watched(tactic: order.Tactic) -> order.Tactic:
        def plans(problem: Problem) -> Iterator[Plan]:
            for plan in tactic(problem) if tactic.__name__ != left_out else ():
                used.add(tactic.__name__)
                yield plan

        return plans

    stand_ins = {tactic: watched(tactic) for tactic in (*order.TACTICS, *order.LAST_RESORTS)}
    with ExitStack() as stack:
        for name in ("TACTICS", "DECISIVE", "LAST_RESORTS"):
            stack.enter_context(
                patch.object(order, name, [*map(stand_ins.get, getattr(order, name))])
            )
        return candidates_for(goal), used


def main(
    folders: Annotated[list[Path], typer.Argument(exists=True, file_okay=False)],
    few: Annotated[int, typer.Option(help="Leave out in turn those used this seldom.")] = 8,
) -> None:
    goals = dict(goals_in(folders))
    found = {name: candidates_without(goal, "") for name, goal in goals.items()}
    for tactic in (each.__name__ for each in (*order.TACTICS, *order.LAST_RESORTS)):
        users = [name for name, (_, used) in found.items() if tactic in used]
        print(f"{tactic} proposes for {len(users)} of {len(goals)}", end="")
        if len(users) <= few:
            changed = [n for n in users if candidates_without(goals[n], tactic)[0] != found[n][0]]
            print(f", and changes the candidates of: {', '.join(changed) or 'none'}", end="")
        print(flush=True)


if __name__ == "__main__":
    typer.run(main)
