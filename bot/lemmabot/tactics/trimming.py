"""Make a body that Dafny accepts as short and as plain as it can be."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations, compress

from lemmabot.tactics.batch import Batch, Draft
from lemmabot.tactics.candidate import Line
from lemmabot.tactics.layout import with_shared_branches

_FEW = 3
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
        """Try every choice of a few lines in one run. Of many, try each, then most at once."""
        lines = self._draft.lines
        optional = [at for at, line in enumerate(lines) if _is_optional(line)]
        # The last go first, and a call says more to a reader than an assertion does.
        optional.sort(key=lambda at: "assert " in lines[at].text)
        if len(optional) <= _FEW:
            counts = range(1, len(optional) + 1)
            choices = [gone for count in counts for gone in combinations(optional[::-1], count)]
            proved = await self._proved_without(choices)
        else:
            proved = await self._proved_without([(at,) for at in reversed(optional)])
            gone, spare = Positions(), tuple(at for (at,) in proved)
            for _ in range(_MOST_PASSES):
                steps = [gone + spare[:count] for count in range(1, len(spare) + 1)]
                proved += await self._proved_without([s for s in steps if s not in proved])
                reached = max((n for n, step in enumerate(steps, 1) if step in proved), default=0)
                gone, spare = gone + spare[:reached], spare[reached + 1 :]
        return min([*(_without(lines, gone) for gone in proved), lines], key=len)

    async def _proved_without(self, choices: Sequence[Positions]) -> list[Positions]:
        bodies = {gone: _certain(_without(self._draft.lines, gone)) for gone in choices}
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


def _is_optional(line: Line) -> bool:
    return (line.guess or line.opens_block) and not line.is_given and not _PICK.match(line.text)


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
