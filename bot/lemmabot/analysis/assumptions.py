"""Find the places where Dafny text is trusted instead of proved.

Most show in the tokens. A loop or `forall` without a body shows only to a parser, so declarations
that could hold one are parsed, and one that cannot be parsed is itself reported.

This is a list of known escapes, which suits a person's text. Text from anyone else must also pass
the gate's allow-lists. A declaration without a body is not listed: see `bodiless`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.lexer import Token, TokenKind, one_line
from lemmabot.dafny.source.outline import Outline, outline
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.expression_grammar import starts_operand
from lemmabot.dafny.syntax.hint_effects import effects_in_hints
from lemmabot.dafny.syntax.parser import ParseError, parse_definition
from lemmabot.dafny.syntax.walk import walk


class EscapeKind(StrEnum):
    ASSUME = "assume"
    EXPECT = "expect"
    """Checked when the program runs, and taken as true by the verifier."""
    AXIOM = "axiom"
    EXTERN = "extern"
    UNCHECKED = "unchecked"
    BODILESS_STATEMENT = "bodiless-statement"
    NONTERMINATION = "nontermination"
    UNREADABLE = "unreadable"


NOT_A_PROOF = (EscapeKind.UNCHECKED, EscapeKind.BODILESS_STATEMENT, EscapeKind.UNREADABLE)
"""After these, Dafny's word on a body says nothing."""


@dataclass(frozen=True)
class Escape:
    kind: EscapeKind
    declaration: Declaration | None
    """The innermost one around it."""
    span: Span
    message: str
    """A phrase that names the construct and says what it does."""
    text: str
    """The construct on one line, without comments."""
    mark: str = ""
    """The attribute's name, if it is one, in lower case and without underscores."""

    @property
    def is_axiom(self) -> bool:
        """Whether it declares trust on purpose, unlike a bare `assume` or `{:verify false}`."""
        if self.kind is EscapeKind.ASSUME:
            return self.text.replace(" ", "").startswith("assume{:axiom}")
        is_running = self.kind in (EscapeKind.EXPECT, EscapeKind.NONTERMINATION)
        return is_running or self.kind in (EscapeKind.AXIOM, EscapeKind.EXTERN)


_SKIPS_OTHERS = (EscapeKind.UNCHECKED, "leaves everything else unchecked")
_SKIPS_CHECKS = (EscapeKind.UNCHECKED, "switches checks off")
_MAY_LOOP = (EscapeKind.NONTERMINATION, "trusts calls between modules to terminate")
_MARKS = {
    "axiom": (EscapeKind.AXIOM, "asks for trust instead of a proof"),
    "synthesize": (EscapeKind.AXIOM, "asks for trust in generated code"),
    "extern": (EscapeKind.EXTERN, "asks for trust in code outside Dafny"),
    "verify": (EscapeKind.UNCHECKED, "switches verification off"),
    "only": _SKIPS_OTHERS,
    "verifyonly": _SKIPS_OTHERS,
    "selectivechecking": _SKIPS_CHECKS,
    "ignore": _SKIPS_CHECKS,
    "inline": _SKIPS_CHECKS,
    "verifiedunder": _SKIPS_CHECKS,
    "smtoption": (EscapeKind.UNCHECKED, "sets an option of the solver, which can make it unsound"),
    "assumeconcurrent": (EscapeKind.AXIOM, "asks for trust that it is safe to run concurrently"),
    "termination": _MAY_LOOP,
    "assumecrossmoduletermination": _MAY_LOOP,
}
_WORTH_A_LOOK = frozenset({"assume", "expect", "free", "decreases", "{:", "{", "@"})
_OPENERS, _CLOSERS = frozenset({"(", "[", "{", "{:"}), frozenset({")", "]", "}"})
_LONGEST_CONSTRUCT = 1000
# Dafny matches a directive by .NET's rules, which skip blanks and invisible characters.
_HASH_LINE = re.compile(r"(?<![^\r\n])[^!-~\r\n]*+#[^\r\n]*")
_INVISIBLE = re.compile(r"[^!-~]")
_DIRECTIVE_WORD = re.compile(r"#(?:if|els|endif|line)")


