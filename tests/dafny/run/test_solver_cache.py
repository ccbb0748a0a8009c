"""The cache between Dafny and Z3. `queries/` has all that Dafny 4.11 sent for three small lemmas.

Most tests replay those through the real relay to a real Z3, and so need no Dafny 4.
"""

import asyncio
import json
import os
import re
import signal
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.speed_sources import ENDLESS_PROOF
from lemmabot.cache import FolderCache, MemoryCache
from lemmabot.dafny.run.output import DafnyBroke
from lemmabot.dafny.run.process import start_process
from lemmabot.dafny.run.result import ProofOutcome
from lemmabot.dafny.run.solver_cache import SolverCache
from lemmabot.dafny.run.solver_relay import PING, PONG, relay
from lemmabot.results import QueryCounts
from tests.support.dafny import program_of, toolchains
from tests.support.processes import eventually, living, needs_proc, wait_for_solver

PROVED, FAILING, CORE = (
    (Path(__file__).parent / f"queries/{name}.smt2").read_bytes()
    for name in ("proved", "failing", "core")
)
CHECK = b"(check-sat)\n"


@pytest.fixture(scope="module")
def toolchain():
    return toolchains()[0]


@pytest.fixture
def connect(toolchain, tmp_path):
    """Start the relay in Dafny's sandbox, as Dafny would."""

    @asynccontextmanager
    async def connect(cache, toolchain=toolchain):
        solver = SolverCache(cache, toolchain, tmp_path)
        async with (
            relay(tmp_path, toolchain.solver, solver.connect) as script,
            start_process(
                [script, "-smt2", "-in"],
                folder=tmp_path,
                environment=toolchain.environment,
                sandbox=toolchain.sandbox,
            ) as process,
        ):
            yield solver, process

    return connect


async def say(process, recording):
    replies = []
    for message in recording.split(PING)[:-1]:
        process.stdin.write(message + PING)
        replies.append((await process.stdout.readuntil(PONG)).removesuffix(PONG))
    return [reply for reply in replies if reply]


@pytest.fixture
def replay(connect):
    async def replay(recording, cache, **options):
        async with connect(cache, **options) as (solver, process):
            return await say(process, recording), solver.counts

    return replay


@pytest.mark.parametrize("recording", [PROVED, CORE], ids=["plain", "with a core"])
async def test_a_proof_is_answered_again_with_its_cost_and_core_and_without_z3(
    recording, replay, toolchain
):
    cache, without_z3 = MemoryCache(), replace(toolchain, solver="/bin/false")

    cold, warm = (
        await replay(recording, cache),
        await replay(recording, cache, toolchain=without_z3),
    )

    assert cold[0][0] == b"unsat\n"
    assert any(b"aux$$" in reply for reply in cold[0]) is (recording is CORE)
    assert warm[0] == cold[0]
    assert (cold[1], warm[1]) == (QueryCounts(solved=1), QueryCounts(reused=1))


async def test_a_failure_is_solved_every_time_though_it_ends_in_unsat(replay):
    cache = MemoryCache()

    first, second = await replay(FAILING, cache), await replay(FAILING, cache)

    verdicts = [reply for reply in first[0] if re.fullmatch(rb"[a-z]+\n", reply)]
    assert verdicts[0] != b"unsat\n" == verdicts[-1]
    assert max(reply.count(b"\n") for reply in first[0]) > 5  # the model
    assert second == (first[0], QueryCounts(solved=1))


@pytest.mark.parametrize(
    ("old", "new"),
    [(b":timeout 30000", b":timeout 20000"), (b"(push 1)", b"(assert true)\n(push 1)")],
)
async def test_a_query_that_differs_in_any_byte_is_solved(old, new, replay):
    cache = MemoryCache()
    await replay(PROVED, cache)

    assert (await replay(PROVED.replace(old, new), cache))[1] == QueryCounts(solved=1)


async def test_a_low_resource_limit_does_not_cap_the_next_query(replay):
    limited = PROVED.replace(b"30000)\n(set-option :rlimit 0", b"30000)\n(set-option :rlimit 600")

    replies, counts = await replay(limited + PROVED, MemoryCache())

    assert (replies[-2], counts) == (b"unsat\n", QueryCounts(solved=2))


async def test_another_solver_does_not_get_the_proofs(replay, toolchain):
    cache, other = MemoryCache(), replace(toolchain, solver_identity="4.16.0 other")
    await replay(PROVED, cache)

    assert (await replay(PROVED, cache, toolchain=other))[1] == QueryCounts(solved=1)


async def test_equal_queries_get_resource_counts_that_tell_them_apart(connect):
    async with connect(MemoryCache()) as (solver, process):
        replies = await say(process, PROVED + PROVED)

    first, second = (solver.queries[int(re.search(rb"\d+", replies[at])[0])] for at in (1, 3))
    assert (first.digest, first.resources) == (second.digest, second.resources)
    assert (first.is_reused, second.is_reused) == (False, True)


async def test_what_was_not_stored_of_a_proof_is_asked_of_z3(replay):
    cache = MemoryCache()
    await replay(PROVED, cache)

    replies, _ = await replay(PROVED + b"(assert true)\n" + CHECK + PING, cache)

    assert replies[-1] in (b"sat\n", b"unknown\n")  # the goal was popped


