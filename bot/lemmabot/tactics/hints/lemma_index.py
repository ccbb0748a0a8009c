"""Every lemma that the target may call, by the terms that its conclusion speaks of."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import ValueType
from lemmabot.analysis.unfinished import UnfinishedReason, gap_of
from lemmabot.config import Config
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.iterables import by_key
from lemmabot.tactics.hints.habits import Habits
from lemmabot.tactics.hints.hint import Place
from lemmabot.tactics.hints.pool import UNKNOWN_MARK, head_of, placed_terms
from lemmabot.tactics.hints.reader import Values
from lemmabot.tactics.hints.spelling import is_speakable, unspeakable
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms

_LARGEST_PATTERN = 60
_COMPARISONS = ("==", "!=", "<", "<=", "in", "!in")


@dataclass(frozen=True)
class Pattern:
    term: Expression
    wildcards: frozenset[str]
    """The variables of the quantifiers around it."""


@dataclass(frozen=True, eq=False)
class Lemma:
    """Its parameters are renamed to unknowns, so that no name of the target is mistaken for one."""

    symbol: Symbol
    parameters: tuple[str, ...]
    unknowns: dict[str, ValueType]
    premises: tuple[Expression, ...]
    conclusions: tuple[Expression, ...]
    patterns: tuple[Pattern, ...]
    premise_patterns: tuple[Pattern, ...]
    is_bundle: bool
    """It concludes a predicate on numbers that gathers many general facts."""

    def applied(self, values: Values) -> Application:
        """Return its call, given a value for each unknown."""
        pairs = zip(self.parameters, self.unknowns, strict=True)
        return Application(self.symbol, {name: values[each] for name, each in pairs})

    @cached_property
    def is_generic(self) -> bool:
        return any(part.is_parameter for each in self.unknowns.values() for part in each.parts())

    @property
    def subject(self) -> Pattern | None:
        """The largest call in its conclusion."""
        return next((each for each in self.patterns if isinstance(each.term, Call)), None)

    @cached_property
    def subjects(self) -> list[Pattern]:
        """That call, and those that are a side of an equation."""
        equations = (e for e in self.conclusions if isinstance(e, Binary) and e.operator == "==")
        sides = [side for each in equations for side in (each.left, each.right)]
        calls = (each for each in self.patterns if isinstance(each.term, Call))
        return [each for each in calls if each is self.subject or each.term in sides]


class Implication(NamedTuple):
    """One thing that a lemma concludes, with all that it needs for that."""

    lemma: Lemma
    premises: tuple[Expression, ...]
    conclusion: Expression


def _implications(whole: Implication) -> Iterator[Implication]:
    yield whole
    if isinstance(both := whole.conclusion, Binary) and both.operator in ("==>", "<==>"):
        ways = [(both.left, both.right), (both.right, both.left)]
        for given, shown in ways[: 1 + (both.operator == "<==>")]:
            premises = (*whole.premises, *conjuncts(given))
            for part in conjuncts(shown):
                yield from _implications(Implication(whole.lemma, premises, part))


def unknown(parameter: str) -> Name:
    return unspeakable(parameter + UNKNOWN_MARK)


class LemmaIndex:
    def __init__(self, words: Vocabulary) -> None:
        self.words = words
        self.lemmas = [self._read(symbol) for symbol in self._in_sight()]
        self._by_head: dict[Hashable, list[Lemma]] = defaultdict(list)
        for lemma in self.lemmas:
            for head in dict.fromkeys(head_of(pattern.term) for pattern in lemma.patterns):
                self._by_head[head].append(lemma)
        self.is_usable = cache(self._is_usable)

    @cached_property
    def habits(self) -> Habits:
        return Habits(self.words.program, self.words.target)

    def about(self, heads: Iterable[Hashable]) -> list[Lemma]:
        return terms.unique(lemma for head in heads for lemma in self._by_head.get(head, ()))

    @cached_property
    def implications(self) -> Mapping[Hashable, Sequence[Implication]]:
        """By the heads of their conclusions."""
        wholes = (Implication(e, e.premises, part) for e in self.lemmas for part in e.conclusions)
        parts = (part for each in wholes for part in _implications(each))
        return by_key((head_of(each.conclusion), each) for each in parts)

    def _in_sight(self) -> Iterator[Symbol]:
        words = self.words
        for module in words.spelling.paths:
            for symbol in words.names.table.contents(module):
                lemma = symbol.declaration
                if lemma.kind is not DeclarationKind.LEMMA or symbol == words.place:
                    continue
                is_plain = not (
                    words.types.signature(symbol).results or "twostate" in lemma.modifiers
                )
                is_member = words.names.table.owner(symbol) is not None
                if is_plain and (is_member or is_speakable(words.spelling.of(symbol))):
                    yield symbol

    def _is_usable(self, symbol: Symbol) -> bool:
        """Return whether it has a proof, and one that does not rest on the target."""
        markers = Config().synthesis.markers
        if gap_of(symbol.declaration, markers) not in (None, UnfinishedReason.EMPTY):
            return False
        if symbol.module != self.words.place.module:
            return True
        return self.words.place not in analysis_of(self.words.program).dependencies.closure(
            [symbol], Edge.CALL
        )

    def _read(self, symbol: Symbol) -> Lemma:
        words, parameters = self.words, self.words.parameters(symbol)
        general = Application(symbol, {name: unknown(name) for name in parameters})
        premises, conclusions = (
            tuple(part for clause in words.clauses(general, keyword) for part in conjuncts(clause))
            for keyword in ("requires", "ensures")
        )
        # `ensures AllTheFacts(n)` says what it is about only in that predicate's body.
        bases = (words.types.base(each).name for each in parameters.values())
        called = (
            filter(None, map(words.applied, conclusions)) if set(bases) <= {"int", "nat"} else ()
        )
        bodies = (words.body(each) for each in called if not words.is_recursive(each.symbol))
        facts = [part for body in filter(None, bodies) for part in conjuncts(body)]
        is_bundle = any(isinstance(fact, nodes.Quantifier) for fact in facts)
        return Lemma(
            symbol,
            tuple(parameters),
            {unknown(name).name: written for name, written in parameters.items()},
            premises,
            conclusions,
            self._patterns(facts)[::-1] if is_bundle else self._patterns([*conclusions, *facts]),
            self._patterns(premises),
            is_bundle,
        )

    def _patterns(self, formulas: Iterable[Expression]) -> tuple[Pattern, ...]:
        found = (
            Pattern(term, frozenset(each.name for each in place.binders))
            for formula in formulas
            for term, place in placed_terms(formula, Place())
            if self._is_telling(term) and terms.size(term) <= _LARGEST_PATTERN
        )
        return tuple(sorted(terms.unique(found), key=lambda each: -terms.size(each.term)))

    def _is_telling(self, term: Expression) -> bool:
        """Return whether the solver could need a lemma about such a term."""
        match term:
            case Call(callee):
                return callee not in self.words.spelling.constructors
            case Binary("*" | "/" | "%"):
                return True
            case Binary(operator, left, right) if operator in _COMPARISONS:
                return not all(isinstance(side, Name | nodes.Literal) for side in (left, right))
            case nodes.Cardinality(operand):
                return isinstance(operand, nodes.SetComprehension)
        return isinstance(term, nodes.Builtin)
