"""Facts about sets and maps that Dafny proves at once, but does not think of by itself."""

from collections.abc import Iterator
from itertools import combinations, permutations

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Builtin, Call, Cardinality, Expression, Member, Name
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import children, conjuncts
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import ANYWHERE, Hint, Place, fact
from lemmabot.tactics.hints.pool import head_of
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.ranges import membership
from lemmabot.tactics.logic.terms import at, equal, singleton

_MOST, _MOST_CALLS = 4, 40
_COLLECTIONS = ("seq", "set", "multiset", "map")


def entries(case: Case) -> Iterator[Hint]:
    """Name the key under which a map holds a value, since `.Values` asks for one."""
    key, variable = case.new_variable("k", "key")
    views = [(f.term, f.place) for f in case.ground_terms if isinstance(f.term, Member)]
    for view, place in [each for each in views if each[0].name == "Values"][:_MOST]:
        whole = view.receiver
        for part in _parts(case, whole):
            if isinstance(part, nodes.IndexUpdate):
                yield fact(equal(at(whole, part.index), part.value), place, *_kept(whole, part))
            elif isinstance(part, nodes.MapDisplay):
                yield from (fact(equal(at(part, e.key), e.value), place) for e in part.entries)
            if case.words.kind_of(part) == "map":
                held = terms.conjoin(Binary("in", key, each) for each in (part, whole))
                same = equal(at(whole, key), at(part, key)) if part != whole else nodes.TRUE
                claim = terms.implies(same, Binary("in", at(part, key), view))
                yield fact(claim, place.binding([variable], held))


def _kept(whole: Expression, update: nodes.IndexUpdate) -> Iterator[Expression]:
    """Yield that no later update of the same map overwrites this one."""
    while isinstance(whole, nodes.IndexUpdate) and whole != update:
        yield Binary("!=", whole.index, update.index)
        whole = whole.collection


def _parts(case: Case, whole: Expression, depth: int = 3) -> Iterator[Expression]:
    """Yield a map and those that it is made from."""
    yield whole
    match made := case.words.unfolded(whole):
        case _ if not depth:
            return
        case _ if made != whole:
            yield from _parts(case, made, depth - 1)
        case nodes.IndexUpdate(before) | Binary("-", before):
            yield from _parts(case, before, depth - 1)
        case Binary("+", left, right) | nodes.Conditional(_, left, right):
            yield from (part for side in (left, right) for part in _parts(case, side, depth - 1))
        case nodes.MapComprehension():
            reads = (p.collection for p in terms.subexpressions(made) if isinstance(p, nodes.Index))
            yield from (each for each in reads if free_variables(each) <= free_variables(made))


def counted(case: Case) -> dict[Expression, Place]:
    """Return the sets and maps whose size is spoken of."""
    sizes = [(f.term.operand, f) for f in case.ground_terms if isinstance(f.term, Cardinality)]
    own = ((whole, found.place) for whole, found in sizes if not found.inside)
    return dict([each for each in own if case.words.kind_of(each[0]) in ("set", "map")][:_MOST])


def sizes(case: Case) -> Iterator[Hint]:
    """Relate the sizes of a set, its subsets and what is left without a member."""
    sets = {}
    for whole, place in counted(case).items():
        members = Member(whole, "Keys") if case.words.kind_of(whole) == "map" else whole
        sets[members] = place
        if members != whole:
            yield fact(equal(Cardinality(whole), Cardinality(members)), place)
    for small, large in permutations(sets, 2):
        if case.words.fits(small, case.words.type_of(large)):
            both = Binary("+", Cardinality(small), Cardinality(Binary("-", large, small)))
            yield fact(equal(Cardinality(large), both), sets[large], Binary("<=", small, large))
    for known in case.known:
        if isinstance(known, Binary) and known.operator == "in" and known.right in sets:
            rest = Cardinality(Binary("-", known.right, singleton("set", known.left)))
            yield fact(equal(rest, plus(Cardinality(known.right), -1)), ANYWHERE)


def images(case: Case) -> Iterator[Hint]:
    """Say which member a counted set has that the set of the induction hypothesis lacks."""
    for whole, place in counted(case).items():
        if isinstance(whole, Name) or case.words.kind_of(whole) != "set":
            continue
        if not case.hypotheses:
            is_zero = equal(Cardinality(whole), terms.ZERO)
            yield _mentioned(equal(whole, terms.EMPTY_SET), is_zero, place)
        for each in case.hypotheses:
            rest = substitute(whole, each.values)
            for member in _added(case, whole, each.taken) if rest != whole else ():
                ways = equal(whole, Binary("+", rest, singleton("set", member))), equal(whole, rest)
                yield Hint("assert", terms.disjoin(ways), place.joined(each.place), plainer=ways)


def _added(case: Case, whole: Expression, taken: tuple[Expression, ...]) -> list[Expression]:
    """Return what a set has for the member, or else the index, that an induction step takes."""
    match case.words.unfolded(whole):
        case nodes.SetComprehension(_, (variable,), limit, term):
            limits = conjuncts(terms.binder_limits([variable], limit))
            chosen = taken[:1] if membership(variable.name, limits) else taken[-1:]
            return [substitute(term or Name(variable.name), {variable.name: c}) for c in chosen]
        case Member(source, "Values"):
            return [at(source, key) for key in taken[:1]]
    return []


def equal_arguments(case: Case) -> Iterator[Hint]:
    """Have Dafny compare, element by element, the collections that one function is applied to."""
    sets = [Cardinality(whole) for whole in counted(case)]
    calls = [f for f in case.ground_terms if isinstance(f.term, Call | Builtin) or f.term in sets]
    found = [
        (pair, equal(one.term, other.term), one.place.joined(other.place))
        for one, other in combinations(calls[:_MOST_CALLS], 2)
        if head_of(one.term) == head_of(other.term) and not (one.inside and other.inside)
        if (pair := _only_difference(case, one.term, other.term))
    ]
    found.sort(key=lambda each: len(set(map(head_of, each[0]))))  # those made alike first
    return (_mentioned(equal(*pair), same, place) for pair, same, place in found[: 2 * _MOST])


def _only_difference(case: Case, one: Expression, other: Expression) -> list[Expression]:
    """Return two collections that may be equal, if the terms are otherwise the same."""
    match [pair for pair in zip(children(one), children(other), strict=False) if len({*pair}) > 1]:
        case [(Expression() as left, Expression() as right)]:
            is_part = any(
                isinstance(a, nodes.Slice) and a.collection == b
                for a, b in permutations((left, right))
            )
            is_alike = case.words.fits(left, case.words.type_of(right))
            if is_alike and not is_part and case.words.kind_of(left) in _COLLECTIONS:
                return [left, right]
    return []


def _mentioned(equation: Expression, consequence: Expression, place: Place) -> Hint:
    """Mention an equation without claiming it. Dafny then proves it wherever it holds."""
    return Hint("assert", Binary("==>", equation, consequence), place, plainer=(equation,))
