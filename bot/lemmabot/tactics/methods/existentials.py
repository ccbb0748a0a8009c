"""A result that is made of values which only have to exist: compute those first, in variables."""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.analysis.types import INT
from lemmabot.dafny.syntax.nodes import Name, Quantifier
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.terms import rename_bound
from lemmabot.tactics.plans.facts import Fact
from lemmabot.tactics.plans.plan import Declare, Plan
from lemmabot.tactics.plans.problem import Problem, Unknown


def by_witnesses(problem: Problem) -> Iterator[Plan]:
    """Solve `exists pad :: |pad| == n && r == s + pad` for `pad`, and then for `r`."""
    for fact in (each for each in problem.facts if each.unconditional):
        if isinstance(fact.claim, Quantifier) and fact.claim.kind == "exists":
            yield from _with_variables(problem, fact, fact.claim)


def _with_variables(problem: Problem, fact: Fact, wanted: Quantifier) -> Iterator[Plan]:
    names, body = rename_bound(wanted, problem.context.taken)
    types = dict(zip(names, problem.context.types_bound_by(wanted).values(), strict=True))
    values = (solution(part, Name(name)) for part in conjuncts(body) for name in names)
    if set(types.values()) == {INT} and not any(v and not problem.is_open(v) for v in values):
        return  # positions are what a search finds
    inner = replace(
        problem,
        context=problem.context.declaring(types),
        unknowns=(*(Unknown(*each) for each in types.items()), *problem.unknowns),
        formulas=(body, *(other.formula for other in problem.facts if other != fact)),
    )
    # A guessed witness may go unused, and would then pass for a result picked at will.
    plans = (plan for plan in inner.plans() if plan.confidence >= Confidence.SHAPED)
    yield from map(Plan(tuple(Declare(*each) for each in types.items())).then, plans)
