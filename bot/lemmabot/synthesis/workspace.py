"""The files with this run's answers in them, and the way by which an answer gets there.

During the search the gate judges answers in an excerpt, many to a run. That is provisional:
`confirm` then puts each file's real bytes through the gate, and takes out what fails there.
"""

import asyncio
import contextlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import lies_in
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.excerpts import excerpt
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.dafny.source.lexer import scan, spelling
from lemmabot.errors import LemmabotError
from lemmabot.gate import (
    Admission,
    Answer,
    Depth,
    Extent,
    Helper,
    Limits,
    Refusal,
    Status,
    examine,
    splice_all,
)
from lemmabot.gate.header_diff import excuses
from lemmabot.iterables import reachable
from lemmabot.synthesis.helpers import fitted, is_declared_in, name_of, without_helpers, words
from lemmabot.synthesis.shared_runs import SharedRuns
from lemmabot.synthesis.target import Target, by_file
from lemmabot.tactics import trim
from lemmabot.text import decode
from lemmabot.tree import Tree, is_dafny


@dataclass(frozen=True)
class Trial:
    """What the gate made of an answer."""

    answer: Answer
    admission: Admission
    helpers: Mapping[str, Declaration]
    """Those that it added to the admission's program, by their names in the answer."""

    @property
    def status(self) -> Status:
        return self.admission.status

    @property
    def is_proof(self) -> bool:
        """Dafny proves it, though perhaps from declarations that are not proved yet."""
        return self.status in (Status.ACCEPTED, Status.WAITS)


@dataclass(frozen=True, eq=False)
class _Candidate:
    target: Target
    answer: Answer
    seconds: float | None = None