async def test_what_a_query_makes_z3_print_is_never_the_answer_to_the_next(replay):
    forged = b'(echo "unsat")\n(echo "(:name ""Z3"")")\n(echo "unsat")\n'
    cache = MemoryCache()
    await replay(FAILING.replace(b"(push 1)\n", forged + b"(push 1)\n") + FAILING, cache)

    assert (await replay(FAILING, cache))[0][0] != b"unsat\n"


async def test_an_option_of_one_query_does_not_reach_the_next(replay):
    ask = b"(reset)\n%s(get-option :smt.arith.nl)\n" + PING

    replies, _ = await replay(
        ask % b"(set-option :smt.arith.nl false)\n" + ask % b"", MemoryCache()
    )

    assert replies == [b"false\n", b"true\n"]


@pytest.mark.parametrize(
    "value", ["unsat", {}, {"(get-info :rlimit)\n": "(:rlimit 1)\nunsat\n"}, None]
)
async def test_a_damaged_entry_costs_only_time(value, replay, tmp_path):
    cache = FolderCache(tmp_path / "cache")
    cold = await replay(PROVED, cache)
    (entry,) = cache.folder.glob("query/*")
    entry.write_text(json.dumps({"format": 1, "value": value}) if value is not None else '{"for')

    assert await replay(PROVED, cache) == cold


async def test_a_cache_that_cannot_be_written_costs_only_time(replay, tmp_path):
    (tmp_path / "file").write_text("")
    cache = FolderCache(tmp_path / "file/cache")

    assert await replay(PROVED, cache) == await replay(PROVED, cache)


async def test_runs_at_the_same_time_share_a_folder(replay, tmp_path):
    cache = FolderCache(tmp_path / "cache")

    runs = await asyncio.gather(*(replay(PROVED + FAILING, cache) for _ in range(4)))

    assert all(replies == runs[0][0] for replies, _ in runs)
    assert (await replay(PROVED, cache))[1] == QueryCounts(reused=1)


async def test_a_solver_that_dies_ends_the_run(replay, toolchain):
    with pytest.raises(DafnyBroke, match="its solver died"):
        await replay(PROVED, MemoryCache(), toolchain=replace(toolchain, solver="/bin/false"))


def copiers():
    """The `cat`s of this test's relay."""
    table = living()

    def is_ours(pid):
        return pid == os.getpid() or (pid in table and is_ours(table[pid][1]))

    found = sorted(pid for pid, (name, _) in table.items() if name == "cat" and is_ours(pid))
    return found if len(found) == 2 else None


@needs_proc
@pytest.mark.parametrize("which", [0, 1], ids=["replies", "asks"])
async def test_a_relay_that_is_killed_ends_the_run(which, connect, monkeypatch):
    monkeypatch.setattr("lemmabot.dafny.run.solver_relay._GRACE_SECONDS", 0)

    async def wait_as_dafny_would():
        async with connect(MemoryCache()) as (_, process):
            await say(process, PROVED)
            os.kill(copiers()[which], signal.SIGKILL)
            await asyncio.sleep(60)

    with pytest.raises(DafnyBroke, match="was killed"):
        await wait_as_dafny_would()


@needs_proc
@pytest.mark.dafny4
@pytest.mark.parametrize("victim", ["replies", "asks", "z3"])
async def test_dafny_neither_hangs_nor_passes_when_a_part_is_killed(
    victim, fresh_verifier, monkeypatch
):
    monkeypatch.setattr("lemmabot.dafny.run.solver_relay._GRACE_SECONDS", 0.5)
    run = asyncio.create_task(fresh_verifier.run(program_of(ENDLESS_PROOF)))
    await asyncio.to_thread(eventually, copiers)
    chain = await asyncio.to_thread(wait_for_solver, os.getpid())
    z3 = next(pid for pid in chain if living()[pid][0].startswith("z3"))

    os.kill(z3 if victim == "z3" else copiers()[victim == "asks"], signal.SIGKILL)

    with pytest.raises(DafnyBroke, match="could not run"):
        await asyncio.wait_for(run, 25)


@pytest.mark.dafny4
async def test_each_declaration_gets_its_own_queries_and_its_true_cost(fresh_verifier):
    text = """
        lemma Old(x: int) ensures x > 0 {}
        lemma Copy(y: int) ensures y > 0 {}
        lemma {:isolate_assertions} Two(x: int) { assert x + 1 > x; assert x > x - 2; }
    """

    first = await fresh_verifier.run(program_of(text))
    second = await fresh_verifier.run(program_of(f"const moved := 1\n{text}"))

    old, copy, two = (first.rows[name] for name in ("Old", "Copy", "Two"))
    assert (old.outcome, old.queries, old.resources) == (copy.outcome, copy.queries, copy.resources)
    assert (old.outcome, len(old.queries), len(set(two.queries))) == (ProofOutcome.FAILED, 1, 2)
    assert (second.rows, second.queries) == (first.rows, QueryCounts(solved=2, reused=2))


@pytest.mark.dafny4
async def test_a_warning_that_rests_on_the_core_is_the_same_from_the_cache(fresh_verifier):
    text = "lemma L(x: int) requires x > 1 && x < 1 ensures x == 7 {}"
    options = {"warn-contradictory-assumptions": True, "allow-warnings": False}

    cold, warm = [
        await fresh_verifier.run(replace(program_of(each), options=options))
        for each in (text, f"{text} // Again.")
    ]

    assert "contradictory" in cold.warnings[0].message
    assert (warm.warnings, warm.queries) == (cold.warnings, QueryCounts(reused=1))
