"""Verify one batch of files, and tell its new failures from those that the base had."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from lemmabot.analysis.proof_cache import verify_declarations
from lemmabot.analysis.unfinished import UnfinishedReason, gap_of
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Run, RunStatus
from lemmabot.dafny.run.verifier import WALL_SECONDS, Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding
from lemmabot.proofs.affected_files import within_root
from lemmabot.proofs.debt import hidden_by_debt, mark_debt
from lemmabot.proofs.failures import ProofFailure, failures_in
from lemmabot.proofs.plan import Batch, Change
from lemmabot.proofs.unfinished import unfinished_in
from lemmabot.tree import FileSelection, Tree


@dataclass
class Verified:
    """What became of one batch."""

    batch: Batch
    run: Run | None = None
    findings: list[Finding] = field(default_factory=list)
    failing: dict[Finding, Declaration] = field(default_factory=dict)
    """The declaration whose proof each finding is about."""
    broken: dict[Finding, Declaration] = field(default_factory=dict)
    """The failures of declarations that verified on the base."""
    unfinished: dict[Declaration, Finding] = field(default_factory=dict)
    breakdown: str = ""

    @property
    def is_finished(self) -> bool:
        return self.run is not None and self.run.ending is RunStatus.FINISHED

    @property
    def is_newly_unreadable(self) -> bool:
        is_rejected = self.run is not None and self.run.ending is RunStatus.REJECTED
        return is_rejected and any(finding.new for finding in self.findings)


@dataclass(frozen=True)
class Verification:
    scope: FileSelection
    config: Config
    verifier: Verifier
    change: Change

    async def of(self, batch: Batch) -> list[Verified]:
        """Verify the files together, or else one by one, so that one's error hides no other's."""
        try:
            run = await self._run(batch.program, batch.wanted, batch)
            if run.ending is RunStatus.REJECTED and len(batch.units) > 1:
                parts = await asyncio.gather(*(self.of(batch.alone(unit)) for unit in batch.units))
                return [done for part in parts for done in part]
            program, run = await self._in_company(
                self.scope.head, batch.program, batch.wanted, batch, run
            )
            return [await self._judge(replace(batch, program=program), run)]
        except LemmabotError as error:
            return [Verified(batch, breakdown=str(error))]

    async def _run(
        self, program: Program, wanted: Sequence[Declaration] | None, like: Batch
    ) -> Run:
        seconds = WALL_SECONDS * len(like.units)
        if wanted is None:
            return await self.verifier.run(program, seconds=seconds)
        return await verify_declarations(
            self.verifier, program, wanted, seconds=seconds, resolve_all=like.resolve_all
        )

    async def _in_company(
        self,
        tree: Tree,
        program: Program,
        wanted: Sequence[Declaration] | None,
        like: Batch,
        run: Run,
    ) -> tuple[Program, Run]:
        """Some projects verify from one root, and their other files do not resolve alone."""
        if run.ending is RunStatus.REJECTED and (
            whole := await asyncio.to_thread(within_root, tree, self.config, program)
        ):
            second = await self._run(whole, wanted, like)
            if second.ending is not RunStatus.REJECTED:
                return whole, second
        return program, run

    async def _judge(self, batch: Batch, run: Run) -> Verified:
        history, done = self.change.history, Verified(batch, run)
        markers = self.config.synthesis.markers
        done.unfinished = await asyncio.to_thread(
            unfinished_in, batch.declarations, run, markers, history
        )
        files = [unit.path for unit in batch.units]
        failures = await asyncio.to_thread(failures_in, batch.program, run, files)
        if done.is_finished:
            failures = [f for f in failures if f.declaration not in done.unfinished]
        on_base, held = await self._on_base(batch, run, failures) if failures else ([], set())
        done.findings = await asyncio.to_thread(mark_debt, failures, run, on_base, history)
        done.failing = {
            finding: failure.declaration
            for finding, failure in zip(done.findings, failures, strict=True)
            if failure.declaration and done.is_finished and not failure.is_warning
        }
        done.broken = {
            finding: failing
            for finding, failure in zip(done.findings, failures, strict=True)
            if (failing := failure.declaration) in history.earlier
            and failing
            and not failure.is_warning
            if history.earlier[failing].declaration in held
            and finding.name == failing.qualified_name
        }
        if not done.is_finished and not any(finding.new for finding in done.findings):
            hidden = (hidden_by_debt(u.program, done.findings, history) for u in batch.units)
            done.findings += await asyncio.to_thread(lambda: [f for each in hidden for f in each])
        return done

    async def _on_base(
        self, batch: Batch, run: Run, failures: Sequence[ProofFailure]
    ) -> tuple[list[ProofFailure], set[Declaration]]:
        """Run Dafny on the base for what fails now. Return what failed there, and what held."""
        history, base = self.change.history, self.scope.base
        own = {unit.path: unit.before for unit in batch.units if unit.before}
        asked: dict[Program, list[Declaration]] = defaultdict(list)
        is_together = run.ending is RunStatus.FINISHED and len(batch.units) > 1
        befores = {path: self.change.bases[p] if is_together else p for path, p in own.items()}
        for failure in failures:
            before = history.earlier.get(failure.declaration) if failure.declaration else None
            if before and run.ending is RunStatus.FINISHED:
                home = befores.get(failure.finding.file)
                is_there = home is not None and before.declaration.file in home.files
                asked[home if home and is_there else before.program].append(before.declaration)
            elif (
                failure.declaration not in history.subjects or run.ending is not RunStatus.FINISHED
            ):
                for program in befores.values():
                    wanted = program.outline.declarations if batch.wanted is None else batch.wanted
                    earlier = (
                        history.earlier[d].declaration if d in history.earlier else d
                        for d in wanted
                    )
                    asked[program] += (d for d in earlier if program.files.get(d.file) == d.source)
        found: list[ProofFailure] = []
        held: set[Declaration] = set()
        like = replace(batch, resolve_all=batch.resolve_all or run.ending is not RunStatus.FINISHED)
        for program, declarations in asked.items():
            assert base is not None
            with suppress(LemmabotError):  # a base that cannot run excuses nothing
                unique = list(dict.fromkeys(declarations))
                first = await self._run(program, unique, like)
                whole, then = await self._in_company(base, program, unique, like, first)
                found += failures_in(whole, then, list(whole.files))
                held.update(d for d in unique if then.outcome(d).holds and self._is_written(d))
        return found, held

    def _is_written(self, declaration: Declaration) -> bool:
        return gap_of(declaration, self.config.synthesis.markers) in (None, UnfinishedReason.EMPTY)
