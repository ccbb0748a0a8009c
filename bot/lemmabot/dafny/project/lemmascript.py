"""Read what a LemmaScript project says about its Dafny files.

LemmaScript generates `X.dfy.gen` from `X.ts`, and people add their proofs to a copy, `X.dfy`. Each
line of its list is `X.ts [seconds] [flags of Dafny]`.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import PurePosixPath

from lemmabot.config import OptionValue
from lemmabot.dafny.project.dfyconfig import path_from
from lemmabot.dafny.project.options import checked_options, is_allowed
from lemmabot.dafny.source.file import SourceFile
from lemmabot.text import read_prose
from lemmabot.tree import LEMMASCRIPT_LIST, Tree

_ENTRY = re.compile(r"^[ \t]*(\S+)\.ts(?!\S)[ \t]*([1-9]\d*(?!\S))?(.*)", re.MULTILINE)
_FLAG = re.compile(r"(?<!\S)--([\w-]+)(?:[=:](\S+)|\s+([^-\s]\S*))?")


def options_for(tree: Tree, path: str) -> dict[str, OptionValue]:
    """Return the limit and the flags that the nearest list gives a Dafny file."""
    name, written = entry_for(tree, path)
    return checked_options({key: value for key, value in written.items() if is_allowed(key)}, name)


def entry_for(tree: Tree, path: str) -> tuple[str, Mapping[str, str]]:
    """Return the nearest list that has a file, and the file's options as they are written there."""
    for folder in PurePosixPath(path).parents:
        name = str(folder / LEMMASCRIPT_LIST)
        if (written := entries(tree, name).get(path)) is not None:
            return name, written
    return "", {}


def entries(tree: Tree, name: str) -> Mapping[str, Mapping[str, str]]:
    """Return each Dafny file of a list, with its options as they are written."""
    return _parse(name, tree.read(name) or b"")


def lists_among(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if PurePosixPath(path).name == LEMMASCRIPT_LIST]


def generated_text(tree: Tree, path: str) -> SourceFile | None:
    """Return the text that LemmaScript wrote for a file, if it wrote one."""
    raw = tree.read(f"{path}.gen")
    return None if raw is None else SourceFile(f"{path}.gen", raw)


@lru_cache(maxsize=16)
def _parse(name: str, raw: bytes) -> dict[str, dict[str, str]]:
    found = {}
    for stem, seconds, flags in _ENTRY.findall(read_prose(raw)):
        limit = {"verification-time-limit": seconds} if seconds else {}
        options = {flag: joined or apart or "true" for flag, joined, apart in _FLAG.findall(flags)}
        found[path_from(name, f"{stem}.dfy")] = limit | options
    return found
