"""Say how two outcomes for one input differ, and so whether that may be left open on purpose.

This reads the contract alone. A sign, an error code or a rounding is recognised by the values that
the contract allows, however its clauses are spelled.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from itertools import islice

from lemmabot.claims.probes.shapes import ORDERINGS
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import walk
from lemmabot.evaluate.calls import Call, result_names
from lemmabot.evaluate.outcomes import OutcomeSearch
from lemmabot.evaluate.values import Array, Data, Multiset, Unknown, Value, parts

_BY_SIGN = ((-1000, -7, -2, -1), (0,), (1, 2, 7, 1000))
_ANY_NEGATIVE = (True, False, False)
"""A search often answers so that it found nothing."""


class Slack(Enum):
    """How two outcomes differ. All but the first may well be left open on purpose."""

    SUBSTANCE = auto()
    TIE = auto()
    """They pick different items that the contract ranks alike."""
    ORDER = auto()
    """They hold the same plain values in another order."""
    ROUNDING = auto()
    """They are neighbouring integers, and nothing else is allowed."""
    UNREAD = auto()
    """They differ in what callers do not read: the size of a sign, or the value beside an error."""


class Differences:
    """Judges pairs of outcomes. `allowed` has some outcomes for each input that was tried."""

    def __init__(self, search: OutcomeSearch, allowed: Sequence[Sequence[Call]]) -> None:
        self._search, self._keys = search, _rankings(search)
        firsts = [outcomes[0] for outcomes in allowed]
        names = result_names(search.contract)
        # A result says something by its sign, or is sometimes void, only if that varies by input.
        signs = {name: {self._signs(call, name) for call in firsts} for name in names}
        self._signs_seen = {name: seen for name, seen in signs.items() if len(seen) > 1}
        self._constrained = {n for n in names if not all(search.is_free(c, n) for c in firsts)}

    def slack(self, one: Call, other: Call, outcomes: Sequence[Call]) -> Slack:
        """Return how two outcomes differ. `outcomes` are all that were found for this input."""
        pairs = [(a, b) for a, b in zip(_values(one), _values(other), strict=True) if a != b]
        flags = [value for value in one.results.values() if isinstance(value, bool)]
        has_failed = False in flags and not any(isinstance(value, bool) for value, _ in pairs)
        if has_failed or all(_are_both_failures(*pair) for pair in pairs):
            return Slack.UNREAD
        if one.heap == other.heap and self._are_unread(one, other):
            return Slack.UNREAD
        if all(isinstance(a, tuple) and Multiset.of(a) == Multiset.of(b) for a, b in pairs):
            has_records = any(isinstance(item, Data | tuple) for row, _ in pairs for item in row)
            return Slack.TIE if has_records else Slack.ORDER
        inside = {part for value in one.inputs.values() for part in islice(parts(value), 200)}
        is_choice = all(type(a) is int or {a, b} <= inside for a, b in pairs)
        ranks = list(_ranks(self._search, self._keys, one, other))
        if is_choice and ranks and all(ranks):
            return Slack.TIE
        are_neighbours = all(type(a) is int and abs(a - b) == 1 for a, b in pairs)
        return Slack.ROUNDING if are_neighbours and len(outcomes) == 2 else Slack.SUBSTANCE

    def _are_unread(self, one: Call, other: Call) -> bool:
        """Return whether each result that differs is a sign, or is void beside a status."""
        free = {name for name in one.results if self._search.is_free(one, name)}
        void = free & self._constrained if free < set(one.results) else set()
        codes = {
            name
            for name, seen in self._signs_seen.items()
            if name not in free and (None not in seen or self._signs(one, name) == _ANY_NEGATIVE)
        }
        return all(n in void | codes for n in one.results if one.results[n] != other.results[n])

    def _signs(self, call: Call, name: str) -> tuple[bool, ...] | None:
        """Return which signs an integer result may have here; None if more than its sign counts."""
        if type(call.results[name]) is not int:
            return None
        type_, evaluator = self._search.result_types[name], self._search.evaluator
        verdicts = [
            {
                self._search.allows(replace(call, results={**call.results, name: value}))
                for value in values
                if evaluator.admits(type_, value)
            }
            for values in _BY_SIGN
        ]
        return None if any(len(v) > 1 for v in verdicts) else tuple(True in v for v in verdicts)


def _rankings(search: OutcomeSearch) -> list[Expression]:
    """Return the terms by which the contract judges a result that is a choice: `s[i]`, or `|w|`."""
    results = set(result_names(search.contract))

    def is_pick(node: nodes.Node) -> bool:
        index = node.indices[0] if isinstance(node, nodes.Index) else None
        return isinstance(index, nodes.Name) and index.name in results

    terms = list[Expression]()
    for node in (node for clause in search.ensures for node in walk(clause)):
        if isinstance(node, nodes.Binary) and node.operator in {*ORDERINGS, "=="}:
            sides = (side for side in (node.left, node.right) if free_variables(side) & results)
            for side in sides:
                is_measure = node.operator != "==" and not isinstance(side, nodes.Name)
                terms += [side] if is_measure or any(map(is_pick, walk(side))) else []
    inside = {part for term in terms for part in walk(term)}
    picks = (node for clause in search.ensures for node in walk(clause) if is_pick(node))
    return [*terms, *(p for p in picks if isinstance(p, Expression) and p not in inside)]


def _ranks(
    search: OutcomeSearch, keys: Sequence[Expression], one: Call, other: Call
) -> Iterator[bool]:
    for key in keys:
        with suppress(Unknown):
            yield search.value(key, one) == search.value(key, other)


def _values(call: Call) -> Iterator[Value]:
    yield from (v.contents if isinstance(v, Array) else v for v in call.results.values())
    for contents in call.heap.values():
        yield from contents.values() if isinstance(contents, dict) else [contents]


def _are_both_failures(one: Value, other: Value) -> bool:
    if isinstance(one, Data) and isinstance(other, Data) and one.variant == other.variant:
        return one.variant.name.lower().startswith(("err", "fail"))
    return False
