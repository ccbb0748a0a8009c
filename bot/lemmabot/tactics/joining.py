"""Join proofs that each leave a different conjunct of the goal open."""

from collections.abc import Iterable

from lemmabot.tactics.batch import Draft
from lemmabot.tactics.candidate import Candidate, Line, measure_of

_MOST_JOINED = 3


def joined_proof(drafts: Iterable[Draft]) -> Candidate | None:
    """Return a proof that should leave fewer conjuncts open than any of these does."""
    partial = [draft for draft in drafts if draft.is_judged and draft.open_parts]
    partial.sort(key=lambda draft: (len(draft.open_parts), len(draft.lines)))
    if not partial:
        return None
    chosen, left = partial[:1], partial[0].open_parts
    for other in partial:
        if not left <= other.open_parts and all(_go_together(other, each) for each in chosen):
            chosen, left = [*chosen, other], left & other.open_parts
    if len(chosen) == 1:
        return None
    steps = (line for draft in chosen[:_MOST_JOINED] for line in draft.lines[1:-1])
    return Candidate((Line("{"), *steps, Line("}")), "goal splitting")


def _go_together(one: Draft, other: Draft) -> bool:
    """Return whether two proofs can be joined: not if both have a measure, or variables."""
    measures = {measure_of(one.lines), measure_of(other.lines)} - {""}
    return len(measures) < 2 and not ("var " in one.text and "var " in other.text)
