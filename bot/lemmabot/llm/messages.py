"""What is sent to a model and what comes back. A failure is a value, with what it cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Generic, Literal, TypeVar

from lemmabot.findings import Usage
from lemmabot.llm.conversation import Round, Tool
from lemmabot.llm.prices import Price

DEFAULT_BASE_URL = "https://api.anthropic.com"

Effort = Literal["low", "medium", "high"]
Value = TypeVar("Value")


class Provider(StrEnum):
    ANTHROPIC = "anthropic"
    BEDROCK = "bedrock"
    VERTEX = "vertex"
    FOUNDRY = "foundry"


@dataclass(frozen=True)
class Endpoint:
    api_key: str = field(repr=False)
    """Empty where a cloud's own credentials sign the requests."""
    base_url: str = DEFAULT_BASE_URL
    """Empty for a cloud's usual address."""
    prices: Mapping[str, Price] = field(default_factory=dict)
    """The operator's own rates, by model id."""
    provider: Provider = Provider.ANTHROPIC
    region: str = ""
    project: str = ""
    """The Google Cloud project, or the Foundry resource."""
    invoke_url: str = ""
    """The address of Bedrock's older API, if that is not the usual one."""


@dataclass(frozen=True)
class Prompt:
    """All that a model is sent in one request."""

    model: str
    system: str
    text: str
    context: str = ""
    """Goes before `text`. With `system`, it is the prefix that the vendor is asked to cache."""
    effort: Effort = "medium"
    max_tokens: int = 16_000
    """Room for the reply and the thinking before it."""
    variant: str = ""
    """Never sent. Prompts that differ only in this get separate replies."""
    remember: bool = True
    """False to neither read nor store the reply, for callers that keep their own verdicts."""
    tools: tuple[Tool, ...] = ()
    history: tuple[Round, ...] = ()
    """What followed `text`. It may only grow: the vendor refuses one that was edited."""


@dataclass(frozen=True)
class Reply(Generic[Value]):
    value: Value
    usage: Usage = field(default_factory=Usage)


class Problem(StrEnum):
    OUTAGE = "outage"
    """The service could not be reached, was overloaded, or broke off."""
    ACCOUNT = "account"
    """The key is not valid, or the account is out of money. No other model will do better."""
    REJECTED = "rejected"
    """This model does not exist for the account, or does not take the request."""
    UNCONFIRMED = "unconfirmed"
    """No free request can tell whether the model is available."""
    REFUSAL = "refusal"
    TOO_LARGE = "too-large"
    """The prompt does not fit. A smaller one may."""
    UNUSABLE = "unusable"
    """The reply was cut off or malformed, twice."""
    BUDGET = "budget"
    """The pull request's budget or the operator's cap is spent."""
    TARGET_BUDGET = "target-budget"


@dataclass(frozen=True)
class Failure:
    problem: Problem
    message: str
    """Whole sentences for a person: the cause and the next step."""
    usage: Usage = field(default_factory=Usage)
