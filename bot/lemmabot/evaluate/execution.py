"""Run the statements of a body on concrete values."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import Expression, Node
from lemmabot.dafny.syntax.scopes import pattern_variables
from lemmabot.dafny.syntax.walk import last_name
from lemmabot.evaluate.calls import result_names
from lemmabot.evaluate.interpreter.operations import offset_in
from lemmabot.evaluate.samples import Samples
from lemmabot.evaluate.values import Array, Heap, Instance, Unknown, Value, parts

_MOST_ROUNDS = 40
_DEEPEST_CALL = 6

_Variables = ChainMap[str, Value]


@dataclass(frozen=True)
class State:
    variables: Mapping[str, Value]
    heap: Heap


class _Jump(Exception):
    pass


class Execution:
    """One run of a body. It raises `Unknown` at a statement that it cannot follow."""

    def __init__(self, program: Program, samples: Samples) -> None:
        self.states: dict[int, list[State]] = defaultdict(list)
        """At each visit to a loop of the outermost body, by the loop's offset."""
        self.heap: dict[Array | Instance, Value] = {}
        self._program, self._samples = program, samples
        self._results: list[str] = []
        self._depth = -1

    def call(
        self, contract: Contract, body: Node | None, inputs: Mapping[str, Value]
    ) -> list[Value]:
        """Run a body as that of a method, and return the results."""
        if body is None or self._depth >= _DEEPEST_CALL:
            raise Unknown("a call that cannot be followed")
        samples, names = self._samples, result_names(contract)
        defaults = (samples.of(samples.evaluator.type(each.type))[:1] for each in contract.results)
        variables = ChainMap(
            {**inputs, **{n: (v or [None])[0] for n, v in zip(names, defaults, strict=True)}}
        )
        outer, self._results, self._depth = self._results, names, self._depth + 1
        with suppress(_Jump):
            self._run(body, variables)
        self._results, self._depth = outer, self._depth - 1
        return [variables[name] for name in names]

    def _run(self, node: Node, variables: _Variables) -> None:
        match node:
            case statements.Block(steps):
                inner = variables.new_child()
                for step in steps:
                    self._run(step, inner)
            case statements.Declare() | statements.Assign():
                self._assignment(node, variables)
            case statements.If(guard, then, otherwise):
                if branch := then if self._value(guard, variables) else otherwise:
                    self._run(branch, variables)
            case statements.MatchStatement():
                self._match(node, variables)
            case statements.While() | statements.For():
                self._loop(node, variables.new_child())
            case statements.Labelled(_, inner_step):
                self._run(inner_step, variables)
            case statements.Command("return", values):
                self._store(
                    list(map(nodes.Name, self._results)), self._values(values, variables), variables
                )
                raise _Jump("return")
            case statements.Jump(words):
                raise _Jump(" ".join(words))
            case statements.CallStatement(call):
                name = last_name(call.callee) if isinstance(call, nodes.Call) else ""
                if self._results_of(call, variables) is None and name in self._methods:
                    raise Unknown("a call that cannot be followed")
            case statements.Assertion() | statements.Command() | statements.Calc():
                pass
            case _:
                raise Unknown("a statement that cannot be followed")

    @cached_property
    def _methods(self) -> set[str]:
        return {d.name for d in self._program.declarations if d.kind is DeclarationKind.METHOD}

    def _match(self, node: statements.MatchStatement, variables: _Variables) -> None:
        """Run the case that applies. A `match` expression finds it, and what it binds."""
        names = [[v.name for v in pattern_variables([case.pattern])] for case in node.cases]
        choices = (
            nodes.MatchCase(case.pattern, nodes.Display("seq", (number, *map(nodes.Name, bound))))
            for at, (case, bound) in enumerate(zip(node.cases, names, strict=True))
            for number in [nodes.Literal(nodes.LiteralKind.INT, str(at))]
        )
        at, *values = self._value(nodes.Match(node.subject, tuple(choices)), variables)
        inner = variables.new_child(dict(zip(names[at], values, strict=True)))
        self._run(node.cases[at].body, inner)

    def _loop(self, loop: statements.While | statements.For, variables: _Variables) -> None:
        for goes_on in islice(self._rounds(loop, variables), _MOST_ROUNDS):
            if self._depth == 0:
                self.states[loop.start].append(State(dict(variables), dict(self.heap)))
            if not goes_on or loop.body is None:
                return
            if isinstance(loop, statements.For) and loop.direction != "to":
                variables[loop.variable.name] -= 1
            try:
                self._run(loop.body, variables)
            except _Jump as jump:
                if str(jump) == "break":
                    return
                if str(jump) != "continue":
                    raise
        raise Unknown("a long loop")

    def _rounds(
        self, loop: statements.While | statements.For, variables: _Variables
    ) -> Iterator[bool]:
        """Yield, at each visit to the loop's head, whether it goes on."""
        if isinstance(loop, statements.While):
            while True:
                yield self._value(loop.guard, variables)
        first, limit = self._values([loop.first, loop.limit], variables)
        step = 1 if loop.direction == "to" else -1
        for number in range(first, limit + step, step):
            variables[loop.variable.name] = number
            yield number != limit
        raise Unknown("a range that is the wrong way round")

    def _assignment(
        self, node: statements.Declare | statements.Assign, variables: _Variables
    ) -> None:
        is_new = isinstance(node, statements.Declare)
        written = node.patterns if isinstance(node, statements.Declare) else node.targets
        targets = [nodes.Name(t.name) if isinstance(t, nodes.Variable) else t for t in written]
        values = self._values(node.values, variables) if node.operator == ":=" else []
        if is_new:
            variables.maps[0].update((getattr(target, "name", ""), 0) for target in targets)
        self._store(targets, values, variables)
        if node.operator == ":|":
            for choice in (part for value in list(variables.values()) for part in parts(value)):
                self._store(targets[:1], [choice], variables)
                if self._samples.evaluator.holds(node.values[0], variables, self.heap, {}):
                    return
        if node.operator not in (":=", None):
            raise Unknown("a choice that cannot be made")

    def _store(
        self, targets: Sequence[Node], values: Sequence[Value], variables: _Variables
    ) -> None:
        places = [self._place(target, variables) for target in targets[: len(values)]]
        for (owner, key), value in zip(places, values, strict=False):
            if isinstance(owner, Array):
                row = self.heap.get(owner, owner.contents)
                self.heap[owner] = (*row[:key], value, *row[key + 1 :])
            elif isinstance(owner, Instance):
                self.heap[owner] = {**self.heap.get(owner, owner.contents), key: value}
            else:
                owner[key] = value

    def _place(self, target: Node, variables: _Variables) -> tuple[Value, Value]:
        match target:
            case nodes.Name(name) if name in variables:
                return next(scope for scope in variables.maps if name in scope), name
            case nodes.Name(name) if isinstance(variables.get("this"), Instance):
                return variables["this"], name
            case nodes.Member(receiver, name) if isinstance(
                owner := self._value(receiver, variables), Instance
            ):
                return owner, name
            case nodes.Index(array, indices) if isinstance(
                owner := self._value(array, variables), Array
            ):
                return owner, offset_in(owner, [self._value(each, variables) for each in indices])
        raise Unknown("a place that cannot be assigned to")

    def _values(self, terms: Sequence[Expression], variables: _Variables) -> list[Value]:
        results = self._results_of(terms[0], variables) if len(terms) == 1 else None
        return [self._value(term, variables) for term in terms] if results is None else results

    def _results_of(self, term: Expression, variables: _Variables) -> list[Value] | None:
        """Run a method of the same module or class. None for anything else, such as a lemma."""
        site = self._samples.evaluator.site.declaration
        name = last_name(term.callee) if isinstance(term, nodes.Call) else ""
        method = self._program.get(f"{site.qualified_name.rpartition('.')[0]}.{name}".lstrip("."))
        if not (method and method.kind is DeclarationKind.METHOD and isinstance(term, nodes.Call)):
            return None
        if isinstance(term.callee, nodes.Member) and term.callee.receiver != nodes.Name("this"):
            return None
        arguments = [self._value(each, variables) for each in term.arguments]
        inputs = dict(zip((each.name for each in method.parameters), arguments, strict=False))
        receiver = {"this": variables["this"]} if "this" in variables else {}
        return self.call(Contract(self._program, method), syntax_of(method).body, receiver | inputs)

    def _value(self, term: Expression, variables: _Variables) -> Value:
        evaluator = self._samples.evaluator
        if not isinstance(term, nodes.New):
            return evaluator.value(term, variables, self.heap, {})
        if term.sizes is None or len(term.sizes) > 1:
            raise Unknown("a new object")
        element = evaluator.type(term.type) if term.type else evaluator.type("int")
        if term.elements is not None:
            row = tuple(self._value(each, variables) for each in term.elements)
        elif term.arguments:
            row = self._value(nodes.Builtin("seq", (*term.sizes, *term.arguments)), variables)
        else:  # with an odd value, so that no guess relies on what a new array holds
            row = tuple(self._samples.of(element)[1:4][-1:]) * min(
                self._value(term.sizes[0], variables), 200
            )
        return replace(Array.of(row, element.text), fresh=True)
