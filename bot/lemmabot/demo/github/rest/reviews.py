"""Reviews and their inline comments. One anchor outside the diff fails the whole review."""

from typing import Literal

from pydantic import Field

from lemmabot.demo.github import anchors, payloads
from lemmabot.demo.github.records import Anchor, Comment, Json, Pull, Review, ReviewThread
from lemmabot.demo.github.rest.comments import Text
from lemmabot.demo.github.rest.routing import Body, Call, Markdown, route
from lemmabot.demo.github.wire import Reply

_STATES = {
    None: "PENDING",
    "COMMENT": "COMMENTED",
    "APPROVE": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
}


class InlineComment(Body):
    path: str
    body: Markdown
    line: int | None = None
    start_line: int | None = None
    side: Literal["LEFT", "RIGHT"] = "RIGHT"
    start_side: Literal["LEFT", "RIGHT"] = "RIGHT"


class SingleComment(InlineComment):
    commit_id: str
    subject_type: Literal["line", "file"] = "line"


class NewReview(Body):
    commit_id: str | None = None
    event: Literal["COMMENT", "APPROVE", "REQUEST_CHANGES"] | None = None
    body: str = Field(default="", max_length=65536)
    comments: list[InlineComment] = Field(default_factory=list)


@route("GET", "/pulls/{number}/reviews", needs="pull_requests=read")
def list_reviews(call: Call) -> Reply:
    return call.page(call.pull.reviews, lambda review: payloads.review(call.pull, review))


@route("POST", "/pulls/{number}/reviews", needs="pull_requests=write")
def create_review(call: Call) -> Reply:
    wanted = call.body(NewReview)
    if wanted.event in ("COMMENT", "REQUEST_CHANGES") and not wanted.body:
        raise anchors.unprocessable("Body is required for this event")
    if any(comment.line is None for comment in wanted.comments):
        raise anchors.unprocessable("Line could not be resolved")
    commit = wanted.commit_id or call.pull.head_sha
    review = Review(call.login, wanted.body, commit, _STATES[wanted.event])
    _store(call.pull, review, wanted.comments)
    return Reply(200, payloads.review(call.pull, review))


@route("POST", "/pulls/{number}/comments", needs="pull_requests=write")
def create_comment(call: Call) -> Reply:
    wanted = call.body(SingleComment)
    if (wanted.line is None) != (wanted.subject_type == "file"):
        raise anchors.unprocessable("Either line or a subject_type of file is required")
    _store(call.pull, Review(call.login, "", wanted.commit_id, "COMMENTED"), [wanted])
    thread = call.pull.threads[-1]
    return Reply(201, _render(call.pull, thread, thread.comments[0]))


def _store(pull: Pull, review: Review, comments: list[InlineComment]) -> None:
    if any((old.author, old.state) == (review.author, "PENDING") for old in pull.reviews):
        raise anchors.unprocessable("User can only have one pending review per pull request")
    places = [Anchor(review.commit, c.path, c.line, c.start_line, c.side) for c in comments]
    anchors.check_commit(pull, review.commit)
    anchors.check_anchors(pull, review.commit, places)
    pull.reviews.append(review)
    for place, comment in zip(places, comments, strict=True):
        pull.threads.append(ReviewThread(place, review, [Comment(review.author, comment.body)]))


def _threads_by_comment(pull: Pull) -> dict[Comment, ReviewThread]:
    return {comment: thread for thread in pull.published_threads() for comment in thread.comments}


@route("GET", "/pulls/{number}/comments", needs="pull_requests=read")
def list_comments(call: Call) -> Reply:
    threads = _threads_by_comment(call.pull)
    in_order = sorted(threads, key=lambda comment: comment.id)
    return call.page(in_order, lambda comment: _render(call.pull, threads[comment], comment))


@route("POST", "/pulls/{number}/comments/{id}/replies", needs="pull_requests=write")
def reply(call: Call) -> Reply:
    threads = _threads_by_comment(call.pull)
    thread = threads[call.pick(threads)]
    thread.comments.append(Comment(call.login, call.body(Text).body))
    return Reply(201, _render(call.pull, thread, thread.comments[-1]))


@route("PATCH", "/pulls/comments/{id}", needs="pull_requests=write")
def edit_comment(call: Call) -> Reply:
    pulls = {comment: pull for pull in call.repo.pulls for comment in _threads_by_comment(pull)}
    comment = call.pick(pulls)
    comment.body = call.body(Text).body
    comment.edits += 1
    pull = pulls[comment]
    return Reply(200, _render(pull, _threads_by_comment(pull)[comment], comment))


def _render(pull: Pull, thread: ReviewThread, comment: Comment) -> Json:
    anchor = thread.anchor
    start_line, line = anchors.current_lines(pull, anchor)
    rendered = payloads.comment(pull, comment) | {
        "html_url": f"{payloads.issue_url(pull)}#discussion_r{comment.id}",
        "pull_request_review_id": thread.review.id,
        "path": anchor.path,
        "line": line,
        "start_line": start_line,
        "original_line": anchor.line,
        "side": anchor.side,
        "subject_type": "file" if anchor.line is None else "line",
        "commit_id": anchor.commit if line is None else pull.head_sha,
        "original_commit_id": anchor.commit,
    }
    if comment is not thread.comments[0]:
        rendered["in_reply_to_id"] = thread.comments[0].id
    return rendered
