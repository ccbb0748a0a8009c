"""Verify the head, and ask Dafny about the base only where the head fails."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from lemmabot.analysis.history import History
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Run, RunStatus
from lemmabot.dafny.run.verifier import WALL_SECONDS, Verifier, available_cores
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind, Weight
from lemmabot.iterables import by_key
from lemmabot.proofs.affected_files import AffectedFiles, Unit, within_root
from lemmabot.proofs.debt import BaseRun, judge_messages, judge_proof
from lemmabot.proofs.failures import ProofFailure, failures_in, unplaced_failure
from lemmabot.proofs.plan import Batch, whole_batches
from lemmabot.proofs.unfinished import unfinished_in
from lemmabot.tree import FileSelection


@dataclass
class BatchResult:
    """One run of Dafny on the head, and the findings that it led to."""

    batch: Batch
    run: Run | None = None
    """None if Dafny could not run."""
    findings: list[Finding] = field(default_factory=list)
    broken: dict[Finding, Declaration] = field(default_factory=dict)
    """The failures of declarations that had none on the base."""
    unfinished: dict[Declaration, Finding] = field(default_factory=dict)
    breakdown: str = ""
    has_other_files: bool = False
    """Dafny could read it only with more files than its own program has, or with fewer."""

    @property
    def is_finished(self) -> bool:
        return self.run is not None and self.run.ending is RunStatus.FINISHED


@dataclass(frozen=True)
class CheckedChange:
    """A change on which Dafny has been run. Each later step of the check starts from this."""

    scope: FileSelection
    config: Config
    verifier: Verifier
    selection: AffectedFiles
    history: History
    results: Sequence[BatchResult]
    newly_rejected: Collection[str]
    """The files with a new parse or type error."""

    @cached_property
    def programs(self) -> dict[Declaration, Program]:
        """The declarations that Dafny has read, each with a program in which it can be probed."""
        return {
            d: result.batch.program if result.has_other_files else self.history.subjects[d].program
            for result in self.results
            if result.is_finished and result.batch.needs_dafny
            for d in result.batch.declarations
        }

    @cached_property
    def finished(self) -> list[tuple[Batch, Run]]:
        """The runs that Dafny completed, whatever it found."""
        return [(each.batch, each.run) for each in self.results if each.run and each.is_finished]

    @property
    def failures(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    @property
    def unfinished(self) -> dict[Declaration, Finding]:
        return {d: finding for each in self.results for d, finding in each.unfinished.items()}


@dataclass
class Verification:
    """Runs the batches of one change."""

    scope: FileSelection
    config: Config
    verifier: Verifier
    history: asyncio.Future[History]
    """It is worked out while Dafny runs."""
    newly_rejected: set[str] = field(default_factory=set)
    """The files with a new parse or type error."""

    async def of_all(self, batches: Sequence[Batch]) -> list[BatchResult]:
        """Verify the edited files first, so that a type error in one stops all that include it."""
        edited = [b for b in batches if any(path in self.scope.paths for path in b.paths)]
        results: list[BatchResult] = []
        for wave in (edited, [batch for batch in batches if batch not in edited]):
            running = max(sum(batch.needs_dafny for batch in wave), 1)
            cores = max(available_cores() // running, 1)
            turns = asyncio.Semaphore(available_cores())
            largest_first = sorted(wave, key=lambda batch: -len(batch.declarations))
            parts = await asyncio.gather(*(self._in_turn(b, cores, turns) for b in largest_first))
            results += chain(*parts)
        return sorted(results, key=lambda result: result.batch.program.path)

    async def _in_turn(
        self, batch: Batch, cores: int, turns: asyncio.Semaphore
    ) -> list[BatchResult]:
        async with turns:
            if not self.newly_rejected.isdisjoint(batch.program.files):
                return [BatchResult(batch, Run(RunStatus.REJECTED))]
            try:
                return await self._verify(batch, cores)
            except LemmabotError as error:
                return [BatchResult(batch, breakdown=str(error))]

    async def _verify(self, batch: Batch, cores: int) -> list[BatchResult]:
        run = await self._run(batch, cores)
        if run.ending is not RunStatus.REJECTED:
            return [await self._judge_proofs(batch, run)]
        failures = await asyncio.to_thread(failures_in, batch.program, run, batch.paths)
        on_base = None if batch.is_for_targets else await self._resolve_base(batch, failures)
        # Some projects verify from one root, and their other files never resolved alone.
        if on_base != [] and (result := await self._verify_from_root(batch, cores)):
            return [result]
        history = await self.history
        result = BatchResult(batch, run, judge_messages(failures, on_base or [], history))
        if new := [finding for finding in result.findings if finding.new]:
            self.newly_rejected.update(finding.file for finding in new)
            result.broken = _in_old_declarations(failures if on_base == [] else [], history)
            return [result]
        return await self._verify_around(result, cores)

    async def _run(self, batch: Batch, cores: int) -> Run:
        if not batch.needs_dafny:
            return Run(RunStatus.FINISHED, only=frozenset())
        return await self.verifier.run(
            batch.program,
            only=batch.only,
            seconds=WALL_SECONDS * len(batch.units),
            cores=cores,
            on_error=self.verifier.progress.show_error,
        )

    async def _resolve_base(
        self, batch: Batch, failures: Sequence[ProofFailure]
    ) -> list[ProofFailure] | None:
        """Return the base's parse and type errors, or None if it does not have these files."""
        paths = {self.scope.base_path(failure.finding.file) for failure in failures}
        befores = (u.before for u in batch.units if u.before and u.is_tracked)
        holding = (before for before in befores if not paths.isdisjoint(before.files))
        if before := max(holding, key=lambda program: len(program.files), default=None):
            with suppress(LemmabotError):  # a base that cannot run excuses nothing
                run = await self.verifier.run(before, resolve_only=True)
                is_rejected = run.ending is RunStatus.REJECTED
                return failures_in(before, run, before.files) if is_rejected else []
        return None

    async def _verify_from_root(self, batch: Batch, cores: int) -> BatchResult | None:
        whole = await asyncio.to_thread(within_root, self.scope.head, self.config, batch.program)
        if whole is None:
            return None
        batch = replace(batch, program=whole)
        run = await self._run(batch, cores)
        if run.ending is RunStatus.REJECTED:
            return None
        return replace(await self._judge_proofs(batch, run), has_other_files=True)

    async def _verify_around(self, stopped: BatchResult, cores: int) -> list[BatchResult]:
        """Verify the files that an old parse or type error leaves readable. Report the others."""
        faulty, batch = {finding.file for finding in stopped.findings}, stopped.batch
        lost = batch.program.including(faulty)
        blocked = tuple(unit for unit in batch.units if unit.path in lost) or batch.units
        rest = _without_files([unit for unit in batch.units if unit not in blocked], lost)
        history, first = await self.history, stopped.findings[0]
        message = (
            "The change to this file is not verified: an older problem at "
            f"`{first.file}:{first.line}` stops Dafny. Fix that first."
        )
        stopped.batch = replace(batch, units=blocked)
        stopped.findings += (
            unplaced_failure(unit.path, None, Kind.UNDECIDED, message).finding
            for unit in blocked
            if any(map(history.is_edited, unit.outline.declarations))
        )
        others = [each for part in whole_batches(rest) for each in await self._verify(part, cores)]
        for result in others:
            result.has_other_files = True
            if not result.is_finished:  # it only misses what was taken out
                result.findings = [finding for finding in result.findings if finding.new]
        return [stopped, *others]

    async def _judge_proofs(self, batch: Batch, run: Run) -> BatchResult:
        history, result = await self.history, BatchResult(batch, run)
        result.unfinished = await asyncio.to_thread(
            unfinished_in, batch.declarations, run, self.config.synthesis.markers, history
        )
        failures = [
            failure
            for failure in await asyncio.to_thread(failures_in, batch.program, run, batch.paths)
            if not _is_in_new_placeholder(result.unfinished, failure)
        ]
        bases = {} if batch.is_for_targets else await self._verify_base(batch, failures, history)
        for errors in by_key((f.finding.name, f) for f in failures if not f.is_warning).values():
            failing = errors[0].declaration
            base = bases.get(failing) if failing else None
            findings = await asyncio.to_thread(judge_proof, errors, run, base, history)
            if failing in result.unfinished and failing.kind.is_callable:
                if not findings[0].new:
                    continue  # it is reported as unfinished
                if findings[0].weight is Weight.BLOCKS:
                    del result.unfinished[failing]
            result.findings += findings
            if failing and base and base.run.outcome(history.earlier[failing].declaration).holds:
                result.broken |= _in_old_declarations(errors, history)
        warnings = [failure for failure in failures if failure.is_warning]
        old_warnings = {f for base in bases.values() for f in base.failures if f.is_warning}
        result.findings += judge_messages(warnings, list(old_warnings), history)
        return result

    async def _verify_base(
        self, batch: Batch, failures: Sequence[ProofFailure], history: History
    ) -> dict[Declaration, BaseRun]:
        """Verify on the base what fails now. Leave out whatever Dafny gave no verdict on."""
        homes = {unit.old_path: unit.before for unit in batch.units if unit.before}
        ignored = {unit.path for unit in batch.units if not unit.is_tracked}
        asked: dict[Program, dict[Declaration, Declaration]] = defaultdict(dict)
        for failing in filter(None, (failure.declaration for failure in failures)):
            if (old := history.earlier.get(failing)) and failing.file not in ignored:
                asked[homes.get(old.declaration.file, old.program)][failing] = old.declaration
        found: dict[Declaration, BaseRun] = {}
        for program, pairs in asked.items():
            with suppress(LemmabotError):  # a base that cannot run excuses nothing
                if base := await self._run_base(program, list(pairs.values())):
                    found |= dict.fromkeys(pairs, base)
        return found

    async def _run_base(self, program: Program, only: Sequence[Declaration]) -> BaseRun | None:
        assert self.scope.base is not None
        seconds = WALL_SECONDS * len({declaration.file for declaration in only})
        run = await self.verifier.run(program, only=only, seconds=seconds)
        if run.ending is RunStatus.REJECTED and (
            whole := await asyncio.to_thread(within_root, self.scope.base, self.config, program)
        ):
            program, run = whole, await self.verifier.run(whole, only=only, seconds=seconds)
        if run.ending is not RunStatus.FINISHED:
            return None
        return BaseRun(run, await asyncio.to_thread(failures_in, program, run, program.files))


def _is_in_new_placeholder(unfinished: dict[Declaration, Finding], failure: ProofFailure) -> bool:
    """Return whether the failure is in a new placeholder, which blocks anyway."""
    declaration = failure.declaration
    is_callable = declaration is not None and declaration.kind.is_callable
    return is_callable and declaration in unfinished and unfinished[declaration].new


def _in_old_declarations(
    failures: Sequence[ProofFailure], history: History
) -> dict[Finding, Declaration]:
    """Return the failures that lie in the head's own version of one of the base's declarations."""
    return {
        failure.finding: declaration
        for failure in failures
        if (declaration := failure.declaration) and declaration in history.earlier
        if failure.finding.name == declaration.qualified_name and not failure.is_warning
    }


def _without_files(units: Sequence[Unit], lost: set[str]) -> list[Unit]:
    programs = {program for unit in units for program in (unit.program, unit.before) if program}
    smaller = {p: p.without(lost) for p in programs if not p.files.keys() <= lost}
    return [
        replace(u, program=smaller[u.program], before=u.before and smaller.get(u.before))
        for u in units
    ]
