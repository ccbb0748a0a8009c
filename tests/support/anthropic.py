"""A stand-in for Anthropic's API on loopback: the real wire format, for the real SDK.

It refuses what the API refuses, keeps the bytes of every request, and answers from a script:

    with AnthropicStandIn() as api:
        api.script("first reply", {"a": "JSON reply"}, HttpError(529), Says("", "refusal"))
        api.otherwise(lambda request: "any later reply")
        model = api.model()

Leaving the block fails the test if the client sent a malformed request, or one with no answer.
"""

import json
import select
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lemmabot.cache import MemoryCache
from lemmabot.config import PullRequestBudget
from lemmabot.llm import Endpoint, Model
from tests.support.anthropic_rules import MODELS, THINKING, text_blocks, violation

KEY = "stand-in-key"
SMALLEST_CACHED_PREFIX = 512

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Says:
    """A reply with HTTP 200. A `stop_reason` of None ends the stream early, but cleanly."""

    text: str
    stop_reason: str | None = "end_turn"
    output_tokens: int | None = None
    """Cut down to the request's max_tokens. By default, a token is four characters."""
    refusal_category: str | None = None
    stream_error: str | None = None
    """An error of this type arrives inside the stream, after the text."""
    after: threading.Event | None = None
    """The stream starts, then stalls until this is set or the client hangs up."""
    calls: tuple[tuple[str, str], ...] = ()
    """Tools that it calls: each name, with its arguments as JSON text."""


def calling(*calls):
    """A turn that calls tools, each given as its name and its arguments."""
    return Says("", "tool_use", calls=tuple((name, json.dumps(given)) for name, given in calls))


@dataclass(frozen=True)
class HttpError:
    status: int
    message: str = "Something went wrong."
    error_code: str | None = None
    retry_after: int = 0


@dataclass(frozen=True)
class Raw:
    """HTTP 200 with these bytes, as a captive portal or a broken gateway would send."""

    body: bytes


@dataclass(frozen=True)
class Disconnect:
    """The connection is closed with no response."""


@dataclass
class Received:
    raw: bytes
    hung_up: threading.Event = field(default_factory=threading.Event)
    """Set when the client left a stalled reply."""

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def model(self):
        return self.body["model"]

    @property
    def schema(self):
        return self.body.get("output_config", {}).get("format", {}).get("schema")

    @property
    def blocks(self):
        return text_blocks(self.body)

    @property
    def results(self):
        """What the tools returned for the model's last turn."""
        return [b for b in self.body["messages"][-1]["content"] if b["type"] == "tool_result"]

    @property
    def text(self):
        """All that the model reads."""
        return "\n".join(block["text"] for block in self.blocks)

    @property
    def tail(self):
        """The last block: the part that follows the cached prefix."""
        return self.blocks[-1]["text"]


class AnthropicStandIn:
    def __init__(self):
        self.requests = []
        self.mistakes = []
        self._script = deque()
        self._otherwise = None
        self._prefixes = set()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.endpoint = Endpoint(KEY, self.url)
        self.environment = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, error_type, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert error_type or not self.mistakes, self.mistakes

    def script(self, *answers):
        """Answer the next requests in order. A function is called with the request."""
        self._script.extend(answers)

    def otherwise(self, answer):
        """What to answer whenever the script is empty."""
        self._otherwise = answer

    def model(self, cache=None, budget=None, ledger=None):
        budget = budget or PullRequestBudget()
        return Model.for_run(self.endpoint, cache or MemoryCache(), budget, ledger)

    def _answer(self, path, headers, request):
        if path != "/v1/messages":
            return HttpError(404, "Not found.")
        if headers.get("authorization") != f"Bearer {KEY}":
            return HttpError(401, "Invalid API key.")
        with self._lock:
            self.requests.append(request)
            if request.model not in MODELS:
                return HttpError(404, f"model: {request.model}")
            if mistake := violation(headers, request.body):
                self.mistakes.append(mistake)
                return HttpError(400, mistake)
            answer = self._script.popleft() if self._script else self._otherwise
        if callable(answer):
            answer = answer(request)
        if answer is None:
            self.mistakes.append(f"No answer was scripted for: {request.tail[:300]}")
            return HttpError(400, "No answer was scripted.")
        if isinstance(answer, dict):
            answer = json.dumps(answer)
        return Says(answer) if isinstance(answer, str) else answer

    def _input_usage(self, request):
        """The longest marked prefix seen before is billed as read, the rest as written."""
        text, read, marked = "", 0, 0
        for block in request.blocks:
            text += block["text"]
            if "cache_control" in block and _tokens(text) >= SMALLEST_CACHED_PREFIX:
                marked = _tokens(text)
                with self._lock:
                    if (request.model, text) in self._prefixes:
                        read = marked
                    self._prefixes.add((request.model, text))
        return {
            "input_tokens": _tokens(text) - marked,
            "cache_creation_input_tokens": marked - read,
            "cache_read_input_tokens": read,
            "output_tokens": 1,
        }


