"""Write a candidate's lines as the text that a person would commit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from lemmabot.dafny.syntax.nodes import Expression, Match
from lemmabot.dafny.syntax.parser import parse_expression
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.walk import conjuncts, walk
from lemmabot.tactics.candidate import INDENT, Line, indented
from lemmabot.tactics.logic.decide import entails, possible
from lemmabot.tactics.logic.terms import conjoin, negate, rechain


def as_text(lines: Sequence[Line]) -> str:
    """Return the text, without the branches that pruning has left empty.

    A person's line that was cut to make room for new ones is whole again if those have gone.
    """
    kept: list[Line] = []
    for line in _rejoined([line for line in lines if line.text]):
        closes = line.text.strip() == "}" and not line.is_given
        if closes and kept and kept[-1] == Line(f"{line.margin}}} else {{"):
            kept.pop()
        last = kept[-1].text if kept and not kept[-1].is_given else ""
        if closes and last.startswith(f"{line.margin}if ") and last.endswith("{"):
            kept.pop()
        else:
            kept.append(line)
    return "\n".join(line.text for line in kept)


def _rejoined(lines: Sequence[Line]) -> Iterator[Line]:
    rows: list[list[Line]] = []
    for line in lines:
        row = [line]
        while line.gap is not None and rows and (len(row) == 1 or not row[0].is_given):
            row = [*rows.pop(), *row]
        rows.append(row)
    for first, *rest in rows:
        if all(line.is_given for line in rest):
            pieces = (f"{line.gap}{line.text.lstrip()}" for line in rest)
            yield replace(first, text=first.text + "".join(pieces))
        else:
            yield from (first, *rest)


def before_brace(guard: Expression) -> str:
    """Write a guard. A `match` without braces would take the block for its own."""
    has_match = any(isinstance(part, Match) for part in walk(guard))
    return f"({show(guard)})" if has_match else show(guard)


@dataclass(frozen=True)
class _Guarded:
    guards: tuple[Expression, ...]
    line: Line
    unit: str = INDENT
    """One level of indentation, as the file has it."""


def with_shared_branches(lines: Sequence[Line]) -> list[Line]:
    """Gather neighbouring hints, each in an `if` of its own, into `if … else …` statements."""
    found: list[Line] = []
    ordered = sorted(lines, key=lambda line: not line.text)
    for margin, run in groupby(ordered, key=lambda line: line.margin if _is_hint(line) else None):
        steps = list(run)
        found += steps if margin is None else indented(_branched([*map(_opened, steps)]), margin)
    return found


def _is_hint(line: Line) -> bool:
    return line.guess and not line.is_given and not line.text.lstrip().startswith("var ")


def _opened(line: Line) -> _Guarded:
    line = line.changed(lambda text: text.removeprefix(line.margin))
    opening, *rest = line.text.split("\n")
    if not (opening.startswith("if ") and len(rest) == 2):
        return _Guarded((), line)
    guards = conjuncts(parse_expression(opening.removeprefix("if ").removesuffix("{")))
    return _Guarded(tuple(guards), replace(line, text=rest[0].lstrip()), Line(rest[0]).margin)


def _branched(steps: Sequence[_Guarded]) -> list[Line]:
    lines = [step.line for step in takewhile(lambda step: not step.guards, steps)]
    if not (steps := steps[len(lines) :]):
        return lines
    first, unit = steps[0].guards[0], steps[0].unit
    then = [step for step in steps if _follows(step.guards, first)]
    shared = [g for g in steps[0].guards if all(_follows(step.guards, g) for step in then)]
    test = rechain(conjoin(shared))
    otherwise = [step for step in steps if step not in then and not possible(step.guards, test)]
    lines += (Line(f"if {before_brace(test)} {{"), *indented(_branched(_given(test, then)), unit))
    other = _branched(_given(negate(test), otherwise))
    outermost = [line.text for line in other if not line.text.startswith((unit, "}"))]
    if len(outermost) == 1 and outermost[0].startswith("if "):
        lines += (Line(f"}} else {other[0].text}"), *other[1:])
    else:
        lines += (Line("} else {"), *indented(other, unit), Line("}"))
    return [*lines, *_branched([step for step in steps if step not in (*then, *otherwise)])]


def _given(known: Expression, steps: Sequence[_Guarded]) -> list[_Guarded]:
    facts = conjuncts(known)
    return [
        replace(step, guards=tuple(g for g in step.guards if not _follows(facts, g)))
        for step in steps
    ]


def _follows(known: Sequence[Expression], claim: Expression) -> bool:
    return claim in known or entails(known, claim)
