"""Write lowered steps as lines of Dafny, laid out as `dafny format` would."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import cast

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.tactics.emit.plan import (
    Assign,
    Block,
    Branch,
    Declare,
    Helper,
    Line,
    Loop,
    Pick,
    Steps,
)
from lemmabot.tactics.logic.terms import contains, negate, subexpressions
from lemmabot.tactics.term_types import BOOL, INT, UNKNOWN_TYPE

INDENT = "  "
_OWN_SLICE = "[..]["


def body_lines(steps: Steps) -> tuple[Line, ...]:
    """A whole body, with its braces."""
    lines = (Line("{"), *indented(_lines(steps)), Line("}"))
    return tuple(_with_plain_slices(line) for line in lines)


def helper_lines(helper: Helper) -> tuple[Line, ...]:
    return (helper.header[0], *indented(helper.header[1:]), *body_lines(helper.body))


def as_text(lines: Iterable[Line]) -> str:
    """Without the branches that pruning has left empty, and with like guards joined."""
    kept: list[str] = []
    for text in (text for line in _joined(lines) if line.text for text in line.text.split("\n")):
        margin = text.removesuffix("}")
        if text.strip() == "}" and kept and kept[-1] == f"{margin}}} else {{":
            kept.pop()
        if (
            text.strip() == "}"
            and kept
            and kept[-1].startswith(f"{margin}if ")
            and kept[-1][-1] == "{"
        ):
            kept.pop()
        else:
            kept.append(text)
    return "\n".join(kept)


def _joined(lines: Iterable[Line]) -> list[Line]:
    kept: list[Line] = []
    for line in lines:
        opening, *rest = line.text.split("\n")
        before = kept[-1].text.split("\n") if kept else []
        if rest and opening.lstrip().startswith("if ") and before[1:] and before[0] == opening:
            kept[-1] = Line("\n".join([*before[:-1], *rest]))
        else:
            kept.append(line)
    return kept


def indented(lines: Iterable[Line]) -> Iterator[Line]:
    return (line.changed(lambda text: text and INDENT + text) for line in lines)


def _with_plain_slices(line: Line) -> Line:
    """The tactics write an array's `a[low..]` as `a[..][low..]`."""
    return line if '"' in line.text else replace(line, text=line.text.replace(_OWN_SLICE, "["))


def _lines(steps: Steps) -> Iterator[Line]:
    for step in _declared_late(steps):
        match step:
            case Assign(targets, values):
                yield Line(f"{_listed(targets)} := {_listed(values)};")
            case Declare():
                yield Line(_declaration(step))
            case Pick(name, _, condition):
                yield Line(f"var {name} :| {show(condition)};")
            case Branch():
                yield from _branch(step, "if")
            case Loop(guard, clauses, body):
                yield from (Line(f"while {before_brace(guard)}"), *indented(clauses))
                yield from (Line("{"), *indented(_lines(body)), Line("}"))
            case Block():
                yield from _block(step)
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


def _declaration(step: Declare) -> str:
    is_evident = step.value is not None and step.type in (INT, BOOL)
    typed = ""
    if step.type and not is_evident and not contains(step.type, UNKNOWN_TYPE):
        typed = f": {show(step.type)}"
    return f"var {step.name}{typed}" + (f" := {show(step.value)};" if step.value else ";")


def _is_one_branch(steps: Steps) -> bool:
    return len(steps) == 1 and isinstance(steps[0], Branch)


def _branch(branch: Branch, opening: str) -> Iterator[Line]:
    condition, then, otherwise = branch.condition, branch.then, branch.otherwise
    if not then and not otherwise and opening == "if":
        return
    if not then or (otherwise and _is_one_branch(then) and not _is_one_branch(otherwise)):
        condition, then, otherwise = negate(condition), otherwise, then
    yield Line(f"{opening} {before_brace(condition)} {{")
    yield from indented(_lines(then))
    if len(otherwise) == 1 and isinstance(otherwise[0], Branch):
        yield from _branch(otherwise[0], "} else if")
        return
    if otherwise:
        yield from (Line("} else {"), *indented(_lines(otherwise)))
    yield Line("}")


def _block(block: Block) -> Iterator[Line]:
    first, *clauses = map(Line, block.header)
    if not block.braces:
        yield from (first, *indented(_lines(block.body)))
        return
    opening = [first, *indented(clauses), Line("{")] if clauses else [Line(f"{first.text} {{")]
    yield from (*opening, *indented(_lines(block.body)), Line("}"))


def before_brace(guard: Expression) -> str:
    """A `match` without braces would take the block for its own."""
    has_match = any(isinstance(part, nodes.Match) for part in subexpressions(guard))
    return f"({show(guard)})" if has_match else show(guard)


def _listed(expressions: Iterable[Expression]) -> str:
    return ", ".join(map(show, expressions))