class Workspace:
    def __init__(self, verifier: Verifier, tree: Tree | None) -> None:
        self.tree = tree
        self.targets: list[Target] = []
        self.admitted: dict[Target, Admission] = {}
        """Those whose answers are in the files."""
        self.placeholders: dict[Target, Answer] = {}
        """Bodies that stand in the files, unchecked, until an answer replaces them."""
        self.failing_neighbours: set[Declaration] = set()
        """What was seen to fail, and is no target."""
        self.kept_helpers: dict[Helper, str] = {}
        """Helpers that a model proved by themselves, each with its file."""
        self._verifier = verifier
        self._waiting: dict[Target, Trial] = {}
        self._programs: dict[tuple[object, ...], Program] = {}
        self._runs: dict[tuple[object, ...], SharedRuns[_Candidate, Trial]] = {}

    def failing(self, program: Program) -> frozenset[str]:
        """Return the names in a program that are known not to be proved."""
        unproved = (t for t in self.targets if t not in self.admitted and (t.gap or t.failure))
        found = (*self.failing_neighbours, *(target.declaration for target in unproved))
        return frozenset(each.qualified_name for each in found if each.file in program.files)

    def current(self, program: Program) -> Program:
        """Return a person's program as it would be delivered now."""
        return self._with(program, self.admitted)

    def original(self, program: Program) -> Program:
        """Return a person's program with nothing in it but placeholders."""
        return self._with(program, ())

    def for_search(self, program: Program, *targets: Target) -> Program:
        """Return it as it is now, but for these targets' answers.

        Other bodies that have type errors are left out, since one would stop Dafny for all.
        """
        failed = (t for t in self.targets if t.failure and not t.failure.is_well_formed)
        ill_typed = [t for t in failed if t not in self.admitted and t not in targets]
        return self._with(program, [t for t in self.admitted if t not in targets], ill_typed)

    def helpers_for(self, target: Target) -> list[Helper]:
        """Return the proved helpers that the target can call."""
        scopes = {"", *(outer.qualified_name for outer in target.declaration.enclosing())}
        scopes -= {""} if target.declaration.module else set()
        found = self._helpers_in(target.program.files, [target])
        found += (helper for helper, file in self.kept_helpers.items() if file == target.file)
        return [helper for helper in dict.fromkeys(found) if helper.scope in scopes]

    async def judge(self, target: Target, answer: Answer, limits: Limits) -> Trial:
        """Put an answer to the gate, in one run with the others that are waiting for it."""
        texts = [answer.body, answer.attributes, *(helper.text for helper in answer.helpers)]
        is_alone = target.needs_full_gate or "fuel" in words(*texts)
        shared = replace(limits, seconds=None)
        key = (target if is_alone else target.declaration.source, shared)
        runs = self._runs.setdefault(key, SharedRuns(partial(self._judge_first, shared)))
        trial = await runs.ask(_Candidate(target, answer, limits.seconds))
        if cycle := self._cycle_through(target, trial):
            return await self._judge_cycle(target, trial, cycle, shared)
        return trial

    async def trimmed(self, target: Target, answer: Answer, seconds: float) -> Trial | None:
        """Return it without its failing and needless assertions and invariants, if that passes."""
        if seconds <= 0 or words(answer.body).isdisjoint({"assert", "invariant"}):
            return None
        program, whole = self.for_search(target.program, target), self._fitted(target, answer)[0]
        new = without_helpers(whole, self._helpers_in(program.files, [target]))
        shorter = await trim(self._verifier, program, target.within(program), new, seconds=seconds)
        if shorter is None or spelling(scan(shorter.body)[0]) == spelling(scan(whole.body)[0]):
            return None
        trial = await self.judge(
            target, replace(whole, body=shorter.body), Limits(target.resource_limit)
        )
        return trial if trial.is_proof else None

    def keep(self, target: Target, trial: Trial) -> None:
        """Take a proof. It goes into the file as soon as all that it waits for is there."""
        self._waiting[target] = trial
        target.answer = self._fitted(target, trial.answer)[0]
        while ready := [t for t in self._waiting if not self._still_needed(t)]:
            for each in ready:
                proof = self._waiting.pop(each)
                each.answer, each.waits_for = self._fitted(each, proof.answer)[0], ()
                self.admitted[each] = proof.admission
                if each.is_unwritten_function:  # a proof may have failed for want of its body
                    self.failing_neighbours.clear()
        for each in self._waiting:
            each.waits_for = self._still_needed(each)

    def keep_helpers(self, target: Target, answer: Answer) -> dict[str, str]:
        """Offer a proved answer's helpers to every target of the file. Return their new names."""
        whole, names = self._fitted(target, answer)
        self.kept_helpers |= dict.fromkeys(whole.helpers, target.file)
        return names

    async def confirm(self, targets: Sequence[Target], depth: Depth) -> dict[Target, Admission]:
        """Gate one file's answers on its real bytes. Take out and return those that fail."""
        now, file = self.current(targets[0].program), targets[0].file
        if all(
            each.status is Status.ACCEPTED and each.is_final and each.program.files == now.files
            for each in (self.admitted[target] for target in targets)
        ):
            return {}
        before = now.with_source(self.original(targets[0].program).files[file])
        written, extent = [t.within(before) for t in targets], Extent(depth, self.failing(now))
        try:
            found = await examine(
                self._verifier, before, now.files[file], written, Limits(), extent
            )
        except LemmabotError:
            self.admitted = {t: each for t, each in self.admitted.items() if t not in targets}
            raise
        for target in targets:
            self.admitted[target] = found[target.name]
            target.waits_for = found[target.name].waits_for
        refused = [t for t in targets if self.admitted[t].status is not Status.ACCEPTED]
        return {target: self.admitted.pop(target) for target in refused}

    def _with(
        self, program: Program, answered: Iterable[Target], bodiless: Sequence[Target] = ()
    ) -> Program:
        """Return the program with these answers. It is cached, since its analysis lives with it."""
        answers = self.placeholders | {t: t.answer for t in answered if t.answer}
        answers = {t: answer for t, answer in answers.items() if t.file in program.files}
        cut = [target for target in bodiless if target.file in program.files]
        key = (program, *answers.items(), *cut)
        if key not in self._programs:
            now, present = program, set[Helper]()
            for targets in by_file(answers).values():
                now = now.with_source(_spliced(now, {t: answers[t] for t in targets}, present))
            for target in cut:
                own = target.within(now)
                now = now.with_source(own.source.replace(Span(own.header.end, own.span.end), ""))
            self._programs = dict(list(self._programs.items())[-7:])
            self._programs[key] = program if now.files == program.files else now
        return self._programs[key]

    async def _judge_first(
        self, limits: Limits, waiting: Sequence[_Candidate]
    ) -> dict[_Candidate, Trial]:
        """Judge the first candidate of each target, as far as they can share a run."""
        chosen = [*{each.target: each for each in reversed(waiting)}.values()]
        chosen.sort(key=waiting.index)
        while True:
            trials = await self._judge_together(chosen, limits)
            if len(chosen) == 1:
                return trials
            if not all(t.status is Status.REFUSED for t in trials.values()):
                if all(trial.admission.is_well_formed for trial in trials.values()):
                    return trials
                if ill_typed := _with_own_errors(trials):
                    return ill_typed
            chosen = chosen[: len(chosen) // 2]  # one answer stops them all, so find which

    async def _judge_together(
        self, candidates: Sequence[_Candidate], limits: Limits
    ) -> dict[_Candidate, Trial]:
        targets = [each.target for each in candidates]
        if any(each.answer.helpers for each in candidates):
            await asyncio.to_thread(lambda: self._texts)  # so that the event loop reads no file
        before = self.for_search(targets[0].program, *targets)
        present = set(self._helpers_in(before.files, targets))
        answers: dict[Target, Answer] = {}
        names: dict[Target, dict[str, str]] = {}
        for each in candidates:
            taken = {name_of(helper) for answer in answers.values() for helper in answer.helpers}
            answers[each.target], names[each.target] = self._fitted(each.target, each.answer, taken)
        depth = Depth.FILE if targets[0].needs_full_gate else Depth.EXCERPT
        extent = Extent(depth, self.failing(before))
        source = await asyncio.to_thread(_spliced, before, answers, present)
        seconds = [each.seconds for each in candidates]
        limits = replace(limits, seconds=None if None in seconds else max(filter(None, seconds)))
        written = [target.within(before) for target in targets]
        verdicts = await examine(self._verifier, before, source, written, limits, extent)
        return {
            each: _trial(each.answer, verdicts[each.target.name], before, names[each.target])
            for each in candidates
        }

    def _cycle_through(self, target: Target, trial: Trial) -> list[Target]:
        """Return the waiting targets that this proof rests on, and that rest on it in turn."""
        needs = {each.name: each.waits_for for each in self._waiting}
        needs[target.name] = trial.admission.waits_for

        def beneath(name: str) -> list[str]:
            return reachable(needs[name], lambda each: needs.get(each, ()))

        used = (t for t in self._waiting if t is not target and t.name in beneath(target.name))
        return [other for other in used if target.name in beneath(other.name)]

    async def _judge_cycle(
        self, target: Target, trial: Trial, cycle: Sequence[Target], limits: Limits
    ) -> Trial:
        """Judge mutually recursive proofs in one run, so that Dafny checks that they terminate."""
        if all(other.file == target.file for other in cycle):
            own = _Candidate(target, trial.answer)
            others = [_Candidate(other, self._waiting[other].answer) for other in cycle]
            together = await self._judge_together([own, *others], limits)
            if all(each.is_proof for each in together.values()):
                return together[own]
        names = tuple(other.name for other in cycle)
        listed = " and ".join(names)
        refusal = Refusal(
            f"It rests on {listed}, which rests on it. Do not call {listed}.", calls=names
        )
        verdict = replace(trial.admission, status=Status.REFUSED, refusals=(refusal,), waits_for=())
        return replace(trial, admission=verdict)

    def _still_needed(self, target: Target) -> tuple[str, ...]:
        proved = {each.name for each in self.admitted if each.file in target.program.files}
        return tuple(n for n in self._waiting[target].admission.waits_for if n not in proved)

    def _fitted(
        self, target: Target, answer: Answer, taken: Collection[str] = ()
    ) -> tuple[Answer, dict[str, str]]:
        """Rename the answer's helpers so that they clash in no file, as any may include this."""
        others = self._helpers_in({each.file for each in self.admitted}, [target])
        in_use = {*taken, *map(name_of, (*others, *self.kept_helpers))}

        def is_taken(name: str) -> bool:
            texts = (*(source.text for source in target.program.files.values()), *self._texts)
            return name in in_use or any(name in text and name in words(text) for text in texts)

        scoped = (_with_scope(helper, target) for helper in answer.helpers)
        new = tuple(helper for helper in scoped if not is_declared_in(target.program, helper))
        return fitted(replace(answer, helpers=new), self.helpers_for(target), is_taken)

    def _helpers_in(self, files: Collection[str], left_out: Collection[Target]) -> list[Helper]:
        answers = (t.answer for t in self.admitted if t.file in files and t not in left_out)
        return [helper for answer in answers if answer for helper in answer.helpers]

    @cached_property
    def _texts(self) -> list[str]:
        """The text of every Dafny file in the repository."""
        texts = []
        for path in filter(is_dafny, self.tree.paths if self.tree else ()):
            with contextlib.suppress(LemmabotError):
                texts.append(decode((self.tree and self.tree.read(path)) or b"")[0])
        return texts


def own_answer(target: Target) -> Answer:
    return Answer(excerpt(target.declaration, target.declaration.body))


def _with_scope(helper: Helper, target: Target) -> Helper:
    """Name the helper's module or type, so that it goes to the same place for any target."""
    if helper.scope is not None and not helper.is_import:
        return helper
    owner = target.declaration.module if helper.is_import else target.declaration.parent
    return replace(helper, scope=owner.qualified_name if owner else "")


def _spliced(
    program: Program, answers: Mapping[Target, Answer], present: set[Helper]
) -> SourceFile:
    """Put one file's answers in. Only helpers that are not `present` are added, and then are."""
    edits = {}
    for target, answer in answers.items():
        is_unchanged = target.is_repair and answer == own_answer(target)
        if not is_unchanged or excuses(target.declaration):
            edits[target.within(program)] = without_helpers(answer, present)
            present.update(answer.helpers)
    return splice_all(program, edits) if edits else program.files[next(iter(answers)).file]


def _trial(answer: Answer, verdict: Admission, before: Program, names: Mapping[str, str]) -> Trial:
    declarations = () if verdict.status is Status.REFUSED else verdict.program.declarations
    added = {
        d.name: d for d in declarations if d.kind.is_callable and not before.get(d.qualified_name)
    }
    return Trial(answer, verdict, {old: added[new] for old, new in names.items() if new in added})


def _with_own_errors(trials: Mapping[_Candidate, Trial]) -> dict[_Candidate, Trial]:
    """Return the trials of a run that a type error stopped, for those that have one themselves."""
    found = {}
    for candidate, trial in trials.items():
        pieces = (trial.admission.target, *trial.helpers.values())
        if own := [e for e in trial.admission.diagnostics if any(lies_in(e, d) for d in pieces)]:
            verdict = replace(trial.admission, diagnostics=tuple(own))
            found[candidate] = replace(trial, admission=verdict)
    return found
