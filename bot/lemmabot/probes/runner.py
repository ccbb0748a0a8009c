"""Run probes: declarations added to a scratch copy in order to put a question to Dafny.

Many probes share one run, and one that Dafny refuses or crashes on costs the others no answer.
A probe is proved only if its contract is well-formed too: Dafny assumes an ill-formed contract's
side conditions while it checks the body.
"""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, TypeVar

from lemmabot import __version__
from lemmabot.cache import Cache, MemoryCache, content_key, recall, remember
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit, add_after, edited, sibling_name
from lemmabot.dafny.run.output import DafnyBroke
from lemmabot.dafny.run.result import Diagnostic, ProofOutcome, Run, RunStatus, lies_in
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.probes.sharing import PREFIX, ProbeProgram, merged_program, sharing_groups
from lemmabot.probes.text import without_proofs

__all__ = ["PREFIX", "Build", "ProbeOutcome", "ProbeResult", "ProbeText", "Prober"]

_CACHE_KIND, _CACHE_VERSION = "probes", 3
_BASE_SECONDS, _SECONDS_A_PROBE = 120.0, 5.0
_MOST_HALVINGS = 31
_MOST_CUTS = 6
_GATHERING_SECONDS = 0.05
_REVEALS_ANYTHING_SINCE = (4, 8)
"""Where `reveal` may name a transparent function, probes ignore a default opacity."""
_Question = TypeVar("_Question")

Build = Callable[[Sequence[_Question]], tuple[Program, Sequence[str]]]
"""Makes the scratch program for some questions, and names the probes to verify in it."""


class ProbeOutcome(StrEnum):
    PROVED = "proved"
    NOT_PROVED = "not-proved"
    """Dafny found no proof, which refutes nothing. Also a well-formed probe without a body."""
    UNDECIDED = "undecided"
    """The solver used up a probe's resources."""
    TIMED_OUT = "timed-out"
    """The solver's clock ran out on this probe."""
    ILL_FORMED = "ill-formed"
    """Its own contract may be undefined, so it proves nothing, whatever became of its body."""
    REJECTED = "rejected"
    """It, or the program around it, has a parse or type error."""
    NOT_RUN = "not-run"
    """Dafny crashed, or the wall clock ran out."""

    @property
    def is_cut_short(self) -> bool:
        """Whether the solver was kept from trying as hard as a probe allows."""
        return self in (ProbeOutcome.TIMED_OUT, ProbeOutcome.REJECTED, ProbeOutcome.NOT_RUN)


@dataclass(frozen=True)
class ProbeResult:
    outcome: ProbeOutcome
    reason: str = ""
    """Dafny's message."""
    code: str = ""
    """The line that the message is about."""

    @property
    def decision(self) -> Decision:
        """Whether Dafny proves the probe. NO means that it looked and found no proof."""
        if self.outcome is ProbeOutcome.PROVED:
            return Decision.YES
        return Decision.NO if self.outcome is ProbeOutcome.NOT_PROVED else Decision.UNKNOWN


class ProbeText(NamedTuple):
    after: Declaration
    """The probe stands after this, and so sees the same names."""
    write: Callable[[str], str]
    """Returns the probe's declaration, given its name."""


@dataclass(frozen=True)
class _Reply:
    """What became of one scratch program."""

    results: Mapping[str, ProbeResult]
    obstacle: str = ""
    """The error that stopped the run, if no probe could be blamed for it."""
    is_repeatable: bool = True


