"""Talk to GitHub's API with our own tokens, retries and waits.

GitHub's SDKs repeat writes, and their models reject real replies, so this uses plain HTTP. A write
can be stored although its reply is an error: a caller whose write must not happen twice passes
`stored`, which looks for it before each new try.
"""

import asyncio
import logging
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from typing import Any
from urllib.parse import quote

import httpx

from lemmabot import __version__
from lemmabot.errors import LemmabotError
from lemmabot.github.api.app import App, Identity, InstallationToken
from lemmabot.github.api.webhooks import Json, Repository
from lemmabot.text import printable

HEADERS = {
    "Accept": "application/vnd.github+json",
    "Cache-Control": "no-cache",
    "User-Agent": f"lemmabot/{__version__}",
    "X-GitHub-Api-Version": "2022-11-28",
}
PATIENCE_SECONDS = 90
BACKOFF_SECONDS = (0.25, 1.0, 3.0)
TOKEN_RENEWAL_SECONDS = 45 * 60
REPLICATION_LAG_SECONDS = 5

Lookup = Callable[[], Awaitable[Any | None]]
log = logging.getLogger(__name__)


class Refused(LemmabotError):
    """GitHub understood, and said no. Asking again will not help."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"GitHub refused a request ({status}): {reason}")
        self.status = status
        self.reason = reason


class AccessLost(LemmabotError):
    """The App is suspended, uninstalled or no longer given this repository."""


class TryLater(LemmabotError):
    """GitHub is down, limits our rate or refuses our key, for longer than a step should wait."""

    def __init__(self, seconds: float, cause: str) -> None:
        super().__init__(f"{cause} Try again in {seconds:.0f} seconds.")
        self.seconds = seconds


class Client:
    """Acts as the App itself or, given a repository, as its installation there."""

    def __init__(self, http: httpx.AsyncClient, app: App, repository: Repository | None) -> None:
        self.app = app
        self._http = http
        self._repository = repository
        self._root = app.urls.api
        if repository:
            self._root += f"/repos/{quote(repository.full_name)}"

    @property
    def repository(self) -> Repository:
        assert self._repository is not None, "this client acts as the App itself"
        return self._repository

    @property
    def web_url(self) -> str:
        """The address of the repository's page."""
        return f"{self.app.urls.web}/{quote(self.repository.full_name)}"

    async def identity(self) -> Identity:
        """Return the App's ID and login. Operators name the App, so GitHub is asked, once."""
        if self.app.identity is None:
            reply = await self._as_app().get("/app")
            self.app.identity = Identity(reply["id"], reply["slug"])
        return self.app.identity

    async def git_token(self) -> str:
        """A new or recent token that can only read this repository's contents."""
        return (await self._token(read_only=True)).value

    def forget_tokens(self) -> None:
        for read_only in (False, True):
            self.app.tokens.pop(self._token_key(read_only), None)

    async def get(self, path: str, **query: str | int) -> Any:
        return await self._exchange("GET", self._url(path, query), None, None, _json)

    async def write(self, method: str, path: str, body: Json, stored: Lookup | None = None) -> Any:
        return await self._exchange(method, self._root + path, body, stored, _json)

    async def pages(self, path: str, **query: str | int) -> AsyncIterator[Any]:
        url: str | None = self._url(path, {"per_page": 100, **query})
        while url:
            reply: httpx.Response = await self._exchange("GET", url, None, None, lambda r: r)
            yield reply.json()
            following = reply.links.get("next")
            url = self._on_our_server(following["url"]) if following else None

    async def every(self, path: str, field: str | None = None, **query: str | int) -> list[Json]:
        pages = [page async for page in self.pages(path, **query)]
        return [item for page in pages for item in (page[field] if field else page)]

    async def graphql(self, query: str, variables: Json, stored: Lookup | None = None) -> Any:
        body = {"query": query, "variables": variables}
        return await self._exchange("POST", self.app.urls.graphql, body, stored, _graphql_data)

    async def _exchange(
        self,
        method: str,
        url: str,
        body: Json | None,
        stored: Lookup | None,
        read: Callable[[httpx.Response], Any],
    ) -> Any:
        backoff, waited = iter(BACKOFF_SECONDS), 0.0
        doubts = iter(BACKOFF_SECONDS[:2])
        while True:
            reply = await self._send(method, url, body)
            if reply is not None and (wait := _rate_limit_wait(reply)) is not None:
                waited += wait
                if waited > PATIENCE_SECONDS:
                    raise TryLater(wait, "GitHub's rate limit is reached.")
                log.warning("GitHub's rate limit is reached; waiting %.0f seconds", wait)
                await asyncio.sleep(wait)
            elif reply is None or reply.is_server_error or reply.status_code == 408:
                pause = next(backoff, None)
                await asyncio.sleep(pause or 0)
                if stored and (found := await stored()) is not None:
                    return found
                if pause is None:
                    raise TryLater(5, f"GitHub does not answer {method} {httpx.URL(url).path}.")
            elif reply.is_success:
                return read(reply)
            elif self._token_may_be_at_fault(reply) and (pause := next(backoff, None)):
                # A new token is waited for, as its successor would be just as new.
                if not self._token_is_new() or pause == BACKOFF_SECONDS[-1]:
                    self.forget_tokens()
                await asyncio.sleep(pause)
            elif reply.status_code == 404 and (pause := next(doubts, None)):
                await asyncio.sleep(pause)  # what is new may not have reached every server yet
            elif reply.status_code == 401 or _reason(reply) == "Integration not found":
                # An event must outlive a key that the operator has yet to put right.
                raise TryLater(
                    60, f"GitHub does not accept the App's ID and key: {_reason(reply)}."
                )
            else:
                raise Refused(reply.status_code, _reason(reply))

    async def _send(self, method: str, url: str, body: Json | None) -> httpx.Response | None:
        """The reply, whatever its status, or None if there was none."""
        credential = (await self._token()).value if self._repository else self.app.jwt()
        headers = {"Authorization": f"Bearer {credential}"}
        # A renamed repository redirects. Left to httpx, a 301 turns a write into a read.
        for _ in range(3):
            try:
                reply = await self._http.request(method, url, json=_sendable(body), headers=headers)
            except (httpx.HTTPError, OSError) as error:
                log.warning("No reply from GitHub: %s", type(error).__name__)
                return None
            if not reply.has_redirect_location:
                break
            url = self._on_our_server(str(reply.url.join(reply.headers["location"])))
        return reply

    def _token_may_be_at_fault(self, reply: httpx.Response) -> bool:
        if self._repository is None:
            return False
        unknown_scope = reply.status_code == 403 and "not accessible" in _reason(reply)
        return reply.status_code == 401 or (unknown_scope and self._token_is_new())

    def _token_is_new(self) -> bool:
        """Return whether the token is so new that some of GitHub's servers may not know it."""
        token = self.app.tokens.get(self._token_key(read_only=False))
        return token is not None and token.age < REPLICATION_LAG_SECONDS

    async def _token(self, read_only: bool = False) -> InstallationToken:
        key = installation, repository_id, _ = self._token_key(read_only)
        token = self.app.tokens.get(key)
        if token and token.age < TOKEN_RENEWAL_SECONDS:
            return token
        wanted: Json = {"repository_ids": [repository_id]}
        if read_only:
            wanted["permissions"] = {"contents": "read"}
        path = f"/app/installations/{installation}/access_tokens"
        try:
            reply = await self._as_app().write("POST", path, wanted)
        except Refused as refusal:
            raise AccessLost(f"Installation {installation} gives no token: {refusal}") from None
        fresh = {k: t for k, t in self.app.tokens.items() if t.age < TOKEN_RENEWAL_SECONDS}
        self.app.tokens = {**fresh, key: InstallationToken(reply["token"], time.monotonic())}
        return self.app.tokens[key]

    def _token_key(self, read_only: bool) -> tuple[int, int, bool]:
        return self.repository.installation, self.repository.id, read_only

    def _as_app(self) -> "Client":
        return Client(self._http, self.app, None)

    def _url(self, path: str, query: dict[str, str | int]) -> str:
        return str(httpx.URL(self._root + path, params=query or None))

    def _on_our_server(self, url: str) -> str:
        if not url.startswith(self.app.urls.api + "/"):
            raise Refused(301, "it points to another server, which must not get our token")
        return url


