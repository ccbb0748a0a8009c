"""Learn from a repository's scripts and workflows which Dafny it uses, and with what options."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from lemmabot.config import OptionValue
from lemmabot.dafny.project.options import LIMITS, checked_options, is_allowed
from lemmabot.errors import LemmabotError
from lemmabot.text import read_prose
from lemmabot.tree import Tree, UnreadableFile

_BUILD_FILE = re.compile(
    r"(?:^|/)(?:Makefile|Dockerfile|justfile|dotnet-tools\.json|package\.json|\.dafny-version"
    r"|[^/]*\.(?:ya?ml|mk|sh|properties|gradle|kts))$"
)
_PIN = re.compile(
    r"""dafny[-_]?version["']?\s*[:=?]*\s*["']?v?(\d+\.\d+\.\d+)
    | dafny-(\d+\.\d+\.\d+)-(?:x64|arm64)
    | install\b.*\bdafny\b.*--version[ =](\d+\.\d+\.\d+)
    | "dafny"\s*:\s*\{\s*"version"\s*:\s*"(\d+\.\d+\.\d+)""",
    re.IGNORECASE | re.VERBOSE,
)
_FLAG = re.compile(r"--([a-z][a-z-]+)(?:(?:[:=]|[ \t]+|[\"'],\s*[\"'])([\w.]+))?")
_COMMENT = re.compile(r"^\s*(?:#|//).*", re.MULTILINE)
_WITH_VALUES = (
    *LIMITS,
    "function-syntax",
    "quantifier-syntax",
    "default-function-opacity",
    "general-traits",
)


@dataclass(frozen=True)
class Found:
    value: OptionValue
    file: str


def pinned_version(tree: Tree) -> Found | None:
    """Return the Dafny 4 that the repository names most often; of equals, the newest."""
    pins = [
        Found(version, path)
        for path, text in _build_files(tree)
        for found in _PIN.finditer(f"dafny-version={text}" if path.endswith("-version") else text)
        if (version := next(filter(None, found.groups()))).startswith("4.")
    ]
    counts = Counter(pin.value for pin in pins)
    return max(
        pins,
        key=lambda pin: (counts[pin.value], *map(int, str(pin.value).split("."))),
        default=None,
    )


def command_line_options(tree: Tree) -> dict[str, Found]:
    """Return the options that the repository's scripts give Dafny, and that lemmabot passes on."""
    options: dict[str, Found] = {}
    for path, text in _build_files(tree):
        for name, written in _FLAG.findall(text) if "dafny" in text.lower() else ():
            value = written if name in _WITH_VALUES or written in ("true", "false") else "true"
            with suppress(LemmabotError):  # the value may be a variable of the script
                if is_allowed(name) and (name, value) != ("allow-warnings", "true"):
                    options.setdefault(
                        name, Found(checked_options({name: value}, path)[name], path)
                    )
    return options


def _build_files(tree: Tree) -> Iterator[tuple[str, str]]:
    """Yield those nearest the root first, without their comments."""
    for path in sorted(filter(_BUILD_FILE.search, tree.paths), key=lambda path: path.count("/")):
        with suppress(UnreadableFile):
            yield path, _COMMENT.sub("", read_prose(tree.read(path) or b""))
