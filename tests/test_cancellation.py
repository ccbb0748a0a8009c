import asyncio
import threading

import pytest

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.cancellation import Abandoned, ending_its_threads
from lemmabot.evaluate.samples import has_witness
from tests.support.dafny import program_of

TEXT = "method M(x: int) requires x > 0 { assume false; }"


def outline_a_file(_):
    return program_of(TEXT).declarations


def resolve_names(program):
    return analysis_of(program).names.resolution(program.find("M"), Symbol.of(program.find("M")))


def evaluate(program):
    return has_witness(Contract(program, program.find("M")))


@pytest.mark.parametrize("work", [outline_a_file, resolve_names, evaluate])
async def test_the_thread_of_a_cancelled_job_stops_computing(work):
    program, loop = program_of(TEXT), asyncio.get_running_loop()
    program.find("M")
    started, is_cancelled, ending = asyncio.Event(), threading.Event(), loop.create_future()

    def in_a_thread():
        loop.call_soon_threadsafe(started.set)
        is_cancelled.wait()
        try:
            outcome = work(program)
        except Abandoned as stop:
            outcome = stop
        loop.call_soon_threadsafe(ending.set_result, outcome)

    async def job():
        with ending_its_threads():
            await asyncio.to_thread(in_a_thread)

    task = asyncio.create_task(job())
    await started.wait()
    task.cancel()
    await asyncio.wait([task])
    is_cancelled.set()

    assert isinstance(await ending, Abandoned)
    assert work(program)
