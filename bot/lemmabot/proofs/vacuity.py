"""Report new or changed contracts that are vacuous: under those, any claim verifies."""

import asyncio

from lemmabot.analysis.fingerprints import ComparableContract
from lemmabot.analysis.probes.runner import Prober
from lemmabot.analysis.probes.vacuity import vacuous_among
from lemmabot.dafny.project.program import Program
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.history import History


async def find_vacuous(prober: Prober, program: Program, history: History) -> list[Finding]:
    callables = (d for d in program.outline.declarations if d.kind.is_callable)
    changed = await asyncio.to_thread(lambda: list(filter(history.has_new_meaning, callables)))
    return [_finding(history.subjects[d]) for d in await vacuous_among(prober, program, changed)]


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
        "\n".join(clause.text for clause in subject.clauses("requires")),
    )
