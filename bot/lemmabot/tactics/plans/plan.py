"""The steps of a plan. They say what to compute, and `methods/compile` decides how.

Unlike Dafny's statements, they may hold ghost calls, tables, and lines that are only guesses.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax.nodes import Expression, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.tactics.candidate import Confidence, Line
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.terms import conditional, unsealed


class Unusable(Exception):
    """The plan cannot be written as a body that compiles."""


@dataclass(frozen=True)
class Assign:
    targets: tuple[Expression, ...]
    values: tuple[Expression, ...]
    goals: tuple[Expression, ...] = ()
    """What else must hold of the target. A loop that computes it tries these as invariants."""


@dataclass(frozen=True)
class Declare:
    name: str
    type: ValueType
    value: Expression | None = None


@dataclass(frozen=True)
class Pick:
    """`var name :| condition;`"""

    name: str
    type: ValueType
    condition: Expression


@dataclass(frozen=True)
class StoreArray:
    """Make an array hold a sequence: a new array of `element`s, or else the one that is there."""

    array: Expression
    contents: Expression
    element: ValueType | None = None


@dataclass(frozen=True)
class Branch:
    condition: Expression
    then: Steps
    otherwise: Steps = ()


@dataclass(frozen=True)
class Loop:
    guard: Expression
    clauses: tuple[Line, ...]
    body: Steps


@dataclass(frozen=True)
class Fill:
    """A `forall` statement that assigns to each cell."""

    header: str
    cell: Expression
    value: Expression


Step = Assign | Declare | Pick | StoreArray | Branch | Loop | Fill | Line
Steps = tuple[Step, ...]


@dataclass(frozen=True)
class Plan:
    steps: Steps = ()
    confidence: Confidence = Confidence.IMPLIED
    tactics: tuple[str, ...] = ()
    rank: int = 0
    """How many better-looking options were passed over on the way to it."""

    def then(self, rest: Plan) -> Plan:
        return Plan(
            self.steps + rest.steps,
            min(self.confidence, rest.confidence),
            self.tactics + rest.tactics,
            self.rank + rest.rank,
        )


def assign(name: str, value: Expression) -> Assign:
    return Assign((Name(name),), (value,))


def advance(name: str, by: int = 1) -> Assign:
    return assign(name, plus(Name(name), by))


def invariant(formula: Expression, *, guess: bool = False) -> Line:
    return Line(f"invariant {show(unsealed(formula))}", guess)


def hint(formula: Expression, *, guess: bool = True) -> Line:
    return Line(f"assert {show(formula)};", guess)


def all_steps(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, Branch):
            yield from all_steps(step.then + step.otherwise)
        elif isinstance(step, Loop):
            yield from all_steps(step.body)


def at_every_end(steps: Steps, ending: Steps) -> Steps:
    """Return the steps with more of them where each path ends."""
    if steps and isinstance(last := steps[-1], Branch):
        then, otherwise = at_every_end(last.then, ending), at_every_end(last.otherwise, ending)
        return (*steps[:-1], Branch(last.condition, then, otherwise))
    return steps + ending


def map_expressions(step: Step, change: Callable[[Expression], Expression]) -> Step:
    """Change what a simple step reads."""
    match step:
        case Assign(_, values, goals):
            return replace(step, values=tuple(map(change, values)), goals=tuple(map(change, goals)))
        case StoreArray(_, contents):
            return replace(step, contents=change(contents))
    return step


def value_of(steps: Steps, name: str) -> Expression | None:
    """Return the one expression that the steps give to a variable, if they do nothing else."""
    match steps:
        case (Assign((Name(target),), (value,)),) if target == name:
            return value
        case (Branch(condition, then, otherwise),):
            first, second = value_of(then, name), value_of(otherwise, name)
            return conditional(condition, first, second) if first and second else None
    return None
