"""Ask a model for a proof, put it to the gate, and send the errors back, until one passes.

The rungs of this ladder are three prompts for the usual model (L1), and then a stronger model (L3).
Only that one gets tools, which tend to distract a weaker one. There is no L2: splitting a contract
into sub-methods seldom verifies, so the effort goes into hints for the errors of the whole body.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lemmabot.config import Config
from lemmabot.dafny.source.lexer import scan
from lemmabot.findings import Level
from lemmabot.gate import Answer, Limits, Status, read_answer
from lemmabot.llm import Allowance, Effort, Failure, Model, Problem, Prompt, Reply, Round, Turn
from lemmabot.resources import render
from lemmabot.synthesis.context import SynthesisContext
from lemmabot.synthesis.feedback import Miss, explain, explain_warnings, refused
from lemmabot.synthesis.model.context import PromptContext, gather_context
from lemmabot.synthesis.model.prompts import Briefing, Strategy, code_in
from lemmabot.synthesis.model.tools import TOOLS, Toolbox
from lemmabot.synthesis.saved_answers import GaveUp, save
from lemmabot.synthesis.target import Target
from lemmabot.synthesis.workspace import Trial
from lemmabot.text import counted

SAME_ERROR_LIMIT = 3
MOST_HELPERS_SHOWN = 40
PRUNING_SECONDS = 30.0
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
    """Return a rung's share of the iterations that are left. A quarter is kept for the last."""
    if rungs_after == 0:
        return budget - used
    left = budget - budget // 4 - used
    return min(left, max(_SHORTEST_RUNG, left // rungs_after))


async def climb(target: Target, context: SynthesisContext, model: Model) -> Trial | None:
    """Return the proof that the target now has, or leave a note that says why there is none."""
    budget = context.config.budget.target
    if target.allowance is None:
        target.iterations = 0  # from here on, the models' turns
        target.allowance = Allowance(budget, "target", seconds_used=target.seconds)
    dialect = await context.verifier.dialect(target.program)
    briefing = Briefing(target, dialect, await _shown(target, context, lean=False))
    loop = _Loop(target, context, model.for_target(target.allowance), briefing)
    failures: dict[str, Failure] = {}
    plan = rungs(context.config)
    for position, rung in enumerate(plan, start=1):
        if rung.model in failures and failures[rung.model].problem in _ENDS_THE_MODEL:
            continue
        iterations = iterations_for(budget.iterations, target.iterations, len(plan) - position)
        failure = await loop.run(rung, iterations)
        if not target.is_open:
            return loop.proof
        if failure:
            failures[rung.model] = failure
            if failure.problem in _ENDS_THE_LADDER:
                break
    await _give_up(target, context, list(failures.values()))
    return None


async def _give_up(target: Target, context: SynthesisContext, failures: Sequence[Failure]) -> None:
    reasons = [failure.message for failure in failures]
    if target.iterations or not failures:
        reasons.insert(0, f"No proof was found in {counted(target.iterations, 'iteration')}.")
    target.note = " ".join(dict.fromkeys(reasons))
    if target.iterations and all(failure.problem in _COUNTS_AS_TRIED for failure in failures):
        record = GaveUp(target.request.attempt, target.iterations, target.note, target.best)
        await save(context.cache, target, record)


async def _shown(target: Target, context: SynthesisContext, *, lean: bool) -> PromptContext:
    tree, failing = context.workspace.tree, context.workspace.failing(target.program)
    program = await context.verifier.with_standard_library(target.program)
    return await asyncio.to_thread(
        gather_context, target, program, tree, context.config, failing, lean=lean
    )


@dataclass
class _Loop:
    target: Target
    context: SynthesisContext
    model: Model
    briefing: Briefing
    proof: Trial | None = None
    failed: dict[tuple[str, ...], Miss] = field(default_factory=dict)
    with_warnings: Trial | None = None
    """A proof that would fail a default run of Dafny 4. It is used if one more try is no better."""
    last_turn: tuple[Prompt, Turn] | None = None
    """Where a conversation with tools stands."""
    may_use_tools: bool = True

    async def run(self, rung: Rung, iterations: int) -> Failure | None:
        target = self.target
        if target.is_repair and target.failure and target.best and not target.best.by_tactics:
            self.failed.setdefault(_spelling(target.best.code), target.best)
        failure = await self._iterate(rung, iterations)
        if self.with_warnings:
            self._accept(self.with_warnings, rung.level)
        self.with_warnings = None
        return failure

    async def _iterate(self, rung: Rung, iterations: int) -> Failure | None:
        """Ask until a proof passes, a call fails, or the model repeats itself."""
        target = self.target
        # The other two framings start afresh, so as not to inherit a dead end.
        miss = target.best if rung.strategy in (Strategy.DIRECT, Strategy.ESCALATION) else None
        candidates: set[tuple[str, ...]] = set()
        errors: Counter[frozenset[str]] = Counter()
        for left in range(iterations, 0, -1):
            self.context.show_step(
                f"{target.name}: {rung.level} {rung.strategy}, iteration {target.iterations + 1}"
            )
            reply = await self._ask(rung, miss, left, is_own=bool(candidates))
            if isinstance(reply, Failure):
                return reply
            target.iterations += 1
            target.model_replied = True
            if reply is None:
                continue
            code = code_in(reply, target.declaration.name)
            if (candidate := _spelling(code)) in candidates:
                break
            candidates.add(candidate)
            is_last_try = self.with_warnings is not None
            miss = self.failed.get(candidate) or await self._try(code, rung.level)
            if miss is None or is_last_try:
                break
            if self.with_warnings is None:
                self.failed[candidate] = miss
            target.keep_if_nearest(miss)
            errors[frozenset(miss.errors)] += 1
            if max(errors.values()) >= SAME_ERROR_LIMIT:
                break
        return None

    async def _ask(
        self, rung: Rung, miss: Miss | None, left: int, *, is_own: bool
    ) -> str | Failure | None:
        """Return the model's reply, or None if it spent the turn on tools."""
        helpers = self.context.workspace.helpers_for(self.target)[-MOST_HELPERS_SHOWN:]
        prompt = Prompt(
            model=rung.model,
            system=self.briefing.system_text(),
            context=self.briefing.context_text(),
            text=self.briefing.attempt_text(rung.strategy, miss, helpers, is_own=is_own),
            effort=rung.effort,
            max_tokens=rung.max_tokens,
            variant=self.target.request.attempt,
        )
        has_tools = rung.level is Level.STRONGER_MODEL and self.may_use_tools
        reply = await (self._take_turn(prompt, miss, left) if has_tools else self.model.ask(prompt))
        if not isinstance(reply, Failure):
            said = reply.value
            return said if isinstance(said, str) else None if said.calls else said.text
        self.last_turn, asked = None, self.briefing
        if reply.problem is Problem.TOO_LARGE:
            self.briefing = replace(asked, shown=await _shown(self.target, self.context, lean=True))
        if has_tools and reply.problem is Problem.REJECTED and "tool" in reply.message.lower():
            self.may_use_tools = False  # some gateways take none
        elif self.briefing == asked:
            return reply
        return await self._ask(rung, miss, left, is_own=is_own)

    async def _take_turn(
        self, opening: Prompt, miss: Miss | None, left: int
    ) -> Reply[Turn] | Failure:
        """Start a conversation, or answer the model's last turn: its calls, or its attempt."""
        turns = render("synthesis/turns.md.j2", left=left)
        prompt = replace(opening, text=f"{opening.text}\n{turns}", tools=TOOLS)
        if self.last_turn:
            prompt, turn = self.last_turn
            results = await Toolbox(self.target, self.context).results(turn.calls)
            feedback = "" if results else self.briefing.feedback_text(miss, is_own=True)
            told = Round(turn, results, f"{feedback}\n\n{turns}".strip())
            prompt = replace(prompt, history=(*prompt.history, told))
        reply = await self.model.take_turn(prompt)
        if not isinstance(reply, Failure):
            self.last_turn = prompt, reply.value
        return reply

    async def _try(self, code: str, level: Level) -> Miss | None:
        """Return why the code is no proof, or None if it is one."""
        target, workspace = self.target, self.context.workspace
        answer = read_answer(target.program, target.declaration, code)
        if not isinstance(answer, Answer):
            return refused(code, (refusal.message for refusal in answer))
        must_use_inputs = target.weak_body and target.declaration.parameters
        if must_use_inputs and not target.uses_a_parameter(answer.body):
            return refused(code, ["It ignores the inputs. Write the program that is meant."])
        clock = self.model.tightest_allowance()
        limits = Limits(target.resource_limit, max(clock.seconds_left(), 1), counterexamples=True)
        trial = await workspace.judge(target, answer, limits)
        if not trial.is_proof:
            miss = explain(trial.admission, trial.helpers.values(), code)
            seconds = min(clock.seconds_left(), PRUNING_SECONDS) if miss.has_a_failing_hint else 0
            if (pruned := await workspace.trimmed(target, answer, seconds)) is None:
                return miss
            trial = pruned
        may_tidy = trial.status is Status.ACCEPTED and not (self.with_warnings or target.is_repair)
        if may_tidy and (untidy := explain_warnings(trial.admission, trial.helpers.values())):
            self.with_warnings = trial
            return untidy
        self._accept(trial, level)
        return None

    def _accept(self, trial: Trial, level: Level) -> None:
        if self.context.accept(self.target, trial, level):
            self.proof = trial


def _spelling(code: str) -> tuple[str, ...]:
    return tuple(token.text for token in scan(code)[0])
