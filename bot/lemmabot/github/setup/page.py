"""The one-off page on loopback that sends a person to GitHub, and takes them back with a code.

Every request must carry the random `state`, which only the terminal and GitHub have seen. So no
other page in the browser, and no other user of the machine, can plant an App of their own.
"""

import hmac
import json
import queue
import secrets
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from lemmabot.errors import LemmabotError
from lemmabot.github.checks.runs import CheckName
from lemmabot.github.setup.manifest import Application, Registration, redeem
from lemmabot.resources import render

CODE_SECONDS = 3600

_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "X-Frame-Options": "DENY",
}


def next_steps(registration: Registration, settings_file: str) -> list[tuple[str, str]]:
    """Each step as a sentence, and the command or link that goes with it."""
    secret = (
        f"GitHub made no webhook secret. Copy LEMMABOT_WEBHOOK_SECRET from {settings_file} into "
        "the App's settings, which its page links to:",
        registration.page_url,
    )
    return [
        *([secret] if registration.secret_is_ours else []),
        ("Start the service:", f"lemmabot serve --env-file {settings_file}"),
        ("Install the App on your repositories:", registration.install_url),
        (
            "Open a pull request, since GitHub lists a check only once it has run. Then, in the "
            "repository's Settings > Rules, turn on “Require status checks to pass” and add this "
            f"one, with {registration.name} as its source:",
            CheckName.PROOFS.value,
        ),
    ]


class SetupPage(socketserver.ThreadingTCPServer):
    """`save` stores the credentials, and may raise LemmabotError; a reload then tries it again."""

    daemon_threads = True
    allow_reuse_address = True

    def __init__(
        self,
        application: Application,
        port: int,
        save: Callable[[Registration], None],
        settings_file: str,
    ) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise LemmabotError(
                f"Port {port} cannot be used: {error.strerror}. Choose another with --port."
            ) from None
        self._application, self._save, self._settings_file = application, save, settings_file
        self._state = secrets.token_urlsafe(24)
        self._origin = f"http://127.0.0.1:{self.server_address[1]}"
        self._registration: Registration | None = None
        self._is_saved = False
        self._one_at_a_time = threading.Lock()
        self._finished: queue.SimpleQueue[Registration] = queue.SimpleQueue()
        self.url = f"{self._origin}/?state={self._state}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def wait(self) -> Registration:
        """Return once the credentials are saved and the browser has its last page."""
        try:
            return self._finished.get(timeout=CODE_SECONDS)
        except queue.Empty:
            raise LemmabotError(
                "Set-up was not finished within GitHub's limit of an hour. If the App was "
                "created, delete it in GitHub's settings. Then run `lemmabot setup` again."
            ) from None

    def answer(self, target: str, send: Callable[[int, str], None]) -> None:
        url = urlsplit(target)
        query = dict(parse_qsl(url.query))
        if not hmac.compare_digest(query.get("state", "").encode(), self._state.encode()):
            problem = "This link is not from this run of lemmabot setup."
            send(403, _problem_page(problem, "Open the link that it printed."))
        elif url.path == "/registered":
            with self._one_at_a_time:
                self._finish(query.get("code", ""), send)
        else:
            send(200, self._start_page())

    def _start_page(self) -> str:
        manifest = self._application.manifest(f"{self._origin}/registered")
        return render(
            "setup/start.html.j2",
            application=self._application,
            manifest=manifest,
            manifest_json=json.dumps(manifest),
            form_url=self._application.form_url(self._state),
            settings_file=self._settings_file,
        )

    def _finish(self, code: str, send: Callable[[int, str], None]) -> None:
        try:
            self._registration = self._registration or redeem(self._application.urls, code)
            if not self._is_saved:
                self._save(self._registration)
                self._is_saved = True
        except LemmabotError as error:
            send(502, _problem_page(str(error), "Reload this page to try again."))
            return
        steps = next_steps(self._registration, self._settings_file)
        values = {"name": self._registration.name, "settings_file": self._settings_file}
        send(200, render("setup/done.html.j2", steps=steps, **values))
        self._finished.put(self._registration)


def _problem_page(problem: str, advice: str) -> str:
    return render("setup/problem.html.j2", problem=problem, advice=advice)


class _Handler(BaseHTTPRequestHandler):
    server: SetupPage

    def do_GET(self) -> None:
        self.server.answer(self.path, self._send)

    def _send(self, status: int, page: str) -> None:
        with suppress(ConnectionError):  # the tab was closed; the terminal says the same
            self.send_response(status)
            for name, value in _HEADERS.items():
                self.send_header(name, value)
            content = page.encode(errors="replace")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
        """Say nothing: a request's address holds the code."""
