"""Check a scope's claims, file by file: probes, then the round trip, then fixes.

Trouble with one file, or with a model, is a breakdown that leaves the other results standing.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from lemmabot.cache import Cache
from lemmabot.claims import outcome
from lemmabot.claims.batch import Asker
from lemmabot.claims.case import Case
from lemmabot.claims.fixes import Fixer, Prove
from lemmabot.claims.probes import examine, weigh
from lemmabot.claims.roundtrip import Pair, RoundTrip
from lemmabot.claims.selection import select
from lemmabot.claims.sources import Sources
from lemmabot.claims.standing import standing_of
from lemmabot.config import Config
from lemmabot.dafny.program import Program
from lemmabot.dafny.run import Ending
from lemmabot.dafny.verifier import Verifier
from lemmabot.errors import LemmabotError
from lemmabot.findings import Claim, ClaimStatus, Finding, Kind, Usage, Weight, stable_id
from lemmabot.llm import Model
from lemmabot.results import ClaimsRequest, ClaimsResult
from lemmabot.tree import Scope

_NO_MODEL = "Not checked by a model."
_NO_ANSWER = "The model gave no answer."
_NO_DAFNY = "Dafny could not run."


async def check_claims(
    scope: Scope,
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
    checker = _Checker(selection.sources, verifier, round_trip, prove)
    by_file: dict[str, list[Case]] = {}
    for case in selection.cases:
        by_file.setdefault(case.declaration.file, []).append(case)
    claims = [claim for cases in by_file.values() for claim in await checker.check_file(cases)]
    return ClaimsResult(
        tuple(claims),
        (*checker.findings, *selection.findings),
        asker.usage if asker else Usage(),
        tuple(dict.fromkeys([*checker.breakdowns, *(asker.failures if asker else ())])),
        tuple(dict.fromkeys(checker.toolchains)),
    )


@dataclass
class _Checker:
    sources: Sources
    verifier: Verifier
    round_trip: RoundTrip | None
    prove: Prove | None
    findings: list[Finding] = field(default_factory=list)
    breakdowns: list[str] = field(default_factory=list)
    toolchains: list[str] = field(default_factory=list)

    async def check_file(self, cases: Sequence[Case]) -> list[Claim]:
        try:
            return await self._check(cases[0].contract.program, cases)
        except LemmabotError as error:
            self.breakdowns.append(str(error))
            return [outcome.unchecked(case, _NO_DAFNY) for case in cases]

    async def _check(self, program: Program, cases: Sequence[Case]) -> list[Claim]:
        self.toolchains.append(str(await self.verifier.toolchain(program)))
        why = _NO_ANSWER if self.round_trip else _NO_MODEL
        blank = await asyncio.to_thread(lambda: [outcome.unchecked(case, why) for case in cases])
        contracts = list(dict.fromkeys(case.contract for case in cases))
        examination = await examine(self.verifier, program, contracts)
        if not examination.complete:
            await self._explain_silence(program)
        weaknesses = [weigh(examination, case.contract, case.requirement) for case in cases]
        claims = list(map(outcome.with_probes, blank, weaknesses))
        if self.round_trip is None:
            return claims
        pairs = list(map(Pair.of, cases, weaknesses))
        opinions = await self.round_trip.opinions(pairs)
        for position, (case, pair) in enumerate(zip(cases, pairs, strict=True)):
            if pair in opinions:
                claims[position] = outcome.with_opinion(claims[position], opinions[pair])
            if claims[position].status is ClaimStatus.CONFIRMED:
                standing = await standing_of(self.verifier, case.contract, self.sources)
                claims[position] = outcome.with_standing(claims[position], standing)
        fixer = Fixer(self.verifier, self.round_trip, self.sources, self.prove)
        return await fixer.offer(cases, claims)

    async def _explain_silence(self, program: Program) -> None:
        """The probes came to nothing. If the file itself is at fault, say where."""
        run = await self.verifier.run(program, resolve_only=True)
        if run.ending is not Ending.REJECTED or not run.errors:
            return
        error = run.errors[0]
        message = (
            f"The claims in {program.path} cannot be probed until this is fixed: {error.message}"
        )
        identity = stable_id("refused file", program.path, error.message)
        self.findings.append(
            Finding(identity, Kind.ERROR, Weight.BLOCKS, "", error.file, error.line, message)
        )
