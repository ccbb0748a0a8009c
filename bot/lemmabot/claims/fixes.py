"""Suggest a stronger contract for a disputed claim, together with its proof.

A model's proposal has to pass the same checks as the claim: the probes, the blind round trip, and
Dafny on the whole file. If it passes the first two and cannot be proved, the claim gets a note,
since the requirement itself may be false.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.contracts import Contract
from lemmabot.claims.claim import ClaimToCheck
from lemmabot.claims.model.batch import BatchItem, Question
from lemmabot.claims.model.compare import Pair, RoundTrip
from lemmabot.claims.model.restatement import Restatement, restate
from lemmabot.claims.probes import examine, weigh
from lemmabot.claims.proof_status import proof_status
from lemmabot.claims.requirements.sources import Sources
from lemmabot.claims.status import noting
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import RunStatus
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.evaluate.calls import Call
from lemmabot.findings import AtFault, Claim, ClaimStatus, Mismatch
from lemmabot.probes import instances
from lemmabot.probes.runner import ProbeOutcome, Prober
from lemmabot.workbench.suggestion import suggestion_between

Prove = Callable[[Program, Declaration], Awaitable[SourceFile | None]]
"""Writes a proof of a declaration, and gives its file back; None if it found none."""

Evidence = Mapping[ClaimToCheck, Sequence[Call]]
"""The outcomes that show each contract to be too loose."""

RESTATE = Question("restate.md", Restatement, remember=True)


@dataclass(frozen=True)
class Fixer:
    verifier: Verifier
    prober: Prober
    round_trip: RoundTrip
    sources: Sources
    prove: Prove | None

    async def offer(
        self, claims: Mapping[ClaimToCheck, Claim], evidence: Evidence
    ) -> dict[ClaimToCheck, Claim]:
        """Return the weakened claims, each with a suggestion or a note where there is one."""
        # Rewriting a lemma for one requirement could drop what it says for another.
        weak = {
            case: claim
            for case, claim in claims.items()
            if _is_fixable(case, claim) and case.is_sole_claim
        }
        proposals = await self._proposals(weak)
        excluding = {
            c: new for c, new in proposals.items() if await self._rules_out(new, evidence[c])
        }
        faithful = await self._faithful(excluding)
        failures = self.round_trip.asker.failures[:1]
        notes = [f"No fix is offered, since a model call failed: {cause}" for cause in failures]
        return {
            case: await self._with_fix(claim, case, faithful[case])
            if case in faithful
            else noting(claim, *notes)
            for case, claim in weak.items()
        }

    async def _proposals(
        self, weak: Mapping[ClaimToCheck, Claim]
    ) -> dict[ClaimToCheck, ClaimToCheck]:
        items = {case: _item(case, claim) for case, claim in weak.items()}
        asker, model = self.round_trip.asker, self.round_trip.models.compare
        answers = await asker.ask(model, RESTATE, items)
        proposals = {case: _restated(case, answer) for case, answer in answers.items()}
        return {case: new for case, new in proposals.items() if new and new.id != case.id}

    async def _rules_out(self, proposal: ClaimToCheck, outcomes: Sequence[Call]) -> bool:
        """Return whether Dafny proves that it forbids one of the outcomes, if there are any."""
        contract = proposal.contract
        asked = [
            (replace(call, contract=contract), instances.Question.RULED_OUT) for call in outcomes
        ]
        answers = await instances.ask(self.prober, contract.program, asked)
        return not asked or any(answer.outcome is ProbeOutcome.PROVED for answer in answers)

    async def _faithful(
        self, proposals: Mapping[ClaimToCheck, ClaimToCheck]
    ) -> dict[ClaimToCheck, ClaimToCheck]:
        pairs: dict[ClaimToCheck, Pair] = {}
        for case, proposal in proposals.items():
            contract = proposal.contract
            examination = await examine(self.prober, contract.program, {contract: case.requirement})
            pair = Pair.of(proposal, weigh(examination, contract, case.requirement))
            if examination.is_complete(contract) and not pair.settled:
                pairs[case] = pair
        opinions = await self.round_trip.opinions(list(pairs.values()))
        return {
            case: proposals[case]
            for case, pair in pairs.items()
            if pair in opinions and opinions[pair].first.mismatch is None
        }

    async def _with_fix(self, claim: Claim, case: ClaimToCheck, proposal: ClaimToCheck) -> Claim:
        said = proposal.contract.quoted
        proved = await self._proved(proposal.contract)
        if proved is None:
            note = f"The requirement may not hold: {said} would state it, and no proof was found."
        elif await self._breaks_something(case.contract.program, proved.program):
            note = f"{said} states the requirement and can be proved, but its callers must change."
        elif suggestion := suggestion_between(case.declaration.source, proved.declaration.source):
            return replace(claim, suggestion=suggestion)
        else:
            note = f"{said} states the requirement and can be proved."
        return noting(claim, note)

    async def _proved(self, contract: Contract) -> Contract | None:
        """Return it with the body that it has. A lemma may get a new proof, and code never."""
        if await self._holds(contract):
            return contract
        lemma = contract.declaration
        if self.prove is None or lemma.body is None or lemma.kind is DeclarationKind.METHOD:
            return None
        emptied = _in_source(contract, lemma.source.replace(lemma.body, "{}"))
        source = emptied and await self.prove(emptied.program, emptied.declaration)
        proved = _in_source(contract, source) if source else None
        return proved if proved and await self._holds(proved) else None

    async def _holds(self, contract: Contract) -> bool:
        return not (await proof_status(self.verifier, contract, self.sources)).doubt

    async def _breaks_something(self, before: Program, after: Program) -> bool:
        if (now := await self.verifier.run(after)).is_clean:
            return False
        was = await self.verifier.run(before)
        failing = {name for name, row in was.rows.items() if not row.outcome.holds}
        broken = (name not in failing and not row.outcome.holds for name, row in now.rows.items())
        return now.ending is not RunStatus.FINISHED or any(broken)


def _is_fixable(case: ClaimToCheck, claim: Claim) -> bool:
    """Return whether a weakened claim's contract can be rewritten. An inherited one cannot."""
    lemma = case.declaration
    is_weakened = claim.status is ClaimStatus.DISPUTED and claim.kind is Mismatch.WEAKENED
    is_lemma = lemma.kind is DeclarationKind.LEMMA and not lemma.results
    is_plain = (is_lemma or lemma.kind is DeclarationKind.METHOD) and lemma.body is not None
    is_own = len(case.contract.lineage) == 1 and not case.contract.is_one_clause
    return is_weakened and is_plain and is_own and claim.at_fault is not AtFault.TEXT


def _item(case: ClaimToCheck, claim: Claim) -> BatchItem:
    fields = ("requirement", case.requirement), ("contract", case.blind.text)
    return BatchItem((*fields, ("difference", claim.explanation)), case.blind.definitions)


def _restated(case: ClaimToCheck, proposal: Restatement) -> ClaimToCheck | None:
    try:
        contract = _in_source(case.contract, restate(case.declaration, proposal))
    except ParseError:
        return None
    return ClaimToCheck(case.requirement, contract) if contract else None


def _in_source(contract: Contract, source: SourceFile) -> Contract | None:
    program = contract.program.with_source(source)
    declaration = program.get(contract.declaration.qualified_name)
    return Contract(program, declaration) if declaration else None
