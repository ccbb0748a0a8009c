"""What to say in one case of a proof: the lemmas that match its terms, and facts on slices."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product

from lemmabot.dafny.syntax.nodes import (
    TRUE,
    Binary,
    Builtin,
    Call,
    Cardinality,
    Expression,
    Index,
    Quantifier,
    Slice,
)
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics import recursion
from lemmabot.tactics.context import Context
from lemmabot.tactics.emit.plan import Branch, Step, Steps, hint
from lemmabot.tactics.lemmas import slices
from lemmabot.tactics.lemmas.theorem import Theorem, Values, instances
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.simplify import decided, specialise
from lemmabot.tactics.logic.terms import equal, ground_terms, unique
from lemmabot.tactics.unfold import inline, reduce

MAX_CALLS = 6
MAX_FACTS = 8
MAX_VARIANTS = 4

Library = Callable[[Sequence[Expression]], Sequence[Theorem]]
"""The theorems to consider, given the terms of a case."""


@dataclass(frozen=True)
class ProofCase:
    context: Context
    theorem: Theorem
    shapes: Values
    """What a `match` has revealed of the parameters."""
    smaller: tuple[Values, ...] = ()
    """The instances of the induction hypothesis."""
    taken: Expression | None = None
    """The element or index that the induction step takes away."""
    rejoined: tuple[Expression, Expression] | None = None
    """A sequence, and that element put back on the rest of it."""

    @property
    def goal(self) -> Expression:
        scope = self.context.scope
        goal = self.theorem.conclusion(scope, self.shapes)
        return inline(scope, goal, lambda _, function: not function.opaque)


def hypotheses(case: ProofCase) -> Steps:
    return tuple(_applied(case.context, case.theorem, values) for values in case.smaller)


def _applied(context: Context, theorem: Theorem, values: Values) -> Step:
    # A quantified precondition is seldom false in one case alone, and makes a poor guard.
    parts = conjuncts(theorem.precondition(context.scope, values))
    needed = decided(
        context.known, terms.conjoin(p for p in parts if not isinstance(p, Quantifier | Builtin))
    )
    call = theorem.call(values)
    return call if needed == TRUE else Branch(needed, (call,))


def argued(case: ProofCase, library: Library) -> Steps:
    pool = _terms(case)
    splits = dict(slices.splits([*ground_terms(case.goal)]))
    if case.rejoined and _needs_rejoining(case, pool):
        splits.update([case.rejoined])
    joined = (_with_arguments(term, splits) for term in pool if isinstance(term, Call))
    applied = _applications(case.context, library, unique([*pool, *joined]))
    scope = case.context.scope
    explained = {
        t for theorem, values in applied for t in ground_terms(theorem.conclusion(scope, values))
    }
    counts = any(getattr(term, "name", "") == "multiset" for term in pool)
    facts = [
        *(equal(whole, parts) for whole, parts in splits.items() if counts or parts in explained),
        *_slice_facts(case, [term for term in pool if term not in explained]),
        *_set_facts(case),
    ]
    calls = (_applied(case.context, theorem, values) for theorem, values in applied)
    return (*map(hint, unique(facts)[:MAX_FACTS]), *hypotheses(case), *calls)


def _with_arguments(call: Call, by: Mapping[Expression, Expression]) -> Call:
    return Call(call.callee, tuple(by.get(argument, argument) for argument in call.arguments))


def _applications(
    context: Context, library: Library, pool: list[Expression]
) -> list[tuple[Theorem, Values]]:
    """The theorems that match the terms, and then those that match what these bring in."""
    found: list[tuple[Theorem, Values]] = []
    for _ in range(2):
        for theorem in library(pool):
            for values in instances(context.scope, theorem, pool):
                is_new = (theorem, values) not in found and len(found) < MAX_CALLS
                if is_new and context.allows(theorem.precondition(context.scope, values)):
                    found.append((theorem, values))
                    pool = unique([*pool, *_compound(theorem.conclusion(context.scope, values))])
    return found


def _compound(formula: Expression) -> Iterator[Expression]:
    """Calls on concatenations, which the same lemmas may take apart further."""
    calls = (term for term in ground_terms(formula) if isinstance(term, Call))
    return (call for call in calls if any(isinstance(a, Binary) for a in call.arguments))


def _terms(case: ProofCase) -> list[Expression]:
    """The terms of the goal and the premises, also with their calls unfolded once."""
    premises = case.theorem.precondition(case.context.scope, case.shapes)
    found = unique([*ground_terms(case.goal), *ground_terms(premises)])
    for call in [term for term in found if isinstance(term, Call)]:
        for variant in _unfoldings(case.context, call):
            found += ground_terms(variant)
    return unique(found)


def _unfoldings(context: Context, call: Call) -> Iterator[Expression]:
    """The call's own body, and the call on the bodies of its arguments."""
    yield from _values(context, call)
    options = [[*_values(context, argument)] or [argument] for argument in call.arguments]
    for arguments in islice(product(*options), MAX_VARIANTS):
        if arguments != call.arguments:
            rebuilt = Call(call.callee, arguments)
            yield rebuilt
            if any(map(context.scope.constructor, arguments)):
                yield from _values(context, rebuilt)


