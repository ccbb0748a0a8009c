"""Where a review comment may sit, and where it is after later pushes."""

from lemmabot.demo.github.records import Anchor, Pull
from lemmabot.demo.github.wire import Refusal


def check_commit(pull: Pull, commit: str) -> None:
    commits = pull.repo.store.commits(f"{pull.fork_point()}..{pull.head_sha}")
    if commit not in (known.sha for known in commits):
        raise unprocessable(f"The commit {commit} is not part of the pull request")


def check_anchors(pull: Pull, commit: str, anchors: list[Anchor]) -> None:
    """Refuse an anchor outside the diff, or a range across hunks, without saying which."""
    store = pull.repo.store
    paths = {anchor.path for anchor in anchors}
    changes = store.changes(pull.fork_point(commit), commit)
    hunks = {change.path: store.hunks(change) for change in changes if change.path in paths}
    for anchor in anchors:
        if anchor.path not in hunks:
            raise unprocessable("Path could not be resolved")
        if anchor.start_line is not None and anchor.start_line >= anchor.line:
            raise unprocessable("Pull request review thread start line must precede the end line")
        first = anchor.line if anchor.start_line is None else anchor.start_line
        sides = (hunk.new if anchor.side == "RIGHT" else hunk.old for hunk in hunks[anchor.path])
        if not any(first in lines and anchor.line in lines for lines in sides):
            raise unprocessable("Line could not be resolved")


def unprocessable(reason: str) -> Refusal:
    # For reviews `errors` holds strings; everywhere else it holds objects.
    return Refusal(422, "Unprocessable Entity", [reason])


def current_lines(pull: Pull, anchor: Anchor) -> tuple[int | None, int | None]:
    """The first and last line at the head. Both are None once a push has changed those lines."""
    store = pull.repo.store
    if anchor.commit == pull.head_sha or anchor.side == "LEFT":
        return anchor.start_line, anchor.line
    changes = store.changes(anchor.commit, pull.head_sha)
    change = next((change for change in changes if change.old_path == anchor.path), None)
    shift = 0
    for hunk in store.hunks(change, context=0) if change else ():
        if hunk.old.stop <= (anchor.start_line or anchor.line):
            shift += len(hunk.new) - len(hunk.old)
        elif hunk.old.start <= anchor.line:
            return None, None
    return anchor.start_line and anchor.start_line + shift, anchor.line + shift
