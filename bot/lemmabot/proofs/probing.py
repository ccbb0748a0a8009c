"""Put to Dafny the questions about a change that verification does not answer."""

import asyncio
from collections.abc import Awaitable, Sequence

from lemmabot.analysis.history import History
from lemmabot.cache import Cache
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Kind
from lemmabot.probes.runner import Prober
from lemmabot.proofs.contract_changes import judge_changes, lemmas_proved_on_base
from lemmabot.proofs.made_ghost import made_ghost
from lemmabot.proofs.new_proofs import judge_new_proofs
from lemmabot.proofs.plan import Batch
from lemmabot.proofs.summary import Gathered
from lemmabot.proofs.targets import Targets
from lemmabot.proofs.vacuity import find_vacuous
from lemmabot.proofs.verification import BatchResult, Verification


async def probe_guarantees(
    verification: Verification,
    results: Sequence[BatchResult],
    cache: Cache,
    gathered: Gathered,
    targets: Targets | None,
    proved_on_base: Awaitable[set[Declaration]],
) -> None:
    """Compare contracts with the base's, and look for contradictions. The probes share runs."""
    verifier, history = verification.verifier, await verification.history
    programs = {
        d: result.batch.program if result.has_other_files else history.subjects[d].program
        for result in results
        if result.is_finished and result.batch.needs_dafny
        for d in result.batch.declarations
    }
    await gathered.add(made_ghost(verifier, programs, history))
    # A target's helpers may promise what they like, so long as it is proved from them.
    compared = {d: program for d, program in programs.items() if not targets or d in targets.named}
    async with asyncio.TaskGroup() as group:
        prober = Prober(verifier, cache, group)
        await asyncio.gather(
            gathered.add(judge_changes(prober, verifier, compared, history, proved_on_base)),
            gathered.add(find_vacuous(prober, programs, history)),
            gathered.add(judge_new_proofs(verification, prober, results, programs)),
        )
    # Contradictory preconditions fail the smoke test too, and are the better explanation.
    vacuous = {(f.file, f.name) for f in gathered.findings if f.kind is Kind.VACUOUS}
    gathered.findings = [
        finding
        for finding in gathered.findings
        if finding.kind is not Kind.CONTRADICTION or (finding.file, finding.name) not in vacuous
    ]


async def ask_base(
    verifier: Verifier,
    batches: Sequence[Batch],
    targets: Targets | None,
    reading: Awaitable[History],
) -> set[Declaration]:
    """Learn which lemmas about edited code the base proved, while the head is verified."""
    whole = (d for batch in batches if batch.only is None for d in batch.declarations)
    return await lemmas_proved_on_base(verifier, targets.named if targets else whole, await reading)
