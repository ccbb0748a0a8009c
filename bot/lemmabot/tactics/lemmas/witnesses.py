"""Witnesses: name what the premises say exists, and offer terms for what the goal asks for."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

from lemmabot.dafny.syntax.nodes import Binary, Expression, Name, NamedType, Quantifier
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.context import Context
from lemmabot.tactics.emit.plan import Pick, Plan, hint
from lemmabot.tactics.lemmas.theorem import Theorem
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.ranges import bounds
from lemmabot.tactics.logic.simplify import instantiate
from lemmabot.tactics.methods.assign import solution
from lemmabot.tactics.methods.guesses import constants
from lemmabot.tactics.unfold import inline

MAX_WITNESSES = 7


def by_witness(context: Context, theorem: Theorem) -> Iterator[Plan]:
    wanted = _existentials(context, theorem.ensures)
    if len(wanted) != 1:
        return
    picks: list[Pick] = []
    for given in _existentials(context, theorem.requires):
        if len(given.variables) == 1:
            (name,), body = terms.rename_bound(given, context.after(picks).taken)
            picks.append(
                Pick(name, context.typing.inside(given).variables[given.variables[0].name], body)
            )
    context = context.after(picks)
    body = terms.quantified_body(wanted[0])
    names = [variable.name for variable in wanted[0].variables]
    choices = [_offers(context, wanted[0], name, picks) for name in names]
    for row in islice(product(*choices), MAX_WITNESSES):
        instance = instantiate(body, dict(zip(names, row, strict=True)))
        if context.allows(instance):
            yield Plan((*picks, hint(instance, guess=False)), tactics=("witness",))


def _existentials(context: Context, clauses: Sequence[Expression]) -> list[Quantifier]:
    formula = inline(
        context.scope, terms.conjoin(clauses), lambda _, f: f.result_type == NamedType("bool")
    )
    return [p for p in conjuncts(formula) if isinstance(p, Quantifier) and p.kind == "exists"]


def _offers(
    context: Context, wanted: Quantifier, name: str, picks: Sequence[Pick]
) -> list[Expression]:
    typing = context.typing
    type_ = typing.inside(wanted).variables[name]
    parts = conjuncts(terms.quantified_body(wanted))
    picked = [Name(pick.name) for pick in picks]
    variables = [Name(each) for each in typing.variables]
    offers = [*filter(None, (solution(part, Name(name)) for part in parts))]
    if typing.kind(type_) == "int":
        offers += [
            Binary(operator, *pair) for pair in combinations(picked, 2) for operator in "+*-"
        ]
        offers += [*picked, *bounds(name, parts, upper=False)]
        offers += [plus(bound, -1) for bound in bounds(name, parts, upper=True)]
        numbers = [
            each for each in variables if typing.kind_of(each) == "int" and each not in picked
        ]
        offers += [Binary("*", witness, number) for witness in picked for number in numbers]
    offers += [
        *constants(typing, type_)[:2],
        *(v for v in variables if typing.same(typing.of(v), type_)),
    ]
    return terms.unique(offer for offer in offers if terms.names_in(offer) <= context.taken)
