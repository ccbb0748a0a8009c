"""Decide what an event calls for, from the pull request as it is now.

A running job is superseded only when its verdict is no longer wanted: the head or the base branch
changed, or the subject is gone. So a late or repeated event, or a command, cancels nothing.
"""

import asyncio
import logging
from collections.abc import Sequence

from lemmabot.github.api.client import (
    BACKOFF_SECONDS,
    AccessLost,
    Client,
    Refused,
    TryLater,
    connect,
)
from lemmabot.github.api.webhooks import Asking, Event, EventKind, Push
from lemmabot.github.branch.apply import apply_on_click, apply_on_command
from lemmabot.github.branch.commits import delete_branches
from lemmabot.github.checks.runs import is_showing, list_checks, open_checks, pushed_since
from lemmabot.github.commands import Verb
from lemmabot.github.comments import replies
from lemmabot.github.comments.conversation import Conversation, acknowledge
from lemmabot.github.host import Host
from lemmabot.github.jobs import Cancellation, CommitJob, StageResult, StopReason
from lemmabot.github.merge_queue import queue_jobs
from lemmabot.github.pulls import (
    PullRequest,
    may_write,
    open_pull_requests,
    open_with_head,
    read_pull_request,
)

log = logging.getLogger(__name__)


async def run_intake(host: Host, event: Event, active: Sequence[CommitJob]) -> StageResult:
    """Return which jobs the event starts, and which of its lane's `active` jobs it supersedes."""
    if event.kind is EventKind.UNINSTALLED:
        host.app.forget_installation(event.installation)
        return _stopping(active, StopReason.UNINSTALLED)
    try:
        async with connect(host.app, event.repository) as client:
            plan = await _plan(client, event, active)
            await _turn_pending(client, plan.start)
            return plan
    except AccessLost as loss:
        log.info("%s", loss)
        return _stopping(active, StopReason.UNINSTALLED)
    except Refused as refusal:
        # GitHub will not send the event again, and without it an old verdict would stand.
        if event.asking is None or refusal.status == 404:
            raise TryLater(1, str(refusal)) from None
        log.warning("The command is dropped: %s", refusal)
        return StageResult()


def _stopping(jobs: Sequence[CommitJob], reason: StopReason) -> StageResult:
    return StageResult(cancel=tuple(Cancellation(job=job, reason=reason) for job in jobs))


async def _turn_pending(client: Client, jobs: Sequence[CommitJob]) -> None:
    """Open their checks now: while a job waits, GitHub would merge on the old verdict."""
    for job in (job for job in jobs if job.asking is None):
        runs = await list_checks(client, job.head_sha)
        if job.again or not is_showing(job, runs):
            await open_checks(client, job, runs)


async def _plan(client: Client, event: Event, active: Sequence[CommitJob]) -> StageResult:
    if event.kind is EventKind.DEQUEUED:
        return _stopping(active, StopReason.CLOSED)
    if event.push:
        pulls = await open_pull_requests(client, event.push.branch)
        outdated = [pull for pull in pulls if await _outdates(client, event.push, pull)]
        return StageResult(start=tuple(_job(event, pull) for pull in outdated))
    if event.number is None:
        return StageResult(start=tuple(await _jobs_for_commit(client, event)))
    if event.asking:
        await acknowledge(client, event.asking)
    pull = await _read_after(client, event, event.number)
    reasons = ((job, pull.reason_to_stop(job)) for job in active)
    cancel = tuple(Cancellation(job=job, reason=reason) for job, reason in reasons if reason)
    if event.asking:
        return StageResult(
            start=tuple(await _serve(client, event, event.asking, pull)), cancel=cancel
        )
    start = [_job(event, pull)] if pull.is_open else []
    if event.kind is EventKind.WITHDRAWN:
        start += [job for job in await queue_jobs(client, event) if pull.number in job.queued]
    if left := event.previous_sha if pull.is_open else pull.head_sha:
        start += await _jobs_for_sharers(client, event, left)
    if not pull.is_open and not pull.fork:
        await delete_branches(client, pull)
    return StageResult(start=tuple(start), cancel=cancel)


