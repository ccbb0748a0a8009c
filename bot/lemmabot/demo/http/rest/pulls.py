"""Reading a repository's people, history and pull requests."""

from lemmabot.demo.github import payloads
from lemmabot.demo.github.wire import Reply, not_found
from lemmabot.demo.http.rest.routing import Call, route


@route("GET", "/collaborators/{login}/permission", needs="metadata=read")
def get_permission(call: Call) -> Reply:
    role = call.repo.roles.get(call.parts["login"], "none" if call.repo.private else "read")
    return Reply(200, {"permission": role})


@route("GET", "/compare/{ends}", needs="contents=read")
def compare(call: Call) -> Reply:
    ends = call.parts["ends"].split("...")
    if not all(call.repo.store.holds(end, "commit") for end in ends):
        raise not_found()
    return Reply(200, {"merge_base_commit": {"sha": call.repo.store.merge_base(*ends)}})


@route("GET", "/pulls", needs="pull_requests=read")
def list_pulls(call: Call) -> Reply:
    query = call.request.query
    pulls = [pull for pull in call.repo.pulls if query.get("state", "open") in (pull.state, "all")]
    return call.page([p for p in pulls if query.get("base", p.base) == p.base], payloads.pull)


@route("GET", "/pulls/{number}", needs="pull_requests=read")
def get_pull(call: Call) -> Reply:
    return Reply(200, payloads.pull(call.pull))
