"""`lemmabot upgrade`."""

import asyncio
from typing import Annotated

import typer

from lemmabot.cli.edits import finish_with_edits
from lemmabot.cli.interrupt import status_after, stopping_at_ctrl_c
from lemmabot.cli.options import AsJson, NoModel, Paths, Settings, Write
from lemmabot.cli.progress import progress
from lemmabot.cli.project import open_project
from lemmabot.errors import LemmabotError
from lemmabot.report import Report
from lemmabot.upgrades import Cure, rehearse


def upgrade(
    paths: Paths = None,
    to: Annotated[str, typer.Option(metavar="DAFNY", help="An installed version, or a path.")] = "",
    solver: Annotated[str, typer.Option(metavar="Z3", help="The path of the new solver.")] = "",
    write: Write = False,
    no_repair: Annotated[bool, typer.Option("--no-repair", help="Only list what changes.")] = False,
    no_model: NoModel = False,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Rehearse a new Dafny or solver, and mend what breaks. Without --write, print a diff."""
    if not (to or solver):
        raise LemmabotError("Say what to try: --to with a Dafny, --solver with a Z3, or both.")
    project = asyncio.run(open_project(paths or [], use_model=not no_model, settings=settings))
    engine, scope = project.engine, project.frozen_scope()
    verifiers = (engine.verifier, engine.verifier.using(dafny=to, solver=solver))
    with progress("Reading the project") as show:
        cure = Cure(engine.config, engine.model, show)
        work = rehearse(scope, verifiers, cure, mend=not no_repair)
        compared, mended = asyncio.run(stopping_at_ctrl_c(work, cure.stop))
    report = Report(compared, mended, can_accept=False, is_verbose=True)
    finish_with_edits(
        report, scope.head, write=write, as_json=as_json, status=status_after(cure.stop)
    )
