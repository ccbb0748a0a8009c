"""Gather what a file needs in order to be verified the way its project does.

That is what it includes. Under a dfyconfig.toml, where includes are optional, it is also each file
of the project that declares a name which the file uses.
"""

import re

from lemmabot.config import CONFIG_PATH, Config, matches_any
from lemmabot.dafny.declarations import DeclarationKind
from lemmabot.dafny.layout import layout_of, top_level
from lemmabot.dafny.options import checked_options
from lemmabot.dafny.outline import Include, outline
from lemmabot.dafny.program import Program
from lemmabot.dafny.project_file import ProjectFile, beside
from lemmabot.dafny.source import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.tree import Tree, UnreadableFile, is_dafny

# Dafny reads an include as a URI with escapes, and would then open another file than we did.
_NOT_A_PLAIN_PATH = re.compile(r'^\s*[A-Za-z][\w+.-]*:|%[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U\{|"')


def load_program(tree: Tree, config: Config, path: str) -> Program:
    """A missing include is left for Dafny to report at its line."""
    project = layout_of(tree).project_for(path)
    files: dict[str, SourceFile] = {}
    _add_with_includes(tree, path, files)
    if path not in files:
        raise LemmabotError(f"{path} does not exist. Check the path.")
    visible = _add_project_files(tree, project, files) if project else []
    settings = config.dafny_for(path)
    options = (project.options if project else {}) | checked_options(settings.options, CONFIG_PATH)
    return Program(path, files, visible=tuple(visible), options=options, version=settings.version)


def exclusion(tree: Tree, config: Config, path: str) -> str:
    """The settings file that says to leave a file alone, if one does."""
    if config.excludes(path):
        return CONFIG_PATH
    project = layout_of(tree).project_for(path)
    return project.path if project and matches_any(path, project.excludes) else ""


def _add_with_includes(tree: Tree, path: str, files: dict[str, SourceFile]) -> None:
    waiting = [(path, "")]
    while waiting:
        current, included_at = waiting.pop()
        try:
            raw = None if current in files else tree.read(current)
        except UnreadableFile as error:
            raise UnreadableFile(f"{included_at}{error}") from None
        if raw is not None:
            files[current] = SourceFile(current, raw)
            waiting += (
                (_included(current, include), f"{current}:{include.line}: the include of ")
                for include in outline(files[current]).includes
            )


def _included(file: str, include: Include) -> str:
    path = beside(file, include.target)
    is_outside = path.startswith(("/", "../"))  # the tree refuses those
    if not is_outside and (_NOT_A_PLAIN_PATH.search(include.target) or not is_dafny(path)):
        raise UnreadableFile(
            f"{file}:{include.line}: the include of {include.target} is refused. "
            "Name a .dfy file of the checkout by a plain relative path."
        )
    return path


def _add_project_files(tree: Tree, project: ProjectFile, files: dict[str, SourceFile]) -> list[str]:
    layout = layout_of(tree)
    added: list[str] = []
    read: set[str] = set()
    while unread := [source for path, source in files.items() if path not in read]:
        read.update(files)
        for path in sorted({path for user in unread for path in layout.declarers(project, user)}):
            if path not in files and not _clashes(SourceFile(path, tree.read(path) or b""), files):
                added.append(path)
                _add_with_includes(tree, path, files)
    return added


def _clashes(source: SourceFile, files: dict[str, SourceFile]) -> bool:
    """Files that each have a `Main`, say, cannot be run together, project or not."""
    names = {d.name for d in top_level(source) if d.kind is not DeclarationKind.IMPORT}
    return any(
        d.name in names and d.kind is not DeclarationKind.IMPORT
        for other in files.values()
        for d in top_level(other)
    )
