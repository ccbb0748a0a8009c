"""Compare a project under its present toolchain and a new one, and mend what breaks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from lemmabot.config import CONFIG_PATH, Config, load_config
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.findings import Finding, Kind, Location, Proof, ProofChange, Weight, stable_id
from lemmabot.results import ProofsResult, SynthesisResult
from lemmabot.text import counted, some_of
from lemmabot.tree import FileSelection, is_dafny
from lemmabot.upgrades.cure import ANY_COST, Cure
from lemmabot.upgrades.measure import Survey, survey

_NOTHING_TO_PROVE = Proof("proved", 0)
_WORST_FIRST = ("failed", "undecided", "proved")


async def rehearse(
    scope: FileSelection, verifiers: tuple[Verifier, Verifier], cure: Cure, *, mend: bool
) -> tuple[ProofsResult, SynthesisResult]:
    """Return what changes from the first verifier to the second, and repairs that suit both."""
    config = cure.config
    await verifiers[1].toolchain()  # a wrong flag is better said before the first long run
    before, after = [
        await cure.measuring(f"Verifying under the {which} toolchain", survey(scope, config, each))
        for which, each in zip(("present", "new"), verifiers, strict=True)
    ]
    compared = _compare(before, after, config)
    cure = replace(cure, verifiers=verifiers, programs=before.programs)
    read = {path for program in after.programs for path in program.inputs}
    for each in compared.upgrade:
        if mend and each.after.cost == inf and each.file in read:
            trouble = f"Under the new toolchain, it ends as {each.after.outcome}."
            cure.add((each.file, each.name), [each.before, each.after], ANY_COST, trouble)
    return compared, await cure.run()


async def with_upgrade_report(
    checked: ProofsResult, scope: FileSelection, verifier: Verifier
) -> ProofsResult:
    """Add the comparison to the check of a change that moves files to another Dafny.

    The check has verified them under the new one, and judged what fails. This adds only notes.
    """
    if scope.base is None or scope.base.read(CONFIG_PATH) is None or checked.breakdowns:
        return checked
    old, new = load_config(scope.base), load_config(scope.head)
    moved = tuple(
        path
        for path in filter(is_dafny, scope.head.paths)
        if old.dafny_for(path).version != new.dafny_for(path).version
        if not (old.excludes(path) or new.excludes(path) or path in scope.unasked)
    )
    if not moved:
        return checked
    files = FileSelection(scope.head, moved)
    found = _compare(await survey(files, old, verifier), await survey(files, new, verifier), new)
    version = new.dafny_for(moved[0]).version or "VERSION"
    notes = [_note(CONFIG_PATH, "", 1, _summary(found, version))]
    notes += (finding for finding in found.findings if finding.kind is Kind.PROOF_COST)
    findings = (*notes, *checked.findings)
    warnings = tuple(dict.fromkeys((*checked.warnings, *found.warnings)))
    return replace(checked, findings=findings, warnings=warnings, upgrade=found.upgrade)


def _summary(found: ProofsResult, version: str) -> str:
    if found.breakdowns:
        return f"The two versions of Dafny could not be compared. {found.breakdowns[0]}"
    broken = [each.name or each.file for each in found.upgrade if each.after.cost == inf]
    summary = (
        f"From {' to '.join(found.toolchains)}: {counted(len(broken), 'proof')} broken, "
        f"{len(found.upgrade) - len(broken)} dearer, {counted(len(found.warnings), 'new warning')}."
    )
    advice = f" To mend {some_of(broken)}, run `lemmabot upgrade --to {version}` on the base."
    return summary + advice * bool(broken)


def _compare(before: Survey, after: Survey, config: Config) -> ProofsResult:
    known = {(error.file, error.line) for error in before.errors}
    errors = [
        error
        for error in after.errors
        if before.proofs.get((error.file, error.name), _NOTHING_TO_PROVE).cost < inf
        # Where warnings fail a project, a proof can hold and still have an error.
        if after.proofs[error.file, error.name].cost == inf or (error.file, error.line) not in known
    ]
    changes = sorted(_changes(before, after, config), key=_severity)
    rank = {(change.file, change.name): at for at, change in enumerate(changes)}
    errors.sort(key=lambda error: rank.get((error.file, error.name), len(rank)))
    warned = {(place.file, place.line) for place in _warnings(before)}
    warned |= {(error.file, error.line) for error in errors}
    crashes = (result.breakdown for result in after.results if result.breakdown)
    runs = [result.run for result in (*before.results, *after.results) if result.run]
    return ProofsResult(
        (*errors, *_notes(changes, before)),
        tuple(sorted({unit.path for unit in after.selection.units})),
        sum(proof.cost < inf for proof in after.proofs.values()),
        after.selection.unchecked,
        tuple(dict.fromkeys((*before.breakdowns, *crashes))),
        tuple(dict.fromkeys(run.toolchain for run in runs if run.toolchain)),
        warnings=tuple(p for p in _warnings(after) if (p.file, p.line) not in warned),
        upgrade=tuple(changes),
    )


def _changes(before: Survey, after: Survey, config: Config) -> Iterator[ProofChange]:
    """Yield the proofs that held, and that break or become dear."""
    settings = config.proofs
    verified = {path for program in before.programs for path in program.inputs}
    for key, now in after.proofs.items():
        then = before.proofs.get(key, _NOTHING_TO_PROVE)
        is_worse = now.cost > settings.cost_limit and now.cost >= settings.cost_growth * then.cost
        if key[0] in verified and then.cost < inf and is_worse:
            yield ProofChange(key[1], key[0], after.lines[key], then, now)


def _severity(change: ProofChange) -> tuple[int, float, str]:
    growth = change.after.resources / max(change.before.resources, 1)
    return _WORST_FIRST.index(change.after.outcome), -growth, change.name


def _notes(changes: Sequence[ProofChange], before: Survey) -> Iterator[Finding]:
    for each in (change for change in changes if change.after.cost < inf):
        message = (
            f"Its proof takes {each.after.resources:,} resource units under the new toolchain, "
            f"and {each.before.resources:,} under the present one."
        )
        yield _note(each.file, each.name, each.line, message)
    if failing := sorted(key for key, proof in before.proofs.items() if proof.cost == inf):
        names = some_of([name or file for file, name in failing])
        yield _note("", "", 0, f"Left out, since the present toolchain fails them too: {names}.")


def _warnings(found: Survey) -> list[Location]:
    runs = (result.run for result in found.results if result.run)
    return list(dict.fromkeys(warning.locations[0] for run in runs for warning in run.warnings))


def _note(file: str, name: str, line: int, message: str) -> Finding:
    identity = stable_id(Kind.PROOF_COST, file, name, "upgrade")
    return Finding(identity, Kind.PROOF_COST, Weight.NOTE, name, file, line, message)
