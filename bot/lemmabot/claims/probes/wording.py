"""Notice when a requirement itself asks for as little as a probe proved.

"A tally is never negative" is rightly stated by a lemma that holds by types alone, and "Adding a
ballot never lowers a tally" is not. These word lists only turn disputes into notes: they can hide
a weak contract, and cannot flag a good one. Only English is recognised.
"""

import re
from collections.abc import Callable, Iterable

_NUMBER_WORDS = {
    "0": "zero|empty|positive|no more|nothing|none|without|initial(?:ly)?|fresh|new",
    "1": "one|single(?:ton)?",
    "2": "two|pair",
    "3": "three",
}


def _any_of(*patterns: str) -> Callable[[str], bool]:
    """Return a test of whether a requirement has one of these patterns, as whole words."""
    words = re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", re.IGNORECASE)
    return lambda requirement: words.search(requirement) is not None


_BY_TYPE = r"(?:by|from) (?:its |their |the )?(?:\w+ )?(?:types?|construction)|well-typed"
_is_about_sign = _any_of(
    r"(?:non-?)?negativ\w+|natural numbers?|nat|unsigned|underflows?|overdra\w+|in the red|in debt",
    r"(?:below|under|beneath|than|least|equal to|from|between|>=|≥|<) ?(?:zero|0)",
    r"(?:zero|0) (?:or|and) (?:more|greater|above|higher|larger|positive|up)|0 ?(?:<=|≤)",
    r"(?:never|not|cannot|no|\w+n't)\b.*\b(?:zero|0)|deficit|minus",
    r"positive or zero|bounded below|lower bound|(?:whole|counting) number|(?:valid|proper) count",
    _BY_TYPE,
)
_is_about_width = _any_of(r"fits?|bytes?|bits?|overflows?|range", _BY_TYPE)
is_about_itself = _any_of(
    r"reflexiv\w+|determinis\w+|itself|pure|(?:well-)?defined|terminates?|tautolog\w+|trivially",
    r"same (?:inputs?|arguments?)|(?:call|runn|comput|evaluat)ing\b.*\btwice",
)
is_about_equal_inputs = _any_of(
    r"(?:same|equal|identical)\b.*\b(?:same|equal|equally|identical(?:ly)?|alike)",
    r"determinis\w+|depends? only|only on|function of|equal \w+s|identical \w+s",
)
lists_cases = _any_of(r"or|either|neither|both|one of|exactly one|same time|at once|exclusive")
names_a_law = _any_of(
    r"(?:commutat|associat|distribut|transit|(?:ir)?reflex)iv\w+|(?:a|anti-?)?symmetr\w+",
    r"(?:total|partial|pre)[- ]?order\w*|comparable|trichotom\w+|equivalence|modus \w+",
    r"contrapos\w+|excluded middle|de morgan\S*|any two",
    r"union|intersection|subset|remainder|modulo|multiple of|divisible|(?:is|are) (?:even|odd)",
    _BY_TYPE,
)
is_conditional = _any_of(
    r"if|when(?:ever)?|given|provided|unless|assuming|suppose|implies|once|as long as|then",
    r"means|hence|therefore",
    r"with|that|which|whose|who|where|having|enough|sufficient",
)
_speaks_of_all = _any_of(r"always|never|every|all|each|any|no|cannot|can't")
calls_it_impossible = _any_of(
    r"unreachable|never (?:be )?(?:called|reached)|contradict\w+|vacuous\w*"
)
asks_for_a_conditional_witness = _any_of(
    r"(?:some\w*|there (?:is|are|exists?))\b.*\b(?:if|implies|whenever)"
)
_has_a_word_of_choice = _any_of(
    r"some|any|arbitrary|may|might|unspecified|non-?deterministic\w*|random",
    r"(?:index|position|key|one) of (?:an?|the \w+s)",
)
_is_definite = _any_of(
    r"(?:returns?|gives?|yields?|finds?|computes?) (?:the|its|all|every|whether|how)",
    r"(?:is|are) the|exactly|if and only if|iff|permutation|same elements",
    r"(?:copy|version|rearrangement) of|of all|true (?:if|when)|otherwise",
)
_states_a_property = _any_of(
    r"never|not|no|without|cannot|\w+n't|only|at (?:most|least)|within|between|range",
    r"bound\w*|non-?\w+|(?:less|more|greater|smaller|larger) than|below|above|up to",
    r"valid|invariant|preserv\w+|keeps?|maintains?|leaves?|stays?|remains?|unchanged|safe\w*",
    r"(?<!that )(?<!which )(?:is|are|has|have)|be|always|satisf\w+|meets?|ends? up",
    r"terminates?|requires?|if|when(?:ever)?",
)
_is_indefinite = _any_of(r"\w+s an?|(?:return|pick|choose|generate|produce|give) an?")


def states_bounds(requirement: str, limits: Iterable[str]) -> bool:
    """Return whether the requirement is about staying within these numbers."""
    return all(
        _is_about_sign(requirement)
        if limit in ("0", "-1", "0.0")
        else _is_about_width(requirement) or names_number(requirement, limit)
        for limit in limits
    )


def names_number(requirement: str, number: str) -> bool:
    words = _NUMBER_WORDS.get(number, re.escape(number))
    return _any_of(re.escape(number), words)(requirement)


def is_universal(requirement: str) -> bool:
    return _speaks_of_all(requirement) and not is_conditional(requirement)


def is_about_condition(requirement: str, condition: str) -> bool:
    """Return whether it names a number of the condition, and so likely means this clause."""
    numbers = re.findall(r"\b\d+\b", condition)
    is_named = any(names_number(requirement, number) for number in numbers)
    return is_named and not calls_it_impossible(requirement)


def leaves_result_open(requirement: str, *, returns: bool) -> bool:
    """Return whether it allows a choice, or asks only for one property of the result."""
    if _has_a_word_of_choice(requirement):
        return True
    if _is_definite(requirement):
        return False
    return _states_a_property(requirement) or (returns and _is_indefinite(requirement))
