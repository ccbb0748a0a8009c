"""`lemmabot targets`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.analysis.unfinished import Target, UnfinishedReason, find_targets
from lemmabot.cli.options import AsJson, Settings
from lemmabot.cli.output import COULD_NOT_RUN, fail, print_json, print_text
from lemmabot.cli.project import Project, open_project
from lemmabot.dafny.project.load import exclusion, load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.file import SourceFile
from lemmabot.dafny.source.outline import outline
from lemmabot.dafny.syntax.parser import first_syntax_error
from lemmabot.errors import LemmabotError
from lemmabot.findings import Operation, TargetStatus, stable_id
from lemmabot.report import Report
from lemmabot.report.data import as_data
from lemmabot.report.escape import single_line
from lemmabot.results import SynthesisResult
from lemmabot.text import counted


def targets(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """List the unfinished declarations, without running anything."""
    project = asyncio.run(open_project(paths, settings=settings))
    found: list[Operation] = []
    breakdowns: list[str] = []
    excluded = 0
    for path in project.scope.dafny_paths:
        try:
            if exclusion(project.scope.head, project.config, path):
                excluded += 1
            else:
                source = SourceFile(path, project.scope.head.read(path) or b"")
                found += map(_pending, _targets_in(project, source))
                _require_valid_syntax(source)
        except LemmabotError as error:
            breakdowns.append(str(error))
    if as_json:
        result = SynthesisResult(tuple(found), breakdowns=tuple(breakdowns))
        print_json(as_data(Report(synthesis=result)))
    else:
        lines = [single_line(f"{o.file}:{o.line}: {o.name}: {o.note}") for o in found]
        files = counted(len(project.scope.dafny_paths) - excluded, "file")
        files += f"; {counted(excluded, 'file')} excluded" if excluded else ""
        print_text("\n".join([*lines, f"{counted(len(found), 'target')} in {files}"]))
    for cause in breakdowns:
        fail(cause, as_json=False)
    if breakdowns:
        raise typer.Exit(COULD_NOT_RUN)


def _require_valid_syntax(source: SourceFile) -> None:
    if error := first_syntax_error(outline(source)):
        raise LemmabotError(
            f"{source.path}:{source.line_of(error.offset)}: {error}. This syntax error may hide "
            "targets. Correct it, and run `lemmabot targets` again."
        )


def _targets_in(project: Project, source: SourceFile) -> list[Target]:
    tree, config = project.scope.head, project.config
    found = find_targets(Program.of(source), config)
    # Another file may hold a contract that makes a function specification, or an inherited body.
    if any(t.declaration.kind.is_function or t.declaration.may_refine for t in found):
        found = find_targets(load_program(tree, config, source.path), config)
    return [target for target in found if target.gap is not UnfinishedReason.EMPTY]


def _pending(target: Target) -> Operation:
    declaration = target.declaration
    name, file = declaration.qualified_name, declaration.file
    return Operation(
        stable_id(file, name), name, file, declaration.line, TargetStatus.PENDING, note=target.gap
    )
