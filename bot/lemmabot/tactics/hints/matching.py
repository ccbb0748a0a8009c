"""Find arguments for which a lemma speaks of the terms of a proof, and rank those calls."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice, product
from math import sqrt

from lemmabot.analysis.types import UNKNOWN, ValueType
from lemmabot.cancellation import checkpoint
from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name, Node, Quantifier, Variable
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import children, conjuncts, field_names, walk
from lemmabot.tactics.hints.hint import Hint, Place
from lemmabot.tactics.hints.lemma_index import Lemma, LemmaIndex, Pattern, unknown
from lemmabot.tactics.hints.pool import Found, Pool, head_of
from lemmabot.tactics.hints.reader import THIS, Values
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import constant_value

_MOST_USES = 60
_MOST_SEEDS = 12
_MOST_PATTERNS = 24
_MOST_TERMS_OF_A_HEAD = 40
_MOST_OF_A_LEMMA = 6
_SYMMETRIC = ("==", "!=", "<==>")


@dataclass(frozen=True, eq=False)
class Use:
    """A lemma with its arguments."""

    lemma: Lemma
    hint: Hint
    score: float
    conclusions: tuple[Expression, ...]


def match(pattern: Node, term: Node, variables: Set[str], values: Values) -> Values | None:
    """Return the values, extended so that the pattern becomes the term."""
    if isinstance(pattern, Name) and pattern.name in variables and isinstance(term, Expression):
        known = values.get(pattern.name)
        return (
            {**values, pattern.name: term} if known is None else values if known == term else None
        )
    if type(pattern) is not type(term) or _labels(pattern) != _labels(term):
        return None
    parts = list(children(term))
    orders = [parts, parts[::-1]] if getattr(term, "operator", "") in _SYMMETRIC else [parts]
    for order in orders:
        found: Values | None = values
        for pair in zip(children(pattern), order, strict=True):
            if found is not None:
                found = match(*pair, variables, found)
        if found is not None:
            return found
    return None


def _labels(node: Node) -> list[object]:
    """All of a node but its children."""
    values = (getattr(node, name) for name in field_names(node))
    return [
        len(v)
        if isinstance(v, tuple) and v and isinstance(v[0], Node)
        else isinstance(v, Node) or v
        for v in values
    ]


def preconditions(words: Vocabulary, applied: Application) -> tuple[Expression, ...]:
    """Return what a call needs, with the bounds of its `nat` parameters first."""
    naturals = [
        Binary("<=", terms.ZERO, value)
        for name, written in words.parameters(applied.symbol).items()
        if written.name == "nat" and not terms.is_length(value := applied.values[name])
        if words.type_of(value).name != "nat" or isinstance(value, Binary)
    ]
    stated = (part for clause in words.clauses(applied, "requires") for part in conjuncts(clause))
    return tuple(
        each for each in (*naturals, *stated) if is_speakable(each) and not _is_evident(each)
    )


def _is_evident(condition: Expression) -> bool:
    match condition:
        case Binary("<=" | "==", left, right) if left == right:
            return True
        case Binary("<=", terms.ZERO, right):
            return terms.is_length(right) or (constant_value(right) or 0) > 0
    return False


def best_uses(index: LemmaIndex, pool: Pool, given: Place) -> list[Use]:
    """`given` holds the variables in scope beside the parameters, and all that is known."""
    matcher = _Matcher(pool, frozenset(given.guards), given.binders)
    uses = [use for lemma in index.about(pool.by_head) for use in matcher.uses(lemma)]
    ranked = sorted(uses, key=lambda use: -use.score)
    ranked = [use for rank, use in enumerate(ranked) if rank < _MOST_USES or use.lemma.is_bundle]
    return [use for use in ranked if index.is_usable(use.lemma.symbol)]


class _Matcher:
    def __init__(self, pool: Pool, known: frozenset[Expression], given: Sequence[Variable]) -> None:
        self._given = given
        self._pool, self._words, self._known = pool, pool.words, known

    def uses(self, lemma: Lemma) -> list[Use]:
        checkpoint()
        patterns = lemma.patterns[:_MOST_PATTERNS]
        seeds = (seed for pattern in patterns for seed in self._matches(lemma, pattern, {}))
        found: dict[Expression, Use] = {}
        for values, term in islice(seeds, _MOST_SEEDS):
            rest = [*patterns, *lemma.premise_patterns[:_MOST_PATTERNS]]
            for full, place, guesses in islice(self._completed(lemma, rest, values, term.place), 4):
                if use := self._use(lemma, full, place, guesses):
                    found.setdefault(use.hint.term, use)
        ranked = sorted(found.values(), key=lambda use: -use.score)
        general = [use for use in ranked if self._is_general(use)]
        kept = [use for use in ranked if use not in general[1:]][:_MOST_OF_A_LEMMA]
        # Another lemma is likelier to be what is missing than another call of this one.
        return [replace(use, score=use.score - 0.4 * rank) for rank, use in enumerate(kept)]

    def _is_general(self, use: Use) -> bool:
        return any(each not in self._given for each in use.hint.place.around(use.hint.term).binders)

    def _matches(
        self, lemma: Lemma, pattern: Pattern, values: Values
    ) -> Iterator[tuple[Values, Found]]:
        variables = lemma.unknowns.keys() | pattern.wildcards
        for found in self._pool.by_head.get(head_of(pattern.term), ())[:_MOST_TERMS_OF_A_HEAD]:
            if (more := match(pattern.term, found.term, variables, values)) is None:
                continue
            fresh = {n: v for n, v in more.items() if n in lemma.unknowns and n not in values}
            if all(self._fits(lemma.unknowns[n], v, found.place) for n, v in fresh.items()):
                yield {**values, **fresh}, found

    def _completed(
        self, lemma: Lemma, patterns: Sequence[Pattern], values: Values, place: Place
    ) -> Iterator[tuple[Values, Place, int]]:
        """Yield values for all parameters, with how many of them are mere guesses."""
        missing = [name for name in lemma.unknowns if name not in values]
        if not missing:
            yield values, place, 0
            return
        for at, pattern in enumerate(patterns):
            if terms.mentions(pattern.term, missing):
                matches = self._matches(lemma, pattern, values)
                # The same term in two roles is seldom what a lemma is for.
                ways = sorted(islice(matches, 6), key=lambda way: -len(set(way[0].values())))[:2]
                for more, found in ways:
                    rest, where = patterns[at + 1 :], place.joined(found.place)
                    yield from islice(self._completed(lemma, rest, more, where), 2)
                if ways:
                    return
        for premise in lemma.premises:  # `requires next == Step(model)` defines `next`
            for name, value in _definitions(premise):
                if name in missing and not terms.mentions(value, missing):
                    defined = {**values, name: substitute(value, values)}
                    yield from self._completed(lemma, (), defined, place)
                    return
        choices = (self._guesses(name, lemma.unknowns[name], place) for name in missing)
        for row in islice(product(*choices), 3):
            yield {**values, **dict(zip(missing, row, strict=True))}, place, len(missing)

    def _guesses(self, name: str, wanted: ValueType, place: Place) -> list[Expression]:
        own = [*self._words.itself.values, *(each.name for each in self._given)]
        fitting = (each for each in own if self._fits(wanted, Name(each), place))
        namesakes_first = sorted(fitting, key=lambda each: unknown(each).name != name)
        return [Name(each) for each in namesakes_first]

    def _fits(self, wanted: ValueType, value: Expression, place: Place) -> bool:
        return is_speakable(value) and self._agree(
            wanted, self._words.type_of(value, place.binders)
        )

    def _agree(self, wanted: ValueType, given: ValueType) -> bool:
        wanted, given = map(self._words.types.base, (wanted, given))
        if UNKNOWN in (wanted, given) or wanted.is_parameter:
            return True
        names = {each.name.replace("nat", "int") for each in (wanted, given)}
        is_same = wanted.symbol == given.symbol and (wanted.symbol or len(names) == 1)
        return bool(is_same) and all(map(self._agree, wanted.arguments, given.arguments))

    def _use(self, lemma: Lemma, values: Values, place: Place, guesses: int) -> Use | None:
        words = self._words
        names = words.parameters(lemma.symbol)
        applied = Application(lemma.symbol, {name: values[unknown(name).name] for name in names})
        call = words.call(applied)
        conclusions = tuple(substitute(each, values) for each in lemma.conclusions)
        if not is_speakable(call) or self._known.issuperset(conclusions):
            return None
        if THIS.name in terms.names_in(call) and THIS.name not in words.itself.values:
            return None
        premises = [substitute(each, values) for each in lemma.premises]
        if any(map(self._is_absurd, premises)):
            return None
        repeats = len(values) - len(set(values.values()))
        score = self._relevance(lemma, values) - 0.5 * (guesses + repeats)
        score -= 0.5 * len([each for each in place.around(call).binders if each not in self._given])
        score += 3 * any(each in self._pool.goals for each in conclusions)
        score += sum(self._likelihood(premise, place) for premise in premises)
        hint = Hint("", call, place, preconditions(words, applied))
        return Use(lemma, hint, score, conclusions)

    def _is_absurd(self, premise: Expression) -> bool:
        is_strict = isinstance(premise, Binary) and premise.operator in ("!=", "<")
        is_reflexive = is_strict and len(set(children(premise))) == 1
        return is_reflexive or terms.negate(premise) in self._known

    def _likelihood(self, premise: Expression, place: Place) -> float:
        """A precondition about terms that the proof has never met is seldom met."""
        if premise in self._known or premise in place.guards:
            return 0.25
        if isinstance(premise, Quantifier):
            return -0.3
        calls = (part for part in walk(premise) if self._words.applied(part))
        strangers = sum(call not in self._pool.found for call in calls)
        return -0.6 * min(strangers, 2) - (0.05 if premise in self._pool.found else 0.25)

    def _relevance(self, lemma: Lemma, values: Values) -> float:
        """Weigh the terms that the conclusion shares with the proof against those it brings in."""
        shared: dict[Expression, float] = {}
        strangers, is_off_topic = 0, False
        subject = next((each for each in lemma.patterns if isinstance(each.term, Call)), None)
        for pattern in lemma.patterns[:_MOST_PATTERNS]:
            found = next((found for _, found in self._matches(lemma, pattern, values)), None)
            if found is None:
                strangers += 1
                is_off_topic |= pattern is subject and not lemma.is_bundle
                continue
            worth = (
                found.weight**2 * sqrt(terms.size(pattern.term)) * (0.6 if pattern.wildcards else 1)
            )
            is_claim = pattern.term in lemma.conclusions and found.term not in self._known
            shared[found.term] = max(shared.get(found.term, 0), worth * (1.5 if is_claim else 1))
        best = sorted(
            (worth * (0.4 if is_off_topic else 1) for worth in shared.values()), reverse=True
        )
        return sum(worth * 0.7**rank for rank, worth in enumerate(best)) - 0.25 * min(strangers, 4)


def _definitions(premise: Expression) -> Iterator[tuple[str, Expression]]:
    if isinstance(premise, Binary) and premise.operator == "==":
        for side, other in ((premise.left, premise.right), (premise.right, premise.left)):
            if isinstance(side, Name):
                yield side.name, other
