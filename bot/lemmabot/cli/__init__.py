"""The command line, and the only reader of the environment.

Exit status: 0 all is well, 1 there is something for a person to do, 2 it could not run.
"""

import asyncio
import gc
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from typing import Annotated

import typer

from lemmabot import __version__
from lemmabot.cli.output import COULD_NOT_RUN, fail, guarded_standard_error
from lemmabot.errors import LemmabotError

# Each command is the function of its name in `commands`. Only the one that runs is imported.
_SERVICES = ("serve", "worker")
_COMMANDS = (
    *("check", "synthesize", "upgrade", "claimcheck", "review", "accept", "targets", "gate"),
    *("init", "hook", "mcp", "install-dafny", "action", "demo", "doctor", "setup", *_SERVICES),
)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(100_000)  # tokens and syntax trees are many, and nearly all stay in use
    chosen = [name for name in arguments[:1] if name in _COMMANDS]
    is_service = any(name in _SERVICES for name in chosen)
    with guarded_standard_error(), nullcontext() if is_service else _unwinding_on_signals():
        try:
            _application(chosen or _COMMANDS)(arguments, prog_name="lemmabot")
        except Exception as error:
            # Python's own exit status, 1, would read as a verdict.
            fail(cause_of(error), as_json="--json" in arguments)
            sys.exit(COULD_NOT_RUN)


def cause_of(error: BaseException) -> str:
    """Return what to tell a person about an error. For a bug, also print its trace."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, LemmabotError):
        return str(error)
    if isinstance(error, MemoryError):
        return "It ran out of memory. Give it more, or name fewer files."
    if isinstance(error, OSError):
        return (
            f"{error}. Check permissions, that the disk has room, and that TMPDIR can be written."
        )
    traceback.print_exception(error)
    return f"This is a bug in lemmabot ({error!r}). Please report it with the trace above."


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Leave by an exception when told to stop, so that solvers end and scratch folders go."""
    received: list[int] = []

    def stop(number: int, _frame: object) -> None:
        received.append(number)
        with suppress(RuntimeError):  # no event loop is running
            # Raised inside a task, an exception would be printed as that task's failure.
            loop = asyncio.get_running_loop()
            if len(received) == 1:
                for task in asyncio.all_tasks(loop):
                    loop.call_soon_threadsafe(task.cancel)
                return
        sys.exit(128 + number)

    endings = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) is signal.SIG_DFL]
    for ending in endings:
        signal.signal(ending, stop)
    try:
        yield
    finally:
        for ending in endings:
            signal.signal(ending, signal.SIG_DFL)
        if received:
            sys.exit(128 + received[0])


def _application(commands: Iterable[str]) -> typer.Typer:
    application = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # its table shows a switch as taking a <bool>
        pretty_exceptions_enable=False,  # it would print local variables, keys among them
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    application.callback()(_lemmabot)
    for name in commands:
        function = name.replace("-", "_")
        module = "serve" if name in _SERVICES else function
        command = getattr(import_module(f"{__name__}.commands.{module}"), function)
        application.command(name, short_help=command.__doc__.partition("\n")[0])(command)
    return application


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"lemmabot {__version__}")
        raise typer.Exit


def _lemmabot(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Verify Dafny changes, write missing bodies, and check lemmas against their requirements."""
