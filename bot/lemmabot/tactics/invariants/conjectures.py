"""Invariants in bulk. They are offered only if they held in runs of the loop on small inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Cardinality, Expression, Member, Name, Slice
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts, operands
from lemmabot.tactics.invariants.sites import Site
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.terms import equal, ground_terms, implies, mentions, negate, unique

_MOST_PARTS = 8


def generalisations(site: Site, ensures: Sequence[Expression]) -> Iterator[Expression]:
    """Yield the postconditions with something fixed replaced by something that the loop changes."""
    for clause in (part for each in ensures for part in _parts(each)):
        for version in _about_locals(site, clause):
            yield version
            for old, new in _exchanges(site, version):
                yield terms.replace_terms(version, {old: new})
            yield from _below_the_counter(site, version)
            for position in _positions(site):
                yield from (starting_at(version, plus(position, by)) for by in (0, 1))
    yield from _equations(site, ensures)


def relations(site: Site) -> Iterator[Expression]:
    """Yield comparisons of the things that change with each other and with the inputs."""
    moving, kind_of = site.moving, site.context.kind_of
    fixed = [Name(name) for name in site.starts if Name(name) not in moving]
    for one, other in combinations(moving, 2):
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


def weakenings(site: Site, guess: Expression) -> Iterator[Expression]:
    """Yield what may be left of a guess that failed: a round earlier, or under a condition."""
    counters = [frontier.variable for frontier in site.frontiers[:1]]
    flags = [Name(n) for n in site.changed if site.context.kind_of(Name(n)) == "bool"]
    versions = [guess]
    is_bound = getattr(guess, "operator", "") in terms.ORDERINGS
    for counter in (each for each in counters if mentions(guess, [each.name]) and not is_bound):
        versions += (substitute(guess, {counter.name: plus(counter, by)}) for by in (-1, 1))
    yield from versions[1:]
    if isinstance(guess, Binary) and guess.operator == "==>":
        return
    conditions = [*map(negate, flags), *flags]
    for frontier in site.frontiers[:1]:
        if start := site.first_value(frontier):
            conditions.append(Binary("!=", frontier.variable, start))
    yield from (implies(condition, each) for condition in conditions for each in versions)


def _below_the_counter(site: Site, clause: Expression) -> Iterator[Expression]:
    if isinstance(clause, nodes.Quantifier) and clause.kind == "forall":
        names, body = terms.rename_bound(clause, site.context.taken)
        if isinstance(body, Binary) and body.operator == "==>":
            for name, frontier in product(names, site.frontiers[:1]):
                passed = Binary(
                    "<" if frontier.direction > 0 else ">", Name(name), frontier.variable
                )
                if site.context.inside(clause).kind_of(Name(name)) == "int":
                    yield terms.for_all(names, terms.conjoin([body.left, passed]), body.right)


def _positions(site: Site) -> list[Expression]:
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
                yield from (side for side in (left, right) if isinstance(side, nodes.Quantifier))
            case _:
                yield from conjuncts(part)


def starting_at(formula: Expression, first: Expression) -> Expression:
    """Let the ranges that start at 0 start elsewhere."""

    def raised(node: Expression) -> Expression | None:
        is_range = isinstance(node, nodes.Chain) and node.operands[0] == terms.ZERO
        return (
            replace(node, operands=(first, *node.operands[1:]))
            if isinstance(node, nodes.Chain) and is_range
            else None
        )

    return terms.transform(formula, raised)


def _about_locals(site: Site, clause: Expression) -> Iterator[Expression]:
    """Yield the clause, and the same of each local that may become a result."""
    context = site.context
    yield clause
    for result in (Name(each.name) for each in site.context.scope.target.results):
        if result.name not in site.changed and mentions(clause, [result.name]):
            for local in (*site.moving, *site.written_arrays):
                if local != result and context.kind_of(local) == context.kind_of(result):
                    yield substitute(clause, {result.name: local})


def _exchanges(site: Site, formula: Expression) -> Iterator[tuple[Expression, Expression]]:
    kind_of, moving = site.context.kind_of, site.moving
    counters = [each for each in moving if kind_of(each) == "int"][:3]
    fixed = (
        term
        for term in ground_terms(formula)
        if isinstance(term, Name | Member | Cardinality | Slice)
        if not mentions(term, [each.name for each in moving])
    )
    for old in unique(fixed)[: _MOST_PARTS * 2]:
        if kind_of(old) == "int":
            yield from ((old, plus(c, by)) for c in counters for by in (0, -1, 1))
        elif kind_of(old) == "seq":
            whole = old.collection if isinstance(old, Slice) else old
            yield from (
                (old, s) for c in counters for s in (Slice(whole, None, c), Slice(whole, c))
            )
        if kind_of(old) not in ("int", ""):
            yield from ((old, new) for new in moving if kind_of(new) == kind_of(old))


def _equations(site: Site, ensures: Sequence[Expression]) -> Iterator[Expression]:
    """Yield that a variable holds a call on what is done, or all but a call on the rest."""
    context, moving = site.context, site.moving
    parts = (term for each in ensures for term in ground_terms(each))
    calls = unique(t for t in parts if context.scope.called(t) or _is_count(t))[:3]
    for call in calls:
        kind = context.kind_of(call)
        totals = [each for each in moving if context.kind_of(each) == kind]
        starts = ((terms.ZERO, plus(f.variable, by)) for f in site.frontiers[:1] for by in (0, 1))
        pairs = (*_exchanges(site, call), *starts)
        partial = [terms.replace_terms(call, {old: new}) for old, new in pairs]
        copies: dict[Expression, Expression] = {
            start: Name(name)
            for name in site.changed
            if (start := site.starts[name])
            if terms.names_in(start)
        }
        for part in unique([terms.replace_terms(call, copies), *partial]):
            yield from [equal(part, call)] if part != call else ()
            for total in totals:
                yield equal(total, part)
                for operator in {"int": "+*", "seq": "+", "set": "+", "real": "+*"}.get(kind, ""):
                    yield equal(Binary(operator, total, part), call)
                yield from [equal(Binary("+", part, total), call)] if kind == "seq" else ()


def _is_count(term: Expression) -> bool:
    return isinstance(term, Cardinality) and isinstance(term.operand, nodes.SetComprehension | Call)
