"""Guess the invariants of a given loop: those that the tactics for methods would have written.

There are deliberately too many: the verifier prunes them until they are inductive.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cache, reduce
from itertools import islice

from lemmabot.cancellation import checkpoint
from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Builtin,
    Call,
    Cardinality,
    Expression,
    Index,
    Member,
    Name,
    New,
    Node,
    Old,
    Quantifier,
    Slice,
)
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts, rewrite, walk
from lemmabot.evaluate.traces import Traces
from lemmabot.tactics.invariants import conjectures, mined, observed
from lemmabot.tactics.invariants.sites import Frontier, Site
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.decide import entails
from lemmabot.tactics.logic.linear import linear, minus, plus
from lemmabot.tactics.logic.ranges import Range
from lemmabot.tactics.logic.simplify import instantiate, simplify
from lemmabot.tactics.logic.terms import ZERO, at, equal, for_all, ground_terms, mentions, unique
from lemmabot.tactics.methods.find import sought
from lemmabot.tactics.methods.folds import Fold, ladder_of
from lemmabot.tactics.methods.prefixes import cut, unshadowed
from lemmabot.tactics.plans import recursion
from lemmabot.tactics.plans.context import BOUND_NAMES
from lemmabot.tactics.plans.problem import Problem
from lemmabot.tactics.plans.scope import Routine, Scope
from lemmabot.tactics.plans.unfold import elaborate, inline

_MOST_CONJECTURES = 500
_MOST_BOUNDS = 8
_MOST_WEAKENED = 14
_MOST_MINED = 8


class GuessLimit(IntEnum):
    """How many guesses a loop gets. More of them may swamp the solver."""

    FEW = 20
    MANY = 45
    MINED = 60


def likely_invariants(
    site: Site,
    problem: Problem,
    ensures: Sequence[Expression],
    inherited: Sequence[Expression],
    traces: Traces,
    limit: GuessLimit,
) -> list[Expression]:
    """Return a loop's guesses. Bounds come first, since the others need them to be well-formed.

    `inherited` is what the loops around it and before it are likely to have established.
    """

    @cache
    def verdict(guess: Expression) -> bool | None:
        checkpoint()
        return traces.verdict(rewrite(guess, _unsealed), site.loop)

    def confirmed(guesses: Iterable[Expression]) -> list[Expression]:
        tried = islice(_useful(site, guesses), _MOST_CONJECTURES if traces.at(site.loop) else 0)
        return [guess for guess in tried if verdict(guess) and not _is_idle(guess, verdict)]

    def plausible(guesses: Iterable[Expression]) -> list[Expression]:
        return [guess for guess in _useful(site, guesses) if verdict(guess) is not False]

    ensures = [unshadowed(site.context, each) for each in ensures]
    bounds = [*_bounds(site), *_left_alone(site, problem)]
    found = [*inherited, *_cut_postconditions(site, ensures), *_folds(site, ensures)]
    found += [*_none_so_far(site, problem), *_untouched(site)]
    if limit is GuessLimit.MINED:
        found += confirmed(mined.equations(site, ensures, traces))[:_MOST_MINED]
        found += confirmed([*mined.unchanged_readings(site), *mined.regions(site)])[:_MOST_MINED]
        unfolded = (
            inline(site.context.scope, e, lambda _, f: not f.declaration.is_opaque) for e in ensures
        )
        deeper = [unshadowed(site.context, each) for each in unfolded if each not in ensures]
        found += confirmed(conjectures.generalisations(site, deeper))[:_MOST_MINED]
    if limit > GuessLimit.FEW:
        bounds += [*observed.limits(site), *observed.in_step(site)]
        bounds += confirmed(conjectures.relations(site))[:_MOST_BOUNDS]
        found += [*observed.so_far(site), *_kept(site, ensures)]
        found += confirmed(observed.untouched_between(site))
        found += observed.in_order(site) if any(map(_compares_elements, ensures)) else ()
        refuted = [guess for guess in _useful(site, found) if verdict(guess) is False]
        bounded, general = plausible(bounds), confirmed(conjectures.generalisations(site, ensures))
        found += (guess for guess in general if not entails(bounded, guess))
        for guess in refuted[:_MOST_WEAKENED]:
            found += confirmed(conjectures.weakenings(site, guess))[:2]
    found = plausible(found)
    return plausible([*bounds, *_preconditions(site, found), *found])[:limit]


def _preconditions(site: Site, guesses: Sequence[Expression]) -> Iterator[Expression]:
    """Yield what the calls in some guesses need in order to be well-formed."""
    scope = site.context.scope
    for call in unique(term for guess in guesses for term in ground_terms(guess)):
        if (
            isinstance(call, Call)
            and (function := scope.called(call))
            and function.clauses("requires")
        ):
            yield from conjuncts(recursion.precondition(scope, function, call))


def _left_alone(site: Site, problem: Problem) -> Iterator[Expression]:
    """Yield that what the method may modify, and the loop does not write, is unchanged."""
    written = {*site.written_arrays, *site.targets}
    for before in filter(None, (unknown.before for unknown in problem.unknowns)):
        if isinstance(before, Name | Member | Slice) and written.isdisjoint(walk(before)):
            yield equal(before, Old(before))


def _useful(site: Site, guesses: Iterable[Expression]) -> Iterator[Expression]:
    """Yield those that can stand at the loop, say something about it, and are not there yet."""
    unassigned = site.context.variables - site.starts.keys()
    seen: set[Expression] = {
        TRUE,
        *(part for clause in site.loop.clauses for part in clause.expressions),
    }
    arrays, readable = site.written_arrays, site.context.taken | {"this"}
    changes_objects = site.changes_objects
    for guess in (unshadowed(site.context, each) for each in guesses):
        is_affected = site.is_moving(guess) or any(terms.contains(guess, a) for a in arrays)
        is_affected |= bool(arrays) and any(isinstance(part, Old) for part in walk(guess))
        is_readable = terms.names_in(guess) <= readable and not mentions(guess, unassigned)
        is_trivial = simplify(guess) == TRUE
        if (
            (is_affected or changes_objects)
            and is_readable
            and not is_trivial
            and guess not in seen
        ):
            seen.add(guess)
            yield guess


def _is_idle(guess: Expression, verdict: Callable[[Expression], bool | None]) -> bool:
    """Return whether it held only because its condition, or its range, never did."""
    if isinstance(guess, Quantifier) and guess.kind == "forall":
        body = terms.quantified_body(guess)
        is_guarded = isinstance(body, Binary) and body.operator == "==>"
        emptied = replace(body, right=FALSE) if isinstance(body, Binary) and is_guarded else FALSE
        return verdict(replace(guess, range=None, body=emptied)) is True
    is_conditional = isinstance(guess, Binary) and guess.operator == "==>"
    if isinstance(guess, Binary) and is_conditional and verdict(guess.right):
        return True  # the condition is needless
    return (
        isinstance(guess, Binary) and is_conditional and verdict(terms.negate(guess.left)) is True
    )


def _unsealed(node: Node) -> Node:
    return node.arguments[0] if isinstance(node, Builtin) and not node.name else node


def likely_measures(site: Site) -> list[Expression]:
    """Return what may get smaller: the way left to a limit, or a variable that changes."""
    measures = [
        minus(each.limit, each.variable) if each.direction > 0 else minus(each.variable, each.limit)
        for each in site.frontiers
    ]
    variables = [
        Name(name) for name in site.changed if mentions(getattr(site.loop, "guard", ZERO), [name])
    ]
    numbers = [each for each in variables if site.context.kind_of(each) == "int"]
    totals = [reduce(plus, each) for each in (measures, numbers) if len(each) > 1]
    others = (Name(name) for name in site.changed)
    return unique([*totals, *measures, *variables, *others])


def _kept(site: Site, ensures: Sequence[Expression]) -> Iterator[Expression]:
    """Yield the preconditions and postconditions, which may hold all along."""
    requires = site.context.scope.own.clauses("requires")
    for clause in (*(elaborate(site.context, each) for each in requires), *ensures):
        yield from conjuncts(clause)


def _compares_elements(formula: Expression) -> bool:
    comparisons = (
        p for p in walk(formula) if isinstance(p, Binary) and p.operator in terms.ORDERINGS
    )
    return any(isinstance(c.left, Index) and isinstance(c.right, Index) for c in comparisons)


def _bounds(site: Site) -> Iterator[Expression]:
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


def _is_an_index(site: Site, variable: Name) -> bool:
    reads = (part for part in terms.subexpressions(site.body) if hasattr(part, "indices"))
    return any(variable in getattr(read, "indices", ()) for read in reads)


def _cut_postconditions(site: Site, ensures: Sequence[Expression]) -> Iterator[Expression]:
    """Yield each postcondition, whole and up to the counter, of the results or of locals."""
    context = site.context
    results = [each.name for each in site.context.scope.target.results]
    counters = [frontier.variable.name for frontier in site.frontiers]
    renamings: list[dict[str, Expression]] = [{}]
    for result in (name for name in results if name not in site.changed):
        alike = (n for n in site.starts if context.has_type(Name(n), context.type_of(Name(result))))
        locals_ = [n for n in alike if n in site.changed or Name(n) in site.written_arrays]
        renamings += [{result: Name(n)} for n in locals_ if n not in (*counters, *results)]
    for renaming in renamings:
        for clause in (substitute(part, renaming) for each in ensures for part in conjuncts(each)):
            cuts = [_cut(site, clause, frontier) for frontier in site.frontiers[:1]]
            yield from cuts
            if not any(hasattr(part, "variables") for part in terms.subexpressions(clause)):
                yield from () if getattr(clause, "operator", "") == "==" and cuts else [clause]


def _cut(site: Site, clause: Expression, frontier: Frontier) -> Expression:
    index = frontier.variable
    if frontier.direction > 0:
        context = site.context.assume(*_new_lengths(site))
        (shift,) = _shifts(site, frontier, 0)
        shortened = cut(context, clause, plus(frontier.limit, shift), index, site.changed)
        return instantiate(shortened, {index.name: plus(index, shift)})
    return conjectures.starting_at(clause, plus(index, _shifts(site, frontier, 0)[0]))


def _new_lengths(site: Site) -> Iterator[Expression]:
    for name, value in site.starts.items():
        if isinstance(value, New) and value.sizes:
            yield equal(Member(Name(name), "Length"), value.sizes[0])


def _folds(site: Site, ensures: Sequence[Expression]) -> Iterator[Expression]:
    scope = site.context.scope
    unwrapped = inline(
        scope, terms.conjoin(ensures), lambda _, function: not function.declaration.is_opaque
    )
    for call in unique(term for term in ground_terms(unwrapped) if isinstance(term, Call)):
        if (function := scope.called(call)) and function.is_recursive:
            yield from _fold_equations(site, function, call)


def _fold_equations(site: Site, function: Routine, call: Call) -> Iterator[Expression]:
    """Yield `total == F(i)` if the loop goes F's way, else `total + F(rest) == F(all)`."""
    context = site.context
    counters = [frontier.variable for frontier in site.frontiers]
    variables = (Name(name) for name in site.changed if Name(name) not in counters)
    totals = [each for each in variables if context.has_type(each, function.result_type)]
    copies = {v: Name(n) for n in site.changed if (v := site.starts[n]) and terms.names_in(v)}
    rest = replace(call, arguments=tuple(copies.get(each, each) for each in call.arguments))
    remainders = [rest] if rest != call else []
    if not totals or len(copies) > 1:
        yield from (equal(remainder, call) for remainder in remainders)
    if site.frontiers and (ladder := ladder_of(Fold(context, function, call, counters[0]))):
        shifts = _shifts(site, site.frontiers[0], len(totals))
        levels = [ladder.call_at(plus(counters[0], shift)) for shift in shifts]
        if ladder.direction == site.frontiers[0].direction:
            yield from (equal(total, level) for total in totals for level in levels)
        else:
            remainders += levels[:1]
    body = recursion.unfolded(context.scope, function, call)
    operator = "*" if _multiplies(context.scope, function, body) else "+"
    for remainder in unique(remainders):
        yield from (equal(Binary(operator, total, remainder), call) for total in totals)


