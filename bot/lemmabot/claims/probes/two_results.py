"""Find an input for which a contract allows two different outcomes, and have Dafny confirm it."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import combinations, islice

from lemmabot.analysis.contracts import Contract
from lemmabot.claims.probes.slack import Differences, Slack
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.evaluate.calls import Call
from lemmabot.evaluate.outcomes import OutcomeSearch
from lemmabot.evaluate.values import Array
from lemmabot.probes.instances import Question, ask, probe_text
from lemmabot.probes.runner import ProbeOutcome, Prober
from lemmabot.text import printable

_STEPS = 400_000
_MOST_INPUTS = 40
_ASKED_OF_A_KIND = 3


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
    prober: Prober,
    program: Program,
    methods: Mapping[Contract, Collection[str]],
    is_wanted: Callable[[TwoResults], bool] = lambda _: True,
) -> dict[Contract, list[TwoResults]]:
    """Return at most one pair of each kind for each method, given the words of its requirements."""
    pairs = (pair for contract, words in methods.items() for pair in _candidates(contract, words))
    candidates = await asyncio.to_thread(list, filter(is_wanted, pairs))
    asked = [(call, Question.ALLOWED) for pair in candidates for call in (pair.first, pair.second)]
    answers = await ask(prober, program, asked)
    found: dict[Contract, dict[Slack, TwoResults]] = {}
    for pair, one, other in zip(candidates, answers[::2], answers[1::2], strict=True):
        if one.outcome is other.outcome is ProbeOutcome.PROVED:
            found.setdefault(pair.first.contract, {}).setdefault(pair.slack, pair)
    return {contract: list(kinds.values()) for contract, kinds in found.items()}


def _candidates(contract: Contract, words: Collection[str]) -> list[TwoResults]:
    if contract.declaration.kind is not DeclarationKind.METHOD:
        return []
    try:
        search = OutcomeSearch(contract, words)
    except ParseError:
        return []
    inputs = islice(search.inputs(_STEPS), _MOST_INPUTS)
    allowed = [outcomes for each in inputs if (outcomes := list(islice(search.allowed(each), 8)))]
    if all(len(outcomes) == 1 for outcomes in allowed):
        return []
    differences = Differences(search, allowed)
    found: dict[Slack, list[tuple[Call, Call]]] = {slack: [] for slack in Slack}
    for outcomes in allowed:
        pairs = reversed(list(combinations(outcomes, 2)))
        for slack, pair in {differences.slack(*pair, outcomes): pair for pair in pairs}.items():
            found[slack].append(pair)
    share = len(found[Slack.SUBSTANCE]) / len(allowed)
    return [
        TwoResults(*pair, slack, share)
        for slack, pairs in found.items()
        for pair in sorted(pairs, key=_is_degenerate)[:_ASKED_OF_A_KIND]
    ]


def _is_degenerate(pair: tuple[Call, Call]) -> bool:
    """Return whether an input is empty. That is a poor example, and often was not meant."""
    return any(
        v == () or (isinstance(v, Array) and not v.contents) for v in pair[0].inputs.values()
    )
