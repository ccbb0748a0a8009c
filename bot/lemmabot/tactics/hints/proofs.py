"""Put hints together into proofs to try, the short and likely ones first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Call, Expression, Name
from lemmabot.dafny.syntax.walk import conjuncts, operands, walk
from lemmabot.tactics.emit.plan import Line
from lemmabot.tactics.emit.render import INDENT, indented
from lemmabot.tactics.hints import sequences
from lemmabot.tactics.hints.borrowing import borrowed_proofs
from lemmabot.tactics.hints.hint import Hint, Place, forall_header, written
from lemmabot.tactics.hints.lemma_index import LemmaIndex, lemma_index
from lemmabot.tactics.hints.matching import Use, best_uses
from lemmabot.tactics.hints.pool import GOAL, PREMISE, Pool
from lemmabot.tactics.hints.principles import by_principle
from lemmabot.tactics.hints.recursion import Hypothesis, hypotheses
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.hints.written_proof import claims_in
from lemmabot.tactics.logic import terms

_FOLLOWED_UP = 3
_MOST_REVEALS = 8
_MOST_KNOWN = 60

Choice = Callable[[Sequence[Use]], Sequence[Use]]


@dataclass(frozen=True)
class Proof:
    steps: tuple[Line, ...]
    """Without the braces around them."""
    tactic: str
    decreases: str = ""


class _Goal:
    """The target's postconditions, or one of them that is proved in a `forall` statement."""

    def __init__(
        self, prover: "Prover", claims: Sequence[tuple[Expression, Place]], outer: Place
    ) -> None:
        self.prover, self.outer, self.pool = prover, outer, Pool(prover.words)
        for claim, place in claims:
            self.pool.add(claim, place, GOAL)
        for premise in (*prover.premises, *outer.guards) if claims else ():
            self.pool.add(premise, Place(outer.binders), PREMISE)
        self.pool.unfold()

    @cached_property
    def uses(self) -> list[Use]:
        """The best calls, among them those that lead to or from the first few."""
        pool, index = self.pool, self.prover.index
        given = self.outer.assuming(*self.prover.known)
        for each in self.prover.hypotheses if pool.found and not self.outer.binders else ():
            for need in (need for need in each.hint.needs if need not in given.guards):
                pool.add(need, each.hint.place, 0.9)
            for promise in pool.words.clauses(each.applied, "ensures"):
                pool.add(promise, each.hint.place, PREMISE * PREMISE)
        first = best_uses(index, pool, given)
        for use in first[:_FOLLOWED_UP]:
            for formula in (*use.hint.needs, *use.conclusions):
                pool.add(formula, use.hint.place, PREMISE)
        seen, followed = {u.hint.term for u in first}, {u.lemma for u in first[:_FOLLOWED_UP]}
        later = [
            replace(use, score=min(use.score, first[0].score) - 1)
            for use in (best_uses(index, pool, given) if first else ())
            if use.hint.term not in seen and use.lemma not in followed
        ]
        return sorted([*first, *later], key=lambda use: -use.score)

    def lines(self, hints: Sequence[Hint]) -> list[Line]:
        given = self.outer.assuming(*self.prover.known)
        return terms.unique(hint.line(given) for hint in hints if is_speakable(hint.term))


