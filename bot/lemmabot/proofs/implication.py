"""Ask Dafny whether one contract follows from another.

A probe has the one contract, and its body is a call of a bodiless copy with the other. That covers
preconditions, postconditions, frames and types at once. Edited definitions come in both versions.

A lemma that was true still is, so Dafny could often prove it with no call at all. For lemmas the
definitions are therefore hidden, and the old statement has to follow from the new one: either even
without the preconditions, or else where Dafny can prove no changed postcondition unaided.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

from lemmabot.analysis.contracts import has_inputs, is_predicate
from lemmabot.analysis.hidden_clauses import HIDDEN_FRAME, hidden_invariant
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import add_after, edited, sibling_name
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.decision import Decision
from lemmabot.probes.runner import PREFIX, ProbeOutcome, Prober, ProbeResult
from lemmabot.probes.text import without_definitions, without_proofs
from lemmabot.proofs.changed_definitions import Difference
from lemmabot.proofs.contract_probes import ContractProbes
from lemmabot.proofs.restatement import Copies, can_restate, copy_edits, new_call, new_spellings

_DIRECTIONS = ("Keeps", "Adds")
"""The old contract follows from the new; the new from the old."""
_ORDINARY = frozenset(("ghost", "static", "twostate", "method", "opaque", "protected"))
_COPYABLE = ("function", "predicate", "const", "type")
_CANNOT_RESTATE = "the old contract cannot be stated in the new program"


class _Visible(Enum):
    """Which unedited definitions Dafny may use."""

    EVERYTHING = auto()
    PREDICATES = auto()
    """And constants."""
    NOTHING = auto()


@dataclass(frozen=True)
class Relation:
    old_follows: Decision
    """NO means that Dafny looked for a proof and found none."""
    new_follows: bool = False
    obstacle: str = ""
    """Why the two could not be compared."""

    @property
    def is_kept(self) -> bool:
        return self.old_follows is Decision.YES


Relations = dict[Difference, Relation]


@dataclass(frozen=True, eq=False)
class _Question:
    difference: Difference
    number: int
    directions: tuple[str, ...]

    @property
    def has_preconditions(self) -> bool:
        return any(form.requires for form in self.difference.forms)

    def name(self, role: str) -> str:
        return f"{PREFIX}{role}{self.number}"

    def probe(self, role: str) -> str:
        return sibling_name(self.difference.place, self.name(role))

    def alone(self, direction: str, kind: str = "") -> dict[str, str]:
        """Return each changed postcondition, by the role of the probe that tries it unaided."""
        each = self.difference
        writer = ContractProbes(each, self.name, new_spellings(each, each.copied))
        claims = writer.claims(each.old if direction == "Keeps" else each.new)
        changed = (claim for claim, is_shared in claims.items() if not is_shared)
        return {f"{direction}{at}Alone{kind}": claim for at, claim in enumerate(changed)}


async def compare(
    prober: Prober, differences: Sequence[Difference], *, both_ways: Collection[Difference]
) -> Relations:
    """Ask whether each old contract follows from the new, and for some also the reverse."""
    unique, mutual = dict.fromkeys(differences), set(both_ways)
    obstacles = await asyncio.to_thread(lambda: {each: _obstacle(each) for each in unique})
    batches: dict[tuple[Program, bool], list[_Question]] = defaultdict(list)
    for each in (each for each in unique if not obstacles[each]):
        batch = batches[each.program, each.is_lemma]
        is_mutual = each in mutual and _can_be_reversed(each)
        batch.append(_Question(each, len(batch), _DIRECTIONS[: 1 + is_mutual]))
    answers = await asyncio.gather(
        *(
            (_compare_lemmas if is_lemma else _compare_others)(prober, program, batch)
            for (program, is_lemma), batch in batches.items()
        )
    )
    relations = {each: Relation(Decision.UNKNOWN, obstacle=why) for each, why in obstacles.items()}
    return relations | {each: relation for answer in answers for each, relation in answer.items()}


async def _compare_others(
    prober: Prober, program: Program, questions: Sequence[_Question]
) -> Relations:
    results = await prober.results(questions, partial(_build, program, _Visible.EVERYTHING))
    proved = _proved(results)

    def relation(question: _Question) -> Relation:
        # A constructor is probed as a method, where a new `fresh(this)` would prove anything.
        if question.probe("Absurd") in proved:
            return Relation(Decision.UNKNOWN, obstacle="it holds only of an object being built")
        keeps, adds = (question.probe(role) in proved for role in _DIRECTIONS)
        return _relation(keeps, adds, results.get(question.probe("Keeps")))

    return {question.difference: relation(question) for question in questions}


def _proved(results: Mapping[str, ProbeResult]) -> set[str]:
    return {name for name, result in results.items() if result.decision is Decision.YES}


def _relation(keeps: bool, adds: bool, result: ProbeResult | None) -> Relation:
    if keeps or (result and result.decision is not Decision.UNKNOWN):
        return Relation(Decision.YES if keeps else Decision.NO, adds)
    if result and result.outcome in (ProbeOutcome.REJECTED, ProbeOutcome.ILL_FORMED):
        return Relation(Decision.UNKNOWN, obstacle=f"{_CANNOT_RESTATE} ({result.reason})")
    return Relation(Decision.UNKNOWN, obstacle="Dafny gave no answer within its limits")


async def _compare_lemmas(
    prober: Prober, program: Program, questions: Sequence[_Question]
) -> Relations:
    results = await prober.results(questions, partial(_build, program, _Visible.NOTHING))
    blind = _proved(results)

    def follows_blindly(question: _Question, role: str) -> bool:
        roles = (role, f"{role}Bare") if question.has_preconditions else (role,)
        is_truism = any(question.probe(each) in blind for each in question.alone(role, "Bare"))
        return all(question.probe(each) in blind for each in roles) and not is_truism

    def is_open(question: _Question, role: str) -> bool:
        has_hope = question.probe(role) in blind or _has_more_to_show(question.difference)
        return has_hope and not follows_blindly(question, role)

    again = [q for q in questions if any(is_open(q, role) for role in q.directions)]
    second = await prober.results(again, partial(_build, program, _Visible.PREDICATES))
    sighted = _proved(second)

    def follows(question: _Question, role: str) -> bool:
        return follows_blindly(question, role) or (
            question.probe(role) in sighted
            and all(_needs_help(second[question.probe(each)]) for each in question.alone(role))
        )

    return {
        q.difference: _relation(
            follows(q, "Keeps"), follows(q, "Adds"), (results | second).get(q.probe("Keeps"))
        )
        for q in questions
    }


def _needs_help(alone: ProbeResult) -> bool:
    return alone.decision is not Decision.YES and not alone.outcome.is_cut_short


def _obstacle(difference: Difference) -> str:
    """Say why Dafny cannot be asked; nothing if it can."""
    old, new = difference.old, difference.new
    before, after = difference.forms
    if difference.is_unexplained:
        return "something beneath it changed, and lemmabot cannot tell what"
    if name := next(iter(difference.new_domains), None):
        return f"it takes `{name}` as a value, whose precondition or frame changed"
    if difference.was_unproved and difference.redefined:
        return "the base did not prove the lemma, so it may hold only of the new definition"
    if loosened := difference.loosened:
        return f"what `{loosened[0].qualified_name}` gained can make the contract say less"
    if difference.is_lemma and (other := _changed_functions(difference)):
        return f"Dafny did not prove that `{other[0].qualified_name}` keeps its values"
    if fixed := [s for s in difference.copied if s.kind not in _COPYABLE]:
        return f"the old values of `{fixed[0].qualified_name}` have no counterpart that is known"
    if before.signature.marks != after.signature.marks:
        return "its kind, modifiers or attributes changed"
    # A probe would get the head's hidden clauses on both sides.
    if hidden_invariant(old.program, old.symbol) in difference.copied or (
        (HIDDEN_FRAME in after.frames) > (HIDDEN_FRAME in before.frames)
    ):
        return "the clauses that `{:autocontracts}` adds have changed"
    if old.declaration.kind.is_callable and not (
        new_call(difference, old.symbol, new.symbol, "") and ContractProbes.has_results(difference)
    ):
        return "an old call does not fit its new signature"
    is_ordinary = old.lineage[0].modifiers <= _ORDINARY and old.declaration.kind != "iterator"
    is_placed = Symbol.of(difference.place).module == new.symbol.module
    is_callable = not (difference.is_recast and old.declaration.kind.is_function)
    if not (is_ordinary and is_placed and is_callable):
        return _CANNOT_RESTATE
    return "" if can_restate(difference, difference.copied, contract=True) else _CANNOT_RESTATE


def _can_be_reversed(difference: Difference) -> bool:
    old, new = difference.old, difference.new
    is_as_wide = (len(old.parameters), len(old.results)) == (len(new.parameters), len(new.results))
    return is_as_wide and old.declaration.kind.is_callable and not difference.is_recast


def _changed_functions(lemma: Difference) -> list[Symbol]:
    """Return the functions under a lemma whose values changed, so that it is about others now.

    A constant is a bound like any other, unless the lemma was reworded to suit it.
    """
    return [
        symbol
        for symbol in lemma.redefined
        if (d := symbol.declaration).kind.is_function or d.kind is DeclarationKind.CONST
        if not is_predicate(d) and (has_inputs(d) or not lemma.is_same_text)
    ]


def _has_more_to_show(difference: Difference) -> bool:
    """Return whether it rests on a predicate or a constant, which a second round can reveal."""
    beneath = (*difference.old.beneath.values(), *difference.new.beneath.values())
    return any(is_predicate(symbol.declaration) or symbol.kind == "const" for symbol in beneath)


def _build(
    program: Program, visible: _Visible, batch: Sequence[_Question]
) -> tuple[Program, list[str]]:
    differences = [question.difference for question in batch]
    copies = {old: each for each in differences for old in each.copied}
    copies |= {e.old.symbol: e for e in differences if e.old.prints.has_auto_requires(e.old.symbol)}
    edits = list(without_proofs(program))
    if visible is not _Visible.EVERYTHING:
        edits += without_definitions(program, _hidden(program, differences, visible, copies))
    edits += copy_edits(copies, differences)
    asked: list[str] = []
    for question in batch:
        probes = _probes(question, visible, copies)
        edits += (add_after(question.difference.place, text) for text in probes.values())
        asked += (question.probe(role) for role in probes if not role.startswith(("Old", "New")))
    return edited(program, edits), asked


def _hidden(
    program: Program, differences: Sequence[Difference], visible: _Visible, copies: Copies
) -> list[Declaration]:
    """Return the functions and constants that old and new lemmas share, and Dafny is not to see."""
    copied = {symbol.declaration for symbol in copies}
    shared = {
        now.declaration
        for each in differences
        for old in each.old.beneath.values()
        if old.declaration not in copied and (now := each.successor(old))
    }
    found = [d for d in program.declarations if d in shared]
    if visible is _Visible.NOTHING:
        return [d for d in found if d.kind.is_function or d.kind is DeclarationKind.CONST]
    return [d for d in found if d.kind.is_function and not is_predicate(d)]


def _probes(question: _Question, visible: _Visible, copies: Copies) -> dict[str, str]:
    """Write a question's probes, by role.

    Old and New are bodiless copies, which Adds and Keeps call. With Bare they have no
    preconditions, and with Alone they have one postcondition and call nothing.
    """
    difference = question.difference
    writer = ContractProbes(difference, question.name, new_spellings(difference, copies))
    if not difference.old.declaration.kind.is_callable:
        return {"Keeps": writer.field()}
    probes: dict[str, str] = {}
    is_blind = visible is _Visible.NOTHING
    for kind in ("", "Bare") if is_blind and question.has_preconditions else ("",):
        probes[f"New{kind}"] = writer.new(f"New{kind}")
        probes[f"Keeps{kind}"] = writer.old(f"Keeps{kind}", f"New{kind}")
        if "Adds" in question.directions:
            probes[f"Old{kind}"] = writer.old(f"Old{kind}")
            probes[f"Adds{kind}"] = writer.new(f"Adds{kind}", f"Old{kind}")
    if difference.new.declaration.kind is DeclarationKind.CONSTRUCTOR:
        probes["Absurd"] = writer.new("Absurd", "New", "assert false;")
    # The copy of an old definition is never hidden, so a closed fact about it needs no help.
    if visible is _Visible.PREDICATES or (is_blind and difference.copied):
        writers = (ContractProbes.old, ContractProbes.new)
        for direction, write in zip(question.directions, writers, strict=False):
            for role, claim in question.alone(direction, "Bare" * is_blind).items():
                probes[role] = write(replace(writer, claim=claim), role)
    return probes
