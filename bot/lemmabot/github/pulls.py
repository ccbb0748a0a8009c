"""A pull request as it is now, and who may give it commands."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from lemmabot.github.api.client import Client, Refused
from lemmabot.github.api.webhooks import Json
from lemmabot.github.jobs import CommitJob, StopReason, revision_of


@dataclass(frozen=True)
class PullRequest:
    number: int
    is_open: bool
    draft: bool
    fork: bool
    head_sha: str
    head_ref: str
    base_ref: str
    repository_node: str
    last_push: datetime | None
    """To any branch of the head's repository."""

    @property
    def revision(self) -> str:
        return revision_of(self.head_sha, self.base_ref)

    def reason_to_stop(self, job: CommitJob) -> StopReason | None:
        """Return why the job's verdict is no longer wanted, or None if it still is."""
        if not self.is_open:
            return StopReason.CLOSED
        return None if self.revision == job.revision else StopReason.MOVED


async def read_pull_request(client: Client, number: int) -> PullRequest:
    return _read(await client.get(f"/pulls/{number}"))


async def open_pull_requests(client: Client, base: str) -> list[PullRequest]:
    return [_read(pull) for pull in await client.every("/pulls", state="open", base=base)]


async def open_with_head(
    client: Client, numbers: Iterable[int | None], head_sha: str
) -> list[PullRequest]:
    """Return those of the numbered pull requests that are open and have this head."""
    pulls = [await read_pull_request(client, number) for number in numbers if number]
    return [pull for pull in pulls if pull.is_open and pull.head_sha == head_sha]


def _read(pull: Json) -> PullRequest:
    head, base = pull["head"], pull["base"]
    source = head.get("repo") or {}  # null once a fork is deleted
    pushed_at = source.get("pushed_at")
    return PullRequest(
        number=pull["number"],
        is_open=pull["state"] == "open",
        draft=bool(pull.get("draft")),
        fork=source.get("id") != base["repo"]["id"],
        head_sha=head["sha"],
        head_ref=head["ref"],
        base_ref=base["ref"],
        repository_node=base["repo"]["node_id"],
        last_push=datetime.fromisoformat(pushed_at) if pushed_at else None,
    )


async def may_write(client: Client, login: str) -> bool:
    """Return whether a person has write permission, which `author_association` does not tell."""
    try:
        reply = await client.get(f"/collaborators/{quote(login, safe='')}/permission")
    except Refused:
        return False
    return reply.get("permission") in ("write", "admin")
