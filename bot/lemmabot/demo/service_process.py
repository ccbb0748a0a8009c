"""Run the real `lemmabot serve` or `lemmabot worker` as a child, on loopback.

The demo, the tests and the benchmarks all drive the service this way, so they see what an operator
sees: the command, its settings, its routes and its log.
"""

import json
import subprocess
import sys
import time
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from lemmabot.errors import LemmabotError

_LEAST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 0.25

# A proxy named in the environment cannot reach this machine's loopback.
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class ServiceProcess:
    """One service, which can be stopped, killed and started again on the same port and data.

    `environment` is the child's whole environment, so it needs PATH. Change it between starts.
    """

    def __init__(
        self, environment: Mapping[str, str], folder: Path, command: Sequence[str] = ("serve",)
    ) -> None:
        self.environment = {"LEMMABOT_DATA_DIR": str(folder / "data"), **environment}
        self.log_path = folder / "service.log"
        self.port = 0
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def webhook_url(self) -> str:
        return f"{self.url}/webhook"

    @property
    def pid(self) -> int:
        assert self._process is not None, "the service was never started"
        return self._process.pid

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, timeout: float = 120) -> Self:
        """Return once the service answers."""
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        address = ["--host", "127.0.0.1", "--port", str(self.port)]
        with self.log_path.open("ab") as log:
            earlier = len(self.events("listening"))
            self._process = subprocess.Popen(
                [sys.executable, "-m", "lemmabot", *self._command, *address],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        started = time.monotonic()
        try:
            while not (announced := self.events("listening")[earlier:]):
                self._pause(started, timeout, "start")
        except BaseException:
            self.kill()
            raise
        self.port = announced[0]["port"]
        return self

    def stop(self, timeout: float = 60) -> int | None:
        """Send SIGTERM, wait for the drain, and give the exit status."""
        if self._process is None:
            return None
        self._process.terminate()
        try:
            return self._process.wait(timeout)
        finally:
            self.kill()

    def kill(self) -> None:
        """End the service as a crash would, with no chance to clean up."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def get(self, route: str) -> str:
        with _direct.open(self.url + route, timeout=60) as response:
            return str(response.read().decode())

    def is_idle(self) -> bool:
        """Return whether no job waits or runs in the database, and start-up recovery is over."""
        return bool(json.loads(self.get("/healthz"))["idle"])

    def wait_until_idle(self, timeout: float = 300) -> None:
        started = time.monotonic()
        while not (self.is_running and self.is_idle()):
            self._pause(started, timeout, "finish its jobs")

    def log(self) -> str:
        return self.log_path.read_text(encoding="utf-8", errors="replace")

    def events(self, name: str | None = None) -> list[dict[str, Any]]:
        """The structured log records, over all starts; with a name, only those of that event."""
        finished_lines = self.log().split("\n")[:-1]
        records = [json.loads(line) for line in finished_lines if line.startswith('{"')]
        return [record for record in records if name in (None, record["event"])]

    def _pause(self, started: float, timeout: float, aim: str) -> None:
        """Sleep before the next look, and longer in a long wait, since looking costs it time."""
        waited = time.monotonic() - started
        if not self.is_running or waited > timeout:
            problem = "ran out of time" if self.is_running else "exited"
            raise LemmabotError(
                f"The service {problem} before it could {aim}. Its log ends:\n{self.log()[-4000:]}"
            )
        time.sleep(min(max(waited / 20, _LEAST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS))
