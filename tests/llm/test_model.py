import json
import subprocess
import sys
import urllib.error
import urllib.request
from dataclasses import replace

import pytest
from pydantic import BaseModel, Field

from lemmabot.cache import MemoryCache
from lemmabot.config import PullRequestBudget
from lemmabot.findings import Usage
from lemmabot.llm import Endpoint, Model, Problem, Prompt, Reply, check_access
from lemmabot.llm.model import RETRY_DELAYS
from tests.support.anthropic import KEY, Disconnect, HttpError, Raw, Says

PROMPT = Prompt("claude-sonnet-5-6", system="Be brief.", text="Say hello.")


class Grade(BaseModel):
    score: int = Field(ge=0, le=10)


async def test_a_reply_is_its_text_blocks_and_is_billed(api):
    api.script(Says("hello " * 100, output_tokens=1000))
    reply = await api.model().ask(PROMPT)
    assert reply.value == "hello " * 100
    assert reply.usage == Usage(1, 1005, pytest.approx(5 * 2e-6 + 1000 * 10e-6))


async def test_a_second_run_makes_no_request_and_costs_nothing(api):
    api.script("hello")
    cache = MemoryCache()
    await api.model(cache).ask(PROMPT)
    assert await api.model(cache, PullRequestBudget(usd=0)).ask(PROMPT) == Reply("hello")


@pytest.mark.parametrize(
    "change",
    [
        {"model": "claude-opus-5-6"},
        {"system": "Be long."},
        {"context": "A file."},
        {"text": "Say goodbye."},
        {"effort": "high"},
        {"variant": "again"},
        {"remember": False},
    ],
)
async def test_any_change_to_the_question_misses_the_cache(api, change):
    api.script("first", "second")
    model = api.model()
    await model.ask(PROMPT)
    assert (await model.ask(replace(PROMPT, **change))).value == "second"


async def test_the_stable_prefix_is_read_from_the_vendors_cache(api):
    api.otherwise("hello")
    model, prompt = api.model(), replace(PROMPT, context="definitions " * 2000)
    first = await model.ask(prompt)
    second = await model.ask(replace(prompt, text="Say it again."))
    assert second.usage.cost_usd < first.usage.cost_usd / 10


async def test_stray_bytes_in_a_prompt_are_sent_as_text(api):
    api.script("hello")
    await api.model().ask(replace(PROMPT, text="caf\udce9"))
    assert api.requests[0].tail == "café"


async def test_a_structured_reply_is_validated_and_asked_for_again_once(api):
    api.script({"score": 11}, {"score": 7})
    reply = await api.model().ask_for(Grade, PROMPT)
    assert (reply.value, reply.usage.calls) == (Grade(score=7), 2)


async def test_a_reply_that_stays_malformed_fails_and_is_not_stored(api):
    api.script('{"score": ', "no", {"score": 1})
    model = api.model()
    assert (await model.ask_for(Grade, PROMPT)).problem is Problem.UNUSABLE
    assert (await model.ask_for(Grade, PROMPT)).value == Grade(score=1)


async def test_a_gateway_without_structured_output_is_asked_in_words(api):
    api.script(HttpError(400, "output_config: Extra inputs"), '```json\n{"score": 3}\n```')
    assert (await api.model().ask_for(Grade, PROMPT)).value == Grade(score=3)
    assert "output_config" not in api.requests[1].body
    assert '"score"' in api.requests[1].tail


async def test_a_model_without_an_effort_setting_is_sent_none(api):
    api.script("hello")
    assert (await api.model().ask(replace(PROMPT, model="claude-haiku-4-5"))).value == "hello"


async def test_a_cut_off_reply_is_retried_with_more_room_and_less_effort(api):
    api.script(Says("", "max_tokens"), "hello")
    assert (await api.model().ask(PROMPT)).value == "hello"
    retry = api.requests[1].body
    assert (retry["max_tokens"], retry["output_config"]["effort"]) == (32_000, "low")


