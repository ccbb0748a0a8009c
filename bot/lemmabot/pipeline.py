"""The entry points of the service and the commands: check proofs, synthesize, and check claims.

An error is returned as a breakdown in the result, so that the other two can still answer. Each of
the three is imported only when it is called, to start quickly.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from lemmabot.cache import Cache
from lemmabot.config import CONFIG_PATH, Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.findings import Usage
from lemmabot.llm import Model
from lemmabot.report import Report
from lemmabot.results import (
    ClaimsRequest,
    ClaimsResult,
    ProofsResult,
    SynthesisRequest,
    SynthesisResult,
)
from lemmabot.tree import FileSelection

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Engine:
    """The settings, verifier, cache and model of one run on one repository."""

    config: Config
    verifier: Verifier
    cache: Cache
    model: Model | None = None


async def check_proofs(engine: Engine, scope: FileSelection) -> ProofsResult:
    from lemmabot import proofs

    try:
        result = await proofs.check_proofs(scope, engine.config, engine.verifier, engine.cache)
    except LemmabotError as error:
        return ProofsResult(breakdowns=(str(error),))
    if CONFIG_PATH in scope.paths and not scope.targets:
        from lemmabot import upgrades

        with suppress(LemmabotError):  # the check has reported settings that cannot be read
            result = await upgrades.with_upgrade_report(result, scope, engine.verifier)
    return result


async def synthesize(
    engine: Engine,
    scope: FileSelection,
    request: SynthesisRequest,
    progress: Progress | None = None,
    *,
    on_end: Progress | None = None,
    stop: asyncio.Event | None = None,
) -> SynthesisResult:
    """`on_end` gets a line for each target. `stop` ends the search, and keeps what is proved."""
    from lemmabot import synthesis, upgrades

    watcher = synthesis.Watcher(progress, on_end, stop or asyncio.Event())
    try:
        if request.stabilize:
            show = progress or (lambda _: None)
            cure = upgrades.Cure(engine.config, engine.model, show, watcher.stop)
            return await upgrades.stabilize(scope, engine.verifier, cure, request.names)
        return await synthesis.synthesize(
            scope, engine.config, engine.verifier, engine.cache, engine.model, request, watcher
        )
    except LemmabotError as error:
        return SynthesisResult(breakdowns=(str(error),))


async def check_claims(
    engine: Engine, scope: FileSelection, request: ClaimsRequest
) -> ClaimsResult:
    from lemmabot import claims

    spent_on_fixes: list[Usage] = []

    async def prove(program: Program, declaration: Declaration) -> SourceFile | None:
        from lemmabot import synthesis

        return await synthesis.prove_one(
            program,
            declaration,
            engine.config,
            engine.verifier,
            engine.cache,
            engine.model,
            spent_on_fixes.append,
        )

    try:
        result = await claims.check_claims(
            scope, engine.config, engine.verifier, engine.cache, engine.model, request, prove
        )
    except LemmabotError as error:
        result = ClaimsResult(breakdowns=(str(error),))
    return replace(result, usage=sum(spent_on_fixes, result.usage))


async def review(
    engine: Engine,
    scope: FileSelection,
    progress: Progress | None = None,
    *,
    may_synthesize: bool = True,
) -> Report:
    """Do all three, as for a pull request. Claims go before synthesis, which costs more."""
    proofs = await check_proofs(engine, scope)
    claims = await check_claims(engine, scope, ClaimsRequest())
    automatic = may_synthesize and engine.config.synthesis.automatic
    request = SynthesisRequest(broken=proofs.broken)
    synthesis = await synthesize(engine, scope, request, progress) if automatic else None
    return Report(proofs, synthesis, claims)
