"""Reviews and their inline comments. One anchor outside the diff fails the whole review."""

from typing import Literal

from lemmabot.demo.github.records import Anchor, Comment, Pull, ReviewThread
from lemmabot.demo.github.wire import Refusal, Reply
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
    _check_anchors(pull, wanted.commit_id, places)
    review = Comment(call.login, wanted.body)
    pull.reviews.append(review)
    for place, comment in zip(places, wanted.comments, strict=True):
        pull.threads.append(ReviewThread(pull, place, [Comment(call.login, comment.body)]))
    return Reply(200, {"id": review.id})


def _check_anchors(pull: Pull, commit: str, anchors: list[Anchor]) -> None:
    """Refuse an anchor outside the diff, or a range across hunks, without saying which."""
    store = pull.repo.store
    commits = store.commits(f"{pull.fork_point()}..{pull.head_sha}")
    if commit not in (known.sha for known in commits):
        raise _unprocessable(f"The commit {commit} is not part of the pull request")
    paths = {anchor.path for anchor in anchors}
    changes = store.changes(pull.fork_point(commit), commit)
    hunks = {change.path: store.hunks(change) for change in changes if change.path in paths}
    for anchor in anchors:
        if anchor.path not in hunks:
            raise _unprocessable("Path could not be resolved")
        if anchor.start_line is not None and anchor.start_line >= anchor.line:
            raise _unprocessable("Pull request review thread start line must precede the end line")
        first = anchor.line if anchor.start_line is None else anchor.start_line
        if not any(first in hunk.new and anchor.line in hunk.new for hunk in hunks[anchor.path]):
            raise _unprocessable("Line could not be resolved")


def _unprocessable(reason: str) -> Refusal:
    # For reviews `errors` holds strings; everywhere else it holds objects.
    return Refusal(422, "Unprocessable Entity", [reason])
