"""Case split: on the guards of the facts, or on which of the values they name will do."""

from collections.abc import Iterator
from functools import partial

from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Cardinality,
    Display,
    Expression,
    Member,
    Name,
    Quantifier,
)
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import conjuncts, operands
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.simplify import decided
from lemmabot.tactics.logic.terms import conjoin, equal, mentions, negate
from lemmabot.tactics.methods.assign import viable_constructors
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.facts import Fact
from lemmabot.tactics.plans.plan import Assign, Branch, Plan, all_steps
from lemmabot.tactics.plans.problem import Problem, Unknown, branching

TACTIC = "case split"


def by_guards(problem: Problem, *, equations_only: bool = False) -> Iterator[Plan]:
    guarded = [(fact, _ground_guards(problem, fact)) for fact in problem.facts]
    guarded = [(fact, guards) for fact, guards in guarded if guards]
    defining = [pair for pair in guarded if _defines(problem, pair[0])]
    if not (options := defining if equations_only else defining or guarded):
        return
    # Facts that start with the same guard are nested under it.
    guards = options[0][1]
    for _, others in options[1:]:
        if others[0] == guards[0]:
            shared = next(
                (n for n, pair in enumerate(zip(guards, others, strict=False)) if len({*pair}) > 1),
                len(others),
            )
            guards = guards[:shared]
    condition = terms.rechain(conjoin(guards))
    problem = problem.assuming(*_constructor_facts(problem.context, condition))
    then, otherwise = problem.assuming(condition), problem.assuming(negate(condition))
    is_telling = partial(_covers_the_main_case, problem.context, condition)
    yield from branching(condition, then.plans(), otherwise.plans(), TACTIC, is_telling)


def by_guarded_equations(problem: Problem) -> Iterator[Plan]:
    return by_guards(problem, equations_only=True)


def _ground_guards(problem: Problem, fact: Fact) -> list[Expression]:
    ground = [g for g in fact.guards if not mentions(g, [*problem.pending, *fact.variables])]
    return [guard for guard in ground if decided(problem.context.known, guard) not in (TRUE, FALSE)]


def _defines(problem: Problem, fact: Fact) -> bool:
    for unknown in problem.unknowns:
        for term in (unknown.term, Cardinality(unknown.term)):
            value = solution(fact.claim, term)
            if value and not fact.variables and not problem.is_open(value):
                return True
    return False


def _constructor_facts(context: Context, condition: Expression) -> Iterator[Expression]:
    """Yield that exactly one constructor made each value that the condition tests."""
    for part in terms.subexpressions(condition):
        match part:
            case Member(subject, name) if name.endswith("?"):
                pass
            case Binary("==" | "!=", subject, other) if context.scope.constructor(other):
                pass
            case _:
                continue
        constructors = context.constructors(context.type_of(subject))
        tests = [Member(subject, f"{constructor.name}?") for constructor in constructors]
        for constructor, test in zip(constructors, tests, strict=True):
            yield Binary("<==>", test, conjoin(negate(each) for each in tests if each != test))
            if not constructor.fields:
                yield Binary("<==>", test, equal(subject, constructor.spelled))


def _covers_the_main_case(context: Context, condition: Expression, then: Plan, other: Plan) -> bool:
    """Return whether the contract leaves one branch open, but ties the other to the inputs.

    That is a contract with a corner that nobody cares about. One that only gives the answer
    for a few values, such as `n == 0`, is weak.
    """
    if then.confidence.shows_weakness:
        condition, then, other = negate(condition), other, then
    if not other.confidence.shows_weakness or then.confidence < Confidence.SHAPED:
        return False
    if any(_is_corner(part) for part in conjuncts(condition)):
        return False
    values = (v for step in all_steps(then.steps) if isinstance(step, Assign) for v in step.values)
    has_branches = any(isinstance(step, Branch) for step in then.steps)
    return has_branches or any(mentions(value, context.variables) for value in values)


