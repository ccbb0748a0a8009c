"""Reviews and their inline comments. One anchor outside the diff fails the whole review."""

from typing import Literal

from pydantic import Field

from lemmabot.demo.github import anchors, payloads
from lemmabot.demo.github.records import Anchor, Comment, Pull, Review, ReviewThread
from lemmabot.demo.github.wire import Reply
from lemmabot.demo.http.rest.routing import Body, Call, Markdown, route

_STATES = {
    None: "PENDING",
    "COMMENT": "COMMENTED",
    "APPROVE": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
}


class InlineComment(Body):
    path: str
    body: Markdown
    line: int
    start_line: int | None = None
    side: Literal["LEFT", "RIGHT"] = "RIGHT"
    start_side: Literal["LEFT", "RIGHT"] = "RIGHT"


class NewReview(Body):
    commit_id: str | None = None
    event: Literal["COMMENT", "APPROVE", "REQUEST_CHANGES"] | None = None
    body: str = Field(default="", max_length=65536)
    comments: list[InlineComment] = Field(default_factory=list)


@route("POST", "/pulls/{number}/reviews", needs="pull_requests=write")
def create_review(call: Call) -> Reply:
    wanted = call.body(NewReview)
    if wanted.event in ("COMMENT", "REQUEST_CHANGES") and not wanted.body:
        raise anchors.unprocessable("Body is required for this event")
    commit = wanted.commit_id or call.pull.head_sha
    review = Review(call.login, wanted.body, commit, _STATES[wanted.event])
    _store(call.pull, review, wanted.comments)
    return Reply(200, payloads.review(call.pull, review))


def _store(pull: Pull, review: Review, comments: list[InlineComment]) -> None:
    if any((old.author, old.state) == (review.author, "PENDING") for old in pull.reviews):
        raise anchors.unprocessable("User can only have one pending review per pull request")
    places = [Anchor(review.commit, c.path, c.line, c.start_line, c.side) for c in comments]
    anchors.check_commit(pull, review.commit)
    anchors.check_anchors(pull, review.commit, places)
    pull.reviews.append(review)
    for place, comment in zip(places, comments, strict=True):
        pull.threads.append(ReviewThread(place, review, [Comment(review.author, comment.body)]))
