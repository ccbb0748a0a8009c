"""The steps of a plan. They say what to compute; `lower` decides how a compiled body does it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from lemmabot.dafny.syntax.nodes import Expression, Name, Type
from lemmabot.dafny.syntax.printer import show
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.terms import conditional
from lemmabot.tactics.scope import Routine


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
    type: Type | None
    value: Expression | None = None


@dataclass(frozen=True)
class Pick:
    """`var name :| condition;`"""

    name: str
    type: Type | None
    condition: Expression


@dataclass(frozen=True)
class StoreArray:
    """Make an array hold a sequence: a new array of `element`s, or else the one that is there."""

    array: Expression
    contents: Expression
    element: Type | None = None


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
class Block:
    """A `forall`, `match` or `case`, with what stands inside it."""

    header: tuple[str, ...]
    body: Steps
    braces: bool = True


@dataclass(frozen=True)
class Line:
    text: str
    guess: bool = False
    """The body may verify without this line, so it goes if Dafny objects to it."""
    helper: Helper | None = None
    """The declaration that the line calls, or that the body needs if the line is empty."""
    plainer: tuple[str, ...] = ()
    """Texts that do the same wherever Dafny accepts them, the plainest first."""
    is_given: bool = False
    """A person wrote it, so it stays as long as Dafny does not object."""

    def changed(self, change: Callable[[str], str]) -> Line:
        """Change each line of its texts."""

        def whole(text: str) -> str:
            return "\n".join(map(change, text.split("\n")))

        return replace(self, text=whole(self.text), plainer=tuple(map(whole, self.plainer)))

    def without(self, margin: str) -> Line:
        return self.changed(lambda text: text.removeprefix(margin))


@dataclass(frozen=True)
class Helper:
    name: str
    header: tuple[Line, ...]
    body: Steps


Step = Assign | Declare | Pick | StoreArray | Branch | Loop | Block | Line
Steps = tuple[Step, ...]


class Confidence(IntEnum):
    """How far the contract dictates a plan."""

    ARBITRARY = 0
    """It ignores the inputs. If it verifies, the contract is weak."""
    PADDED = 1
    """It does all that the contract describes, and settles what that leaves open."""
    GUESSED = 2
    SHAPED = 3
    """The contract has the shape that the tactic looks for, but may still allow less."""
    IMPLIED = 4

    @property
    def shows_weakness(self) -> bool:
        return self <= Confidence.PADDED


@dataclass(frozen=True)
class Plan:
    steps: Steps = ()
    firmness: Confidence = Confidence.IMPLIED
    tactics: tuple[str, ...] = ()
    rank: int = 0
    """How many better-looking options were passed over on the way to it."""
    decreases: str = ""

    def then(self, rest: Plan) -> Plan:
        return Plan(
            self.steps + rest.steps,
            min(self.firmness, rest.firmness),
            self.tactics + rest.tactics,
            self.rank + rest.rank,
        )


def assign(name: str, value: Expression) -> Assign:
    return Assign((Name(name),), (value,))


def advance(name: str, by: int = 1) -> Assign:
    return assign(name, plus(Name(name), by))


def invariant(formula: Expression, *, guess: bool = False) -> Line:
    return Line(f"invariant {show(formula)}", guess)


def hint(formula: Expression, *, guess: bool = True) -> Line:
    return Line(f"assert {show(formula)};", guess)


def all_steps(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, Branch):
            yield from all_steps(step.then + step.otherwise)
        elif isinstance(step, Loop | Block):
            yield from all_steps(step.body)


def at_every_end(steps: Steps, ending: Steps) -> Steps:
    """The steps with more of them where each path ends."""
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
    """The one expression that the steps give to a variable, if they do nothing else."""
    match steps:
        case (Assign((Name(target),), (value,)),) if target == name:
            return value
        case (Branch(condition, then, otherwise),):
            first, second = value_of(then, name), value_of(otherwise, name)
            return conditional(condition, first, second) if first and second else None
    return None


def helper_header(
    keyword: str, name: str, like: Routine, ensures: Sequence[Line]
) -> tuple[Line, ...]:
    """The signature and clauses of a helper that takes what a function takes."""
    declaration = like.declaration
    parameters = ", ".join(f"{each.name}: {each.type}" for each in declaration.parameters)
    static = "static " if "static" in declaration.modifiers else ""
    signature = f"{static}{keyword} {name}{declaration.type_parameters}({parameters})"
    is_lemma = keyword == "lemma"
    if not is_lemma and like.result_type:
        signature += f": {show(like.result_type)}"
    before = (*declaration.requires, *(() if is_lemma else declaration.clauses_named("reads")))
    after = declaration.clauses_named("decreases")
    return (
        Line(signature),
        *(Line(clause.text) for clause in before),
        *ensures,
        *(Line(clause.text) for clause in after),
    )
