"""Look for an input on which a contract is broken, and have Dafny prove that it is."""

import asyncio
from dataclasses import dataclass

from lemmabot.analysis.assumptions import escapes_of
from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import add_after, edited, sibling_name
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import one_line
from lemmabot.decision import Decision
from lemmabot.evaluate.calls import Call
from lemmabot.evaluate.traces import try_own_body
from lemmabot.probes.counterexamples import QUICK, find_counterexamples
from lemmabot.probes.instances import Question, as_preconditions, probe_text
from lemmabot.probes.runner import PREFIX, Prober

_PROVED = "Dafny proves that these meet the preconditions and break a postcondition."
_SUSPECTED = "Run by lemmabot's evaluator, these break a postcondition. Dafny could not confirm it."
_NONE_FOUND = "None was found among small inputs. That proves nothing."


@dataclass(frozen=True)
class Refutation:
    name: str
    meaning: str
    inputs: dict[str, str] | None = None
    """A Dafny literal for each parameter."""
    unconfirmed_inputs: dict[str, str] | None = None


async def counterexample(verifier: Verifier, program: Program, target: Declaration) -> Refutation:
    name, prober = target.qualified_name, Prober(verifier, verifier.cache)
    if found := await find_counterexamples(prober, program, {target: ()}):
        return Refutation(name, _PROVED, dict(found[target]))
    call = (await asyncio.to_thread(try_own_body, Contract(program, target), QUICK)).broken_by
    if call is None:
        return Refutation(name, _NONE_FOUND)
    is_plain_method = target.kind is DeclarationKind.METHOD and not escapes_of(target)
    if is_plain_method and await _always_breaks(prober, call):
        return Refutation(name, _PROVED, call.shown_inputs())
    return Refutation(name, _SUSPECTED, unconfirmed_inputs=call.shown_inputs())


async def _always_breaks(prober: Prober, call: Call) -> bool:
    """Return whether Dafny proves the input allowed, and a copy of the method wrong on it."""
    contract, own = call.contract, call.contract.declaration
    assert own.body
    allowed, wrong = f"{PREFIX}Allowed", f"{PREFIX}Wrong"
    promised = " && ".join(f"({clause.expression})" for clause in contract.clauses("ensures"))
    copy = [
        f"{' '.join(sorted(own.modifiers))} method {wrong}{one_line(contract.signature)}",
        *(clause.text for clause in contract.clauses("requires", "modifies", "decreases")),
        *as_preconditions(call),
        f"ensures !({promised})",
        own.source.slice(own.body),
    ]
    probes = "\n".join([probe_text(call, Question.ADMITTED, allowed), *copy])
    scratch = edited(contract.program, [add_after(own, probes)])
    names = [sibling_name(own, name) for name in (allowed, wrong)]
    return await prober.decide([call], lambda _: (scratch, names)) == dict.fromkeys(
        names, Decision.YES
    )
