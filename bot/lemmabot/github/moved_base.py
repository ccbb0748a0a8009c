"""Find the pull requests whose verdicts a push to their base branch has outdated."""

from lemmabot.github.api.client import Client, Refused
from lemmabot.github.api.webhooks import Push
from lemmabot.github.pulls import PullRequest, open_pull_requests


async def outdated_by(client: Client, push: Push) -> list[PullRequest]:
    """Return the pull requests whose settings or merge base the push may have changed."""
    return [
        pull
        for pull in await open_pull_requests(client, push.branch)
        if push.may_change_settings or await _has_new_merge_base(client, push, pull)
    ]


async def _has_new_merge_base(client: Client, push: Push, pull: PullRequest) -> bool:
    try:
        before, after = [
            await client.get(f"/compare/{tip}...{pull.head_sha}", per_page=1)
            for tip in (push.before, push.after)
        ]
    except Refused:  # the branch is new, or no longer shares any history
        return True
    return bool(before["merge_base_commit"]["sha"] != after["merge_base_commit"]["sha"])
