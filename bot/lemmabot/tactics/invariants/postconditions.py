"""Guess invariants from the contract: a postcondition holds of the part that is done."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import (
    Binary,
    Cardinality,
    Expression,
    Member,
    Name,
    New,
    Quantifier,
    Slice,
)
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts, operands, walk
from lemmabot.tactics.invariants.sites import Frontier, LoopSite
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.ranges import Range
from lemmabot.tactics.logic.simplify import instantiate
from lemmabot.tactics.logic.terms import (
    ZERO,
    equal,
    for_all,
    ground_terms,
    implies,
    mentions,
    unique,
)
from lemmabot.tactics.methods.find import search_domains
from lemmabot.tactics.methods.prefixes import cut
from lemmabot.tactics.plans.facts import Fact, facts_of

_MOST_EXCHANGED = 16


def cut_at_the_counter(site: LoopSite) -> Iterator[Expression]:
    """Yield each postcondition, whole and up to the counter, of the results or of locals."""
    counters = [frontier.variable for frontier in site.frontiers]
    for renaming in _stand_ins(site, [*counters, *map(Name, site.context.scope.own.results)]):
        for clause in (substitute(p, renaming) for each in site.ensures for p in conjuncts(each)):
            cuts = [_cut(site, clause, frontier) for frontier in site.frontiers[:1]]
            yield from cuts
            if not any(hasattr(part, "variables") for part in terms.subexpressions(clause)):
                yield from () if getattr(clause, "operator", "") == "==" and cuts else [clause]


def _stand_ins(site: LoopSite, excluded: Sequence[Name] = ()) -> Iterator[dict[str, Expression]]:
    """Yield no renaming, and then each result with each local that may become it."""
    yield {}
    changing = [each for each in (*site.moving, *site.written_arrays) if each not in excluded]
    for result, type_ in site.context.scope.own.results.items():
        for local in changing if result not in site.changed else ():
            if local != Name(result) and site.context.has_type(local, type_):
                yield {result: local}


def _cut(site: LoopSite, clause: Expression, frontier: Frontier) -> Expression:
    index = frontier.variable
    if frontier.direction > 0:
        context = site.context.assume(*_new_lengths(site))
        shift = site.shift(frontier)
        shortened = cut(context, clause, plus(frontier.limit, shift), index, site.changed)
        return instantiate(shortened, {index.name: plus(index, shift)})
    return _starting_at(clause, plus(index, site.shift(frontier)))


def _new_lengths(site: LoopSite) -> Iterator[Expression]:
    for name, value in site.starts.items():
        if isinstance(value, New) and value.sizes:
            yield equal(Member(Name(name), "Length"), value.sizes[0])


def none_so_far(site: LoopSite) -> Iterator[Expression]:
    """Yield that nothing has been found yet, for a loop that leaves on the first hit."""
    leaves_early = any(isinstance(p, statements.Command | statements.Jump) for p in walk(site.body))
    guard = getattr(site.loop, "guard", ZERO)
    if not leaves_early and len(conjuncts(guard)) < 2 and len(site.frontiers) < 2:
        return
    for domain in (each for each in search_domains(site.method.problem) if len(each.ranges) == 1):
        (whole,) = domain.ranges
        for frontier in site.frontiers:
            passed = replace(whole, high=frontier.variable)
            if frontier.direction < 0:
                is_inclusive = site.starts.get(frontier.variable.name) == plus(whole.high, -1)
                passed = Range(
                    whole.variable, plus(frontier.variable, int(is_inclusive)), whole.high
                )
            yield for_all([whole.variable], passed.holds(), terms.negate(domain.filter))


def no_witness_yet(site: LoopSite) -> Iterator[Expression]:
    """Yield that no value behind the counter is the one that an `exists` asks for."""
    parts = (part for each in site.definitions for part in ground_terms(each))
    for wanted in unique(p for p in parts if isinstance(p, Quantifier) and p.kind == "exists"):
        *limits, claim = conjuncts(terms.quantified_body(wanted))
        names = [variable.name for variable in wanted.variables]
        denied = for_all(names, terms.rechain(terms.conjoin(limits)), terms.negate(claim))
        passed = islice(_below_the_counter(site, denied), len(site.frontiers) ** 2)
        yield from () if site.is_moving(wanted) else passed


def best_ending_here(site: LoopSite) -> Iterator[Expression]:
    """Yield that a variable bounds the ranges that end at the counter, where a result bounds all.

    `forall p, q :: Sum(p, q) <= best` suggests `forall p :: Sum(p, i) <= current`.
    """
    numbers = [each for each in site.moving if site.context.kind_of(each) == "int"]
    ends = [plus(each.variable, by) for each in site.frontiers[:1] for by in (0, -1)]
    for fact in facts_of(site.ensures, set(), site.context.taken):
        if len(fact.variables) == 2 and isinstance(claim := fact.claim, Binary):
            start, stop = fact.variables
            best = claim.right if mentions(claim.left, fact.variables) else claim.left
            for end, number in product(ends, numbers):
                bounded = Fact(terms.replace_terms(claim, {best: number}), fact.guards, (start,))
                yield instantiate(bounded.formula, {stop: end})


def generalisations(site: LoopSite) -> Iterator[Expression]:
    """Yield the postconditions with something fixed replaced by something that the loop changes."""
    return _generalised(site, site.ensures)


def unfolded_generalisations(site: LoopSite) -> Iterator[Expression]:
    """Yield the same of the definitions that the postconditions call."""
    deeper = unique([*site.definitions, *site.unfolded_ensures])
    return _generalised(site, [each for each in deeper if each not in site.ensures])


def _generalised(site: LoopSite, formulas: Sequence[Expression]) -> Iterator[Expression]:
    renamings, results = list(_stand_ins(site)), site.context.scope.own.results
    moved = [n for n in site.changed if n in results and site.context.kind_of(Name(n)) == "int"]
    for clause in (part for each in formulas for part in _parts(each)):
        for version in unique(substitute(clause, each) for each in renamings):
            yield version
            for old, new in exchanges(site, version):
                yield terms.replace_terms(version, {old: new})
            yield from _taken_out(site, version)
            yield from _by_the_guard(site, version)
            yield from _below_the_counter(site, version)
            for name in moved if isinstance(version, Quantifier) else ():
                yield substitute(version, {name: plus(Name(name), -1)})
            for position in _positions(site):
                yield from (_starting_at(version, plus(position, by)) for by in (0, 1))


def _taken_out(site: LoopSite, clause: Expression) -> Iterator[Expression]:
    """Limit what is said of a set's members to those that the loop has taken out of a copy."""
    tests = (part for part in walk(clause) if isinstance(part, Binary) and part.operator == "in")
    copies = (each for each in site.moving if site.context.kind_of(each) == "set")
    for test, rest in product(unique(tests), copies):
        if not site.is_moving(test):
            is_done = Binary("&&", test, Binary("!in", test.left, rest))
            yield terms.replace_terms(clause, {test: is_done})


