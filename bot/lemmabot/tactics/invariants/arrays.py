"""Guess what a loop that writes to the heap has left alone, and what it has sorted."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression, Index, Member, Name, Old, Slice
from lemmabot.dafny.syntax.walk import walk
from lemmabot.tactics.invariants.sites import LoopSite, is_permutation
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.terms import ZERO, at, equal, for_all, within
from lemmabot.tactics.plans.context import BOUND_NAMES


def left_alone(site: LoopSite) -> Iterator[Expression]:
    """Yield that what the method may modify, and the loop does not write, is unchanged."""
    written = {*site.written_arrays, *site.targets}
    for before in filter(None, (unknown.before for unknown in site.method.problem.unknowns)):
        if isinstance(before, Name | Member | Slice) and written.isdisjoint(walk(before)):
            yield equal(before, Old(before))
    scope = site.context.scope
    for field in (Name(f.name) for f in scope.fields_of(scope.target.parent) if f.mutable):
        if site.context.kind_of(field) == "array" and field not in site.targets:
            yield equal(field, Old(field))  # it is still the same array, whatever it holds


def same_elements(site: LoopSite) -> Iterator[Expression]:
    """Yield that elements are only moved. Saying so of parts too would swamp the solver."""
    return filter(is_permutation, site.method.ensures)


def unchanged_sources(site: LoopSite) -> Iterator[Expression]:
    """Yield that an array which is only read is unchanged, though it may be one that is written."""
    for clause in site.ensures if site.written_arrays else ():
        match clause:
            case nodes.Quantifier("forall", body=Binary("==>", limits, claim)):
                reads = (part.value for part in walk(claim) if isinstance(part, Old))
                for read in (each for each in reads if isinstance(each, Index)):
                    if read.collection not in site.written_arrays:
                        yield replace(clause, body=terms.implies(limits, equal(read, Old(read))))


def untouched_ahead(site: LoopSite) -> Iterator[Expression]:
    """Yield that the cells which the counter has yet to reach are unchanged."""
    bound = Name(site.context.fresh(*BOUND_NAMES))
    for array in (each for each in site.written_arrays if each in site.context.inputs):
        for frontier in site.frontiers[:1] if site.context.kind_of(array) == "array" else ():
            ahead = terms.within(frontier.variable, bound, Member(array, "Length"))
            if frontier.direction < 0:
                ahead = terms.within(ZERO, bound, plus(frontier.variable, site.shift(frontier)))
            yield for_all([bound.name], ahead, equal(at(array, bound), Old(at(array, bound))))


def untouched_cells(site: LoopSite) -> Iterator[Expression]:
    """Yield that nested loops over a matrix have not changed the cells that are yet to come."""
    counters = [f.variable for each in (*site.outer, site) for f in each.frontiers[:1]]
    row = Name(site.context.fresh(*BOUND_NAMES))
    column = Name(site.context.declare(row.name).fresh(*BOUND_NAMES))
    for written in (t for t in site.targets if isinstance(t, Index) and len(t.indices) == 2):
        cell = Index(written.collection, (row, column))
        bound_for = dict(zip(written.indices, cell.indices, strict=True))
        ahead: Expression = nodes.TRUE
        for counter in (each for each in reversed(counters) if each in bound_for):
            bound = bound_for[counter]
            is_level = terms.conjoin([equal(bound, counter), ahead])
            is_later = terms.disjoin([Binary("<", counter, bound), is_level])
            ahead = Binary("<=", counter, bound) if ahead == nodes.TRUE else is_later
        inside = (within(ZERO, each, size) for each, size in site.ranges_of(cell))
        unchanged = equal(cell, Old(cell))
        yield for_all([row.name, column.name], terms.conjoin([*inside, ahead]), unchanged)


def untouched_between(site: LoopSite) -> Iterator[Expression]:
    """Yield that a loop which works inwards from both ends has not changed the middle."""
    bound = Name(site.context.fresh(*BOUND_NAMES))
    written = terms.unique(t for t, _, _ in site.assignments if isinstance(t, Index))
    for low, high in permutations(written[:3], 2):
        if low.collection == high.collection:
            inside = at(low.collection, bound)
            span = terms.between(low.indices[0], bound, high.indices[0])
            yield for_all([bound.name], span, equal(inside, Old(inside)))


def in_order(site: LoopSite) -> Iterator[Expression]:
    """Yield the parts of an array that a loop which moves its elements may have sorted."""
    if not any(map(_compares_elements, site.ensures)):
        return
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


def _windows(site: LoopSite) -> Iterator[tuple[Expression, Expression]]:
    """Yield the part of the array that is being sorted, where two parameters give it."""
    numbers = [each for each in site.context.inputs if site.context.kind_of(each) == "int"]
    outermost = (site.outer or (site,))[0]
    start = next((outermost.first_value(each) for each in outermost.frontiers), None)
    for first, end in permutations(numbers[:3], 2):
        if start and terms.contains(start, first):
            yield first, end


def _among(*operands: Expression, signs: str) -> Expression:
    return nodes.Chain(operands, tuple(signs.split()))


def _compares_elements(formula: Expression) -> bool:
    comparisons = (
        p for p in walk(formula) if isinstance(p, Binary) and p.operator in terms.ORDERINGS
    )
    return any(isinstance(c.left, Index) and isinstance(c.right, Index) for c in comparisons)
