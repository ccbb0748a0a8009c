"""Reading a repository, its people and its pull requests."""

from lemmabot.demo.github import payloads
from lemmabot.demo.github.wire import Refusal, Reply
from lemmabot.demo.http.rest.routing import Call, route

_PERMISSION_OF_ROLE = {"maintain": "write", "triage": "read"}


@route("GET", "", needs="metadata=read")
def get_repository(call: Call) -> Reply:
    return Reply(200, payloads.repository(call.repo))


@route("GET", "/collaborators/{login}/permission", needs="metadata=read")
def get_permission(call: Call) -> Reply:
    login = call.parts["login"]
    role = call.repo.roles.get(login, "none" if call.repo.private else "read")
    permission = _PERMISSION_OF_ROLE.get(role, role)
    return Reply(200, {"permission": permission, "role_name": role, "user": payloads.user(login)})


@route("GET", "/compare/{ends}", needs="contents=read")
def compare(call: Call) -> Reply:
    ends = call.parts["ends"].split("...")
    if not all(call.repo.store.holds(end, "commit") for end in ends):
        raise Refusal(404, "Not Found")
    return Reply(200, {"merge_base_commit": {"sha": call.repo.store.merge_base(*ends)}})


@route("GET", "/pulls", needs="pull_requests=read")
def list_pulls(call: Call) -> Reply:
    query = call.request.query
    pulls = [pull for pull in call.repo.pulls if query.get("state", "open") in (pull.state, "all")]
    return call.page([p for p in pulls if query.get("base", p.base) == p.base], payloads.pull)


@route("GET", "/pulls/{number}", needs="pull_requests=read")
def get_pull(call: Call) -> Reply:
    return Reply(200, payloads.pull(call.pull))
