"""Find the handler for a request, and give it the caller, the repository and a checked body."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lemmabot.demo.github import auth
from lemmabot.demo.github.records import App, Json, Pull, Record, Repo, Token
from lemmabot.demo.github.wire import Refusal, Reply, Request, not_found
from lemmabot.demo.github.world import World

Markdown = Annotated[str, Field(min_length=1, max_length=65536)]


class Body(BaseModel):
    """GitHub ignores a key that it does not know. Here it is refused, since it is a mistake."""

    model_config = ConfigDict(strict=True, extra="forbid")


BodyT = TypeVar("BodyT", bound=Body)
RecordT = TypeVar("RecordT", bound=Record)
ItemT = TypeVar("ItemT")


@dataclass(frozen=True)
class Call:
    world: World
    request: Request
    parts: dict[str, str]

    @cached_property
    def app(self) -> App:
        return auth.app_of(self.world, self.request)

    @cached_property
    def token(self) -> Token:
        return auth.token_of(self.world, self.request)

    @property
    def login(self) -> str:
        return self.token.installation.app.login

    @property
    def repo(self) -> Repo:
        return found(self.world.repositories.get(f"{self.parts['owner']}/{self.parts['repo']}"))

    @property
    def pull(self) -> Pull:
        return found(self.repo.pull(int(self.parts["number"])))

    def pick(self, records: Iterable[RecordT]) -> RecordT:
        """The record whose id is in the path."""
        return found(next((one for one in records if one.id == int(self.parts["id"])), None))

    def body(self, shape: type[BodyT]) -> BodyT:
        try:
            return shape.model_validate(self.request.json())
        except ValidationError as error:
            problems = (f"{'/'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise Refusal(422, "Invalid request.\n\n" + "\n".join(problems)) from None

    def page(
        self, items: Sequence[ItemT], render: Callable[[ItemT], Json], key: str | None = None
    ) -> Reply:
        """Thirty items unless more are asked for, a hundred at most, and a link to the rest."""
        number = int(self.request.query.get("page", 1))
        start = (number - 1) * self.page_size
        shown = [render(item) for item in items[start : start + self.page_size]]
        more = len(items) > start + self.page_size
        content = {"total_count": len(items), key: shown} if key else shown
        return Reply(200, content, self.link_to(page=number + 1) if more else {})

    @property
    def page_size(self) -> int:
        return min(int(self.request.query.get("per_page", 30)), 100)

    def link_to(self, **position: int) -> dict[str, str]:
        query = urlencode({**self.request.query, **position})
        return {"Link": f'<{self.world.url}{quote(self.request.path)}?{query}>; rel="next"'}


def found(value: ItemT | None) -> ItemT:
    if value is None:
        raise not_found()
    return value


Handler = Callable[[Call], Reply]

_routes: list[tuple[str, re.Pattern[str], str | None, Handler]] = []
_PART_PATTERNS = {"id": r"\d+", "number": r"\d+", "ref": ".+"}


def route(method: str, path: str, needs: str | None = None) -> Callable[[Handler], Handler]:
    """Register a handler. With `needs`, a permission, its path is below a repository."""
    prefix = "/api/v3/repos/{owner}/{repo}" if needs else "/api"
    pattern = re.sub(
        r"\{(\w+)\}",
        lambda part: f"(?P<{part[1]}>{_PART_PATTERNS.get(part[1], '[^/]+')})",
        prefix + path,
    )

    def register(handler: Handler) -> Handler:
        _routes.append((method, re.compile(pattern), needs, handler))
        return handler

    return register


def serve_rest(world: World, request: Request) -> Reply:
    for method, pattern, needs, handler in _routes:
        if method == request.method and (match := pattern.fullmatch(request.path)):
            call = Call(world, request, match.groupdict())
            if needs:
                auth.require(call.token, call.repo, needs)
            return handler(call)
    # Not a 404, which a client would take to mean that the thing does not exist.
    raise NotImplementedError(f"The stand-in has no route for {request.method} {request.path}")
