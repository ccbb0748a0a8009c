"""The ranked list of ways to prove a case: how to split it, and which rules give the hints.

Many hints are offered at once, each under the condition in which it applies. Dafny drops the wrong
ones, and trimming the needless ones.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

from lemmabot.tactics.candidate import INDENT, Line, indented
from lemmabot.tactics.hints.case import Case, Hole, Outline, Rule
from lemmabot.tactics.hints.hint import Hint
from lemmabot.tactics.logic.terms import calls_or_quantifies
from lemmabot.tactics.rules import calls, chains, collections, quantifiers, sequences
from lemmabot.tactics.rules.arithmetic import arithmetic
from lemmabot.tactics.rules.consequences import consequences
from lemmabot.tactics.rules.counting import size_bounds
from lemmabot.tactics.rules.definitions import unfoldings
from lemmabot.tactics.rules.division import multiples, quotients
from lemmabot.tactics.rules.induction import bridges, hypotheses, induction
from lemmabot.tactics.rules.loops import in_a_loop
from lemmabot.tactics.rules.principles import principle
from lemmabot.tactics.rules.splitting import all_foralls, no_foralls, stated_foralls


@dataclass(frozen=True)
class Strategy:
    name: str
    rules: tuple[Rule, ...] = ()
    induction: int | None = None
    """Which of the case's inductions to use."""
    foralls: Callable[[Case], Outline] = stated_foralls
    is_stepwise: bool = False
    """The solver is asked about each hint alone, and a call gets no guard that is hard to decide.

    That takes more queries, and serves where the solver gives up on all that it cannot prove.
    """

    def proof(self, case: Case) -> list[Line]:
        """Return the steps, without braces; none if the strategy does not apply."""
        outline = [Hole(case)] if self.induction is None else induction(case, self.induction)
        if not outline:
            return []
        split = _filled(outline, lambda inner: _filled(inner.once(self.foralls), self._hints))
        return [*case.lines(calls.reveals(case)), *split]

    def _hints(self, case: Case) -> list[Line]:
        hints = (hint for rule in (bridges, *self.rules, hypotheses) for hint in rule(case))
        lines = case.lines(map(_with_plain_guards, hints) if self.is_stepwise else hints)
        words, measures = case.words, [each.measure for each in case.hypotheses if each.measure]
        has_one = words.clauses(words.itself, "decreases") or words.is_recursive(words.place)
        measure = [Line("", guess=True, decreases=measures[0])] if measures and not has_one else []
        return [*(replace(line, is_apart=self.is_stepwise) for line in lines), *measure]


def _with_plain_guards(hint: Hint) -> Hint:
    plain = tuple(need for need in hint.needs if not calls_or_quantifies(need))
    return hint if hint.keyword else replace(hint, needs=plain)


def _filled(outline: Outline, prove: Callable[[Case], list[Line]]) -> list[Line]:
    def lines(part: Line | Hole) -> Iterator[Line]:
        return (
            indented(prove(part.case), INDENT * part.depth)
            if isinstance(part, Hole)
            else iter([part])
        )

    return [line for part in outline for line in lines(part)]


_EQUATIONS = (sequences.steps, sequences.whole_slices)
_POSITIONS = (*_EQUATIONS, sequences.positions)
_SHAPES = (*_EQUATIONS, sequences.cuts, sequences.taken_apart, collections.images)
_FACTS = (*_POSITIONS, sequences.cuts, sequences.members, collections.entries, collections.sizes)
_ALL_FACTS = (*_FACTS, collections.images, collections.equal_arguments)
_LINKS = (*_EQUATIONS, collections.equal_arguments)
_INSTANCES = (quantifiers.instances, quantifiers.witnesses)


def _stepwise(count: int, induction: int | None = None) -> Strategy:
    rules = (consequences, calls.one_of_each(count, ground=True))
    return Strategy("lemma calls", rules, induction, no_foralls, is_stepwise=True)


