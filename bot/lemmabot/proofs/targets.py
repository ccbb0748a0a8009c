"""Narrow the proofs check to named declarations, and hold those to a stricter rule.

A target and all that its proof uses are verified now, whether or not the change touched them. What
the base left unproved is no excuse, and nothing can be accepted. The findings are the check's own.
"""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.trust import Reliance, always_assumed, reliance
from lemmabot.config import Config
from lemmabot.dafny.project.load import exclusion, load_program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind, Weight
from lemmabot.proofs.affected_files import AffectedFiles, select
from lemmabot.proofs.findings import blocker
from lemmabot.proofs.plan import Batch, whole_batches
from lemmabot.proofs.verification import BatchResult, CheckedChange
from lemmabot.results import ProofsResult
from lemmabot.tree import FileSelection, Tree, is_dafny
from lemmabot.workbench.locate import declarations_named, find_declaration


@dataclass(frozen=True)
class Targets:
    named: tuple[Declaration, ...]
    earlier: tuple[Declaration, ...]
    """Those that the base had, as it had them."""
    unproved: tuple[Declaration, ...]
    """Of the targets and what they use, those whose text shows that they are not proved."""
    selection: AffectedFiles
    batches: list[Batch]

    def judge(
        self, change: CheckedChange, whole: ProofsResult, probed: Collection[Finding]
    ) -> ProofsResult:
        """Keep the findings that bear on the targets. All but notes and old axioms then block.

        `probed` are those of the questions that were asked about the batches alone.
        """
        beneath = [d for batch in self.batches for d in batch.declarations]
        places = {(o.file, o.qualified_name) for d in beneath for o in d.with_enclosing()}
        places |= {(file, "") for batch in self.batches for file in batch.program.files}
        stopping = {f for each in change.results if not each.is_finished for f in each.findings}
        kept = [
            f if f.weight is Weight.NOTE else replace(f, weight=Weight.BLOCKS, new=True)
            for f in whole.findings
            if f.new or f.kind is not Kind.ASSUMPTION
            if (f.file, f.name) in places or f in stopping or f in probed
        ]
        blocked = {(f.file, f.name) for f in kept if f.weight is Weight.BLOCKS}
        others = () if stopping else self._without_proof(change.results)
        kept += (finding for finding in others if (finding.file, finding.name) not in blocked)
        gone = [old for old in self.earlier if change.history.later.get(old) not in self.named]
        message = "This target is gone. Restore it, with its contract and its name."
        kept += (blocker(each, Kind.CONTRACT_CHANGE, message) for each in gone)
        return replace(whole, findings=tuple(kept), files=tuple(sorted({d.file for d in beneath})))

    def _without_proof(self, results: Sequence[BatchResult]) -> Iterator[Finding]:
        for each in self.unproved:
            message = "It is not proved: it has no body, assumes something or turns checks off."
            yield blocker(each, Kind.UNFINISHED, message)
        for target in (each for each in self.named if each not in self.unproved):
            runs = [result.run for result in results if target in (result.batch.only or ())]
            if not runs or any(run and not run.outcome(target).holds for run in runs):
                yield blocker(target, Kind.UNDECIDED, "Dafny gave no proof of this target.")


async def read_targets(scope: FileSelection, config: Config, verifier: Verifier) -> Targets:
    """Find the targets and plan their runs. Raises LemmabotError if a name is unclear."""
    found = await asyncio.to_thread(lambda: [_find(name, scope, config) for name in scope.targets])
    named = tuple(dict.fromkeys(now for now, _ in found if now))
    reliances = [await _reliance(target, scope.head, config, verifier) for target in named]
    beneath = list(dict.fromkeys(d for each in reliances for d in each.declarations))
    # The changed files stay, since what moved is compared with what it was.
    paths = {*(scope.paths if scope.base else ()), *(each.file for each in beneath)}
    unasked = frozenset(filter(is_dafny, scope.head.paths)) - paths
    wider = replace(scope, paths=tuple(sorted(paths)), unasked=unasked)
    selection = await asyncio.to_thread(select, wider, config)
    return Targets(
        named,
        tuple(old for _, old in found if old),
        tuple(dict.fromkeys(d for each in reliances for d in each.unproved)),
        selection,
        await asyncio.to_thread(lambda: list(_batches(beneath, selection))),
    )


def _batches(beneath: Sequence[Declaration], selection: AffectedFiles) -> Iterator[Batch]:
    files = {declaration.file for declaration in beneath}
    for batch in whole_batches([unit for unit in selection.units if unit.path in files]):
        own = tuple(declaration for declaration in beneath if declaration.file in batch.paths)
        yield replace(batch, only=own, is_for_targets=True)


def _find(
    name: str, scope: FileSelection, config: Config
) -> tuple[Declaration | None, Declaration | None]:
    """Return the target in the head and in the base.

    The base says what a name means, if it can, so that no new namesake stands in for the target.
    """
    head, base = scope.head, scope.base
    paths, earlier = (
        [path for path in among if is_dafny(path) and path not in scope.unasked]
        for among in ((head.paths, base.paths) if base else (scope.paths, ()))
    )
    if not (base and declarations_named(base, config, name, earlier)):
        return find_declaration(head, config, name, paths), None
    old = find_declaration(base, config, name, earlier)
    namesakes = declarations_named(head, config, old.qualified_name, paths)
    same = [each for each in namesakes if each.qualified_name == old.qualified_name]
    in_place = [each for each in same if scope.base_path(each.file) == old.file]
    return next(iter(in_place or same), None), old


async def _reliance(
    target: Declaration, tree: Tree, config: Config, verifier: Verifier
) -> Reliance:
    name = target.qualified_name
    if not target.kind.is_callable:
        raise LemmabotError(f"{name} is a {target.kind}. Name a method, lemma or function.")
    if by := exclusion(tree, config, target.file):
        raise LemmabotError(f"{name} is in {target.file}, which {by} excludes. Name another.")
    program = await asyncio.to_thread(load_program, tree, config, target.file)
    unnamed = always_assumed(program, await verifier.backend(program))
    return await asyncio.to_thread(reliance, program, [target, *unnamed], inclusive=True)
