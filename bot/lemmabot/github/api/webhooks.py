"""Check a webhook's signature, and turn its payload into an `Event`.

Events come late, twice and out of order, so most mean only "look at pull request N". Fields are
read one by one, because GitHub's payloads differ between servers and years.
"""

import hashlib
import hmac
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ValidationError, computed_field

from lemmabot.config import CONFIG_PATH
from lemmabot.errors import LemmabotError
from lemmabot.github.api.markers import RECEIPT, CheckTag, markers
from lemmabot.github.commands import SlashCommand, parse_commands

Json = dict[str, Any]
APPLY_BUTTON = "apply"

_NEVER_A_BASE = ("gh-readonly-queue/", "lemmabot/pr-")
_MOST_LISTED_COMMITS = 2048


class MalformedEvent(LemmabotError):
    """A signed delivery lacks a field that GitHub always sends."""


class EventKind(StrEnum):
    CHANGED = "changed"
    """The pull request may have a new head or base, or be closed."""
    RERUN = "rerun"
    COMMENT = "comment"
    WITHDRAWN = "withdrawn"
    """A comment that held a receipt was edited or deleted."""
    PUSHED = "pushed"
    """A branch moved, which may be the base of pull requests."""
    APPLY = "apply"
    ENQUEUED = "enqueued"
    DEQUEUED = "dequeued"
    UNINSTALLED = "uninstalled"


class Repository(BaseModel, frozen=True):
    id: int
    full_name: str
    installation: int


class Asking(BaseModel, frozen=True):
    """A person's comment with commands, or their click on a button."""

    key: str
    by: str
    comment_id: int | None = None
    at: datetime | None = None
    commands: tuple[SlashCommand, ...] = ()
    in_thread: bool = False
    """It is a reply in a review thread."""


class Push(BaseModel, frozen=True):
    branch: str
    before: str
    after: str
    may_change_settings: bool


class MergeGroup(BaseModel, frozen=True):
    head_ref: str
    base_ref: str
    base_sha: str


class Event(BaseModel, frozen=True):
    kind: EventKind
    delivery: str
    installation: int
    account: str
    repository: Repository | None = None
    number: int | None = None
    head_sha: str = ""
    previous_sha: str = ""
    """For a push, the head that it replaced."""
    asking: Asking | None = None
    offered_sha: str = ""
    """The commit behind the Apply button that was clicked."""
    group: MergeGroup | None = None
    push: Push | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def lane(self) -> str:
        if self.repository is None:
            return str(self.installation)
        return lane_of(self.repository, self.number, self.head_sha, queued=self.group is not None)


def lane_of(repository: Repository, number: int | None, head_sha: str, *, queued: bool) -> str:
    """Name the pull request or commit whose events and jobs must be handled in order.

    The name starts with the installation's ID, which is the lane of an uninstallation.
    """
    commit = f"queue-{head_sha}" if queued else f"commit-{head_sha}"
    subject = commit if number is None else f"pr-{number}"
    return f"{repository.installation}/{repository.id}/{subject}"


def signature_matches(secret: str, body: bytes, header: str | None) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), (header or "").encode(errors="replace"))


def parse_event(name: str, payload: Json, delivery: str) -> Event | None:
    """Return the event, or None if it calls for nothing."""
    try:
        fields = _fields(name, payload, delivery) if payload.get("installation") else None
        if fields is None:
            return None
        return Event(delivery=delivery, **_origin(payload), **fields)
    except (KeyError, TypeError, AttributeError, ValidationError) as error:
        raise MalformedEvent(
            f"The {name} event lacks a field that GitHub always sends ({type(error).__name__}). "
            "Check that nothing between GitHub and lemmabot rewrites the body."
        ) from error


def _origin(payload: Json) -> Json:
    installation = payload["installation"]
    if "repository" not in payload:
        # An enterprise has a slug where a user or an organisation has a login.
        account = installation.get("account") or {}
        login = account.get("login") or account.get("slug") or ""
        return {"installation": installation["id"], "account": login}
    repository = Repository(
        id=payload["repository"]["id"],
        full_name=payload["repository"]["full_name"],
        installation=installation["id"],
    )
    account = repository.full_name.partition("/")[0]
    return {"installation": repository.installation, "account": account, "repository": repository}


