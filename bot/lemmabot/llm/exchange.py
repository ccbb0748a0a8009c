"""One request to a model and how it can fail, in types that do not need the SDK."""

from dataclasses import dataclass
from enum import Enum, auto

from pydantic import BaseModel

from lemmabot.llm.messages import Problem, Prompt
from lemmabot.llm.prices import Tokens


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    schema: type[BaseModel] | None = None
    plain: bool = False
    """Leave out `output_config`, and ask for JSON in words, as older models and gateways need."""


class Remedy(Enum):
    """What might make the same request succeed."""

    WAIT = auto()
    OUTLAST = auto()
    """The service is overloaded for everybody, which takes longer to pass."""
    MORE_ROOM = auto()
    ANOTHER_SAMPLE = auto()
    PLAIN_REQUEST = auto()


@dataclass(frozen=True)
class Setback:
    """A request that failed. It is reported if there is no remedy, or that does not help."""

    problem: Problem
    message: str
    remedy: Remedy | None = None
    retry_after: float | None = None


@dataclass
class Meter:
    """What a request has used so far. It can be read after the request was cancelled."""

    tokens: Tokens | None = None
