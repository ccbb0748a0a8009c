"""Write the Dafny text of probes, and edit the scratch copy that they stand in."""

from collections.abc import Iterable, Iterator, Mapping

from lemmabot.analysis.contracts import Contract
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


def without_definitions(program: Program, functions: Iterable[Declaration]) -> Iterator[Edit]:
    """Hide what these functions compute and promise. Use it together with `without_proofs`."""
    opaque = kept_opaque(program)
    for function in functions:
        if function in opaque:  # hidden already, and a `reveal` of it must still resolve
            yield from (Edit(function.file, clause.span) for clause in function.ensures)
            continue
        yield from hide_function(function)
        if function.body and function.is_in_trait:  # or else every class would have to define it
            yield add_after(function, f"{{ {call_of(function, function.name)} }}")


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


def contract_copy(subject: Contract, name: str, dialect: Dialect, *, preconditions: bool) -> str:
    """Write the signature and clauses, inherited ones too, under another name and with no body."""
    first = subject.lineage[0]
    modifiers = [word for word in ("static", "twostate") if word in first.modifiers]
    parameters = spell_parameters(first.parameters, ghosts=not first.kind.is_function)
    signature = f"{name}{first.type_parameters}({parameters})"
    clauses = [
        clause.text
        for own in subject.lineage
        for clause in own.clauses
        if preconditions or clause.keyword != "requires"
    ]
    if first.kind.is_function:
        result = first.results[0] if first.results else None
        typed = (
            f"({result.name}: {result.type})" if result and result.name else result and result.type
        )
        keyword = "function" if "twostate" in modifiers else dialect.function_keyword(ghost=True)
        lines = [
            f"{keyword} {signature}: {typed}",
            *(renamed(c, {first.name: name}) for c in clauses),
        ]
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
