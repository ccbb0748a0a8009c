"""Edit a copy of a program in order to put a question to Dafny. No such copy is ever delivered."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, Parameter
from lemmabot.dafny.source.file import Span, replaced
from lemmabot.iterables import by_key


@dataclass(frozen=True)
class Edit:
    file: str
    span: Span
    text: str = ""


def edited(program: Program, edits: Iterable[Edit]) -> Program:
    """Return the program with the edits made. Insertions at one place keep their order."""
    for path, changes in by_key((edit.file, (edit.span, edit.text)) for edit in edits).items():
        source = program.files[path]
        # A lone CR that met the LF of an insertion would join two lines.
        text = re.sub(r"\r(?!\n)", "\n", source.text)
        program = program.with_source(source.with_text(replaced(text, changes)))
    return program


def add_after(declaration: Declaration, text: str) -> Edit:
    end = declaration.span.end
    return Edit(declaration.file, Span(end, end), f"\n{text}\n")


def sibling_name(declaration: Declaration, name: str) -> str:
    """The qualified name of a declaration that was added after this one."""
    return f"{declaration.parent.qualified_name}.{name}" if declaration.parent else name


def hide_function(function: Declaration) -> Iterator[Edit]:
    """Leave only its signature and frame, so that it could be any function."""
    file = function.file
    yield from (Edit(file, clause.span) for clause in function.clauses if clause.keyword != "reads")
    yield from (Edit(file, a.span) for a in function.attributes if a.name.lower() == "fuel")
    if function.body:
        yield Edit(file, Span(function.body.start, function.span.end))


def spell_parameters(parameters: Sequence[Parameter], *, ghosts: bool = True) -> str:
    """Write a list of parameters. `ghosts` is false where the word `ghost` is not allowed."""
    return ", ".join(
        f"{'ghost ' if p.ghost and ghosts else ''}{p.name}: {p.type}" for p in parameters
    )


def type_arguments(declaration: Declaration) -> str:
    """Write its type parameters as arguments: `<+K(==), V>` becomes `<K, V>`."""
    return re.sub(r"\([^)]*\)|[-+*!]", "", declaration.type_parameters)
