"""One rule for each kind of expression."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from typing import Any

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression, Variable
from lemmabot.evaluate.interpreter import operations, ranges
from lemmabot.evaluate.interpreter.definitions import Definitions
from lemmabot.evaluate.interpreter.machine import Frame, Machine
from lemmabot.evaluate.interpreter.operations import as_int, truth
from lemmabot.evaluate.values import (
    TUPLE,
    Array,
    Data,
    Function,
    Instance,
    Map,
    Multiset,
    OutOfFuel,
    Undefined,
    Unknown,
    Unrefuted,
    Value,
    in_order,
    parts,
)

_MOST_GUESSES = 200
_DECIDED_BY = {"&&": (False, False, False), "||": (True, True, True), "==>": (False, True, True)}
"""The value of the left operand that decides the result, that of the right, and the result."""


class Terms(Machine):
    def __init__(self, definitions: Definitions) -> None:
        super().__init__(definitions)
        self._ways: dict[tuple[int, bool], tuple[nodes.Node, list[ranges.Disjunct]]] = {}
        self._rules: dict[type, Callable[[Any, Frame], Value]] = {
            nodes.Literal: lambda n, _: operations.read_literal(n.kind, n.text),
            nodes.Name: self.name,
            nodes.Member: self.member,
            nodes.Call: self.call,
            nodes.Instantiation: lambda n, f: self.run(n.generic, f),
            nodes.GhostArgument: lambda n, f: self.run(n.value, f),
            nodes.StatementExpression: lambda n, f: self.run(n.value, f),
            nodes.Unary: lambda n, f: operations.unary(n.operator, self.run(n.operand, f)),
            nodes.Cardinality: lambda n, f: operations.size(self.run(n.operand, f)),
            nodes.Binary: self._binary,
            nodes.Chain: self._chain,
            nodes.Old: self._old,
            nodes.Builtin: self._builtin,
            nodes.Index: self._index,
            nodes.Slice: self._slice,
            nodes.IndexUpdate: self._index_update,
            nodes.FieldUpdate: self._field_update,
            nodes.Conversion: self._conversion,
            nodes.Display: self._display,
            nodes.MapDisplay: self._map_display,
            nodes.Conditional: self._conditional,
            nodes.Match: self._match,
            nodes.Let: self._let,
            nodes.Lambda: self._lambda,
            nodes.Quantifier: self._quantifier,
            nodes.SetComprehension: self._set,
            nodes.MapComprehension: self._map,
        }

    def run(self, node: Expression, frame: Frame) -> Value:
        self.fuel -= 1
        if self.fuel < 0:
            raise OutOfFuel("it takes too many steps")
        rule = self._rules.get(type(node))
        if rule is None:
            raise Unknown(f"a {type(node).__name__}")
        return rule(node, frame)

    def _binary(self, node: Binary, frame: Frame) -> Value:
        symbol, left, right = node.operator, node.left, node.right
        if symbol == "<==":
            symbol, left, right = "==>", right, left
        if symbol not in _DECIDED_BY:
            return operations.binary(symbol, self.run(left, frame), self.run(right, frame))
        by_left, by_right, result = _DECIDED_BY[symbol]
        try:
            if truth(self.run(left, frame)) == by_left:
                return result
        except (Undefined, OutOfFuel):
            raise
        except Unknown as doubt:
            try:
                if self.run(right, frame) is by_right:
                    return result
            except Unknown as second:
                raise (second if isinstance(second, Unrefuted) else Unknown(*second.args)) from None
            if isinstance(doubt, Unrefuted):
                raise Unrefuted(result if doubt.so_far == by_left else not result) from None
            raise
        return truth(self.run(right, frame))

    def _chain(self, node: nodes.Chain, frame: Frame) -> bool:
        left = self.run(node.operands[0], frame)
        for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
            right = self.run(operand, frame)
            if not operations.binary(symbol, left, right):
                return False
            left = operations.binary("+", left, right) if symbol == "!!" else right
        return True

    def _old(self, node: nodes.Old, frame: Frame) -> Value:
        if node.label:
            raise Unknown("a label")
        return self.run(node.value, frame._replace(heap=frame.old))

    def _builtin(self, node: nodes.Builtin, frame: Frame) -> Value:
        values = [self.run(argument, frame) for argument in node.arguments]
        references = [p for v in values for p in _references(v)]
        match node.name, values:
            case "multiset", [collection]:
                return Multiset.of(operations.members(collection))
            case "seq", [length, Function(apply)] if as_int(length) >= 0:
                return tuple(apply((index,)) for index in range(length))
            case "fresh", _ if not node.label:
                return None not in values and all(reference.fresh for reference in references)
            case "unchanged", _ if not node.label:
                before = frame._replace(heap=frame.old)
                return all(frame.contents(r) == before.contents(r) for r in references)
        raise Unknown(f"{node.name}(...)")

    def _index(self, node: nodes.Index, frame: Frame) -> Value:
        collection = self.run(node.collection, frame)
        indices = [self.run(index, frame) for index in node.indices]
        if not isinstance(collection, Array):
            return operations.select(collection, indices[0])
        return frame.contents(collection)[operations.offset_in(collection, indices)]

    def _slice(self, node: nodes.Slice, frame: Frame) -> Value:
        whole = self.run(node.collection, frame)
        low, high = (end and self.run(end, frame) for end in (node.low, node.high))
        return operations.subsequence(
            frame.contents(whole) if isinstance(whole, Array) else whole, low, high
        )

    def _index_update(self, node: nodes.IndexUpdate, frame: Frame) -> Value:
        operands = (node.collection, node.index, node.value)
        return operations.update(*(self.run(operand, frame) for operand in operands))

    def _field_update(self, node: nodes.FieldUpdate, frame: Frame) -> Value:
        record = self.run(node.value, frame)
        changes = {update.name: self.run(update.value, frame) for update in node.updates}
        if not isinstance(record, Data):
            raise Unknown("not a datatype")
        names = record.variant.fields or tuple(map(str, range(len(record.fields))))
        if not changes.keys() <= set(names):
            raise Undefined(f"{record.variant.name} lacks a field that is updated")
        return Data(record.variant, tuple(map(changes.get, names, record.fields)))

    def _conversion(self, node: nodes.Conversion, frame: Frame) -> Value:
        value, type_ = self.run(node.operand, frame), self.definitions.type(node.type, frame.site)
        base = self.definitions.base(type_).name
        if node.operator == "as":
            return self.coerce(type_, operations.convert(value, base))
        if type(value) is not int or base not in ("int", "nat"):
            raise Unknown("a type test")
        return self.admits(type_, value)

    def _display(self, node: nodes.Display, frame: Frame) -> Value:
        items = tuple(self.run(item, frame) for item in node.items)
        if node.kind == "tuple":
            return Data(TUPLE, items)
        if node.kind == "multiset":
            return Multiset.of(items)
        return items if node.kind == "seq" else frozenset(items)

    def _map_display(self, node: nodes.MapDisplay, frame: Frame) -> Value:
        return Map(
            {self.run(e.key, frame): self.run(e.value, frame) for e in node.entries}, node.kind
        )

    def _conditional(self, node: nodes.Conditional, frame: Frame) -> Value:
        branch = node.then if truth(self.run(node.condition, frame)) else node.otherwise
        return self.run(branch, frame)

    def _match(self, node: nodes.Match, frame: Frame) -> Value:
        subject = self.run(node.subject, frame)
        for case in node.cases:
            if (bound := self.bindings(case.pattern, subject, frame)) is not None:
                return self.run(case.body, frame.bind(bound))
        raise Undefined("no case matches")

    def _let(self, node: nodes.Let, frame: Frame) -> Value:
        if node.operator == ":|":
            return self._choice(node, frame)
        values = [self.run(value, frame) for value in node.values]
        if node.operator == ":-":
            if truth(self.select(values[0], "IsFailure", (), frame)):
                return self.select(values[0], "PropagateFailure", (), frame)
            values = [self.select(values[0], "Extract", (), frame) for _ in node.patterns]
        bound: dict[str, Value] = {}
        for pattern, value in zip(node.patterns, values, strict=False):
            if (found := self.bindings(pattern, value, frame)) is None:
                raise Undefined("a pattern does not match")
            bound |= found
        return self.run(node.body, frame.bind(bound))

    def _choice(self, node: nodes.Let, frame: Frame) -> Value:
        """Evaluate `var x :| P(x); e`, which is known only if every choice gives one value."""
        variables = [pattern for pattern in node.patterns if isinstance(pattern, Variable)]
        chosen = self._solutions(node, variables, node.values[0], frame)
        results = {self.run(node.body, inner) for inner in chosen}
        if len(results) != 1:
            raise Unknown("the result depends on a choice") if results else Undefined("no choice")
        return results.pop()

    def _lambda(self, node: nodes.Lambda, frame: Frame) -> Value:
        names = [variable.name for variable in node.variables]
        requires = [c.expressions[0] for c in node.clauses if c.keyword == "requires"]

        def apply(values: tuple[Value, ...]) -> Value:
            inner = frame.bind(dict(zip(names, values, strict=False)))
            if not all(truth(self.run(condition, inner)) for condition in requires):
                raise Undefined("the precondition of a lambda is false")
            return self.run(node.body, inner)

        return Function(apply)

    def _set(self, node: nodes.SetComprehension, frame: Frame) -> Value:
        term = node.term or nodes.Name(node.variables[0].name)
        members = self._solutions(node, node.variables, node.range or nodes.TRUE, frame)
        return frozenset(self.run(term, inner) for inner in members)

    def _map(self, node: nodes.MapComprehension, frame: Frame) -> Value:
        key = node.key or nodes.Name(node.variables[0].name)
        members = self._solutions(node, node.variables, node.range or nodes.TRUE, frame)
        return Map({self.run(key, f): self.run(node.value, f) for f in members}, node.kind)

    def _solutions(
        self, binder: nodes.Node, variables: Sequence[Variable], range_: Expression, frame: Frame
    ) -> Iterator[Frame]:
        formula = _guarded(variables, range_, "&&", nodes.TRUE)
        for inner in self._candidates(binder, variables, formula, True, frame):
            if truth(self.run(formula, inner)):
                yield inner

    def _quantifier(self, node: nodes.Quantifier, frame: Frame) -> bool:
        decisive = node.kind == "exists"
        formula = _guarded(node.variables, node.range, "&&" if decisive else "==>", node.body)
        doubt: Unknown | None = None
        try:
            for inner in self._candidates(node, node.variables, formula, decisive, frame):
                try:
                    if truth(self.run(formula, inner)) == decisive:
                        return decisive
                except (Undefined, OutOfFuel):
                    raise
                except Unknown as unknown:
                    doubt = unknown
        except ranges.Unbounded:
            return self._try_values_in_view(node.variables, formula, decisive, frame)
        if doubt:
            raise doubt
        return not decisive

    def _candidates(
        self,
        binder: nodes.Node,
        variables: Sequence[Variable],
        formula: Expression,
        wanted: bool,
        frame: Frame,
    ) -> Iterator[Frame]:
        """Bind the variables in every way that can give the formula the wanted value."""
        names = tuple(variable.name for variable in variables)
        if (id(binder), wanted) not in self._ways:
            ways = ranges.disjuncts(formula, wanted, frozenset({*names, *frame.variables}))
            self._ways[id(binder), wanted] = binder, ways  # kept, so that its id stays its own
        types = {v.name: self.definitions.type(v.type, frame.site) for v in variables if v.type}
        finite = {n: values for n, t in types.items() if (values := self.all_values(t))}
        naturals = frozenset(n for n, t in types.items() if self.definitions.base(t).name == "nat")
        seen = set()
        for way in self._ways[id(binder), wanted][1]:
            enumeration = ranges.Enumeration(
                way, lambda term, bound: self.run(term, frame.bind(bound)), finite, naturals
            )
            for bound in enumeration.assignments(names + way.witnesses, {}):
                self.run(nodes.TRUE, frame)  # a huge range must run out of fuel too
                values = tuple(bound[name] for name in names)
                if values not in seen and all(self.admits(t, bound[n]) for n, t in types.items()):
                    seen.add(values)
                    yield frame.bind(dict(zip(names, values, strict=True)))

    def _try_values_in_view(
        self, variables: Sequence[Variable], formula: Expression, decisive: bool, frame: Frame
    ) -> bool:
        """Decide a quantifier that has no finite range by one witness or counterexample."""
        held = [*frame.variables.values(), *frame.heap.values()]
        in_view = [part for value in held for part in parts(value) if not isinstance(part, dict)]
        numbers = {n + step for n in (0, 3, *in_view) if type(n) is int for step in range(-2, 3)}
        guesses = [*sorted(numbers, key=abs), *in_order({p for p in in_view if type(p) is not int})]
        types = {v.name: self.definitions.type(v.type, frame.site) for v in variables if v.type}
        tried = False
        for values in islice(product(guesses, repeat=len(variables)), _MOST_GUESSES):
            bound = {v.name: value for v, value in zip(variables, values, strict=True)}
            try:
                if all(self.admits(type_, bound[name]) for name, type_ in types.items()):
                    if truth(self.run(formula, frame.bind(bound))) == decisive:
                        return decisive
                    tried = True
            except OutOfFuel:
                raise
            except Unknown:
                continue
        raise Unrefuted(not decisive) if tried else Unknown("a quantifier has no finite range")


def _guarded(
    variables: Sequence[Variable], range_: Expression | None, symbol: str, body: Expression
) -> Expression:
    for guard in reversed(ranges.guards(variables, range_)):
        body = Binary(symbol, guard, body)
    return body


def _references(value: Value) -> list[Array | Instance]:
    items = value if isinstance(value, tuple | frozenset) else [value]
    return [item for item in items if isinstance(item, Array | Instance)]
