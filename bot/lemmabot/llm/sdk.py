"""Send one request through Anthropic's SDK, and say in our own terms how it ended.

The SDK's retries are off. They obey `retry-after` without a cap, repeat requests that a spending
limit refused, and miss errors that arrive inside a stream.
"""

import json
import logging
import re
import time
from collections.abc import Mapping
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from lemmabot.llm.conversation import Round
from lemmabot.llm.exchange import Meter, Remedy, Request, Setback
from lemmabot.llm.messages import Endpoint, Problem, Provider
from lemmabot.llm.prices import Tokens, family_of
from lemmabot.llm.providers import (
    ADDRESSES,
    CREDENTIALS,
    UNKNOWN_MODEL,
    Client,
    client_for,
    counting_id,
    extra_body,
    missing_extra,
    model_id,
    uses_invoke_model,
)
from lemmabot.text import printable

_log = logging.getLogger(__name__)

_TRANSPORT_ERRORS = (anthropic.APIError, httpx2.HTTPError, httpx2.InvalidURL)
_LOOK_UP_SECONDS = 10
_WITHOUT_EFFORT = ("claude-haiku-4-5",)
_TRANSIENT_TYPES = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error")
_TRANSIENT_ON_AWS = re.compile(
    r"(throttling|serviceUnavailable|internalServer|modelStreamError|modelTimeout)Exception", re.I
)
_SPENDING_LIMIT_CODES = ("enforced_spend_limit_reached", "contract_spend_limit_reached")
_TOKENS_PER_SECOND = 100
_QUOTED_CHARACTERS = 300
_LATER = "Try again later."


async def send(endpoint: Endpoint, request: Request, meter: Meter) -> str | Setback:
    """Return the text of the reply; or, for a prompt with tools, its blocks as JSON."""
    model = request.prompt.model
    if extra := missing_extra(endpoint, model):
        return _lacking(extra)
    try:
        parameters = _parameters(endpoint, request)
        message = await _stream(client_for(endpoint, model), parameters, meter)
    except _TRANSPORT_ERRORS as error:
        return _read_exception(error, endpoint, model)
    except Exception as error:
        if meter.tokens is None and not endpoint.api_key:
            return _without_credentials(endpoint, error)
        if not isinstance(error, ValueError | RuntimeError | LookupError):
            raise
        message = None  # the SDK raises those on events that are malformed or out of order
    return _read_message(message, model, has_tools=bool(request.prompt.tools))


async def look_up(endpoint: Endpoint, model: str) -> Setback | None:
    """Ask for something that is free. The clouds cannot describe a model, but can count tokens."""
    if extra := missing_extra(endpoint, model):
        return _lacking(extra)
    try:
        async with client_for(endpoint, model) as client:
            if endpoint.provider is Provider.ANTHROPIC:
                assert isinstance(client, anthropic.AsyncAnthropic)
                await client.models.retrieve(model, timeout=_LOOK_UP_SECONDS)
            else:
                await client.messages.count_tokens(
                    model=counting_id(endpoint, model),
                    extra_body=extra_body(endpoint, model),
                    messages=[{"role": "user", "content": "Hello."}],
                    timeout=_LOOK_UP_SECONDS,
                )
    except _TRANSPORT_ERRORS as error:
        setback = _read_exception(error, endpoint, model)
        # Bedrock does not count tokens for every model that it runs.
        if setback.problem is Problem.REJECTED and uses_invoke_model(endpoint, model):
            doubt = "so only a paid request can tell whether it runs it"
            return Setback(Problem.UNCONFIRMED, f"Bedrock counts no tokens for {model}, {doubt}.")
        return setback
    except Exception as error:
        if endpoint.api_key:
            raise
        return _without_credentials(endpoint, error)
    return None


def _lacking(extra: str) -> Setback:
    advice = f"Install lemmabot again with it: `pip install '/path/to/lemmabot[{extra}]'`."
    return Setback(Problem.ACCOUNT, f"The optional extra `{extra}` is not installed. {advice}")


