"""The demo's stand-in for GitHub, with faults and all else that only tests make it do."""

from contextlib import contextmanager
from functools import partial

from lemmabot.demo import rig, site
from lemmabot.demo.github.records import Installation
from tests.support.github.people import Repository
from tests.support.github.server import FaultyServer


class GitHub(site.GitHub):
    repository_type = Repository

    def __init__(self, folder):
        server = FaultyServer()
        super().__init__(folder, server)
        self.faults, self.requests = server.faults, server.requests

    def suspend(self, installation: Installation) -> None:
        installation.suspended = True
        self._announce(installation, "suspend")

    def unsuspend(self, installation: Installation) -> None:
        installation.suspended = False
        self._announce(installation, "unsuspend")

    def uninstall(self, installation: Installation) -> None:
        with self._world.lock:
            self._world.installations.remove(installation)
        self._announce(installation, "deleted")

    @contextmanager
    def losing_webhooks(self):
        """The events of this block are logged as timed out, and never arrive."""
        with self.webhooks.held() as held:
            yield held
        self.webhooks.deliveries.extend(held)

    def advance(self, seconds: float) -> None:
        """Let time pass between two actions, since GitHub's timestamps count whole seconds."""
        self._world.seconds_ahead += seconds

    def expire_tokens(self) -> None:
        """An hour passes for every token issued so far, though no client can know it."""
        with self._world.lock:
            self._world.tokens.clear()


open_rig = partial(rig.open_rig, site=GitHub)
