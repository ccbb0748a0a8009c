"""The row that kills the service at random moments and then looks at every pull request."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.speed_sources import small_file
from benchmarks.speed_tools import Bench, Figure, dafny_runs_of, is_alive
from lemmabot.demo.github.people import PullRequest, Repository
from lemmabot.demo.rig import Rig, open_rig

KILLS = 20
LONGEST_LIFE_IN_DAFNY_RUNS = 2.5
"""A job with synthesis takes about this long, so kills fall on every part of one."""


@dataclass(frozen=True)
class Story:
    pull: PullRequest
    proofs: str
    bodies: int
    replies: int = 0


def random_kills(bench: Bench) -> Iterator[Figure]:
    """20 times: a new pull request, then kill -9 at a random moment of its job, then a restart"""
    moments = random.Random(bench.seed)
    longest = LONGEST_LIFE_IN_DAFNY_RUNS * bench.one_plain_run(small_file(0))
    stories, solvers, kills = list[Story](), set[int](), 0
    with open_rig(bench.new_folder(), bench.cold()) as rig:
        rig.start()
        repository = rig.installed_repository()
        while kills < max(3, bench.scaled(KILLS)):
            stories.append(_begin_story(repository, len(stories)))
            time.sleep(moments.uniform(0, longest))
            if rig.service.is_idle():
                continue
            kills += 1
            solvers |= dafny_runs_of(rig.service.pid)
            rig.service.kill()
            if kills % 5 == 2:  # a command that is sent while nobody listens
                stories[-1] = _ask_for_help(rig, stories[-1])
            rig.service.start()
        rig.settle()
        faults = [f"#{s.pull.number}: {fault}" for s in stories for fault in _faults_of(s)]
        faults += [f"logged: {e}" for e in rig.service.events() if e["level"] == "error"]
    faults += [f"Dafny run {pid} outlived the service" for pid in solvers if is_alive(pid)]
    measured = (
        f"{len(faults)} faults in {len(stories)} pull requests; {kills} kills, each during a job, "
        f"cut off {len(solvers)} Dafny runs"
    )
    yield Figure(
        "all end right, with no duplicates", "\n    ".join([measured, *faults]), not faults
    )


def _begin_story(repository: Repository, number: int) -> Story:
    correct = small_file(number)
    match number % 4:
        case 0:
            unfinished = small_file(number, body=False)
            return Story(repository.open_pull_request({"small.dfy": unfinished}), "failure", 1)
        case 1:
            return Story(repository.open_pull_request({"small.dfy": correct}), "success", 0)
        case 2:
            wrong = correct.replace("else x;", "else x + 1;")
            return Story(repository.open_pull_request({"small.dfy": wrong}), "failure", 0)
        case _:
            pull = repository.open_pull_request({"small.dfy": "method Unclosed() {\n"})
            pull.push({"small.dfy": small_file(number, body=False)})
            return Story(pull, "failure", 1)


def _ask_for_help(rig: Rig, story: Story) -> Story:
    story.pull.comment("/lemmabot help")
    rig.github.webhooks.wait()
    return Story(story.pull, story.proofs, story.bodies, replies=1)


def _faults_of(story: Story) -> Iterator[str]:
    pull = story.pull
    branch = f"lemmabot/pr-{pull.number}"
    offered = pull.repo.log(branch, since=pull.head_sha) if branch in pull.repo.branches else []
    all_checks = [check for commit in pull.commits for check in pull.repo.checks(commit.sha)]
    seen_and_wanted: dict[str, tuple[object, object]] = {
        "checks": (
            sorted(
                (check.name, check.conclusion) for check in pull.checks if "proofs" in check.name
            ),
            [("lemmabot / proofs", story.proofs)],
        ),
        "checks on the head": (len(pull.checks), 2),
        "unfinished checks": (sum(check.conclusion is None for check in all_checks), 0),
        "repeated annotations": (sum(_repeats(check.annotations) for check in pull.checks), 0),
        "reports": (len(pull.bot_comments) - len(pull.replies), 1),
        "replies": (len(pull.replies), story.replies),
        "reviews": (len(pull.reviews), story.bodies),
        "inline comments": (len(pull.threads), story.bodies),
        "commits on the side branch": (len(offered), story.bodies),
    }
    for what, (seen, wanted) in seen_and_wanted.items():
        if seen != wanted:
            yield f"{what}: {seen}, and should be {wanted}"


def _repeats(annotations: list[dict[str, object]]) -> int:
    return len(annotations) - len(set(map(str, annotations)))
