"""The declarations of a file, as the outline finds them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.lexer import Token, one_line

UNNAMED_CONSTRUCTOR = "_ctor"


class DeclarationKind(StrEnum):
    MODULE = "module"
    IMPORT = "import"
    EXPORT = "export"
    CLASS = "class"
    TRAIT = "trait"
    DATATYPE = "datatype"
    NEWTYPE = "newtype"
    TYPE = "type"
    ITERATOR = "iterator"
    FIELD = "var"
    CONST = "const"
    METHOD = "method"
    CONSTRUCTOR = "constructor"
    LEMMA = "lemma"
    FUNCTION = "function"
    PREDICATE = "predicate"

    @property
    def is_function(self) -> bool:
        return self in ("function", "predicate")

    @property
    def is_callable(self) -> bool:
        """Has parameters, clauses and perhaps a body."""
        return self in ("method", "constructor", "lemma", "function", "predicate", "iterator")

    @property
    def is_type(self) -> bool:
        return self in ("class", "trait", "datatype", "newtype", "type")


@dataclass(frozen=True)
class Attribute:
    """`{:name arguments}` or `@Name(arguments)`."""

    name: str
    arguments: str
    span: Span


@dataclass(frozen=True)
class Parameter:
    name: str
    """Empty for a function's unnamed result."""
    type: str
    ghost: bool = False


@dataclass(frozen=True)
class Clause:
    keyword: str
    """requires, ensures, modifies, reads or decreases; `free ensures` and `yield ensures` too."""
    span: Span
    tokens: tuple[Token, ...] = field(repr=False)
    """The expression alone: no keyword, attribute, label or closing semicolon."""
    attributes: tuple[Attribute, ...] = ()

    @property
    def expression(self) -> str:
        return one_line(self.tokens)

    @property
    def text(self) -> str:
        return f"{self.keyword} {self.expression}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Declaration:
    kind: DeclarationKind
    name: str
    qualified_name: str
    """As Dafny's log spells it: `Module.Class.Name`, with `_ctor` for an unnamed constructor."""
    source: SourceFile = field(repr=False)
    file_tokens: Sequence[Token] = field(repr=False)
    parent: "Declaration | None" = field(repr=False)
    span: Span
    """From the first attribute or modifier to the last token. No comment at either end."""
    keyword_span: Span
    """The keyword, or both of `function method`. New attributes go right after it."""
    name_span: Span
    modifiers: frozenset[str] = frozenset()
    """ghost, static, abstract, opaque, opened and so on; `method` for `function method`."""
    attributes: tuple[Attribute, ...] = ()
    type_parameters: str = ""
    """With the angle brackets, as written."""
    parameters: tuple[Parameter, ...] = ()
    results: tuple[Parameter, ...] = ()
    clauses: tuple[Clause, ...] = ()
    body: Span | None = None
    """With its braces: a callable's body, or the members of a module or type."""
    by_method: Span | None = None
    bases: tuple[str, ...] = ()
    """What a module refines, a type extends, or an import names."""
    introduces: tuple[str, ...] = ()
    """Further names: a datatype's constructors and destructors, or the rest of `var a, b`."""

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Declaration)
            and self.span == other.span
            and self.source == other.source
        )

    def __hash__(self) -> int:
        return hash((self.source.path, self.span))

    @property
    def file(self) -> str:
        return self.source.path

    @property
    def line(self) -> int:
        return self.source.line_of(self.name_span.start)

    @property
    def text(self) -> str:
        return self.source.slice(self.span)

    @property
    def tokens(self) -> Sequence[Token]:
        return self.tokens_in(self.span)

    @property
    def header(self) -> Span:
        """All before the body: for a callable, its signature and clauses."""
        return Span(self.span.start, self.header_tokens[-1].end)

    @property
    def signature(self) -> Span:
        """All before the clauses and the body."""
        return Span(self.span.start, self.clauses[0].span.start) if self.clauses else self.header

    @property
    def header_tokens(self) -> Sequence[Token]:
        end = self.body.start if self.body else self.span.end
        return self.tokens_in(Span(self.span.start, end))

    @property
    def body_tokens(self) -> Sequence[Token]:
        """What stands between the body's braces."""
        return self.tokens_in(self.body)[1:-1] if self.body else ()

    @property
    def own_tokens(self) -> Sequence[Token]:
        """Every token that is not part of a member."""
        return self.tokens if self.kind.is_callable else self.header_tokens

    @property
    def requires(self) -> tuple[Clause, ...]:
        return self.clauses_named("requires")

    @property
    def ensures(self) -> tuple[Clause, ...]:
        return self.clauses_named("ensures")

    @property
    def opacity_marks(self) -> list[Span]:
        """Where it says `opaque` or `{:opaque}`, in order. See also `Program.is_opaque`."""
        before = self.tokens_in(Span(self.span.start, self.keyword_span.start))
        words = [t.span for t in before if t.text == "opaque"]
        marks = [a.span for a in self.attributes if a.name.lower() == "opaque"]
        return sorted(marks + words if "opaque" in self.modifiers else marks)

    @property
    def is_marked_ghost(self) -> bool:
        """Whether it is a lemma, or says `ghost`. For a function, ask `Dialect.is_ghost`."""
        return self.kind is DeclarationKind.LEMMA or "ghost" in self.modifiers

    @property
    def is_extreme(self) -> bool:
        """Whether it is a least or greatest predicate or lemma, in any Dafny's spelling."""
        return not self.modifiers.isdisjoint(("least", "greatest", "inductive"))

    @property
    def module(self) -> "Declaration | None":
        """The innermost module around it; None in the default module."""
        return next((d for d in self.enclosing() if d.kind is DeclarationKind.MODULE), None)

    @property
    def owner(self) -> "Declaration | None":
        """The class, trait or other type that it is a member of."""
        return self.parent if self.parent and self.parent.kind.is_type else None

    @property
    def is_in_trait(self) -> bool:
        return self.parent is not None and self.parent.kind is DeclarationKind.TRAIT

    @property
    def may_refine(self) -> bool:
        """Whether its module refines another, which may declare it too."""
        return self.module is not None and bool(self.module.bases)

    def with_enclosing(self) -> tuple["Declaration", ...]:
        return (self, *self.enclosing())

    def enclosing(self) -> Iterator["Declaration"]:
        """The declarations around this one, innermost first."""
        parent = self.parent
        while parent is not None:
            yield parent
            parent = parent.parent

    def clauses_named(self, keyword: str) -> tuple[Clause, ...]:
        return tuple(clause for clause in self.clauses if clause.keyword == keyword)

    def attribute(self, name: str) -> Attribute | None:
        """Finds both `{:name}` and `@Name`."""
        return next((a for a in self.attributes if name in (a.name, a.name.lower())), None)

    def tokens_in(self, span: Span) -> Sequence[Token]:
        return tokens_within(self.file_tokens, span)


def tokens_within(tokens: Sequence[Token], span: Span) -> Sequence[Token]:
    first = bisect_left(tokens, span.start, key=lambda token: token.start)
    return tokens[first : bisect_left(tokens, span.end, first, key=lambda token: token.start)]
