"""What lemmabot reports: findings, the outcomes of synthesis, and claims.

All text here is plain and untrusted. Whoever shows it escapes it.
"""

from dataclasses import dataclass
from enum import StrEnum
from math import inf
from typing import Literal

from lemmabot.cache import content_key

ID_LENGTH = 10


def stable_id(*meaning: object) -> str:
    """An ID that a person can type. Hash what a thing means, never its line or its commit."""
    return content_key(*meaning)[:ID_LENGTH]


def is_id(word: str) -> bool:
    return len(word) == ID_LENGTH and set(word.lower()) <= set("0123456789abcdef")


class Kind(StrEnum):
    ERROR = "error"
    """Dafny refused the text or a proof; or a claim names no declaration."""
    UNDECIDED = "undecided"
    """The solver gave up, or there is no evidence that it looked."""
    UNFINISHED = "unfinished"
    """A missing body, a placeholder or a skeleton."""
    ASSUMPTION = "assumption"
    """Something is trusted instead of proved."""
    VACUOUS = "vacuous"
    """The preconditions are proved contradictory."""
    CONTRADICTION = "contradiction"
    """A body verifies only because something that it trusts is false."""
    WEAK_CONTRACT = "weak-contract"
    """A body that ignores its inputs meets the contract."""
    CONTRACT_CHANGE = "contract-change"
    REJECTED = "rejected"
    """The gate refused an answer."""
    PROOF_COST = "proof-cost"
    """A proof is expensive, has become much more so, or depends on the solver's seed."""
    COVERAGE = "coverage"
    """A requirement without a declaration, a lemma without a requirement, or a removed claim."""


class Weight(StrEnum):
    """What a finding does to its check, when it is new."""

    BLOCKS = "blocks"
    NEEDS_ACCEPTING = "needs-accepting"
    NOTE = "note"


@dataclass(frozen=True)
class Breakage:
    """Why a declaration that verified on the base fails now."""

    edits: tuple[str, ...]
    """The qualified names of the edited declarations that caused it."""
    is_certain: bool = True
    """False if those are only the candidates."""
    diff: str = ""
    counterexample: tuple[tuple[str, str], ...] | None = None
    """Parameters and literals that Dafny proved to meet the precondition and break the rest."""


@dataclass(frozen=True)
class Location:
    """A place that Dafny points to. Lines count from 1, and columns from 0, as Dafny's do."""

    file: str
    line: int
    column: int
    message: str


@dataclass(frozen=True)
class Finding:
    id: str
    kind: Kind
    weight: Weight
    name: str
    """The declaration's qualified name; empty when the finding is about a whole file."""
    file: str
    line: int
    message: str
    evidence: str = ""
    """Dafny text or verifier output, shown as code."""
    new: bool = True
    """False for debt: the base had it too."""
    breakage: Breakage | None = None
    column: int | None = None
    """Of Dafny's error; None if the finding is about a declaration or a file."""
    related: tuple[Location, ...] = ()
    """Dafny's related locations, such as the postcondition that failed."""
    good_news: bool = False
    """A gain, such as an axiom that is now proved or a stronger contract. Its weight is NOTE."""
    is_axiom: bool = False
    """An assumption that the source declares on purpose, as with `{:axiom}` or `{:extern}`."""
    is_restated: bool = False
    """An assumption that the base had in the same words, which now mean something else."""
    is_warning: bool = False
    """A warning of Dafny's that the project's options make an error."""
    removed: tuple[str, ...] = ()
    """The removed declarations that it is about. They have no line, so it stands at line 1."""

    @property
    def location(self) -> Location:
        """Its place and message, for listing it under another finding."""
        return Location(self.file, self.line, self.column or 0, self.message)


@dataclass(frozen=True)
class Proof:
    """How a proof ended under one toolchain, and the resource units that the solver spent on it."""

    outcome: Literal["proved", "failed", "undecided"]
    resources: int

    @property
    def cost(self) -> float:
        """What it takes to prove it: infinite if it was not proved."""
        return self.resources if self.outcome == "proved" else inf


@dataclass(frozen=True)
class ProofChange:
    """A proof that breaks, or becomes expensive, under a new Dafny or solver."""

    name: str
    file: str
    line: int
    before: Proof
    after: Proof


@dataclass(frozen=True)
class Acceptance:
    """A person's decision to let a dispute, an assumption or a contract change stand."""

    id: str
    by: str
    reason: str


@dataclass(frozen=True)
class Suggestion:
    """Text that replaces whole lines of the head's file, both ends included. Lines end in LF."""

    file: str
    first_line: int
    last_line: int
    text: str


@dataclass(frozen=True)
class Usage:
    """What was spent on models. Replies from the cache cost nothing and are not counted."""

    calls: int = 0
    tokens: int = 0
    cost_usd: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls, self.tokens + other.tokens, self.cost_usd + other.cost_usd
        )


class TargetStatus(StrEnum):
    VERIFIED = "verified"
    SKELETON = "skeleton"
    PENDING = "pending"
    """Nothing is delivered: not tried, waiting for another target, or a person's code kept."""


class Level(StrEnum):
    TACTIC = "L0"
    MODEL = "L1"
    STRONGER_MODEL = "L3"
    SKELETON = "L4"


@dataclass(frozen=True)
class Operation:
    """A target of synthesis, and what became of it."""

    id: str
    name: str
    file: str
    line: int
    status: TargetStatus
    level: Level | None = None
    iterations: int = 0
    usage: Usage = Usage()
    seconds: float = 0.0
    note: str = ""
    """Why it is not verified, or what a verified body rests on."""
    waits_for: tuple[str, ...] = ()
    unmet: tuple[str, ...] = ()
    """Postconditions that the best attempt could not prove."""
    errors: tuple[str, ...] = ()
    """The verifier's last errors."""
    suggestion: Suggestion | None = None
    """The verified body, when it stands without the other operations' bodies."""
    is_repair: bool = False
    """It has a person's body, whose proof is to be mended."""


class ClaimStatus(StrEnum):
    CONFIRMED = "confirmed"
    DISPUTED = "disputed"
    UNCHECKED = "unchecked"


class Mismatch(StrEnum):
    WEAKENED = "weakened"
    STRENGTHENED = "strengthened"
    DIVERGENT = "divergent"


class AtFault(StrEnum):
    """Which side of a disputed claim should change."""

    CONTRACT = "contract"
    TEXT = "text"
    UNKNOWN = "unknown"


class Basis(StrEnum):
    PROVED = "proved"
    MODEL = "model"


@dataclass(frozen=True)
class Claim:
    """An English requirement, the declaration that is said to state it, and whether it does."""

    id: str
    name: str
    file: str
    line: int
    requirement: str
    status: ClaimStatus
    kind: Mismatch | None = None
    basis: Basis | None = None
    explanation: str = ""
    """The difference, for a dispute; the reason, for an unchecked claim."""
    reading: str = ""
    """What the contract really says: pass 1's English, or else its own clauses."""
    evidence: str = ""
    """The Dafny text that shows a proved dispute."""
    notes: tuple[str, ...] = ()
    suggestion: Suggestion | None = None
    """A contract that does say the requirement, with its verified proof."""
    at_fault: AtFault | None = None
    corrected_requirement: str = ""
    """The sentence that the contract does state, where the text is at fault."""
