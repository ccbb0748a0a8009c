"""A result that is the start or the end of an input: what is left to find is where to cut."""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.analysis.types import INT
from lemmabot.dafny.syntax.nodes import Binary, Builtin, Expression, Index, Slice
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.simplify import length_of
from lemmabot.tactics.logic.terms import ZERO, between, within
from lemmabot.tactics.methods.assign import parts_for
from lemmabot.tactics.plans.facts import Fact
from lemmabot.tactics.plans.plan import Plan
from lemmabot.tactics.plans.problem import Problem, Unknown


def by_cutting(problem: Problem) -> Iterator[Plan]:
    for unknown in (each for each in problem.unknowns if problem.kind(each) == "seq"):
        (cut,) = parts_for(problem, [("cut", INT)])
        parts = (_part(fact, unknown, cut.term) for fact in problem.facts_about(unknown))
        for part in (each for each in parts if each and problem.is_closed(each.collection)):
            inside = between(ZERO, cut.term, length_of(part.collection))
            bounded = replace(problem, formulas=(inside, *problem.formulas))
            return bounded.built_from(unknown, [cut], part)
    return iter(())


def _part(fact: Fact, unknown: Unknown, cut: Expression) -> Slice | None:
    """Return the slice that a fact makes of it: `r <= s`, `r == s[..|r|]` or `r[k] == s[k]`."""
    match (fact.unconditional and solution(fact.claim, unknown.term)) or fact.claim:
        case Builtin("", (Binary("<=", front, whole),)) if front == unknown.term:
            return Slice(whole, None, cut)
        case Slice(whole, low, high):
            return Slice(whole, cut) if low and not high else Slice(whole, None, cut)
        case Binary("==", Index(front, (index,)), Index(whole, same)) if (index,) == same:
            everywhere = conjuncts(within(ZERO, index, length_of(unknown.term)))
            is_prefix = front == unknown.term and set(fact.guards) == set(everywhere)
            return Slice(whole, None, cut) if is_prefix else None
    return None
