"""Apply: fast-forward a pull request to the verified bodies that were offered for its head.

The offer is read from the check run, which only the App can write, and never from the side
branch, which anyone with write permission can.
"""

from lemmabot.github.api.client import Client, Refused
from lemmabot.github.api.webhooks import Asking, Event
from lemmabot.github.branch.commits import fast_forward
from lemmabot.github.checks.runs import CheckName, list_checks, newest, pushed_since
from lemmabot.github.comments.replies import ENDINGS
from lemmabot.github.jobs import StopReason
from lemmabot.github.pulls import PullRequest
from lemmabot.report import escape


async def apply_on_command(client: Client, pull: PullRequest, asking: Asking) -> str:
    """Serve `/lemmabot apply`, and return the answer."""
    if pull.fork:
        return "lemmabot cannot write to a fork. Use the suggestions, or the patch in the report."
    runs = [
        run for run in await list_checks(client, pull.head_sha) if run.tag.number == pull.number
    ]
    offer = newest((run for run in runs if run.tag.offered_sha), CheckName.PROOFS)
    if offer is None and any(run.conclusion is None for run in runs):
        return "No verified bodies wait yet: the run is still going. Ask again when it has ended."
    if offer is None:
        return "Nothing to do: no verified bodies wait for this head."
    if await pushed_since(client, asking, pull):
        return ENDINGS[StopReason.MOVED]
    sha = offer.tag.offered_sha
    return await _apply(client, pull, sha) or f"Applied the verified bodies as {sha}."


async def apply_on_click(client: Client, pull: PullRequest, event: Event) -> str | None:
    """Serve the Apply button. Return why it failed; success shows as a new commit."""
    if pull.head_sha == event.offered_sha:
        return None
    if pull.head_sha != event.head_sha or not event.offered_sha:
        return (
            "Those bodies were verified for an earlier commit, so they were not applied. "
            "Use the button on the newest check."
        )
    return await _apply(client, pull, event.offered_sha)


async def _apply(client: Client, pull: PullRequest, sha: str) -> str | None:
    try:
        is_applied = await fast_forward(client, pull, sha)
    except Refused as refusal:
        return (
            f"GitHub refused to move {escape.code(pull.head_ref)}: {escape.code(refusal.reason)}. "
            f"You can take the bodies yourself with `git pull origin {sha}`."
        )
    return None if is_applied else ENDINGS[StopReason.MOVED]
