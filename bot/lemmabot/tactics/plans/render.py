"""Write lowered steps as lines of Dafny, laid out as `dafny format` would."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import cast

from lemmabot.analysis.types import BOOL, INT
from lemmabot.dafny.syntax.nodes import Expression, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.tactics.candidate import Line, braced, indented
from lemmabot.tactics.hints.spelling import Spelling, is_speakable
from lemmabot.tactics.layout import before_brace
from lemmabot.tactics.logic.terms import negate
from lemmabot.tactics.plans.plan import Assign, Branch, Declare, Fill, Loop, Pick, Steps

_OWN_SLICE = "[..]["


def body_lines(spelling: Spelling, steps: Steps) -> tuple[Line, ...]:
    """Return a whole body, with its braces."""
    return braced(map(with_plain_slices, _lines(spelling, steps)))


def with_plain_slices(line: Line) -> Line:
    """Write an array's `a[..][low..]`, as plans have it, as `a[low..]`."""
    return line if '"' in line.text else replace(line, text=line.text.replace(_OWN_SLICE, "["))


def _lines(spelling: Spelling, steps: Steps) -> Iterator[Line]:
    for step in _declared_late(steps):
        match step:
            case Assign(targets, values):
                yield Line(f"{_listed(targets)} := {_listed(values)};")
            case Declare():
                yield Line(_declaration(spelling, step))
            case Pick(name, _, condition):
                yield Line(f"var {name} :| {show(condition)};")
            case Branch():
                yield from _branch(spelling, step, "if")
            case Loop(guard, clauses, body):
                yield from (Line(f"while {before_brace(guard)}"), *indented(clauses))
                yield from (Line("{"), *indented(_lines(spelling, body)), Line("}"))
            case Fill(header, cell, value):
                yield from (
                    Line(f"{header} {{"),
                    *indented([Line(f"{show(cell)} := {show(value)};")]),
                    Line("}"),
                )
            case _:
                yield cast(Line, step)


def _declared_late(steps: Steps) -> Steps:
    """Join `var x: T;` with a plain assignment right after it."""
    for position, pair in enumerate(pairwise(steps)):
        match pair:
            case Declare(name, type_, None), Assign((Name(target),), (value,)) if target == name:
                joined = Declare(name, type_, value)
                return (*steps[:position], joined, *_declared_late(steps[position + 2 :]))
    return steps


def _declaration(spelling: Spelling, step: Declare) -> str:
    is_evident = step.value is not None and step.type in (INT, BOOL)
    type_ = spelling.of_type(step.type)
    typed = f": {show(type_)}" if is_speakable(type_) and not is_evident else ""
    return f"var {step.name}{typed}" + (f" := {show(step.value)};" if step.value else ";")


def _is_one_branch(steps: Steps) -> bool:
    return len(steps) == 1 and isinstance(steps[0], Branch)


def _branch(spelling: Spelling, branch: Branch, opening: str) -> Iterator[Line]:
    condition, then, otherwise = branch.condition, branch.then, branch.otherwise
    if not then and not otherwise and opening == "if":
        return
    if not then or (otherwise and _is_one_branch(then) and not _is_one_branch(otherwise)):
        condition, then, otherwise = negate(condition), otherwise, then
    yield Line(f"{opening} {before_brace(condition)} {{")
    yield from indented(_lines(spelling, then))
    if len(otherwise) == 1 and isinstance(otherwise[0], Branch):
        yield from _branch(spelling, otherwise[0], "} else if")
        return
    if otherwise:
        yield from (Line("} else {"), *indented(_lines(spelling, otherwise)))
    yield Line("}")


def _listed(expressions: Iterable[Expression]) -> str:
    return ", ".join(map(show, expressions))
