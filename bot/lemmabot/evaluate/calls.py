"""One call of a declaration on concrete values: its inputs, and an outcome."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.walk import rewrite
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.values import Array, Heap, Instance, Value

UNNAMED_RESULT = "result"


@dataclass(frozen=True, eq=False)
class Call:
    contract: Contract
    inputs: Mapping[str, Value]
    results: Mapping[str, Value] = field(default_factory=dict)
    heap: Heap = field(default_factory=dict)
    """What the call leaves in the arrays and objects that it changes."""

    def shown_inputs(self) -> dict[str, str]:
        """Spell each input, and an object field by field."""
        return dict(self._described(self.inputs, {}))

    def shown_outcome(self) -> dict[str, str]:
        changed = {name: value for name, value in self.inputs.items() if _is_in(value, self.heap)}
        return dict(self._described({**self.results, **changed}, self.heap))

    def _described(self, values: Mapping[str, Value], heap: Heap) -> Iterator[tuple[str, str]]:
        literal = Evaluator(self.contract.program, self.contract.declaration).literal
        for name, value in values.items():
            contents = heap.get(value, value.contents) if is_reference(value) else value
            if isinstance(value, Instance):
                prefix = "" if name == "this" else f"{name}."
                fields = {prefix + n: v for n, v in contents.items() if not is_footprint(v)}
                yield from self._described(fields, heap)
            else:
                yield name, literal(contents)


def result_names(contract: Contract) -> list[str]:
    return [result.name or UNNAMED_RESULT for result in contract.results]


def postconditions(contract: Contract) -> list[Expression]:
    """Return them with a function's call of itself replaced by the name of its result."""
    clauses, declaration = contract.expressions("ensures"), contract.declaration
    if not declaration.kind.is_function:
        return clauses
    arguments = tuple(nodes.Name(parameter.name) for parameter in contract.parameters)
    itself, result = nodes.Call(nodes.Name(declaration.name), arguments), result_names(contract)[0]
    if not clauses and declaration.body:  # its body is all that it promises
        return [nodes.Binary("==", nodes.Name(result), itself)]
    return [
        rewrite(c, lambda node: nodes.Name(result) if node == itself else node) for c in clauses
    ]


def is_reference(value: Value) -> bool:
    return isinstance(value, Array | Instance)


def is_footprint(value: Value) -> bool:
    """Return whether it is a set of objects, such as `Repr`."""
    return isinstance(value, frozenset) and any(map(is_reference, value))


def _is_in(value: Value, heap: Heap) -> bool:
    if not is_reference(value):
        return False
    inside = value.contents.values() if isinstance(value, Instance) else ()
    return value in heap or any(_is_in(inner, heap) for inner in inside)
