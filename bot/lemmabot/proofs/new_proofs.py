"""Judge what each new or edited proof rests on: a contradiction, an unproved lemma, or an axiom."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from lemmabot.analysis.assumptions import escapes_of
from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.dependencies import is_definition
from lemmabot.analysis.history import History
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.trust import reliance, skips_its_proof
from lemmabot.analysis.unfinished import gap_of
from lemmabot.dafny.project.load import exclusion
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.result import ProofOutcome, RunStatus
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.decision import Decision
from lemmabot.errors import LemmabotError
from lemmabot.findings import Finding, Kind, Weight
from lemmabot.iterables import by_key
from lemmabot.probes.runner import Prober
from lemmabot.probes.smoke import Smoke, smoke_test
from lemmabot.proofs.findings import about
from lemmabot.proofs.reliance import dependents, listed
from lemmabot.proofs.verification import CheckedChange
from lemmabot.text import some_of


@dataclass(frozen=True, eq=False)
class _Proof:
    subject: ComparableContract
    program: Program
    used: Sequence[Declaration]
    gained: Sequence[Declaration]
    """All that it can use, less what the base's proof of the same contract could."""
    unfinished: Collection[Declaration]
    """Those of `used` that have no body, or a placeholder."""
    promises: bool
    """Whether a guarantee rests on it: its own, or that of a proof which sees its value."""

    @property
    def declaration(self) -> Declaration:
        return self.subject.declaration


async def judge_new_proofs(prober: Prober, change: CheckedChange) -> list[Finding]:
    """Report the contradictions, old debt and old axioms that new or edited proofs rest on."""
    history = change.history
    proofs = await asyncio.to_thread(lambda: list(_new_proofs(change)))
    unproved = await _unproved(change, proofs)
    # A lemma that fails is often false. That cause is reported, and not the contradiction.
    smoke = await _smoke_test(prober, [p for p in proofs if unproved.isdisjoint(p.gained)])
    refuted = {d for d, found in smoke.items() if found.contradiction.is_found is Decision.YES}
    if refuted:  # perhaps through debt that the base's proof used too
        proofs = [replace(p, gained=p.used) if p.declaration in refuted else p for p in proofs]
        unproved = await _unproved(change, proofs)
    sound = {p.declaration: p for p in proofs if unproved.isdisjoint(p.gained)}
    findings = [_contradiction(sound[d].subject, smoke[d]) for d in smoke if d in sound]
    if change.scope.base is not None:
        findings += _on_old_debt(proofs, unproved - _blocking(change, unproved))
        for proof in (sound[d] for d in sound if d not in smoke):
            findings += filter(None, (_on_old_axioms(proof, history), _good_news(proof, history)))
    return findings


def _new_proofs(change: CheckedChange) -> Iterator[_Proof]:
    history, programs = change.history, change.programs
    proved = {
        declaration: None
        for result in change.results
        for declaration in result.batch.declarations
        if (declaration.kind.is_callable and declaration.body) or declaration.kind == "const"
        if declaration in programs
        if result.run and result.run.outcome(declaration).holds
        if declaration not in result.unfinished
    }
    for declaration in filter(history.is_edited, proved):
        subject, program = history.subjects[declaration], programs[declaration]
        found = reliance(program, [declaration])
        used = [d for d in found.declarations if d not in subject.lineage]
        known = set(_used_on_base(subject, history))
        gained = [d for d in used if d.qualified_name not in known]
        unfinished = [d for d in found.unproved if not d.body or (d.body_tokens and gap_of(d, ()))]
        promises = subject.promises_something or (
            any(_promises(program, d) for d in gained) and _upholds_old_proofs(declaration, history)
        )
        yield _Proof(subject, program, used, gained, unfinished, promises)


def _promises(program: Program, used: Declaration) -> bool:
    """Return whether its users assume something of it, by an inherited clause or a type too."""
    return ComparableContract.of(program, Symbol.of(used)).promises_something


def _upholds_old_proofs(edited: Declaration, history: History) -> bool:
    """Return whether it is a definition, and a proof that the change left alone can see it."""
    users = dependents(edited, history) if is_definition(edited) else []
    return any(history.subjects[d].promises_something and not history.is_edited(d) for d in users)


def _used_on_base(subject: ComparableContract, history: History) -> Iterator[str]:
    """Yield the head's names of what the base's proof used, if it proved as much."""
    before = history.earlier.get(subject.declaration)
    if before and history.promises_no_more(subject.declaration):
        for used in reliance(before.program, [before.declaration]).declarations:
            yield history.later.get(used, used).qualified_name


