"""Find every declaration of a file, with its spans and qualified name, in linear time.

The outline never judges: on text that Dafny would refuse it finds what it can, and Dafny reports
the error.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakValueDictionary

from lemmabot.cancellation import checkpoint
from lemmabot.dafny.source.boundaries import (
    KEYWORDS,
    MODIFIERS,
    end_of_declaration,
    read_clauses,
    starts_declaration,
)
from lemmabot.dafny.source.declarations import (
    UNNAMED_CONSTRUCTOR,
    Declaration,
    DeclarationKind,
    Parameter,
    tokens_within,
)
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.lexer import Token, TokenKind, scan
from lemmabot.dafny.source.token_cursor import TokenCursor
from lemmabot.iterables import by_key

_NOT_A_NAME = ("provides", "reveals", "extends", "requires", "ensures", "modifies", "decreases")


@dataclass(frozen=True)
class Include:
    target: str
    """As written, relative to the including file."""
    line: int


@dataclass(frozen=True, eq=False)
class Outline:
    source: SourceFile
    tokens: Sequence[Token] = field(repr=False)
    """What Dafny's parser sees: no comments, no space."""
    comments: Sequence[Token] = field(repr=False)
    includes: tuple[Include, ...]
    declarations: tuple[Declaration, ...]
    """At every depth, in the order in which they start."""
    stray: Token | None
    """The first token that stands where a declaration should start."""

    def comments_in(self, span: Span) -> Sequence[Token]:
        return tokens_within(self.comments, span)

    def declaration_at(self, offset: int) -> Declaration | None:
        """The innermost declaration around an offset."""
        return next((d for d in reversed(self.declarations) if d.span.covers(offset)), None)

    @cached_property
    def words(self) -> frozenset[str]:
        """The text of every token."""
        return frozenset(token.text for token in self.tokens)

    @cached_property
    def namesakes(self) -> Mapping[str, Sequence[Declaration]]:
        """The declarations of each qualified name, in order."""
        return by_key((each.qualified_name, each) for each in self.declarations)


# An outline is some forty times the size of its file, so it is kept only while in use.
_in_use: WeakValueDictionary[SourceFile, Outline] = WeakValueDictionary()
_recent: deque[Outline] = deque(maxlen=64)


def outline(source: SourceFile) -> Outline:
    checkpoint()
    found = _in_use.get(source)
    if found is None:
        tokens, comments = scan(source.text)
        reader = _Reader(source, tokens)
        reader.read_members(0, len(tokens), None)
        includes, declarations = tuple(reader.includes), tuple(reader.found)
        found = Outline(source, tokens, comments, includes, declarations, reader.stray)
        _in_use[source] = found
        _recent.append(found)
    return found


def string_value(literal: str) -> str:
    """The text of a string literal that names a file or a symbol."""
    if literal.startswith("@"):
        return literal[2:-1].replace('""', '"')
    return literal[1:-1].replace("\\\\", "\\")


