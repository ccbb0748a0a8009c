"""Run the part of the engine that may cost money: claims, then synthesis.

A fork or a draft gets a model only on a command. A commit's results are cached, so a command
replaces only its own part: `/lemmabot accept` does not undo a `/claimcheck` on a fork, and
`/synthesize A` does not drop B's body. If the cache has lost them, the automatic run is repeated.
"""

from dataclasses import dataclass, field, replace

from lemmabot import __version__, pipeline
from lemmabot.cache import content_key, recall, remember
from lemmabot.findings import ClaimStatus
from lemmabot.github.checkout import Checkout
from lemmabot.github.commands import SlashCommand, Verb
from lemmabot.github.jobs import CommitJob
from lemmabot.pipeline import Engine
from lemmabot.results import (
    BrokenProof,
    ClaimsRequest,
    ClaimsResult,
    SynthesisRequest,
    SynthesisResult,
)
from lemmabot.tree import FileSelection

_CLAIMS, _SYNTHESIS = "job-claims", "job-synthesis"


@dataclass(frozen=True)
class ModelResults:
    claims: ClaimsResult = field(default_factory=ClaimsResult)
    synthesis: SynthesisResult = field(default_factory=SynthesisResult)
    asked_claims: ClaimsResult = field(default_factory=ClaimsResult)
    """This field and the next two hold the results of the job's own commands, for its answer."""
    asked_synthesis: SynthesisResult = field(default_factory=SynthesisResult)
    stabilized: SynthesisResult = field(default_factory=SynthesisResult)

    @staticmethod
    def could_not_run(causes: tuple[str, ...]) -> "ModelResults":
        """Return results that give these causes to the claims check and to every command."""
        claims, synthesis = ClaimsResult(breakdowns=causes), SynthesisResult(breakdowns=causes)
        return ModelResults(claims, SynthesisResult(), claims, synthesis, synthesis)


async def model_results(
    engine: Engine, checkout: Checkout, job: CommitJob, broken: tuple[BrokenProof, ...]
) -> ModelResults:
    withheld = engine.model is not None and (job.fork or job.draft)
    unasked = replace(engine, model=None) if withheld else engine
    settings = engine.config.model_dump(mode="json")
    key = content_key(
        __version__, job.lane, job.head_sha, checkout.merge_base, settings, unasked.model is None
    )
    claims = await recall(engine.cache, _CLAIMS, key, ClaimsResult)
    synthesis = await recall(engine.cache, _SYNTHESIS, key, SynthesisResult)
    if job.asking is None:
        claims = None if claims and claims.breakdowns else claims
        synthesis = None if synthesis and synthesis.breakdowns else synthesis

    # Claims go first: they take two calls a file, and synthesis can use up the budget.
    claims, asked_claims = await _claims(engine, unasked, checkout.scope, job, claims)
    await remember(engine.cache, _CLAIMS, key, claims)
    synthesis, asked_synthesis = await _synthesis(
        engine, unasked, checkout.scope, job, synthesis, broken
    )
    stabilized = SynthesisResult()
    if commands := job.commands(Verb.STABILIZE):
        request = SynthesisRequest(names=_names(commands), stabilize=True)
        stabilized = await pipeline.synthesize(engine, checkout.scope, request)
        synthesis = _with_stabilized(synthesis, stabilized)
    await remember(engine.cache, _SYNTHESIS, key, synthesis)

    unread = any(c.status is ClaimStatus.UNCHECKED and c.basis is None for c in claims.claims)
    if withheld and unread:
        why = "comes from a fork" if job.fork else "is a draft"
        notice = (
            f"This pull request {why}, so no model has read its claims. "
            "Someone with write permission can comment `/claimcheck`."
        )
        claims = replace(claims, withheld=notice)
    return ModelResults(claims, synthesis, asked_claims, asked_synthesis, stabilized)


async def _claims(
    engine: Engine,
    unasked: Engine,
    scope: FileSelection,
    job: CommitJob,
    earlier: ClaimsResult | None,
) -> tuple[ClaimsResult, ClaimsResult]:
    """Check the claims. Return the result to show, and that of this job's command alone."""
    commands = job.commands(Verb.CLAIMCHECK)
    if not commands:
        shown = earlier or await pipeline.check_claims(unasked, scope, ClaimsRequest())
        return shown, ClaimsResult()
    # Either request covers the changed claims too, so only those asked for earlier are added.
    names = _names(commands)
    asked = await pipeline.check_claims(engine, scope, ClaimsRequest(names, everything=not names))
    both = (*(earlier.claims if earlier else ()), *asked.claims)
    newest = {(claim.id, claim.file, claim.name): claim for claim in both}
    return replace(asked, claims=tuple(newest.values())), asked


async def _synthesis(
    engine: Engine,
    unasked: Engine,
    scope: FileSelection,
    job: CommitJob,
    earlier: SynthesisResult | None,
    broken: tuple[BrokenProof, ...],
) -> tuple[SynthesisResult, SynthesisResult]:
    """Write the bodies. Return the result to show, and that of this job's command alone."""
    commands = job.commands(Verb.SYNTHESIZE)
    names = _names(commands)
    automatic = engine.config.synthesis.automatic and job.number is not None
    if earlier is None and automatic and (names or not commands):
        earlier = await pipeline.synthesize(unasked, scope, SynthesisRequest(broken=broken))
    earlier = earlier or SynthesisResult()
    if not commands:
        return earlier, SynthesisResult()
    request = SynthesisRequest(
        names=names,
        advice="\n".join(command.text for command in commands if command.text),
        retry=True,
        finish=not names,
        broken=broken,
        attempt=job.id,
        also=tuple(operation.name for operation in earlier.operations),
    )
    asked = await pipeline.synthesize(engine, scope, request)
    return asked if asked.operations else earlier, asked


def _with_stabilized(earlier: SynthesisResult, stabilized: SynthesisResult) -> SynthesisResult:
    """Add the stabilized files. Earlier work on such a file is dropped: it lacks their edits."""
    files = stabilized.verified_files
    kept = [operation for operation in earlier.operations if operation.file not in files]
    cheaper = [operation for operation in stabilized.operations if operation.level]
    skeletons = {path: raw for path, raw in earlier.skeleton_files.items() if path not in files}
    verified = {**earlier.verified_files, **files}
    return replace(
        earlier, operations=(*kept, *cheaper), verified_files=verified, skeleton_files=skeletons
    )


def _names(commands: list[SlashCommand]) -> tuple[str, ...]:
    """Return the names that were asked for. One command without any asks for everything."""
    if not all(command.names for command in commands):
        return ()
    return tuple(dict.fromkeys(name for command in commands for name in command.names))
