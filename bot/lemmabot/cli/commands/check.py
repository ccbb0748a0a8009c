"""`lemmabot check`."""

import asyncio
from dataclasses import replace
from typing import Annotated

import typer

from lemmabot import pipeline
from lemmabot.cli.options import Accepted, AsJson, Base, Debt, Paths, Sarif, Settings, Verbose
from lemmabot.cli.output import finish
from lemmabot.cli.progress import progress
from lemmabot.cli.project import open_project
from lemmabot.errors import LemmabotError
from lemmabot.report import Report


def check(
    paths: Paths = None,
    base: Base = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Pass only if this is proved now, no weaker, and on nothing newly assumed. "
            "No debt or acceptance counts. May be repeated.",
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Verify every file whole, whatever changed.")
    ] = False,
    stability: Annotated[
        bool, typer.Option("--stability", help="Also verify changed proofs under other seeds.")
    ] = False,
    accepted: Accepted = None,
    settings: Settings = None,
    sarif: Sarif = None,
    debt: Debt = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Is it proved? Verify, and show what happened to the guarantees. Uses no model."""
    project = asyncio.run(
        open_project(paths or [], base=base, settings=settings, accepted=accepted)
    )
    if target and everything:
        raise LemmabotError("--target judges some declarations, and --all every one. Give one.")
    whole = everything or (sarif is not None and not target)
    project = project.switching_on(all=whole, stability=stability)
    if target:
        project = replace(project, scope=replace(project.scope, targets=(*target,)), acceptances=())
    with progress("Verifying"):
        proofs = asyncio.run(pipeline.check_proofs(project.engine, project.scope))
    report = replace(project.with_acceptances(Report(proofs)), lists_debt=debt, is_verbose=verbose)
    finish(report, as_json=as_json, sarif=sarif)
