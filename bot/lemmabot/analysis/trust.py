"""Find all that a proof takes on trust, and tell the person's axioms from their unfinished work.

Dafny checks a declaration against the contracts of whatever it mentions, proved or not. So the
search follows every name, through bodies too, and errs towards finding too much.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lemmabot.analysis.assumptions import NOT_A_PROOF, Escape, EscapeKind, escapes_of, may_be_empty
from lemmabot.analysis.bodiless import (
    Excuse,
    excuse_for_no_body,
    is_abstract,
    is_in_extern_type,
    is_left_to_classes,
    is_undefined_constant,
)
from lemmabot.analysis.contracts import has_receiver
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.emptiness import has_values, is_undefined
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol, module_of
from lemmabot.analysis.types import ValueType
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.backend import Backend
from lemmabot.dafny.run.result import ONLY_MARKS
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import scan

_TAKEN_ON_TRUST = (
    EscapeKind.AXIOM,
    EscapeKind.ASSUME,
    EscapeKind.UNCHECKED,
    EscapeKind.BODILESS_STATEMENT,
)
_NO_VALUE = "It has no definition, so it takes on trust that its type has a value"
_UNCONSTRAINED_TYPES = ("int", "real", "bool", "char", "string")


@dataclass(frozen=True)
class Reliance:
    declarations: tuple[Declaration, ...]
    """All that is reached. A start is among them if it is recursive, or if that was asked for."""
    unproved: tuple[Declaration, ...]
    """Those whose text shows that they are not proved, whatever Dafny says."""
    assumptions: tuple[str, ...]


def reliance(program: Program, starts: Sequence[Declaration], inclusive: bool = False) -> Reliance:
    """Return all that the proofs of `starts` can use. `inclusive` counts the starts too."""
    graph, table = analysis_of(program).dependencies, analysis_of(program).symbols
    own = [Symbol.of(start) for start in starts]
    first = own if inclusive else [s for start in own for s in graph.edges(start, Edge.PROOF)]
    reached = {symbol: table.versions(symbol) for symbol in graph.closure(first, Edge.PROOF)}
    # A start relies on what it refines: on that contract, and on any proof begun there.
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


def trusted_promises(
    program: Program, start: Declaration
) -> tuple[list[Declaration], list[Declaration]]:
    """Return the unproved declarations that a proof uses: directly, and through others."""
    analysis, own = analysis_of(program), Symbol.of(start)
    graph, table = analysis.dependencies, analysis.symbols
    named = graph.edges(own, Edge.PROOF)
    reached = [s for s in graph.closure(named, Edge.PROOF) if s != own]
    implemented = graph.merely_implemented(own)
    trusted = [
        s for s in reached if s not in implemented and _is_trusted(program, table.versions(s))
    ]
    return (
        [symbol.declaration for symbol in trusted if symbol in named],
        [symbol.declaration for symbol in trusted if symbol not in named],
    )


def _is_trusted(program: Program, versions: Sequence[Declaration]) -> bool:
    """Return whether Dafny assumes something of it unproved. `versions` are it and its bases."""
    if any(map(escapes_of, versions)):
        return True
    if any(version.body for version in versions):
        return False
    return any(v.ensures for v in versions) or bool(_trust_through_type(program, versions[0]))


def unmarked_trust(program: Program, declaration: Declaration) -> str:
    """Say what Dafny takes on trust from a declaration that has neither a body nor a mark.

    Empty if nothing, or if another module or a class is to prove it.
    """
    if is_abstract(declaration) or is_left_to_classes(declaration):
        return ""
    if declaration.kind is DeclarationKind.ITERATOR:
        return "An iterator without a body is taken to meet its contract"
    is_extern = is_in_extern_type(declaration)
    if is_extern and declaration.ensures:
        return "Its class is `{:extern}`, so its contract is trusted"
    is_undefined_value = (declaration.kind.is_function and not declaration.ensures) or (
        is_undefined_constant(declaration) and not has_receiver(declaration)
    )
    why = _trust_through_type(program, declaration) if is_undefined_value or is_extern else ""
    if not why and is_undefined_value and not _has_a_result(program, declaration):
        return _NO_VALUE
    return why


def _has_a_result(program: Program, declaration: Declaration) -> bool:
    """Return whether some value has the type of a function or constant, whatever it is called with.

    `function Any<T>(): T` has none, since `T` may be an empty type.
    """
    analysis, symbol = analysis_of(program), Symbol.of(declaration)
    types, signature = analysis.types, analysis.types.signature(symbol)
    inputs = [types.base(types.read(each.type, symbol)) for each in signature.parameters]
    generics = types.generics(symbol).values()
    nonempty = [each.name for each in generics if {"0", "00"} & set(each.characteristics)]

    def is_granted(base: ValueType) -> bool:
        return base in inputs or base.name in nonempty or is_undefined(base)

    wanted = (types.read(each.type, symbol) for each in (*signature.results, *signature.fields))
    return all(has_values(analysis, each, is_granted) for each in wanted)


def _trust_through_type(program: Program, declaration: Declaration) -> str:
    """Say what a callable or constant without a definition promises by its type; empty if nothing.

    `function Make(): Sorter` says that a Sorter exists, and so that its open lemmas hold.
    """
    words = [token.text for token in declaration.own_tokens]
    is_constant = is_undefined_constant(declaration)
    if not (is_constant or declaration.results) or declaration.body:
        return ""
    graph, table = analysis_of(program).dependencies, analysis_of(program).symbols
    written = {t.text for result in declaration.results for t in scan(result.type)[0]}
    named = graph.edges(Symbol.of(declaration), Edge.CONTRACT)
    starts = [s for s in named if s.name in (words if is_constant else written)]
    types = [s for s in graph.closure(starts, Edge.VALUE) if s.kind.is_type]
    is_constrained = "nat" in written or any(_is_constrained(s.declaration) for s in types)
    if is_constrained and is_in_extern_type(declaration):
        return "Its class is `{:extern}`, so the constraint of its type is trusted"
    if any(may_be_empty(symbol.declaration) for symbol in types):
        return _NO_VALUE
    traits = [symbol for symbol in types if symbol.kind is DeclarationKind.TRAIT]
    traits += [parent for trait in traits for parent in table.traits_of(trait)]
    for member in (m.declaration for trait in traits for m in table.members(trait)):
        if is_left_to_classes(member) and member.ensures and not member.body:
            name = member.qualified_name
            return f"It has no definition, so it takes on trust that some class proves {name}"
    return ""


def _is_constrained(declared: Declaration) -> bool:
    """Return whether a type has a constraint. The machine itself keeps a native type's range."""
    has_constraint = any(token.text == "|" for token in declared.own_tokens)
    is_subset = declared.kind in (DeclarationKind.TYPE, DeclarationKind.NEWTYPE) and has_constraint
    return is_subset and not declared.attribute("nativetype")


