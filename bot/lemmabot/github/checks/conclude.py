"""Conclude a check. Every verdict, and every breakdown, reaches GitHub through here.

A check belongs to a commit, and GitHub goes by the newest. A second pull request, whose base
already has the broken proof, would therefore turn the first one green. So a commit passes only
while it has passed for every open pull request that it heads. Until then a passing verdict is held
back: the run shows `action_required`, and its tag remembers what it is to become.
"""

from collections.abc import Sequence
from dataclasses import replace

from lemmabot.github.api.client import Client
from lemmabot.github.checks.runs import CheckResult, CheckRun, close_check, list_checks
from lemmabot.github.jobs import CommitJob, revision_of
from lemmabot.github.pulls import read_pull_request
from lemmabot.verdict import PASSING, Conclusion

_HELD = "Waiting for another pull request: "


async def conclude(client: Client, job: CommitJob, run: CheckRun, outcome: CheckResult) -> None:
    if outcome.conclusion in PASSING:
        others = await _newest_runs(client, job.head_sha, run.name, but=job.number)
        if waited_for := [number for number, other in others.items() if not _has_passed(other)]:
            outcome = _held(outcome, waited_for[0])
        await close_check(client, run, outcome)
        if not others:
            return  # one that comes later opens a newer run, and looks at this one in its turn
    else:
        await close_check(client, run, outcome)
    await _reconcile(client, job, run.name)


async def _reconcile(client: Client, job: CommitJob, name: str) -> None:
    """Hold back or release the passing verdicts. Of two that end at once, the later sees both."""
    newest = await _newest_runs(client, job.head_sha, name, but=None)
    waited_for = [number for number, run in newest.items() if not _has_passed(run)]
    for run in filter(None, newest.values()):
        shown = CheckResult(run.conclusion or "", run.title, run.summary, (), run.tag.offered_sha)
        if waited_for and run.conclusion in PASSING:
            await close_check(client, run, _held(shown, waited_for[0]))
        elif run.tag.held and not waited_for:
            title, summary = run.title.removeprefix(_HELD), run.summary.partition("\n\n")[2]
            released = replace(shown, conclusion=run.tag.held, title=title, summary=summary)
            await close_check(client, run, released)


async def _newest_runs(
    client: Client, head_sha: str, name: str, *, but: int | None
) -> dict[int, CheckRun | None]:
    """Return the newest run of each open pull request with this head. None is out of date.

    A pull request that is alone on the commit is left out.
    """
    runs: Sequence[CheckRun] = await list_checks(client, head_sha)
    latest = {run.tag.number: run for run in runs if run.name == name and run.tag.number}
    is_alone = but is None and len(latest) == 1 and not any(r.tag.held for r in latest.values())
    newest: dict[int, CheckRun | None] = {}
    for number, run in latest.items():
        if number is not None and number != but and not is_alone:
            pull = await read_pull_request(client, number)
            if pull.is_open and pull.head_sha == head_sha:
                is_current = revision_of(head_sha, pull.base_ref) == run.tag.revision
                newest[number] = run if is_current else None
    return newest


def _has_passed(run: CheckRun | None) -> bool:
    return run is not None and (run.tag.held or run.conclusion) in PASSING


def _held(outcome: CheckResult, number: int) -> CheckResult:
    notice = (
        f"This commit is also the head of #{number}, where this check has not passed, and GitHub "
        "keeps one verdict for a commit. It passes here once that one passes or is closed."
    )
    return replace(
        outcome,
        conclusion=Conclusion.ACTION_REQUIRED,
        title=_HELD + outcome.title,
        summary=f"{notice}\n\n{outcome.summary}",
        held=outcome.conclusion,
    )
