"""What a tactic is asked: values for some unknowns that make some facts true."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Cardinality,
    Conversion,
    Expression,
    Name,
    NamedType,
)
from lemmabot.dafny.syntax.scopes import free_variables, substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.candidate import Confidence, Line
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.simplify import decided, simplify, specialise
from lemmabot.tactics.logic.terms import conjoin, equal, mentions
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.facts import Fact, facts_of
from lemmabot.tactics.plans.plan import (
    Assign,
    Branch,
    Declare,
    Loop,
    Plan,
    Step,
    Steps,
    all_steps,
    at_every_end,
    map_expressions,
)
from lemmabot.tactics.plans.unfold import assign_in, opened

MAX_CONSIDERED = 40
PLANS_PER_BRANCH = 4


@dataclass(frozen=True)
class Unknown:
    name: str
    type: ValueType
    local: bool = False
    """It stands for part of a result or for a new state, and needs no variable of its own."""
    before: Expression | None = None
    """Its value if the body leaves it alone."""
    is_detail: bool = False
    """It is a field of a new record, and the contract makes another field from the inputs."""

    @property
    def term(self) -> Name:
        return Name(self.name)


@dataclass(frozen=True, eq=False)
class Problem:
    context: Context
    unknowns: tuple[Unknown, ...]
    formulas: tuple[Expression, ...]
    solver: Callable[["Problem"], Iterator[Plan]]
    """Solves what a tactic leaves over, which is how tactics combine."""
    depth: int = 0

    @cached_property
    def pending(self) -> frozenset[str]:
        return frozenset(unknown.name for unknown in self.unknowns)

    @cached_property
    def facts(self) -> list[Fact]:
        """The facts about the unknowns that still apply here, without the guards that hold."""
        taken = self.context.variables
        split = facts_of(self.formulas, self.pending, taken)
        about = [fact for fact in split if self.is_open(fact.formula)]
        exclusions = [
            fact.claim
            for fact in about
            if fact.unconditional and getattr(fact.claim, "operator", "") == "!="
        ]
        kept = []
        for fact in about:
            known = self.context.known
            guard = decided(known, conjoin(fact.guards))
            if getattr(fact.claim, "operator", "") == "||":
                fact = replace(fact, claim=decided([*known, *exclusions], fact.claim))
            if guard != FALSE:
                kept.append(terms.for_all(fact.variables, guard, self._unconverted(fact.claim)))
        return facts_of(kept, self.pending, taken)

    def _unconverted(self, claim: Expression) -> Expression:
        """Restate `c as int == e` as `c == e as char`, for an unknown `c` of any such type."""
        for unknown in self.unknowns:
            if value := solution(claim, Conversion("as", unknown.term, NamedType("int"))):
                own = self.context.scope.spelling.of_type(unknown.type)
                return equal(unknown.term, Conversion("as", value, own))
        return claim

    def facts_about(self, unknown: Unknown) -> list[Fact]:
        return [fact for fact in self.facts if mentions(fact.formula, [unknown.name])]

    def settled_by(self, unknown: Unknown) -> list[Fact]:
        """Return the facts about it that mention no other unknown."""
        others = self.pending - {unknown.name}
        return [fact for fact in self.facts_about(unknown) if not mentions(fact.formula, others)]

    def claims_about(self, unknown: Unknown) -> list[Expression]:
        """Return what holds of it with no guard or quantifier."""
        return [fact.claim for fact in self.facts_about(unknown) if fact.unconditional]

    def length_of(self, unknown: Unknown) -> Expression | None:
        """Return the length that the facts give to a sequence."""
        lengths = (
            solution(claim, Cardinality(unknown.term)) for claim in self.claims_about(unknown)
        )
        found = next((length for length in lengths if length and not self.is_open(length)), None)
        return found and specialise(self.context.known, found)

    def parts(self) -> Iterator[Expression]:
        """Yield every part of every formula, however deep."""
        return (part for formula in self.formulas for part in terms.subexpressions(formula))

    def is_open(self, expression: Expression) -> bool:
        return mentions(expression, self.pending)

    def is_closed(self, expression: Expression, *bound: str) -> bool:
        """Return whether a body can evaluate it before it has any result."""
        return free_variables(expression) <= (self.context.taken - self.pending) | {*bound}

    def kind(self, unknown: Unknown) -> str:
        return self.context.scope.kind(unknown.type)

    def plans(self) -> Iterator[Plan]:
        return self.solver(replace(self, depth=self.depth + 1))

    def assuming(self, *conditions: Expression) -> "Problem":
        return replace(self, context=self.context.assume(*conditions))

    def requiring(self, formula: Expression) -> "Problem":
        return replace(self, formulas=(*self.formulas, formula))

    def without(self, names: Iterable[str]) -> "Problem":
        solved = set(names)
        return replace(self, unknowns=tuple(u for u in self.unknowns if u.name not in solved))

    def with_values(self, values: Mapping[str, Expression]) -> "Problem":
        formulas = (assign_in(self.context.scope, formula, values) for formula in self.formulas)
        return replace(self.without(values), formulas=tuple(formulas))

    def demands(self, values: Mapping[str, Expression]) -> Expression:
        """Return what must hold for these values to do, but for what other unknowns decide."""
        rest = self.without(values)
        relevant = (fact.formula for fact in self.facts if mentions(fact.formula, values))
        formulas = [assign_in(self.context.scope, formula, values) for formula in relevant]
        parts = (part for formula in formulas for part in conjuncts(formula))
        return conjoin(part for part in parts if not rest.is_open(part))

    def after(self, plan: Plan, solved: Iterable[str]) -> Iterator[Plan]:
        """Yield the plan, followed by each way to solve the other unknowns."""
        rest = replace(self.without(solved), context=self.context.after(plan.steps))
        return (plan.then(more) for more in rest.plans())

    def setting(
        self,
        values: Mapping[str, Expression],
        tactic: str,
        confidence: Confidence = Confidence.SHAPED,
        rank: int = 0,
    ) -> Iterator[Plan]:
        """Give the unknowns these values, and solve for the others."""
        rest = self
        steps: list[Step] = []
        for unknown in self.unknowns:
            if (value := values.get(unknown.name)) is None:
                continue
            if unknown.before and self.context.entails(equal(value, unknown.before)):
                value = unknown.before
            rest = rest.without([unknown.name])
            about = (fact.formula for fact in self.facts_about(unknown))
            goals = [f for f in about if not rest.is_open(f) and not _defines(f, unknown)]
            steps.append(Assign((unknown.term,), (value,), tuple(goals)))
            if unknown.local or self.context.scope.constructor(value) or not free_variables(value):
                rest = rest.with_values({unknown.name: value})
            else:
                operator = "<==>" if self.kind(unknown) == "bool" else "=="
                rest = rest.assuming(Binary(operator, unknown.term, value))
        return rest.after(Plan(tuple(steps), confidence, (tactic,), rank), ())

    def in_parts(self, unknown: Unknown, parts: Sequence[Unknown], shape: Expression) -> "Problem":
        inner = self.with_values({unknown.name: shape})
        context = self.context.declaring({part.name: part.type for part in parts})
        formulas = tuple(opened(context.scope, f, [p.name for p in parts]) for f in inner.formulas)
        unknowns = (*parts, *inner.unknowns)
        return replace(inner, context=context, unknowns=unknowns, formulas=formulas)

    def built_from(
        self, unknown: Unknown, parts: Sequence[Unknown], shape: Expression
    ) -> Iterator[Plan]:
        """Solve for the parts of a value, such as the fields of a constructor, and assemble it."""
        for plan in self.in_parts(unknown, parts, shape).plans():
            steps = at_every_end(plan.steps, (Assign((unknown.term,), (shape,)),))
            yield replace(plan, steps=without_locals(steps, parts))


def _defines(formula: Expression, unknown: Unknown) -> bool:
    return isinstance(formula, Binary) and formula == equal(unknown.term, formula.right)


def without_locals(steps: Steps, unknowns: Sequence[Unknown]) -> Steps:
    """Put the value of each local unknown where it is used; declare those that loops build."""
    inside_loops = all_steps([s for s in all_steps(steps) if isinstance(s, Loop)])
    built = {target for step in inside_loops if isinstance(step, Assign) for target in step.targets}
    declared = [Declare(u.name, u.type) for u in unknowns if u.term in built]
    return (*declared, *_inlined(steps, {u.name for u in unknowns if u.term not in built}, {}))


def _inlined(steps: Steps, names: set[str], values: dict[str, Expression]) -> Steps:
    def fill(expression: Expression) -> Expression:
        return simplify(substitute(expression, values))

    kept: list[Step] = []
    for step in steps:
        match step:
            case Assign((Name(name),), (value,)) if name in names:
                values = {**values, name: fill(value)}
            case Branch(condition, then, otherwise):
                arms = _inlined(then, names, values), _inlined(otherwise, names, values)
                kept += arms[0] if arms[0] == arms[1] else [Branch(fill(condition), *arms)]
            case Line() | Loop():
                kept.append(step)
            case _:
                kept.append(map_expressions(step, fill))
    return tuple(kept)


def branching(
    condition: Expression,
    then: Iterable[Plan],
    otherwise: Iterable[Plan],
    tactic: str,
    is_telling: Callable[[Plan, Plan], bool] | None = None,
) -> Iterator[Plan]:
    """Yield a few ways to join plans for two branches.

    The whole is as doubtful as its weaker branch, unless `is_telling` says that the other will do.
    """
    firsts = best(then, PLANS_PER_BRANCH)
    seconds = firsts if condition == TRUE else best(otherwise, PLANS_PER_BRANCH)
    for position in range(max(len(firsts), len(seconds)) if firsts and seconds else 0):
        first, second = (plans[min(position, len(plans) - 1)] for plans in (firsts, seconds))
        steps: Steps = (Branch(condition, first.steps, second.steps),)
        joined = Plan(tactics=(tactic,)).then(first).then(second)
        if is_telling and is_telling(first, second):
            joined = replace(joined, confidence=Confidence.SHAPED)
        yield replace(joined, steps=first.steps if first.steps == second.steps else steps)


def best(plans: Iterable[Plan], count: int) -> list[Plan]:
    considered = islice(plans, MAX_CONSIDERED)
    return sorted(terms.unique(considered), key=_preference)[:count]


def _preference(plan: Plan) -> tuple[bool, int]:
    return plan.confidence.shows_weakness, plan.rank
