"""Propose bodies for a method, constructor or function, best first. No Dafny runs here."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax.nodes import Call, Expression, Name
from lemmabot.dafny.syntax.parser import ParseError, parse_block
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.evaluate.traces import BodyTester
from lemmabot.tactics.candidate import Candidate, Confidence, Line, distinct
from lemmabot.tactics.layout import as_text
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.terms import ground_terms
from lemmabot.tactics.methods import heap
from lemmabot.tactics.methods.compile import Loops, Lowering
from lemmabot.tactics.methods.naming import Naming, bindings_in
from lemmabot.tactics.methods.order import Solver
from lemmabot.tactics.methods.trivial import lazy_plans
from lemmabot.tactics.plans import recursion
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.plan import Plan, Steps, Unusable, value_of
from lemmabot.tactics.plans.problem import Problem, Unknown, best
from lemmabot.tactics.plans.render import body_lines
from lemmabot.tactics.plans.scope import Routine, Scope
from lemmabot.tactics.plans.unfold import at_call, elaborate, in_full, opened

MAX_PLANS = 8
MAX_CANDIDATES = 12
MAX_LAZY_PLANS = 4


@dataclass(frozen=True)
class Goal:
    context: Context

    @property
    def target(self) -> Routine:
        return self.context.scope.own

    @property
    def contract(self) -> Contract:
        return Contract(self.context.scope.program, self.target.declaration)


def goal_of(program: Program, target: Declaration, dialect: Dialect) -> Goal | None:
    """Read the target's contract. Return None if it does not parse."""
    scope = Scope(program, target, dialect)
    versions = scope.names.table.versions(scope.place)
    if not all(scope.names.resolution(each, scope.place).is_readable for each in versions):
        return None
    routine = scope.own
    parameters = routine.own_call.arguments
    has_state = target.kind is not DeclarationKind.CONSTRUCTOR
    fields = [Name(each.name) for each in scope.fields_of(target.parent) if not each.ghost]
    context = Context(scope, inputs=(*parameters, *(fields if has_state else ())))
    requires = [elaborate(context, clause) for clause in routine.clauses("requires")]
    unfolded = [in_full(scope, clause) for clause in requires]
    naturals = recursion.natural_bounds(routine, routine.own_call)
    return Goal(context.assume(*naturals, *requires, *unfolded))


def candidates_for(goal: Goal) -> list[Candidate]:
    """Return bodies that compute a result."""
    problem, places = problem_of(goal)
    plans = best(problem.plans(), MAX_PLANS)
    if _any_body_will_do(goal):
        plans = [replace(plan, confidence=Confidence.IMPLIED) for plan in plans]
    lazy = [plan for plan in plans if plan.confidence.shows_weakness]
    plans = [plan for plan in plans if plan not in lazy]
    if not plans or any(plan.confidence < Confidence.IMPLIED for plan in plans):
        lazy = [*lazy[:1], *lazy_plans(problem)]
    evidence = list(
        distinct(c for plan in lazy for c in islice(_written(goal, problem, places, plan), 1))
    )
    lazy_bodies = {candidate.lines for candidate in evidence}
    real = (
        candidate
        for plan in plans
        for candidate in _written(goal, problem, places, plan)
        if candidate.confidence == Confidence.IMPLIED or candidate.lines not in lazy_bodies
    )
    found = [*islice(distinct(real), MAX_CANDIDATES), *evidence[:MAX_LAZY_PLANS]]
    return _unrefuted(goal, found) if found[1:] else found