def _is_corner(condition: Expression) -> bool:
    match condition:
        case Binary("||"):
            return all(map(_is_corner, operands(condition, "||")))
        case Binary("==", left, right):
            return left == right or not free_variables(right) or not free_variables(left)
        case Binary("<" | "<=", left, right):
            return terms.is_length(left) and not free_variables(right)
        case Quantifier("forall", body=Binary("==>", _, claim)):
            return _is_corner(claim)
    return False


def by_choice(problem: Problem) -> Iterator[Plan]:
    """Take the first of the named values that meets the facts, as the maximum of two does."""
    for unknown in problem.unknowns:
        options = _options(problem, unknown)
        conditions = [decided(problem.context.known, problem.demands(each)) for each in options]
        viable = [pair for pair in zip(options, conditions, strict=True) if pair[1] != FALSE]
        if not viable:
            continue
        if always := [values for values, condition in viable if condition == TRUE]:
            forced = len(viable) == 1 and len(options) > 1
            confidence = Confidence.SHAPED if forced else Confidence.ARBITRARY
            if unknown.before is None or forced:
                yield from problem.setting(always[0], TACTIC, confidence)
                return
            continue
        for rank, (values, condition) in enumerate(viable[: 2 if len(options) == 2 else 1]):
            if rank == 0 or any(isinstance(p, Quantifier) for p in terms.subexpressions(condition)):
                yield from _try_first(problem, unknown, values, condition, rank)
        return


def by_truth(problem: Problem) -> Iterator[Plan]:
    """Give a lone Boolean what the contract says of it, which is plainer than any loop."""
    if [problem.kind(unknown) for unknown in problem.unknowns] == ["bool"]:
        yield from by_choice(problem)


def _try_first(
    problem: Problem, unknown: Unknown, values: dict[str, Expression], test: Expression, rank: int
) -> Iterator[Plan]:
    value = values[unknown.name]
    taken = problem.assuming(test).setting(values, TACTIC, rank=rank)
    excluded = negate(conjoin(equal(Name(name), each) for name, each in values.items()))
    if problem.kind(unknown) == "bool":
        excluded = negate(unknown.term) if value == TRUE else unknown.term
    rest = problem.assuming(negate(test)).requiring(excluded)
    return branching(test, taken, rest.plans(), TACTIC)


def _options(problem: Problem, unknown: Unknown) -> list[dict[str, Expression]]:
    """Return the values that an unknown may have, each with those it forces on the others."""
    facts = problem.facts_about(unknown)
    if problem.kind(unknown) == "bool" and facts:
        return [{unknown.name: TRUE}, {unknown.name: FALSE}]
    for fact in (fact for fact in facts if fact.unconditional):
        match fact.claim:
            case Binary("in", item, Display(_, items)) if item == unknown.term:
                return [{unknown.name: each} for each in items if not problem.is_open(each)]
            case Binary("||"):
                options = [_equations(problem, part) for part in operands(fact.claim, "||")]
                if any(unknown.name in option for option in options):
                    return [option for option in options if unknown.name in option]
    constructors = viable_constructors(problem, unknown) if facts else []
    if constants := [each.spelled for each in constructors if not each.fields]:
        return [{unknown.name: constant} for constant in constants]
    claims = (part for fact in facts for part in terms.subexpressions(fact.formula))
    excluded = (c for c in claims if isinstance(c, Binary) and c.operator == "!=")
    named = terms.unique(solution(negate(claim), unknown.term) for claim in excluded)
    return [{unknown.name: value} for value in named if value and problem.is_closed(value)]


def _equations(problem: Problem, formula: Expression) -> dict[str, Expression]:
    return {
        unknown.name: value
        for part in conjuncts(formula)
        for unknown in problem.unknowns
        if (value := solution(part, unknown.term)) and not problem.is_open(value)
    }
