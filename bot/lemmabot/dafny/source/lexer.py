"""Cut Dafny text into tokens exactly where Dafny does.

Keywords are NAME tokens. `<`, `>` and `!` never fuse into `<<`, `>>`, `<-` or `!!`, since only a
parser can tell `seq<seq<int>>` from a shift. Text that Dafny cannot lex becomes BROKEN tokens.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.preprocessor import blank_dropped_lines


class TokenKind(Enum):
    NAME = auto()
    NUMBER = auto()
    STRING = auto()
    CHAR = auto()
    SYMBOL = auto()
    BROKEN = auto()
    COMMENT = auto()


class Token(NamedTuple):
    kind: TokenKind
    text: str
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


_ID = r"[A-Za-z0-9_'?]"
_DIGITS = r"[0-9](?:_?[0-9])*"
# The longest match wins, so 'a' is a character and 'a'b is a name.
_TOKEN = re.compile(
    rf"""[ \t\r\n]*+(?:
      ([A-Za-z_?]{_ID}*|'{_ID}{{3,}})
    | (//[^\r\n]*|/\*)
    | (<==>|==>|<==|-->|\.\.\.|!in(?!{_ID})|->|~>|=>|::|:=|:\||:-|==|!=|<=|>=|&&|\|\||\.\.|\{{:
       |[-(){{}}\[\],;:.|<>=+*/%!&^`\#~⇔⇒⇐∧∨¬≠≤≥∀∃•]|@(?!"))
    | (0x[0-9a-fA-F](?:_?[0-9a-fA-F])*|{_DIGITS}(?:\.{_DIGITS})?e-?{_DIGITS}
       |(?<!\.){_DIGITS}\.(?![.(]|{_ID})|{_DIGITS}(?:\.{_DIGITS})?)
    | ("(?:[^"\\\r\n]|\\[^\r\n])*+"|@"(?:[^"]|"")*+")
    | ('(?:[^'\\\r\n]|\\['"\\0nrt]|\\u[0-9a-fA-F]{{4}}|\\U\{{[0-9a-fA-F_]+\}})')
    | ('{_ID}*)
    | (@".*|"[^\r\n]*|.)
    | \Z)""",  # noqa: RUF001
    re.VERBOSE | re.DOTALL,
)
_KIND_OF_GROUP = (
    TokenKind.NAME,
    TokenKind.COMMENT,
    TokenKind.SYMBOL,
    TokenKind.NUMBER,
    TokenKind.STRING,
    TokenKind.CHAR,
    TokenKind.NAME,
    TokenKind.BROKEN,
)
_COMMENT_GROUP = _KIND_OF_GROUP.index(TokenKind.COMMENT) + 1
_COMMENT_BRACKET = re.compile(r"/\*|\*/")


def scan(text: str) -> tuple[list[Token], list[Token]]:
    """The tokens that Dafny's parser sees, and the comments between them."""
    visible = blank_dropped_lines(text)
    tokens: list[Token] = []
    comments: list[Token] = []
    position = 0
    new = tuple.__new__  # twice as fast as calling Token, in the outline's hottest loop
    while (match := _TOKEN.match(visible, position)) and (group := match.lastindex):
        start, position = match.span(group)
        if group != _COMMENT_GROUP:
            kind = _KIND_OF_GROUP[group - 1]
            tokens.append(new(Token, (kind, text[start:position], start, position)))
        elif end := position if visible[start + 1] == "/" else _end_of_comment(visible, position):
            position = end
            comments.append(Token(TokenKind.COMMENT, text[start:end], start, end))
        else:
            position = len(text)
            tokens.append(Token(TokenKind.BROKEN, text[start:], start, position))
    return tokens, comments


def one_line(tokens: Iterable[Token]) -> str:
    """Tokens as they were written, with each gap, comments included, shrunk to one space."""
    pieces: list[str] = []
    previous_end = None
    for token in tokens:
        pieces.append(token.text if previous_end in (None, token.start) else f" {token.text}")
        previous_end = token.end
    return "".join(pieces)


def _end_of_comment(text: str, position: int) -> int | None:
    depth = 1
    for bracket in _COMMENT_BRACKET.finditer(text, position):
        depth += 1 if bracket.group() == "/*" else -1
        if depth == 0:
            return bracket.end()
    return None


def spelling(tokens: Iterable[Token]) -> list[str]:
    """Return all that Dafny reads of tokens: their texts, and which signs touch, as in `<-`."""
    texts, end = [], -1
    for token in tokens:
        is_sign = token.text in ("<", ">", "!", "-")
        texts.append(f"~{token.text}" if is_sign and token.start == end else token.text)
        end = token.end if is_sign else -1
    return texts
