"""Read requirements with IDs from Markdown.

An item is a list entry, a paragraph, a heading or a table row that starts with an ID. Text with no
ID is prose, and code blocks and HTML comments are never read.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from lemmabot.text import read_prose

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

# R1, REQ-12, auth.3 and AUTH-LOGIN are IDs; an ordinary word, "Note" or "non-empty", is not.
ID = r"(?:[A-Za-z]+(?:[-_.][A-Za-z]+)*[-_.]?\d+[a-z]?(?:[-_.]\d+)*|[A-Z]{2,}(?:[-_][A-Z]+)+)"

_DASHES = "\N{EN DASH}\N{EM DASH}"
_SEPARATOR = rf"(?::|[.)](?=\s)|\s[-{_DASHES}]+\s|[{_DASHES}])"
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_SEPARATED = re.compile(rf"(?:[\[(](?P<bracketed>{ID})[\])]|(?P<id>{ID})(?=\s*{_SEPARATOR}))")
_LEADING = re.compile(rf"(?P<id>{ID})(?![\w-])")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ \t-].*\n)*?)+---\n")
_TEXT_COLUMNS = ("requirement", "description", "statement", "text", "guarantee")


@dataclass(frozen=True)
class RequirementItem:
    id: str
    text: str
    file: str
    line: int


def read_items(path: str, raw: bytes) -> list[RequirementItem]:
    from markdown_it.tree import SyntaxTreeNode

    text = read_prose(raw).replace("\N{NO-BREAK SPACE}", " ")  # pasted from a word processor
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    root = SyntaxTreeNode(_parser().parse(text))
    return [item for item in _items_among(root.children, path) if item.text]


@cache
def _parser() -> "MarkdownIt":
    # Most repositories have no such file, and need not pay for the import.
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _items_among(blocks: "list[SyntaxTreeNode]", path: str) -> Iterator[RequirementItem]:
    for position, block in enumerate(blocks):
        if block.type == "table":
            yield from _rows(block, path)
        elif block.type not in ("heading", "paragraph"):
            yield from _items_among(block.children, path)
        elif labelled := _split_label(block):
            identifier, text = labelled
            details = _details(block, blocks[position + 1 :], text)
            if block.type == "heading" and text and details and text[-1] not in ".:":
                text += ":"
            yield RequirementItem(
                identifier, " ".join([text, *details]).strip(), path, _line(block)
            )


def _details(block: "SyntaxTreeNode", following: "list[SyntaxTreeNode]", text: str) -> list[str]:
    """Return the rest of an item: its section, its list entry, or the list that it introduces."""
    in_list = block.parent is not None and block.parent.type == "list_item"
    if block.type == "paragraph" and not in_list:
        following = following[:1] if not text or text.endswith(":") else []
    details: list[str] = []
    for sibling in following:
        for part in sibling.walk():
            if part.type in ("heading", "table") or (
                part.type == "paragraph" and _split_label(part)
            ):
                return details
            if part.type == "paragraph":
                details.append(_plain(part))
    return details


def _rows(table: "SyntaxTreeNode", path: str) -> Iterator[RequirementItem]:
    header, *rows = (node for node in table.walk() if node.type == "tr")
    titles = [_plain(cell).lower() for cell in header.children]
    for row in rows:
        cells = [_plain(cell) for cell in row.children]
        labels = [column for column, cell in enumerate(cells[:2]) if re.fullmatch(ID, cell)]
        if not labels:
            continue
        later = range(labels[0] + 1, len(cells))
        named = [column for column in later if titles[column].startswith(_TEXT_COLUMNS)]
        for column in (named or later)[:1]:
            yield RequirementItem(cells[labels[0]], cells[column], path, _line(row))


def _split_label(block: "SyntaxTreeNode") -> tuple[str, str] | None:
    """Split a block into its ID and text. The ID must be set apart, unlike that of "UTF-8 is"."""
    text = _CHECKBOX.sub("", _plain(block))
    marked = [_plain(part) for part in block.walk() if part.type in ("strong", "em", "code_inline")]
    found = _SEPARATED.match(text)
    if not found and (leading := _LEADING.match(text)):
        shouted = block.type == "heading" and leading[0][:-1] == leading[0][:-1].upper()
        if shouted or leading[0] == text or any(part.startswith(leading[0]) for part in marked):
            found = leading
    if not found:
        return None
    rest = re.sub(rf"^\s*{_SEPARATOR}", "", text[found.end() :] + " ")
    return found["id"] or found["bracketed"], rest.strip()


def _plain(node: "SyntaxTreeNode") -> str:
    return " ".join(_text_of(node).split())


def _text_of(node: "SyntaxTreeNode") -> str:
    if node.type in ("text", "code_inline"):
        return node.content
    if node.type == "html_inline":
        # `seq<int>` reads as a tag, and is part of the sentence.
        is_markup = re.match(r"<(!--|/?(a|b|i|br|em|strong|span|code|sub|sup)\b)", node.content)
        return " " if is_markup else node.content
    if node.type in ("softbreak", "hardbreak", "s"):
        return " "
    return "".join(map(_text_of, node.children))


def _line(node: "SyntaxTreeNode") -> int:
    return node.map[0] + 1 if node.map else 1
