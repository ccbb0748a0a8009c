"""Dafny's types and expressions as immutable trees. Statements are in `statements`.

Two trees are equal when they read the same: positions, parentheses and comments do not count.
A tree that the parser made knows where it came from, as offsets into the text that was lexed.
Names are not resolved, so a `Name` may be a variable, a function, a module or a constructor.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from lemmabot.dafny.source.file import Span


@dataclass(frozen=True)
class Node:
    start: int = field(default=0, compare=False, repr=False, kw_only=True)
    end: int = field(default=0, compare=False, repr=False, kw_only=True)

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


class Type(Node):
    pass


class Expression(Node):
    pass


class Statement(Node):
    pass


@dataclass(frozen=True)
class NamedType(Type):
    """`int`, `seq<T>`, `array2?<T>`, `Module.Tree<T>`."""

    name: str
    arguments: tuple[Type, ...] = ()


@dataclass(frozen=True)
class TupleType(Type):
    items: tuple[Type, ...]


@dataclass(frozen=True)
class GhostType(Type):
    """The `ghost T` in a tuple type."""

    type: Type


@dataclass(frozen=True)
class ArrowType(Type):
    parameters: tuple[Type, ...]
    arrow: str
    result: Type


@dataclass(frozen=True)
class AttributeNode(Node):
    """`{:name arguments}`, or `@Name(arguments)`, whose name keeps its `@`."""

    name: str
    arguments: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class ClauseNode(Node):
    """`requires`, `ensures`, `invariant`, `decreases`, `modifies` or `reads`, and what follows."""

    keyword: str
    expressions: tuple[Expression, ...]
    attributes: tuple[AttributeNode, ...] = ()
    label: str | None = None
    free: bool = False


@dataclass(frozen=True)
class Variable(Node):
    """The place where a variable is bound: `x: T <- domain {:attribute} | range`.

    The range and attributes that follow a quantifier's last variable belong to the quantifier.
    """

    name: str
    type: Type | None = None
    domain: Expression | None = None
    attributes: tuple[AttributeNode, ...] = ()
    range: Expression | None = None


@dataclass(frozen=True)
class ConstructorPattern(Node):
    """`Cons(head, tail)`; `Nil`, whose arguments are None; or a tuple, whose name is empty."""

    name: str
    arguments: tuple[Pattern, ...] | None = None


@dataclass(frozen=True)
class AlternativePattern(Node):
    options: tuple[Pattern, ...]


class LiteralKind(StrEnum):
    BOOL = "bool"
    INT = "int"
    REAL = "real"
    CHAR = "char"
    STRING = "string"
    NULL = "null"


@dataclass(frozen=True)
class Literal(Expression):
    """The text is as written, quotes too. Only in a pattern can a number have a sign."""

    kind: LiteralKind
    text: str


Pattern = Variable | ConstructorPattern | AlternativePattern | Literal

TRUE = Literal(LiteralKind.BOOL, "true")
FALSE = Literal(LiteralKind.BOOL, "false")


@dataclass(frozen=True)
class Name(Expression):
    """An identifier or `this`; also the `**` of `reads **`, and a refinement's `...`."""

    name: str


@dataclass(frozen=True)
class Wildcard(Expression):
    """The `*` of `decreases *`, `reads *`, `if *` and `x := *`."""


@dataclass(frozen=True)
class Member(Expression):
    """`a.Length`, `t.Node?`, `pair.0`, `Module.F`."""

    receiver: Expression
    name: str


@dataclass(frozen=True)
class Instantiation(Expression):
    """`F<int>`."""

    generic: Expression
    types: tuple[Type, ...]


@dataclass(frozen=True)
class PrefixName(Expression):
    """The `P#[k]` in a call of a prefix predicate or lemma."""

    name: Expression
    depth: Expression


@dataclass(frozen=True)
class Call(Expression):
    """`F(x)`, or `F@label(x)`."""

    callee: Expression
    arguments: tuple[Expression, ...] = ()
    label: str | None = None


@dataclass(frozen=True)
class NamedArgument(Expression):
    """`name := value`, in a call, a tuple or a `FieldUpdate`."""

    name: str
    value: Expression


@dataclass(frozen=True)
class GhostArgument(Expression):
    """The `ghost e` in a tuple."""

    value: Expression


@dataclass(frozen=True)
class Builtin(Expression):
    """`fresh(e)`, `unchanged(e)`, `allocated(e)`, `assigned(e)`, `multiset(s)`, `seq(n, f)`."""

    name: str
    arguments: tuple[Expression, ...]
    label: str | None = None
    types: tuple[Type, ...] = ()


@dataclass(frozen=True)
class Old(Expression):
    value: Expression
    label: str | None = None


