"""One claim on its way through the checks."""

from dataclasses import dataclass
from functools import cached_property

from lemmabot.analysis.contracts import Contract
from lemmabot.claims.blind import BlindContract, blind
from lemmabot.claims.requirements.comments import Example
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.findings import stable_id


@dataclass(frozen=True)
class ClaimToCheck:
    requirement: str
    contract: Contract
    earlier_requirement: str = ""
    """What the base required of this declaration, if the change rewords it."""
    is_sole_claim: bool = True
    """No other requirement names this declaration."""
    examples: tuple[Example, ...] = ()

    @property
    def declaration(self) -> Declaration:
        return self.contract.declaration

    @cached_property
    def blind(self) -> BlindContract:
        return blind(self.contract)

    @cached_property
    def id(self) -> str:
        """Lasts through renames, moves, layout, comments and proofs; lapses with the meaning."""
        examples = sorted("".join(example.text.split()) for example in self.examples)
        return stable_id(self.blind.claim_key(self.requirement), *examples)


def place_of(declaration: Declaration) -> tuple[str, str, int]:
    """Return the name, file and line by which a finding or a claim points to it."""
    return declaration.qualified_name, declaration.file, declaration.line
