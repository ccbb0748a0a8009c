"""Word the answers to commands. Every command gets one answer, also when nothing came of it."""

from collections.abc import Iterable, Mapping, Sequence

from lemmabot.acceptances import is_placeholder
from lemmabot.errors import did_you_mean
from lemmabot.findings import Acceptance, ClaimStatus, TargetStatus, Weight
from lemmabot.github.api.webhooks import Asking
from lemmabot.github.commands import SlashCommand, Verb
from lemmabot.github.jobs import StopReason
from lemmabot.github.model_stage import ModelResults
from lemmabot.report import escape
from lemmabot.resources import render
from lemmabot.results import ClaimsResult, ProofsResult, SynthesisResult
from lemmabot.text import counted

MAX_COMMANDS = 20
MAX_REASON_LENGTH = 300
_MAX_LISTED = 10

NEEDS_PERMISSION = "You need write permission on this repository for that. Nothing was started."
PERMISSION_UNKNOWN = (
    "GitHub would not say whether you have write permission, so nothing was started. "
    "Please ask again."
)
TOO_MANY = f"A comment can hold {MAX_COMMANDS} commands at most. Nothing was started: split it."
ENDINGS = {
    StopReason.MOVED: (
        "The pull request's head or base has changed since you asked, so that was not done. "
        "Look at what is new, then ask again."
    ),
    StopReason.CLOSED: "This pull request is closed, so there is nothing to do.",
    StopReason.FAILED: "That could not be finished. Ask again when this is settled:",
}


def without_running(command: SlashCommand) -> str | None:
    """The answer to a command that needs no run of the engine; None for one that does."""
    match command.verb:
        case Verb.HELP:
            return render("github/help.md").strip()
        case Verb.UNKNOWN:
            word = command.names[0][:40]
            known = (verb.value for verb in Verb if verb is not Verb.UNKNOWN)
            return (
                f"{escape.code(word)} is not a command.{did_you_mean(word, known)} "
                "`/lemmabot help` lists them."
            )
        case Verb.APPLY:
            return "`/lemmabot apply` moves the head, so give it in a comment of its own."
        case Verb.ACCEPT if not command.names or not command.text or is_placeholder(command.text):
            return "To accept, give the ID from the report and why: `/lemmabot accept ID reason`."
        case Verb.ACCEPT if len(command.names) > MAX_COMMANDS:
            return f"One command can accept {MAX_COMMANDS} IDs at most. Split it."
    return None


def acceptable_ids(proofs: ProofsResult, claims: ClaimsResult) -> dict[str, str]:
    """Return each ID that a person can accept, with the name that it is about."""
    findings = (*proofs.findings, *claims.findings)
    waiting = {f.id: f.name or f.file for f in findings if f.weight is Weight.NEEDS_ACCEPTING}
    return waiting | {c.id: c.name for c in claims.claims if c.status is ClaimStatus.DISPUTED}


def after_running(
    asking: Asking,
    proofs: ProofsResult,
    results: ModelResults,
    accepted: Mapping[str, Acceptance],
    report_url: str | None,
) -> tuple[list[str], list[Acceptance]]:
    """Return the answer to a comment whose job has run, and the acceptances that it grants."""
    said: list[str] = []
    granted: dict[str, Acceptance] = {}
    for command in asking.commands:
        answer = without_running(command)
        if answer is None and command.verb is Verb.ACCEPT:
            in_force = {**accepted, **granted}
            replies = [
                _to_accept(wanted, command.text, asking.by, proofs, results.claims, in_force)
                for wanted in command.names
            ]
            answer = " ".join(text for text, _ in replies)
            granted |= {given.id: given for _, given in replies if given}
        elif command.verb is Verb.SYNTHESIZE:
            answer = _to_synthesize(results.asked_synthesis, command.names, report_url)
        elif command.verb is Verb.STABILIZE:
            answer = _to_synthesize(results.stabilized, command.names, report_url)
        said.append(answer or _to_claimcheck(results.asked_claims, command.names, report_url))
    return said, list(granted.values())


def _to_accept(
    wanted: str,
    reason: str,
    by: str,
    proofs: ProofsResult,
    claims: ClaimsResult,
    accepted: Mapping[str, Acceptance],
) -> tuple[str, Acceptance | None]:
    shown, acceptable = escape.code(wanted[:40]), acceptable_ids(proofs, claims)
    if wanted in accepted:
        kept = "The reason stays. To change it, delete my answer to that comment, and accept again."
        return f"{shown} is already accepted, by {escape.code(accepted[wanted].by)}. {kept}", None
    if wanted in acceptable:
        reason = escape.clip(escape.single_line(reason), MAX_REASON_LENGTH)
        subject = escape.code(acceptable[wanted][:200])
        answer = f"Accepted {shown} ({subject}) while its meaning stays the same."
        return answer, Acceptance(wanted, by, reason)
    if any(f.id == wanted and f.weight is Weight.BLOCKS for f in proofs.findings):
        return f"{shown} cannot be accepted: only a fix clears a failed or missing proof.", None
    if any(f.id == wanted and f.weight is Weight.BLOCKS for f in claims.findings):
        return f"{shown} cannot be accepted: only a fix clears an error.", None
    if causes := (*proofs.breakdowns, *claims.breakdowns):
        return f"{shown} was not found, but the run was incomplete: {_first(causes)}", None
    advice = did_you_mean(wanted, acceptable) or " An ID changes with the meaning: see the report."
    return f"Nothing with the ID {shown} waits to be accepted.{advice}", None


def _to_synthesize(result: SynthesisResult, asked: Sequence[str], report_url: str | None) -> str:
    named = [op for op in result.operations if any(f".{op.name}".endswith(f".{n}") for n in asked)]
    operations = named or result.operations
    words = {
        TargetStatus.VERIFIED: "Verified",
        TargetStatus.SKELETON: "Only a skeleton",
        TargetStatus.PENDING: "Not written",
    }
    sentences = [
        f"{word}: {_listed(names)}."
        for status, word in words.items()
        if (names := [op.name for op in operations if op.status is status])
    ]
    unverified = (op for op in operations if op.status is not TargetStatus.VERIFIED)
    if causes := result.breakdowns or [op.note for op in unverified if op.note]:
        sentences.append(_first(causes))
    if not sentences:
        return "Nothing to do: no declaration in the changed files needs it."
    return " ".join(sentences) + _link(report_url)


def _to_claimcheck(result: ClaimsResult, asked: Sequence[str], report_url: str | None) -> str:
    unknown = [f.message for f in result.findings if f.name in asked and not f.file]
    sentences = [_first(unknown)] if unknown else []
    if statuses := [claim.status for claim in result.claims]:
        counts = (f"{statuses.count(s)} {s}" for s in ClaimStatus if s in statuses)
        sentences.append(f"{counted(len(statuses), 'claim')}: {', '.join(counts)}.")
    if result.breakdowns:
        sentences.append(_first(result.breakdowns))
    if not sentences:
        return (
            "Nothing to do: the changed files hold no claim. "
            "A comment that starts `Requirement:` above a lemma makes one."
        )
    return " ".join(sentences) + _link(report_url)


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(escape.code(name[:200]) for name in names[:_MAX_LISTED])
    return shown if len(names) <= _MAX_LISTED else f"{shown} and {len(names) - _MAX_LISTED} more"


def _first(causes: Iterable[str]) -> str:
    return escape.text(escape.clip(next(iter(causes)), 600))


def _link(report_url: str | None) -> str:
    return f" See the [report]({report_url})." if report_url else ""
