"""Proof for a method whose value is plain, but whose other postconditions are not.

`result == F(x)` gives the body away; `result >= 0` beside it is then a lemma about `F`.
"""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.dafny.syntax.nodes import Name, Quantifier
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import fresh_name
from lemmabot.tactics.context import Context
from lemmabot.tactics.emit.plan import Assign, Block, Branch, Plan, Step, Steps, hint
from lemmabot.tactics.facts import Fact, facts_of
from lemmabot.tactics.goal import Problem
from lemmabot.tactics.lemmas import helpers
from lemmabot.tactics.lemmas.prove import proved
from lemmabot.tactics.lemmas.theorem import Theorem, Values, instances, written_lemmas
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.simplify import instantiate
from lemmabot.tactics.logic.terms import ground_terms
from lemmabot.tactics.term_types import INT
from lemmabot.tactics.unfold import assign_in, inline

MAX_HELPERS = 4
MAX_INSTANCES = 4


def supported(problem: Problem, plan: Plan) -> Iterator[Plan]:
    """The plan with lemma calls and instances of the preconditions in front, if there are any."""
    steps = _Support(problem).along(problem.context, plan.steps, {})
    if steps != plan.steps:
        yield replace(plan, steps=steps, tactics=(*plan.tactics, "lemma calls"))


class _Support:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._helpers: dict[Theorem, Theorem] = {}

    def along(self, context: Context, steps: Steps, values: Values) -> Steps:
        for position, step in enumerate(steps):
            match step:
                case Assign((Name(name),), (value,)):
                    values = {**values, name: instantiate(value, values)}
                case Branch(condition, then, otherwise):
                    then = self.along(context.assume(condition), then, values)
                    otherwise = self.along(
                        context.assume(terms.negate(condition)), otherwise, values
                    )
                    return (*steps[:position], Branch(condition, then, otherwise))
                case _:
                    return steps
        formulas = (assign_in(context.scope, formula, values) for formula in self._problem.formulas)
        unwrapped = (
            inline(context.scope, formula, lambda _, f: not f.opaque) for formula in formulas
        )
        facts = facts_of(unwrapped, set(), set(context.typing.variables))
        left = [
            f
            for f in facts
            if not self._problem.is_open(f.formula) and not context.entails(f.formula)
        ]
        proof = [*_instances(context), *(s for fact in left for s in self._proof(context, fact))]
        return (*terms.unique(proof), *steps) if left else steps

    def _proof(self, context: Context, fact: Fact) -> Iterator[Step]:
        scope = context.scope
        for name in fact.variables:
            context = context.declare(name, INT)
        pool = terms.unique(ground_terms(fact.claim))
        calls = [
            theorem.call(values)
            for theorem in written_lemmas(scope, pool)
            for values in instances(scope, theorem, pool)[:MAX_INSTANCES]
        ]
        guarded = terms.implies(terms.conjoin(fact.guards), fact.claim)
        found = helpers.generalised(context, guarded, "") if not fact.variables else None
        if (found := found or helpers.generalised(context, fact.claim, "")) is not None:
            theorem, values = found
            if theorem not in self._helpers and len(self._helpers) < MAX_HELPERS:
                name = self._name(context, theorem)
                self._helpers[theorem] = proved(context, replace(theorem, name=name))
            calls += [self._helpers[theorem].call(values)] if theorem in self._helpers else []
        if calls and fact.variables and fact.guards:
            limits = terms.rechain(terms.conjoin(fact.guards))
            header = f"forall {', '.join(fact.variables)} | {show(limits)}"
            yield Block((header, f"ensures {show(fact.claim)}"), tuple(calls))
        elif not fact.variables:
            yield from calls

    def _name(self, context: Context, theorem: Theorem) -> str:
        subject = context.scope.reached(*theorem.ensures)[0].name
        is_equation = getattr(theorem.ensures[0], "operator", "") == "=="
        wanted = f"{subject[0].upper()}{subject[1:]}{'Equation' if is_equation else 'Property'}"
        return fresh_name(wanted, context.taken | {each.name for each in self._helpers.values()})


def _instances(context: Context) -> Iterator[Step]:
    """A precondition `forall j :: P(j)` says nothing of `i` until someone mentions `P(i)`."""
    indices = [each for each in context.inputs if context.typing.kind_of(each) == "int"]
    quantified = (known for known in context.known if isinstance(known, Quantifier))
    for fact in facts_of(quantified, set(), set(context.typing.variables)):
        if len(fact.variables) == 1 and context.scope.called(fact.claim):
            for values in ({fact.variables[0]: index} for index in indices):
                if context.entails(instantiate(terms.conjoin(fact.guards), values)):
                    yield hint(instantiate(fact.claim, values))
