"""Where a review comment may sit."""

from lemmabot.demo.github.records import Anchor, Pull
from lemmabot.demo.github.wire import Refusal


def check_anchors(pull: Pull, commit: str, anchors: list[Anchor]) -> None:
    """Refuse an anchor outside the diff, or a range across hunks, without saying which."""
    store = pull.repo.store
    commits = store.commits(f"{pull.fork_point()}..{pull.head_sha}")
    if commit not in (known.sha for known in commits):
        raise unprocessable(f"The commit {commit} is not part of the pull request")
    paths = {anchor.path for anchor in anchors}
    changes = store.changes(pull.fork_point(commit), commit)
    hunks = {change.path: store.hunks(change) for change in changes if change.path in paths}
    for anchor in anchors:
        if anchor.path not in hunks:
            raise unprocessable("Path could not be resolved")
        if anchor.start_line is not None and anchor.start_line >= anchor.line:
            raise unprocessable("Pull request review thread start line must precede the end line")
        first = anchor.line if anchor.start_line is None else anchor.start_line
        if not any(first in hunk.new and anchor.line in hunk.new for hunk in hunks[anchor.path]):
            raise unprocessable("Line could not be resolved")


def unprocessable(reason: str) -> Refusal:
    # For reviews `errors` holds strings; everywhere else it holds objects.
    return Refusal(422, "Unprocessable Entity", [reason])
