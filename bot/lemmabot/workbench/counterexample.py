"""Look for an input on which a contract is false, and have Dafny prove that it is."""

from dataclasses import dataclass

from lemmabot.analysis.probes.counterexamples import find_counterexamples
from lemmabot.analysis.probes.runner import Prober
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind


@dataclass(frozen=True)
class Refutation:
    name: str
    inputs: dict[str, str] | None
    """A Dafny literal for each parameter, or nothing if none was found."""
    meaning: str


async def counterexample(verifier: Verifier, program: Program, target: Declaration) -> Refutation:
    name = target.qualified_name
    if target.kind is not DeclarationKind.LEMMA and not target.kind.is_function:
        advice = "State the doubtful step as a lemma, and ask about that."
        return Refutation(name, None, f"Only lemmas and functions are searched. {advice}")
    found = await find_counterexamples(Prober(verifier, verifier.cache), program, {target: ()})
    if target not in found:
        return Refutation(name, None, "None was found among small inputs. That proves nothing.")
    meaning = "Dafny proves that these meet the preconditions and break a postcondition."
    return Refutation(name, dict(found[target]), meaning)
