"""Small edits to a program, of every kind that can change what it guarantees."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit, edited
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.lexer import Token

_SWAPS = {
    "+": "-", "-": "+", "*": "+", "<=": "==", ">=": "==", "==": "!=", "!=": "==", "&&": "||",
    "||": "&&", "==>": "<==", "<==>": "==>", "0": "1", "1": "2", "in": "!in", "!in": "in",
    "true": "false", "false": "true", "forall": "exists", "exists": "forall",
}  # fmt: skip
_TYPE_SWAPS = {"nat": "int", "int": "nat"}
_ATTRIBUTES = {
    "function": ("{:opaque}", "{:verify false}", "{:autoReq}"),
    "predicate": ("{:opaque}", "{:autoReq}"),
    "lemma": ("{:verify false}", "{:induction false}"),
    "method": ("{:verify false}",),
    "class": ("{:autocontracts}",),
}
_OPTIONS = ('{:options "--function-syntax:3"}', "{:disableNonlinearArithmetic}")


@dataclass(frozen=True)
class Mutant:
    kind: str
    where: str
    base: str
    head: str


def mutants(text: str, chance: random.Random) -> list[Mutant]:
    """Return all mutants of a file without includes, with the kinds taking turns."""
    program = Program.of(SourceFile.from_text("program.dfy", text))
    by_kind: dict[str, list[Mutant]] = defaultdict(list)
    for declaration in program.declarations:
        for kind, edit in _edits(declaration):
            where = f"{declaration.qualified_name}: {text[edit.span.start : edit.span.end]!r}"
            where += f" to {edit.text!r}"
            by_kind[kind].append(Mutant(kind, where, text, edited(program, [edit]).source.text))
        by_kind["import"] += _rebound(program, declaration)
        by_kind["default"] += _with_another_default(program, declaration)
    for found in by_kind.values():
        chance.shuffle(found)
    return [mutant for mutant in chain(*zip_longest(*by_kind.values())) if mutant]


def _edits(d: Declaration) -> Iterator[tuple[str, Edit]]:
    def at(offset: int, text: str) -> Edit:
        return Edit(d.file, Span(offset, offset), text)

    for clause in (*d.requires, *d.ensures):
        yield from (("clause", edit) for edit in _swapped(d, clause.tokens, _SWAPS))
        yield "dropped clause", Edit(d.file, clause.span)
    if d.kind.is_function or d.kind is DeclarationKind.CONST:
        value = d.body_tokens if d.kind.is_function else d.tokens
        yield from (("definition", edit) for edit in _swapped(d, value, _SWAPS))
    swaps = _TYPE_SWAPS | (_SWAPS if d.kind.is_type else {})
    yield from (("type", edit) for edit in _swapped(d, d.header_tokens, swaps))
    if d.kind is DeclarationKind.DATATYPE:
        yield "type", at(d.header.end, " | Unforeseen")
    for attribute in _ATTRIBUTES.get(d.kind, ()):
        yield "attribute", at(d.keyword_span.end, f" {attribute}")
    if d.kind is DeclarationKind.MODULE and d.body:
        yield "export", at(d.body.start + 1, " export provides *\n")
        yield from (("option", at(d.keyword_span.end, f" {option}")) for option in _OPTIONS)
    if d.kind is DeclarationKind.EXPORT:
        yield from (("export", edit) for edit in _swapped(d, d.tokens, {"reveals": "provides"}))
    if d.kind is DeclarationKind.LEMMA and d.body:
        yield "proof", Edit(d.file, d.body, "{}")
        yield "layout", at(d.name_span.end, " /* a remark */\n")


def _swapped(d: Declaration, tokens: Iterable[Token], swaps: dict[str, str]) -> Iterator[Edit]:
    return (Edit(d.file, Span(t.start, t.end), swaps[t.text]) for t in tokens if t.text in swaps)


def _with_another_default(program: Program, d: Declaration) -> Iterator[Mutant]:
    """Real code has few default values, so the base gives a predicate one that changes nothing."""
    if d.kind is DeclarationKind.PREDICATE and d.parameters and d.body:
        end = d.clauses[0].span.start if d.clauses else d.header.end
        closing = [token for token in d.tokens_in(Span(d.span.start, end)) if token.text == ")"][-1]
        body = Edit(d.file, d.body, f"{{ isOn && ({d.source.slice(d.body)[1:-1]}\n) }}")
        defaults = (
            Edit(d.file, Span(closing.start, closing.start), f", isOn: bool := {value}")
            for value in ("true", "false")
        )
        base, head = (edited(program, [default, body]).source.text for default in defaults)
        yield Mutant("default", d.qualified_name, base, head)


def _rebound(program: Program, statement: Declaration) -> Iterator[Mutant]:
    """Yield changes that point an import at a twin of its module, which differs in one token."""
    if statement.kind is not DeclarationKind.IMPORT or not statement.bases:
        return
    module = program.get(statement.bases[0])
    if module is None or module.kind is not DeclarationKind.MODULE:
        return
    functions = (d for d in program.declarations if d.module == module and d.kind.is_function)
    for function in functions:
        for edit in list(_swapped(function, function.body_tokens, _SWAPS))[:1]:
            renamed = edited(program, [edit, Edit(module.file, module.name_span, "Twin")])
            twin = "\n" + renamed.find("Twin").text
            opened, alias = "opened " * ("opened" in statement.modifiers), statement.name
            line = Edit(
                module.file, statement.span, f"import {opened}{alias.split('.')[-1]} = Twin"
            )
            head = edited(program, [line]).source.text
            yield Mutant("import", function.qualified_name, program.source.text + twin, head + twin)
