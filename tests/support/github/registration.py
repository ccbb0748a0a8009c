"""The pages of GitHub's manifest flow: a form arrives, a person confirms, the browser goes back."""

import secrets
from html import escape
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lemmabot.demo.github import payloads
from lemmabot.demo.github.records import App
from lemmabot.demo.github.wire import Reply, Request, not_found
from lemmabot.demo.github.world import World
from lemmabot.demo.http.rest.routing import Call, found, route

SIGNED_IN = "maintainer"
MAX_NAME_LENGTH = 34
_codes: dict[str, App] = {}

_PERMISSION_OF_EVENT = {
    "check_run": "checks",
    "check_suite": "checks",
    "issue_comment": "issues",
    "merge_group": "merge_queues",
    "pull_request": "pull_requests",
    "pull_request_review_comment": "pull_requests",
    "push": "contents",
}


class Hook(BaseModel):
    url: str
    active: bool = True


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str
    name: str = ""
    description: str = ""
    public: bool = False
    hook_attributes: Hook
    redirect_url: str
    setup_url: str = ""
    default_events: list[str] = Field(default_factory=list)
    default_permissions: dict[str, str] = Field(default_factory=dict)


def serve_page(world: World, request: Request) -> Reply:
    match request.method, request.path.strip("/").split("/"):
        case "POST", ["settings", "apps", "new"]:
            return _register(world, request, SIGNED_IN)
        case "POST", ["organizations", organization, "settings", "apps", "new"]:
            return _register(world, request, organization)
        case "GET", ["github-apps", slug, "installations", "new"]:
            if any(app.slug == slug for app in world.apps):
                return _page(200, f"<h1>Install {escape(slug)}</h1>")
    raise not_found()


def _register(world: World, request: Request, owner: str) -> Reply:
    form = dict(parse_qsl(request.body.decode()))
    try:
        manifest = Manifest.model_validate_json(form.get("manifest", ""))
    except ValidationError as error:
        return _invalid(str(error))
    if problem := _problem_with(manifest):
        return _invalid(problem)
    name = form.get("name")
    if name is None:
        return _confirmation(owner, form["manifest"], manifest.name)
    access = manifest.default_permissions, manifest.default_events
    app = App(name, *access, owner, manifest.hook_attributes.url)
    if len(name) > MAX_NAME_LENGTH or any(app.slug == other.slug for other in world.apps):
        return _confirmation(owner, form["manifest"], name, "Name is too long or already taken")
    code = secrets.token_hex(20)
    with world.lock:
        world.apps.append(app)
        _codes[code] = app
    query = urlencode({"code": code, "state": request.query.get("state", "")})
    return Reply(302, b"", {"Location": f"{manifest.redirect_url}?{query}"})


def _problem_with(manifest: Manifest) -> str | None:
    if urlsplit(manifest.hook_attributes.url).hostname in (None, "localhost", "127.0.0.1", "::1"):
        return "Hook url is not supported because it isn't reachable over the public Internet"
    for event in manifest.default_events:
        if _PERMISSION_OF_EVENT.get(event) not in manifest.default_permissions:
            return f"Default events are not supported by permissions: {event}"
    return None


def _confirmation(owner: str, manifest: str, name: str, problem: str = "") -> Reply:
    return _page(
        200,
        f"""<h1>Create GitHub App</h1><p>{problem}</p>
        <form method="post">
          <input type="hidden" name="manifest" value="{escape(manifest)}">
          <label>GitHub App name <input name="name" value="{escape(name)}" required></label>
          <button>Create GitHub App for {escape(owner)}</button>
        </form>""",
    )


def _invalid(problem: str) -> Reply:
    return _page(422, f"<h1>Invalid GitHub App configuration</h1><pre>{escape(problem)}</pre>")


def _page(status: int, html: str) -> Reply:
    document = f"<!doctype html><title>GitHub stand-in</title>{html}"
    return Reply(status, document.encode(), {"Content-Type": "text/html; charset=utf-8"})


@route("POST", "/v3/app-manifests/{code}/conversions")
def convert_manifest(call: Call) -> Reply:
    app = found(_codes.pop(call.parts["code"], None))
    credentials = {
        "name": app.name,
        "html_url": f"{call.world.url}/github-apps/{app.slug}",
        "pem": app.private_key,
        "webhook_secret": app.webhook_secret,
        "client_secret": f"unused-{app.id}",
    }
    return Reply(201, payloads.app(app) | credentials)
