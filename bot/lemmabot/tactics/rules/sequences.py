"""Facts about sequences that Dafny proves at once, but does not think of by itself."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice, permutations, product

from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Builtin, Call, Cardinality, Expression, Name, Slice
from lemmabot.dafny.syntax.walk import walk
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import Hint, Place, fact
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import linear, offset, plus, tidy
from lemmabot.tactics.logic.terms import EMPTY_SEQUENCE, ONE, ZERO, at, equal, singleton

_MOST_SEQUENCES = 5
_MOST_CUTS = 6
_MADE = Slice | Binary | nodes.Display | nodes.IndexUpdate

Equation = tuple[Expression, Expression, Expression]
"""A condition, and two sequences that are equal under it."""


class End(Enum):
    """Where a function takes an element off."""

    FRONT = auto()
    BACK = auto()

    def index(self, whole: Expression) -> Expression:
        return ZERO if self is End.FRONT else plus(Cardinality(whole), -1)

    def taken(self, whole: Expression) -> tuple[Expression, Expression]:
        return at(whole, self.index(whole)), self.index(whole)

    def rest(self, whole: Expression) -> Expression:
        return Slice(whole, ONE) if self is End.FRONT else Slice(whole, None, self.index(whole))


def ends_taken(words: Vocabulary, function: Symbol) -> dict[str, End]:
    """Return the sequence parameters that a recursive function shortens."""
    return {
        name: End.FRONT if part.low else End.BACK
        for name, value in words.passed_on(function)
        if isinstance(part := words.unfolded(value), Slice) and part.collection == Name(name)
    }


def ends_in(case: Case) -> list[End]:
    calls = filter(None, (case.words.recursion(found.term) for found in case.terms))
    functions = terms.unique(each.symbol for each in calls)
    return terms.unique(end for each in functions for end in ends_taken(case.words, each).values())


def is_occupied(sequence: Expression) -> Expression:
    return Binary(">", Cardinality(sequence), ZERO)


def steps(case: Case) -> Iterator[Hint]:
    """Say what is left when a function takes an element off a sum, a slice or an update."""
    seen: dict[tuple[Expression, End], Place] = {}
    for found in case.ground_terms:
        if applied := case.words.recursion(found.term):
            for name, end in ends_taken(case.words, applied.symbol).items():
                whole = applied.values[name]
                # Unfolding makes slices of slices for ever.
                if not (isinstance(whole, Name) or (found.inside and _has_slices(whole))):
                    seen.setdefault((whole, end), found.place)
    for (whole, end), place in islice(seen.items(), _MOST_SEQUENCES):
        for condition, left, right in _equations(whole, end):
            yield fact(equal(left, right), place, condition)


def _has_slices(whole: Expression) -> bool:
    parts = (whole.left, whole.right) if isinstance(whole, Binary) else (whole,)
    return any(isinstance(part, Slice) for part in parts)


def _equations(whole: Expression, end: End) -> Iterator[Equation]:
    """Yield what is left of a sequence without the element at one end."""
    rest, is_front = end.rest(whole), end is End.FRONT
    match whole:
        case Binary("+", left, right):
            near, far = (left, right) if is_front else (right, left)
            if isinstance(near, nodes.Display) and len(near.items) < 2:
                yield nodes.TRUE, rest if near.items else whole, far
            else:
                parts = (end.rest(near), far) if is_front else (far, end.rest(near))
                yield is_occupied(near), rest, Binary("+", *parts)
                yield equal(Cardinality(near), ZERO), whole, far
            if not isinstance(far, nodes.Display):
                yield equal(Cardinality(far), ZERO), whole, near
            if isinstance(right, Binary):
                yield nodes.TRUE, whole, Binary("+", Binary("+", left, right.left), right.right)
        case nodes.Display("seq", items) if items:
            shorter = nodes.Display("seq", items[1:] if is_front else items[:-1])
            yield nodes.TRUE, rest, shorter
            yield from _equations(shorter, end)
        case Slice(source, low, high) if low or high:
            yield from _of_slice(source, low, high, end)
        case nodes.IndexUpdate(source, index, value):
            moved = plus(index, -1) if is_front else index
            yield equal(index, end.index(source)), rest, end.rest(source)
            changed = nodes.IndexUpdate(end.rest(source), moved, value)
            yield Binary("!=", index, end.index(source)), rest, changed


def _of_slice(
    source: Expression, low: Expression | None, high: Expression | None, end: End
) -> Iterator[Equation]:
    whole = Slice(source, low, high)
    if whole == end.rest(source):
        return
    occupied, rest = is_occupied(whole), end.rest(whole)
    if end is End.FRONT:
        yield occupied, rest, Slice(source, plus(low or ZERO, 1), high)
        shifted = Slice(end.rest(source), low and plus(low, -1), high and plus(high, -1))
        yield (Binary(">", low, ZERO), whole, shifted) if low else (occupied, rest, shifted)
    elif high:
        last = plus(high, -1)
        yield occupied, rest if low else Slice(whole, None, last), Slice(source, low, last)
    else:
        yield occupied, rest, Slice(end.rest(source), low)


def cuts(case: Case) -> Iterator[Hint]:
    """Say how the slices in sight make up each other, or the whole sequence."""
    return (fact(equal(whole, parts), place) for whole, parts, place in case.once(_cuts))


def recut_calls(case: Case) -> Iterator[tuple[Expression, Place]]:
    """Yield the goal's calls with an argument in two parts, which a lemma may then take apart."""
    for whole, parts, place in case.once(_cuts):
        for call in (found.term for found in case.ground_terms if not found.inside):
            if isinstance(call, Call) and whole in call.arguments and isinstance(parts, Binary):
                arguments = tuple(parts if each == whole else each for each in call.arguments)
                yield Call(call.callee, arguments), place