FAILURES = [
    (Says("half", "max_tokens"), Problem.UNUSABLE, 2, "used up its room"),
    (Says("{", "schema_enforcement_failed"), Problem.UNUSABLE, 2, "schema_enforcement_failed"),
    (Says("half", "stop_sequence"), Problem.UNUSABLE, 2, "stop_sequence"),
    (Says("half", "tool_use"), Problem.UNUSABLE, 2, "tool_use"),
    (Says("half", "pause_turn"), Problem.UNUSABLE, 2, "pause_turn"),
    (Says("half", "a_future_reason"), Problem.UNUSABLE, 2, "a_future_reason"),
    (Says(""), Problem.UNUSABLE, 2, "no usable reply"),
    (Says("", "refusal", refusal_category="cyber"), Problem.REFUSAL, 1, "(cyber)"),
    (Says("", "refusal"), Problem.REFUSAL, 1, "refused to answer."),
    (Says("", "model_context_window_exceeded"), Problem.TOO_LARGE, 1, "too large"),
    (Says("half", None), Problem.OUTAGE, 3, "broke off"),
    (Says("half", stream_error="overloaded_error"), Problem.OUTAGE, 3, "overloaded_error"),
    (Says("half", stream_error="api_error"), Problem.OUTAGE, 3, "api_error"),
    (Says("half", stream_error="rate_limit_error"), Problem.OUTAGE, 3, "rate_limit_error"),
    (Says("half", stream_error="invalid_request_error"), Problem.REJECTED, 1, "did not take"),
    (Raw(b"<html>Sign in</html>"), Problem.OUTAGE, 3, "broke off"),
    (Raw(b"event: message_start\ndata: {\n\n"), Problem.OUTAGE, 3, "broke off"),
    (Disconnect(), Problem.OUTAGE, 3, "could not be reached"),
    *[(HttpError(s), Problem.OUTAGE, 3, f"HTTP {s}") for s in (408, 409, 429, 500, 503, 529)],
    (HttpError(429, retry_after=86_400), Problem.OUTAGE, 1, "HTTP 429"),
    (HttpError(402), Problem.ACCOUNT, 1, "out of credit"),
    (HttpError(400, "Your credit balance is too low"), Problem.ACCOUNT, 1, "out of credit"),
    (HttpError(400, "You have reached your usage limits"), Problem.ACCOUNT, 1, "out of credit"),
    (HttpError(429, error_code="enforced_spend_limit_reached"), Problem.ACCOUNT, 1, "limit"),
    (HttpError(429, error_code="contract_spend_limit_reached"), Problem.ACCOUNT, 1, "limit"),
    (HttpError(401), Problem.ACCOUNT, 1, "ANTHROPIC_API_KEY"),
    (HttpError(403, "Data sharing is off"), Problem.REJECTED, 1, "Data sharing is off"),
    (HttpError(404), Problem.REJECTED, 1, "unknown or retired"),
    (HttpError(413), Problem.TOO_LARGE, 1, "too large"),
    (HttpError(400, "prompt is too long: 1200000 tokens"), Problem.TOO_LARGE, 1, "too large"),
    (HttpError(400, "This model needs data retention"), Problem.REJECTED, 1, "data retention"),
]


@pytest.mark.parametrize(("answer", "problem", "requests", "words"), FAILURES)
async def test_every_stop_reason_and_error_is_named_and_not_remembered(
    api, monkeypatch, answer, problem, requests, words
):
    monkeypatch.setattr("lemmabot.llm.model.RETRY_DELAYS", dict.fromkeys(RETRY_DELAYS, (0, 0)))
    api.otherwise(answer)
    model = api.model()
    failure = await model.ask(PROMPT)
    assert (failure.problem, len(api.requests)) == (problem, requests)
    assert words in failure.message
    assert failure.usage.calls == (requests if isinstance(answer, Says) else 0)

    api.script("hello")
    if problem == "account":  # the rest of this run does not ask again
        assert (await model.ask(PROMPT)).problem == problem
        model = api.model()
    assert (await model.ask(PROMPT)).value == "hello"


async def test_a_passing_overload_is_ridden_out(api):
    api.script(HttpError(529), Says("half", stream_error="overloaded_error"), "hello")
    assert (await api.model().ask(PROMPT)).value == "hello"


async def test_the_key_is_in_no_message_and_no_repr(api):
    api.script(HttpError(403, f"{KEY} may not use this model"))
    model = api.model()
    assert KEY not in (await model.ask(PROMPT)).message + repr(model)


async def test_the_environment_is_not_asked_for_a_key(api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    model = Model.for_run(Endpoint("wrong", api.url), MemoryCache(), PullRequestBudget())
    assert (await model.ask(PROMPT)).problem is Problem.ACCOUNT


async def test_access_is_checked_without_spending(api):
    assert await check_access(api.endpoint, [PROMPT.model]) == []
    (unknown,) = await check_access(api.endpoint, [PROMPT.model, "claude-2"])
    (refused,) = await check_access(Endpoint("wrong", api.url), [PROMPT.model, "claude-2"])
    assert "claude-2 is unknown" in unknown.message
    assert "ANTHROPIC_API_KEY" in refused.message
    assert not api.requests


def test_importing_the_package_does_not_import_the_sdk():
    program = "import sys, lemmabot.llm; sys.exit('anthropic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize(
    "mistake",
    [
        {"temperature": 0},
        {"thinking": {"type": "enabled", "budget_tokens": 1024}},
        {"tool_choice": {"type": "any"}},
        {"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "{"}]},
        {"output_config": {"format": {"schema": {"type": "object"}}}},
        {"output_config": {"format": {"schema": {"type": "integer", "minimum": 0}}}},
    ],
)
def test_the_stand_in_refuses_what_the_api_refuses(api, mistake):
    body = {"model": PROMPT.model, "max_tokens": 9, "stream": True}
    body |= {"messages": [{"role": "user", "content": "a"}], **mistake}
    headers = {"authorization": f"Bearer {KEY}", "anthropic-version": "2026-10-21"}
    request = urllib.request.Request(f"{api.url}/v1/messages", json.dumps(body).encode(), headers)
    with pytest.raises(urllib.error.HTTPError, match="400"):
        urllib.request.urlopen(request)
    assert api.mistakes.pop()
