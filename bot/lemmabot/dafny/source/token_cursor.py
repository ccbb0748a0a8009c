"""Step through a file's tokens, over a bracketed group or a type at a time."""

from collections.abc import Iterator, Sequence

from lemmabot.dafny.source.declarations import Attribute
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.lexer import Token, TokenKind, one_line
from lemmabot.errors import LemmabotError

MAX_NESTING = 200

_OPENERS = frozenset(("(", "[", "{", "{:"))
_CLOSERS = {")": ("(",), "]": ("[",), "}": ("{", "{:")}
_ARROWS = ("->", "-->", "~>")
_IN_TYPE_ARGUMENTS = frozenset((",", ".", "(", "+", "-", "*", "!", *_ARROWS))


class TokenCursor:
    """Positions are indices into `tokens`. Looking past the end is safe, and finds ""."""

    def __init__(self, source: SourceFile, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self._texts = [token.text for token in tokens]
        self._after_group = _match_brackets(source, tokens)

    def text(self, at: int) -> str:
        return self._texts[at] if at < len(self._texts) else ""

    def is_name(self, at: int) -> bool:
        return at < len(self.tokens) and self.tokens[at].kind is TokenKind.NAME

    def is_member_name(self, at: int) -> bool:
        """Return whether the token can name a member or a constructor. Digits can."""
        return self.is_name(at) or self.text(at).replace("_", "").isdigit()

    def step(self, at: int) -> int:
        """The position after one token, or after the whole group that it opens."""
        return self._after_group.get(at, at + 1)

    def span(self, start: int, end: int) -> Span:
        last = self.tokens[min(end, len(self.tokens)) - 1]
        return Span(self.tokens[start].start, last.end)

    def written(self, start: int, end: int) -> str:
        return one_line(self.tokens[start:end])

    def opens_attribute(self, at: int) -> bool:
        return self.text(at) == "{:" or (self.text(at) == "{" and self.text(at + 1) == ":")

    def attributes(self, at: int) -> tuple[list[Attribute], int]:
        """Any run of attributes, in either spelling, and the position after it."""
        found: list[Attribute] = []
        while True:
            if self.opens_attribute(at):
                name, end = at + 1 + (self.text(at) == "{"), self.step(at)
                arguments = self.written(name + 1, end - 1)
            elif self.text(at) == "@" and self.is_name(at + 1):
                name = at + 1
                end = self.step(at + 2) if self.text(at + 2) == "(" else at + 2
                arguments = self.written(at + 3, end - 1)
            else:
                return found, at
            found.append(Attribute(self.text(name), arguments, self.span(at, end)))
            at = end

    def after_dotted_name(self, at: int) -> int:
        while self.is_name(at) and self.text(at + 1) == ".":
            at += 2
        return at + self.is_name(at)

    def after_type(self, at: int) -> int:
        while True:
            if self.text(at) == "(":
                at = self.step(at)
            elif self.is_name(at):
                at = self.after_type_arguments(at + 1)
            else:
                return at
            if self.text(at) != "." and self.text(at) not in _ARROWS:
                return at
            at += 1

    def after_type_arguments(self, start: int) -> int:
        """The position after `<...>`, or `start` if that is not what stands there."""
        if self.text(start) != "<":
            return start
        depth, at = 0, start
        while depth <= MAX_NESTING:
            text = self.text(at)
            if text in ("<", ">"):
                depth += 1 if text == "<" else -1
                if depth == 0:
                    return at + 1
            elif text not in _IN_TYPE_ARGUMENTS and not self.is_name(at):
                break
            at = self.step(at)
        return start

    def items(self, group: int) -> Iterator[tuple[int, int]]:
        """The start and end of each comma-separated item in a group."""
        start = at = group + 1
        end = self.step(group) - 1
        while at < end:
            if self.text(at) == ",":
                yield start, at
                start = at + 1
            at = max(self.step(at), self.after_type_arguments(at))
        if start < end:
            yield start, end


def _match_brackets(source: SourceFile, tokens: Sequence[Token]) -> dict[int, int]:
    """Pair the brackets. A brace closes all left open inside it, so a typo stays in its body."""
    after_group: dict[int, int] = {}
    opened: list[int] = []
    for at, (_, text, start, _) in enumerate(tokens):
        if text in _OPENERS:
            opened.append(at)
            if len(opened) > MAX_NESTING:
                raise LemmabotError(
                    f"{source.path}:{source.line_of(start)}: brackets nest deeper than the limit "
                    f"of {MAX_NESTING}. Close them, or give inner parts names of their own."
                )
        elif text in _CLOSERS:
            while text == "}" and opened and tokens[opened[-1]].text in ("(", "["):
                after_group[opened.pop()] = at
            if opened and tokens[opened[-1]].text in _CLOSERS[text]:
                after_group[opened.pop()] = at + 1
    return after_group | dict.fromkeys(opened, len(tokens))
