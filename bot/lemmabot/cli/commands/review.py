"""`lemmabot review`."""

import asyncio

from lemmabot import pipeline
from lemmabot.cli.edits import finish_with_edits
from lemmabot.cli.options import Accepted, AsJson, Base, NoModel, Sarif, Settings
from lemmabot.cli.output import write_sarif
from lemmabot.cli.progress import progress
from lemmabot.cli.project import open_project, require_dafny


def review(
    base: Base = None,
    accepted: Accepted = None,
    settings: Settings = None,
    sarif: Sarif = None,
    no_model: NoModel = False,
    as_json: AsJson = False,
) -> None:
    """Check, synthesize and claimcheck, as a pull request would get them. Writes nothing."""
    project = asyncio.run(
        open_project([], base=base, use_model=not no_model, settings=settings, accepted=accepted)
    )
    require_dafny(project, [])
    with progress("Verifying") as show:
        report = asyncio.run(pipeline.review(project.engine, project.scope, show))
    report = project.with_acceptances(report)
    write_sarif(report, sarif)
    finish_with_edits(report, project.scope.head, write=False, as_json=as_json)
