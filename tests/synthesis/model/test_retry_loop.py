import pytest

from lemmabot.findings import Level, TargetStatus
from lemmabot.synthesis.model.retry_loop import iterations_for
from tests.support.anthropic import HttpError, Says
from tests.support.synthesis import MAX, RIGHT, max_with, outcomes, reply

pytestmark = pytest.mark.usefixtures("without_tactics", "without_contract_probes")

CORRECT = reply(MAX, RIGHT)
FIRST, SECOND = max_with("m := a;"), max_with("m := a + b;")


def budget(**limits):
    return {"budget": {"target": limits}}


async def test_a_body_is_verified_on_the_third_try_after_two_real_failures(bench, api):
    api.script(FIRST, SECOND, CORRECT)
    result = await bench.run(MAX)

    (operation,) = result.operations
    assert (operation.status, operation.level) == (TargetStatus.VERIFIED, Level.MODEL)
    assert (operation.iterations, operation.usage.calls) == (3, 3)
    assert operation.usage.cost_usd > 0
    assert result.verified_files == {"main.dfy": (MAX + RIGHT).encode()}
    assert not result.skeleton_files
    assert "Max: L1 direct, iteration 3" in bench.progress


async def test_a_repair_prompt_has_the_candidate_the_clause_a_counterexample_and_a_hint(bench, api):
    api.script(FIRST, CORRECT)
    await bench.run("// Lines above\n// the target.\n\n" + MAX)

    first, repair = api.requests
    assert "  5 |   m := a;" in repair.tail
    assert "- Line 4: " in repair.tail
    assert "The clause that failed: ensures m >= a && m >= b" in repair.tail
    assert "Counterexample" in repair.tail
    assert "assert the failing clause in each branch" in repair.tail
    assert first.blocks[:-1] == repair.blocks[:-1]
    assert "cache_control" in repair.blocks[-2]


async def test_a_changed_contract_is_refused_and_the_model_is_told_which_clause(bench, api):
    api.script(reply(MAX.replace("  ensures m >= a && m >= b\n", ""), "{ m := a; }"), CORRECT)
    assert outcomes(await bench.run(MAX)) == {"Max": "verified"}
    complaint = api.requests[1].tail.partition("It was refused")[2]
    assert "m >= a && m >= b" in complaint


async def test_a_repeated_candidate_moves_on_through_each_strategy_to_the_stronger_model(
    bench, api
):
    api.script(*[FIRST] * 6, CORRECT)
    (operation,) = (await bench.run(MAX)).operations

    assert (operation.level, operation.iterations) == (Level.STRONGER_MODEL, 7)
    assert [r.model for r in api.requests] == ["claude-sonnet-5-6"] * 6 + ["claude-opus-5-6"]
    assert "verified solutions to other contracts" in api.requests[2].tail
    assert "proof outline" in api.requests[4].tail
    assert "m := a;" in api.requests[6].tail


async def test_the_same_error_three_times_ends_a_rung(bench, api):
    api.script(FIRST, max_with("m := a + 0;"), max_with("m := 0 + a;"), CORRECT)
    await bench.run(MAX, settings=budget(iterations=40))
    assert "verified solutions to other contracts" in api.requests[3].tail


async def test_failing_proof_text_is_dropped_without_another_call_and_needless_text_too(bench, api):
    loop = """
        {
          m := a;
          assert a > b;  // false
          assert a == m;
          while m < b
            invariant m == a || a <= m <= b
            invariant m == a
          {
            m := m + 1;
          }
        }"""
    api.script(reply(MAX.rstrip(), loop))
    result = await bench.run(MAX)

    delivered = result.verified_files["main.dfy"].decode()
    assert result.operations[0].iterations == 1
    assert delivered.endswith(
        "{\n  m := a;\n  while m < b\n    invariant m == a || a <= m <= b\n"
        "  {\n    m := m + 1;\n  }\n}\n"
    )


async def test_an_assertion_that_the_proof_needs_stays(bench, api):
    lemma = "lemma Smaller(a: set<int>, b: set<int>)\n  requires a <= b\n  ensures |a| <= |b|\n"
    needed = "  assert b == a + (b - a);\n"
    api.script(reply(lemma, "{\n  assert a <= b;\n" + needed + "}"))
    assert (await bench.run(lemma)).verified_files == {
        "main.dfy": f"{lemma}{{\n{needed}}}\n".encode()
    }


@pytest.mark.parametrize(("second", "is_tidy"), [(CORRECT, True), (FIRST, False)])
async def test_a_proof_with_a_warning_gets_one_more_try_and_is_not_lost(
    bench, api, second, is_tidy
):
    untidy = "ghost var b0 := forall k :: k + a > k;\n  m := if a < b then b else a;"
    api.script(max_with(untidy), second)
    (operation,) = (await bench.run(MAX)).operations
    assert "name the property with a predicate" in api.requests[1].tail
    assert operation.status is TargetStatus.VERIFIED
    assert ("Dafny warns" not in operation.note) == is_tidy


