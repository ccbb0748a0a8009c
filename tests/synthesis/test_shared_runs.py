import asyncio

from lemmabot.errors import LemmabotError
from lemmabot.synthesis.shared_runs import SharedRuns


async def test_questions_share_a_run_and_one_that_crashes_it_costs_the_others_nothing():
    runs = []

    async def doubled(numbers):
        runs.append(numbers)
        if 0 in numbers:
            raise LemmabotError("Dafny crashed.")
        return {number: 2 * number for number in numbers}

    shared = SharedRuns(doubled)

    assert await asyncio.gather(*map(shared.ask, (1, 2, 3))) == [2, 4, 6]
    assert runs == [[1, 2, 3]]
    first, crashed, last = await asyncio.gather(*map(shared.ask, (1, 0, 3)), return_exceptions=True)
    assert (first, type(crashed), last) == (2, LemmabotError, 6)


async def test_the_others_are_answered_when_the_one_who_runs_is_cancelled():
    async def doubled(numbers):
        if 1 in numbers:
            leader.cancel()
            await asyncio.sleep(0)
        return {number: 2 * number for number in numbers}

    shared = SharedRuns(doubled)
    leader, follower = (asyncio.create_task(shared.ask(number)) for number in (1, 2))

    assert await follower == 4
    assert leader.cancelled()
