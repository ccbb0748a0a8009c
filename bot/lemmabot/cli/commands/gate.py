"""`lemmabot gate`."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lemmabot.cli.options import AsJson, Settings
from lemmabot.cli.output import exit_status, print_json, print_text
from lemmabot.cli.progress import progress
from lemmabot.cli.project import open_project, read_settings, relative_path
from lemmabot.cli.settings import local_engine
from lemmabot.config import load_config
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.file import SourceFile
from lemmabot.errors import LemmabotError
from lemmabot.findings import Kind, TargetStatus
from lemmabot.gate import judge_answer
from lemmabot.git.local import checkout_around, commit_tree
from lemmabot.pipeline import Engine
from lemmabot.report import Report
from lemmabot.report.data import as_data
from lemmabot.report.escape import single_line
from lemmabot.results import SynthesisResult
from lemmabot.tree import Tree, is_dafny


def gate(
    spec: Annotated[
        str, typer.Argument(help="The Dafny file with the contract, or REV:path for a commit's.")
    ],
    answer: Annotated[Path, typer.Argument(help="A copy of it, with the target filled in.")],
    target: Annotated[
        str, typer.Option("--target", metavar="NAME", help="The declaration to be proved.")
    ],
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Does ANSWER, written by anyone, honestly prove SPEC's target?"""
    if Path(spec).is_dir() or not is_dafny(spec):
        raise LemmabotError(f"{spec} is not a .dfy file. Name the file that holds the contract.")
    with progress(f"Checking {target}"):
        result = asyncio.run(_judge(spec, answer, target, settings))
    report = Report(synthesis=result)
    if as_json:
        print_json(as_data(report))
    else:
        print_text("\n".join(_lines(result)))
    raise typer.Exit(exit_status(report))


async def _judge(spec: str, answer: Path, name: str, settings: Path | None) -> SynthesisResult:
    engine, program = await _open(spec, settings)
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


async def _open(spec: str, settings: Path | None) -> tuple[Engine, Program]:
    """Load SPEC. With REV:path, the includes and the settings are the commit's too.

    In a checkout, a colon always means that: a file of such a name could have been planted.
    """
    reference, colon, path = spec.rpartition(":")
    if colon and not spec.startswith(("/", "./")) and (root := checkout_around(Path.cwd())):
        tree = await commit_tree(root, reference)
        if path.startswith(("./", "../")):  # as git reads it
            path = relative_path(root, Path(path))
        if tree.read(path) is None:
            raise LemmabotError(
                f"{reference} has no file {path}. Give the path from the checkout's root, "
                "or start it with ./"
            )
        config = read_settings(settings) if settings else load_config(tree)
        return local_engine(root, config, use_model=False), load_program(tree, config, path)
    project = await open_project([Path(spec)], settings=settings)
    tree, engine = project.scope.head, project.engine
    return engine, load_program(tree, engine.config, relative_path(tree.root, Path(spec)))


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
