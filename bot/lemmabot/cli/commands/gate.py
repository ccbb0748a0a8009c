"""`lemmabot gate`."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.cli.options import AsJson, Settings
from lemmabot.cli.output import exit_status, print_json, print_text
from lemmabot.cli.progress import progress
from lemmabot.cli.project import open_project, relative_path
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.findings import Kind, TargetStatus
from lemmabot.gate import judge_answer
from lemmabot.report import Report
from lemmabot.report.data import as_data
from lemmabot.report.escape import single_line
from lemmabot.results import SynthesisResult
from lemmabot.tree import Tree, is_dafny


def gate(
    spec: Annotated[Path, typer.Argument(help="The Dafny file with the contract.")],
    answer: Annotated[Path, typer.Argument(help="A copy of it, with the target filled in.")],
    target: Annotated[
        str, typer.Option("--target", metavar="NAME", help="The declaration to be proved.")
    ],
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Does ANSWER, written by anyone, honestly prove SPEC's target?"""
    if spec.is_dir() or not is_dafny(spec.name):
        raise LemmabotError(f"{spec} is not a .dfy file. Name the file that holds the contract.")
    with progress(f"Checking {target}"):
        result = asyncio.run(_judge(spec, answer, target, settings))
    report = Report(synthesis=result)
    if as_json:
        print_json(as_data(report))
    else:
        print_text("\n".join(_lines(result)))
    raise typer.Exit(exit_status(report))


async def _judge(spec: Path, answer: Path, name: str, settings: Path | None) -> SynthesisResult:
    project = await open_project([spec], settings=settings)
    tree, engine = project.scope.head, project.engine
    program = load_program(tree, engine.config, relative_path(tree.root, spec))
    target = program.find(name)
    if target.file != program.path:
        raise LemmabotError(f"{name} is declared in {target.file}. Name that file as SPEC.")
    if not target.kind.is_callable:
        raise LemmabotError(
            f"{name} is a {target.kind}. Name a method, constructor, lemma or function."
        )
    result = await judge_answer(engine.verifier, program, target, _read(answer))
    if result.operations[0].status is not TargetStatus.VERIFIED:
        return result
    from lemmabot.synthesis import weak_contract_notes

    notes = await weak_contract_notes(engine.verifier, program, target)
    return replace(result, findings=(*result.findings, *notes))


def _read(path: Path) -> SourceFile:
    real = path.resolve()
    raw = Tree(real.parent).read(real.name)
    if raw is None:
        raise LemmabotError(f"{path} is not a file. Check the path.")
    return SourceFile(str(path), raw)


def _lines(result: SynthesisResult) -> list[str]:
    (operation,) = result.operations
    is_accepted = operation.status is TargetStatus.VERIFIED
    lines = [single_line(f"{operation.name}: {'accepted' if is_accepted else 'refused'}")]
    for found in result.findings:
        place = "Rests on:" if found.kind is Kind.ASSUMPTION else f"{found.file}:{found.line}:"
        lines.append(f"  {single_line(f'{place} {found.message}')}")
    return [*lines, *result.toolchains]
