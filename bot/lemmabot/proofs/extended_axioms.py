"""Find the old axioms that a change extends to another definition.

An axiom about an abstract module's or a trait's `F` is taken as true of every `F` that refines or
overrides it. So a new or edited one can make the axiom false, though it reads as before.
"""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.analysis.bodiless import is_left_to_classes
from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.dependencies import is_definition
from lemmabot.analysis.history import History
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.trust import skips_its_proof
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
            message = f"Dafny now takes {some_of(names)} as true of this definition, unproved."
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
        d: {s.declaration for s in analysis_of(program).dependencies.under_contract(Symbol.of(d))}
        for program in programs
        for d in program.declarations
        if _is_axiom(d) and not (d in history.subjects and history.has_new_meaning(d))
    }


def _is_axiom(declaration: Declaration) -> bool:
    """Return whether it states something on trust, and no class has to prove it."""
    is_lemma = declaration.kind == "lemma"
    is_statement = is_lemma if declaration.body else not is_left_to_classes(declaration)
    return is_statement and bool(declaration.ensures) and skips_its_proof(declaration)
