"""`lemmabot mcp`, as a real process, through the SDK's own client."""

import asyncio
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import mcp
import pytest

from benchmarks.speed_sources import ENDLESS_PROOF
from tests.support.checkout import commit, git
from tests.support.dafny import write_tree
from tests.support.processes import living, needs_proc, wait_for_solver, wait_until_gone

SKILL = Path(__file__).parents[2] / "plugin/skills/dafny-proofs/SKILL.md"
FILES = {
    "sums.dfy": """
        module Sums {
          // Adds from the front.
          function Sum(s: seq<int>): int { if s == [] then 0 else s[0] + Sum(s[1..]) }

          lemma SumAppend(a: seq<int>, b: seq<int>)
            ensures Sum(a + b) == Sum(a) + Sum(b)
          {
            if a == [] { assert a + b == b; } else { assert (a + b)[1..] == a[1..] + b; }
          }
        }
        """,
    "main.dfy": """
        include "sums.dfy"
        module Uses {
          import S = Sums

          lemma Twice(s: seq<int>)
            ensures |s + s| == 2 * |s| && S.Sum(s + s) == 2 * S.Sum(s)
          {
          }

          lemma Positive(s: seq<int>)
            ensures S.Sum(s) >= 0
          {
          }
        }
        """,
}


@asynccontextmanager
async def serving(**variables):
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "lemmabot", "mcp"], env={**os.environ, **variables}
    )
    async with mcp.Client(server) as client:
        yield client


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def test_reading_needs_no_dafny_and_no_repository_and_errors_say_what_to_do(project):
    write_tree(
        project, FILES | {"copy/sums.dfy": FILES["sums.dfy"], "../secret.dfy": "lemma Key()"}
    )
    (project / "link.dfy").symlink_to("../secret.dfy")

    async with serving(LEMMABOT_DAFNY="/nowhere/dafny") as client:
        tools = (await client.list_tools()).tools
        assert all(t.annotations.read_only_hint and t.output_schema for t in tools)
        assert {t.name for t in tools} == set(re.findall(r"^\| `(\w+)`", SKILL.read_text(), re.M))
        shown = await ask(client, "show", name="Twice")
        assert shown["declaration"]["line"] == 5
        assert shown["rests_on"][0]["text"].startswith("// Adds from the front.\nfunction Sum(")

        write_tree(project, {"sums.dfy": FILES["sums.dfy"].replace("then 0", "then 7")})
        assert "then 7" in (await ask(client, "show", name="Twice"))["rests_on"][0]["text"]

        assert "Did you mean Twice?" in await refusal(client, "show", name="Twise")
        assert "copy/sums.dfy:3" in await refusal(client, "show", name="Sum")
        assert await ask(client, "show", name="Sum", path="copy")
        assert "no declaration named Key" in await refusal(client, "show", name="Key")
        for path in ("../secret.dfy", "link.dfy", str(project.parent)):
            assert "outside the project" in await refusal(client, "show", name="Key", path=path)
        assert "name" in await refusal(client, "show", nome=1)
        assert "not a Dafny expression" in await refusal(
            client, "find_lemmas", name="Twice", goal="("
        )
        assert "braces" in await refusal(client, "verify", name="Twice", body="} lemma X() {")
        assert "/nowhere/dafny" in await refusal(client, "verify", name="Twice")
        assert not (await ask(client, "check"))["passed"]


@pytest.mark.dafny4
async def test_a_proof_is_found_with_the_tools_and_no_file_is_written(command_cache, project):
    commit(FILES)
    steps = []

    async def on_progress(progress, total, message):
        steps.append((progress, message))

    async with serving() as client:
        result = await client.call_tool("verify", {"name": "Twice"}, progress_callback=on_progress)
        failed = result.structured_content
        assert (failed["outcome"], failed["resources"] > 0) == ("failed", True)
        assert failed["errors"][0]["related"][0]["code"] == "S.Sum(s + s) == 2 * S.Sum(s)"
        assert [at for at, _ in steps] == sorted({at for at, _ in steps})
        assert any("main.dfy" in message for _, message in steps)

        (best, *_) = (await ask(client, "find_lemmas", name="Twice"))["calls"]
        assert best["call"] == "S.SumAppend(s, s);"
        assert (await ask(client, "verify", name="Twice", body=best["call"]))[
            "outcome"
        ] == "no-errors"
        cheat = await ask(client, "verify", name="Twice", body="{ assume false; }")
        assert (cheat["outcome"], "`assume false`" in cheat["trusts"][0]) == ("assumes", True)

        goal = "(|s| * k) % k == 0"
        calls = (await ask(client, "find_lemmas", name="Twice", goal=goal))["calls"]
        assert ("DivMod.LemmaModMultiplesBasic(|s|, k);", "import Std.Arithmetic.DivMod") in [
            (each["call"], each["needs_import"]) for each in calls[:3]
        ]

        assert (await ask(client, "counterexample", name="Positive"))["inputs"] == {"s": "[-1]"}
        proof = await ask(client, "prove", name="Twice")
        assert proof["verified"]
        assert git("status", "--porcelain", "--ignored") == ""

        subprocess.run(["git", "apply"], input=proof["diff"].encode(), check=True)  # noqa: ASYNC221
        commit()
        verdict = await ask(client, "check")
        assert (verdict["passed"], verdict["problems"]) == (True, [])
        verdict = await ask(client, "check", targets=["Positive"], path="main.dfy")
        assert (verdict["passed"], verdict["problems"][0]["name"]) == (False, "Uses.Positive")
        commit(
            {"sums.dfy": FILES["sums.dfy"].replace("if a == [] {", "assume false; if a == [] {")}
        )
        verdict = await ask(client, "check")
        assert (verdict["passed"], verdict["problems"][0]["kind"]) == (False, "assumption")
        assert "ask your user" in verdict["next_step"]


@pytest.mark.dafny4
async def test_claims_gives_the_probes_disputes_and_calls_no_model(command_cache, project, api):
    text = """
        // Requirement: a count is never negative.
        lemma Counts(n: nat)
          requires n < 0
          ensures n > 5
        {}
        """
    write_tree(project, {"a.dfy": text})

    async with serving(**api.environment) as client:
        found = await ask(client, "claims")

    assert [each["name"] for each in found["disputes"]] == ["Counts"]
    assert not api.requests


@needs_proc
@pytest.mark.dafny4
async def test_cancelling_a_call_ends_dafny_and_the_server_goes_on(command_cache, project):
    write_tree(project, {"a.dfy": ENDLESS_PROOF})

    async with serving() as client:
        call = asyncio.create_task(client.call_tool("verify", {"name": "Cubes"}))
        chain = await asyncio.to_thread(wait_for_solver, os.getpid())
        server = {pid for pid in chain if living()[pid][1] == os.getpid()}
        call.cancel()
        await asyncio.to_thread(wait_until_gone, chain - server)
        assert await ask(client, "show", name="Cubes")
