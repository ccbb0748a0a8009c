"""Give a name to what a plan would compute several times.

Unfolding replaced the contract's `var` bindings by their values, so those get their names back.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.cursor import is_name
from lemmabot.dafny.syntax.nodes import Binary, Conditional, Expression, Name, Node
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.dafny.syntax.walk import children
from lemmabot.tactics.logic import terms
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.plan import Assign, Branch, Declare, Step, Steps, map_expressions
from lemmabot.tactics.plans.unfold import elaborate


def name_for(context: Context, value: Expression) -> str:
    if function := context.scope.called(value):
        lowered = function.name[0].lower() + function.name[1:]
        return lowered if is_name(lowered) and lowered not in context.taken else f"{lowered}Value"
    return "items" if terms.as_tabulation(value) else "value"


def bindings_in(context: Context, node: Node) -> Iterator[tuple[Expression, str]]:
    match node:
        case nodes.Let((nodes.Variable(name),), ":=", (value,), body):
            yield elaborate(context, value), name
            yield from bindings_in(context, substitute(body, {name: value}))
        case _:
            for child in children(node):
                yield from bindings_in(context, child)


@dataclass(frozen=True)
class Naming:
    bindings: Mapping[Expression, str]
    ghosts: Set[str]

    def steps(self, context: Context, steps: Steps) -> Steps:
        if not steps:
            return ()
        first = steps[0]
        match first:
            case Assign((Name(result),), (nodes.Call() as record,)) if result not in self.ghosts:
                if result in context.variables and context.scope.constructor(record):
                    steps = (first, *_replaced(steps[1:], {record: Name(result)}))
        for value in (part for read in self._reads(first) for part in _always_evaluated(read)):
            if self._deserves_a_name(context, value, steps):
                name = context.fresh(self.bindings.get(value) or name_for(context, value))
                declaration = Declare(name, context.type_of(value), value)
                shorter = {
                    terms.replace_terms(v, {value: Name(name)}): n for v, n in self.bindings.items()
                }
                rest = _replaced(steps, {value: Name(name)})
                return declaration, *Naming(shorter, self.ghosts).steps(
                    context.after([declaration]), rest
                )
        if isinstance(first, Branch):
            arms = self.steps(context, first.then), self.steps(context, first.otherwise)
            first = Branch(first.condition, *arms)
        return first, *self.steps(context.after([first]), steps[1:])

    def _reads(self, step: Step) -> Iterator[Expression]:
        if isinstance(step, Branch):
            yield step.condition
        elif isinstance(step, Assign) and not any(
            terms.mentions(t, self.ghosts) for t in step.targets
        ):
            yield from step.values

    def _deserves_a_name(self, context: Context, value: Expression, steps: Steps) -> bool:
        is_bound = value in self.bindings and terms.size(value) > 1
        if not (is_bound or context.scope.called(value)):
            return False
        uses = (part for read in self._all_reads(steps) for part in terms.subexpressions(read))
        return sum(part == value for part in uses) > 1

    def _all_reads(self, steps: Iterable[Step]) -> Iterator[Expression]:
        """Yield what the steps read, outside loops: their invariants are written already."""
        for step in steps:
            yield from self._reads(step)
            if isinstance(step, Branch):
                yield from self._all_reads(step.then + step.otherwise)


def _always_evaluated(value: Expression) -> Iterator[Expression]:
    """Yield the parts that stand behind no condition, innermost first."""
    parts: Iterable[Node] = children(value)
    match value:
        case Conditional(first) | Binary("&&" | "||" | "==>", first) | nodes.Match(first):
            parts = [first]
        case nodes.Chain(operands):
            parts = operands[:2]
        case _ if hasattr(value, "variables") or isinstance(value, nodes.Let):
            parts = []
    for part in parts:
        yield from _always_evaluated(part) if isinstance(part, Expression) else ()
    yield value


def _replaced(steps: Steps, by: Mapping[Expression, Expression]) -> Steps:
    def change(expression: Expression) -> Expression:
        return terms.replace_terms(expression, by)

    return tuple(
        Branch(change(step.condition), _replaced(step.then, by), _replaced(step.otherwise, by))
        if isinstance(step, Branch)
        else map_expressions(step, change)
        for step in steps
    )
