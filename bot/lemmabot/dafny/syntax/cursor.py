"""A position in a list of tokens, and the limit on how deep the grammar may go."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn, TypeVar

from lemmabot.dafny.source.lexer import Token, TokenKind
from lemmabot.dafny.syntax.walk import AnyNode
from lemmabot.errors import LemmabotError

MAX_DEPTH = 400
"""Real code has chains of some hundred `else if` or `var`, and each link is a level."""

# Parsing, printing and comparing all recurse, by up to a dozen frames a level.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 15 * MAX_DEPTH))

END = ""

# Words that no version of Dafny takes as a name. Newer keywords (`for`, `expect`, `is`, `hide`)
# are names in 2.3, so the grammar tells them by their place.
_RESERVED = frozenset(
    """
    abstract as assert assume break by calc case class codatatype colemma const constructor
    copredicate datatype decreases else ensures exists export extends false forall fresh function
    ghost if imap import in include inductive invariant iset iterator label lemma map match method
    modifies modify module multiset new newtype null old predicate print reads refines requires
    return returns seq set static then this trait true twostate type unchanged var while witness
    yield yields
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Za-z_?'][A-Za-z0-9_?']*")
_CHARACTER = re.compile(r"'(?:\\.+|.)'", re.DOTALL)
_OLD_SPELLINGS = dict(
    zip(
        "\u21d4\u21d2\u21d0\u2227\u2228\u00ac\u2200\u2203\u2022\u2260\u2264\u2265",
        ("<==>", "==>", "<==", "&&", "||", "!", "forall", "exists", "::", "!=", "<=", ">="),
        strict=True,
    )
)

Item = TypeVar("Item")


class ParseError(LemmabotError):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


def too_deep(offset: int) -> ParseError:
    return ParseError(f"this nests more than {MAX_DEPTH} levels deep; name some parts", offset)


def is_character(text: str) -> bool:
    return _CHARACTER.fullmatch(text) is not None


def is_name(text: str) -> bool:
    return text not in _RESERVED and _WORD.fullmatch(text) is not None and not is_character(text)


def is_label(text: str) -> bool:
    """Return whether the token can name a label or a member. Digits can, such as `1_0`."""
    return is_name(text) or text.replace("_", "").isdigit()


class Cursor:
    def __init__(self, tokens: Sequence[Token]) -> None:
        if broken := next((token for token in tokens if token.kind is TokenKind.BROKEN), None):
            raise ParseError(f"`{broken.text[:40]}` is not a word or sign of Dafny", broken.start)
        self.tokens = tokens
        self.texts = [_OLD_SPELLINGS.get(token.text, token.text) for token in tokens]
        self.position = 0
        self._depth = 0

    def peek(self, ahead: int = 0) -> str:
        index = self.position + ahead
        return self.texts[index] if index < len(self.texts) else END

    def advance(self) -> str:
        text = self.peek()
        if text == END:
            self.fail("more")
        self.position += 1
        return text

    def accept(self, *texts: str) -> str | None:
        return self.advance() if self.peek() in texts else None

    def expect(self, *texts: str) -> str:
        if self.peek() not in texts:
            self.fail(" or ".join(f"`{text}`" for text in texts))
        return self.advance()

    def at_joined(self, first: str, second: str) -> bool:
        """Return whether two tokens come next with nothing between them, as in `<-` and `>>`."""
        if (self.peek(), self.peek(1)) != (first, second):
            return False
        return self.tokens[self.position].end == self.tokens[self.position + 1].start

    def name(self) -> str:
        if not is_name(self.peek()):
            self.fail("a name")
        return self.advance()

    def at_label(self) -> bool:
        return is_label(self.peek())

    def label(self) -> str:
        return self.advance() if self.at_label() else self.fail("a label")

    def label_before(self, mark: str) -> str | None:
        if not (self.peek(1) == mark and self.at_label()):
            return None
        self.position += 2
        return self.peek(-2)

    def separated(self, item: Callable[[], Item]) -> tuple[Item, ...]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return tuple(items)

    def bracketed(self, opener: str, item: Callable[[], Item], closer: str) -> tuple[Item, ...]:
        self.expect(opener)
        items = () if self.peek() == closer else self.separated(item)
        self.expect(closer)
        return items

    def placed(self, node: AnyNode, first: int) -> AnyNode:
        """Mark a new node as running from the token at `first` to the last one read."""
        last = max(first, self.position) - 1
        object.__setattr__(node, "end", self.tokens[last].end)
        start = self.tokens[first].start if first <= last else node.end
        object.__setattr__(node, "start", start)
        return node

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise too_deep(self._offset())
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def fail(self, expected: str) -> NoReturn:
        found = f"`{self.peek()[:40]}`" if self.peek() else "nothing more"
        raise ParseError(f"expected {expected}, but found {found}", self._offset())

    def _offset(self) -> int:
        if self.position < len(self.tokens):
            return self.tokens[self.position].start
        return self.tokens[-1].end if self.tokens else 0
