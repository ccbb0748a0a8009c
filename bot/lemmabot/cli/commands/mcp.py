"""`lemmabot mcp`."""

import asyncio
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.cli import cause_of
from lemmabot.cli.progress import RUNS
from lemmabot.cli.settings import local_engine
from lemmabot.cli.variables import variable
from lemmabot.config import Config
from lemmabot.errors import LemmabotError
from lemmabot.git.local import checkout_around, find_commit
from lemmabot.pipeline import Engine


def mcp(
    folder: Annotated[
        Path | None, typer.Argument(help="The project. By default, the one around this folder.")
    ] = None,
) -> None:
    """Serve tools for proving to a coding agent, over MCP on standard input and output."""
    # The SDK takes a second to import, which `lemmabot --help` should not pay.
    from lemmabot.agents.server import build_server
    from lemmabot.agents.tools import Tools

    start = (folder or Path(variable("CLAUDE_PROJECT_DIR") or ".")).resolve()
    if not start.is_dir():
        raise LemmabotError(f"{start} is not a folder. Name the project's.")
    root = checkout_around(start) or start
    commit = asyncio.run(find_commit(root, "HEAD")) if (root / ".git").exists() else None
    shared = cache(lambda: local_engine(root, Config(), use_model=False))

    def engine_for(config: Config) -> Engine:
        return Engine(config, shared().verifier, shared().cache)

    build_server(Tools(root, engine_for, commit), RUNS, cause_of).run()
