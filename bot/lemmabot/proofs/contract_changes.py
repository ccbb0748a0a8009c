"""Say what a change did to each guarantee: it is the same, stronger, lost, or not comparable.

Texts are compared first, and Dafny is asked only about what they leave open. Every edit under a
contract counts until one of the two shows that nothing was lost.
"""

import asyncio
from collections.abc import Awaitable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from lemmabot.analysis.assumptions import escapes_of
from lemmabot.analysis.bodiless import is_undefined_constant
from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.history import History, has_same_tokens
from lemmabot.analysis.projection import projection_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.decision import Decision
from lemmabot.findings import Finding
from lemmabot.iterables import by_key
from lemmabot.probes.runner import Prober
from lemmabot.proofs.change_causes import Group, grouped, joined
from lemmabot.proofs.change_findings import about_groups, about_removals
from lemmabot.proofs.changed_definitions import Difference
from lemmabot.proofs.equivalence import equivalent_edits
from lemmabot.proofs.implication import Relation, Relations, compare
from lemmabot.proofs.inheritance import (
    inherited_pairs,
    is_guarantee,
    is_now_inherited,
    lost_inheritance,
)
from lemmabot.proofs.lost_examples import show_losses

_FIRST_ASKED = 4
"""Of the contracts on one definition. Once one no longer follows, the others change nothing."""


async def lemmas_proved_on_base(
    verifier: Verifier, declarations: Iterable[Declaration], history: History
) -> set[Declaration]:
    """Return the base's versions of the lemmas about edited code, where it proved them."""
    lemmas = (d for d in declarations if d.kind is DeclarationKind.LEMMA)
    programs = {lemma: history.subjects[lemma].program for lemma in lemmas}
    differences = await _differences(verifier, programs, history)
    about_code = await asyncio.to_thread(_about_edited_code, differences)
    return await _proved(verifier, [each.old for each in about_code])


async def judge_changes(
    prober: Prober,
    verifier: Verifier,
    programs: Mapping[Declaration, Program],
    history: History,
    proved_on_base: Awaitable[Container[Declaration]],
) -> list[Finding]:
    """Judge the contracts of the declarations in `programs`, which Dafny can read there."""
    causes, relations = await compare_contracts(prober, verifier, programs, history, proved_on_base)
    first_losses = [each for cause in causes for each in cause[0].lost(relations)[:1]]
    examples = await show_losses(prober, first_losses)
    return await asyncio.to_thread(lambda: [about_groups(c, relations, examples) for c in causes])


async def compare_contracts(
    prober: Prober,
    verifier: Verifier,
    programs: Mapping[Declaration, Program],
    history: History,
    proved_on_base: Awaitable[Container[Declaration]],
) -> tuple[list[list[Group]], Relations]:
    """Return the changed contracts by cause, and what is known of each."""
    differences = await _differences(verifier, programs, history)
    if unproved := await _newly_proved(verifier, differences, proved_on_base):
        differences = [replace(each, was_unproved=each in unproved) for each in differences]
    if equivalent := await equivalent_edits(prober, verifier, differences):
        differences = [replace(each, equivalent=equivalent) for each in differences]
    groups = await asyncio.to_thread(grouped, differences)
    relations = await _relations(prober, groups)
    return await asyncio.to_thread(joined, groups, relations), relations


def removed_guarantees(history: History, unreadable: Container[str] = ()) -> Iterator[Finding]:
    """Yield one finding for all the guarantees that are gone, but for those of unreadable files."""
    if history.suspects is not None:
        return
    removed = [
        each
        for each in history.removed
        if each.declaration.file not in unreadable and is_guarantee(each)
        if not is_now_inherited(each.declaration, history)
    ]
    heirs = [
        (h, lost) for h, lost in lost_inheritance(history) if h.declaration.file not in unreadable
    ]
    if heirs or not all(_lives_on(each, history) for each in removed):
        yield about_removals(removed, heirs, history)


