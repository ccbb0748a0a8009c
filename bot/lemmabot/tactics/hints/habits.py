"""Score a lemma by the part that it plays in the target's file, whatever it says.

A person's proof tends to call what stands close by, what many other proofs call, and what none of
them calls, since that was written for something. The weights are fitted to real proofs.
"""

from collections import Counter
from math import log

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration

_ADJACENT, _POPULAR, _UNUSED = 4.0, 3.0, 4.0


class Habits:
    def __init__(self, program: Program, target: Declaration) -> None:
        own = [each for each in program.outlines[target.file].declarations if each.kind.is_callable]
        here = sum(each.span.start < target.span.start for each in own)
        self._distances = {each: abs(at - here) for at, each in enumerate(own)}
        self._callers = Counter(
            name
            for each in own
            if each != target
            for name in {token.text for token in each.body_tokens} - {each.name}
        )

    def score(self, lemma: Declaration) -> float:
        callers, distance = self._callers[lemma.name], self._distances.get(lemma)
        nearness = _ADJACENT / distance + _UNUSED * (not callers) if distance else 0.0
        return nearness + _POPULAR * log(1 + callers)
