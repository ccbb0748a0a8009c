"""Find an input for which a contract allows two different outcomes, and have Dafny confirm it."""

import asyncio
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import combinations, islice

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.probes.instances import Call, Question, ask, probe_text, result_names
from lemmabot.analysis.probes.outcomes import OutcomeSearch
from lemmabot.analysis.probes.runner import ProbeOutcome, Prober
from lemmabot.analysis.probes.values import Array, Data, Multiset, Unknown, Value, parts
from lemmabot.claims.probes.shapes import ORDERINGS
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import walk
from lemmabot.text import printable

_STEPS = 400_000
_MOST_INPUTS = 40
_ASKED_OF_A_KIND = 3


class Slack(Enum):
    """How two outcomes differ. All but the first may well be left open on purpose."""

    SUBSTANCE = auto()
    TIE = auto()
    """They pick different items that the contract ranks alike."""
    ORDER = auto()
    """They hold the same plain values in another order."""
    FAILURE = auto()
    """Both report a failure, and differ in what nobody reads then."""


@dataclass(frozen=True)
class TwoResults:
    first: Call
    second: Call
    slack: Slack
    share: float = 0.0
    """Of the inputs tried, how many left the substance of the outcome open."""

    @property
    def fact(self) -> str:
        inputs = listed(self.first.shown_inputs())
        one, other = (listed(call.shown_outcome()) for call in (self.first, self.second))
        return (
            f"{f'For {inputs} the' if inputs else 'The'} contract allows {one}, and also {other}."
        )

    @property
    def evidence(self) -> str:
        calls = {"One": self.first, "Another": self.second}
        return printable("\n\n".join(probe_text(c, Question.ALLOWED, n) for n, c in calls.items()))


def listed(values: Mapping[str, str]) -> str:
    return " and ".join(f"`{printable(name)} = {printable(text)}`" for name, text in values.items())


async def find_two_results(
    prober: Prober, program: Program, methods: Mapping[Contract, Collection[str]]
) -> dict[Contract, list[TwoResults]]:
    """Return at most one pair of each kind for each method, given the words of its requirements."""
    candidates = await asyncio.to_thread(
        lambda: [
            pair for contract, words in methods.items() for pair in candidates_for(contract, words)
        ]
    )
    return await confirmed(prober, program, candidates)


async def confirmed(
    prober: Prober, program: Program, candidates: Sequence[TwoResults]
) -> dict[Contract, list[TwoResults]]:
    asked = [(call, Question.ALLOWED) for pair in candidates for call in (pair.first, pair.second)]
    answers = [
        result.outcome is ProbeOutcome.PROVED for result in await ask(prober, program, asked)
    ]
    found: dict[Contract, dict[Slack, TwoResults]] = {}
    for pair, one, other in zip(candidates, answers[::2], answers[1::2], strict=True):
        if one and other:
            found.setdefault(pair.first.contract, {}).setdefault(pair.slack, pair)
    return {contract: list(pairs.values()) for contract, pairs in found.items()}


def candidates_for(contract: Contract, words: Collection[str] = ()) -> list[TwoResults]:
    if contract.declaration.kind is not DeclarationKind.METHOD:
        return []
    try:
        search = OutcomeSearch(contract, words)
    except ParseError:
        return []
    keys = _rankings(search)
    found: dict[Slack, list[tuple[Call, Call]]] = {slack: [] for slack in Slack}
    tried = 0
    for inputs in islice(search.inputs(_STEPS), _MOST_INPUTS):
        outcomes = list(islice(search.allowed(inputs), 8))
        tried += bool(outcomes)
        kinds = {
            _slack(search, keys, *pair): pair for pair in reversed(list(combinations(outcomes, 2)))
        }
        for slack, pair in kinds.items():
            found[slack].append(pair)
    share = len(found[Slack.SUBSTANCE]) / max(tried, 1)
    return [
        TwoResults(*pair, slack, share)
        for slack, pairs in found.items()
        for pair in sorted(pairs, key=_is_degenerate)[:_ASKED_OF_A_KIND]
    ]


def _is_degenerate(pair: tuple[Call, Call]) -> bool:
    """An empty input makes a poor example, and often one that the requirement did not mean."""
    return any(
        v == () or (isinstance(v, Array) and not v.contents) for v in pair[0].inputs.values()
    )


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


def _slack(search: OutcomeSearch, keys: Sequence[Expression], one: Call, other: Call) -> Slack:
    pairs = [(a, b) for a, b in zip(_values(one), _values(other), strict=True) if a != b]
    flags = [value for value in one.results.values() if isinstance(value, bool)]
    if all(_are_both_failures(*pair) for pair in pairs) or (
        False in flags and not any(isinstance(value, bool) for value, _ in pairs)
    ):
        return Slack.FAILURE
    if all(isinstance(a, tuple) and Multiset.of(a) == Multiset.of(b) for a, b in pairs):
        has_records = any(isinstance(item, Data | tuple) for row, _ in pairs for item in row)
        return Slack.TIE if has_records else Slack.ORDER
    inside = {part for value in one.inputs.values() for part in islice(parts(value), 200)}
    is_choice = all(type(a) is int or {a, b} <= inside for a, b in pairs)
    ranks = list(_ranks(search, keys, one, other))
    return Slack.TIE if is_choice and ranks and all(ranks) else Slack.SUBSTANCE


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
