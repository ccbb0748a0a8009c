"""People, faults and restarts in any order, against the real service and the GitHub stand-in."""

import itertools
import re
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import ClassVar

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.interleavings.oracle import FILES, deserves_to_pass, receipts
from tests.support.anthropic import AnthropicStandIn
from tests.support.github.site import open_rig
from tests.support.processes import eventually
from tests.support.service import THIS_CODE

BUDGET_USD = 0.2
BASES = ("main", "lenient")
PASSING = ("success", "neutral")

picks = st.integers(0, 5)
changes = st.sampled_from(sorted(FILES))
deliveries = st.sampled_from(["on time"] * 5 + ["late", "twice", "dropped"])
_numbers = itertools.count(1)


@contextmanager
def running_service(folder, workers=0, **settings):
    """Yield a rig and a model that is never right. With workers, `settings` name a database."""
    dafny = folder / "dafny"
    script = Path(__file__).with_name("quick_dafny.py")
    dafny.write_text(f'#!/bin/sh\nexec "{sys.executable}" -SE "{script}" "$@"\n')
    dafny.chmod(0o755)
    with AnthropicStandIn() as model:
        model.otherwise("I cannot do this one.")
        environment = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "LEMMABOT_DAFNY": str(dafny),
            "LEMMABOT_SANDBOX": "off",
            "LEMMABOT_CACHE_DIR": str(folder / "cache"),
            "LEMMABOT_DRAIN_SECONDS": "0",
            "LEMMABOT_WORKER_TIMEOUT_SECONDS": "6",
            "LEMMABOT_JOBS": "3",
            "LEMMABOT_MAX_USD_PER_PULL_REQUEST": str(BUDGET_USD),
            **THIS_CODE,
            **model.environment,
            **settings,
        }
        with open_rig(folder, environment) as rig:
            rig.start(*(["serve", "--webhooks-only"] if workers else []))
            for _ in range(workers):
                rig.start("worker")
            yield rig, model


