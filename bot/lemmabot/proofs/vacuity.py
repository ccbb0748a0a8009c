"""Report new or changed contracts that are vacuous: under those, any claim verifies."""

import asyncio

from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.history import History
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.spelling import has_autocontracts
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.findings import Finding, Kind, Weight
from lemmabot.iterables import by_key
from lemmabot.probes.runner import Prober
from lemmabot.probes.vacuity import Contradiction, probe_vacuity
from lemmabot.proofs.findings import about
from lemmabot.proofs.verification import CheckedChange


async def find_vacuous(prober: Prober, change: CheckedChange) -> list[Finding]:
    """Probe each callable that may assume something new on entry."""
    programs, history = change.programs, change.history

    def changed() -> dict[Program, list[Declaration]]:
        callables = (d for d in programs if d.kind.is_callable)
        return by_key((programs[d], d) for d in callables if _has_new_entry(d, history))

    batches = (await asyncio.to_thread(changed)).items()
    answers = await asyncio.gather(*(probe_vacuity(prober, *batch) for batch in batches))
    return [
        _finding(history.subjects[declaration], found)
        for answer in answers
        for declaration, found in answer.items()
        if found.is_found is not Decision.NO
    ]


def _has_new_entry(declaration: Declaration, history: History) -> bool:
    """Return whether it is edited, or what it may assume on entry means something else."""
    if not history.has_new_meaning(declaration):
        return False
    now = history.subjects[declaration]
    if history.is_edited(declaration) or now.lineage[1:] or has_autocontracts(declaration):
        return True
    before = history.earlier[declaration]
    return before.form != now.form or _beneath_entry(before) != _beneath_entry(now)


def _beneath_entry(subject: ComparableContract) -> list[str]:
    """Hash the definitions under a contract, but for functions that only `ensures` names."""
    graph, own = subject.analysis.dependencies, subject.declaration
    promises = [clause.span for clause in own.ensures]
    rest = (t for t in own.header_tokens if not any(span.covers(t.start) for span in promises))
    named = {each for t in rest for each in graph.named_in(subject.symbol, t.span)}
    return sorted(
        subject.prints.value(each)
        for each in graph.edges(subject.symbol, Edge.CONTRACT)
        if each in named or not each.declaration.kind.is_function
    )


def _finding(subject: ComparableContract, found: Contradiction) -> Finding:
    declaration = subject.declaration
    if found.is_found is Decision.YES:
        kind, weight = Kind.VACUOUS, Weight.BLOCKS
        message = (
            "Dafny proves its preconditions contradictory, so it guarantees nothing. Correct them."
            " If it is never to be called, make `ensures false` its only postcondition."
        )
    else:
        kind, weight = Kind.UNDECIDED, Weight.NOTE
        message = f"It is not known whether its preconditions can be met: {found.why_unknown}"
    meaning = (declaration.qualified_name, subject.meaning)
    evidence = "\n".join(clause.text for clause in subject.clauses("requires"))
    return about(declaration, kind, weight, message, meaning, evidence)