def _without_credentials(endpoint: Endpoint, error: Exception) -> Setback:
    """Each cloud's library has exceptions of its own for this, whose text may hold a secret."""
    cause = (
        f"No credentials for {endpoint.provider.title()} could be used ({type(error).__name__})."
    )
    return Setback(Problem.ACCOUNT, f"{cause} Check {CREDENTIALS[endpoint.provider]}.")


def _read_exception(error: Exception, endpoint: Endpoint, model: str) -> Setback:
    if not isinstance(error, anthropic.APIStatusError):
        advice = f"Check the network and {ADDRESSES[endpoint.provider]}, or try again later."
        said = f"The model's service could not be reached. {advice}"
        return Setback(Problem.OUTAGE, said, Remedy.WAIT)
    _log.info("%s answered %s to request %s", model, error.status_code, error.request_id)
    is_cloud = endpoint.provider is not Provider.ANTHROPIC  # their errors have shapes of their own
    said = str(error.api_message or (error.body if is_cloud else None) or "")
    said = said.replace(endpoint.api_key, "[the key]") if endpoint.api_key else said
    return _read_error(error, endpoint.provider, model, " ".join(said.split())[:_QUOTED_CHARACTERS])


def _parameters(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    prompt, text = request.prompt, request.prompt.text
    output_config: dict[str, Any] = {}
    if not request.plain and family_of(prompt.model) not in _WITHOUT_EFFORT:
        output_config["effort"] = prompt.effort
    if request.schema is not None:
        schema = anthropic.transform_schema(request.schema)
        if request.plain:
            text += f"\n\nReply with only a JSON object of this schema:\n{json.dumps(schema)}"
        else:
            output_config["format"] = {"type": "json_schema", "schema": schema}
    content = [_block(prompt.context, cached=True)] if prompt.context.strip() else []
    messages: list[dict[str, Any]] = [
        {"role": "user", "content": [*content, _block(text, cached=False)]},
        *(message for earlier in prompt.history for message in _messages(earlier)),
    ]
    if prompt.tools:  # the next turn starts with all of this one
        messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    parameters = {
        "model": model_id(endpoint, prompt.model),
        "max_tokens": prompt.max_tokens,
        "system": [_block(prompt.system, cached=True)] if prompt.system.strip() else None,
        "messages": messages,
        "tools": [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in prompt.tools
        ],
        "output_config": output_config,
        "extra_body": extra_body(endpoint, prompt.model),
    }
    return {name: value for name, value in parameters.items() if value}


def _messages(earlier: Round) -> list[dict[str, Any]]:
    results = [
        {
            "type": "tool_result",
            "tool_use_id": result.call_id,
            "content": printable(result.text),
            "is_error": result.is_error,
        }
        for result in earlier.results
    ]
    return [
        {"role": "assistant", "content": earlier.turn.root},
        {"role": "user", "content": [*results, _block(earlier.text, cached=False)]},
    ]


def _block(text: str, *, cached: bool) -> dict[str, Any]:
    block: dict[str, Any] = {"type": "text", "text": printable(text)}
    if cached:
        block["cache_control"] = {"type": "ephemeral"}
    return block


async def _stream(client: Client, parameters: Mapping[str, Any], meter: Meter) -> Message | None:
    message: Message | None = None
    started = time.monotonic()
    try:
        async with client, client.messages.stream(**parameters) as stream:
            async for _ in stream:
                message = stream.current_message_snapshot
    finally:
        if message is not None:
            streamed = int((time.monotonic() - started) * _TOKENS_PER_SECOND)
            meter.tokens = _tokens(message, min(streamed, parameters["max_tokens"]))
    return message


def _tokens(message: Message, most_streamed: int) -> Tokens:
    usage = message.usage
    output = usage.output_tokens or 0
    if message.stop_reason is None:
        # Only the last event counts the output, and thinking is not shown. So a stream that broke
        # off is charged by its time, and is never free.
        output = max(output, most_streamed)
    return Tokens(
        input=usage.input_tokens or 0,
        cache_write=usage.cache_creation_input_tokens or 0,
        cache_read=usage.cache_read_input_tokens or 0,
        output=output,
        us_only=usage.inference_geo == "us",
    )


def _text(message: Message) -> str:
    return "".join(block.text for block in message.content if block.type == "text")


def _blocks_as_json(message: Message) -> str:
    """Keep what the API takes back: it refuses blank text, and the SDK's own fields."""
    fields = {"text": {"type", "text"}, "tool_use": {"type", "id", "name", "input"}}
    kept = (block for block in message.content if block.type != "text" or block.text.strip())
    return json.dumps(
        [b.model_dump(include=fields.get(b.type), exclude_none=True, warnings=False) for b in kept]
    )


def _read_message(message: Message | None, model: str, *, has_tools: bool) -> str | Setback:
    if message is None or message.stop_reason is None:
        said = f"The model's service broke off its reply. {_LATER}"
        return Setback(Problem.OUTAGE, said, Remedy.WAIT)
    match message.stop_reason:
        case "end_turn" if _text(message).strip():
            return _blocks_as_json(message) if has_tools else _text(message)
        case "tool_use" if has_tools and any(b.type == "tool_use" for b in message.content):
            return _blocks_as_json(message)
        case "refusal":
            category = message.stop_details.category if message.stop_details else None
            why = f" ({category})" if category else ""
            return Setback(Problem.REFUSAL, f"{model} refused to answer{why}. Try another model.")
        case "model_context_window_exceeded":
            return _too_large(model)
        case "max_tokens":
            said = f"{model} used up its room before it finished the reply. Try again."
            return Setback(Problem.UNUSABLE, said, Remedy.MORE_ROOM)
        case reason:
            said = f"{model} gave no usable reply (it stopped with {reason}). Try again."
            return Setback(Problem.UNUSABLE, said, Remedy.ANOTHER_SAMPLE)


def _read_error(
    error: anthropic.APIStatusError, provider: Provider, model: str, said: str
) -> Setback:
    status, words = error.status_code, said.lower()
    if _out_of_money(error, words):
        return Setback(
            Problem.ACCOUNT,
            "The model's account is out of credit or at its spending limit. "
            "Add credit or raise the limit with the vendor.",
        )
    is_about_token = provider is Provider.BEDROCK and re.search("token|api key|signature", words)
    if status == 401 or (status == 403 and is_about_token):
        return Setback(
            Problem.ACCOUNT, f"The model's key was refused. Check {CREDENTIALS[provider]}."
        )
    is_passing = error.type in _TRANSIENT_TYPES or _TRANSIENT_ON_AWS.search(
        f"{error.type} {error.body}"
    )
    if status in (408, 409, 429) or status >= 500 or is_passing:
        cause = error.type if status == 200 else f"HTTP {status}"
        message = f"The model's service had an outage ({cause}). {_LATER}"
        is_overload = status in (503, 529) or error.type == "overloaded_error"
        remedy = Remedy.OUTLAST if is_overload else Remedy.WAIT
        return Setback(Problem.OUTAGE, message, remedy, _retry_after(error))
    if status == 413 or "prompt is too long" in words:
        return _too_large(model)
    advice = "Choose another under [models] in .github/lemmabot.toml."
    if status == 404:
        return Setback(Problem.REJECTED, f"The model {model} {UNKNOWN_MODEL[provider]}. {advice}")
    message = f"The model {model} did not take the request (HTTP {status}: {said}). {advice}"
    about_output = status == 400 and ("output_config" in words or "effort" in words)
    # A cloud may forbid structured outputs by policy, and say so in any words.
    about_output |= provider is not Provider.ANTHROPIC and status in (400, 403)
    return Setback(Problem.REJECTED, message, Remedy.PLAIN_REQUEST if about_output else None)


def _out_of_money(error: anthropic.APIStatusError, words: str) -> bool:
    return (
        error.status_code == 402
        or error.type == "billing_error"
        or error.error_code in _SPENDING_LIMIT_CODES
        or (error.status_code == 400 and ("credit balance" in words or "usage limits" in words))
    )


def _retry_after(error: anthropic.APIStatusError) -> float | None:
    seconds = error.response.headers.get("retry-after", "")
    return float(seconds) if seconds.isdecimal() else None


def _too_large(model: str) -> Setback:
    return Setback(
        Problem.TOO_LARGE,
        f"The request is too large for {model}. Split the definitions that it has to read.",
    )