class Prober:
    def __init__(
        self, verifier: Verifier, cache: Cache | None = None, *, shares_runs: bool = False
    ) -> None:
        """With `shares_runs`, questions that are asked at about the same time share a run.

        Cancelling one of them then cancels the others.
        """
        self._verifier, self._cache = verifier, cache or MemoryCache()
        self._shares_runs = shares_runs
        self._waiting: list[ProbeProgram] = []
        self._next_runs: asyncio.Task[dict[ProbeProgram, _Reply | BaseException]]
        self.breakdowns: list[str] = []
        """Why some probe could not run: Dafny crashed, or was stopped."""

    async def decide(
        self, questions: Sequence[_Question], build: Build[_Question]
    ) -> dict[str, Decision]:
        """Return whether Dafny proves each probe, by its qualified name."""
        return {name: r.decision for name, r in (await self.results(questions, build)).items()}

    async def ask_each(
        self,
        program: Program,
        probes: Mapping[_Question, ProbeText],
        edits: Callable[[Program], Iterable[Edit]] = without_proofs,
    ) -> dict[_Question, ProbeResult]:
        """Add one probe for each question to a copy of the program, and return its result.

        `edits` prepares the copy. By default, proofs are emptied and definitions stay.
        """
        names = {question: f"{PREFIX}Case{number}" for number, question in enumerate(probes)}
        qualified = {q: sibling_name(probes[q].after, name) for q, name in names.items()}

        def build(batch: Sequence[_Question]) -> tuple[Program, list[str]]:
            added = (add_after(probes[q].after, probes[q].write(names[q])) for q in batch)
            return edited(program, [*edits(program), *added]), [qualified[q] for q in batch]

        results = await self.results(list(probes), build)
        return {question: results[name] for question, name in qualified.items()}

    async def results(
        self, questions: Sequence[_Question], build: Build[_Question]
    ) -> dict[str, ProbeResult]:
        """Return the result of every probe, by its qualified name.

        A batch that stops Dafny is halved. Where the halves keep stopping it in the same way,
        the program around them is to blame.
        """
        results: dict[str, ProbeResult] = {}
        room = _MOST_HALVINGS

        async def ask(batch: Sequence[_Question]) -> str:
            reply = await self._recall_or_ask(ProbeProgram(*await asyncio.to_thread(build, batch)))
            results.update(reply.results)
            return reply.obstacle

        async def halve(batch: Sequence[_Question]) -> None:
            nonlocal room
            if len(batch) > 1 and room > 0:
                room -= 2
                halves = (batch[: len(batch) // 2], batch[len(batch) // 2 :])
                first, second = await asyncio.gather(*map(ask, halves))
                if first != second or len(batch) * 4 > len(questions):
                    stopped = zip(halves, (first, second), strict=True)
                    await asyncio.gather(*(halve(half) for half, why in stopped if why))

        if questions and await ask(questions):
            await halve(questions)
        self.breakdowns += {r.reason for r in results.values() if r.outcome is ProbeOutcome.NOT_RUN}
        return results

    async def _recall_or_ask(self, job: ProbeProgram) -> _Reply:
        program = job.program
        texts = {path: source.text for path, source in program.files.items()}
        versions = (__version__, _CACHE_VERSION, str(await self._verifier.toolchain(program)))
        key = content_key(versions, program.settings, texts, job.probes)
        if stored := await recall(self._cache, _CACHE_KIND, key, _Reply):
            return stored
        reply = await (self._run_shared(job) if self._shares_runs else self._run_alone(job))
        if reply.is_repeatable:
            await remember(self._cache, _CACHE_KIND, key, reply)
        return reply

    async def _run_shared(self, job: ProbeProgram) -> _Reply:
        if not self._waiting:
            self._next_runs = asyncio.create_task(self._run_waiting())
        self._waiting.append(job)
        reply = (await self._next_runs)[job]
        if isinstance(reply, BaseException):
            raise reply
        return reply

    async def _run_waiting(self) -> dict[ProbeProgram, _Reply | BaseException]:
        await asyncio.sleep(_GATHERING_SECONDS)
        groups, self._waiting = list(sharing_groups(self._waiting)), []
        runs = await asyncio.gather(*map(self._run_together, groups), return_exceptions=True)
        return {
            job: replies if isinstance(replies, BaseException) else replies[at]
            for jobs, replies in zip(groups, runs, strict=True)
            for at, job in enumerate(jobs)
        }

    async def _run_together(self, jobs: Sequence[ProbeProgram]) -> list[_Reply]:
        if len(jobs) > 1:
            program, names = await asyncio.to_thread(merged_program, jobs)
            try:
                run = await self._verify(program, [new for own in names for new in own.values()])
            except DafnyBroke:
                run = None
            if run and run.ending is RunStatus.FINISHED:
                return [
                    _Reply(
                        {old: _result(run, program, new) for old, new in own.items()},
                        is_repeatable=not run.timed_out,
                    )
                    for own in names
                ]
        return await asyncio.gather(*map(self._run_alone, jobs))

    async def _run_alone(self, job: ProbeProgram) -> _Reply:
        """Run one program, cutting out the probes that Dafny refuses until it reads the rest."""
        program, left = job.program, list(job.probes)
        refused: dict[str, ProbeResult] = {}
        for cuts in range(_MOST_CUTS + 1):
            try:
                run = await self._verify(program, left)
            except DafnyBroke as error:
                crashed = dict.fromkeys(left, ProbeResult(ProbeOutcome.NOT_RUN, str(error)))
                return _Reply(refused | crashed, str(error), is_repeatable=False)
            blamed = _refused_probes(run, program)
            if not blamed or cuts == _MOST_CUTS:
                break
            for probe, error_in_it in blamed.items():
                if probe.qualified_name in left:
                    left.remove(probe.qualified_name)
                    refused[probe.qualified_name] = _as(ProbeOutcome.REJECTED, error_in_it, program)
            if not left:
                return _Reply(refused)
            program = edited(program, (Edit(probe.file, probe.span) for probe in blamed))
        results = refused | {name: _result(run, program, name) for name in left}
        is_rejected = run.ending is RunStatus.REJECTED and bool(run.errors)
        return _Reply(results, run.errors[0].message if is_rejected else "", not run.timed_out)

    async def _verify(self, program: Program, names: Sequence[str]) -> Run:
        if (await self._verifier.toolchain(program)).version >= _REVEALS_ANYTHING_SINCE:
            options = {k: v for k, v in program.options.items() if k != "default-function-opacity"}
            program = replace(program, options=options) if options != program.options else program
        probes = await asyncio.to_thread(lambda: [d for name in names if (d := program.get(name))])
        return await self._verifier.search(
            program,
            probes,
            resource_limit=CANDIDATE_RESOURCES,
            seconds=_BASE_SECONDS + _SECONDS_A_PROBE * len(probes),
        )


def _refused_probes(run: Run, program: Program) -> dict[Declaration, Diagnostic]:
    if run.ending is not RunStatus.REJECTED:
        return {}
    added = (d for d in program.declarations if d.kind.is_callable and d.name.startswith(PREFIX))
    return {probe: errors[0] for probe in added if (errors := run.errors_in(probe))}


def _result(run: Run, program: Program, name: str) -> ProbeResult:
    probe, row = program.get(name), run.rows.get(name)
    if run.ending is RunStatus.STOPPED:
        return ProbeResult(ProbeOutcome.NOT_RUN, "Dafny was stopped, since it ran out of time.")
    if run.ending is RunStatus.REJECTED or probe is None:
        return _as(ProbeOutcome.REJECTED, next(iter(run.errors), None), program)
    errors = run.errors_in(probe)
    first = next(iter(errors), None)
    if row and row.outcome is ProofOutcome.UNDECIDED:
        late = next((error for error in errors if "timed out" in error.message.lower()), None)
        return _as(
            ProbeOutcome.TIMED_OUT if late else ProbeOutcome.UNDECIDED, late or first, program
        )
    if row and row.outcome is ProofOutcome.FAILED:
        in_contract = next((error for error in errors if _is_in_clauses(error, probe)), None)
        if in_contract or probe.body is None or row.body is ProofOutcome.PROVED:
            return _as(ProbeOutcome.ILL_FORMED, in_contract or first, program)
    if row and run.outcome(probe) is ProofOutcome.PROVED:
        return ProbeResult(ProbeOutcome.PROVED)
    return _as(ProbeOutcome.NOT_PROVED, first, program)


def _is_in_clauses(error: Diagnostic, probe: Declaration) -> bool:
    offset = error.offset_in(probe.source)
    return lies_in(error, probe) and any(clause.span.covers(offset) for clause in probe.clauses)


def _as(outcome: ProbeOutcome, error: Diagnostic | None, program: Program) -> ProbeResult:
    if error is None:
        return ProbeResult(outcome)
    source = program.files.get(error.file)
    code = source.line_text(error.line).strip() if source else ""
    return ProbeResult(outcome, error.message, code)
