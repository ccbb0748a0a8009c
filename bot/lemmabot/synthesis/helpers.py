"""Give an answer's helpers names that are free, and share those that several answers need."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count, pairwise
from string import digits

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.lexer import TokenKind, scan, spelling
from lemmabot.dafny.source.outline import outline
from lemmabot.gate import Answer, Helper
from lemmabot.gate.imports import local_name
from lemmabot.probes.text import renamed


def fitted(
    answer: Answer, proved: Sequence[Helper], is_taken: Callable[[str], bool]
) -> tuple[Answer, dict[str, str]]:
    """Return the answer with all the helpers that it uses, and the new name of each of its own.

    One that states the same as a `proved` one gives way to that. Every helper needs its scope.
    """
    own = {name_of(helper): helper for helper in answer.helpers}
    statements = {(each.scope, _statement(each.text)): name_of(each) for each in proved}
    names: dict[str, str] = {}
    for _ in own:  # a statement may speak of another helper, which has to be matched first
        for name, helper in own.items():
            statement = _statement(helper.text)
            if (own.keys() - names.keys() - {name}).isdisjoint(statement):
                key = helper.scope, tuple(names.get(word, word) for word in statement)
                names |= {name: statements[key]} if key in statements else {}
    new = {name: helper for name, helper in own.items() if name not in names}
    used = words(answer.body, answer.decreases, *(helper.text for helper in answer.helpers))
    for name, helper in new.items():
        names[name] = name
        if is_taken(name) and not helper.is_import:
            numbered = (f"{name.rstrip(digits)}{number}" for number in count(2))
            names[name] = next(each for each in numbered if not (each in used or is_taken(each)))
            used.add(names[name])
    helpers = [replace(helper, text=renamed(helper.text, names)) for helper in new.values()]
    body, decreases = renamed(answer.body, names), renamed(answer.decreases, names)
    whole = Answer(body, decreases, (*helpers, *proved), answer.attributes)
    return without_unused_helpers(whole), names


def without_unused_helpers(answer: Answer) -> Answer:
    mentioned = words(answer.body, answer.decreases, answer.attributes)
    used: list[Helper] = []
    while found := [h for h in answer.helpers if h not in used and name_of(h) in mentioned]:
        used += found
        mentioned |= words(*(helper.text for helper in found))
    return replace(answer, helpers=tuple(helper for helper in answer.helpers if helper in used))


def without_helpers(answer: Answer, present: Collection[Helper]) -> Answer:
    return replace(answer, helpers=tuple(each for each in answer.helpers if each not in present))


def is_declared_in(program: Program, helper: Helper) -> bool:
    """Return whether the person's files hold this very helper, as after an earlier `--write`."""
    own = declared_by(helper.text)
    return own is not None and any(
        (each.parent.qualified_name if each.parent else "") == helper.scope
        and spelling(each.tokens) == spelling(own.tokens)
        for each in program.declarations
        if each.name == own.name
    )


def name_of(helper: Helper) -> str:
    declaration = declared_by(helper.text)
    return local_name(declaration) if declaration else ""


@lru_cache(maxsize=1024)
def declared_by(text: str) -> Declaration | None:
    return next(iter(outline(SourceFile.from_text("helper.dfy", text)).declarations), None)


def words(*texts: str) -> set[str]:
    return {token.text for text in texts for token in scan(text)[0] if token.kind is TokenKind.NAME}


def _statement(text: str) -> tuple[str, ...]:
    """Return all that a user of a helper can see of it, with its name and parameters numbered."""
    helper = declared_by(text)
    if helper is None or helper.kind is DeclarationKind.IMPORT:
        return (text,)
    tokens = helper.tokens if helper.kind.is_function else helper.header_tokens
    hints = [attribute.span for attribute in helper.attributes]
    hints += (clause.span for clause in helper.clauses_named("decreases"))
    if helper.kind is DeclarationKind.LEMMA:
        tokens = [token for token in tokens if not any(s.covers(token.start) for s in hints)]
    own = [helper.name, *(parameter.name for parameter in helper.parameters)]
    return tuple(
        f"#{own.index(word)}" if word in own and before != "." else word
        for before, word in pairwise(["", *(token.text for token in tokens)])
    )
