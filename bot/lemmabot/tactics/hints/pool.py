"""Collect the terms that a proof will meet: the goal's, the premises', and their definitions'."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from lemmabot.analysis.symbols import Symbol
from lemmabot.cancellation import checkpoint
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Member, Node, Variable
from lemmabot.dafny.syntax.walk import children, conjuncts, last_name, walk
from lemmabot.tactics.hints.hint import Place
from lemmabot.tactics.hints.reader import LARGEST_TERM
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms

GOAL, PREMISE = 1.0, 0.7
UNKNOWN_MARK = "!"
"""Ends the name of a lemma's parameter. A call of one can match a call of any variable."""

_FADING = 0.75
_LEAST_WEIGHT = 0.28
_MOST_UNFOLDINGS = 60
_MOST_TERMS = 1500
_MOST_BRANCHES = 40
_MOST_REWRITTEN = 12
_SHORT_GUARD = 14


@dataclass(frozen=True)
class Found:
    term: Expression
    place: Place
    weight: float
    """1 in the goal itself, and less with every definition that lies between."""
    inside: Symbol | None = None
    """The recursive function whose body it comes from."""


def head_of(term: Node) -> Hashable:
    """Return what two terms must share in order to match."""
    if isinstance(term, Call):
        name = last_name(term.callee).rpartition("?")[2]
        return "" if name.endswith(UNKNOWN_MARK) else name, len(term.arguments)
    return type(term).__name__, getattr(term, "operator", getattr(term, "name", ""))


def placed_terms(node: Node, place: Place) -> Iterator[tuple[Expression, Place]]:
    """Yield every part of a formula with its place, outermost first."""
    if isinstance(node, nodes.AttributeNode | nodes.Type | nodes.Variable):
        return
    if isinstance(node, Expression) and not isinstance(node, nodes.Literal):
        yield node, place
    match node:
        case nodes.Conditional(condition, then, otherwise):
            parts = [(condition, place), (then, place.assuming(condition))]
            parts.append((otherwise, place.assuming(terms.negate(condition))))
        case Binary("==>", left, right):
            parts = [(left, place), (right, place.assuming(left))]
        case Binary("&&" | "||" as operator, left, right):
            tests = conjuncts(left if operator == "&&" else terms.negate(left))
            parts = [(left, place), (right, place.assuming(*filter(_may_guard, tests)))]
        case nodes.Chain() if len(links := conjuncts(node)) > 1:
            parts = [(link, place) for link in links]
        case Call(callee, arguments):
            receivers = [callee.receiver] if isinstance(callee, Member) else []
            receivers += [callee] if isinstance(callee, Call) else []
            parts = [(part, place) for part in (*receivers, *arguments)]
        case _:
            limit, variables = getattr(node, "range", None), getattr(node, "variables", ())
            inner = place.binding(variables, limit) if variables else place
            parts = [
                (child, place.binding(variables, None) if child is limit else inner)
                for child in children(node)
                if isinstance(child, Expression)
            ]
    for part, where in parts:
        yield from placed_terms(part, where)


def _may_guard(test: Expression) -> bool:
    """Return whether a test is short and plain enough to guard what follows it."""
    is_plain = not any(isinstance(part, Call | nodes.Quantifier) for part in walk(test))
    return is_plain and terms.size(test) <= _SHORT_GUARD


