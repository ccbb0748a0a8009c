"""Call the lemmas about `*`, `/` and `%` on the terms in sight, which leaves a linear problem.

Each call states a few equations or bounds and no quantifier, so the solver copes with dozens.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import Hint
from lemmabot.tactics.hints.lemma_index import Lemma
from lemmabot.tactics.hints.matching import match, preconditions
from lemmabot.tactics.hints.pool import PREMISE, Found, Pool
from lemmabot.tactics.hints.reader import Values
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.decide import possible

_MOST_TERMS, _MOST_OF_A_TERM, _ROUNDS = 5, 6, 2


def arithmetic(case: Case) -> list[Hint]:
    """Take the calls about the nearest terms, and then about those that they bring in."""
    if not (lemmas := list(filter(_is_arithmetic, case.index().lemmas))):
        return []
    pool, hints, seen = case.new_pool(), list[Hint](), set[Expression]()
    for step in case.hypotheses:
        for promise in case.words.clauses(case.applied(step), "ensures"):
            pool.add_rewritten(promise, step.place)
    for _ in range(_ROUNDS):
        for subject in [each for each in _subjects(pool) if each.term not in seen][:_MOST_TERMS]:
            seen.add(subject.term)
            calls = _calls(case, lemmas, subject, pool)
            new = ((hint, stated) for hint, stated in calls if not seen.issuperset(stated))
            for hint, conclusions in islice(new, _MOST_OF_A_TERM):
                hints.append(hint)
                for each in conclusions:
                    seen.update((each, terms.mirrored(each)))
                    pool.add(each, hint.place, PREMISE * subject.weight)
    return hints


def _is_arithmetic(lemma: Lemma) -> bool:
    return not any(map(terms.calls_or_quantifies, (*lemma.premises, *lemma.conclusions)))


def _subjects(pool: Pool) -> list[Found]:
    ground = (f for f in pool.found.values() if terms.is_nonlinear(f.term) and not f.place.binders)
    return sorted(ground, key=lambda each: -each.weight * terms.size(each.term))


def _calls(
    case: Case, lemmas: Sequence[Lemma], subject: Found, pool: Pool
) -> Iterator[tuple[Hint, list[Expression]]]:
    """Yield the calls whose arguments a term fixes, each with its conclusions.

    The closest fit goes first, and then what brings in the least that is new.
    """
    fits: list[tuple[tuple[int, int], Lemma, Values]] = []
    for lemma in lemmas:
        for pattern in lemma.patterns:
            values = match(pattern.term, subject.term, lemma.unknowns.keys(), {})
            if values and values.keys() == lemma.unknowns.keys():
                parts = (each.term for each in lemma.patterns if terms.is_nonlinear(each.term))
                new = (each for each in parts if substitute(each, values) not in pool.found)
                fits.append(((-terms.size(pattern.term), sum(map(terms.size, new))), lemma, values))
    for _, lemma, values in sorted(fits, key=lambda fit: fit[0]):
        if case.words.can_call(applied := lemma.applied(values)):
            needs = preconditions(case.words, applied)
            if possible(case.bounds, terms.conjoin(needs)) and case.index().is_usable(lemma.symbol):
                hint = Hint("", case.words.call(applied), subject.place, needs)
                yield hint, [substitute(each, values) for each in lemma.conclusions]
