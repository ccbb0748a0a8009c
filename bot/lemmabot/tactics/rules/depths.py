"""Induction on the depth `k` of `P#[k](x)`, which is a `greatest predicate` unfolded `k` times."""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name, PrefixName
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.tactics.hints.case import Case, Hypothesis
from lemmabot.tactics.hints.hint import Place
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.rules.recursion import own_calls


def one_level_down(case: Case) -> Iterator[Hypothesis]:
    """Yield a hypothesis for each call that the predicate makes of itself.

    All of the statement takes that step together: `a` and `b` become `a.rest` and `b.rest`.
    """
    words, prefixes = case.words, list(_prefixes(case))
    depths = {depth.name: plus(depth, -1) for depth, _ in prefixes}
    deep = Place().assuming(*(Binary("!=", Name(name), terms.ZERO) for name in depths))
    steps = (
        [(each, *call) for call in own_calls(words, each, deep, each.symbol)]
        for _, each in prefixes
    )
    for together in zip(*steps, strict=False):
        values = {n: v for outer, inner, _ in together for n, v in _moved(words, outer, inner)}
        yield Hypothesis(values | depths, together[0][2], measure=next(iter(depths)))


def _prefixes(case: Case) -> Iterator[tuple[Name, Application]]:
    """Yield each `P#[k](x)` in sight whose `k` is a parameter, and no `ORDINAL`."""
    numbers = case.words.own_parameters("int")
    for term in (found.term for found in case.ground_terms if not found.inside):
        match term:
            case Call(PrefixName(plain, Name() as depth)) if depth in numbers:
                if applied := case.words.applied(replace(term, callee=plain)):
                    yield depth, applied


def _moved(
    words: Vocabulary, outer: Application, inner: Application
) -> Iterator[tuple[str, Expression]]:
    """Take the step from one call to the next in each parameter that an argument is made of."""
    for formal, old in outer.values.items():
        for name in (each for each in words.itself.values if each in free_variables(old)):
            if words.fits(Name(name), words.type_of(old)):
                yield name, terms.replace_terms(inner.values[formal], {old: Name(name)})