def _tokens(text):
    return len(text) // 4 + 1


def _error_body(kind, message, code=None):
    details = {"details": {"error_code": code}} if code else {}
    return {"type": "error", "error": {"type": kind, "message": message, **details}}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        model = self.path.removeprefix("/v1/models/")
        if self.headers.get("authorization") != f"Bearer {KEY}":
            self._refuse(HttpError(401, "Invalid API key."))
        elif model not in MODELS:
            self._refuse(HttpError(404, f"model: {model}"))
        else:
            self._begin(200, "application/json")
            self.wfile.write(json.dumps({"type": "model", "id": model}).encode())

    def do_POST(self):
        request = Received(self.rfile.read(int(self.headers["content-length"])))
        answer = self.server.api._answer(self.path, self.headers, request)
        try:
            match answer:
                case HttpError():
                    self._refuse(answer)
                case Raw(body):
                    self._begin(200, "text/event-stream")
                    self.wfile.write(body)
                case Says():
                    self._stream(request, answer)
        except OSError:
            request.hung_up.set()

    def _begin(self, status, content_type, retry_after=0):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("request-id", f"req_{len(self.server.api.requests)}")
        # Also on streams, so that no test sleeps through a client's back-off.
        self.send_header("retry-after", str(retry_after))
        self.end_headers()

    def _refuse(self, error):
        self._begin(error.status, "application/json", error.retry_after)
        kind = ERROR_TYPES.get(error.status, "api_error")
        self.wfile.write(json.dumps(_error_body(kind, error.message, error.error_code)).encode())

    def _event(self, name, **data):
        self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode())

    def _block(self, index, start, deltas):
        self._event("content_block_start", index=index, content_block=start)
        for delta in deltas:
            self._event("content_block_delta", index=index, delta=delta)
        self._event("content_block_stop", index=index)

    def _stream(self, request, says):
        self._begin(200, "text/event-stream")
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request.model}
        usage = self.server.api._input_usage(request)
        self._event("message_start", message={**message, "content": [], "usage": usage})
        self._event("ping")
        if says.after is not None:
            self._stall(says.after)
        signature = {"type": "signature_delta", "signature": THINKING["signature"]}
        self._block(0, THINKING | {"signature": ""}, [signature])
        pieces = [says.text[start : start + 200] for start in range(0, len(says.text), 200)]
        if pieces:
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces]
            self._block(1, {"type": "text", "text": ""}, deltas)
        for index, (name, arguments) in enumerate(says.calls, start=1 + bool(pieces)):
            identity = f"toolu_{len(request.body['messages'])}_{index}"
            start = {"type": "tool_use", "id": identity, "name": name, "input": {}}
            halves = (arguments[:9], arguments[9:])
            self._block(
                index, start, [{"type": "input_json_delta", "partial_json": h} for h in halves]
            )
        if says.stream_error:
            self._event("error", **_error_body(says.stream_error, "Something went wrong."))
        elif says.stop_reason is not None:
            delta = {"stop_reason": says.stop_reason, "stop_sequence": None}
            if says.stop_reason == "refusal":
                delta["stop_details"] = {"type": "refusal", "category": says.refusal_category}
            output = min(says.output_tokens or _tokens(says.text), request.body["max_tokens"])
            self._event("message_delta", delta=delta, usage={"output_tokens": output})
            self._event("message_stop")

    def _stall(self, release):
        while not release.wait(0.02):
            # The request has been read, so the socket is readable only once it is closed.
            if self.server.api._closing.is_set() or select.select([self.connection], [], [], 0)[0]:
                raise ConnectionResetError
