"""Find preconditions that Dafny proves contradictory: under those, any claim verifies."""

import asyncio
from collections.abc import Sequence

from lemmabot.analysis.fingerprints import ComparableContract, words
from lemmabot.analysis.probes.evaluate import has_witness
from lemmabot.analysis.probes.runner import PREFIX, Prober
from lemmabot.analysis.probes.text import without_proofs
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import add_after, edited, sibling_name, spell_parameters
from lemmabot.dafny.source.declarations import Clause, DeclarationKind
from lemmabot.dafny.syntax.parser import ParseError, parse_expression
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.history import History


def _may_be_vacuous(subject: ComparableContract) -> bool:
    declaration = subject.declaration
    # Such a lemma says that its preconditions are contradictory.
    refutes = declaration.kind is DeclarationKind.LEMMA and "false" in subject.form.ensures
    if refutes:
        return False
    if any("witness *" in words(d.own_tokens) for d in subject.beneath):
        return True  # a parameter's type may have no values
    try:
        conditions = [parse_expression(clause.tokens) for clause in _requires(subject)]
    except ParseError:
        return True
    return not has_witness(subject.lineage[0].parameters, conditions)


async def find_vacuous(prober: Prober, program: Program, history: History) -> list[Finding]:
    """Among the declarations whose contracts are new or changed."""
    changed = (
        history.subjects[declaration]
        for declaration in program.outline.declarations
        if declaration.kind.is_callable and history.has_new_meaning(declaration)
    )
    subjects = await asyncio.to_thread(lambda: list(filter(_may_be_vacuous, changed)))
    names = {subject: f"{PREFIX}Vacuous{at}" for at, subject in enumerate(subjects)}
    qualified = {subject: sibling_name(subject.declaration, names[subject]) for subject in subjects}

    def build(batch: Sequence[ComparableContract]) -> tuple[Program, list[str]]:
        probes = (add_after(s.declaration, _probe(s, names[s])) for s in batch)
        return edited(program, [*without_proofs(program), *probes]), [
            qualified[subject] for subject in batch
        ]

    proved = await prober.proved(subjects, build)
    return [_finding(subject) for subject in subjects if qualified[subject] in proved]


def _requires(subject: ComparableContract) -> list[Clause]:
    return [clause for declaration in subject.lineage for clause in declaration.requires]


def _probe(subject: ComparableContract, name: str) -> str:
    first = subject.lineage[0]
    modifiers = [word for word in ("static", "twostate") if word in first.modifiers]
    parameters = spell_parameters(first.parameters, ghosts=False)
    header = f"lemma {{:induction false}} {name}{first.type_parameters}({parameters})"
    clauses = [clause.text for clause in _requires(subject)]
    return "\n".join([" ".join([*modifiers, header]), *clauses, "ensures false", "{}"])


def _finding(subject: ComparableContract) -> Finding:
    declaration = subject.declaration
    return Finding(
        stable_id(Kind.VACUOUS, declaration.qualified_name, subject.meaning),
        Kind.VACUOUS,
        Weight.BLOCKS,
        declaration.qualified_name,
        declaration.file,
        declaration.line,
        "Dafny proves its preconditions contradictory, so it guarantees nothing. Correct them.",
        "\n".join(clause.text for clause in _requires(subject)),
    )
