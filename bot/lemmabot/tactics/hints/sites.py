"""Find the places in a written body where a hint can go, each with what has to be shown there."""

import re
from collections import ChainMap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from lemmabot.analysis.resolver import Local
from lemmabot.analysis.types import INT, syntax_of
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import Binary, Expression, Name, Node
from lemmabot.dafny.syntax.scopes import pattern_variables
from lemmabot.dafny.syntax.walk import children, walk
from lemmabot.gate.indentation import unit_for
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import Place
from lemmabot.tactics.hints.reader import Values
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus

_LARGEST_VALUE = 40
Claims = Sequence[Expression] | None
"""What has to hold at the end of a block, as it is written. None if more code follows it."""


@dataclass(frozen=True)
class Site:
    case: Case
    offset: int
    margin: str
    blamed: Span
    """Where Dafny reports it if the claims fail."""
    is_exit: bool = False
    """The claims are the target's postconditions."""
    brace: int | None = None
    """The offset after the `{` or `=>` of its block."""
    arm: str = ""
    """The `case` to write first, where a `match` lacks it."""


def sites_of(start: Case) -> list[Site]:
    """Return them in the order of the text. A function has one, at the start of its body."""
    target = start.words.target
    body, source = syntax_of(target).body, target.source
    if isinstance(body, statements.Block):
        reader = _Sites(start.words)
        return list(reader.in_block(body, start, reader.ensures))
    if body is None or target.body is None:
        return []
    inner = source.indent_at(target.span.start) + unit_for(target)
    margin = max(source.indent_at(body.start), inner, key=len)
    return [Site(start, body.start, margin, target.span, is_exit=True)]


def claims_in(words: Vocabulary) -> Iterator[tuple[Expression, Place]]:
    """Yield what the body asserts, and what its calls need."""
    inner = (site for site in sites_of(Case.of(words)) if not site.is_exit)
    return ((claim, Place()) for site in inner for claim in site.case.claims)


