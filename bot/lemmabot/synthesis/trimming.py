"""Improve a model's answer by taking proof text out of it, in runs that the targets share.

A failing assertion or invariant is often just wrong and not needed. An assertion in a verified
body is often only the author's scaffolding. What the person wrote is never taken out.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.dafny.run.result import Diagnostic
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import one_line, scan
from lemmabot.dafny.syntax.nodes import ClauseNode, Node
from lemmabot.dafny.syntax.parser import ParseError, parse_block, parse_expression
from lemmabot.dafny.syntax.statements import Assertion
from lemmabot.dafny.syntax.walk import walk
from lemmabot.gate import Answer, Limits
from lemmabot.llm import Allowance
from lemmabot.synthesis.helpers import name_of, without_unused_helpers
from lemmabot.synthesis.target import Target
from lemmabot.synthesis.workspace import Trial, Workspace

REPAIR_ROUNDS = 3
_GROUPS = 3
_LONGEST_RUN = 60.0


@dataclass(frozen=True)
class _Cut:
    """An assertion or invariant that could be taken out."""

    helper: str | None
    """None for the target's own body."""
    in_answer: Span
    in_file: Span
    is_assertion: bool


async def drop_what_fails(
    workspace: Workspace, target: Target, trial: Trial, limits: Limits, clock: Allowance
) -> Trial | None:
    """Return the candidate without its failing assertions and invariants, if that is a proof."""
    for _ in range(REPAIR_ROUNDS):
        cuts = _cuts(target, trial)
        failing = [_innermost(cuts, found, trial) for found in trial.admission.diagnostics]
        if not any(failing) or clock.seconds_left() <= 0:
            return None
        shorter = _without(trial.answer, [cut for cut in failing if cut])
        trial = await workspace.judge(target, shorter, limits)
        if trial.is_proof:
            return trial
    return None


async def drop_needless_assertions(
    workspace: Workspace, target: Target, trial: Trial, clock: Allowance
) -> Trial:
    """Try it without any assertion, and else without each of a few groups of them in turn.

    Under a resource limit, so that an assertion stays if the proof gets expensive without it.
    """
    assertions = [cut for cut in _cuts(target, trial) if cut.is_assertion]
    size = math.ceil(len(assertions) / _GROUPS) or 1
    groups = [assertions[at : at + size] for at in range(0, len(assertions), size)]
    shortest, needless = trial, set[_Cut]()
    for position, group in enumerate([assertions, *groups]):
        cuts, seconds = needless.union(group), min(clock.seconds_left(), _LONGEST_RUN)
        if cuts == needless or (position and cuts == set(assertions)) or seconds <= 0:
            continue
        limits = Limits(CANDIDATE_RESOURCES, seconds)
        found = await workspace.judge(target, _without(trial.answer, list(cuts)), limits)
        if found.is_proof and set(found.admission.waits_for) <= set(trial.admission.waits_for):
            shortest, needless = found, cuts
    return shortest


def removed_assertions(before: Declaration, after: Declaration) -> list[str]:
    """A repair may change these, but they may have been what the person wanted proved."""
    kept = {_spelling(after, span) for span, _ in _proof_text(after)}
    return [
        one_line(before.tokens_in(span))
        for span, is_assertion in _proof_text(before)
        if is_assertion and _spelling(before, span) not in kept
    ]


def _cuts(target: Target, trial: Trial) -> list[_Cut]:
    written = trial.admission.target
    texts = {name_of(helper): helper.text for helper in trial.answer.helpers}
    persons = {_spelling(target.declaration, span) for span, _ in _proof_text(target.declaration)}
    found = [
        cut
        for cut in _cuts_in(written, None, trial.answer.body)
        if _spelling(written, cut.in_file) not in persons
    ]
    for name, helper in trial.helpers.items():
        found += _cuts_in(helper, name, texts[name])
    return found


def _cuts_in(piece: Declaration, helper: str | None, text: str) -> Iterator[_Cut]:
    """A splice changes only the layout, so both texts end in the same tokens."""
    pairs = list(zip(reversed(piece.tokens), reversed(scan(text)[0]), strict=False))
    starts = {in_file.start: in_answer.start for in_file, in_answer in pairs}
    ends = {in_file.end: in_answer.end for in_file, in_answer in pairs}
    for span, is_assertion in _proof_text(piece):
        if span.start in starts and span.end in ends:
            yield _Cut(helper, Span(starts[span.start], ends[span.end]), span, is_assertion)


def _proof_text(declaration: Declaration) -> Iterator[tuple[Span, bool]]:
    """Where a body's invariants and assertions are, and for each whether it is an assertion."""
    for node in _nodes(declaration):
        if isinstance(node, Assertion) and node.keyword == "assert":
            yield Span(node.start, node.end), True
        elif isinstance(node, ClauseNode) and node.keyword == "invariant":
            yield Span(node.start, node.end), False


def _nodes(declaration: Declaration) -> list[Node]:
    if declaration.body is None:
        return []
    try:
        if declaration.kind.is_function:
            return list(walk(parse_expression(declaration.body_tokens)))
        return list(walk(parse_block(declaration.tokens_in(declaration.body))))
    except ParseError:
        return []


def _spelling(declaration: Declaration, span: Span) -> tuple[str, ...]:
    return tuple(token.text for token in declaration.tokens_in(span))


def _innermost(cuts: Sequence[_Cut], found: Diagnostic, trial: Trial) -> _Cut | None:
    source = trial.admission.source
    offset = source.line_span(found.line).start + found.column
    around = [cut for cut in cuts if found.file == source.path and cut.in_file.covers(offset)]
    return max(around, key=lambda cut: cut.in_file.start, default=None)


def _without(answer: Answer, cuts: Sequence[_Cut]) -> Answer:
    def trimmed(text: str, helper: str | None) -> str:
        return _remove(text, [cut.in_answer for cut in cuts if cut.helper == helper])

    helpers = tuple(replace(h, text=trimmed(h.text, name_of(h))) for h in answer.helpers)
    return without_unused_helpers(replace(answer, body=trimmed(answer.body, None), helpers=helpers))


def _remove(text: str, spans: Sequence[Span]) -> str:
    """A line that is left with nothing, or with only a comment on what went, goes too."""
    outermost = {
        span for span in spans if not any(o != span and o.covers(span.start) for o in spans)
    }
    for start, end in sorted(outermost, reverse=True):
        line_start = text.rfind("\n", 0, start) + 1
        rest, newline, after = text[end:].partition("\n")
        alone = not text[line_start:start].strip() and rest.strip()[:2] in ("", "//")
        text = (
            text[:line_start] + after if alone else text[:start] + rest.lstrip() + newline + after
        )
    return text
