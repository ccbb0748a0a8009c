"""A real PostgreSQL for the tests: one server a test process, on a socket in a temporary folder."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest

_database_numbers = itertools.count()


class Postgres:
    def __init__(self, programs, folder):
        self._programs = programs
        self._folder = folder
        self._server = None
        # PostgreSQL refuses to run as root.
        self._account = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if self._account:
            shutil.chown(folder, "nobody")
        arguments = ["-D", "data", "-U", "lemmabot", "-A", "trust", "-E", "UTF8", "--no-locale"]
        assert self._spawn("initdb", *arguments, "--no-sync").wait() == 0, self._log()

    def start(self):
        settings = ["-c", "listen_addresses=", "-c", "fsync=off", "-c", "shared_buffers=16MB"]
        self._server = self._spawn("postgres", "-D", "data", "-k", str(self._folder), *settings)
        while True:
            assert self._server.poll() is None, self._log()
            try:
                psycopg.connect(self._url("postgres")).close()
            except psycopg.OperationalError:
                time.sleep(0.05)
            else:
                return

    def stop(self):
        self._server.send_signal(signal.SIGINT)  # its fast shutdown, which drops clients
        self._server.wait()

    def new_database(self):
        name = f"test_{next(_database_numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://lemmabot:database-password@/{database}?host={self._folder}"

    def _spawn(self, program, *arguments):
        with (self._folder / "log").open("ab") as log:
            return subprocess.Popen(
                [self._programs / program, *arguments],
                cwd=self._folder,
                env={"PATH": os.defpath},
                stdout=log,
                stderr=log,
                **self._account,
            )

    def _log(self):
        return (self._folder / "log").read_text()


def find_programs():
    """Debian keeps the server's programs off PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(initdb).resolve().parent for initdb in found if initdb), None)


@pytest.fixture(scope="session")
def postgres():
    programs = find_programs()
    if programs is None:
        pytest.fail("PostgreSQL is not installed. Run `make test`, or put `initdb` on PATH.")
    # pytest's own folders are private to their owner, and too deep for a socket's name.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(programs, Path(folder))
        server.start()
        yield server
        server.stop()
