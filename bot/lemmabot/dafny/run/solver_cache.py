"""Answer the queries that Z3 has proved before, and put all others to Z3.

For each proof Dafny sends one self-contained query, from a `(reset)` to the first `(check-sat)`.
The same bytes get the same answer from the same solver, so a proof is stored under their hash.
Nothing else is stored: a failure is solved again every time.
"""

import asyncio
import contextlib
import hashlib
import re
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

from lemmabot.cache import Cache, content_key
from lemmabot.dafny.run.output import DafnyBroke, Query
from lemmabot.dafny.run.process import start_process
from lemmabot.dafny.run.solver_relay import Reply
from lemmabot.dafny.run.toolchain import Toolchain
from lemmabot.results import QueryCounts

FORMAT = 1
"""Of a stored proof: the replies to what Dafny asks after `unsat`. It is part of every key."""

_CACHE_KIND = "query"
_RESET, _CHECK, _UNSAT = b"(reset)\n", b"(check-sat)\n", b"unsat\n"
_ASK_COST, _ASK_CORE = b"(get-info :rlimit)\n", b"(get-unsat-core)\n"
_FOLLOW_UPS = {
    _ASK_COST: re.compile(rb"\(:rlimit (\d+)\)\n"),
    _ASK_CORE: re.compile(rb"\([^()\"]*\)\n"),
}
_WANTS_CORE = b"(set-option :produce-unsat-cores true)"
_REQUEST = re.compile(rb"^\((?:check-|get-|eval)", re.MULTILINE)
_OPTION = re.compile(rb"\(set-option (\S+)")


@dataclass
class SolverCache:
    """Serves one run of Dafny, which may start several solvers."""

    cache: Cache
    toolchain: Toolchain
    folder: Path
    counts: QueryCounts = field(default_factory=QueryCounts)
    queries: dict[int, Query] = field(default_factory=dict)
    """By the resource count that Dafny was told."""

    @contextlib.asynccontextmanager
    async def connect(self, arguments: Sequence[str]) -> AsyncIterator[Reply]:
        async with contextlib.aclosing(_Solver(self.toolchain, arguments, self.folder)) as solver:
            yield _Conversation(self, solver).reply_to

    def number(self, query: Query) -> int:
        """Return a resource count that no other query has: the real one, or just above it.

        A query does not name its declaration. Dafny logs this count beside the name.
        """
        number = query.resources
        while number in self.queries:
            number += 1
        self.queries[number] = query
        return number


@dataclass
class _OpenQuery:
    """All that Dafny has sent since its last `(reset)`."""

    unsent: bytearray = field(default_factory=lambda: bytearray(_RESET))
    digest: str = ""
    """Empty until the first `(check-sat)`."""
    proof: dict[bytes, bytes] | None = None
    is_reused: bool = False


class _Conversation:
    def __init__(self, run: SolverCache, solver: "_Solver") -> None:
        self._run, self._solver = run, solver
        self._query = _OpenQuery()

    async def reply_to(self, message: bytes) -> bytes:
        _, reset, rest = (b"\n" + message).rpartition(b"\n" + _RESET)
        if reset:
            self._query, message = _OpenQuery(), rest
        query = self._query
        # After `unknown`, Dafny rules out each error and asks again, so it ends at `unsat` too.
        if message == _CHECK and not query.digest and query.unsent.startswith(_RESET):
            return await self._first_answer(query)
        if query.proof and message in query.proof:
            reply = query.proof[message]
        elif _REQUEST.search(message):
            reply = await self._pass_on(query, message)
        else:
            query.unsent += message
            return b""
        if message == _ASK_COST and (cost := _FOLLOW_UPS[_ASK_COST].fullmatch(reply)):
            number = self._run.number(Query(query.digest, int(cost[1]), query.is_reused))
            return b"(:rlimit %d)\n" % number
        return reply

    async def _first_answer(self, query: _OpenQuery) -> bytes:
        run, solver = self._run, self._solver
        query.digest = hashlib.sha256(query.unsent).hexdigest()
        key = content_key(FORMAT, run.toolchain.solver_identity, solver.arguments, query.digest)
        follow_ups = [_ASK_COST, _ASK_CORE] if _WANTS_CORE in query.unsent else [_ASK_COST]
        query.proof = _checked(await run.cache.get(_CACHE_KIND, key), follow_ups)
        if query.proof:
            query.is_reused = True
            query.unsent += _CHECK
            run.counts += QueryCounts(reused=1)
            return _UNSAT
        run.counts += QueryCounts(solved=1)
        reply = await self._pass_on(query, _CHECK)
        if reply == _UNSAT:
            stored = {ask.decode(): (await solver.ask(ask)).decode("latin-1") for ask in follow_ups}
            if proof := _checked(stored, follow_ups):
                query.proof = proof
                await run.cache.put(_CACHE_KIND, key, stored)
        return reply

    async def _pass_on(self, query: _OpenQuery, request: bytes) -> bytes:
        unsent, query.unsent, query.proof = bytes(query.unsent), bytearray(), None
        if query.is_reused:  # Dafny asks more than was stored, so Z3 has to catch up
            query.is_reused = False
            await self._solver.ask(unsent)
            return await self._solver.ask(request)
        return await self._solver.ask(unsent + request)


def _checked(stored: object, follow_ups: Sequence[bytes]) -> dict[bytes, bytes] | None:
    """Return a proof's replies, or None if they are damaged."""
    entry = stored if isinstance(stored, dict) else {}
    proof = {ask: str(entry.get(ask.decode())).encode("latin-1", "replace") for ask in follow_ups}
    return proof if all(_FOLLOW_UPS[ask].fullmatch(proof[ask]) for ask in proof) else None


class _Solver:
    """The real Z3, confined as Dafny is, and started only when it is needed."""

    def __init__(self, toolchain: Toolchain, arguments: Sequence[str], folder: Path) -> None:
        self.arguments = list(arguments)
        self._toolchain, self._folder = toolchain, folder
        self._running = AsyncExitStack()
        self._process: asyncio.subprocess.Process | None = None
        self._options: set[bytes] = set()

    async def ask(self, commands: bytes) -> bytes:
        """Return all that Z3 prints for them. Raises DafnyBroke if it dies."""
        options = set(_OPTION.findall(commands))
        # Options outlast a `(reset)`, and an answer must depend on its own query alone.
        if commands.startswith(_RESET) and not self._options <= options:
            await self.aclose()
        self._options |= options
        if commands.startswith(_RESET):  # or the last query's limit would cap this one's `(push)`
            commands = b"(set-option :rlimit 0)\n" + commands
        process = self._process = self._process or await self._start()
        assert process.stdin is not None
        assert process.stdout is not None
        # A model is a string of many lines, so only a word that no query can know ends a reply.
        end = secrets.token_hex(16).encode()
        process.stdin.write(commands + b'(echo "%s")\n' % end)
        try:
            return (await process.stdout.readuntil(end + b"\n"))[: -len(end) - 1]
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError, ConnectionError):
            raise DafnyBroke(
                "Dafny could not run: its solver died. If memory ran out, raise "
                "LEMMABOT_DAFNY_MEMORY_MB; otherwise run `lemmabot doctor`."
            ) from None

    async def aclose(self) -> None:
        self._process, self._options = None, set()
        await self._running.aclose()

    async def _start(self) -> asyncio.subprocess.Process:
        toolchain = self._toolchain
        return await self._running.enter_async_context(
            start_process(
                [str(toolchain.solver), *self.arguments],
                folder=self._folder,
                environment=toolchain.environment,
                sandbox=toolchain.sandbox,
            )
        )
