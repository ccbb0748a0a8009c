"""Guess what holds of the elements of arrays and collections, from a loop's own statements."""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations, product

from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import Binary, Expression, Index, Name, Old
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import conjuncts, walk
from lemmabot.tactics.invariants.sites import Frontier, LoopSite, appended
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import constant_value, minus, plus, tidy
from lemmabot.tactics.logic.simplify import instantiate
from lemmabot.tactics.logic.terms import ZERO, at, equal, for_all, mentions, negate, unique, within
from lemmabot.tactics.plans.context import BOUND_NAMES


def so_far(site: LoopSite) -> Iterator[Expression]:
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
        for target, value, guards in site.assignments:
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
    site: LoopSite, counter: Name, bound: Name, spans: Sequence[Expression]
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
    site: LoopSite, counter: Name, bound: Name, spans: Sequence[Expression]
) -> Iterator[Expression]:
    """Yield that a set or a map which starts empty holds just what earlier rounds put in."""
    member = Name(site.context.fresh("x", "y", "member"))
    for (target, value, guards), span in product(site.assignments, spans):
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


def _behind(site: LoopSite, frontier: Frontier, bound: Name) -> Iterator[Expression]:
    start, counter = site.first_value(frontier), frontier.variable
    if frontier.direction < 0:
        yield from [nodes.Chain((counter, bound, start), ("<", "<="))] if start else ()
        return
    if start and start != ZERO:
        yield within(start, bound, counter)
        if free_variables(start):
            yield within(plus(start, -1), bound, counter)
            return
    yield within(ZERO, bound, counter)


def _written(site: LoopSite, counter: Name) -> Iterator[Expression]:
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
    indices = _in_step(site, counter)
    for written, value, guards in site.assignments:
        target = (
            instantiate(written, indices) if isinstance(written, Index) and indices else written
        )
        value = substitute(value, indices)
        condition = before(terms.conjoin(guards))
        if isinstance(target, Index) and not mentions(Binary("==", target, value), others):
            yield terms.implies(condition, equal(target, before(value)))
            if guards:
                yield terms.implies(negate(condition), equal(target, Old(target)))
        elif (item := appended(target, value)) and not mentions(item, others):
            found = Binary("in", item, target) if guards else equal(at(target, counter), item)
            yield terms.implies(condition, found)


def _in_step(site: LoopSite, counter: Name) -> dict[str, Expression]:
    """Return the numbers that move by a fixed amount in each round, in terms of the counter."""
    moves: dict[str, tuple[Expression, Expression]] = {}
    if isinstance(loop := site.loop, statements.For):
        moves[loop.variable.name] = loop.first, terms.number(1 if loop.direction == "to" else -1)
    for target, value, _ in site.assignments:
        if isinstance(target, Name) and site.context.kind_of(target) == "int":
            start, amount = site.starts.get(target.name), minus(value, target)
            if start and not mentions(amount, site.changed):
                moves[target.name] = start, amount
    first, step = moves.pop(counter.name, (ZERO, ZERO))
    if constant_value(step) not in (1, -1):
        return {}
    rounds = minus(counter, first) if step == terms.ONE else minus(first, counter)
    return {
        name: tidy(Binary("+", start, Binary("*", amount, rounds)))
        for name, (start, amount) in moves.items()
    }


def _passed(site: LoopSite, frontier: Frontier) -> Iterator[Expression]:
    """Yield that the tests which end the loop, or update a best value, fail on earlier elements."""
    yield from (part for part in conjuncts(getattr(site.loop, "guard", ZERO))[1:] if _reads(part))
    for node, guards in site.steps:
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
    match test:
        case Binary("<" | ">" as strict, left, right):
            return Binary(f"{strict}=", left, right)
    return test


def _reads(test: Expression) -> bool:
    parts = list(walk(test))
    is_divisibility = any(getattr(part, "operator", "") == "%" for part in parts)
    return is_divisibility or any(isinstance(part, Index | nodes.Call) for part in parts)


def last_readings(site: LoopSite) -> Iterator[Expression]:
    """Yield that a variable holds the element that was visited last, or was appended last."""
    context = site.context
    for name, whole in product(site.changed, map(Name, site.starts)):
        if context.kind_of(whole) in ("seq", "array"):
            ends = (site.size_of(whole), *(each.variable for each in site.frontiers[:1]))
            for end in filter(None, ends):
                last = at(whole, plus(end, -1))
                if context.has_type(last, context.type_of(Name(name))):
                    yield terms.conjoin([Binary("<", ZERO, end), equal(Name(name), last)])


def regions(site: LoopSite) -> Iterator[Expression]:
    """Yield that a test which the loop makes of one element holds of a whole stretch of them."""
    bound = Name(site.context.fresh(*BOUND_NAMES))
    for test, read in islice(_element_tests(site), 4):
        claim = terms.replace_terms(test, {read: terms.at(read.collection, bound)})
        for low, high in _stretches(site, read):
            for side in (claim, terms.negate(claim)):
                yield terms.for_all([bound.name], terms.within(low, bound, high), side)


def _element_tests(site: LoopSite) -> Iterator[tuple[Expression, Index]]:
    for test in unique(part for each in site.tests for part in conjuncts(each)):
        reads = (p for p in terms.ground_terms(test) if isinstance(p, Index) and not p.indices[1:])
        yield from ((test, read) for read in unique(reads) if site.is_moving(read.indices[0]))


def _stretches(site: LoopSite, read: Index) -> list[tuple[Expression, Expression]]:
    kind_of, end = site.context.kind_of, site.size_of(read.collection)
    numbers = [each for each in site.moving if kind_of(each) == "int"][:3]
    found: list[tuple[Expression, Expression | None]] = []
    for number in numbers:
        start, after = site.starts.get(number.name), plus(number, 1)
        found += [
            (start or ZERO, number),
            (number, start or end),
            (after, plus(start, 1) if start else end),
        ]
    found += ((low, plus(high, by)) for low, high in permutations(numbers, 2) for by in (0, 1))
    return unique((low, high) for low, high in found if high)


def by_position(site: LoopSite, guess: Expression) -> Expression:
    """Restate a `forall` over the members of a slice by its positions, which is cheaper."""
    if isinstance(guess, nodes.Quantifier) and guess.kind == "forall" and not guess.variables[1:]:
        member = guess.variables[0].name
        match terms.quantified_body(guess):
            case Binary("==>", Binary("in", item, nodes.Slice(whole, low, high)), claim):
                if item == Name(member) and (end := high or site.size_of(whole)):
                    bound = Name(site.context.inside(guess).fresh(*BOUND_NAMES))
                    each = substitute(claim, {member: at(whole, bound)})
                    return for_all([bound.name], within(low or ZERO, bound, end), each)
    return guess
