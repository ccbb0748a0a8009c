"""The database that all of a deployment's processes share: PostgreSQL, or SQLite for just one.

DBOS keeps the jobs in tables of its own. Ours hold the format version, the cache, the spending
ledger and the workers' heartbeats.
"""

import asyncio
import contextlib
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
from filelock import FileLock, Timeout

from lemmabot.errors import LemmabotError
from lemmabot.service.settings import OperatorSettings

FORMAT_VERSION = 2
"""Raise it when a table changes, or a job's steps or arguments do."""

_SETUP_LOCK = 0x6C656D6D61  # any number that other users of the database are unlikely to pick

Result = TypeVar("Result")

_urgent = ContextVar("urgent", default=False)
_urgent_threads = ThreadPoolExecutor(4, "urgent", initializer=lambda: _urgent.set(True))

tables = sa.MetaData()
deployment = sa.Table(  # one row
    "lemmabot_deployment",
    tables,
    sa.Column("format", sa.Integer, nullable=False),
    sa.Column("deliveries_checked_at", sa.Text),
)
cache_entries = sa.Table(
    "lemmabot_cache",
    tables,
    sa.Column("repository", sa.BigInteger, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
    sa.Column("last_used", sa.Date, nullable=False, index=True),
)
spending = sa.Table(
    "lemmabot_spending",
    tables,
    sa.Column("receipt", sa.Text, primary_key=True),
    sa.Column("day", sa.Date, nullable=False, index=True),
    sa.Column("lane", sa.Text, nullable=False, index=True),
    sa.Column("usd", sa.Double, nullable=False),
)
heartbeats = sa.Table(
    "lemmabot_workers",
    tables,
    sa.Column("worker", sa.Text, primary_key=True),
    sa.Column("alive_until", sa.Double, nullable=False),
)


@dataclass(frozen=True)
class Database:
    engine: sa.Engine

    @property
    def is_shared(self) -> bool:
        return self.engine.dialect.name == "postgresql"

    async def transact(self, work: Callable[[sa.Connection], Result]) -> Result:
        """Run `work` in one transaction, off the event loop."""

        def run() -> Result:
            with self.engine.begin() as connection:
                return work(connection)

        return await asyncio.to_thread(run)

    def prove_writable(self) -> None:
        """Raise unless a write would be stored. A full disk still answers reads."""
        with self.engine.begin() as connection:
            for step in (1, -1):  # SQLite skips a write that changes nothing
                connection.execute(deployment.update().values(format=deployment.c.format + step))

    async def execute(self, statement: sa.Executable) -> None:
        await self.transact(lambda connection: connection.execute(statement))


async def urgently(work: Callable[[], Result]) -> Result:
    """Use the database ahead of the jobs, in a thread that no job can occupy."""
    return await asyncio.get_running_loop().run_in_executor(_urgent_threads, work)


@contextlib.contextmanager
def open_database(settings: OperatorSettings) -> Iterator[Database]:
    """Connect to the database, make its tables and check its format."""
    prepare_data_folder(settings)
    with contextlib.ExitStack() as stack:
        if settings.database_url is None:
            stack.enter_context(_sole_use_of(settings.data_dir))
        database = stack.enter_context(connect(settings))
        with explained(database), database.engine.begin() as connection:
            if database.is_shared:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))
            version = read_format(connection)
            tables.create_all(connection)
            write = deployment.insert() if version is None else deployment.update()
            connection.execute(write.values(format=FORMAT_VERSION))
        yield database


def prepare_data_folder(settings: OperatorSettings) -> None:
    try:
        # It holds private repositories' code.
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (settings.mirrors_folder, settings.scratch_folder):
            folder.mkdir(exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise LemmabotError(
            f"{settings.data_dir} cannot be written: {error.strerror}. Check LEMMABOT_DATA_DIR."
        ) from None


@contextlib.contextmanager
def connect(settings: OperatorSettings) -> Iterator[Database]:
    """Connect to the database, and change nothing in it."""
    if settings.database_url is None:
        engine = _sqlite_engine(settings.sqlite_file)
    else:
        engine = _postgres_engine(settings.database_url.get_secret_value())
    try:
        yield Database(engine)
    finally:
        engine.dispose()


def read_format(connection: sa.Connection) -> int | None:
    """The stored format's version, or None in a new database. A newer one is refused."""
    if not sa.inspect(connection).has_table(deployment.name):
        return None
    version: int | None = connection.scalar(sa.select(deployment.c.format))
    if version is not None and version > FORMAT_VERSION:
        raise LemmabotError(
            f"The database has format {version}, and this lemmabot reads format {FORMAT_VERSION}. "
            "Upgrade lemmabot, or give it a new LEMMABOT_DATABASE_URL or LEMMABOT_DATA_DIR."
        )
    return version


@contextlib.contextmanager
def explained(database: Database) -> Iterator[None]:
    """Turn a driver's error into one that names the setting."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        setting = "LEMMABOT_DATABASE_URL" if database.is_shared else "LEMMABOT_DATA_DIR"
        cause = str(error.orig).strip().partition("\n")[0]
        raise LemmabotError(f"The database cannot be used: {cause}. Check {setting}.") from None


def _postgres_engine(url: str) -> sa.Engine:
    try:
        return sa.create_engine(
            url, pool_pre_ping=True, hide_parameters=True, connect_args={"connect_timeout": 10}
        )
    except (sa.exc.ArgumentError, ValueError):
        raise LemmabotError(
            "LEMMABOT_DATABASE_URL should be postgresql://USER:PASSWORD@HOST/DATABASE. "
            "Percent-encode any punctuation in the password."
        ) from None


class _UrgentFirst(sa.QueuePool):
    """Ordinary threads come to the pool one at a time, so an urgent one waits behind only one."""

    _turnstile = threading.Lock()

    def connect(self) -> sa.PoolProxiedConnection:
        with contextlib.nullcontext() if _urgent.get() else self._turnstile:
            return super().connect()


def _sqlite_engine(file: Path) -> sa.Engine:
    # With one connection, writers take turns in order. With several they would poll SQLite's
    # lock with growing sleeps, and a webhook could lose that race for seconds.
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        poolclass=_UrgentFirst,
        pool_size=1,
        max_overflow=0,
        hide_parameters=True,
        connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")
        # Before SQLite 3.42, DBOS dates work by strftime('%s', 'now'), in whole seconds, and a
        # queue would run all that came in one second in the order of their IDs.
        if sqlite3.sqlite_version_info < (3, 42):
            connection.create_function("strftime", 2, lambda _format, _moment: time.time())

    return engine


def _sole_use_of(folder: Path) -> contextlib.AbstractContextManager[object]:
    """Lock the folder. A second process on one SQLite file would take over the first one's jobs."""
    try:
        return FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise LemmabotError(
            f"Another lemmabot is using {folder}. Stop it, or set LEMMABOT_DATABASE_URL "
            "so that several processes can share PostgreSQL."
        ) from None
