"""The known cures for a dear or brittle proof, each as an edit to its text. None is trusted."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product, takewhile
from typing import TypeGuard

from lemmabot.analysis.program import analysis_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.parser import ParseError, parse_definition
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.statements import Assertion, Block, CallStatement, If
from lemmabot.dafny.syntax.walk import last_name, operands, walk
from lemmabot.dafny.version import HIDE_SINCE
from lemmabot.gate.indentation import unit_for

Edit = tuple[Span, str]

_ISOLATE_SINCE = (4, 6)
_ISOLATING = ("isolate_assertions", "vcs_split_on_every_assert", "isolateassertions")


@dataclass(frozen=True)
class Remedy:
    description: str
    """Reads after "by", as in "by isolating its assertions"."""
    edits: tuple[Edit, ...]

    def fits(self, others: Collection["Remedy"]) -> bool:
        """Return whether it edits no text that the others do."""
        pairs = product(self.edits, (edit for other in others for edit in other.edits))
        overlaps = (a.start < b.end and b.start < a.end for (a, _), (b, _) in pairs)
        return self not in others and not any(overlaps)


def remedies_for(
    program: Program, target: Declaration, version: tuple[int, ...], unused: Collection[str]
) -> list[Remedy]:
    """Return what may help, the most promising first.

    `version` is the oldest Dafny that has to read the result. `unused` names the functions that
    Dafny says the proof never unfolds.
    """
    found = list(_attributes(target, version))
    try:
        body = parse_definition(target).body
    except ParseError:
        return found
    if isinstance(body, Block):  # other proofs see a function's body
        hiding = _hiding(program, target, body, unused) if version >= HIDE_SINCE else []
        moves = list(_Rearranger(program, target, body, version >= HIDE_SINCE).remedies())
        found += (*hiding[:1], *moves[:6], *hiding[1:], *moves[6:])
    return found


def _attributes(target: Declaration, version: tuple[int, ...]) -> Iterator[Remedy]:
    place = Span(target.keyword_span.end, target.keyword_span.end)
    if not any(map(target.attribute, _ISOLATING)):
        name = _ISOLATING[version < _ISOLATE_SINCE]
        yield Remedy("isolating its assertions", ((place, f" {{:{name}}}"),))
    if target.kind is DeclarationKind.LEMMA and not target.attribute("induction"):
        yield Remedy("switching off automatic induction", ((place, " {:induction false}"),))


def _hiding(
    program: Program, target: Declaration, body: Block, unused: Collection[str]
) -> list[Remedy]:
    """Hide them all; or one at a time, since Dafny also lists some that the proof needs."""
    analysis, names = analysis_of(program), list[str]()
    for each in analysis.reach(target, proofs=True):
        if each.kind.is_function and each.name in unused:
            parts = each.qualified_name.split(".")
            spellings = (".".join(parts[-length:]) for length in range(1, len(parts) + 1))
            names += [name for name in spellings if each in analysis.resolve(name, target)][:1]
    lists = dict.fromkeys([", ".join(dict.fromkeys(names)), *names[:4]])
    edits = (_at_start(target, body, f"hide {each};") for each in lists if each)
    return [Remedy("hiding definitions that it does not use", (edit,)) for edit in edits]


class _Rearranger:
    """Moves a proof's hints, so that the solver has each fact only where it is needed."""

    def __init__(self, program: Program, target: Declaration, body: Block, is_recent: bool) -> None:
        self._target, self._source, self._calls_take_proofs = target, target.source, is_recent
        self._blocks = [node.statements for node in walk(body) if isinstance(node, Block)]
        lemmas = (d for d in (*analysis_of(program).mentions(target), target) if d.kind == "lemma")
        # A quantified fact is what a solver gets lost in.
        self._quantifiers = {d.name: d.source.slice(d.header).count("forall") for d in lemmas}

    def remedies(self) -> Iterator[Remedy]:
        places = [(block, at) for block in self._blocks for at in range(len(block))]
        local = [remedy for place in places for remedy in self._keeping_local(*place)]
        splits = [remedy for block, at in places for remedy in self._splitting(block[at])]
        yield from _all_at_once(local, "keeping facts local with `assert ... by`")
        yield from _all_at_once(splits, "splitting conjunctions")
        plain = [s for block in self._blocks for s in block if _is_assertion(s) and not s.proof]
        drops = [Remedy("dropping an assertion", (_removal(self._source, s),)) for s in plain]
        if not (self._target.kind == "lemma" and self._target.ensures):
            drops = []  # elsewhere an assertion may be there for its own sake
        yield from _all_at_once(drops, "dropping its assertions")
        calls = [(block, at) for block, at in places if self._lemma(block[at])]
        calls.sort(key=lambda place: -self._quantifiers[self._lemma(place[0][place[1]])])
        yield from (remedy for place in calls for remedy in self._moving(*place))
        yield from local if local[1:] else ()
        yield from drops if drops[1:] else ()

    def _lemma(self, statement: nodes.Statement) -> str:
        """Return the name of the lemma that a statement calls, or "" if it does something else."""
        match statement:
            case CallStatement(nodes.Call(callee)) if last_name(callee) in self._quantifiers:
                return last_name(callee)
        return ""

    def _keeping_local(self, block: Sequence[nodes.Statement], at: int) -> Iterator[Remedy]:
        """`L(); assert p;` becomes `assert p by { L(); }`."""
        goal, source = block[at], self._source
        calls = list(takewhile(self._lemma, reversed(block[:at])))
        takes_a_proof = _is_assertion(goal) or (self._lemma(goal) and self._calls_take_proofs)
        if calls and takes_a_proof and source.text[goal.end - 1] == ";":
            margin, unit = source.indent_at(calls[-1].start), unit_for(self._target)
            hints = source.text[calls[-1].start : goal.start].rstrip()
            inside = re.sub(r"[\r\n](?=[^\r\n])", rf"\g<0>{unit}", source.newline + margin + hints)
            claim = source.text[goal.start : goal.end - 1]
            text = f"{claim} by {{{inside}{source.newline}{margin}}}"
            description = f"keeping a fact local to line {source.line_of(goal.start)}"
            yield Remedy(description, ((Span(calls[-1].start, goal.end), text),))

    def _splitting(self, statement: nodes.Statement) -> Iterator[Remedy]:
        if _is_assertion(statement):
            parts = [f"assert {show(part)};" for part in operands(statement.condition, "&&")]
            if parts[1:] and not (statement.label or statement.attributes or statement.proof):
                text = _separator(self._source, statement).join(parts)
                yield Remedy("", ((Span(statement.start, statement.end), text),))

    def _moving(self, block: Sequence[nodes.Statement], at: int) -> Iterator[Remedy]:
        """Drop a lemma call, or move it to the end of its block or into one branch of an `if`."""
        call, later, source = block[at], block[at + 1 :], self._source
        text, removal = source.text[call.start : call.end], _removal(source, call)
        what = f"the call of `{self._lemma(call)}` on line {source.line_of(call.start)}"
        yield Remedy(f"dropping {what}", (removal,))
        rest = [statement for statement in later if not self._lemma(statement)]
        homes = [(Span(s.end, s.end), _separator(source, s) + text) for s in later[-1:]]
        for choice in (statement for statement in rest[:1] if isinstance(statement, If)):
            branches = (b for b in (choice.then, choice.otherwise) if isinstance(b, Block))
            homes += (_at_start(self._target, branch, text) for branch in branches)
        for home in homes:
            yield Remedy(f"moving {what} to where it is needed", (removal, home))