@dataclass(frozen=True)
class FieldFrame(Expression):
    """``owner`field`` in a frame; with no owner, a field of `this`."""

    owner: Expression | None
    name: str


@dataclass(frozen=True)
class Index(Expression):
    """`s[i]`, `grid[i, j]`."""

    collection: Expression
    indices: tuple[Expression, ...]


@dataclass(frozen=True)
class Slice(Expression):
    """`s[low..high]`."""

    collection: Expression
    low: Expression | None = None
    high: Expression | None = None


@dataclass(frozen=True)
class Split(Expression):
    """`s[1:2]`, or `s[1:2:]`, which keeps the rest."""

    collection: Expression
    lengths: tuple[Expression, ...]
    keeps_rest: bool


@dataclass(frozen=True)
class IndexUpdate(Expression):
    """`m[index := value]`."""

    collection: Expression
    index: Expression
    value: Expression


@dataclass(frozen=True)
class FieldUpdate(Expression):
    """`point.(x := 1)`."""

    value: Expression
    updates: tuple[NamedArgument, ...]


@dataclass(frozen=True)
class Unary(Expression):
    """`!p`, `-x`, or the `~0.1` of an approximate literal."""

    operator: str
    operand: Expression


@dataclass(frozen=True)
class Binary(Expression):
    """Any infix operator as Dafny spells it, `in` and `!in` too. `a && b && c` nests leftwards."""

    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Chain(Expression):
    """`0 <= i < n`: two or more comparisons that share operands. One alone is a `Binary`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class PrefixEquality(Expression):
    """`a ==#[depth] b`."""

    operator: str
    depth: Expression
    left: Expression
    right: Expression


@dataclass(frozen=True)
class DecreasesTo(Expression):
    """`(a, b decreases to c, d)`; the keyword may also be `nonincreases`."""

    keyword: str
    before: tuple[Expression, ...]
    after: tuple[Expression, ...]


@dataclass(frozen=True)
class Conversion(Expression):
    """`e as T`, `e is T`."""

    operator: str
    operand: Expression
    type: Type


@dataclass(frozen=True)
class Cardinality(Expression):
    operand: Expression


@dataclass(frozen=True)
class Display(Expression):
    """The kind is `seq` for `[a]`, `set` for `{a}`, `iset`, `multiset`, or `tuple` for `(a, b)`."""

    kind: str
    items: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class MapEntry(Node):
    key: Expression
    value: Expression


@dataclass(frozen=True)
class MapDisplay(Expression):
    """The kind is `map` or `imap`."""

    kind: str
    entries: tuple[MapEntry, ...] = ()


@dataclass(frozen=True)
class Conditional(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(frozen=True)
class BindingGuard(Expression):
    """The `x :| P(x)` after an `if` or a `case`. It binds its variables in the first branch."""

    variables: tuple[Variable, ...]
    condition: Expression
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class Quantifier(Expression):
    """`forall variables | range :: body`, or `exists`."""

    kind: str
    variables: tuple[Variable, ...]
    range: Expression | None
    body: Expression
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class SetComprehension(Expression):
    """`set variables | range :: term`, or `iset`."""

    kind: str
    variables: tuple[Variable, ...]
    range: Expression | None
    term: Expression | None = None
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class MapComprehension(Expression):
    """`map variables | range :: key := value`, or `imap`. With no key, it is the variable."""

    kind: str
    variables: tuple[Variable, ...]
    range: Expression | None
    key: Expression | None
    value: Expression
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class Lambda(Expression):
    variables: tuple[Variable, ...]
    body: Expression
    clauses: tuple[ClauseNode, ...] = ()


@dataclass(frozen=True)
class Let(Expression):
    """`var patterns := values; body`. The operator may also be `:|`, or `:-` with no pattern."""

    patterns: tuple[Pattern, ...]
    operator: str
    values: tuple[Expression, ...]
    body: Expression
    ghost: bool = False
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class MatchCase(Node):
    pattern: Pattern
    body: Expression
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class Match(Expression):
    subject: Expression
    cases: tuple[MatchCase, ...]
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class StatementExpression(Expression):
    """An `assert`, `assume`, `expect`, `calc`, `reveal` or lemma call, and then a value."""

    statement: Statement
    value: Expression


@dataclass(frozen=True)
class New(Expression):
    """`new C(arguments)`, `new T[sizes]`, `new T[n](function)`, `new T[][elements]`.

    A named constructor is the last part of the type's name, as in `new C.Init()`.
    """

    type: Type | None
    sizes: tuple[Expression, ...] | None = None
    arguments: tuple[Expression, ...] | None = None
    elements: tuple[Expression, ...] | None = None
