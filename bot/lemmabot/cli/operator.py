"""Read the operator's settings from the environment, and name every one that is wrong.

No message repeats a value, since the value may be a secret in the wrong variable.
"""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

from pydantic import ValidationError

from lemmabot.cli.env_file import read_setting_file
from lemmabot.cli.variables import ENGINE_VARIABLES
from lemmabot.errors import LemmabotError
from lemmabot.service.settings import OperatorSettings

PREFIX = "LEMMABOT_"
KEY_FILE = "LEMMABOT_PRIVATE_KEY_FILE"

_FIELDS = {PREFIX + field.upper(): field for field in OperatorSettings.model_fields}


def read_operator_settings(environment: Mapping[str, str]) -> OperatorSettings:
    # Compose files and templates pass a setting that was left out as an empty string.
    given = {name: value.strip() for name, value in environment.items() if value.strip()}
    values = {field: given[name] for name, field in _FIELDS.items() if name in given}
    values.setdefault("data_dir", f"{given.get('XDG_DATA_HOME', '~/.local/share')}/lemmabot")
    problems = _misspellings(given)
    names = {field: name for name, field in _FIELDS.items()}
    if KEY_FILE in given:
        if "private_key" in values:
            problems.append(f"Set only one of LEMMABOT_PRIVATE_KEY and {KEY_FILE}.")
        names["private_key"] = KEY_FILE
        values["private_key"] = read_setting_file(Path(given[KEY_FILE]), KEY_FILE)
    elif "private_key" not in values:
        names["private_key"] += f" or {KEY_FILE}"
    try:
        settings = OperatorSettings.model_validate(values)
    except ValidationError as error:
        problems += [_explain(names[str(e["loc"][0])], e["type"], e["msg"]) for e in error.errors()]
    if problems:
        raise LemmabotError("\n  ".join(["The settings cannot be used:", *problems]))
    return settings


def _explain(name: str, problem: str, message: str) -> str:
    if problem == "missing":
        return f"{name} is not set. `lemmabot setup` registers the App and gives it."
    return f"{name} {message.removeprefix('Value error, ').removeprefix('Input ')}."


def _misspellings(given: Mapping[str, str]) -> list[str]:
    """Complain of each name that nearly matches a setting. Kubernetes' LEMMABOT_PORT passes."""
    known = [name.removeprefix(PREFIX) for name in (*_FIELDS, *ENGINE_VARIABLES, KEY_FILE)]
    strangers = {name.removeprefix(PREFIX) for name in given if name.startswith(PREFIX)} - {*known}
    return [
        f"{PREFIX}{stranger} is not a setting. Did you mean {PREFIX}{nearest}?"
        for stranger in sorted(strangers)
        for nearest in get_close_matches(stranger, known, n=1, cutoff=0.75)
    ]
