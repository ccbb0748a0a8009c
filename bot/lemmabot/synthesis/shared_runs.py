"""Let questions that are asked at about the same time share a run of Dafny."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Generic, TypeVar

from lemmabot.errors import LemmabotError

Question = TypeVar("Question")
Reply = TypeVar("Reply")

_GATHERING_SECONDS = 0.1


class SharedRuns(Generic[Question, Reply]):
    """One asker at a time runs the questions of all who wait. If it is cancelled, the next does.

    `answer` must reply to the first question, and may leave the others for a later run.
    """

    def __init__(
        self, answer: Callable[[Sequence[Question]], Awaitable[Mapping[Question, Reply]]]
    ) -> None:
        self._answer = answer
        self._replies: dict[Question, Reply | None] = {}
        self._turn = asyncio.Lock()

    async def ask(self, question: Question) -> Reply:
        self._replies[question] = None
        try:
            async with self._turn:
                while (reply := self._replies[question]) is None:
                    await self._run_with(question)
            return reply
        finally:
            del self._replies[question]

    async def _run_with(self, own: Question) -> None:
        await asyncio.sleep(_GATHERING_SECONDS)
        others = [each for each, reply in self._replies.items() if reply is None and each != own]
        try:
            replies = await self._answer([own, *others])
        except LemmabotError:
            if not others:
                raise
            replies = await self._answer([own])  # another's question may have crashed Dafny
        self._replies |= {each: reply for each, reply in replies.items() if each in self._replies}
