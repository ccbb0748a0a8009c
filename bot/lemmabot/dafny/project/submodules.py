"""Tell when a path is missing because its submodule is not checked out."""

import posixpath
import re
import shlex
from bisect import bisect_left
from pathlib import PurePosixPath

from lemmabot.tree import SUBMODULE_LIST, Tree

_SUBMODULE_PATH = re.compile(r'^\s*path\s*=\s*"?(.+?)/?"?\s*$', re.MULTILINE)


def absent_submodule(tree: Tree, path: str) -> str:
    """Return the end of a sentence that names the absent submodule around a path or glob, or ""."""
    if path.startswith(("/", "../")):
        return ""
    for folder in reversed(PurePosixPath(path).parents):
        listing = tree.read(str(folder / SUBMODULE_LIST)) or b""
        for written in _SUBMODULE_PATH.findall(listing.decode(errors="replace")):
            submodule = posixpath.normpath(folder / written)
            if f"{path}/".startswith(f"{submodule}/") and _is_empty(tree, submodule):
                place = f"-C {shlex.quote(str(folder))} " if folder.parts else ""
                return (
                    f"is in the submodule {submodule}, which is not checked out. Run `git {place}"
                    f"submodule update --init --recursive {shlex.quote(written)}`. For the GitHub "
                    "App, a submodule must be public and on the same host."
                )
    return ""


def _is_empty(tree: Tree, folder: str) -> bool:
    first = bisect_left(tree.paths, f"{folder}/")
    return not any(path.startswith(f"{folder}/") for path in tree.paths[first : first + 1])
