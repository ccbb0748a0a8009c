"""Keep spending on models within every budget, also while requests run side by side.

The most that a request can cost is set aside before it is sent, and replaced by the real cost
after. A request that does not fit waits for those in flight, since they usually cost a small part
of what was set aside; only then is it allowed fewer output tokens, and only then refused.
"""

import asyncio
import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from lemmabot.config import Budget
from lemmabot.findings import Usage
from lemmabot.llm.messages import Problem
from lemmabot.text import counted

Section = Literal["target", "pull_request"]

LEAST_ROOM = 2_000
"""With fewer tokens than this for thinking and reply, a request is not worth its prompt."""


class OverBudget(Exception):
    """The message names the limit and how to raise it."""

    def __init__(self, message: str, problem: Problem = Problem.BUDGET) -> None:
        super().__init__(message)
        self.problem = problem


class Ledger(Protocol):
    """An account of spending. The service keeps one that all its processes share."""

    async def reserve(self, most: Usage) -> str:
        """Set `most` aside, atomically, and return a receipt; or raise OverBudget."""

    async def settle(self, receipt: str, spent: Usage) -> None:
        """Replace what was set aside by what was spent, which may be nothing."""


class Allowance:
    """One of a repository's budgets, kept in memory. Its clock starts at its first use."""

    def __init__(self, budget: Budget, section: Section, seconds_used: float = 0) -> None:
        self._budget = budget
        self._section = section
        self._entries: dict[str, Usage] = {}
        self._receipts = itertools.count()
        self._seconds = budget.seconds - seconds_used
        self._deadline: float | None = None

    def seconds_left(self) -> float:
        if self._deadline is None:
            self._deadline = time.monotonic() + self._seconds
        return self._deadline - time.monotonic()

    @property
    def spent(self) -> Usage:
        """Includes what cancelled requests cost, and what is set aside for those in flight."""
        return sum(self._entries.values(), Usage())

    def out_of_time(self) -> OverBudget:
        return self._spent("seconds", f"{self._budget.seconds:g} seconds")

    async def reserve(self, most: Usage) -> str:
        total, budget = self.spent + most, self._budget
        if self.seconds_left() <= 0:
            raise self.out_of_time()
        if total.calls > budget.iterations:
            raise self._spent("iterations", counted(budget.iterations, "iteration"))
        if total.tokens > budget.tokens:
            raise self._spent("tokens", f"{budget.tokens:,} tokens")
        if total.cost_usd > budget.usd:
            raise self._spent("usd", f"${budget.usd:g}")
        receipt = str(next(self._receipts))
        self._entries[receipt] = most
        return receipt

    async def settle(self, receipt: str, spent: Usage) -> None:
        self._entries[receipt] = spent

    def _spent(self, key: str, limit: str) -> OverBudget:
        whose = "This target's" if self._section == "target" else "The"
        return OverBudget(
            f"{whose} budget of {limit} is spent. "
            f"Raise budget.{self._section}.{key} in .github/lemmabot.toml to go further.",
            Problem.TARGET_BUDGET if self._section == "target" else Problem.BUDGET,
        )


@dataclass(frozen=True)
class Hold:
    """What was set aside for one request."""

    max_tokens: int
    receipts: tuple[tuple[Ledger, str], ...]


class Cashier:
    """Reserves in several ledgers at once, for all the requests of one run."""

    def __init__(self) -> None:
        self._in_flight = 0
        self._settled = asyncio.Condition()

    async def hold(
        self, ledgers: Sequence[Ledger], max_tokens: int, worst: Callable[[int], Usage]
    ) -> Hold:
        """`worst` gives the most that the request costs with that much room. Raises OverBudget."""
        async with self._settled:
            while True:
                try:
                    receipts = await _reserve_all(ledgers, worst(max_tokens))
                except OverBudget:
                    if self._in_flight:
                        await self._settled.wait()
                    elif max_tokens > LEAST_ROOM:
                        max_tokens = max(max_tokens // 2, LEAST_ROOM)
                    else:
                        raise
                else:
                    self._in_flight += 1
                    return Hold(max_tokens, receipts)

    async def release(self, hold: Hold, spent: Usage) -> None:
        async with self._settled:
            try:
                await _settle_all(hold.receipts, spent)
            finally:
                self._in_flight -= 1
                self._settled.notify_all()


async def _reserve_all(ledgers: Sequence[Ledger], most: Usage) -> tuple[tuple[Ledger, str], ...]:
    receipts: list[tuple[Ledger, str]] = []
    try:
        for ledger in ledgers:
            receipts.append((ledger, await ledger.reserve(most)))
    except BaseException:
        await _settle_all(receipts, Usage())
        raise
    return tuple(receipts)


async def _settle_all(receipts: Sequence[tuple[Ledger, str]], spent: Usage) -> None:
    for ledger, receipt in receipts:
        await ledger.settle(receipt, spent)
