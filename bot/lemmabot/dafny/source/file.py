"""One Dafny file: its bytes, its text, and positions in that text."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lemmabot.text import Encoding, decode

# Dafny ends a line at a lone CR too, and at nothing else.
LINE_END = re.compile(r"\r\n|\r|\n")


class Span(NamedTuple):
    """Offsets into a file's text, the end excluded."""

    start: int
    end: int

    def covers(self, offset: int) -> bool:
        return self.start <= offset < self.end


def replaced(text: str, edits: Iterable[tuple[Span, str]]) -> str:
    """Return the text with each span replaced. Insertions at one place keep their order."""
    pieces: list[str] = []
    position = 0
    for span, new in sorted(edits, key=lambda edit: edit[0]):
        pieces += (text[position : span.start], new)
        position = max(position, span.end)
    return "".join(pieces) + text[position:]


@dataclass(frozen=True)
class SourceFile:
    path: str
    raw: bytes = field(repr=False)

    @classmethod
    def from_text(cls, path: str, text: str) -> "SourceFile":
        return cls(path, Encoding().encode(text))

    @property
    def text(self) -> str:
        return self._decoded[0]

    @property
    def encoding(self) -> Encoding:
        return self._decoded[1]

    @cached_property
    def newline(self) -> str:
        """The line end that most of the file uses."""
        crlf = self.text.count("\r\n")
        counts = {
            "\n": self.text.count("\n") - crlf,
            "\r\n": crlf,
            "\r": self.text.count("\r") - crlf,
        }
        return max(counts, key=counts.__getitem__)

    def with_text(self, text: str) -> "SourceFile":
        """The same file with other text, in the same encoding."""
        return SourceFile(self.path, self.encoding.encode(text))

    def replace(self, span: Span, text: str) -> "SourceFile":
        return self.replace_all([(span, text)])

    def replace_all(self, edits: Iterable[tuple[Span, str]]) -> "SourceFile":
        return self.with_text(replaced(self.text, edits))

    def slice(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def line_of(self, offset: int) -> int:
        """Return the line of an offset. Lines count from 1."""
        return bisect_right(self._line_starts, offset)

    def line_span(self, line: int) -> Span:
        """A line with its line end. A line outside the file is an empty span at the nearer end."""
        starts = self._line_starts
        if line < 1:
            return Span(0, 0)
        start = starts[line - 1] if line <= len(starts) else len(self.text)
        return Span(start, starts[line] if line < len(starts) else len(self.text))

    def line_text(self, line: int) -> str:
        return self.slice(self.line_span(line)).rstrip("\r\n")

    def indent_at(self, offset: int) -> str:
        """The blanks that start the line on which `offset` lies."""
        line = self.line_text(self.line_of(offset))
        return line[: len(line) - len(line.lstrip(" \t"))]

    @cached_property
    def _decoded(self) -> tuple[str, Encoding]:
        return decode(self.raw)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in LINE_END.finditer(self.text))]