def _unrefuted(goal: Goal, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Leave out those that fail on a small input. If all do, one stays as the nearest miss."""
    tester = BodyTester(goal.contract)

    def is_refuted(candidate: Candidate) -> bool:
        text = as_text(candidate.lines)
        if goal.target.declaration.kind.is_function:
            text = f"{{ return {text[1:-1]}; }}"
        with suppress(ParseError):
            return tester.refutes(parse_block(text))
        return False

    left = [candidate for candidate in candidates if not is_refuted(candidate)]
    is_any_real = any(not candidate.is_lazy for candidate in left)
    return left if is_any_real else [*[c for c in candidates if not c.is_lazy][:1], *left]


def _any_body_will_do(goal: Goal) -> bool:
    """Return whether a lazy body is right: with no inputs, for a witness, or for unset fields."""
    target = goal.target
    if target.declaration.kind is DeclarationKind.CONSTRUCTOR:
        uses = (terms.mentions(clause, target.parameters) for clause in target.clauses("ensures"))
        return not target.parameters or any(uses)
    has_effect = target.results or target.frame or target.declaration.kind.is_function
    return (
        not goal.context.inputs
        or not has_effect
        or target.declaration.kind is DeclarationKind.LEMMA
    )


def problem_of(goal: Goal) -> tuple[Problem, list[heap.Place]]:
    target, context = goal.target, goal.context
    ensures = [elaborate(context, clause) for clause in target.clauses("ensures")]
    results = [Unknown(*each) for each in target.results.items()]
    places: list[heap.Place] = []
    if target.declaration.kind.is_function:
        name = results[0].name if results else ""
        results = [Unknown(name or context.fresh("result"), target.result_type)]
        own_call: dict[Expression, Expression] = {target.own_call: results[0].term}
        ensures = [terms.replace_terms(clause, own_call) for clause in ensures]
    else:
        places = heap.places_of(context, target)
    stored = {place.location for place in places}
    unknowns = [*(r for r in results if r.term not in stored), *heap.unknowns_of(places)]
    ensures = [heap.about_values(context, places, clause) for clause in ensures]
    ensures += heap.fixed_lengths(context, places)
    context = context.assume(*_promised(context, ensures, unknowns))
    for unknown in unknowns:
        context = context.declare(unknown.name, unknown.type)
    names = [unknown.name for unknown in unknowns]
    formulas = (opened(context.scope, clause, names) for clause in ensures)
    return Problem(context, tuple(unknowns), tuple(formulas), Solver()), places


def _promised(
    context: Context, formulas: Sequence[Expression], unknowns: Sequence[Unknown]
) -> Iterator[Expression]:
    """Yield the postconditions of the functions that the contract calls on its inputs."""
    scope, names = context.scope, [unknown.name for unknown in unknowns]
    for call in terms.unique(part for formula in formulas for part in ground_terms(formula)):
        function = scope.called(call)
        if function and isinstance(call, Call) and not terms.mentions(call, names):
            for clause in function.clauses("ensures"):
                promise = at_call(scope, function, call, clause)
                yield from (
                    p for p in conjuncts(promise) if getattr(p, "operator", "") in terms.ORDERINGS
                )


def _written(
    goal: Goal, problem: Problem, places: Sequence[heap.Place], plan: Plan
) -> Iterator[Candidate]:
    declaration, scope = goal.target.declaration, goal.context.scope
    variables = (*declaration.parameters, *declaration.results)
    fields = scope.fields_of(declaration.parent)
    ghosts = {each.name for each in variables if each.ghost} | {f.name for f in fields if f.ghost}
    bindings = dict(
        pair
        for clause in goal.target.clauses("ensures")
        for pair in bindings_in(goal.context, clause)
    )
    for loops in Loops:
        lowering = Lowering(ghosts, goal.target.ghost, loops)
        try:
            if not declaration.kind.is_function:
                steps = heap.with_writes(problem.context, places, plan.steps)
                steps = Naming(bindings, ghosts).steps(goal.context, steps)
                yield _candidate(scope, plan, lowering.body(goal.context, steps))
            elif value := value_of(plan.steps, problem.unknowns[0].name):
                text = show(lowering.expression(goal.context, value))
                yield _candidate(scope, plan, (Line(text), *lowering.needed_twins()))
        except Unusable:
            continue


def _candidate(scope: Scope, plan: Plan, steps: Steps) -> Candidate:
    tactic = ", ".join(terms.unique(plan.tactics)) or "empty body"
    return Candidate(body_lines(scope.spelling, steps), tactic, plan.confidence)
