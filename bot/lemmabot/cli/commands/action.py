"""`lemmabot action`: the GitHub Action's one step."""

import asyncio
import os
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

import typer

from lemmabot import pipeline
from lemmabot.cli.commands.install_dafny import install
from lemmabot.cli.output import COULD_NOT_RUN, exit_status, print_report, print_text, write_sarif
from lemmabot.cli.progress import progress
from lemmabot.cli.project import Project, find_root, open_project
from lemmabot.cli.runner import Occasion, append_to, read_occasion, set_output
from lemmabot.cli.variables import variable
from lemmabot.dafny.run.toolchain import PREFERRED_VERSION, choose
from lemmabot.errors import LemmabotError
from lemmabot.report import Report
from lemmabot.report.markdown import Page, report_comment
from lemmabot.report.patch import patch_of
from lemmabot.results import ProofsResult

_CONCLUSIONS = ("success", "failure", "could-not-run")


def action() -> None:
    """Judge the event of a GitHub Actions job. action.yml runs this."""
    try:
        occasion = asyncio.run(read_occasion(find_root([Path.cwd()])))
        project = _open(occasion)
        if variable("INPUT_INSTALL_DAFNY") == "true" and _install_missing(project):
            project = _open(occasion)
        with progress("Verifying") as show:
            report = asyncio.run(pipeline.review(project.engine, project.scope, show))
    except LemmabotError as error:
        _finish(Report(ProofsResult(breakdowns=(str(error),))), Page())
        raise typer.Exit(COULD_NOT_RUN) from None
    base = f" --base {shlex.quote(occasion.base)}" if occasion.base else ""
    report = replace(project.with_acceptances(report), command=f"lemmabot review{base}")
    files = report.synthesis.verified_files if report.synthesis else {}
    patch = patch_of(project.scope.head, files)
    site = f"{variable('GITHUB_SERVER_URL')}/{variable('GITHUB_REPOSITORY')}"
    blobs = f"{site}/blob/{variable('GITHUB_SHA')}" if variable("GITHUB_REPOSITORY") else ""
    raise typer.Exit(_finish(report, Page(occasion.head_sha, blobs, patch=patch)))


def _open(occasion: Occasion) -> Project:
    settings, accepted = (variable(f"INPUT_{name}") for name in ("SETTINGS", "ACCEPTED"))
    project = asyncio.run(
        open_project(
            [],
            base=occasion.base,
            use_model=True,
            settings=Path(settings) if settings else None,
            accepted=Path(accepted) if accepted else None,
        )
    )
    return replace(project, scope=replace(project.scope, whole_files=occasion.is_merge_queue))


def _install_missing(project: Project) -> bool:
    """Install each Dafny that the settings call for and the runner lacks. Return whether any."""
    config, verifier = project.engine.config, project.engine.verifier
    pins = {
        config.dafny.version,
        *(folder.version for folder in config.directory if folder.version),
    }
    missing = []
    for pin in sorted(pins, key=str):
        try:
            found = choose(asyncio.run(verifier.toolchains()), pin)
            is_missing = found.is_legacy and not (pin or variable("LEMMABOT_DAFNY"))
        except LemmabotError:
            is_missing = True
        missing += [pin or PREFERRED_VERSION] * is_missing
    for pin in missing:
        install(pin)
    return bool(missing)


def _finish(report: Report, page: Page) -> int:
    # A body that could not be written fails the proofs check already. Debt must not fail the job.
    status = exit_status(replace(report, synthesis=None))
    print_report(report, "save it, and `git apply` it")
    append_to("GITHUB_STEP_SUMMARY", report_comment(report, page))
    set_output("conclusion", _CONCLUSIONS[status])
    if sarif := variable("INPUT_SARIF"):
        write_sarif(report, Path(sarif))
    if page.patch:
        descriptor, name = tempfile.mkstemp(".patch", "lemmabot-", variable("RUNNER_TEMP") or None)
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(page.patch)
        set_output("patch", name)
        print_text(f"\nVerified text, for `git apply`:\n{page.patch}")
    return status
