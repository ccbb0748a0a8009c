"""L1 and L3: propose, gate, feed the errors back; under each strategy, then with a stronger model.

There is no L2. Splitting a contract into sub-methods seldom verifies, so the effort goes into
hints for the errors that the whole body draws.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lemmabot.config import Config
from lemmabot.dafny.source.lexer import scan
from lemmabot.findings import Level
from lemmabot.gate import Answer, Status, read_answer
from lemmabot.llm import Allowance, Effort, Failure, Model, Problem, Prompt
from lemmabot.synthesis.helper_names import without_unused_helpers
from lemmabot.synthesis.keep_answer import settle
from lemmabot.synthesis.model.context import PromptContext, gather_context
from lemmabot.synthesis.model.feedback import Miss, explain, explain_warnings, refused
from lemmabot.synthesis.model.prompts import Briefing, Strategy, code_in
from lemmabot.synthesis.progress import SynthesisContext, TargetProgress
from lemmabot.synthesis.saved_answers import GaveUp, remember
from lemmabot.synthesis.trimming import drop_what_fails
from lemmabot.synthesis.workspace import Trial
from lemmabot.text import counted

SAME_ERROR_LIMIT = 3
_SHORTEST_RUNG = 3
"""A repair is worth more than a fresh framing, so a small budget goes to fewer rungs."""

_ENDS_THE_LADDER = (Problem.OUTAGE, Problem.ACCOUNT, Problem.BUDGET, Problem.TARGET_BUDGET)
_ENDS_THE_MODEL = (Problem.REFUSAL, Problem.REJECTED, Problem.TOO_LARGE)
_COUNTS_AS_TRIED = (Problem.TARGET_BUDGET, Problem.UNUSABLE)


@dataclass(frozen=True)
class Rung:
    level: Level
    strategy: Strategy
    model: str
    effort: Effort
    max_tokens: int


def rungs(config: Config) -> list[Rung]:
    framings = (Strategy.DIRECT, Strategy.EXAMPLE_LED, Strategy.PLAN_FIRST)
    return [
        *(Rung(Level.MODEL, s, config.models.synthesize, "medium", 32_000) for s in framings),
        Rung(Level.STRONGER_MODEL, Strategy.ESCALATION, config.models.escalate, "high", 64_000),
    ]


def iterations_for(budget: int, used: int, rungs_after: int) -> int:
    """A quarter is kept for the last rung, and what an early end leaves goes to the later ones."""
    if rungs_after == 0:
        return budget - used
    left = budget - budget // 4 - used
    return min(left, max(_SHORTEST_RUNG, left // rungs_after))


async def climb(
    job: TargetProgress, means: SynthesisContext, model: Model, forbidden: Sequence[str] = ()
) -> None:
    """Leaves an answer in `job`, or a note that says why there is none."""
    budget = means.config.budget.target
    if job.allowance is None:
        job.iterations = 0  # from here on, the models' candidates
        job.allowance = Allowance(budget, "target", seconds_used=job.seconds)
    briefing = Briefing(
        job.task,
        await means.verifier.dialect(job.task.program),
        await _context(job, means, lean=False),
        job.weak_body,
        forbidden,
    )
    loop = _Loop(job, means, model.for_target(job.allowance), briefing)
    failures: dict[str, Failure] = {}
    plan = rungs(means.config)
    for position, rung in enumerate(plan, start=1):
        if rung.model in failures and failures[rung.model].problem in _ENDS_THE_MODEL:
            continue
        iterations = iterations_for(budget.iterations, job.iterations, len(plan) - position)
        failure = await loop.run(rung, iterations)
        if job.answer is not None:
            return
        if failure:
            failures[rung.model] = failure
            if failure.problem in _ENDS_THE_LADDER:
                break
    await _give_up(job, means, list(failures.values()))


async def _give_up(
    job: TargetProgress, means: SynthesisContext, failures: Sequence[Failure]
) -> None:
    tried = [f"No proof was found in {counted(job.iterations, 'iteration')}."]
    reasons = [*(tried if job.iterations or not failures else ()), *(f.message for f in failures)]
    job.note = " ".join(dict.fromkeys(reasons))
    if job.iterations and all(failure.problem in _COUNTS_AS_TRIED for failure in failures):
        record = GaveUp(job.task.request.attempt, job.iterations, job.note, job.best)
        await remember(means.cache, job.task, record)


async def _context(job: TargetProgress, means: SynthesisContext, *, lean: bool) -> PromptContext:
    tree = means.workspace.tree
    return await asyncio.to_thread(gather_context, job.task, tree, means.config, lean=lean)


@dataclass
class _Loop:
    job: TargetProgress
    means: SynthesisContext
    model: Model
    briefing: Briefing
    failed: dict[tuple[str, ...], Miss] = field(default_factory=dict)
    with_warnings: Trial | None = None
    """A proof that would fail a default run of Dafny 4. It is used if one more try is no better."""

    async def run(self, rung: Rung, iterations: int) -> Failure | None:
        failure = await self._iterate(rung, iterations)
        if self.with_warnings and not self.job.answer:
            await self._settle(self.with_warnings, rung.level)
        self.with_warnings = None
        return failure

    async def _iterate(self, rung: Rung, iterations: int) -> Failure | None:
        """Ends at an answer, at a failure of the model, or when it is going round in circles."""
        job = self.job
        # The other two framings start afresh, so as not to inherit a dead end.
        miss = job.best if rung.strategy in (Strategy.DIRECT, Strategy.ESCALATION) else None
        candidates: set[tuple[str, ...]] = set()
        errors: Counter[frozenset[str]] = Counter()
        for _ in range(iterations):
            self.means.progress(
                f"{job.task.name}: {rung.level} {rung.strategy}, iteration {job.iterations + 1}"
            )
            reply = await self._ask(rung, miss, is_own=bool(candidates))
            if isinstance(reply, Failure):
                return reply
            job.iterations += 1
            job.model_replied = True
            code = code_in(reply, job.task.declaration.name)
            candidate = tuple(token.text for token in scan(code)[0])
            if candidate in candidates:
                break
            candidates.add(candidate)
            is_last_try = self.with_warnings is not None
            miss = self.failed.get(candidate) or await self._try(code, rung.level)
            if miss is None or is_last_try:
                break
            if self.with_warnings is None:
                self.failed[candidate] = miss
            job.keep_if_nearest(miss)
            errors[frozenset(miss.errors)] += 1
            if max(errors.values()) >= SAME_ERROR_LIMIT:
                break
        return None

    async def _ask(self, rung: Rung, miss: Miss | None, *, is_own: bool) -> str | Failure:
        prompt = Prompt(
            model=rung.model,
            system=self.briefing.system_text(),
            context=self.briefing.context_text(),
            text=self.briefing.attempt_text(rung.strategy, miss, is_own=is_own),
            effort=rung.effort,
            max_tokens=rung.max_tokens,
            variant=self.job.task.request.attempt,
        )
        reply = await self.model.ask(prompt)
        self.job.usage += reply.usage
        if not isinstance(reply, Failure):
            return reply.value
        if reply.problem is Problem.TOO_LARGE:
            lean = await _context(self.job, self.means, lean=True)
            if lean != self.briefing.context:
                self.briefing = replace(self.briefing, context=lean)
                return await self._ask(rung, miss, is_own=is_own)
        return reply

    async def _try(self, code: str, level: Level) -> Miss | None:
        """None if the job now has its answer."""
        task, workspace = self.job.task, self.means.workspace
        answer = read_answer(task.program, task.declaration, code)
        if not isinstance(answer, Answer):
            return refused(code, (refusal.message for refusal in answer))
        must_use_inputs = self.job.weak_body and task.declaration.parameters
        if must_use_inputs and not task.uses_a_parameter(answer.body):
            return refused(code, ["It ignores the inputs. Write the program that is meant."])
        clock = self.model.tightest_allowance()
        trial = await workspace.judge(
            task,
            without_unused_helpers(answer),
            seconds=max(clock.seconds_left(), 1),
            resource_limit=task.resource_limit,
            counterexamples=True,
        )
        if trial.status is Status.FAILED:
            trial = await drop_what_fails(workspace, task, trial, clock) or trial
        if circular := [n for n in trial.admission.waits_for if n in self.briefing.forbidden]:
            return refused(code, [f"It rests on {' and '.join(circular)}, which rests on it."])
        may_tidy = trial.status is Status.ACCEPTED and not (self.with_warnings or task.is_repair)
        if may_tidy and (miss := explain_warnings(trial.admission, trial.before)):
            self.with_warnings = trial
            return miss
        trial = await self._settle(trial, level)
        return None if self.job.answer else explain(trial.admission, trial.before, code)

    async def _settle(self, trial: Trial, level: Level) -> Trial:
        return await settle(self.job, self.means, trial, level, self.model.tightest_allowance())
