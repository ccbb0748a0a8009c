"""The operator's caps on spending, held across jobs, restarts and workers.

A request that was in flight at a crash stays booked at the most it could have cost, because
nobody saw its bill.
"""

import uuid
from dataclasses import dataclass
from datetime import UTC, date, datetime

import sqlalchemy as sa

from lemmabot.findings import Usage
from lemmabot.llm import OverBudget
from lemmabot.service import metrics
from lemmabot.service.settings import OperatorSettings
from lemmabot.service.storage.database import Database, deployment, spending


def today() -> date:
    return datetime.now(UTC).date()


@dataclass(frozen=True)
class SharedLedger:
    """The ledger as one pull request draws on it."""

    database: Database
    settings: OperatorSettings
    lane: str

    async def reserve(self, most: Usage) -> str:
        receipt = uuid.uuid4().hex

        def book(connection: sa.Connection) -> None:
            # Writing to the deployment's one row makes reservations take turns on either database.
            connection.execute(deployment.update().values(format=deployment.c.format))
            self._check_caps(connection, most.cost_usd)
            entry = {"receipt": receipt, "day": today(), "lane": self.lane, "usd": most.cost_usd}
            connection.execute(spending.insert().values(entry))

        await self.database.transact(book)
        return receipt

    async def settle(self, receipt: str, spent: Usage) -> None:
        metrics.model_calls.inc(spent.calls)
        metrics.model_tokens.inc(spent.tokens)
        metrics.model_cost.inc(spent.cost_usd)
        entry = spending.update().where(spending.c.receipt == receipt)
        await self.database.execute(entry.values(usd=spent.cost_usd))

    def _check_caps(self, connection: sa.Connection, usd: float) -> None:
        daily = self.settings.max_usd_per_day
        if daily is not None and _total(connection, spending.c.day == today()) + usd > daily:
            raise OverBudget(
                f"This lemmabot's cap of ${daily:g} a day is spent. Try again after midnight UTC, "
                "or ask its operator to raise LEMMABOT_MAX_USD_PER_DAY."
            )
        each = self.settings.max_usd_per_pull_request
        if _total(connection, spending.c.lane == self.lane) + usd > each:
            raise OverBudget(
                f"This lemmabot's cap of ${each:g} a pull request is spent. "
                "Ask its operator to raise LEMMABOT_MAX_USD_PER_PULL_REQUEST."
            )


async def spent_today(database: Database) -> float:
    return await database.transact(lambda connection: _total(connection, spending.c.day == today()))


def _total(connection: sa.Connection, which: sa.ColumnElement[bool]) -> float:
    return float(connection.scalar(sa.select(sa.func.sum(spending.c.usd)).where(which)) or 0)