def _cuts(case: Case) -> list[tuple[Expression, Expression, Place]]:
    slices: dict[Expression, dict[tuple[Expression, Expression], Expression]] = defaultdict(dict)
    places: dict[Expression, Place] = {}
    # Functions and multisets follow an induction by themselves, unless they disagree on its end.
    is_mixed = len(ends_in(case)) > 1 or bool(case.pool.by_head.get(("Builtin", "multiset")))
    for each in (found for found in case.ground_terms if is_mixed or not found.inside):
        if isinstance(part := each.term, Slice) and not isinstance(part.collection, _MADE):
            ends = tidy(part.low or ZERO), tidy(part.high or case.length_of(part.collection))
            slices[part.collection].setdefault(ends, part)
            places[part] = each.place
    found = (
        (whole, parts, next((places[p] for p in walk(equal(whole, parts)) if p in places), Place()))
        for source, seen in slices.items()
        for whole, parts in _cuts_of(case, source, seen)
    )
    return [*islice(found, _MOST_CUTS), *_prefixes(case)]


def _prefixes(case: Case) -> Iterator[tuple[Expression, Expression, Place]]:
    """Yield a sequence as the prefix that it is known to have, and the rest."""
    for known in case.known:
        match known:
            case Binary("<=" | "<", front, whole) if case.words.kind_of(whole) == "seq":
                yield whole, Binary("+", front, Slice(whole, Cardinality(front))), Place()


def taken_apart(case: Case) -> Iterator[Hint]:
    """Say that a sequence is the element that an induction step takes, and the rest."""
    for each, end in product(case.hypotheses, End):
        for whole in (Name(n) for n, value in each.values.items() if value == end.rest(Name(n))):
            parts = singleton("seq", end.taken(whole)[0]), end.rest(whole)
            joined = Binary("+", *(parts if end is End.FRONT else parts[::-1]))
            yield fact(equal(whole, joined), each.place)


def _cuts_of(
    case: Case, source: Expression, seen: dict[tuple[Expression, Expression], Expression]
) -> Iterator[tuple[Expression, Expression]]:
    """Yield slices with their two parts. `seen` has the slices of `source` by their ends."""
    end, is_array = case.length_of(source), case.words.kind_of(source) == "array"
    whole = Slice(source) if is_array else source
    yield from (
        (part, whole) for ends, part in seen.items() if ends == (ZERO, end) and part != whole
    )
    seen = {**seen, (ZERO, end): whole}

    def piece(low: Expression, high: Expression) -> Expression:
        if offset(high, low) == 1:
            return singleton("seq", at(source, low))
        return seen.get(
            (low, high), Slice(source, None if low == ZERO else low, None if high == end else high)
        )

    points = terms.unique(point for ends in seen for point in ends)
    points += (plus(p, -1) for _, p in seen if linear(p).constant > 0 and plus(p, -1) not in points)
    for low, middle, high in permutations(points[:5], 3):
        spans = ((low, middle), (middle, high), (low, high))
        is_ordered = all(b != ZERO and a != end and (offset(b, a) or 0) >= 0 for a, b in spans)
        if is_ordered and sum(span in seen or offset(*span[::-1]) == 1 for span in spans) >= 2:
            yield piece(low, high), Binary("+", piece(low, middle), piece(middle, high))