def _by_the_guard(site: LoopSite, clause: Expression) -> Iterator[Expression]:
    """Exchange the sides of the guard's comparison, which are equal when the loop ends."""
    for test in conjuncts(getattr(site.loop, "guard", ZERO)):
        if isinstance(test, Binary) and test.operator in terms.MIRRORED:
            yield terms.replace_terms(clause, {test.left: test.right})
            yield terms.replace_terms(clause, {test.right: test.left})


def _below_the_counter(site: LoopSite, clause: Expression) -> Iterator[Expression]:
    if isinstance(clause, nodes.Quantifier) and clause.kind == "forall":
        names, body = terms.rename_bound(clause, site.context.taken)
        if isinstance(body, Binary) and body.operator == "==>":
            for name, frontier in product(names, site.frontiers[:2]):
                passed = Binary(
                    "<" if frontier.direction > 0 else ">", Name(name), frontier.variable
                )
                if site.context.inside(clause).kind_of(Name(name)) == "int":
                    yield terms.for_all(names, terms.conjoin([body.left, passed]), body.right)


def _positions(site: LoopSite) -> list[Expression]:
    """Return the counters, and the indices made from them that the loop reads at."""
    reads = (p for p in terms.subexpressions(site.body) if isinstance(p, nodes.Index))
    indices = (p.indices[0] for p in reads if site.is_moving(p.indices[0]))
    made = (each for each in indices if isinstance(each, Binary))
    return unique([*(each.variable for each in site.frontiers[:2]), *made])[:4]


def _parts(clause: Expression) -> Iterator[Expression]:
    for part in operands(clause, "&&"):
        match part:
            case Binary("==>", condition, claim):
                yield from (implies(condition, each) for each in _parts(claim))
                yield from (each for each in _parts(claim) if isinstance(each, nodes.Quantifier))
            case Binary("<==>", left, right):
                yield from (part, implies(left, right), implies(right, left))
                sides = (*conjuncts(left), *conjuncts(right))
                yield from (side for side in sides if isinstance(side, nodes.Quantifier))
            case _:
                yield from conjuncts(part)


def _starting_at(formula: Expression, first: Expression) -> Expression:
    """Let the ranges that start at 0 start elsewhere."""

    def raised(node: Expression) -> Expression | None:
        is_range = isinstance(node, nodes.Chain) and node.operands[0] == terms.ZERO
        return (
            replace(node, operands=(first, *node.operands[1:]))
            if isinstance(node, nodes.Chain) and is_range
            else None
        )

    return terms.transform(formula, raised)


def exchanges(site: LoopSite, formula: Expression) -> Iterator[tuple[Expression, Expression]]:
    """Yield each fixed part of a formula, with each changing term that could take its place."""
    kind_of, moving = site.context.kind_of, site.moving
    steppers = [frontier.variable for frontier in site.frontiers]
    numbers = [each for each in moving if kind_of(each) == "int"][:3]
    counters = [each for each in numbers if each in steppers or not mentions(formula, [each.name])]
    fixed = (
        term
        for term in ground_terms(formula)
        if isinstance(term, Name | Member | Cardinality | Slice)
        if not mentions(term, [each.name for each in moving])
    )
    values, rows = _values_and_rows(formula)
    for old in unique(fixed)[:_MOST_EXCHANGED]:
        if kind_of(old) == "int":
            fitting = (c for c in counters if not (old in values and c in steppers))
            yield from ((old, plus(c, by)) for c in fitting for by in (0, -1, 1))
        elif kind_of(old) == "seq" and old not in rows:
            whole = old.collection if isinstance(old, Slice) else old
            yield from (
                (old, s) for c in counters for s in (Slice(whole, None, c), Slice(whole, c))
            )
        if kind_of(old) not in ("int", ""):
            yield from ((old, new) for new in moving if kind_of(new) == kind_of(old))


def _values_and_rows(formula: Expression) -> tuple[set[Expression], set[Expression]]:
    """Return what is compared with an element, and so is no position; and what is indexed."""
    parts = list(terms.subexpressions(formula))
    compared = [{p.left, p.right} for p in parts if isinstance(p, Binary) and terms.is_formula(p)]
    values = [pair for pair in compared if any(isinstance(side, nodes.Index) for side in pair)]
    rows = {part.collection for part in parts if isinstance(part, nodes.Index | Slice)}
    return set[Expression]().union(*values), rows
