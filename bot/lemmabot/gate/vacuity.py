"""Tell when a contract is met by every body, so that proving one says nothing."""

from lemmabot.analysis.names import inherited
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.gate.answer import Answer
from lemmabot.gate.file_diff import counterpart
from lemmabot.gate.splice import splice
from lemmabot.gate.verify import Limits, verify


async def is_vacuous(verifier: Verifier, program: Program, target: Declaration) -> bool:
    """Is `false` provable on entry, so that any body would pass? Not so for `ensures false`."""
    contracts = [target, *inherited(program, target)]
    if any(clause.expression == "false" for own in contracts for clause in own.ensures):
        return False
    lines = (await verifier.dialect(program)).unfinished_body(target)
    probe = program.with_source(splice(program, target, Answer("\n".join(["{", *lines, "}"]))))
    copy = counterpart(target, probe.files[target.file]) or target
    run = await verify(verifier, probe, [copy, *contracts[1:]], Limits(CANDIDATE_RESOURCES))
    return copy.qualified_name in run.rows and run.outcome(copy).holds
