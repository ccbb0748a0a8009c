"""Settings that are kept in files: the one that `--env-file` names, and the private key."""

import io
import os
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.errors import LemmabotError
from lemmabot.text import read_prose

EnvFile = Annotated[
    Path | None,
    typer.Option(help="Read settings from this file of NAME=value lines. The environment wins."),
]

_MAX_BYTES = 1024 * 1024


def load_env_file(path: Path | None) -> None:
    if path is None:
        return
    from dotenv.parser import parse_stream

    for line in parse_stream(io.StringIO(read_setting_file(path, "--env-file"))):
        if line.error or (line.key and line.value is None):
            text = line.original.string
            number = line.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise LemmabotError(
                f"{path}:{number} is not NAME=value. Put a value of several lines in double quotes."
            )
        if line.key and line.value and not os.environ.get(line.key):
            os.environ[line.key] = line.value


def read_setting_file(path: Path, setting: str) -> str:
    return read_prose(read_named_file(path, setting)).replace("\0", "")


def read_named_file(path: Path, setting: str) -> bytes:
    """Read a small file that a flag or a variable names. Errors name that `setting`."""
    try:
        with path.expanduser().open("rb") as file:
            return file.read(_MAX_BYTES)
    except OSError as error:
        raise LemmabotError(
            f"The file that {setting} names cannot be read: {error.strerror}. Check the path."
        ) from None
