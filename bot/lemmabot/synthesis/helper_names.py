"""Keep an answer's helpers from clashing with other names, and leave out those it never calls."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from string import digits

from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.lexer import TokenKind, lex, scan
from lemmabot.dafny.source.outline import outline
from lemmabot.gate import Answer, Helper


def with_fresh_names(answer: Answer, is_taken: Callable[[str], bool]) -> Answer:
    """Every use of a name in the answer is renamed alike, so the answer means the same."""
    used = words(answer.body, answer.decreases, *(helper.text for helper in answer.helpers))
    renames: dict[str, str] = {}
    for name in filter(is_taken, filter(None, map(name_of, answer.helpers))):
        numbered = (f"{name.rstrip(digits)}{number}" for number in count(2))
        renames[name] = next(new for new in numbered if new not in used and not is_taken(new))
        used.add(renames[name])
    if not renames:
        return answer
    return replace(
        answer,
        body=_rename(answer.body, renames),
        decreases=_rename(answer.decreases, renames),
        helpers=tuple(replace(h, text=_rename(h.text, renames)) for h in answer.helpers),
    )


def without_unused_helpers(answer: Answer) -> Answer:
    mentioned = words(answer.body, answer.decreases, answer.attributes)
    used: list[Helper] = []
    while found := [h for h in answer.helpers if h not in used and name_of(h) in mentioned]:
        used += found
        mentioned |= words(*(helper.text for helper in found))
    return replace(answer, helpers=tuple(helper for helper in answer.helpers if helper in used))


def name_of(helper: Helper) -> str:
    declarations = outline(SourceFile.from_text("helper.dfy", helper.text)).declarations
    return declarations[0].name if declarations else ""


def words(*texts: str) -> set[str]:
    return {token.text for text in texts for token in scan(text)[0] if token.kind is TokenKind.NAME}


def _rename(text: str, renames: Mapping[str, str]) -> str:
    return "".join(renames.get(token.text, token.text) for token in lex(text))
