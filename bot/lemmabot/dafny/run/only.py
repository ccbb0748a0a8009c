"""Make a copy of a program in which Dafny verifies little but chosen declarations. No line moves.

Other callables are marked `{:verify false}`, which works in every version, and an excerpt spares
their resolution. Such a copy is another program, so it serves searches, and never a verdict.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.spelling import refined_modules, refines
from lemmabot.dafny.run.excerpt import Excerpt, excerpt
from lemmabot.dafny.run.result import Note, Run, Severity, lies_in
from lemmabot.dafny.source.declarations import UNNAMED_CONSTRUCTOR, Declaration
from lemmabot.dafny.source.file import LINE_END, SourceFile, Span

_MARK = " {:verify false}"
_N = TypeVar("_N", bound=Note)


@dataclass(frozen=True)
class Narrowed:
    """A copy of a program in which Dafny verifies little but `only`."""

    original: Program
    only: Sequence[Declaration]
    program: Program
    marks: dict[str, list[int]]
    """By file, the offsets in the original at which a mark went in."""
    is_excerpt: bool

    def may_be_at_fault(self, run: Run) -> bool:
        """Return whether Dafny rejected text that the excerpt may have broken."""
        outside = (not any(lies_in(error, d) for d in self.only) for error in run.errors)
        return self.is_excerpt and any(outside)

    def restore(self, run: Run) -> Run:
        """Return the run of the copy as if it had been of the original."""
        diagnostics = tuple(
            replace(self._restore(found), related=tuple(map(self._restore, found.related)))
            for found in run.diagnostics
            if not (found.severity is Severity.WARNING and _MARK.strip() in found.message)
        )
        names = frozenset(declaration.qualified_name for declaration in self.only)
        return replace(run, diagnostics=diagnostics, only=names)

    def _restore(self, place: _N) -> _N:
        if place.file not in self.marks:
            return place
        line, column = self.original.files[place.file].line_span(place.line), place.column
        for offset in filter(line.covers, self.marks[place.file]):
            if column > offset - line.start:
                column = max(column - len(_MARK), offset - line.start)
        return replace(place, column=column)


def symbol_filter(only: Sequence[Declaration]) -> str:
    """Return a substring that all the names share."""
    names = [d.qualified_name.removesuffix(f".{UNNAMED_CONSTRUCTOR}") for d in only]
    return os.path.commonprefix(names).rstrip(".")  # noqa: RUF071 (they are no paths)


def narrow(program: Program, only: Sequence[Declaration], *, is_cut: bool = True) -> Narrowed:
    """Make the copy. Without `is_cut`, the other callables are marked and none is left out."""
    unseen = program.unseen_from(d.file for d in only) if is_cut and only else set()
    part = program.without(unseen) if unseen else program
    kept = _with_refined(part, only)
    cut = excerpt(part, kept) if is_cut else Excerpt()
    # A file that is merely included is not translated for its own sake.
    copy = part.verifying_only(d.file for d in only)
    sources, marks = dict(part.files), {}
    for path, found in part.outlines.items():
        # Blanking could take one half of an `#if` and leave the other.
        here = Excerpt() if "#if" in found.source.text else cut
        marks[path] = [
            d.keyword_span.end
            for d in found.declarations
            if d.kind.is_callable and d not in kept and d not in here.dropped
            if path in copy.inputs or d in here.emptied
        ]
        edits = [(Span(offset, offset), _MARK) for offset in marks[path]]
        edits += ((span, _spaces(found.source, span)) for span in _blanks(found.declarations, here))
        sources[path] = found.source.replace_all(edits) if edits else found.source
    copy = replace(copy, files=sources)
    return Narrowed(
        program, only, copy, marks, is_excerpt=bool(unseen or cut.dropped or cut.emptied)
    )


def _with_refined(program: Program, only: Sequence[Declaration]) -> set[Declaration]:
    """Add what the chosen declarations may refine, since a refinement inherits the mark."""
    chosen = {declaration.qualified_name for declaration in only}
    refining = {d.name for d in only if any(refines(outer) for outer in d.enclosing())}
    modules = refined_modules(program, [d for d in only if refines(d)])
    return {
        d
        for d in program.declarations
        if d.qualified_name in chosen or d.name in refining or not modules.isdisjoint(d.enclosing())
    }


def _blanks(declarations: Sequence[Declaration], cut: Excerpt) -> Iterator[Span]:
    for declaration in declarations:
        if declaration in cut.dropped:
            yield declaration.span
        elif declaration in cut.emptied and declaration.body and declaration.body_tokens:
            yield Span(declaration.body.start + 1, declaration.body.end - 1)


def _spaces(source: SourceFile, span: Span) -> str:
    """Return blanks after which the text goes on at the same line and column."""
    *lines, last = LINE_END.split(source.slice(span))
    return " \n" * len(lines) + " " * len(last)
