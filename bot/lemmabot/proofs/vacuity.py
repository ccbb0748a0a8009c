"""Report new or changed contracts that are vacuous: under those, any claim verifies."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping

from lemmabot.analysis.fingerprints import ComparableContract
from lemmabot.analysis.history import History
from lemmabot.analysis.probes.runner import Prober
from lemmabot.analysis.probes.vacuity import vacuous_among
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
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
    answers = await asyncio.gather(*(vacuous_among(prober, *batch) for batch in batches))
    return [_finding(history.subjects[d]) for answer in answers for d in answer]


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
