"""Choose the lines to add to the loops of a person's body, and where each goes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product

from lemmabot.dafny.syntax.nodes import (
    Binary,
    Display,
    Expression,
    Name,
    Node,
    Old,
    SetComprehension,
    Slice,
)
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.statements import Assign
from lemmabot.tactics.candidate import Line, indented
from lemmabot.tactics.hints.written_proof import Insertion
from lemmabot.tactics.invariants.bounds import measures_of
from lemmabot.tactics.invariants.likely import MIXES, Guesser, Tier
from lemmabot.tactics.invariants.sites import LoopSite, Method
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.simplify import instantiate
from lemmabot.tactics.methods.prefixes import (
    contents,
    counted_sets,
    growth_of,
    set_growth,
)
from lemmabot.tactics.plans.plan import hint, invariant
from lemmabot.tactics.plans.render import with_plain_slices

_MOST_MEASURES = 4


def invariants_for(method: Method) -> Iterator[tuple[Tier, list[Insertion]]]:
    """Yield each mix with its guesses for every loop. An inner loop keeps those of outer ones."""
    guessers = {site: Guesser(site) for site in method.sites}
    for mix in MIXES:
        guesses: dict[LoopSite, list[Expression]] = {}
        for site, guesser in guessers.items():
            inherited = [*(guesses[site.outer[-1]] if site.outer else ())]
            for before in site.earlier[-1:]:
                inherited += (instantiate(guess, before.last_values) for guess in guesses[before])
            guesses[site] = guesser.invariants(inherited, mix)
        yield mix, [each for site in guesses for each in _for_loop(site, guesses[site]) if each[1]]


def loop_measures(method: Method, lines: Collection[int]) -> Iterator[list[Insertion]]:
    """Yield some choices of a `decreases` clause for each loop that starts on one of the lines."""
    source = method.context.scope.target.source
    sites = [
        (site, measures)
        for site in method.sites
        if source.line_of(site.loop.start) in lines
        if not any(clause.keyword == "decreases" for clause in site.loop.clauses)
        if (measures := measures_of(site))
    ]
    for rank in range(min(max((len(each) for _, each in sites), default=0), _MOST_MEASURES)):
        yield [
            (site.body.start, [Line(f"{source.indent_at(site.loop.start)}  decreases {text}")])
            for site, measures in sites
            for text in [measures[min(rank, len(measures) - 1)]]
        ]


def _for_loop(site: LoopSite, guesses: Sequence[Expression]) -> Iterator[Insertion]:
    target = site.context.scope.target
    outer = target.source.indent_at(site.loop.start)
    inner = target.source.indent_at(site.body.statements[0].start) if site.body.statements else ""
    inner = inner if len(inner) > len(outer) else f"{outer}  "

    def placed(margin: str, lines: Sequence[Line]) -> list[Line]:
        return list(indented(map(with_plain_slices, lines), margin))

    growth, ends = _slice_hints(site, guesses)
    yield site.body.start, placed(inner, [invariant(guess, guess=True) for guess in guesses])
    yield from ((first.start, placed(inner, growth)) for first in site.body.statements[:1])
    counts = counted_sets(guesses)
    for step in site.body.statements:
        yield step.start, placed(inner, [*map(hint, _changes_of_counts(step, counts))])
    yield site.loop.end, placed(outer, ends)


def _slice_hints(site: LoopSite, guesses: Sequence[Expression]) -> tuple[list[Line], list[Line]]:
    """Return how the slices in the guesses grow in an iteration, and what they are at the end."""
    growth: list[Expression] = []
    ends: list[Expression] = []
    parts = terms.unique(part for guess in guesses for part in terms.subexpressions(guess))
    for frontier in site.frontiers[:1]:
        counter = frontier.variable
        for part in (each for each in parts if isinstance(each, Slice)):
            whole = contents(site.context, part.collection)
            if part.low is None and part.high == counter:
                longer = replace(part, high=plus(counter, 1))
                growth += (
                    terms.equal(Slice(longer, None, counter), part),
                    growth_of(part, counter),
                )
                ends.append(terms.equal(replace(part, high=frontier.limit), whole))
                if Old(part) in parts:
                    growth.append(Old(growth[-1]))
                    ends.append(Old(ends[-1]))
            elif part.high is None and part.low:
                ends.append(terms.equal(Slice(part.collection, terms.ZERO), whole))
        growth += set_growth(counter, guesses)
    return [*map(hint, growth)], [*map(hint, terms.unique(ends))]


def _changes_of_counts(step: Node, counts: Sequence[SetComprehension]) -> Iterator[Expression]:
    """Yield which member a counted set gains or loses when a statement changes its source."""
    pairs = zip(step.targets, step.values, strict=False) if isinstance(step, Assign) else ()
    for (target, value), counted in product(pairs, counts):
        match value:
            case Binary("+" | "-" as sign, Name(name), Display("set", (member,))):
                if target == Name(name) and terms.mentions(counted, [name]):
                    after = substitute(counted, {name: value})
                    larger, smaller = (after, counted) if sign == "+" else (counted, after)
                    grown = Binary("+", smaller, terms.singleton("set", member))
                    yield Binary("||", terms.equal(larger, smaller), terms.equal(larger, grown))
