"""Start and stop the stand-in, and do what its administrators do: Apps, repositories, installs."""

import threading
from pathlib import Path
from typing import Self

from lemmabot.demo.github.gitstore import Files
from lemmabot.demo.github.people import Repository
from lemmabot.demo.github.records import AUTHOR, MAINTAINER, App, Installation
from lemmabot.demo.github.world import World
from lemmabot.demo.http.server import Server
from lemmabot.github.api.app import declared_manifest


class GitHub(World):
    """Serves while its `with` block lasts, at `url`, laid out as an Enterprise Server is."""

    repository_type = Repository

    def __init__(self, folder: Path, server: Server | None = None) -> None:
        self._server = server or Server()
        super().__init__(f"http://127.0.0.1:{self._server.server_address[1]}", folder.absolute())
        self._server.world, self.crashes = self, self._server.crashes

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self.webhooks.close()

    def register_app(self, name: str = "lemmabot") -> App:
        """An App with the permissions and events of app.yml, and no others."""
        manifest = declared_manifest()
        app = App(name, manifest["default_permissions"], manifest["default_events"])
        self.apps.append(app)
        return app

    def create_repository(
        self, full_name: str, files: Files | None = None, private: bool = True
    ) -> Repository:
        with self.lock:
            record = self.add_repository(full_name, private)
        record.roles |= {AUTHOR: "write", MAINTAINER: "admin"}
        record.associations |= {AUTHOR: "COLLABORATOR", MAINTAINER: "MEMBER"}
        repo = self.repository_type(self, record)
        repo.commit(files or {"README.md": f"# {full_name}\n"})
        return repo

    def install(self, app: App, repo: Repository) -> Installation:
        installation = Installation(app, [repo.record], dict(app.permissions))
        with self.lock:
            self.installations.append(installation)
        return installation
