"""GraphQL, checked against schema.graphql. As on GitHub, a failure is a 200 with `errors`."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from graphql import GraphQLError, GraphQLSchema, build_schema, graphql_sync

from lemmabot.demo.github import auth
from lemmabot.demo.github.gitstore import NO_COMMIT, GitRefused
from lemmabot.demo.github.records import Comment, Json, Pull, Repo, ReviewThread
from lemmabot.demo.github.wire import Refusal, Reply
from lemmabot.demo.http.rest.routing import Call, ItemT, route


class Failure(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@cache
def _schema() -> GraphQLSchema:
    return build_schema(Path(__file__).with_name("schema.graphql").read_text(encoding="utf-8"))


@route("POST", "/graphql")
def execute(call: Call) -> Reply:
    auth.token_of(call.world, call.request)
    wanted = call.request.json()
    root = {
        "repository": partial(_repository, call),
        "node": partial(_node, call),
        "resolveReviewThread": _mutation(call, partial(_set_resolved, resolved=True)),
        "unresolveReviewThread": _mutation(call, partial(_set_resolved, resolved=False)),
        "updateRefs": _mutation(call, _update_refs),
    }
    result = graphql_sync(_schema(), wanted["query"], root, variable_values=wanted.get("variables"))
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


def _mutation(call: Call, mutate: Callable[[Call, Json], Json]) -> Callable[..., Json]:
    return lambda _, **arguments: mutate(call, arguments["input"])


def _missing(name: object) -> Failure:
    return Failure("NOT_FOUND", f"Could not resolve to a node with the id or name '{name}'.")


def _connection(items: Sequence[ItemT], render: Callable[[ItemT], Json]) -> Callable[..., Json]:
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
    raise _missing(name)


def _repository(call: Call, _: object, owner: str, name: str) -> Json:
    repo = _repository_named(call, f"{owner}/{name}", "metadata=read")

    def pull_request(_: object, number: int) -> Json:
        auth.require(call.token, repo, "pull_requests=read")
        pull = repo.issues.get(number)
        if not isinstance(pull, Pull):
            raise _missing(number)
        threads = _connection(pull.threads, partial(_thread, call))
        return {"reviewThreads": threads}

    return {"pullRequest": pull_request}


def _node(call: Call, _: object, **arguments: str) -> Json:
    wanted = arguments["id"]
    issues = (issue for repo in call.token.repositories for issue in repo.issues.values())
    for comment in (comment for issue in issues for comment in issue.comments):
        if comment.node_id == wanted:
            # Newest first. Once a comment is edited, its first text is in the history too.
            versions = [comment.body, *reversed(comment.earlier)] if comment.earlier else []
            edits = _connection(versions, lambda text: {"diff": text, "deletedAt": None})
            return {"__typename": "IssueComment", "id": wanted, "userContentEdits": edits}
    raise _missing(wanted)


def _thread(call: Call, thread: ReviewThread) -> Json:
    return {
        "id": thread.node_id,
        "isResolved": thread.resolved,
        "resolvedBy": thread.resolved_by and {"login": thread.resolved_by},
        "startLine": lambda _: thread.start_line,  # these run git, so only if asked
        "line": lambda _: thread.line,
        "comments": _connection(thread.comments, partial(_comment, call)),
    }


def _comment(call: Call, comment: Comment) -> Json:
    return {
        "fullDatabaseId": str(comment.id),
        "body": comment.body,
        "viewerDidAuthor": comment.author == call.login,
    }


def _set_resolved(call: Call, wanted: Json, resolved: bool) -> Json:
    for pull in (pull for repo in call.token.repositories for pull in repo.pulls):
        for thread in pull.threads:
            if thread.node_id == wanted["threadId"]:
                auth.require(call.token, pull.repo, "contents=write")
                thread.resolved_by = call.login if resolved else None
                return {"thread": _thread(call, thread)}
    raise _missing(wanted["threadId"])


def _update_refs(call: Call, wanted: Json) -> Json:
    """Compare and swap. Forty zeros mean "must not exist" before, and "delete" after."""
    repo = _repository_named(call, wanted["repositoryId"], "contents=write")
    for update in wanted["refUpdates"]:
        now, after = repo.store.refs.get(update["name"], NO_COMMIT), update["afterOid"]
        if update.get("beforeOid") not in (None, now):
            raise Failure("STALE_DATA", f"{update['name']} is at {now}, not where it was expected.")
        if not update["name"].startswith("refs/"):
            raise Failure("UNPROCESSABLE", f"{update['name']} is not a fully qualified ref.")
        if after != NO_COMMIT and not repo.store.holds(after, "commit"):
            raise _missing(after)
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
