"""What tokens cost. A model that is not listed is charged at the dearest rates, never as free."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from lemmabot.findings import Usage

_CACHE_WRITE_FACTOR = 1.25
_CACHE_READ_FACTOR = 0.1
_REGIONAL_FACTOR = 1.1


class Price(BaseModel):
    """US dollars for a million tokens. Cache rates default to their usual share of `input`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    long_prompt_tokens: int | None = Field(default=None, ge=0)
    """Past this size of prompt, every rate is multiplied by `long_prompt_factor`."""
    long_prompt_factor: float = Field(default=1, ge=1)


@dataclass(frozen=True)
class Tokens:
    """One request's tokens, by the rate at which they are billed."""

    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0
    us_only: bool = False

    @property
    def prompt(self) -> int:
        return self.input + self.cache_write + self.cache_read


PRICES: Mapping[str, Price] = {
    "claude-haiku-5-5": Price(
        input=0.10, output=0.50, long_prompt_tokens=100_000, long_prompt_factor=5
    ),
    "claude-sonnet-5-6": Price(input=2, output=10, cache_read=0.10),
    "claude-sonnet-5-5": Price(input=2, output=10, cache_read=0.10),
    "claude-opus-5-6": Price(input=4, output=20, cache_read=0.20),
    "claude-opus-5-5": Price(input=4, output=20, cache_read=0.20),
    "claude-fable-5-2": Price(input=8, output=40, cache_read=0.20),
    "claude-fable-5-1": Price(input=10, output=50),
    "claude-opus-5": Price(input=5, output=25),
    **{f"claude-opus-4-{minor}": Price(input=5, output=25) for minor in (5, 6, 7, 8)},
    "claude-sonnet-5": Price(input=2, output=10),
    "claude-sonnet-4-6": Price(input=3, output=15),
    "claude-haiku-4-5": Price(input=1, output=5),
}

UNLISTED = max(PRICES.values(), key=lambda price: price.output)


def price_of(model: str, overrides: Mapping[str, Price], *, is_regional: bool = False) -> Price:
    """Return a model's rates. An operator's own are taken as they are."""
    listed = PRICES.get(family_of(model), UNLISTED)
    rates = listed.model_dump(
        include={"input", "output", "cache_write", "cache_read"}, exclude_none=True
    )
    factor = _REGIONAL_FACTOR if is_regional else 1
    return overrides.get(model) or listed.model_copy(
        update={k: v * factor for k, v in rates.items()}
    )


def family_of(model: str) -> str:
    """Return the id without a platform's ARN, prefix or version, or a snapshot's date."""
    return re.sub(r"^(arn:.*/)?([\w-]+\.)*anthropic\.|([-@]\d{8})?(-v\d+(:\d+)?)?$", "", model)


def bill(tokens: Tokens, price: Price) -> Usage:
    write_rate, read_rate = price.cache_write, price.cache_read
    if write_rate is None:
        write_rate = price.input * _CACHE_WRITE_FACTOR
    if read_rate is None:
        read_rate = price.input * _CACHE_READ_FACTOR
    dollars = (
        tokens.input * price.input
        + tokens.cache_write * write_rate
        + tokens.cache_read * read_rate
        + tokens.output * price.output
    ) / 1_000_000
    if price.long_prompt_tokens is not None and tokens.prompt > price.long_prompt_tokens:
        dollars *= price.long_prompt_factor
    if tokens.us_only:
        dollars *= _REGIONAL_FACTOR
    return Usage(calls=1, tokens=tokens.prompt + tokens.output, cost_usd=dollars)


def worst_bill(prompt_tokens: int, max_tokens: int, price: Price) -> Usage:
    """The most that a request can cost, whichever way its prompt is billed."""
    cases = (
        Tokens(input=prompt_tokens, output=max_tokens, us_only=True),
        Tokens(cache_write=prompt_tokens, output=max_tokens, us_only=True),
    )
    return max((bill(case, price) for case in cases), key=lambda usage: usage.cost_usd)
