"""Verify declarations one by one, and remember each proof by all that it could depend on.

Only proofs without warnings are remembered. A message has places that move with every edit, and a
clock may have decided a failure. A remembered proof says nothing about what it rests on: trust is
worked out afresh.
"""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from lemmabot import __version__
from lemmabot.analysis.proof_keys import proof_keys
from lemmabot.cache import content_key
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import Edit, edited
from lemmabot.dafny.run.result import Row, Run, RunStatus, lies_in
from lemmabot.dafny.run.stored import FORMAT, revive_rows, revive_run, store_rows, store_run
from lemmabot.dafny.run.verifier import WALL_SECONDS, Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.source.file import Span

_CACHE_KIND = "proof"


async def verify_declarations(
    verifier: Verifier,
    program: Program,
    declarations: Sequence[Declaration],
    *,
    resource_limit: int | None = None,
    seconds: float = WALL_SECONDS,
    counterexamples: bool = False,
    resolve_all: bool = True,
    salt: str = "",
    ceilings: Mapping[Declaration, int] | None = None,
) -> Run:
    """Verify declarations of any file of the program, with one run for all that are not cached.

    A refining module stands for the members that it inherits. With `resolve_all`, Dafny checks the
    types of the whole program, even if nothing is left to prove. Proofs are shared only between
    calls with the same `salt`. The solver gives a declaration up at its ceiling, in resource units.
    """
    toolchain = await verifier.toolchain(program)
    setting = (FORMAT, __version__, str(toolchain), resource_limit, salt)

    def key_of(declaration: Declaration) -> str:
        own = proof_keys(program).of(declaration, is_legacy=toolchain.is_legacy)
        return content_key(setting, own)

    keys = await asyncio.to_thread(lambda: {d: key_of(d) for d in declarations})
    stored = {d: revive_rows(await verifier.cache.get(_CACHE_KIND, keys[d])) for d in keys}
    hits = {d: rows for d, rows in stored.items() if rows is not None}
    misses = [declaration for declaration in keys if declaration not in hits]
    program = program.verifying(declaration.file for declaration in keys)
    if misses:
        capped = _with_ceilings(program, ceilings) if ceilings else program
        run = await verifier.run(
            capped,
            only=[capped.get(d.qualified_name) or d for d in misses] if ceilings else misses,
            resource_limit=resource_limit,
            seconds=seconds,
            counterexamples=counterexamples,
            resolve_all=resolve_all,
        )
        for declaration, rows in _proofs(program, run, misses).items():
            await verifier.cache.put(_CACHE_KIND, keys[declaration], store_rows(rows))
        if resolve_all and run.ending is RunStatus.FINISHED:
            resolved = Run(run.ending, run.warnings, toolchain=run.toolchain)
            await verifier.cache.put(_CACHE_KIND, _text_key(setting, program), store_run(resolved))
    elif resolve_all:
        known = revive_run(await verifier.cache.get(_CACHE_KIND, _text_key(setting, program)))
        run = known or await verifier.run(program, seconds=seconds, resolve_only=True)
    else:
        run = Run(RunStatus.FINISHED, toolchain=str(toolchain))
    if run.ending is not RunStatus.FINISHED:
        return run
    return replace(
        run,
        rows={name: row for rows in hits.values() for name, row in rows.items()} | dict(run.rows),
        inputs=program.inputs,
        command=await verifier.command(program, declarations) if declarations else run.command,
        only=frozenset(declaration.qualified_name for declaration in keys),
        cached=frozenset(declaration.qualified_name for declaration in hits),
    )


def _with_ceilings(program: Program, ceilings: Mapping[Declaration, int]) -> Program:
    places = ((d.file, d.keyword_span.end, units) for d, units in ceilings.items())
    marks = (
        Edit(file, Span(at, at), f" {{:resource_limit {units}}}") for file, at, units in places
    )
    return edited(program, marks)


def _text_key(setting: object, program: Program) -> str:
    """Hash a whole program, to remember that it resolves."""
    files = {path: source.raw for path, source in program.files.items()} | dict(program.libraries)
    digests = {path: hashlib.sha256(raw).hexdigest() for path, raw in files.items()}
    return content_key(setting, dict(program.options), digests)


def _proofs(
    program: Program, run: Run, declarations: Sequence[Declaration]
) -> dict[Declaration, dict[str, Row]]:
    """Return the rows of each declaration that holds beyond doubt."""
    if run.ending is not RunStatus.FINISHED:
        return {}
    owned: dict[Declaration, dict[str, Row]] = {declaration: {} for declaration in declarations}
    by_name = {d.qualified_name: d for d in declarations if d.kind is not DeclarationKind.IMPORT}
    for name, row in run.rows.items():
        # An inherited member, or a datatype's constructor, counts with what encloses it.
        owner = name
        while owner and owner not in by_name and not (owner == name and program.get(name)):
            owner = owner.rpartition(".")[0]
        if owner in by_name:
            owned[by_name[owner]][name] = row
    return {
        declaration: rows
        for declaration, rows in owned.items()
        if run.outcome(declaration).holds and all(row.outcome.holds for row in rows.values())
        if not run.errors_in(declaration) and (rows or not run.errors)
        if not any(lies_in(warning, declaration) for warning in run.warnings)
    }
