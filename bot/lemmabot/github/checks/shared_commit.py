"""Conclude a check on a commit that may be the head of several pull requests.

A check belongs to a commit, and GitHub goes by the newest. A second pull request, whose base
already has the broken proof, would therefore turn the first one green. So a commit passes only
while it passes for every open pull request that it heads.
"""

from collections.abc import Sequence
from dataclasses import replace

from lemmabot.github.api.client import Client
from lemmabot.github.api.pulls import read_pull_request
from lemmabot.github.checks.runs import CheckResult, CheckRun, close_check, list_checks
from lemmabot.github.jobs import CommitJob, revision_of
from lemmabot.verdict import Conclusion

_PASSING = (Conclusion.SUCCESS, Conclusion.NEUTRAL)
_FAILING = (Conclusion.FAILURE, Conclusion.ACTION_REQUIRED)
_HELD = "Does not pass in another pull request"


async def conclude(
    client: Client, job: CommitJob, run: CheckRun, outcome: CheckResult, seen: Sequence[CheckRun]
) -> None:
    """`seen` are the runs that were on the commit when this stage last looked."""
    shared = job.number and any(other.tag.number not in (job.number, None) for other in seen)
    others = await _other_verdicts(client, job, run.name) if shared else []
    failing = [other for other in others if other.conclusion in _FAILING and other.title != _HELD]
    if failing and outcome.conclusion in _PASSING:
        outcome = replace(_held(failing[0].tag.number), offered_sha=outcome.offered_sha)
    await close_check(client, run, outcome)
    if outcome.conclusion in _FAILING and outcome.title != _HELD:
        for other in others:
            if other.conclusion in _PASSING:
                await close_check(client, other, _held(job.number))


async def _other_verdicts(client: Client, job: CommitJob, name: str) -> list[CheckRun]:
    runs = await list_checks(client, job.head_sha)
    latest = {run.tag.number: run for run in runs if run.name == name and run.conclusion}
    verdicts = []
    for number, run in latest.items():
        if number is not None and number != job.number:
            pull = await read_pull_request(client, number)
            if pull.is_open and revision_of(pull.head_sha, pull.base_ref) == run.tag.revision:
                verdicts.append(run)
    return verdicts


def _held(number: int | None) -> CheckResult:
    summary = (
        f"This commit is also the head of #{number}, where this check does not pass, and GitHub "
        "keeps one verdict for a commit. Settle or close that pull request, then choose Re-run."
    )
    return CheckResult(Conclusion.ACTION_REQUIRED, _HELD, summary)
