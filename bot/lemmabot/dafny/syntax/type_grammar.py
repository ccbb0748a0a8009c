"""The grammar of types, literals and patterns: the parts that hold no expression."""

from collections.abc import Callable

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.cursor import END, Cursor, ParseError, is_character, is_name
from lemmabot.dafny.syntax.nodes import LiteralKind, Pattern, Type
from lemmabot.dafny.syntax.printer import show

_COLLECTIONS = frozenset({"set", "iset", "multiset", "seq", "map", "imap"})
_LONGEST_TYPE_ARGUMENTS = 100
_WORD_LITERALS = {"true": LiteralKind.BOOL, "false": LiteralKind.BOOL, "null": LiteralKind.NULL}

# Dafny reads `a < b > c` as type arguments only when one of these follows the `>`.
_AFTER_TYPE_ARGUMENTS = frozenset(
    """
    . ( [ { @ ) ] } , ; == != => < > <==> ==> <== && || then else case as is by in
    decreases modifies reads requires ensures invariant witness
    """.split()  # noqa: SIM905
) | {END}


def literal_kind(text: str) -> LiteralKind | None:
    if text.removeprefix(".")[:1].isdigit():
        is_real = not text.startswith("0x") and ("." in text or "e" in text)
        return LiteralKind.REAL if is_real else LiteralKind.INT
    if text.startswith(('"', '@"')):
        return LiteralKind.STRING
    return LiteralKind.CHAR if is_character(text) else _WORD_LITERALS.get(text)


class TypeGrammar(Cursor):
    def type(self, in_expression: bool = False) -> Type:
        first = self.position
        with self.nested():
            parts = self._tuple_items() if self.peek() == "(" else (self._named(in_expression),)
            if arrow := self.accept("->", "-->", "~>"):
                return self.placed(nodes.ArrowType(parts, arrow, self.type(in_expression)), first)
        if len(parts) == 1 and not isinstance(parts[0], nodes.GhostType):
            return parts[0]
        return self.placed(nodes.TupleType(parts), first)

    def type_arguments(self, in_expression: bool) -> tuple[Type, ...]:
        if self.peek() != "<" or self.at_joined("<", "-"):
            return ()
        if not in_expression:
            return self.bracketed("<", self.type, ">")
        if not self._may_close_type_arguments():
            return ()
        first = self.position
        try:
            arguments = self.bracketed("<", self.type, ">")
        except ParseError:
            arguments = ()
        if arguments and self.peek() in _AFTER_TYPE_ARGUMENTS:
            return arguments
        self.position = first
        return ()

    def variable(self) -> nodes.Variable:
        first = self.position
        name = self.name()
        return self.placed(nodes.Variable(name, self.type() if self.accept(":") else None), first)

    def literal(self) -> nodes.Literal:
        first = self.position
        text = (self.accept("-") or "") + (self.accept(".") or "") + self.peek()
        kind = literal_kind(text.removeprefix("-")) or self.fail("a literal")
        self.advance()
        return self.placed(nodes.Literal(kind, text), first)

    def declared_pattern(self) -> Pattern:
        """What follows `var`."""
        return self._destructuring(self.declared_pattern) or self.variable()

    def case_pattern(self) -> Pattern:
        first = self.position
        self.accept("|")
        options = [self._single_pattern()]
        while self.accept("|"):
            options.append(self._single_pattern())
        if len(options) == 1:
            return options[0]
        return self.placed(nodes.AlternativePattern(tuple(options)), first)

    def _may_close_type_arguments(self) -> bool:
        """Return whether a `>` is near. Otherwise each `<` of `a < b, c < d` is read to the end."""
        depth = 0
        for text in self.texts[self.position : self.position + _LONGEST_TYPE_ARGUMENTS]:
            depth += (text == "<") - (text == ">")
            if depth == 0 or text in (";", "{", "}", "&&", "::"):
                break
        return depth == 0

    def _single_pattern(self) -> Pattern:
        first = self.position
        if self.peek() in ("-", ".") or literal_kind(self.peek()):
            return self.literal()
        if found := self._destructuring(self.case_pattern):
            return found
        # Only resolution can tell a constructor from a variable, so convention decides.
        if self.peek()[:1].isupper() and self.peek(1) != ":":
            return self.placed(nodes.ConstructorPattern(self.name()), first)
        return self.variable()

    def _destructuring(self, part: Callable[[], Pattern]) -> Pattern | None:
        """Read `Name(parts)` or `(parts)`, if that comes next."""
        if "(" not in (self.peek(), self.peek(1)):
            return None
        first, name = self.position, "" if self.peek() == "(" else self.name()
        with self.nested():
            return self.placed(
                nodes.ConstructorPattern(name, self.bracketed("(", part, ")")), first
            )

    def _tuple_items(self) -> tuple[Type, ...]:
        def item() -> Type:
            first = self.position
            if self.accept("ghost"):
                return self.placed(nodes.GhostType(self.type()), first)
            return self.type()

        return self.bracketed("(", item, ")")

    def _named(self, in_expression: bool) -> Type:
        first = self.position
        if not (is_name(self.peek()) or self.peek() in _COLLECTIONS):
            self.fail("a type")
        named = nodes.NamedType(self.advance(), self.type_arguments(in_expression))
        while self.accept("."):
            name = f"{show(named)}.{self.label()}"
            named = nodes.NamedType(name, self.type_arguments(in_expression))
        return self.placed(named, first)
