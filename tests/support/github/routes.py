"""The API's routes and GraphQL fields that the demo never reaches. Importing registers them."""

from lemmabot.demo.github import payloads
from lemmabot.demo.github.wire import Reply
from lemmabot.demo.http.rest import graph
from lemmabot.demo.http.rest.routing import found, route


@route("GET", "", needs="metadata=read")
def get_repository(call):
    return Reply(200, payloads.repository(call.repo))


@route("GET", "/git/ref/{ref}", needs="contents=read")
def get_ref(call):
    ref = f"refs/{call.parts['ref']}"
    return Reply(200, payloads.ref(ref, found(call.repo.store.refs.get(ref))))


@route("GET", "/check-runs/{id}", needs="checks=read")
def get_run(call):
    return Reply(200, payloads.check_run(call.pick(call.repo.check_runs)))


graph.SCHEMA.append("""
scalar DateTime

extend type Query {
  node(id: ID!): Node
}

interface Node {
  id: ID!
}

type IssueComment implements Node {
  id: ID!
  userContentEdits(first: Int, after: String): UserContentEditConnection
}

type UserContentEditConnection {
  nodes: [UserContentEdit]
  pageInfo: PageInfo!
  totalCount: Int!
}

type UserContentEdit {
  diff: String
  deletedAt: DateTime
}
""")


@graph.resolver("node")
def get_comment_with_its_edits(call, given):
    pulls = (pull for repo in call.token.repositories for pull in repo.pulls)
    for comment in (comment for pull in pulls for comment in pull.comments):
        if comment.node_id == given["id"]:
            # Newest first. Once a comment is edited, its first text is in the history too.
            versions = [comment.body, *reversed(comment.earlier)] if comment.earlier else []
            edits = graph.connection(versions, lambda text: {"diff": text, "deletedAt": None})
            return {"__typename": "IssueComment", "id": given["id"], "userContentEdits": edits}
    raise graph.missing(given["id"])
