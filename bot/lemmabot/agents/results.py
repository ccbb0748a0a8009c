"""The pipeline's results as an agent gets them: short, and with no way to accept a finding."""

from dataclasses import dataclass

from lemmabot.agents.feedback import ASK_YOUR_USER, open_findings
from lemmabot.errors import LemmabotError
from lemmabot.findings import ClaimStatus, Finding, Kind, Location, Operation, TargetStatus, Weight
from lemmabot.report.escape import clip
from lemmabot.report.patch import patch_of
from lemmabot.results import ClaimsResult, ProofsResult, SynthesisResult
from lemmabot.text import printable
from lemmabot.tree import Tree
from lemmabot.verdict import Conclusion, debt, judge_proofs
from lemmabot.workbench.lemmas import LemmaCall

_MOST_PROBLEMS, _LONGEST_TEXT = 20, 1200


@dataclass(frozen=True)
class Problem:
    kind: Kind
    name: str
    file: str
    line: int
    message: str
    evidence: str
    related: list[Location]
    counterexample: dict[str, str] | None

    @classmethod
    def of(cls, found: Finding) -> "Problem":
        values = found.breakage.counterexample if found.breakage else None
        return cls(
            found.kind,
            found.name,
            found.file,
            found.line,
            _short(found.message),
            _short(found.evidence),
            list(found.related),
            None if values is None else dict(values),
        )


@dataclass(frozen=True)
class Verdict:
    passed: bool
    summary: str
    problems: list[Problem]
    """The first twenty."""
    next_step: str
    notes: list[Problem]
    already_unproved: list[str]
    """What the base had not proved either. It does not count, and is still not proved."""
    could_not_run: list[str]

    @classmethod
    def of(cls, result: ProofsResult) -> "Verdict":
        verdict, wrong = judge_proofs(result), open_findings(result.findings)
        must_ask = any(finding.weight is Weight.NEEDS_ACCEPTING for finding in wrong)
        notes = [f for f in result.findings if f.new and f.weight is Weight.NOTE]
        old = (f.name or f.file for f in debt(result.findings) if f.weight is Weight.BLOCKS)
        return cls(
            verdict.conclusion is Conclusion.SUCCESS,
            verdict.title,
            [*map(Problem.of, wrong[:_MOST_PROBLEMS])],
            f"Some problems are assumptions or lost guarantees. {ASK_YOUR_USER}." * must_ask,
            [*map(Problem.of, notes[:_MOST_PROBLEMS])],
            list(dict.fromkeys(old)),
            [*map(_short, result.breakdowns)],
        )


@dataclass(frozen=True)
class Calls:
    calls: list[LemmaCall]


@dataclass(frozen=True)
class Proof:
    verified: bool
    diff: str
    note: str
    """Why there is no proof, or what the proof rests on."""
    errors: list[str]
    """Dafny's, on the best attempt."""
    next_step: str
    problems: list[Problem]

    @classmethod
    def of(cls, result: SynthesisResult, tree: Tree) -> "Proof":
        if result.breakdowns:
            raise LemmabotError(" ".join(result.breakdowns))
        found = result.operations
        return cls(
            bool(found) and all(each.status is TargetStatus.VERIFIED for each in found),
            patch_of(tree, result.verified_files),
            _short(" ".join(each.note for each in found)),
            [_short(error) for each in found for error in each.errors],
            _short(" ".join(filter(None, map(_next_step, found)))),
            [*map(Problem.of, result.findings[:_MOST_PROBLEMS])],
        )


@dataclass(frozen=True)
class Dispute:
    name: str
    file: str
    line: int
    requirement: str
    explanation: str
    evidence: str


@dataclass(frozen=True)
class Disputes:
    disputes: list[Dispute]
    notes: list[str]
    undisputed: int
    """No probe found fault with these claims. No model read them, so they are not confirmed."""
    problems: list[Problem]
    could_not_run: list[str]

    @classmethod
    def of(cls, result: ClaimsResult) -> "Disputes":
        disputed = [claim for claim in result.claims if claim.status is ClaimStatus.DISPUTED]
        notes = [_short(f"{claim.name}: {note}") for claim in result.claims for note in claim.notes]
        return cls(
            [
                Dispute(
                    c.name, c.file, c.line, *map(_short, (c.requirement, c.explanation, c.evidence))
                )
                for c in disputed[:_MOST_PROBLEMS]
            ],
            notes[:_MOST_PROBLEMS],
            len(result.claims) - len(disputed),
            [*map(Problem.of, result.findings[:_MOST_PROBLEMS])],
            [*map(_short, result.breakdowns)],
        )


def _next_step(target: Operation) -> str:
    if target.waits_for:
        return (
            f"A proof was found, but it rests on what is not proved: {', '.join(target.waits_for)}."
            " `verify` that to see why, and mend it. Or write a proof that does without it."
        )
    if target.errors:
        return (
            "Write the proof yourself. `verify` names the conjunct that fails: give that to "
            "`find_lemmas` as the `goal`, and try bodies with `verify`. If the contract may be "
            "false, ask for a `counterexample`."
        )
    return ""


def _short(text: str) -> str:
    return clip(printable(text), _LONGEST_TEXT)