def _values(context: Context, term: Expression) -> Iterator[Expression]:
    function = context.scope.called(term)
    if isinstance(term, Call) and function and function.body and not function.opaque:
        body = specialise(context.known, recursion.unfolded(context.scope, function, term))
        paths = list(recursion.paths(reduce(context.scope, body)))
        subjects = (a for a in term.arguments if context.typing.constructors(context.typing.of(a)))
        is_stuck = len(paths) > 1 and not all(map(context.scope.constructor, subjects))
        yield from () if is_stuck else (path.value for path in paths[:MAX_VARIANTS])


def _needs_rejoining(case: ProofCase, pool: Sequence[Expression]) -> bool:
    """Multisets, and functions that start from the other end, do not follow the induction."""
    ends = {end for term in pool for _, end in _shortened(case.context, term)}
    return len(ends) > 1 or any(getattr(term, "name", "") == "multiset" for term in pool)


def _shortened(context: Context, term: Expression) -> Iterator[tuple[Expression, slices.End]]:
    if isinstance(term, Call) and (function := context.scope.called(term)):
        for position, end in slices.ends_taken(context.scope, function).items():
            yield term.arguments[position], end


def _slice_facts(case: ProofCase, pool: Sequence[Expression]) -> Iterator[Expression]:
    """Of slices, only the goal's own: unfolding makes slices of slices for ever."""
    for term in pool:
        for sequence, end in _shortened(case.context, term):
            is_own = terms.contains(case.goal, sequence) and not _is_rest(sequence)
            if is_own or not isinstance(sequence, Slice):
                yield from slices.facts_on(case.context, sequence, end)


def _is_rest(sequence: Expression) -> bool:
    inner = getattr(sequence, "collection", None)
    return inner is not None and sequence in (end.rest(inner) for end in slices.End)


def _set_facts(case: ProofCase) -> Iterator[Expression]:
    """How each comprehension that the goal counts differs from that of the hypothesis."""
    for term in unique(ground_terms(case.goal)):
        if not (isinstance(term, Cardinality) and hasattr(term.operand, "variables")):
            continue
        whole = term.operand
        if not case.smaller:
            yield equal(whole, terms.EMPTY_SET)
        if (item := case.taken) is None:
            continue
        if isinstance(item, Index) and any(
            isinstance(p, Index) for p in terms.subexpressions(whole)
        ):
            item = item.indices[0]
        for values in case.smaller:
            rest = substitute(whole, values)
            grown = Binary("+", rest, terms.singleton("set", item))
            yield Binary("||", equal(whole, rest), equal(whole, grown))
