"""Write the Dafny text of probes, and edit the scratch copy that they stand in."""

from collections.abc import Iterable, Iterator, Mapping

from lemmabot.analysis.types import signature_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import (
    Edit,
    add_after,
    hide_function,
    spell_parameters,
    type_arguments,
)
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span, replaced
from lemmabot.dafny.source.lexer import scan

_WITH_STATEMENTS = (DeclarationKind.METHOD, DeclarationKind.CONSTRUCTOR, DeclarationKind.LEMMA)


def without_proofs(program: Program) -> Iterator[Edit]:
    """Empty every body of statements, and open the opaque functions that then nothing reveals.

    A question is about contracts, so its answer is still remembered after a proof is edited.
    """
    opaque = kept_opaque(program)
    for declaration in program.declarations:
        if declaration.kind in _WITH_STATEMENTS and declaration.body:
            yield Edit(declaration.file, declaration.body, "{}")
        elif declaration.kind.is_function and declaration not in opaque:
            yield from (Edit(declaration.file, span) for span in declaration.opacity_marks)


def without_definitions(program: Program, hidden: Iterable[Declaration]) -> Iterator[Edit]:
    """Hide the values and promises of functions and constants. Use it with `without_proofs`."""
    opaque = kept_opaque(program)
    for each in hidden:
        if each.kind is DeclarationKind.CONST:  # a newtype's range may still need its value
            yield Edit(each.file, Span(each.keyword_span.end, each.keyword_span.end), " {:opaque}")
        elif each in opaque:  # hidden already, and a `reveal` of it must still resolve
            yield from (Edit(each.file, clause.span) for clause in each.ensures)
        else:
            yield from hide_function(each)
            if each.body and each.is_in_trait:  # or else every class would have to define it
                yield add_after(each, f"{{ {call_of(each, each.name)} }}")


def without_constraints(program: Program) -> Iterator[Edit]:
    """Let each subset type and newtype have all the values of its base type."""
    for declared in program.declarations:
        if declared.kind not in (DeclarationKind.TYPE, DeclarationKind.NEWTYPE):
            continue
        if bar := next((token for token in declared.header_tokens if token.text == "|"), None):
            native = (a for a in declared.attributes if a.name.lower().startswith("native"))
            yield from (Edit(declared.file, attribute.span) for attribute in native)
            # The constraint stays in the text, since the base type may be inferred from it.
            yield Edit(declared.file, Span(bar.end, bar.end), " if true then true else")


def kept_opaque(program: Program) -> set[Declaration]:
    """Return the functions that are marked opaque, and that a `reveal` outside proofs names.

    Dafny rejects `reveal` of a transparent function.
    """
    opaque = [d for d in program.declarations if d.kind.is_function and d.opacity_marks]
    revealed: set[str] = set()
    for declaration in program.declarations if opaque else ():
        has_statements = declaration.kind in _WITH_STATEMENTS
        is_revealing = False
        for token in declaration.header_tokens if has_statements else declaration.own_tokens:
            is_revealing = token.text.startswith("reveal") or (is_revealing and token.text != ";")
            if is_revealing:
                revealed.add(token.text.removeprefix("reveal_"))
    return {function for function in opaque if function.name in revealed}


def transparent_text(program: Program, declaration: Declaration) -> str:
    """Return a definition as it is written, less its `by method` and its opacity."""
    body = declaration.body if declaration.kind.is_function else None
    marks = declaration.opacity_marks
    if marks and declaration in kept_opaque(program):
        marks = []
    text = declaration.source.text[: (body or declaration.span).end]
    return replaced(text, ((mark, "") for mark in marks))[declaration.span.start :]


def probe_parameters(declaration: Declaration, *, ghosts: bool) -> str:
    """Write its parameters. Without `new`, a twostate probe would assume that one is old."""
    new = {f.name for f in signature_of(declaration).parameters if "new" in f.modifiers}
    return ", ".join(
        "new " * (each.name in new) + spell_parameters([each], ghosts=ghosts)
        for each in declaration.parameters
    )


def contract_copy(first: Declaration, name: str, dialect: Dialect, clauses: Iterable[str]) -> str:
    """Write a declaration's signature under another name, with these clauses and no body."""
    modifiers = [word for word in ("static", "twostate") if word in first.modifiers]
    parameters = probe_parameters(first, ghosts=not first.kind.is_function)
    signature = f"{name}{first.type_parameters}({parameters})"
    if first.kind.is_function:
        result = first.results[0] if first.results else None
        typed = (
            f"({result.name}: {result.type})" if result and result.name else result and result.type
        )
        keyword = "function" if "twostate" in modifiers else dialect.function_keyword(ghost=True)
        lines = [f"{keyword} {signature}: {typed}", *clauses]
    elif first.kind is DeclarationKind.CONSTRUCTOR:
        lines = [f"method {signature}", "modifies this", *clauses]
    else:
        keyword = "lemma {:induction false}" if first.kind is DeclarationKind.LEMMA else "method"
        ghost = "ghost " if "ghost" in first.modifiers else ""
        results = f" returns ({spell_parameters(first.results)})" if first.results else ""
        lines = [f"{ghost}{keyword} {signature}{results}", *clauses]
    return " ".join([*modifiers, "\n".join(lines)])


def call_of(caller: Declaration, callee: str) -> str:
    """Write a body that hands all of the caller's parameters on, and all results back."""
    call = f"{callee}{type_arguments(caller)}({', '.join(p.name for p in caller.parameters)})"
    if caller.kind.is_function:
        return call
    results = ", ".join(result.name for result in caller.results)
    return f"{results} := {call};" if results else f"{call};"


def renamed(text: str, renames: Mapping[str, str]) -> str:
    """Return Dafny text with these words replaced, except in comments and strings."""
    return replaced(text, ((t.span, renames[t.text]) for t in scan(text)[0] if t.text in renames))
