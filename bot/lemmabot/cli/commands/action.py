"""`lemmabot action`: what action.yml runs."""

import asyncio
import os
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lemmabot import pipeline
from lemmabot.cli import action_cache
from lemmabot.cli.commands.install_dafny import install
from lemmabot.cli.head_lines import on_the_head
from lemmabot.cli.model_settings import has_key
from lemmabot.cli.output import COULD_NOT_RUN, exit_status, print_report, print_text, write_sarif
from lemmabot.cli.progress import progress
from lemmabot.cli.project import Project, find_root, open_project
from lemmabot.cli.runner import Occasion, append_to, default_branch, read_occasion, set_output
from lemmabot.cli.variables import variable
from lemmabot.config import load_config
from lemmabot.dafny.run.toolchain import choose
from lemmabot.dafny.version import PREFERRED_VERSION
from lemmabot.errors import LemmabotError
from lemmabot.report import Report
from lemmabot.report.markdown import Page, report_comment
from lemmabot.report.patch import patch_of
from lemmabot.results import ProofsResult

_CONCLUSIONS = ("success", "failure", "could-not-run")


def action(find_cache: Annotated[bool, typer.Option("--find-cache", hidden=True)] = False) -> None:
    """Judge the event of a GitHub Actions job. action.yml runs this."""
    if find_cache:
        _find_cache()
        return
    try:
        occasion = asyncio.run(read_occasion(find_root([Path.cwd()])))
        with _cache_folder(saves=occasion.is_default_branch) as cache:
            project = _open(occasion, cache)
            if variable("INPUT_INSTALL_DAFNY") == "true" and _install_missing(project):
                project = _open(occasion, cache)
            report = _review(project, occasion)
        annotated = asyncio.run(on_the_head(report, project.scope.head, occasion.head_sha))
    except LemmabotError as error:
        report = Report(ProofsResult(breakdowns=(str(error),)))
        _finish(report, report, Page())
        raise typer.Exit(COULD_NOT_RUN) from None
    files = report.synthesis.verified_files if report.synthesis else {}
    patch = patch_of(project.scope.head, files)
    site = f"{variable('GITHUB_SERVER_URL')}/{variable('GITHUB_REPOSITORY')}"
    blobs = f"{site}/blob/{variable('GITHUB_SHA')}" if variable("GITHUB_REPOSITORY") else ""
    raise typer.Exit(_finish(report, annotated, Page(occasion.head_sha, blobs, patch=patch)))


def _find_cache() -> None:
    """Name the entry that the next step restores. Without one, the run is only slower."""
    names = ("GITHUB_API_URL", "GITHUB_REPOSITORY", "JOB_TOKEN")
    api_url, repository, token = map(variable, names)
    try:
        set_output("key", action_cache.trusted_key(api_url, repository, token, default_branch()))
    except LemmabotError as error:
        print_text(str(error))


@contextmanager
def _cache_folder(*, saves: bool) -> Iterator[Path]:
    """Yield a new folder, which holds nothing but what the default branch saved."""
    archive = variable("CACHE_ARCHIVE")
    with tempfile.TemporaryDirectory(dir=variable("RUNNER_TEMP") or None) as name:
        if archive:
            action_cache.unpack(Path(archive), variable("CACHE_KEY"), Path(name))
        yield Path(name)
        if archive and saves:
            with suppress(OSError):  # a full disk must not cost the verdict
                set_output("cache-key", action_cache.pack(Path(name), Path(archive)))


def _open(occasion: Occasion, cache: Path) -> Project:
    settings, accepted = (variable(f"INPUT_{name}") for name in ("SETTINGS", "ACCEPTED"))
    project = asyncio.run(
        open_project(
            [],
            base=occasion.base,
            use_model=occasion.is_pull_request and (occasion.has_secrets or has_key()),
            settings=Path(settings) if settings else None,
            accepted=Path(accepted) if accepted else None,
            trusted_cache=cache,
            needs_dafny=False,
        )
    )
    project = project.switching_on(all=bool(variable("INPUT_SARIF")))
    return replace(project, scope=replace(project.scope, whole_files=occasion.is_merge_queue))


def _review(project: Project, occasion: Occasion) -> Report:
    """Run the review. Only a pull request gets bodies and repairs, which someone can apply."""
    with progress("Verifying") as show:
        review = pipeline.review(
            project.engine, project.scope, show, may_synthesize=occasion.is_pull_request
        )
        report = project.with_acceptances(asyncio.run(review))
    base = ["--base", occasion.base] if occasion.base else []
    return replace(report, command=shlex.join(["lemmabot", "review", *base, *project.flags]))


def _install_missing(project: Project) -> bool:
    """Install each Dafny that the settings call for and the runner lacks. Return whether any.

    A change to a pin is verified under the base's version and under the head's.
    """
    configs, verifier = [project.config], project.engine.verifier
    with suppress(LemmabotError):  # the check reports settings that the change broke
        configs += [] if variable("INPUT_SETTINGS") else [load_config(project.scope.head)]
    pins = {config.dafny.version for config in configs}
    pins |= {folder.version for config in configs for folder in config.directory if folder.version}
    missing = []
    for pin in sorted(pins, key=str):
        try:
            found = choose(asyncio.run(verifier.toolchains()), pin)
            is_missing = found.is_legacy and not (pin or variable("LEMMABOT_DAFNY"))
        except LemmabotError:
            is_missing = True
        missing += [pin or PREFERRED_VERSION] * is_missing
    # The token of another GitHub must not be sent to github.com, where Dafny is released.
    token = variable("JOB_TOKEN") if variable("GITHUB_SERVER_URL") == "https://github.com" else ""
    for pin in missing:
        install(pin, github_token=token)
    return bool(missing)


def _finish(report: Report, annotated: Report, page: Page) -> int:
    # A body that could not be written fails the proofs check already. Debt must not fail the job.
    status = exit_status(replace(report, synthesis=None))
    print_report(report, "save it, and `git apply` it", annotated=annotated)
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
