"""Find a repository's workflows and scripts, and tell which of them its CI runs."""

import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum

from lemmabot.dafny.project.survey.workflows import read_workflow
from lemmabot.text import read_prose
from lemmabot.tree import Tree, UnreadableFile

_BUILD_FILE = re.compile(
    r"(?:^|/)(?:(?:GNUm|M|m)akefile|Dockerfile|justfile|dotnet-tools\.json|package\.json"
    r"|\.dafny-version|[^/]*\.(?:ya?ml|mk|sh|properties|gradle|kts))$"
)
_WORKFLOW = re.compile(r"\.github/(?:workflows/[^/]+|actions/.+/action)\.ya?ml")
_COMMENT = re.compile(r"^\s*(?:#|//).*", re.MULTILINE)
_MAKE_INCLUDE = re.compile(r"^-?include\s+(?:\S*/)?([^\s/]+)\s*$", re.MULTILINE)
# The programs that read a file without being given its name.
_READERS = {
    "makefile": r"\bmake\b",
    "gnumakefile": r"\bmake\b",
    "justfile": r"\bjust\b",
    "package.json": r"\b(?:npm|pnpm|yarn)\b",
    "dotnet-tools.json": r"\btool restore\b",
    "build.gradle": r"\bgradle",
    "build.gradle.kts": r"\bgradle",
}


class Rank(IntEnum):
    """How far a file is believed. The lowest wins."""

    WORKFLOW = 0
    RUN_BY_A_WORKFLOW = 1
    SCHEDULED_WORKFLOW = 2
    OTHER = 3


@dataclass(frozen=True)
class Script:
    path: str
    text: str
    """Without comments, and with continued lines joined."""
    rank: Rank = Rank.OTHER
    push_branches: tuple[str, ...] = ()
    yaml_error: str = ""

    @property
    def is_makefile(self) -> bool:
        return self.path.lower().endswith(("makefile", ".mk"))


def scripts_of(tree: Tree) -> list[Script]:
    """Return the most trusted first, and of equals those nearest the root."""
    found = []
    for path in filter(_BUILD_FILE.search, tree.paths):
        with suppress(UnreadableFile):
            found.append(_script(path, read_prose(tree.read(path) or b"")))
    found = _with_includes(found)
    reached = [script for script in found if script.rank is Rank.WORKFLOW]
    others = [script for script in found if script.rank is not Rank.WORKFLOW]
    for caller in reached:
        for called in [s for s in others if s.rank is Rank.OTHER and _runs(caller, s)]:
            others.remove(called)
            reached.append(replace(called, rank=Rank.RUN_BY_A_WORKFLOW))
    return sorted([*reached, *others], key=lambda script: (script.rank, script.path.count("/")))


def _script(path: str, text: str) -> Script:
    script = Script(path, f"dafny-version={text}" if path.endswith(".dafny-version") else text)
    if _WORKFLOW.fullmatch(path):
        workflow = read_workflow(text)
        rank = Rank.WORKFLOW if workflow.judges_changes else Rank.SCHEDULED_WORKFLOW
        script = Script(path, workflow.script, rank, workflow.push_branches, workflow.yaml_error)
    return replace(script, text=_COMMENT.sub("", script.text).replace("\\\n", " "))


def _with_includes(scripts: list[Script]) -> list[Script]:
    """Put each included Makefile into those that include it, whose variables it is run with."""
    parts = {posixpath.basename(s.path): s for s in scripts if s.path.endswith(".mk")}
    included: set[str] = set()

    def text_of(include: re.Match[str]) -> str:
        included.add(include[1])
        return parts[include[1]].text if include[1] in parts else ""

    whole = [
        replace(s, text=_MAKE_INCLUDE.sub(text_of, s.text)) if s.is_makefile else s for s in scripts
    ]
    return [script for script in whole if posixpath.basename(script.path) not in included]


def _runs(caller: Script, script: Script) -> bool:
    name = posixpath.basename(script.path)
    mention = _READERS.get(name.lower(), rf"(?<![\w.-]){re.escape(name)}\b")
    return re.search(mention, caller.text) is not None
