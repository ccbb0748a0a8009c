"""Guess how the numbers and sizes that a loop changes lie to each other, and what shrinks."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations, permutations

from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.nodes import Binary, Builtin, Cardinality, Expression, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.invariants.sites import Frontier, LoopSite
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import constant_value, minus, plus
from lemmabot.tactics.logic.terms import ZERO, equal, mentions, unique


def counter_ranges(site: LoopSite) -> Iterator[Expression]:
    """Yield that each counter lies between its start and its limit, and an index behind it."""
    for frontier in site.frontiers if isinstance(site.loop, statements.While) else ():
        start, variable = site.starts.get(frontier.variable.name), frontier.variable
        far = frontier.limit if frontier.direction > 0 else plus(frontier.limit, -1)
        low, high = (start, far) if frontier.direction > 0 else (far, start)
        yield from [Binary("<=", low, variable)] if low else ()
        yield from [Binary("<=", variable, high)] if high else ()
    counters = [frontier.variable for frontier in site.frontiers]
    for name in site.changed:
        start, variable = site.starts[name], Name(name)
        kind = site.context.kind_of(variable)
        if kind == "int" and start and variable not in counters and _is_an_index(site, variable):
            yield Binary("<=", start, variable)
            yield from (Binary("<=", variable, counter) for counter in counters[:1])
        elif kind == "seq":
            yield from (Binary("<=", Cardinality(variable), counter) for counter in counters[:1])


def _is_an_index(site: LoopSite, variable: Name) -> bool:
    reads = (part for part in terms.subexpressions(site.body) if hasattr(part, "indices"))
    return any(variable in getattr(read, "indices", ()) for read in reads)


def limits(site: LoopSite) -> Iterator[Expression]:
    """Yield how the numbers that change lie to where they began, and to each other."""
    numbers = [Name(n) for n in site.changed if site.context.kind_of(Name(n)) == "int"]
    counters = [frontier.variable for frontier in site.frontiers]
    for number in numbers:
        start = site.starts[number.name]
        yield Binary("<=", start if start and constant_value(start) is not None else ZERO, number)
        if start and free_variables(start):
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


def relations(site: LoopSite) -> Iterator[Expression]:
    """Yield comparisons of the things that change with each other and with the inputs."""
    moving, kind_of = site.moving, site.context.kind_of
    fixed = [Name(name) for name in site.starts if Name(name) not in moving]
    bags = [Builtin("multiset", (each,)) for each in moving if kind_of(each) == "seq"]
    for one, other in combinations([*moving, *bags], 2):
        for whole in (each for each in fixed if kind_of(each) == kind_of(one) == kind_of(other)):
            if kind_of(one) in ("int", "seq", "set", "multiset"):
                yield from (equal(Binary("+", *pair), whole) for pair in permutations((one, other)))
        if kind_of(one) == kind_of(other) == "set":
            yield Binary("!!", one, other)
    numbers = [each for each in moving if kind_of(each) == "int"]
    sizes = [site.size_of(each) for each in moving if kind_of(each) in ("seq", "set", "map")]
    bounds = [each if kind_of(each) == "int" else site.size_of(each) for each in fixed]
    for low in (*numbers, *filter(None, sizes)):
        for high in (each for each in (*numbers, *filter(None, bounds)) if each != low):
            yield Binary("<=", low, high)
            yield from [equal(low, high)] if low in sizes else ()
    for part in (each for each in moving if kind_of(each) == "set"):
        yield from (Binary("<=", part, whole) for whole in fixed if kind_of(whole) == "set")
    for number in numbers:
        for step in site.steps_of(number):
            if (start := site.starts.get(number.name)) and step not in (1, -1):
                size = terms.number(abs(step))
                yield equal(Binary("%", number, size), Binary("%", start, size))


def measures_of(site: LoopSite) -> list[str]:
    """Return what may get smaller: the way left to a limit, or a variable that changes.

    A loop that stops on a flag may leave all else as it is in its last round.
    """
    measures = [_way_left(site, each) for each in site.frontiers]
    guard = getattr(site.loop, "guard", ZERO)
    variables = [Name(name) for name in site.changed if mentions(guard, [name])]
    numbers = [each for each in variables if site.context.kind_of(each) == "int"]
    totals = [reduce(plus, each) for each in (measures, numbers) if len(each) > 1]
    others = (Name(name) for name in site.changed)
    last_round = "".join(f", {show(p)}" for p in conjuncts(guard) if mentions(p, site.flags))
    return [show(each) + last_round for each in unique([*totals, *measures, *variables, *others])]


def _way_left(site: LoopSite, frontier: Frontier) -> Expression:
    """Return how far a counter can still go: to its limit, or to the end of what it indexes."""
    variable, limit = frontier.variable, frontier.limit
    if frontier.direction < 0:
        return variable if limit == variable else minus(variable, limit)
    sizes = site.sizes_indexed_by(variable) if limit == variable else []
    return minus(sizes[0] if sizes else limit, variable)
