"""List, open and close a commit's two check runs.

GitHub refuses a whole update for one bad annotation or an oversized summary, and the check then
runs for ever. So a refused update is followed by the bare verdict.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import partial

from lemmabot.findings import stable_id
from lemmabot.github.api.client import Client, Refused
from lemmabot.github.api.markers import CheckTag
from lemmabot.github.api.webhooks import APPLY_BUTTON, Asking, Json
from lemmabot.github.jobs import CommitJob
from lemmabot.github.pulls import PullRequest

ANNOTATIONS_PER_REQUEST = 50
MAX_ANNOTATIONS = 500
CANCELLED = "cancelled"

_APPLY = {
    "label": "Apply bodies",
    "description": "Commit the verified bodies to this PR",
    "identifier": APPLY_BUTTON,
}
log = logging.getLogger(__name__)


class CheckName(StrEnum):
    PROOFS = "lemmabot / proofs"
    CLAIMS = "lemmabot / claims"


@dataclass(frozen=True)
class CheckRun:
    id: int
    name: str
    tag: CheckTag
    conclusion: str | None
    title: str
    summary: str
    annotations: int
    started_at: datetime | None

    def belongs_to(self, job: CommitJob) -> bool:
        return self.tag.job == _tag_of(job).job


@dataclass(frozen=True)
class CheckResult:
    conclusion: str
    title: str
    summary: str
    annotations: Sequence[Json] = ()
    offered_sha: str = ""
    """The commit that the Apply button stands for. Without one there is no button."""
    held: str = ""


async def list_checks(client: Client, head_sha: str) -> list[CheckRun]:
    """Our runs on a commit, oldest first."""
    app_id = (await client.identity()).id
    path = f"/commits/{head_sha}/check-runs"
    listed = await client.every(path, "check_runs", app_id=app_id, filter="all")
    ours = (_read(run) for run in listed if CheckTag.read(run.get("external_id")))
    return sorted(ours, key=lambda run: run.id)


async def pushed_since(client: Client, asking: Asking, pull: PullRequest) -> bool:
    """Return whether the head may have moved since a comment, whose event can be minutes late.

    If anything was pushed since, the head counts as the one that the person saw only if one of
    our checks was on it by then.
    """
    if asking.at is None or pull.last_push is None or pull.last_push <= asking.at:
        return False
    runs = await list_checks(client, pull.head_sha)
    return not any(run.started_at and run.started_at <= asking.at for run in runs)


def newest(runs: Iterable[CheckRun], name: CheckName) -> CheckRun | None:
    return max((run for run in runs if run.name == name), key=lambda run: run.id, default=None)


async def _open_check(
    client: Client, job: CommitJob, name: CheckName, existing: Sequence[CheckRun]
) -> CheckRun:
    """Return the job's run of that name: the one among `existing`, or else a new one.

    An existing run will not do if a newer one has a conclusion, which GitHub would go on showing.
    """
    own, last = (
        newest((run for run in existing if run.belongs_to(job)), name),
        newest(existing, name),
    )
    if own and last and own.conclusion != CANCELLED and (own is last or last.conclusion is None):
        return own

    async def stored() -> CheckRun | None:
        runs = await list_checks(client, job.head_sha)
        found = newest((run for run in runs if run.belongs_to(job)), name)
        return found if found and (own is None or found.id > own.id) else None

    page = f"commit/{job.head_sha}" if job.number is None else f"pull/{job.number}"
    body = {
        "name": name.value,
        "head_sha": job.head_sha,
        "status": "in_progress",
        "external_id": str(_tag_of(job)),
        "details_url": f"{client.web_url}/{page}",
    }
    created = await client.write("POST", "/check-runs", body, stored)
    return created if isinstance(created, CheckRun) else _read(created)


async def open_checks(
    client: Client, job: CommitJob, existing: Sequence[CheckRun]
) -> dict[CheckName, CheckRun]:
    return {name: await _open_check(client, job, name, existing) for name in CheckName}


def is_showing(job: CommitJob, runs: Sequence[CheckRun]) -> bool:
    """Return whether the runs that GitHub counts are about the job's head and base, done or not."""
    return all(
        run is not None
        and (run.tag.number, run.tag.revision) == (job.number, job.revision)
        and run.conclusion != CANCELLED
        for run in (newest(runs, name) for name in CheckName)
    )


async def close_check(client: Client, run: CheckRun, outcome: CheckResult) -> None:
    """Write a conclusion, for `conclude` alone. Annotations that the run has are not sent again."""
    verdict: Json = {
        "conclusion": outcome.conclusion,
        "external_id": str(replace(run.tag, offered_sha=outcome.offered_sha, held=outcome.held)),
    }
    if outcome.offered_sha:
        verdict["actions"] = [_APPLY]
    try:
        await _send_in_batches(client, run, outcome, verdict)
    except Refused as refusal:
        if refusal.status != 422:
            raise
        log.warning("GitHub refused the details of %s: %s", run.name, refusal.reason)
        summary = "GitHub refused the details. `lemmabot review` prints them for a checkout."
        bare = {**verdict, "output": {"title": outcome.title, "summary": summary}}
        await client.write("PATCH", f"/check-runs/{run.id}", bare)


async def _send_in_batches(
    client: Client, run: CheckRun, outcome: CheckResult, verdict: Json
) -> None:
    path = f"/check-runs/{run.id}"
    unsent = list(outcome.annotations[run.annotations : MAX_ANNOTATIONS])

    async def has_more_than(count: int) -> bool | None:
        return _read(await client.get(path)).annotations > count or None

    # The verdict goes with the first batch, since people wait for it.
    for start in range(0, max(len(unsent), 1), ANNOTATIONS_PER_REQUEST):
        output: Json = {"title": outcome.title, "summary": outcome.summary}
        if batch := unsent[start : start + ANNOTATIONS_PER_REQUEST]:
            output["annotations"] = batch
        # An update appends its annotations, so a batch that is stored must not be sent again.
        stored = partial(has_more_than, run.annotations + start) if batch else None
        await client.write("PATCH", path, {**verdict, "output": output}, stored)


def _tag_of(job: CommitJob) -> CheckTag:
    return CheckTag(job.number, job.revision, stable_id(job.id))


def _read(run: Json) -> CheckRun:
    tag = CheckTag.read(run["external_id"])
    assert tag is not None
    output, started_at = run.get("output") or {}, run.get("started_at")
    return CheckRun(
        id=run["id"],
        name=run["name"],
        tag=tag,
        conclusion=run.get("conclusion"),
        title=output.get("title") or "",
        summary=output.get("summary") or "",
        annotations=output.get("annotations_count") or 0,
        started_at=datetime.fromisoformat(started_at) if started_at else None,
    )
