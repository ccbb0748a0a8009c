"""The real service on SQLite and the GitHub stand-in, wired together on loopback.

The demo, the story tests and the benchmarks all run on this.
"""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lemmabot.demo.github.people import Repository
from lemmabot.demo.github.records import App
from lemmabot.demo.service_process import ServiceProcess
from lemmabot.demo.site import GitHub
from lemmabot.errors import LemmabotError


@dataclass(frozen=True)
class Rig:
    folder: Path
    github: GitHub
    app: App
    environment: Mapping[str, str]
    processes: list[ServiceProcess] = field(default_factory=list)

    @property
    def service(self) -> ServiceProcess:
        """The process that takes the webhooks."""
        return self.processes[0]

    def start(self, *command: str, **settings: str) -> ServiceProcess:
        folder = self.folder / f"process-{len(self.processes)}"
        process = ServiceProcess({**self.environment, **settings}, folder, command or ["serve"])
        self.processes.append(process.start())
        self.app.webhook_url = self.service.webhook_url
        return process

    def installed_repository(self, full_name: str = "acme/proofs") -> Repository:
        repository = self.github.create_repository(full_name)
        self.github.install(self.app, repository)
        return repository

    def is_settled(self) -> bool:
        """Return whether the service and GitHub have nothing more to tell each other."""
        if not self.service.is_running:
            raise LemmabotError(
                f"The service has exited. Its log ends:\n{self.service.log()[-4000:]}"
            )
        webhooks = self.github.webhooks
        webhooks.wait()
        sent = len(webhooks.deliveries)
        is_idle = self.service.is_idle()
        webhooks.wait()  # a job's last write can raise an event that arrives only after "idle"
        return is_idle and sent == len(webhooks.deliveries)

    def settle(self, timeout: float = 300) -> None:
        while not self.is_settled():
            self.service.wait_until_idle(timeout)


@contextlib.contextmanager
def open_rig(
    folder: Path,
    environment: Mapping[str, str],
    app_name: str = "lemmabot",
    site: type[GitHub] = GitHub,
) -> Iterator[Rig]:
    """Start the stand-in. A service runs after `start`, with only `environment`, so give PATH."""
    with site(folder / "github") as github:
        app = github.register_app(app_name)
        credentials = {
            "LEMMABOT_APP_ID": str(app.id),
            "LEMMABOT_PRIVATE_KEY": app.private_key,
            "LEMMABOT_WEBHOOK_SECRET": app.webhook_secret,
            "LEMMABOT_GITHUB_URL": github.url,
        }
        rig = Rig(folder, github, app, {**environment, **credentials})
        try:
            yield rig
        finally:
            for process in rig.processes:
                process.kill()
