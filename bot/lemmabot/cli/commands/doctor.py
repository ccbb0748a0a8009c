"""`lemmabot doctor`: try everything that lemmabot depends on, and say what to do about each."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import typer

from lemmabot.cache import MemoryCache
from lemmabot.cli.env_file import EnvFile, load_env_file
from lemmabot.cli.model_settings import read_endpoint
from lemmabot.cli.output import COULD_NOT_RUN, print_text
from lemmabot.cli.settings import read_installations
from lemmabot.config import CONFIG_PATH, Config, load_config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.process import MAX_OUTPUT_BYTES
from lemmabot.dafny.run.result import ProofOutcome
from lemmabot.dafny.run.toolchain import Toolchain, choose, discover, install_advice
from lemmabot.dafny.run.verifier import WALL_SECONDS, Verifier
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.version import parse_version
from lemmabot.errors import LemmabotError
from lemmabot.llm import Problem, check_access
from lemmabot.report.escape import harmless
from lemmabot.tree import Tree

OLDEST_GIT = "2.32"
"""Older ones cannot take the token from the environment."""

_APP_SETTINGS = re.compile(r"LEMMABOT_(APP_ID|PRIVATE_KEY|WEBHOOK_SECRET|DATABASE_URL)")
_TWO_LEMMAS = """\
lemma IsTrue(n: nat) ensures 2 * n >= n {}
lemma IsFalse(n: nat) ensures 2 * n > n {}
"""


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAILED = "FAILED"


Observation = tuple[Health, str]


@dataclass
class Checkup:
    """The checks, in order. Later ones use what earlier ones found."""

    toolchains: tuple[Toolchain, ...] = ()
    config: Config = field(default_factory=Config)

    async def dafny(self) -> AsyncIterator[Observation]:
        installations = read_installations()
        self.toolchains = tuple(await discover(installations, MemoryCache()))
        for toolchain in self.toolchains:
            solver = toolchain.solver or "none found"
            yield Health.OK, f"{toolchain} ({toolchain.executable}; solver: {solver})"
            if toolchain.is_legacy:
                yield Health.NOTE, "This Dafny is old, and cannot read code written for Dafny 4."
            yield _confinement(toolchain)
            yield await _two_lemmas(Verifier(installations, MemoryCache(), toolchains=[toolchain]))

    async def git(self) -> AsyncIterator[Observation]:
        version = await asyncio.to_thread(_git_version)
        if version and parse_version(version) >= parse_version(OLDEST_GIT):
            yield Health.OK, f"git {version}"
        else:
            yield Health.FAILED, f"Found {version or 'no git'}. Install git {OLDEST_GIT} or later."

    async def repository(self) -> AsyncIterator[Observation]:
        tree = Tree(_nearest_root())
        if tree.read(CONFIG_PATH) is None:
            yield Health.OK, f"There is no {CONFIG_PATH} here, so the defaults apply."
            return
        self.config = load_config(tree)
        for section in (self.config.dafny, *self.config.directory) if self.toolchains else ():
            choose(self.toolchains, section.version)
        yield Health.OK, f"{tree.root / CONFIG_PATH} is valid."

    async def model(self) -> AsyncIterator[Observation]:
        if (endpoint := read_endpoint()) is None:
            yield Health.NOTE, "ANTHROPIC_API_KEY is not set, so only tactics and probes run."
            return
        models = list(dict.fromkeys(model for _, model in self.config.models))
        problems = await check_access(endpoint, models)
        for problem in problems:
            is_doubt = problem.problem is Problem.UNCONFIRMED
            yield Health.NOTE if is_doubt else Health.FAILED, problem.message
        if not problems:
            provider, names = endpoint.provider.title(), ", ".join(models)
            yield Health.OK, f"{provider} gives access to {names}. Asking cost nothing."

    async def app(self) -> AsyncIterator[Observation]:
        if not any(_APP_SETTINGS.match(name) and value for name, value in os.environ.items()):
            yield Health.NOTE, "No App is set up. The command line needs none; `serve` does."
            return
        from lemmabot.cli.operator import read_operator_settings
        from lemmabot.service import diagnosis

        settings = read_operator_settings(os.environ)
        yield Health.OK, diagnosis.describe_limits(settings)
        for look in (diagnosis.examine_storage, diagnosis.examine_registration):
            try:
                yield Health.OK, await look(settings)
            except LemmabotError as error:
                yield Health.FAILED, str(error)


def doctor(env_file: EnvFile = None) -> None:
    """Check Dafny, its sandbox and whatever settings exist."""
    load_env_file(env_file)
    examination = Checkup()
    checks = {
        "Dafny": examination.dafny,
        "git": examination.git,
        "Repository": examination.repository,
        "Model": examination.model,
        "App": examination.app,
    }
    passed = [asyncio.run(_show(subject, check)) for subject, check in checks.items()]
    if not all(passed):
        raise typer.Exit(COULD_NOT_RUN)


async def _show(subject: str, check: Callable[[], AsyncIterator[Observation]]) -> bool:
    seen = []

    def show(health: Health, text: str) -> None:
        seen.append(health)
        print_text(f"{health:8}{subject:12}{harmless(text)}".replace("\n", "\n" + " " * 20))

    try:
        async for observation in check():
            show(*observation)
    except LemmabotError as error:
        show(Health.FAILED, str(error))
    return Health.FAILED not in seen


def _confinement(toolchain: Toolchain) -> Observation:
    limits = (
        f"a bare environment, {toolchain.sandbox.memory_mb} MB of memory, "
        f"{MAX_OUTPUT_BYTES // 2**20} MiB of output and {WALL_SECONDS:.0f} s"
    )
    if why_unconfined := toolchain.sandbox.why_unconfined:
        return Health.NOTE, f"No sandbox: {why_unconfined}. It runs with {limits}."
    return Health.OK, f"It runs under bubblewrap with no network, {limits}."


async def _two_lemmas(verifier: Verifier) -> Observation:
    program = Program.of(SourceFile.from_text("doctor.dfy", _TWO_LEMMAS))
    run = await verifier.run(program, seconds=120)
    true, false = (run.outcome(program.find(name)) for name in ("IsTrue", "IsFalse"))
    if (true, false) == (ProofOutcome.PROVED, ProofOutcome.FAILED):
        return Health.OK, "It proved a true lemma and refuted a false one."
    return Health.FAILED, (
        f"A true lemma came out {true} and a false one {false}, so this Dafny or its solver is "
        f"broken. {install_advice()}"
    )


def _git_version() -> str | None:
    if (git := shutil.which("git")) is None:
        return None
    printed = subprocess.run([git, "--version"], capture_output=True, text=True).stdout
    found = re.search(r"\d+\.\d+(\.\d+)?", printed)
    return found[0] if found else None


def _nearest_root() -> Path:
    here = Path.cwd()
    signs = (CONFIG_PATH, ".git")
    return next((f for f in (here, *here.parents) if any((f / s).exists() for s in signs)), here)
