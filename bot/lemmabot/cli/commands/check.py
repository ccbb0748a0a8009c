"""`lemmabot check`."""

import asyncio
import secrets
from pathlib import Path
from typing import Annotated

import typer

from lemmabot import pipeline
from lemmabot.cli.options import AsJson, Base
from lemmabot.cli.output import exit_status, finish, print_text, progress
from lemmabot.cli.project import open_project, require_dafny
from lemmabot.cli.settings import in_github_actions
from lemmabot.report import Report
from lemmabot.report.actions import annotations, without_commands
from lemmabot.report.terminal import as_text


def check(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders. By default, this folder.")
    ] = None,
    base: Base = None,
    as_json: AsJson = False,
) -> None:
    """Is it proved? Verify, and show what happened to the guarantees. Uses no model."""
    with progress("Verifying"):
        report = asyncio.run(_check(paths or [], base))
    if as_json or not in_github_actions():
        finish(report, as_json=as_json)
    text = without_commands(as_text(report), secrets.token_hex(16))
    print_text("\n".join([text, *annotations(report)]))
    raise typer.Exit(exit_status(report))


async def _check(paths: list[Path], base: str | None) -> Report:
    project = await open_project(paths, base=base)
    require_dafny(project, paths)
    return Report(proofs=await pipeline.check_proofs(project.engine, project.scope))
