"""What a GitHub Actions runner says about the event, and the files that it reads back."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lemmabot.cli.variables import variable
from lemmabot.errors import LemmabotError
from lemmabot.git.local import find_commit


@dataclass(frozen=True)
class Occasion:
    base: str | None
    """None for the first push of a repository, where everything is new."""
    head_sha: str
    is_merge_queue: bool = False


async def read_occasion(root: Path) -> Occasion:
    name, event, sha = variable("GITHUB_EVENT_NAME"), _event(), variable("GITHUB_SHA")
    try:
        match name:
            case "pull_request":
                pull = event["pull_request"]
                return Occasion(f"origin/{pull['base']['ref']}", pull["head"]["sha"])
            case "merge_group":
                # Against its parent, a proof broken further ahead in the queue would pass as debt.
                branch = event["merge_group"]["base_ref"].removeprefix("refs/heads/")
                return Occasion(f"origin/{branch}", sha, is_merge_queue=True)
            case "push":
                return Occasion(await _before_push(root, event), sha)
    except (KeyError, TypeError, AttributeError):
        raise LemmabotError(
            f"The {name} event lacks a field that GitHub always sends. Check GITHUB_EVENT_PATH."
        ) from None
    raise LemmabotError(
        f"The Action cannot judge a {name} event. Run it on pull_request, merge_group and push."
    )


def append_to(name: str, text: str) -> None:
    """Add to the file that one of the runner's variables names."""
    if path := variable(name):
        with Path(path).open("a", encoding="utf-8", errors="replace") as file:
            file.write(text)


def set_output(name: str, value: str) -> None:
    """The value is one of lemmabot's own words or paths, and so has one line."""
    append_to("GITHUB_OUTPUT", f"{name}={value}\n")


def _event() -> dict[str, Any]:
    try:
        return dict(json.loads(Path(variable("GITHUB_EVENT_PATH")).read_bytes()))
    except (OSError, ValueError, TypeError):
        raise LemmabotError(
            "GITHUB_EVENT_PATH names no event, so this is not a GitHub Actions job. "
            "Elsewhere, run `lemmabot review --base REF`."
        ) from None


async def _before_push(root: Path, event: dict[str, Any]) -> str | None:
    """A push to another branch is judged whole, so that a second push cannot turn it green."""
    default = event["repository"]["default_branch"]
    if event["ref"] != f"refs/heads/{default}":
        return f"origin/{default}"
    before: str = event["before"]
    is_gone = event.get("forced") and not await find_commit(root, before)
    return None if is_gone or not before.strip("0") else before
