"""Proofs to try for a lemma, shortest first: none, a few calls, a witness, then induction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from lemmabot.dafny.syntax.nodes import Expression, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.context import Context
from lemmabot.tactics.emit.plan import Helper, Line, Plan, Steps, all_steps
from lemmabot.tactics.lemmas import helpers
from lemmabot.tactics.lemmas.induction import Scheme, schemes
from lemmabot.tactics.lemmas.leaves import Library, ProofCase, argued, hypotheses
from lemmabot.tactics.lemmas.theorem import Theorem, written_lemmas
from lemmabot.tactics.lemmas.witnesses import by_witness
from lemmabot.tactics.logic import terms
from lemmabot.tactics.scope import Routine, VisibleNames
from lemmabot.tactics.term_types import Typing
from lemmabot.tactics.unfold import inline

MAX_SCHEMES = 3
MAX_HELPER_DEPTH = 2


def lemma_plans(context: Context, lemma: Routine) -> Iterator[Plan]:
    yield Plan(tactics=("empty proof",))
    theorem = Theorem.of(context.scope, lemma)
    reveals = _reveals(context.scope, theorem)
    for plan in _proofs(context, theorem):
        decreases = "" if lemma.decreases else plan.decreases
        yield replace(plan, steps=reveals + plan.steps, decreases=decreases)


def _reveals(scope: VisibleNames, theorem: Theorem) -> Steps:
    reached = scope.reached(*theorem.requires, *theorem.ensures)
    return tuple(Line(f"reveal {each.name}();", guess=True) for each in reached if each.opaque)


def _proofs(context: Context, theorem: Theorem) -> Iterator[Plan]:
    whole = ProofCase(context, theorem, {})
    written = partial(written_lemmas, context.scope)
    inventive = _library(context, whole, depth=1)
    inductions = list(islice(_distinct(whole), MAX_SCHEMES))
    for scheme in inductions[:1]:
        yield _by_induction(theorem, scheme, scheme.cases(hypotheses))
    yield Plan(argued(whole, written), tactics=("lemma calls",))
    yield from by_witness(context, theorem)
    for scheme in inductions:
        yield _by_induction(theorem, scheme, scheme.cases(partial(argued, library=written)))
    for general, values in helpers.with_any_accumulator(context, theorem):
        yield Plan((proved(context, general).call(values),), tactics=("generalisation",))
    yield Plan(argued(whole, inventive), tactics=("helper lemmas",))
    for scheme in inductions[:2]:
        yield _by_induction(theorem, scheme, scheme.cases(partial(argued, library=inventive)))


def _distinct(whole: ProofCase) -> Iterator[Scheme]:
    """Two schemes that use the same hypotheses differ only in how they spell their tests."""
    seen = set()
    for scheme in schemes(whole):
        steps = all_steps(scheme.cases(hypotheses))
        used = frozenset(
            step for step in steps if isinstance(step, Line) and "assert" not in step.text
        )
        if used and used not in seen:
            seen.add(used)
            yield scheme


def _by_induction(theorem: Theorem, scheme: Scheme, steps: Steps) -> Plan:
    """Dafny's own measure is the parameters in order."""
    is_default = list(scheme.measure) == list(map(Name, theorem.names))[: len(scheme.measure)]
    measure = "" if is_default else ", ".join(map(show, scheme.measure))
    return Plan(steps, tactics=("induction",), decreases=measure)


def _library(context: Context, whole: ProofCase, depth: int) -> Library:
    made: dict[Theorem, Theorem] = {}
    signs = [t for part in conjuncts(whole.goal) for t in helpers.about_signs(context, part)]

    def library(pool: Sequence[Expression]) -> Sequence[Theorem]:
        guessed = terms.unique([*helpers.about_terms(context, pool), *signs])
        wanted = [t for t in guessed if t.name != whole.theorem.name and depth <= MAX_HELPER_DEPTH]
        for theorem in wanted:
            if theorem not in made:
                made[theorem] = proved(context, theorem, depth)
        return [*written_lemmas(context.scope, pool), *(made[theorem] for theorem in wanted)]

    return library


def proved(context: Context, theorem: Theorem, depth: int = 1) -> Theorem:
    """The theorem with a declaration, whose proof is the likeliest one."""
    scope = context.scope
    typing = Typing(scope, {parameter.name: parameter.type for parameter in theorem.parameters})
    premises = theorem.precondition(scope, {})
    own = Context(typing).assume(premises, inline(scope, premises, lambda _, f: not f.opaque))
    whole = ProofCase(own, theorem, {})
    leaf = partial(argued, library=_library(own, whole, depth + 1))
    scheme = next(_distinct(whole), None)
    plan = _by_induction(theorem, scheme, scheme.cases(leaf)) if scheme else Plan(leaf(whole))
    parameters = ", ".join(f"{each.name}: {show(each.type or each)}" for each in theorem.parameters)
    static = "static " if "static" in scope.target.modifiers else ""
    header = (
        f"{static}lemma {theorem.name}{theorem.type_parameters}({parameters})",
        *(f"requires {show(clause)}" for clause in theorem.requires),
        *(f"ensures {show(clause)}" for clause in theorem.ensures),
        *([f"decreases {plan.decreases}"] if plan.decreases else []),
    )
    steps = _reveals(scope, theorem) + plan.steps
    return replace(theorem, helper=Helper(theorem.name, tuple(map(Line, header)), steps))
