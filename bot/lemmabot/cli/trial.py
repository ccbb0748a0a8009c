"""Try a repository's settings on a few files, and find the option that a failing one lacks."""

import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import tomlkit

from lemmabot.config import Config, OptionValue, matches_any
from lemmabot.dafny.project.load import exclusion, load_program
from lemmabot.dafny.project.options import refuses_warnings
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import Run, RunStatus
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.errors import LemmabotError
from lemmabot.tree import Tree, is_dafny

_MOST_FILES = 3
_SECONDS_FOR_A_RUN = 30
_SECONDS_FOR_GUESSES = 60

Options = dict[str, OptionValue]
_FOR_TYPE_ERRORS: Sequence[Options] = (
    {"function-syntax": "3"},
    {"unicode-char": False},
    {"function-syntax": "3", "quantifier-syntax": "3", "unicode-char": False},
    {"type-system-refresh": True, "general-newtypes": True, "general-traits": "datatype"},
    {"reads-clauses-on-methods": True},
)
_FOR_FAILED_PROOFS = ("disable-nonlinear-arithmetic", "relax-definite-assignment")


async def try_settings(tree: Tree, config: Config, verifier: Verifier) -> AsyncIterator[str]:
    """Yield a line about each file that was tried. Raises LemmabotError if Dafny cannot run."""
    for program in _samples(tree, config):
        run = await verifier.run(program, seconds=_SECONDS_FOR_A_RUN)
        if run.ending is RunStatus.STOPPED:
            yield f"Tried {program.path}: it takes more than {_SECONDS_FOR_A_RUN} s."
        elif not run.is_clean:
            cause = f": {run.errors[0].message.rstrip('.')}" if run.errors else ""
            yield f"Tried {program.path}: it fails{cause}. {await _advice(verifier, program, run)}"
        elif refuses_warnings(program.options) and any(
            w.file == program.path for w in run.warnings
        ):
            yield (
                f"Tried {program.path}: it has warnings, which fail `dafny verify`. "
                "If your CI lets them pass, set `allow-warnings = true`."
            )
        else:
            yield f"Tried {program.path}: it verifies."


def _samples(tree: Tree, config: Config) -> list[Program]:
    """Take a file for each folder with options of its own first, and files of middling size."""
    sizes = {}
    for path in filter(is_dafny, tree.paths):
        with suppress(LemmabotError):
            if not exclusion(tree, config, path):
                sizes[path] = len(tree.read(path) or b"")
    ordered = sorted(sizes, key=lambda path: sizes[path])
    ordered = [*ordered[len(ordered) // 3 :], *ordered[: len(ordered) // 3]]
    folders = [folder.path for folder in config.directory]
    groups = [[path for path in ordered if not matches_any(path, folders)]]
    groups += ([path for path in ordered if matches_any(path, [folder])] for folder in folders)
    programs: list[Program] = []
    for path in dict.fromkeys([*(group[0] for group in groups if group), *ordered]):
        with suppress(LemmabotError):
            if not (program := load_program(tree, config, path)).missing_submodule:
                programs.append(program)
        if len(programs) == _MOST_FILES:
            break
    return programs


async def _advice(verifier: Verifier, program: Program, failed: Run) -> str:
    deadline = time.monotonic() + _SECONDS_FOR_GUESSES
    for guess in _guesses(program, failed):
        if time.monotonic() > deadline:
            break
        changed = replace(program, options={**program.options, **guess})
        with suppress(LemmabotError):
            run = await verifier.run(changed, seconds=_SECONDS_FOR_A_RUN)
            is_read_now = failed.ending is RunStatus.REJECTED and run.ending is not failed.ending
            if run.is_clean or is_read_now:
                lines = ", ".join(f"`{line}`" for line in tomlkit.dumps(guess).splitlines())
                gain = "It verifies" if run.is_clean else "Dafny reads it"
                return f"{gain} with {lines}: put that under its options in the settings."
    return "No other option that was tried helps. If it fails in your CI too, it is debt."


def _guesses(program: Program, failed: Run) -> Iterator[Options]:
    """Yield changes to the options, the likeliest first."""
    if failed.ending is RunStatus.REJECTED:
        yield from (g for g in _FOR_TYPE_ERRORS if not g.items() <= program.options.items())
        if program.options.get("function-syntax") == "3":
            yield {"function-syntax": "4"}
        return
    switches = [name for name, value in program.options.items() if value is True]
    for name in dict.fromkeys([*_FOR_FAILED_PROOFS, *switches]):
        if not name.startswith(("allow-", "warn-")):
            yield {name: name not in switches}
    if program.options.get("resource-limit"):
        yield {"resource-limit": 0}
