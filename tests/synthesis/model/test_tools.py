"""The stronger model's tools, at the wire. Only the tests that verify something need Dafny 4."""

import asyncio
import json
import threading

import pytest

from lemmabot.findings import Level
from lemmabot.synthesis.model import retry_loop
from tests.support.anthropic import HttpError, Says, calling
from tests.support.synthesis import MAX, RIGHT, max_with, outcomes, reply

pytestmark = pytest.mark.usefixtures(
    "without_tactics", "without_contract_probes", "only_the_stronger_model"
)

CORRECT = reply(MAX, RIGHT)
SHOW = ("show", {"name": "Max"})


@pytest.fixture
def only_the_stronger_model(monkeypatch):
    rungs = retry_loop.rungs
    monkeypatch.setattr(retry_loop, "rungs", lambda config: rungs(config)[-1:])


def said(request):
    return [(each["is_error"], each["content"]) for each in request.results]


async def test_parallel_calls_bad_arguments_and_errors_are_each_answered(bench, api):
    calls = [SHOW, ("show", {"name": 7}), ("show", {"name": "Maxx"}), ("rm", {}), ("show", [])]
    calls += [("verify_helper", {"code": "lemma L() ensures false { assume false; }"})]
    api.script(calling(*calls, *[SHOW] * 3), max_with("m := a;"), CORRECT)

    (operation,) = (await bench.run(MAX)).operations

    assert (operation.level, operation.iterations, operation.usage.calls) == (
        Level.STRONGER_MODEL,
        3,
        3,
    )
    expected = ["method Max", "Bad arguments. name", "Did you mean Max?", "no such tool", "Bad arg"]
    expected += ["assume", "method Max", "method Max", "At most 8"]
    for (is_error, text), words in zip(said(api.requests[1]), expected, strict=True):
        assert (words in text, is_error) == (True, words != "method Max")
    assert "The clause that failed" in api.requests[2].tail
    second, third = (json.dumps(r.body["messages"][:3]) for r in api.requests[1:])
    assert second.replace(', "cache_control": {"type": "ephemeral"}}]}]', "}]}]") == third


async def test_a_call_that_is_cut_off_is_not_run_and_is_asked_again(bench, api):
    api.script(Says("", "max_tokens", calls=(("show", '{"name": "Ma'),)), CORRECT)

    assert outcomes(await bench.run(MAX)) == {"Max": "verified"}
    assert len(api.requests[1].body["messages"]) == 1


@pytest.mark.parametrize(
    ("budget", "words"),
    [
        ({"target": {"iterations": 2}}, "in 2 iterations"),
        ({"pull_request": {"iterations": 2}}, "is spent"),
    ],
)
async def test_every_turn_counts_against_the_budget(bench, api, budget, words):
    api.otherwise(calling(SHOW))

    (operation,) = (await bench.run(MAX, settings={"budget": budget})).operations

    assert (len(api.requests), operation.status) == (2, "skeleton")
    assert words in operation.note


async def test_a_cancelled_run_hangs_up_in_the_middle_of_a_conversation(bench, api):
    api.script(calling(SHOW), Says("", after=threading.Event()))
    running = asyncio.create_task(bench.run(MAX))
    while len(api.requests) < 2 and not running.done():  # noqa: ASYNC110
        await asyncio.sleep(0.05)

    running.cancel()

    with pytest.raises(asyncio.CancelledError):
        await running
    assert api.requests[1].hung_up.wait(5)


async def test_a_gateway_that_takes_no_tools_gets_the_plain_loop(bench, api):
    api.script(HttpError(400, "tools: not supported"), CORRECT)

    assert outcomes(await bench.run(MAX)) == {"Max": "verified"}
    assert ["tools" in request.body for request in api.requests] == [True, False]


@pytest.mark.dafny4
async def test_helpers_are_refuted_verified_and_kept_and_an_excluded_file_stays_private(bench, api):
    goal = "lemma Goal(n: int)\n  ensures Twice(n) >= 2 * n\n"
    step = "lemma Step(n: int) ensures Twice(n) == 2 * n { reveal Twice(); }"
    files = {
        "vendor.dfy": "opaque function Twice(n: int): int { 2 * n }\n"
        "lemma Secret(n: int) requires n != 424242 ensures Twice(n) >= 2 * n { reveal Twice(); }\n",
        "main.dfy": 'include "vendor.dfy"\n' + goal,
    }
    api.script(
        calling(
            ("counterexample", {"code": "lemma Guess(n: int) ensures n + n >= n { }"}),
            ("verify_helper", {"code": step.replace("reveal Twice();", "")}),
            (
                "verify_helper",
                {"code": "lemma Cheat(n: int) ensures Twice(n) >= 2 * n { Goal(n); }"},
            ),
            ("verify_helper", {"code": step}),
            ("find_lemmas", {}),
            ("show", {"name": "Secre"}),
            ("show", {"name": "Goal"}),
            ("verify_helper", {"code": "lemma Pry(n: int) { Secret(n); }"}),
        ),
        reply(goal, "{ Step(n); }"),
    )

    result = await bench.run(files, settings={"exclude": ["vendor.dfy"]})

    refuted, failed, circular, kept, *_, pried = (text for _, text in said(api.requests[1]))
    assert json.loads(refuted)["inputs"] == {"n": "-1"}
    assert "postcondition" in failed
    assert json.loads(circular)["not_proved"] == ["Goal"]
    assert json.loads(kept) == {"kept": ["Step"]}
    assert "excluded" in pried
    assert not {"Secret", "424242"} & set(
        api.requests[1].text.replace("?", " ").replace("(", " ").split()
    )
    assert step.encode() in result.verified_files["main.dfy"]
