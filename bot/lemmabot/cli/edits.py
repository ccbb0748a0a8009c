"""Show synthesized bodies as a diff, or write them to the person's files."""

import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import typer

from lemmabot.cli.output import exit_status, print_json, print_report, print_text, writing
from lemmabot.errors import LemmabotError
from lemmabot.report import Report
from lemmabot.report.data import as_data
from lemmabot.report.escape import harmless
from lemmabot.report.patch import patch_of
from lemmabot.tree import Tree

_HOW_TO_APPLY = "run this command again with --write"


def finish_with_edits(
    report: Report, head: Tree, *, write: bool, as_json: bool, status: int | None = None
) -> NoReturn:
    """Print or write the result, and exit with `status` or else the report's."""
    result = report.synthesis
    files = {**result.verified_files, **result.skeleton_files} if result else {}
    diff = patch_of(head, files)
    if write:
        write_files(head, files)
    if as_json:
        print_json(as_data(report) | {"diff": diff, "written": sorted(files) if write else []})
    else:
        print_report(replace(report, is_written=write), "" if write else _HOW_TO_APPLY)
        if files and write:
            again = " The verdict above is on the files as they were." * bool(report.proofs)
            print_text(harmless(f"\nWrote {', '.join(sorted(files))}.{again}"))
        elif files:
            shown = harmless(diff) if sys.stdout.isatty() else diff
            print_text(f"\nTo apply this diff, {_HOW_TO_APPLY}.\n" + shown.removesuffix("\n"))
    raise typer.Exit(status or exit_status(report))


def write_files(head: Tree, files: Mapping[str, bytes]) -> None:
    on_disk = Tree(head.root)
    if edited := [path for path in files if on_disk.read(path) != head.read(path)]:
        raise LemmabotError(
            f"{edited[0]} changed while lemmabot ran, so nothing was written. "
            "Run it again: finished work is cached."
        )
    for path, content in files.items():
        with writing(path, "Check its folder's permissions, or leave out --write to get a diff."):
            _replace((head.root / path).resolve(), content)


def _replace(file: Path, content: bytes) -> None:
    """Write a file, and keep its mode, its owner and its hard links.

    A full disk or an interrupt leaves the old text, never half of the new.
    """
    status = file.stat()
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".lemmabot-") as folder:
        draft = Path(folder) / file.name
        draft.write_bytes(content)
        with suppress(PermissionError):  # only root can give a file away
            os.chown(draft, status.st_uid, status.st_gid)
            if status.st_nlink == 1:
                shutil.copymode(file, draft)
                os.replace(draft, file)
                return
    _overwrite(file, content)


def _overwrite(file: Path, content: bytes) -> None:
    before = file.read_bytes()
    try:
        file.write_bytes(content)
    except BaseException:
        file.write_bytes(before)
        raise
