"""`lemmabot synthesize`."""

import asyncio
import secrets
from pathlib import Path
from typing import Annotated

import typer

from lemmabot import pipeline
from lemmabot.cli.edits import finish_with_edits
from lemmabot.cli.interrupt import status_after, stopping_at_ctrl_c
from lemmabot.cli.options import AsJson, NoModel, Settings, Write
from lemmabot.cli.progress import progress, show_line
from lemmabot.cli.project import open_project
from lemmabot.errors import LemmabotError
from lemmabot.report import Report
from lemmabot.results import SynthesisRequest


def synthesize(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Only this declaration; may be repeated. It may be an axiom, or a failing proof.",
        ),
    ] = None,
    write: Write = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="Mend every failing proof, and write no missing body.")
    ] = False,
    finish: Annotated[
        bool,
        typer.Option("--finish", help="Write the missing bodies and mend every failing proof."),
    ] = False,
    stabilize: Annotated[
        bool, typer.Option("--stabilize", help="Halve the cost of dear and brittle proofs instead.")
    ] = False,
    advice: Annotated[str, typer.Option(metavar="TEXT", help="A hint for the model.")] = "",
    retry: Annotated[
        bool, typer.Option("--retry", help="Ask the model afresh where an earlier run gave up.")
    ] = False,
    no_model: NoModel = False,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Write missing bodies against their contracts. Without --write, print a diff."""
    if finish and (repair or target):
        raise LemmabotError("--finish takes whole files. Leave out --repair and --target.")
    if stabilize and (repair or finish or advice or retry):
        raise LemmabotError("--stabilize takes no --repair, --finish, --advice or --retry.")
    project = asyncio.run(open_project(paths, use_model=not no_model, settings=settings))
    request = SynthesisRequest(
        names=tuple(target or ()),
        advice=advice,
        retry=retry or bool(advice),
        repair=repair,
        finish=finish,
        stabilize=stabilize,
        attempt=secrets.token_hex(8) if retry else "",
    )
    scope, stop = project.frozen_scope(), asyncio.Event()
    with progress("Reading the contracts") as show:
        work = pipeline.synthesize(
            project.engine, scope, request, show, on_end=show_line, stop=stop
        )
        result = asyncio.run(stopping_at_ctrl_c(work, stop))
    report = Report(synthesis=result, can_accept=False)
    finish_with_edits(report, scope.head, write=write, as_json=as_json, status=status_after(stop))
