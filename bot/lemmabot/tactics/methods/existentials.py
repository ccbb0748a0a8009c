"""A result that is made of values which only have to exist: compute those first, in variables."""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.dafny.syntax.nodes import Quantifier
from lemmabot.tactics.logic.terms import rename_bound
from lemmabot.tactics.plans.plan import Declare, Plan
from lemmabot.tactics.plans.problem import Problem, Unknown


def by_witnesses(problem: Problem) -> Iterator[Plan]:
    """Solve `exists pad :: |pad| == n && r == s + pad` for `pad`, and then for `r`."""
    for fact in (each for each in problem.facts if each.unconditional):
        if isinstance(wanted := fact.claim, Quantifier) and wanted.kind == "exists":
            names, body = rename_bound(wanted, problem.context.taken)
            types = dict(zip(names, problem.context.types_bound_by(wanted).values(), strict=True))
            inner = replace(
                problem,
                context=problem.context.declaring(types),
                unknowns=(*(Unknown(*each) for each in types.items()), *problem.unknowns),
                formulas=(body, *(other.formula for other in problem.facts if other != fact)),
            )
            return map(Plan(tuple(Declare(*each) for each in types.items())).then, inner.plans())
    return iter(())