@asynccontextmanager
async def connect(app: App, repository: Repository | None = None) -> AsyncIterator[Client]:
    async with httpx.AsyncClient(headers=HEADERS, timeout=30, verify=_certificates()) as http:
        yield Client(http, app, repository)


@contextmanager
def unless_refused(consequence: str) -> Iterator[None]:
    """Carry on if GitHub refuses a request of this block, and log the consequence."""
    try:
        yield
    except Refused as refusal:
        log.warning("%s: %s", consequence, refusal)


@cache
def _certificates() -> ssl.SSLContext:
    # Loading them blocks the event loop for tens of milliseconds, so it is done once.
    return httpx.create_ssl_context()


def _rate_limit_wait(reply: httpx.Response) -> float | None:
    spent = reply.headers.get("x-ratelimit-remaining") == "0"
    if reply.is_success:
        # GraphQL reports its limit with a 200.
        if not (spent and b'"RATE_LIMIT' in reply.content and b'"errors"' in reply.content):
            return None
    elif reply.status_code == 422:
        return 60 if "submitted too quickly" in _reason(reply) else None
    elif reply.status_code not in (403, 429):
        return None
    if (seconds := reply.headers.get("retry-after", "")).isdecimal():
        return max(1, int(seconds))
    if spent and (reset := reply.headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(1, int(reset) - time.time() + 1)
    named = any(words in _reason(reply) for words in ("rate limit", "submitted too quickly"))
    return 60 if named or spent or reply.status_code == 429 else None


def _reason(reply: httpx.Response) -> str:
    try:
        content = reply.json()
        # Entries are strings on some endpoints and objects on others.
        details = [e if isinstance(e, str) else e.get("message") for e in content.get("errors", ())]
        return "; ".join(filter(None, [content.get("message"), *details]))[:500]
    except (ValueError, AttributeError, TypeError):
        return reply.reason_phrase


def _json(reply: httpx.Response) -> Any:
    return reply.json() if reply.content else None


def _graphql_data(reply: httpx.Response) -> Any:
    content = reply.json()
    if content.get("errors"):
        raise Refused(422, _reason(reply))
    return content["data"]


def _sendable(value: Any) -> Any:
    """Replace the lone surrogates that stand for a file's stray bytes. JSON cannot carry them."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {key: _sendable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_sendable(item) for item in value]
    return value
