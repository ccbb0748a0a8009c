"""Choose the lines to add to the loops of a person's body, and where each goes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.nodes import (
    Binary,
    Cardinality,
    Expression,
    Name,
    SetComprehension,
    Slice,
)
from lemmabot.dafny.syntax.printer import show
from lemmabot.evaluate.traces import Traces
from lemmabot.tactics.candidate import Line
from lemmabot.tactics.hints.written_proof import Insertion
from lemmabot.tactics.invariants.likely import GuessLimit, likely_invariants, likely_measures
from lemmabot.tactics.invariants.sites import Site, sites_in
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.simplify import instantiate
from lemmabot.tactics.methods.prefixes import contents
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.plan import hint, invariant
from lemmabot.tactics.plans.problem import Problem
from lemmabot.tactics.plans.unfold import elaborate, opened

_MOST_MEASURES = 4


def invariants_for(
    context: Context, problem: Problem, traces: Traces, limit: GuessLimit
) -> Iterator[Insertion]:
    """Yield guesses for every loop. An inner loop has to keep those of the loops around it."""
    target = context.scope.target
    routine = context.scope.own
    changing = [*routine.results, *(show(elaborate(context, each)) for each in routine.frame)]
    ensures = [
        opened(context.scope, elaborate(context, e), changing) for e in routine.clauses("ensures")
    ]
    guesses: dict[int, list[Expression]] = {}
    for site in _sites(context):
        inherited = [*(guesses[site.outer[-1].loop.start] if site.outer else ())]
        for before in site.earlier[-1:]:
            inherited += (instantiate(g, before.last_values) for g in guesses[before.loop.start])
        guesses[site.loop.start] = likely_invariants(
            site, problem, ensures, inherited, traces, limit
        )
        yield from (each for each in _for_loop(target, site, guesses[site.loop.start]) if each[1])


def loop_measures(context: Context, lines: Collection[int]) -> Iterator[list[Insertion]]:
    """Yield some choices of a `decreases` clause for each loop that starts on one of the lines."""
    source = context.scope.target.source
    sites = [
        (site, measures)
        for site in _sites(context)
        if source.line_of(site.loop.start) in lines
        if not any(clause.keyword == "decreases" for clause in site.loop.clauses)
        if (measures := likely_measures(site))
    ]
    for rank in range(min(max((len(each) for _, each in sites), default=0), _MOST_MEASURES)):
        yield [
            (site.body.start, [Line(f"{source.indent_at(site.loop.start)}  decreases {text}")])
            for site, measures in sites
            for text in [show(measures[min(rank, len(measures) - 1)])]
        ]


def _sites(context: Context) -> Iterator[Site]:
    """Yield each loop after those that it comes after or stands in."""
    target = context.scope.target
    if isinstance(body := syntax_of(target).body, statements.Block):
        found = list(sites_in(body, context, dict.fromkeys(p.name for p in target.parameters)))
        for site in found:
            yield site
            found += site.inner


def _for_loop(
    target: Declaration, site: Site, guesses: Sequence[Expression]
) -> Iterator[Insertion]:
    outer = target.source.indent_at(site.loop.start)
    inner = target.source.indent_at(site.body.statements[0].start) if site.body.statements else ""
    inner = inner if len(inner) > len(outer) else f"{outer}  "

    def placed(margin: str, lines: Sequence[Line]) -> list[Line]:
        return [replace(line, text=margin + line.text.replace("[..][", "[")) for line in lines]

    growth, ends = _slice_hints(site, guesses)
    yield site.body.start, placed(inner, [invariant(guess, guess=True) for guess in guesses])
    yield from ((first.start, placed(inner, growth)) for first in site.body.statements[:1])
    yield site.loop.end, placed(outer, ends)


def _slice_hints(site: Site, guesses: Sequence[Expression]) -> tuple[list[Line], list[Line]]:
    growth, ends = [], []
    for frontier in site.frontiers[:1]:
        parts = (part for guess in guesses for part in terms.subexpressions(guess))
        for part in terms.unique(part for part in parts if isinstance(part, Slice)):
            whole = contents(site.context, part.collection)
            if part.low is None and part.high == frontier.variable:
                longer = replace(part, high=plus(frontier.variable, 1))
                last = terms.singleton("seq", terms.at(part.collection, frontier.variable))
                growth.append(hint(terms.equal(Slice(longer, None, frontier.variable), part)))
                growth.append(hint(terms.equal(longer, Binary("+", part, last))))
                ends.append(hint(terms.equal(replace(part, high=frontier.limit), whole)))
            elif part.high is None and part.low:
                ends.append(hint(terms.equal(Slice(part.collection, terms.ZERO), whole)))
        growth += map(hint, _set_growth(frontier.variable, guesses))
    return growth, terms.unique(ends)


def _set_growth(counter: Name, guesses: Sequence[Expression]) -> Iterator[Expression]:
    """Yield which member an iteration adds to a comprehension, so that Dafny can count it."""
    parts = (part for guess in guesses for part in terms.ground_terms(guess))
    for counted in terms.unique(p.operand for p in parts if isinstance(p, Cardinality)):
        if isinstance(counted, SetComprehension) and terms.mentions(counted, [counter.name]):
            own = Name(counted.variables[0].name)
            member = instantiate(counted.term or own, {own.name: counter})
            for part in terms.subexpressions(counted):
                if isinstance(part, Slice) and part.high == counter:
                    member = terms.at(part.collection, counter)
            larger = instantiate(counted, {counter.name: plus(counter, 1)})
            grown = Binary("+", counted, terms.singleton("set", member))
            yield Binary("||", terms.equal(larger, counted), terms.equal(larger, grown))
