"""Counting: step until one clause of the contract holds, and keep the others as invariants.

That finds an integer square root, or the length of a string without its last blanks.
"""

from collections.abc import Iterator, Sequence
from itertools import product

from lemmabot.dafny.syntax.nodes import TRUE, Binary, Call, Conversion, Expression
from lemmabot.dafny.syntax.walk import operands
from lemmabot.tactics.candidate import Confidence, Line
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus, solution
from lemmabot.tactics.logic.ranges import bound_on, bounds
from lemmabot.tactics.logic.terms import ZERO
from lemmabot.tactics.methods.loop import Traversal
from lemmabot.tactics.plans.facts import Fact
from lemmabot.tactics.plans.plan import Plan, advance, assign, invariant
from lemmabot.tactics.plans.problem import Problem, Unknown


def by_counting_up(problem: Problem) -> Iterator[Plan]:
    for unknown in (each for each in problem.unknowns if problem.kind(each) == "int"):
        facts = problem.settled_by(unknown)
        for goal in (fact for fact in facts if fact.unconditional and len(facts) > 1):
            start, step = (assign(unknown.name, ZERO),), (advance(unknown.name),)
            for rank, measure in enumerate(_measures(problem, unknown, goal.claim)):
                traversal = Traversal(
                    start, TRUE, (Binary("<=", ZERO, unknown.term),), step, (measure,)
                )
                steps = traversal.loop(_kept(facts, goal), until=goal.claim)
                plan = Plan(steps, Confidence.SHAPED, ("search",), rank)
                yield from problem.after(plan, [unknown.name])


def by_counting_down(problem: Problem) -> Iterator[Plan]:
    """Start from an upper bound, where a `forall` speaks of what lies beyond the result."""
    for unknown in (each for each in problem.unknowns if problem.kind(each) == "int"):
        facts = problem.settled_by(unknown)
        tops = bounds(unknown.name, [f.claim for f in facts if f.unconditional], upper=True)
        goals = (f for f in facts if not f.variables and not bound_on(unknown.name, f.formula))
        for goal, top in product(goals, tops[:1] if any(f.variables for f in facts) else ()):
            start, step = (assign(unknown.name, plus(top, -1)),), (advance(unknown.name, -1),)
            limits = (terms.between(ZERO, unknown.term, plus(top, -1)),)
            traversal = Traversal(start, TRUE, limits, step, (unknown.term,))
            steps = traversal.loop(_kept(facts, goal), until=goal.formula)
            yield from problem.after(Plan(steps, Confidence.SHAPED, ("search",)), [unknown.name])


def _kept(facts: Sequence[Fact], goal: Fact) -> list[Line]:
    return [invariant(other.as_written, guess=True) for other in facts if other != goal]


def _measures(problem: Problem, unknown: Unknown, goal: Expression) -> Iterator[Expression]:
    """Yield what shrinks until the goal holds."""
    match goal:
        case Binary("<" | "<=", limit, grows) | Binary(">" | ">=", grows, limit):
            is_whole = not any(isinstance(p, Conversion) for p in terms.subexpressions(grows))
            if isinstance(grows, Binary | Call) and is_whole and not problem.is_open(limit):
                yield from (Binary("-", limit, part) for part in (unknown.term, grows))
        case Binary("||"):
            ends = [solution(option, unknown.term) for option in operands(goal, "||")]
            if None in ends:
                yield from (Binary("-", end, unknown.term) for end in ends[:1] if end)
