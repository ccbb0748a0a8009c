"""Find inputs that refute a lemma or a function's postcondition, and have Dafny prove it."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax.nodes import Expression, Node
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.evaluate.calls import Call, postconditions, result_names
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.growth import Growth, Inputs, shrunk
from lemmabot.evaluate.samples import Samples, input_types, is_valid, valid_inputs
from lemmabot.evaluate.values import Unknown
from lemmabot.probes.instances import Question, ask
from lemmabot.probes.runner import ProbeOutcome, Prober

THOROUGH, QUICK = 1_000_000, 100_000
"""Steps of the evaluator for one declaration."""

_MOST_CANDIDATES = 4
_MOST_DEFINITIONS = 12
_LARGE = (100, 1000)

Counterexample = Mapping[str, str]
"""A Dafny literal for each parameter."""


async def find_counterexamples(
    prober: Prober,
    program: Program,
    suspects: Mapping[Declaration, Sequence[Declaration]],
    steps: int = THOROUGH,
) -> dict[Declaration, Counterexample]:
    """Refute each suspect if possible. It comes with the definitions whose numbers to try first."""
    candidates = await asyncio.to_thread(
        lambda: [
            call
            for suspect, edited in suspects.items()
            for call in islice(
                _refuted(Contract(program, suspect), edited, steps), _MOST_CANDIDATES
            )
        ]
    )
    found: dict[Declaration, Counterexample] = {}
    for question in (Question.REFUTED, Question.REFUTED_IN_STEPS):
        left = [call for call in candidates if call.contract.declaration not in found]
        answers = await ask(prober, program, [(call, question) for call in left])
        for call, answer in zip(left, answers, strict=True):
            if answer.outcome is ProbeOutcome.PROVED:
                found.setdefault(call.contract.declaration, call.shown_inputs())
    return found


def _refuted(contract: Contract, edited: Sequence[Declaration], steps: int) -> Iterator[Call]:
    """Yield the inputs on which the evaluator sees a postcondition fail."""
    declaration = contract.declaration
    body = syntax_of(declaration).body
    is_lemma = declaration.kind is DeclarationKind.LEMMA and not contract.results
    # Dafny would take the postcondition on trust for a call of the function in its own body.
    is_function = isinstance(body, Expression) and not _calls_itself(declaration)
    if not (is_lemma or is_function) or not contract.clauses("ensures"):
        return
    evaluator = Evaluator(contract.program, declaration)
    try:
        ensures, requires = postconditions(contract), contract.expressions("requires")
        types = input_types(contract, evaluator)
    except ParseError:
        return
    definitions = dict.fromkeys([*edited, *contract.definitions[:_MOST_DEFINITIONS]])
    hints: list[Node] = [*map(syntax_of, edited), *requires, *ensures]
    hints += map(syntax_of, definitions)
    samples = Samples(evaluator, hints, _LARGE)
    growth = Growth(samples, types, [*requires, *ensures])

    def results_of(inputs: Inputs) -> Inputs:
        if isinstance(body, Expression):
            return {result_names(contract)[0]: evaluator.value(body, inputs)}
        return {}

    def fails(inputs: Inputs) -> bool:
        with suppress(Unknown):
            values = inputs | results_of(inputs)
            return any(evaluator.seems_to_hold(clause, values) is False for clause in ensures)
        return False

    def refutes(inputs: Inputs) -> bool:
        return is_valid(evaluator, requires, types, inputs, is_for_dafny=True) and fails(inputs)

    for inputs in valid_inputs(contract, samples, steps, growth, is_for_dafny=True):
        if growth.keep(inputs) and fails(inputs):
            small = shrunk(inputs, refutes)
            yield Call(contract, small, results_of(small))


def _calls_itself(function: Declaration) -> bool:
    return any(token.text == function.name for token in function.body_tokens)
