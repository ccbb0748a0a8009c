"""Propose proofs for a lemma, the short and likely ones first. Each is made when it is due."""

from collections.abc import Iterator, Sequence
from itertools import islice

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.tactics.candidate import Candidate, braced, distinct
from lemmabot.tactics.conjectures import Conjectures
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import written
from lemmabot.tactics.hints.sites import claims_in
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.rules.borrowing import borrowed_proofs
from lemmabot.tactics.rules.calls import likely_uses
from lemmabot.tactics.strategies import LIKELIEST, LIKELY, UNLIKELY, Strategy

_MOST_BORROWED = 2


def proofs_for(program: Program, target: Declaration) -> Iterator[Candidate]:
    return distinct(_proofs(program, target))


def _proofs(program: Program, target: Declaration) -> Iterator[Candidate]:
    yield Candidate(braced([]), "empty proof")
    case = Case.of(Vocabulary(program, target))
    yield from _by(LIKELIEST, case)
    borrowed = islice(borrowed_proofs(case.words, case.index()), _MOST_BORROWED)
    yield from (Candidate(lines, "a neighbour's proof") for lines in borrowed)
    yield from _by(LIKELY, case)
    yield from _with_helpers(Conjectures.about([case]))
    yield from _by(UNLIKELY, case)
    yield from _with_helpers(Conjectures.of_laws([case]))


def _by(strategies: Sequence[Strategy], case: Case) -> Iterator[Candidate]:
    return (Candidate(braced(each.proof(case)), each.name) for each in strategies)


def _with_helpers(new: Conjectures | None) -> Iterator[Candidate]:
    if new:
        for each in new.strategies:
            yield Candidate(braced(new.attached(each.proof(new.start))), each.name)


def likely_lemma_calls(program: Program, target: Declaration, most: int) -> dict[str, Declaration]:
    """Return the text of the best calls for a proof of the target, each with its lemma."""
    try:
        case = Case.of(Vocabulary(program, target))
        uses = likely_uses(case.showing(*case.claims, *(c for c, _ in claims_in(case.words))))
    except RecursionError:
        return {}
    return {f"{written(use.hint.term)};": use.lemma.symbol.declaration for use in uses[:most]}
