"""Take a sequence apart: `whole == front + back`, `[first] + rest` or `front + [last]`."""

from collections.abc import Iterator

from lemmabot.dafny.syntax.nodes import Binary, Expression, Slice
from lemmabot.dafny.syntax.walk import children
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic.linear import minus, plus, solution
from lemmabot.tactics.logic.simplify import length_of, simplify
from lemmabot.tactics.logic.terms import ZERO, at, singleton
from lemmabot.tactics.plans.plan import Plan
from lemmabot.tactics.plans.problem import Problem, Unknown


def by_concatenation(problem: Problem) -> Iterator[Plan]:
    for unknown in problem.unknowns:
        for part in map(simplify, _parts(problem, unknown)):
            if not problem.is_open(part):
                return problem.setting({unknown.name: part}, "assignment", Confidence.IMPLIED)
    return iter(())


def _parts(problem: Problem, unknown: Unknown) -> Iterator[Expression]:
    """Yield the element or the slice of a whole that an equation makes the unknown."""
    alone, is_sequence = singleton("seq", unknown.term), problem.kind(unknown) == "seq"
    for claim in problem.claims_about(unknown):
        for joined in (each for each in children(claim) if isinstance(each, Binary)):
            if (whole := solution(claim, joined)) is None:
                continue
            if alone in (joined.left, joined.right):
                yield at(whole, ZERO if joined.left == alone else plus(length_of(whole), -1))
            elif is_sequence and joined.right == unknown.term:
                yield Slice(whole, length_of(joined.left))
            elif is_sequence and joined.left == unknown.term:
                rest = minus(length_of(whole), length_of(joined.right))
                yield Slice(whole, None, problem.length_of(unknown) or rest)
