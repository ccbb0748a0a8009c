import asyncio
import threading
from dataclasses import replace

import pytest

from lemmabot.config import PullRequestBudget, TargetBudget
from lemmabot.findings import Usage
from lemmabot.llm import Allowance, Failure, OverBudget, Price, Problem, Prompt, Reply
from lemmabot.llm.prices import PRICES, Tokens, bill, price_of
from tests.support.anthropic import Says

PROMPT = Prompt("claude-sonnet-5-6", system="Be brief.", text="Say hello.")
GREEDY = Says("hello", output_tokens=1_000_000)


class Notebook:
    """A ledger with a limit in dollars."""

    def __init__(self, limit):
        self.limit = limit
        self.entries = []

    async def reserve(self, most):
        if sum(self.entries, most).cost_usd > self.limit:
            raise OverBudget("Today's cap is reached.")
        self.entries.append(most)
        return str(len(self.entries) - 1)

    async def settle(self, receipt, spent):
        self.entries[int(receipt)] = spent


async def ask_side_by_side(models):
    return await asyncio.gather(
        *(model.ask(replace(PROMPT, variant=str(n))) for n, model in enumerate(models))
    )


@pytest.mark.parametrize(
    ("key", "limit", "measure"),
    [("usd", 0.5, "cost_usd"), ("tokens", 50_000, "tokens"), ("iterations", 3, "calls")],
)
async def test_a_pull_requests_budget_holds_for_targets_side_by_side(api, key, limit, measure):
    api.otherwise(GREEDY)
    model = api.model(budget=PullRequestBudget(**{key: limit}))
    outcomes = await ask_side_by_side(
        [model.for_target(Allowance(TargetBudget(), "target")) for _ in range(8)]
    )
    spent = getattr(sum((outcome.usage for outcome in outcomes), Usage()), measure)
    assert limit * 0.8 < spent <= limit
    refused = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    assert refused
    assert all(f"budget.pull_request.{key}" in failure.message for failure in refused)


async def test_cheap_requests_wait_their_turn_instead_of_being_refused(api):
    api.otherwise("hello")
    outcomes = await ask_side_by_side([api.model(budget=PullRequestBudget(usd=0.2))] * 6)
    assert all(isinstance(outcome, Reply) for outcome in outcomes)
    assert {request.body["max_tokens"] for request in api.requests} == {PROMPT.max_tokens}


async def test_a_spent_target_leaves_the_others_their_share(api):
    api.otherwise("hello")
    model = api.model()
    spent = model.for_target(Allowance(TargetBudget(usd=0.001), "target"))
    other = model.for_target(Allowance(TargetBudget(), "target"))
    refused, answered = await ask_side_by_side([spent, other])
    assert "budget.target.usd" in refused.message
    assert answered.value == "hello"


async def test_a_stalled_reply_ends_with_the_time_budget(api):
    api.script(Says("hello", after=threading.Event()))
    failure = await api.model(budget=PullRequestBudget(seconds=0.3)).ask(PROMPT)
    assert failure.problem is Problem.BUDGET
    assert "budget.pull_request.seconds" in failure.message


async def test_a_ledger_carries_spending_from_run_to_run(api):
    api.otherwise(GREEDY)
    ledger = Notebook(limit=0.18)
    first = await api.model(ledger=ledger).ask(PROMPT)
    second = await api.model(ledger=ledger).ask(PROMPT)
    assert ledger.entries == [first.usage]
    assert second == Failure(Problem.BUDGET, "Today's cap is reached.")


async def test_a_cancelled_request_hangs_up_and_frees_what_it_reserved(api):
    api.script(Says("hello", after=threading.Event()))
    ledger = Notebook(limit=1)
    asking = asyncio.create_task(api.model(ledger=ledger).ask(PROMPT))
    while not api.requests:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    asking.cancel()
    await asyncio.wait([asking])
    assert await asyncio.to_thread(api.requests[0].hung_up.wait, 30)
    assert ledger.entries[0].cost_usd < 0.1


def test_an_unlisted_model_costs_as_much_as_the_dearest():
    price = price_of("claude-unheard-of", {})
    assert price.input == max(listed.input for listed in PRICES.values())
    assert price.output == max(listed.output for listed in PRICES.values())


def test_the_operators_price_comes_first():
    own = Price(input=1, output=3)
    assert price_of("claude-opus-5-6", {"claude-opus-5-6": own}) == own


@pytest.mark.parametrize(
    ("model", "tokens", "dollars"),
    [
        ("claude-opus-5-6", Tokens(10**6, 10**6, 10**6, 10**6), 4 + 5 + 0.2 + 20),
        ("global.anthropic.claude-opus-5-6", Tokens(input=10**6), 4),
        ("claude-haiku-4-5-20251001", Tokens(output=10**6), 5),
        ("claude-haiku-5-5", Tokens(input=100_000), 0.01),
        ("claude-haiku-5-5", Tokens(input=100_000, cache_read=100_000), 5 * 0.011),
        ("claude-sonnet-5-6", Tokens(input=10**6, us_only=True), 2.2),
    ],
)
def test_each_kind_of_token_has_its_own_rate(model, tokens, dollars):
    assert bill(tokens, price_of(model, {})).cost_usd == pytest.approx(dollars)
