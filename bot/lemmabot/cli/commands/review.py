"""`lemmabot review`."""

import asyncio
from dataclasses import replace

from lemmabot import pipeline
from lemmabot.cli import options
from lemmabot.cli.edits import finish_with_edits
from lemmabot.cli.output import write_sarif
from lemmabot.cli.progress import progress
from lemmabot.cli.project import open_project


def review(
    base: options.Base = None,
    accepted: options.Accepted = None,
    settings: options.Settings = None,
    sarif: options.Sarif = None,
    no_model: options.NoModel = False,
    write: options.Write = False,
    debt: options.Debt = False,
    verbose: options.Verbose = False,
    as_json: options.AsJson = False,
) -> None:
    """Check, synthesize and claimcheck, as a pull request would get them."""
    project = asyncio.run(
        open_project([], base=base, use_model=not no_model, settings=settings, accepted=accepted)
    )
    project = project.switching_on(all=sarif is not None)
    scope = project.frozen_scope() if write else project.scope
    with progress("Verifying") as show:
        report = asyncio.run(pipeline.review(project.engine, scope, show))
    report = replace(project.with_acceptances(report), lists_debt=debt, is_verbose=verbose)
    write_sarif(report, sarif)
    finish_with_edits(report, scope.head, write=write, as_json=as_json)
