"""Reading a repository, its people and its pull requests."""

from lemmabot.demo.github import payloads
from lemmabot.demo.github.gitstore import Change
from lemmabot.demo.github.records import Json
from lemmabot.demo.github.wire import Refusal, Reply
from lemmabot.demo.http.rest.routing import Call, route

MAX_LISTED_FILES = 3000
MAX_DIFF_FILES = 300
MAX_DIFF_LINES = 20_000

_STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}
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
    if "diff" not in call.request.headers.get("accept", ""):
        return Reply(200, payloads.pull(call.pull))
    store, ends = call.repo.store, (call.pull.fork_point(), call.pull.head_sha)
    diff = store.diff(*ends)
    if len(store.changes(*ends)) > MAX_DIFF_FILES or diff.count("\n") > MAX_DIFF_LINES:
        error = {"resource": "PullRequest", "field": "diff", "code": "too_large"}
        raise Refusal(406, "Sorry, the diff exceeded the maximum size.", [error])
    return Reply(200, diff.encode(errors="surrogateescape"), {"Content-Type": "text/plain"})


@route("GET", "/pulls/{number}/files", needs="pull_requests=read")
def list_files(call: Call) -> Reply:
    store = call.repo.store

    def render(change: Change) -> Json:
        file = {"filename": change.path, "status": _STATUSES[change.status], "sha": change.new_blob}
        if patch := store.patch(change):
            file["patch"] = patch
        if change.old_path != change.path:
            file["previous_filename"] = change.old_path
        return file

    changes = store.changes(call.pull.fork_point(), call.pull.head_sha)
    return call.page(changes[:MAX_LISTED_FILES], render)
