"""A job's two stages: the proofs verdict, which needs no model, and then everything else.

Each reads GitHub's state afresh and rebuilds its own files, so either can be replayed, on any
host. Whatever goes wrong in them ends as `action_required`, which GitHub does not merge on.
"""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from lemmabot import pipeline
from lemmabot.cache import content_key
from lemmabot.config import matches_any
from lemmabot.errors import LemmabotError
from lemmabot.findings import Acceptance
from lemmabot.github import cleanup
from lemmabot.github.api.client import AccessLost, Client, Refused, TryLater, connect
from lemmabot.github.api.pulls import PullRequest, read_pull_request
from lemmabot.github.api.webhooks import Json
from lemmabot.github.checkout import Checkout, check_out
from lemmabot.github.checks.runs import (
    CANCELLED,
    CheckName,
    CheckRun,
    close_check,
    list_checks,
    newest,
    open_check,
)
from lemmabot.github.comments.conversation import Conversation
from lemmabot.github.host import Host
from lemmabot.github.jobs import CommitJob, StopReason
from lemmabot.github.model_stage import Opinions, form_opinions
from lemmabot.github.publish import Publisher
from lemmabot.github.saved_results import recall, remember
from lemmabot.report import Report
from lemmabot.results import ClaimsResult, ProofsResult, SynthesisResult
from lemmabot.verdict import COULD_NOT_RUN, judge_proofs

log = logging.getLogger(__name__)


class _Overtaken(Exception):
    def __init__(self, ending: StopReason) -> None:
        self.ending = ending


async def guarded(
    host: Host, job: CommitJob, stage: Callable[..., Awaitable[Json]], *arguments: Json
) -> Json:
    """Run a stage, and close its checks if it cannot."""
    async with connect(host.app, job.repository) as client:
        try:
            return await stage(host, client, job, *arguments)
        except TryLater:
            raise
        except _Overtaken as overtaken:
            ending, cause = overtaken.ending, ""
        except LemmabotError as error:
            ending, cause = StopReason.FAILED, str(error)
            log.warning("The job could not run: %s", error)
        except Exception as error:
            # Its text could hold anything, so it goes to the log alone.
            ending = StopReason.FAILED
            cause = (
                f"lemmabot has a bug ({type(error).__name__}). "
                f"The operator's log has the details, under delivery {job.delivery}."
            )
            log.exception("The job failed")
        try:
            await cleanup.end(client, job, ending, cause)
        except (AccessLost, Refused) as refusal:
            log.warning("The job's checks could not be closed: %s", refusal)
    return {"outcome": COULD_NOT_RUN.conclusion.value if ending is StopReason.FAILED else CANCELLED}


async def prove(host: Host, client: Client, job: CommitJob) -> Json:
    runs = await list_checks(client, job.head_sha)
    conversation = await _conversation(client, job)
    if _is_repeat(job, runs, conversation):
        return {"outcome": "repeat"}
    for run in runs:
        # Jobs of a lane never overlap, so nobody else will ever finish such a run.
        if run.conclusion is None and run.tag.number == job.number and not run.belongs_to(job):
            await close_check(client, run, cleanup.SUPERSEDED)
    checks = {name: await open_check(client, job, name, runs) for name in CheckName}
    checkout = await check_out(host.mirrors, client, job)
    async with host.engine(job, checkout.config) as engine:
        proofs = await pipeline.check_proofs(replace(engine, model=None), checkout.scope)
        await remember(engine.cache, _proofs_key(job, checkout), proofs)
    await _still_wanted(client, job)
    accepted = await _acceptances(client, job, conversation)
    publisher = Publisher(client, job, checkout, conversation, checks, runs, accepted)
    verdict = await publisher.publish_proofs(proofs)
    nothing_to_say = job.asking is None and not (conversation and conversation.report)
    if nothing_to_say and Report(proofs).is_empty and not _may_hold_claims(checkout):
        await publisher.publish_no_claims()
        return {"outcome": verdict.conclusion.value}
    return {"outcome": verdict.conclusion.value, "next": True, "base_sha": checkout.base_sha}


async def deliberate(host: Host, client: Client, job: CommitJob, handoff: Json) -> Json:
    checkout = await check_out(host.mirrors, client, job, handoff["base_sha"])
    async with host.engine(job, checkout.config) as engine:
        proofs = await recall(engine.cache, ProofsResult, _proofs_key(job, checkout))
        proofs = proofs or await pipeline.check_proofs(replace(engine, model=None), checkout.scope)
        if judge_proofs(proofs) == COULD_NOT_RUN:
            # Nothing is spent on code that could not even be verified.
            causes = proofs.breakdowns
            broken = ClaimsResult(breakdowns=causes)
            opinions = Opinions(
                broken, SynthesisResult(), broken, SynthesisResult(breakdowns=causes)
            )
        else:
            opinions = await form_opinions(engine, checkout, job)
    pull = await _still_wanted(client, job)
    runs = await list_checks(client, job.head_sha)
    checks = {name: await open_check(client, job, name, runs) for name in CheckName}
    conversation = await _conversation(client, job)
    accepted = await _acceptances(client, job, conversation)
    publisher = Publisher(client, job, checkout, conversation, checks, runs, accepted)
    verdict = await publisher.publish_rest(pull, proofs, opinions)
    return {"outcome": verdict.conclusion.value}


def _is_repeat(job: CommitJob, runs: Sequence[CheckRun], conversation: Conversation | None) -> bool:
    """Whether another job has already published all that this one would."""
    if job.again or job.asking or any(run.belongs_to(job) for run in runs):
        return False
    if conversation and conversation.reported_revision not in (None, job.revision):
        return False
    return all(
        run is not None
        and (run.tag.number, run.tag.revision) == (job.number, job.revision)
        and run.conclusion not in (None, CANCELLED)
        for run in (newest(runs, name) for name in CheckName)
    )


def _proofs_key(job: CommitJob, checkout: Checkout) -> str:
    return content_key(job.id, job.head_sha, checkout.base_sha)


def _may_hold_claims(checkout: Checkout) -> bool:
    patterns = (*checkout.config.claims.requirements, *checkout.config.claims.mappings)
    scope = checkout.scope
    return bool(scope.dafny_paths) or any(matches_any(path, patterns) for path in scope.paths)


async def _still_wanted(client: Client, job: CommitJob) -> PullRequest | None:
    if job.number is None:
        return None
    pull = await read_pull_request(client, job.number)
    if ending := pull.ends(job):
        raise _Overtaken(ending)
    return pull


async def _conversation(client: Client, job: CommitJob) -> Conversation | None:
    if job.number is None:
        return None
    return await Conversation.read(client, job.repository, job.number)


async def _acceptances(
    client: Client, job: CommitJob, conversation: Conversation | None
) -> dict[str, Acceptance]:
    accepted = conversation.acceptances if conversation else {}
    for number in job.queued:
        accepted |= (await Conversation.read(client, job.repository, number)).acceptances
    return accepted