class Prover:
    """With `follows_body`, what the target's present body claims counts among the goals."""

    def __init__(self, words: Vocabulary, *, follows_body: bool = False) -> None:
        self.words, own = words, words.itself
        self.premises = [p for each in words.clauses(own, "requires") for p in conjuncts(each)]
        self.known = _with_consequences(words, self.premises)
        self._ensures = [p for each in words.clauses(own, "ensures") for p in operands(each, "&&")]
        self._is_lemma = words.target.kind is DeclarationKind.LEMMA
        claims = [(each, Place()) for each in self._ensures]
        self._whole = _Goal(self, [*claims, *(claims_in(words) if follows_body else ())], Place())
        self._follows_body = follows_body
        self._equations = sequences.extensionality(self._whole.pool)

    @property
    def index(self) -> LemmaIndex:
        return lemma_index(self.words)

    @cached_property
    def hypotheses(self) -> list[Hypothesis]:
        return hypotheses(self._whole.pool) if self._is_lemma else []

    @property
    def likely_uses(self) -> list[Use]:
        return self._whole.uses

    def proofs(self) -> Iterator[Proof]:
        yield self._proof("reveal", _best(0), facts=False)
        yield self._proof("lemma calls", _best(1), facts=False)
        if self.hypotheses:
            yield self._proof("induction", _best(0), induction=True)
            yield self._proof("induction", _best(4), induction=True, positions=True)
        yield self._proof("lemma calls", _best(4), positions=True)
        yield from (self._proof("lemma calls", _of_lemma(rank), facts=False) for rank in (0, 1))
        yield self._proof("lemma calls", _first_of_each(6))
        yield self._proof("lemma calls", _best(12))
        yield self._proof("lemma calls", _of_lemma(2), facts=False)
        yield from (self._proof("lemma calls", _bundle(rank), facts=False) for rank in (0, 1))
        claim = terms.conjoin(self._ensures)
        for hint in islice(by_principle(self.words, self.index, claim), 4 * self._is_lemma):
            bundles = [use.hint for use in self.likely_uses if use.lemma.is_bundle]
            hints = [*[each for each in bundles if getattr(each.term, "arguments", ())][:1], hint]
            yield Proof(tuple(self._whole.lines(hints)), "induction principle")
        if self.hypotheses:
            yield self._proof("induction", _best(12), induction=True)
        yield self._proof("sequence facts", _best(0), positions=True)
        yield from (
            self._proof("lemma calls", _of_lemma(rank), facts=False) for rank in range(3, 7)
        )
        yield self._proof("lemma calls", _best(24), induction=True, positions=True)

    def borrowed(self) -> Iterator[tuple[Line, ...]]:
        return islice(borrowed_proofs(self.words, self.index), 2 * self._is_lemma)

    @cached_property
    def _goals(self) -> list[tuple[nodes.Quantifier | None, _Goal]]:
        """The goal with its `forall`s introduced. The rest comes first, so that they can use it."""
        is_split = self._is_lemma and not self._follows_body
        universal = [
            each
            for each in self._ensures
            if is_split and isinstance(each, nodes.Quantifier) and each.kind == "forall"
        ]
        if not universal:
            return [(None, self._whole)]
        rest = [(each, Place()) for each in self._ensures if each not in universal]
        goals: list[tuple[nodes.Quantifier | None, _Goal]] = [(None, _Goal(self, rest, Place()))]
        for each in universal:
            place, claim = Place().binding(each.variables, each.range), each.body
            while isinstance(claim, nodes.Binary) and claim.operator == "==>":
                place, claim = place.assuming(claim.left), claim.right
            goals.append((replace(each, body=claim), _Goal(self, [(claim, place)], place)))
        return goals

    @cached_property
    def _opening(self) -> list[Hint]:
        """What the contract itself points to: its labels, its lemma calls, and opaque functions."""
        words, target = self.words, self.words.target
        clauses, reader = syntax_of(target).clauses, words.reader(words.place, target)
        labels = [Hint("reveal", Name(clause.label)) for clause in clauses if clause.label]
        hidden = islice(self._whole.pool.opaque.values(), _MOST_REVEALS)
        steps = (
            n.statement
            for c in clauses
            for n in walk(c)
            if isinstance(n, nodes.StatementExpression)
        )
        calls = (reader.read(call, {}) for step in steps if (call := getattr(step, "call", None)))
        return [
            *labels,
            *(Hint("reveal", Call(callee)) for callee in hidden),
            *(Hint("", call) for call in calls if terms.names_in(call) - {"this"}),
        ]

    def _proof(
        self,
        tactic: str,
        choose: Choice,
        *,
        facts: bool = True,
        induction: bool = False,
        positions: bool = False,
    ) -> Proof:
        used = self.hypotheses if induction else []
        steps: list[Line] = []
        for quantifier, goal in self._goals:
            calls = [use.hint for use in choose(goal.uses)]
            hints = [
                *(() if quantifier else self._opening),
                *(self._equations if facts and not quantifier else ()),
                *(sequences.positions(goal.pool) if positions else ()),
                *(() if quantifier else (bridge for each in used for bridge in each.bridges)),
                *calls,
                *(() if quantifier else (each.hint for each in used)),
            ]
            lines = goal.lines(hints)
            if quantifier is None:
                steps += lines
            elif lines:
                header = forall_header(goal.outer.binders, goal.outer.guards, quantifier.attributes)
                opening = f"{header}\n{INDENT}ensures {written(quantifier.body)}\n{{"
                steps += [Line(opening), *indented(lines), Line("}")]
        return Proof(tuple(steps), tactic, next((each.measure for each in used), ""))


def _with_consequences(words: Vocabulary, premises: Sequence[Expression]) -> list[Expression]:
    """Add the conjuncts of the predicates that are known to hold."""
    known = list(premises)
    for fact in islice(known, _MOST_KNOWN):
        applied = words.applied(fact)
        body = words.body(applied) if applied and not words.is_recursive(applied.symbol) else None
        known += (part for part in conjuncts(body or nodes.TRUE) if part not in known)
    return known


def _first_of_each(count: int) -> Choice:
    def choose(uses: Sequence[Use]) -> Sequence[Use]:
        firsts = {use.lemma: use for use in reversed(uses)}.values()
        return [use for use in uses if use in firsts][:count]

    return choose


def _best(count: int) -> Choice:
    return lambda uses: uses[:count]


def _bundle(rank: int) -> Choice:
    return lambda uses: [use for use in uses if use.lemma.is_bundle][rank : rank + 1]


def _of_lemma(rank: int) -> Choice:
    """Choose every call of one lemma. Some lemmas say so much that the solver copes with one."""

    def choose(uses: Sequence[Use]) -> Sequence[Use]:
        lemma = terms.unique(use.lemma for use in uses)[rank : rank + 1]
        return [use for use in uses if use.lemma in lemma]

    return choose
