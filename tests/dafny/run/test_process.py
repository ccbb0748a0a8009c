import asyncio
import os
import socket
import subprocess
import sys

import pytest

from benchmarks.speed_sources import ENDLESS_PROOF
from lemmabot.cache import MemoryCache
from lemmabot.dafny.run import process
from lemmabot.dafny.run.process import in_background, run_process
from lemmabot.dafny.run.sandbox import Sandbox, SandboxSettings, sandboxes_to_try
from lemmabot.dafny.run.toolchain import Installations, discover
from lemmabot.errors import LemmabotError
from tests.support.dafny import program_of
from tests.support.processes import eventually, needs_proc, wait_for_solver, wait_until_gone

BARE = {"PATH": os.defpath}
BEST = next(sandboxes_to_try(SandboxSettings(), "/bin/sh", None, BARE))
needs_bubblewrap = pytest.mark.skipif(not BEST.bubblewrap, reason=BEST.why_unconfined)
either_way = pytest.mark.parametrize(
    "sandbox",
    [pytest.param(Sandbox(), id="limits"), pytest.param(BEST, id="bwrap", marks=needs_bubblewrap)],
)


async def shell(script, folder, sandbox=BEST, seconds=60):
    return await run_process(
        ["/bin/sh", "-c", script], folder=folder, environment=BARE, seconds=seconds, sandbox=sandbox
    )


