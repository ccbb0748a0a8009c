"""The rows that time the service: how soon a check ends, and how a flood of events is taken."""

import asyncio
import hmac
import json
import math
import statistics
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.speed_sources import ENDLESS_PROOF, small_file
from benchmarks.speed_tools import (
    SAMPLE_SECONDS,
    Bench,
    Figure,
    dafny_runs_of,
    is_alive,
    peak_memory_mb,
    ratio,
)
from lemmabot.demo.github.people import PullRequest, Repository
from lemmabot.demo.rig import Rig, open_rig

RATE = 50
SECONDS = 60
PULL_REQUESTS = 20
SECONDS_BETWEEN_PUSHES = 2
PAYLOAD_BYTES = 25_000
"""The size of GitHub's own pull_request events. The stand-in's are smaller, so they are padded."""

Answer = tuple[str, int, float]
"""A delivery's ID, the status that it got, and the seconds from when it was due."""


def webhook_to_check(bench: Bench) -> Iterator[Figure]:
    """Webhook to finished proofs check, one small file, against one plain Dafny run"""
    with open_rig(bench.new_folder(), bench.cold()) as rig:
        rig.start()
        seconds = statistics.median(_time_to_check(rig, number) for number in range(3))
    yield ratio(2.5, seconds, bench.one_plain_run(small_file(0)))


def _time_to_check(rig: Rig, number: int) -> float:
    """In a repository that the service has never seen, so with no mirror, token or cache."""
    repository = rig.installed_repository(f"acme/proofs-{number}")
    with rig.github.webhooks.held() as held:
        pull = repository.open_pull_request({"small.dfy": small_file(number)})
    rig.settle()
    started = time.perf_counter()
    for delivery in held:
        rig.github.webhooks.send(delivery)
    _wait_for(rig, lambda: _has_verdict(repository))
    seconds = time.perf_counter() - started
    rig.settle()
    if not _is_green(pull):
        raise SystemExit(f"The check did not succeed:\n{rig.service.log()[-4000:]}")
    return seconds


def newer_push(bench: Bench) -> Iterator[Figure]:
    """A push while the solver is at work: until that run is gone and its check is closed"""
    with open_rig(bench.new_folder(), bench.cold()) as rig:
        rig.start()
        repository = rig.installed_repository()
        pull = repository.open_pull_request({"hard.dfy": ENDLESS_PROOF})
        _wait_for(rig, lambda: bool(dafny_runs_of(rig.service.pid)))
        time.sleep(bench.one_plain_run(small_file(0)))
        [run] = dafny_runs_of(rig.service.pid)
        pull.push({"hard.dfy": None})
        started = time.perf_counter()
        _wait_for(rig, lambda: not is_alive(run) and _has_verdict(repository))
        seconds = time.perf_counter() - started
    yield Figure("within 2 s", f"{seconds:.2f} s", seconds <= 2)


def steady_deliveries(bench: Bench) -> Iterator[Figure]:
    """50 deliveries a second for a minute, each stored, while pushes keep Dafny busy"""
    with open_rig(bench.new_folder(), bench.cold()) as rig:
        rig.start()
        repositories = [rig.installed_repository(f"owner-{n}/proofs") for n in range(4)]
        with rig.github.webhooks.held() as held:
            pulls = [
                repositories[n % 4].open_pull_request({"small.dfy": small_file(n)})
                for n in range(bench.scaled(PULL_REQUESTS))
            ]
        bodies = [_padded(d.payload) for d in held if d.event == "pull_request"]
        answers = _flood_while_pushing(rig, pulls, bodies, bench.scaled(SECONDS) * RATE)
        flood_ended = time.perf_counter()
        rig.settle()
        backlog = time.perf_counter() - flood_ended
        peak = peak_memory_mb(rig.service.pid)
        ended = rig.service.events("stage ended")
        green = sum(map(_is_green, pulls))

    handled = {e["delivery"] for e in ended if (e["stage"], e["outcome"]) == ("intake", "done")}
    lost = sum(status != 202 or delivery not in handled for delivery, status, _ in answers)
    verdicts = sum((e["stage"], e["outcome"]) == ("proofs", "success") for e in ended)
    measured = (
        f"{lost} lost of {len(answers)}; {verdicts} verdicts published; {green} of {len(pulls)} "
        f"pull requests green {backlog:.0f} s after the last"
    )
    yield Figure("none lost", measured, lost == 0 and green == len(pulls))
    times = sorted(1000 * seconds for _, _, seconds in answers)
    high = times[math.ceil(0.99 * len(times)) - 1]
    measured = f"{high:.0f} ms (median {statistics.median(times):.0f}, worst {times[-1]:.0f})"
    yield Figure("99% answered within 250 ms", measured, high <= 250)
    yield Figure("service under 300 MB", f"{peak:.0f} MB at its peak", peak < 300)


def _flood_while_pushing(
    rig: Rig, pulls: Sequence[PullRequest], bodies: Sequence[bytes], count: int
) -> list[Answer]:
    # The sender is a process of its own, or it would also time the stand-in's hold on Python.
    with ProcessPoolExecutor(1, get_context("spawn")) as sender:
        flood = sender.submit(_flood, rig.service.port, rig.app.webhook_secret, bodies, count)
        pushes = 0
        while not flood.done():
            time.sleep(SECONDS_BETWEEN_PUSHES)
            pushes += 1
            pulls[pushes % len(pulls)].push({"small.dfy": small_file(1000 + pushes)})
        return flood.result()


def _flood(port: int, secret: str, bodies: Sequence[bytes], count: int) -> list[Answer]:
    """Deliveries leave on schedule, each on a new connection, even if others are unanswered."""

    async def send_all() -> list[Answer]:
        start, sending = time.perf_counter(), []
        for number in range(count):
            due = start + number / RATE
            await asyncio.sleep(due - time.perf_counter())
            body = bodies[number % len(bodies)]
            sending.append(asyncio.create_task(_deliver(port, secret, body, due)))
        return await asyncio.gather(*sending)

    return asyncio.run(send_all())


async def _deliver(port: int, secret: str, body: bytes, due: float) -> Answer:
    delivery = str(uuid.uuid4())
    head = (
        "POST /webhook HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        f"X-GitHub-Event: pull_request\r\nX-GitHub-Delivery: {delivery}\r\n"
        f"X-Hub-Signature-256: sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    try:
        async with asyncio.timeout(10):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(head.encode() + body)
            status = int((await reader.read()).split()[1])
            writer.close()
    except (OSError, IndexError):
        status = 0
    return delivery, status, time.perf_counter() - due


def _padded(payload: dict[str, object]) -> bytes:
    return json.dumps({**payload, "padding": ["x" * 60] * (PAYLOAD_BYTES // 64)}).encode()


def _wait_for(rig: Rig, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"The service did not get on:\n{rig.service.log()[-4000:]}")
        time.sleep(SAMPLE_SECONDS)


def _has_verdict(repository: Repository) -> bool:
    """Read from the stand-in's records, since its other views start git."""
    runs = repository.record.check_runs
    return any(run.name.endswith("proofs") and run.conclusion for run in runs)


def _is_green(pull: PullRequest) -> bool:
    return bool(pull.checks) and pull.check("proofs").conclusion == "success"
