"""Comments in a pull request's conversation and threads, and reactions to them."""

from typing import Literal

from lemmabot.demo.github import payloads
from lemmabot.demo.github.records import Comment, Pull
from lemmabot.demo.github.wire import Reply
from lemmabot.demo.http.rest.routing import Body, Call, Markdown, route


class Text(Body):
    body: Markdown


class Reaction(Body):
    content: Literal["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"]


def _in_conversation(call: Call) -> tuple[Pull, Comment]:
    pulls = {comment: pull for pull in call.repo.pulls for comment in pull.comments}
    comment = call.pick(pulls)
    return pulls[comment], comment


def _in_thread(call: Call) -> tuple[Pull, Comment]:
    pulls = {c: pull for pull in call.repo.pulls for t in pull.threads for c in t.comments}
    comment = call.pick(pulls)
    return pulls[comment], comment


@route("GET", "/issues/{number}/comments", needs="pull_requests=read")
def list_comments(call: Call) -> Reply:
    return call.page(call.pull.comments, lambda comment: payloads.comment(call.pull, comment))


@route("POST", "/issues/{number}/comments", needs="pull_requests=write")
def create_comment(call: Call) -> Reply:
    comment = call.world.add_comment(call.pull, call.login, call.body(Text).body)
    return Reply(201, payloads.comment(call.pull, comment))


@route("PATCH", "/issues/comments/{id}", needs="pull_requests=write")
def edit_comment(call: Call) -> Reply:
    # GitHub lets an App with this permission edit anyone's comment.
    pull, comment = _in_conversation(call)
    call.world.edit_comment(pull, comment, call.body(Text).body)
    return Reply(200, payloads.comment(pull, comment))


@route("PATCH", "/pulls/comments/{id}", needs="pull_requests=write")
def edit_review_comment(call: Call) -> Reply:
    pull, comment = _in_thread(call)
    comment.edit(call.body(Text).body)
    return Reply(200, payloads.comment(pull, comment))


@route("POST", "/{place}/comments/{id}/reactions", needs="pull_requests=write")
def react(call: Call) -> Reply:
    _, comment = {"issues": _in_conversation, "pulls": _in_thread}[call.parts["place"]](call)
    if (content := call.body(Reaction).content) not in comment.reactions:
        comment.reactions.append(content)
    return Reply(201, {"content": content})