async def test_a_second_run_makes_no_call_even_after_the_lines_moved(bench, api):
    api.script(FIRST, CORRECT)
    await bench.run(MAX)
    (operation,) = (await bench.run("// Lines above\n// the target.\n\n" + MAX)).operations
    assert (operation.status, operation.iterations) == (TargetStatus.VERIFIED, 2)
    assert (operation.usage.calls, len(api.requests)) == (0, 2)


async def test_a_changed_definition_under_the_contract_misses_the_cache(bench, api):
    pick = "method Pick() returns (n: int)\n  ensures Good(n)\n"
    api.script(reply(pick, "{ n := 1; }"), reply(pick, "{ n := 2; }"))
    await bench.run("predicate Good(n: int) { n > 0 }\n" + pick)
    result = await bench.run("predicate Good(n: int) { n > 1 }\n" + pick)
    assert b"n := 2" in result.verified_files["main.dfy"]
    assert "n > 1" in api.requests[1].text


async def test_a_tampered_cached_body_does_not_pass_the_gate(bench, api):
    api.script(CORRECT)
    await bench.run(MAX)
    for key, entry in bench.cache._entries.items():
        bench.cache._entries[key] = entry.replace("m := if a < b then b else a;", "assume false;")
    assert outcomes(await bench.run(MAX, model=False)) == {"Max": "skeleton"}


async def test_a_give_up_is_remembered_until_a_person_asks_again(bench, api):
    api.script(FIRST, SECOND)
    first = await bench.run(MAX, settings=budget(iterations=2))
    again = await bench.run(MAX)
    assert first.operations[0].note == "No proof was found in 2 iterations."
    assert again.skeleton_files == first.skeleton_files
    assert len(api.requests) == 2

    api.script(CORRECT)
    asked = await bench.run(MAX, retry=True, attempt="comment 1", advice="Compare them.")
    assert outcomes(asked) == {"Max": "verified"}
    assert "Compare them." in api.requests[2].text


async def test_a_replayed_request_is_not_paid_for_twice_and_a_new_one_gets_fresh_replies(
    bench, api
):
    api.otherwise(FIRST)
    for attempt, requests in [("comment 1", 1), ("comment 1", 1), ("comment 2", 2)]:
        await bench.run(MAX, settings=budget(iterations=1), retry=True, attempt=attempt)
        assert len(api.requests) == requests


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (HttpError(529), "had an outage (HTTP 529)"),
        (HttpError(402), "out of credit"),
    ],
)
async def test_an_outage_ends_in_a_skeleton_that_names_it_and_is_not_remembered(
    bench, api, answer, words
):
    api.script(FIRST)
    api.otherwise(answer)
    result = await bench.run(MAX)
    assert words in result.operations[0].note
    assert words in " ".join(result.skeleton_files["main.dfy"].decode().replace("//", "").split())

    api.otherwise(CORRECT)
    assert outcomes(await bench.run(MAX)) == {"Max": "verified"}


@pytest.mark.parametrize("answer", [Says("", "refusal"), HttpError(404), HttpError(413)])
async def test_a_model_that_will_not_answer_hands_over_to_the_stronger_one(bench, api, answer):
    api.script(answer, CORRECT)
    assert (await bench.run(MAX)).operations[0].level is Level.STRONGER_MODEL


async def test_a_prompt_that_is_too_large_is_sent_again_with_less_context(bench, api):
    finished = MAX.replace("Max", "Larger") + RIGHT
    api.script(Says("", "model_context_window_exceeded"), CORRECT)
    assert (await bench.run(finished + MAX)).operations[0].level is Level.MODEL
    assert ["method Larger" in request.text for request in api.requests] == [True, False]


async def test_a_spent_pull_request_is_named_and_not_held_against_the_contract(bench, api):
    api.script(FIRST)
    result = await bench.run(MAX, settings={"budget": {"pull_request": {"iterations": 1}}})
    assert "budget.pull_request.iterations" in result.operations[0].note

    api.script(CORRECT)
    assert outcomes(await bench.run(MAX)) == {"Max": "verified"}


@pytest.mark.parametrize("key", ["usd", "tokens", "seconds"])
async def test_a_target_with_no_budget_makes_no_call(bench, api, key):
    (operation,) = (await bench.run(MAX, settings=budget(**{key: 0}))).operations
    assert operation.status is TargetStatus.SKELETON
    assert f"budget.target.{key}" in operation.note
    assert not api.requests


@pytest.mark.parametrize(
    ("total", "shares"),
    [(16, [4, 4, 4, 4]), (8, [3, 3, 0, 2]), (3, [3, 0, 0, 0]), (0, [0, 0, 0, 0])],
)
def test_iterations_are_shared_among_the_rungs(total, shares):
    used = []
    for rungs_after in (3, 2, 1, 0):
        used.append(iterations_for(total, sum(used), rungs_after))
    assert used == shares
