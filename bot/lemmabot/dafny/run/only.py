"""Verify some declarations alone, by marking the others `{:verify false}` in a scratch copy.

Dafny's own filters differ by version, take one name, and match parts of other names.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Note, Run, Severity
from lemmabot.dafny.source.declarations import Declaration

_MARK = " {:verify false}"
_N = TypeVar("_N", bound=Note)


def skip_others(program: Program, only: Sequence[Declaration]) -> Program:
    """No line moves."""
    marked = program
    for path, offsets in _insertions(program, only).items():
        source = program.files[path]
        cuts = zip([0, *offsets], [*offsets, len(source.text)], strict=True)
        marked = marked.with_source(source.with_text(_MARK.join(source.text[a:b] for a, b in cuts)))
    return marked


def restore_places(run: Run, program: Program, only: Sequence[Declaration]) -> Run:
    """The run of the marked copy, as if it had been of the program itself."""
    insertions = _insertions(program, only)

    def restore(place: _N) -> _N:
        if place.file not in insertions:
            return place
        line, column = program.files[place.file].line_span(place.line), place.column
        for offset in filter(line.covers, insertions[place.file]):
            if column > offset - line.start:
                column = max(column - len(_MARK), offset - line.start)
        return replace(place, column=column)

    diagnostics = tuple(
        replace(restore(found), related=tuple(map(restore, found.related)))
        for found in run.diagnostics
        if not (found.severity is Severity.WARNING and _MARK.strip() in found.message)
    )
    return replace(run, diagnostics=diagnostics, only=tuple(d.qualified_name for d in only))


def _insertions(program: Program, only: Sequence[Declaration]) -> dict[str, list[int]]:
    kept = {declaration.qualified_name for declaration in only}
    return {
        path: [
            declaration.keyword_span.end
            for declaration in program.outlines[path].declarations
            if declaration.kind.is_callable and declaration.qualified_name not in kept
        ]
        for path in program.inputs
    }
