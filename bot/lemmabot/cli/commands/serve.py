"""`lemmabot serve` and `lemmabot worker`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.cli.env_file import EnvFile, load_env_file
from lemmabot.cli.model_settings import read_endpoint
from lemmabot.cli.settings import read_installations

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 picks one.")]
WebhooksOnly = Annotated[
    bool, typer.Option("--webhooks-only", help="Leave Dafny and the models to the workers.")
]


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    webhooks_only: WebhooksOnly = False,
    env_file: EnvFile = None,
) -> None:
    """Run the GitHub App: answer its webhooks and do its jobs."""
    _run("webhooks" if webhooks_only else "everything", (host, port), env_file)


def worker(host: Host = "127.0.0.1", port: Port = 0, env_file: EnvFile = None) -> None:
    """Do jobs from a shared PostgreSQL. The port answers only /healthz and /metrics."""
    _run("jobs", (host, port), env_file)


def _run(role: str, address: tuple[str, int], env_file: Path | None) -> None:
    from lemmabot.cli.operator import read_operator_settings

    load_env_file(env_file)
    settings = read_operator_settings(os.environ)
    installations, endpoint = read_installations(), read_endpoint()

    # These take seconds to import, so bad settings are refused first.
    from lemmabot.service import logs, server

    model_key = [endpoint.api_key] if endpoint else []
    logs.configure_logging(settings.log_level, [*settings.secrets(), *model_key])
    server.run(settings, server.Role(role), address, installations, endpoint)
