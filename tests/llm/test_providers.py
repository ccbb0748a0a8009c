"""Each cloud's real client against a loopback server, with dummy credentials."""

import base64
import json
import re
import struct
import threading
import zlib
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lemmabot.cache import MemoryCache
from lemmabot.cli.model_settings import read_endpoint
from lemmabot.config import PullRequestBudget
from lemmabot.errors import LemmabotError
from lemmabot.llm import Model, Problem, Prompt, Round, Tool, ToolResult, check_access, providers
from lemmabot.llm.prices import PRICES, family_of

KEY = "dummy-credential"
MODEL = "claude-sonnet-5-6"
BEDROCK = {
    "LEMMABOT_MODEL_PROVIDER": "bedrock",
    "AWS_REGION": "us-east-1",
    "AWS_BEARER_TOKEN_BEDROCK": KEY,
}
VERTEX = {
    "LEMMABOT_MODEL_PROVIDER": "vertex",
    "CLOUD_ML_REGION": "global",
    "ANTHROPIC_VERTEX_PROJECT_ID": "proofs",
    "CLOUDSDK_AUTH_ACCESS_TOKEN": KEY,
}
FOUNDRY = {"LEMMABOT_MODEL_PROVIDER": "foundry", "ANTHROPIC_FOUNDRY_API_KEY": KEY}
# The settings, the variable that takes the address, the path of a request, and the price factor.
CLOUDS = {
    "mantle": (BEDROCK, "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "/v1/messages", 1.1),
    "invoke": (
        BEDROCK,
        "ANTHROPIC_BEDROCK_BASE_URL",
        f"/model/global.anthropic.{MODEL}/invoke-with-response-stream",
        1,
    ),
    "vertex": (
        VERTEX,
        "ANTHROPIC_VERTEX_BASE_URL",
        f"/projects/proofs/locations/global/publishers/anthropic/models/{MODEL}:streamRawPredict",
        1,
    ),
    "foundry": (FOUNDRY, "ANTHROPIC_FOUNDRY_BASE_URL", "/v1/messages", 1),
}
MESSAGE = {"id": "m", "type": "message", "role": "assistant", "model": MODEL, "content": []}
EVENTS = [
    {
        "type": "message_start",
        "message": MESSAGE | {"usage": {"input_tokens": 1000, "output_tokens": 1}},
    },
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Proved."}},
    {"type": "content_block_stop", "index": 0},
    {
        "type": "message_delta",
        "delta": {"stop_reason": "end_turn"},
        "usage": {"output_tokens": 100},
    },
    {"type": "message_stop"},
]
CALL = {"type": "tool_use", "id": "toolu_1", "name": "show", "input": {}}
TOOL_EVENTS = [
    EVENTS[0],
    EVENTS[1] | {"content_block": CALL},
    EVENTS[2] | {"delta": {"type": "input_json_delta", "partial_json": '{"name": "Sum"}'}},
    EVENTS[3],
    EVENTS[4] | {"delta": {"stop_reason": "tool_use"}},
    EVENTS[5],
]


def aws_frame(headers, payload):
    packed = b"".join(
        struct.pack("B", len(name))
        + name.encode()
        + struct.pack("!BH", 7, len(value))
        + value.encode()
        for name, value in headers.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack("!II", 16 + len(packed) + len(body), len(packed))
    frame = prelude + struct.pack("!I", zlib.crc32(prelude)) + packed + body
    return frame + struct.pack("!I", zlib.crc32(frame))


class Cloud(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append((self.path, body))
        reply = TOOL_EVENTS if "tools" in body and len(body["messages"]) == 1 else EVENTS
        trouble = self.server.troubles.pop(0) if self.server.troubles else None
        if KEY not in (self.headers["x-api-key"], self.headers.get("authorization", "")[7:]):
            trouble = 401
        elif re.fullmatch(r"/model/(?!anthropic\.).*/count-tokens", self.path):
            trouble = 400  # Bedrock counts for no inference profile
        if isinstance(trouble, int):
            self._reply(trouble, "application/json", b'{"message": "A policy forbids this."}')
        elif "count" in self.path:
            self._reply(200, "application/json", b'{"input_tokens": 9, "inputTokens": 9}')
        elif trouble:
            headers = {":message-type": "exception", ":exception-type": trouble}
            self._reply(
                200, "application/vnd.amazon.eventstream", aws_frame(headers, {"message": "Wait."})
            )
        elif "invoke" in self.path:
            chunks = ({"bytes": base64.b64encode(json.dumps(e).encode()).decode()} for e in reply)
            headers = {":message-type": "event", ":event-type": "chunk"}
            frames = b"".join(aws_frame(headers, chunk) for chunk in chunks)
            self._reply(200, "application/vnd.amazon.eventstream", frames)
        else:
            events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in reply)
            self._reply(200, "text/event-stream", "".join(events).encode())

    def _reply(self, status, content_type, body):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("retry-after", "0")
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def cloud(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Cloud)
    server.requests, server.troubles = [], []

    def choose(name, **changes):
        settings, address, _, _ = CLOUDS[name]
        loopback = {address: f"http://127.0.0.1:{server.server_port}"}
        for variable, value in (settings | loopback | changes).items():
            monkeypatch.setenv(variable, value)
        return Model.for_run(read_endpoint(), MemoryCache(), PullRequestBudget())

    server.choose = choose
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def prompt(text="Prove it."):
    return Prompt(MODEL, "You write Dafny.", text)


@pytest.mark.parametrize("name", CLOUDS)
async def test_a_request_takes_the_provider_s_path_and_price(cloud, name):
    model = cloud.choose(name)

    reply = await model.ask(prompt())

    assert reply.value == "Proved."
    ((path, body),) = cloud.requests
    assert path == CLOUDS[name][2]
    assert body.get("model") == {"mantle": f"anthropic.{MODEL}", "foundry": MODEL}.get(name)
    assert reply.usage.cost_usd == pytest.approx(0.003 * CLOUDS[name][3])
    assert await check_access(model.endpoint, [MODEL]) == []


@pytest.mark.parametrize("name", CLOUDS)
async def test_a_tool_is_called_and_answered_on_every_provider(cloud, name):
    model = cloud.choose(name)
    opening = replace(prompt(), tools=(Tool("show", "Read it.", {"type": "object"}),))

    turn = (await model.take_turn(opening)).value
    told = Round(turn, (ToolResult(turn.calls[0].id, "function Sum"),), "Go on.")
    last = await model.take_turn(replace(opening, history=(told,)))

    assert (last.value.text, last.value.calls) == ("Proved.", [])
    _, said, answered = cloud.requests[1][1]["messages"]
    assert said["content"] == [CALL | {"input": {"name": "Sum"}}]
    assert answered["content"][0]["tool_use_id"] == CALL["id"]


@pytest.mark.parametrize("name", CLOUDS)
async def test_a_refused_key_names_its_variable_and_is_not_sent_again(cloud, name):
    variable = next(variable for variable, value in CLOUDS[name][0].items() if value == KEY)
    model = cloud.choose(name, **{variable: "another-dummy"})

    first, second = [await model.ask(prompt(text)) for text in ("One.", "Two.")]

    assert (first.problem, second.message) == (Problem.ACCOUNT, first.message)
    assert variable in first.message
    assert len(cloud.requests) == 1


@pytest.mark.parametrize(
    ("name", "troubles"), [("invoke", ["throttlingException"]), ("mantle", [529] * 5)]
)
async def test_throttling_and_overload_are_waited_out(cloud, name, troubles):
    cloud.troubles += troubles

    assert (await cloud.choose(name).ask(prompt())).value == "Proved."


async def test_a_policy_against_structured_output_gets_a_plain_request(cloud):
    cloud.troubles.append(400)

    assert (await cloud.choose("vertex").ask(prompt())).value == "Proved."
    assert ["output_config" in body for _, body in cloud.requests] == [True, False]


async def test_a_missing_extra_is_named(cloud, monkeypatch):
    monkeypatch.setattr(providers, "find_spec", lambda _: None)

    failure = await cloud.choose("invoke").ask(prompt())

    assert "lemmabot[bedrock]" in failure.message
    assert cloud.requests == []


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("mantle", "AWS_REGION"),
        ("vertex", "CLOUD_ML_REGION"),
        ("vertex", "ANTHROPIC_VERTEX_PROJECT_ID"),
        ("foundry", "ANTHROPIC_FOUNDRY_API_KEY"),
    ],
)
def test_a_missing_setting_is_named(cloud, name, variable):
    with pytest.raises(LemmabotError, match=f"{variable} is not set. Set it to"):
        cloud.choose(name, **{variable: ""})


