"""The one way to ask a model: cache first, then the budget, then the wire, with bounded retries.

Models take no seed or temperature, so the cache is what makes a second run repeat the first.
Only usable replies are stored: an outage or a refusal is asked again next time.
"""

import asyncio
import contextlib
import importlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from lemmabot.cache import Cache, content_key
from lemmabot.config import Budget
from lemmabot.findings import Usage
from lemmabot.llm.budget import Allowance, Cashier, Ledger, OverBudget
from lemmabot.llm.conversation import Turn
from lemmabot.llm.exchange import Meter, Remedy, Request, Setback
from lemmabot.llm.messages import Endpoint, Failure, Problem, Prompt, Reply, Value
from lemmabot.llm.prices import bill, price_of, worst_bill
from lemmabot.text import printable

Schema = TypeVar("Schema", bound=BaseModel)

CACHE_KIND = "model-reply"
RETRY_DELAYS = {Remedy.WAIT: (0.5, 2.0), Remedy.OUTLAST: (1.0, 4.0, 10.0, 20.0, 40.0)}
LONGEST_WAIT = 60.0
MOST_ROOM = 64_000
_FRAMING_TOKENS, _TOOL_FRAMING_TOKENS = 500, 1_000


def load_sdk() -> None:
    """Import the SDK now. A server does this at start-up, so that no job waits for it."""
    importlib.import_module("lemmabot.llm.sdk")


async def check_access(endpoint: Endpoint, models: Iterable[str]) -> list[Failure]:
    """Return each reason why the key cannot use these models. It spends no tokens."""
    from lemmabot.llm.sdk import look_up

    setbacks = await asyncio.gather(*(look_up(endpoint, model) for model in dict.fromkeys(models)))
    return list(dict.fromkeys(Failure(each.problem, each.message) for each in setbacks if each))