def escapes_in(found: Outline) -> tuple[Escape, ...]:
    """Every escape of a file, in order."""
    escapes = [escape for declaration in found.declarations for escape in escapes_of(declaration)]
    for span in directive_lines(found.source):
        text = found.source.slice(span).strip()
        if _DIRECTIVE_WORD.match(_INVISIBLE.sub("", text)):
            message = f"{quoted(text)} makes Dafny's preprocessor drop or renumber lines"
            around = found.declaration_at(span.start)
            escapes.append(Escape(EscapeKind.UNCHECKED, around, span, message, text))
    return tuple(sorted(escapes, key=lambda escape: escape.span))


def directive_lines(source: SourceFile) -> list[Span]:
    """Lines whose first visible character is `#`, in comments and strings too."""
    if "#" not in source.text:
        return []
    return [Span(*line.span()) for line in _HASH_LINE.finditer(source.text)]


def escapes_of(declaration: Declaration) -> list[Escape]:
    """Return a declaration's own escapes. Those of a module or type leave out its members'."""
    tokens = declaration.own_tokens
    texts = [token.text for token in tokens]
    found = [
        escape
        for at, text in enumerate(texts)
        if text in _WORTH_A_LOOK and (escape := _escape_at(declaration, tokens, at))
    ]
    if _may_hide_an_escape(declaration, texts):
        found += _parsed_escapes(declaration)
    return found


def _escape_at(declaration: Declaration, tokens: Sequence[Token], at: int) -> Escape | None:
    word, following = tokens[at].text, _text(tokens, at + 1)
    if word in ("{:", "@") or (word, following) == ("{", ":"):
        return _marked(declaration, tokens, at)
    if word == "assume":
        kind, effect, part = EscapeKind.ASSUME, "is taken as true", _statement(tokens, at)
    elif word == "expect" and starts_operand(following) and _text(tokens, at - 1) != ".":
        kind, effect = EscapeKind.EXPECT, "is checked only when the program runs"
        part = _statement(tokens, at)
    elif word == "free" and following in ("requires", "ensures", "invariant"):
        kind, effect, part = EscapeKind.UNCHECKED, "is never checked", tokens[at : at + 2]
    elif (word, following) == ("decreases", "*"):
        kind, effect = EscapeKind.NONTERMINATION, "allows running for ever"
        part = tokens[at : at + 2]
    else:
        return None
    return _escape(kind, declaration, part, effect)


def _marked(declaration: Declaration, tokens: Sequence[Token], at: int) -> Escape | None:
    named = at + (2 if tokens[at].text == "{" else 1)
    mark = _text(tokens, named).lower().replace("_", "")
    if mark not in _MARKS or _text(tokens, at - 1) in ("assume", "old", "fresh", "unchanged"):
        return None
    if tokens[at].text != "@":
        end = _end_of_group(tokens, at)
    else:
        end = _end_of_group(tokens, named + 1) if _text(tokens, named + 1) == "(" else named + 1
    arguments = [token.text for token in tokens[named + 1 : end - 1] if token.text != "("]
    if mark in ("verify", "termination") and arguments in ([], ["true"]):
        return None
    if mark == "inline" and not arguments:
        return None  # only a depth makes 2.3 skip the proof
    # On a module, a class or a declaration with a body, it only chooses the compiled name.
    if mark == "extern" and declaration.body is not None and not _is_model(declaration):
        return None
    kind, effect = _MARKS[mark]
    return _escape(kind, declaration, tokens[at:end], effect, mark)


def _is_model(declaration: Declaration) -> bool:
    """Return whether its body is verified but never compiled, so that other code runs instead."""
    marks = (owner.attribute("compile") for owner in declaration.with_enclosing())
    return declaration.kind.is_callable and any(m and "false" in m.arguments for m in marks)


