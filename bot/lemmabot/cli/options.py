"""Flags that several commands share."""

from typing import Annotated

import typer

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
