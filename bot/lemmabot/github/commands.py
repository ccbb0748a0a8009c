"""Find the commands in a comment.

People quote commands and show them as code without meaning them. So a command counts only at
the start of a line of an ordinary top-level paragraph, as a Markdown parser sees the comment.
"""

import re
from collections.abc import Iterator
from enum import StrEnum

from markdown_it import MarkdownIt
from pydantic import BaseModel

from lemmabot.text import printable

_MARKDOWN = MarkdownIt("commonmark").enable("table")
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
    APPLY = "apply"
    ACCEPT = "accept"
    HELP = "help"
    UNKNOWN = "unknown"


class Command(BaseModel, frozen=True):
    verb: Verb
    names: tuple[str, ...] = ()
    """Declarations; for `accept`, the ID; for an unknown command, its first word."""
    text: str = ""
    """The advice, or the reason for accepting."""


def parse_commands(body: str) -> tuple[Command, ...]:
    commands: list[Command] = []
    for paragraph in _paragraphs(printable(body).lstrip("\N{ZERO WIDTH NO-BREAK SPACE}")):
        for first, *following in _command_lines(paragraph):
            commands.append(_read(first, following))
    return tuple(dict.fromkeys(commands))


def _paragraphs(body: str) -> Iterator[str]:
    if not re.search(r"/(synthesize|claimcheck|lemmabot)", body, re.IGNORECASE):
        return
    tokens = _MARKDOWN.parse(body)
    open_quotes = 0
    for token, following in zip(tokens, tokens[1:], strict=False):
        if token.type == "html_block":
            for closing in _HTML_QUOTE.findall(token.content):
                open_quotes = max(0, open_quotes + (-1 if closing else 1))
        elif token.type == "paragraph_open" and token.level == 0 and not open_quotes:
            yield following.content


def _command_lines(paragraph: str) -> list[list[str]]:
    """Each command's line, with the lines that continue it."""
    prose = _NOT_PROSE.sub(lambda span: re.sub(r"[^\n]", "_", span[0]), paragraph)
    groups: list[list[str]] = []
    for line, masked in zip(paragraph.split("\n"), prose.split("\n"), strict=True):
        if _COMMAND.fullmatch(masked.strip()):
            groups.append([line.strip()])
        elif groups:
            groups[-1].append(line.strip())
    return groups


def _read(line: str, following: list[str]) -> Command:
    word, rest = _first_word(line[1:])
    if word.lower() == "lemmabot":
        word, rest = _first_word(rest)
    match word.lower():
        case "synthesize":
            names, *advice = _BEFORE_ADVICE.split(rest, maxsplit=1)
            text = "\n".join([*advice, *following]).strip() if advice else ""
            return Command(verb=Verb.SYNTHESIZE, names=_names(names), text=text)
        case "claimcheck":
            return Command(verb=Verb.CLAIMCHECK, names=_names(rest))
        case "accept":
            finding, reason = _first_word(rest)
            ids = _names(finding.lower().rstrip(":"))
            return Command(verb=Verb.ACCEPT, names=ids, text=" ".join([reason, *following]).strip())
        case "apply":
            return Command(verb=Verb.APPLY)
        case "help" | "":
            return Command(verb=Verb.HELP)
    return Command(verb=Verb.UNKNOWN, names=(word,))


def _first_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(maxsplit=1) or [""]
    return first, "".join(rest)


def _names(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"[^\s,`]+", text)))
