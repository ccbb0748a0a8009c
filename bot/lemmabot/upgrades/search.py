"""Try remedies on renamed copies of proofs, so that one start of Dafny judges many.

Each round adds one remedy to the best combination so far. What it finds is only a guess.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import inf

from lemmabot.analysis.contracts import Contract
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import add_after, edited, sibling_name
from lemmabot.dafny.run.result import RunStatus, lies_in
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.source.file import Span, replaced
from lemmabot.dafny.source.lexer import one_line
from lemmabot.findings import Level, Proof, Usage
from lemmabot.iterables import by_key
from lemmabot.upgrades.measure import proof_in
from lemmabot.upgrades.remedies import Remedy, remedies_for

_LEAST_SECONDS, _UNITS_A_SECOND = 5, 1_000_000
_WORTHWHILE = 0.9
"""A remedy that leaves more of the cost than this is not worth a reviewer's time."""


@dataclass(eq=False)
class Trial:
    """Some remedies for one proof, and what the proof costs with them."""

    case: "Case"
    remedies: tuple[Remedy, ...]
    cost: float = inf


@dataclass(eq=False)
class Case:
    """A proof to cure, with all that was tried for it and what came of that."""

    program: Program
    target: Declaration
    before: Sequence[Proof]
    """Under each toolchain or seed."""
    goal: int
    """The most that it may cost afterwards, under any of them."""
    trials: list[Trial] = field(default_factory=list)
    unused_functions: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    """Sentences for the report: what is wrong with it, and what helped or did not."""
    is_open: bool = True
    """False once it is cured, or if the gate would refuse any edit to it."""
    cured_by: Level | None = None
    usage: Usage = field(default_factory=Usage)

    @property
    def hardest(self) -> int:
        return max(range(len(self.before)), key=lambda index: self.before[index].cost)

    @property
    def best(self) -> Trial:
        """The cheapest trial, unless one with fewer remedies is nearly as good or good enough."""
        best = Trial(self, (), self.before[self.hardest].cost)
        for trial in sorted(self.trials, key=lambda each: (len(each.remedies), each.cost)):
            if best.cost > self.goal and trial.cost < _WORTHWHILE * best.cost:
                best = trial
        return best

    @property
    def limit(self) -> int:
        """The resources that a trial gets for each query. One that fails uses them all."""
        proved = max((proof.resources for proof in self.before if proof.cost < inf), default=0)
        return min(self.goal, 2 * proved) + min(self.goal, CANDIDATE_RESOURCES)

    def note_cure(self, how: str, cost: float, level: Level) -> None:
        self.notes.append(f"After {how}, it takes at most {cost:,} resource units.")
        self.is_open, self.cured_by = False, level

    def next_trials(self, version: tuple[int, ...]) -> list[Trial]:
        """Return the untried ways to add one remedy to the best so far, the likeliest first."""
        remedies = remedies_for(self.program, self.target, version, self.unused_functions)
        # Where no remedy helps alone, one may beside the first, which is mostly isolation.
        bases = [self.best.remedies] if self.best.remedies else [(), (*remedies[:1],)]
        # What helped by itself comes first, then what is untried, then what did harm.
        fared = {trial.remedies[-1]: trial.cost for trial in reversed(self.trials)}
        untried = _WORTHWHILE * self.before[self.hardest].cost
        remedies.sort(key=lambda each: (fared.get(each, untried), each in fared))
        tried = {frozenset(trial.remedies) for trial in self.trials}
        choices = [(*base, each) for base in bases for each in remedies if each.fits(base)]
        return [Trial(self, each) for each in choices if frozenset(each) not in tried]


async def find_unused_functions(cases: Sequence[Case], verifier: Verifier) -> None:
    """Ask Dafny which definitions each proof does without. It tells for lemmas and methods."""
    if asked := [c for c in cases if c.before[0].cost < inf and not c.target.kind.is_function]:
        targets = [case.target for case in asked]
        run = await verifier.search(asked[0].program, targets, unused_functions=True)
        for note in run.unused_functions:
            for case in (case for case in asked if lies_in(note, case.target)):
                case.unused_functions = note.message.split(", ")


async def run_trials(trials: Sequence[Trial], verifiers: Sequence[Verifier]) -> None:
    """Run each trial where its proof does worst. Those of like cost share a run and its limit."""
    for trial in trials:
        trial.case.trials.append(trial)
    groups = by_key(((t.case.hardest, t.case.limit.bit_length()), t) for t in trials)
    await asyncio.gather(*(_verify(each, verifiers[index]) for (index, _), each in groups.items()))


async def _verify(trials: Sequence[Trial], verifier: Verifier) -> None:
    names = {trial: f"LemmabotTrial{number}" for number, trial in enumerate(trials)}
    additions = (add_after(trial.case.target, _copy(trial, name)) for trial, name in names.items())
    scratch = await asyncio.to_thread(edited, trials[0].case.program, additions)
    copies = {t: scratch.find(sibling_name(t.case.target, name)) for t, name in names.items()}
    limit = max(trial.case.limit for trial in trials)
    # Z3 does not count all of its work, so a trial can run for minutes within its resources.
    patience = {"verification-time-limit": _LEAST_SECONDS + limit // _UNITS_A_SECOND}
    scratch = replace(scratch, options={**scratch.options, **patience})
    run = await verifier.search(scratch, list(copies.values()), resource_limit=limit)
    for trial, copy in copies.items():
        trial.cost = proof_in(run, copy).cost
    sound = [trial for trial, copy in copies.items() if not run.errors_in(copy)]
    if run.ending is RunStatus.REJECTED and 0 < len(sound) < len(trials):
        await _verify(sound, verifier)  # a type error in one copy stops Dafny for all


def _copy(trial: Trial, name: str) -> str:
    """Return the proof with its remedies, under another name and with the clauses it inherits."""
    target = trial.case.target
    edits = [edit for remedy in trial.remedies for edit in remedy.edits]
    own = [t for dot, t in pairwise(target.tokens) if t.text == target.name and dot.text != "."]
    renamed = [t for t in own if not any(span.covers(t.start) for span, _ in edits)]
    edits += [(token.span, name) for token in renamed]
    if not own:  # a constructor without a name
        place = max([target.keyword_span.end, *(each.span.end for each in target.attributes)])
        edits.append((Span(place, place), f" {name}"))
    elif (contract := Contract(trial.case.program, target)).lineage[1:]:
        inherited = [clause.text for earlier in contract.lineage[:-1] for clause in earlier.clauses]
        end = target.clauses[0].span.start if target.clauses else target.header.end
        text = "\n".join([one_line(contract.signature), *inherited, ""])
        edits.append((Span(target.name_span.end, end), text))
    text, after = replaced(target.source.text, edits), len(target.source.text) - target.span.end
    return text[target.span.start : len(text) - after]
