"""Check that a change which takes a shortcut leaves every other query as it was."""

import asyncio
import tempfile
from pathlib import Path

from benchmarks.harness import toolchain
from benchmarks.oracle.changes import Change
from benchmarks.plain import Files, write_files
from lemmabot.cache import Cache
from lemmabot.cli.settings import read_installations
from lemmabot.config import load_config
from lemmabot.dafny.project.difference import after_one_lemma_edit, reads_the_same
from lemmabot.dafny.project.load import load_program
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dafny4 import EXACT_FILTER_SINCE
from lemmabot.dafny.run.result import RunStatus
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.tree import Tree


def disturbed_by(change: Change, cache: Cache) -> list[str] | None:
    """Return what a shortcut skips although its queries differ. None if nothing was compared."""
    if toolchain().version < EXACT_FILTER_SINCE or change.base.keys() != change.head.keys():
        return None
    pairs = zip(_programs(change.base), _programs(change.head), strict=True)
    edited = [(before, after) for before, after in pairs if before.files != after.files]
    if not edited:
        return None
    before, after = max(edited, key=lambda pair: len(pair[1].files))
    verified = [] if reads_the_same(before, after) else after_one_lemma_edit(before, after)
    if verified is None:
        return None
    old, new = (asyncio.run(_queries(program, cache)) for program in (before, after))
    if not (old and new):
        return None
    # What a refining module inherits has a name inside it, and no declaration of its own.
    looked_at = tuple(f"{declaration.qualified_name}." for declaration in verified)
    skipped = (name for name in sorted({*old, *new}) if not f"{name}.".startswith(looked_at))
    return [name for name in skipped if old.get(name) != new.get(name)]


def _programs(files: Files) -> list[Program]:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        tree = Tree(Path(folder))
        paths = sorted(path for path in files if path.startswith("src/"))
        return [load_program(tree, load_config(tree), path) for path in paths]


async def _queries(program: Program, cache: Cache) -> dict[str, tuple[str, ...]]:
    """Return the hashes of each declaration's queries, in included files too."""
    verifier = Verifier(read_installations(), cache, toolchains=[toolchain()])
    run = await verifier.run(program.verifying_only([*program.inputs, *program.files]))
    rows = run.rows if run.ending is RunStatus.FINISHED else {}
    return {name: row.queries for name, row in rows.items() if row.queries}
