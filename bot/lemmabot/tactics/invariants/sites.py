"""The loops of a person's body, with what each changes and what holds when it starts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from lemmabot.analysis.types import UNKNOWN, ValueType, syntax_of
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import TRUE, Binary, Expression, Name, Node, Variable
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import children, conjuncts, operands, rewrite, walk
from lemmabot.evaluate.traces import Traces
from lemmabot.iterables import reachable
from lemmabot.tactics.invariants.inputs import longer_inputs
from lemmabot.tactics.logic.linear import linear, offset, plus
from lemmabot.tactics.logic.ranges import bound_on
from lemmabot.tactics.logic.terms import ZERO, ground_terms, mentions, negate, unique
from lemmabot.tactics.methods.prefixes import unshadowed
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.problem import Problem
from lemmabot.tactics.plans.unfold import elaborate, in_full, inline, opened

Guarded = tuple[Node, tuple[Expression, ...]]
"""A simple statement, and the tests above it."""


@dataclass(frozen=True, eq=False)
class Method:
    """The method whose loops these are."""

    context: Context
    problem: Problem

    @cached_property
    def traces(self) -> Traces:
        return Traces(self.context.scope.program, self.context.scope.target, longer_inputs)

    @cached_property
    def ensures(self) -> list[Expression]:
        """The postconditions, with the predicates about what it changes inlined."""
        context, own = self.context, self.context.scope.own
        changing = [*own.results, *(show(elaborate(context, each)) for each in own.frame)]
        clauses = (elaborate(context, each) for each in own.clauses("ensures"))
        formulas = (opened(context.scope, each, changing) for each in clauses)
        return [part for each in formulas for part in operands(each, "&&")]

    @cached_property
    def sites(self) -> list["LoopSite"]:
        """Each loop, after those that it comes after or stands in."""
        target = self.context.scope.target
        starts = dict.fromkeys(each.name for each in target.parameters)
        outermost = _sites_in(syntax_of(target).body or TRUE, self, self.context, starts)
        return reachable(outermost, lambda site: site.inner)


@dataclass(frozen=True)
class Frontier:
    """A variable that moves towards a limit, and so divides what is done from what is not."""

    variable: Name
    direction: int
    limit: Expression
    """Going up, the first value at which the loop stops; going down, the last at which it runs.

    It is the variable itself where the guard does not tell.
    """


@dataclass(frozen=True, eq=False)
class LoopSite:
    loop: statements.While | statements.For
    body: statements.Block
    method: Method
    context: Context
    starts: Mapping[str, Expression | None]
    """Each variable that has a value when the loop starts, with that value if it is known."""
    outer: tuple["LoopSite", ...] = ()
    """The loops around it, outermost first."""
    earlier: tuple["LoopSite", ...] = ()
    """The loops before it in the same block."""

    @cached_property
    def ensures(self) -> list[Expression]:
        """The postconditions that the loop may establish bit by bit."""
        parts = (each for each in self.method.ensures if not is_permutation(each))
        return [unshadowed(self.context, each) for each in parts]

    @cached_property
    def unfolded_ensures(self) -> list[Expression]:
        return [
            unshadowed(self.context, in_full(self.context.scope, each)) for each in self.ensures
        ]

    @cached_property
    def definitions(self) -> list[Expression]:
        """The postconditions, with each call replaced by its definition but no deeper."""
        calls = {part for each in self.ensures for part in walk(each)}
        found = (inline(self.context.scope, e, lambda call, _: call in calls) for e in self.ensures)
        return [unshadowed(self.context, each) for each in found]

    @cached_property
    def current_ensures(self) -> list[Expression]:
        """What the postconditions' quantifiers say of the positions that the loops have reached."""
        counters = [f.variable for each in (*self.outer, self) for f in each.frontiers[:1]]
        return [
            substitute(part.body, {part.variables[0].name: counter})
            for each in self.ensures
            for part in ground_terms(each)
            if isinstance(part, nodes.Quantifier) and len(part.variables) == 1
            for counter in counters[:1]
        ]

    @cached_property
    def steps(self) -> list[Guarded]:
        return list(_guarded(self.body, (), {}))

    @cached_property
    def assignments(self) -> list[tuple[Expression, Expression, tuple[Expression, ...]]]:
        """Each target and value outside its inner loops, with the tests above it."""
        return [
            (target, value, guards)
            for node, guards in self.steps
            if isinstance(node, statements.Assign) and node.operator == ":="
            for target, value in zip(node.targets, node.values, strict=False)
        ]

    def shift(self, frontier: Frontier) -> int:
        """Return how far the edge of what is done lies from the counter."""
        if frontier.direction < 0:
            return int(frontier.limit == ZERO and isinstance(self.loop, statements.While))
        return -int(linear(frontier.limit).constant > 0)

    def first_value(self, frontier: Frontier) -> Expression | None:
        if isinstance(self.loop, statements.For):
            return self.loop.first if frontier.direction > 0 else plus(self.loop.first, -1)
        return self.starts.get(frontier.variable.name)

    def sizes_indexed_by(self, number: Name) -> list[Expression]:
        whole = (self.outer[0] if self.outer else self).loop
        reads = (part for part in walk(whole) if isinstance(part, nodes.Index))
        return unique(size for read in reads for at, size in self.ranges_of(read) if at == number)

    def ranges_of(self, read: nodes.Index) -> list[tuple[Expression, Expression]]:
        """Return each index of an element, with the size that it has to stay below."""
        whole, indices = read.collection, read.indices
        if indices[1:]:
            return [(at, nodes.Member(whole, f"Length{n}")) for n, at in enumerate(indices)]
        size = self.size_of(whole) if self.context.kind_of(whole) != "map" else None
        return [(indices[0], size)] if size else []

    def size_of(self, collection: Expression) -> Expression | None:
        return self.context.scope.size_of(collection)

    @cached_property
    def moving(self) -> list[Name]:
        """The counters, and then the other variables that change."""
        return unique([*(each.variable for each in self.frontiers), *map(Name, self.changed)])

    def is_moving(self, term: Expression) -> bool:
        return mentions(term, [each.name for each in self.moving])

    @cached_property
    def inner(self) -> list["LoopSite"]:
        """The loops directly inside it."""
        starts = _forgetting(self.starts, _assigned_in(self.body))
        return list(_sites_in(self.body, self.method, self.context, starts, (*self.outer, self)))

    @property
    def tests(self) -> list[Expression]:
        """The guards of the loop and of the `if` statements in it, and those of each `case`."""
        found = []
        for part in walk(self.loop):
            if isinstance(part, statements.If | statements.While):
                found.append(part.guard)
            elif isinstance(part, statements.MatchStatement):
                patterns = self.context.scope.patterns
                found += (patterns.match(arm.pattern, part.subject, {}) for arm in part.cases)
        return found

    @property
    def last_values(self) -> dict[str, Expression]:
        """Where the counter stands once the loop has run to its end."""
        is_plain = isinstance(self.loop, statements.For) or len(conjuncts(self.loop.guard)) == 1
        return {
            each.variable.name: each.limit if each.direction > 0 else plus(each.limit, -1)
            for each in self.frontiers[: int(is_plain)]
            if not self.is_moving(each.limit)
        }

    @property
    def changes_objects(self) -> bool:
        """It calls something, or assigns to what is no variable of the body."""
        targets = (t for t in _targets(self.body) if not isinstance(t, nodes.Index))
        fields = [
            each.name for each in self.context.scope.fields_of(self.context.scope.target.parent)
        ]
        is_field = any(not isinstance(t, Name) or t.name in fields for t in targets)
        return is_field or any(isinstance(p, statements.CallStatement) for p in walk(self.body))

    @property
    def targets(self) -> list[Expression]:
        """All that its body assigns to."""
        return list(_targets(self.body))

    @cached_property
    def changed(self) -> list[str]:
        return [name for name in _assigned_in(self.body) if name in self.starts]

    @property
    def flags(self) -> list[str]:
        """The boolean variables that change."""
        return [name for name in self.changed if self.context.kind_of(Name(name)) == "bool"]

    @cached_property
    def written_arrays(self) -> list[Expression]:
        targets = _targets(self.body)
        return unique(target.collection for target in targets if isinstance(target, nodes.Index))

    @cached_property
    def frontiers(self) -> list[Frontier]:
        loop = self.loop
        if isinstance(loop, statements.For):
            return [
                Frontier(Name(loop.variable.name), 1 if loop.direction == "to" else -1, loop.limit)
            ]
        found = []
        for test, name in ((t, n) for t in conjuncts(loop.guard) for n in self.changed):
            if isinstance(test, Binary) and test.operator == "!=" and test.left == Name(name):
                direction = self._step_of(Name(name))
                limit = test.right if direction > 0 else plus(test.right, 1)
                found.append(Frontier(Name(name), direction, limit))
            elif bound := bound_on(name, test):
                found.append(Frontier(Name(name), 1 if bound[0] else -1, bound[1]))
        found = [each for each in found if self.context.kind_of(each.variable) == "int"]
        stepping = (Name(name) for name in self.changed if mentions(loop.guard, [name]))
        return found or [
            Frontier(variable, self._step_of(variable), variable)
            for variable in stepping
            if self.steps_of(variable) in ([1], [-1])
        ]

    def steps_of(self, variable: Name) -> list[int]:
        """Return the constants that the body adds to a variable."""
        values = _values_given(self.body, variable)
        return unique(filter(None, (offset(value, variable) for value in values)))

    def _step_of(self, variable: Name) -> int:
        return -1 if any(step < 0 for step in self.steps_of(variable)) else 1


