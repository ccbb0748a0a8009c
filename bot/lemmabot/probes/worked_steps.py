"""Write out the evaluator's working as assertions, so that Dafny can follow a concrete call.

Left alone, Dafny unfolds a function only a few times, and tries a quantifier only on terms that it
has met. Dafny proves each step, so a wrong one can only cost the proof.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.values import Data, Map, String, Unknown, Value, in_order
from lemmabot.probes.text import kept_opaque

_MOST_CALLS = 60
_MOST_FACTS = 24
"""About one value."""


def worked_steps(
    contract: Contract, clauses: Sequence[Expression], values: Mapping[str, Value]
) -> Iterator[str]:
    """Yield statements for a scope in which the names in `values` have those values."""
    evaluator = Evaluator(contract.program, contract.declaration)
    opaque = kept_opaque(contract.program)
    for clause in clauses:
        evaluator.holds(clause, values)
    for name, value in values.items():
        yield from _assertions(evaluator, name, value)
    for number, (site, arguments, result) in enumerate(evaluator.calls()[-_MOST_CALLS:]):
        function, step = site.declaration, f"lemmabotStep{number}"
        if function.type_parameters or function.kind == "const":
            continue
        with suppress(Unknown):
            name, literal = evaluator.name_of(site), evaluator.literal(result)
            call = f"{name}({', '.join(map(evaluator.literal, arguments))})"
            if function in opaque:
                yield f"reveal {name}();"
            yield f"ghost var {step} := {call}; assert {step} == {literal};"
            yield from _assertions(evaluator, step, result)


def _assertions(evaluator: Evaluator, term: str, value: Value) -> Iterator[str]:
    return (f"assert {fact};" for fact in islice(_facts(evaluator, term, value), _MOST_FACTS))


def _facts(evaluator: Evaluator, term: str, value: Value) -> Iterator[str]:
    """Yield a fact about each element of each collection in a value."""
    parts: list[tuple[str, Value]] = []
    if isinstance(value, Data):
        fields = zip(value.variant.fields, value.fields, strict=False)
        parts = [(f"{term}.{name}", field) for name, field in fields if name]
    elif isinstance(value, tuple) and not isinstance(value, String):
        parts = [(f"{term}[{at}]", item) for at, item in enumerate(value)]
        yield from (
            f"{part} == {evaluator.literal(item)} && {part} in {term}" for part, item in parts
        )
    elif isinstance(value, Map):
        yield from (f"{evaluator.literal(key)} in {term}" for key in in_order(value.entries))
        parts = [(f"{term}[{evaluator.literal(k)}]", v) for k, v in value.entries.items()]
    elif isinstance(value, frozenset):
        yield from (f"{evaluator.literal(member)} in {term}" for member in in_order(value))
    for part, inner in parts:
        yield from _facts(evaluator, part, inner)