async def _outdates(client: Client, push: Push, pull: PullRequest) -> bool:
    """Return whether a push to its base may have changed its settings or its merge base."""
    if push.may_change_settings:
        return True
    try:
        before, after = [
            await client.get(f"/compare/{tip}...{pull.head_sha}", per_page=1)
            for tip in (push.before, push.after)
        ]
    except Refused:  # the branch is new, or no longer shares any history
        return True
    return bool(before["merge_base_commit"]["sha"] != after["merge_base_commit"]["sha"])


async def _jobs_for_sharers(client: Client, event: Event, head_sha: str) -> list[CommitJob]:
    """Return jobs for the other pull requests on a head, which this one no longer holds back."""
    try:
        runs = await list_checks(client, head_sha)
    except Refused:  # GitHub has forgotten the commit, so it is nobody's head
        return []
    numbers = {run.tag.number for run in runs} - {event.number}
    sharers = await open_with_head(client, numbers, head_sha)
    return [_job(event, pull).model_copy(update={"again": True}) for pull in sharers]


async def _read_after(client: Client, event: Event, number: int) -> PullRequest:
    """Read the pull request, and wait if the API still shows the head from before the push."""
    pull = await read_pull_request(client, number)
    for pause in BACKOFF_SECONDS:
        if pull.head_sha != event.previous_sha or not pull.is_open:
            break
        await asyncio.sleep(pause)
        pull = await read_pull_request(client, number)
    return pull


async def _jobs_for_commit(client: Client, event: Event) -> list[CommitJob]:
    """Return the jobs for an event that names only a commit. Our checks on it say which."""
    numbers: set[int | None] = {None}
    if event.kind is EventKind.RERUN:
        numbers = {run.tag.number for run in await list_checks(client, event.head_sha)}
    jobs: list[CommitJob] = []
    for number in numbers:
        if number is None:
            jobs += [j for j in await queue_jobs(client, event) if j.head_sha == event.head_sha]
        elif (pull := await read_pull_request(client, number)).is_open:
            jobs.append(_job(event, pull))
    return jobs


def _job(event: Event, pull: PullRequest) -> CommitJob:
    assert event.repository is not None
    return CommitJob(
        delivery=event.delivery,
        repository=event.repository,
        number=pull.number,
        head_sha=pull.head_sha,
        base_ref=pull.base_ref,
        fork=pull.fork,
        draft=pull.draft,
        again=event.kind in (EventKind.WITHDRAWN, EventKind.PUSHED)
        or (event.kind is EventKind.RERUN and event.head_sha in ("", pull.head_sha)),
        asking=event.asking,
    )


async def _serve(
    client: Client, event: Event, asking: Asking, pull: PullRequest
) -> list[CommitJob]:
    """Answer a command or a click now, or return the job that will."""
    conversation = await Conversation.read(client, pull.number)
    if conversation.has_answered(asking):
        return []
    at_once = [replies.without_running(command) for command in asking.commands]
    if objection := await _objection(client, asking, pull):
        said: list[str | None] = [objection]
    elif event.kind is EventKind.APPLY:
        said = [await apply_on_click(client, pull, event)]
    elif [command.verb for command in asking.commands] == [Verb.APPLY]:
        said = [await apply_on_command(client, pull, asking)]
    elif all(at_once):
        said = at_once
    elif await pushed_since(client, asking, pull):
        said = [replies.ENDINGS[StopReason.MOVED]]
    else:
        return [_job(event, pull)]
    if paragraphs := [paragraph for paragraph in said if paragraph]:
        await conversation.answer(asking, paragraphs)
    return []


async def _objection(client: Client, asking: Asking, pull: PullRequest) -> str | None:
    try:
        if not await may_write(client, asking.by):
            return replies.NEEDS_PERMISSION
    except TryLater:
        # If all of GitHub is down, saying this fails too, and the whole event is tried again.
        return replies.PERMISSION_UNKNOWN
    if len(asking.commands) > replies.MAX_COMMANDS:
        return replies.TOO_MANY
    only_help = {command.verb for command in asking.commands} == {Verb.HELP}
    return None if pull.is_open or only_help else replies.ENDINGS[StopReason.CLOSED]
