"""Run Dafny on a program, in a scratch folder that holds that program and nothing else.

Runs are remembered by content, so the same text, options and Dafny are never verified twice,
unless a clock decided the result.
"""

import asyncio
import hashlib
import re
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from weakref import WeakValueDictionary

from lemmabot import __version__
from lemmabot.cache import Cache, content_key
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run import dafny2, dafny4
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.run.only import narrow, symbol_filter
from lemmabot.dafny.run.output import SIDE_FILE, RunRequest, Transcript
from lemmabot.dafny.run.process import available_cores, run_process
from lemmabot.dafny.run.result import Diagnostic, Run, RunStatus
from lemmabot.dafny.run.stored import FORMAT, revive_run, store_run
from lemmabot.dafny.run.toolchain import Installations, Toolchain, choose, discover
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.progress import Progress

__all__ = ["CANDIDATE_RESOURCES", "WALL_SECONDS", "Verifier", "available_cores"]

CANDIDATE_RESOURCES = 2_000_000
"""Suits a candidate or a probe: nine in ten real proofs need under a tenth of it."""
WALL_SECONDS = 900.0

_CACHE_KIND = "dafny-run"
_LIBRARY_KIND, _LIBRARY_FILE = "standard-library", "lemmabot-standard-library.dfy"
_INCLUDER = "lemmabot-project.dfy"
# Dafny decodes %20 and verifies another file; it prints a backslash as a slash.
_MISREAD_PATH = re.compile(r"%[0-9a-fA-F]{2}|[\\\x00-\x1f\ud800-\udfff]|^[/ ]|(?:^|/)\.\.(?:/|$)")


class Verifier:
    def __init__(
        self,
        installations: Installations,
        cache: Cache,
        slots: asyncio.Semaphore | None = None,
        toolchains: Sequence[Toolchain] = (),
        progress: Progress | None = None,
    ) -> None:
        """`slots` limits the runs at one time; by default to the number of cores.

        `toolchains` spares the search, where `installations` has been searched already.
        """
        self.runs_started = 0
        self.progress = progress or Progress()
        self._installations = installations
        self.cache = cache
        self._slots = slots or asyncio.Semaphore(available_cores())
        self._toolchains = list(toolchains)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def toolchains(self) -> Sequence[Toolchain]:
        async with self._lock("discovery"):
            self._toolchains = self._toolchains or await discover(self._installations, self.cache)
        return self._toolchains

    async def toolchain(self, program: Program | None = None) -> Toolchain:
        """Return the Dafny that the program pins, or else the default one."""
        return choose(await self.toolchains(), program.version if program else None)

    async def dialect(self, program: Program) -> Dialect:
        legacy = (await self.toolchain(program)).is_legacy
        old_functions = str(program.options.get("function-syntax")) in (
            "3",
            "experimentalDefaultGhost",
        )
        return Dialect(functions_are_ghost=legacy or old_functions, is_modern=not legacy)

    async def run(
        self,
        program: Program,
        *,
        resource_limit: int | None = None,
        seconds: float = WALL_SECONDS,
        only: Sequence[Declaration] | None = None,
        resolve_all: bool = False,
        counterexamples: bool = False,
        resolve_only: bool = False,
        seed: int = 0,
        by_assertion: bool = False,
        every_error: bool = False,
    ) -> Run:
        """Run Dafny. Raises LemmabotError if it cannot; a wrong program is an ordinary result.

        `resource_limit` can only lower the project's own. `seconds` is a wall clock for the whole
        run, which starts when Dafny does. `only` trusts every other callable. Dafny then reads an
        excerpt, and misses type errors in unrelated text, unless `resolve_all` is set.
        """
        if program.shortfall:
            raise LemmabotError(program.shortfall)
        toolchain = await self.toolchain(program)
        request = replace(
            _limits(toolchain, program, resource_limit),
            counterexamples=counterexamples,
            resolve_only=resolve_only,
            seed=seed,
            every_error=every_error,
            by_assertion=by_assertion and toolchain.version >= dafny4.JSON_LOG_SINCE,
        )
        if only is None:
            return await self._recall_or_run(toolchain, program, request, seconds)
        narrowed = await asyncio.to_thread(narrow, program, only, resolve_all=resolve_all)
        request = replace(request, symbol_filter=symbol_filter(only))
        run = await self._recall_or_run(toolchain, narrowed.program, request, seconds)
        run = narrowed.restore(run)
        if run.ending is RunStatus.REJECTED and narrowed.may_be_at_fault(run):
            narrowed = await asyncio.to_thread(narrow, program, only, resolve_all=True)
            run = await self._recall_or_run(toolchain, narrowed.program, request, seconds)
            run = narrowed.restore(run)
        return run

    async def with_standard_library(self, program: Program) -> Program:
        """Return a program that also holds the text of `Std`, if it uses that. Never verify it."""
        toolchain = await self.toolchain(program)
        uses_it = _without_unused_standard_libraries(program).options.get("standard-libraries")
        if toolchain.is_legacy or not uses_it:
            return program
        key = content_key(FORMAT, str(toolchain))
        async with self._lock(key):
            if (text := await self.cache.get(_LIBRARY_KIND, key)) is None:
                argv = [
                    toolchain.executable,
                    "resolve",
                    "--standard-libraries",
                    f"--print={SIDE_FILE}",
                ]
                empty = Program.of(SourceFile.from_text(_LIBRARY_FILE, "module Empty {}"))
                async with self._slots:
                    printed = await _execute([*argv, empty.path], toolchain, empty, WALL_SECONDS)
                text = printed.side_file if printed.status == 0 else ""
                await self.cache.put(_LIBRARY_KIND, key, text or None)
        return program.with_source(SourceFile.from_text(_LIBRARY_FILE, text))

    async def command(self, program: Program, only: Sequence[Declaration]) -> str:
        """Return a plain Dafny command that verifies at least these declarations."""
        toolchain = await self.toolchain(program)
        request = replace(_limits(toolchain, program, None), symbol_filter=symbol_filter(only))
        return _command(toolchain, program.verifying_only(d.file for d in only), request)

    async def _recall_or_run(
        self, toolchain: Toolchain, program: Program, request: RunRequest, seconds: float
    ) -> Run:
        adapter = dafny2 if toolchain.is_legacy else dafny4
        command = _command(toolchain, program, request)
        inputs = program.inputs
        program = _without_unused_standard_libraries(_with_visible_included(program))
        arguments: list[str] = adapter.arguments(toolchain, program, request)
        digests = {
            path: hashlib.sha256(raw).hexdigest() for path, raw in _contents(program).items()
        }
        key = content_key(FORMAT, __version__, str(toolchain), arguments, asdict(request), digests)
        async with self._lock(key):
            if stored := revive_run(await self.cache.get(_CACHE_KIND, key)):
                return replace(stored, is_recalled=True)
            argv = [toolchain.executable, *arguments]
            argv += adapter.reporting_arguments(toolchain, request)
            with self.progress.step() as start:
                async with self._slots:
                    self.runs_started += 1
                    start(_activity(request, inputs))
                    transcript = await _execute(argv, toolchain, program, seconds)
            run: Run = await asyncio.to_thread(adapter.read, transcript, program, request)
            run = replace(
                run,
                inputs=() if request.resolve_only else inputs,
                command=command,
                toolchain=str(toolchain),
            )
            if (
                toolchain.is_legacy
                and run.ending is RunStatus.REJECTED
                and "parse error" in transcript.output
            ):
                run = replace(run, diagnostics=tuple(map(_with_advice, run.diagnostics)))
            if not run.timed_out:
                await self.cache.put(_CACHE_KIND, key, store_run(run))
            return run

    def _lock(self, key: str) -> asyncio.Lock:
        """Makes a second asker wait for the first one's answer."""
        return self._locks.setdefault(key, asyncio.Lock())