def is_permutation(claim: Expression) -> bool:
    """Return whether it says that an array holds the same elements as it did."""
    if not (isinstance(claim, Binary) and claim.operator == "=="):
        return False
    now, before = (rewrite(side, _without_old) for side in (claim.left, claim.right))
    return now == before and getattr(now, "name", "") == "multiset"


def _without_old(node: Node) -> Node:
    return node.value if isinstance(node, nodes.Old) else node


def appended(target: Expression, value: Expression) -> Expression | None:
    """Return the `item` of `target := target + [item]`."""
    match value:
        case Binary("+", left, nodes.Display("seq", (item,))) if left == target:
            return item
    return None


def _guarded(
    node: Node, guards: tuple[Expression, ...], values: dict[str, Expression]
) -> Iterator[Guarded]:
    """Yield each simple statement with the tests above it, and with local variables written out."""
    match node:
        case statements.Block(steps):
            values = dict(values)
            for step in steps:
                if isinstance(step, statements.Declare) and step.operator == ":=":
                    pairs = zip(step.patterns, step.values, strict=False)
                    values |= {
                        p.name: substitute(v, values)
                        for p, v in pairs
                        if isinstance(p, nodes.Variable)
                    }
                yield from _guarded(step, guards, values)
        case statements.If(guard, then, otherwise) if not isinstance(
            guard, nodes.Wildcard | nodes.BindingGuard
        ):
            test = substitute(guard, values)
            yield from _guarded(then, (*guards, test), values)
            yield from _guarded(otherwise, (*guards, negate(test)), values) if otherwise else ()
        case statements.Assign() | statements.Jump() | statements.Command():
            yield substitute(node, values), guards