@dataclass(frozen=True)
class Model:
    """Access to the models for one run. It holds no connection, so there is nothing to close."""

    endpoint: Endpoint
    cache: Cache
    allowances: tuple[Allowance, ...]
    ledger: Ledger | None = None
    cashier: Cashier = field(default_factory=Cashier)
    barred: list[Setback] = field(default_factory=list)
    """A bad key or an empty account fails every request, so after one the run sends no more."""

    @classmethod
    def for_run(
        cls, endpoint: Endpoint, cache: Cache, budget: Budget, ledger: Ledger | None = None
    ) -> "Model":
        return cls(endpoint, cache, (Allowance(budget, "pull_request"),), ledger)

    @property
    def run_allowance(self) -> Allowance:
        return self.allowances[-1]

    def for_target(self, allowance: Allowance) -> "Model":
        """The same model under a further budget. What it spends also counts for the run."""
        return replace(self, allowances=(allowance, *self.allowances))

    async def ask(self, prompt: Prompt) -> Reply[str] | Failure:
        return await self._answer(Request(prompt), str)

    async def ask_for(self, schema: type[Schema], prompt: Prompt) -> Reply[Schema] | Failure:
        """A reply that `schema` has validated."""
        return await self._answer(
            Request(prompt, schema), lambda text: schema.model_validate_json(_json_in(text))
        )

    async def take_turn(self, prompt: Prompt) -> Reply[Turn] | Failure:
        """Return the model's next turn, for a prompt with tools. The caller runs its calls."""
        return await self._answer(Request(prompt), Turn.model_validate_json)

    async def _answer(
        self, request: Request, read: Callable[[str], Value]
    ) -> Reply[Value] | Failure:
        key = _cache_key(request)
        stored = await self.cache.get(CACHE_KIND, key) if request.prompt.remember else None
        if isinstance(stored, str):
            with contextlib.suppress(ValidationError):
                return Reply(read(stored))

        usage = Usage()
        remedies: list[Remedy] = []
        while True:
            outcome, spent = await self._exchange(request)
            usage += spent
            if isinstance(outcome, str):
                try:
                    value = read(outcome)
                except ValidationError:
                    outcome = _malformed(request.prompt.model)
                else:
                    if request.prompt.remember:
                        await asyncio.shield(self.cache.put(CACHE_KIND, key, outcome))
                    return Reply(value, usage)
            remedied = await self._remedy(request, outcome, remedies)
            if remedied is None:
                return Failure(outcome.problem, outcome.message, usage)
            request = remedied

    async def _remedy(
        self, request: Request, setback: Setback, remedies: list[Remedy]
    ) -> Request | None:
        """The request to send next, once it is time to, or None if nothing more can be done."""
        if setback.remedy is None:
            return None
        times_tried = remedies.count(setback.remedy)
        remedies.append(setback.remedy)
        if times_tried >= len(RETRY_DELAYS.get(setback.remedy, [0])):
            return None
        match setback.remedy:
            case Remedy.WAIT | Remedy.OUTLAST:
                delay = setback.retry_after
                if delay is None:
                    delay = RETRY_DELAYS[setback.remedy][times_tried]
                if delay > min(LONGEST_WAIT, self.tightest_allowance().seconds_left()):
                    return None
                await asyncio.sleep(delay)
            case Remedy.MORE_ROOM:
                return replace(request, prompt=_with_more_room(request.prompt))
            case Remedy.PLAIN_REQUEST:
                return replace(request, plain=True)
        return request

    async def _exchange(self, request: Request) -> tuple[str | Setback, Usage]:
        await asyncio.to_thread(load_sdk)
        from lemmabot.llm.providers import is_regional
        from lemmabot.llm.sdk import send

        if self.barred:
            return self.barred[0], Usage()
        name = request.prompt.model
        price = price_of(name, self.endpoint.prices, is_regional=is_regional(self.endpoint, name))
        prompt_tokens = _most_prompt_tokens(request)
        ledgers: list[Ledger] = [*self.allowances, *([self.ledger] if self.ledger else [])]
        tightest, meter, hold = self.tightest_allowance(), Meter(), None
        outcome: str | Setback
        try:
            async with asyncio.timeout(tightest.seconds_left()):
                hold = await self.cashier.hold(
                    ledgers,
                    request.prompt.max_tokens,
                    lambda room: worst_bill(prompt_tokens, room, price),
                )
                affordable = replace(request.prompt, max_tokens=hold.max_tokens)
                outcome = await send(self.endpoint, replace(request, prompt=affordable), meter)
        except OverBudget as refusal:
            outcome = Setback(refusal.problem, str(refusal))
        except TimeoutError:
            late = tightest.out_of_time()
            outcome = Setback(late.problem, str(late))
        finally:
            spent = bill(meter.tokens, price) if meter.tokens else Usage()
            if hold is not None:
                await asyncio.shield(self.cashier.release(hold, spent))
        if isinstance(outcome, Setback) and outcome.problem is Problem.ACCOUNT:
            self.barred.append(outcome)
        return outcome, spent

    def tightest_allowance(self) -> Allowance:
        return min(self.allowances, key=Allowance.seconds_left)


def _cache_key(request: Request) -> str:
    prompt = request.prompt
    texts = (prompt.system, prompt.context, prompt.text + _conversation_text(prompt))
    return content_key(prompt.model, prompt.effort, prompt.variant, texts, _schema_text(request))


def _conversation_text(prompt: Prompt) -> str:
    return repr((prompt.tools, prompt.history)) if prompt.tools else ""


def _schema_text(request: Request) -> str:
    return json.dumps(request.schema.model_json_schema()) if request.schema else ""


def _most_prompt_tokens(request: Request) -> int:
    """No token is shorter than a byte."""
    prompt = request.prompt
    text = prompt.system + prompt.context + prompt.text + _schema_text(request)
    framing = _FRAMING_TOKENS + (_TOOL_FRAMING_TOKENS if prompt.tools else 0)
    return len(printable(text + _conversation_text(prompt)).encode()) + framing


def _with_more_room(prompt: Prompt) -> Prompt:
    """Allow more output tokens, and ask for less thinking, since a budget may deny the tokens."""
    room = max(prompt.max_tokens, min(2 * prompt.max_tokens, MOST_ROOM))
    return replace(prompt, max_tokens=room, effort="medium" if prompt.effort == "high" else "low")


def _json_in(text: str) -> str:
    """A model that was only asked in words may put a fence or a sentence around its JSON."""
    return text[text.find("{") : text.rfind("}") + 1]


def _malformed(model: str) -> Setback:
    message = f"{model} did not reply in the form that was asked for. Try again."
    return Setback(Problem.UNUSABLE, message, Remedy.ANOTHER_SAMPLE)
