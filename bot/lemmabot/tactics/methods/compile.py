"""Turn what a plan computes into code that compiles.

A table becomes a loop. A ghost function is inlined, or computed by a fold; where neither is
possible it gets a compiled twin that is proved equal to it. A compiled function is called,
unless a loop is asked for or the function is exponential.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import FALSE, TRUE, Binary, Call, Conditional, Expression, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.iterables import reachable
from lemmabot.tactics.candidate import INDENT, Helper, Line, braced
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.ranges import bounds, membership
from lemmabot.tactics.logic.simplify import simplify, specialise
from lemmabot.tactics.logic.terms import as_tabulation, mentions, negate
from lemmabot.tactics.methods.folds import Fold, from_the_base, from_the_top
from lemmabot.tactics.methods.naming import name_for
from lemmabot.tactics.methods.tables import build_sequence, has_table, store_array
from lemmabot.tactics.methods.updates import size_hint, spelled
from lemmabot.tactics.plans import recursion
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.plan import (
    Assign,
    Branch,
    Declare,
    Fill,
    Loop,
    Pick,
    Step,
    Steps,
    StoreArray,
    Unusable,
    all_steps,
    assign,
)
from lemmabot.tactics.plans.scope import Routine
from lemmabot.tactics.plans.unfold import elaborate, inline
from lemmabot.text import capitalised

PLAIN_SIZE = 4


class Loops(Enum):
    """Which calls of compiled recursive functions become loops."""

    PLAIN = auto()
    """Those that walk along an index or a sequence."""
    NONE = auto()
    ALL = auto()


@dataclass(frozen=True)
class Lowering:
    ghosts: Set[str]
    """The ghost parameters, results and fields."""
    all_ghost: bool = False
    loops: Loops = Loops.NONE
    twins: dict[str, Helper | None] = field(default_factory=dict)

    @property
    def with_calls(self) -> "Lowering":
        """The same, but it calls compiled functions and makes no loops of them."""
        return replace(self, loops=Loops.NONE)

    def body(self, context: Context, steps: Steps) -> Steps:
        return (*self.steps(context, steps), *self.needed_twins())

    def needed_twins(self) -> Steps:
        return tuple(Line("", helper=twin) for twin in self.twins.values())

    def steps(self, context: Context, steps: Iterable[Step]) -> Steps:
        lowered: list[Step] = []
        for step in steps:
            more = self._step(context, step)
            context = context.after(more)
            lowered += more
        return tuple(lowered)

    def _step(self, context: Context, step: Step) -> Steps:
        match step:
            case Assign((target,), (value,)):
                return self._assignment(context, step, target, value)
            case Assign(_, values):
                before, ready = self._prepared(context, nodes.Display("tuple", values))
                return (*before, replace(step, values=getattr(ready, "items", values)))
            case Declare(name, type_, value) if value:
                filled = self.with_calls._step(
                    context.after([step]), Assign((Name(name),), (value,))
                )
                return (Declare(name, type_), *filled)
            case StoreArray():
                return self.steps(context, store_array(context, step))
            case Pick(_, _, condition):
                return (replace(step, condition=self.expression(context, condition)),)
            case Branch(test, (Assign((target,), (first,)),), (Assign((other,), (second,)),)) if (
                target == other and {first, second} == {TRUE, FALSE}
            ):
                return self._step(
                    context, Assign((target,), (test if first == TRUE else negate(test),))
                )
            case Branch(nodes.TRUE, then):
                return self.steps(context, then)
            case Branch(condition, then, otherwise):
                before, ready = self.with_calls._prepared(context, condition)
                context = context.after(before)
                then = self.steps(context.assume(condition), then)
                otherwise = self.steps(context.assume(negate(condition)), otherwise)
                return (*before, Branch(ready, then, otherwise))
            case Loop(guard, clauses, body):
                # What was known of the variables before the loop may not hold inside it.
                assigned = {t.name for t in _targets(body) if isinstance(t, Name)}
                known = tuple(fact for fact in context.known if not mentions(fact, assigned))
                inside = replace(context, known=known)
                body = self.with_calls.steps(inside, body)
                return (Loop(self.expression(context, guard), clauses, body),)
            case Fill(_, _, value):
                return (replace(step, value=self.expression(context, value)),)
        return (step,)

    def _assignment(
        self, context: Context, step: Assign, target: Expression, value: Expression
    ) -> Steps:
        if value == target:
            return ()
        if not self.all_ghost and getattr(target, "name", "") in self.ghosts:
            return replace(self, all_ghost=True)._step(context, step)
        value = _conditional_outermost(self._exposed(context, value))
        if isinstance(value, Conditional):
            arms = ((replace(step, values=(arm,)),) for arm in (value.then, value.otherwise))
            return self._step(context, Branch(value.condition, *arms))
        if (
            isinstance(target, Name)
            and target.name in context.variables - free_variables(value)
            and (loop := self._loop_for(context, target, value, step.goals))
        ):
            return self.with_calls.steps(context, loop)
        before, ready = self._prepared(context, value)
        hint = size_hint(context, target, value)
        return (*before, Assign((target,), (ready,)), *hint)

    def _loop_for(
        self, context: Context, target: Name, value: Expression, goals: tuple[Expression, ...] = ()
    ) -> Steps | None:
        if as_tabulation(value):
            return build_sequence(context, target, value)
        function = context.scope.called(value)
        if not (function and isinstance(value, Call) and self._wants_loop(context, function)):
            return None
        fold = Fold(context, function, value, target, goals)
        if self.loops is not Loops.PLAIN or self.with_calls._wants_loop(context, function):
            return from_the_base(fold) or from_the_top(fold)
        is_plain = all(terms.size(argument) <= PLAIN_SIZE for argument in value.arguments)
        # A call brings the function's postconditions with it.
        return from_the_base(fold) if is_plain and not function.clauses("ensures") else None

    def _wants_loop(self, context: Context, function: Routine) -> bool:
        if self.all_ghost or not function.is_recursive:
            return False
        is_asked = self.loops is not Loops.NONE
        return is_asked or function.ghost or recursion.is_exponential(context.scope, function)

    def _needs_statements(self, context: Context, value: Expression) -> bool:
        called = filter(None, map(context.scope.called, terms.subexpressions(value)))
        return has_table(value) or any(self._wants_loop(context, each) for each in called)

    def _exposed(self, context: Context, value: Expression) -> Expression:
        """Inline the functions that are ghost, or that only wrap one that should be a loop."""
        if self.all_ghost:
            return value
        scope = context.scope

        def wanted(call: Call, function: Routine) -> bool:
            inner = reachable([function], lambda each: recursion.callees(scope, each))
            if function.ghost or any(recursion.is_exponential(scope, each) for each in inner):
                return True
            wrapped = scope.called(function.body or TRUE)
            return call == value and wrapped is not None and self._wants_loop(context, wrapped)

        exposed = inline(scope, value, wanted)
        return value if exposed == value else specialise(context.known, exposed)

    def _prepared(self, context: Context, value: Expression) -> tuple[Steps, Expression]:
        """Return statements for the parts that need a loop, and the value in terms of them."""
        before: list[Step] = []
        hoisted: dict[Expression, Expression] = {}

        def hoist(part: Expression) -> Expression | None:
            if part in hoisted or not self._needs_statements(context, part):
                return hoisted.get(part, part)
            inside = context.after(before)
            name = Name(inside.fresh(name_for(context, part)))
            declaration = Declare(name.name, inside.type_of(part))
            inside = inside.after([declaration])
            plan = self._loop_for(inside, name, part)
            if split := _as_conditional(part):
                if not self.with_calls._needs_statements(context, part):
                    return part
                arms = ((assign(name.name, arm),) for arm in (split.then, split.otherwise))
                plan = (Branch(split.condition, *arms),)
            if plan is None:
                return part if hasattr(part, "variables") or hasattr(part, "cases") else None
            before.extend((declaration, *self.with_calls.steps(inside, plan)))
            hoisted[part] = name
            return name

        ready = terms.transform(self._exposed(context, value), hoist)
        return tuple(before), self.expression(context, ready)

    def expression(self, context: Context, value: Expression) -> Expression:
        """Return the value as one expression that compiles."""
        if has_table(value):
            raise Unusable
        value = spelled(context, value)
        if self.all_ghost:
            return value

        def compiled(part: Expression) -> Expression | None:
            function = context.scope.called(part)
            if function and function.ghost and isinstance(part, Call):
                arguments = tuple(terms.transform(each, compiled) for each in part.arguments)
                return Call(Name(self._twin(context, function)), arguments)
            if isinstance(part, Name | nodes.Member) and part.name in self.ghosts:
                return terms.transform(self._concrete(context, part), compiled)
            if isinstance(part, nodes.Old) or not _is_finite(part):
                raise Unusable
            return None

        exposed = inline(context.scope, value, lambda _, function: function.ghost)
        ready = terms.transform(exposed, compiled)
        return ready if ready == exposed else simplify(ready)

    def _concrete(self, context: Context, ghost: Expression) -> Expression:
        """Return what an invariant says that a ghost field equals."""
        for value in (solution(fact, ghost) for fact in context.known):
            if value and not mentions(value, self.ghosts):
                return value
        raise Unusable

    def _twin(self, context: Context, function: Routine) -> str:
        name = context.fresh(f"Compute{capitalised(function.name)}")
        if name in self.twins:
            return name
        if function.body is None or function.declaration.parent != context.scope.target.parent:
            raise Unusable
        self.twins[name] = None
        own = function.own_call
        inside = replace(context, known=()).declaring(function.parameters)
        body = self.expression(inside, elaborate(inside, function.body))
        keyword = context.scope.dialect.inside(function.declaration).function_keyword(ghost=False)
        same = terms.equal(replace(own, callee=Name(name)), own)
        header = _twin_header(keyword, name, function, same)
        self.twins[name] = Helper(name, header, braced([Line(show(body))]))
        return name


def _twin_header(keyword: str, name: str, like: Routine, ensures: Expression) -> str:
    original = like.declaration
    parameters = ", ".join(f"{each.name}: {each.type}" for each in original.parameters)
    static = "static " if "static" in original.modifiers else ""
    result = f": {original.results[0].type}" if original.results else ": bool"
    return f"\n{INDENT}".join(
        [
            f"{static}{keyword} {name}{original.type_parameters}({parameters}){result}",
            *(clause.text for clause in (*original.requires, *original.clauses_named("reads"))),
            f"ensures {show(ensures)}",
            *(clause.text for clause in original.clauses_named("decreases")),
        ]
    )


def _conditional_outermost(value: Expression) -> Expression:
    """Pull the `if` out of `total + (if c then 1 else 0)`, so that it becomes a statement."""
    match value:
        case Binary("+" | "*" as operator, left, right):
            for part in (left, right):
                inner = _conditional_outermost(part)
                if isinstance(inner, Conditional) and isinstance(
                    left if part is right else right, Name
                ):
                    pairs = (
                        (left, arm) if part is right else (arm, right)
                        for arm in (inner.then, inner.otherwise)
                    )
                    return Conditional(
                        inner.condition, *(simplify(Binary(operator, *pair)) for pair in pairs)
                    )
        case nodes.Display("seq", (Conditional(condition, then, otherwise),)):
            return Conditional(
                condition, terms.singleton("seq", then), terms.singleton("seq", otherwise)
            )
    return value


def _targets(steps: Steps) -> Iterable[Expression]:
    return (t for step in all_steps(steps) if isinstance(step, Assign) for t in step.targets)


def _as_conditional(value: Expression) -> Conditional | None:
    """Restate a short-circuit operator as `if`, since its right side may be undefined."""
    match value:
        case Conditional():
            return value
        case Binary("&&", left, right):
            return Conditional(left, right, FALSE)
        case Binary("||", left, right):
            return Conditional(left, TRUE, right)
        case Binary("==>", left, right):
            return Conditional(left, right, TRUE)
    return None


def _is_finite(part: Expression) -> bool:
    """Return whether Dafny can tell how to run through a quantifier's variables."""
    if isinstance(part, nodes.Quantifier):
        body = terms.quantified_body(part)
        limits = conjuncts(body if part.kind == "exists" else negate(body))
    elif isinstance(part, nodes.SetComprehension | nodes.MapComprehension):
        limits = conjuncts(terms.binder_limits(part.variables, part.range))
    else:
        return True
    names = [variable.name for variable in part.variables]
    return all(
        membership(name, limits)
        or any(solution(limit, Name(name)) for limit in limits)
        or all(bounds(name, limits, upper=side, inner=names[n + 1 :]) for side in (True, False))
        for n, name in enumerate(names)
    )
