"""Whole files: one plan, shared runs and helpers, the race, and what an early end leaves."""

import asyncio
import threading
import time

import pytest

from lemmabot.findings import Level
from lemmabot.tactics import Attempt
from tests.support.anthropic import Says
from tests.support.synthesis import MAX, RIGHT, answering, outcomes, reply

pytestmark = pytest.mark.dafny4

TWICE = "opaque function Twice(n: int): int { 2 * n }\n"


def about_twice(name, number=1):
    return f"lemma {name}()\n  ensures Twice({number}) == {2 * number}\n"


def with_helper(name, number, helper):
    lemma = f"lemma {helper}(n: int)\n  ensures Twice(n) == 2 * n\n{{\n  reveal Twice();\n}}"
    return reply(about_twice(name, number), f"{{\n  {helper}({number});\n}}\n", lemma)


@pytest.mark.usefixtures("without_tactics", "without_contract_probes")
class TestWithAModel:
    async def test_bodies_and_repairs_share_their_runs_and_one_helper(
        self, bench, api, fresh_verifier
    ):
        bench.verifier, names = fresh_verifier, {f"L{n}": n for n in range(8)}
        api.otherwise(
            answering(**{k: with_helper(k, n, f"Step{'AB'[n % 2]}") for k, n in names.items()})
        )
        bodies = ["", "{\n}\n", "{\n  assert true;\n}\n", "{\n}\n"] * 2
        text = TWICE + "".join(about_twice(k, n) + bodies[n] for k, n in names.items())

        result = await bench.run(text, finish=True)

        assert outcomes(result) == dict.fromkeys(names, "verified")
        assert result.verified_files["main.dfy"].count(b"lemma Step") == 1
        assert not result.findings
        assert sorted(bench.ended) == [f"{name}: proved by L1" for name in names]
        assert fresh_verifier.runs_started < 2 * len(names)

    async def test_a_proved_helper_is_offered_and_the_prompt_knows_what_fails(self, bench, api):
        def second(request):
            while not bench.ended:
                time.sleep(0.05)
            is_offered = "lemma Step" in request.tail
            return reply(about_twice("B"), "{ Step(1); }" if is_offered else "{ Nothing(); }")

        both = "predicate Both(n: int) { n > 0 && Twice(n) == 2 && n < 9 }\n"
        failing = "lemma Broken() ensures Twice(0) == 1 { assert true; }\n"
        first = about_twice("A").replace("Twice(1) == 2", "Both(1)")
        api.otherwise(
            lambda r: (
                second(r)
                if "target: B" in r.text
                else with_helper("A", 1, "Step").replace("Twice(1) == 2", "Both(1)")
            )
        )

        result = await bench.run(TWICE + both + first + "{ }\n" + about_twice("B") + failing)

        assert outcomes(result) == {"A": "verified", "B": "verified"}
        prompt = next(request.text for request in api.requests if "target: A" in request.text)
        assert "Within it: Twice(n) == 2\n" in prompt
        assert "Broken" in prompt.partition("# Not proved yet")[2].partition("# Names")[0]
        assert "nearest attempt" not in prompt

    async def test_what_passes_in_an_excerpt_and_fails_in_the_file_is_not_delivered(
        self, bench, api
    ):
        wrong = "lemma Wrong(n: int) ensures Twice(n) == 2 { }\n"
        api.otherwise(reply(about_twice("A"), "{ Wrong(1); }"))

        result = await bench.run(TWICE + wrong + about_twice("A"), names=("A",))

        assert (result.operations[0].waits_for, result.verified_files) == (("Wrong",), {})

    async def test_a_stop_delivers_what_is_proved_and_the_next_run_starts_there(self, bench, api):
        stalled = Says("", after=threading.Event())
        api.otherwise(answering(A=with_helper("A", 1, "Step"), Max=stalled))
        running = asyncio.create_task(bench.run(TWICE + about_twice("A") + MAX, finish=True))
        while not bench.ended and not running.done():  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        bench.stop.set()
        stopped = await running

        assert outcomes(stopped) == {"A": "verified", "Max": "pending"}
        assert not stopped.skeleton_files
        bench.stop.clear()
        api.otherwise(answering(Max=reply(MAX, RIGHT)))
        again = await bench.run(TWICE + about_twice("A") + MAX, finish=True)
        assert set(outcomes(again).values()) == {"verified"}

    async def test_a_model_that_wins_cancels_the_tactics(self, bench, api, monkeypatch):
        ended = []

        async def endless(*_, **__):
            try:
                await asyncio.Event().wait()
            finally:
                ended.append(True)
            return Attempt()

        monkeypatch.setattr("lemmabot.synthesis.planner.solve", endless)
        monkeypatch.setattr("lemmabot.synthesis.planner.HEAD_START", 0)
        api.script(reply(MAX, RIGHT))

        assert ((await bench.run(MAX)).operations[0].level, ended) == (Level.MODEL, [True])


async def test_tactics_that_win_cancel_the_model_and_its_cost_is_reported(bench, api, monkeypatch):
    from lemmabot.synthesis.planner import solve

    async def once_the_model_is_asked(*arguments, **options):
        while not api.requests:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return await solve(*arguments, **options)

    monkeypatch.setattr("lemmabot.synthesis.planner.solve", once_the_model_is_asked)
    monkeypatch.setattr("lemmabot.synthesis.planner.HEAD_START", 0)
    api.script(Says("", after=threading.Event()))

    (operation,) = (await bench.run(TWICE + about_twice("A"))).operations

    assert (operation.level, operation.usage.calls) == (Level.TACTIC, 1)
    assert api.requests[0].hung_up.wait(5)


async def test_every_caller_of_a_renamed_lemma_is_mended(bench):
    renamed = "lemma TwiceIsDouble(n: int) ensures Twice(n) == 2 * n { reveal Twice(); }\n"
    calls = [about_twice(f"Use{n}", n) + f"{{\n  TwiceDouble({n});\n}}\n" for n in (1, 2)]
    files = {"main.dfy": TWICE + renamed + "".join(calls)}
    files["user.dfy"] = 'include "main.dfy"\n' + calls[0].replace("Use1", "Far")

    result = await bench.run(files, repair=True, model=False)

    assert outcomes(result) == dict.fromkeys(["Use1", "Use2", "Far"], "verified")
    assert not result.findings


@pytest.mark.parametrize("mode", ["finish", "repair"])
async def test_an_empty_definition_under_a_contract_is_left_to_its_author(bench, api, mode):
    text = "predicate Sorted(s: seq<int>) { }\nlemma Any(s: seq<int>) ensures Sorted(s) { }\n"

    result = await bench.run(text, **{mode: True})

    assert "Sorted" not in outcomes(result)
    assert (result.verified_files, api.requests) == ({}, [])
    assert [finding.name for finding in result.findings] == ["Sorted"]
