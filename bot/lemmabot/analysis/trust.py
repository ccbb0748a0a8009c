"""Find all that a proof takes on trust, and tell the person's axioms from their unfinished work.

Dafny checks a declaration against the contracts of whatever it mentions, proved or not. So the
search follows every name, through bodies too, and errs towards finding too much.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lemmabot.analysis.assumptions import Escape, EscapeKind, escapes_of
from lemmabot.analysis.contracts import has_receiver
from lemmabot.analysis.dependencies import Edge, dependencies
from lemmabot.analysis.symbols import Symbol, module_of, symbols
from lemmabot.analysis.unfinished import is_axiom, is_deliberately_bodiless, is_left_to_classes
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind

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
    graph, table = dependencies(program), symbols(program)
    own = [Symbol.of(start) for start in starts]
    first = own if inclusive else [s for start in own for s in graph.edges(start, Edge.PROOF)]
    reached = {symbol: table.versions(symbol) for symbol in graph.closure(first, Edge.PROOF)}
    # A start inherits the abstract module's word on its contract, and any proof begun there.
    inherited = [base for start in starts for base in table.inherited(start)]
    declarations = [*(d for versions in reached.values() for d in reversed(versions)), *inherited]
    unproved = [d for d in declarations if any(map(_is_unfinished, escapes_around(d)))]
    unproved += (
        symbol.declaration
        for symbol, versions in reached.items()
        if _lacks_body(program, *symbol) and not any(version.body for version in versions)
    )
    given_a_body = {d for vs in reached.values() if any(v.body for v in vs) for d in vs}
    settled = {*unproved, *(d for d in (*given_a_body, *inherited) if d.body is None)}
    assumptions = (s for d in declarations if d not in settled for s in _assumptions(d))
    return Reliance(
        tuple(dict.fromkeys(declarations)),
        tuple(dict.fromkeys(unproved)),
        tuple(dict.fromkeys(assumptions)),
    )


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
    if is_left_to_classes(declaration):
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
