"""Turn a merge-queue commit into a job.

Such a commit holds every pull request ahead of it too. It is judged against the base branch
itself: against its parent, a proof broken further ahead would pass as old debt.
"""

import re

from lemmabot.github.api.client import Client
from lemmabot.github.api.webhooks import Event
from lemmabot.github.jobs import CommitJob

_QUEUE_REF = re.compile(r"refs/heads/gh-readonly-queue/(.+)/pr-(\d+)-([0-9a-f]+)")


async def queue_job(client: Client, event: Event) -> CommitJob | None:
    """Return the job for the event's commit, or None if that is not in a queue."""
    return _job(event, await _queued_commits(client))


async def queue_jobs_holding(client: Client, event: Event, number: int) -> list[CommitJob]:
    """Return a job for each queued commit that holds a pull request."""
    refs = await _queued_commits(client)
    jobs = (_job(event.model_copy(update={"head_sha": sha}), dict(refs)) for sha in refs)
    return [job for job in jobs if job and number in job.queued]


async def _queued_commits(client: Client) -> dict[str, str]:
    listed = await client.get("/git/matching-refs/heads/gh-readonly-queue")
    return {ref["object"]["sha"]: ref["ref"] for ref in listed}


def _job(event: Event, refs: dict[str, str]) -> CommitJob | None:
    assert event.repository is not None
    if event.group:
        refs[event.head_sha] = event.group.head_ref
    base_ref = event.group.base_ref.removeprefix("refs/heads/") if event.group else None
    numbers: list[int] = []
    sha = event.head_sha
    while entry := _QUEUE_REF.fullmatch(refs.pop(sha, "")):
        base_ref, sha = base_ref or entry[1], entry[3]
        numbers.append(int(entry[2]))
    if base_ref is None:
        return None
    return CommitJob(
        delivery=event.delivery,
        repository=event.repository,
        number=None,
        head_sha=event.head_sha,
        base_ref=base_ref,
        queued=tuple(numbers),
        again=event.group is None,
    )
