"""The repair hints and worked examples in templates/, and the choice of which ones to show.

Each is a Dafny file that the tests verify. Its opening comment is the advice. In a hint, the
lines `// Error:` and `// Code:` are patterns for Dafny's message and for the code that drew it.
`// Needs:` names something that the target's definitions must use.
"""

import math
import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cache
from itertools import takewhile, zip_longest
from pathlib import Path

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.lexer import TokenKind
from lemmabot.dafny.source.outline import outline
from lemmabot.resources import resource_path

HINTS_SHOWN = 3
EXAMPLES_SHOWN = 3
_FIELDS = ("Error: ", "Code: ", "Needs: ")


@dataclass(frozen=True)
class Lesson:
    name: str
    advice: str
    code: str
    error_pattern: str = ""
    code_pattern: str = ""
    needs: str = ""


@cache
def lessons(folder: str) -> tuple[Lesson, ...]:
    return tuple(map(_read, sorted((resource_path("templates") / folder).glob("*.dfy"))))


def hints_for(messages: Iterable[str], code: str, features: Set[str] = frozenset()) -> list[Lesson]:
    """Return the best hint for each error, then the second best, and so on."""
    choices = [_matching(message, code, features) for message in messages]
    in_turn = (hint for rank in zip_longest(*choices) for hint in rank if hint)
    return list(dict.fromkeys(in_turn))[:HINTS_SHOWN]


def examples_for(target: Declaration) -> list[Lesson]:
    def likeness(example: Lesson) -> float:
        found = outline(SourceFile.from_text("example.dfy", example.code)).declarations
        return max(similarity(target, declaration) for declaration in found if declaration.ensures)

    return sorted(lessons("examples"), key=likeness, reverse=True)[:EXAMPLES_SHOWN]


def similarity(one: Declaration, other: Declaration) -> float:
    """Return how much of their vocabulary two contracts share, from 0 to 1."""
    first, second = _vocabulary(one), _vocabulary(other)
    return len(first & second) / math.sqrt(len(first) * len(second))


def _vocabulary(declaration: Declaration) -> set[str]:
    # Single letters are variables, whose names say nothing.
    words = {
        token.text
        for token in declaration.header_tokens
        if len(token.text) > 1 and token.kind is not TokenKind.NUMBER
    }
    return words - {declaration.name, "requires", "ensures", "returns"} | {declaration.kind.value}


def _matching(message: str, code: str, features: Set[str]) -> Sequence[Lesson]:
    """Return the hints for an error. Those that fit the code too come first."""
    found = [
        hint
        for hint in lessons("hints")
        if re.search(hint.error_pattern, message, re.IGNORECASE)
        and re.search(hint.code_pattern, code)
        and (not hint.needs or hint.needs in features)
    ]
    return sorted(found, key=lambda hint: (hint.needs != "opaque", not hint.code_pattern))


def _read(path: Path) -> Lesson:
    lines = path.read_text("utf-8").splitlines()
    comment = [line.removeprefix("// ") for line in takewhile(lambda x: x.startswith("//"), lines)]
    fields = dict(line.split(": ", 1) for line in comment if line.startswith(_FIELDS))
    return Lesson(
        name=path.stem,
        advice=" ".join(comment[len(fields) :]),
        code="\n".join(lines[len(comment) :]),
        error_pattern=fields.get("Error", ""),
        code_pattern=fields.get("Code", ""),
        needs=fields.get("Needs", ""),
    )