def _lives_on(removed: ComparableContract, history: History) -> bool:
    """Return whether a new neighbour, or an edited lemma, promises all of it word for word."""
    home = removed.prints.renaming.name(removed.declaration.parent)
    return any(
        now.form.implies(removed.form)
        and set(removed.prints.foundation(removed.symbol)) <= set(now.prints.foundation(now.symbol))
        and _has_a_proof(now)
        and not history.takes_a_new_domain(now)
        for d, now in history.subjects.items()
        if d.kind is removed.declaration.kind and history.renaming.name(d.parent) == home
        if d not in history.earlier or (d.kind is DeclarationKind.LEMMA and history.is_edited(d))
    )


async def _differences(
    verifier: Verifier, programs: Mapping[Declaration, Program], history: History
) -> list[Difference]:
    """Return the contracts that callers could have lost something from, or whose types grew."""
    dialects = {program: await verifier.dialect(program) for program in set(programs.values())}
    compared = (
        Difference(old, new, history, projection_of(history), program, dialects[program])
        for declaration, program in programs.items()
        for old, new in _versions(declaration, history)
    )
    return await asyncio.to_thread(lambda: [each for each in compared if each.is_news])


def _versions(
    declaration: Declaration, history: History
) -> Iterator[tuple[ComparableContract, ComparableContract]]:
    """Yield both versions of what it inherits and of its own contract, where they may differ."""
    if history.suspects is None:
        yield from inherited_pairs(declaration, history)
    if (before := history.earlier.get(declaration)) and _has_a_contract(declaration):
        # Defaults and hidden frames are no part of the meaning that IDs are made from.
        is_touched = not has_same_tokens(before.declaration, declaration)
        if is_touched or history.has_new_meaning(declaration):
            yield before, history.subjects[declaration]


def _has_a_contract(declaration: Declaration) -> bool:
    """Return whether it has a contract. A field's is its type, as is an undefined constant's."""
    is_open = is_undefined_constant(declaration)
    return declaration.kind.is_callable or declaration.kind == "var" or is_open


async def _newly_proved(
    verifier: Verifier,
    differences: Sequence[Difference],
    proved_on_base: Awaitable[Container[Declaration]],
) -> set[Difference]:
    """Return the lemmas about edited code that the head proves, and the base did not.

    One that the head does not prove either is reported as a failure or an assumption.
    """
    about_code = await asyncio.to_thread(_about_edited_code, differences)
    before = await proved_on_base if about_code else ()
    doubted = [each for each in about_code if each.old.declaration not in before]
    now = await _proved(verifier, [each.new for each in doubted])
    return {each for each in doubted if each.new.declaration in now}


def _about_edited_code(differences: Iterable[Difference]) -> list[Difference]:
    """Return the lemmas about edited code. An inherited one holds of any code, and is left out."""
    own = (each for each in differences if not each.new.symbol.is_inherited)
    return [each for each in own if each.reimplemented and _has_a_proof(each.new)]


async def _proved(verifier: Verifier, lemmas: Sequence[ComparableContract]) -> set[Declaration]:
    asked = by_key(dict.fromkeys((e.program, e.declaration) for e in lemmas if _has_a_proof(e)))
    runs = await asyncio.gather(*(verifier.outcomes(*batch) for batch in asked.items()))
    pairs = zip(asked.values(), runs, strict=True)
    return {lemma for own, run in pairs for lemma in own if run.outcome(lemma).holds}


def _has_a_proof(lemma: ComparableContract) -> bool:
    return lemma.declaration.body is not None and not escapes_of(lemma.declaration)


async def _relations(prober: Prober, groups: Sequence[Group]) -> Relations:
    everything = dict.fromkeys(each for group in groups for each in group.members)
    relations = await asyncio.to_thread(
        lambda: {
            each: Relation(Decision.YES, each.is_same_text and not each.redefined)
            for each in everything
            if each.follows_by_text
        }
    )
    own = [group.members[0] for group in groups if group.is_own]
    first = (e for g in groups for e in [m for m in g.members if m not in relations][:_FIRST_ASKED])
    reworded = (each for each in everything if each not in relations and not each.is_same_text)
    relations |= await compare(prober, [*first, *reworded], both_ways=own)
    undecided = (group for group in groups if not group.lost(relations))
    rest = [each for group in undecided for each in group.members if each not in relations]
    return relations | await compare(prober, rest, both_ways=())
