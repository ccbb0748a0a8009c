"""`lemmabot claimcheck`, which also takes the flags of metareflection/claimcheck."""

import asyncio
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lemmabot import pipeline
from lemmabot.claims.requirements.mappings import read_mapping
from lemmabot.cli.options import (
    Accepted,
    AsJson,
    Base,
    Debt,
    NoModel,
    Paths,
    Sarif,
    Settings,
    Verbose,
)
from lemmabot.cli.output import finish
from lemmabot.cli.progress import progress
from lemmabot.cli.project import (
    open_project,
    overriding,
    read_settings,
    relative_path,
)
from lemmabot.cli.settings import local_engine
from lemmabot.config import Config
from lemmabot.errors import LemmabotError
from lemmabot.report import Report
from lemmabot.results import ClaimsRequest, ClaimsResult
from lemmabot.tree import MAX_FILE_BYTES, FileSelection, Tree

_STDIN = "stdin.claims.json"


def claimcheck(
    paths: Paths = None,
    mapping: Annotated[
        Path | None, typer.Option("--mapping", "-m", help="Read this mapping, and no other.")
    ] = None,
    dfy: Annotated[
        Path | None, typer.Option(help="The file that has the mapping's lemmas.")
    ] = None,
    module: Annotated[
        str, typer.Option(help="Where a name is ambiguous, prefer this module.")
    ] = "",
    stdin: Annotated[
        bool, typer.Option("--stdin", help="Read claims and their code as JSON, and print JSON.")
    ] = False,
    informalize_model: Annotated[str, typer.Option(help="The model that reads contracts.")] = "",
    compare_model: Annotated[str, typer.Option(help="The model that compares.")] = "",
    base: Base = None,
    accepted: Accepted = None,
    settings: Settings = None,
    sarif: Sarif = None,
    no_model: NoModel = False,
    debt: Debt = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
    # claimcheck's scripts pass these. Lemmas are always verified, and no prompt names a domain.
    _verify: Annotated[bool, typer.Option("--verify", hidden=True)] = False,
    _domain: Annotated[str, typer.Option("--domain", "-d", hidden=True)] = "",
) -> None:
    """Do the lemmas say what was meant? Check each against its English requirement."""
    models = {"informalize": informalize_model, "compare": compare_model}
    if stdin and (paths or mapping or dfy or base):
        raise LemmabotError(
            "--stdin brings its own claims and code. Leave out the files and --base."
        )
    with progress("Checking claims"):
        if stdin:
            config = read_settings(settings) if settings else Config()
            result = asyncio.run(_check_piped(config, models, use_model=not no_model))
            report = Report(claims=result)
        else:
            named = [*(paths or []), *([dfy] if dfy else [])]
            opening = open_project(
                # The root has to hold the mapping, and the files that its entries name.
                [*named, mapping, *_files_named_in(mapping)] if mapping else named,
                base=base,
                use_model=not no_model,
                settings=settings,
                accepted=accepted,
                needs_dafny=not (mapping or any(p.suffix in (".json", ".md") for p in named)),
            )
            project = asyncio.run(opening)
            request = _request(project.scope.head.root, mapping, dfy, module)
            engine = overriding(project.engine, "models", models)
            result = asyncio.run(pipeline.check_claims(engine, project.scope, request))
            report = project.with_acceptances(Report(claims=result))
    report = replace(report, lists_debt=debt, is_verbose=verbose)
    finish(report, as_json=as_json or stdin, sarif=sarif)


def _files_named_in(mapping: Path) -> list[Path]:
    """Raises LemmabotError for a mapping that was asked for and cannot be read."""
    raw = Tree(mapping.resolve().parent).read(mapping.resolve().name)
    if raw is None:
        raise LemmabotError(f"The mapping {mapping} is not a file. Check the path.")
    files = (mapping.parent / entry.file for entry in read_mapping(str(mapping), raw))
    return [file for file in dict.fromkeys(files) if file.is_file()]


def _request(root: Path, mapping: Path | None, dfy: Path | None, module: str) -> ClaimsRequest:
    return ClaimsRequest(
        mapping=relative_path(root, mapping) if mapping else "",
        dafny_file=relative_path(root, dfy) if dfy and mapping else "",
        module=module,
    )


async def _check_piped(config: Config, models: dict[str, str], *, use_model: bool) -> ClaimsResult:
    """Check the claims on standard input. Their code is often a fragment that Dafny refuses."""
    files = _piped_files(sys.stdin.buffer.read(MAX_FILE_BYTES + 1))
    engine = overriding(local_engine(Path(_STDIN), config, use_model=use_model), "models", models)
    with tempfile.TemporaryDirectory() as empty:
        scope = FileSelection(Tree(Path(empty), files), (_STDIN,))
        result = await pipeline.check_claims(engine, scope, ClaimsRequest(mapping=_STDIN))
    return replace(result, findings=tuple(f for f in result.findings if f.file == _STDIN))


def _piped_files(raw: bytes) -> dict[str, bytes]:
    if len(raw) > MAX_FILE_BYTES:
        raise LemmabotError(f"The input is larger than {MAX_FILE_BYTES // 2**20} MiB. Split it.")
    entries = read_mapping("standard input", raw)
    paths: dict[str, str] = {}
    for number, entry in enumerate(entries, 1):
        if not entry.code:
            raise LemmabotError(f'standard input: Entry {number} needs "dafnyCode", as text.')
        paths.setdefault(entry.code, f"claim{number}.dfy")
    mapping = [
        {"requirement": entry.requirement, "lemmaName": entry.name, "file": paths[entry.code]}
        for entry in entries
    ]
    files = {path: code.encode(errors="replace") for code, path in paths.items()}
    return files | {_STDIN: json.dumps(mapping).encode()}
