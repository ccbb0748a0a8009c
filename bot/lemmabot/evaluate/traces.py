"""Run a body on small inputs, to see what holds at its loops and whether it meets its contract."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.nodes import Expression, Node
from lemmabot.dafny.syntax.parser import ParseError
from lemmabot.dafny.syntax.walk import conjuncts, walk
from lemmabot.decision import Decision
from lemmabot.evaluate.calls import Call, postconditions, result_names
from lemmabot.evaluate.evaluator import Evaluator
from lemmabot.evaluate.execution import Execution, State
from lemmabot.evaluate.samples import Samples, valid_inputs
from lemmabot.evaluate.values import Undefined, Unknown, Unrefuted, Value

_MOST_INPUTS = 200
_PLAIN_RUNS, _LONG_RUNS = 20, 40
_MOST_TEST_INPUTS = 24
_MOST_STATES = 90
_STEPS = 400_000
_FUEL = 4000
_LARGE = (100, 1000)
MoreInputs = Callable[[Contract, Samples], Iterable[dict[str, Value]]]


@dataclass(frozen=True)
class Trial:
    holds: Decision
    """YES if the contract held on each input tried. UNKNOWN if none, or not all, could be run."""
    broken_by: Call | None = None
    is_borne_out: bool = False
    """It held on some input, and failed on none."""


def try_own_body(contract: Contract, steps: int) -> Trial:
    """Evaluate the postconditions on small inputs, with the results that its own body gives."""
    declaration = contract.declaration
    if declaration.kind is DeclarationKind.CONSTRUCTOR:
        return Trial(Decision.UNKNOWN)
    try:
        syntax, ensures = syntax_of(declaration), postconditions(contract)
        clauses = [*contract.expressions("requires"), *ensures]
    except ParseError:
        return Trial(Decision.UNKNOWN)
    evaluator = Evaluator(contract.program, declaration, fuel=_FUEL)
    samples = Samples(evaluator, [*clauses, syntax], _LARGE)
    verdicts: set[bool | None] = set()
    for inputs in islice(valid_inputs(contract, samples, steps, is_partial=True), _MOST_INPUTS):
        run = Execution(contract.program, samples)
        try:
            if isinstance(syntax.body, Expression):
                results = [evaluator.value(syntax.body, inputs)]
            elif declaration.kind is DeclarationKind.METHOD or contract.results:
                results = run.call(contract, syntax.body, inputs)
            else:
                results = []
            values = inputs | dict(zip(result_names(contract), results, strict=True))
            found = {evaluator.holds(clause, values, run.heap, {}) for clause in ensures}
            verdicts |= found
            if False in found:
                call = Call(contract, inputs)
                call.shown_inputs()  # raises if the input cannot be written down for Dafny
                return Trial(Decision.NO, call)
        except (Unknown, RecursionError, ParseError):
            verdicts.add(None)
    holds = Decision.YES if verdicts == {True} else Decision.UNKNOWN
    return Trial(holds, is_borne_out=verdicts - {None} == {True})


class BodyTester:
    """Tries bodies that stand in no file against the contract of a method or function."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._evaluator = Evaluator(contract.program, contract.declaration, fuel=_FUEL)
        self._samples = Samples(self._evaluator, [syntax_of(contract.declaration)])

    def refutes(self, body: statements.Block) -> bool:
        """Return whether a run of it was seen to end with a postcondition false."""
        contract, holds = self._contract, self._evaluator.holds
        for inputs in self._inputs:
            run = Execution(contract.program, self._samples)
            with suppress(Unknown, RecursionError, ParseError):
                results = zip(result_names(contract), run.call(contract, body, inputs), strict=True)
                values = {**inputs, **dict(results)}
                if any(holds(each, values, run.heap, {}) is False for each in self._ensures):
                    return True
        return False

    @cached_property
    def _ensures(self) -> list[Expression]:
        return [part for each in postconditions(self._contract) for part in conjuncts(each)]

    @cached_property
    def _inputs(self) -> list[dict[str, Value]]:
        if self._contract.declaration.kind is DeclarationKind.CONSTRUCTOR:
            return []
        found = valid_inputs(self._contract, self._samples, _STEPS // 20)
        return list(islice(found, _MOST_TEST_INPUTS))


class Traces:
    def __init__(
        self, program: Program, method: Declaration, more: MoreInputs = lambda *_: ()
    ) -> None:
        self._evaluator = Evaluator(program, method, fuel=_FUEL)
        self._states: dict[int, list[State]] = defaultdict(list)
        body, contract = syntax_of(method).body, Contract(program, method)
        samples = Samples(self._evaluator, [syntax_of(method)])
        inputs = islice(
            valid_inputs(contract, samples, _STEPS, more(contract, samples)), _MOST_INPUTS
        )
        loops = (statements.While, statements.For)
        runs = []
        for each in inputs if body and any(isinstance(p, loops) for p in walk(body)) else ():
            run = Execution(program, samples)
            with suppress(Unknown, RecursionError):
                run.call(contract, body, each)
            runs.append(run.states)
        # The plainest inputs show the corner cases, and long runs refute what holds by chance.
        longest = sorted(runs[_PLAIN_RUNS:], key=lambda run: -sum(map(len, run.values())))
        for visits in (*runs[:_PLAIN_RUNS], *longest[: _LONG_RUNS * 2 : 2]):
            for loop, states in visits.items():
                self._states[loop] += states

    def values(self, term: Expression, loop: Node) -> tuple[Value, ...] | None:
        """Return its value in each state of `at`; None if it lacks one in some."""
        try:
            return tuple(
                self._evaluator.value(term, s.variables, s.heap, {}) for s in self.at(loop)
            )
        except Unknown:
            return None

    def at(self, loop: Node) -> Sequence[State]:
        """Return states that are spread over all the runs."""
        states = self._states.get(loop.start, [])
        return states[:: len(states) // _MOST_STATES + 1 | 1]

    def verdict(self, formula: Expression, loop: Node) -> bool | None:
        """Return whether it held at every visit to the loop; None if that could never be told."""
        verdict = None
        for state in self.at(loop):
            try:
                if self._evaluator.value(formula, state.variables, state.heap, {}) is not True:
                    return False
                verdict = True
            except Undefined:
                return False
            except Unrefuted as open_ended:
                verdict = verdict or (open_ended.so_far or None)
            except Unknown:
                return None
        return verdict
