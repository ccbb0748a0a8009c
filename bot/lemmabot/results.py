"""The requests and results of the proofs check, of synthesis and of the claims check."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import ConfigDict, with_config

from lemmabot.findings import Claim, Finding, Location, Operation, ProofChange, Usage


@dataclass(frozen=True)
class DeclarationCounts:
    """The declarations with a body in the affected files, by where their verdict came from."""

    verified: int = 0
    cached: int = 0
    untouched: int = 0
    """The change cannot break these, so they were not looked at. They may be failing."""


@dataclass(frozen=True)
class QueryCounts:
    """The queries that Dafny put to the solver, by who answered."""

    solved: int = 0
    """Z3 was asked."""
    reused: int = 0
    """The cache had the answer."""

    def __add__(self, other: "QueryCounts") -> "QueryCounts":
        return QueryCounts(self.solved + other.solved, self.reused + other.reused)


@dataclass(frozen=True)
class BrokenProof:
    """A declaration that verified on the base, and fails now."""

    file: str
    name: str
    is_false: bool


@dataclass(frozen=True)
class ProofsResult:
    findings: tuple[Finding, ...] = ()
    files: tuple[str, ...] = ()
    """The files that the change can affect."""
    proved: int = 0
    """Declarations for which Dafny gave positive evidence."""
    unchecked: Mapping[str, str] = field(default_factory=dict)
    """Files left out on purpose, each with the reason."""
    breakdowns: tuple[str, ...] = ()
    """Why something could not run: the cause and the next step."""
    toolchains: tuple[str, ...] = ()
    """The Dafny and solver versions that were used."""
    commands: tuple[str, ...] = ()
    """Plain Dafny commands that repeat the runs with a new failure, or else some that pass."""
    declarations: DeclarationCounts = field(default_factory=DeclarationCounts)
    queries: QueryCounts = field(default_factory=QueryCounts)
    warnings: tuple[Location, ...] = ()
    """Dafny's new warnings, where the project lets them pass."""
    upgrade: tuple[ProofChange, ...] = ()
    """Where two toolchains were compared, what changes. The worst is first."""

    @property
    def broken(self) -> tuple[BrokenProof, ...]:
        found = (
            BrokenProof(each.file, each.name, each.breakage.counterexample is not None)
            for each in self.findings
            if each.breakage
        )
        return tuple(dict.fromkeys(found))


@dataclass(frozen=True)
class SynthesisRequest:
    names: tuple[str, ...] = ()
    """Declarations asked for by name. Empty means every target in scope."""
    also: tuple[str, ...] = ()
    """Qualified names to deliver beside `names`, as an unasked run would: no retry, no advice."""
    advice: str = ""
    retry: bool = False
    """A person asked: try again even where an earlier run gave up."""
    attempt: str = ""
    """Identifies the asking, so that a new one gets fresh replies and a replayed one does not."""
    broken: tuple[BrokenProof, ...] = ()
    """Mended beside the unnamed targets, unless false. None of them ever gets a skeleton."""
    repair: bool = False
    """Mend every failing proof in scope, in the place of writing the missing bodies."""
    stabilize: bool = False
    """Make dear and brittle proofs cheaper, in the place of writing the missing bodies."""
    finish: bool = False
    """Mend every failing proof in scope, and write the missing bodies too."""

    @property
    def mends_all(self) -> bool:
        return (self.repair or self.finish) and not self.names


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True)
class SynthesisResult:
    operations: tuple[Operation, ...] = ()
    findings: tuple[Finding, ...] = ()
    verified_files: Mapping[str, bytes] = field(default_factory=dict)
    """Whole files with the verified bodies. These very bytes passed Dafny."""
    skeleton_files: Mapping[str, bytes] = field(default_factory=dict)
    """Whole files with the skeletons, on top of the verified bodies."""
    breakdowns: tuple[str, ...] = ()
    toolchains: tuple[str, ...] = ()

    @property
    def usage(self) -> Usage:
        return sum((operation.usage for operation in self.operations), Usage())


@dataclass(frozen=True)
class ClaimsRequest:
    names: tuple[str, ...] = ()
    """Declarations whose claims are asked for by name."""
    everything: bool = False
    """Check every claim in the scope's files, not only those whose meaning changed."""
    mapping: str = ""
    """The one mapping file to read, in place of those that the settings find."""
    dafny_file: str = ""
    """Where that mapping's names are looked up."""
    module: str = ""
    """Decides between declarations of one name."""


@dataclass(frozen=True)
class ClaimsResult:
    claims: tuple[Claim, ...] = ()
    findings: tuple[Finding, ...] = ()
    usage: Usage = field(default_factory=Usage)
    breakdowns: tuple[str, ...] = ()
    """An outage, a refusal, a spent budget or a broken Dafny. Never a dispute, never cached."""
    toolchains: tuple[str, ...] = ()
    withheld: str = ""
    """Why a model that is configured was not asked, and how to ask it."""
    unchanged: int = 0
    """The claims in the scope's files that mean what they did on the base, and were not checked."""
