"""The proofs check: let Dafny verify what a change affects, and judge only what is new."""

import asyncio
from collections.abc import Awaitable, Container, Sequence
from dataclasses import dataclass, field

from lemmabot.cache import Cache
from lemmabot.cancellation import running
from lemmabot.config import Config
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding
from lemmabot.probes.runner import Prober
from lemmabot.proofs.affected_files import select
from lemmabot.proofs.assumptions import Assumption, find_assumptions
from lemmabot.proofs.breakage import explain_breakage
from lemmabot.proofs.change import read_change
from lemmabot.proofs.contract_changes import judge_changes, lemmas_proved_on_base
from lemmabot.proofs.costs import cost_notes
from lemmabot.proofs.made_ghost import made_ghost
from lemmabot.proofs.new_proofs import judge_new_proofs
from lemmabot.proofs.plan import plan_batches
from lemmabot.proofs.settings_changes import loosened_settings
from lemmabot.proofs.summary import sum_up
from lemmabot.proofs.targets import read_targets
from lemmabot.proofs.vacuity import find_vacuous
from lemmabot.proofs.verification import CheckedChange, Verification
from lemmabot.results import ProofsResult
from lemmabot.tree import FileSelection

_MANY_FILES = 5


@dataclass
class _Gathered:
    """What the steps after verification found, and why any of them could not run."""

    findings: list[Finding] = field(default_factory=list)
    breakdowns: list[str] = field(default_factory=list)

    async def add(self, work: Awaitable[Sequence[Finding] | None]) -> None:
        """Await `work`, and keep its errors as breakdowns."""
        try:
            found = await work
            self.findings += found or ()
        except* LemmabotError as errors:
            self.breakdowns += sorted(map(str, errors.exceptions))


async def check_proofs(
    scope: FileSelection, config: Config, verifier: Verifier, cache: Cache
) -> ProofsResult:
    """Run the steps of the check, which docs/architecture.md traces."""
    targets = await read_targets(scope, config, verifier) if scope.targets else None
    selection = targets.selection if targets else await asyncio.to_thread(select, scope, config)
    batches = targets.batches if targets else await plan_batches(selection, scope, config, verifier)
    files = {path for batch in batches if batch.needs_dafny for path in batch.paths}
    if len(files) >= _MANY_FILES and verifier.progress.announce:
        verifier.progress.announce(f"Verifying {len(files)} files")

    # While Dafny verifies the head, the change is read and the base is asked about.
    reading = asyncio.ensure_future(asyncio.to_thread(read_change, selection))
    verification, found = Verification(scope, config, verifier, reading), _Gathered()
    whole = (d for batch in batches if batch.only is None for d in batch.declarations)
    # A target's helpers may promise what they like, so long as it is proved from them.
    named = targets.named if targets else None

    async def ask_base() -> set[Declaration]:
        return await lemmas_proved_on_base(verifier, named or whole, await reading)

    async def list_assumptions() -> list[Assumption]:
        return await asyncio.to_thread(find_assumptions, selection, await reading)

    async with running(ask_base()) as on_base:
        results, history, assumptions = await asyncio.gather(
            verification.of_all(batches), reading, list_assumptions()
        )
        change = CheckedChange(
            scope, config, verifier, selection, history, results, verification.newly_rejected
        )
        await asyncio.gather(
            found.add(probe_guarantees(change, cache, found, named, on_base)),
            found.add(cost_notes(change)),
            found.add(explain_breakage(change)),
        )
    await found.add(asyncio.to_thread(loosened_settings, scope, config))

    result = await asyncio.to_thread(sum_up, change, assumptions, found.findings, found.breakdowns)
    return targets.judge(change, result, found.findings) if targets else result


async def probe_guarantees(
    change: CheckedChange,
    cache: Cache,
    found: _Gathered,
    named: Container[Declaration] | None,
    proved_on_base: Awaitable[set[Declaration]],
) -> None:
    """Compare contracts with the base's, and look for contradictions. The probes share runs.

    With `named`, only the contracts of those declarations are compared.
    """
    verifier, programs, history = change.verifier, change.programs, change.history
    compared = {d: program for d, program in programs.items() if named is None or d in named}
    await found.add(made_ghost(verifier, programs, history))
    prober = Prober(verifier, cache, shares_runs=True)
    await asyncio.gather(
        found.add(judge_changes(prober, verifier, compared, history, proved_on_base)),
        found.add(find_vacuous(prober, change)),
        found.add(judge_new_proofs(prober, change)),
    )
