"""Borrow the proof of a neighbouring lemma with a like statement, with the names exchanged."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from lemmabot.analysis.assumptions import escapes_of
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import TokenKind, scan
from lemmabot.gate import Answer, splice
from lemmabot.tactics.candidate import Line
from lemmabot.tactics.hints.lemma_index import LemmaIndex
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.hints.written_proof import proof_lines

_LEAST_LIKENESS = 0.6
_LONGEST_PROOF = 400
_MOST_TRIED = 6


def borrowed_proofs(words: Vocabulary, index: LemmaIndex) -> Iterator[tuple[Line, ...]]:
    """Yield whole bodies, the likest first. Each step of one is a guess."""
    target, own = words.target, _statement(words.target)
    neighbours = [
        (SequenceMatcher(None, _statement(other), own, autojunk=False), other)
        for other in words.program.outlines[target.file].declarations
        if other.kind is DeclarationKind.LEMMA and other.parent == target.parent and other != target
        if 0 < len(other.body_tokens) <= _LONGEST_PROOF
    ]
    alike = [pair for pair in neighbours if pair[0].quick_ratio() >= _LEAST_LIKENESS]
    for likeness, other in sorted(alike, key=lambda pair: -pair[0].ratio())[:_MOST_TRIED]:
        if likeness.ratio() >= _LEAST_LIKENESS and not escapes_of(other):
            exchanged = {other.name: target.name, **_exchanges(likeness, _statement(other), own)}
            yield from _transplanted(words, index, other, exchanged)


def _statement(lemma: Declaration) -> list[str]:
    return [token.text for token in lemma.tokens_in(Span(lemma.name_span.end, lemma.header.end))]


def _exchanges(
    likeness: SequenceMatcher[str], theirs: list[str], ours: list[str]
) -> dict[str, str]:
    """Pair the words that differ, where theirs is not also one of ours."""
    return {
        old: new
        for tag, start, end, own_start, own_end in reversed(likeness.get_opcodes())
        if tag == "replace" and end - start == own_end - own_start
        for old, new in zip(theirs[start:end], ours[own_start:own_end], strict=True)
        if old not in ours and old[0].isalnum() and new[0].isalnum()
    }


def _transplanted(
    words: Vocabulary, index: LemmaIndex, other: Declaration, exchanged: dict[str, str]
) -> Iterator[tuple[Line, ...]]:
    """Yield the proof, if all of its names mean something in its new place."""
    assert other.body is not None
    text = other.source.slice(other.body)
    tokens, comments = scan(text)
    edits = [
        (t, exchanged[t.text])
        for t in tokens
        if t.text in exchanged and t.kind is not TokenKind.STRING
    ]
    for token, new in sorted([*edits, *((c, "") for c in comments)], key=lambda e: -e[0].start):
        text = text[: token.start] + new + text[token.end :]
    margin = other.source.indent_at(other.span.start)
    text = "\n".join(
        line.removeprefix(margin).rstrip() for line in text.splitlines() if line.strip()
    )
    program = words.program.with_source(splice(words.program, words.target, Answer(text)))
    if (moved := program.get(words.target.qualified_name)) is None:
        return
    place = Symbol.of(moved)
    found = analysis_of(program).names.resolution(moved, place)
    text = moved.source.text
    is_stray = any(each.is_guess and text[at - 1] != "." for at, each in found.referents.items())
    called = (s for s in analysis_of(program).dependencies.edges(place, Edge.CALL) if s != place)
    earlier = filter(None, (words.program.get(each.qualified_name) for each in called))
    if found.is_readable and not is_stray and all(index.is_usable(Symbol.of(d)) for d in earlier):
        yield tuple(replace(line, is_given=False) for line in proof_lines(moved))
