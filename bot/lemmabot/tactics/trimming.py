"""Make a proof that Dafny accepts as short and as plain as it can be."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from lemmabot.tactics.batch import Batch, Draft
from lemmabot.tactics.emit.plan import Line

TRIMMING_SECONDS = 40.0
_FEW = 3
_MOST_PASSES = 4


async def trimmed(batch: Batch, draft: Draft, *, needs_a_guess: bool) -> list[Draft]:
    """Return the draft in ever shorter forms, each proved, and the shortest first.

    `needs_a_guess` says that it is known to fail with none of them.
    """
    trimmer = _Trimmer(batch, time.monotonic() + TRIMMING_SECONDS)
    short = await trimmer.without_needless_lines(draft, needs_a_guess=needs_a_guess)
    return list(dict.fromkeys([await trimmer.with_fewer_guards(short), short, draft]))


class _Trimmer:
    def __init__(self, batch: Batch, deadline: float) -> None:
        self._batch, self._deadline = batch, deadline

    async def without_needless_lines(self, draft: Draft, *, needs_a_guess: bool) -> Draft:
        """Of a few, every choice is tried in one run. Of many, each alone, then most at once."""
        optional = [at for at, line in enumerate(draft.lines) if line.guess and not line.is_given]
        # The last go first, and a call says more to a reader than an assertion does.
        optional.sort(key=lambda at: "assert " in draft.lines[at].text)

        async def proved_without(
            choices: Sequence[tuple[int, ...]],
        ) -> dict[tuple[int, ...], Draft]:
            trials = await self._tried(draft, [_without(draft.lines, gone) for gone in choices])
            pairs = zip(choices, trials, strict=False)
            return {gone: trial for gone, trial in pairs if self._batch.is_proved(trial)}

        if len(optional) <= _FEW:
            counts = range(1, len(optional) + (not needs_a_guess))
            choices = [gone for count in counts for gone in combinations(optional[::-1], count)]
            is_bare = all("invariant " in draft.lines[at].text for at in optional)
            shorter = await proved_without([] if is_bare and needs_a_guess else choices)
        else:
            shorter = await proved_without([(at,) for at in reversed(optional)])
            gone, spare = tuple[int, ...](), tuple(at for (at,) in shorter)
            for _ in range(_MOST_PASSES):
                steps = [gone + spare[:count] for count in range(1, len(spare) + 1)]
                shorter |= await proved_without([step for step in steps if step not in shorter])
                reached = max((n for n, step in enumerate(steps, 1) if step in shorter), default=0)
                gone, spare = gone + spare[:reached], spare[reached + 1 :]
        return shorter[max(shorter, key=len)] if shorter else draft

    async def with_fewer_guards(self, draft: Draft) -> Draft:
        """Try each line's plainer texts side by side, and take the first that Dafny passes."""
        lines = draft.lines
        levels = [
            [_at_level(line, level) for line in lines]
            for level in range(max(len(line.plainer) for line in lines))
        ]
        trials = await self._tried(draft, levels)
        chosen = list(lines)
        for level, trial in reversed(list(zip(levels, trials, strict=False))):
            for at, line in enumerate(level):
                if line.guess and trial.is_judged and line in trial.lines:
                    chosen[at] = line
        plain = _without(chosen, ())
        return replace(draft, lines=plain) if plain != _without(lines, ()) else draft

    async def _tried(self, like: Draft, bodies: Sequence[Sequence[Line]]) -> list[Draft]:
        seconds = self._deadline - time.monotonic()
        if not bodies or seconds <= 0:
            return []
        trials = [self._batch.add(lines, like.decreases) for lines in bodies]
        await self._batch.run(seconds, trials)
        self._batch.forget(trials)
        return trials


def _at_level(line: Line, level: int) -> Line:
    if level >= len(line.plainer):
        return replace(line, guess=False)
    return replace(line, text=line.plainer[level], guess=True)


def _without(lines: Sequence[Line], positions: Sequence[int]) -> list[Line]:
    """Nothing that is left is a guess. A `forall` statement goes with its last line."""
    kept: list[Line] = []
    for line in (line for at, line in enumerate(lines) if at not in positions):
        is_opening = kept and kept[-1].text.lstrip().startswith("forall ") and "\n" in kept[-1].text
        if is_opening and kept[-1].text.endswith("{") and line.text.strip() == "}":
            kept.pop()
        else:
            kept.append(replace(line, guess=False))
    return kept
