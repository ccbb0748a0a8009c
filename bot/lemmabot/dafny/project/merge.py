"""Let one run of Dafny verify a file together with a file that includes it."""

from collections.abc import Callable, Iterable

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import DeclarationKind


def merged(
    programs: Iterable[Program], may_join: Callable[[Program, Program], bool] = lambda *_: True
) -> dict[Program, Program]:
    """Return, for each program, the largest one that holds all its files, with both as inputs."""
    groups: dict[Program, list[Program]] = {}
    hosts: dict[tuple[str, str, str], Program] = {}
    for program in sorted(dict.fromkeys(programs), key=lambda each: -len(each.files)):
        host = hosts.get((program.project, program.settings, program.path))
        if host and program.files.keys() <= host.files.keys() and may_join(program, host):
            groups[host].append(program)
            continue
        groups[program] = [program]
        for path in program.files:
            hosts.setdefault((program.project, program.settings, path), program)
    joined: dict[Program, Program] = {}
    for host, members in groups.items():
        whole = host.verifying_only(path for member in members for path in member.inputs)
        joined |= dict.fromkeys(members, whole)
    return joined


def is_unaffected_by(inner: Program, outer: Program) -> bool:
    """Return whether Dafny reads a program inside a larger one just as it reads it alone.

    Other files could supply a name that it lacks, override its traits, or set fuel. Modules that
    it never spells do none of that.
    """
    added = [outer.outlines[path] for path in outer.files.keys() - inner.files.keys()]
    own = [inner.outlines[path] for path in inner.inputs]
    top = [d for found in (*added, *own) for d in found.declarations if d.parent is None]
    if any(declaration.kind is not DeclarationKind.MODULE for declaration in top):
        return not added
    names = {part for d in top if d.file not in inner.files for part in d.name.split(".")}
    return all(found.words.isdisjoint(("fuel", "Fuel")) for found in added) and all(
        found.words.isdisjoint(names) for found in inner.outlines.values()
    )
