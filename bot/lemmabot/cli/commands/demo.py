"""`lemmabot demo`."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

import typer

from lemmabot.cache import MemoryCache
from lemmabot.cli.model_settings import read_endpoint
from lemmabot.cli.options import NoModel
from lemmabot.cli.output import SOMETHING_TO_DO
from lemmabot.cli.settings import read_installations
from lemmabot.cli.variables import ENGINE_VARIABLES
from lemmabot.dafny.run.toolchain import discover
from lemmabot.errors import LemmabotError

MOST_USD = 5


def demo(no_model: NoModel = False) -> None:
    """Play a pull request against the real service and a local stand-in for GitHub."""
    endpoint = None if no_model else read_endpoint()
    if shutil.which("git") is None:
        raise LemmabotError(
            "git was not found. Install it, for example with `apt-get install git`."
        )
    toolchain = asyncio.run(discover(read_installations(), MemoryCache()))[0]

    from lemmabot.demo import story
    from lemmabot.demo.rig import open_rig
    from lemmabot.demo.screen import Screen

    screen = Screen()
    screen.say("lemmabot demo", "bold")
    screen.say(f"The real service, git and {toolchain}, with a stand-in for GitHub on loopback.")
    if endpoint:
        screen.say(
            f"Model: the real one at {endpoint.base_url or endpoint.provider}, "
            f"for at most ${MOST_USD}."
        )
    else:
        reason = "--no-model was given" if no_model else "ANTHROPIC_API_KEY is not set"
        screen.say(f"Model: none, as {reason}. Tactics and the solver do all the work.")

    with (
        tempfile.TemporaryDirectory(prefix="lemmabot-demo-") as folder,
        open_rig(Path(folder), _service_environment(use_model=endpoint is not None)) as rig,
    ):
        screen.wait_for("Starting the service", rig.start)
        try:
            green = story.play(rig, rig.installed_repository(), screen)
        finally:
            rig.service.stop()  # unlike a kill, this also ends any Dafny that is running
    if not green:
        raise typer.Exit(SOMETHING_TO_DO)


def _service_environment(*, use_model: bool) -> dict[str, str]:
    """Return the variables to pass on: none that names a real App, database or folder."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in ENGINE_VARIABLES or not name.startswith("LEMMABOT_")
    }
    if not use_model:
        environment.pop("ANTHROPIC_API_KEY", None)
        environment.pop("LEMMABOT_MODEL_PROVIDER", None)
    # A proxy may be the way to the model, but it cannot reach the stand-in.
    exceptions = environment.get("no_proxy") or environment.get("NO_PROXY")
    no_proxy = f"{exceptions},127.0.0.1" if exceptions else "127.0.0.1"
    return environment | {
        "no_proxy": no_proxy,
        "NO_PROXY": no_proxy,
        "PYTHONSAFEPATH": "1",  # a module in the working folder must not shadow one of ours
        "LEMMABOT_DRAIN_SECONDS": "0",
        "LEMMABOT_MAX_USD_PER_PULL_REQUEST": str(MOST_USD),
    }
