"""The demo's stand-in for GitHub, with faults and all else that only tests make it do."""

from collections import defaultdict
from contextlib import contextmanager
from functools import partial

from lemmabot.demo import rig, site
from lemmabot.demo.github import payloads
from lemmabot.demo.github.records import Installation
from tests.support.github.people import Repository
from tests.support.github.server import FaultyServer


class GitHub(site.GitHub):
    repository_type = Repository

    def __init__(self, folder):
        server = FaultyServer()
        super().__init__(folder, server)
        self.faults, self.requests = server.faults, server.requests
        self.merge_queues = defaultdict(list)
        """The commits that wait, by repository and branch."""
        self.lagging = set()
        """The repositories whose refs/pull/N/head no longer follow."""

    def notify_pull(self, pull, action, sender, **extra):
        if action in ("opened", "synchronize") and pull.repo not in self.lagging:
            pull.repo.store.set_ref(f"refs/pull/{pull.number}/head", pull.head_sha)
        super().notify_pull(pull, action, sender, **extra)

    def install(self, app, repo) -> Installation:
        installation = super().install(app, repo)
        self._announce(installation, "created")
        return installation

    def suspend(self, installation: Installation) -> None:
        installation.suspended = True
        self._announce(installation, "suspend")

    def unsuspend(self, installation: Installation) -> None:
        installation.suspended = False
        self._announce(installation, "unsuspend")

    def uninstall(self, installation: Installation) -> None:
        with self.lock:
            self.installations.remove(installation)
        self._announce(installation, "deleted")

    def _announce(self, installation: Installation, action: str) -> None:
        owner = installation.repositories[0].full_name.partition("/")[0]
        details = {"id": installation.id, "account": payloads.user(owner)}
        payload = {"action": action, "installation": details}
        self.webhooks.emit(installation, "installation", payload)

    @contextmanager
    def losing_webhooks(self):
        """The events of this block are logged as timed out, and never arrive."""
        with self.webhooks.held() as held:
            yield held
        self.webhooks.deliveries.extend(held)

    def expire_tokens(self) -> None:
        """An hour passes for every token issued so far, though no client can know it."""
        with self.lock:
            self.tokens.clear()


open_rig = partial(rig.open_rig, site=GitHub)
