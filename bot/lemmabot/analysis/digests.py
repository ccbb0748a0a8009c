"""Hash each node of a graph together with all that it reaches, in time linear in the graph."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from lemmabot.cache import content_key

_Node = TypeVar("_Node", bound=Hashable)


class Cycles(Generic[_Node]):
    """Finds strongly connected components, by Tarjan's method, in just the part that is asked for.

    Graph libraries need the whole graph first, and here each edge costs a parse.
    """

    def __init__(self, successors: Callable[[_Node], Iterable[_Node]]) -> None:
        self._successors = successors
        self._components: dict[_Node, tuple[_Node, ...]] = {}
        self._lock = threading.Lock()  # several threads may read one program

    def around(self, node: _Node) -> tuple[_Node, ...]:
        """Return the node and all that share a cycle with it."""
        with self._lock:
            for _ in self.discover(node):
                pass
        return self._components[node]

    def discover(self, start: _Node) -> Iterator[tuple[_Node, ...]]:
        """Yield each new component that the start reaches, after those that it reaches itself."""
        if start in self._components:
            return
        stack, positions, lowest = [start], {start: 0}, {start: 0}
        path = [(start, iter(self._successors(start)))]
        while path:
            node, rest = path[-1]
            following = next((n for n in rest if n not in self._components), None)
            if following is None:
                path.pop()
                if lowest[node] < positions[node]:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
                    continue
                component = tuple(stack[positions[node] :])
                del stack[positions[node] :]
                self._components.update(dict.fromkeys(component, component))
                yield component
            elif following in positions:
                lowest[node] = min(lowest[node], positions[following])
            else:
                positions[following] = lowest[following] = len(stack)
                stack.append(following)
                path.append((following, iter(self._successors(following))))


class Digests(Generic[_Node]):
    """Hashes nodes. `text` must say which node is which, since successors count in no order."""

    def __init__(
        self, successors: Callable[[_Node], Iterable[_Node]], text: Callable[[_Node], object]
    ) -> None:
        self._successors, self._text = successors, text
        self._cycles = Cycles(successors)
        self._digests: dict[_Node, str] = {}
        self._lock = threading.Lock()

    def of(self, node: _Node) -> str:
        with self._lock:
            for component in self._cycles.discover(node):
                texts = sorted(repr(self._text(member)) for member in component)
                beneath = {self._digests.get(s, "") for m in component for s in self._successors(m)}
                self._digests.update(dict.fromkeys(component, content_key(texts, sorted(beneath))))
        return self._digests[node]
