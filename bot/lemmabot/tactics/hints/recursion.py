"""Use the target on smaller arguments, where the functions in its statement recurse."""

from collections.abc import Iterator
from dataclasses import dataclass

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import walk
from lemmabot.tactics.hints.hint import Hint, Place, written
from lemmabot.tactics.hints.matching import match, preconditions
from lemmabot.tactics.hints.pool import Found, Pool, placed_terms
from lemmabot.tactics.hints.reader import Values
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus

_MOST_CALLS = 6
_MOST_HYPOTHESES = 5


@dataclass(frozen=True)
class Hypothesis:
    applied: Application
    hint: Hint
    bridges: tuple[Hint, ...]
    """That the function's recursive call is the very term that the hypothesis speaks of."""
    measure: str
    """Empty where Dafny's own guess will do."""


def hypotheses(pool: Pool) -> list[Hypothesis]:
    words = pool.words
    calls = [
        (found, applied)
        for found in pool.found.values()
        if not found.inside and (applied := words.applied(found.term))
        if words.is_recursive(applied.symbol)
    ]
    by_call: dict[Expression, list[Hypothesis]] = {}
    for found, applied in calls[:_MOST_CALLS]:
        for each in _following(words, found, applied):
            by_call.setdefault(each.hint.term, []).append(each)
    return [_merged(alike) for alike in by_call.values()][:_MOST_HYPOTHESES]


def _merged(alike: list[Hypothesis]) -> Hypothesis:
    """One call serves every branch that makes it, under the guards of the first that they share."""
    first, *others = (each.hint.place for each in alike)
    rivals = [other for other in others if set(other.guards) & set(first.guards)]
    shared = tuple(g for g in first.guards if all(g in other.guards for other in rivals))
    hint = Hint("", alike[0].hint.term, Place(first.binders, shared), alike[0].hint.needs)
    bridges = terms.unique(bridge for each in alike for bridge in each.bridges)
    return Hypothesis(alike[0].applied, hint, tuple(bridges), alike[0].measure)


def _following(words: Vocabulary, found: Found, outer: Application) -> Iterator[Hypothesis]:
    body, own = words.body(outer), words.itself.values
    bound = [each.name for each in found.place.binders]
    start = Place() if bound else found.place
    for term, place in placed_terms(body, start) if body else ():
        inner = words.applied(term)
        if inner is None or inner.symbol != outer.symbol:
            continue
        pairs = [(old, inner.values[name]) for name, old in outer.values.items()]
        pairs = [(old, new) for old, new in pairs if not terms.mentions(old, bound)]
        changes, stand_ins = _changes(words, pairs)
        guards = (terms.replace_terms(guard, stand_ins) for guard in place.guards)
        where = Place(place.binders, tuple(g for g in guards if not terms.mentions(g, bound)))
        if values := _with_indices(words, changes):
            applied = Application(words.place, {**own, **values})
            call = words.call(applied)
            if is_speakable(call) and not terms.mentions(call, bound):
                hint = Hint("", call, where, preconditions(words, applied))
                gaps = ((new, substitute(old, values)) for old, new in pairs)
                bridges = tuple(
                    Hint("assert", terms.equal(*gap), where.assuming(*_bounds(hint)))
                    for gap in gaps
                    if gap[0] != gap[1]
                    and words.kind_of(gap[0]) in ("seq", "set", "map", "multiset")
                )
                yield Hypothesis(applied, hint, bridges, _measure(words, outer, changes))


def _bounds(hint: Hint) -> Iterator[Expression]:
    """The preconditions that a term of the hypothesis may need in order to be well-formed."""
    return (
        n for n in hint.needs if not any(isinstance(p, Call | nodes.Quantifier) for p in walk(n))
    )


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
            kind = words.kind_of(old)
            parts = [p for p in walk(old) if p in own.values() and words.kind_of(p) == kind]  # type: ignore[arg-type]
            is_from_back = isinstance(new, nodes.Slice) and new.high is not None
            for part in parts[-1:] if is_from_back else parts[:1]:
                assert isinstance(part, Name)
                stand_ins[old] = part
                values = {**values, part.name: terms.replace_terms(new, {old: part})}
    return {name: value for name, value in values.items() if value != Name(name)}, stand_ins


def _with_indices(words: Vocabulary, changes: Values) -> Values:
    """Positions in a sequence move down when its first element goes."""
    shortened = [
        nodes.Cardinality(Name(name))
        for name, value in changes.items()
        if value == nodes.Slice(Name(name), terms.ONE)
    ]
    premises = (part for clause in words.clauses(words.itself, "requires") for part in walk(clause))
    limits = (
        (part.left, part.right) if isinstance(part, Binary) else part.operands
        for part in premises
        if isinstance(part, nodes.Chain) or getattr(part, "operator", "") in ("<", "<=")
        if isinstance(part, nodes.Chain | Binary)
    )
    indices = {
        side.name: plus(side, -1)
        for sides in limits
        if sides[-1] in shortened
        for side in sides
        if isinstance(side, Name) and side.name in words.itself.values
    }
    return {**indices, **changes}


def _measure(words: Vocabulary, function: Application, changes: Values) -> str:
    if words.clauses(words.itself, "decreases"):
        return ""
    first = next(name for name in words.itself.values if name in changes)
    smaller = changes[first]
    if isinstance(smaller, nodes.Slice | nodes.Member) or getattr(smaller, "operator", "") == "-":
        return ""
    stated = words.clauses(function, "decreases")
    guessed = (Name(n) for n, v in changes.items() if isinstance(v, nodes.Slice | nodes.Member))
    return ", ".join(map(written, stated or guessed))
