"""Call a small general lemma that lemmabot brings along, for a fact that Dafny does not know."""

import re

from lemmabot.dafny.source.lexer import scan, spelling
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.tactics.candidate import Helper, Line
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import Hint, Place
from lemmabot.tactics.logic import terms


def stock_call(case: Case, lemma: str, place: Place, *arguments: Expression) -> Hint:
    """Call the lemma with this text, and deliver it unless an earlier proof has."""
    words, usual, text = case.words, re.split(r"[ <(]", lemma)[1], case.words.as_sibling(lemma)
    namesake = words.names.dotted(usual, words.place).only
    if namesake and spelling(namesake.declaration.tokens) == spelling(scan(text)[0]):
        return Hint("", terms.call(usual, *arguments), place)
    name = words.fresh(usual)
    header, _, body = text.replace(usual, name).partition("\n{")
    helper = Helper(name, header, tuple(map(Line, f"{{{body}".splitlines())))
    return Hint("", terms.call(name, *arguments), place, helper=helper)
