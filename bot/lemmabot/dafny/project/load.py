"""Gather what a file needs in order to be verified the way its project does.

That is what it includes. Under a dfyconfig.toml, where includes are optional, it is also each file
of the project that declares a name which the file uses.
"""

import re

from lemmabot.config import CONFIG_PATH, Config, matches_any
from lemmabot.dafny.project.dfyconfig import ProjectFile, beside
from lemmabot.dafny.project.file_index import Layout, Summary, layout_of
from lemmabot.dafny.project.options import checked_options
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.outline import Include
from lemmabot.errors import LemmabotError
from lemmabot.tree import Tree, UnreadableFile, is_dafny

# Dafny reads an include as a URI with escapes, and would then open another file than we did.
_NOT_A_PLAIN_PATH = re.compile(r'^\s*[A-Za-z][\w+.-]*:|%[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U\{|"')


def load_program(tree: Tree, config: Config, path: str) -> Program:
    """A missing include is left for Dafny to report at its line."""
    layout = layout_of(tree)
    project = layout.project_for(path)
    files: dict[str, Summary] = {}
    _add_with_includes(layout, path, files)
    if path not in files:
        raise LemmabotError(f"{path} does not exist. Check the path.")
    visible = _add_project_files(layout, project, files) if project else []
    settings = config.dafny_for(path)
    options = (project.options if project else {}) | checked_options(settings.options, CONFIG_PATH)
    sources = {name: summary.source for name, summary in files.items()}
    return Program(path, sources, visible=tuple(visible), options=options, version=settings.version)


def exclusion(tree: Tree, config: Config, path: str) -> str:
    """The settings file that says to leave a file alone, if one does."""
    if config.excludes(path):
        return CONFIG_PATH
    project = layout_of(tree).project_for(path)
    return project.path if project and matches_any(path, project.excludes) else ""


def _add_with_includes(layout: Layout, path: str, files: dict[str, Summary]) -> None:
    waiting = [(path, "")]
    while waiting:
        current, included_at = waiting.pop()
        try:
            found = None if current in files else layout.summary(current)
        except UnreadableFile as error:
            raise UnreadableFile(f"{included_at}{error}") from None
        if found is not None:
            files[current] = found
            waiting += (
                (_included(current, include), f"{current}:{include.line}: the include of ")
                for include in found.includes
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


def _add_project_files(
    layout: Layout, project: ProjectFile, files: dict[str, Summary]
) -> list[str]:
    added: list[str] = []
    read: set[str] = set()
    while unread := [summary for path, summary in files.items() if path not in read]:
        read.update(files)
        needed = {path for user in unread for path in layout.declarers(project, user)}
        for path in sorted(needed):
            found = None if path in files else layout.summary(path)
            # Files that each have a `Main`, say, cannot be run together, project or not.
            if found and all(found.declared.isdisjoint(other.declared) for other in files.values()):
                added.append(path)
                _add_with_includes(layout, path, files)
    return added
