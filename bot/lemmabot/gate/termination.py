"""Find recursion that Dafny does not check, by which a declaration could prove itself.

Dafny refuses a cycle of calls that might not end, except where the person told it not to look:
under `decreases *`, and through a trait that is implemented in another module.
"""

from collections.abc import Iterator

from lemmabot.analysis.assumptions import EscapeKind, escapes_of
from lemmabot.analysis.names import inherited
from lemmabot.analysis.trust import reliance
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind


def unchecked_cycles(program: Program, declaration: Declaration) -> Iterator[str]:
    """A phrase for each way in which the declaration may call itself without end."""
    reached = reliance(program, [declaration]).declarations
    contracts = (declaration, *inherited(program, declaration))
    if declaration in reached and any(map(_may_run_for_ever, contracts)):
        yield "under `decreases *`"
    for member in reached:
        overrides = _overrides_elsewhere(program, member)
        if declaration in reliance(program, overrides, inclusive=True).declarations:
            yield f"through {member.qualified_name}, whose trait is in another module"


def _may_run_for_ever(declaration: Declaration) -> bool:
    return any(
        escape.kind is EscapeKind.NONTERMINATION and declaration.header.covers(escape.span.start)
        for escape in escapes_of(declaration)
    )


def _overrides_elsewhere(program: Program, member: Declaration) -> list[Declaration]:
    if not (member.kind.is_callable and member.parent):
        return []
    if member.parent.kind is not DeclarationKind.TRAIT:
        return []
    return [
        other
        for other in program.declarations
        if other.name == member.name and other.parent and other.parent.kind.is_type
        if other.parent.bases and other.module != member.module
    ]
