"""Search for the outcomes that a contract allows for one input: results, and changes in place."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, permutations, product

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.parser import parse_clauses
from lemmabot.dafny.syntax.walk import conjuncts, last_name, walk
from lemmabot.evaluate.calls import Call, postconditions, result_names
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.samples import Samples, combinations, valid_inputs
from lemmabot.evaluate.values import Array, Instance, Unknown, Value, parts

_MOST_OUTCOMES = 400
_MOST_CHOICES = 150
_ALPHABET = 4

# A result by its name; an array's contents; or one field of an object.
_Place = str | Array | tuple[Instance, str]


class OutcomeSearch:
    """The search for one contract. It raises ParseError if a clause cannot be read."""

    def __init__(self, contract: Contract, fields: Collection[str] = ()) -> None:
        """An object's field may change if a postcondition or `fields` names it."""
        self.contract = contract
        self.evaluator = Evaluator(contract.program, contract.declaration)
        self.ensures = [part for clause in postconditions(contract) for part in conjuncts(clause)]
        self.samples = Samples(self.evaluator, [*contract.expressions("requires"), *self.ensures])
        types = (self.evaluator.type(result.type) for result in contract.results)
        self.result_types = dict(zip(result_names(contract), types, strict=True))
        nodes_in = [node for clause in self.ensures for node in walk(clause)]
        self._named = {*fields, *(last_name(n) for n in nodes_in if isinstance(n, Expression))}
        equations = (n for n in nodes_in if isinstance(n, nodes.Binary) and n.operator == "==")
        self._equated = [
            (last_name(one), other)
            for equation in equations
            for one, other in ((equation.left, equation.right), (equation.right, equation.left))
        ]

    def inputs(self, steps: int) -> Iterator[dict[str, Value]]:
        return valid_inputs(self.contract, self.samples, steps)

    def allowed(self, inputs: Mapping[str, Value]) -> Iterator[Call]:
        """Yield the outcomes, among some that are likely, that the evaluator finds no fault in."""
        return filter(self.allows, self._outcomes(inputs))

    def allows(self, call: Call) -> bool:
        return all(self.may_hold(clause, call) for clause in self.ensures)

    def is_free(self, call: Call, result: str) -> bool:
        """Return whether every likely value of one result will do, with the others as they are."""
        values = self._likely(result, self.result_types[result], call.inputs)
        return all(self.allows(replace(call, results={**call.results, result: v})) for v in values)

    def seems_impossible(self, inputs: Mapping[str, Value]) -> bool:
        """Return whether there are likely outcomes, and the evaluator sees a fault in each."""
        is_any = False
        for call in self._outcomes(inputs):
            values, is_any = {**call.inputs, **call.results}, True
            verdicts = (self.evaluator.holds(each, values, call.heap, {}) for each in self.ensures)
            if False not in verdicts:
                return False
        return is_any

    def _outcomes(self, inputs: Mapping[str, Value]) -> Iterator[Call]:
        choices = {**self._results(inputs), **self._changeable(inputs)}
        rows = islice(combinations(list(choices.values())), _MOST_OUTCOMES) if choices else ()
        return (self._call(inputs, dict(zip(choices, row, strict=True))) for row in rows)

    def may_hold(self, formula: Expression, call: Call) -> bool:
        values = {**call.inputs, **call.results}
        return self.evaluator.seems_to_hold(formula, values, call.heap) is True

    def value(self, term: Expression, call: Call) -> Value:
        return self.evaluator.value(term, {**call.inputs, **call.results}, call.heap, {})

    def _call(self, inputs: Mapping[str, Value], chosen: Mapping[_Place, Value]) -> Call:
        heap: dict[Array | Instance, Value] = {}
        for place, value in chosen.items():
            if isinstance(place, Array):
                heap[place] = value
            elif isinstance(place, tuple):
                heap[place[0]] = {**heap.get(place[0], place[0].contents), place[1]: value}
        results = {place: value for place, value in chosen.items() if isinstance(place, str)}
        return Call(self.contract, inputs, results, heap)

    def _results(self, inputs: Mapping[str, Value]) -> dict[_Place, list[Value]]:
        return {name: self._likely(name, t, inputs) for name, t in self.result_types.items()}

    def _changeable(self, inputs: Mapping[str, Value]) -> dict[_Place, list[Value]]:
        found: dict[_Place, list[Value]] = {}
        clauses = (parse_clauses(c.text)[0] for c in self.contract.clauses("modifies"))
        for frame in (frame for clause in clauses for frame in clause.expressions):
            owner, names = frame, self._named
            if isinstance(frame, nodes.FieldFrame):
                owner, names = frame.owner or nodes.Name("this"), {frame.name}
            with suppress(Unknown):
                value = self.evaluator.value(owner, inputs)
                for each in value if isinstance(value, frozenset) else [value]:
                    found |= self._states(each, names, inputs)
        return found

    def _states(
        self, reference: Value, names: Collection[str], inputs: Mapping[str, Value]
    ) -> dict[_Place, list[Value]]:
        if isinstance(reference, Array) and len(reference.shape) == 1:
            element = self.evaluator.type(reference.element_type)
            rows = self._rows(element, inputs, [reference.contents])
            return {reference: [row for row in rows if len(row) == len(reference.contents)]}
        if not isinstance(reference, Instance):
            return {}
        definitions = self.evaluator.definitions
        fields = definitions.fields(definitions.types.itself(reference.owner))
        return {
            (reference, name): _distinct(
                [reference.contents[name], *self._likely(name, type_, inputs)]
            )
            for name, type_ in fields
            if name in names
            and not any(isinstance(p, Array | Instance) for p in parts(reference.contents[name]))
            if (member := definitions.member(reference.owner, name))
            and member.declaration.kind == "var"
        }

    def _likely(self, name: str, type_: ValueType, inputs: Mapping[str, Value]) -> list[Value]:
        """Return values for a result: what it is equated to, those in the inputs, small ones."""
        base, small = self.evaluator.definitions.base(type_), self.samples.of(type_)
        stated = []
        for term in (term for equated, term in self._equated if equated == name):
            with suppress(Unknown):
                stated.append(self.evaluator.value(term, inputs))
        if base.name in ("seq", "string", "array"):
            element = base.argument(0) if base.arguments else self.evaluator.type("char")
            given = [v.contents if isinstance(v, Array) else v for v in (*stated, *inputs.values())]
            rows = self._rows(element, inputs, [v for v in given if isinstance(v, tuple)])
            if base.name == "array":
                return [replace(Array.of(row, element.text), fresh=True) for row in rows]
            found = rows
        else:
            found = [*stated, *self._like(small, inputs), *small]
        return [v for v in _distinct(found) if self.evaluator.admits(type_, v)][:_MOST_CHOICES]

    def _like(self, examples: Sequence[Value], inputs: Mapping[str, Value]) -> list[Value]:
        """Return the values inside the inputs that are of the same kind as the examples."""
        if not examples:
            return []
        kind = _kind(examples[-1])
        found = _distinct(p for value in inputs.values() for p in parts(value) if _kind(p) == kind)
        if kind is int:
            found += [sum(found), *(value + step for value in found for step in (1, -1))]
        return found

    def _rows(
        self, element: ValueType, inputs: Mapping[str, Value], given: Sequence[tuple[Value, ...]]
    ) -> list[tuple[Value, ...]]:
        small = self.samples.of(element)
        items = _distinct([*self._like(small, inputs), *small])
        items = [item for item in items if self.evaluator.admits(element, item)]
        rows: list[tuple[Value, ...]] = [()]
        for row in (row for row in given if all(item in items for item in row)):
            rows += [row, *islice(permutations(row), 24), *(row[:n] for n in range(len(row)))]
            rows += (
                (*row[:at], item, *row[at + 1 :]) for at in range(len(row)) for item in items[:6]
            )
        rows += ((item,) for item in items[:12])
        rows += (row for length in (2, 3) for row in product(items[:_ALPHABET], repeat=length))
        return _distinct(rows)[:_MOST_CHOICES]


def _kind(value: Value) -> object:
    """Return a key that values of one type share. A collection's is unique: its type is unknown."""
    variant = getattr(value, "variant", None)
    if variant is not None and variant.datatype:
        return variant.datatype
    has_parts = isinstance(value, tuple | frozenset) or list(islice(parts(value), 1, 2))
    return object() if has_parts else type(value)


def _distinct(values: Iterable[Value]) -> list[Value]:
    return list(dict.fromkeys(values))