def _targets(node: Node) -> Iterator[Expression]:
    return (t for step in walk(node) if isinstance(step, statements.Assign) for t in step.targets)


def _values_given(code: Node, variable: Name) -> Iterator[Expression]:
    steps = (s for s in walk(code) if isinstance(s, statements.Assign) and s.operator == ":=")
    pairs = (pair for step in steps for pair in zip(step.targets, step.values, strict=False))
    return (value for target, value in pairs if target == variable)


def _assigned_in(node: Node) -> list[str]:
    return unique(target.name for target in _targets(node) if isinstance(target, Name))


def _sites_in(
    node: Node,
    method: Method,
    context: Context,
    starts: Mapping[str, Expression | None],
    outer: tuple[LoopSite, ...] = (),
) -> Iterator[LoopSite]:
    """Yield the outermost loops."""
    if isinstance(node, statements.Block):
        earlier: tuple[LoopSite, ...] = ()
        for statement in node.statements:
            found = list(_sites_in(statement, method, context, starts, outer))
            context, starts = _after(statement, context, starts)
            if found and found[0].loop is statement:
                found[0] = replace(found[0], earlier=earlier)
                earlier = (*earlier, found[0])
                starts = {
                    **starts,
                    **{n: v for n, v in found[0].last_values.items() if n in starts},
                }
            yield from found
    elif isinstance(node, statements.While | statements.For) and node.body:
        if isinstance(node, statements.For):
            context = context.declare(node.variable.name)
            starts = {**starts, node.variable.name: None}
        yield LoopSite(node, node.body, method, context, starts, outer)
    elif not isinstance(node, Expression):
        for child in children(node):
            yield from _sites_in(child, method, context, starts, outer)


def _after(
    statement: Node, context: Context, starts: Mapping[str, Expression | None]
) -> tuple[Context, Mapping[str, Expression | None]]:
    values: dict[str, Expression | None] = dict.fromkeys(_assigned_in(statement))
    starts = _forgetting(starts, list(values))
    if isinstance(statement, statements.Declare):
        given = dict(enumerate(statement.values if statement.operator == ":=" else ()))
        for position, variable in enumerate(statement.patterns):
            if isinstance(variable, Variable):
                value = given.get(position)
                context = context.declare(variable.name, _type_of(context, variable, value))
                values |= {variable.name: value} if statement.operator else {}
    elif isinstance(statement, statements.Assign) and statement.operator == ":=":
        pairs = zip(statement.targets, statement.values, strict=False)
        values |= {t.name: v for t, v in pairs if isinstance(t, Name) and not mentions(v, values)}
    return context, {**starts, **values}


def _type_of(context: Context, variable: Variable, value: Expression | None) -> ValueType:
    if variable.type:
        return context.scope.types.read(variable.type, context.scope.place)
    later = _values_given(syntax_of(context.scope.target), Name(variable.name))
    types = map(context.type_of, chain([value] if value else [], later))
    return next((each for each in types if each != UNKNOWN), UNKNOWN)


def _forgetting(
    starts: Mapping[str, Expression | None], changed: list[str]
) -> dict[str, Expression | None]:
    return {
        name: None if name in changed or (value and mentions(value, changed)) else value
        for name, value in starts.items()
    }
