"""Ask Dafny what is left to do in the files. One run of a file says what fails in it.

A type error stops all verification, so mending one can uncover failing proofs. Only then is a
file looked at again. What Dafny still sees at the end is reported.
"""

import asyncio
from collections.abc import Sequence
from enum import Enum, auto

from lemmabot.analysis.unfinished import UnfinishedReason, gap_of
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic, Run, RunStatus, lies_in
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind, Weight, stable_id
from lemmabot.gate import Admission, Status, verify_file
from lemmabot.gate.verify import owner_of
from lemmabot.results import SynthesisRequest
from lemmabot.synthesis.context import SynthesisContext
from lemmabot.synthesis.contract_defects import rejection
from lemmabot.synthesis.selection import in_dependency_order, is_written
from lemmabot.synthesis.target import Target, noting_breakdown


class _Look(Enum):
    TYPES = auto()
    EMPTY_BODIES = auto()
    EVERY_PROOF = auto()


class Survey:
    def __init__(
        self,
        programs: Sequence[Program],
        targets: Sequence[Target],
        context: SynthesisContext,
        request: SynthesisRequest,
    ) -> None:
        self._programs, self._context, self._request = programs, context, request
        self._workspace = context.workspace
        self._undecided = list(targets)
        self._seen: dict[tuple[str, _Look], tuple[Program, Run]] = {}

    async def new_targets(self) -> list[Target]:
        """Add to the workspace what else needs work, and return that in dependency order."""
        if self._request.mends_all:
            for failing in await asyncio.gather(*map(self._failing_proofs, self._programs)):
                self._undecided += failing
        taken = {target.declaration for target in self._workspace.targets}
        waiting = [target for target in self._undecided if target.declaration not in taken]
        found, self._undecided = [], []
        for target in in_dependency_order(waiting):
            needs_work = Decision.YES  # so that a breakdown is reported with its target
            with noting_breakdown(target):
                needs_work = await self._needs_work(target)
            if needs_work is Decision.YES:
                found.append(target)
            elif needs_work is Decision.UNKNOWN:
                self._undecided.append(target)
        self._workspace.targets += found
        return found

    async def look_around(self, targets: Sequence[Target]) -> None:
        """Learn what fails beside one file's targets, and whether Dafny rejects the file."""
        look = _Look.TYPES if self._request.names else _Look.EVERY_PROOF
        now, run = await self._look(targets[0], look)
        known = [each for each in self._workspace.targets if each.file in now.files]
        # A proof may have failed only because a function had no body yet.
        is_outdated = any(each.is_unwritten_function for each in self._workspace.admitted)
        if run.ending is RunStatus.REJECTED:
            repaired = [each.within(now) for each in known if each.is_repair]
            if stray := [e for e in run.errors if not any(_is_in_body(e, d) for d in repaired)]:
                for target in targets:
                    target.defect = rejection(stray, target.within(now))
        elif run.ending is RunStatus.FINISHED and not (self._request.mends_all or is_outdated):
            declarations = now.outlines[targets[0].file].declarations
            failing = {d for d in declarations if d.kind.is_callable and _fails(run, d)}
            self._workspace.failing_neighbours |= failing - {each.within(now) for each in known}

    async def errors_left(self) -> tuple[list[Finding], list[str]]:
        """Return the errors that no target accounts for, and why some files were not looked at.

        These are parse and type errors, which may hide targets; or all, if all was to be mended.
        """
        findings, breakdowns = {}, []
        for program in self._programs if self._request.mends_all else self._maybe_rejected():
            now = self._workspace.current(program)
            try:
                errors = await self._errors(now)
            except LemmabotError as error:
                breakdowns.append(str(error))
                continue
            unsolved = [
                target.within(now)
                for target in self._workspace.targets
                if target.file in now.files and target not in self._workspace.admitted
            ]
            for each in errors:
                if not any(lies_in(each, target) for target in unsolved):
                    findings[each] = _finding(each, now)
        return list(findings.values()), breakdowns

    async def _failing_proofs(self, program: Program) -> list[Target]:
        written = [
            Target(program, declaration, None, self._request)
            for declaration in program.outline.declarations
            if is_written(declaration, program, self._context.config)
        ]
        if not written:
            return []
        now, run = await self._look(written[0], _Look.EVERY_PROOF)
        _require_finished(run, program)
        return [target for target in written if _fails(run, target.within(now))]

    async def _needs_work(self, target: Target) -> Decision:
        """Decide whether to work on it. An empty body that nobody named has to fail first."""
        is_empty = target.gap is UnfinishedReason.EMPTY and not target.declaration.kind.is_function
        is_surveyed = target.is_repair and self._request.mends_all
        if target.request.names or not (is_empty or is_surveyed):
            return Decision.YES
        look = _Look.EVERY_PROOF if self._request.mends_all else _Look.EMPTY_BODIES
        now, run = await self._look(target, look)
        _require_finished(run, now)
        own, is_read = target.within(now), run.ending is not RunStatus.REJECTED
        if errors := run.errors_in(own) if is_read or not is_empty else ():
            failure = Admission(Status.FAILED, now, own, diagnostics=errors, is_well_formed=is_read)
            target.fails_with(failure)
        if is_empty and not is_read:
            return Decision.UNKNOWN
        return Decision.YES if is_surveyed or _fails(run, own) else Decision.NO

    def _maybe_rejected(self) -> list[Program]:
        """Return few programs that hold every file which Dafny has not read for some target."""
        read = {path for target in self._workspace.targets for path in target.program.files}
        hiding = {target.file for target in self._undecided}
        for (path, _), (program, run) in self._seen.items():
            if run.ending is RunStatus.FINISHED:
                read.update(program.files)
                hiding.discard(path)
        chosen = []
        for program in sorted(self._programs, key=lambda each: -len(each.files)):
            if program.path not in read or program.path in hiding:
                chosen.append(program)
                read.update(program.files)
        return chosen

    async def _errors(self, program: Program) -> tuple[Diagnostic, ...]:
        look = _Look.EVERY_PROOF if self._request.mends_all else _Look.TYPES
        seen, run = self._seen.get((program.path, look), (None, None))
        if not (seen and run and seen.files == program.files):
            run = await self._run(program, program.path, look)
        _require_finished(run, program)
        is_strict = self._request.mends_all and refuses_warnings(program.options)
        return run.diagnostics if is_strict else run.errors

    async def _look(self, target: Target, look: _Look) -> tuple[Program, Run]:
        """Return a run of the person's file; or, if Dafny rejected that, of the file as mended."""
        now, run = self._seen.get((target.file, look), (None, None))
        if not (now and run):
            now = self._workspace.original(target.program)
            run = await self._run(now, target.file, look)
        if run.ending is RunStatus.REJECTED:
            mended = self._workspace.current(target.program)
            if mended.files != now.files:
                now, run = mended, await self._run(mended, target.file, look)
        self._seen[target.file, look] = now, run
        return now, run

    async def _run(self, program: Program, file: str, look: _Look) -> Run:
        verifier, markers = self._context.verifier, self._context.config.synthesis.markers
        if look is _Look.EVERY_PROOF:
            return await verify_file(verifier, program, file, self._workspace.failing(program))
        if look is _Look.TYPES:
            return await verifier.run(program, resolve_only=True)
        declarations = program.outlines[file].declarations
        empty = [d for d in declarations if gap_of(d, markers) is UnfinishedReason.EMPTY]
        return await verifier.run(program.verifying_only([file]), only=empty)


def _require_finished(run: Run, program: Program) -> None:
    if run.ending is RunStatus.STOPPED:
        raise LemmabotError(
            f"Dafny did not finish {program.path} in time. Name the proofs with --target."
        )


def _fails(run: Run, declaration: Declaration) -> bool:
    return run.outcome(declaration).fails or bool(run.errors_in(declaration))


def _is_in_body(error: Diagnostic, declaration: Declaration) -> bool:
    is_past_header = error.offset_in(declaration.source) >= declaration.header.end
    return lies_in(error, declaration) and is_past_header


def _finding(error: Diagnostic, program: Program) -> Finding:
    owner = owner_of(error, program)
    return Finding(
        stable_id(str(error), str(error.column)),
        Kind.ERROR,
        Weight.BLOCKS,
        owner.qualified_name if owner else "",
        error.file,
        error.line,
        error.message,
        column=error.column,
        related=error.locations[1:],
    )
