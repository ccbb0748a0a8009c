"""Let the scratch programs of different files share one run, each wrapped in a module of its own.

Starting Dafny costs more than a dozen small proofs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from lemmabot.cache import content_key
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit, edited
from lemmabot.dafny.run.verifier import available_cores
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.outline import Outline
from lemmabot.iterables import by_key

PREFIX = "LemmabotProbe"
"""The name of every probe, and of whatever is added only for probes to use, starts with it."""

_MOST_SHARED_BYTES = 200_000
_WORTH_A_CORE = 40


@dataclass(frozen=True, eq=False)
class ProbeProgram:
    program: Program
    probes: Sequence[str]
    """The qualified names of the declarations to verify in it."""

    @property
    def size(self) -> int:
        return sum(len(source.raw) for source in self.program.files.values())


def sharing_groups(jobs: Sequence[ProbeProgram]) -> Iterator[list[ProbeProgram]]:
    """Group the programs that can share a run: the same Dafny and options, and little text."""
    # They arrive in any order, and the same questions should make the same queries.
    jobs = sorted(jobs, key=lambda job: (job.program.path, job.size, list(job.probes)))
    alike = by_key((content_key(j.program.version, dict(j.program.options)), j) for j in jobs)
    for members in alike.values():
        probes = sum(len(job.probes) for job in members)
        shares = min(available_cores(), 1 + probes // _WORTH_A_CORE)
        for share in (members[first::shares] for first in range(shares)):
            group: list[ProbeProgram] = []
            for job in share:
                if group and sum(other.size for other in (*group, job)) > _MOST_SHARED_BYTES:
                    yield group
                    group = []
                group.append(job)
            if group:
                yield group


def merged_program(jobs: Sequence[ProbeProgram]) -> tuple[Program, list[dict[str, str]]]:
    """Return one file with a module for each job, and the new names of each job's probes."""
    texts, names = [], []
    for number, job in enumerate(jobs):
        # Dafny 2.3 names only the innermost module of what it verifies.
        module, prefix = f"LemmabotShare{number}", f"{PREFIX}{number}x"
        seen = _without_unseen_files(job)
        cuts = (edit for found in seen.outlines.values() for edit in _unmergeable(found))
        inside = "\n".join(source.text for source in edited(seen, cuts).files.values())
        texts.append(f"module {module} {{\n{inside.replace(PREFIX, prefix)}\n}}\n")
        names.append({name: f"{module}.{name.replace(PREFIX, prefix)}" for name in job.probes})
    first = jobs[0].program
    merged = Program.of(SourceFile.from_text("probes.dfy", "".join(texts)))
    return replace(merged, options=first.options, version=first.version), names


def _without_unseen_files(job: ProbeProgram) -> Program:
    """Leave out what an excerpt would. In a single file, Dafny translates every module."""
    program = job.program
    files = [probe.file for probe in map(program.get, job.probes) if probe]
    return program.without(program.unseen_from(files or [program.path]))


def _unmergeable(found: Outline) -> Iterator[Edit]:
    """Cut out includes, and the compiled names of modules, which would clash between two copies."""
    path = found.source.path
    for keyword, target in pairwise(found.tokens[: 2 * len(found.includes)]):
        if keyword.text == "include":
            yield Edit(path, Span(keyword.start, target.end))
    for declaration in found.declarations:
        extern = declaration.attribute("extern")
        if extern and declaration.kind is DeclarationKind.MODULE:
            yield Edit(path, extern.span)