def script_at(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@either_way
async def test_the_status_both_streams_and_written_files_come_back(sandbox, tmp_path):
    done = await shell("echo out; echo err >&2; cat; echo log > log; exit 4", tmp_path, sandbox)
    assert (done.status, done.output) == (4, "out\nerr\n")
    assert (tmp_path / "log").read_text() == "log\n"


@either_way
async def test_nothing_of_our_environment_is_passed_on(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-secret")
    names = {line.split("=")[0] for line in (await shell("env", tmp_path, sandbox)).output.split()}
    assert {name for name in names if not name.startswith("DOTNET_")} <= {
        "PATH",
        "PWD",
        "SHLVL",
        "_",
    }


@either_way
async def test_the_wall_clock_ends_a_run_and_keeps_what_it_printed(sandbox, tmp_path):
    done = await shell("echo begun; sleep 300", tmp_path, sandbox, seconds=2)
    assert (done.status, done.output) == (None, "begun\n")


@needs_proc
async def test_a_child_that_is_left_behind_neither_holds_up_the_run_nor_survives_it(tmp_path):
    done = await shell("sleep 300 & echo $!", tmp_path, Sandbox())
    assert done.status == 0
    wait_until_gone({int(done.output)})


@either_way
async def test_endless_output_is_cut_off(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT_BYTES", 2**20)
    with pytest.raises(LemmabotError, match="printed more than 1 MiB"):
        await shell("yes", tmp_path, sandbox)


@needs_proc
async def test_memory_is_limited_with_room_for_the_stacks_that_dafny_reserves(tmp_path):
    limit_mb = 100 + 256 * os.cpu_count()
    reserve = f"{sys.executable} -c 'import mmap; mmap.mmap(-1, %d << 20, mmap.MAP_PRIVATE)'"
    assert (await shell(reserve % (limit_mb - 80), tmp_path, Sandbox(100))).status == 0
    assert "allocate memory" in (await shell(reserve % limit_mb, tmp_path, Sandbox(100))).output


@needs_proc
async def test_background_runs_have_the_lowest_priority(tmp_path):
    with in_background():
        assert (await shell("nice", tmp_path)).output == "19\n"
    assert (await shell("nice", tmp_path)).output == f"{os.nice(0)}\n"


@needs_proc
@pytest.mark.parametrize("has_terminal", [False, True])
async def test_a_run_leaves_our_session_only_to_lose_a_terminal(
    has_terminal, tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "ctermid", lambda: os.devnull if has_terminal else str(tmp_path / "no"))

    done = await shell("cut -d ' ' -f 5,6 /proc/self/stat", tmp_path, Sandbox())

    group, session = map(int, done.output.split())
    assert group != os.getpgrp()
    assert session == (group if has_terminal else os.getsid(0))


@needs_proc
async def test_cancelling_a_run_stops_the_solver(fresh_verifier):
    await fresh_verifier.toolchain()
    run = asyncio.create_task(fresh_verifier.run(program_of(ENDLESS_PROOF)))
    started = await asyncio.to_thread(wait_for_solver, os.getpid())
    run.cancel()
    await asyncio.wait([run])
    assert run.cancelled()
    wait_until_gone(started)


@needs_proc
@pytest.mark.parametrize("mode", ["off", pytest.param("required", marks=needs_bubblewrap)])
@pytest.mark.slow
def test_no_solver_survives_a_kill_of_lemmabot(mode, tmp_path, command_cache):
    (tmp_path / "hard.dfy").write_text(ENDLESS_PROOF)
    with subprocess.Popen(
        [sys.executable, "-m", "lemmabot", "check", "hard.dfy"],
        cwd=tmp_path,
        env={**os.environ, "LEMMABOT_SANDBOX": mode, "TMPDIR": str(tmp_path)},
    ) as lemmabot:
        try:
            eventually(lambda: list(tmp_path.glob("lemmabot-*/hard.dfy")))
            started = wait_for_solver(lemmabot.pid)
        finally:
            lemmabot.kill()
    wait_until_gone(started)


@needs_bubblewrap
async def test_bubblewrap_hides_other_files_processes_and_the_network(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "key.pem").write_text("a-secret")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        probes = [
            f"cat {tmp_path}/key.pem",
            f"cat /proc/{os.getpid()}/environ",
            f"bash -c ': </dev/tcp/127.0.0.1/{ours.getsockname()[1]}'",
        ]
        for probe in probes:
            assert (await shell(probe, tmp_path / "run", Sandbox())).status == 0
            assert (await shell(probe, tmp_path / "run", BEST)).status != 0


@needs_bubblewrap
@pytest.mark.parametrize("mark", [".store", "Dafny.dll"])
async def test_a_linked_dotnet_tool_or_release_finds_its_files_and_runtime(mark, tmp_path):
    real = script_at(
        tmp_path / "installed/dafny",
        f'cat "$(dirname "$(readlink -f "$0")")/{mark}" "$DOTNET_ROOT/host"',
    )
    (real.parent / mark).write_text("4.11")
    (tmp_path / "dotnet").mkdir()
    (tmp_path / "dotnet/host").write_text(".0")
    (tmp_path / "dafny").symlink_to(real)
    where = Installations((str(tmp_path / "dafny"),), dotnet_root=str(tmp_path / "dotnet"))
    [found] = await discover(where, MemoryCache())
    assert found.version == (4, 11, 0)
    assert found.sandbox.bubblewrap


@needs_bubblewrap
async def test_a_wrapper_that_needs_hidden_files_gets_only_limits_unless_more_is_required(tmp_path):
    (tmp_path / "version").write_text("4.11.0")
    wrapper = (str(script_at(tmp_path / "dafny", f"cat {tmp_path}/version")),)
    [found] = await discover(Installations(wrapper), MemoryCache())
    assert not found.sandbox.bubblewrap
    assert "does not start under bubblewrap" in found.sandbox.why_unconfined
    with pytest.raises(LemmabotError, match="LEMMABOT_SANDBOX is required"):
        await discover(Installations(wrapper, sandbox=SandboxSettings("required")), MemoryCache())


def test_a_bubblewrap_that_the_system_refuses_is_reported_in_its_own_words(tmp_path):
    script_at(tmp_path / "bwrap", "echo 'No permissions to create new namespace' >&2; exit 1")
    [only] = sandboxes_to_try(SandboxSettings(), "/bin/sh", None, {"PATH": str(tmp_path)})
    assert not only.bubblewrap
    assert "No permissions to create new namespace" in only.why_unconfined
