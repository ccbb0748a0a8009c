"""Invariants that say what a loop's own statements have done so far."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product

from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import (
    Binary,
    Cardinality,
    Expression,
    Index,
    Member,
    Name,
    Node,
    Old,
)
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts, walk
from lemmabot.tactics.invariants.sites import Frontier, Site
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import constant_value, minus, plus, tidy
from lemmabot.tactics.logic.simplify import instantiate
from lemmabot.tactics.logic.terms import ZERO, at, equal, for_all, mentions, negate, within
from lemmabot.tactics.plans.context import BOUND_NAMES

_LAX = {"<": "<=", ">": ">="}
Guarded = tuple[Node, tuple[Expression, ...]]


def limits(site: Site) -> Iterator[Expression]:
    """Yield how the numbers that change lie to where they began, and to each other."""
    numbers = [Name(n) for n in site.changed if site.context.kind_of(Name(n)) == "int"]
    counters = [frontier.variable for frontier in site.frontiers]
    for number in numbers:
        start = site.starts[number.name]
        yield Binary("<=", start if start and constant_value(start) is not None else ZERO, number)
        if start and terms.names_in(start):
            yield from (Binary("<=", number, start), Binary("<=", start, number))
        for size in site.sizes_indexed_by(number):
            yield from (Binary("<=", number, size), Binary("<", number, size))
        for counter in counters[:1] if number not in counters else ():
            yield from (Binary(sign, number, counter) for sign in ("<=", "<"))
    for frontier in site.frontiers if isinstance(site.loop, statements.While) else ():
        start, variable = site.starts.get(frontier.variable.name), frontier.variable
        yield from [Binary("<=", variable, plus(frontier.limit, 1))] if site.frontiers[1:] else ()
        if start and frontier.direction > 0 and start != ZERO:
            yield Binary("||", Binary("<=", variable, frontier.limit), equal(variable, start))
        yield from (Binary("<=", variable, o.variable) for f in site.outer for o in f.frontiers[:1])


def in_step(site: Site) -> Iterator[Expression]:
    """Relate the things that move by the same amount in every round."""
    moves = dict(_moves(site))
    counters = [(c, move) for c, move in moves.items() if constant_value(move[1]) in (1, -1)]
    for counter, (first, step) in counters[:2]:
        rounds = minus(counter, first) if step == terms.ONE else minus(first, counter)
        for term, (start, amount) in moves.items():
            if term != counter:
                yield equal(term, tidy(Binary("+", start, Binary("*", amount, rounds))))


def _moves(site: Site) -> Iterator[tuple[Expression, tuple[Expression, Expression]]]:
    if isinstance(loop := site.loop, statements.For):
        yield (
            Name(loop.variable.name),
            (loop.first, terms.number(1 if loop.direction == "to" else -1)),
        )
    for target, value, _ in _assignments(site):
        start = site.starts.get(target.name) if isinstance(target, Name) else None
        if start is None or not isinstance(value, Binary):
            continue
        if site.context.kind_of(target) == "int":
            if not mentions(amount := minus(value, target), site.changed):
                yield target, (start, amount)
        elif start == terms.EMPTY_SEQUENCE and _appended(target, value):
            yield Cardinality(target), (ZERO, terms.ONE)


def so_far(site: Site) -> Iterator[Expression]:
    """Yield what was written, tested and passed over at each position behind the frontier."""
    bound = Name(site.context.fresh(*BOUND_NAMES))
    for frontier in site.frontiers[:2]:
        counter = frontier.variable
        spans = list(_behind(site, frontier, bound))
        for claim in terms.unique([*_written(site, counter), *_passed(site, frontier)]):
            if mentions(claim, [counter.name]):
                earlier = substitute(claim, {counter.name: bound})
                yield from (for_all([bound.name], span, earlier) for span in spans)
        yield from _by_inner_loops(site, counter, bound, spans[-1:])
        yield from _collected(site, counter, bound, spans[-1:])
        for target, value, guards in _assignments(site):
            if isinstance(target, Name) and guards and mentions(value, [counter.name]):
                if isinstance(value, Index):
                    found = equal(substitute(value, {counter.name: bound}), target)
                    anywhere = within(ZERO, bound, site.size_of(value.collection) or counter)
                    for span in (*spans[-1:], anywhere):
                        yield terms.exists([bound.name], terms.conjoin([span, found]))
                elif value == counter and len(guards) == 1:
                    held = substitute(guards[0], {counter.name: target})
                    if start := site.starts.get(target.name):
                        yield terms.implies(Binary("!=", target, start), held)


def _by_inner_loops(
    site: Site, counter: Name, bound: Name, spans: Sequence[Expression]
) -> Iterator[Expression]:
    """Yield that what an inner loop has done by its end, it has done in each earlier round."""
    for inner in site.inner:
        for claim in (instantiate(each, inner.last_values) for each in so_far(inner)):
            if isinstance(claim, nodes.Quantifier) and claim.kind == "forall":
                names, body = terms.rename_bound(claim, {*site.context.taken, bound.name})
                if isinstance(body, Binary) and body.operator == "==>":
                    parts = (body.left, body.right)
                    limits, earlier = (substitute(p, {counter.name: bound}) for p in parts)
                    for span in spans if mentions(claim, [counter.name]) else ():
                        yield for_all([bound.name, *names], terms.conjoin([span, limits]), earlier)


def _collected(
    site: Site, counter: Name, bound: Name, spans: Sequence[Expression]
) -> Iterator[Expression]:
    """Yield that a set or a map which starts empty holds just what earlier rounds put in."""
    member = Name(site.context.fresh("x", "y", "member"))
    for (target, value, guards), span in product(_assignments(site), spans):
        match value:
            case Binary("+", whole, nodes.Display("set", (key,))) | nodes.IndexUpdate(whole, key):
                start = site.starts.get(getattr(target, "name", ""))
            case _:
                continue
        if whole != target or start not in (terms.EMPTY_SET, nodes.MapDisplay("map")):
            continue
        tests = terms.conjoin(g for g in guards if not terms.contains(g, target))
        added, test = (substitute(each, {counter.name: bound}) for each in (key, tests))
        rounds = terms.conjoin([span, test])
        yield for_all([bound.name], rounds, Binary("in", added, target))
        origin = terms.conjoin([rounds, equal(added, member)])
        if isinstance(value, nodes.IndexUpdate) and value.value == counter:
            origin = substitute(origin, {bound.name: at(target, member)})
        else:
            origin = terms.exists([bound.name], origin)
        yield for_all([member.name], Binary("in", member, target), origin)


def untouched_between(site: Site) -> Iterator[Expression]:
    """Yield that a loop which works inwards from both ends has not changed the middle."""
    bound = Name(site.context.fresh(*BOUND_NAMES))
    written = terms.unique(t for t, _, _ in _assignments(site) if isinstance(t, Index))
    for low, high in permutations(written[:3], 2):
        if low.collection == high.collection:
            inside = at(low.collection, bound)
            span = terms.between(low.indices[0], bound, high.indices[0])
            yield for_all([bound.name], span, equal(inside, Old(inside)))


def _behind(site: Site, frontier: Frontier, bound: Name) -> Iterator[Expression]:
    start, counter = site.first_value(frontier), frontier.variable
    if frontier.direction < 0:
        yield from [nodes.Chain((counter, bound, start), ("<", "<="))] if start else ()
        return
    if start and start != ZERO:
        yield within(start, bound, counter)
        if terms.names_in(start):
            yield within(plus(start, -1), bound, counter)
            return
    yield within(ZERO, bound, counter)


def _written(site: Site, counter: Name) -> Iterator[Expression]:
    def before(value: Expression) -> Expression:
        def step(node: Expression) -> Expression | None:
            is_input = isinstance(node, Index) and node.collection in site.context.inputs
            return (
                Old(node)
                if is_input and getattr(node, "collection", None) in site.written_arrays
                else None
            )

        return terms.transform(value, step)

    others = [name for name in site.changed if name != counter.name]
    for target, value, guards in _assignments(site):
        condition = before(terms.conjoin(guards))
        if isinstance(target, Index) and not mentions(Binary("==", target, value), others):
            yield terms.implies(condition, equal(target, before(value)))
            if guards:
                yield terms.implies(negate(condition), equal(target, Old(target)))
        elif (item := _appended(target, value)) and not mentions(item, others):
            found = Binary("in", item, target) if guards else equal(at(target, counter), item)
            yield terms.implies(condition, found)


def _passed(site: Site, frontier: Frontier) -> Iterator[Expression]:
    """Yield that the tests which end the loop, or update a best value, fail on earlier elements."""
    yield from (part for part in conjuncts(getattr(site.loop, "guard", ZERO))[1:] if _reads(part))
    for node, guards in _guarded(site.body, (), {}):
        if not guards or not _reads(test := terms.conjoin(guards)):
            continue
        if isinstance(node, statements.Jump) or getattr(node, "keyword", "") == "return":
            yield negate(test)
        elif isinstance(node, statements.Assign):
            for target, value in zip(node.targets, node.values, strict=False):
                if value in (nodes.TRUE, nodes.FALSE):
                    yield terms.implies(
                        negate(target) if value == nodes.TRUE else target, negate(test)
                    )
                elif isinstance(target, Name) and mentions(test, [target.name]):
                    yield _lax(negate(test))
                elif mentions(value, [frontier.variable.name]) and isinstance(target, Name):
                    start = site.starts.get(target.name)
                    yield from [terms.implies(equal(target, start), negate(test))] if start else ()


def _lax(test: Expression) -> Expression:
    return (
        replace(test, operator=_LAX.get(test.operator, test.operator))
        if isinstance(test, Binary)
        else test
    )


def _reads(test: Expression) -> bool:
    parts = list(walk(test))
    is_divisibility = any(getattr(part, "operator", "") == "%" for part in parts)
    return is_divisibility or any(isinstance(part, Index | nodes.Call) for part in parts)


def in_order(site: Site) -> Iterator[Expression]:
    """Yield the parts of an array that a loop which moves its elements may have sorted."""
    names = [site.context.fresh(BOUND_NAMES[0])]
    names.append(site.context.declare(names[0]).fresh(*BOUND_NAMES[1:]))
    low, high = map(Name, names)
    counters = [f.variable for each in (site, *reversed(site.outer)) for f in each.frontiers[:1]]
    for array in site.written_arrays[:1] if counters else ():
        ordered = Binary("<=", at(array, low), at(array, high))
        for first, end in terms.unique([(ZERO, Member(array, "Length")), *_windows(site)]):
            edge = counters[-1]
            spans = [
                _among(first, low, high, edge, signs="<= < <"),
                _among(first, low, edge, high, end, signs="<= < <= <"),
                _among(edge, low, high, end, signs="<= < <"),
                _among(first, low, edge, high, end, signs="<= <= < <"),
            ]
            if site.outer:
                moving = counters[0]
                for gap in (moving, plus(moving, 1)):
                    prefix = _among(first, low, high, edge, signs="<= < <=")
                    spans.append(terms.conjoin([prefix, Binary("!=", high, gap)]))
                carried = Binary("<=", at(array, low), at(array, moving))
                yield for_all(names[:1], within(first, low, moving), carried)
            yield from (for_all(names, span, ordered) for span in spans)


def _windows(site: Site) -> Iterator[tuple[Expression, Expression]]:
    """Yield the part of the array that is being sorted, where two parameters give it."""
    numbers = [each for each in site.context.inputs if site.context.kind_of(each) == "int"]
    outermost = (site.outer or (site,))[0]
    start = next((outermost.first_value(each) for each in outermost.frontiers), None)
    for first, end in permutations(numbers[:3], 2):
        if start and terms.contains(start, first):
            yield first, end


def _among(*operands: Expression, signs: str) -> Expression:
    return nodes.Chain(operands, tuple(signs.split()))


def _appended(target: Expression, value: Expression) -> Expression | None:
    match value:
        case Binary("+", left, nodes.Display("seq", (item,))) if left == target:
            return item
    return None


def _assignments(site: Site) -> Iterator[tuple[Expression, Expression, Sequence[Expression]]]:
    for node, guards in _guarded(site.body, (), {}):
        if isinstance(node, statements.Assign) and node.operator == ":=":
            yield from ((t, v, guards) for t, v in zip(node.targets, node.values, strict=False))


def _guarded(
    node: Node, guards: tuple[Expression, ...], values: dict[str, Expression]
) -> Iterator[Guarded]:
    """Yield each simple statement with the tests above it, and with local variables written out."""
    match node:
        case statements.Block(steps):
            values = dict(values)
            for step in steps:
                if isinstance(step, statements.Declare) and step.operator == ":=":
                    pairs = zip(step.patterns, step.values, strict=False)
                    values |= {
                        p.name: substitute(v, values)
                        for p, v in pairs
                        if isinstance(p, nodes.Variable)
                    }
                yield from _guarded(step, guards, values)
        case statements.If(guard, then, otherwise) if not isinstance(
            guard, nodes.Wildcard | nodes.BindingGuard
        ):
            test = substitute(guard, values)
            yield from _guarded(then, (*guards, test), values)
            yield from _guarded(otherwise, (*guards, negate(test)), values) if otherwise else ()
        case statements.Assign() | statements.Jump() | statements.Command():
            yield substitute(node, values), guards
