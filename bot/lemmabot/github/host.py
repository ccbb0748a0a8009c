"""What the service lends to a job: the App, a folder and a way to get an engine."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lemmabot.config import Config
from lemmabot.github.api.app import App
from lemmabot.github.jobs import CommitJob
from lemmabot.pipeline import Engine

EngineFactory = Callable[[CommitJob, Config], Engine]


@dataclass(frozen=True)
class Host:
    app: App
    mirrors: Path
    """Holds one bare repository for each of GitHub's, named by its ID."""
    engine: EngineFactory
