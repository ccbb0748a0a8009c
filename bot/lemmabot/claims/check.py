"""Check a scope's claims, file by file: probes, then the round trip, then fixes.

Trouble with one file, or with a model, is a breakdown that leaves the other results standing.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from lemmabot.analysis.contracts import Contract
from lemmabot.cache import Cache
from lemmabot.claims import status
from lemmabot.claims.claim import ClaimToCheck
from lemmabot.claims.fixes import Evidence, Fixer, Prove
from lemmabot.claims.loose_contracts import loose_contracts
from lemmabot.claims.model.batch import Asker
from lemmabot.claims.model.compare import Opinion, Pair, RoundTrip
from lemmabot.claims.probes import Examination, Weakness, examine, weigh
from lemmabot.claims.probes.examples import ExampleResults, check_examples
from lemmabot.claims.proof_status import doubt_about, proof_status, supports_of
from lemmabot.claims.requirements.sources import Sources
from lemmabot.claims.selection import select
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Run, RunStatus
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.errors import LemmabotError
from lemmabot.findings import Claim, ClaimStatus, Finding, Kind, Usage, Weight, stable_id
from lemmabot.iterables import by_key
from lemmabot.llm import Model
from lemmabot.probes.runner import Prober
from lemmabot.results import ClaimsRequest, ClaimsResult
from lemmabot.tree import FileSelection

_NO_MODEL = "Not checked by a model."
_NO_ANSWER = "The model gave no answer."
_NO_DAFNY = "Dafny could not run."
_NOT_PROBED = "Dafny could not finish its probes, so it cannot be confirmed."


async def check_claims(
    scope: FileSelection,
    config: Config,
    verifier: Verifier,
    cache: Cache,
    model: Model | None,
    request: ClaimsRequest,
    prove: Prove | None = None,
) -> ClaimsResult:
    selection = await asyncio.to_thread(select, scope, config, request)
    asker = Asker(model) if model else None
    round_trip = RoundTrip(asker, cache, config.models) if asker else None
    checker = _Checker(selection.sources, verifier, cache, round_trip, prove)
    by_file = by_key((case.declaration.file, case) for case in selection.cases)
    groups = await asyncio.gather(*map(checker.probe, by_file.values()))
    await checker.note_loose(selection.unclaimed)
    if request.mapping:  # claimcheck makes two calls a mapping, however many files it names
        groups = [[probed for group in groups for probed in group]]
    claims = [claim for group in groups for claim in await checker.judge(group)]
    return ClaimsResult(
        tuple(claims),
        (*checker.findings, *selection.findings),
        asker.usage if asker else Usage(),
        tuple(dict.fromkeys([*checker.breakdowns, *(asker.failures if asker else ())])),
        tuple(dict.fromkeys(checker.toolchains)),
        unchanged=selection.unchanged,
    )


@dataclass(frozen=True)
class _Probed:
    case: ClaimToCheck
    claim: Claim
    weaknesses: Sequence[Weakness] = ()
    run: Run | None = None
    """Of the claim's file; None if Dafny could not run."""
    is_complete: bool = False
    """All of its probes ran."""


