"""Close the checks of a job that did not finish, and answer the command that started it."""

import logging

from lemmabot.github.api.client import AccessLost, Client, Refused, connect
from lemmabot.github.branch.commits import delete_branches
from lemmabot.github.checks.conclude import conclude
from lemmabot.github.checks.runs import CANCELLED, CheckResult, list_checks, open_checks
from lemmabot.github.comments import replies
from lemmabot.github.comments.conversation import Conversation
from lemmabot.github.host import Host
from lemmabot.github.jobs import CommitJob, StopReason
from lemmabot.github.pulls import read_pull_request
from lemmabot.report import escape
from lemmabot.verdict import COULD_NOT_RUN

RERUN_ADVICE = "When that is settled, choose **Re-run** on the check."
SUPERSEDED = CheckResult(CANCELLED, "Superseded", "A newer run has taken this one's place.")
_CLOSED = CheckResult(CANCELLED, "Closed", "The pull request was closed or left the merge queue.")
_INTERRUPTED = "The job ran out of time or kept being interrupted. The operator's log says which."

log = logging.getLogger(__name__)


async def abandon(
    host: Host, job: CommitJob, reason: StopReason, cause: str = _INTERRUPTED
) -> None:
    """Close the checks of a job that will not finish, and answer its command."""
    try:
        if reason is not StopReason.UNINSTALLED:
            async with connect(host.app, job.repository) as client:
                await _abandon(client, job, reason, cause)
    except (AccessLost, Refused) as refusal:
        log.warning("The job's checks could not be closed: %s", refusal)


async def _abandon(client: Client, job: CommitJob, reason: StopReason, cause: str) -> None:
    runs = await list_checks(client, job.head_sha)
    explanation = escape.text(cause[:4000])
    if reason is StopReason.FAILED:
        summary = f"{explanation}\n\n{RERUN_ADVICE}"
        outcome = CheckResult(COULD_NOT_RUN.conclusion, COULD_NOT_RUN.title, summary)
        # A required check that never appears blocks the merge with no word of why.
        own = list((await open_checks(client, job, runs)).values())
    else:
        outcome = SUPERSEDED if reason is StopReason.MOVED else _CLOSED
        own = [run for run in runs if run.belongs_to(job)]
    for run in own:
        if run.conclusion is None:
            await conclude(client, job, run, outcome)
    if job.number is None:
        return
    if job.asking:
        said = [replies.ENDINGS[reason]] + ([explanation] if reason is StopReason.FAILED else [])
        conversation = await Conversation.read(client, job.number)
        await conversation.answer(job.asking, said)
    if reason is StopReason.CLOSED and not job.fork:
        # The job may have written its branch just after the closing event looked for one.
        pull = await read_pull_request(client, job.number)
        if not pull.is_open:
            await delete_branches(client, pull)
