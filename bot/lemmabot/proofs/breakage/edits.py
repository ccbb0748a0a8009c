"""The edits within a proof's reach: which they are, how each reads, and how to undo it."""

from dataclasses import dataclass
from difflib import unified_diff

from lemmabot.analysis.dependencies import Edge, private_text
from lemmabot.analysis.history import History
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.excerpts import excerpt
from lemmabot.dafny.source.file import Span
from lemmabot.dafny.source.lexer import spelling

_LINES_SHOWN = 14


@dataclass(frozen=True)
class EditedDeclaration:
    before: Declaration
    now: Declaration | None
    """None if it was removed."""
    is_whole: bool = False
    """Its own proof counts too, and not only what others see of it."""

    @property
    def name(self) -> str:
        return (self.now or self.before).qualified_name

    def undone(self) -> Edit:
        assert self.now is not None
        old_text = self.before.source.slice(self._span(self.before))
        return Edit(self.now.file, self._span(self.now), old_text)

    def as_diff(self) -> str:
        old, new = (
            excerpt(side, self._span(side)).splitlines() if side else []
            for side in (self.before, self.now)
        )
        lines = list(unified_diff(old, new, n=1, lineterm=""))[3:]
        shown = ["…" if line.startswith("@@") else line for line in lines[:_LINES_SHOWN]]
        place = f"{self.now.file}:{self.now.line}" if self.now else "removed"
        return "\n".join([f"// {self.name}, {place}", *shown, *["…"] * bool(lines[_LINES_SHOWN:])])

    @property
    def is_seen(self) -> bool:
        old, new = (
            spelling(d.tokens_in(self._span(d))) if d else [] for d in (self.before, self.now)
        )
        return old != new

    def _span(self, declaration: Declaration) -> Span:
        has_members = declaration.kind.is_type and declaration.body is not None
        is_hidden = private_text(declaration) == declaration.body and declaration.body is not None
        is_header = has_members or (is_hidden and not self.is_whole)
        return declaration.header if is_header else declaration.span


def edits_in_reach(
    program: Program, failing: Declaration, history: History
) -> list[EditedDeclaration]:
    """Return the edited declarations that its proof can see, or could on the base."""
    before = history.earlier[failing]
    then = (history.later.get(each) for each in _seen_by(before.program, before.declaration))
    found = (
        EditedDeclaration(history.earlier[each].declaration, each, is_whole=each == failing)
        for each in dict.fromkeys([*_seen_by(program, failing), *filter(None, then)])
        if each in history.earlier and each.file in program.files and history.is_edited(each)
    )
    return [each for each in found if each.is_seen]


def edits_named_on(line: str, failing: Declaration, history: History) -> list[EditedDeclaration]:
    """Return the changed or removed declarations that a line which Dafny rejects used to name."""
    before = history.earlier[failing]
    words = set(line.replace("(", " ").replace(".", " ").replace(",", " ").split())
    removed = {each.declaration for each in history.removed}
    used = before.analysis.dependencies.edges(before.symbol, Edge.PROOF)
    found = (
        EditedDeclaration(old, history.later.get(old))
        for old in (symbol.declaration for symbol in used)
        if old in removed or old in history.later
        if not words.isdisjoint((old.name, *old.introduces))
    )
    return [each for each in found if each.is_seen]


def _seen_by(program: Program, declaration: Declaration) -> list[Declaration]:
    graph, symbol = analysis_of(program).dependencies, Symbol.of(declaration)
    reached = graph.closure(graph.edges(symbol, Edge.PROOF), Edge.INTERFACE)
    return [d for each in (symbol, *reached) for d in analysis_of(program).symbols.versions(each)]
