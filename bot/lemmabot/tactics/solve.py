"""The entry points: write a body, repair a proof, or trim one, all within a deadline."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from lemmabot.analysis.contracts import Contract
from lemmabot.cancellation import ending_its_threads
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Diagnostic
from lemmabot.dafny.run.verifier import CANDIDATE_RESOURCES, Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.evaluate.samples import has_witness
from lemmabot.gate import Admission, Answer, admit, splice
from lemmabot.tactics.batch import Batch, FileRejected
from lemmabot.tactics.candidate import Candidate
from lemmabot.tactics.hints.written_proof import answer_lines
from lemmabot.tactics.layout import as_text
from lemmabot.tactics.methods.bodies import Goal, candidates_for, goal_of
from lemmabot.tactics.proofs import proofs_for
from lemmabot.tactics.repairs import repairs_for, with_proofs
from lemmabot.tactics.search import Attempt, Deadline, Judge, Queue, Search
from lemmabot.tactics.trimming import trimmed

SECONDS = 100.0
"""The search gives up after 70 of them. The rest is for trimming and the gate."""
_BODIES_A_ROUND, PROOFS_A_ROUND, _LOOP_REPAIRS_A_ROUND = 4, 7, 4
_REPAIR_RESOURCES = 4 * CANDIDATE_RESOURCES


async def solve(
    verifier: Verifier,
    program: Program,
    target: Declaration,
    *,
    errors: Sequence[Diagnostic] | None = None,
    seconds: float = SECONDS,
    judge: Judge | None = None,
) -> Attempt:
    """Write the target's body; or, given the `errors` of the body that it has, repair its proof.

    It returns within `seconds`, and can be cancelled. A caller whose targets share the gate's runs
    passes its own `judge`, and has to limit that itself. Any body meets a vacuous contract, so the
    caller has to rule that out. Raises LemmabotError only when Dafny could not run.
    """
    resources = CANDIDATE_RESOURCES if errors is None else _REPAIR_RESOURCES
    timeout = asyncio.timeout(seconds)
    judge = (
        partial(_untimed, judge, timeout) if judge else partial(admit, verifier, program, target)
    )
    search = Search(Batch(verifier, program, target, resources), judge, Deadline(seconds))
    is_proof = _is_proof(target)
    async with _within(timeout):
        needs_lemmas = errors is not None or is_proof
        in_sight = await verifier.with_standard_library(program) if needs_lemmas else program
        if is_proof and errors is None:
            proofs = proofs_for(in_sight, target)
            return await search.run(proofs, PROOFS_A_ROUND, is_proof=True)
        if (goal := await _goal(verifier, in_sight, target)) is None:
            return Attempt()
        if errors is not None:
            group = PROOFS_A_ROUND if is_proof else _LOOP_REPAIRS_A_ROUND
            repairs = repairs_for(goal, errors)
            return await search.run(repairs, group, is_proof=is_proof)
        bodies = await asyncio.to_thread(candidates_for, goal)
        if _is_obvious(bodies) and (attempt := await search.at_the_gate(bodies[0])):
            return attempt
        return await search.run(_in_order(goal, bodies), _BODIES_A_ROUND, is_proof=False)
    return search.miss()


async def obvious_body(verifier: Verifier, program: Program, target: Declaration) -> Answer | None:
    """Return the body that can go straight to the gate, if there is one. No Dafny is started."""
    async with _within(asyncio.timeout(SECONDS)):
        goal = await _goal(verifier, program, target)
        if goal is None or await asyncio.to_thread(_may_be_vacuous, goal.contract):
            return None
        if _is_proof(target):
            return Answer("{\n}")
        if _is_obvious(bodies := await asyncio.to_thread(candidates_for, goal)):
            return Answer(as_text(bodies[0].lines))
    return None


async def trivial_body(verifier: Verifier, program: Program, target: Declaration) -> str:
    """Return a body that ignores its inputs and yet meets the contract, if there is one."""
    async with _within(asyncio.timeout(SECONDS)):
        goal = None if _is_proof(target) else await _goal(verifier, program, target)
        bodies = await asyncio.to_thread(candidates_for, goal) if goal else []
        batch = Batch(verifier, program, target)
        lazy = sorted((each for each in bodies if each.is_lazy), key=lambda c: c.confidence)
        drafts = [batch.add(candidate.lines) for candidate in lazy]
        await batch.run(Deadline(SECONDS).for_search, drafts)
        return next((draft.text for draft in drafts if batch.is_proved(draft)), "")
    return ""


async def trim(
    verifier: Verifier,
    program: Program,
    target: Declaration,
    answer: Answer,
    *,
    seconds: float = SECONDS,
) -> Answer | None:
    """Return an answer without the assertions and invariants that fail or are not needed.

    What the person wrote stays. None means that its body is not proved, even so. Its helpers are
    left as they are, and the gate has not seen the result.
    """
    until = time.monotonic() + seconds
    filled = program.with_source(await asyncio.to_thread(splice, program, target, answer))
    if (written := filled.get(target.qualified_name)) is None or written.body is None:
        return None
    batch = Batch(verifier, filled, written, _REPAIR_RESOURCES)
    draft = batch.add(answer_lines(written, target))
    with suppress(FileRejected):
        while batch.is_open(draft) and time.monotonic() < until:
            await batch.run(until, [draft])
        if batch.is_proved(draft):
            return replace(answer, body=as_text((await trimmed(batch, draft, until))[-1]))
    return None


@asynccontextmanager
async def _within(timeout: asyncio.Timeout) -> AsyncIterator[None]:
    """Leave the block when the time is up, or when no body can help, and stop its threads."""
    # Nothing that is nested too deeply for Python has a shape that the tactics know.
    with ending_its_threads(), suppress(TimeoutError, FileRejected, RecursionError):
        async with timeout:
            yield


async def _untimed(judge: Judge, timeout: asyncio.Timeout, answer: Answer) -> Admission:
    """Let a run that other targets share come to its end."""
    deadline = timeout.when()
    timeout.reschedule(None)
    verdict = await judge(answer)
    timeout.reschedule(deadline)
    return verdict


async def _goal(verifier: Verifier, program: Program, target: Declaration) -> Goal | None:
    return await asyncio.to_thread(goal_of, program, target, await verifier.dialect(program))


def _is_proof(target: Declaration) -> bool:
    """Return whether its body has nothing to compute."""
    return target.kind is DeclarationKind.LEMMA and not target.results


def _may_be_vacuous(contract: Contract) -> bool:
    return bool(contract.clauses("requires")) and not has_witness(contract)


def _is_obvious(bodies: Sequence[Candidate]) -> bool:
    """Return whether the first has no guesses and no rivals."""
    is_alone = all(not each.is_lazy and each.tactic == bodies[0].tactic for each in bodies)
    return bool(bodies) and is_alone and _is_plain(bodies[0])


def _is_plain(body: Candidate) -> bool:
    return not any(line.guess or line.helper for line in body.lines)


def _in_order(goal: Goal, bodies: Sequence[Candidate]) -> Queue:
    """Yield the lazy bodies and the real ones. If none of those will do, add hints to one."""
    real = [each for each in bodies if not each.is_lazy]
    yield from (*(each for each in bodies if each.is_lazy), *real, None)
    if real:
        yield from with_proofs(goal, min(real, key=lambda each: not _is_plain(each)))
