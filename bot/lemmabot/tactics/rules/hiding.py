"""Hide definitions, so that the solver works from the lemmas and cannot get lost in unfolding."""

from collections.abc import Iterator

from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import Hint
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.logic import terms

_MOST = 8


def hiding(case: Case) -> Iterator[Hint]:
    """Hide the nearest functions that the goal does not name."""
    words = case.words
    parts = (part for claim in case.claims for part in terms.subexpressions(claim))
    named = {each.symbol for each in map(words.applied, parts) if each}
    in_sight = terms.unique(each.symbol for each in map(words.applied, case.pool.found) if each)
    names = (words.spelling.of(f) for f in in_sight if f not in named and f.declaration.body)
    return (Hint("hide", name) for name in list(filter(is_speakable, names))[:_MOST])
