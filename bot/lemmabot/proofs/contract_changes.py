"""Say what a change did to each guarantee: equivalent, stronger, or no longer following.

A contract whose own text changed gets a finding. An edited definition gets one for all the
contracts that rest on it. A proof that fails shows nothing, so none is called a proven weakening.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from lemmabot.analysis.fingerprints import ComparableContract
from lemmabot.analysis.history import History, has_same_tokens
from lemmabot.analysis.probes.runner import Prober
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.findings import Finding
from lemmabot.proofs.change_findings import (
    about_contract,
    about_definition,
    about_removal,
    about_replacement,
)
from lemmabot.proofs.changed_definitions import Difference
from lemmabot.proofs.equivalence import equivalent_edits
from lemmabot.proofs.implication import Relation, Relations, compare

_FIRST_ASKED = 4
"""Of the contracts on one definition. Once one no longer follows, the others change nothing."""


async def judge_changes(
    prober: Prober,
    programs: Mapping[Declaration, Program],
    dialects: Mapping[Program, Dialect],
    history: History,
) -> list[Finding]:
    """Judge the contracts of the declarations in `programs`, which Dafny can read there."""
    differences = await asyncio.to_thread(lambda: list(_differences(programs, dialects, history)))
    if equivalent := await equivalent_edits(prober, differences):
        differences = [replace(each, equivalent=equivalent) for each in differences]
    own, shared = await asyncio.to_thread(_sorted_by_cause, differences)
    open_ones = {cause: list(filter(_needs_asking, group)) for cause, group in shared.items()}
    first = [each for group in open_ones.values() for each in group[:_FIRST_ASKED]]
    relations = await compare(prober, [*filter(_needs_asking, own), *first], both_ways=own)
    undecided = (group for group in open_ones.values() if not _is_lost(group, relations))
    rest = [each for group in undecided for each in group if each not in relations]
    relations |= await compare(prober, rest, both_ways=())
    relations |= {each: _by_text(each) for each in differences if not _needs_asking(each)}
    return await asyncio.to_thread(_findings, own, shared, relations)


def removed_guarantees(history: History) -> Iterator[Finding]:
    for before in history.removed:
        kind = before.declaration.kind
        if kind.is_callable and (kind is DeclarationKind.LEMMA or before.form.ensures):
            yield about_removal(before)


def _differences(
    programs: Mapping[Declaration, Program], dialects: Mapping[Program, Dialect], history: History
) -> Iterator[Difference]:
    for declaration, program in programs.items():
        before, now = history.earlier.get(declaration), history.subjects[declaration]
        pairs: list[tuple[ComparableContract, ComparableContract]] = []
        if declaration.kind is DeclarationKind.MODULE:
            pairs = [
                pair for pair in history.inherited_pairs(declaration) if _is_news(*pair, history)
            ]
        elif before and declaration.kind.is_callable and history.has_new_meaning(declaration):
            pairs = [(before, now)]
        for old, new in pairs:
            difference = Difference(old, new, history, program, dialects[program])
            if _has_guarantee(difference):
                yield difference


def _is_news(old: ComparableContract, new: ComparableContract, history: History) -> bool:
    """An edit to an inherited contract's own text is reported where it is written."""
    is_reworded = not has_same_tokens(old.declaration, new.declaration)
    if is_reworded and new.declaration in history.earlier and old.symbol.is_inherited:
        was, now = history.earlier[new.declaration], history.subjects[new.declaration]
        if was.form != now.form:
            return False
    return old.meaning != new.meaning


def _has_guarantee(difference: Difference) -> bool:
    """Return whether callers could lose something.

    Without a postcondition, a callable promises its result types and that it can be called. Any
    other new signature is simply another callable, and a function's value counts through its users.
    """
    old, new = difference.old, difference.new
    if old.form.ensures:
        return True
    before, after = old.form.signature, new.form.signature
    promised = old.constrained_results
    if Counter(promised) - Counter(after.results):
        return True
    if promised and any(
        s in old.under_results
        for s in difference.redefined
        if s.declaration.kind in ("type", "newtype")
    ):
        return True
    if old.declaration.kind.is_function:
        is_alike = _is_alike((before.parameters, before.results), (after.parameters, after.results))
        demands = ((side.form.requires, side.form.signature.parameters) for side in (old, new))
        return is_alike and next(demands) != next(demands)
    return _is_alike(before, after) and (not difference.is_same_text or bool(old.form.requires))


def _is_alike(before: object, after: object) -> bool:
    """Compare signatures but for `nat`, which is a clause in all but name."""
    return repr(before).replace("nat[]", "int[]") == repr(after).replace("nat[]", "int[]")


def _sorted_by_cause(
    differences: Sequence[Difference],
) -> tuple[list[Difference], dict[Hashable, list[Difference]]]:
    """Return the contracts that get their own finding, and the others by what changed them."""
    own: list[Difference] = []
    shared: dict[Hashable, list[Difference]] = defaultdict(list)
    for each in differences:
        if each.causes and (each.is_same_text or _is_adapted(each)):
            for cause in each.causes:
                shared[cause.declaration].append(each)
        elif each.replaced:
            shared[each.replaced].append(each)
        else:
            own.append(each)
    alone = [
        cause for cause, group in shared.items() if isinstance(cause, tuple) and len(group) == 1
    ]
    own += (shared.pop(cause)[0] for cause in alone if not shared[cause][0].new.symbol.is_inherited)
    return own, shared


def _is_adapted(difference: Difference) -> bool:
    """Return whether its text only grew, or had to follow a definition's new signature."""
    old, new = difference.old, difference.new
    if not difference.redefined:
        return False
    if new.form.implies(old.form):
        return True
    return len(new.form.ensures) >= len(old.form.ensures) and any(
        (now := difference.successor(cause)) is not None
        and cause.declaration.kind.is_function
        and old.prints.contract(cause).signature != new.prints.contract(now).signature
        for cause in difference.causes
    )


def _needs_asking(difference: Difference) -> bool:
    return bool(difference.redefined) or not difference.is_same_text


def _by_text(difference: Difference) -> Relation:
    """Every edit beneath it is harmless. If none is known, something unaccounted for changed."""
    is_explained = bool(difference.edited)
    return Relation(is_explained, is_explained, was_asked=False)


def _is_lost(group: Sequence[Difference], relations: Relations) -> bool:
    return any(each in relations and not relations[each].old_follows for each in group)


def _findings(
    own: Sequence[Difference], shared: Mapping[Hashable, Sequence[Difference]], relations: Relations
) -> list[Finding]:
    findings = [about_contract(each, relations[each]) for each in own]
    for cause, group in shared.items():
        if isinstance(cause, Declaration):
            findings.append(about_definition(cause, group, relations))
        else:
            findings.append(about_replacement(group, relations))
    return findings