async def _unproved(change: CheckedChange, proofs: Sequence[_Proof]) -> set[Declaration]:
    """Return what they gained that is unfinished or fails. Dafny is asked about the unseen ones."""
    failing = {used for proof in proofs for used in proof.gained if used in proof.unfinished}
    unseen: dict[Declaration, Program] = {}
    for proof in (proof for proof in proofs if proof.promises):
        for used in (d for d in proof.gained if d.body and d not in proof.unfinished):
            if not _promises(proof.program, used):
                continue
            outcomes = {run.outcome(used) for _, run in change.finished if used.file in run.inputs}
            if any(outcome.fails for outcome in outcomes):
                failing.add(used)
            elif ProofOutcome.PROVED not in outcomes and not skips_its_proof(used):
                unseen.setdefault(used, proof.program)
    scope, config = change.scope, change.config
    asked = (used for used in unseen if scope.base and not exclusion(scope.head, config, used.file))
    for program, only in by_key((unseen[used], used) for used in asked).items():
        run = await change.verifier.outcomes(program, only)
        if run.ending is not RunStatus.FINISHED:
            raise LemmabotError(f"Dafny gave no verdict on {listed(only)}, which new proofs use.")
        failing.update(used for used in only if run.outcome(used).fails)
    return failing


def _blocking(change: CheckedChange, among: Collection[Declaration]) -> set[Declaration]:
    """Return those that fail the check themselves."""
    findings = (f for r in change.results for f in (*r.findings, *r.unfinished.values()))
    places = {(f.file, f.name) for f in findings if f.new and f.weight is Weight.BLOCKS}
    return {d for d in among if (d.file, d.qualified_name) in places}


async def _smoke_test(prober: Prober, proofs: Sequence[_Proof]) -> dict[Declaration, Smoke]:
    batches = by_key((proof.program, proof.declaration) for proof in proofs)
    answers = await asyncio.gather(*(smoke_test(prober, *batch) for batch in batches.items()))
    return {declaration: smoke for found in answers for declaration, smoke in found.items()}


def _on_old_debt(proofs: Sequence[_Proof], debt: set[Declaration]) -> Iterator[Finding]:
    """Yield one finding for all the proofs that bring in the same debt.

    Of new proofs that build on each other, only the first to use it counts.
    """
    using = {p: debt.intersection(p.gained) for p in proofs if p.promises}
    using = {proof: used for proof, used in using.items() if used}
    by_debt: dict[tuple[str, ...], list[ComparableContract]] = defaultdict(list)
    for proof, used in using.items():
        below = (p for p in using if p.declaration in proof.gained)
        asked = {d for p in below if proof.declaration not in p.gained for d in using[p]}
        if own := sorted(d.qualified_name for d in used - asked):
            by_debt[tuple(own)].append(proof.subject)
    for names, subjects in by_debt.items():
        first, *others = sorted(subjects, key=lambda each: each.declaration.qualified_name)
        too = f" The same goes for {listed(each.declaration for each in others)}." if others else ""
        message = (
            f"Its proof rests on {some_of(names)}, which the base left unproved. "
            f"Prove that first.{too}"
        )
        covered = [*names, *(each.meaning for each in others)]
        yield _about(first, Kind.ASSUMPTION, Weight.NEEDS_ACCEPTING, message, covered)


def _on_old_axioms(proof: _Proof, history: History) -> Finding | None:
    """Note a new proof's use of old axioms. A new axiom is a finding of its own."""
    axioms = filter(skips_its_proof, proof.gained)
    old = [d for d in axioms if d not in history.subjects or not history.is_edited(d)]
    if not (old and proof.promises):
        return None
    message = f"Its proof uses {listed(old)}, which is taken on trust."
    return _about(proof.subject, Kind.ASSUMPTION, Weight.NOTE, message, message)


def _good_news(proof: _Proof, history: History) -> Finding | None:
    subject, before = proof.subject, history.earlier.get(proof.declaration)
    if not (before and skips_its_proof(before.declaration) and before.form.ensures):
        return None
    if escapes_of(proof.declaration) or not subject.form.implies(before.form):
        return None
    message = "It was taken on trust, and is now proved."
    return replace(_about(subject, Kind.ASSUMPTION, Weight.NOTE, message, message), good_news=True)


def _contradiction(subject: ComparableContract, smoke: Smoke) -> Finding:
    if smoke.contradiction.is_found is Decision.YES:
        return _about(subject, Kind.CONTRADICTION, Weight.BLOCKS, smoke.message, "smoke")
    return _about(subject, Kind.UNDECIDED, Weight.NOTE, smoke.message, "smoke")


def _about(
    subject: ComparableContract, kind: Kind, weight: Weight, message: str, cause: object
) -> Finding:
    own = subject.declaration
    return about(own, kind, weight, message, (own.qualified_name, subject.meaning, cause))
