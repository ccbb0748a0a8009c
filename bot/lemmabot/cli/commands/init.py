"""`lemmabot init`."""

import asyncio
import json
import re
from collections.abc import Iterator, Mapping
from importlib.metadata import distribution
from pathlib import Path
from typing import Annotated

import tomlkit
import typer

from lemmabot.acceptances import DEFAULT_FOLDER
from lemmabot.agents.hosts import Host
from lemmabot.cli.agent_setup import set_up_agents
from lemmabot.cli.output import print_text
from lemmabot.cli.project import find_root
from lemmabot.config import CONFIG_PATH
from lemmabot.dafny.project.membership import projects_of
from lemmabot.dafny.project.survey import Found, command_line_options, pinned_version
from lemmabot.dafny.run.toolchain import PREFERRED_VERSION
from lemmabot.errors import LemmabotError
from lemmabot.git.local import default_branch, tree_at
from lemmabot.report.escape import harmless
from lemmabot.resources import render
from lemmabot.text import counted, some_of
from lemmabot.tree import SUBMODULE_LIST, Tree, is_dafny

WORKFLOW_PATH = ".github/workflows/lemmabot.yml"

_ACTION = re.compile(r"[\w.-]+/[\w.-]+@[\w./-]+")
_UNKNOWN_ACTION = "OWNER/lemmabot@COMMIT"


def init(
    action: Annotated[
        str | None,
        typer.Option(
            "--action",
            metavar="OWNER/REPO@REF",
            help="Where the workflow finds lemmabot. By default, where this copy came from.",
        ),
    ] = None,
    agent: Annotated[
        list[Host] | None,
        typer.Option(help="Instead, add the MCP server and the hooks to this coding agent."),
    ] = None,
) -> None:
    """Write this repository's settings and its workflow. Overwrites nothing."""
    root = find_root([Path.cwd()])
    if agent:
        set_up_agents(root if (root / ".git").exists() else Path.cwd(), agent)
        return
    if not (root / ".git").exists():
        raise LemmabotError(f"{root} is not a git repository. Run this in a clone of your project.")
    if action and not _ACTION.fullmatch(action):
        raise LemmabotError(f"--action {action} is not of the form OWNER/REPO@REF. Correct it.")
    tree = asyncio.run(tree_at(root))
    if not any(map(is_dafny, tree.paths)):
        raise LemmabotError(f"There is no .dfy file in {root}. Run this in a Dafny project.")
    pin, options = pinned_version(tree), command_line_options(tree)
    # A project file's own options must not be overridden by those of some script.
    stated = {name for project in projects_of(tree).readable for name in project.options}
    options = {name: found for name, found in options.items() if name not in stated}
    action, branch = action or _origin_of_this_copy(), asyncio.run(default_branch(root))
    workflow = render(
        "init/workflow.yml.j2",
        action=action,
        branch=json.dumps(branch),
        has_submodules=SUBMODULE_LIST in tree.paths,
    )
    files = {CONFIG_PATH: _settings(pin, options), WORKFLOW_PATH: workflow}
    lines = [*_findings(tree, pin, options), "", *(_write(root, *file) for file in files.items())]
    print_text(harmless("\n".join([*lines, "", *_next_steps(action)])))


def _settings(pin: Found | None, options: Mapping[str, Found]) -> str:
    dafny: dict[str, object] = {"version": pin.value if pin else PREFERRED_VERSION}
    if options:
        dafny["options"] = {name: found.value for name, found in sorted(options.items())}
    heading = (
        "# lemmabot reads these settings from the base branch, so a change cannot loosen them.\n"
    )
    return heading + tomlkit.dumps({"accepted": DEFAULT_FOLDER, "dafny": dafny})


def _findings(tree: Tree, pin: Found | None, options: Mapping[str, Found]) -> Iterator[str]:
    yield f"Found {counted(sum(map(is_dafny, tree.paths)), 'Dafny file')}."
    if pin:
        yield f"Dafny {pin.value} is pinned in {pin.file}."
    else:
        yield f"No Dafny 4 is pinned, so the settings name {PREFERRED_VERSION}."
    if projects := [project.path for project in projects_of(tree).readable]:
        yield f"Project files, which lemmabot reads as they are: {some_of(projects)}."
    for name, found in sorted(options.items()):
        yield f"{found.file} gives Dafny --{name}={str(found.value).lower()}."
    if SUBMODULE_LIST in tree.paths:
        yield "It has submodules. Options that only their scripts give Dafny need them checked out."


def _write(root: Path, path: str, text: str) -> str:
    try:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if (root / path).exists() or (root / path).is_symlink():
            return f"Left {path} as it is."
        (root / path).write_text(text, encoding="utf-8")
    except OSError as error:
        raise LemmabotError(
            f"{path} cannot be written: {error.strerror}. Check its folder's permissions."
        ) from None
    return f"Wrote {path}."


def _next_steps(action: str) -> list[str]:
    steps = [
        "Run `lemmabot install-dafny`, unless you have that Dafny.",
        f"Try it on your last commit: `lemmabot check --base HEAD~1 --settings {CONFIG_PATH}`.",
        "Commit both files, and merge them. The settings count from then on.",
        "When you trust it, make the check `lemmabot` required in the branch's rules.",
    ]
    if action == _UNKNOWN_ACTION:
        steps.insert(2, f"In {WORKFLOW_PATH}, replace {action} with your copy of lemmabot.")
    return ["Next:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]


def _origin_of_this_copy() -> str:
    """Return the repository and commit that pip installed from, if that was on GitHub."""
    origin = json.loads(distribution("lemmabot").read_text("direct_url.json") or "{}")
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?$", origin.get("url", ""))
    commit = origin.get("vcs_info", {}).get("commit_id")
    return f"{found[1]}@{commit}" if found and commit else _UNKNOWN_ACTION
