"""Call the lemmas whose conclusions speak of the goal's terms, and reveal what is opaque."""

from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from lemmabot.analysis.resolver import Local
from lemmabot.analysis.types import UNKNOWN, syntax_of
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Call, Expression, Name, Variable
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import walk
from lemmabot.iterables import by_key
from lemmabot.tactics.hints.aliases import restated_calls
from lemmabot.tactics.hints.case import Case, Rule
from lemmabot.tactics.hints.hint import Hint, Place
from lemmabot.tactics.hints.lemma_index import Lemma
from lemmabot.tactics.hints.matching import Use, best_uses, match, preconditions
from lemmabot.tactics.hints.pool import PREMISE, Pool, head_of
from lemmabot.tactics.hints.reader import THIS
from lemmabot.tactics.hints.spelling import is_speakable
from lemmabot.tactics.logic import terms
from lemmabot.tactics.rules.sequences import recut_calls

FOLLOWED_UP = 3
"""How many of the best calls bring their own terms into sight."""
_BRINGING, _SURE = 4, 5
_MOST_REVEALS = 8
_FEW_BRANCHES = 4
_REPEATED = 2.0
_NEEDED = 0.9
"""The weight of a hypothesis' precondition: nearly that of the goal."""


def reveals(case: Case) -> Iterator[Hint]:
    """Yield what the contract itself points to: its labels, opaque functions and lemma calls."""
    words = case.words
    clauses, reader = syntax_of(words.target).clauses, words.reader(words.place, words.target)
    yield from (Hint("reveal", Name(clause.label)) for clause in clauses if clause.label)
    for callee in islice(case.pool.opaque.values(), _MOST_REVEALS):
        yield Hint("reveal", Call(callee))
    parts = (part for clause in clauses for part in walk(clause))
    for step in (part.statement for part in parts if isinstance(part, nodes.StatementExpression)):
        if (call := getattr(step, "call", None)) and free_variables(call) - {"this"}:
            yield Hint("", reader.read(call, {}))


def _pool_for_calls(case: Case) -> Pool:
    """Return the case's terms, with those that its induction hypotheses bring in."""
    words, pool = case.words, case.new_pool()
    for each in case.hypotheses if pool.found else ():
        applied = case.applied(each)
        for need in (need for need in preconditions(words, applied) if need not in case.known):
            pool.add(need, each.place, _NEEDED)
        for promise in words.clauses(applied, "ensures"):
            pool.add(promise, each.place, PREMISE * PREMISE)
    for call, place in (*recut_calls(case), *case.once(restated_calls)):
        pool.add(call, place, _NEEDED)
    if case.once(restated_calls):
        pool.unfold()
    return pool


def likely_uses(case: Case) -> list[Use]:
    """Return the best calls, among them those that lead to or from the first few."""
    pool, given = _pool_for_calls(case), Place().assuming(*case.known)
    first = best_uses(case.index(), pool, given)
    for use in first[:FOLLOWED_UP]:
        use.add_to(pool, PREMISE)
    seen, followed = {u.hint.term for u in first}, {u.lemma for u in first[:FOLLOWED_UP]}
    later = [
        replace(use, score=min(use.score, first[0].score) - 1)
        for use in (best_uses(case.index(), pool, given) if first else ())
        if use.hint.term not in seen and use.lemma not in followed
    ]
    ranked = sorted([*first, *later], key=lambda use: -use.score)
    scores = {
        use: use.score + case.index().habits.score(lemma.symbol.declaration) - _REPEATED * rank
        for lemma, uses in by_key((use.lemma, use) for use in ranked).items()
        for rank, use in enumerate(uses)
    }
    return sorted(ranked, key=lambda use: -scores[use])


def rewrites(case: Case) -> list[Hint]:
    """Call lemmas about the very terms in sight, and then about the terms that those bring in."""
    pool, given = _pool_for_calls(case), Place().assuming(*case.known)
    found: dict[Expression, Use] = {}
    for _ in range(FOLLOWED_UP):
        uses = best_uses(case.index(), pool, given, exact=True)
        for use in [use for use in uses if use.hint.term not in found][:FOLLOWED_UP]:
            found[use.hint.term] = use
            use.add_to(pool, _NEEDED)
    further = islice(_further_hypotheses(case, pool), FOLLOWED_UP)
    return [*_in_order(case, list(found.values())), *further]


def calculation(case: Case) -> list[Hint]:
    """Rewrite the goal step by step, with the lemmas whose preconditions are known to hold.

    Such calls need no guard, so the solver copes with many.
    """
    pool, given = _pool_for_calls(case), Place().assuming(*case.known)
    found: dict[Expression, Hint] = {}
    for _ in range(FOLLOWED_UP):
        for use in _sure(case, best_uses(case.index(), pool, given, exact=True), found):
            found[use.hint.term] = use.hint
            for formula in use.conclusions:
                pool.add_rewritten(formula, use.hint.place)
                pool.add(formula, use.hint.place, _NEEDED)
    return list(found.values())


def _sure(case: Case, uses: Sequence[Use], taken: Container[Expression]) -> list[Use]:
    new = (use for use in uses if use.hint.term not in taken)
    ground = (use for use in new if use.hint.is_ground)
    return list(islice((u for u in ground if all(map(case.is_evident, u.hint.needs))), _SURE))


