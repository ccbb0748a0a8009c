"""Start and stop the stand-in, and do what its administrators do: Apps, repositories, installs."""

import threading
from pathlib import Path
from typing import Self

import yaml

from lemmabot.demo.github import auth, payloads
from lemmabot.demo.github.gitstore import Files
from lemmabot.demo.github.people import Repository
from lemmabot.demo.github.records import App, Installation
from lemmabot.demo.github.views import AUTHOR, MAINTAINER
from lemmabot.demo.github.world import World
from lemmabot.demo.http.server import Server
from lemmabot.resources import resource_path


class GitHub:
    """Serves while its `with` block lasts, at `url`, laid out as an Enterprise Server is."""

    def __init__(self, folder: Path) -> None:
        self._server = Server()
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        self._world = self._server.world = World(self.url, folder.absolute())
        self.apps = self._world.apps
        self.lock = self._world.lock
        self.webhooks = self._world.webhooks
        self.faults = self._world.faults
        self.requests = self._server.requests
        self.git_requests = self._server.git_requests
        self.crashes = self._server.crashes

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.webhooks.close()
        self._server.shutdown()
        self._server.server_close()

    def register_app(self, name: str = "lemmabot", webhook_url: str | None = None) -> App:
        """An App with the permissions and events of app.yml, and no others."""
        manifest = yaml.safe_load(resource_path("app.yml").read_bytes())
        permissions, events = manifest["default_permissions"], manifest["default_events"]
        app = auth.new_app(name, MAINTAINER, webhook_url, permissions, events)
        self.apps.append(app)
        return app

    def create_repository(
        self, full_name: str, files: Files | None = None, private: bool = True
    ) -> Repository:
        with self._world.lock:
            repo = Repository(self._world, self._world.add_repository(full_name, private))
        repo.grant(AUTHOR, "write")
        repo.grant(MAINTAINER, "admin", association="MEMBER")
        repo.commit(files or {"README.md": f"# {full_name}\n"}, message="Begin")
        return repo

    def install(self, app: App, first: Repository, *others: Repository) -> Installation:
        repos = [repo.record for repo in (first, *others)]
        installation = Installation(app, repos, dict(app.permissions), first.record.owner)
        with self._world.lock:
            self._world.installations.append(installation)
        self._announce(installation, "created")
        return installation

    def add_to_installation(self, installation: Installation, repo: Repository) -> None:
        installation.repositories.append(repo.record)
        self._announce_repositories(installation, "added", repo)

    def remove_from_installation(self, installation: Installation, repo: Repository) -> None:
        installation.repositories.remove(repo.record)
        self._announce_repositories(installation, "removed", repo)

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

    def advance(self, seconds: float) -> None:
        """Let time pass between two actions, since GitHub's timestamps count whole seconds."""
        self._world.seconds_ahead += seconds

    def expire_tokens(self) -> None:
        """An hour passes for every token issued so far, though no client can know it."""
        with self._world.lock:
            self._world.tokens.clear()

    def _announce(self, installation: Installation, action: str) -> None:
        repos = [payloads.repository_summary(repo) for repo in installation.repositories]
        self._emit(installation, "installation", action=action, repositories=repos)

    def _announce_repositories(
        self, installation: Installation, action: str, repo: Repository
    ) -> None:
        lists: dict[str, object] = {"repositories_added": [], "repositories_removed": []}
        lists[f"repositories_{action}"] = [payloads.repository_summary(repo.record)]
        self._emit(installation, "installation_repositories", action=action, **lists)

    def _emit(self, installation: Installation, event: str, /, **payload: object) -> None:
        payload["installation"] = payloads.installation(installation)
        payload["sender"] = payloads.user(MAINTAINER)
        self.webhooks.emit(installation, event, payload)
