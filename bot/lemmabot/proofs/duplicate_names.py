"""Find a name that two files of one project declare, which stops Dafny on the whole project.

Each file is verified with only the files that it needs, so no such run would show it.
"""

from collections.abc import Iterator

from lemmabot.dafny.project.dfyconfig import ProjectFile
from lemmabot.dafny.project.file_index import file_index
from lemmabot.dafny.project.membership import projects_of
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.proofs.affected_files import AffectedFiles
from lemmabot.tree import FileSelection, Tree, is_dafny


def duplicate_names(scope: FileSelection, selection: AffectedFiles) -> Iterator[Finding]:
    """Report clashes in projects that had none. One that had is verified file by file."""
    if scope.base is None:
        return
    before = {project.path: project for project in projects_of(scope.base).readable}
    changed = frozenset(scope.paths)
    for program in {unit.path: unit.program for unit in selection.units}.values():
        for project in projects_of(scope.head).listing(program.path):
            if project.path not in before or changed.isdisjoint((program.path, *project.sources)):
                continue
            others = _rivals(scope.head, project, program.path) - program.files.keys()
            if not others or _has_clashes(scope.base, before[project.path]):
                continue
            rival = min(others)
            taken = file_index(scope.head).summary(rival)
            top = (d for d in program.outline.declarations if d.parent is None)
            for own in (d for d in top if taken and d.name in taken.declared):
                message = (
                    f"`{rival}` declares `{own.name}` too, so Dafny refuses `{project.path}`. "
                    "Rename one of the two, or take one file out of the project."
                )
                identity = stable_id(Kind.ERROR, own.file, own.name, rival)
                yield Finding(
                    identity, Kind.ERROR, Weight.BLOCKS, own.name, own.file, own.line, message
                )


def _rivals(tree: Tree, project: ProjectFile, path: str) -> set[str]:
    return set(filter(project.lists, file_index(tree).namesakes(path)))


def _has_clashes(tree: Tree, project: ProjectFile) -> bool:
    listed = filter(project.lists, filter(is_dafny, tree.paths))
    return any(_rivals(tree, project, path) for path in listed)
