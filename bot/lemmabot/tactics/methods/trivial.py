"""Lazy bodies: a constant, an input handed back, or no change at all.

They are never delivered. One that verifies is the evidence that a contract is weak.
"""

from collections.abc import Iterator
from itertools import islice, product

from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.decide import surely_possible
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.methods.guesses import constants, inputs_of_type
from lemmabot.tactics.methods.witnesses import missing_outcomes
from lemmabot.tactics.plans.context import INDEX_NAMES
from lemmabot.tactics.plans.plan import Plan, assign
from lemmabot.tactics.plans.problem import Problem, Unknown

MAX_COMBINATIONS = 12


def lazy_plans(problem: Problem) -> Iterator[Plan]:
    names = [unknown.name for unknown in problem.unknowns]
    choices = [_lazy_values(problem, unknown) for unknown in problem.unknowns]
    for row in islice(product(*choices), MAX_COMBINATIONS):
        values = dict(zip(names, row, strict=True))
        demands = problem.demands(values)
        context = problem.context
        if context.allows(demands) and not surely_possible(context.known, terms.negate(demands)):
            steps = tuple(assign(name, value) for name, value in values.items())
            yield Plan(steps, Confidence.ARBITRARY, ("lazy",))


def _lazy_values(problem: Problem, unknown: Unknown) -> list[Expression]:
    if unknown.before:
        return [unknown.before]
    context = problem.context
    outcomes = missing_outcomes(problem, [unknown], None)
    named = [o[unknown.name] for o in outcomes if not free_variables(o[unknown.name])]
    inputs = inputs_of_type(problem, unknown.type)
    plain = constants(context, unknown.type)
    if problem.kind(unknown) == "seq" and (length := problem.length_of(unknown)):
        elements = constants(context, context.argument(unknown.type))
        plain = [terms.tabulation(length, context.fresh(*INDEX_NAMES), e) for e in elements[:2]]
    parameters = [each for each in inputs if terms.mentions(each, context.variables)]
    sequences = inputs_of_type(problem, ValueType("seq", (unknown.type,)))
    firsts = [simplify(terms.at(each, terms.ZERO)) for each in sequences[:1]]
    return terms.unique([*plain[:1], *named, *parameters, *firsts, *plain[1:]])
