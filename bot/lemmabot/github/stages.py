"""A job's two stages: the proofs stage, which needs no model, and then the model stage.

Each reads GitHub's state afresh and rebuilds its own files, so either can be replayed, on any
host. Whatever goes wrong in them ends as `action_required`, which GitHub does not merge on.
"""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace

from lemmabot import pipeline
from lemmabot.cache import content_key, recall, remember
from lemmabot.config import matches_any
from lemmabot.errors import LemmabotError
from lemmabot.github.api.client import Client, TryLater, connect
from lemmabot.github.checkout import Checkout, check_out
from lemmabot.github.checks.conclude import conclude
from lemmabot.github.checks.progress import showing_progress
from lemmabot.github.checks.runs import (
    CANCELLED,
    CheckName,
    CheckRun,
    is_showing,
    list_checks,
    open_checks,
)
from lemmabot.github.cleanup import SUPERSEDED, abandon
from lemmabot.github.comments.conversation import Conversation
from lemmabot.github.host import Host
from lemmabot.github.jobs import CommitJob, StageResult, StopReason
from lemmabot.github.model_stage import ModelResults, model_results
from lemmabot.github.publish import Publisher
from lemmabot.github.pulls import PullRequest, read_pull_request
from lemmabot.report import Report
from lemmabot.results import ProofsResult
from lemmabot.verdict import COULD_NOT_RUN, judge_proofs

_PROOFS = "job-proofs"
log = logging.getLogger(__name__)


Stage = Callable[[Client, Host, CommitJob], Awaitable[StageResult]]


class _Overtaken(Exception):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


async def run_stage(stage: Stage, host: Host, job: CommitJob) -> StageResult:
    """Give a stage its client, and abandon the job if the stage cannot finish."""
    try:
        async with connect(host.app, job.repository) as client:
            return await stage(client, host, job)
    except TryLater:
        raise
    except _Overtaken as overtaken:
        await abandon(host, job, overtaken.reason)
        return StageResult(outcome=CANCELLED)
    except LemmabotError as error:
        cause = str(error)
        log.warning("The job could not run: %s", error)
    except Exception as error:
        # Its text could hold anything, so it goes to the log alone.
        cause = (
            f"lemmabot has a bug ({type(error).__name__}). "
            f"The operator's log has the details, under delivery {job.delivery}."
        )
        log.exception("The job failed")
    await abandon(host, job, StopReason.FAILED, cause)
    return StageResult(outcome=COULD_NOT_RUN.conclusion)


async def proofs_stage(client: Client, host: Host, job: CommitJob) -> StageResult:
    """Publish the proofs check, without a model."""
    runs = await list_checks(client, job.head_sha)
    if await _is_repeat(client, job, runs):
        return StageResult(outcome="repeat")
    checks = await open_checks(client, job, runs)
    for run in runs:
        # Jobs of a lane never overlap, so nobody else will ever finish an older run of it.
        is_older = run.tag.number == job.number and run.id < checks[CheckName(run.name)].id
        if is_older and run.conclusion is None:
            await conclude(client, job, run, SUPERSEDED)
    checkout = await check_out(host.mirrors, client, job)
    engine = host.engine(job, checkout.config)
    async with showing_progress(client, checks[CheckName.PROOFS], engine.verifier.progress):
        proofs = await pipeline.check_proofs(replace(engine, model=None), checkout.scope)
        await remember(engine.cache, _PROOFS, _proofs_key(job, checkout), proofs)
    await _still_wanted(client, job)
    publisher = await _publisher(client, job, checkout, checks)
    verdict = await publisher.publish_proofs(proofs)
    has_report = publisher.conversation and publisher.conversation.report
    nothing_to_say = job.asking is None and not has_report
    if nothing_to_say and Report(proofs).is_empty and not _may_hold_claims(checkout):
        await publisher.publish_no_claims()
        return StageResult(outcome=verdict.conclusion)
    return StageResult(outcome=verdict.conclusion, next=True, base_sha=checkout.base_sha)


async def model_stage(client: Client, host: Host, job: CommitJob, base_sha: str) -> StageResult:
    """Check the claims, synthesize, and publish all that the proofs stage did not."""
    checkout = await check_out(host.mirrors, client, job, base_sha)
    own = [run for run in await list_checks(client, job.head_sha) if run.belongs_to(job)]
    checks = await open_checks(client, job, own)
    engine = host.engine(job, checkout.config)
    async with showing_progress(client, checks[CheckName.CLAIMS], engine.verifier.progress):
        proofs = await recall(engine.cache, _PROOFS, _proofs_key(job, checkout), ProofsResult)
        proofs = proofs or await pipeline.check_proofs(replace(engine, model=None), checkout.scope)
        if judge_proofs(proofs) == COULD_NOT_RUN:
            # Nothing is spent on code that could not even be verified.
            results = ModelResults.could_not_run(proofs.breakdowns)
        else:
            results = await model_results(engine, checkout, job, proofs.broken)
    pull = await _still_wanted(client, job)
    publisher = await _publisher(client, job, checkout, checks)
    verdict = await publisher.publish_model_results(pull, proofs, results)
    return StageResult(outcome=verdict.conclusion)


async def _is_repeat(client: Client, job: CommitJob, runs: Sequence[CheckRun]) -> bool:
    """Return whether another job has already published all that this one would."""
    if job.again or job.asking or any(run.belongs_to(job) for run in runs):
        return False
    is_running = any(run.conclusion is None for run in runs if run.tag.number == job.number)
    if is_running or not is_showing(job, runs):
        return False
    conversation = await _conversation(client, job)
    return conversation is None or conversation.reported_revision in (None, job.revision)


def _proofs_key(job: CommitJob, checkout: Checkout) -> str:
    return content_key(job.id, job.head_sha, checkout.base_sha)


def _may_hold_claims(checkout: Checkout) -> bool:
    scope, patterns = checkout.scope, checkout.config.claims.patterns
    return bool(scope.dafny_paths) or any(matches_any(path, patterns) for path in scope.paths)


async def _still_wanted(client: Client, job: CommitJob) -> PullRequest | None:
    if job.number is None:
        return None
    pull = await read_pull_request(client, job.number)
    if reason := pull.reason_to_stop(job):
        raise _Overtaken(reason)
    return pull


async def _conversation(client: Client, job: CommitJob) -> Conversation | None:
    return None if job.number is None else await Conversation.read(client, job.number)


async def _publisher(
    client: Client, job: CommitJob, checkout: Checkout, checks: Mapping[CheckName, CheckRun]
) -> Publisher:
    conversation = await _conversation(client, job)
    accepted = await conversation.acceptances() if conversation else {}
    for number in job.queued:
        accepted |= await (await Conversation.read(client, number)).acceptances()
    return Publisher(client, job, checkout, conversation, checks, accepted)
