"""The engine's settings, from the environment."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, TypeAdapter

from lemmabot.cache import Cache, FolderCache, MemoryCache, content_key
from lemmabot.cli.model_settings import read_endpoint
from lemmabot.cli.progress import RUNS
from lemmabot.cli.variables import cache_folder, in_github_actions, parsed, variable
from lemmabot.config import Config
from lemmabot.dafny.run import releases
from lemmabot.dafny.run.sandbox import DEFAULT_MEMORY_MB, SandboxMode, SandboxSettings
from lemmabot.dafny.run.toolchain import Installations
from lemmabot.dafny.run.verifier import ABOUT_DAFNY_ITSELF, Verifier
from lemmabot.llm import Model
from lemmabot.pipeline import Engine


@dataclass(frozen=True)
class _CheckoutCache:
    """Keeps a checkout's results apart. What takes seconds to ask of Dafny itself is shared."""

    own: Cache
    shared: Cache

    async def get(self, kind: str, key: str) -> Any | None:
        return await (self.shared if kind in ABOUT_DAFNY_ITSELF else self.own).get(kind, key)

    async def put(self, kind: str, key: str, value: Any) -> None:
        await (self.shared if kind in ABOUT_DAFNY_ITSELF else self.own).put(kind, key, value)


def local_engine(
    root: Path, config: Config, *, use_model: bool, trusted_cache: Path | None = None
) -> Engine:
    """Return the engine for a checkout. `trusted_cache` replaces the checkout's own cache."""
    cache = FolderCache(trusted_cache) if trusted_cache else _cache_of(root)
    endpoint = read_endpoint() if use_model else None
    model = Model.for_run(endpoint, cache, config.budget.pull_request) if endpoint else None
    return Engine(config, Verifier(read_installations(), cache, progress=RUNS), cache, model)


def read_installations() -> Installations:
    named = [
        os.path.expanduser(name) for name in variable("LEMMABOT_DAFNY").split(os.pathsep) if name
    ]
    # `make setup` links a Dafny that it installed beside the interpreter.
    search_path = [variable("PATH") or os.defpath, str(Path(sys.executable).parent)]
    sandbox = SandboxSettings(
        parsed("LEMMABOT_SANDBOX", TypeAdapter(SandboxMode), "auto"),
        parsed("LEMMABOT_DAFNY_MEMORY_MB", TypeAdapter(PositiveInt), DEFAULT_MEMORY_MB),
    )
    installed = [str(program) for program in releases.installed(dafny_folder())]
    others = [] if named or not installed else ["dafny"]
    return Installations(
        (*named, *installed) or ("dafny",),
        os.pathsep.join(search_path),
        variable("DOTNET_ROOT") or None,
        sandbox,
        optional=tuple(others),
        solver=os.path.expanduser(variable("LEMMABOT_SOLVER")),
    )


def dafny_folder() -> Path:
    """Return where `install-dafny` puts each release."""
    default = Path(variable("XDG_DATA_HOME") or "~/.local/share") / "lemmabot" / "dafny"
    return Path(variable("LEMMABOT_DAFNY_DIR") or default).expanduser()


def _cache_of(root: Path) -> Cache:
    if not _can_trust_stored_results():
        return MemoryCache()
    own = cache_folder() / "local" / content_key(str(root))[:16]
    return _CheckoutCache(FolderCache(own), FolderCache(cache_folder()))


def _can_trust_stored_results() -> bool:
    """Return whether the cache is safe. In Actions, whoever pushes to a ref can fill its cache."""
    if not in_github_actions():
        return True
    runs_the_ref_itself = variable("GITHUB_EVENT_NAME") in ("push", "schedule", "workflow_dispatch")
    return runs_the_ref_itself and variable("GITHUB_REF_PROTECTED") == "true"
