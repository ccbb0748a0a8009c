"""The engine's settings, from the environment. A variable that is empty counts as unset."""

import os
import sys
from pathlib import Path
from typing import TypeVar

from pydantic import PositiveInt, TypeAdapter, ValidationError

from lemmabot.cache import Cache, FolderCache, MemoryCache, content_key
from lemmabot.cli.progress import RUNS
from lemmabot.config import Config
from lemmabot.dafny.run.sandbox import DEFAULT_MEMORY_MB, SandboxMode, SandboxSettings
from lemmabot.dafny.run.toolchain import Installations
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.errors import LemmabotError
from lemmabot.llm import DEFAULT_BASE_URL, Endpoint, Model, Price
from lemmabot.pipeline import Engine

_T = TypeVar("_T")


def local_engine(root: Path, config: Config, *, use_model: bool) -> Engine:
    folder = cache_folder() / "local" / content_key(str(root))[:16]
    cache: Cache = FolderCache(folder) if _can_trust_stored_results() else MemoryCache()
    endpoint = read_endpoint() if use_model else None
    model = Model.for_run(endpoint, cache, config.budget.pull_request) if endpoint else None
    return Engine(config, Verifier(read_installations(), cache, progress=RUNS), cache, model)


def read_installations() -> Installations:
    named = [os.path.expanduser(name) for name in _get("LEMMABOT_DAFNY").split(os.pathsep) if name]
    # `make setup` links a Dafny that it installed beside the interpreter.
    search_path = [_get("PATH") or os.defpath, str(Path(sys.executable).parent)]
    sandbox = SandboxSettings(
        _parse("LEMMABOT_SANDBOX", TypeAdapter(SandboxMode), "auto"),
        _parse("LEMMABOT_DAFNY_MEMORY_MB", TypeAdapter(PositiveInt), DEFAULT_MEMORY_MB),
    )
    return Installations(
        tuple(named or ["dafny"]),
        os.pathsep.join(search_path),
        _get("DOTNET_ROOT") or None,
        sandbox,
    )


def read_endpoint() -> Endpoint | None:
    """None without a key: lemmabot then works with the solver alone."""
    if not (key := _get("ANTHROPIC_API_KEY")):
        return None
    base_url = _get("ANTHROPIC_BASE_URL") or DEFAULT_BASE_URL
    if not base_url.startswith(("https://", "http://")):
        raise LemmabotError(
            "ANTHROPIC_BASE_URL should start with https://. Correct it, or unset it."
        )
    return Endpoint(key, base_url, _parse("LEMMABOT_PRICES", TypeAdapter(dict[str, Price]), {}))


def cache_folder() -> Path:
    default = Path(_get("XDG_CACHE_HOME") or "~/.cache") / "lemmabot"
    return Path(_get("LEMMABOT_CACHE_DIR") or default).expanduser()


def in_github_actions() -> bool:
    return _get("GITHUB_ACTIONS") == "true"


def _can_trust_stored_results() -> bool:
    """In GitHub Actions, whoever pushes to a ref can fill the cache that its next run restores."""
    if not in_github_actions():
        return True
    runs_the_ref_itself = _get("GITHUB_EVENT_NAME") in ("push", "schedule", "workflow_dispatch")
    return runs_the_ref_itself and _get("GITHUB_REF_PROTECTED") == "true"


def _get(name: str) -> str:
    return os.environ.get(name, "").strip()


def _parse(name: str, reader: TypeAdapter[_T], default: _T) -> _T:
    if not (value := _get(name)):
        return default
    try:
        return (
            reader.validate_json(value) if value.startswith("{") else reader.validate_strings(value)
        )
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"[{key}]" for key in problem["loc"])
        raise LemmabotError(f"{name}{where}: {problem['msg']}. Correct it, or unset it.") from None
