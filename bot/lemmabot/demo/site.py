"""Start and stop the stand-in, and do what its administrators do: Apps, repositories, installs."""

import threading
from pathlib import Path
from typing import Self

import yaml

from lemmabot.demo.github import auth, payloads
from lemmabot.demo.github.gitstore import Files
from lemmabot.demo.github.people import Repository
from lemmabot.demo.github.records import AUTHOR, MAINTAINER, App, Installation
from lemmabot.demo.github.world import World
from lemmabot.demo.http.server import Server
from lemmabot.resources import resource_path


class GitHub:
    """Serves while its `with` block lasts, at `url`, laid out as an Enterprise Server is."""

    repository_type = Repository

    def __init__(self, folder: Path, server: Server | None = None) -> None:
        self._server = server or Server()
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        self._world = self._server.world = World(self.url, folder.absolute())
        self.apps = self._world.apps
        self.lock = self._world.lock
        self.webhooks = self._world.webhooks
        self.crashes = self._server.crashes

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.webhooks.close()
        self._server.shutdown()
        self._server.server_close()

    def register_app(self, name: str = "lemmabot") -> App:
        """An App with the permissions and events of app.yml, and no others."""
        manifest = yaml.safe_load(resource_path("app.yml").read_bytes())
        permissions, events = manifest["default_permissions"], manifest["default_events"]
        app = auth.new_app(name, MAINTAINER, None, permissions, events)
        self.apps.append(app)
        return app

    def create_repository(
        self, full_name: str, files: Files | None = None, private: bool = True
    ) -> Repository:
        with self._world.lock:
            record = self._world.add_repository(full_name, private)
        repo = self.repository_type(self._world, record)
        repo.grant(AUTHOR, "write")
        repo.grant(MAINTAINER, "admin", association="MEMBER")
        repo.commit(files or {"README.md": f"# {full_name}\n"}, message="Begin")
        return repo

    def install(self, app: App, repo: Repository) -> Installation:
        installation = Installation(app, [repo.record], dict(app.permissions), repo.record.owner)
        with self._world.lock:
            self._world.installations.append(installation)
        self._announce(installation, "created")
        return installation

    def _announce(self, installation: Installation, action: str) -> None:
        details = {"id": installation.id, "account": payloads.user(installation.account)}
        payload = {"action": action, "installation": details}
        self.webhooks.emit(installation, "installation", payload)
