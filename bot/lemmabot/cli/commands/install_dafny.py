"""`lemmabot install-dafny`."""

import asyncio
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.cache import MemoryCache
from lemmabot.cli.output import print_text
from lemmabot.cli.progress import progress
from lemmabot.cli.project import find_root
from lemmabot.cli.settings import dafny_folder, read_installations
from lemmabot.cli.variables import variable
from lemmabot.config import load_config
from lemmabot.dafny.project.survey.scripts import scripts_of
from lemmabot.dafny.project.survey.versions import pins_in
from lemmabot.dafny.run import releases
from lemmabot.dafny.run.toolchain import inspect
from lemmabot.dafny.version import PREFERRED_VERSION
from lemmabot.errors import LemmabotError
from lemmabot.git.local import tree_at


def install_dafny(
    version: Annotated[
        str | None,
        typer.Argument(help=f"By default the one that the project pins, or {PREFERRED_VERSION}."),
    ] = None,
    sha256: Annotated[
        str, typer.Option("--sha256", metavar="DIGEST", help="Refuse an archive with any other.")
    ] = "",
) -> None:
    """Install an official Dafny release, with its Z3, where lemmabot finds it."""
    if sha256 and not re.fullmatch(r"[0-9a-fA-F]{64}", sha256):
        raise LemmabotError("--sha256 takes 64 hexadecimal digits. Copy them from the release.")
    install(version or asyncio.run(_pin()), sha256)
    if variable("LEMMABOT_DAFNY"):
        print_text("LEMMABOT_DAFNY is set, so that one stays the default. Unset it to use this.")


def install(pin: str, digest: str = "", github_token: str = "") -> None:
    """Install the release that meets a pin, unless it is there, and say what was done."""
    version, folder = releases.release_for(pin), dafny_folder()
    program = releases.program_of(folder, version)
    if program.exists():
        print_text(f"Dafny {version} is installed already, as {program}.")
        return
    mirror = variable("LEMMABOT_DAFNY_RELEASES").rstrip("/")
    source = replace(
        releases.Source(mirror, "") if mirror else releases.Source(), token=github_token
    )
    with progress(f"Downloading Dafny {version}"):
        checked = releases.install(folder, version, source, digest)
    try:
        toolchain = asyncio.run(inspect(str(program), read_installations(), MemoryCache()))
    except LemmabotError:
        shutil.rmtree(folder / version)
        raise LemmabotError(
            f"Dafny {version} does not start on this system, so it was removed again. Run "
            f"`dotnet tool install --global dafny --version {version}`, and put a z3 on PATH."
        ) from None
    if not toolchain.solver_version:
        shutil.rmtree(folder / version)
        raise LemmabotError(
            f"The Z3 of Dafny {version} does not start on this system, so it was removed again. On "
            "Apple silicon, releases before 4.3 need `softwareupdate --install-rosetta` first."
        )
    digest_note = "Its SHA-256 was checked." if checked else "No digest is known for it."
    print_text(f"Installed {toolchain} as {program}. {digest_note}")


async def _pin() -> str:
    tree = await tree_at(find_root([Path.cwd()]))
    pins = pins_in(scripts_of(tree))
    return load_config(tree).dafny.version or (pins[0].version if pins else PREFERRED_VERSION)
