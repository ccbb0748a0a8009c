"""The App itself: its identity, installations, tokens and log of deliveries."""

import time
from typing import Literal

from pydantic import Field

from lemmabot.demo.github import auth, payloads
from lemmabot.demo.github.records import Delivery, Installation, Repo, Token
from lemmabot.demo.github.wire import Refusal, Reply
from lemmabot.demo.http.rest.routing import Body, Call, route


class TokenRequest(Body):
    repository_ids: list[int] = Field(default_factory=list, max_length=500)
    permissions: dict[str, Literal["read", "write"]] = Field(default_factory=dict)


@route("GET", "/v3/app")
def get_app(call: Call) -> Reply:
    return Reply(200, payloads.app(call.app))


def _installations(call: Call) -> list[Installation]:
    app = call.app
    return [one for one in call.world.installations if one.app is app]


@route("POST", "/v3/app/installations/{id}/access_tokens")
def create_token(call: Call) -> Reply:
    installation = call.pick(_installations(call))
    if installation.suspended:
        raise auth.suspended()
    wanted = call.body(TokenRequest)
    if not all(auth.grants(installation.permissions, *item) for item in wanted.permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    token = Token(
        installation,
        _narrowed_repositories(installation, wanted),
        dict(wanted.permissions or installation.permissions),
        time.time() + auth.TOKEN_SECONDS,
    )
    text = auth.new_token_text(call.app)
    call.world.tokens[text] = token
    return Reply(201, {"token": text})


def _narrowed_repositories(installation: Installation, wanted: TokenRequest) -> list[Repo]:
    known = {repo.id: repo for repo in installation.repositories}
    if not known.keys() >= set(wanted.repository_ids):
        raise Refusal(422, "There is at least one repository that is not accessible.")
    return [known[key] for key in wanted.repository_ids or known]


def _deliveries(call: Call) -> list[Delivery]:
    app = call.app
    ours = (one for one in call.world.webhooks.deliveries if one.app is app)
    return sorted(ours, key=lambda one: one.id, reverse=True)


@route("GET", "/v3/app/hook/deliveries")
def list_deliveries(call: Call) -> Reply:
    deliveries = _deliveries(call)
    if cursor := call.request.query.get("cursor"):
        deliveries = [one for one in deliveries if one.id < int(cursor)]
    shown = deliveries[: call.page_size]
    link = call.link_to(cursor=shown[-1].id) if len(shown) < len(deliveries) else {}
    return Reply(200, [payloads.delivery(one) for one in shown], link)


@route("POST", "/v3/app/hook/deliveries/{id}/attempts")
def redeliver(call: Call) -> Reply:
    call.world.webhooks.redeliver(call.pick(_deliveries(call)))
    return Reply(202, {})
