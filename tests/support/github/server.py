"""The stand-in's server with a request log, fault switches and the pages that register an App."""

import json
from dataclasses import dataclass, field
from typing import Any

from lemmabot.demo.github.wire import Reply, Request
from lemmabot.demo.http.server import Server
from lemmabot.demo.http.transport import GIT_PATH
from tests.support.github import routes  # noqa: F401
from tests.support.github.faults import Faults
from tests.support.github.registration import serve_page


@dataclass(frozen=True)
class Exchange:
    """One line of the request log. `path` leaves out the API's prefix."""

    method: str
    path: str
    query: dict[str, str]
    body: Any = field(repr=False)
    status: int
    reply: Any = field(repr=False)


class FaultyServer(Server):
    def __init__(self):
        super().__init__()
        self.faults, self.requests = Faults(), []

    def answer(self, request):
        reply = super().answer(request)
        if request.path.startswith("/api/"):
            self.requests.append(_exchange(request, reply))
        return reply

    def serve(self, request):
        is_page = not (request.path.startswith("/api/") or GIT_PATH.fullmatch(request.path))
        self.faults.trip("before", request)
        reply = serve_page(self.world, request) if is_page else super().serve(request)
        self.faults.trip("after", request)
        return reply


def _exchange(request: Request, reply: Reply) -> Exchange:
    try:
        body = json.loads(request.body)
    except ValueError:
        body = None
    path = request.path.removeprefix("/api").removeprefix("/v3")
    return Exchange(request.method, path, request.query, body, reply.status, reply.content)
