"""Write a tree as Dafny text that parses back to an equal tree.

Parentheses appear only where the grammar needs them. Statements are laid out as `dafny format`
wants: lines that end in LF, and two spaces a level. Comments are not part of a tree.

Statements and expressions contain each other, so one module writes both.
"""

import re
from collections.abc import Iterable, Sequence

from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import (
    AttributeNode,
    ClauseNode,
    Expression,
    Node,
    Statement,
    StatementExpression,
)
from lemmabot.dafny.syntax.operators import LEVELS, UNMIXED, Precedence
from lemmabot.dafny.syntax.statements import Block, GuardedCase, StatementCase
from lemmabot.dafny.syntax.walk import walk

INDENT = "  "

# These run on to the right for as far as they can.
_ENDLESS = (
    nodes.Conditional,
    nodes.Quantifier,
    nodes.SetComprehension,
    nodes.MapComprehension,
    nodes.Lambda,
    nodes.Let,
    nodes.Match,
    nodes.StatementExpression,
)
_BRACKETS = {"seq": ("[", "]"), "set": ("{", "}"), "tuple": ("(", ")")}
_LIKE_TYPE_ARGUMENTS = re.compile(r"[\w.?']+ > [(\[{]")
_OPERATOR = "an operator"


def show(node: Node) -> str:
    return "\n".join(statement_lines(node)) if isinstance(node, Statement) else show_inline(node)


def show_inline(node: Node, before: str = "") -> str:
    """Write a node on one line. `before` is the next token, where that could continue it."""
    if isinstance(node, Expression):
        return _operand(node, Precedence.ANY, before)
    return _type(node) if isinstance(node, nodes.Type) else _part(node)


def listed(items: Sequence[Node], before: str = "") -> str:
    texts: list[str] = []
    for position, item in enumerate(items, 1):
        text = show_inline(item, before if position == len(items) else ",")
        # Dafny reads `a < b, c > (d)` as a call of `a` with two type arguments.
        if _LIKE_TYPE_ARGUMENTS.match(text) and any(" < " in earlier for earlier in texts):
            text = f"({text})"
        texts.append(text)
    return ", ".join(texts)


def words(*parts: str | None) -> str:
    return " ".join(part for part in parts if part)


def attributes(found: Iterable[AttributeNode]) -> str:
    return words(*map(_part, found))


def prefixed(prefix: str, node: Node | None, before: str = "") -> str:
    return "" if node is None else prefix + show_inline(node, before)


def domain(
    node: nodes.Quantifier | nodes.SetComprehension | nodes.MapComprehension | statements.Forall,
    before: str = "",
) -> str:
    bound = listed(node.variables)
    return words(bound, attributes(node.attributes), prefixed("| ", node.range, before))


def _type(node: nodes.Type) -> str:
    match node:
        case nodes.NamedType(name, arguments):
            return name + _type_arguments(arguments)
        case nodes.TupleType(items):
            return f"({listed(items)})"
        case nodes.GhostType(inner):
            return f"ghost {_type(inner)}"
        case nodes.ArrowType((nodes.NamedType() as parameter,), arrow, result):
            return f"{_type(parameter)} {arrow} {_type(result)}"
        case nodes.ArrowType(parameters, arrow, result):
            return f"({listed(parameters)}) {arrow} {_type(result)}"
    raise TypeError(node)


def _type_arguments(types: Sequence[nodes.Type]) -> str:
    return f"<{listed(types)}>" if types else ""


def _part(node: Node) -> str:
    match node:
        case AttributeNode(name, arguments) if name.startswith("@"):
            return f"{name}({listed(arguments)})" if arguments else name
        case AttributeNode(name, arguments):
            return "{:" + words(name, listed(arguments)) + "}"
        case nodes.ClauseNode(keyword, expressions, marks, label, free):
            start = words("free" if free else "", keyword, attributes(marks), label and f"{label}:")
            # As an operand, a lambda gets the parentheses that it needs in a clause.
            parts = (
                _operand(expression, Precedence.EQUIVALENCE, ",") for expression in expressions
            )
            return words(start, ", ".join(parts))
        case nodes.Variable(name, declared, source, marks, condition):
            origin = "" if source is None else f"<- {_without_bars(source, _OPERATOR)}"
            typed = name + prefixed(": ", declared)
            return words(typed, origin, attributes(marks), prefixed("| ", condition, ","))
        case nodes.ConstructorPattern(name, arguments):
            return name if arguments is None else f"{name}({listed(arguments)})"
        case nodes.AlternativePattern(options):
            return " | ".join(map(show_inline, options))
        case nodes.MapEntry(key, value):
            return f"{show_inline(key, ':=')} := {show_inline(value, ',')}"
        case nodes.MatchCase(pattern, body, marks):
            return words("case", attributes(marks), show_inline(pattern), "=>", show_inline(body))
        case statements.CalcOperator(text, depth):
            return text if depth is None else f"{text}#[{show_inline(depth)}]"
    raise TypeError(node)


