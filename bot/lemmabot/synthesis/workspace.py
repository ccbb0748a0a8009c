"""The files as they stand with this run's bodies in them.

A body lands only when the gate has admitted it against those very files. So every state of the
workspace has been verified as a whole, and two answers that are right apart and wrong together
never both land.
"""

import asyncio
import contextlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.excerpts import excerpt
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.gate import Admission, Answer, Limits, Status, admit, examine, splice_all
from lemmabot.synthesis.helper_names import with_fresh_names, words
from lemmabot.synthesis.tasks import Task
from lemmabot.text import decode
from lemmabot.tree import Tree, is_dafny


@dataclass(frozen=True)
class Trial:
    """What the gate made of an answer, and of which files."""

    answer: Answer
    before: Program
    admission: Admission

    @property
    def status(self) -> Status:
        return self.admission.status


class Workspace:
    def __init__(self, verifier: Verifier, tree: Tree | None) -> None:
        self.tree = tree
        self.sources: dict[str, SourceFile] = {}
        self.landed: dict[Task, Trial] = {}
        """In the order of landing."""
        self._verifier = verifier
        self._programs: dict[Program, Program] = {}
        self._landing = asyncio.Lock()

    def program(self, task: Task) -> Program:
        return self.current(task.program)

    def current(self, program: Program) -> Program:
        """Return a person's program as it is now: the same object, until a file changes.

        What `analysis` works out about a program is kept with that object.
        """
        files = {path: self.sources.get(path, own) for path, own in program.files.items()}
        if files == program.files:
            return program
        known = self._programs.get(program)
        if known is None or known.files != files:
            known = self._programs[program] = replace(program, files=files)
        return known

    def put(self, answers: Mapping[Task, Answer]) -> None:
        """Write bodies into one file with no check at all. This is for skeletons."""
        for task in islice(answers, 1):
            self.sources[task.file] = _spliced(self.program(task), answers)

    async def judge(
        self,
        task: Task,
        answer: Answer,
        *,
        seconds: float | None = None,
        resource_limit: int | None = None,
        counterexamples: bool = False,
    ) -> Trial:
        program = self.program(task)
        answer = await self._renamed(task, answer, program)
        admission = await admit(
            self._verifier,
            program,
            task.within(program),
            answer,
            seconds=seconds,
            resource_limit=resource_limit,
            counterexamples=counterexamples,
        )
        return Trial(answer, program, admission)

    async def judge_own_body(self, task: Task) -> Trial:
        """The file untouched, unless a mark that excuses the proof has to come off first."""
        program = self.program(task)
        target = task.within(program)
        own = Answer(excerpt(target, target.body))
        admission = (await examine(self._verifier, program, target.source, [target]))[task.name]
        if admission.status is Status.REFUSED:
            return await self.judge(task, own)
        return Trial(own, program, admission)

    async def land(self, task: Task, trial: Trial) -> Trial:
        """Keep an admitted answer. If the files moved on meanwhile, it is judged again first."""
        async with self._landing:
            while trial.status is Status.ACCEPTED and not await self._is_current(task, trial):
                trial = await self.judge(task, trial.answer)
            if trial.status is Status.ACCEPTED:
                self.sources[task.file] = trial.admission.source
                self.landed[task] = trial
        return trial

    async def land_together(
        self, answers: Mapping[Task, Answer], limits: Limits | None = None
    ) -> dict[Task, Trial]:
        """Judge answers for one file in one go. All of them land, or none."""
        first = next(iter(answers))
        before = self.program(first)
        fresh: dict[Task, Answer] = {}
        for task, answer in answers.items():
            fresh[task] = await self._renamed(task, answer, before, fresh.values())
        merged = await asyncio.to_thread(_spliced, before, fresh)
        targets = [task.within(before) for task in answers]
        verdicts = await examine(self._verifier, before, merged, targets, limits or Limits())
        trials = {task: Trial(fresh[task], before, verdicts[task.name]) for task in answers}
        if all(trial.status is Status.ACCEPTED for trial in trials.values()):
            self.sources[first.file] = merged
            self.landed |= trials
        return trials

    async def recheck(self, file: str) -> list[str]:
        """Judge a file's bodies again if a file under it has changed since they landed.

        If the gate objects, they are all taken out, and its reasons are returned.
        """
        tasks = [task for task in self.landed if task.file == file]
        if not tasks:
            return []
        now = self.program(tasks[0])
        if self.landed[tasks[-1]].admission.program.files == now.files:
            return []
        before = now.with_source(self.landed[tasks[0]].before.source)
        targets = [task.within(before) for task in tasks]
        verdicts = await examine(self._verifier, before, now.source, targets)
        objections = [reason for verdict in verdicts.values() for reason in verdict.reasons]
        if any(verdict.status is not Status.ACCEPTED for verdict in verdicts.values()):
            self.sources[file] = before.source
            self.landed = {task: trial for task, trial in self.landed.items() if task not in tasks}
        return objections

    async def _is_current(self, task: Task, trial: Trial) -> bool:
        renamed = await self._renamed(task, trial.answer, self.program(task))
        return renamed == trial.answer and trial.before.files == self.program(task).files

    async def _renamed(
        self, task: Task, answer: Answer, program: Program, beside: Iterable[Answer] = ()
    ) -> Answer:
        """A helper can clash in any file that includes this one, so its name is new to them all."""
        if not answer.helpers:
            return answer
        texts = [source.text for source in (*program.files.values(), *self.sources.values())]
        texts += (helper.text for other in beside for helper in other.helpers)
        return await asyncio.to_thread(
            with_fresh_names, answer, lambda name: _occurs(name, [*texts, *self._repository])
        )

    @cached_property
    def _repository(self) -> list[str]:
        if self.tree is None:
            return []
        texts = []
        for path in filter(is_dafny, self.tree.paths):
            with contextlib.suppress(LemmabotError):
                texts.append(decode(self.tree.read(path) or b"")[0])
        return texts


def _spliced(program: Program, answers: Mapping[Task, Answer]) -> SourceFile:
    return splice_all(program, {task.within(program): answer for task, answer in answers.items()})


def _occurs(name: str, texts: Sequence[str]) -> bool:
    return any(name in text and name in words(text) for text in texts)
