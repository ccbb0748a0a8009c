"""Gather what a file needs in order to be verified the way its project does."""

import posixpath

from lemmabot.config import Config
from lemmabot.dafny.outline import outline
from lemmabot.dafny.program import Program
from lemmabot.dafny.source import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.tree import Tree


def load_program(tree: Tree, config: Config, path: str) -> Program:
    """A missing include is left for Dafny to report at its line."""
    files: dict[str, SourceFile] = {}
    waiting = [path]
    while waiting:
        current = waiting.pop()
        if current in files or (raw := tree.read(current)) is None:
            continue
        files[current] = SourceFile(current, raw)
        for include in outline(files[current]).includes:
            folder = posixpath.dirname(current)
            waiting.append(posixpath.normpath(posixpath.join(folder, include.target)))
    if path not in files:
        raise LemmabotError(f"{path} does not exist. Check the path.")
    settings = config.dafny_for(path)
    return Program(path, files, options=settings.options, version=settings.version)
