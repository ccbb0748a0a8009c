"""Put one concrete call to Dafny: do these values meet the precondition, and the postcondition?

The evaluator's findings are only candidates. They become evidence when Dafny proves such a probe.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial

from lemmabot.analysis.types import signature_of, syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.lexer import scan
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.printer import show
from lemmabot.evaluate.calls import Call, is_footprint, is_reference, postconditions, result_names
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.values import Array, Heap, Instance, Map, Unknown, Value, in_order
from lemmabot.probes.runner import PREFIX, ProbeOutcome, Prober, ProbeResult, ProbeText
from lemmabot.probes.text import renamed
from lemmabot.probes.worked_steps import worked_steps


class Question(Enum):
    ALLOWED = auto()
    """The inputs meet the precondition, and the outcome meets the postcondition."""
    RULED_OUT = auto()
    """The inputs meet the precondition, and the outcome breaks the postcondition."""
    REFUTED = auto()
    """As RULED_OUT, for a lemma, or for the very result that a function's body gives."""
    REFUTED_IN_STEPS = auto()
    """As REFUTED, with the evaluator's working written out."""
    ADMITTED = auto()
    """The inputs meet the precondition."""
    REFUSED = auto()
    """The inputs break the precondition."""
    DETERMINED = auto()
    """For these inputs the postcondition allows no other results."""


def probe_text(call: Call, question: Question, name: str = "Probe") -> str:
    """Write the probe for a question. Raises `Unknown` if a value cannot be written down."""
    return _Writer(call).probe(question, name)


def as_preconditions(call: Call) -> list[str]:
    """Write clauses that allow only the call's inputs. Those of a type parameter stay open."""
    return [f"requires {fact}" for fact in _Writer(call).inputs()]


async def ask(
    prober: Prober, program: Program, asked: Sequence[tuple[Call, Question]]
) -> list[ProbeResult]:
    """Return Dafny's answer to each question, in order."""
    probes = {}
    for at, (call, question) in enumerate(asked):
        with suppress(Unknown):
            text = probe_text(call, question, PREFIX)
            probes[at] = ProbeText(call.contract.declaration, partial(_named, text))
    results = await prober.ask_each(program, probes)
    unasked = ProbeResult(ProbeOutcome.UNDECIDED, "a value cannot be written as Dafny text")
    return [results.get(at, unasked) for at in range(len(asked))]


def _named(text: str, name: str) -> str:
    return text.replace(PREFIX, name, 1)


