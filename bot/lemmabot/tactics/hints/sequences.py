"""Facts about sequences that Dafny proves at once, but does not think of by itself."""

from collections.abc import Iterator
from itertools import islice

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Cardinality, Expression, Name, Slice, Variable
from lemmabot.dafny.syntax.scopes import fresh_name
from lemmabot.tactics.hints.hint import Hint, Place
from lemmabot.tactics.hints.pool import Pool
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.terms import ONE, ZERO, at, equal

_MOST_SEQUENCES = 4
_LARGEST = 25


def extensionality(pool: Pool) -> list[Hint]:
    """Return equations for the sequences that recursive functions are applied to."""
    hints = (
        hint for term, place in _arguments(pool, recursive=True) for hint in _equations(term, place)
    )
    return terms.unique(hints)


def positions(pool: Pool) -> list[Hint]:
    """Return where the elements of a part lie in the whole, which quantifiers need as witnesses."""
    if not pool.is_quantified:
        return []
    return terms.unique(
        hint
        for term, place in _arguments(pool, recursive=False)
        for hint in _positions(term, place, {*pool.words.formals, *terms.names_in(term)})
    )


def _arguments(pool: Pool, *, recursive: bool) -> Iterator[tuple[Expression, Place]]:
    words, seen = pool.words, dict[Expression, Place]()
    for found in pool.found.values():
        applied = None if found.inside else words.applied(found.term)
        if (
            applied
            and isinstance(found.term, Call)
            and words.is_recursive(applied.symbol) == recursive
        ):
            for argument in found.term.arguments:
                is_made = isinstance(argument, Binary | Slice) and terms.size(argument) <= _LARGEST
                is_free = is_speakable(argument) and not found.place.around(argument).binders
                if is_made and is_free and words.kind_of(argument) == "seq":
                    seen.setdefault(argument, found.place)
    return islice(seen.items(), _MOST_SEQUENCES)


def _equations(term: Expression, place: Place) -> Iterator[Hint]:
    match term:
        case Binary("+", nodes.Display(_, ()), rest):
            yield Hint("assert", equal(term, rest), place)
        case Binary("+", nodes.Display(_, (_,)), rest):
            yield Hint("assert", equal(Slice(term, ONE), rest), place)
        case Binary("+", left, right):
            if isinstance(right, nodes.Display) and len(right.items) == 1:
                yield Hint("assert", equal(Slice(term, None, Cardinality(left)), left), place)
            else:
                yield Hint("assert", equal(term, left), place.assuming(_is_empty(right)))
            yield Hint("assert", equal(term, right), place.assuming(_is_empty(left)))
            if isinstance(right, Binary):
                regrouped = Binary("+", Binary("+", left, right.left), right.right)
                yield Hint("assert", equal(term, regrouped), place)
        case Slice(whole, None, high) if high and not isinstance(whole, Binary):
            full = place.assuming(equal(high, Cardinality(whole)))
            if not terms.contains(high, Cardinality(whole)):
                yield Hint("assert", equal(term, whole), full)


def _positions(term: Expression, place: Place, taken: set[str]) -> Iterator[Hint]:
    index = Name(fresh_name("i", taken))

    def each(low: Expression, whole: Expression, claim: Expression) -> Hint:
        limit = terms.within(low, index, Cardinality(whole))
        return Hint("assert", claim, place.binding([Variable(index.name)], limit))

    match term:
        case Binary("+", left, right):
            for part, start in ((left, None), (right, Cardinality(left))):
                if isinstance(part, nodes.Display) and part.items:
                    yield Hint("assert", equal(at(term, start or ZERO), part.items[0]), place)
                else:
                    moved = Binary("+", start, index) if start else index
                    yield each(ZERO, part, equal(at(part, index), at(term, moved)))
        case Slice(whole, low, None) if low:
            yield each(low, whole, equal(at(whole, index), at(term, Binary("-", index, low))))
        case Slice(whole, None, high) if high:
            yield each(ZERO, term, equal(at(whole, index), at(term, index)))


def _is_empty(sequence: Expression) -> Expression:
    return equal(Cardinality(sequence), ZERO)