@pytest.mark.parametrize(
    "model",
    [
        "global.anthropic.claude-haiku-4-5-20251001-v1:0",
        "us-gov.anthropic.claude-haiku-4-5-20251001-v1:0",
        "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-haiku-4-5-20251001-v1:0",
        "claude-haiku-4-5@20251001",
    ],
)
def test_a_platform_s_id_is_priced_as_its_model(model):
    assert PRICES[family_of(model)] == PRICES["claude-haiku-4-5"]


@pytest.mark.parametrize(
    ("model", "problems"),
    [
        ("us.anthropic.claude-sonnet-4-6", []),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-6-v1", []),
        ("arn:aws:bedrock:us-east-1:1:application-inference-profile/a1", [Problem.UNCONFIRMED]),
    ],
)
async def test_an_inference_profile_is_not_taken_for_a_wrong_model(cloud, model, problems):
    failures = await check_access(cloud.choose("invoke").endpoint, [model])

    assert [failure.problem for failure in failures] == problems


@pytest.mark.parametrize(
    ("model", "is_older"),
    [
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", True),
        ("us.anthropic.claude-sonnet-4-6", True),
        (f"global.anthropic.{MODEL}", False),
    ],
)
async def test_bedrock_s_older_models_get_the_api_version_that_they_know(cloud, model, is_older):
    await cloud.choose("invoke").ask(Prompt(model, "You write Dafny.", "Prove it."))

    ((_, body),) = cloud.requests
    assert (body["anthropic_version"] == "bedrock-2023-05-31") is is_older


@pytest.mark.parametrize(
    "model", ["claude-opus-4-5-20251101", "claude-opus-4-6", "claude-opus-4-7"]
)
def test_an_older_opus_is_not_booked_at_the_unlisted_rate(model):
    assert PRICES[family_of(model)] == PRICES["claude-opus-4-8"]