def _further_hypotheses(case: Case, pool: Pool) -> Iterator[Hint]:
    """Use the induction hypothesis where lemmas bring in its calls with other arguments besides."""
    words = case.words
    for each in case.hypotheses:
        applied, free = case.applied(each), words.itself.values.keys() - each.values.keys()
        calls = (part for claim in words.clauses(applied, "ensures") for part in walk(claim))
        for call in filter(words.recursion, calls):
            if not any(terms.contains(call, smaller) for smaller in each.values.values()):
                continue
            for found in pool.by_head.get(head_of(call), ()):
                is_new = found.term != call and found.term not in case.pool.found
                if is_new and (other := match(call, found.term, free, {})):
                    again = applied.given(other)
                    place = each.place.joined(found.place)
                    yield Hint("", words.call(again), place, preconditions(words, again))


def followed_by(facts: Sequence[Rule]) -> Rule:
    """Take the best calls, then facts about the terms that they and the hypotheses bring in."""

    def rule(case: Case) -> list[Hint]:
        uses = case.once(likely_uses)[:_BRINGING]
        stated = [(use.hint.place.assuming(*use.hint.needs), [*use.conclusions]) for use in uses]
        for step in case.hypotheses:
            stated.append((step.place, case.words.clauses(case.applied(step), "ensures")))
        brought = (
            terms.implies(terms.conjoin(place.guards), each)
            for place, conclusions in stated
            for each in conclusions
            if not place.binders
        )
        after = case.assuming(*brought)
        return [*_in_order(case, uses), *(hint for each in facts for hint in each(after))]

    return rule


def best(count: int) -> Rule:
    return lambda case: _in_order(case, case.once(likely_uses)[:count])


def best_ground(count: int) -> Rule:
    """Leave out the calls in `forall` statements, which can send the solver into a loop."""

    def rule(case: Case) -> list[Hint]:
        return _in_order(
            case, [use for use in case.once(likely_uses) if use.hint.is_ground][:count]
        )

    return rule


def one_of_each(count: int, *, ground: bool = False) -> Rule:
    """Take the best call of each lemma."""
    return lambda case: _in_order(case, _best_of_each_lemma(case, ground=ground)[:count])


def _best_of_each_lemma(case: Case, *, ground: bool = False) -> list[Use]:
    uses = (use for use in case.once(likely_uses) if use.hint.is_ground or not ground)
    return [alike[0] for alike in by_key((use.lemma, use) for use in uses).values()]


def of_each_branch(case: Case) -> list[Hint]:
    """Where the goal is about a long `match`, call the lemma that states it of each case."""
    heads, settling = set(map(head_of, case.pool.goals)), dict[Expression, Hint]()
    for use in case.once(likely_uses):
        for each in (c for c in use.conclusions if isinstance(c, Call) and c in case.pool.found):
            if head_of(each) in heads:
                settling.setdefault(each, use.hint)
    return list(settling.values()) if len(settling) > _FEW_BRANCHES else []


def for_all_arguments(count: int) -> Rule:
    """Call the best lemmas in `forall` statements, and so let the solver choose the arguments.

    It sees through equations and premises that hide a lemma's terms from our own matching.
    """

    def rule(case: Case) -> list[Hint]:
        heads = case.once(_pool_for_calls).by_head
        on_topic = (
            use for use in _best_of_each_lemma(case) if _is_a_rewrite_rule(use.lemma, heads)
        )
        return [_for_all_arguments(case, use) for use in islice(on_topic, count)]

    return rule


def _is_a_rewrite_rule(lemma: Lemma, heads: Container[Hashable]) -> bool:
    """Return whether it needs no quantifier, and its subject calls only what the proof has met."""
    subject = lemma.subject or next(iter(lemma.patterns), None)
    calls = (part for part in walk(subject.term) if isinstance(part, Call)) if subject else ()
    is_plain = not any(isinstance(each, nodes.Quantifier) for each in lemma.premises)
    return is_plain and not lemma.is_bundle and all(head_of(call) in heads for call in calls)


def _for_all_arguments(case: Case, use: Use) -> Hint:
    """Bind each argument but `this`, functions, and those whose types cannot be written."""
    words, values, binders = case.words, dict(use.applied.values), list[Variable]()
    outer = use.hint.place.binders
    words = words.declaring({each.name: Local(0, UNKNOWN) for each in outer})
    declared = words.parameters(use.lemma.symbol)
    for name, wanted in case.words.instantiated(declared, values, outer).items():
        type_ = words.spelling.of_type(wanted)
        if name != THIS.name and words.kind(wanted) != "arrow" and is_speakable(type_):
            binders.append(Variable(words.fresh(name), type_))
            words = words.declaring({binders[-1].name: Local(0, wanted)})
            values[name] = Name(binders[-1].name)
    applied = replace(use.applied, values=values)
    kept = use.hint.place if set(values.values()) & set(use.applied.values.values()) else Place()
    place = Place((*kept.binders, *binders), kept.guards)
    return Hint("", words.call(applied), place.assuming(*preconditions(words, applied)))


def _in_order(case: Case, uses: Sequence[Use]) -> list[Hint]:
    """Put last the calls that may need what another concludes."""
    hints = (use.hint for use in uses)
    return sorted(hints, key=lambda hint: any(need not in case.known for need in hint.needs))
