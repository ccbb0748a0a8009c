"""Move Dafny text to another indentation and line end without changing a token."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import LINE_END
from lemmabot.dafny.source.lexer import TokenKind, scan

DEFAULT_UNIT = "  "

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def dedented(text: str, margin: str) -> str:
    """Take `margin` off each line but the first, which started after it."""
    first, *rest = _lines(text)
    return "\n".join([first, *(line.removeprefix(margin) for line in rest)])


def indented(text: str, margin: str, unit: str, newline: str) -> str:
    """The lines after the first behind `margin`, with the text's own levels turned into `unit`."""
    first, *rest = _lines(text.strip())
    own_unit = _unit_of(text) or unit
    laid_out = [first]
    for line in rest:
        levels = 0
        while line.startswith(own_unit):
            line, levels = line.removeprefix(own_unit), levels + 1
        laid_out.append(margin + unit * levels + line if line.strip() else "")
    return newline.join(laid_out)


def with_lines_restored(text: str, tidied: str, original: str) -> str:
    """Where `text` repeats lines of `tidied`, put back the person's own, stray blanks and all."""
    new, old, own = (_LINE.findall(part) for part in (text, tidied, original))
    if len(old) == len(own):
        for old_start, new_start, size in SequenceMatcher(None, old, new).get_matching_blocks():
            new[new_start : new_start + size] = own[old_start : old_start + size]
    return "".join(new)


def unit_for(target: Declaration) -> str:
    """One level of indentation, as the target uses it, or else the rest of its file."""
    source = target.source
    margin = source.indent_at(target.span.start)
    body = source.slice(target.body) if target.body else ""
    own = _unit_of(dedented(body, margin)) or _unit_of(dedented(target.text, margin))
    return own or _unit_of(source.text) or DEFAULT_UNIT


@lru_cache(maxsize=16)  # each target of a file may ask about the whole of it
def _unit_of(text: str) -> str:
    """The first indentation before a token. Comments are often aligned by other rules."""
    previous_end = 0
    for token in scan(text)[0]:
        *earlier, blanks = LINE_END.split(text[previous_end : token.start])
        if earlier and blanks.isspace():
            return blanks
        previous_end = token.end
    return ""


def _lines(text: str) -> list[str]:
    """Split text into lines, but not inside a verbatim string, where a line end is a value."""
    strings = [token for token in scan(text)[0] if token.kind is TokenKind.STRING]
    verbatim = [token for token in strings if LINE_END.search(token.text)]
    lines, start = [], 0
    for end in LINE_END.finditer(text):
        if not any(token.start < end.start() < token.end for token in verbatim):
            lines.append(text[start : end.start()])
            start = end.end()
    return [*lines, text[start:]]