class _Sites:
    def __init__(self, words: Vocabulary) -> None:
        self._target, self._source = words.target, words.target.source
        self._referents = words.names.resolution(words.target, words.place).referents
        self._results = [each.name for each in words.types.signature(words.place).results]
        self._postconditions = Case.of(words).claims
        self.ensures: Sequence[Expression] = []
        """Stands for the postconditions, some of which may be inherited."""

    def _read(self, case: Case, expression: Expression) -> Expression:
        return case.words.reader(case.words.place, self._target).read(expression, case.values)

    def _showing(self, case: Case, claims: Sequence[Expression]) -> Case:
        if claims is self.ensures:
            return case.showing(*map(case.written_out, self._postconditions))
        return case.showing(*(self._read(case, claim) for claim in claims))

    def in_block(
        self, block: statements.Block, case: Case, claims: Claims, arm: Node | None = None
    ) -> Iterator[Site]:
        for step in block.statements:
            is_final = step is block.statements[-1] and _ends_every_path(step)
            yield from self._in_statement(step, case, claims if is_final else None)
            if is_final or getattr(step, "keyword", "") == "return":
                return
            case = self._after(step, case)
        if claims is not None:
            yield self._at_end(block, self._showing(case, claims), claims is self.ensures, arm)

    def _in_statement(self, step: Node, case: Case, claims: Claims) -> Iterator[Site]:
        match step:
            case statements.Block():
                yield from self.in_block(step, case, claims)
            case statements.If(guard, then, otherwise):
                inner = self._binding(case, guard)
                test = self._read(inner, getattr(guard, "condition", guard))
                test = nodes.TRUE if isinstance(guard, nodes.Wildcard) else test
                yield from self.in_block(then, inner.assuming(test), claims)
                other = (
                    case.assuming(terms.negate(test))
                    if inner is case and test != nodes.TRUE
                    else case
                )
                yield from self._in_statement(otherwise, other, claims) if otherwise else ()
            case statements.MatchStatement():
                yield from self._in_match(step, case, claims)
            case statements.While() | statements.For() if step.body:
                yield from self._in_loop(step, step.body, case)
            case statements.Forall(_, limit, clauses, body) if body:
                inner = self._binding(case, step)
                inner = inner.assuming(self._read(inner, limit or nodes.TRUE))
                stated = [part for clause in clauses for part in clause.expressions]
                found = self.in_block(body, inner, stated or None)
                yield from (_also_blamed(site, step) for site in found)
            case statements.Assertion(_, condition) if step.proof:
                found = self.in_block(step.proof, case, [condition])
                yield from (_also_blamed(site, step) for site in found)
            case statements.Command("return", values):
                results = [Name(name) for name in self._results]
                returned = self._showing(self._assigned(case, results, values), self.ensures)
                own = replace(returned, values={} if values else case.values)
                yield replace(self._before(step, own), is_exit=True)
            case _:
                yield self._before(step, case.showing(*self._needed_by(step, case)))

    def _needed_by(self, step: Node, case: Case) -> Iterator[Expression]:
        parts = (part for part in children(step) if isinstance(part, Expression))
        yield from (need for part in parts for need in case.defined(self._read(case, part)))
        match step:
            case statements.Assertion(_, condition):
                yield self._read(case, condition)
            case statements.Calc(default, steps):
                for one, other in pairwise(steps):
                    operator = getattr(one.operator or default, "text", "==")
                    yield self._read(case, Binary(operator, one.line, other.line))
            case statements.Declare(patterns, ":|", (condition,)):
                wanted = tuple(pattern_variables(patterns))
                yield self._read(case, nodes.Quantifier("exists", wanted, None, condition))

    def _in_match(
        self, step: statements.MatchStatement, case: Case, claims: Claims
    ) -> Iterator[Site]:
        subject = self._read(case, step.subject)
        covered: set[str] = set()
        declared = {c.part: c for c in case.words.constructors(case.words.type_of(subject))}
        for arm in step.cases:
            inner = case
            for pattern in getattr(arm.pattern, "options", [arm.pattern]):
                found = self._referents.get(pattern.start)
                names = [getattr(p, "name", "_") for p in getattr(pattern, "arguments", None) or ()]
                constructor = declared.get(found.part) if found else None
                covered |= {found.part} if found else {*declared}
                if constructor and pattern is arm.pattern:
                    inner = case.matching(subject, constructor, [name or "_" for name in names])
            yield from self.in_block(arm.body, inner, claims, arm)
        is_lemma = self._target.kind is DeclarationKind.LEMMA
        missing = (each for name, each in declared.items() if name not in covered)
        for constructor in missing if step.cases and is_lemma else ():
            text, inner = case.new_arm(subject, constructor)
            inner = inner.showing() if claims is None else self._showing(inner, claims)
            last = step.cases[-1]
            site = self._at_end(last.body, inner, claims is self.ensures, last)
            yield replace(site, arm=self._source.indent_at(last.start) + text, brace=None)

    def _in_loop(
        self, loop: statements.While | statements.For, body: statements.Block, case: Case
    ) -> Iterator[Site]:
        """Yield the sites before and in a loop. Hints for an iteration go at its start."""
        kept, blamed = _invariants(loop), Span(loop.start, body.start)
        inside, entry = self._forgetting(case, loop), case
        before: Values = {}
        after: Values = {}
        if isinstance(loop, statements.For):
            counter = Name(loop.variable.name)
            inside = inside.declaring({counter.name: Local(0, INT)})
            entry = _with(case, {counter.name: self._read(case, loop.first)})
            low, high, later = loop.first, loop.limit, {counter.name: plus(counter, 1)}
            if loop.direction == "to":
                after = later
            else:  # the counter has moved before the body starts
                low, high, before = high, low, later
            guard = terms.within(low, counter, high)
        else:
            guard = nodes.TRUE if isinstance(loop.guard, nodes.Wildcard) else loop.guard
        entry = case.showing(*(self._read(entry, each) for each in kept))
        yield replace(self._before(loop, entry), blamed=blamed)
        known = (self._read(_with(inside, before), each) for each in kept)
        inside = inside.assuming(*known, self._read(inside, guard))
        ended = _with(self._after_plain_assignments(body, inside), after)
        for first in body.statements[:1]:
            site = self._before(first, inside.showing(*(self._read(ended, each) for each in kept)))
            yield replace(site, blamed=blamed, brace=body.start + 1)
        yield from self.in_block(body, inside, None)

    def _after_plain_assignments(self, body: statements.Block, case: Case) -> Case:
        """Return the values at the end of a block, in terms of those at its start."""
        for step in body.statements:
            if isinstance(step, statements.Assign | statements.Declare) and step.operator == ":=":
                targets = step.targets if isinstance(step, statements.Assign) else step.patterns
                pairs = zip(targets, step.values, strict=False)
                named = ((t.name, v) for t, v in pairs if isinstance(t, Name | nodes.Variable))
                case = _with(case, {name: self._read(case, value) for name, value in named})
        return case

    def _after(self, step: Node, case: Case) -> Case:
        match step:
            case statements.Declare(patterns, operator, values):
                scope = ChainMap[str, Local]({}, case.words.formals)
                case.words.resolver().visit(step, scope)
                inner = case.declaring(scope.maps[0])
                if operator == ":|":
                    return inner.assuming(self._read(inner, values[0]))
                names = [Name(getattr(pattern, "name", "")) for pattern in patterns]
                return self._assigned(inner, names, values if operator == ":=" else ())
            case statements.Assign(targets, ":=", values):
                return self._assigned(case, targets, values)
            case statements.Assertion(_, condition):
                return case.assuming(self._read(case, condition))
            case statements.CallStatement(call) if applied := case.words.applied(
                self._read(case, call)
            ):
                return case.assuming(*case.words.clauses(applied, "ensures"))
            case statements.While(guard):
                case = self._forgetting(case, step)
                ended = [] if isinstance(guard, nodes.Wildcard) else [terms.negate(guard)]
                return case.assuming(*(self._read(case, e) for e in (*_invariants(step), *ended)))
            case statements.For(variable, _, _, limit):
                case = self._forgetting(case, step)
                last = _with(case, {variable.name: self._read(case, limit)})
                return case.assuming(*(self._read(last, each) for each in _invariants(step)))
        return self._forgetting(case, step)

    def _assigned(
        self, case: Case, targets: Sequence[Expression], values: Sequence[Expression]
    ) -> Case:
        names = [target.name for target in targets if isinstance(target, Name)]
        pairs = zip(targets, values, strict=True) if len(targets) == len(values) else ()
        new = {t.name: self._read(case, v) for t, v in pairs if isinstance(t, Name)}
        case = _without(case, names, is_heap_changed=len(names) < len(targets))
        known = {
            name: value
            for name, value in new.items()
            if name in case.words.formals and not terms.mentions(value, names)
            if _is_plain(case.words, value)
        }
        return _with(case, known)

    def _forgetting(self, case: Case, code: Node) -> Case:
        steps = (step for step in walk(code) if isinstance(step, statements.Assign))
        return self._assigned(case, [target for step in steps for target in step.targets], ())

    def _binding(self, case: Case, binder: Node) -> Case:
        return case.declaring(found) if (found := case.words.bound(binder)) else case

    def _before(self, step: Node, case: Case) -> Site:
        margin = self._source.indent_at(step.start)
        return Site(case, step.start, margin, Span(step.start, step.end))

    def _at_end(self, block: statements.Block, case: Case, is_exit: bool, arm: Node | None) -> Site:
        """Return the site after all the statements and comments of a block."""
        text, whole = self._source.text, arm or block
        outer = self._source.indent_at(whole.start)
        if arm:
            comments = re.compile(rf"([ \t]*//.*)?(\r?\n{outer}[ \t]+//.*)*").match(text, arm.end)
            end = len(text[: comments.end() if comments else arm.end].rstrip())
            brace = text.rindex("=>", arm.start, block.start if block.statements else arm.end) + 2
        else:
            end, brace = len(text[: block.end - 1].rstrip()), block.start + 1
        own = [self._source.indent_at(step.start) for step in block.statements[:1]]
        margin = own[0] if own and own != [outer] else outer + unit_for(self._target)
        return Site(case, end, margin, Span(whole.start, whole.end), is_exit, brace)


