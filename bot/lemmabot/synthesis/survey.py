"""Ask Dafny what is left to do in the files, with this run's bodies in them.

A type error stops all verification, so mending one can uncover failing proofs. The survey is
therefore repeated until it finds no new work. What it then still sees is reported.
"""

from collections.abc import Sequence

from lemmabot.analysis.unfinished import UnfinishedReason, gap_of
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, ProofOutcome, Run, RunStatus, lies_in
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.results import SynthesisRequest
from lemmabot.synthesis.broken_proofs import is_written
from lemmabot.synthesis.progress import SynthesisContext, TargetProgress, noting_breakdown
from lemmabot.synthesis.tasks import Task, in_dependency_order


class Survey:
    def __init__(
        self,
        programs: Sequence[Program],
        tasks: Sequence[Task],
        means: SynthesisContext,
        request: SynthesisRequest,
    ) -> None:
        self.jobs: list[TargetProgress] = []
        """All that has been handed out."""
        self._programs, self._means, self._request = programs, means, request
        self._undecided = list(tasks)
        self._repairs_all = request.repair and not request.names
        self._runs: dict[Program, Run] = {}

    async def new_jobs(self) -> list[TargetProgress]:
        """Return the work that has not been handed out yet, in dependency order."""
        if self._repairs_all:
            self._undecided += await self._failing_proofs()
        taken = {job.task.declaration for job in self.jobs}
        tasks = [task for task in self._undecided if task.declaration not in taken]
        found, self._undecided = [], []
        for job in map(TargetProgress, in_dependency_order(tasks)):
            needs_work = Decision.YES  # so that a breakdown is reported with its target
            with noting_breakdown(job):
                needs_work = await self._needs_work(job.task)
            if needs_work is Decision.YES:
                found.append(job)
            elif needs_work is Decision.UNKNOWN:
                self._undecided.append(job.task)
        self.jobs += found
        return found

    async def errors_left(self) -> tuple[list[Finding], list[str]]:
        """Return the errors that no job accounts for, and why some files could not be looked at.

        These are parse and type errors, which may hide targets, and with `--repair` all errors.
        """
        findings, breakdowns = {}, []
        for program in self._programs if self._repairs_all else self._maybe_rejected():
            now = self._means.workspace.current(program)
            try:
                errors = await self._errors(now)
            except LemmabotError as error:
                breakdowns.append(str(error))
                continue
            unsolved = [
                job.task.within(now)
                for job in self.jobs
                if job.task.file in now.files and job.task not in self._means.workspace.landed
            ]
            for each in errors:
                if not any(lies_in(each, target) for target in unsolved):
                    findings[each] = _finding(each, now)
        return list(findings.values()), breakdowns

    async def _failing_proofs(self) -> list[Task]:
        tasks = []
        for program in self._programs:
            now = self._means.workspace.current(program)
            run = await self._run(now)
            for declaration in program.outline.declarations:
                task = Task(program, declaration, None, self._request)
                if is_written(declaration, program, self._means.config):
                    tasks += [task] if _fails(run, task.within(now)) else []
        return tasks

    async def _needs_work(self, task: Task) -> Decision:
        """An empty body that nobody named is left alone unless it is seen to fail."""
        is_empty = task.gap is UnfinishedReason.EMPTY and not task.declaration.kind.is_function
        if not is_empty or task.request.names:
            return Decision.YES
        now = self._means.workspace.program(task)
        run = await self._run(now)
        if run.ending is RunStatus.REJECTED:
            return Decision.UNKNOWN
        return Decision.YES if _fails(run, task.within(now)) else Decision.NO

    def _maybe_rejected(self) -> list[Program]:
        """Return few programs that hold every file which Dafny has not read for some job."""
        read = {path for job in self.jobs for path in job.task.program.files}
        hiding = {task.file for task in self._undecided}
        chosen = []
        for program in sorted(self._programs, key=lambda each: -len(each.files)):
            if program.path not in read or program.path in hiding:
                chosen.append(program)
                read.update(program.files)
        return chosen

    async def _errors(self, program: Program) -> tuple[Diagnostic, ...]:
        if self._repairs_all:
            run = await self._run(program)
            return run.diagnostics if refuses_warnings(program.options) else run.errors
        run = self._runs.get(program) or _finished(
            await self._means.verifier.run(program, resolve_only=True), program
        )
        return run.errors if run.ending is RunStatus.REJECTED else ()

    async def _run(self, program: Program) -> Run:
        """Verify the program's own file for a repair, and else its empty bodies, in one run."""
        if program not in self._runs:
            markers = self._means.config.synthesis.markers
            declarations = program.outline.declarations
            empty = [d for d in declarations if gap_of(d, markers) is UnfinishedReason.EMPTY]
            run = await self._means.verifier.run(
                program.verifying_only([program.path]), only=None if self._repairs_all else empty
            )
            self._runs[program] = run
        return _finished(self._runs[program], program)


def _finished(run: Run, program: Program) -> Run:
    if run.ending is RunStatus.STOPPED:
        raise LemmabotError(
            f"Dafny did not finish {program.path} in time. Name the proofs with --target."
        )
    return run


def _fails(run: Run, declaration: Declaration) -> bool:
    unproved = run.outcome(declaration) in (ProofOutcome.FAILED, ProofOutcome.UNDECIDED)
    return unproved or bool(run.errors_in(declaration))


def _finding(error: Diagnostic, program: Program) -> Finding:
    inner_first = reversed(program.declarations)
    name = next((each.qualified_name for each in inner_first if lies_in(error, each)), "")
    return Finding(
        stable_id(str(error), str(error.column)),
        Kind.ERROR,
        Weight.BLOCKS,
        name,
        error.file,
        error.line,
        error.message,
        column=error.column,
        related=error.locations[1:],
    )
