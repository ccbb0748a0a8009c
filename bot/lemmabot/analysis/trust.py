"""Find all that a proof takes on trust, and tell the person's axioms from their unfinished work.

Dafny checks a declaration against the contracts of whatever it mentions, proved or not. So the
search follows every name, through bodies too, and errs towards finding too much.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lemmabot.analysis.assumptions import Escape, EscapeKind, escapes_of
from lemmabot.analysis.contracts import has_receiver
from lemmabot.analysis.symbols import Sighting, module_of, symbols
from lemmabot.analysis.unfinished import is_axiom, is_deliberately_bodiless
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import Token, TokenKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.parser import ParseError, parse_definition
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import walk

ONLY_MARKS = ("only", "verifyonly")
_UNCONSTRAINED_TYPES = ("int", "real", "bool", "char", "string")


@dataclass(frozen=True)
class Reliance:
    declarations: tuple[Declaration, ...]
    """All that is reached. A start is among them if it is recursive, or if that was asked for."""
    unproved: tuple[Declaration, ...]
    """Those whose text shows that they are not proved, whatever Dafny says."""
    assumptions: tuple[str, ...]


def reliance(program: Program, starts: Sequence[Declaration], inclusive: bool = False) -> Reliance:
    sightings = _reach(program, starts)
    if inclusive:
        sightings += [(start, module_of(start)) for start in starts]
    declarations = tuple(dict.fromkeys(declaration for declaration, _ in sightings))
    table = symbols(program)
    refined = {base for d in declarations if d.body for base in table.inherited(d)}
    refined.update(base for start in starts for base in table.inherited(start))
    unproved = [
        declaration
        for declaration, viewpoint in sightings
        if (declaration not in refined and _lacks_body(program, declaration, viewpoint))
        or any(map(_is_unfinished, escapes_around(declaration)))
    ]
    assumptions = [
        sentence
        for declaration in declarations
        if declaration not in refined and declaration not in unproved
        for sentence in _assumptions(declaration)
    ]
    return Reliance(declarations, tuple(dict.fromkeys(unproved)), tuple(dict.fromkeys(assumptions)))


def always_assumed(program: Program) -> list[Declaration]:
    """Dafny 2.3 gives the solver these declarations' promises even where nothing mentions them.

    They have no parameter to quantify over, so `function F(): int ensures false` proves anything.
    """

    def promises_something(declaration: Declaration) -> bool:
        if declaration.kind is DeclarationKind.CONST:
            return True
        result = declaration.results[0].type if declaration.results else ""
        is_constant = declaration.kind.is_function and not declaration.parameters
        return is_constant and (bool(declaration.ensures) or result not in _UNCONSTRAINED_TYPES)

    return [d for d in program.declarations if promises_something(d) and not has_receiver(d)]


def escapes_around(declaration: Declaration) -> list[Escape]:
    """Its own, and those of the modules and types that it stands in.

    `{:only}` on a declaration is left out, since the gate takes it off the copy that it verifies.
    """
    return [
        escape
        for owner in (declaration, *declaration.enclosing())
        for escape in escapes_of(owner)
        if escape.mark not in ONLY_MARKS or escape.span not in (a.span for a in owner.attributes)
    ]


def outward_tokens(declaration: Declaration) -> Sequence[Token]:
    """Its own tokens, with the names of its parameters and local variables blanked."""
    tokens = declaration.own_tokens
    if not declaration.kind.is_callable:
        return tokens
    try:
        definition = parse_definition(declaration)
    except ParseError:
        return tokens
    formals = Counter(formal.name for formal in (*declaration.parameters, *declaration.results))
    outward = free_variables(definition) - formals.keys()
    named = (node for node in walk(definition) if isinstance(node, nodes.Name | nodes.Variable))
    local = {node.start for node in named if node.name not in outward}
    for token, following in pairwise(tokens):
        if formals[token.text] and following.text == ":":
            formals[token.text] -= 1
            local.add(token.start)
    blank = Token(TokenKind.SYMBOL, "_", 0, 0)
    return [blank if token.start in local else token for token in tokens]


def _reach(program: Program, starts: Iterable[Declaration]) -> list[Sighting]:
    table = symbols(program)
    queue = [(start, module_of(start)) for start in starts]
    visited = set(queue)
    found: dict[Sighting, None] = {}
    for declaration, viewpoint in queue:
        inherited = [(base, viewpoint) for base in table.inherited(declaration)]
        mentioned = table.mentioned(declaration, viewpoint, outward_tokens(declaration))
        for sighting in (*inherited, *mentioned):
            found[sighting] = None
            if sighting not in visited:
                visited.add(sighting)
                queue.append(sighting)
    return list(found)


def _lacks_body(program: Program, declaration: Declaration, viewpoint: str) -> bool:
    if not declaration.kind.is_callable or declaration.body is not None:
        return False
    if not is_deliberately_bodiless(declaration):
        return True
    # What an abstract module leaves open is missing from a concrete module that refines it.
    module = program.get(viewpoint)
    around = (module, *module.enclosing()) if module else ()
    is_concrete = not any(outer.modifiers & {"abstract", "replaceable"} for outer in around)
    is_inherited = viewpoint != module_of(declaration)
    return is_inherited and is_concrete and _why_bodiless(declaration) is None


def _why_bodiless(declaration: Declaration) -> str | None:
    around = list(declaration.enclosing())
    if is_axiom(declaration):
        return "is an axiom"
    if any(
        outer.attribute("extern") for outer in (declaration, *around[:1]) if outer.kind != "module"
    ):
        return "is implemented outside Dafny"
    if around and around[0].kind is DeclarationKind.TRAIT:
        return "is left to the classes of a trait"
    if declaration.kind.is_function and not declaration.ensures:
        return "is uninterpreted"
    return None


def _is_unfinished(escape: Escape) -> bool:
    """An `assume` is the person's axiom only if it says so, and does not assume `false`."""
    if escape.kind is EscapeKind.ASSUME:
        packed = "".join(escape.text.split()).replace("(", "").replace(")", "")
        return not packed.startswith("assume{:axiom}") or packed.endswith("}false")
    if escape.kind is EscapeKind.EXPECT:
        return "".join(escape.text.split()).partition(",")[0] == "expectfalse"
    return escape.kind in (
        EscapeKind.UNCHECKED,
        EscapeKind.BODILESS_STATEMENT,
        EscapeKind.UNREADABLE,
    )


def _assumptions(declaration: Declaration) -> Iterator[str]:
    name = declaration.qualified_name
    is_bodiless = declaration.kind.is_callable and declaration.body is None
    if is_bodiless:
        yield f"{name} {_why_bodiless(declaration) or 'is left to a refining module'}."
    for escape in escapes_of(declaration):
        is_told = is_bodiless and escape.kind in (EscapeKind.AXIOM, EscapeKind.EXTERN)
        if not is_told and escape.mark not in ONLY_MARKS:
            yield f"In {name}, {escape.message}."
