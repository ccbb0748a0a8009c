"""Run Dafny on a program, and cache the result.

The same text, options and Dafny are never verified twice, unless a time limit was reached. Nor is
a part of a program, once the whole of it has passed or been rejected.
"""

import asyncio
import copy
import hashlib
import shlex
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from weakref import WeakValueDictionary

from lemmabot import __version__
from lemmabot.cache import Cache, content_key, recall, remember
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run import dafny4
from lemmabot.dafny.run.backend import Backend, backend_of
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.run.execute import (
    OnError,
    as_given_to_dafny,
    contents,
    execute,
    uses_standard_library,
)
from lemmabot.dafny.run.only import narrow, symbol_filter
from lemmabot.dafny.run.output import SIDE_FILE, RunRequest
from lemmabot.dafny.run.process import available_cores
from lemmabot.dafny.run.result import Run, RunStatus, combined, is_marked_only
from lemmabot.dafny.run.toolchain import VERSION_KIND, Installations, Toolchain, choose, discover
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.version import PIN
from lemmabot.errors import LemmabotError
from lemmabot.progress import Progress
from lemmabot.results import QueryCounts

__all__ = ["CANDIDATE_RESOURCES", "WALL_SECONDS", "Verifier", "available_cores"]

CANDIDATE_RESOURCES = 2_000_000
"""Suits a candidate or a probe: nine in ten real proofs need under a tenth of it."""
WALL_SECONDS = 900.0

FORMAT = 3
"""Of a stored run. It is part of every key, so an entry is read only as it was written."""
_CACHE_KIND, _OUTCOMES_KIND = "dafny-run", "outcomes"
_LIBRARY_KIND, _LIBRARY_FILE = "standard-library", "lemmabot-standard-library.dfy"
ABOUT_DAFNY_ITSELF = (VERSION_KIND, _LIBRARY_KIND)
"""The kinds of cache entry that no checkout's files go into."""
_ONLY_SINCE, _ONLY_IS_LOCAL_SINCE = (4, 2), (4, 9, 1)
# A search's files and declarations may have names that we made up.
_SEARCHING = "Trying extra proofs in a scratch copy"


