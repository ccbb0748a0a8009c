"""The proofs check: let Dafny verify what a change affects, and judge only what is new."""

import asyncio
from collections.abc import Awaitable

from lemmabot.analysis.history import History
from lemmabot.cache import Cache
from lemmabot.cancellation import running
from lemmabot.config import Config
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.proofs.affected_files import AffectedFiles, select
from lemmabot.proofs.assumptions import Assumption, find_assumptions
from lemmabot.proofs.breakage import explain_breakage
from lemmabot.proofs.change import read_change
from lemmabot.proofs.costs import cost_notes
from lemmabot.proofs.plan import plan_batches
from lemmabot.proofs.probing import ask_base, probe_guarantees
from lemmabot.proofs.settings_changes import loosened_settings
from lemmabot.proofs.summary import Gathered, sum_up
from lemmabot.proofs.targets import read_targets
from lemmabot.proofs.verification import Verification
from lemmabot.results import ProofsResult
from lemmabot.tree import FileSelection

_MANY_FILES = 5


async def check_proofs(
    scope: FileSelection, config: Config, verifier: Verifier, cache: Cache
) -> ProofsResult:
    """Run the steps of the check, which docs/architecture.md traces."""
    targets = await read_targets(scope, config, verifier) if scope.targets else None
    selection = targets.selection if targets else await asyncio.to_thread(select, scope, config)
    batches = targets.batches if targets else await plan_batches(selection, scope, config, verifier)
    files = {unit.path for batch in batches if batch.needs_dafny for unit in batch.units}
    if len(files) >= _MANY_FILES and verifier.progress.announce:
        verifier.progress.announce(f"Verifying {len(files)} files")

    # While Dafny verifies the head, the change is read and the base is asked about.
    reading = asyncio.ensure_future(asyncio.to_thread(read_change, selection))
    verification = Verification(scope, config, verifier, reading)
    async with running(ask_base(verifier, batches, targets, reading)) as on_base:
        results, history, assumptions = await asyncio.gather(
            verification.of_all(batches), reading, _assumptions(selection, reading)
        )
        found = Gathered(breakdowns=[*selection.breakdowns, *(r.breakdown for r in results)])
        await asyncio.gather(
            found.add(probe_guarantees(verification, results, cache, found, targets, on_base)),
            found.add(cost_notes(verification, results)),
            found.add(explain_breakage(verifier, results, history)),
        )
    await found.add(asyncio.to_thread(loosened_settings, scope, config))

    whole = await asyncio.to_thread(sum_up, verification, selection, results, assumptions, found)
    return targets.judge(whole, results, found.findings, history) if targets else whole


async def _assumptions(selection: AffectedFiles, history: Awaitable[History]) -> list[Assumption]:
    return await asyncio.to_thread(find_assumptions, selection, await history)
