"""Use the target on smaller arguments, where the functions in its statement recurse."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import combinations, islice

from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression, Name
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import walk
from lemmabot.tactics.hints.case import Case, Hypothesis
from lemmabot.tactics.hints.hint import Place, fact, written
from lemmabot.tactics.hints.matching import match
from lemmabot.tactics.hints.pool import Found, placed_terms
from lemmabot.tactics.hints.reader import Values
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.rules.sequences import End

_MOST_CALLS = 6
_MOST_HYPOTHESES = 5


def following(case: Case) -> tuple[Hypothesis, ...]:
    """Return a hypothesis for each way in which the functions in sight call themselves."""
    calls = [
        (found, applied)
        for found in case.pool.found.values()
        if not found.inside and (applied := case.words.recursion(found.term))
    ]
    # A call of another's result cannot be unfolded before that one.
    calls.sort(key=lambda call: any(map(case.words.recursion, call[1].values.values())))
    by_values: dict[frozenset[tuple[str, Expression]], list[Hypothesis]] = {}
    steps = [list(_following(case, found, applied)) for found, applied in calls[:_MOST_CALLS]]
    for own in steps:
        others = [each for theirs in steps if theirs is not own for each in theirs]
        for each in (reduce(_in_step, others, step) for step in own):
            by_values.setdefault(frozenset(each.values.items()), []).append(each)
    found = list(map(_merged, by_values.values()))
    together = (_together(*pair) for pair in combinations(found, 2) if _are_related(case, *pair))
    return (*found, *islice(together, 1))[:_MOST_HYPOTHESES]


def _are_related(case: Case, one: Hypothesis, other: Hypothesis) -> bool:
    """Return whether they change different parameters that a premise compares, as `m <= n` does."""
    compared = (each for each in case.premises if getattr(each, "operator", "") in terms.MIRRORED)
    return one.values.keys().isdisjoint(other.values) and any(
        terms.mentions(each, one.values) and terms.mentions(each, other.values) for each in compared
    )


def _together(one: Hypothesis, other: Hypothesis) -> Hypothesis:
    values, bridges = {**one.values, **other.values}, (*one.bridges, *other.bridges)
    return replace(one, values=values, place=one.place.joined(other.place), bridges=bridges)


def _in_step(own: Hypothesis, other: Hypothesis) -> Hypothesis:
    """Where `F(a, t)` and `F(b, t)` both go on to one part of `t`, change `a` and `b` together."""
    shared = own.values.keys() & other.values.keys()
    is_alike = shared and all(own.values[name] == other.values[name] for name in shared)
    if not is_alike or shared in (own.values.keys(), other.values.keys()):
        return own
    return replace(_together(own, other), place=own.place)


def _merged(alike: list[Hypothesis]) -> Hypothesis:
    """Make one call serve every branch that makes it, under the guards that they share."""
    first, *others = (each.place for each in alike)
    rivals = [other for other in others if set(other.guards) & set(first.guards)]
    shared = tuple(g for g in first.guards if all(g in other.guards for other in rivals))
    bridges = terms.unique(bridge for each in alike for bridge in each.bridges)
    return replace(alike[0], place=Place(first.binders, shared), bridges=tuple(bridges))


def _following(case: Case, found: Found, outer: Application) -> Iterator[Hypothesis]:
    words, bound = case.words, [each.name for each in found.place.binders]
    for inner, place in own_calls(words, outer, Place() if bound else found.place, outer.symbol):
        pairs = [(case.folded(old), inner.values[name]) for name, old in outer.values.items()]
        pairs = [(old, case.folded(new)) for old, new in pairs if not terms.mentions(old, bound)]
        changes, stand_ins = _changes(words, pairs)
        changes = {name: case.folded(case.written_out(value)) for name, value in changes.items()}
        guards = (terms.replace_terms(case.folded(guard), stand_ins) for guard in place.guards)
        kept = (case.written_out(guard) for guard in guards if not terms.mentions(guard, bound))
        where = Place(place.binders).assuming(*kept)
        values = {**_moved_indices(case, changes), **changes}
        if values and all(
            is_speakable(v) and not terms.mentions(v, bound) for v in values.values()
        ):
            gaps = ((new, substitute(old, values)) for old, new in pairs)
            bridges = tuple(
                fact(terms.equal(*gap), where)
                for gap in gaps
                if gap[0] != gap[1] and words.kind_of(gap[0]) in ("seq", "set", "map", "multiset")
            )
            ends = (
                end.taken(Name(n)) for n in values for end in End if values[n] == end.rest(Name(n))
            )
            yield Hypothesis(
                values, where, _measure(words, outer, changes), bridges, next(ends, ())
            )


def own_calls(
    words: Vocabulary, applied: Application, start: Place, function: Symbol
) -> Iterator[tuple[Application, Place]]:
    """Yield the calls of a function in its body, and in that of a partner which it calls."""
    body, partners = words.body(applied), analysis_of(words.program).dependencies.cycle(function)
    for term, place in placed_terms(body, start) if body else ():
        inner = words.applied(term)
        if inner is None or any(terms.contains(given, term) for given in applied.values.values()):
            continue
        if inner.symbol == function:
            yield inner, place
        elif applied.symbol == function and inner.symbol in partners:
            yield from own_calls(words, inner, place, function)


def _changes(
    words: Vocabulary, pairs: list[tuple[Expression, Expression]]
) -> tuple[Values, dict[Expression, Expression]]:
    """Return the parameters' new values, and those that stand in for larger arguments."""
    own = words.itself.values
    values: Values = {}
    stand_ins: dict[Expression, Expression] = {}
    for old, new in sorted(pairs, key=lambda pair: terms.size(pair[0])):
        if old == new:
            continue
        if (more := match(old, new, own.keys(), values)) is not None:
            values = more
        elif terms.contains(new, old) and not terms.mentions(old, values):
            # `F(a + b)` takes apart `a` if it works from the front, and `b` if from the back.
            kind, wanted = words.kind_of(old), words.type_of(old)
            names = (part for part in walk(old) if isinstance(part, Name) and part.name in own)
            parts = [p for p in names if words.kind_of(p) == kind and words.fits(p, wanted)]
            is_from_back = isinstance(new, nodes.Slice) and new.high is not None
            for part in parts[-1:] if is_from_back else parts[:1]:
                stand_ins[old] = part
                values = {**values, part.name: terms.replace_terms(new, {old: part})}
    return {name: value for name, value in values.items() if value != Name(name)}, stand_ins


def _moved_indices(case: Case, changes: Values) -> Values:
    shortened = (n for n, value in changes.items() if value == nodes.Slice(Name(n), terms.ONE))
    return {i: moved for n in shortened for i, moved in indices_into(case, Name(n)).items()}


def indices_into(case: Case, sequence: Name) -> Values:
    """Return the parameters that are positions in a sequence, as they are without its first one."""
    numbers = case.words.own_parameters("int")
    inside = (n for n in numbers if case.is_evident(Binary("<=", n, nodes.Cardinality(sequence))))
    return {number.name: plus(number, -1) for number in inside}


def _measure(words: Vocabulary, function: Application, changes: Values) -> str:
    first = next(name for name in words.itself.values if name in changes)
    smaller = changes[first]
    is_field = isinstance(smaller, nodes.Member | Name) and not terms.calls_or_quantifies(smaller)
    if is_field or isinstance(smaller, nodes.Slice) or getattr(smaller, "operator", "") == "-":
        return ""
    stated = words.clauses(function, "decreases")
    guessed = (Name(n) for n, v in changes.items() if isinstance(v, nodes.Slice | nodes.Member))
    return ", ".join(map(written, stated or guessed))
