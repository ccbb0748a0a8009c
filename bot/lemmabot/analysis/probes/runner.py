"""Put questions to Dafny at little cost: many in one scratch program, and many of those in one run.

Starting Dafny costs more than a dozen small proofs. So the scratch programs of different files,
each wrapped in a module of its own, share runs. Answers are remembered for each program alone.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

from lemmabot import __version__
from lemmabot.cache import Cache, content_key
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit, edited
from lemmabot.dafny.run.result import ProofOutcome, Run, RunStatus
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, Verifier, available_cores
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.outline import Outline

PREFIX = "LemmabotProbe"

_CACHE_KIND = "probes"
_BASE_SECONDS, _SECONDS_A_PROBE = 120.0, 5.0
_MOST_HALVINGS = 31
_MOST_SHARED_BYTES = 200_000
_WORTH_A_CORE = 40
_GATHERING_SECONDS = 0.05
_Question = TypeVar("_Question")

Build = Callable[[Sequence[_Question]], tuple[Program, Sequence[str]]]
"""Makes the scratch program for some questions, and names the probes to verify in it."""


@dataclass(frozen=True)
class _Answer:
    ending: RunStatus
    proved: Sequence[str] = ()
    timed_out: bool = False


@dataclass(frozen=True, eq=False)
class _Job:
    program: Program
    probes: Sequence[str]
    answer: asyncio.Future[_Answer] = field(default_factory=asyncio.Future)

    @property
    def size(self) -> int:
        return sum(len(source.raw) for source in self.program.files.values())


class Prober:
    """Holds questions back until `release`, so that more of them can share a run."""

    def __init__(self, verifier: Verifier, cache: Cache, tasks: asyncio.TaskGroup) -> None:
        self._verifier, self._cache, self._tasks = verifier, cache, tasks
        self._released = asyncio.Event()
        self._waiting: list[_Job] = []

    def release(self) -> None:
        self._released.set()

    async def proved(self, questions: Sequence[_Question], build: Build[_Question]) -> set[str]:
        """The probes that Dafny proved. A batch that it rejects is halved, a few times."""
        proved: set[str] = set()
        batches, room = [questions] if questions else [], _MOST_HALVINGS
        while batches:
            built = [await asyncio.to_thread(build, batch) for batch in batches]
            answers = await asyncio.gather(*(self._ask(*scratch) for scratch in built))
            proved.update(name for answer in answers for name in answer.proved)
            batches = [
                half
                for batch, answer in zip(batches, answers, strict=True)
                if answer.ending is RunStatus.REJECTED and len(batch) > 1
                for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :])
            ][:room]
            room -= len(batches)
        return proved

    async def _ask(self, program: Program, probes: Sequence[str]) -> _Answer:
        texts = {path: source.text for path, source in program.files.items()}
        toolchain = str(await self._verifier.toolchain(program))
        key = content_key(__version__, toolchain, dict(program.options), texts, probes)
        if stored := await self._cache.get(_CACHE_KIND, key):
            return _Answer(RunStatus(stored["ending"]), stored["proved"])
        job = _Job(program, probes)
        if not self._waiting:
            self._tasks.create_task(self._dispatch())
        self._waiting.append(job)
        answer = await job.answer
        if not answer.timed_out:
            await self._cache.put(
                _CACHE_KIND, key, {"ending": answer.ending, "proved": answer.proved}
            )
        return answer

    async def _dispatch(self) -> None:
        await self._released.wait()
        await asyncio.sleep(_GATHERING_SECONDS)
        jobs, self._waiting = [job for job in self._waiting if not job.answer.done()], []
        await asyncio.gather(*map(self._settle, _groups(jobs)))

    async def _settle(self, jobs: Sequence[_Job]) -> None:
        try:
            answers = await self._run(jobs)
        except Exception as error:  # whoever asked is waiting, and reports it
            for job in jobs:
                if not job.answer.done():
                    job.answer.set_exception(error)
            return
        if len(jobs) > 1 and answers[0].ending is not RunStatus.FINISHED:
            await asyncio.gather(*(self._settle([job]) for job in jobs))
            return
        for job, answer in zip(jobs, answers, strict=True):
            if not job.answer.done():
                job.answer.set_result(answer)

    async def _run(self, jobs: Sequence[_Job]) -> list[_Answer]:
        if len(jobs) == 1:
            program, names = jobs[0].program, [{name: name for name in jobs[0].probes}]
        else:
            program, names = await asyncio.to_thread(_merged, jobs)
        probes = await asyncio.to_thread(
            lambda: [
                found for own in names for name in own.values() if (found := program.get(name))
            ]
        )
        others = dict.fromkeys(probe.file for probe in probes if probe.file != program.path)
        run = await self._verifier.run(
            replace(program, companions=tuple(others)),
            resource_limit=CANDIDATE_RESOURCES,
            seconds=_BASE_SECONDS + _SECONDS_A_PROBE * len(probes),
            only=probes,
        )
        return [
            _Answer(run.ending, [name for name in own if _is_proved(run, own[name])], run.timed_out)
            for own in names
        ]


def _is_proved(run: Run, probe: str) -> bool:
    """A probe's own contract may be ill-formed once definitions are hidden. Its body decides."""
    row = run.rows.get(probe) if run.ending is RunStatus.FINISHED else None
    return row is not None and (row.body or row.outcome) is ProofOutcome.PROVED


def _groups(jobs: Sequence[_Job]) -> Iterator[list[_Job]]:
    """Jobs that can share a run: the same Dafny and options, and not too much text."""
    alike: dict[str, list[_Job]] = defaultdict(list)
    for job in jobs:
        alike[content_key(job.program.version, dict(job.program.options))].append(job)
    for members in alike.values():
        probes = sum(len(job.probes) for job in members)
        shares = min(available_cores(), 1 + probes // _WORTH_A_CORE)
        for share in (members[first::shares] for first in range(shares)):
            group: list[_Job] = []
            for job in share:
                if group and sum(other.size for other in (*group, job)) > _MOST_SHARED_BYTES:
                    yield group
                    group = []
                group.append(job)
            if group:
                yield group


def _merged(jobs: Sequence[_Job]) -> tuple[Program, list[dict[str, str]]]:
    """One file with a module for each job, and what each job's probes are called in it."""
    texts, names = [], []
    for number, job in enumerate(jobs):
        # Dafny 2.3 names only the innermost module of what it verifies.
        module, prefix = f"LemmabotShare{number}", f"{PREFIX}{number}x"
        cuts = (edit for found in job.program.outlines.values() for edit in _unmergeable(found))
        inside = "\n".join(source.text for source in edited(job.program, cuts).files.values())
        texts.append(f"module {module} {{\n{inside.replace(PREFIX, prefix)}\n}}\n")
        names.append({name: f"{module}.{name.replace(PREFIX, prefix)}" for name in job.probes})
    first = jobs[0].program
    merged = Program.of(SourceFile.from_text("probes.dfy", "".join(texts)))
    return replace(merged, options=first.options, version=first.version), names


def _unmergeable(found: Outline) -> Iterator[Edit]:
    """Includes, and the compiled names of modules, which would clash between two copies."""
    path = found.source.path
    for keyword, target in pairwise(found.tokens[: 2 * len(found.includes)]):
        if keyword.text == "include":
            yield Edit(path, Span(keyword.start, target.end))
    for declaration in found.declarations:
        extern = declaration.attribute("extern")
        if extern and declaration.kind is DeclarationKind.MODULE:
            yield Edit(path, extern.span)
