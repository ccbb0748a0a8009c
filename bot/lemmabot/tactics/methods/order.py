"""Try the tactics for methods in their order, within a bounded effort."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from lemmabot.cancellation import checkpoint
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic.terms import size
from lemmabot.tactics.methods.assign import by_equation, by_parts
from lemmabot.tactics.methods.cases import by_choice, by_guarded_equations, by_truth
from lemmabot.tactics.methods.concatenations import by_concatenation
from lemmabot.tactics.methods.counting import by_counting_down, by_counting_up
from lemmabot.tactics.methods.edits import (
    by_entries,
    by_fields,
    by_leaving_alone,
    by_optional_changes,
)
from lemmabot.tactics.methods.existentials import by_witnesses
from lemmabot.tactics.methods.extrema import by_extremum
from lemmabot.tactics.methods.filters import by_members
from lemmabot.tactics.methods.find import by_search
from lemmabot.tactics.methods.guesses import by_guess
from lemmabot.tactics.methods.sequences import by_elements
from lemmabot.tactics.methods.slices import by_cutting
from lemmabot.tactics.methods.sorting import by_sorting
from lemmabot.tactics.plans.plan import Plan
from lemmabot.tactics.plans.problem import Problem, best


@dataclass(frozen=True)
class Tactic:
    propose: Callable[[Problem], Iterator[Plan]]
    is_decisive: bool = False
    """Nothing else is tried where it applies."""


TACTICS = (
    Tactic(by_equation, is_decisive=True),
    Tactic(by_leaving_alone, is_decisive=True),
    Tactic(by_truth),
    Tactic(by_concatenation),
    Tactic(by_sorting),
    Tactic(by_elements),
    Tactic(by_cutting),
    Tactic(by_entries),
    Tactic(by_fields, is_decisive=True),
    Tactic(by_optional_changes, is_decisive=True),
    Tactic(by_members),
    Tactic(by_extremum),
    Tactic(by_counting_up),
    Tactic(by_search),
    Tactic(by_counting_down),
    Tactic(by_guarded_equations),
    Tactic(by_parts),
    Tactic(by_choice),
    Tactic(by_witnesses),
)

MAX_DEPTH = 40
MAX_EFFORT = 50_000
EFFORT_PER_PROBLEM = 100
PLANS_PER_TACTIC = 8


class Solver:
    """Adds up the sizes of the problems it sees, so that its effort is bounded and repeatable."""

    def __init__(self) -> None:
        self._effort = 0

    def __call__(self, problem: Problem) -> Iterator[Plan]:
        if not problem.unknowns:
            yield Plan()
            return
        checkpoint()
        self._effort += EFFORT_PER_PROBLEM + sum(map(size, problem.formulas))
        if self._effort > MAX_EFFORT or problem.depth > MAX_DEPTH:
            return
        passed_over = 0
        for tactic in TACTICS:
            plans = best(tactic.propose(problem), PLANS_PER_TACTIC)
            yield from (replace(plan, rank=plan.rank + passed_over) for plan in plans)
            if plans and (tactic.is_decisive or plans[0].confidence == Confidence.IMPLIED):
                return
            passed_over += bool(plans)
        if not passed_over:
            yield from best(by_guess(problem), PLANS_PER_TACTIC)