def whole_slices(case: Case) -> Iterator[Hint]:
    """Say that a slice which reaches both ends is the sequence itself."""
    slices = (f for f in case.ground_terms if isinstance(f.term, Slice) and not f.inside)
    for found in islice(slices, _MOST_SEQUENCES):
        assert isinstance(found.term, Slice)
        source, low, high = found.term.collection, found.term.low, found.term.high
        whole = Slice(source) if case.words.kind_of(source) == "array" else source
        limits = [equal(low, ZERO)] if low else []
        limits += [equal(high, case.length_of(source))] if high else []
        yield from [fact(equal(found.term, whole), found.place, *limits)] if limits else ()


def positions(case: Case) -> Iterator[Hint]:
    """Say where the elements of a part lie in the whole, which quantifiers need as witnesses."""
    seen: dict[Expression, Place] = {}
    for found in case.ground_terms if case.pool.is_quantified else ():
        is_made = isinstance(found.term, _MADE) and not terms.contains(found.term, EMPTY_SEQUENCE)
        if is_made and case.words.kind_of(found.term) == "seq":
            seen.setdefault(found.term, found.place)
    for term, place in islice(seen.items(), _MOST_SEQUENCES):
        yield from _positions(case, term, place)


def _positions(case: Case, term: Expression, place: Place) -> Iterator[Hint]:
    index, variable = case.new_variable("i", "j", "k")

    def each(low: Expression, high: Expression, claim: Expression) -> Hint:
        return fact(claim, place.binding([variable], terms.within(low, index, high)))

    match term:
        case Binary("+", left, right):
            for part, start in ((left, None), (right, Cardinality(left))):
                if isinstance(part, nodes.Display) and part.items:
                    yield fact(equal(at(term, start or ZERO), part.items[0]), place)
                else:
                    moved = Binary("+", start, index) if start else index
                    yield each(ZERO, case.length_of(part), equal(at(part, index), at(term, moved)))
        case nodes.IndexUpdate(whole, changed, value):
            yield fact(equal(at(term, changed), value), place)
            same = equal(at(whole, index), at(term, index))
            yield each(ZERO, Cardinality(whole), terms.implies(Binary("!=", index, changed), same))
        case nodes.Display(_, items):
            yield from (
                fact(equal(at(term, terms.number(n)), e), place) for n, e in enumerate(items[:4])
            )
        case Slice(whole, low, high) if low or high:
            moved = Binary("-", index, low) if low else index
            claim = equal(at(whole, index), at(term, moved))
            yield each(low or ZERO, high or case.length_of(whole), claim)


def members(case: Case) -> Iterator[Hint]:
    """Say that elements are members, and what the multiset of a sequence holds."""
    tests = (f.term for f in case.terms if isinstance(f.term, Binary))
    searched = [test.right for test in tests if test.operator in ("in", "!in")]
    ground = {found.term: found.place for found in case.ground_terms}
    sequences = [each for each in ground if case.words.kind_of(each) == "seq"]
    counts = any(isinstance(getattr(f.term, "collection", None), Builtin) for f in case.terms)
    has_members = bool(searched) or counts or case.pool.is_quantified
    wanted = (s for s in sequences if s in searched or Builtin("multiset", (s,)) in ground)
    for whole in islice(wanted, _MOST_SEQUENCES):
        place, bag = ground[whole], Builtin("multiset", (whole,))
        if has_members:
            yield from _elements(case, whole, bag if bag in ground else whole, place)
        if has_members and bag in ground:
            member, variable = case.new_variable("x", "y", "z")
            same = Binary("<==>", Binary("in", member, whole), Binary("in", member, bag))
            yield fact(same, place.binding([variable], None))
        if bag in ground and Cardinality(whole) in ground:
            yield fact(equal(Cardinality(bag), Cardinality(whole)), place)


def _elements(case: Case, whole: Expression, holder: Expression, place: Place) -> Iterator[Hint]:
    """Say of the elements in sight, of the first, and then of all, that they are members."""
    is_array = isinstance(whole, Slice) and not (whole.low or whole.high)
    row = whole.collection if isinstance(whole, Slice) and is_array else whole
    reads = [f for f in case.ground_terms if isinstance(f.term, nodes.Index)]
    for found in [f for f in reads if getattr(f.term, "collection", None) == row][:3]:
        yield fact(Binary("in", found.term, holder), found.place)
    yield fact(Binary("in", at(row, getattr(whole, "index", ZERO)), holder), place)
    index, variable = case.new_variable("i", "j", "k")
    inside = place.binding([variable], terms.within(ZERO, index, case.length_of(whole)))
    yield fact(Binary("in", at(row, index), holder), inside)
