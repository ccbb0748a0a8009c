"""Conclude a check. Every verdict, and every breakdown, reaches GitHub through here.

A check belongs to a commit, and GitHub goes by the newest. A second pull request, whose base
already has the broken proof, would therefore turn the first one green. So a commit passes only
while it has passed for every open pull request that it heads. Until then a passing verdict is held
back: the run shows `action_required`, and its tag remembers what it is to become.
"""

from dataclasses import replace

from lemmabot.github.api.client import Client
from lemmabot.github.checks.runs import CheckResult, CheckRun, close_check, list_checks
from lemmabot.github.jobs import CommitJob
from lemmabot.github.pulls import open_with_head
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
    """Return the newest run of each open pull request with this head, except the one named.

    A run that is about an earlier base is given as None. A pull request that is alone on the
    commit, with no verdict held back, is left out.
    """
    runs = await list_checks(client, head_sha)
    latest = {run.tag.number: run for run in runs if run.name == name and run.tag.number}
    if but is None and len(latest) == 1 and not any(run.tag.held for run in latest.values()):
        return {}
    pulls = await open_with_head(client, (number for number in latest if number != but), head_sha)
    pairs = ((pull, latest[pull.number]) for pull in pulls)
    return {pull.number: run if run.tag.revision == pull.revision else None for pull, run in pairs}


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
