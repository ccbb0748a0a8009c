"""`lemmabot init`."""

import asyncio
import json
import re
import shutil
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit
from urllib.request import url2pathname

import typer

from lemmabot.agents.hosts import SETTINGS, Host, with_lemmabot
from lemmabot.cli.edits import write_files
from lemmabot.cli.first_settings import FirstSettings
from lemmabot.cli.output import print_text, writing
from lemmabot.cli.progress import progress
from lemmabot.cli.settings import local_engine
from lemmabot.cli.trial import try_settings
from lemmabot.config import CONFIG_PATH, load_config
from lemmabot.dafny.project.survey.scripts import scripts_of
from lemmabot.errors import LemmabotError
from lemmabot.git.local import checkout_around, default_branch, origin_of, tree_at
from lemmabot.report.escape import harmless
from lemmabot.resources import render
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
    root = checkout_around(Path.cwd()) or Path.cwd()
    if agent:
        _set_up_agents(root, agent)
        return
    if not (root / ".git").exists():
        raise LemmabotError(f"{root} is not a git repository. Run this in a clone of your project.")
    if action and not _ACTION.fullmatch(action):
        raise LemmabotError(f"--action {action} is not of the form OWNER/REPO@REF. Correct it.")
    tree = asyncio.run(tree_at(root))
    if not any(map(is_dafny, tree.paths)):
        raise LemmabotError(f"There is no .dfy file in {root}. Run this in a Dafny project.")
    scripts = scripts_of(tree)
    settings, action = FirstSettings.of(tree, scripts), action or _origin_of_this_copy()
    named = [branch for script in scripts for branch in script.push_branches]
    workflow = render(
        "init/workflow.yml.j2",
        action=action,
        branch=json.dumps(asyncio.run(default_branch(root, named))),
        has_submodules=SUBMODULE_LIST in tree.paths,
    )
    files = {CONFIG_PATH: settings.as_toml(), WORKFLOW_PATH: workflow}
    _say(*settings.explanation(), "", *(_write(root, *file) for file in files.items()), "")
    with progress("Trying the settings"):
        trials, has_dafny = asyncio.run(_try_settings(root))
    _say(*trials, "", *_next_steps(action, has_dafny))


def _set_up_agents(root: Path, hosts: Sequence[Host]) -> None:
    """Add the server and the hooks to each host's files. Write nothing unless all can be."""
    wanted = {path: settings for host in hosts for path, settings in SETTINGS[host].items()}
    tree = Tree(root).frozen(wanted)
    edited = {path: new for path in wanted if (new := with_lemmabot(tree, path, wanted[path]))}
    for path in edited:
        if not (root / path).exists():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(edited[path])
    write_files(tree, {path: new for path, new in edited.items() if tree.read(path) is not None})
    lines = [f"Added lemmabot to {p}." if p in edited else f"Left {p} as it is." for p in wanted]
    lines += ["", "Start a new session of the agent here, and let it use the server and the hooks."]
    if not shutil.which("lemmabot"):
        lines.append("First put `lemmabot` on PATH: a hook that is not found guards nothing.")
    print_text("\n".join(lines))


def _say(*lines: str) -> None:
    print_text(harmless("\n".join(lines)))


async def _try_settings(root: Path) -> tuple[list[str], bool]:
    """Try the settings file that is there now, and say whether a Dafny 4 ran with it."""
    tree = await tree_at(root)
    try:
        config = load_config(tree)
        verifier = local_engine(root, config, use_model=False).verifier
        lines = [line async for line in try_settings(tree, config, verifier)]
        return lines, bool(lines) and any(t.version >= (4,) for t in await verifier.toolchains())
    except LemmabotError as error:
        return [f"Could not try the settings. {error} Then run `lemmabot init` again."], False


def _write(root: Path, path: str, text: str) -> str:
    with writing(path, "Check its folder's permissions."):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if (root / path).exists() or (root / path).is_symlink():
            return f"Left {path} as it is."
        (root / path).write_text(text, encoding="utf-8")
    return f"Wrote {path}."


def _next_steps(action: str, has_dafny: bool) -> list[str]:
    steps = [
        f"Try it on your last commit: `lemmabot check --base HEAD~1 --settings {CONFIG_PATH}`.",
        "Commit both files, and merge them. The settings count from then on.",
        "When you trust it, make the check `lemmabot` required in the branch's rules.",
    ]
    if action == _UNKNOWN_ACTION:
        steps.insert(1, f"In {WORKFLOW_PATH}, replace {action} with your copy of lemmabot.")
    if not has_dafny:
        steps.insert(0, "Run `lemmabot install-dafny`, unless you have that Dafny.")
    return ["Next:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]


def _origin_of_this_copy() -> str:
    """Return the repository on GitHub and the commit that pip installed, or that it had cloned."""
    origin = json.loads(distribution("lemmabot").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if "dir_info" in origin:
        url, commit = asyncio.run(origin_of(Path(url2pathname(urlsplit(url).path))))
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", url)
    return f"{found[1]}@{commit}" if found and commit else _UNKNOWN_ACTION
