"""Dafny's statements as immutable trees, on the same terms as `nodes`."""

from __future__ import annotations

from dataclasses import dataclass

from lemmabot.dafny.syntax.nodes import (
    AttributeNode,
    ClauseNode,
    Expression,
    Node,
    Pattern,
    Statement,
    Variable,
)


@dataclass(frozen=True)
class Block(Statement):
    statements: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Assign(Statement):
    """`targets := values;`. The operator may also be `:|` or `:-`."""

    targets: tuple[Expression, ...]
    operator: str
    values: tuple[Expression, ...]
    keyword: str | None = None
    """The `assume`, `assert` or `expect` right after `:|` or `:-`."""
    attributes: tuple[AttributeNode, ...] = ()
    proof: Block | None = None


@dataclass(frozen=True)
class Declare(Statement):
    """`var patterns := values;`, with the operators of `Assign`; or `var x: T;`, with none."""

    patterns: tuple[Pattern, ...]
    operator: str | None = None
    values: tuple[Expression, ...] = ()
    ghost: bool = False
    keyword: str | None = None
    attributes: tuple[AttributeNode, ...] = ()
    proof: Block | None = None


@dataclass(frozen=True)
class CallStatement(Statement):
    call: Expression
    attributes: tuple[AttributeNode, ...] = ()
    proof: Block | None = None


@dataclass(frozen=True)
class Assertion(Statement):
    """The keyword is `assert`, `assume` or `expect`."""

    keyword: str
    condition: Expression
    attributes: tuple[AttributeNode, ...] = ()
    label: str | None = None
    message: Expression | None = None
    proof: Block | None = None


@dataclass(frozen=True)
class Command(Statement):
    """`return`, `yield`, `print`, `reveal` or `hide`, and its expressions."""

    keyword: str
    values: tuple[Expression, ...] = ()
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class Jump(Statement):
    """Its words: `break`, `break break`, `continue outer`."""

    words: tuple[str, ...]
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class Marker(Statement):
    """A constructor's `new;`, or a refinement's `...;`."""

    text: str


@dataclass(frozen=True)
class Labelled(Statement):
    label: str
    statement: Statement


@dataclass(frozen=True)
class Attributed(Statement):
    """A statement after an `@Attribute`."""

    attribute: AttributeNode
    statement: Statement


@dataclass(frozen=True)
class If(Statement):
    guard: Expression
    then: Block
    otherwise: Statement | None = None
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class GuardedCase(Node):
    guard: Expression
    body: Block
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class IfCase(Statement):
    cases: tuple[GuardedCase, ...]
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class While(Statement):
    guard: Expression
    clauses: tuple[ClauseNode, ...]
    body: Block | None
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class WhileCase(Statement):
    clauses: tuple[ClauseNode, ...]
    cases: tuple[GuardedCase, ...]
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class For(Statement):
    """`for variable := first to limit`; the direction may also be `downto`."""

    variable: Variable
    first: Expression
    direction: str
    limit: Expression
    clauses: tuple[ClauseNode, ...]
    body: Block | None
    attributes: tuple[AttributeNode, ...] = ()


LOOPS = (While, WhileCase, For)


@dataclass(frozen=True)
class StatementCase(Node):
    pattern: Pattern
    body: Block
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class MatchStatement(Statement):
    subject: Expression
    cases: tuple[StatementCase, ...]
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class Forall(Statement):
    variables: tuple[Variable, ...]
    range: Expression | None
    clauses: tuple[ClauseNode, ...]
    body: Block | None
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class CalcOperator(Node):
    text: str
    depth: Expression | None = None
    """The `k` of `==#[k]`."""


@dataclass(frozen=True)
class CalcStep(Node):
    """A line, then the operator and hints that lead to the next one."""

    line: Expression
    operator: CalcOperator | None = None
    hints: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Calc(Statement):
    operator: CalcOperator | None
    steps: tuple[CalcStep, ...]
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class Modify(Statement):
    frames: tuple[Expression, ...]
    body: Block | None = None
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class OpaqueBlock(Statement):
    clauses: tuple[ClauseNode, ...]
    body: Block


@dataclass(frozen=True)
class Definition(Node):
    """All of a method, lemma or function that follows its signature."""

    clauses: tuple[ClauseNode, ...]
    body: Block | Expression | None = None
    by_method: Block | None = None
