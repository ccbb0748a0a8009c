"""Remember what became of a contract, so that it is paid for once.

A remembered body is only a candidate: it passes the gate again before it is used.
"""

from dataclasses import dataclass
from typing import TypeVar

from lemmabot.cache import Cache, content_key, recall, remember
from lemmabot.findings import Level
from lemmabot.gate import Answer
from lemmabot.results import SynthesisRequest
from lemmabot.synthesis.feedback import Miss
from lemmabot.synthesis.target import Target

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Solved:
    answer: Answer
    level: Level
    iterations: int
    weak_body: str = ""


@dataclass(frozen=True)
class GaveUp:
    """The models had their full turn. An outage or a spent pull request is never stored."""

    attempt: str
    iterations: int
    note: str
    best: Miss | None

    def answers(self, request: SynthesisRequest) -> bool:
        """Return whether the models need not be asked: it is no retry, or that very retry."""
        is_replay = bool(request.attempt) and request.attempt == self.attempt
        return is_replay or not request.retry


Record = TypeVar("Record", Solved, GaveUp)

_KINDS = {Solved: "body", GaveUp: "give-up"}


async def load(cache: Cache, kind: type[Record], target: Target) -> Record | None:
    return await recall(cache, _KINDS[kind], _key(target), kind)


async def save(cache: Cache, target: Target, record: Solved | GaveUp) -> None:
    await remember(cache, _KINDS[type(record)], _key(target), record)


def _key(target: Target) -> str:
    return content_key(FORMAT_VERSION, target.contract_key)
