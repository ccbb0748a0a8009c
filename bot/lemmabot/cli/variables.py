"""Read environment variables. One that is empty counts as unset."""

import os
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from lemmabot.errors import LemmabotError

ENGINE_VARIABLES = (
    "LEMMABOT_DAFNY",
    "LEMMABOT_DAFNY_DIR",
    "LEMMABOT_DAFNY_MEMORY_MB",
    "LEMMABOT_MODEL_PROVIDER",
    "LEMMABOT_PRICES",
    "LEMMABOT_SANDBOX",
    "LEMMABOT_SOLVER",
)
"""Those that say how to run Dafny, and where the model is and what it costs."""

_T = TypeVar("_T")


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def cache_folder() -> Path:
    default = Path(variable("XDG_CACHE_HOME") or "~/.cache") / "lemmabot"
    return Path(variable("LEMMABOT_CACHE_DIR") or default).expanduser()


def in_github_actions() -> bool:
    return variable("GITHUB_ACTIONS") == "true"


def parsed(name: str, reader: TypeAdapter[_T], default: _T) -> _T:
    if not (value := variable(name)):
        return default
    try:
        return (
            reader.validate_json(value) if value.startswith("{") else reader.validate_strings(value)
        )
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"[{key}]" for key in problem["loc"])
        raise LemmabotError(f"{name}{where}: {problem['msg']}. Correct it, or unset it.") from None
