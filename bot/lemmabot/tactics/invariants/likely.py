"""Gather the guesses for one loop from all their sources, and test them on its runs.

There are deliberately too many: the verifier prunes them until they are inductive.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cache, lru_cache
from itertools import islice
from typing import TypeGuard

from lemmabot.cancellation import checkpoint
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Call,
    Expression,
    Name,
    Node,
    Old,
    Quantifier,
)
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import conjuncts, walk
from lemmabot.tactics.invariants import arrays, bounds, elements, equations, folds, postconditions
from lemmabot.tactics.invariants.sites import LoopSite
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.decide import entails
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.logic.terms import ground_terms, implies, mentions, negate, unique
from lemmabot.tactics.methods.prefixes import unshadowed
from lemmabot.tactics.plans import recursion

_MOST_TESTED = 500
_MOST_WEAKENED = 14


class Tier(Flag):
    """Kinds of guesses. More of them may swamp the solver, so they are tried in several mixes."""

    LIKELY = auto()
    PLAUSIBLE = auto()
    MINED = auto()


LIKELY, PLAUSIBLE, MINED = Tier
MANY, ALL = LIKELY | PLAUSIBLE, LIKELY | PLAUSIBLE | MINED
MIXES = {LIKELY: 20, MANY: 45, ALL: 60, LIKELY | MINED: 30}
"""Each with the most guesses that it gives a loop."""


@dataclass(frozen=True)
class Source:
    propose: Callable[[LoopSite], Iterable[Expression]]
    tier: Tier
    most_confirmed: int | None = None
    """For one that guesses in bulk: how many to take, of those that held in runs of the loop."""


BOUNDS = (
    Source(bounds.counter_ranges, LIKELY),
    Source(arrays.left_alone, LIKELY),
    Source(bounds.limits, PLAUSIBLE),
    Source(bounds.relations, PLAUSIBLE, 8),
)
"""These come first, since the others need them to be well-formed."""
FACTS = (
    Source(postconditions.cut_at_the_counter, LIKELY),
    Source(folds.folds, LIKELY),
    Source(postconditions.none_so_far, LIKELY),
    Source(arrays.same_elements, LIKELY),
    Source(arrays.unchanged_sources, LIKELY),
    Source(arrays.untouched_ahead, LIKELY),
    Source(arrays.untouched_cells, LIKELY),
    Source(postconditions.no_witness_yet, PLAUSIBLE),
    Source(equations.fitted, MINED, 8),
    Source(equations.tables, MINED, 2),
    Source(elements.last_readings, MINED, 2),
    Source(elements.regions, MINED, 8),
    Source(postconditions.unfolded_generalisations, MINED, 8),
    Source(postconditions.best_ending_here, MINED, 2),
    Source(elements.so_far, PLAUSIBLE),
    Source(arrays.untouched_between, PLAUSIBLE, 6),
    Source(arrays.in_order, PLAUSIBLE),
    Source(postconditions.generalisations, PLAUSIBLE, 45),
    Source(equations.partial_results, PLAUSIBLE, 45),
)


class Guesser:
    def __init__(self, site: LoopSite) -> None:
        self._site, self._traces = site, site.method.traces
        self._verdict, self._of = cache(self._run), cache(self._guesses)

    def invariants(self, inherited: Sequence[Expression], mix: Tier) -> list[Expression]:
        """`inherited` is what the loops around it and before it are likely to have established."""
        site = self._site
        ranges = self._plausible(g for s in BOUNDS if s.tier in mix for g in self._of(s))
        found = list(_useful(site, inherited))
        for source in (each for each in FACTS if each.tier in mix):
            found += (
                g for g in self._of(source) if not (source.most_confirmed and entails(ranges, g))
            )
        refuted = [guess for guess in unique(found) if self._verdict(guess) is False]
        for guess in refuted[:_MOST_WEAKENED] if PLAUSIBLE in mix else ():
            found += self._confirmed(_weakenings(site, guess), 2)
        found = self._independent(ranges, self._plausible(found))
        needed = [*ranges, *_preconditions(site, found)]
        chosen = self._plausible([*needed, *found])[: MIXES[mix]]
        # Dafny assumes each guess for the next, and a quantifier can make a true one fail there.
        return sorted(chosen, key=lambda each: each not in needed and _has_quantifier(each))

    def _guesses(self, source: Source) -> list[Expression]:
        guesses, most = source.propose(self._site), source.most_confirmed
        return self._confirmed(guesses, most) if most else list(_useful(self._site, guesses))

    def _plausible(self, guesses: Iterable[Expression]) -> list[Expression]:
        return [each for each in _useful(self._site, guesses) if self._verdict(each) is not False]

    def _independent(
        self, ranges: Sequence[Expression], guesses: Sequence[Expression]
    ) -> list[Expression]:
        """Leave out each guess that follows from an earlier one which held in all runs."""
        kept: list[Expression] = []
        for guess in guesses:
            if not any(_covers(ranges, each, guess) and self._verdict(each) for each in kept):
                kept.append(guess)
        return kept

    def _confirmed(self, guesses: Iterable[Expression], most: int) -> list[Expression]:
        was_run = self._traces.at(self._site.loop)
        tested = islice(_useful(self._site, guesses), _MOST_TESTED if was_run else 0)
        return list(islice((g for g in tested if self._verdict(g) and not self._is_idle(g)), most))

    def _is_idle(self, guess: Expression) -> bool:
        """Return whether its condition is needless, or it held only because that never did."""
        match guess:
            case Quantifier("forall"):
                body = terms.quantified_body(guess)
                emptied = replace(body, right=FALSE) if _is_implication(body) else FALSE
                return self._verdict(replace(guess, range=None, body=emptied)) is True
            case Binary("==>", condition, claim):
                return any(map(self._verdict, (claim, negate(condition))))
        return False

    def _run(self, guess: Expression) -> bool | None:
        checkpoint()
        return self._traces.verdict(terms.unsealed(guess), self._site.loop)


def _covers(known: Sequence[Expression], wide: Expression, narrow: Expression) -> bool:
    """Return whether two say the same, or one claims the same as the other of a wider range."""
    (first, limit), (second, within) = _claim_and_range(wide), _claim_and_range(narrow)
    is_same = first in (second, terms.mirrored(second))
    return is_same and entails([*known, *conjuncts(within)], limit)


@lru_cache(maxsize=1000)
def _claim_and_range(guess: Expression) -> tuple[Expression, Expression]:
    """Open a `forall`, with its variables named by their positions."""
    if isinstance(guess, Quantifier) and guess.kind == "forall":
        names = {each.name: Name(f"bound'{at}") for at, each in enumerate(guess.variables)}
        guess = substitute(terms.quantified_body(guess), names)
    guess = simplify(guess)
    return (guess.right, guess.left) if _is_implication(guess) else (guess, TRUE)


def _has_quantifier(formula: Expression) -> bool:
    return any(isinstance(part, Quantifier) for part in walk(formula))


def _is_implication(formula: Expression) -> TypeGuard[Binary]:
    return isinstance(formula, Binary) and formula.operator == "==>"


def _weakenings(site: LoopSite, guess: Expression) -> Iterator[Expression]:
    """Yield what may be left of a guess that failed: one iteration off, or under a condition."""
    counters = [frontier.variable for frontier in site.frontiers[:1]]
    flags = [*map(Name, site.flags)]
    versions = [guess]
    is_bound = getattr(guess, "operator", "") in terms.ORDERINGS
    for counter in (each for each in counters if mentions(guess, [each.name]) and not is_bound):
        versions += (substitute(guess, {counter.name: plus(counter, by)}) for by in (-1, 1))
    yield from versions[1:]
    if _is_implication(guess):
        return
    conditions = [*map(negate, flags), *flags]
    for frontier in site.frontiers[:1]:
        if start := site.first_value(frontier):
            conditions.append(Binary("!=", frontier.variable, start))
    yield from (implies(condition, each) for condition in conditions for each in versions)


def _preconditions(site: LoopSite, guesses: Sequence[Expression]) -> Iterator[Expression]:
    """Yield what the calls in some guesses need in order to be well-formed."""
    scope = site.context.scope
    for call in unique(term for guess in guesses for term in ground_terms(guess)):
        if (
            isinstance(call, Call)
            and (function := scope.called(call))
            and function.clauses("requires")
        ):
            yield from conjuncts(recursion.precondition(scope, function, call))


def _useful(site: LoopSite, guesses: Iterable[Expression]) -> Iterator[Expression]:
    """Yield those that can stand at the loop, say something about it, and are not there yet."""
    unassigned = site.context.variables - site.starts.keys()
    seen: set[Expression] = {
        TRUE,
        *(part for clause in site.loop.clauses for part in clause.expressions),
    }
    written, readable = site.written_arrays, site.context.taken | {"this"}
    changes_objects = site.changes_objects
    for guess in (elements.by_position(site, unshadowed(site.context, g)) for g in guesses):
        is_affected = site.is_moving(guess) or any(terms.contains(guess, a) for a in written)
        is_affected |= bool(written) and any(isinstance(part, Old) for part in walk(guess))
        is_readable = free_variables(guess) <= readable and not mentions(guess, unassigned)
        is_readable &= not any(_calls_a_method(site, part) for part in walk(guess))
        is_trivial = entails((), simplify(guess))
        if (
            (is_affected or changes_objects)
            and is_readable
            and not is_trivial
            and guess not in seen
        ):
            seen.add(guess)
            yield guess


def _calls_a_method(site: LoopSite, node: Node) -> bool:
    called = site.context.scope.meaning(node.callee).symbols if isinstance(node, Call) else ()
    return any(each.declaration.kind is DeclarationKind.METHOD for each in called)
