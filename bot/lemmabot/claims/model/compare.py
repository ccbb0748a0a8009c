"""Compare each requirement with a blind reading of its contract, and keep the verdict.

A dispute goes to the stronger model once, with the Dafny text too, so that it can catch a wrong
reading. Only a finished verdict is stored: after an outage the claim is asked about again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from lemmabot.cache import Cache, content_key, recall, remember
from lemmabot.claims.blind import BlindContract
from lemmabot.claims.claim import ClaimToCheck
from lemmabot.claims.model.batch import Asker, BatchItem, ModelAnswer, Question
from lemmabot.claims.model.informalize import informalize
from lemmabot.claims.probes import Weakness
from lemmabot.config import ModelSettings
from lemmabot.findings import Mismatch

CACHE_KIND = "claim-verdict"
_ANY_CASE = BeforeValidator(lambda value: str(value).lower())  # the API may change an enum's case


class Comparison(ModelAnswer):
    # The explanation comes first so that the verdict is written after it.
    explanation: str
    verdict: Annotated[Literal["confirmed", "weakened", "strengthened", "divergent"], _ANY_CASE]
    at_fault: Annotated[Literal["contract", "text", "unknown"], _ANY_CASE] = "unknown"
    corrected_requirement: str = ""

    def is_complete(self) -> bool:
        return bool(self.explanation) or self.verdict == "confirmed"

    @property
    def mismatch(self) -> Mismatch | None:
        return None if self.verdict == "confirmed" else Mismatch(self.verdict)


COMPARE = Question("compare.md", Comparison)
RECONSIDER = Question("reconsider.md", Comparison, effort="high")


@dataclass(frozen=True)
class Pair:
    requirement: str
    contract: BlindContract
    facts: tuple[str, ...] = ()
    """What the probes proved about the contract."""
    settled: bool = False
    """A probe disputes it already, so no second opinion could change the outcome."""

    @classmethod
    def of(cls, case: ClaimToCheck, weaknesses: Sequence[Weakness]) -> "Pair":
        facts = tuple(weakness.fact for weakness in weaknesses if weakness.evidence)
        return cls(case.requirement, case.blind, facts, any(w.disputes for w in weaknesses))


class Opinion(BaseModel, frozen=True):
    reading: str
    first: Comparison
    second: Comparison | None = None


@dataclass(frozen=True)
class RoundTrip:
    asker: Asker
    cache: Cache
    models: ModelSettings

    async def opinions(self, pairs: Sequence[Pair]) -> dict[Pair, Opinion]:
        """Return the models' opinion of each pair, but for those that a model did not answer."""
        known: dict[Pair, Opinion] = {}
        for pair in pairs:
            if stored := await recall(self.cache, CACHE_KIND, self._key(pair), Opinion):
                known[pair] = stored
        unknown = [pair for pair in pairs if pair not in known]
        for pair, opinion in (await self._first_opinions(unknown)).items():
            known[pair] = opinion
            if not _needs_second(pair, opinion):
                await self._store(pair, opinion)
        doubted = {pair: known[pair] for pair in pairs if _needs_second(pair, known.get(pair))}
        for pair, opinion in (await self._second_opinions(doubted)).items():
            known[pair] = opinion
            await self._store(pair, opinion)
        return {pair: found for pair, found in known.items() if not _needs_second(pair, found)}

    async def _first_opinions(self, pairs: Sequence[Pair]) -> dict[Pair, Opinion]:
        contracts = [pair.contract for pair in pairs]
        readings = await informalize(self.asker, self.cache, self.models.informalize, contracts)
        items = {p: _texts(p, readings[p.contract]) for p in pairs if p.contract in readings}
        answers = await self.asker.ask(self.models.compare, COMPARE, items)
        return {p: Opinion(reading=readings[p.contract], first=a) for p, a in answers.items()}

    async def _second_opinions(self, doubted: Mapping[Pair, Opinion]) -> dict[Pair, Opinion]:
        items = {pair: _with_dafny(pair, opinion) for pair, opinion in doubted.items()}
        answers = await self.asker.ask(self.models.escalate, RECONSIDER, items)
        return {p: doubted[p].model_copy(update={"second": a}) for p, a in answers.items()}

    async def _store(self, pair: Pair, opinion: Opinion) -> None:
        await remember(self.cache, CACHE_KIND, self._key(pair), opinion)

    def _key(self, pair: Pair) -> str:
        models = (self.models.informalize, self.models.compare, self.models.escalate)
        return content_key(pair.contract.claim_key(pair.requirement), models)


def _needs_second(pair: Pair, opinion: Opinion | None) -> bool:
    disputed = opinion is not None and opinion.first.mismatch is not None and not opinion.second
    return disputed and not pair.settled


def _texts(pair: Pair, reading: str) -> BatchItem:
    facts = (("proved_facts", " ".join(pair.facts)),) if pair.facts else ()
    return BatchItem((("requirement", pair.requirement), ("reading", reading), *facts))


def _with_dafny(pair: Pair, opinion: Opinion) -> BatchItem:
    more = (("contract", pair.contract.text), ("objection", opinion.first.explanation))
    return BatchItem((*_texts(pair, opinion.reading).fields, *more), pair.contract.definitions)
