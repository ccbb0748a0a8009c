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
from lemmabot.dafny.source.lexer import Token, TokenKind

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

    @property
    def is_respelling(self) -> bool:
        """It is harmless by construction, though its translation may differ."""
        return self.kind.startswith("respelled")


def mutants(text: str, chance: random.Random) -> list[Mutant]:
    """Return all mutants of a file without includes, with the kinds taking turns."""
    program = Program.of(SourceFile.from_text("program.dfy", text))
    by_kind: dict[str, list[Mutant]] = defaultdict(list)
    for declaration in program.declarations:
        single = ((kind, [edit]) for kind, edit in _edits(declaration))
        under = ((kind, [edit]) for kind, edit in _edits_under_contracts(program, declaration))
        for kind, edits in chain(single, under, _respellings(declaration)):
            span, head = edits[0].span, edited(program, edits).source.text
            where = f"{declaration.qualified_name}: {text[span.start : span.end]!r}"
            where += f" to {edits[0].text!r}"
            # A parameter is dropped by adding one to the base.
            sides = (head, text) if kind == "respelled without a parameter" else (text, head)
            by_kind[kind].append(Mutant(kind, where, *sides))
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


def _edits_under_contracts(program: Program, d: Declaration) -> Iterator[tuple[str, Edit]]:
    """Yield edits to constants, constraints, nullability, frames and inheritance."""
    if d.kind in (DeclarationKind.CONST, DeclarationKind.TYPE, DeclarationKind.NEWTYPE):
        numbers = {t.text: str(int(t.text) + 1) for t in d.header_tokens if t.text.isdecimal()}
        yield from (("constant", edit) for edit in _swapped(d, d.header_tokens, numbers))
    if d.kind is DeclarationKind.PREDICATE and d.body:
        yield "gutted predicate", Edit(d.file, d.body, "{ true }")
    if d.kind.is_callable or d.kind in (DeclarationKind.FIELD, DeclarationKind.DATATYPE):
        classes = (c.name for c in program.declarations if c.kind in ("class", "trait"))
        swaps = {a: b for c in classes for a, b in ((c, f"{c}?"), (f"{c}?", c))}
        yield from (("nullability", edit) for edit in _swapped(d, d.header_tokens, swaps))
    frame = {"function": "reads", "predicate": "reads", "method": "modifies"}.get(d.kind)
    if frame and d.parent and d.parent.kind in ("class", "trait") and not d.clauses_named(frame):
        yield "frame", Edit(d.file, Span(d.header.end, d.header.end), f" {frame} this")
    for clause in (*d.clauses_named("reads"), *d.clauses_named("modifies")):
        yield "frame", Edit(d.file, clause.span)
    if keyword := next((t for t in d.header_tokens if t.text in ("refines", "extends")), None):
        yield "inheritance", Edit(d.file, Span(keyword.start, d.header.end))


def _respellings(d: Declaration) -> Iterator[tuple[str, list[Edit]]]:
    """Yield changes that leave every old call and value as it was."""
    outermost = d.parent if d.parent and d.parent.kind.is_type else d
    above = Span(outermost.span.start, outermost.span.start)
    is_definition = d.kind.is_function and d.body is not None
    for token in () if d.kind in ("module", "import", "export") else d.header_tokens:
        span = Span(token.start, token.end)
        if token.text in ("int", "nat", "bool", "string"):
            synonym = Edit(d.file, above, f"type Synonym = {token.text}\n")
            yield "respelled with a synonym", [Edit(d.file, span, "Synonym"), synonym]
        elif token.kind is TokenKind.NUMBER and token.text.isdecimal():
            constant = Edit(d.file, above, f"const Named := {token.text}\n")
            yield "respelled with a named number", [Edit(d.file, span, "Named"), constant]
    end = d.clauses[0].span.start if d.clauses else d.header.end
    signature = d.tokens_in(Span(d.name_span.end, end))
    if closing := _end_of_first_list(signature):
        extra = [Edit(d.file, Span(closing.start, closing.start), ", unread: int := 0")]
        if d.kind is DeclarationKind.DATATYPE:
            yield "respelled with a field", extra
        elif d.parameters:
            yield "respelled with a parameter", extra
            yield "respelled without a parameter", extra
    if is_definition and d.body and d.kind is DeclarationKind.PREDICATE:
        negated = f"{{ !(!({d.source.slice(d.body)[1:-1]}\n)) }}"
        yield "respelled by double negation", [Edit(d.file, d.body, negated)]


def _end_of_first_list(tokens: Iterable[Token]) -> Token | None:
    depth = 0
    for token in tokens:
        depth += (token.text in ("(", "<")) - (token.text in (")", ">"))
        if token.text == ")" and depth == 0:
            return token
    return None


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
