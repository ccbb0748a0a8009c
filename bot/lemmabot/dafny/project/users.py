"""Find the files that may be verified with a given one, by includes and project files alone."""

from collections.abc import Iterable, Sequence

from lemmabot.dafny.project.dfyconfig import ProjectFile
from lemmabot.dafny.project.file_index import file_index
from lemmabot.dafny.project.membership import projects_of
from lemmabot.tree import Tree, is_dafny


def with_users(paths: Iterable[str], head: Tree, base: Tree) -> set[str]:
    """Return the files, all that include them, and all files of the projects that read them."""
    found = set(paths)
    waiting, seen = list(found), set[ProjectFile]()
    for path in waiting:
        # The base's includers need no search of their own: they are changed, or still the head's.
        users = file_index(head).includers(path)
        for tree in (head, base):
            projects = projects_of(tree)
            reading = {each for each in projects.readable if projects.reads(each, path)}
            reading.update(projects.governing(path))
            users.update(governed_by(tree, list(reading - seen)))
            seen |= reading
        waiting += users - found
        found |= users
    return found


def governed_by(tree: Tree, chosen: Sequence[ProjectFile]) -> list[str]:
    """Return the files that get their options from one of these projects."""
    projects = projects_of(tree)
    paths = filter(is_dafny, tree.paths if chosen else ())
    return [path for path in paths if any(each in chosen for each in projects.governing(path))]
