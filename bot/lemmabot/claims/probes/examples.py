"""Check an `Example:` line against a contract alone."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from lemmabot.analysis.contracts import Contract, has_receiver
from lemmabot.claims.probes.disputes import Weakness
from lemmabot.claims.probes.two_results import listed
from lemmabot.claims.requirements.comments import Example
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.dafny.syntax.parser import ParseError, parse_expression
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.walk import last_name
from lemmabot.evaluate.calls import Call, result_names
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.outcomes import OutcomeSearch
from lemmabot.evaluate.values import Array, Unknown, Value
from lemmabot.findings import AtFault, Finding, Kind, Mismatch, Weight, stable_id
from lemmabot.probes.instances import Question, ask, probe_text
from lemmabot.probes.runner import ProbeOutcome, Prober
from lemmabot.text import counted, printable

_ASKED = (Question.ALLOWED, Question.RULED_OUT, Question.REFUSED, Question.DETERMINED)
_RIVALS = 3


class _Unreadable(Exception):
    pass


@dataclass(frozen=True)
class ExampleResults:
    weaknesses: Mapping[Example, Weakness]
    errors: Sequence[Finding]


async def check_examples(
    prober: Prober, program: Program, examples: Mapping[Example, Contract]
) -> ExampleResults:
    calls, problems = {}, {}
    for example, contract in examples.items():
        try:
            calls[example] = _read(example.text, contract)
        except (_Unreadable, ParseError) as error:
            problems[example] = str(error)
    answers = iter(await ask(prober, program, [(c, q) for c in calls.values() for q in _ASKED]))
    proved: dict[Example, set[Question]] = {}
    for example in calls:
        found = {question: next(answers) for question in _ASKED}
        if found[Question.ALLOWED].outcome is ProbeOutcome.REJECTED:
            problems[example] = f"Dafny says: {found[Question.ALLOWED].reason}"
        else:
            proved[example] = {q for q in _ASKED if found[q].outcome is ProbeOutcome.PROVED}
    unsettled = {e: calls[e] for e in proved if proved[e] <= {Question.ALLOWED}}
    rivals = await _rivals(prober, program, unsettled)
    return ExampleResults(
        {e: _weigh(e, calls[e], proved[e], rivals.get(e)) for e in proved},
        [_error(example, examples[example], problem) for example, problem in problems.items()],
    )


def _read(text: str, contract: Contract) -> Call:
    name, results = contract.declaration.name, contract.results
    call, expected = _sides(parse_expression(text.strip("` ").removesuffix(".").rstrip(";")))
    if not isinstance(call, nodes.Call) or last_name(call.callee) != name:
        raise _Unreadable(f"it is not a call of {name}")
    if has_receiver(contract.declaration) and not isinstance(call.callee, nodes.Member):
        raise _Unreadable("it does not say what `this` is")
    values = [expected] if len(results) == 1 else getattr(expected, "items", [expected])
    for given, wanted, noun in (
        (call.arguments, contract.parameters, "argument"),
        (values, results, "result"),
    ):
        if len(given) != len(wanted):
            raise _Unreadable(f"{name} has {counted(len(wanted), noun)}, and it gives {len(given)}")
    evaluator = Evaluator(contract.program, contract.declaration)
    inputs = {
        p.name: _value(evaluator, a, p.type)
        for p, a in zip(contract.parameters, call.arguments, strict=True)
    }
    if isinstance(call.callee, nodes.Member) and has_receiver(contract.declaration):
        inputs["this"] = _value(evaluator, call.callee.receiver, "object")
    outputs = [_value(evaluator, v, r.type) for v, r in zip(values, results, strict=True)]
    return Call(contract, inputs, dict(zip(result_names(contract), outputs, strict=True)))


def _sides(example: Expression) -> tuple[Expression, Expression]:
    match example:
        case nodes.Binary("==" | "<==>", call, expected):
            return call, expected
        case nodes.Unary("!", call):
            return call, nodes.FALSE
    return example, nodes.TRUE


def _value(evaluator: Evaluator, term: Expression, written_type: str) -> Value:
    """Evaluate a term of an example. A sequence stands for an array, which no term can make."""
    try:
        value = evaluator.value(term, {})
    except Unknown:
        raise _Unreadable(f"`{show(term)}` is not a value") from None
    wanted = evaluator.definitions.base(evaluator.type(written_type))
    if wanted.name == "array" and isinstance(value, tuple):
        return replace(Array.of(value, wanted.argument(0).text), fresh=True)
    return value


async def _rivals(
    prober: Prober, program: Program, calls: Mapping[Example, Call]
) -> dict[Example, Call]:
    """Return, for each example, another result that Dafny proves the contract to allow."""

    def candidates(call: Call) -> list[Call]:
        others = OutcomeSearch(call.contract).allowed(call.inputs)
        expected = call.shown_outcome()
        rivals = (each for each in others if not expected.items() <= each.shown_outcome().items())
        return list(islice(rivals, _RIVALS))

    found = await asyncio.to_thread(lambda: [(e, c) for e in calls for c in candidates(calls[e])])
    answers = await ask(prober, program, [(call, Question.ALLOWED) for _, call in found])
    pairs = reversed(list(zip(found, answers, strict=True)))
    return dict(pair for pair, answer in pairs if answer.outcome is ProbeOutcome.PROVED)


def _weigh(example: Example, call: Call, proved: set[Question], rival: Call | None) -> Weakness:
    shown = f"the example `{example.text}`"
    for question, fact, mismatch in (
        (Question.REFUSED, f"The precondition refuses the input of {shown}.", Mismatch.WEAKENED),
        (Question.RULED_OUT, f"The contract rules out {shown}.", Mismatch.DIVERGENT),
    ):
        if question in proved:
            return Weakness(
                fact, printable(probe_text(call, question)), True, mismatch, AtFault.UNKNOWN
            )
    if rival:
        other = listed(rival.shown_outcome())
        fact = f"Beside {shown}, the contract allows another result too: {other}."
        return Weakness(fact, printable(probe_text(rival, Question.ALLOWED)), disputes=True)
    if proved >= {Question.ALLOWED, Question.DETERMINED}:
        return Weakness(f"Dafny proves {shown} from the contract.", "")
    return Weakness(f"Dafny could neither prove nor refute {shown} from the contract.", "")


def _error(example: Example, contract: Contract, problem: str) -> Finding:
    declaration = contract.declaration
    message = (
        f"This example cannot be read: {problem.rstrip('.')}. "
        f"Write it as `// Example: {declaration.name}(arguments) == result`."
    )
    identity = stable_id("broken example", declaration.qualified_name, example.text)
    name, file = declaration.qualified_name, declaration.file
    return Finding(identity, Kind.ERROR, Weight.BLOCKS, name, file, example.line, message)
