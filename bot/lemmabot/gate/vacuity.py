"""Ask whether one target's contract is met by every body, so that proving one says nothing."""

from lemmabot.analysis.probes.runner import Prober
from lemmabot.analysis.probes.vacuity import vacuous_among
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration


async def is_vacuous(
    verifier: Verifier, program: Program, target: Declaration, *, ask_all: bool = False
) -> bool:
    return bool(await vacuous_among(Prober(verifier), program, [target], ask_all=ask_all))
