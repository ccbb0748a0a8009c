"""Ask whether one target's contract is met by every body, so that proving one says nothing."""

from lemmabot.analysis.probes.runner import Prober
from lemmabot.analysis.probes.vacuity import probe_vacuity
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.errors import LemmabotError


async def is_vacuous(
    verifier: Verifier, program: Program, target: Declaration, *, ask_all: bool = False
) -> bool:
    """Raises LemmabotError if that is unknown, since no body may then be called verified."""
    found = (await probe_vacuity(Prober(verifier), program, [target], ask_all=ask_all))[target]
    if found.is_found is Decision.UNKNOWN:
        raise LemmabotError(
            f"{target.qualified_name} could not be probed for a contradiction: {found.why_unknown}"
        )
    return found.is_found is Decision.YES