def always_assumed(program: Program, backend: Backend) -> list[Declaration]:
    """Return the declarations whose promises the solver gets even where nothing mentions them.

    They have no parameter to quantify over, so on Dafny 2.3 `function F(): int ensures false`
    proves anything.
    """
    if not backend.assumes_unused_promises:
        return []

    def promises_something(declaration: Declaration) -> bool:
        if declaration.kind is DeclarationKind.CONST:
            return True
        result = declaration.results[0].type if declaration.results else ""
        is_constant = declaration.kind.is_function and not declaration.parameters
        return is_constant and (bool(declaration.ensures) or result not in _UNCONSTRAINED_TYPES)

    return [d for d in program.declarations if promises_something(d) and not has_receiver(d)]


def escapes_around(declaration: Declaration) -> list[Escape]:
    """Return its own escapes, and those of the modules and types that it stands in.

    `{:only}` on a declaration is left out, since the gate takes it off the copy that it verifies.
    """
    return [
        escape
        for owner in declaration.with_enclosing()
        for escape in escapes_of(owner)
        if escape.mark not in ONLY_MARKS or escape.span not in (a.span for a in owner.attributes)
    ]


def skips_its_proof(declaration: Declaration) -> bool:
    """Return whether it is marked as an axiom, or assumes part of its proof. No extern does."""
    kinds = {escape.kind for escape in escapes_of(declaration)}
    return EscapeKind.EXTERN not in kinds and not kinds.isdisjoint(_TAKEN_ON_TRUST)


def switches_verification_off(declaration: Declaration) -> bool:
    """Return whether a mark on it, or around it, makes Dafny pass over its body."""
    owners = declaration.with_enclosing()
    marks = {escape.mark for owner in owners for escape in escapes_of(owner)}
    return not marks.isdisjoint(("verify", "ignore", "inline"))


def _lacks_body(program: Program, declaration: Declaration, viewpoint: str) -> bool:
    if not declaration.kind.is_callable or declaration.body is not None:
        return False
    if (excuse := excuse_for_no_body(declaration)) is None:
        return True
    # What an abstract module leaves open is missing from a concrete module that refines it.
    module = program.get(viewpoint)
    is_concrete = not (module and is_abstract(module))
    is_inherited = viewpoint != module_of(declaration)
    return is_inherited and is_concrete and excuse in (Excuse.ABSTRACT, Excuse.SYNTHESIZED)


def _is_unfinished(escape: Escape) -> bool:
    """Return whether it marks unfinished work, as a bare `assume` or any `assume false` does."""
    if escape.kind is EscapeKind.ASSUME:
        packed = "".join(escape.text.split()).replace("(", "").replace(")", "")
        return not packed.startswith("assume{:axiom}") or packed.endswith("}false")
    if escape.kind is EscapeKind.EXPECT:
        return "".join(escape.text.split()).partition(",")[0] == "expectfalse"
    return escape.kind in NOT_A_PROOF


def _assumptions(declaration: Declaration) -> Iterator[str]:
    name = declaration.qualified_name
    is_bodiless = declaration.kind.is_callable and declaration.body is None
    if is_bodiless:
        yield f"{name} {excuse_for_no_body(declaration) or Excuse.ABSTRACT}."
    for escape in escapes_of(declaration):
        is_told = is_bodiless and escape.kind in (EscapeKind.AXIOM, EscapeKind.EXTERN)
        if not is_told and escape.mark not in ONLY_MARKS:
            yield f"In {name}, {escape.message}."
