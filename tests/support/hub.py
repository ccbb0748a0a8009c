"""The `hub` fixture: a repository on the GitHub stand-in, with the real service installed on it.

Starting the service takes seconds, so a test process keeps one (and one more with a model). Each
test gets a repository and an installation of its own. Only Dafny's real results are shared.
"""

import itertools
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from lemmabot.demo.github.records import AUTHOR, MAINTAINER
from tests.support.anthropic import AnthropicStandIn
from tests.support.dafny import INSTALLATIONS
from tests.support.github.site import open_rig

# Operators choose the name, so nothing may count on "lemmabot[bot]".
APP_NAME = "acme-proofs"
SHARED_CACHE_KINDS = ("dafny-run", "version")

_numbers = itertools.count(1)


class Hub:
    author, maintainer, stranger = AUTHOR, MAINTAINER, "stranger"

    def __init__(self, rig, dafny_cache, model=None):
        self.rig, self.model = rig, model
        self.github, self.app, self.service = rig.github, rig.app, rig.service
        self.faults, self.webhooks = rig.github.faults, rig.github.webhooks
        self.requests = rig.github.requests
        self.expects_errors = False
        """Set this in a test that means to make the service log an unexpected exception."""
        self._dafny_cache = dafny_cache
        self._usual_environment = dict(self.service.environment)
        self._earlier_log = self.service.log_path.stat().st_size
        for log in (self.requests, self.webhooks.deliveries):
            log.clear()
        self.repo = self.create_repository()
        with self.webhooks.held():
            self.installation = self.github.install(self.app, self.repo)
        self.open_pull_request = self.repo.open_pull_request

    def create_repository(self, files=None, **options):
        """A repository of the same account, on which the App is not yet installed."""
        repo = self.github.create_repository(f"acme/proofs-{next(_numbers)}", files, **options)
        cache = Path(self.service.environment["LEMMABOT_CACHE_DIR"], "repositories", str(repo.id))
        cache.mkdir(parents=True)
        for kind in SHARED_CACHE_KINDS:
            (self._dafny_cache.folder / kind).mkdir(parents=True, exist_ok=True)
            (cache / kind).symlink_to(self._dafny_cache.folder / kind)
        return repo

    def settle(self):
        self.rig.settle()
        assert not self.github.crashes, self.github.crashes[0]

    def restart(self, lose_database=False, **settings):
        """Kill the service and start it again. `settings` are variables, for this test only."""
        self.service.kill()
        if lose_database:
            for path in Path(self.service.environment["LEMMABOT_DATA_DIR"]).glob("*.sqlite*"):
                path.unlink()
        self.service.environment = self._usual_environment | settings
        self.service.start()

    def log(self):
        """What the service has logged during this test."""
        return self.service.log_path.read_bytes()[self._earlier_log :].decode(errors="replace")

    def close(self):
        """Leave the service as the next test expects it: running, idle and as usually set."""
        self.faults.clear()
        if not self.service.is_running or self.service.environment != self._usual_environment:
            self.restart(lose_database=True)
        try:
            self.rig.settle(timeout=60)
        except Exception:
            self.restart(lose_database=True)
            raise
        finally:
            print(self.log())  # pytest shows it when the test fails
            crashes = list(self.github.crashes)
            self.github.crashes.clear()
        assert not crashes, crashes[0]
        errors = [line for line in self.log().splitlines() if '"level": "error"' in line]
        assert self.expects_errors or not errors, errors[0]


@contextmanager
def _running_rig(folder, **settings):
    environment = {
        "PATH": INSTALLATIONS.search_path,
        "LEMMABOT_CACHE_DIR": str(folder / "cache"),
        "LEMMABOT_DRAIN_SECONDS": "0",
        **{
            name: os.environ[name]
            for name in ("LEMMABOT_DAFNY", "DOTNET_ROOT")
            if name in os.environ
        },
        **settings,
    }
    with open_rig(folder, environment, APP_NAME) as rig:
        rig.start()
        yield rig


@pytest.fixture(scope="session")
def hub_rig(tmp_path_factory):
    with _running_rig(tmp_path_factory.mktemp("hub")) as rig:
        yield rig


@pytest.fixture(scope="session")
def hub_rig_with_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    with AnthropicStandIn() as model, _running_rig(folder, **model.environment) as rig:
        yield rig, model


@pytest.fixture
def hub(hub_rig, dafny_cache):
    hub = Hub(hub_rig, dafny_cache)
    yield hub
    hub.close()


@pytest.fixture
def hub_with_model(hub_rig_with_model, dafny_cache):
    rig, model = hub_rig_with_model
    hub = Hub(rig, dafny_cache, model)
    yield hub
    try:
        hub.close()
        assert not model.mistakes, model.mistakes
    finally:
        model.otherwise(None)
        for leftovers in (model.requests, model.mistakes, model._script):
            leftovers.clear()
