"""GraphQL, checked against schema.graphql. As on GitHub, a failure is a 200 with `errors`."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from graphql import GraphQLError, build_schema, graphql_sync

from lemmabot.demo.github import auth
from lemmabot.demo.github.gitstore import NO_COMMIT, GitRefused
from lemmabot.demo.github.records import Comment, Json, Repo, ReviewThread
from lemmabot.demo.github.wire import Refusal, Reply
from lemmabot.demo.http.rest.routing import Call, ItemT, route


class Failure(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


SCHEMA = [Path(__file__).with_name("schema.graphql").read_text(encoding="utf-8")]
"""The schema's texts. A module that adds a resolver may add one that extends it."""

_Resolver = Callable[[Call, Json], Json]
_resolvers: dict[str, _Resolver] = {}
_built = cache(build_schema)


def resolver(field: str) -> Callable[[_Resolver], _Resolver]:
    """Register what answers a field of Query or Mutation, given the field's arguments."""
    return lambda answer: _resolvers.setdefault(field, answer)


@route("POST", "/graphql")
def execute(call: Call) -> Reply:
    auth.token_of(call.world, call.request)
    wanted, schema = call.request.json(), _built("\n".join(SCHEMA))
    root = dict.fromkeys(_resolvers, lambda info, **given: _resolvers[info.field_name](call, given))
    result = graphql_sync(schema, wanted["query"], root, variable_values=wanted.get("variables"))
    content: Json = {"data": result.data}
    if result.errors:
        content["errors"] = [_render_error(error) for error in result.errors]
    return Reply(200, content)


def _render_error(error: GraphQLError) -> Json:
    match error.original_error:
        case Failure(kind=kind):
            return {**error.formatted, "type": kind}
        case Refusal(reply=reply):
            return {**error.formatted, "type": "NOT_FOUND" if reply.status == 404 else "FORBIDDEN"}
        case None | GraphQLError():
            return dict(error.formatted)
        case crash:
            raise crash


def missing(name: object) -> Failure:
    return Failure("NOT_FOUND", f"Could not resolve to a node with the id or name '{name}'.")


def connection(items: Sequence[ItemT], render: Callable[[ItemT], Json]) -> Callable[..., Json]:
    def page(_: object, first: int = 0, after: str | None = None) -> Json:
        if not 1 <= first <= 100:
            raise Failure("MISSING_PAGINATION_BOUNDARIES", "`first` must be 1 to 100.")
        start = int(after or 0)
        stop = start + first
        return {
            "nodes": [render(item) for item in items[start:stop]],
            "pageInfo": {"hasNextPage": stop < len(items), "endCursor": str(stop)},
            "totalCount": len(items),
        }

    return page


def _repository_named(call: Call, name: str, permission: str) -> Repo:
    """Return the repository with this full name or node id."""
    for repo in call.world.repositories.values():
        if name in (repo.full_name, repo.node_id):
            auth.require(call.token, repo, permission)
            return repo
    raise missing(name)


@resolver("repository")
def _repository(call: Call, given: Json) -> Json:
    repo = _repository_named(call, f"{given['owner']}/{given['name']}", "metadata=read")

    def pull_request(_: object, number: int) -> Json:
        auth.require(call.token, repo, "pull_requests=read")
        if (pull := repo.pull(number)) is None:
            raise missing(number)
        return {"reviewThreads": connection(pull.threads, partial(_thread, call))}

    return {"pullRequest": pull_request}


def _thread(call: Call, thread: ReviewThread) -> Json:
    return {
        "id": thread.node_id,
        "isResolved": thread.resolved,
        "resolvedBy": thread.resolved_by and {"login": thread.resolved_by},
        "startLine": lambda _: thread.start_line,  # these run git, so only if asked
        "line": lambda _: thread.line,
        "comments": connection(thread.comments, partial(_comment, call)),
    }


def _comment(call: Call, comment: Comment) -> Json:
    return {
        "fullDatabaseId": str(comment.id),
        "body": comment.body,
        "viewerDidAuthor": comment.author == call.login,
    }


@resolver("resolveReviewThread")
def _resolve(call: Call, given: Json) -> Json:
    return _set_resolved_by(call, given["input"], call.login)


@resolver("unresolveReviewThread")
def _unresolve(call: Call, given: Json) -> Json:
    return _set_resolved_by(call, given["input"], None)


def _set_resolved_by(call: Call, wanted: Json, login: str | None) -> Json:
    for pull in (pull for repo in call.token.repositories for pull in repo.pulls):
        for thread in pull.threads:
            if thread.node_id == wanted["threadId"]:
                auth.require(call.token, pull.repo, "contents=write")
                thread.resolved_by = login
                return {"thread": _thread(call, thread)}
    raise missing(wanted["threadId"])


@resolver("updateRefs")
def _update_refs(call: Call, given: Json) -> Json:
    """Compare and swap. Forty zeros mean "must not exist" before, and "delete" after."""
    wanted = given["input"]
    repo = _repository_named(call, wanted["repositoryId"], "contents=write")
    for update in wanted["refUpdates"]:
        now, after = repo.store.refs.get(update["name"], NO_COMMIT), update["afterOid"]
        if update.get("beforeOid") not in (None, now):
            raise Failure("STALE_DATA", f"{update['name']} is at {now}, not where it was expected.")
        if not update["name"].startswith("refs/"):
            raise Failure("UNPROCESSABLE", f"{update['name']} is not a fully qualified ref.")
        if after != NO_COMMIT and not repo.store.holds(after, "commit"):
            raise missing(after)
        guarded = not update["force"] and NO_COMMIT not in (now, after)
        if guarded and not repo.store.is_ancestor(now, after):
            raise Failure("UNPROCESSABLE", "Update is not a fast forward")
    for update in wanted["refUpdates"]:
        after = None if update["afterOid"] == NO_COMMIT else update["afterOid"]
        try:
            call.world.move_ref(repo, update["name"], after, call.login)
        except GitRefused:
            raise Failure("UNPROCESSABLE", "Reference update failed") from None
    return {}
