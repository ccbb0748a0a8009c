"""Choose the lines to add to the loops of a person's body, and where each goes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from lemmabot.analysis.probes.traces import Traces
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.nodes import Binary, Expression, Slice
from lemmabot.dafny.syntax.printer import show
from lemmabot.tactics.context import Context
from lemmabot.tactics.emit.plan import Line, hint, invariant
from lemmabot.tactics.goal import Problem
from lemmabot.tactics.hints.written_proof import Insertion
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.methods.given_loops import Site, sites_in
from lemmabot.tactics.methods.prefixes import contents
from lemmabot.tactics.methods.repair import likely_invariants, likely_measures
from lemmabot.tactics.unfold import elaborate, opened

_MOST_MEASURES = 4


def invariants_for(
    context: Context, problem: Problem, traces: Traces, *, is_bold: bool
) -> Iterator[Insertion]:
    """Yield guesses for every loop. An inner loop has to keep those of the loops around it."""
    target = context.scope.target
    routine = context.scope.routine(target)
    assert routine is not None
    changing = [*(each.name for each in routine.results), *map(show, routine.frame)]
    ensures = [
        opened(context.scope, elaborate(context.typing, e), changing) for e in routine.ensures
    ]
    guesses: dict[int, list[Expression]] = {}
    for site in _sites(context):
        around = guesses[site.outer[-1].loop.start] if site.outer else []
        guesses[site.loop.start] = likely_invariants(
            site, problem, ensures, around, traces, is_bold=is_bold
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
    target = context.scope.target
    if isinstance(body := syntax_of(target).body, statements.Block):
        yield from sites_in(body, context, dict.fromkeys(each.name for each in target.parameters))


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
    return growth, terms.unique(ends)
