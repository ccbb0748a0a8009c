"""Say what an edit to one file may have done to the guarantees, from its text alone.

This runs after every edit, so it starts no Dafny and resolves no name. It decides nothing.
"""

from collections import Counter
from collections.abc import Iterator

from lemmabot.analysis.assumptions import escapes_of, quoted
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.lexer import spelling
from lemmabot.dafny.source.outline import outline

Remark = tuple[int, str]
"""A line, and a sentence that does not depend on it."""

_NOT_DEFINITIONS = ("method", "constructor", "lemma", "module", "import", "export")


def remarks_on(before: SourceFile, after: SourceFile) -> Iterator[Remark]:
    # Reading both versions whole would take too long, so what they share is cut from the old one.
    rest, others = before.text, []
    for each in outline(after).declarations:
        if each.kind.is_callable and each.body and rest.count(each.text) == 1:
            rest = rest.replace(each.text, "")
        else:
            others.append(each)
    earlier = {(d.kind, d.qualified_name): d for d in outline(before.with_text(rest)).declarations}
    for now in others:
        old = earlier.pop((now.kind, now.qualified_name), None)
        if old is None or (old.text != now.text and _words(old) != _words(now)):
            yield from _new_trust(old, now)
            yield from _edited_meaning(old, now) if old else ()
    for gone in earlier.values():
        if gone.ensures:
            yield 1, f"{gone.qualified_name} is gone from this file, and its guarantee with it."


def _new_trust(old: Declaration | None, now: Declaration) -> Iterator[Remark]:
    name = now.qualified_name
    known = Counter(escape.text for escape in (escapes_of(old) if old else ()))
    for escape in escapes_of(now):
        known[escape.text] -= 1
        if known[escape.text] < 0:
            yield now.source.line_of(escape.span.start), f"In {name}, {escape.message}."
    in_trait = now.parent is not None and now.parent.kind is DeclarationKind.TRAIT
    if now.ensures and not now.body and not in_trait and (old is None or old.body):
        yield now.line, f"{name} has no body, so nothing proves its contract."


def _edited_meaning(old: Declaration, now: Declaration) -> Iterator[Remark]:
    name = now.qualified_name
    then, clauses = _contract(old), _contract(now)
    changes = [f"loses {quoted(text)}" for key, text in then.items() if key not in clauses]
    changes += (f"gains {quoted(text)}" for key, text in clauses.items() if key not in then)
    if (old.parameters, old.results) != (now.parameters, now.results):
        changes.append("has another signature")
    if changes:
        yield now.line, f"The contract of {name} {', and '.join(changes)}."
    elif now.kind not in _NOT_DEFINITIONS and not (old.ensures and not old.body_tokens):
        yield now.line, f"The definition of {name} was edited, and contracts may rest on it."


def _contract(declaration: Declaration) -> dict[object, str]:
    clauses = (clause for clause in declaration.clauses if clause.keyword != "decreases")
    return {(clause.keyword, *spelling(clause.tokens)): clause.text for clause in clauses}


def _words(declaration: Declaration) -> object:
    return spelling(declaration.own_tokens)