def _level(node: Expression) -> Precedence:
    match node:
        case nodes.Binary(operator) | nodes.Conversion(operator):
            return LEVELS[operator]
        case nodes.Chain() | nodes.PrefixEquality():
            return Precedence.RELATION
        case nodes.Unary():
            return Precedence.UNARY
        case nodes.Literal(_, text) if text.startswith("-"):
            return Precedence.UNARY
    return Precedence.PRIMARY


def _operand(node: Expression, lowest: int, before: str = _OPERATOR) -> str:
    if isinstance(node, _ENDLESS):
        if _runs_on(node, lowest, before):
            return f"({_endless(node, '')})"
        return _endless(node, before)
    if _level(node) < lowest:
        return f"({_operation(node, '')})"
    return _operation(node, before)


def _runs_on(node: Expression, lowest: int, before: str) -> bool:
    match node:
        case nodes.StatementExpression(statements.CallStatement()):
            return True  # Its semicolon would end the statement or clause around it.
        case nodes.Lambda() if lowest > Precedence.ANY or before == "=>":
            return True
        case nodes.SetComprehension(term=None) if before in (",", "::"):
            return True
        case nodes.MapComprehension(key=None) if before == ":=":
            return True
    return before == _OPERATOR


def _operation(node: Expression, before: str) -> str:
    match node:
        case nodes.Binary():
            return _binary(node, before)
        case nodes.Chain(operands, operators):
            links = [
                f"{_operand(operand, Precedence.SHIFT)} {operator}"
                for operand, operator in zip(operands, operators, strict=False)
            ]
            return words(*links, _operand(operands[-1], Precedence.SHIFT, before))
        case nodes.PrefixEquality(operator, depth, left, right):
            sign = f"{operator}#[{show_inline(depth)}]"
            return words(
                _operand(left, Precedence.SHIFT), sign, _operand(right, Precedence.SHIFT, before)
            )
        case nodes.Conversion(operator, operand, target):
            return words(_operand(operand, Precedence.CONVERSION), operator, _type(target))
        case nodes.Unary(operator, operand):
            return operator + _operand(operand, Precedence.PRIMARY)
        case nodes.NamedArgument(name, value):
            return f"{name} := {show_inline(value, before)}"
        case nodes.GhostArgument(value):
            return f"ghost {show_inline(value, before)}"
        case nodes.FieldFrame(owner, name):
            return f"{prefixed('', owner, _OPERATOR)}`{name}"
        case nodes.BindingGuard(variables, condition, marks):
            return words(listed(variables), attributes(marks), ":|", show_inline(condition, before))
    return _suffixed(node) or _atom(node)


def _binary(node: nodes.Binary, before: str) -> str:
    level = LEVELS[node.operator]

    def lowest(side: Expression, associates: bool) -> int:
        is_same = isinstance(side, nodes.Binary) and side.operator == node.operator
        may_follow = level != Precedence.RELATION and (is_same or level not in UNMIXED)
        return level if associates and may_follow else level + 1

    to_the_right = node.operator == "==>"
    left = _operand(node.left, lowest(node.left, not to_the_right))
    right = _operand(node.right, lowest(node.right, to_the_right), before)
    return f"{left} {node.operator} {right}"


def _suffixed(node: Expression) -> str | None:
    match node:
        case nodes.Member(nodes.Literal(nodes.LiteralKind.INT, text), name):
            return f"({text}).{name}"
        case nodes.Member(base, name):
            suffix = f".{name}"
        case nodes.Instantiation(base, types):
            suffix = _type_arguments(types)
        case nodes.PrefixName(nodes.Instantiation(base, types), depth):
            suffix = f"#{_type_arguments(types)}[{show_inline(depth)}]"
        case nodes.PrefixName(base, depth):
            suffix = f"#[{show_inline(depth)}]"
        case nodes.Call(base, arguments, label):
            suffix = f"{_at(label)}({listed(arguments)})"
        case nodes.Index(base, indices):
            suffix = f"[{listed(indices)}]"
        case nodes.Slice(base, low, high):
            suffix = f"[{prefixed('', low)}..{prefixed('', high)}]"
        case nodes.Split(base, lengths, keeps_rest):
            sizes = [show_inline(length, _OPERATOR) for length in lengths]
            suffix = f"[{' : '.join(sizes)}{' :' if keeps_rest else ''}]"
        case nodes.IndexUpdate(base, index, value):
            suffix = f"[{show_inline(index, ':=')} := {show_inline(value)}]"
        case nodes.FieldUpdate(base, updates):
            suffix = f".({listed(updates)})"
        case _:
            return None
    return _operand(base, Precedence.PRIMARY) + suffix