def _may_hide_an_escape(declaration: Declaration, texts: Sequence[str]) -> bool:
    if not declaration.kind.is_callable:
        return "ensures" in texts
    if "while" in texts or "for" in texts or ("by", "{") in pairwise(texts):
        return True
    if "decreases" in texts and any(pair in ((",", "*"), ("}", "*")) for pair in pairwise(texts)):
        return True
    if "forall" not in texts:
        return False
    header = texts[: len(declaration.header_tokens)]
    marks = [text for text in header if text in ("forall", "::", "ensures")]
    return "ensures" in texts[len(header) :] or ("forall", "ensures") in pairwise(marks)


def _parsed_escapes(declaration: Declaration) -> Iterator[Escape]:
    try:
        if not declaration.kind.is_callable:
            raise ParseError("a proof stands where a value belongs", declaration.span.start)
        definition = parse_definition(declaration)
    except ParseError as error:
        span = Span(error.offset, error.offset)
        message = f"text that cannot be read ({error}) may hide an unproved statement"
        yield Escape(
            EscapeKind.UNREADABLE, declaration, span, message, one_line(declaration.tokens)
        )
        return
    for effect in effects_in_hints(definition, outline(declaration.source).declarations):
        part = declaration.tokens_in(effect.span)
        reason = "inside `assert ... by` has an effect outside that proof"
        yield _escape(EscapeKind.UNCHECKED, declaration, part, reason)
    for node in walk(definition):
        if suspicion := _suspicion(node):
            part = declaration.tokens_in(node.span)
            if [token.text for token in part[:2]] != ["decreases", "*"]:  # found by its tokens
                yield _escape(suspicion[0], declaration, part, suspicion[1])


def _suspicion(node: nodes.Node) -> tuple[EscapeKind, str] | None:
    match node:
        case statements.While(body=None) | statements.For(body=None):
            return EscapeKind.BODILESS_STATEMENT, "is a loop without a body, so it is assumed"
        case statements.For(limit=nodes.Wildcard(), clauses=clauses) if not any(
            clause.keyword == "decreases" for clause in clauses
        ):
            return EscapeKind.NONTERMINATION, "may run for ever"
        case statements.Forall(body=None, clauses=clauses) if clauses:
            return EscapeKind.BODILESS_STATEMENT, "is a `forall` without a body, so it is assumed"
        case nodes.ClauseNode("decreases", expressions) if nodes.Wildcard() in expressions:
            return EscapeKind.NONTERMINATION, "allows running for ever"
    return None


def _escape(
    kind: EscapeKind, declaration: Declaration, part: Sequence[Token], effect: str, mark: str = ""
) -> Escape:
    text = one_line(part)
    span = Span(part[0].start, part[-1].end)
    return Escape(kind, declaration, span, f"{quoted(text)} {effect}", text, mark)


def quoted(code: str, limit: int = 120) -> str:
    return f"`{code}`" if len(code) <= limit else f"`{code[:limit]} ...`"


def _text(tokens: Sequence[Token], at: int) -> str:
    is_there = 0 <= at < len(tokens) and tokens[at].kind is not TokenKind.BROKEN
    return tokens[at].text if is_there else ""


def _statement(tokens: Sequence[Token], start: int) -> Sequence[Token]:
    """Return a statement's tokens up to its own semicolon. Each `var` inside it has one too."""
    at, bindings = start + 1, 0
    while at < min(len(tokens), start + _LONGEST_CONSTRUCT) and tokens[at].text not in _CLOSERS:
        bindings += (tokens[at].text == "var") - (tokens[at].text == ";")
        if bindings < 0:
            break
        at = _end_of_group(tokens, at)
    return tokens[start:at]


def _end_of_group(tokens: Sequence[Token], start: int) -> int:
    """The position after one token, or after the group that it opens."""
    depth, limit = 0, min(len(tokens), start + _LONGEST_CONSTRUCT)
    for at in range(start, limit):
        depth += (tokens[at].text in _OPENERS) - (tokens[at].text in _CLOSERS)
        if depth <= 0:
            return at + 1
    return limit


def may_be_empty(declaration: Declaration) -> bool:
    """Return whether this is a type that Dafny does not know to have a value."""
    words = (token.text for token in declaration.own_tokens)
    return declaration.kind.is_type and ("witness", "*") in pairwise(words)
