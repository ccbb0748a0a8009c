"""Write statements as lines, laid out as `dafny format` wants them."""

from collections.abc import Iterable, Sequence

from lemmabot.dafny.syntax import statements
from lemmabot.dafny.syntax.expression_printer import (
    attributes,
    domain,
    listed,
    prefixed,
    show_inline,
    words,
)
from lemmabot.dafny.syntax.nodes import ClauseNode, Expression, Statement, StatementExpression
from lemmabot.dafny.syntax.statements import Block, GuardedCase, StatementCase

INDENT = "  "


def statement_lines(node: Statement) -> list[str]:
    match node:
        case Block():
            return ["{", *_inside(node), "}"]
        case statements.Labelled(label, inner):
            return [f"label {label}:", *statement_lines(inner)]
        case statements.Attributed(attribute, inner):
            return [show_inline(attribute), *statement_lines(inner)]
        case statements.If():
            return _if(node)
        case statements.IfCase(cases, marks):
            return [words("if", attributes(marks), "{"), *_cases(cases), "}"]
        case statements.MatchStatement(subject, cases, marks):
            head = words("match", attributes(marks), show_inline(subject))
            return [f"{head} {{", *_cases(cases), "}"]
        case statements.Calc():
            return _calc(node)
    return _specified(node) or _simple(node)


def _specified(node: Statement) -> list[str] | None:
    match node:
        case statements.While(guard, clauses, body, marks):
            head = words("while", attributes(marks), show_inline(guard))
        case statements.For(variable, first, direction, limit, clauses, body, marks):
            bounds = words(show_inline(first), direction, show_inline(limit))
            head = words("for", attributes(marks), show_inline(variable), ":=", bounds)
        case statements.Forall(clauses=clauses, body=body):
            head = words("forall", domain(node))
        case statements.OpaqueBlock(clauses, body):
            head = "opaque"
        case statements.WhileCase(clauses, cases, marks):
            return [*_opening(words("while", attributes(marks)), clauses), *_cases(cases), "}"]
        case _:
            return None
    if body is None:
        return [head, *_indented(map(show_inline, clauses))]
    return [*_opening(head, clauses), *_inside(body), "}"]


def _simple(node: Statement) -> list[str]:
    proof: Block | None = None
    match node:
        case statements.Assign(targets, operator, values, keyword, marks, proof):
            text = words(
                listed(targets, ":="),
                operator,
                keyword,
                _values(operator, values),
                attributes(marks),
            )
        case statements.Declare(patterns, operator, values, ghost, keyword, marks, proof):
            # Before `:|`, an attribute is the trigger; elsewhere it marks the variable.
            early, late = ((), marks) if operator == ":|" else (marks, ())
            start = words("ghost var" if ghost else "var", attributes(early), listed(patterns))
            text = words(start, attributes(late), operator, keyword, _values(operator, values))
        case statements.CallStatement(call, marks, proof):
            text = words(show_inline(call), attributes(marks))
        case statements.Assertion(keyword, condition, marks, label, message, proof):
            claim = show_inline(condition, "," if message else "") + prefixed(", ", message)
            text = words(keyword, attributes(marks), label and f"{label}:", claim)
        case statements.Command(keyword, values, marks):
            text = words(keyword, attributes(marks), listed(values))
        case statements.Jump(parts, marks):
            text = words(parts[0], attributes(marks), *parts[1:])
        case statements.Marker(text):
            pass
        case statements.Modify(frames, body, marks):
            text = words("modify", attributes(marks), listed(frames))
            if body is not None:
                return [f"{text} {{", *_inside(body), "}"]
        case _:
            raise TypeError(node)
    return [f"{text};"] if proof is None else [f"{text} by {{", *_inside(proof), "}"]


def _values(operator: str | None, values: Sequence[Expression]) -> str:
    """After `:-` or `:|`, a leading `assert` or `assume` would be read as part of the operator."""
    if operator != ":=" and values and isinstance(values[0], StatementExpression):
        return ", ".join([f"({show_inline(values[0])})", *map(show_inline, values[1:])])
    return listed(values)


def _if(node: statements.If) -> list[str]:
    head = words("if", attributes(node.attributes), show_inline(node.guard), "{")
    if node.otherwise is None:
        return [head, *_inside(node.then), "}"]
    first, *rest = statement_lines(node.otherwise)
    return [head, *_inside(node.then), f"}} else {first}", *rest]


def _cases(cases: Iterable[GuardedCase | StatementCase]) -> list[str]:
    lines = []
    for case in cases:
        subject = case.guard if isinstance(case, GuardedCase) else case.pattern
        lines.append(words("case", attributes(case.attributes), show_inline(subject, "=>"), "=>"))
        lines += _inside(case.body)
    return _indented(lines)


def _calc(node: statements.Calc) -> list[str]:
    lines = [words("calc", attributes(node.attributes), prefixed("", node.operator), "{")]
    for step in node.steps:
        line = show_inline(step.line)
        # A line that starts with a brace would be read as a hint, and with `calc` likewise.
        is_like_a_hint = line.startswith(("{", "calc "))
        lines.append(f"{INDENT}({line});" if is_like_a_hint else f"{INDENT}{line};")
        if step.operator is not None:
            lines.append(show_inline(step.operator))
        lines += _inside(Block(step.hints))
    return [*lines, "}"]


def _opening(head: str, clauses: Sequence[ClauseNode]) -> list[str]:
    return [head, *_indented(map(show_inline, clauses)), "{"] if clauses else [f"{head} {{"]


def _inside(block: Block) -> list[str]:
    return _indented(line for inner in block.statements for line in statement_lines(inner))


def _indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line for line in lines]