def _limits(toolchain: Toolchain, program: Program, resource_limit: int | None) -> RunRequest:
    own_limit = int(program.options.get("resource-limit", 0))
    if own_limit and (4,) <= toolchain.version < dafny4.PLAIN_UNITS_SINCE:
        own_limit *= 1000
    time_limit = int(program.options.get("verification-time-limit", RunRequest.time_limit))
    return RunRequest(min(filter(None, (resource_limit, own_limit)), default=None), time_limit)


def _command(toolchain: Toolchain, program: Program, request: RunRequest) -> str:
    adapter = dafny2 if toolchain.is_legacy else dafny4
    all_named = replace(program, companions=(*program.companions, *program.visible))
    return shlex.join(["dafny", *adapter.arguments(toolchain, all_named, request)])


def _with_advice(error: Diagnostic) -> Diagnostic:
    advice = "This is Dafny 2.3; for Dafny 4 code, run `lemmabot install-dafny`"
    return replace(error, message=f"{error.message}. {advice}")


def _activity(request: RunRequest, inputs: Sequence[str]) -> str:
    where = inputs[0] + (f" and {len(inputs) - 1} more" if inputs[1:] else "")
    if request.resolve_only:
        return f"Resolving {where}"
    return (
        f"Verifying {request.symbol_filter} in {where}"
        if request.symbol_filter
        else f"Verifying {where}"
    )


def _without_unused_standard_libraries(program: Program) -> Program:
    """Dafny takes some 15 seconds to read them, and all that they declare is under `Std`."""
    if not program.options.get("standard-libraries") or any(
        "Std" in source.text for source in program.files.values()
    ):
        return program
    options = {k: value for k, value in program.options.items() if k != "standard-libraries"}
    return replace(program, options=options)


def _with_visible_included(program: Program) -> Program:
    """Naming those files to Dafny would verify each of them again for every file that uses it."""
    trusted = [path for path in program.visible if path not in program.inputs]
    if not trusted:
        return program
    name = _INCLUDER
    while name in program.files:
        name = f"_{name}"
    includes = SourceFile.from_text(name, "".join(f'include "{path}"\n' for path in trusted))
    return replace(program.with_source(includes), companions=(*program.companions, name))


async def _execute(
    argv: Sequence[str], toolchain: Toolchain, program: Program, seconds: float
) -> Transcript:
    try:
        with tempfile.TemporaryDirectory(prefix="lemmabot-") as name:
            folder = await asyncio.to_thread(_write_files, program, name)
            completed = await run_process(
                argv,
                folder=folder,
                environment=toolchain.environment,
                seconds=seconds,
                sandbox=toolchain.sandbox,
            )
            side_file = await asyncio.to_thread(_read_side_file, folder)
            return Transcript(completed.status, completed.output, side_file, str(folder))
    except OSError as error:
        raise LemmabotError(
            f"Dafny's scratch files could not be written: {error.strerror or error}. "
            "Free some disk space, or point TMPDIR at a folder that can be written to."
        ) from None


def _contents(program: Program) -> dict[str, bytes]:
    return {path: source.raw for path, source in program.files.items()} | dict(program.libraries)


def _write_files(program: Program, name: str) -> Path:
    folder = Path(name).resolve()
    for path, raw in _contents(program).items():
        if _MISREAD_PATH.search(path):
            raise LemmabotError(
                f"Dafny would misread the path {path!r}. Rename it, leaving out backslashes, "
                "control characters, and % before two hex digits."
            )
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(raw)
    return folder


def _read_side_file(folder: Path) -> str:
    path = folder / SIDE_FILE
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
