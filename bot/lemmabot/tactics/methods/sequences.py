"""Maps: the contract gives a sequence's length, and says something of each element.

Each fact is turned round to speak of the element at one position, whatever index it used:
`r[k + 1]`, `r[n - 1 - k]`, `r[2 * k]`, `r[0]` or a slice. That element is then an unknown of
its own, for any tactic, so rows of a matrix need nothing more.
"""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.dafny.syntax.nodes import (
    TRUE,
    Binary,
    Cardinality,
    Display,
    Expression,
    Index,
    Name,
    Slice,
)
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import children, conjuncts, operands
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import (
    constant_value,
    isolate,
    linear,
    minus,
    offset,
    plus,
    solution,
)
from lemmabot.tactics.logic.ranges import bound_on
from lemmabot.tactics.logic.simplify import instantiate, length_of, simplify
from lemmabot.tactics.logic.terms import ZERO, at, conjoin, equal, mentions, within
from lemmabot.tactics.methods.assign import parts_for
from lemmabot.tactics.methods.loop import upwards
from lemmabot.tactics.plans.context import BOUND_NAMES, INDEX_NAMES
from lemmabot.tactics.plans.facts import Fact
from lemmabot.tactics.plans.plan import Plan, assign, at_every_end, invariant, value_of
from lemmabot.tactics.plans.problem import Problem, Unknown, best, without_locals
from lemmabot.tactics.plans.unfold import opened

TACTIC = "map"
MAX_LISTED = 4


def by_elements(problem: Problem) -> Iterator[Plan]:
    for unknown in problem.unknowns:
        if problem.kind(unknown) == "seq" and (length := problem.length_of(unknown)):
            if _equals_something(problem, unknown):
                continue
            if unknown.before and not problem.context.entails(
                equal(length_of(unknown.before), length)
            ):
                # The old elements are no default for a sequence that grows or shrinks.
                if len(problem.facts_about(unknown)) == 1:
                    continue
                unknown = replace(unknown, before=None)
            count = constant_value(length)
            quantified = any(fact.variables for fact in problem.facts_about(unknown))
            if count is not None and count <= MAX_LISTED and not quantified and not unknown.before:
                return _listed(problem, unknown, count)
            return _mapped(problem, unknown, length)
    return iter(())


def _equals_something(problem: Problem, unknown: Unknown) -> bool:
    """Return whether some case gives the whole value, so that a case split should come first."""
    ground = (fact for fact in problem.facts_about(unknown) if not fact.variables)
    return any(
        unknown.term in children(fact.claim)
        and solution(fact.claim, unknown.term)
        and not problem.is_open(conjoin(fact.guards))
        for fact in ground
    )


def _listed(problem: Problem, unknown: Unknown, count: int) -> Iterator[Plan]:
    parts = parts_for(problem, [("item", problem.context.argument(unknown.type))] * count)
    return problem.built_from(unknown, parts, Display("seq", tuple(part.term for part in parts)))


def _mapped(problem: Problem, unknown: Unknown, length: Expression) -> Iterator[Plan]:
    context = problem.context
    index = Name(context.fresh(*INDEX_NAMES))
    element_type = context.argument(unknown.type)
    name = context.fresh("row" if context.scope.kind(element_type) == "seq" else "item")
    before = unknown.before and simplify(at(unknown.before, index))
    element = Unknown(name, element_type, local=True, before=before)
    inner = context.declare(index.name).declare(name, element_type)
    inner = inner.assume(within(ZERO, index, length))
    sized = [
        simplify(terms.replace_terms(fact.formula, {Cardinality(unknown.term): length}))
        for fact in problem.facts_about(unknown)
    ]
    whole = replace(problem, context=inner, formulas=tuple(sized))
    others = problem.without([unknown.name])
    formulas = tuple(
        opened(context.scope, formula, [name])
        for stated in whole.facts
        for fact in _by_index(whole, stated, unknown)
        for formula in _at_position(whole, fact, unknown, element, index)
        if not others.is_open(formula)
    )
    inputs = (*(at(s, index) for s in context.inputs if context.kind_of(s) in ("seq", "array")),)
    inner = replace(inner, inputs=(*inputs, *context.inputs))
    each = replace(problem, context=inner, unknowns=(element,), formulas=formulas)
    for plan in best(each.plans(), 3):
        confidence = (
            Confidence.ARBITRARY if plan.confidence == Confidence.GUESSED else plan.confidence
        )
        value = value_of(plan.steps, name)
        if unknown.before and value == before:
            found = problem.setting({unknown.name: unknown.before}, TACTIC, confidence, plan.rank)
        elif value and not mentions(value, [unknown.name]):
            table = terms.tabulation(length, index.name, value)
            found = problem.setting({unknown.name: table}, TACTIC, confidence, plan.rank)
        else:
            loop = _building(problem, each, unknown, length, index, plan)
            found = problem.after(replace(loop, confidence=confidence), [unknown.name])
        yield from found


