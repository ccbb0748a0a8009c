"""Give each stage of a job an engine: its repository's cache, under the operator's caps.

Each has a verifier of its own, so jobs share the processor through the system's scheduler. With
one line for Dafny, a change to three hundred files would stand in front of everybody else.
"""

import asyncio
import importlib

import structlog

from lemmabot.cache import FolderCache
from lemmabot.config import Config
from lemmabot.dafny.run.toolchain import Installations, Toolchain, discover
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.errors import LemmabotError
from lemmabot.github.host import EngineFactory
from lemmabot.github.jobs import CommitJob
from lemmabot.llm import Endpoint, Model, load_sdk
from lemmabot.pipeline import Engine
from lemmabot.service.settings import OperatorSettings
from lemmabot.service.storage.caches import cache_for
from lemmabot.service.storage.database import Database
from lemmabot.service.storage.spending import SharedLedger

log = structlog.get_logger(__name__)


def engine_factory(
    settings: OperatorSettings,
    database: Database,
    installations: Installations,
    endpoint: Endpoint | None,
) -> EngineFactory:
    toolchains = _find_dafny(installations, settings)
    # The command line loads these when it needs them. Here no job should wait for an import.
    for question in ("proofs", "synthesis", "claims"):
        importlib.import_module(f"lemmabot.{question}")
    if endpoint is not None:
        load_sdk()

    def engine_for(job: CommitJob, wanted: Config) -> Engine:
        config = settings.capped(wanted)
        cache = cache_for(job.repository.id, database, settings)
        ledger = SharedLedger(database, settings, job.lane)
        budget = config.budget.pull_request
        model = Model.for_run(endpoint, cache, budget, ledger) if endpoint else None
        return Engine(config, Verifier(installations, cache, toolchains=toolchains), cache, model)

    return engine_for


def _find_dafny(installations: Installations, settings: OperatorSettings) -> list[Toolchain]:
    """Return the installed Dafnys. With none the service still starts, and its checks say why."""
    try:
        cache = FolderCache(settings.cache_folder / "toolchains")
        toolchains = asyncio.run(discover(installations, cache))
    except LemmabotError as error:
        log.warning("Dafny cannot be used", cause=str(error))
        return []
    for toolchain in toolchains:
        if why_unconfined := toolchain.sandbox.why_unconfined:
            log.warning(
                "Dafny has limits but no sandbox", dafny=str(toolchain), cause=why_unconfined
            )
        else:
            log.info("Dafny runs under bubblewrap", dafny=str(toolchain))
    return toolchains
