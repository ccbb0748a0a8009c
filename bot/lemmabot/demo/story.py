"""The demo's story. Only the people are scripted: every answer comes from the running service."""

import re

from lemmabot.demo.github.people import PullRequest, Repository
from lemmabot.demo.github.records import AUTHOR, MAINTAINER, Comment
from lemmabot.demo.rig import Rig
from lemmabot.demo.screen import Screen
from lemmabot.errors import LemmabotError
from lemmabot.resources import resource_path

APPLY = "Apply bodies"
HARD_OPERATION, HARD_FILE = "Encode", "base62.dfy"


def play(rig: Rig, repo: Repository, screen: Screen) -> bool:
    """Return whether the pull request ends green."""
    pull = _propose(repo, screen)
    screen.watch(pull, rig.is_settled)
    _show_findings(pull, screen)
    _show_side_branch(pull, screen)

    _fix(pull, screen)
    screen.watch(pull, rig.is_settled)

    if APPLY in pull.check("proofs").buttons:
        screen.scene(f"The {MAINTAINER} presses “{APPLY}”")
        pull.click(pull.check("proofs"), APPLY)
        screen.watch(pull, rig.is_settled)
    screen.comment("The same report, edited in place", _report(pull).body)
    return _conclude(pull, screen)


def _examples(folder: str) -> dict[str, bytes]:
    paths = sorted(resource_path("examples").glob(f"{folder}/*.dfy"))
    return {path.name: path.read_bytes() for path in paths}


def _propose(repo: Repository, screen: Screen) -> PullRequest:
    repo.commit(_examples("existing"))
    files = _examples("proposed")
    screen.scene(f"The {AUTHOR} opens a pull request")
    screen.say(
        f"It touches {', '.join(files)}: a URL shortener and an election tally. Five methods have "
        "contracts and no bodies. An edited definition breaks an old proof. And one lemma "
        "verifies, but does not say what its comment promises.\n"
    )
    return repo.open_pull_request(files, title="Add a URL shortener and an election tally")


def _report(pull: PullRequest) -> Comment:
    if pull.report is None:
        causes = " ".join(dict.fromkeys(check.summary for check in pull.checks))
        raise LemmabotError(f"The service posted no report. {causes or 'It posted no check.'}")
    return pull.report


def _show_findings(pull: PullRequest, screen: Screen) -> None:
    screen.scene("lemmabot reports")
    report = _report(pull)
    screen.comment("The report", report.body)
    for thread in pull.threads:
        # A verified body is suggested in a thread too. It is shown once, with the branch.
        subject = re.search("`(.+?)`", thread.body)
        if not subject or report.status_of(subject[1]) != "VERIFIED":
            screen.comment(f"Review · {thread.path}:{thread.line}", thread.body)


def _show_side_branch(pull: PullRequest, screen: Screen) -> None:
    for branch in sorted(pull.repo.branches.keys() - {"main", pull.branch}):
        screen.scene(f"Its work waits on {branch}")
        for commit in pull.repo.log(branch, since=pull.head_sha):
            subject = commit.message.splitlines()[0]
            screen.diff(
                f"{commit.sha[:7]} {subject}", pull.repo.diff(commit.parents[0], commit.sha)
            )


def _fix(pull: PullRequest, screen: Screen) -> None:
    files = _examples("fixed")
    if _report(pull).status_of(HARD_OPERATION) == "VERIFIED":
        del files[HARD_FILE]  # a model wrote it
        screen.scene(f"The {AUTHOR} corrects the lemma")
    else:
        screen.scene(f"The {AUTHOR} corrects the lemma, and writes {HARD_OPERATION}")
    before = pull.head_sha
    after = pull.push(files, message="Answer the review")
    screen.diff(f"{after[:7]} Answer the review", pull.repo.diff(before, after))
    screen.say("")


def _conclude(pull: PullRequest, screen: Screen) -> bool:
    # Without a model the claims check is neutral, which lets GitHub merge.
    green = pull.check("proofs").conclusion == "success" and (
        pull.check("claims").conclusion in ("success", "neutral")
    )
    if not green:
        screen.say("\n✗ The pull request did not end green. The report says why.", "bold red")
        return False
    resolved = sum(thread.resolved for thread in pull.threads)
    screen.say(f"\n✓ Green, and ready to merge, after {screen.seconds:.0f} s.", "bold green")
    screen.say(f"{resolved} of {len(pull.threads)} review threads are resolved.")
    screen.say("Next: `lemmabot review` in your own repository, or `lemmabot setup` for the App.")
    return True
