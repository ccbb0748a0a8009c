"""Make a body that Dafny accepts as short and as plain as it can be."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate, combinations, compress
from math import ceil

from lemmabot.tactics.batch import Batch, Draft
from lemmabot.tactics.candidate import Line
from lemmabot.tactics.layout import with_shared_branches

_FEW, _GROUPS = 3, 7
_MOST_PASSES = 4
_DEARER, _CHEAP = 2, 300_000
"""A shorter proof may cost so many times the resources, or so many. Beyond that it is brittle."""
_PICK = re.compile(r"\s*var ([^|]+) :\|")

Positions = tuple[int, ...]


async def trimmed(batch: Batch, draft: Draft, until: float) -> list[list[Line]]:
    """Return a proved draft's lines in their plainest form, and in their shortest.

    Dafny has passed the second whole, and the first line by line. No run goes on past `until`.
    """
    trimmer = _Trimmer(batch, draft, until)
    short = await trimmer.without_needless_lines()
    plain = _without_unused_variables(await trimmer.with_fewer_guards(short))
    return [with_shared_branches(plain), short]


class _Trimmer:
    def __init__(self, batch: Batch, draft: Draft, until: float) -> None:
        self._batch, self._draft, self._until = batch, draft, until

    async def without_needless_lines(self) -> list[Line]:
        """Of many lines, drop whole groups first, since each trial costs as much as the proof."""
        lines = self._draft.lines
        if (count := len(_optional(lines))) > 2 * _GROUPS:
            lines = await self._without_groups(lines, ceil(count / _GROUPS))
        return await self._without_groups(lines, 1)

    async def _without_groups(self, lines: list[Line], size: int) -> list[Line]:
        """Try every choice of a few groups in one run. Of more, try each, then most at once."""
        optional = _optional(lines)
        groups = [optional[at : at + size] for at in range(0, len(optional), size)]
        if len(groups) <= _FEW:
            counts = range(1, len(groups) + 1)
            choices = [sum(gone, ()) for count in counts for gone in combinations(groups, count)]
            proved = await self._proved_without(lines, choices)
        else:
            proved = await self._proved_without(lines, groups)
            gone, spare = Positions(), list(proved)
            for _ in range(_MOST_PASSES):
                steps = list(accumulate(spare, initial=gone))
                proved += await self._proved_without(
                    lines, [s for s in steps[1:] if s not in proved]
                )
                reached = max((n for n, step in enumerate(steps) if step in proved), default=0)
                gone, spare = steps[reached], spare[reached + 1 :]
        return min([*(_without(lines, gone) for gone in proved), lines], key=len)

    async def _proved_without(
        self, lines: Sequence[Line], choices: Sequence[Positions]
    ) -> list[Positions]:
        bodies = {gone: _certain(_without(lines, gone)) for gone in choices}
        trials = await self._tried(list(bodies.values()))
        return [gone for gone, body in bodies.items() if self._batch.is_proved(trials[body])]

    async def with_fewer_guards(self, lines: Sequence[Line]) -> list[Line]:
        """Try each line's plainer texts side by side, and take the first that Dafny passes."""
        doubtful = set(range(len(lines)))
        for _ in range(_MOST_PASSES):
            count = max(len(line.plainer) for line in lines)
            levels = [tuple(_at_level(line, level) for line in lines) for level in range(count)]
            trials = await self._tried(levels)
            if not any(trial.is_judged for trial in trials.values()):
                break
            passed = [[_has_passed(line, trials[level]) for line in level] for level in levels]
            lines = [
                replace(line, plainer=tuple(compress(line.plainer, (row[at] for row in passed))))
                for at, line in enumerate(lines)
            ]
            if not (doubtful := _after_a_failure(levels, passed, lines)):
                break
        return [
            replace(line, text=line.plainer[0]) if line.plainer and at not in doubtful else line
            for at, line in enumerate(lines)
        ]

    async def _tried(self, bodies: Sequence[tuple[Line, ...]]) -> dict[tuple[Line, ...], Draft]:
        trials = {
            lines: self._batch.add(lines, like=self._draft) for lines in dict.fromkeys(bodies)
        }
        limit = self._draft.cost and max(_DEARER * self._draft.cost, _CHEAP)
        await self._batch.run(self._until, list(trials.values()), limit)
        return trials


def _has_passed(line: Line, trial: Draft) -> bool:
    return trial.is_judged and any(each.text == line.text for each in trial.lines)


def _after_a_failure(
    levels: Sequence[Sequence[Line]], passed: Sequence[list[bool]], lines: Sequence[Line]
) -> set[int]:
    """Return the lines whose plainest text passed after one that failed, which Dafny assumed."""
    return {
        at
        for level, row in zip(levels, passed, strict=True)
        for at, line in enumerate(lines)
        if row[at] and level[at].text in line.plainer[:1] and not all(row[:at])
    }


def _optional(lines: Sequence[Line]) -> Positions:
    """Return the lines that may go, the last first. A call says more than an assertion does."""
    found = [
        at
        for at, line in enumerate(lines)
        if (line.guess or line.opens_block) and not line.is_given and not _PICK.match(line.text)
    ]
    return tuple(sorted(found, key=lambda at: ("assert " not in lines[at].text, -at)))


def _certain(lines: Sequence[Line]) -> tuple[Line, ...]:
    return tuple(replace(line, guess=False) for line in lines)


def _at_level(line: Line, level: int) -> Line:
    if level >= len(line.plainer):
        return replace(line, guess=False)
    return replace(line, text=line.plainer[level], guess=True)


def _without(lines: Sequence[Line], positions: Collection[int]) -> list[Line]:
    """Leave out those lines, and the blocks that they open."""
    kept, closing = [], None
    for at, line in enumerate(lines):
        if closing is not None:
            closing = None if line.text == closing else closing
        elif at not in positions:
            kept.append(line)
        elif line.opens_block:
            closing = f"{line.margin}}}"
    return kept


def _without_unused_variables(lines: Sequence[Line]) -> list[Line]:
    kept: list[Line] = []
    for line in reversed(lines):
        pick = None if line.is_given or not line.guess else _PICK.match(line.text)
        words = {word for later in kept for word in re.findall(r"[\w'?]+", later.text)}
        if not (pick and words.isdisjoint(re.findall(r"[\w'?]+", pick[1]))):
            kept.append(line)
    return kept[::-1]
