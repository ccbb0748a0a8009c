"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[
    list[Path] | None, typer.Argument(help="Files or folders. By default, this folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
NoModel = Annotated[bool, typer.Option("--no-model", help="Call no model, even with a key set.")]
Base = Annotated[
    str | None,
    typer.Option(
        "--base",
        metavar="REF",
        help="Judge only what the work tree changed since it branched from REF.",
    ),
]
Accepted = Annotated[
    Path | None,
    typer.Option(
        "--accepted",
        metavar="FOLDER",
        help="Honour the acceptances that the change adds to this folder.",
    ),
]
Settings = Annotated[
    Path | None,
    typer.Option(
        "--settings", metavar="FILE", help="Use these settings in place of .github/lemmabot.toml."
    ),
]
Sarif = Annotated[
    Path | None,
    typer.Option(
        "--sarif", metavar="FILE", help="Also write the findings of all files to FILE, as SARIF."
    ),
]
Debt = Annotated[bool, typer.Option("--debt", help="List the problems that the base had too.")]
Verbose = Annotated[
    bool,
    typer.Option("--verbose", "-v", help="Show a green report in full, and the notes' evidence."),
]
Write = Annotated[bool, typer.Option("--write", help="Change the files in place.")]
