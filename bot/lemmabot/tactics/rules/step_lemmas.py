"""State what an induction lacks: that one step of its function keeps the premises and the value.

For `Get(DropAll(l, keys), k) == Get(l, k)`, that is `Get(Drop(l, keys[0]), k) == Get(l, k)`.
"""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.dafny.syntax.nodes import Binary, Expression
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.tactics.hints.case import Case, Hypothesis
from lemmabot.tactics.logic import terms
from lemmabot.tactics.rules.recursion import following
from lemmabot.tactics.rules.statement import Statement, parameter_types


def step_lemmas(case: Case) -> Iterator[Statement]:
    """Yield one for each recursive call that is passed a new value, and not just a part."""
    words = case.words
    for step in (each for each in case.once(following) if not each.place.binders):
        made = [name for name, value in step.values.items() if terms.calls_or_quantifies(value)]
        kept = (each for each in case.premises if terms.calls_or_quantifies(each))
        claims = [substitute(each, step.values) for each in kept if terms.mentions(each, made)]
        claims += (each for claim in case.claims for each in _moved_sides(claim, step, made))
        if claims:
            used, own = free_variables(terms.conjoin(claims)), parameter_types(words, words.place)
            known = terms.unique([*case.premises, *step.place.guards])
            requires = [each for each in known if not terms.mentions(each, own.keys() - used)]
            types = {name: written for name, written in own.items() if name in used}
            yield Statement(words.place, "Step", types, requires, terms.conjoin(claims))


def _moved_sides(claim: Expression, step: Hypothesis, made: list[str]) -> Iterator[Expression]:
    """Yield how the side of a comparison that does not recurse lies to itself after the step."""
    if isinstance(claim, Binary) and claim.operator in ("==", "<=", "<==>"):
        parts = step.values.keys() - made
        if terms.mentions(claim.right, made) and not terms.mentions(claim.right, parts):
            yield replace(claim, left=substitute(claim.right, step.values))
        elif terms.mentions(claim.left, made) and not terms.mentions(claim.left, parts):
            yield replace(claim, right=substitute(claim.left, step.values))
