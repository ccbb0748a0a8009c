"""Reviews and their inline comments. One anchor outside the diff fails the whole review."""

from typing import Literal

from lemmabot.demo.github import anchors
from lemmabot.demo.github.records import Anchor, Comment, ReviewThread
from lemmabot.demo.github.wire import Reply
from lemmabot.demo.http.rest.routing import Body, Call, Markdown, route


class InlineComment(Body):
    path: str
    body: Markdown
    line: int
    start_line: int | None = None
    side: Literal["RIGHT"] = "RIGHT"
    start_side: Literal["RIGHT"] = "RIGHT"


class NewReview(Body):
    commit_id: str
    event: Literal["COMMENT"]
    body: Markdown
    comments: list[InlineComment]


@route("POST", "/pulls/{number}/reviews", needs="pull_requests=write")
def create_review(call: Call) -> Reply:
    wanted, pull = call.body(NewReview), call.pull
    places = [Anchor(wanted.commit_id, c.path, c.line, c.start_line) for c in wanted.comments]
    anchors.check_anchors(pull, wanted.commit_id, places)
    review = Comment(call.login, wanted.body)
    pull.reviews.append(review)
    for place, comment in zip(places, wanted.comments, strict=True):
        pull.threads.append(ReviewThread(pull, place, [Comment(call.login, comment.body)]))
    return Reply(200, {"id": review.id})
