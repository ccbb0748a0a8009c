"""Work forwards: call the lemmas whose preconditions are among the premises."""

from collections.abc import Iterator, Sequence
from itertools import islice

from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import ANYWHERE, Hint
from lemmabot.tactics.hints.lemma_index import Lemma
from lemmabot.tactics.hints.matching import match, preconditions
from lemmabot.tactics.hints.pool import PREMISE, head_of
from lemmabot.tactics.hints.reader import Values
from lemmabot.tactics.logic import terms
from lemmabot.tactics.rules.calls import FOLLOWED_UP, likely_uses

_MOST_CALLS, _MOST_WAYS = 3, 8


def consequences(case: Case) -> list[Hint]:
    """Take those that say most about the terms in sight, and about those of the best calls.

    One that follows from a premise as it is written goes before one that needs it unfolded.
    """
    return case.once(_consequences)


def _consequences(case: Case) -> list[Hint]:
    pool, best = case.new_pool(), case.once(likely_uses)[:FOLLOWED_UP]
    for use in best:
        use.add_to(pool, PREMISE)
    scores: dict[Hint, float] = {}
    for lemma in case.index().about(pool.by_head):
        for values in _arguments(case, lemma):
            new = {substitute(each, values) for each in lemma.conclusions}.difference(case.known)
            parts = (part for each in new for part in terms.ground_terms(each))
            calls = set(filter(case.words.applied, parts))
            if any(head_of(each) in pool.by_head for each in calls):
                applied = lemma.applied(values)
                needs = preconditions(case.words, applied)
                strangers = len(calls - pool.found.keys())
                is_direct = any(each in case.premises for each in needs)
                hint = Hint("", case.words.call(applied), ANYWHERE, needs)
                scores[hint] = 2 * (1 - strangers / len(calls)) + is_direct - strangers / 4
    taken = {use.hint.term for use in best}
    ranked = sorted((each for each in scores if each.term not in taken), key=lambda e: -scores[e])
    return ranked[:_MOST_CALLS]


def _arguments(case: Case, lemma: Lemma) -> Iterator[Values]:
    """Yield those for which each premise that has a call or a quantifier is known."""
    telling = [each for each in lemma.premises if terms.calls_or_quantifies(each)]
    for values in islice(_ways_to_meet(case, lemma, telling, {}), _MOST_WAYS) if telling else ():
        is_complete = values.keys() == lemma.unknowns.keys()
        if is_complete and case.words.can_call(lemma.applied(values)):
            yield from [values] if case.index().is_usable(lemma.symbol) else ()


def _ways_to_meet(
    case: Case, lemma: Lemma, premises: Sequence[Expression], values: Values
) -> Iterator[Values]:
    if not premises:
        yield values
        return
    for known in case.known:
        if (more := match(premises[0], known, lemma.unknowns.keys(), values)) is not None:
            yield from _ways_to_meet(case, lemma, premises[1:], more)
