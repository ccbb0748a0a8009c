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
    is_pull_request: bool = False
    is_merge_queue: bool = False
    is_default_branch: bool = False
    has_secrets: bool = True
    """False for the pull request of a fork or of Dependabot, which GitHub gives none."""


async def read_occasion(root: Path) -> Occasion:
    name, event, sha = variable("GITHUB_EVENT_NAME"), _event(), variable("GITHUB_SHA")
    try:
        match name:
            case "pull_request":
                return _pull_request(event["pull_request"])
            case "merge_group":
                # Against its parent, a proof broken further ahead in the queue would pass as debt.
                branch = event["merge_group"]["base_ref"].removeprefix("refs/heads/")
                return Occasion(f"origin/{branch}", sha, is_merge_queue=True)
            case "push":
                return await _push(root, event, sha)
    except (KeyError, TypeError, AttributeError):
        raise LemmabotError(
            f"The {name} event lacks a field that GitHub always sends. Check GITHUB_EVENT_PATH."
        ) from None
    raise LemmabotError(
        f"The Action cannot judge a {name} event. Run it on pull_request, merge_group and push."
    )


def default_branch() -> str:
    return str(_event().get("repository", {}).get("default_branch", "main"))


def append_to(name: str, text: str) -> None:
    """Add to the file that one of the runner's variables names."""
    if path := variable(name):
        with Path(path).open("a", encoding="utf-8", errors="replace") as file:
            file.write(text)


def set_output(name: str, value: str) -> None:
    """Set an output of the step. The value must have one line."""
    append_to("GITHUB_OUTPUT", f"{name}={value}\n")


def _event() -> dict[str, Any]:
    try:
        return dict(json.loads(Path(variable("GITHUB_EVENT_PATH")).read_bytes()))
    except (OSError, ValueError, TypeError):
        raise LemmabotError(
            "GITHUB_EVENT_PATH names no event, so this is not a GitHub Actions job. "
            "Elsewhere, run `lemmabot review --base REF`."
        ) from None


def _pull_request(pull: dict[str, Any]) -> Occasion:
    base, head = pull["base"], pull["head"]
    # The head has no repository once its fork is deleted.
    is_own = (head.get("repo") or {}).get("id") == base.get("repo", {}).get("id")
    has_secrets = is_own and variable("GITHUB_ACTOR") != "dependabot[bot]"
    return Occasion(
        f"origin/{base['ref']}", head["sha"], is_pull_request=True, has_secrets=has_secrets
    )


async def _push(root: Path, event: dict[str, Any], sha: str) -> Occasion:
    """Read a push. One off the default branch is judged whole, so a second cannot turn it green."""
    if event["ref"] != f"refs/heads/{default_branch()}":
        return Occasion(f"origin/{default_branch()}", sha)
    before: str = event["before"]
    is_gone = event.get("forced") and not await find_commit(root, before)
    base = None if is_gone or not before.strip("0") else before
    return Occasion(base, sha, is_default_branch=True)
