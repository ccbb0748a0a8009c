"""Find the old axioms that a change extends to another definition.

An axiom or an `assume` about an abstract module's or a trait's `F` is taken as true of every `F`
that refines or overrides it. So a new or edited one can make it false, though it reads as before.
"""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.analysis.bodiless import is_left_to_classes
from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.dependencies import Edge, is_definition
from lemmabot.analysis.history import History
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.trust import skips_its_proof
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import Finding, Kind, Weight
from lemmabot.proofs.findings import about
from lemmabot.text import some_of


def extended_axioms(history: History) -> Iterator[tuple[Declaration, Finding]]:
    """Yield a finding for each new or edited definition that an old axiom speaks of."""
    definitions = (d for d in history.subjects if is_definition(d) and history.suspects is None)
    implementing = {d: found for d in definitions if (found := _implemented(history.subjects[d]))}
    changed = [d for d in implementing if _has_a_new_value(d, history)]
    axioms = _old_axioms(history) if changed else {}
    for declaration in changed:
        now = history.subjects[declaration]
        names = sorted(
            axiom.qualified_name
            for axiom, beneath in axioms.items()
            if beneath & implementing[declaration]
            # A refining module may give it a proof.
            if _is_axiom(now.analysis.symbols.seen_from(now.symbol.module, axiom).declaration)
        )
        if names:
            message = f"What is unproved in {some_of(names)} now counts as true of this definition."
            meaning = (declaration.qualified_name, names, now.prints.value(now.symbol))
            finding = about(declaration, Kind.ASSUMPTION, Weight.NEEDS_ACCEPTING, message, meaning)
            yield declaration, replace(finding, is_axiom=True, is_restated=True)


def _implemented(subject: ComparableContract) -> set[Declaration]:
    """Return the declarations that it refines or overrides."""
    overridden = subject.analysis.symbols.overridden(subject.symbol)
    return {*subject.lineage[:-1], *(symbol.declaration for symbol in overridden)}


def _has_a_new_value(declaration: Declaration, history: History) -> bool:
    before, now = history.earlier.get(declaration), history.subjects[declaration]
    return before is None or before.prints.value(before.symbol) != now.prints.value(now.symbol)


def _old_axioms(history: History) -> dict[Declaration, set[Declaration]]:
    """Return the axioms that read as they did, each with the definitions that it is stated in."""
    programs = dict.fromkeys(subject.program for subject in history.subjects.values())
    return {
        d: _stated_in(program, d)
        for program in programs
        for d in program.declarations
        if _is_axiom(d) and not (d in history.subjects and history.has_new_meaning(d))
    }


def _stated_in(program: Program, axiom: Declaration) -> set[Declaration]:
    """Return the definitions beneath its contract, and beneath a body that assumes something."""
    graph = analysis_of(program).dependencies
    used = (s for s in graph.edges(Symbol.of(axiom), Edge.PROOF) if is_definition(s.declaration))
    return {each.declaration for each in graph.closure(used, Edge.VALUE)} - {axiom}


def _is_axiom(declaration: Declaration) -> bool:
    """Return whether it states something on trust, and no class has to prove it."""
    is_stated = declaration.body or (declaration.ensures and not is_left_to_classes(declaration))
    return declaration.kind.is_callable and bool(is_stated) and skips_its_proof(declaration)
