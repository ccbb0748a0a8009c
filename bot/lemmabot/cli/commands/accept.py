"""`lemmabot accept`."""

import asyncio
from dataclasses import replace
from typing import Annotated

import typer

from lemmabot import pipeline
from lemmabot.acceptances import DEFAULT_FOLDER, file_text, is_placeholder, new_file_name
from lemmabot.cli.options import Accepted, AsJson, NoModel, Settings
from lemmabot.cli.output import print_json, print_text, writing
from lemmabot.cli.progress import progress
from lemmabot.cli.project import Project, open_project
from lemmabot.config import CONFIG_PATH
from lemmabot.errors import LemmabotError, did_you_mean
from lemmabot.findings import Acceptance, Claim, ClaimStatus, Finding, Weight, is_id
from lemmabot.report import Report
from lemmabot.report.data import as_data
from lemmabot.report.escape import harmless, single_line
from lemmabot.results import ClaimsRequest


def accept(
    wanted: Annotated[
        list[str],
        typer.Argument(metavar="ID...", help="The IDs of findings or claims, from the report."),
    ],
    reason: Annotated[str, typer.Argument(help="Why they may stand, in quotes.")],
    base: Annotated[
        str, typer.Option("--base", metavar="REF", help="The branch that the change is for.")
    ],
    accepted: Accepted = None,
    settings: Settings = None,
    no_model: NoModel = False,
    as_json: AsJson = False,
) -> None:
    """Let changed guarantees, assumptions or disputed claims stand, by writing a file for each."""
    if not (reason := reason.strip()):
        raise LemmabotError("The reason is empty. Say why this may stand, for whoever reviews it.")
    if is_placeholder(reason):
        raise LemmabotError(f"{reason} is a placeholder. Say there, in quotes, why this may stand.")
    if is_id(reason):
        raise LemmabotError(
            "The reason is missing. After the IDs, say in quotes why they may stand."
        )
    ids = list(dict.fromkeys(" ".join(wanted).lower().replace(",", " ").split()))
    project = asyncio.run(
        open_project([], base=base, use_model=not no_model, settings=settings, accepted=accepted)
    )
    is_honoured = project.config.accepted is not None
    project = project.honouring(project.config.accepted or DEFAULT_FOLDER)
    with progress("Looking for it"):
        report, subjects = asyncio.run(_find(project, ids))
    earlier = {item.id: given for given, item in report.in_force}
    written = {s.id: _write(project, s, reason) for s in subjects if s.id not in earlier}
    if as_json:
        given = (*report.accepted, *(Acceptance(i, path, reason) for i, path in written.items()))
        print_json(as_data(replace(report, accepted=given)) | {"written": [*written.values()]})
        return
    for subject in subjects:
        what = single_line(f"{subject.id} ({subject.name or subject.file})")
        if path := written.get(subject.id):
            print_text(
                harmless(f"Accepted {what} while its meaning stays the same.\nCommit {path}")
            )
        else:
            kept = earlier[subject.id]
            print_text(harmless(f"{what} is already accepted, by {kept.by}."))
            if kept.reason != reason:
                old = single_line(kept.reason)
                print_text(f"Its reason stays “{old}”. To change it, edit `reason` in that file.")
    if not is_honoured:
        print_text(
            f"It counts with `--accepted {DEFAULT_FOLDER}`, or once {CONFIG_PATH} on the base "
            f'says `accepted = "{DEFAULT_FOLDER}"`.'
        )


async def _find(project: Project, ids: list[str]) -> tuple[Report, list[Finding | Claim]]:
    """Check the proofs, and the claims only if need be. Raises if any ID cannot be accepted."""
    proofs = await pipeline.check_proofs(project.engine, project.scope)
    report = project.with_acceptances(Report(proofs))
    if not _by_id(report).keys() >= set(ids):
        claims = await pipeline.check_claims(project.engine, project.scope, ClaimsRequest())
        report = replace(report, claims=claims)
    return report, [_acceptable(project, report, wanted) for wanted in ids or [""]]


def _acceptable(project: Project, report: Report, wanted: str) -> Finding | Claim:
    subjects = _by_id(report)
    if subject := subjects.get(wanted):
        if objection := _objection(subject):
            raise LemmabotError(f"{wanted} ({subject.name or subject.file}) {objection}")
        return subject
    if report.breakdowns:
        raise LemmabotError(f"{wanted} could not be looked for. {report.breakdowns[0]}")
    waiting = {s.id: s.name or s.file for s in subjects.values() if not _objection(s)}
    listed = ", ".join(f"{key} ({name})" for key, name in list(waiting.items())[:10])
    advice = did_you_mean(wanted, waiting) or (
        f" An ID changes with the meaning. These can be accepted: {listed}."
        if waiting
        else " Nothing in it waits to be accepted: check --base."
    )
    raise LemmabotError(f"The change against {project.base} has no ID {wanted}.{advice}")


def _by_id(report: Report) -> dict[str, Finding | Claim]:
    subjects: list[Finding | Claim] = [*report.findings, *report.all_claims]
    return {subject.id: subject for subject in subjects}


def _objection(subject: Finding | Claim) -> str:
    if isinstance(subject, Claim):
        # One that is unchecked here may be disputed in CI, which has a model's key.
        return "needs no accepting: it is confirmed." * (subject.status is ClaimStatus.CONFIRMED)
    if subject.weight is Weight.BLOCKS:
        return "cannot be accepted: only a fix clears an error, or a failed or missing proof."
    if subject.weight is Weight.NOTE or not subject.new:
        return "needs no accepting: it does not block."
    return ""


def _write(project: Project, subject: Finding | Claim, reason: str) -> str:
    assert project.config.accepted is not None
    path = new_file_name(project.scope, project.config.accepted, subject)
    file = project.scope.head.root / path
    with writing(path, "Check the folder and the disk."):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(file_text(subject, reason).encode())
    return path
