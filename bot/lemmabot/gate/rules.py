"""Refuse an answer whose text breaks a rule, before Dafny sees it.

Attributes, kinds of helper and modifiers must be on an allow-list. Escapes from proof, such as
`assume`, are refused wherever they stand.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from lemmabot.analysis.assumptions import Escape, EscapeKind, escapes_of, quoted
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.spelling import auto_requires_mark
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.lexer import one_line, scan
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.hint_effects import effects_in_hints
from lemmabot.dafny.syntax.parser import ParseError, parse_block, parse_definition
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.statements import Definition
from lemmabot.dafny.syntax.walk import walk
from lemmabot.gate.answer import Refusal, refusal_at
from lemmabot.gate.file_diff import FileDiff, describe
from lemmabot.gate.header_diff import TARGET_HINTS, needs_repair, new_decreases, surplus
from lemmabot.gate.imports import objection_to_import
from lemmabot.gate.proof_only import dropped_assertions, executable_change

ALLOWED_ATTRIBUTES = TARGET_HINTS | {
    *("trigger", "autotriggers", "matchinglooprewrite", "nowarn", "opaque", "tailrecursion"),
    *("split_here", "focus", "isolate", "subsumption", "contradiction"),
}
MAX_HELPERS = 100
MAX_REFUSALS = 20

_HELPER_KINDS = ("lemma", "function", "predicate", "method")
_HELPER_MODIFIERS = frozenset(
    {"ghost", "static", "opaque", "method", "twostate", "least", "greatest", "inductive"}
)
# Dafny looks for these by name: the entry point, `:-`, and `{:autocontracts}`.
_IMPLICIT_NAMES = frozenset({"Main", "IsFailure", "PropagateFailure", "Extract", "Valid", "Repr"})
_EXECUTED = (EscapeKind.EXPECT, EscapeKind.NONTERMINATION)


def refusals(program: Program, comparison: FileDiff) -> list[Refusal]:
    """All that is wrong with an answer's text. `program` is the person's."""
    if len(comparison.additions) > MAX_HELPERS * max(len(comparison.targets), 1):
        return [Refusal(f"The answer adds more than the limit of {MAX_HELPERS} declarations.")]
    found = list(comparison.refusals)
    known = (*program.declarations, *comparison.additions)
    for before, after in comparison.targets.items():
        found += _target_refusals(before, after, known)
    for addition in comparison.additions:
        found += _addition_refusals(program, addition, known)
    if (files := comparison.whole_files) and (generated := program.generated.get(files[0].path)):
        found += _lost_lines(generated, *files)
    return list(dict.fromkeys(found))[:MAX_REFUSALS]


def _target_refusals(
    before: Declaration, after: Declaration, known: Sequence[Declaration]
) -> Iterator[Refusal]:
    if obstacle := _obstacle(before):
        yield Refusal(f"No body can be accepted for {describe(before)}: {obstacle}.", after.line)
        return
    if after.body is None:
        yield Refusal(f"The answer leaves {describe(before)} without a body.", after.line)
        return
    yield from _new_escapes(before, after)
    if _reads_as_ordering(new_decreases(before, after)):
        message = "Dafny 4 reads `decreases to` as part of the clause before it; add parentheses"
        yield Refusal(f"In {describe(before)}, {message}.", after.line)
    try:
        definition = _definition(after)
        old = _definition(before) if needs_repair(before) else None
        own_method = before.by_method and parse_block(before.tokens_in(before.by_method))
    except ParseError as error:
        yield _unreadable(after, error)
        return
    written = {show(attribute) for attribute in _attributes(old)} if old else set()
    contract = [clause.span for clause in after.clauses if clause.keyword != "decreases"]
    added = [
        (attribute.name, attribute.start)
        for attribute in _attributes(definition)
        if not any(span.covers(attribute.start) for span in contract)
        and show(attribute) not in written
    ]
    yield from _attribute_refusals(after, added)
    yield from _hint_refusals(after, definition, known)
    kept = old or (own_method and replace(definition, by_method=own_method))
    if kept and (change := executable_change(before, kept, definition, known)):
        message = f"Only proof text may change in {describe(before)}, but the answer {change}."
        yield Refusal(message, after.line)
    if old and not (before.ensures or before.results or before.kind.is_function):
        for claim in sorted(show(each.condition) for each in dropped_assertions(old, definition)):
            message = f"Its assertions are all that {describe(before)} claims, so keep `{claim}`."
            yield Refusal(message, after.line)


def _reads_as_ordering(decreases: str) -> bool:
    """Return whether it starts with `to`: `requires P decreases to Q` is one precondition."""
    return [token.text for token in scan(decreases)[0][:1]] == ["to"]


def _obstacle(target: Declaration) -> str | None:
    if not target.kind.is_callable or target.kind is DeclarationKind.ITERATOR:
        return "only a method, constructor, lemma or function can be a target"
    if target.body is None and target.attribute("extern"):
        return "it is `{:extern}`, so its code lives outside Dafny"
    if target.body is None and target.is_in_trait:
        return "a trait leaves that to its classes"
    marks = map(auto_requires_mark, target.with_enclosing())
    if target.kind.is_function and any(mark and mark.arguments != "false" for mark in marks):
        return "`{:autoReq}` would derive new preconditions from it; write them out instead"
    return None


def _new_escapes(before: Declaration, after: Declaration) -> Iterator[Refusal]:
    """Refuse each escape in the new body. A repair keeps an `expect`, and no `assume`."""
    keeps_code = not before.is_marked_ghost and needs_repair(before)
    kept = (
        escape
        for escape in escapes_of(before)
        if _is_in_header(escape) or (keeps_code and escape.kind in _EXECUTED)
    )
    new = surplus(escapes_of(after), kept, lambda e: ("".join(e.text.split()), _is_in_header(e)))
    return _escape_refusals(after, new)


def _is_in_header(escape: Escape) -> bool:
    return escape.declaration is not None and escape.declaration.header.covers(escape.span.start)


def _addition_refusals(
    program: Program, addition: Declaration, known: Sequence[Declaration]
) -> Iterator[Refusal]:
    def refusal(what: str) -> Refusal:
        return Refusal(f"The answer adds {describe(addition)}, {what}.", addition.line)

    if addition.kind is DeclarationKind.IMPORT:
        yield from map(refusal, filter(None, [objection_to_import(program, addition)]))
        return
    yield from _escape_refusals(addition, escapes_of(addition))
    if addition.kind not in _HELPER_KINDS or addition.modifiers - _HELPER_MODIFIERS:
        yield refusal("but only lemmas, functions, predicates and methods may be added")
        return
    if addition.name in _IMPLICIT_NAMES:
        yield refusal("whose name has a meaning of its own to Dafny; choose another")
    elif user := _user_of(program, addition.name):
        yield refusal(f"whose name {describe(user)} already uses; it could change meaning there")
    try:
        definition = _definition(addition)
    except ParseError as error:
        yield _unreadable(addition, error)
        return
    if definition.body is None:
        yield refusal("which has no body, so nothing proves its contract")
    yield from _attribute_refusals(addition, _all_attributes(addition, definition))
    yield from _hint_refusals(addition, definition, known)


def _user_of(program: Program, name: str) -> Declaration | None:
    """Return a declaration that uses a name. A local variable hides a helper, and is no use."""
    for declaration in program.declarations:
        may_use = name in declaration.source.text and name in declaration.text
        if may_use:
            found = analysis_of(program).names.resolution(declaration, Symbol.of(declaration))
            local = found.locals if declaration.kind.is_callable else {}
            if any(t.text == name and t.start not in local for t in declaration.own_tokens):
                return declaration
    return None


def _definition(declaration: Declaration) -> Definition:
    """Parse it. Raises unless the grammar and the outline agree on the clauses and the body."""
    definition = parse_definition(declaration)
    starts = [clause.start for clause in definition.clauses]
    if starts != [clause.span.start for clause in declaration.clauses]:
        raise ParseError("it is unclear where each clause ends", declaration.name_span.start)
    body, braces = definition.body, declaration.body
    if (body is None) != (braces is None) or (body and braces and not braces.covers(body.start)):
        raise ParseError("it is unclear which braces are the body", declaration.name_span.start)
    return definition


def _attributes(definition: Definition) -> list[nodes.AttributeNode]:
    return [node for node in walk(definition) if isinstance(node, nodes.AttributeNode)]


def _all_attributes(helper: Declaration, definition: Definition) -> Iterator[tuple[str, int]]:
    """Yield each attribute's name and offset. In the unparsed signature, any `{:` or `@` counts."""
    for token, following in pairwise(helper.tokens_in(helper.signature)):
        if token.text in ("{:", "@") or (token.text, following.text) == ("{", ":"):
            yield ("@" if token.text == "@" else "") + following.text, token.start
    yield from ((attribute.name, attribute.start) for attribute in _attributes(definition))