class _Writer:
    """Arrays and objects are the probe's parameters. Values are assigned, so types are checked."""

    def __init__(self, call: Call) -> None:
        self._call, self._contract = call, call.contract
        self._literal = Evaluator(call.contract.program, call.contract.declaration).literal
        self._paths: dict[Array | Instance, str] = {}
        for name, value in call.inputs.items():
            self._find_references(name, value)

    def probe(self, question: Question, name: str) -> str:
        call, contract, first = self._call, self._contract, self._contract.lineage[0]
        types = {parameter.name: parameter.type for parameter in contract.parameters}
        given = [f"{n}: {types[n]}" for n in types if is_reference(call.inputs[n])]
        clauses = [f"requires {fact}" for fact in self._first_state()]
        clauses += [f"modifies {self._paths[changed]}" for changed in call.heap]
        body = [line for n in types for line in self._declared(n, types[n], call.inputs[n], {})]
        body += self._asserted(question)
        static = "static " if "static" in first.modifiers else ""
        lines = [f"{static}method {name}({', '.join(given)})", *(f"  {c}" for c in clauses)]
        text = "\n".join([*lines, "{", *(f"  {line}" for line in body), "}"])
        return renamed(text, dict.fromkeys(signature_of(first).type_parameters, "int"))

    def inputs(self) -> Iterator[str]:
        first = self._contract.lineage[0]
        owners = (first, *(outer for outer in first.enclosing() if outer.kind.is_type))
        generic = {name for owner in owners for name in signature_of(owner).type_parameters}
        words = {p.name: {t.text for t in scan(p.type)[0]} for p in self._contract.parameters}
        for name, value in self._call.inputs.items():
            if name in words and not is_reference(value) and generic.isdisjoint(words[name]):
                yield f"{name} == {self._literal(value)}"
        if not generic:
            yield from self._first_state()

    def _asserted(self, question: Question) -> Iterator[str]:
        call, contract = self._call, self._contract
        requires = [show(clause) for clause in contract.expressions("requires")]
        if question in (Question.ADMITTED, Question.REFUSED):
            yield f"assert {'!' * (question is Question.REFUSED)}({_all_of(requires)});"
            return
        if question is Question.REFUTED_IN_STEPS:
            returned = syntax_of(contract.declaration).body
            clauses = [*contract.expressions("requires"), *postconditions(contract)]
            clauses += [returned] if isinstance(returned, Expression) else []
            yield from worked_steps(contract, clauses, call.inputs)
            question = Question.REFUTED
        yield from (f"assert {clause};" for clause in requires)
        ensures = [show(clause) for clause in postconditions(contract)]
        types = dict(zip(result_names(contract), (r.type for r in contract.results), strict=True))
        if question is Question.DETERMINED:
            same = _all_of([f"{n} == {self._literal(v)}" for n, v in call.results.items()])
            variables = ", ".join(f"{name}: {written}" for name, written in types.items())
            yield f"forall {variables} | {_all_of(ensures)} ensures {same} {{ }}"
            return
        yield from self._changes()
        for name, written in types.items():
            yield from self._declared(name, written, call.results[name], None)
        if question is Question.REFUTED and isinstance(
            body := syntax_of(contract.declaration).body, Expression
        ):
            yield f"assert {result_names(contract)[0]} == ({show(body)});"
        if question is Question.ALLOWED:
            yield from (f"assert {clause};" for clause in ensures or ["true"])
        else:
            yield f"assert !({_all_of(ensures)});"

    def _find_references(self, path: str, value: Value) -> None:
        if is_reference(value) and value not in self._paths:
            self._paths[value] = path
            for name, inner in value.contents.items() if isinstance(value, Instance) else ():
                self._find_references(f"{path}.{name}", inner)

    def _first_state(self) -> Iterator[str]:
        if "this" in self._call.inputs and not is_reference(self._call.inputs["this"]):
            yield f"this == {self._literal(self._call.inputs['this'])}"
        if len(self._paths) > 1:
            objects = [f"{{{path} as object}}" for path in self._paths.values()]
            yield " !! ".join(objects)
        for reference, path in self._paths.items():
            if isinstance(reference, Array):
                yield f"{path}.Length == {len(reference.contents)}"
                yield from (
                    f"{path}[{at}] == {self._literal(v)}" for at, v in enumerate(reference.contents)
                )
            else:
                values = ((n, v) for n, v in reference.contents.items() if not is_reference(v))
                yield from (f"{path}.{name} == {self._spelled(value)}" for name, value in values)

    def _changes(self) -> Iterator[str]:
        for reference, contents in self._call.heap.items():
            path = self._paths[reference]
            if isinstance(reference, Array):
                yield from (f"{path}[{at}] := {self._literal(v)};" for at, v in enumerate(contents))
                yield f"assert {path}[..] == {self._literal(tuple(contents))};"
            else:
                changed = (name for name in contents if contents[name] != reference.contents[name])
                yield from (
                    f"{path}.{name} := {self._literal(contents[name])};" for name in changed
                )

    def _declared(self, name: str, written: str, value: Value, heap: Heap | None) -> Iterator[str]:
        """Declare a variable, and mention its elements, which quantifiers need as witnesses."""
        if isinstance(value, Array):
            if heap is None:
                yield f"var {name}: {written} := {self._literal(value)};"
            yield f"assert {name}[..] == {self._literal(value.contents)};"
            value = value.contents
        elif not isinstance(value, Instance):
            yield f"ghost var {name}: {written} := {self._literal(value)};"
        elif heap is None:
            raise Unknown("a new object")
        facts = []
        if isinstance(value, tuple):
            facts = [f"{name}[{at}] == {self._literal(item)}" for at, item in enumerate(value)]
        elif isinstance(value, Map | frozenset):
            members = in_order(value.entries if isinstance(value, Map) else value)
            facts = [f"{self._literal(member)} in {name}" for member in members]
        if facts:
            yield f"assert {' && '.join(facts)};"

    def _spelled(self, value: Value) -> str:
        if is_footprint(value):
            return f"{{{', '.join(sorted(self._paths[each] for each in value))}}}"
        return self._literal(value)


def _all_of(clauses: Sequence[str]) -> str:
    return " && ".join(f"({clause})" for clause in clauses) or "true"
