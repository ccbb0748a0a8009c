"""`lemmabot init --agent`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from lemmabot.agents.hosts import SETTINGS, Host, with_lemmabot
from lemmabot.cli.edits import write_files
from lemmabot.cli.output import print_text
from lemmabot.tree import Tree


def set_up_agents(root: Path, hosts: Sequence[Host]) -> None:
    """Write nothing unless every file can be edited."""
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