class Verifier:
    def __init__(
        self,
        installations: Installations,
        cache: Cache,
        toolchains: Sequence[Toolchain] = (),
        progress: Progress | None = None,
    ) -> None:
        """`toolchains` spares the search, where `installations` has been searched already."""
        self.runs_started = 0
        self.progress = progress or Progress()
        self._installations = installations
        self.cache = cache
        self._slots = asyncio.Semaphore(available_cores())
        self._toolchains = list(toolchains)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._seed = 0
        self._dafny = ""

    def using(self, *, dafny: str = "", solver: str = "", seed: int = 0) -> "Verifier":
        """Return a verifier with another Dafny, solver or random seed, and the same cache.

        `dafny` is an installed version or a program. It serves whatever a project pins.
        """
        other, installed = copy.copy(self), self._installations
        if dafny and not PIN.fullmatch(dafny):
            installed = replace(installed, executables=(dafny,), optional=())
        other._installations = replace(installed, solver=solver or installed.solver)
        other._toolchains = self._toolchains if other._installations == self._installations else []
        other._dafny, other._seed = dafny or self._dafny, seed
        return other

    async def toolchains(self) -> Sequence[Toolchain]:
        async with self._lock("discovery"):
            self._toolchains = self._toolchains or await discover(self._installations, self.cache)
        return self._toolchains

    async def toolchain(self, program: Program | None = None) -> Toolchain:
        """Return the Dafny that the program pins, or else the default one."""
        pinned = program.version if program else None
        if self._dafny:
            pinned = self._dafny if PIN.fullmatch(self._dafny) else None
        return choose(await self.toolchains(), pinned)

    async def backend(self, program: Program) -> Backend:
        return backend_of(await self.toolchain(program))

    async def dialect(self, program: Program) -> Dialect:
        return (await self.backend(program)).dialect(program)

    async def run(
        self,
        program: Program,
        *,
        only: Sequence[Declaration] | None = None,
        skip: Collection[str] = (),
        resource_limit: int | None = None,
        seconds: float = WALL_SECONDS,
        counterexamples: bool = False,
        resolve_only: bool = False,
        cores: int | None = None,
        on_error: OnError | None = None,
    ) -> Run:
        """Run Dafny on the program's real text. Raises LemmabotError only if Dafny cannot run.

        `only` names the declarations to verify, in any of its files; a refining module stands for
        what it inherits. `resource_limit` can only lower the project's own. `seconds` is a wall
        clock for the whole run. `on_error` gets each error as Dafny prints it. The names in `skip`
        count as not checked, and Dafny is spared them where it can be told so.
        """
        request = RunRequest(
            resource_limit,
            counterexamples=counterexamples,
            resolve_only=resolve_only,
            seed=self._seed,
        )
        every = frozenset(d.qualified_name for d in program.declarations) if skip else frozenset()
        if skipped := every.intersection(skip):
            request = replace(request, skipped=_sole_prefixes(program, skipped))
        if only is None:
            run = await self._recall_or_run(program, request, seconds, cores, on_error)
            if request == RunRequest() and run.ending is RunStatus.FINISHED:
                key = _files_key(await self.toolchain(program), program)
                await remember(self.cache, _OUTCOMES_KIND, key, replace(run, diagnostics=()))
            return replace(run, only=every - skipped) if skipped else run
        runs = [
            await self._recall_or_run(part, _asking_for(own, request), seconds, cores, on_error)
            for part, own in program.split_by_options(only)
        ]
        return replace(combined(runs), only=frozenset(d.qualified_name for d in only) - skipped)

    async def outcomes(
        self, program: Program, only: Sequence[Declaration], *, resource_limit: int | None = None
    ) -> Run:
        """Return the outcomes and costs of declarations, as `run` would, but none of its messages.

        If they were verified in these very files before, as a base's often were, Dafny is not
        started. A cost above `resource_limit` may then be given too.
        """
        key = _files_key(await self.toolchain(program), program)
        async with self._lock(key):
            known = await self._recall(_OUTCOMES_KIND, key)
            if known and all(map(known.has_decided, only)):
                return known
            run = await self.run(program, only=only, resource_limit=resource_limit)
            run = replace(run, diagnostics=())
            if not (known or resource_limit) and run.ending is RunStatus.FINISHED:
                await remember(self.cache, _OUTCOMES_KIND, key, run)
            return run

    async def search(
        self,
        program: Program,
        only: Sequence[Declaration],
        *,
        resource_limit: int | None = None,
        seconds: float = WALL_SECONDS,
        counterexamples: bool = False,
        by_assertion: bool = False,
        every_error: bool = False,
        unused_functions: bool = False,
    ) -> Run:
        """Verify declarations in an excerpt, which is quicker, and is no verdict on the program."""
        request = RunRequest(
            resource_limit,
            counterexamples=counterexamples,
            symbol_filter=symbol_filter(only),
            seed=self._seed,
            by_assertion=by_assertion,
            every_error=every_error,
            unused_functions=unused_functions,
        )
        is_alone = self.progress.done == self.progress.total
        cores = available_cores() if is_alone and len(only) > 1 else None
        for is_cut in (True, False):
            narrowed = await asyncio.to_thread(narrow, program, only, is_cut=is_cut)
            found = await self._recall_or_run(
                narrowed.program, request, seconds, cores, is_scratch=True
            )
            run = narrowed.restore(found)
            if not (run.ending is RunStatus.REJECTED and narrowed.may_be_at_fault(run)):
                break
        return run

    async def with_standard_library(self, program: Program) -> Program:
        """Return a program that also holds the text of `Std`, if it uses that. Never verify it."""
        toolchain = await self.toolchain(program)
        if not (backend_of(toolchain).has_standard_library and uses_standard_library(program)):
            return program
        key = content_key(FORMAT, str(toolchain))
        async with self._lock(key):
            if (text := await self.cache.get(_LIBRARY_KIND, key)) is None:
                empty = Program.of(SourceFile.from_text(_LIBRARY_FILE, "module Empty {}"))
                argv = ["resolve", "--standard-libraries", f"--print={SIDE_FILE}", empty.path]
                async with self._slots:
                    printed = await execute(argv, toolchain, empty, WALL_SECONDS)
                text = printed.side_file if printed.status == 0 else ""
                await self.cache.put(_LIBRARY_KIND, key, text or None)
        return program.with_source(SourceFile.from_text(_LIBRARY_FILE, text))

    async def _recall_or_run(
        self,
        program: Program,
        request: RunRequest,
        seconds: float,
        cores: int | None = None,
        on_error: OnError | None = None,
        *,
        is_scratch: bool = False,
    ) -> Run:
        if program.missing_submodule:
            raise LemmabotError(program.missing_submodule)
        toolchain = await self.toolchain(program)
        backend = backend_of(toolchain)
        request, given = _fitted(request, toolchain, program), as_given_to_dafny(program, toolchain)
        files, whole = _files_key(toolchain, given), request.for_everything()
        key, whole_key = (
            content_key(files, backend.arguments(toolchain, given, each), asdict(each))
            for each in (request, whole)
        )
        async with self._lock(key):
            if stored := await self._recall(_CACHE_KIND, key):
                return stored
            # A failure elsewhere could be taken for one of the chosen declarations.
            wider = await self._recall(_CACHE_KIND, whole_key) if request != whole else None
            if wider and (wider.is_clean or wider.ending is RunStatus.REJECTED):
                rows = {name: row for name, row in wider.rows.items() if request.asks_for(name)}
                return replace(wider, rows=rows, command=_command(toolchain, program, request))
            argv = backend.arguments(toolchain, given, request)
            argv += backend.reporting_arguments(toolchain, request)
            if cores and backend.takes_cores and not request.resolve_only:
                argv.append(f"--cores={cores}")
            with self.progress.step() as start:
                async with self._slots:
                    self.runs_started += 1
                    start(_SEARCHING if is_scratch else _activity(request, program.inputs))
                    cache = None if request.resolve_only else self.cache
                    transcript = await execute(
                        argv, toolchain, given, seconds, cache=cache, on_error=on_error
                    )
            run = await asyncio.to_thread(backend.read, transcript, given, request)
            run = replace(
                run,
                inputs=() if request.resolve_only else program.inputs,
                silenced=await asyncio.to_thread(_silenced, toolchain, program),
                command=_command(toolchain, program, request),
                toolchain=str(toolchain),
            )
            if not run.timed_out:
                await remember(self.cache, _CACHE_KIND, key, run)
            return run

    async def _recall(self, kind: str, key: str) -> Run | None:
        """Return a stored run, with all its queries counted as reused."""
        run = await recall(self.cache, kind, key, Run)
        return run and replace(
            run,
            rows={name: replace(row, is_reused=True) for name, row in run.rows.items()},
            queries=QueryCounts(reused=run.queries.solved + run.queries.reused),
        )

    def _lock(self, key: str) -> asyncio.Lock:
        """Return the lock that makes a second asker wait for the first one's answer."""
        return self._locks.setdefault(key, asyncio.Lock())


