"""Report new or changed contracts that are vacuous: under those, any claim verifies."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping

from lemmabot.analysis.fingerprints import ComparableContract
from lemmabot.analysis.history import History
from lemmabot.analysis.probes.runner import Prober
from lemmabot.analysis.probes.vacuity import Contradiction, probe_vacuity
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.findings import Finding, Kind, Weight, stable_id


async def find_vacuous(
    prober: Prober, programs: Mapping[Declaration, Program], history: History
) -> list[Finding]:
    def changed() -> dict[Program, list[Declaration]]:
        found = defaultdict(list)
        for declaration, program in programs.items():
            if declaration.kind.is_callable and history.has_new_meaning(declaration):
                found[program].append(declaration)
        return found

    batches = (await asyncio.to_thread(changed)).items()
    answers = await asyncio.gather(*(probe_vacuity(prober, *batch) for batch in batches))
    return [
        _finding(history.subjects[declaration], found)
        for answer in answers
        for declaration, found in answer.items()
        if found.is_found is not Decision.NO
    ]


def _finding(subject: ComparableContract, found: Contradiction) -> Finding:
    declaration = subject.declaration
    if found.is_found is Decision.YES:
        kind, weight = Kind.VACUOUS, Weight.BLOCKS
        message = (
            "Dafny proves its preconditions contradictory, so it guarantees nothing. Correct them."
        )
    else:
        kind, weight = Kind.UNDECIDED, Weight.NOTE
        message = f"It is not known whether its preconditions can be met: {found.why_unknown}"
    return Finding(
        stable_id(kind, declaration.qualified_name, subject.meaning),
        kind,
        weight,
        declaration.qualified_name,
        declaration.file,
        declaration.line,
        message,
        "\n".join(clause.text for clause in subject.clauses("requires")),
    )
