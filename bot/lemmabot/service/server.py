"""Start, run and drain one process of the service.

Routes and housekeeping run on the main thread's event loop. Jobs run on DBOS's own loop, in
another thread, so a job that is busy parsing cannot hold up a webhook or a heartbeat.
"""

import asyncio
import contextlib
import gc
import math
import shutil
import signal
import socket
import sys
import tempfile
import uuid
from collections.abc import Iterator
from enum import Enum

import sqlalchemy as sa
import structlog
import uvicorn
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer

from lemmabot import __version__
from lemmabot.dafny.run.toolchain import Installations
from lemmabot.errors import LemmabotError
from lemmabot.github.host import Host
from lemmabot.llm import Endpoint
from lemmabot.service import runtime
from lemmabot.service.engines import engine_factory
from lemmabot.service.jobs import workers
from lemmabot.service.jobs.housekeeping import Chore, list_chores
from lemmabot.service.jobs.queues import Queue, register_queues
from lemmabot.service.routes import build_app
from lemmabot.service.settings import OperatorSettings
from lemmabot.service.storage.database import FORMAT_VERSION, Database, open_database

_THREADS = 48
_LAST_CHANCE_SECONDS = 15
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

log = structlog.get_logger(__name__)


class Role(Enum):
    EVERYTHING = "everything"
    WEBHOOKS = "webhooks"
    JOBS = "jobs"


def run(
    settings: OperatorSettings,
    role: Role,
    address: tuple[str, int],
    installations: Installations,
    endpoint: Endpoint | None,
) -> None:
    """Serve until SIGTERM or SIGINT, then drain."""
    if role is not Role.EVERYTHING and settings.database_url is None:
        raise LemmabotError(
            "Several processes need PostgreSQL to share the queue. Set LEMMABOT_DATABASE_URL, "
            "or run plain `lemmabot serve`, which does everything on SQLite."
        )
    # A webhook waits for the interpreter at every database call, for this long behind a busy job.
    sys.setswitchinterval(0.001)
    with (
        _listen(address) as listener,
        open_database(settings) as database,
        _signed_on(settings, database) as worker,
    ):
        engines = engine_factory(settings, database, installations, endpoint)
        host = Host(settings.app(), settings.mirrors_folder, engines)
        runtime.install(runtime.Runtime(settings, host))
        webhooks = role is not Role.JOBS
        chores = list_chores(settings, database, host, worker, webhooks=webhooks)
        app = build_app(
            settings, database, lambda: all(chore.was_tried for chore in chores), webhooks=webhooks
        )
        server = uvicorn.Server(
            uvicorn.Config(
                app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=5
            )
        )
        for stop in _STOP_SIGNALS:
            signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
        _launch_jobs(settings, database, worker, role)
        gc.freeze()  # a full collection over all that was imported would stall every thread
        try:
            port = listener.getsockname()[1]
            log.info("listening", port=port, role=role.value, worker=worker, version=__version__)
            asyncio.run(_serve(server, listener, chores))
        finally:
            _drain(settings, database, worker)
    log.info("stopped")


async def _serve(server: uvicorn.Server, listener: socket.socket, chores: list[Chore]) -> None:
    tasks = [asyncio.create_task(chore.repeat()) for chore in chores]
    try:
        await server.serve([listener])
    finally:
        for task in tasks:
            task.cancel()


def _listen(address: tuple[str, int]) -> socket.socket:
    family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise LemmabotError(
            f"Cannot listen on {address[0]}:{address[1]}: {error.strerror}. "
            "Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it each answer on a reused one waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextlib.contextmanager
def _signed_on(settings: OperatorSettings, database: Database) -> Iterator[str]:
    """Register this process and yield its name. Its scratch files go however it ends."""
    # SQLite has one process, and keeping its name lets DBOS resume its jobs at once.
    worker = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}" if database.is_shared else "local"
    with database.engine.begin() as connection:
        workers.renew_heartbeat(connection, worker, settings.worker_timeout_seconds)
    scratch = settings.scratch_folder / worker
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(exist_ok=True)
    tempfile.tempdir = str(scratch)
    try:
        yield worker
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with contextlib.suppress(sa.exc.SQLAlchemyError), database.engine.begin() as connection:
            workers.sign_off(connection, worker)


def _launch_jobs(settings: OperatorSettings, database: Database, worker: str, role: Role) -> None:
    config: DBOSConfig = {
        "name": "lemmabot",
        "application_version": str(FORMAT_VERSION),
        "executor_id": worker,
        "serializer": DBOSPortableJSONSerializer(),
        "system_database_url": database.engine.url.render_as_string(hide_password=False),
        "system_database_engine": None if database.is_shared else database.engine,
        "sys_db_pool_size": 8,
        "use_listen_notify": False,
        "max_executor_threads": _THREADS,
        "log_level": "WARNING",
    }
    DBOS(config=config)
    if role is Role.WEBHOOKS:
        DBOS.listen_queues([Queue.INTAKE.value])
    DBOS.launch()
    register_queues(settings.jobs)


def _drain(settings: OperatorSettings, database: Database, worker: str) -> None:
    """Take no new work, and let running stages finish. The rest waits for the next process."""
    log.info("draining", seconds=settings.drain_seconds)
    for stop in _STOP_SIGNALS:  # a second signal ends the process at once, which is safe too
        signal.signal(stop, signal.SIG_DFL)
    # Without its database DBOS retries for ever. The alarm's default action ends the process.
    signal.alarm(math.ceil(settings.drain_seconds) + _LAST_CHANCE_SECONDS)
    absence = settings.drain_seconds + settings.worker_timeout_seconds
    with contextlib.suppress(sa.exc.SQLAlchemyError), database.engine.begin() as connection:
        workers.renew_heartbeat(connection, worker, absence)
    runtime.current().begin_drain()
    DBOS.destroy(workflow_completion_timeout_sec=math.ceil(settings.drain_seconds))