FOR_A_HELPER = Strategy("induction", (*_SHAPES, calls.rewrites), induction=0)
LIKELIEST = (
    Strategy("reveal", foralls=no_foralls),
    Strategy("lemma calls", (calls.best(1),)),
    Strategy("lemma calls", (calls.of_each_branch,)),
    *(Strategy("lemma calls", (chains.to_the_claims(count),)) for count in (1, 4)),
    # Before the facts, which would often do with Dafny's own induction, and hide the step.
    Strategy("induction", (*_EQUATIONS, collections.images), induction=0),
    Strategy("induction", (*_POSITIONS, calls.best(4)), induction=0),
    Strategy("collection facts", _FACTS, foralls=no_foralls),
    Strategy("sizes", (size_bounds,), foralls=no_foralls),
    Strategy("arithmetic", (multiples, quotients)),
    Strategy("witnesses", (quantifiers.witnesses,), foralls=all_foralls),
    Strategy("lemma calls", (*_POSITIONS, sequences.cuts, calls.best(4))),
    Strategy("lemma calls", (*_EQUATIONS, calls.one_of_each(6))),
    *(_stepwise(3, n) for n in (None, 0)),
    *(Strategy("lemma calls", (chains.with_premises(calls.best(3)),), n) for n in (None, 0)),
    *(Strategy("induction", (chains.to_the_claims(1),), induction=n) for n in (0, 1)),
    Strategy("lemma calls", (calls.calculation,)),
    Strategy("lemma calls", (*_EQUATIONS, calls.for_all_arguments(4))),
    Strategy("induction", (*_POSITIONS, calls.for_all_arguments(4)), induction=0),
)
LIKELY = (
    _stepwise(7),
    Strategy("lemma calls", (calls.best(2),), foralls=all_foralls),
    Strategy("lemma calls", (chains.to_the_claims(1),), foralls=all_foralls),
    Strategy("induction", (*_SHAPES, calls.rewrites), induction=0),
    Strategy("lemma calls", (*_SHAPES, calls.rewrites)),
    *(Strategy("lemma calls", (calls.best_ground(3),), n) for n in (None, 0)),
    Strategy("lemma calls", (calls.for_all_arguments(1),)),
    *(Strategy("induction principle", (principle(rank),)) for rank in range(4)),
    Strategy("induction", (*_SHAPES, calls.best(2)), induction=1),
    Strategy("lemma calls", (*_EQUATIONS, calls.best(12))),
    Strategy("instances", (*_ALL_FACTS, *_INSTANCES), foralls=all_foralls),
    Strategy("a loop", (calls.best_ground(3),), foralls=in_a_loop),
    *(Strategy("arithmetic", (*_EQUATIONS, arithmetic), n) for n in (0, None)),
    Strategy("arithmetic", (multiples, quotients), induction=0),
    Strategy("lemma calls", (consequences, calls.best(4))),
    Strategy("unfolding", (*_EQUATIONS, unfoldings, collections.equal_arguments, calls.best(2))),
)
UNLIKELY = (
    Strategy("lemma calls", (*_FACTS, calls.best(8)), foralls=all_foralls),
    *(Strategy("lemma calls", (calls.followed_by(_LINKS),), n) for n in (None, 0)),
    Strategy("instances", (quantifiers.instances, calls.best_ground(4))),
    *(Strategy("induction principle", (principle(rank, bundle=1),)) for rank in range(3)),
    Strategy("lemma calls", (*_POSITIONS, calls.for_all_arguments(10))),
    Strategy("induction", (*_POSITIONS, calls.for_all_arguments(10)), induction=0),
    Strategy("induction", (*_SHAPES, calls.best(12)), induction=0),
    *(Strategy("induction", (*_ALL_FACTS, *_INSTANCES), n, all_foralls) for n in (0, 1)),
    *(Strategy("induction", (*_SHAPES, calls.best(2)), induction=n) for n in (2, 3, 4)),
    Strategy("induction", (*_POSITIONS, calls.best(24)), induction=0),
    Strategy("lemma calls", (*_POSITIONS, calls.best(24))),
)
WITH_HELPERS = (
    Strategy("helper lemmas", (*_SHAPES, calls.rewrites)),
    *(Strategy("helper lemmas", (*_SHAPES, calls.rewrites), induction=n) for n in (0, 1)),
    *(Strategy("helper lemmas", (calls.followed_by(_LINKS),), n) for n in (None, 0)),
    Strategy("helper lemmas", (calls.for_all_arguments(2),), induction=0),
)
"""For when new lemmas have been conjectured, which is after the likely strategies."""


def with_laws(their_calls: Rule) -> tuple[Strategy, ...]:
    """Return the strategies for when laws have been guessed, which is last of all."""
    facts = (_SHAPES, (*_POSITIONS, sequences.members))
    ways = product((None, 0), facts)
    return tuple(Strategy("helper lemmas", (*some, their_calls), n) for n, some in ways)


def for_a_law(earlier_calls: Rule) -> Strategy:
    return Strategy("induction", (*_SHAPES, earlier_calls), induction=0)
