"""Free variables and substitution.

Names are not resolved, so functions, constants and modules count as free variables too.
"""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import cast

from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import Expression, Name, Node, Variable
from lemmabot.dafny.syntax.walk import AnyNode, children, map_children, walk
from lemmabot.memo import cached_on_argument


@cached_on_argument
def free_variables(node: Node) -> frozenset[str]:
    if isinstance(node, Name):
        return frozenset({node.name})
    found: set[str] = set()
    for child, bound in scoped_children(node):
        found |= free_variables(child) - bound
    return frozenset(found)


@cached_on_argument
def bound_variables(node: Node) -> frozenset[str]:
    return frozenset(part.name for part in walk(node) if isinstance(part, Variable))


def fresh_name(wanted: str, taken: Container[str]) -> str:
    numbered = (f"{wanted}{number}" for number in count(1))
    return wanted if wanted not in taken else next(name for name in numbered if name not in taken)


def substitute(node: AnyNode, replacements: Mapping[str, Expression]) -> AnyNode:
    """Replace free names all at once, renaming each bound variable that would capture one."""
    free = free_variables(node)
    needed = {name: value for name, value in replacements.items() if name in free}
    incoming = {name for value in needed.values() for name in free_variables(value)}
    bound = bound_variables(node)
    taken = {*incoming, *free, *bound}
    renames = {}
    for name in sorted(bound & incoming):
        renames[name] = fresh_name(name, taken)
        taken.add(renames[name])
    return cast(AnyNode, _substitute(node, needed, renames))


def pattern_variables(patterns: Iterable[Node]) -> list[Variable]:
    found = []
    for pattern in patterns:
        found += (
            [pattern] if isinstance(pattern, Variable) else pattern_variables(children(pattern))
        )
    return found


def _substitute(node: Node, active: Mapping[str, Expression], renames: Mapping[str, str]) -> Node:
    if not renames and free_variables(node).isdisjoint(active):
        return node
    if isinstance(node, Name):
        return active.get(node.name, node)
    scopes = (bound for _, bound in scoped_children(node))

    def visit(child: Node) -> Node:
        bound = next(scopes)
        inner = {name: value for name, value in active.items() if name not in bound}
        inner |= {name: Name(renames[name]) for name in bound if name in renames}
        return _substitute(child, inner, renames)

    rebuilt = map_children(node, visit)
    if isinstance(rebuilt, Variable) and rebuilt.name in renames:
        return replace(rebuilt, name=renames[rebuilt.name])
    return rebuilt


def scoped_children(node: Node) -> Iterator[tuple[Node, frozenset[str]]]:
    """Each child, in order, with the names that `node` binds in it."""
    if isinstance(node, statements.Block):
        declared: frozenset[str] = frozenset()
        for statement in node.statements:
            yield statement, declared
            declared |= _declared_by(statement)
    elif isinstance(node, Variable):
        # The range of `x <- s | P(x)` sees x, and its domain does not.
        yield from _split(node, _names([node]), outside=[node.domain])
    elif isinstance(node, nodes.Let | statements.Declare):
        outside = node.values if node.operator != ":|" else ()
        yield from _split(node, _names(node.patterns), outside)
    elif isinstance(node, nodes.MatchCase | statements.StatementCase):
        yield from _split(node, _names([node.pattern]))
    elif isinstance(node, nodes.Conditional):
        yield from _split(node, _guarded(node.condition), [node.condition, node.otherwise])
    elif isinstance(node, statements.If):
        yield from _split(node, _guarded(node.guard), [node.guard, node.otherwise])
    elif isinstance(node, statements.GuardedCase):
        yield from _split(node, _guarded(node.guard), [node.guard])
    elif isinstance(node, statements.For):
        yield from _split(node, _names([node.variable]), [node.first, node.limit])
    else:
        variables: tuple[Variable, ...] = getattr(node, "variables", ())
        for position, child in enumerate(children(node)):
            # The variables come first, and each sees only those before it.
            yield child, _names(variables[:position])


def _split(
    node: Node, bound: frozenset[str], outside: Iterable[Node | None] = ()
) -> Iterator[tuple[Node, frozenset[str]]]:
    """Yield each child with `bound`, but those `outside` with nothing.

    One object may be a child twice, in and out of the scope. Those outside come first.
    """
    remaining = list(outside)
    for child in children(node):
        position = next((at for at, other in enumerate(remaining) if other is child), None)
        if position is not None:
            del remaining[position]
        yield child, bound if position is None else frozenset()


def _names(patterns: Iterable[Node]) -> frozenset[str]:
    return frozenset(variable.name for variable in pattern_variables(patterns))


def _guarded(guard: Expression) -> frozenset[str]:
    return _names(guard.variables if isinstance(guard, nodes.BindingGuard) else ())


def _declared_by(statement: Node) -> frozenset[str]:
    while isinstance(statement, statements.Labelled | statements.Attributed):
        statement = statement.statement
    return _names(statement.patterns if isinstance(statement, statements.Declare) else ())
