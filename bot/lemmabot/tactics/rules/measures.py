"""Guess what a recursive declaration's calls of itself make smaller."""

from itertools import permutations

from lemmabot.dafny.syntax.nodes import Binary, Name
from lemmabot.tactics.hints.hint import written
from lemmabot.tactics.hints.vocabulary import Vocabulary

_MOST_MEASURES = 10


def recursion_measures(words: Vocabulary) -> list[str]:
    """Return `decreases` clauses: how far one parameter is from another, and each alone."""
    if not words.is_recursive(words.place):
        return []
    parameters = [Name(name) for name in words.itself.values]
    numbers = [each for each in parameters if words.kind_of(each) == "int"]
    sizes = filter(None, map(words.size_of, parameters))
    distances = [
        *(Binary("-", size, number) for size in sizes for number in numbers),
        *(Binary("-", high, low) for low, high in permutations(numbers, 2)),
    ]
    has_footprint = any(token.text == "Repr" for token in words.target.header_tokens)
    alone = [Name("Repr")] * has_footprint + [p for p in parameters if p.name != "this"][::-1]
    by_sign = (f"{each.name} < 0, {each.name}" for each in numbers)
    return [*map(written, (*distances[:6], *alone)), *by_sign][:_MOST_MEASURES]
