"""Rewrite the calls of a lemma that was renamed, or takes its arguments in a new order."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from difflib import get_close_matches
from itertools import combinations, islice

from lemmabot.analysis.resolver import name_offset
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.nodes import Call, Member, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.walk import walk
from lemmabot.tactics.hints.vocabulary import Vocabulary

_MOST_WAYS = 6


def rewritten_calls(words: Vocabulary, lines: Collection[int]) -> Iterator[dict[str, str]]:
    """Yield some ways to rewrite the calls on those lines, each as new text for old."""
    source = words.target.source
    steps = (n for n in walk(syntax_of(words.target)) if isinstance(n, statements.CallStatement))
    calls = (s.call for s in steps if source.line_of(s.start) in lines and isinstance(s.call, Call))
    ways = {
        source.slice(Span(call.start, call.end)): list(islice(_ways(words, call), _MOST_WAYS))
        for call in calls
    }
    for rank in range(max(map(len, ways.values()), default=0)):
        yield {old: show(new[rank]) for old, new in ways.items() if new[rank:]}


def _ways(words: Vocabulary, call: Call) -> Iterator[Call]:
    callee, arguments = call.callee, call.arguments
    if not isinstance(callee, Name | Member):
        return
    found = words.names.resolution(words.target, words.place).referents.get(name_offset(callee))
    if found and found.only:
        for one, other in combinations(range(len(arguments)), 2):
            swapped = {one: arguments[other], other: arguments[one]}
            yield replace(
                call, arguments=tuple(swapped.get(at, a) for at, a in enumerate(arguments))
            )
        yield from (replace(call, arguments=arguments[at:] + arguments[:at]) for at in (1, -1))
        return
    lemmas = {
        each.name
        for each in words.program.declarations
        if each.kind is DeclarationKind.LEMMA and len(each.parameters) == len(arguments)
    }
    for name in get_close_matches(callee.name, sorted(lemmas - {words.target.name}), 3, 0.3):
        yield replace(call, callee=replace(callee, name=name))
