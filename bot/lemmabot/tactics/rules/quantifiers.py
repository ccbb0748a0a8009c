"""Try the terms in sight: as witnesses for what must exist, and in what holds of everything."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice, permutations, product

from lemmabot.analysis.resolver import Local
from lemmabot.analysis.types import INT, UNKNOWN, ValueType
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression, Name, Quantifier
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import ANYWHERE, Hint, Place, fact
from lemmabot.tactics.hints.pool import PREMISE
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.decide import possible
from lemmabot.tactics.logic.linear import plus, solution
from lemmabot.tactics.logic.ranges import bounds
from lemmabot.tactics.logic.terms import negate

_MOST_WITNESSES, _MOST_INSTANCES, _MOST_QUANTIFIERS = 10, 6, 4
_MOST_ROWS = 200
_LARGEST_OFFER, _LARGEST_QUANTIFIER = 9, 90
_DEEPEST = 3
_PLAIN_VALUES = {
    "int": (terms.ZERO, terms.ONE),
    "real": (nodes.Literal(nodes.LiteralKind.REAL, "1.0"),),
    "seq": (terms.EMPTY_SEQUENCE,),
    "set": (terms.EMPTY_SET,),
}


def quantifiers(
    case: Case, formula: Expression, place: Place = ANYWHERE, depth: int = _DEEPEST
) -> Iterator[tuple[Quantifier, Place]]:
    """Yield the quantified formulas that a formula asserts, each with when it does."""
    parts: list[tuple[Expression, Expression]] = []
    match formula:
        case Quantifier() if is_speakable(formula) and terms.size(formula) <= _LARGEST_QUANTIFIER:
            yield formula, place
        case Binary("in", item, whole) if origin := _origin(case, item, whole):
            yield origin, place
        case Binary("&&", left, right):
            parts = [(left, nodes.TRUE), (right, nodes.TRUE)]
        case Binary("==>", left, right):
            parts = [(right, left)]
        case Binary("||", left, right):
            parts = [(right, negate(left)), (left, negate(right))]
        case Binary("<==>" | "==" as sign, left, right) if (
            sign == "<==>" or case.words.kind_of(left) == "bool"
        ):
            parts = [(right, left), (left, right)]
            parts += [(negate(part), negate(condition)) for part, condition in parts]
        case nodes.Conditional(test, then, otherwise):
            parts = [(then, test), (otherwise, negate(test))]
        case nodes.Unary("!", Quantifier(kind) as denied):
            other, body = "forall" if kind == "exists" else "exists", terms.quantified_body(denied)
            parts = [(replace(denied, kind=other, range=None, body=_denial(body)), nodes.TRUE)]
        case nodes.Unary("!", Binary("&&", left, right)):
            parts = [(negate(right), left), (negate(left), right)]
        case nodes.Unary("!", inner) if depth and (body := case.words.unfolded(inner)) != inner:
            yield from quantifiers(case, negate(body), place, depth - 1)
        case _ if depth and (body := case.words.unfolded(formula)) != formula:
            yield from quantifiers(case, body, place, depth - 1)
    for part, condition in (each for each in parts if each[1] != nodes.FALSE):
        yield from quantifiers(case, part, place.assuming(condition), depth)


def _denial(body: Expression) -> Expression:
    *limits, last = conjuncts(body)
    return terms.implies(terms.rechain(terms.conjoin(limits)), negate(last))


def _origin(case: Case, item: Expression, whole: Expression) -> Quantifier | None:
    """Say that a member of an image comes from somewhere."""
    match case.words.unfolded(whole):
        case nodes.SetComprehension(_, variables, limit, term) if term:
            return Quantifier("exists", variables, limit, terms.equal(term, item))
        case nodes.Member(source, "Values"):
            key, variable = case.new_variable("k", "key")
            held = terms.equal(terms.at(source, key), item)
            return Quantifier("exists", (variable,), Binary("in", key, source), held)
    return None


def witnesses(case: Case) -> Iterator[Hint]:
    """Assert that one of the terms in sight is what an `exists` of the goal asks for."""
    return _witnesses(case, case.claims, ANYWHERE, depth=1)


def _witnesses(
    case: Case, claims: Sequence[Expression], around: Place, depth: int
) -> Iterator[Hint]:
    """Yield the assertions for some claims, each after those that its likeliest witness needs."""
    wanted = (pair for claim in claims for pair in quantifiers(case, claim, around))
    for goal, place in islice(((q, p) for q, p in wanted if q.kind == "exists"), _MOST_QUANTIFIERS):
        body = terms.quantified_body(goal)
        tries = (substitute(body, values) for values in _choices(case, goal, conjuncts(body)))
        sound = (t for t in tries if possible(case.bounds, terms.conjoin(_defined(case, t))))
        viable = terms.unique(islice(sound, _MOST_WITNESSES))
        if viable:
            yield from _witnesses(case, viable[:1], place, depth - 1) if depth else ()
            plain = tuple(_without_evident(case, each) for each in viable)
            guarded = (terms.conjoin([*_defined(case, each), each]) for each in plain)
            yield Hint("assert", terms.disjoin(guarded), place, plainer=plain)


def _defined(case: Case, formula: Expression) -> Iterator[Expression]:
    """Yield each conjunct after what it needs, which the conjuncts before it may not give."""
    for part in conjuncts(formula):
        yield from (need for need in case.defined(part) if not case.is_evident(need))
        yield part


def _without_evident(case: Case, formula: Expression) -> Expression:
    *limits, last = conjuncts(formula)
    return terms.rechain(terms.conjoin([*(p for p in limits if not case.is_evident(p)), last]))


def instances(case: Case) -> Iterator[Hint]:
    """Assert what a `forall` among the premises says of the terms in sight."""
    given = (pair for premise in case.premises for pair in quantifiers(case, premise))
    topics = {found.term for found in case.terms if found.weight > PREMISE}
    universal = [(q, place) for q, place in given if q.kind == "forall"]
    universal.sort(key=lambda pair: -len(topics.intersection(terms.subexpressions(pair[0]))))
    for premise, place in universal[:_MOST_QUANTIFIERS]:
        limit: Expression = nodes.TRUE
        claim = terms.quantified_body(premise)
        while isinstance(claim, Binary) and claim.operator == "==>":
            limit, claim = terms.conjoin([limit, claim.left]), claim.right
        hints = (
            fact(substitute(claim, values), place, *_defined(case, substitute(limit, values)))
            for values in _choices(case, premise, conjuncts(limit))
            if possible(case.bounds, substitute(limit, values))
        )
        yield from islice(hints, _MOST_INSTANCES)


def _choices(
    case: Case, quantifier: Quantifier, conditions: Sequence[Expression]
) -> Iterator[dict[str, Expression]]:
    """Yield values for the variables, the likeliest rows first."""
    types = case.words.bound(quantifier)
    conditions = [part for each in conditions for part in conjuncts(case.words.unfolded(each))]
    offers = [_offers(case, name, types, conditions) for name in types]
    rows = islice(product(*(enumerate(each[:_MOST_WITNESSES]) for each in offers)), _MOST_ROWS)
    for row in sorted(rows, key=lambda row: sum(rank for rank, _ in row)):
        yield dict(zip(types, (value for _, value in row), strict=True))


def _offers(
    case: Case, name: str, types: Mapping[str, Local], conditions: Sequence[Expression]
) -> list[Expression]:
    """Return values for one of a quantifier's variables, the likeliest first."""
    words = case.words
    wanted = INT if types[name].type == UNKNOWN else types[name].type
    kind = words.base(wanted).name.replace("nat", "int")

    def fitting(offers: Sequence[Expression]) -> list[Expression]:
        return [e for e in offers if words.type_of(e) != UNKNOWN and words.fits(e, wanted)]

    formals = words.types.signature(words.place).parameters
    variables = [Name(each) for each in words.formals if each not in case.values]
    declared = [v for v in variables if v.name not in (each.name for each in formals)]
    local = fitting(declared)
    small = [f.term for f in case.ground_terms if terms.size(f.term) <= _LARGEST_OFFER]
    named = (each for each in small if isinstance(each, Name | nodes.Member))
    rows = [each for each in named if words.kind_of(each) in ("seq", "array")][:2]
    solved = [*filter(None, (solution(each, Name(name)) for each in conditions))]
    ends = bounds(name, conditions, upper=False)
    ends += (plus(bound, -1) for bound in bounds(name, conditions, upper=True))
    solved, ends = ([e for e in each if not terms.mentions(e, types)] for each in (solved, ends))
    offers = [*solved, *local, *(v for each in case.hypotheses for v in each.values.values())]
    if kind in ("int", "real"):
        offers += (Binary(sign, *pair) for pair in combinations(local[-2:], 2) for sign in "+*-")
    if kind == "int":
        offers += (*(read.indices[0] for read in small if isinstance(read, nodes.Index)), *ends)
        offers += (plus(each, by) for each in local for by in (-1, 1))
        offers += (Binary("*", a, b) for a in local for b in fitting(variables) if b not in local)
    elif kind == "seq":
        element = words.types.element(wanted)
        items = [terms.singleton("seq", v) for v in reversed(variables) if words.fits(v, element)]
        joined = [*permutations(local[-2:], 2), *product(local, items), *product(items, local)]
        offers += (*(Binary("+", *pair) for pair in joined), *items)
    offers += (*fitting(variables), *_constructed(words, wanted, [*declared, *variables]))
    offers += (
        terms.at(row, at) for row in rows for at in (terms.ZERO, plus(case.length_of(row), -1))
    )
    offers += (*fitting(small), *_PLAIN_VALUES.get(kind, ()))
    offers += (plus(each, by) for each in fitting(variables) for by in (1, -1) if kind == "int")
    return terms.unique(fitting(offers))


def _constructed(
    words: Vocabulary, wanted: ValueType, parts: Sequence[Name]
) -> Iterator[Expression]:
    """Yield each constructor of a datatype, applied to the first parts that fit."""
    for constructor in words.constructors(wanted):
        fields = words.names.lookup.field_types(constructor)
        rows = product(*([part for part in parts if words.fits(part, each)] for each in fields))
        if name := words.spelling.named(constructor):
            yield from (nodes.Call(name, row) if row else name for row in islice(rows, 2))