class Interleavings(RuleBasedStateMachine):
    steps: ClassVar = Counter()
    """How often each rule ran, over all examples."""

    def __init__(self, rig, model):
        super().__init__()
        self.rig, self.model = rig, model
        self.github, self.faults, self.webhooks = rig.github, rig.github.faults, rig.github.webhooks
        self.repo = rig.installed_repository(f"acme/proofs-{next(_numbers)}")
        self.pulls, self.groups, self.late, self.dropped = [], [], [], []
        self.chosen_heads = {}
        """Where a person last put each branch."""
        self.withdrawn = set()
        self.stalls = ExitStack()
        self.spent_before = self._metric("spent_today_usd")

    @initialize(base=st.sampled_from(BASES))
    def begin(self, base):
        self.repo.create_branch("lenient")
        self.repo.commit(FILES["broken"], "lenient")
        self.open("prose", "lenient", "on time")
        self.open("target", base, "on time")
        self._settle()

    @contextmanager
    def _sent(self, how, step):
        self.steps[step] += 1
        if how in ("on time", "twice"):
            sent = len(self.webhooks.deliveries)
            yield
            self.webhooks.wait()
            for delivery in self.webhooks.deliveries[sent:] if how == "twice" else ():
                self.webhooks.redeliver(delivery)
            return
        with self.webhooks.held() if how == "late" else self.github.losing_webhooks() as events:
            yield
        (self.late if how == "late" else self.dropped).extend(events)

    def _pick(self, number, state="open"):
        pulls = [pull for pull in self.pulls if pull.record.state == state]
        return pulls[number % len(pulls)] if pulls else None

    @precondition(lambda self: len(self.pulls) < 5)
    @rule(change=changes, base=st.sampled_from(BASES), how=deliveries)
    def open(self, change, base, how):
        with self._sent(how, "open"):
            self.pulls.append(pull := self.repo.open_pull_request(FILES[change], base=base))
            self.chosen_heads[pull.branch] = pull.head_sha

    @precondition(lambda self: len(self.pulls) < 5)
    @rule(number=picks, how=deliveries)
    def share_a_head(self, number, how):
        if pull := self._pick(number):
            other = BASES[pull.record.base == BASES[0]]
            with self._sent(how, "share a head"):
                self.pulls.append(self.repo.open_pull_request(None, branch=pull.branch, base=other))

    @rule(number=picks, change=changes, force=st.booleans(), how=deliveries)
    def push(self, number, change, force, how):
        if pull := self._pick(number):
            files = FILES[change] | {"log.txt": str(next(_numbers))}
            with self._sent(how, "force-push" if force else "push"):
                self.chosen_heads[pull.branch] = (pull.force_push if force else pull.push)(files)

    @rule(number=picks, how=deliveries)
    def retarget(self, number, how):
        if pull := self._pick(number):
            with self._sent(how, "retarget"):
                pull.change_base(BASES[pull.record.base == BASES[0]])

    @rule(reset=st.booleans(), how=deliveries)
    def move_the_base(self, reset, how):
        with self._sent(how, "move the base"):
            if reset:
                self.repo.create_branch("lenient", at="main")
            else:
                self.repo.commit({"news.txt": str(next(_numbers))}, "lenient")

    @rule(number=picks, how=deliveries)
    def close_or_reopen(self, number, how):
        pull = self.pulls[number % len(self.pulls)]
        is_open = pull.record.state == "open"
        if is_open or self.repo.branches[pull.branch] == pull.head_sha:
            with self._sent(how, "close" if is_open else "reopen"):
                (pull.close if is_open else pull.reopen)()

    @rule(number=picks, text=st.sampled_from(["/synthesize", "/lemmabot help"]), how=deliveries)
    def comment(self, number, text, how):
        if pull := self._pick(number):
            with self._sent(how, "comment"):
                pull.comment(text)

    @rule(number=picks, how=deliveries)
    def accept(self, number, how):
        if not (pull := self._pick(number)):
            return
        self.chosen_heads[pull.branch] = pull.push(FILES["assumed"] | {"log.txt": "accept"})
        self.go_quiet()
        if wanted := pull.report and re.search(r"/lemmabot accept (\w+)", pull.report.body):
            with self._sent(how, "accept"):
                pull.comment(f"/lemmabot accept {wanted[1]} Checked.")

    @rule(number=picks, paste_back=st.booleans(), how=deliveries)
    def withdraw(self, number, paste_back, how):
        answers = [(p, c) for p in self.pulls for c in receipts(p) if c not in self.withdrawn]
        if answers:
            pull, answer = answers[number % len(answers)]
            self.withdrawn.add(answer)
            with self._sent(how, "withdraw"):
                if paste_back:
                    body = answer.body
                    pull.edit(answer, body.partition("\n")[0] + "\nWithdrawn.")
                    pull.edit(answer, body)
                else:
                    pull.delete(answer)

    @rule(number=picks, overtaken=st.booleans())
    def apply(self, number, overtaken):
        offers = [
            (p, c) for p in self.pulls if p.record.state == "open" for c in p.checks if c.buttons
        ]
        if not offers:
            return
        pull, check = offers[number % len(offers)]

        def force_back():
            self.chosen_heads[pull.branch] = self.repo.log(pull.head_sha)[-1].parents[0]
            self.repo.create_branch(pull.branch, self.chosen_heads[pull.branch])

        if overtaken and self.repo.log(pull.head_sha):
            self.faults.after("GET", "/permission$", force_back)
        with self._sent("on time", "Apply"):
            pull.click(check, "Apply bodies")
        self._wait_for_intake()

    @rule(number=picks, how=deliveries)
    def rerun(self, number, how):
        if (pull := self._pick(number)) and pull.checks:
            with self._sent(how, "Re-run"):
                pull.rerun_all()

    @rule(number=picks, how=deliveries)
    def enter_the_merge_queue(self, number, how):
        if (pull := self._pick(number)) and not self.groups and pull.record.base == "main":
            with self._sent(how, "merge queue"):
                self.groups.append((pull, pull.enqueue()))

    @rule(
        method=st.sampled_from(["GET", "POST", "PATCH"]),
        path=st.sampled_from([r"/pulls/\d+$", "/check-runs", "/comments", "/git/"]),
        status=st.sampled_from([404, 408, 500, None]),
    )
    def break_a_call(self, method, path, status):
        self.steps["refused or half-finished call"] += 1
        if status:
            self.faults.refuse(method, path, status)
        else:
            self.faults.lose_reply(method, path)

    @rule(number=picks)
    def stall_a_job(self, number):
        """The next job of one pull request stops just before it concludes, until all goes quiet."""
        self.steps["stall"] += 1
        pull = self.pulls[number % len(self.pulls)]
        if not any(c.body.startswith("/") for c in pull.comments):  # or else its intake would
            self.stalls.enter_context(self.faults.hold("GET", f"/issues/{pull.number}/comments"))

    @rule(number=picks)
    def restart(self, number):
        self.steps["restart"] += 1
        process = self.rig.processes[number % len(self.rig.processes)]
        self.webhooks.wait()
        process.kill()
        process.start()

    @rule()
    def go_quiet(self):
        self.stalls.close()
        for delivery in [*reversed(self.late), *self.dropped]:  # the service asks for those too
            self.webhooks.redeliver(delivery)
        self.late, self.dropped = [], []
        self._settle()
        for pull in (pull for pull in self.pulls if pull.record.state == "open"):
            conclusions = [pull.check(name).conclusion for name in ("proofs", "claims")]
            assert not {None, "cancelled"} & set(conclusions), f"#{pull.number}: {conclusions}"
            ends = pull.record.fork_point(), pull.head_sha
            assert pull.report or ".dfy" not in self.repo.diff(*ends), f"#{pull.number}: no report"
        self.nothing_is_green_undeserved()

    def _settle(self):
        self.rig.settle(timeout=120)
        assert not self.rig.github.crashes, self.rig.github.crashes[0]

    def _metric(self, name):
        lines = self.rig.service.get("/metrics").splitlines()
        return sum(float(line.split()[-1]) for line in lines if re.match(f"lemmabot_{name}", line))

    def _wait_for_intake(self):
        def is_handled():
            self.webhooks.wait()
            sent = len(self.webhooks.deliveries)
            waiting = self._metric('queue_depth{queue="intake"')
            self.webhooks.wait()
            return not waiting and sent == len(self.webhooks.deliveries)

        try:
            eventually(is_handled, 8)
        except AssertionError:  # a stall has caught an intake
            self.stalls.close()
            eventually(is_handled)

    @invariant()
    def nothing_is_green_undeserved(self):
        self._wait_for_intake()
        if self.late or self.dropped:
            return
        with self.rig.github.lock:
            subjects = [(p, p, p.record.base) for p in self.pulls if p.record.state == "open"]
            for pull, subject, base in [*subjects, *((p, g, "main") for p, g in self.groups)]:
                if subject.checks and subject.check("proofs").conclusion in PASSING:
                    accepted = bool(set(receipts(pull)) - self.withdrawn)
                    assert deserves_to_pass(self.repo, subject.head_sha, base, accepted), (
                        f"#{pull.number} is green against {base}"
                    )

    @invariant()
    def no_commit_is_lost_or_brought_back(self):
        with self.rig.github.lock:
            for branch, chosen in self.chosen_heads.items():
                assert self.repo.record.store.is_ancestor(chosen, self.repo.branches[branch])
                authors = {commit.author for commit in self.repo.log(branch, since=chosen)}
                assert authors <= {self.rig.app.login}, f"{branch} has regained a person's commit"

    @invariant()
    def nothing_is_posted_twice(self):
        for pull in self.pulls:
            texts = [comment.body for comment in (*pull.bot_comments, *pull.threads)]
            marks = [re.sub(r"report \w+", "report", text.partition("\n")[0]) for text in texts]
            assert len(marks) == len(set(marks)), marks

    @invariant()
    def no_budget_is_exceeded(self):
        assert self._metric("spent_today_usd") - self.spent_before <= BUDGET_USD * len(self.pulls)

    def teardown(self):
        try:
            self.go_quiet()
        finally:
            self.stalls.close()
            self.faults.clear()
