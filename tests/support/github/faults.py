"""Switches that make the stand-in fail, stall or race the way GitHub sometimes does.

A switch names requests by a method and a regular expression that is searched for in the path. The
method "GRAPHQL" searches the query's text instead. `times=None` means until `clear()`.
"""

import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from lemmabot.demo.github.wire import Refusal, Reply, Request

Moment = Literal["before", "after"]


@dataclass
class _Switch:
    moment: Moment
    method: str
    pattern: str
    effect: Callable[[], object]  # raises a Refusal to replace the reply
    times: int | None

    def matches(self, request: Request) -> bool:
        if self.method == "GRAPHQL":
            text = request.body.decode(errors="replace")
            return request.path.endswith("/graphql") and bool(re.search(self.pattern, text))
        return self.method in (request.method, "*") and bool(re.search(self.pattern, request.path))


@dataclass(frozen=True)
class Hold:
    arrived: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def reached(self, timeout: float = 120) -> None:
        """Wait until a request is being held."""
        if not self.arrived.wait(timeout):
            raise TimeoutError("The request that was to be held never came.")

    def release(self) -> None:
        self.released.set()


class Faults:
    def __init__(self) -> None:
        self._switches: list[_Switch] = []
        self._lock = threading.Lock()

    def clear(self) -> None:
        with self._lock:
            self._switches.clear()

    def before(
        self, method: str, path: str, action: Callable[[], object], times: int | None = 1
    ) -> None:
        """Do something, such as a person's push, just before the request is served."""
        self._switches.append(_Switch("before", method, path, action, times))

    def after(
        self, method: str, path: str, action: Callable[[], object], times: int | None = 1
    ) -> None:
        """Do something once the request has been served, and before its reply is sent."""
        self._switches.append(_Switch("after", method, path, action, times))

    def refuse(
        self,
        method: str,
        path: str,
        status: int,
        message: str = "Refused by a fault switch",
        times: int | None = 1,
    ) -> None:
        self.before(method, path, _raising(Refusal(status, message)), times)

    def lose_reply(self, method: str, path: str, times: int | None = 1) -> None:
        """Store the write, and answer 502 all the same."""
        self.after(method, path, _raising(Refusal(502, "Server Error")), times)

    @contextmanager
    def hold(self, method: str, path: str, moment: Moment = "before") -> Iterator[Hold]:
        """Keep the next such request waiting until the block ends."""
        hold = Hold()

        def wait() -> None:
            hold.arrived.set()
            hold.released.wait()

        self._switches.append(_Switch(moment, method, path, wait, times=1))
        try:
            yield hold
        finally:
            hold.release()

    def rate_limit(
        self, kind: Literal["primary", "secondary"], seconds: int = 1, status: int = 403
    ) -> None:
        """Refuse every repository request for `seconds`, counted from the first."""
        ends: list[float] = []

        def refuse_until_the_end() -> None:
            if not ends:
                ends.append(time.time() + seconds)
            if time.time() < ends[0]:
                raise _rate_refusal(kind, status, ends[0])

        self.before("*", "^/api/(v3/repos/|graphql)", refuse_until_the_end, times=None)

    def refuse_workflow_writes(self) -> None:
        """Refuse to create or move refs, as when one would bring in an old workflow file."""
        message = (
            "refusing to allow a GitHub App to create or update workflow "
            "`.github/workflows/ci.yml` without `workflows` permission"
        )
        for method in ("POST", "PATCH"):
            self.refuse(method, "/git/refs", 403, message, times=None)
        self.refuse_ref_updates(message)

    def refuse_ref_updates(self, message: str) -> None:
        """Refuse the GraphQL mutation that moves branches."""
        refused = Refusal(200, message)
        refused.reply = Reply(
            200, {"data": None, "errors": [{"type": "FORBIDDEN", "message": message}]}
        )
        self.before("GRAPHQL", "updateRefs", _raising(refused), times=None)

    def trip(self, moment: Moment, request: Request) -> None:
        for switch in list(self._switches):
            if switch.moment == moment and switch.matches(request) and self._use(switch):
                switch.effect()

    def _use(self, switch: _Switch) -> bool:
        with self._lock:
            if switch.times is None:
                return True
            switch.times -= 1
            return switch.times >= 0


def _raising(refusal: Refusal) -> Callable[[], None]:
    def effect() -> None:
        raise refusal

    return effect


def _rate_refusal(kind: str, status: int, ends: float) -> Refusal:
    if kind == "primary":
        headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(math.ceil(ends))}
        return Refusal(status, "API rate limit exceeded for installation ID", headers=headers)
    headers = {"retry-after": str(math.ceil(ends - time.time()))}
    return Refusal(status, "You have exceeded a secondary rate limit.", headers=headers)
