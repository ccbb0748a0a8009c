"""Show a lost guarantee by example. The evaluator finds one, and Dafny confirms both halves."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.decision import Decision
from lemmabot.evaluate.calls import Call, postconditions, result_names
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.outcomes import OutcomeSearch
from lemmabot.evaluate.samples import Samples, valid_inputs
from lemmabot.evaluate.values import Unknown, Value
from lemmabot.iterables import by_key
from lemmabot.probes.instances import Question, ask
from lemmabot.probes.runner import Prober
from lemmabot.proofs.changed_definitions import Difference

_STEPS = 60_000
_MOST_EXAMPLES = 10
_NO_CLAUSE = Span(0, 0)
_Asked = tuple[Call, Question]


@dataclass(frozen=True)
class Example:
    sentence: str
    on_base: _Asked
    on_head: _Asked
    is_proof: bool = True
    """False if it shows only that a definition changed, and not that the guarantee is lost."""


async def show_losses(prober: Prober, lost: Sequence[Difference]) -> dict[Difference, Example]:
    """Return an example for each of the contracts that has one."""
    found = await asyncio.to_thread(
        lambda: [(each, found) for each in lost[:_MOST_EXAMPLES] for found in _candidates(each)]
    )
    asked = [each for _, example in found for each in (example.on_base, example.on_head)]
    batches = by_key((call.contract.program, (call, question)) for call, question in asked)
    answers = await asyncio.gather(*(ask(prober, *batch) for batch in batches.items()))
    confirmed = {
        each
        for batch, results in zip(batches.values(), answers, strict=True)
        for each, result in zip(batch, results, strict=True)
        if result.decision is Decision.YES
    }
    return {
        difference: example
        for difference, example in reversed(found)
        if {example.on_base, example.on_head} <= confirmed
    }


def differing_values(difference: Difference, old: Symbol, now: Symbol) -> Example | None:
    """Look for an input on which the two versions of a function disagree."""
    before = Contract(difference.old.program, old.declaration, clause=_NO_CLAUSE)
    after = Contract(difference.new.program, now.declaration, clause=_NO_CLAUSE)
    if not _are_comparable(before, after) or not (old.declaration.body and now.declaration.body):
        return None
    evaluators = [Evaluator(side.program, side.declaration) for side in (before, after)]
    samples = Samples(evaluators[0], [syntax_of(old.declaration), syntax_of(now.declaration)])
    for inputs in valid_inputs(before, samples, _STEPS):
        with suppress(Unknown):
            calls = [
                _evaluated(*each, inputs) for each in zip((before, after), evaluators, strict=True)
            ]
            was, becomes = (_listed(call.shown_outcome(), names=False) for call in calls)
            if was != becomes:
                use = f"{_for(calls[0])}`{old.declaration.name}`"
                sentence = f"{use} was {was}, and is now {becomes}."
                on_base, on_head = ((call, Question.ALLOWED) for call in calls)
                return Example(sentence, on_base, on_head, is_proof=False)
    return None


def _candidates(difference: Difference) -> Iterator[Example]:
    old, new = difference.old, difference.new
    # The evaluator knows neither hidden clauses nor what an heir makes of a contract.
    is_plain = not (new.heir or new.symbol.is_inherited or old.symbol.is_inherited) and not any(
        "auto" in mark for side in (old, new) for mark in side.form.signature.marks
    )
    if any(s.kind in ("datatype", "class", "var") for s in difference.redefined):
        return
    with suppress(ParseError, Unknown):
        if is_plain and _are_comparable(old, new):
            yield from islice(_newly_allowed(old, new), 1)
            yield from islice(_newly_refused(old, new), 1)
        for cause in difference.redefined[:3]:
            now = difference.successor(cause)
            if now and cause.kind.is_function and not now.is_inherited:
                yield from filter(None, [differing_values(difference, cause, now)])


def _newly_allowed(old: Contract, new: Contract) -> Iterator[Example]:
    search, evaluator = OutcomeSearch(new), Evaluator(old.program, old.declaration)
    requires, ensures = old.expressions("requires"), postconditions(old)
    if not old.clauses("ensures") or (
        new.declaration.kind.is_function and not new.clauses("ensures")
    ):
        return
    search.samples = Samples(search.evaluator, _hints(old, new))
    for inputs in search.inputs(_STEPS):
        is_old_input = all(evaluator.holds(each, inputs) for each in requires)
        for call in search.allowed(inputs) if is_old_input else ():
            results = dict(zip(result_names(old), call.results.values(), strict=True))
            values = {**inputs, **results}
            if any(evaluator.holds(each, values, call.heap, {}) is False for each in ensures):
                outcome = _listed(call.shown_outcome())
                start = f"{_for(call)}the" if _for(call) else "The"
                sentence = f"{start} new contract allows {outcome}, and the old one did not."
                was = replace(call, contract=old, results=results)
                yield Example(sentence, (was, Question.RULED_OUT), (call, Question.ALLOWED))


def _newly_refused(old: Contract, new: Contract) -> Iterator[Example]:
    evaluator, requires = Evaluator(new.program, new.declaration), new.expressions("requires")
    samples = Samples(Evaluator(old.program, old.declaration), _hints(old, new))
    for inputs in valid_inputs(old, samples, _STEPS) if requires else ():
        if inputs and any(evaluator.holds(each, inputs) is False for each in requires):
            was, now = Call(old, inputs), Call(new, inputs)
            given = _listed(was.shown_inputs())
            sentence = f"The old precondition allowed {given}, and the new one does not."
            yield Example(sentence, (was, Question.ADMITTED), (now, Question.REFUSED))


def _hints(*contracts: Contract) -> list[nodes.Node]:
    """Return the texts whose numbers are likely to mark where the two contracts part."""
    own = (
        each for contract in contracts for each in (contract.declaration, *contract.definitions[:6])
    )
    return [
        replace(syntax_of(d), body=None) if d.kind in ("method", "lemma") else syntax_of(d)
        for d in own
    ]


def _evaluated(function: Contract, evaluator: Evaluator, inputs: Mapping[str, Value]) -> Call:
    (equation,) = postconditions(function)
    assert isinstance(equation, nodes.Binary)
    return Call(
        function, inputs, {result_names(function)[0]: evaluator.value(equation.right, inputs)}
    )


def _are_comparable(old: Contract, new: Contract) -> bool:
    """Return whether the same values can be given to both."""
    before, after = ({p.name for p in side.parameters} for side in (old, new))
    return (
        old.declaration.kind.is_callable
        and before == after
        and len(old.results) == len(new.results)
    )


def _for(call: Call) -> str:
    return f"For {_listed(call.shown_inputs())}, " if call.shown_inputs() else ""


def _listed(values: Mapping[str, str], *, names: bool = True) -> str:
    return ", ".join(
        f"`{name} = {text}`" if names else f"`{text}`" for name, text in values.items()
    )
