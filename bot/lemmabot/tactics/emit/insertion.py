"""Add proof lines to a person's body, and leave every line of theirs as it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import LINE_END, Span
from lemmabot.dafny.syntax.nodes import Binary, Expression, Slice
from lemmabot.dafny.syntax.parser import ParseError, parse_block
from lemmabot.tactics.context import Context
from lemmabot.tactics.emit.plan import Line, hint, invariant
from lemmabot.tactics.goal import Problem
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.methods.given_loops import Site, sites_in
from lemmabot.tactics.methods.loop import contents
from lemmabot.tactics.methods.repair import likely_invariants

Insertion = tuple[int, list[Line]]


def with_invariants(
    context: Context, problem: Problem, ensures: Sequence[Expression]
) -> tuple[Line, ...] | None:
    """None if the body has no loop, or does not parse."""
    target = context.scope.target
    if target.body is None or target.kind.is_function:
        return None
    try:
        body = parse_block(target.tokens_in(target.body))
    except ParseError:
        return None
    starts = dict.fromkeys(parameter.name for parameter in target.parameters)
    insertions: list[Insertion] = []
    for site in sites_in(body, context, starts):
        insertions += _for_loop(target, site, likely_invariants(site, problem, ensures))
    insertions = sorted((each for each in insertions if each[1]), key=lambda each: each[0])
    return tuple(_merged(target, target.body, insertions)) if insertions else None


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


def _merged(target: Declaration, body: Span, insertions: Sequence[Insertion]) -> Iterator[Line]:
    """The body's lines without the target's margin, broken where something goes in."""
    source = target.source
    margin = source.indent_at(target.span.start)
    cuts = [body.start, *(offset for offset, _ in insertions), body.end]
    for number, (start, end) in enumerate(pairwise(cuts)):
        texts = LINE_END.split(source.text[start:end])
        if number:
            texts[0] = source.indent_at(start) + texts[0].lstrip()
        # A piece that starts or ends at the edge of a line leaves a blank that is not the author's.
        edges = (0, len(texts) - 1)
        kept = [text for at, text in enumerate(texts) if text.strip() or at not in edges]
        yield from (Line(text.removeprefix(margin).rstrip() or " ") for text in kept)
        for line in insertions[number][1] if number < len(insertions) else ():
            yield replace(line, text=line.text.removeprefix(margin))
