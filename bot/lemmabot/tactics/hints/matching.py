"""Find arguments for which a lemma speaks of the terms of a proof, and rank those calls."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, product
from math import sqrt

from lemmabot.analysis.types import ValueType, instantiate
from lemmabot.cancellation import checkpoint
from lemmabot.dafny.syntax.nodes import Binary, Expression, Member, Name, Node, Quantifier, Variable
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import children, conjuncts, field_names, walk
from lemmabot.iterables import by_key
from lemmabot.memo import cached_on_argument
from lemmabot.tactics.hints.hint import ANYWHERE, Hint, Place
from lemmabot.tactics.hints.lemma_index import Lemma, LemmaIndex, Pattern, unknown
from lemmabot.tactics.hints.pool import Found, Pool, head_of
from lemmabot.tactics.hints.reader import THIS, Values
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import constant_value

_MOST_USES = 100
_MOST_SEEDS = 12
_MOST_PATTERNS = 24
_MOST_TERMS_OF_A_HEAD = 40
_MOST_OF_A_LEMMA = 6
_SYMMETRIC = ("==", "!=", "<==>")


@dataclass(frozen=True, eq=False)
class Use:
    """A lemma with its arguments."""

    lemma: Lemma
    applied: Application
    hint: Hint
    score: float
    conclusions: tuple[Expression, ...]

    def add_to(self, pool: Pool, weight: float) -> None:
        """Bring the terms of its preconditions and conclusions into sight."""
        for formula in (*self.hint.needs, *self.conclusions):
            pool.add(formula, self.hint.place, weight)


def match(pattern: Node, term: Node, variables: Set[str], values: Values) -> Values | None:
    """Return the values, extended so that the pattern becomes the term."""
    if isinstance(pattern, Name) and pattern.name in variables and isinstance(term, Expression):
        known = values.get(pattern.name)
        return (
            {**values, pattern.name: term} if known is None else values if known == term else None
        )
    if not are_alike(pattern, term):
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


def are_alike(one: Node, other: Node) -> bool:
    """Return whether two nodes differ at most in their children."""
    return type(one) is type(other) and _labels(one) == _labels(other)


@cached_on_argument
def _labels(node: Node) -> list[object]:
    """Return all of a node but its children."""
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


def best_uses(index: LemmaIndex, pool: Pool, given: Place, *, exact: bool = False) -> list[Use]:
    """Return the likeliest calls, best first. The guards of `given` are known to hold.

    With `exact`, a lemma's subject has to be among the terms, and no lesser part of it will do.
    """
    matcher = _Matcher(pool, given.guards)
    uses = [use for lemma in index.about(pool.by_head) for use in matcher.uses(lemma, exact=exact)]
    ranked = sorted(uses, key=lambda use: -use.score)
    ranked = [use for rank, use in enumerate(ranked) if rank < _MOST_USES or use.lemma.is_bundle]
    return [
        replace(use, hint=replace(use.hint, needs=preconditions(pool.words, use.applied)))
        for use in ranked
        if index.is_usable(use.lemma.symbol)
    ]


class _Matcher:
    def __init__(self, pool: Pool, given: Sequence[Expression]) -> None:
        self._pool, self._words, self._known = pool, pool.words, frozenset(given)
        self._all_matches, self._fits = cache(self._find_matches), cache(self._can_be)
        self._aliases = dict(filter(None, map(_alias, given)))
        self._namesakes = {unknown(name).name: Name(name) for name in pool.words.formals}

    def uses(self, lemma: Lemma, *, exact: bool) -> list[Use]:
        checkpoint()
        patterns = lemma.patterns[:_MOST_PATTERNS]
        starts = [each for each in patterns if each in lemma.subjects or not exact]
        seeds = (seed for pattern in starts for seed in self._matches(lemma, pattern, {}))
        found: dict[frozenset[tuple[str, Expression]], Use | None] = {}
        for values, term in islice(seeds, _MOST_SEEDS):
            rest = [*patterns, *lemma.premise_patterns[:_MOST_PATTERNS]]
            ways = [*islice(self._completed(lemma, rest, values, term.place), 4)]
            if self._namesakes.keys() >= (missing := lemma.unknowns.keys() - values.keys()):
                named = {name: self._namesakes[name] for name in missing}
                ways.append(({**values, **named}, term.place, sorted(missing)))
            for full, place, guesses in ways:
                if (key := frozenset(full.items())) not in found:
                    found[key] = self._use(lemma, full, place, guesses)
        ranked = sorted(filter(None, found.values()), key=lambda use: -use.score)
        ranked = [alike[0] for alike in by_key((use.hint.term, use) for use in ranked).values()]
        general = [use for use in ranked if not use.hint.is_ground]
        kept = [use for use in ranked if use not in general[1:]][:_MOST_OF_A_LEMMA]
        # Another lemma is likelier to be what is missing than another call of this one.
        return [replace(use, score=use.score - 0.4 * rank) for rank, use in enumerate(kept)]

    def _matches(
        self, lemma: Lemma, pattern: Pattern, values: Values
    ) -> Iterator[tuple[Values, Found]]:
        for more, found in self._all_matches(lemma, pattern):
            if all(values.get(name, value) == value for name, value in more.items()):
                yield {**values, **more}, found

    def _find_matches(self, lemma: Lemma, pattern: Pattern) -> list[tuple[Values, Found]]:
        """Return each way to make a pattern one of the terms. An equation has two."""
        variables, ways = lemma.unknowns.keys() | pattern.wildcards, [pattern.term]
        if isinstance(whole := pattern.term, Binary) and whole.operator in _SYMMETRIC:
            ways.append(replace(whole, left=whole.right, right=whole.left))
        alike = self._pool.by_head.get(head_of(pattern.term), ())[:_MOST_TERMS_OF_A_HEAD]
        matches: list[tuple[Values, Found]] = []
        for found, way in product(alike, ways):
            if (more := match(way, found.term, variables, {})) is not None:
                own = {name: value for name, value in more.items() if name in lemma.unknowns}
                binders = found.place.binders
                wanted = ((instantiate(lemma.unknowns[n], {}), v) for n, v in own.items())
                fits = all(self._fits(type_, value, binders) for type_, value in wanted)
                matches += [(own, found)] if fits and (own, found) not in matches[-1:] else []
        return matches

    def _completed(
        self, lemma: Lemma, patterns: Sequence[Pattern], values: Values, place: Place
    ) -> Iterator[tuple[Values, Place, Sequence[str]]]:
        """Yield values for all parameters, with the names of those that are mere guesses."""
        missing = [name for name in lemma.unknowns if name not in values]
        if not missing:
            yield values, place, ()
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
        wanted = self._types(lemma, values, place)
        choices = (self._guesses(name, wanted[name], place) for name in missing)
        for row in islice(product(*choices), 3):
            yield {**values, **dict(zip(missing, row, strict=True))}, place, missing

    def _types(self, lemma: Lemma, values: Values, place: Place) -> Mapping[str, ValueType]:
        if not lemma.is_generic:
            return lemma.unknowns
        return self._words.instantiated(lemma.unknowns, values, place.binders)

    def _guesses(self, name: str, wanted: ValueType, place: Place) -> list[Expression]:
        own = terms.unique([*self._words.itself.values, *self._words.formals])
        fitting = (each for each in own if self._fits(wanted, Name(each), place.binders))
        namesakes_first = sorted(fitting, key=lambda each: unknown(each).name != name)
        return [Name(each) for each in namesakes_first]

    def _can_be(self, wanted: ValueType, value: Expression, binders: tuple[Variable, ...]) -> bool:
        return is_speakable(value) and self._words.fits(value, wanted, binders)

    def _use(
        self, lemma: Lemma, values: Values, place: Place, guesses: Sequence[str]
    ) -> Use | None:
        words, wanted = self._words, self._types(lemma, values, place)
        if not all(self._fits(wanted[name], each, place.binders) for name, each in values.items()):
            return None
        applied = lemma.applied(
            {name: terms.replace_terms(each, self._aliases) for name, each in values.items()}
        )
        call = words.call(applied)
        conclusions = tuple(substitute(each, values) for each in lemma.conclusions)
        if not is_speakable(call) or self._known.issuperset(conclusions):
            return None
        if THIS.name in free_variables(call) and THIS.name not in words.itself.values:
            return None
        premises = [substitute(each, values) for each in lemma.premises]
        if any(each in conclusions or self._is_absurd(each) for each in premises):
            return None
        score = self._relevance(lemma, values) - self._doubts(lemma, values, place, guesses)
        score -= 0.5 * len(place.around(call).binders)
        score += 3 * any(each in self._pool.goals for each in conclusions)
        score += sum(self._likelihood(premise, place) for premise in premises)
        # Variables are well-formed anywhere, and the lemma may help in other branches too.
        is_free = not place.binders and all(isinstance(e, Name) for e in applied.values.values())
        hint = Hint("", call, ANYWHERE if is_free else place)
        return Use(lemma, applied, hint, score, conclusions)

    def _doubts(self, lemma: Lemma, values: Values, place: Place, guesses: Sequence[str]) -> float:
        """Score the arguments that are guessed, repeated, or of a type with another name."""
        repeats = len(values) - len(set(values.values()))
        blind = [name for name in guesses if values[name] != self._namesakes.get(name)]
        about = (premise for premise in lemma.premises if terms.mentions(premise, blind))
        unlikely = sum(substitute(premise, values) not in self._known for premise in about)
        wanted = self._types(lemma, values, place)
        given = {name: self._words.type_of(value, place.binders) for name, value in values.items()}
        mixed_up = sum(_are_other_synonyms(wanted[name], each) for name, each in given.items())
        return 0.5 * (len(guesses) + repeats) + unlikely + mixed_up

    def _is_absurd(self, premise: Expression) -> bool:
        is_strict = isinstance(premise, Binary) and premise.operator in ("!=", "<")
        is_reflexive = is_strict and len(set(children(premise))) == 1
        return is_reflexive or terms.negate(premise) in self._known

    def _likelihood(self, premise: Expression, place: Place) -> float:
        """Score a precondition. One about terms that the proof has never met is seldom true."""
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
        strangers: list[Pattern] = []
        for pattern in lemma.patterns[:_MOST_PATTERNS]:
            found = next((found for _, found in self._matches(lemma, pattern, values)), None)
            if found is None:
                strangers.append(pattern)
                continue
            worth = (
                found.weight**2 * sqrt(terms.size(pattern.term)) * (0.6 if pattern.wildcards else 1)
            )
            is_claim = pattern.term in lemma.conclusions and found.term not in self._known
            shared[found.term] = max(shared.get(found.term, 0), worth * (1.5 if is_claim else 1))
        is_off_topic = lemma.subjects and all(each in strangers for each in lemma.subjects)
        factor = 0.4 if is_off_topic and not lemma.is_bundle else 1
        best = enumerate(sorted(shared.values(), reverse=True))
        return factor * sum(w * 0.7**rank for rank, w in best) - 0.25 * min(len(strangers), 4)


def _are_other_synonyms(wanted: ValueType, given: ValueType) -> bool:
    """Return whether they are a `ListId` and a `TaskId`, say, which only Dafny would mix up."""
    is_synonym = all(each.symbol and each.symbol.kind == "type" for each in (wanted, given))
    return is_synonym and wanted.name.rpartition(".")[2] != given.name.rpartition(".")[2]


def _alias(known: Expression) -> tuple[Expression, Expression] | None:
    """Return a term with the variable or field that an equation gives as its other name."""
    if isinstance(known, Binary) and known.operator == "==":
        short, long = sorted((known.left, known.right), key=terms.size)
        if isinstance(short, Name | Member) and not isinstance(long, Name | Member):
            return (long, short) if is_speakable(short) else None
    return None


def _definitions(premise: Expression) -> Iterator[tuple[str, Expression]]:
    if isinstance(premise, Binary) and premise.operator == "==":
        for side, other in ((premise.left, premise.right), (premise.right, premise.left)):
            if isinstance(side, Name):
                yield side.name, other