def _building(
    problem: Problem, each: Problem, unknown: Unknown, length: Expression, index: Name, plan: Plan
) -> Plan:
    """Append elements that take a loop to find, or that depend on those before them."""
    (element,) = each.unknowns
    grow = assign(unknown.name, Binary("+", unknown.term, terms.singleton("seq", element.term)))
    body = without_locals(at_every_end(plan.steps, (grow,)), [element])
    bound = Name(each.context.fresh(*BOUND_NAMES))
    earlier = {index.name: bound, element.name: at(unknown.term, bound)}
    clauses = [invariant(equal(Cardinality(unknown.term), index))]
    for fact in each.facts:
        claim = instantiate(fact.as_written, earlier)
        so_far = terms.for_all([bound.name], within(ZERO, bound, index), claim)
        clauses.append(invariant(so_far, guess=True))
    loop = upwards(problem.context, index, ZERO, length).loop(clauses, body)
    steps = (assign(unknown.name, terms.EMPTY_SEQUENCE), *loop)
    return replace(plan, steps=steps, tactics=(TACTIC, *plan.tactics))


def _by_index(problem: Problem, fact: Fact, unknown: Unknown) -> Iterator[Fact]:
    """Restate a fact about a slice or about the members as facts about indices."""
    bound = Name(problem.context.fresh(*(n for n in BOUND_NAMES if n not in fact.variables), "n"))
    match fact.claim:
        case Binary("==", left, right):
            for part, other in ((left, right), (right, left)):
                if isinstance(part, Slice) and part.collection == unknown.term:
                    yield from _laid_out(problem, fact, part, other, bound)
                    return
        case Binary("!in", Name(member), whole) if (
            whole == unknown.term and member in fact.variables
        ):
            claim = instantiate(terms.negate(conjoin(fact.guards)), {member: at(whole, bound)})
            yield Fact(claim, (), tuple(bound.name if n == member else n for n in fact.variables))
            return
    yield fact


def _laid_out(
    problem: Problem, fact: Fact, part: Slice, value: Expression, bound: Name
) -> Iterator[Fact]:
    """Yield the pieces of a concatenation, one after the other from the start of the slice."""
    start = part.low or ZERO
    for piece in operands(value, "+"):
        views = (solution(known, piece) for known in problem.context.known)
        piece = next((view for view in views if isinstance(view, Slice)), piece)
        if isinstance(piece, Display):
            for position, item in enumerate(piece.items):
                yield replace(fact, claim=equal(at(part.collection, plus(start, position)), item))
        else:
            claim = simplify(equal(at(part.collection, plus(start, bound)), at(piece, bound)))
            inside = conjuncts(within(ZERO, bound, length_of(piece)))
            yield Fact(claim, (*fact.guards, *inside), (*fact.variables, bound.name))
        start = plus(start, length_of(piece))


def _at_position(
    problem: Problem, fact: Fact, unknown: Unknown, element: Unknown, index: Name
) -> Iterator[Expression]:
    """Yield what the fact says of the element at the index, if anything."""
    reads = terms.unique(
        part.indices[0]
        for part in terms.subexpressions(fact.formula)
        if isinstance(part, Index) and part.collection == unknown.term
    )
    last = [read for read in reads if all((offset(read, other) or 0) >= 0 for other in reads)]
    if not last or any(offset(last[0], other) is None for other in reads):
        return
    if len(reads) > 1 and getattr(fact.claim, "operator", "") not in ("==", "<==>"):
        return
    if not free_variables(last[0]) <= {*fact.variables, *problem.context.taken}:
        return
    marked = {at(unknown.term, last[0]): element.term}
    claim, guard = (terms.replace_terms(e, marked) for e in (fact.claim, conjoin(fact.guards)))
    if solved := _solve_position(last[0], fact.variables, index):
        condition, values = solved
        variables = [name for name in fact.variables if name not in values]
        guard = conjoin(
            [condition, *(_about(index, g) for g in conjuncts(instantiate(guard, values)))]
        )
        formula = terms.for_all(variables, guard, instantiate(claim, values))
        if len(reads) > 1 or not mentions(formula, [unknown.name]):
            yield formula


def _about(index: Name, guard: Expression) -> Expression:
    """Write `0 <= i - n` as `n <= i`."""
    bound = bound_on(index.name, guard)
    if bound is None or index in children(guard):
        return guard
    return Binary("<", index, bound[1]) if bound[0] else simplify(Binary("<=", bound[1], index))


def _solve_position(
    position: Expression, variables: tuple[str, ...], index: Name
) -> tuple[Expression, dict[str, Expression]] | None:
    """Return when `position` is the index, and what its variables are then."""
    used = [name for name in variables if mentions(position, [name])]
    if not used:
        return equal(index, position), {}
    if len(used) == 2:
        return _row_and_column(position, used, index)
    if len(used) > 2 or (solved := isolate(Name(used[0]), position, index)) is None:
        return None
    factor, rest = solved
    rest = rest if factor > 0 else minus(ZERO, rest)
    if abs(factor) == 1:
        return TRUE, {used[0]: rest}
    stride = terms.number(abs(factor))
    shift = offset(index, rest)
    if shift is not None and 0 <= shift < abs(factor):
        aligned = equal(Binary("%", index, stride), terms.number(shift))
        return aligned, {used[0]: Binary("/", index, stride)}
    return equal(Binary("%", rest, stride), ZERO), {used[0]: Binary("/", rest, stride)}


def _row_and_column(
    position: Expression, used: list[str], index: Name
) -> tuple[Expression, dict[str, Expression]] | None:
    """Solve `row * width + column`, as in a flattened matrix."""
    for row, column in (used, used[::-1]):
        match linear(minus(position, Name(column))).expression():
            case Binary("*", left, right) if Name(row) in (left, right):
                width = right if left == Name(row) else left
                values = {row: Binary("/", index, width), column: Binary("%", index, width)}
                return TRUE, dict(values)
    return None
