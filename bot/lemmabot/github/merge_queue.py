"""Turn a merge-queue commit into a job.

Such a commit holds every pull request ahead of it too. It is judged against the base branch
itself: against its parent, a proof broken further ahead would pass as old debt.
"""

import re

from lemmabot.github.api.client import Client
from lemmabot.github.api.webhooks import Event
from lemmabot.github.jobs import CommitJob

_QUEUE_REF = re.compile(r"refs/heads/gh-readonly-queue/(.+)/pr-(\d+)-([0-9a-f]+)")


async def queue_jobs(client: Client, event: Event) -> list[CommitJob]:
    """Return a job for each commit in the repository's merge queues."""
    listed = await client.get("/git/matching-refs/heads/gh-readonly-queue")
    refs = {ref["object"]["sha"]: ref["ref"] for ref in listed}
    if event.group:  # the listing may not show it yet
        refs[event.head_sha] = event.group.head_ref
    return [job for sha in refs if (job := _job(event, sha, dict(refs)))]


def _job(event: Event, head_sha: str, refs: dict[str, str]) -> CommitJob | None:
    """Find what a commit holds. Each ref names its pull request and the commit ahead of it."""
    assert event.repository is not None
    group = event.group if head_sha == event.head_sha else None
    base_ref = group.base_ref.removeprefix("refs/heads/") if group else None
    numbers: list[int] = []
    sha = head_sha
    while entry := _QUEUE_REF.fullmatch(refs.pop(sha, "")):
        base_ref, sha = base_ref or entry[1], entry[3]
        numbers.append(int(entry[2]))
    if base_ref is None:
        return None
    return CommitJob(
        delivery=event.delivery,
        repository=event.repository,
        number=None,
        head_sha=head_sha,
        base_ref=base_ref,
        queued=tuple(numbers),
        again=group is None,
    )
