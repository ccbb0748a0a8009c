"""The `hub` fixture: a repository on the GitHub stand-in, with the real service installed on it.

Starting the service takes seconds, so a test process keeps one (and one more with a model). Each
test gets a repository and an installation of its own. Only Dafny's real results are shared.
Between its tests a service is suspended: its polling alone takes a few percent of a core.
"""

import itertools
import os
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from lemmabot.demo.github.records import AUTHOR, MAINTAINER
from tests.support.anthropic import AnthropicStandIn
from tests.support.github.site import open_rig
from tests.support.service import environment_for_service

# Operators choose the name, so nothing may count on "lemmabot[bot]".
APP_NAME = "acme-proofs"
SHARED_CACHE_KINDS = ("dafny-run", "outcomes", "probes", "version")
SLOTS = 2
"""How many proofs stages of one installation run at once."""

_numbers = itertools.count(1)


class Hub:
    author, maintainer, stranger = AUTHOR, MAINTAINER, "stranger"

    def __init__(self, rig, model=None):
        self.rig, self.model = rig, model
        self.github, self.app, self.service = rig.github, rig.app, rig.service
        self.faults, self.webhooks = rig.github.faults, rig.github.webhooks
        self.requests = rig.github.requests
        self.expects_errors = False
        """Set this in a test that means to make the service log an unexpected exception."""
        self._earlier_log = self.service.log_path.stat().st_size
        for log in (self.requests, self.webhooks.deliveries):
            log.clear()
        _signal(self.service, signal.SIGCONT)
        self.repo = self.github.create_repository(f"acme/proofs-{next(_numbers)}")
        self._cache = self._share_dafny_results()
        with self.webhooks.held():
            self.installation = self.github.install(self.app, self.repo)
        self.open_pull_request = self.repo.open_pull_request

    def _share_dafny_results(self):
        """Link the repository's cache to the session's, and return its folder."""
        shared = Path(self.service.environment["LEMMABOT_CACHE_DIR"])
        own = shared / "repositories" / str(self.repo.id)
        own.mkdir(parents=True)
        for kind in SHARED_CACHE_KINDS:
            (shared / kind).mkdir(exist_ok=True)
            (own / kind).symlink_to(shared / kind)
        return own

    def settle(self):
        self.rig.settle()
        assert not self.github.crashes, self.github.crashes[0]

    def restart(self, lose_database=False):
        """Kill the service and start it again."""
        self.service.kill()
        if lose_database:
            for path in Path(self.service.environment["LEMMABOT_DATA_DIR"]).glob("*.sqlite*"):
                path.unlink()
        self.service.start()

    def log(self):
        """What the service has logged during this test."""
        return self.service.log_path.read_bytes()[self._earlier_log :].decode(errors="replace")

    def close(self):
        """Leave the service as the next test expects it: idle and suspended."""
        self.faults.clear()
        if not self.service.is_running:
            self.restart(lose_database=True)
        try:
            self.rig.settle(timeout=60)
        except Exception:
            self.restart(lose_database=True)
            raise
        finally:
            _signal(self.service, signal.SIGSTOP)
            shutil.rmtree(self._cache)  # or every start of a service would look through it
            print(self.log())  # pytest shows it when the test fails
            crashes = list(self.github.crashes)
            self.github.crashes.clear()
        assert not crashes, crashes[0]
        errors = [line for line in self.log().splitlines() if '"level": "error"' in line]
        assert self.expects_errors or not errors, errors[0]


def _signal(service, number):
    if service.is_running:
        os.kill(service.pid, number)


@contextmanager
def _running_rig(folder, dafny_cache, **settings):
    usual = {"LEMMABOT_DRAIN_SECONDS": "0", "LEMMABOT_JOBS": str(SLOTS + 1)}
    with open_rig(folder, environment_for_service(dafny_cache) | usual | settings, APP_NAME) as rig:
        rig.start()
        yield rig


@pytest.fixture(scope="session")
def hub_rig(tmp_path_factory, dafny_cache):
    with _running_rig(tmp_path_factory.mktemp("hub"), dafny_cache) as rig:
        yield rig


@pytest.fixture(scope="session")
def hub_rig_with_model(tmp_path_factory, dafny_cache):
    folder = tmp_path_factory.mktemp("hub")
    with AnthropicStandIn() as model, _running_rig(folder, dafny_cache, **model.environment) as rig:
        yield rig, model


@pytest.fixture
def hub(hub_rig):
    hub = Hub(hub_rig)
    yield hub
    hub.close()


@pytest.fixture
def hub_with_model(hub_rig_with_model):
    rig, model = hub_rig_with_model
    hub = Hub(rig, model)
    yield hub
    try:
        hub.close()
        assert not model.mistakes, model.mistakes
    finally:
        model.otherwise(None)
        for leftovers in (model.requests, model.mistakes, model._script):
            leftovers.clear()