def _is_assertion(statement: nodes.Statement) -> TypeGuard[Assertion]:
    return isinstance(statement, Assertion) and statement.keyword == "assert"


def _all_at_once(remedies: Sequence[Remedy], description: str) -> Iterator[Remedy]:
    chosen: list[Remedy] = []
    for remedy in reversed(remedies):  # of two that overlap, the later takes in more
        chosen += [remedy] if remedy.fits(chosen) else []
    if chosen:
        yield Remedy(description, tuple(edit for remedy in chosen for edit in remedy.edits))


def _separator(source: SourceFile, statement: nodes.Statement) -> str:
    """Return what goes between a statement and a new one: a line break, if it starts a line."""
    line = source.line_span(source.line_of(statement.start))
    before = source.text[line.start : statement.start]
    return " " if before.strip() else source.newline + before


def _at_start(target: Declaration, block: Block, text: str) -> Edit:
    """Insert a statement right after a block's brace, so that each comment keeps its statement."""
    source, place = target.source, Span(block.start + 1, block.start + 1)
    if source.line_of(block.start) == source.line_of(block.end - 1):
        return place, f" {text}" + " " * (not block.statements)
    return place, f"{source.newline}{source.indent_at(block.end - 1)}{unit_for(target)}{text}"


def _removal(source: SourceFile, statement: nodes.Statement) -> Edit:
    """Remove a statement, and its lines if nothing else stands on them."""
    own = Span(statement.start, statement.end)
    first, last = (source.line_span(source.line_of(at)) for at in (own.start, own.end - 1))
    lines = Span(first.start, last.end)
    return lines if source.slice(lines).strip() == source.slice(own) else own, ""