def _shifts(site: Site, frontier: Frontier, totals: int) -> list[int]:
    """Return how far the counter may be from the level that the variables hold."""
    if frontier.direction < 0:
        return [1] if frontier.limit == ZERO and isinstance(site.loop, statements.While) else [0]
    if totals > 1:
        return [0, -1, 1]
    return [-1] if linear(frontier.limit).constant > 0 else [0]


def _multiplies(scope: Scope, function: Routine, body: Expression) -> bool:
    products = (p for p in terms.subexpressions(body) if getattr(p, "operator", "") == "*")
    return any(recursion.calls_of(scope, function, product) for product in products)


def _none_so_far(site: Site, problem: Problem) -> Iterator[Expression]:
    """Yield that nothing has been found yet, for a loop that leaves on the first hit."""
    leaves_early = any(isinstance(p, statements.Command | statements.Jump) for p in walk(site.body))
    guard = getattr(site.loop, "guard", ZERO)
    if not leaves_early and len(conjuncts(guard)) < 2 and len(site.frontiers) < 2:
        return
    for domain in (each for each in sought(problem) if len(each.ranges) == 1):
        (whole,) = domain.ranges
        for frontier in site.frontiers:
            passed = replace(whole, high=frontier.variable)
            if frontier.direction < 0:
                is_inclusive = site.starts.get(frontier.variable.name) == plus(whole.high, -1)
                passed = Range(
                    whole.variable, plus(frontier.variable, int(is_inclusive)), whole.high
                )
            yield for_all([whole.variable], passed.holds(), terms.negate(domain.filter))


def _untouched(site: Site) -> Iterator[Expression]:
    bound = Name(site.context.fresh(*BOUND_NAMES))
    for array in (each for each in site.written_arrays if each in site.context.inputs):
        for frontier in site.frontiers[:1]:
            ahead = terms.within(frontier.variable, bound, Member(array, "Length"))
            if frontier.direction < 0:
                ahead = terms.within(
                    ZERO, bound, plus(frontier.variable, _shifts(site, frontier, 0)[0])
                )
            yield for_all([bound.name], ahead, equal(at(array, bound), Old(at(array, bound))))