def _ends_every_path(step: Node) -> bool:
    if isinstance(step, statements.If):
        otherwise = step.otherwise
        return isinstance(otherwise, statements.Block) or bool(
            otherwise and _ends_every_path(otherwise)
        )
    return isinstance(step, statements.MatchStatement)


def _also_blamed(site: Site, step: Node) -> Site:
    """Blame the whole statement, where Dafny reports what its block fails to show."""
    return site if site.brace is None else replace(site, blamed=Span(step.start, step.end))


def _invariants(loop: statements.While | statements.For) -> list[Expression]:
    return [e for each in loop.clauses if each.keyword == "invariant" for e in each.expressions]


def _is_plain(words: Vocabulary, value: Expression) -> bool:
    """Return whether a value can be written again in a hint."""
    applied = words.applied(value)
    has_effect = isinstance(value, nodes.New | nodes.Wildcard) or (
        applied and not applied.symbol.declaration.kind.is_function
    )
    return not has_effect and is_speakable(value) and terms.size(value) <= _LARGEST_VALUE


def _with(case: Case, values: Values) -> Case:
    return replace(case, values={**case.values, **values})


def _without(case: Case, names: Collection[str], *, is_heap_changed: bool) -> Case:
    """Forget all that was known of these variables."""

    def holds_still(term: Expression) -> bool:
        reads = any(isinstance(part, nodes.Index | nodes.Member) for part in walk(term))
        return not (terms.mentions(term, names) or (is_heap_changed and reads))

    values = {n: value for n, value in case.values.items() if n not in names and holds_still(value)}
    return replace(case, values=values, premises=tuple(filter(holds_still, case.premises)))
