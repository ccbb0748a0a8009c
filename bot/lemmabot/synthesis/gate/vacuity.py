"""Tell when a contract is met by every body, so that proving one says nothing."""

from lemmabot.dafny.declarations import Declaration
from lemmabot.dafny.names import inherited
from lemmabot.dafny.program import Program
from lemmabot.dafny.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.synthesis.gate.answer import Answer
from lemmabot.synthesis.gate.comparison import counterpart
from lemmabot.synthesis.gate.evidence import Limits, verify
from lemmabot.synthesis.gate.splicing import splice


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