def _attribute_refusals(
    declaration: Declaration, attributes: Iterable[tuple[str, int]]
) -> Iterator[Refusal]:
    unknown = [(name, offset) for name, offset in attributes if name not in ALLOWED_ATTRIBUTES]
    escapes = escapes_of(declaration) if unknown else []
    reported = {token.start for e in escapes for token in declaration.tokens_in(e.span)[:2]}
    for name, offset in unknown:
        if offset not in reported:
            spelling = name if name.startswith("@") else f"{{:{name}}}"
            message = f"`{spelling}` is not among the allowed proof hints"
            yield _refusal_in(declaration, offset, message)


def _hint_refusals(
    declaration: Declaration, definition: Definition, known: Sequence[Declaration]
) -> Iterator[Refusal]:
    """Refuse an `assert ... by` with an effect outside it, through other files' lemmas too."""
    found = {escape.span.start for escape in escapes_of(declaration)}
    for effect in (e for e in effects_in_hints(definition, known) if e.start not in found):
        text = quoted(one_line(declaration.tokens_in(effect.span)))
        message = f"{text} inside `assert ... by` has an effect outside that proof"
        yield _refusal_in(declaration, effect.start, message)


def _escape_refusals(declaration: Declaration, escapes: Iterable[Escape]) -> Iterator[Refusal]:
    for escape in escapes:
        if escape.kind is not EscapeKind.UNREADABLE:  # the parser's own message says more
            yield _refusal_in(declaration, escape.span.start, escape.message)


def _refusal_in(declaration: Declaration, offset: int, message: str) -> Refusal:
    return refusal_at(declaration.source, offset, f"In {describe(declaration)}, {message}.")


def _unreadable(declaration: Declaration, error: ParseError) -> Refusal:
    line = declaration.source.line_span(declaration.source.line_of(error.offset))
    where = quoted(one_line(declaration.tokens_in(line)))
    message = f"The answer's {describe(declaration)} cannot be read at {where}: {error}."
    return refusal_at(declaration.source, error.offset, message)


def _lost_lines(generated: SourceFile, before: SourceFile, after: SourceFile) -> Iterator[Refusal]:
    """Refuse a change to a line that LemmaScript generated, as its own checker would.

    If the person's file differs from the generated one already, no line of it may change.
    """
    kept = generated if _first_missing(generated, before) is None else before
    if (line := _first_missing(kept, after)) is not None:
        yield Refusal(
            f"The answer changes the line {quoted(line.strip())}. With {generated.path} beside "
            "this file, an answer may only add whole lines."
        )


def _first_missing(part: SourceFile, whole: SourceFile) -> str | None:
    remaining = iter(whole.text.splitlines())
    return next((line for line in part.text.splitlines() if line not in remaining), None)
