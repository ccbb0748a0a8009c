"""Say which clauses Dafny adds to the members of a class marked `{:autocontracts}`."""

from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.resolver import name_offset
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.walk import walk

HIDDEN_FRAME = "modifies Repr, by autocontracts"


def hidden_invariant(program: Program, member: Symbol) -> Symbol | None:
    """Return the `Valid()` that `{:autocontracts}` puts into a member's contract."""
    table = analysis_of(program).symbols
    owner = table.owner(member)
    if owner is None or not table.has_autocontracts(owner):
        return None
    return next(iter(table.member(owner, "Valid")), None)


def has_hidden_frame(program: Program, method: Symbol) -> bool:
    """Return whether it gets `modifies Repr`, as all do but those that only assign to locals."""
    declaration = method.declaration
    if declaration.kind is not DeclarationKind.METHOD or not hidden_invariant(program, method):
        return False
    if declaration.modifiers & {"ghost", "static"} or declaration.clauses_named("modifies"):
        return False
    body = syntax_of(declaration).body
    local = analysis_of(program).names.resolution(declaration, method).locals
    if body is None or not declaration.results:
        return True
    return any(
        isinstance(node, statements.CallStatement)
        or (
            isinstance(node, statements.Assign)
            and not all(isinstance(t, nodes.Name) and name_offset(t) in local for t in node.targets)
        )
        for node in walk(body)
    )
