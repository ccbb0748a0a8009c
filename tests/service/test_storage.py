import asyncio
from datetime import timedelta

import pytest

from lemmabot.errors import LemmabotError
from lemmabot.findings import Usage
from lemmabot.llm import OverBudget
from lemmabot.service.storage.caches import cache_for
from lemmabot.service.storage.database import FORMAT_VERSION, deployment, open_database, spending
from lemmabot.service.storage.spending import SharedLedger, spent_today, today


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, settings_with):
    shared = request.param == "postgresql"
    return settings_with(
        LEMMABOT_DATABASE_URL=request.getfixturevalue("postgres").new_database() if shared else "",
        LEMMABOT_MAX_USD_PER_DAY="10",
        LEMMABOT_MAX_USD_PER_PULL_REQUEST="4",
    )


@pytest.fixture
def database(settings):
    with open_database(settings) as database:
        yield database


async def test_requests_side_by_side_never_pass_the_daily_cap(database, settings):
    ledgers = [SharedLedger(database, settings, f"pr-{number}") for number in range(30)]
    results = await asyncio.gather(
        *(ledger.reserve(Usage(cost_usd=1)) for ledger in ledgers), return_exceptions=True
    )
    refusals = [result for result in results if isinstance(result, OverBudget)]
    assert len(refusals) == 20
    assert "LEMMABOT_MAX_USD_PER_DAY" in str(refusals[0])
    assert await spent_today(database) == 10


async def test_a_pull_requests_cap_spans_days_and_counts_what_was_really_spent(database, settings):
    ledger = SharedLedger(database, settings, "pr-1")
    await ledger.settle(await ledger.reserve(Usage(cost_usd=4)), Usage(cost_usd=3))
    await database.execute(spending.update().values(day=today() - timedelta(days=1)))
    assert await spent_today(database) == 0
    await ledger.reserve(Usage(cost_usd=1))
    with pytest.raises(OverBudget, match="LEMMABOT_MAX_USD_PER_PULL_REQUEST"):
        await ledger.reserve(Usage(cost_usd=0.01))


async def test_a_repository_gets_back_its_own_entries_and_no_others(database, settings):
    value = {"text": "nul \0, stray \udce9, é", "list": [1, None]}
    await cache_for(2**40, database, settings).put("kind", "key\0", "replaced")
    await cache_for(2**40, database, settings).put("kind", "key\0", value)
    assert await cache_for(2**40, database, settings).get("kind", "key\0") == value
    assert await cache_for(2**40, database, settings).get("other", "key\0") is None
    assert await cache_for(2**40 + 1, database, settings).get("kind", "key\0") is None


async def test_a_newer_format_is_refused_by_name_and_left_as_it_is(settings):
    with open_database(settings) as database:
        await database.execute(deployment.update().values(format=FORMAT_VERSION + 1))
        database.prove_writable()  # the health check of a process that the upgrade has not ended
    for _ in range(2):
        with (
            pytest.raises(LemmabotError, match=f"has format {FORMAT_VERSION + 1}"),
            open_database(settings),
        ):
            pass


def test_two_processes_cannot_share_sqlite(settings_with):
    with (
        open_database(settings_with()),
        pytest.raises(LemmabotError, match="Another lemmabot is using"),
        open_database(settings_with()),
    ):
        pass


def test_a_database_that_is_not_there_is_named_without_its_password(settings_with, tmp_path):
    absent = settings_with(LEMMABOT_DATABASE_URL=f"postgres://bot:hunter22@/db?host={tmp_path}")
    with (
        pytest.raises(LemmabotError, match="LEMMABOT_DATABASE_URL") as error,
        open_database(absent),
    ):
        pass
    assert "hunter22" not in str(error.value)
