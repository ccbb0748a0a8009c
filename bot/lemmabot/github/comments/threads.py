"""Keep one review thread for each finding: open it once, reword it, and resolve it at the end.

A thread that a person resolved stays resolved. One bad anchor makes GitHub refuse a whole review,
which loses nothing: the caller is told what was not placed.
"""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from lemmabot.findings import Claim, Operation, stable_id
from lemmabot.github.api.client import Client, Refused, unless_refused
from lemmabot.github.api.markers import marker, markers
from lemmabot.github.api.webhooks import Json
from lemmabot.github.jobs import CommitJob
from lemmabot.text import counted, printable

# More would bury the conversation, and GitHub times out on large reviews.
MAX_OPEN_THREADS = 30

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id
          isResolved
          resolvedBy { login }
          line
          startLine
          comments(first: 1) { nodes { fullDatabaseId body viewerDidAuthor } }
        }
      }
    }
  }
}
"""
_KEY = re.compile(r"\w+-\w+-\w+")
_SUGGESTION = re.compile(r"^(`{3,})suggestion$", re.MULTILINE)
log = logging.getLogger(__name__)


class Topic(StrEnum):
    DISPUTE = "dispute"
    SKELETON = "skeleton"
    BODY = "body"


_NOUNS = {
    Topic.DISPUTE: "disputed claim",
    Topic.SKELETON: "skeleton",
    Topic.BODY: "suggestion",
}


@dataclass(frozen=True)
class Remark:
    topic: Topic
    subject: Claim | Operation
    lines: tuple[int, int] | None
    """The first and last line that it stands on; None if the diff has no place for it."""
    body: str

    @property
    def key(self) -> str:
        # Two lemmas that say the same thing share an ID, and each still needs its thread.
        return f"{self.topic}-{self.subject.id}-{stable_id(self.subject.name)}"


@dataclass(frozen=True)
class _Thread:
    id: str
    resolved: bool
    resolved_by_us: bool
    comment_id: str
    body: str
    lines: tuple[int | None, int | None]


async def make_threads_match(
    client: Client,
    job: CommitJob,
    remarks: Sequence[Remark],
    is_settled: Callable[[str, str], bool],
) -> set[str]:
    """Open, reword and resolve threads. Return the keys of the remarks that have one.

    A thread without a remark is resolved only if `is_settled` for its topic and ID: a run that
    broke down has not seen a fix.
    """
    wanted = {remark.key: remark for remark in remarks}
    try:
        threads = await _list_threads(client, job)
    except Refused as refusal:
        log.warning("No review is posted, since it might repeat an earlier one: %s", refusal.reason)
        return set()
    changes = {}
    for key, thread in threads.items():
        if key in wanted and thread.resolved_by_us:
            changes[thread.id] = "unresolveReviewThread"
        elif key not in wanted and not thread.resolved and is_settled(*key.split("-")[:2]):
            changes[thread.id] = "resolveReviewThread"
    if changes:
        await _change_threads(client, changes)
    for key in wanted.keys() & threads.keys():
        await _reword(client, threads[key], wanted[key])
    still_open = sum(key in wanted and not thread.resolved for key, thread in threads.items())
    new = [remark for key, remark in wanted.items() if remark.lines and key not in threads]
    new = new[: max(0, MAX_OPEN_THREADS - still_open)]
    if new and await _post_review(client, job, new):
        return {*threads, *(remark.key for remark in new)}
    return set(threads)


async def _list_threads(client: Client, job: CommitJob) -> dict[str, _Thread]:
    identity = await client.identity()
    owner, _, name = job.repository.full_name.partition("/")
    variables: Json = {"owner": owner, "name": name, "number": job.number, "after": None}
    threads: dict[str, _Thread] = {}
    while True:
        reply = await client.graphql(_THREADS, variables)
        page = reply["repository"]["pullRequest"]["reviewThreads"]
        for node in page["nodes"]:
            ours = [c["body"] for c in node["comments"]["nodes"] if c["viewerDidAuthor"]]
            # `resolvedBy` is typed as a user, so an App shows with or without its suffix, or null.
            resolver = (node["resolvedBy"] or {}).get("login")
            by_us = node["isResolved"] and resolver in (None, identity.slug, identity.login)
            for key in filter(_KEY.fullmatch, markers("".join(ours), "thread")):
                threads[key] = _Thread(
                    node["id"],
                    node["isResolved"],
                    by_us,
                    node["comments"]["nodes"][0]["fullDatabaseId"],
                    ours[0],
                    (node["startLine"] or node["line"], node["line"]),
                )
        if not page["pageInfo"]["hasNextPage"]:
            return threads
        variables["after"] = page["pageInfo"]["endCursor"]


async def _reword(client: Client, thread: _Thread, remark: Remark) -> None:
    """Make a thread say what its finding says now."""
    body = marker("thread", remark.key) + remark.body
    if thread.lines != remark.lines:  # a thread cannot move, and the click would hit other lines
        body = _SUGGESTION.sub(r"\1dafny", body)
    if printable(body).strip() != thread.body.strip():
        with unless_refused("A review thread keeps its old text"):
            await client.write("PATCH", f"/pulls/comments/{thread.comment_id}", {"body": body})


async def _change_threads(client: Client, changes: Mapping[str, str]) -> None:
    """Resolve or reopen threads in one request, since GitHub limits the number of writes."""
    variables = {f"thread{index}": thread for index, thread in enumerate(changes)}
    parameters = ", ".join(f"${name}: ID!" for name in variables)
    fields = " ".join(
        f"{name}: {changes[thread]}(input: {{threadId: ${name}}}) {{ thread {{ id }} }}"
        for name, thread in variables.items()
    )
    with unless_refused("Review threads were left as they are"):
        await client.graphql(f"mutation({parameters}) {{ {fields} }}", variables)


async def _post_review(client: Client, job: CommitJob, remarks: Sequence[Remark]) -> bool:
    async def stored() -> bool | None:
        return remarks[0].key in await _list_threads(client, job) or None

    topics = [remark.topic for remark in remarks]
    counts = [counted(topics.count(topic), _NOUNS[topic]) for topic in Topic if topic in topics]
    review = {
        "commit_id": job.head_sha,
        "event": "COMMENT",
        "body": f"{', '.join(counts)}. The report lists all that is left to do.",
        "comments": [_comment(remark) for remark in remarks],
    }
    with unless_refused("The review's comments become annotations"):
        await client.write("POST", f"/pulls/{job.number}/reviews", review, stored)
        return True
    return False


def _comment(remark: Remark) -> Json:
    assert remark.lines is not None
    first, last = remark.lines
    body = marker("thread", remark.key) + remark.body
    comment = {"path": remark.subject.file, "body": body, "line": last, "side": "RIGHT"}
    if first < last:
        comment |= {"start_line": first, "start_side": "RIGHT"}
    return comment
