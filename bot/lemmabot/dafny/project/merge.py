"""Join the programs of several files, so that one reading and one run of Dafny serve them all."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.outline import Outline


@dataclass
class _Group:
    members: list[Program] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)


def merged(programs: Iterable[Program]) -> dict[Program, Program]:
    """Return, for each program, a larger one that verifies its file too.

    Files are joined only as Dafny's users join them: by an include, or by a project file. Any other
    company could supply a name that a file lacks, and so hide an error.
    """
    groups: list[_Group] = []
    hosts: dict[tuple[str, str], _Group] = {}
    for program in sorted(programs, key=lambda each: -len(each.files)):
        setting = repr((program.project, program.options, program.version, [*program.libraries]))
        group = hosts.get((setting, program.path))
        if program.project and not (group and program.files.keys() <= group.files):
            group = hosts.get((setting, ""))
        added = program.files.keys() - (group.files if group else set())
        names = {name for path in added for name in _top_names(program.outlines[path])}
        if group is None or (added and not program.project) or not names.isdisjoint(group.names):
            groups.append(group := _Group())
            added = set(program.files)
            names = {name for found in program.outlines.values() for name in _top_names(found)}
        group.members.append(program)
        group.files |= added
        group.names |= names
        for path in ("", *added):
            hosts.setdefault((setting, path), group)
    wholes = ((group.members, _joined(group.members)) for group in groups)
    return {member: whole for members, whole in wholes for member in members}


def declares_a_name_twice(program: Program) -> bool:
    counts = Counter(name for found in program.outlines.values() for name in _top_names(found))
    return any(count > 1 for count in counts.values())


def _top_names(found: Outline) -> set[str]:
    return {d.name for d in found.declarations if d.parent is None and d.kind != "import"}


def _joined(members: list[Program]) -> Program:
    first = members[0]
    if len(members) == 1:
        return first
    inputs = dict.fromkeys(path for member in members for path in member.inputs)
    visible = dict.fromkeys(path for member in members for path in member.visible)
    return replace(
        first,
        files={path: source for member in members for path, source in member.files.items()},
        companions=tuple(inputs)[1:],
        visible=tuple(path for path in visible if path not in inputs),
        shortfall=next((member.shortfall for member in members if member.shortfall), ""),
    )
