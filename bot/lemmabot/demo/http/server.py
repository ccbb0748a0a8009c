"""The HTTP side: read a request, serve it, and write the reply."""

import json
import socketserver
import sys
import traceback
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from lemmabot.demo.github.wire import Refusal, Reply, Request, not_found
from lemmabot.demo.github.world import World
from lemmabot.demo.http.rest import serve_rest
from lemmabot.demo.http.transport import GIT_PATH, serve_git

API_VERSIONS = ("2022-11-28", "2026-03-10")


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128
    world: World

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.crashes: list[str] = []

    def answer(self, request: Request) -> Reply:
        try:
            return self.serve(request)
        except Refusal as refusal:
            return refusal.reply
        except Exception:
            # A client retries a 500, which would hide the stand-in's own bug.
            self.crashes.append(traceback.format_exc())
            return Refusal(500, "The stand-in crashed").reply

    def serve(self, request: Request) -> Reply:
        if request.path.startswith("/api/"):
            return _serve_api(self.world, request)
        if git := GIT_PATH.fullmatch(request.path):
            return serve_git(self.world, request, git[1], git[2])
        raise not_found()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A cancelled or killed client hangs up in the middle of a request.
        if not isinstance(sys.exception(), ConnectionError):
            self.crashes.append(traceback.format_exc())


def _serve_api(world: World, request: Request) -> Reply:
    if not request.headers.get("user-agent"):
        raise Refusal(403, "Please make sure your request has a User-Agent header")
    version = request.headers.get("x-github-api-version", API_VERSIONS[0])
    if version not in API_VERSIONS:
        raise Refusal(400, f"The version {version} is not a supported version.")
    with world.lock:
        return serve_rest(world, request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def _respond(self) -> None:
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = dict(parse_qsl(url.query))
        reply = self.server.answer(
            Request(self.command, unquote(url.path), query, headers, self._read_body())
        )
        content = reply.content
        if not isinstance(content, bytes):
            content = b"" if content is None else json.dumps(content).encode()
        self.send_response(reply.status)
        defaults = {"Content-Type": "application/json; charset=utf-8"}
        for name, value in (defaults | reply.headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = _respond  # noqa: N815

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
        """Say nothing: the terminal belongs to the demo."""
