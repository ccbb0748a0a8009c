"""`lemmabot setup`."""

import os
import shlex
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.cli.output import print_text
from lemmabot.errors import LemmabotError

Address = Annotated[
    str, typer.Argument(help="Where GitHub will reach the service: https://bot.example.com.")
]
Organization = Annotated[
    str | None, typer.Option("--org", help="The organization that will own the App; else you.")
]
Name = Annotated[str | None, typer.Option(help="The App's name, which is unique across GitHub.")]
GitHubUrl = Annotated[
    str, typer.Option(envvar="LEMMABOT_GITHUB_URL", help="The address of an Enterprise Server.")
]
Output = Annotated[Path, typer.Option(help="The new file for the App's settings.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The page's port; 0 picks one.")]
Browser = Annotated[bool, typer.Option(help="Open the page in a browser.")]


def setup(
    address: Address,
    organization: Organization = None,
    name: Name = None,
    github_url: GitHubUrl = "https://github.com",
    output: Output = Path(".env"),
    port: Port = 0,
    browser: Browser = True,
) -> None:
    """Register the GitHub App, and write its settings to a file that only you can read."""
    from lemmabot.github.api.app import Urls
    from lemmabot.github.setup.manifest import Application, Registration, webhook_url_of
    from lemmabot.github.setup.page import SetupPage, next_steps

    application = Application(Urls.of(github_url), webhook_url_of(address), name, organization)
    _check_can_create(output)
    settings_file = shlex.quote(str(output))

    def save(registration: Registration) -> None:
        _write_privately(output, registration.settings(application.urls))

    page = SetupPage(application, port, save, settings_file)
    typer.echo(f"Open this page to register the App:\n\n  {page.url}\n")
    if browser:
        # Some browsers keep the caller waiting until they are closed.
        threading.Thread(target=webbrowser.open, args=(page.url,), daemon=True).start()
    registration = page.serve()
    print_text(f"{registration.name} is registered, and its settings are in {settings_file}.")
    for number, (sentence, detail) in enumerate(next_steps(registration, settings_file), 1):
        print_text(f"\n{number}. {sentence}\n   {detail}")


def _check_can_create(path: Path) -> None:
    """Raise now if the file cannot be written, since GitHub gives the key only once."""
    if os.path.lexists(path):
        raise LemmabotError(
            f"{path} exists, and may hold another App's key. Move it, or name a new file with "
            "--output."
        )
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise LemmabotError(
            f"{path} cannot be created: {error.strerror}. Name another file with --output."
        ) from None


def _write_privately(path: Path, text: str) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise LemmabotError(f"{path} cannot be created: {error.strerror}.") from None
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        path.unlink()
        raise LemmabotError(f"{path} cannot be written: {error.strerror}.") from None