@dataclass
class _Checker:
    sources: Sources
    verifier: Verifier
    cache: Cache
    round_trip: RoundTrip | None
    prove: Prove | None
    findings: list[Finding] = field(default_factory=list)
    breakdowns: list[str] = field(default_factory=list)
    toolchains: list[str] = field(default_factory=list)

    async def probe(self, cases: Sequence[ClaimToCheck]) -> list[_Probed]:
        """Verify and probe the claims of one file."""
        program = cases[0].contract.program
        try:
            claimed = [case.declaration for case in cases]
            for case in cases if self.round_trip else ():  # a claim to confirm needs these proved
                claimed += (await supports_of(self.verifier, case.contract, self.sources))[1]
            run = await self.verifier.run(program, only=claimed)
        except LemmabotError as error:
            self.breakdowns.append(str(error))
            return [_Probed(case, status.unchecked(case, _NO_DAFNY)) for case in cases]
        self.toolchains.append(run.toolchain)
        prober = self._prober()
        if run.ending is RunStatus.REJECTED:
            self.findings.append(_refusal(program, run))
            examination, tried = Examination(), ExampleResults({}, ())
        else:
            examination, tried = await asyncio.gather(
                examine(prober, program, {case.contract: case.requirement for case in cases}),
                check_examples(prober, program, {e: c.contract for c in cases for e in c.examples}),
            )
        self.findings += tried.errors
        self.breakdowns += (f"A probe of {program.path} failed. {why}" for why in prober.breakdowns)
        return await asyncio.to_thread(
            lambda: [self._weigh(c, examination, tried, run, not prober.breakdowns) for c in cases]
        )

    async def note_loose(self, contracts: Sequence[Contract]) -> None:
        with suppress(LemmabotError):  # a note is an extra, and the proofs check says what broke
            self.findings += await loose_contracts(self._prober(), contracts)

    def _prober(self) -> Prober:
        return Prober(self.verifier, self.cache, shares_runs=True)

    def _weigh(
        self,
        case: ClaimToCheck,
        examination: Examination,
        tried: ExampleResults,
        run: Run,
        all_ran: bool,
    ) -> _Probed:
        weaknesses = [tried.weaknesses[e] for e in case.examples if e in tried.weaknesses]
        weaknesses += weigh(examination, case.contract, case.requirement)
        claim = status.unchecked(case, _NO_ANSWER if self.round_trip else _NO_MODEL)
        claim = status.with_probes(claim, weaknesses)
        is_complete = all_ran and examination.is_complete(case.contract)
        if not is_complete and claim.status is not ClaimStatus.DISPUTED:
            claim = status.noting(claim, _NOT_PROBED)
        if self.round_trip is None and (doubt := doubt_about(case.declaration, run)):
            claim = status.noting(claim, f"It {doubt}.")
        return _Probed(case, claim, weaknesses, run, is_complete)

    async def judge(self, group: Sequence[_Probed]) -> list[Claim]:
        claims = {probed.case: probed.claim for probed in group}
        if self.round_trip is None:
            return list(claims.values())
        pairs = {p.case: Pair.of(p.case, p.weaknesses) for p in group if p.run}
        opinions = await self.round_trip.opinions(list(pairs.values()))
        verifiable = [p.case for p in group if p.run and p.run.ending is RunStatus.FINISHED]
        try:
            for probed in group:
                if (pair := pairs.get(probed.case)) and pair in opinions:
                    claims[probed.case] = await self._with_opinion(probed, opinions[pair])
            evidence = {
                p.case: [c for w in p.weaknesses if w.disputes for c in w.outcomes] for p in group
            }
            claims |= await self._fixes(
                self.round_trip, {c: claims[c] for c in verifiable}, evidence
            )
        except LemmabotError as error:
            self.breakdowns.append(str(error))
        return list(claims.values())

    async def _fixes(
        self, round_trip: RoundTrip, claims: dict[ClaimToCheck, Claim], evidence: Evidence
    ) -> dict[ClaimToCheck, Claim]:
        """Offer fixes for weakened claims. A model's failure on these extras is no breakdown."""
        asker = Asker(round_trip.asker.model)
        prober = self._prober()
        fixer = Fixer(
            self.verifier, prober, replace(round_trip, asker=asker), self.sources, self.prove
        )
        try:
            return await fixer.offer(claims, evidence)
        finally:
            round_trip.asker.usage += asker.usage

    async def _with_opinion(self, probed: _Probed, opinion: Opinion) -> Claim:
        claim = status.with_opinion(probed.claim, opinion)
        if claim.status is not ClaimStatus.CONFIRMED:
            return claim
        if not probed.is_complete:
            return replace(claim, status=ClaimStatus.UNCHECKED)
        proof = await proof_status(self.verifier, probed.case.contract, self.sources, probed.run)
        return status.with_proof_status(claim, proof)


def _refusal(program: Program, run: Run) -> Finding:
    causes = run.errors
    file, line = (causes[0].file, causes[0].line) if causes else (program.path, 1)
    cause = causes[0].message if causes else "Dafny refuses the file"
    message = f"The claims in {program.path} cannot be checked until this is fixed: {cause}"
    identity = stable_id("refused file", program.path, cause)
    return Finding(identity, Kind.ERROR, Weight.BLOCKS, "", file, line, message)
