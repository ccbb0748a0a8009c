"""Find the commands in a comment.

People quote commands and show them as code without meaning them. So a command counts only at
the start of a line of an ordinary top-level paragraph, as a Markdown parser sees the comment.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise

from markdown_it import MarkdownIt
from pydantic import BaseModel

from lemmabot.findings import is_id
from lemmabot.text import printable

_MARKDOWN = MarkdownIt("commonmark").enable("table").disable("inline")
_COMMAND = re.compile(r"/(synthesize|claimcheck|lemmabot)(?:\s+(.*))?", re.IGNORECASE)
# Phones and editors turn `--` into a dash.
_BEFORE_ADVICE = re.compile(r"(?:^|\s)(?:--(?=\s|$)|\N{EM DASH}|\N{EN DASH})")
# Spans that can cover whole lines inside a paragraph.
_NOT_PROSE = re.compile(
    r"(?<![`\\])(`+)(?!`).*?(?<!`)\1(?!`)|<!--.*?(?:-->|\Z)|<(code|pre)\b.*?(?:</\2>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_HTML_QUOTE = re.compile(r"<(/?)(?:blockquote|pre|code)\b", re.IGNORECASE)


class Verb(StrEnum):
    SYNTHESIZE = "synthesize"
    CLAIMCHECK = "claimcheck"
    STABILIZE = "stabilize"
    APPLY = "apply"
    ACCEPT = "accept"
    HELP = "help"
    UNKNOWN = "unknown"


class SlashCommand(BaseModel, frozen=True):
    verb: Verb
    names: tuple[str, ...] = ()
    """Declarations; for `accept`, the IDs; for an unknown command, its first word."""
    text: str = ""
    """The advice, or the reason for accepting."""


def parse_commands(body: str) -> tuple[SlashCommand, ...]:
    if not _COMMAND.search(body):
        return ()
    text = re.sub(r"\r\n?", "\n", printable(body).lstrip("\N{ZERO WIDTH NO-BREAK SPACE}"))
    lines = text.split("\n")
    starts = list(_command_lines(text))
    # What follows a command, up to the next one, continues its advice or its reason.
    commands = (
        _read(lines[start].strip(), lines[start + 1 : end])
        for start, end in pairwise([*starts, len(lines)])
    )
    return tuple(dict.fromkeys(commands))


def _command_lines(text: str) -> Iterator[int]:
    lines, open_quotes = text.split("\n"), 0
    for token in _MARKDOWN.parse(text):
        if token.type == "html_block":
            for closing in _HTML_QUOTE.findall(token.content):
                open_quotes = max(0, open_quotes + (-1 if closing else 1))
        elif token.type == "paragraph_open" and token.level == 0 and token.map and not open_quotes:
            source = "\n".join(lines[slice(*token.map)])
            prose = _NOT_PROSE.sub(lambda span: re.sub(r"[^\n]", "_", span[0]), source)
            for number, line in enumerate(prose.split("\n"), start=token.map[0]):
                if _COMMAND.fullmatch(line.strip()):
                    yield number


def _read(line: str, following: list[str]) -> SlashCommand:
    word, rest = _first_word(line[1:])
    if word.lower() == "lemmabot":
        word, rest = _first_word(rest)
    match word.lower():
        case "synthesize":
            names, *advice = _BEFORE_ADVICE.split(rest, maxsplit=1)
            text = "\n".join([*advice, *following]).strip() if advice else ""
            return SlashCommand(verb=Verb.SYNTHESIZE, names=_names(names), text=text)
        case "claimcheck":
            return SlashCommand(verb=Verb.CLAIMCHECK, names=_names(rest))
        case "stabilize":
            return SlashCommand(verb=Verb.STABILIZE, names=_names(rest))
        case "accept":
            finding, reason = _first_word(rest)
            while (more := _ids(_first_word(reason)[0])) and all(map(is_id, more)):
                finding, reason = f"{finding} {' '.join(more)}", _first_word(reason)[1]
            paragraph = "\n".join([reason, *following]).strip().partition("\n\n")[0]
            return SlashCommand(verb=Verb.ACCEPT, names=_ids(finding), text=paragraph)
        case "apply":
            return SlashCommand(verb=Verb.APPLY)
        case "help" | "":
            return SlashCommand(verb=Verb.HELP)
    return SlashCommand(verb=Verb.UNKNOWN, names=(word,))


def _first_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(maxsplit=1) or [""]
    return first, "".join(rest)


def _ids(text: str) -> tuple[str, ...]:
    return _names(text.lower().rstrip(":"))


def _names(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"[^\s,`]+", text)))