class Pool:
    def __init__(self, words: Vocabulary) -> None:
        self.words = words
        self.found: dict[Expression, Found] = {}
        self.by_head: dict[Hashable, list[Found]] = defaultdict(list)
        self.opaque: dict[Symbol, Expression] = {}
        self.goals: set[Expression] = set()
        self.is_quantified = False
        self._waiting: deque[Found] = deque()
        self._unfoldings = 0

    def add(self, formula: Expression, place: Place, weight: float) -> None:
        self.goals.update(conjuncts(formula) if weight > PREMISE else ())
        self._note(Found(formula, place, weight))

    def add_rewritten(self, equation: Expression, place: Place) -> None:
        """Add the terms around one side of an equation again, with the other side in its place."""
        if not (isinstance(equation, Binary) and equation.operator == "=="):
            return
        new, old = sorted(
            (equation.left, equation.right), key=lambda side: (side in self.found, terms.size(side))
        )
        calls = (
            e for e in self.found.values() if isinstance(e.term, Call) or terms.is_nonlinear(e.term)
        )
        around = [each for each in calls if terms.contains(each.term, old) and each.term != old]
        for each in around[:_MOST_REWRITTEN]:
            term = terms.replace_terms(each.term, {old: new})
            self._note(replace(each, term=term, place=each.place.joined(place)))

    def unfold(self) -> None:
        """Follow the definitions of all that was added, nearest first."""
        limit = self._unfoldings + _MOST_UNFOLDINGS
        while self._waiting and self._unfoldings < limit:
            checkpoint()
            self._unfold(self._waiting.popleft())
        self._waiting.clear()

    def _note(self, whole: Found) -> None:
        for term, place in islice(placed_terms(whole.term, whole.place), _MOST_TERMS):
            self.is_quantified |= isinstance(term, nodes.Quantifier)
            is_logic = getattr(term, "operator", "") in ("&&", "||", "==>", "<==>")
            if is_logic or isinstance(term, nodes.Conditional | nodes.Quantifier):
                continue
            if terms.size(term) > LARGEST_TERM:
                continue
            if known := self.found.get(term):
                self._widen(known, place)
            elif len(self.found) < _MOST_TERMS:
                self.found[term] = found = replace(whole, term=term, place=place)
                self.by_head[head_of(term)].append(found)
                if terms.is_nonlinear(term):
                    self._waiting.append(found)
                elif isinstance(term, Call):
                    self._waiting.append(found)
                    if getattr(term.callee, "name", "") in self.words.formals:
                        self.by_head["", len(term.arguments)].append(found)

    def _widen(self, known: Found, place: Place) -> None:
        """Keep only the guards that two places of one term share."""
        shared = tuple(guard for guard in known.place.guards if guard in place.guards)
        if shared != known.place.guards and known.place.binders == place.binders:
            wider = replace(known, place=replace(place, guards=shared))
            alike = self.by_head[head_of(known.term)]
            self.found[known.term] = alike[alike.index(known)] = wider

    def _unfold(self, found: Found) -> None:
        match found.term:
            case _ if found.weight * _FADING < _LEAST_WEIGHT:
                pass
            case Call() as call:
                self._unfold_call(call, found)
            case Binary(_, left, right) as operation:
                for value in islice(self._values(left, found), _MOST_BRANCHES):
                    self._note(replace(value, term=replace(operation, left=value.term)))
                for value in islice(self._values(right, found), _MOST_BRANCHES):
                    self._note(replace(value, term=replace(operation, right=value.term)))

    def _unfold_call(self, call: Call, found: Found) -> None:
        weight = found.weight * _FADING
        if body := self._body(call, found):
            self._note(
                replace(body, weight=weight * (_FADING if body.inside != found.inside else 1))
            )
        applied = self.words.applied(call)
        for promise in (
            self.words.clauses(applied, "ensures") if applied and not found.inside else ()
        ):
            self._note(
                Found(promise, found.place, weight * _FADING, applied.symbol if applied else None)
            )
        for position, argument in enumerate(call.arguments):
            for value in islice(self._values(argument, found), _MOST_BRANCHES):
                before, after = call.arguments[:position], call.arguments[position + 1 :]
                self._note(replace(value, term=Call(call.callee, (*before, value.term, *after))))
        if applied and applied.symbol.declaration.is_extreme and call in self.goals:
            depth = Variable(self.words.fresh("k", "depth"), nodes.NamedType("nat"))
            prefix = replace(call, callee=nodes.PrefixName(call.callee, nodes.Name(depth.name)))
            self._note(replace(found, term=prefix, place=Place((depth,), found.place.guards)))

    def _values(self, term: Expression, around: Found) -> Iterator[Found]:
        """Yield what a term comes to on each of its branches, or those of its definition."""
        if isinstance(term, Member):
            for whole in self._values(term.receiver, around):
                read = Member(whole.term, term.name)
                if (field := self.words.written_out(read, {})) != read:
                    yield replace(whole, term=field)
        elif isinstance(term, nodes.Conditional):
            yield from (replace(around, term=v, place=p) for v, p in branches(term, around.place))
        elif body := self._body(term, around):
            weight = around.weight * _FADING * (_FADING if body.inside else 1)
            for value, place in branches(body.term, body.place):
                yield Found(value, place, weight, body.inside)

    def _body(self, term: Expression, around: Found) -> Found | None:
        applied = self.words.applied(term)
        if applied is None or not isinstance(term, Call):
            return None
        symbol, inside = applied.symbol, around.inside
        if self.words.program.is_opaque(symbol.declaration):
            self.opaque.setdefault(symbol, term.callee)
        if self.words.is_recursive(symbol):
            if inside:
                return None
            inside = symbol
        self._unfoldings += 1
        body = self.words.body(applied)
        return replace(around, term=body, inside=inside) if body else None


def branches(value: Expression, place: Place) -> Iterator[tuple[Expression, Place]]:
    if isinstance(value, nodes.Conditional):
        yield from branches(value.then, place.assuming(value.condition))
        yield from branches(value.otherwise, place.assuming(terms.negate(value.condition)))
    elif is_speakable(value):
        yield value, place
