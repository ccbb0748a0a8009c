"""Remember what became of a contract, so that it is paid for once.

A remembered body is only a candidate: it passes the gate again before it is used.
"""

from dataclasses import asdict, dataclass
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from lemmabot.cache import Cache, content_key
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
        """A request to try again is new, unless it is the same asking played again."""
        is_replay = bool(request.attempt) and request.attempt == self.attempt
        return is_replay or not request.retry


Record = TypeVar("Record", Solved, GaveUp)

_KINDS = {Solved: "body", GaveUp: "give-up"}


async def recall(cache: Cache, kind: type[Record], target: Target) -> Record | None:
    stored = await cache.get(_KINDS[kind], _key(target))
    try:
        return None if stored is None else TypeAdapter(kind).validate_python(stored)
    except ValidationError:
        return None


async def remember(cache: Cache, target: Target, record: Solved | GaveUp) -> None:
    await cache.put(_KINDS[type(record)], _key(target), asdict(record))


def _key(target: Target) -> str:
    return content_key(FORMAT_VERSION, target.contract_key)
