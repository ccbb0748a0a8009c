"""Make GitHub match a report. Every write looks first, so publishing twice changes nothing.

The claims check is concluded last: once it is, everything else is in place. Only the checks must
succeed; a comment that GitHub refuses, as in a locked conversation, does not cost the verdicts.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from functools import partial

from lemmabot.findings import Acceptance, Claim, Kind, Operation
from lemmabot.github.api.client import Client, unless_refused
from lemmabot.github.branch.offer import Offer, make_offer
from lemmabot.github.checkout import Checkout
from lemmabot.github.checks.annotations import annotate_dispute, annotate_findings
from lemmabot.github.checks.conclude import conclude
from lemmabot.github.checks.runs import CheckName, CheckResult, CheckRun
from lemmabot.github.cleanup import RERUN_ADVICE
from lemmabot.github.commands import Verb
from lemmabot.github.comments import replies
from lemmabot.github.comments.conversation import Conversation
from lemmabot.github.comments.inline import is_settled, remarks_on
from lemmabot.github.comments.threads import make_threads_match
from lemmabot.github.jobs import CommitJob
from lemmabot.github.model_stage import ModelResults
from lemmabot.github.pulls import PullRequest
from lemmabot.report import Report
from lemmabot.report.markdown import Page, claims_summary, proofs_summary, report_comment
from lemmabot.results import ClaimsResult, ProofsResult
from lemmabot.verdict import Verdict


@dataclass
class Publisher:
    client: Client
    job: CommitJob
    checkout: Checkout
    conversation: Conversation | None
    """None in a merge queue, where there are only the checks."""
    checks: Mapping[CheckName, CheckRun]
    accepted: dict[str, Acceptance]

    async def publish_proofs(self, proofs: ProofsResult) -> Verdict:
        # Accepting what the proofs found must not wait in the queue for a model.
        nothing = ModelResults()
        if self._only_accepts(replies.acceptable_ids(proofs, nothing.claims).keys()):
            await self._answer(proofs, nothing)
        report = self._report(proofs)
        await self._conclude_proofs(report, Offer(), threaded=None)
        return report.proofs_verdict

    async def publish_no_claims(self) -> None:
        await self._conclude_claims(Report(claims=ClaimsResult()), set())

    async def publish_model_results(
        self, pull: PullRequest | None, proofs: ProofsResult, results: ModelResults
    ) -> Verdict:
        if self.job.commands(Verb.ACCEPT):
            await self._answer(proofs, results)  # the receipt comes before what rests on it
        report = replace(self._report(proofs), synthesis=results.synthesis, claims=results.claims)
        offer, threaded = Offer(), set[Claim | Operation]()
        if pull and self.conversation:
            offer = await make_offer(self.client, pull, self.checkout, results.synthesis)
            page = self._page(report, offer)
            threaded = await self._review(report, page)
            if self.conversation.report or not report.is_empty:
                markdown = report_comment(report, page)
                with unless_refused("The report was not written"):
                    await self.conversation.show_report(self.job.revision, markdown)
            await self._answer(proofs, results)
        unfinished = any(finding.kind is Kind.UNFINISHED for finding in proofs.findings)
        undecided = self.checks[CheckName.PROOFS].conclusion is None
        if report.operations or unfinished or undecided or self.job.commands(Verb.ACCEPT):
            await self._conclude_proofs(report, offer, threaded)
        await self._conclude_claims(report, threaded)
        return report.claims_verdict

    def _report(self, proofs: ProofsResult) -> Report:
        command = f"lemmabot review --base {self.checkout.merge_base[:12]}"
        return Report(proofs, accepted=tuple(self.accepted.values()), command=command)

    def _page(self, report: Report, offer: Offer) -> Page:
        advice = [RERUN_ADVICE] if report.breakdowns else []
        return Page(
            head_sha=self.job.head_sha,
            blob_url=f"{self.client.web_url}/blob/{self.job.head_sha}",
            branch=offer.branch,
            can_apply=bool(offer.bodies_sha),
            patch=offer.patch,
            notices=(*advice, *self.checkout.notices, *offer.notices),
        )

    async def _review(self, report: Report, page: Page) -> set[Claim | Operation]:
        """Bring the review up to date. Return the claims and operations that have a thread."""
        remarks = await remarks_on(report, page, self.checkout)
        keys = await make_threads_match(self.client, self.job, remarks, partial(is_settled, report))
        return {remark.subject for remark in remarks if remark.key in keys}

    async def _conclude_proofs(
        self, report: Report, offer: Offer, threaded: Set[Claim | Operation] | None
    ) -> None:
        """Conclude the check. An unfinished declaration is annotated only if it has no thread."""
        assert report.proofs is not None
        findings, accepted = report.proofs.findings, report.accepted_ids
        finished = [f for f in findings if f.kind is not Kind.UNFINISHED]
        annotations = annotate_findings(finished, accepted)
        if threaded is not None:
            discussed = {(op.file, op.name) for op in report.operations if op in threaded}
            unfinished = [f for f in findings if f.kind is Kind.UNFINISHED]
            silent = [f for f in unfinished if (f.file, f.name) not in discussed]
            annotations += annotate_findings(silent, accepted)
        page = self._page(replace(report, claims=None), offer)
        verdict, summary = report.proofs_verdict, proofs_summary(report, page)
        outcome = CheckResult(
            verdict.conclusion, verdict.title, summary, annotations, offer.bodies_sha
        )
        await conclude(self.client, self.job, self.checks[CheckName.PROOFS], outcome)

    async def _conclude_claims(self, report: Report, threaded: Set[Claim | Operation]) -> None:
        assert report.claims is not None
        silent = [claim for claim in report.open_disputes if claim not in threaded]
        annotations = [annotate_dispute(claim) for claim in silent]
        annotations += annotate_findings(report.claims.findings, report.accepted_ids)
        page = self._page(Report(claims=report.claims), Offer())
        verdict, summary = report.claims_verdict, claims_summary(report, page)
        outcome = CheckResult(verdict.conclusion, verdict.title, summary, annotations)
        await conclude(self.client, self.job, self.checks[CheckName.CLAIMS], outcome)

    def _only_accepts(self, acceptable: Set[str]) -> bool:
        commands = self.job.asking.commands if self.job.asking else ()
        return bool(commands) and all(
            command.verb is Verb.ACCEPT and acceptable >= set(command.names) for command in commands
        )

    async def _answer(self, proofs: ProofsResult, results: ModelResults) -> None:
        asking, conversation = self.job.asking, self.conversation
        if asking is None or conversation is None or conversation.has_answered(asking):
            return
        report_url = conversation.report["html_url"] if conversation.report else None
        said, granted = replies.after_running(asking, proofs, results, self.accepted, report_url)
        with unless_refused("An answer was not written"):
            await conversation.answer(asking, said, granted)
        self.accepted |= await conversation.acceptances()
