"""Visit and rebuild trees of any shape, so that no caller has to list the kinds of node."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar, cast

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Chain, Expression, Node

AnyNode = TypeVar("AnyNode", bound=Node)


def children(node: Node) -> Iterator[Node]:
    for name in field_names(node):
        value = getattr(node, name)
        if isinstance(value, Node):
            yield value
        elif isinstance(value, tuple):
            yield from (item for item in value if isinstance(item, Node))


def walk(node: Node) -> Iterator[Node]:
    """The node and all beneath it, parents first."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(list(children(current))))


def map_children(node: AnyNode, change: Callable[[Node], Node]) -> AnyNode:
    """The node with `change` applied to each direct child."""
    changes: dict[str, object] = {}
    for name in field_names(node):
        value = getattr(node, name)
        if isinstance(value, Node):
            changes[name] = change(value)
        elif isinstance(value, tuple) and value and isinstance(value[0], Node):
            changes[name] = tuple(map(change, value))
    return replace(node, **changes) if changes else node  # type: ignore[arg-type]


def rewrite(node: AnyNode, change: Callable[[Node], Node]) -> AnyNode:
    """The tree with `change` applied to every node, children first. It ignores scopes."""
    return cast(AnyNode, change(map_children(node, lambda child: rewrite(child, change))))


def operands(expression: Expression, operator: str) -> list[Expression]:
    """The parts that `operator` joins, however they are grouped."""
    found = []
    pending = [expression]
    while pending:
        current = pending.pop()
        if isinstance(current, Binary) and current.operator == operator:
            pending += [current.right, current.left]
        else:
            found.append(current)
    return found


def conjuncts(expression: Expression) -> list[Expression]:
    """The parts of `a && b`, with `x <= y < z` as its separate comparisons."""
    found: list[Expression] = []
    for part in operands(expression, "&&"):
        # `a !! b !! c` also says that a and c are disjoint, so it does not split into neighbours.
        if isinstance(part, Chain) and "!!" not in part.operators:
            found += map(Binary, part.operators, part.operands, part.operands[1:])
        else:
            found.append(part)
    return found


def last_name(expression: Node) -> str:
    """The `F` of `F`, `x.F`, `F<T>` or `F#[k]`; empty for anything else."""
    match expression:
        case nodes.Name(name) | nodes.Member(_, name):
            return name
        case nodes.Instantiation(inner) | nodes.PrefixName(inner):
            return last_name(inner)
    return ""


def field_names(node: Node) -> tuple[str, ...]:
    """Return all of a node's fields but its position: those that a dataclass lists for `match`."""
    return node.__match_args__
