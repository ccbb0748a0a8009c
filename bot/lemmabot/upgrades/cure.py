"""Make brittle or expensive proofs hold: by the known remedies, and then by synthesis.

An edit is kept only if the real files then meet its goal under every verifier, and the gate admits
it. The gate lets no contract, code or limit change.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import TypeVar

from lemmabot import synthesis
from lemmabot.cancellation import until
from lemmabot.config import Config
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.file import SourceFile, Span
from lemmabot.errors import LemmabotError
from lemmabot.findings import Level, Operation, Proof, TargetStatus, Usage, stable_id
from lemmabot.gate import Status, examine
from lemmabot.gate.read_answer import read_file
from lemmabot.iterables import by_key
from lemmabot.llm import Allowance, Model
from lemmabot.results import SynthesisResult
from lemmabot.upgrades.measure import Key, key_of, measure
from lemmabot.upgrades.search import Case, Trial, find_unused_functions, run_trials

Sources = dict[str, SourceFile]
_T = TypeVar("_T")

ANY_COST = 2**63
_TRIALS_BY_ROUND = (1, 4, 8, 8, 8)
"""For each proof. The first remedy cures most, and a trial that fails is dear."""


@dataclass
class Cure:
    config: Config
    model: Model | None
    show: Callable[[str], None]
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    """Set it to end the search. What is cured by then is still delivered."""
    verifiers: Sequence[Verifier] = ()
    """A proof has to hold under each. The first is the project's own, and runs the gate."""
    programs: Sequence[Program] = ()
    _cases: list[Case] = field(default_factory=list)
    _sources: Sources = field(default_factory=dict)

    def add(self, key: Key, before: Sequence[Proof], goal: int, trouble: str) -> None:
        """Take a proof on, unless it has no text to edit, as an inherited member has none."""
        file, name = key
        program = next((each for each in self.programs if file in each.inputs), None)
        if program and (target := program.get(name)) and target.kind.is_callable and target.body:
            self._cases.append(case := Case(program, target, before, goal, notes=[trouble]))
            # The gate refuses a whole file for one `assume`, so such a proof is left out at once.
            if isinstance(refusals := read_file(program, [target], target.source), tuple):
                case.notes.append(f"The gate would refuse any edit: {refusals[0]}")
                case.is_open = False

    async def run(self) -> SynthesisResult:
        """Try to cure each proof that was added, within the pull request's budget of time."""
        clock = Allowance(self.config.budget.pull_request, "pull_request")
        started = time.monotonic()
        for program in self.programs:
            if own := [case for case in self._open() if case.program is program]:
                await until(self.stop, self._try_remedies(own, clock))
                await self._keep_the_best(own)
        for case in self._open():
            # Tactics add hints, which mend a proof that is refuted, and seldom make one cheaper.
            is_refuted = case.before[case.hardest].outcome == "failed"
            if (self.model or is_refuted) and clock.seconds_left() > 0:
                await until(self.stop, self._try_repair(case))
        advice = "Try smaller lemmas." if clock.seconds_left() > 0 else clock.out_of_time()
        advice = "Run it again to go on from here." if self.stop.is_set() else advice
        for case in self._open():
            case.notes.append(f"No edit that helps enough was found. {advice}")
        each = (time.monotonic() - started) / max(len(self._cases), 1)
        done = (_operation(case, each) for case in self._cases)
        return SynthesisResult(tuple(done), (), {p: s.raw for p, s in self._sources.items()})

    async def measuring(self, step: str, work: Awaitable[_T]) -> _T:
        """Await runs that come before any cure, so that a stop leaves nothing to deliver."""
        self.show(step)
        if (found := await until(self.stop, work)) is None:
            raise LemmabotError("Stopped while measuring. Run it again: finished work is cached.")
        return found

    async def _try_remedies(self, cases: Sequence[Case], clock: Allowance) -> None:
        version = min([(await v.toolchain(cases[0].program)).version for v in self.verifiers])
        for number, size in enumerate(_TRIALS_BY_ROUND, start=1):
            left = [case for case in cases if case.best.cost > case.goal]
            # Dafny 2.3 counts no resources.
            if left and clock.seconds_left() > 0 and version >= (4,):
                self.show(f"Trying remedies on {len(left)} of {len(cases)} proofs, round {number}")
                if number == 2:
                    await find_unused_functions(left, self.verifiers[0])
                trials = [trial for case in left for trial in case.next_trials(version)[:size]]
                await run_trials(trials, self.verifiers)
                await self._confirmed(cases)

    async def _keep_the_best(self, cases: Sequence[Case]) -> None:
        while chosen := await self._confirmed(cases):
            sources = _with_remedies(chosen)
            refused = await self._refused_by_gate([trial.case for trial in chosen], sources)
            if not refused:
                self._sources |= sources
                for trial in chosen:
                    how = " and ".join(remedy.description for remedy in trial.remedies)
                    trial.case.note_cure(how, trial.cost, Level.TACTIC)
                return
            cases = [case for case in cases if case not in refused]

    async def _confirmed(self, cases: Sequence[Case]) -> list[Trial]:
        """Verify each proof's best trial in the real files, and return those that meet the goal."""
        while chosen := [c.best for c in cases if c.best.remedies and c.best.cost <= c.goal]:
            costs = await self._costs([trial.case for trial in chosen], _with_remedies(chosen))
            for trial in chosen:
                trial.cost = max(trial.cost, costs[trial.case])
            if all(trial.cost <= trial.case.goal for trial in chosen):
                break
        return chosen

    async def _try_repair(self, case: Case) -> None:
        """Have synthesis repair the proof where it does worst, under a limit that it misses."""
        name, verifier = case.target.qualified_name, self.verifiers[case.hardest]
        self.show(f"Repairing {name}")
        program = _updated(case.program, self._sources).verifying_only([case.target.file])
        target, spent = program.find(name), list[Usage]()
        mark = f" {{:resource_limit {case.goal}}}" * (case.before[case.hardest].cost < inf)
        place = target.keyword_span.end
        marked = program.with_source(target.source.replace(Span(place, place), mark))
        engine = (self.config, verifier, verifier.cache, self.model)
        source = await synthesis.prove_one(marked, marked.find(name), *engine, spent.append)
        case.usage = sum(spent, Usage())
        if source:
            text = source.text[:place] + source.text[place:].replace(mark, "", 1)
            sources = {source.path: source.with_text(text)}
            cost = (await self._costs([case], sources))[case]
            if cost <= case.goal and not await self._refused_by_gate([case], sources):
                self._sources |= sources
                level = Level.MODEL if case.usage.calls else Level.TACTIC
                case.note_cure("a repair", cost, level)

    async def _costs(self, cases: Sequence[Case], sources: Sources) -> dict[Case, float]:
        """Return each proof's worst cost in the edited files. New helpers count towards it."""
        self.show(f"Confirming the edits to {', '.join(sources)}")
        programs = [_updated(program, self._sources | sources) for program in self.programs]
        before = _updated(cases[0].program, self._sources)
        written = (d for d in _updated(before, sources).declarations if d.kind.is_callable)
        helpers = [key_of(d) for d in written if not before.get(d.qualified_name)]
        keys = {case: [key_of(case.target), *helpers] for case in cases}
        wanted = {key for own in keys.values() for key in own}
        most = max(case.goal for case in cases)  # a query that costs more has missed it already
        limit = most + 1 if most < ANY_COST else None
        runs = await asyncio.gather(*(measure(v, programs, wanted, limit) for v in self.verifiers))
        return {c: max(sum(run[key].cost for key in keys[c]) for run in runs) for c in cases}

    async def _refused_by_gate(self, cases: Sequence[Case], sources: Sources) -> list[Case]:
        refused = []
        for path, source in sources.items():
            own = {case.target.qualified_name: case for case in cases if case.target.file == path}
            program = _updated(cases[0].program, self._sources).verifying_only([path])
            judged = await examine(self.verifiers[0], program, source, [*map(program.find, own)])
            for name, admission in judged.items():
                if admission.status is not Status.ACCEPTED:
                    refused.append(own[name])
                    own[name].notes.append(f"The gate refused an edit: {admission.reasons[0]}")
        return refused

    def _open(self) -> list[Case]:
        return [case for case in self._cases if case.is_open]


def _operation(case: Case, seconds: float) -> Operation:
    target = case.target
    return Operation(
        stable_id(key_of(target)),
        target.qualified_name,
        target.file,
        target.line,
        TargetStatus.VERIFIED if case.cured_by else TargetStatus.PENDING,
        case.cured_by,
        len(case.trials),
        case.usage,
        seconds,
        " ".join(case.notes),
        is_repair=True,
    )


def _with_remedies(trials: Sequence[Trial]) -> Sources:
    edits = by_key(
        (trial.case.target.source, edit)
        for trial in trials
        for remedy in trial.remedies
        for edit in remedy.edits
    )
    return {source.path: source.replace_all(own) for source, own in edits.items()}


def _updated(program: Program, sources: Sources) -> Program:
    return replace(program, files={p: sources.get(p, old) for p, old in program.files.items()})
