"""The one-off page on loopback that sends a person to GitHub, and takes them back with a code.

Every request must carry the random `state`, which only the terminal and GitHub have seen. So no
other page in the browser, and no other user of the machine, can plant an App of their own.
"""

import asyncio
import hmac
import json
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from lemmabot.errors import LemmabotError
from lemmabot.github.checks.runs import CheckName
from lemmabot.github.setup.manifest import Application, Registration, redeem
from lemmabot.resources import render

CODE_SECONDS = 3600

_HEADERS = {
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


class SetupPage:
    """`save` stores the credentials, and may raise LemmabotError; a reload then tries it again."""

    def __init__(
        self,
        application: Application,
        port: int,
        save: Callable[[Registration], None],
        settings_file: str,
    ) -> None:
        try:
            self._listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise LemmabotError(
                f"Port {port} cannot be used: {error.strerror}. Choose another with --port."
            ) from None
        self._application, self._save, self._settings_file = application, save, settings_file
        self._state = secrets.token_urlsafe(24)
        self._origin = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._registration: Registration | None = None
        self._is_saved = False
        self.url = f"{self._origin}/?state={self._state}"
        app = Starlette(routes=[Route("/", self._answer), Route("/registered", self._answer)])
        # No request is logged, since its address holds the code.
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off")
        self._server = uvicorn.Server(config)

    def serve(self) -> Registration:
        """Return once the credentials are saved and the browser has its last page."""
        with self._listener, suppress(TimeoutError):
            asyncio.run(asyncio.wait_for(self._server.serve([self._listener]), CODE_SECONDS))
        if self._registration is None or not self._is_saved:
            raise LemmabotError(
                "Set-up was not finished within GitHub's limit of an hour. If the App was "
                "created, delete it in GitHub's settings. Then run `lemmabot setup` again."
            )
        return self._registration

    async def _answer(self, request: Request) -> Response:
        """Answer one request. It never awaits, so two requests cannot redeem one code."""
        query = request.query_params
        if not hmac.compare_digest(query.get("state", "").encode(), self._state.encode()):
            problem = "This link is not from this run of lemmabot setup."
            return _page("problem", 403, problem=problem, advice="Open the link that it printed.")
        if request.url.path == "/registered":
            return self._finish(query.get("code", ""))
        manifest = self._application.manifest(f"{self._origin}/registered")
        return _page(
            "start",
            application=self._application,
            manifest=manifest,
            manifest_json=json.dumps(manifest),
            form_url=self._application.form_url(self._state),
            settings_file=self._settings_file,
        )

    def _finish(self, code: str) -> Response:
        try:
            self._registration = self._registration or redeem(self._application.urls, code)
            if not self._is_saved:
                self._save(self._registration)
        except LemmabotError as error:
            advice = "Reload this page to try again."
            return _page("problem", 502, problem=str(error), advice=advice)
        self._is_saved = self._server.should_exit = True
        name, steps = self._registration.name, next_steps(self._registration, self._settings_file)
        return _page("done", name=name, steps=steps, settings_file=self._settings_file)


def _page(template: str, status: int = 200, **values: object) -> Response:
    html = render(f"setup/{template}.html.j2", **values)
    return HTMLResponse(html.encode(errors="replace"), status, _HEADERS)