def _atom(node: Expression) -> str:
    match node:
        case nodes.Name(text) | nodes.Literal(_, text):
            return text
        case nodes.Wildcard():
            return "*"
        case nodes.Old(value, label):
            return f"old{_at(label)}({show_inline(value)})"
        case nodes.Builtin(name, arguments, label, types):
            return f"{name}{_type_arguments(types)}{_at(label)}({listed(arguments)})"
        case nodes.Cardinality(operand):
            inside = _without_bars(operand, _OPERATOR if _may_take_a_bar(operand) else "")
            return f"| {inside} |" if "|" in (inside[0], inside[-1]) else f"|{inside}|"
        case nodes.Display(kind, items):
            opener, closer = _BRACKETS.get(kind, (kind + "{", "}"))
            inside = listed(items)
            return f"{opener}{' ' if inside.startswith(':') else ''}{inside}{closer}"
        case nodes.MapDisplay(kind, entries):
            return f"{kind}[{listed(entries)}]"
        case nodes.DecreasesTo(keyword, greater, lesser):
            return f"({words(listed(greater, _OPERATOR), keyword, 'to', listed(lesser))})"
        case nodes.New(allocated, sizes, arguments, elements):
            parts = ((sizes, "[]"), (arguments, "()"), (elements, "[]"))
            tail = "".join(
                ends[0] + listed(part) + ends[1] for part, ends in parts if part is not None
            )
            return f"new {prefixed('', allocated)}{tail}"
    raise TypeError(node)


def _at(label: str | None) -> str:
    return f"@{label}" if label else ""


def _may_take_a_bar(node: Expression) -> bool:
    """Return whether it would take a closing bar as its own, as a quantifier or `set x` does."""
    return any(
        isinstance(part, nodes.Quantifier)
        or (isinstance(part, nodes.SetComprehension) and part.range is None)
        for part in walk(node)
    )


def _without_bars(node: Expression, before: str) -> str:
    operators = (part.operator for part in walk(node) if isinstance(part, nodes.Binary))
    is_closed = _level(node) == Precedence.PRIMARY and not isinstance(node, _ENDLESS)
    if not is_closed and any(LEVELS[operator] == Precedence.BITWISE for operator in operators):
        return f"({show_inline(node)})"
    return show_inline(node, before)


def _endless(node: Expression, before: str) -> str:
    match node:
        case nodes.Conditional(condition, then, last):
            start = f"if {show_inline(condition)} then {show_inline(then)} else"
        case nodes.SetComprehension(kind, term=None):
            return f"{kind} {domain(node, before)}"
        case nodes.Quantifier(kind, body=last) | nodes.SetComprehension(
            kind, term=Expression() as last
        ):
            start = f"{kind} {domain(node, '::')} ::"
        case nodes.MapComprehension(kind, key=key, value=last):
            keyed = "" if key is None else f"{show_inline(key, ':=')} :="
            start = words(kind, domain(node, "::"), "::", keyed)
        case nodes.Lambda(variables, last, clauses):
            is_bare = len(variables) == 1 and variables[0].type is None
            parameters = listed(variables) if is_bare else f"({listed(variables)})"
            start = words(parameters, *map(_part, clauses), "=>")
        case nodes.Let(patterns, operator, values, last, ghost, marks):
            declared = words("ghost" if ghost else "", "var" if patterns else "", listed(patterns))
            start = words(declared, attributes(marks), operator, listed(values)) + ";"
        case nodes.Match(subject, cases, marks):
            head = words("match", attributes(marks), show_inline(subject, _OPERATOR))
            return words(head, "{", *map(_part, cases), "}")
        case nodes.StatementExpression(statement, last):
            start = words(*(line.strip(" ") for line in statement_lines(statement)))
        case _:
            raise TypeError(node)
    return f"{start} {show_inline(last, before)}"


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
    """Write a right-hand side. After `:-` or `:|`, a leading `assert` needs parentheses."""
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
