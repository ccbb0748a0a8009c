"""Read claimcheck's mapping files: a JSON list of {"requirement", "lemmaName", "file"?}.

Other keys are ignored, as claimcheck ignores them. Comments, trailing commas and the code fence
that a chat leaves are accepted. A key given twice is refused, since either value could be meant.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lemmabot.errors import LemmabotError, did_you_mean
from lemmabot.text import read_prose

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_FENCE = re.compile(r"(\A\s*```\w*|```\s*\Z)")
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_BRACKET = re.compile(rf"{_STRING}|[\[\]{{}}]")
_SHAPE = 'a list of {"requirement": "...", "lemmaName": "..."}'


class BadMapping(LemmabotError):
    def __init__(self, path: str, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}")
        self.line = line
        self.problem = problem


@dataclass(frozen=True)
class MappingEntry:
    requirement: str
    name: str
    line: int
    file: str = ""
    """The Dafny file, relative to the mapping's folder."""
    code: str = ""
    """The lemma's own text, which claimcheck takes on standard input."""


def is_mapping(path: str, raw: bytes) -> bool:
    """Return whether a file has a mapping's keys. Many unrelated files are called mapping.json."""
    own_key = re.search(r"""lemma_?name|["']requirement["']""", read_prose(raw), re.IGNORECASE)
    return path.endswith(".claims.json") or own_key is not None


def read_mapping(path: str, raw: bytes) -> list[MappingEntry]:
    text = read_prose(raw)
    for decoration in (_FENCE, _COMMENT, _TRAILING_COMMA):
        text = _blank(decoration, text)
    try:
        document = json.loads(text, object_pairs_hook=tuple, strict=False)
    except (ValueError, RecursionError) as error:
        line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "it is nested too deeply")
        problem = f"This is not valid JSON ({cause}). Write {_SHAPE}."
        raise BadMapping(path, line, problem) from None
    wrapped = isinstance(document, tuple)
    items = dict(document).get("claims") if wrapped else document
    if not isinstance(items, list):
        raise BadMapping(path, 1, f"A mapping is {_SHAPE}.")
    lines = _object_lines(text, depth=2 if wrapped else 1)
    return [_entry(path, next(lines, 1), number, item) for number, item in enumerate(items, 1)]


def _entry(path: str, line: int, number: int, item: Any) -> MappingEntry:
    if not isinstance(item, tuple):
        raise BadMapping(path, line, f"Entry {number} is not an object. Write {_SHAPE}.")
    keys = [key for key, _ in item]
    values = dict(item)

    def field(key: str, *, required: bool) -> str:
        value = values.get(key)
        if keys.count(key) > 1:
            raise BadMapping(path, line, f'Entry {number} has "{key}" twice. Keep one.')
        if isinstance(value, str) and value.strip():
            return value.strip()
        if not required and value in (None, ""):
            return ""
        near = [other for other in keys if other != key and did_you_mean(other, [key])]
        advice = f' Rename "{near[0]}" if that is it.' if near and key not in keys else ""
        raise BadMapping(path, line, f'Entry {number} needs "{key}", as text.{advice}')

    return MappingEntry(
        requirement=field("requirement", required=True),
        name=field("lemmaName", required=True),
        line=line,
        file=field("file", required=False).replace("\\", "/"),
        code=field("dafnyCode", required=False),
    )


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Replace the pattern's group with spaces, so that lines and columns stay where they are."""
    return pattern.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)


def _object_lines(text: str, depth: int) -> Iterator[int]:
    """Yield the line on which each object at this depth opens: `json` does not keep positions."""
    level, line, position = 0, 1, 0
    for found in _BRACKET.finditer(text):
        if found[0] == "{" and level == depth:
            line += text.count("\n", position, found.start())
            position = found.start()
            yield line
        level += (found[0] in ("[", "{")) - (found[0] in ("]", "}"))