def _fields(name: str, payload: Json, delivery: str) -> Json | None:
    """Return what is particular to the event. These are all the events that lemmabot acts on."""
    match name, payload.get("action"):
        case "pull_request", "opened" | "synchronize" | "closed":
            return _pull_request(EventKind.CHANGED, payload)
        case "pull_request", "edited" if "base" in (payload.get("changes") or {}):
            return _pull_request(EventKind.CHANGED, payload)
        case "pull_request", "reopened" | "ready_for_review":
            # Neither moves the head, yet the side branch or the model's work is now missing.
            return _pull_request(EventKind.RERUN, payload)
        case "issue_comment", _ if payload["issue"].get("pull_request"):
            return _issue_comment(payload)
        case "pull_request_review_comment", "created":
            number = payload["pull_request"]["number"]
            return _commands_in(payload["comment"], number, in_thread=True)
        case "push", _:
            return _push(payload)
        case "check_run", _:
            return _check_run(payload, delivery)
        case "check_suite", "rerequested":
            return {"kind": EventKind.RERUN, "head_sha": payload["check_suite"]["head_sha"]}
        case "merge_group", "checks_requested" | "destroyed" as action:
            kind = EventKind.DEQUEUED if action == "destroyed" else EventKind.ENQUEUED
            group = payload["merge_group"]
            return {"kind": kind, "head_sha": group["head_sha"], "group": group}
        case "installation", "deleted" | "suspend":
            return {"kind": EventKind.UNINSTALLED}
    return None


def _pull_request(kind: EventKind, payload: Json) -> Json:
    number = payload["pull_request"]["number"]
    return {"kind": kind, "number": number, "previous_sha": payload.get("before") or ""}


def _issue_comment(payload: Json) -> Json | None:
    comment, number = payload["comment"], payload["issue"]["number"]
    if payload.get("action") == "created":
        return _commands_in(comment, number, in_thread=False)
    before = ((payload.get("changes") or {}).get("body") or {}).get("from") or comment["body"] or ""
    had_receipt = not _is_person(comment["user"]) and markers(before, RECEIPT)
    return {"kind": EventKind.WITHDRAWN, "number": number} if had_receipt else None


def _commands_in(comment: Json, number: int, *, in_thread: bool) -> Json | None:
    commands = parse_commands(comment["body"] or "") if _is_person(comment["user"]) else ()
    if not commands:
        return None
    asking = Asking(
        key=f"{'reply' if in_thread else 'comment'}-{comment['id']}",
        in_thread=in_thread,
        by=comment["user"]["login"],
        comment_id=comment["id"],
        at=comment["created_at"],
        commands=commands,
    )
    return {"kind": EventKind.COMMENT, "number": number, "asking": asking}


def _push(payload: Json) -> Json | None:
    kind, _, branch = payload["ref"].removeprefix("refs/").partition("/")
    if kind != "heads" or payload.get("deleted") or branch.startswith(_NEVER_A_BASE):
        return None
    commits = payload.get("commits") or []
    lists = (
        commit.get(way) or () for commit in commits for way in ("added", "modified", "removed")
    )
    is_listed_whole = not payload.get("forced") and len(commits) < _MOST_LISTED_COMMITS
    push = Push(
        branch=branch,
        before=payload["before"],
        after=payload["after"],
        may_change_settings=not is_listed_whole or any(CONFIG_PATH in paths for paths in lists),
    )
    return {"kind": EventKind.PUSHED, "head_sha": push.after, "push": push}


def _check_run(payload: Json, delivery: str) -> Json | None:
    action, run = payload.get("action"), payload["check_run"]
    # On a fork's pull request the event names no pull request, so our own tag does.
    tag = CheckTag.read(run.get("external_id"))
    if tag is None:
        return None
    subject = {"number": tag.number, "head_sha": run["head_sha"]}
    if action == "rerequested":
        return {"kind": EventKind.RERUN, **subject}
    clicked = (payload.get("requested_action") or {}).get("identifier")
    if action != "requested_action" or clicked != APPLY_BUTTON or not _is_person(payload["sender"]):
        return None
    asking = Asking(key=f"click-{delivery}", by=payload["sender"]["login"])
    return {"kind": EventKind.APPLY, "asking": asking, "offered_sha": tag.offered_sha, **subject}


def _is_person(user: Json | None) -> bool:
    return user is not None and user.get("type") != "Bot"