class _Reader:
    def __init__(self, source: SourceFile, tokens: Sequence[Token]) -> None:
        self.source = source
        self.cursor = TokenCursor(source, tokens)
        self.includes: list[Include] = []
        self.found: list[Declaration] = []
        self.stray: Token | None = None

    def read_members(self, at: int, limit: int, parent: Declaration | None) -> None:
        cursor = self.cursor
        while at < limit:
            if cursor.text(at) == "include" and at + 1 < limit:
                at += 1
                path = cursor.tokens[at]
                if path.kind is TokenKind.STRING:
                    line = self.source.line_of(path.start)
                    self.includes.append(Include(string_value(path.text), line))
                    at += 1
            elif starts_declaration(cursor, at):
                at = max(self._read_declaration(at, limit, parent), at + 1)
            else:
                self.stray = self.stray or cursor.tokens[at]
                at = cursor.step(at)

    def _read_declaration(self, start: int, limit: int, parent: Declaration | None) -> int:
        cursor = self.cursor
        attributes, at = cursor.attributes(start)
        modifiers: set[str] = set()
        while cursor.text(at) in MODIFIERS:
            modifiers.add(cursor.text(at))
            at += 1
        kind, keyword = KEYWORDS.get(cursor.text(at)), at
        if kind is None or at >= limit:
            return at
        if cursor.text(at) != kind.value:
            modifiers.add("greatest")  # the keywords that start with "co"
        at += 1
        if cursor.text(at) == ("method" if kind.is_function else "opened"):
            modifiers.add(cursor.text(at))
            at += 1
        keyword_span = cursor.span(keyword, at)
        inner_attributes, at = cursor.attributes(at)
        name_end = self._after_name(at)
        name = "".join(token.text for token in cursor.tokens[at:name_end])
        if kind is DeclarationKind.CONSTRUCTOR:
            name = name or UNNAMED_CONSTRUCTOR
        named = Declaration(
            kind=kind,
            name=name,
            qualified_name=f"{parent.qualified_name}.{name}" if parent else name,
            source=self.source,
            file_tokens=cursor.tokens,
            parent=parent,
            span=cursor.span(start, name_end),
            keyword_span=keyword_span,
            name_span=cursor.span(at, name_end) if name_end > at else keyword_span,
            modifiers=frozenset(modifiers),
            attributes=(*attributes, *inner_attributes),
            type_parameters=cursor.written(name_end, cursor.after_type_arguments(name_end)),
        )
        at = cursor.after_type_arguments(name_end)
        if kind.is_callable:
            return self._read_callable(named, start, at, limit)
        return self._read_other(named, start, at, limit)

    def _after_name(self, at: int) -> int:
        cursor = self.cursor
        if at < len(cursor.tokens) and cursor.tokens[at].kind is TokenKind.NUMBER:
            return at + 1  # members may be named by digits
        if cursor.text(at) in _NOT_A_NAME or cursor.text(at) in KEYWORDS:
            return at
        return cursor.after_dotted_name(at)

    def _read_callable(self, named: Declaration, start: int, at: int, limit: int) -> int:
        cursor = self.cursor
        if cursor.text(at) in ("[", "..."):  # `least lemma L[nat]`, or an inherited signature
            at = cursor.step(at)
        parameters, at = self._read_parameters(at)
        results, at = self._read_results(named.kind, at)
        clauses, at = read_clauses(cursor, at, limit)
        body = by_method = None
        if at < limit and cursor.text(at) == "{":
            body, at = cursor.span(at, cursor.step(at)), cursor.step(at)
            if [cursor.text(at + ahead) for ahead in range(3)] == ["by", "method", "{"]:
                by_method, at = cursor.span(at + 2, cursor.step(at + 2)), cursor.step(at + 2)
        self.found.append(
            replace(
                named,
                span=cursor.span(start, at),
                parameters=parameters,
                results=results,
                clauses=tuple(clauses),
                body=body,
                by_method=by_method,
            )
        )
        return at

    def _read_results(self, kind: DeclarationKind, at: int) -> tuple[tuple[Parameter, ...], int]:
        cursor = self.cursor
        if cursor.text(at) in ("returns", "yields"):
            return self._read_parameters(at + 1)
        if cursor.text(at) != ":":
            return (Parameter("", "bool"),) if kind is DeclarationKind.PREDICATE else (), at
        if cursor.text(at + 1) == "(" and ":" in (cursor.text(at + 3), cursor.text(at + 4)):
            return self._read_parameters(at + 1)
        end = cursor.after_type(at + 1)
        return (Parameter("", cursor.written(at + 1, end)),), end

    def _read_parameters(self, group: int) -> tuple[tuple[Parameter, ...], int]:
        cursor = self.cursor
        if cursor.text(group) != "(":
            return (), group
        parameters: list[Parameter] = []
        for start, end in cursor.items(group):
            first = colon = cursor.attributes(start)[1]
            while cursor.is_member_name(colon):
                colon += 1
            if first < colon < end and cursor.text(colon) == ":":
                type_text = cursor.written(colon + 1, cursor.after_type(colon + 1))
                ghost = any(cursor.text(at) == "ghost" for at in range(first, colon))
                parameters.append(Parameter(cursor.text(colon - 1), type_text, ghost))
        return tuple(parameters), cursor.step(group)

    def _read_other(self, named: Declaration, start: int, at: int, limit: int) -> int:
        cursor = self.cursor
        end = end_of_declaration(cursor, at, limit)
        members = self._find_members(named.kind, at, end)
        header_end = end if members is None else members
        if members is not None:
            end = cursor.step(members)
        declaration = replace(
            named,
            span=cursor.span(start, end),
            body=None if members is None else cursor.span(members, end),
            bases=self._read_bases(named, at, header_end),
            introduces=self._read_introduced(named.kind, at, header_end),
        )
        self.found.append(declaration)
        if members is not None:
            self.read_members(members + 1, end - (cursor.text(end - 1) == "}"), declaration)
        return end

    def _find_members(self, kind: DeclarationKind, at: int, end: int) -> int | None:
        """Where braces hold members. In a type's constraint they may be a set instead."""
        cursor = self.cursor
        constrained = kind in (DeclarationKind.TYPE, DeclarationKind.NEWTYPE)
        while at < end and (kind.is_type or kind is DeclarationKind.MODULE):
            opens = cursor.text(at) == "{" and not cursor.opens_attribute(at)
            if opens and (not constrained or starts_declaration(cursor, at + 1)):
                return at
            at = cursor.step(at)
        return None

    def _read_bases(self, named: Declaration, at: int, end: int) -> tuple[str, ...]:
        cursor = self.cursor
        is_import = named.kind is DeclarationKind.IMPORT
        if is_import and cursor.text(at) not in ("=", ":"):
            return (named.name,)
        if not is_import and cursor.text(at) not in ("refines", "replaces", "extends"):
            return ()
        bases: list[str] = []
        while at < end and (not bases or cursor.text(at) == ","):
            name_end = cursor.after_dotted_name(at + 1)
            bases.append("".join(token.text for token in cursor.tokens[at + 1 : name_end]))
            at = cursor.after_type_arguments(name_end)
        return tuple(bases)

    def _read_introduced(self, kind: DeclarationKind, at: int, end: int) -> tuple[str, ...]:
        cursor = self.cursor
        names: list[str] = []
        while at < end and kind in (DeclarationKind.DATATYPE, DeclarationKind.FIELD):
            if kind is DeclarationKind.FIELD:
                if cursor.text(at) == "," and cursor.text(at + 2) == ":":
                    names.append(cursor.text(at + 1))
            elif cursor.text(at) == "(":
                names += (parameter.name for parameter in self._read_parameters(at)[0])
            elif cursor.text(at) in ("=", "|"):
                name = cursor.attributes(at + 1 + (cursor.text(at + 1) == "ghost"))[1]
                names += [cursor.text(name)] if cursor.is_member_name(name) else []
            at = cursor.step(at)
        return tuple(dict.fromkeys(names))
