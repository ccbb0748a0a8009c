"""What the service calls. Each entry point takes and returns JSON, and can be repeated at will.

Jobs of one lane must run one after the other: that is what keeps one report and one branch. The
only expected exception is TryLater, after which the same call is to be made again.
"""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from lemmabot.github import cleanup, stages
from lemmabot.github.api import missed_webhooks
from lemmabot.github.api.app import App
from lemmabot.github.api.client import AccessLost, Refused, TryLater, connect
from lemmabot.github.api.webhooks import Event, EventKind, Json
from lemmabot.github.host import Host
from lemmabot.github.intake import IntakePlan, plan_for
from lemmabot.github.jobs import CommitJob, StopReason

log = logging.getLogger(__name__)


async def intake(host: Host, event: Json, active: Sequence[Json]) -> Json:
    """Which of the lane's `active` jobs the event supersedes, and which jobs it starts."""
    parsed, jobs = Event.model_validate(event), [CommitJob.model_validate(job) for job in active]
    plan = IntakePlan(cancel=[(job, StopReason.UNINSTALLED) for job in jobs])
    if parsed.kind is EventKind.UNINSTALLED:
        host.app.forget_installation(parsed.installation)
    else:
        try:
            async with connect(host.app, parsed.repository) as client:
                plan = await plan_for(client, parsed, jobs)
        except AccessLost as loss:
            log.info("%s", loss)
        except Refused as refusal:
            # GitHub will not send the event again, and without it an old verdict would stand.
            if parsed.asking is None or refusal.status == 404:
                raise TryLater(1, str(refusal)) from None
            log.warning("The command is dropped: %s", refusal)
            plan = IntakePlan()
    return {
        "start": [job.model_dump(mode="json") for job in plan.start],
        "cancel": [
            {"job": job.model_dump(mode="json"), "reason": ending.value}
            for job, ending in plan.cancel
        ],
    }


async def run_proofs(host: Host, job: Json) -> Json:
    """Publish the proofs check, without a model. `next` says whether `run_model` must follow."""
    handoff = await stages.guarded(host, CommitJob.model_validate(job), stages.prove)
    return {"next": False, **handoff}


async def run_model(host: Host, job: Json, handoff: Json) -> Json:
    """Check claims, synthesize, and publish all the rest. It may run on another host."""
    return await stages.guarded(host, CommitJob.model_validate(job), stages.deliberate, handoff)


async def abandon(host: Host, job: Json, reason: str) -> None:
    """Close the checks of a job that will not finish, and answer its command."""
    parsed, ending = CommitJob.model_validate(job), StopReason(reason)
    if ending is StopReason.UNINSTALLED:
        return
    try:
        async with connect(host.app, parsed.repository) as client:
            await cleanup.end(client, parsed, ending)
    except (AccessLost, Refused) as refusal:
        log.warning("The job's checks could not be closed: %s", refusal)


async def redeliver_missed(host: Host, since: str) -> int:
    moment = datetime.fromisoformat(since)
    async with connect(host.app) as client:
        return await missed_webhooks.redeliver_missed(
            client, moment.replace(tzinfo=moment.tzinfo or UTC)
        )


async def learn_identity(host: Host) -> None:
    """Every job needs the App's login. It is asked for once, and a wrong key shows at start-up."""
    async with connect(host.app) as client:
        await client.identity()


async def describe_app(app: App) -> Json:
    async with connect(app) as client:
        reply = await client.get("/app")
    return {key: reply.get(key) for key in ("slug", "name", "permissions", "events")}
