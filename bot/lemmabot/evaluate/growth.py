"""Grow new inputs from those that met a precondition, and shrink one to what matters in it.

An invariant ties the parts of a state together, so nearly every state in a table of samples breaks
it. Small edits to a good state often keep it, and so do the program's own transitions.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import walk
from lemmabot.evaluate.samples import Samples
from lemmabot.evaluate.values import TUPLE, Data, Map, Unknown, Value, Variant

Inputs = dict[str, Value]

_DEEPEST = 4
_MOST_EDITS = 3
_MOST_CUTS_TRIED = 400
_MEAN_POSITION = 2
"""In a type's samples. It is low, so that a key and what refers to it are often equal."""


class Growth:
    """Yields inputs without end, or none if every input is a scalar. The choices are seeded."""

    def __init__(
        self, samples: Samples, types: Mapping[str, ValueType], clauses: Sequence[nodes.Expression]
    ) -> None:
        self._samples, self._types = samples, types
        self._definitions = samples.evaluator.definitions
        self._chance = random.Random(0)
        self._valid: list[Inputs] = []
        self._seen: set[tuple[Value, ...]] = set()
        self._calls = [
            node
            for clause in clauses
            for node in walk(clause)
            if isinstance(node, nodes.Call) and not free_variables(node).isdisjoint(types)
        ]

    def keep(self, inputs: Inputs) -> bool:
        """Take note of inputs that meet the precondition, and return whether they are new."""
        is_new = (values := tuple(inputs.values())) not in self._seen
        self._seen.add(values)
        if is_new:
            self._valid.append(inputs)
        return is_new

    def __iter__(self) -> Iterator[Inputs]:
        bases = [self._definitions.base(type_) for type_ in self._types.values()]
        has_parts = any(base.arguments or self._variants(base) for base in bases)
        while has_parts and all(map(self._samples.of, self._types.values())):
            if not self._valid:
                yield {name: self._fresh(type_) for name, type_ in self._types.items()}
                continue
            # The later of two: it is likelier to have grown.
            inputs = dict(self._valid[max(self._chance.choices(range(len(self._valid)), k=2))])
            if self._calls and self._chance.getrandbits(1):
                inputs |= self._next_state(inputs)
            for name in self._chance.choices(
                [*self._types], k=self._chance.randint(1, _MOST_EDITS)
            ):
                inputs[name] = self._edited(self._types[name], inputs[name])
            yield inputs

    def _next_state(self, inputs: Inputs) -> Inputs:
        """Return an input replaced by what a call in the contract makes of it, or nothing."""
        with suppress(Unknown):
            result = self._samples.evaluator.value(self._chance.choice(self._calls), inputs)
            for state in (result, *result.fields[:1]) if isinstance(result, Data) else ():
                for name, old in inputs.items():
                    if _is_of_one_datatype(state, old) and not self._types[name].arguments:
                        return {name: state}
        return {}

    def _variants(self, base: ValueType) -> Mapping[Variant, Sequence[ValueType]]:
        if base.name == "tuple":
            return {TUPLE: base.arguments}
        return dict(self._definitions.variants(base))

    def _fresh(self, type_: ValueType, depth: int = 0) -> Value:
        """The type must have samples."""
        if depth < _DEEPEST and (variants := self._variants(type_)):
            variant, fields = self._chance.choice([*variants.items()])
            if all(map(self._samples.of, fields)):
                return Data(variant, tuple(self._fresh(field, depth + 1) for field in fields))
        values = self._samples.of(type_)
        return values[int(self._chance.expovariate(1 / _MEAN_POSITION)) % len(values)]

    def _edited(self, type_: ValueType, value: Value) -> Value:
        base = self._definitions.base(type_)
        if not all(map(self._samples.of, (type_, *base.arguments))):
            return value
        found: Value
        if isinstance(value, Data) and value.fields and self._chance.randrange(4):
            fields, at = list(value.fields), self._chance.randrange(len(value.fields))
            fields[at] = self._edited(self._variants(base)[value.variant][at], fields[at])
            found = Data(value.variant, tuple(fields))
        elif base.name in ("seq", "set") and base.arguments:
            found = type(value)(self._with_one_more(base.arguments[0], list(value)))
        elif base.name == "map" and base.arguments:
            key, held = self._fresh(base.arguments[0]), base.arguments[-1]
            old = value.entries.get(key)
            new = self._fresh(held) if old is None else self._edited(held, old)
            found = Map({**value.entries, key: new})
        else:
            found = self._fresh(type_)
        return found if self._samples.evaluator.admits(type_, found) else value

    def _with_one_more(self, element: ValueType, items: list[Value]) -> list[Value]:
        at = self._chance.randint(0, len(items))
        return [*items[:at], self._fresh(element), *items[at:]]


def _is_of_one_datatype(first: Value, second: Value) -> bool:
    is_data = isinstance(first, Data) and isinstance(second, Data)
    return is_data and first.variant.datatype == second.variant.datatype != TUPLE.datatype


def shrunk(inputs: Inputs, still_serves: Callable[[Inputs], bool]) -> Inputs:
    """Take elements out of the inputs' collections for as long as they still serve."""
    tries = iter(range(_MOST_CUTS_TRIED))
    while True:
        cuts = (inputs | {name: less} for name, old in inputs.items() for less in _less(old))
        found = next((cut for cut, _ in zip(cuts, tries, strict=False) if still_serves(cut)), None)
        if found is None:
            return inputs
        inputs = found


def _less(value: Value) -> Iterator[Value]:
    """Yield the value with one element taken out, at any depth."""
    if isinstance(value, Data):
        for at, field in enumerate(value.fields):
            before, after = value.fields[:at], value.fields[at + 1 :]
            yield from (Data(value.variant, (*before, less, *after)) for less in _less(field))
    elif isinstance(value, Map):
        for key, held in value.entries.items():
            yield Map({k: v for k, v in value.entries.items() if k != key}, value.keyword)
            yield from (Map({**value.entries, key: less}, value.keyword) for less in _less(held))
    elif isinstance(value, tuple | frozenset):
        items = list(value)
        yield from (type(value)(items[:at] + items[at + 1 :]) for at in range(len(items)))
