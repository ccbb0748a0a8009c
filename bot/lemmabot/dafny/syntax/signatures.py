"""Whole declarations as immutable trees, on the same terms as `nodes`."""

from __future__ import annotations

from dataclasses import dataclass

from lemmabot.dafny.syntax.nodes import AttributeNode, ClauseNode, Expression, Node, Type, Variable
from lemmabot.dafny.syntax.statements import Block


@dataclass(frozen=True)
class Formal(Node):
    """A parameter, result or field. It starts at its name, which is empty if it has none."""

    name: str
    type: Type | None
    """None only for a constant whose type is inferred."""
    default: Expression | None = None
    modifiers: tuple[str, ...] = ()
    """`ghost`, `new`, `nameonly` and `older`."""
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class Generic(Node):
    """A type parameter, with the traits that it extends. It starts at its name."""

    name: str
    bounds: tuple[Type, ...] = ()
    characteristics: tuple[str, ...] = ()
    """Its variance, and the `==`, `0`, `00` and `!new` in parentheses after it."""


@dataclass(frozen=True)
class ConstructorSyntax(Node):
    """One case of a datatype. It starts at its name."""

    name: str
    fields: tuple[Formal, ...] = ()
    ghost: bool = False
    attributes: tuple[AttributeNode, ...] = ()


@dataclass(frozen=True)
class DeclarationSyntax(Node):
    """All of a declaration but its name, its modifiers and its members."""

    attributes: tuple[AttributeNode, ...] = ()
    generics: tuple[Generic, ...] = ()
    parameters: tuple[Formal, ...] = ()
    results: tuple[Formal, ...] = ()
    """A function has one, and so has a predicate. An iterator's are what it yields."""
    clauses: tuple[ClauseNode, ...] = ()
    body: Block | Expression | None = None
    """A callable's body, or a constant's value."""
    by_method: Block | None = None
    fields: tuple[Formal, ...] = ()
    """What a `var` or `const` declares."""
    extends: tuple[Type, ...] = ()
    constructors: tuple[ConstructorSyntax, ...] = ()
    base: Type | None = None
    """What a synonym, subset type or newtype is made from, where that is written."""
    variable: Variable | None = None
    constraint: Expression | None = None
    witness: Expression | None = None
    characteristics: tuple[str, ...] = ()
    """Those of a type, or the `nat` in `least predicate P[nat]`."""
    inherits_signature: bool = False
    """It has `...` in the place of its signature."""

    @property
    def type_parameters(self) -> tuple[str, ...]:
        return tuple(generic.name for generic in self.generics)


@dataclass(frozen=True)
class ExportSyntax:
    """The names of an export set, dotted where they are members; `*` stands for all."""

    provides: frozenset[str]
    reveals: frozenset[str]
    extends: frozenset[str]
