"""Show a declaration with the definitions and contracts that it rests on."""

from dataclasses import dataclass

from lemmabot.analysis.program import analysis_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.excerpts import comment_above, excerpt

ROOM = 30_000
"""Characters. Hosts cut a tool's result at about 25,000 tokens."""


@dataclass(frozen=True)
class Excerpt:
    name: str
    file: str
    line: int
    text: str


@dataclass(frozen=True)
class Shown:
    declaration: Excerpt
    rests_on: list[Excerpt]
    """Nearest first. A lemma or method is given without its body, as a proof sees it."""
    omitted: list[str]
    """The names of those for which there was no room."""


def show(program: Program, target: Declaration) -> Shown:
    own = _excerpt(target, excerpt(target) if target.kind.is_callable else contract_text(target))
    shown: list[Excerpt] = []
    omitted, room = [], ROOM - len(own.text)
    members = (d for d in program.declarations if d.parent == target)
    for each in dict.fromkeys([*members, *rests_on(program, target, through_body=True)]):
        found = _excerpt(each, as_seen_by_proofs(each))
        room -= len(found.text) + len(found.file) + len(found.name)
        if room > 0:
            shown.append(found)
        else:
            omitted.append(found.name)
    return Shown(own, shown, omitted)


def rests_on(program: Program, target: Declaration, *, through_body: bool) -> list[Declaration]:
    """Return what one must read in order to write the target's body, nearest first."""
    owner, analysis = target.owner, analysis_of(program)
    state = (DeclarationKind.FIELD, DeclarationKind.CONST)
    # A body may set any field of its class, whether the contract mentions it or not.
    fields = [d for d in program.declarations if owner and d.parent == owner and d.kind in state]
    called = analysis.mentions(target) if through_body else []
    found = [*analysis.inherited(target), *([owner] if owner else []), *fields, *called]
    for start in (target, *fields, *called):
        found += analysis.reach(start)
    imports = (d for d in program.declarations if d.kind is DeclarationKind.IMPORT)
    found += [d for d in imports if d.parent == target.module]
    return [d for d in dict.fromkeys(found) if d.kind is not DeclarationKind.MODULE and d != target]


def as_seen_by_proofs(declaration: Declaration) -> str:
    """Return a function whole, and anything else without its body."""
    return excerpt(declaration) if declaration.kind.is_function else contract_text(declaration)


def contract_text(declaration: Declaration) -> str:
    return excerpt(declaration, declaration.header)


def _excerpt(declaration: Declaration, text: str) -> Excerpt:
    name, file, line = declaration.qualified_name, declaration.file, declaration.line
    return Excerpt(name, file, line, comment_above(declaration) + text)