def _files_key(toolchain: Toolchain, program: Program) -> str:
    """Hash a program's bytes and options, and the tools that read them."""
    files = contents(program, toolchain)
    digests = {path: hashlib.sha256(raw).hexdigest() for path, raw in files.items()}
    tools = (FORMAT, __version__, str(toolchain), toolchain.build, toolchain.solver_identity)
    return content_key(tools, program.settings, digests)


def _sole_prefixes(program: Program, names: Collection[str]) -> tuple[str, ...]:
    """Return the names that start no other name, since Dafny skips all that starts with one."""
    others = {d.name for d in program.declarations if d.qualified_name not in names}
    own = (d for d in program.declarations if d.qualified_name in names and d.kind.is_callable)
    sole = (d for d in own if not any(n != d.name and n.startswith(d.name) for n in others))
    return tuple(sorted(declaration.qualified_name for declaration in sole))


def _asking_for(declarations: Sequence[Declaration], request: RunRequest) -> RunRequest:
    return replace(
        request,
        resolve_only=request.resolve_only or not declarations,
        symbol_filter=symbol_filter(declarations),
        names=tuple(sorted({declaration.qualified_name for declaration in declarations})),
    )


def _fitted(request: RunRequest, toolchain: Toolchain, program: Program) -> RunRequest:
    """Return the request with the project's limits, and without what this Dafny cannot do."""
    own_limit = int(program.options.get("resource-limit", 0))
    if is_early := (4,) <= toolchain.version < dafny4.PLAIN_UNITS_SINCE:
        own_limit *= 1000
    # A person's proof gets no time limit where their Dafny sets none.
    is_unlimited = (4,) <= toolchain.version < dafny4.DEFAULT_TIME_LIMIT_SINCE
    default = 0 if is_unlimited and not request.resource_limit else RunRequest.time_limit
    loads_a_library = (
        program.libraries or program.library_projects or uses_standard_library(program)
    )
    return replace(
        request,
        resource_limit=min(filter(None, (request.resource_limit, own_limit)), default=None),
        hides_exhaustion=is_early,
        time_limit=int(program.options.get("verification-time-limit", default)),
        by_assertion=request.by_assertion and toolchain.version >= dafny4.JSON_LOG_SINCE,
        # Names go to Boogie, and Dafny loads no library that was built with other options for it.
        names=() if loads_a_library else request.names,
        skipped=() if loads_a_library else request.skipped,
    )


def _silenced(toolchain: Toolchain, program: Program) -> frozenset[str]:
    """Return the files whose other members an `{:only}` mark switches off."""
    marked = {
        path
        for path, source in program.files.items()
        if toolchain.version >= _ONLY_SINCE and "only" in source.text.lower()
        if any(map(is_marked_only, program.outlines[path].declarations))
    }
    return frozenset(
        program.files if marked and toolchain.version < _ONLY_IS_LOCAL_SINCE else marked
    )


def _command(toolchain: Toolchain, program: Program, request: RunRequest) -> str:
    all_named = replace(program, companions=(*program.companions, *program.trusted_inputs))
    argv = backend_of(toolchain).arguments(toolchain, all_named, request)
    # Our own runs let warnings pass, to tell new ones from old. A person's has to fail on them.
    if refuses_warnings(program.options) and toolchain.version >= (4,):
        argv = [word for word in argv if word != "--allow-warnings"]
        argv += ["--warn-as-errors"] if toolchain.version < dafny4.PLAIN_UNITS_SINCE else []
    return shlex.join(["dafny", *argv])


def _activity(request: RunRequest, inputs: Sequence[str]) -> str:
    if request.resolve_only:
        return f"Resolving {_first_of(inputs)}"
    part = f"{_first_of(request.names)} in " if request.names else ""
    return f"Verifying {part}{_first_of(inputs)}"


def _first_of(names: Sequence[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more" if names[1:] else "")
