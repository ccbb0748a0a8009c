"""Start Dafny once, in a scratch folder that holds one program and nothing else."""

import asyncio
import json
import posixpath
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from lemmabot.cache import Cache
from lemmabot.dafny.project.options import flags
from lemmabot.dafny.project.program import LibraryProject, Program
from lemmabot.dafny.run.backend import backend_of
from lemmabot.dafny.run.dafny4 import LIBRARY_PROJECTS_SINCE
from lemmabot.dafny.run.output import SIDE_FILE, Transcript, output_lines, read_diagnostics
from lemmabot.dafny.run.process import run_process
from lemmabot.dafny.run.result import Severity
from lemmabot.dafny.run.solver_cache import SolverCache
from lemmabot.dafny.run.solver_relay import relay
from lemmabot.dafny.run.toolchain import Toolchain
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.findings import Location

OnError = Callable[[Sequence[Location]], None]

_INCLUDER = "lemmabot-project.dfy"
# Dafny decodes %20 and verifies another file; it prints a backslash as a slash.
_MISREAD_PATH = re.compile(r"%[0-9a-fA-F]{2}|[\\\x00-\x1f\ud800-\udfff]|^[/ ]|(?:^|/)\.\.(?:/|$)")


def as_given_to_dafny(program: Program, toolchain: Toolchain) -> Program:
    """Return the program with one more input, which includes the files that are only trusted."""
    if toolchain.version < LIBRARY_PROJECTS_SINCE:
        program = replace(program, library_projects=())
    if program.options.get("standard-libraries") and not uses_standard_library(program):
        options = {k: value for k, value in program.options.items() if k != "standard-libraries"}
        program = replace(program, options=options)
    if not (trusted := program.trusted_inputs):
        return program
    name = _INCLUDER
    while name in program.files:
        name = f"_{name}"
    includes = SourceFile.from_text(name, "".join(f'include "{path}"\n' for path in trusted))
    return replace(program.with_source(includes), companions=(*program.companions, name))


def uses_standard_library(program: Program) -> bool:
    """Return whether the program may use `Std`, which Dafny takes some 15 seconds to read."""
    return bool(program.options.get("standard-libraries")) and any(
        "Std" in source.text for source in program.files.values()
    )


def contents(program: Program, toolchain: Toolchain) -> dict[str, bytes]:
    """Return every file of the scratch folder."""
    return (
        {path: source.raw for path, source in program.files.items()}
        | dict(program.libraries)
        | {each.path: _project_file(each, toolchain) for each in program.library_projects}
    )


async def execute(
    arguments: Sequence[str],
    toolchain: Toolchain,
    program: Program,
    seconds: float,
    *,
    cache: Cache | None = None,
    on_error: OnError | None = None,
) -> Transcript:
    """Run Dafny. With a `cache`, its queries to the solver go through that."""
    try:
        with tempfile.TemporaryDirectory(prefix="lemmabot-") as name:
            folder = await asyncio.to_thread(_write_files, contents(program, toolchain), name)
            solver = SolverCache(cache, toolchain, folder) if cache else None
            async with AsyncExitStack() as stack:
                completed = await run_process(
                    [toolchain.executable, *arguments, *await _solver_flag(solver, stack)],
                    folder=folder,
                    environment=toolchain.environment,
                    seconds=seconds,
                    sandbox=toolchain.sandbox,
                    on_output=on_error and _reporting_errors(program, folder, on_error),
                )
            side_file = await asyncio.to_thread(_read_side_file, folder)
    except OSError as error:
        raise LemmabotError(
            f"Dafny's scratch files could not be written: {error.strerror or error}. "
            "Free some disk space, or point TMPDIR at a folder that can be written to."
        ) from None
    transcript = Transcript(completed.status, completed.output, side_file, str(folder))
    return (
        replace(transcript, queries=solver.queries, counts=solver.counts) if solver else transcript
    )


async def _solver_flag(solver: SolverCache | None, stack: AsyncExitStack) -> list[str]:
    if solver is None or (path := solver.toolchain.solver) is None:
        return []
    backend = backend_of(solver.toolchain)
    if backend.has_separate_queries and solver.toolchain.solver_identity:
        path = await stack.enter_async_context(relay(solver.folder, path, solver.connect))
    return [backend.solver_flag + path]


def _reporting_errors(program: Program, folder: Path, show: OnError) -> Callable[[str], None]:
    def read(printed: str) -> None:
        for found in read_diagnostics(output_lines(printed), program, str(folder), "utf-16-le"):
            if found.severity is not Severity.WARNING:
                show(found.locations)

    return read


def _project_file(library: LibraryProject, toolchain: Toolchain) -> bytes:
    """Write it afresh, with the allowed options alone: the person's own can name plugins to run."""
    up = "../" * library.path.count("/")
    includes = json.dumps([up + path for path in library.files], ensure_ascii=False)
    lines = [f"includes = {includes}", "[options]"]
    for flag in flags(library.options, toolchain.version):
        name, _, value = flag.removeprefix("--").partition("=")
        lines.append(f"{name} = {value if value in ('true', 'false') else json.dumps(value)}")
    return "\n".join([*lines, ""]).encode()


def _write_files(files: dict[str, bytes], name: str) -> Path:
    folder = Path(name).resolve()
    for path in files:
        if _MISREAD_PATH.search(path):
            raise LemmabotError(
                f"Dafny would misread the path {path!r}. Rename it, leaving out backslashes, "
                "control characters, and % before two hex digits."
            )
    for parent in set(map(posixpath.dirname, files)):
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path, raw in files.items():
        (folder / path).write_bytes(raw)
    return folder


def _read_side_file(folder: Path) -> str:
    path = folder / SIDE_FILE
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
