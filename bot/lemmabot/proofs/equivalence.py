"""Ask Dafny which edited functions, constants and types still have the values that they had.

A recursive function needs no induction if it meets the old one's defining equation: the old one
terminates, so only one function does. Where that fails, the tactics look for a proof.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.hidden_clauses import hidden_invariant
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import (
    add_after,
    edited,
    sibling_name,
    spell_parameters,
    type_arguments,
)
from lemmabot.dafny.run.verifier import Verifier
from lemmabot.dafny.source.lexer import one_line
from lemmabot.dafny.syntax.printer import show
from lemmabot.decision import Decision
from lemmabot.gate import Status
from lemmabot.iterables import by_key
from lemmabot.probes.runner import PREFIX, Prober
from lemmabot.probes.text import renamed, without_proofs
from lemmabot.proofs.changed_definitions import Difference, resting_on
from lemmabot.proofs.lost_examples import differing_values
from lemmabot.proofs.restatement import (
    can_restate,
    copy_edits,
    new_call,
    new_spellings,
    old_cases_only,
    reads_the_same,
)
from lemmabot.proofs.type_promises import are_alike, paired_results

_PLAIN = frozenset(("ghost", "static", "method", "opaque", "protected"))
_SIMPLE_TYPES = ("bool", "int", "nat")
"""A value of another type may look different just because a constructor was renamed."""
_MOST_SEARCHES, _SEARCH_SECONDS = 3, 45.0


@dataclass(frozen=True, eq=False)
class _Edit:
    """A definition in both commits, with a contract that rests on it."""

    difference: Difference
    old: Symbol
    now: Symbol
    number: int

    @cached_property
    def beneath(self) -> list[Symbol]:
        return self.difference.old.analysis.dependencies.closure([self.old], Edge.VALUE)

    @cached_property
    def others(self) -> set[Symbol]:
        """The edited definitions beneath it that the head still has."""
        each = self.difference
        return {s for s in self.beneath[1:] if each.is_edited(s) and each.successor(s)}

    @cached_property
    def invariant(self) -> Symbol | None:
        return hidden_invariant(self.difference.old.program, self.old)

    @cached_property
    def copied(self) -> list[Symbol]:
        each = self.difference
        stale = (s for s in self.beneath if each.is_edited(s) or not each.successor(s))
        found = resting_on(each.old.program, stale, self.beneath)
        is_inlined = self.old.declaration.kind.is_type or self.old == self.invariant
        return [symbol for symbol in found if not (is_inlined and symbol == self.old)]

    @property
    def is_recursive(self) -> bool:
        return bool(self.difference.old.analysis.dependencies.cycle(self.old))

    @cached_property
    def ways(self) -> dict[str, set[Symbol]]:
        """The probes that can prove it, each with the other edits that it takes as equivalent.

        "Same" compares it with a copy of the old definition. "Meets" shows that it meets the old
        defining equation.
        """
        hidden = {s for s in [self.invariant] if s and self.difference.is_edited(s)} - {self.old}
        ways = {"Same": hidden} if can_restate(self.difference, self.copied, contract=False) else {}
        gone = [symbol for symbol in self.copied if not self.difference.successor(symbol)]
        if (
            self.old.declaration.kind.is_function
            and self.old != self.invariant
            and not any(other.kind in ("datatype", "class", "var") for other in self.others)
            and (self.is_recursive or self.others or not ways)
            and can_restate(self.difference, [self.old, *gone], contract=False)
        ):
            ways["Meets"] = hidden | self.others
        return ways

    def probe(self, way: str) -> str:
        return sibling_name(self.now.declaration, f"{PREFIX}{way}{self.number}")


async def equivalent_edits(
    prober: Prober, verifier: Verifier, differences: Sequence[Difference]
) -> frozenset[Symbol]:
    """Return the base's definitions that Dafny proves equal to their successors."""
    redefined = await asyncio.to_thread(_redefined, differences)
    edits = await asyncio.to_thread(_questions, redefined)
    if await asyncio.to_thread(all, map(_plainly_differs, edits)):
        return frozenset()
    batches = by_key((edit.difference.program, edit) for edit in edits)
    answers = await asyncio.gather(*(prober.decide(batch, _build) for batch in batches.values()))
    proved = {name for answer in answers for name, found in answer.items() if found is Decision.YES}
    equal = _settled(edits, proved)
    hard = (e for e in edits if e.old not in equal and e.is_recursive and "Same" in e.ways)
    hopeful = await asyncio.to_thread(lambda: list(filter(_seems_equal, hard)))
    for edit in hopeful[:_MOST_SEARCHES]:
        if await _is_proved_by_tactics(verifier, edit):
            proved.add(edit.probe("Same"))
    equal = _settled(edits, proved)
    return equal.union(await asyncio.to_thread(_inherited, redefined, equal))


def _settled(edits: Sequence[_Edit], proved: set[str]) -> frozenset[Symbol]:
    """Return the largest set of edits whose proofs take no edit outside it as equivalent."""
    equal = frozenset(edit.old for edit in edits)
    while True:
        kept = frozenset(
            edit.old
            for edit in edits
            if any(edit.probe(way) in proved and needs <= equal for way, needs in edit.ways.items())
        )
        if kept == equal:
            return equal
        equal = kept


def _plainly_differs(edit: _Edit) -> bool:
    """Return whether it gives another number or truth value for the same arguments."""
    old, new = edit.old.declaration, edit.now.declaration
    is_simple = old.kind.is_function and all(r.type in _SIMPLE_TYPES for r in old.results)
    return is_simple and old.parameters == new.parameters and not _seems_equal(edit)


def _seems_equal(edit: _Edit) -> bool:
    return not differing_values(edit.difference, edit.old, edit.now)


async def _is_proved_by_tactics(verifier: Verifier, edit: _Edit) -> bool:
    from lemmabot.tactics import solve  # few checks get this far, and it is slow to import

    program, _ = await asyncio.to_thread(_build, [edit], for_tactics=True)
    if (lemma := program.get(edit.probe("Same"))) is None:
        return False
    attempt = await solve(
        verifier, program.verifying_only([lemma.file]), lemma, seconds=_SEARCH_SECONDS
    )
    return attempt.verdict is not None and attempt.verdict.status is Status.ACCEPTED


def _inherited(redefined: Mapping[Symbol, Difference], proved: frozenset[Symbol]) -> list[Symbol]:
    """Return the inherited copies of proved functions. The proof holds in each refinement."""
    return [
        old
        for old, each in redefined.items()
        if old.is_inherited and Symbol.of(old.declaration) in proved
        if (now := each.successor(old))
        and now.declaration == each.history.later.get(old.declaration)
        if reads_the_same(each, old.declaration, old, now)
    ]


def _redefined(differences: Sequence[Difference]) -> dict[Symbol, Difference]:
    """Return each redefined symbol with the first contract that rests on it."""
    unsettled = (each for each in reversed(differences) if not each.follows_by_text)
    return {old: each for each in unsettled for old in each.redefined}


def _questions(redefined: Mapping[Symbol, Difference]) -> list[_Edit]:
    """Return the edits to ask about, an inherited function's in the module that writes it."""
    users = {Symbol.of(old.declaration): each for old, each in redefined.items()}
    edits = (
        _Edit(each, old, now, number)
        for number, (old, each) in enumerate(users.items())
        if each.is_edited(old) and (now := each.successor(old)) and not now.is_inherited
    )
    return [edit for edit in edits if _can_be_asked(edit) and edit.ways]


def _can_be_asked(edit: _Edit) -> bool:
    difference, old, now = edit.difference, edit.old, edit.now
    before, after = difference.before, difference.after
    sides = (old.declaration, now.declaration)
    was, new = before.contract(old).signature, after.contract(now).signature
    if (was.marks, was.parameters) != (new.marks, new.parameters):
        return False
    # The constraint on a result changes no value. Its base type can: bit vectors wrap round.
    one = ComparableContract.of(difference.old.program, old, before)
    other = ComparableContract.of(difference.new.program, now, after)
    if not are_alike(one, other, ((a, b) for a, b in paired_results(one, other) if b)):
        return False
    if old.declaration.kind.is_type:
        bases = {prints.base_type(symbol) for prints, symbol in ((before, old), (after, now))}
        return len(bases) == 1 and all(syntax_of(each).constraint for each in sides)
    return (
        all(syntax_of(each).body and each.modifiers <= _PLAIN for each in sides)
        and before.defaults(old) == after.defaults(now)
        and new_call(difference, old, now, "") is not None
    )


def _build(batch: Sequence[_Edit], *, for_tactics: bool = False) -> tuple[Program, list[str]]:
    program = batch[0].difference.program
    copies = {
        symbol: edit.difference
        for edit in batch
        for symbol in edit.copied
        if "Same" in edit.ways or not edit.difference.successor(symbol)
    }
    gone = {symbol for symbol, each in copies.items() if not each.successor(symbol)}
    # The tactics may call the project's lemmas, which then have to be proved.
    edits = [] if for_tactics else list(without_proofs(program))
    edits += copy_edits(copies, (edit.difference for edit in batch))
    asked = [(edit, way) for edit in batch for way in (["Same"] if for_tactics else edit.ways)]
    for edit, way in asked:
        spellings = new_spellings(edit.difference, copies if way == "Same" else gone, edit.old)
        edits.append(add_after(edit.now.declaration, _lemma(edit, way, spellings)))
    return edited(program, edits), [edit.probe(way) for edit, way in asked]


def _lemma(edit: _Edit, way: str, spellings: Mapping[str, str]) -> str:
    old, new = edit.old.declaration, edit.now.declaration
    name, respelled = f"{PREFIX}{way}{edit.number}", partial(renamed, renames=spellings)
    if old.kind.is_type:
        return _same_constraint(edit, name, spellings)
    parameters = spell_parameters(old.parameters, ghosts=False)
    clauses = [c.text for c in old.clauses if c.keyword in ("requires", "decreases")]
    conditions = [f"requires {each}" for each in old_cases_only(edit.difference, edit.old)]
    before = f"{old.name}{type_arguments(old)}({', '.join(p.name for p in old.parameters)})"
    after = "".join(new_call(edit.difference, edit.old, edit.now, new.name) or ())
    if not old.kind.is_function:
        before, after = old.name, new.name
    elif edit.old == edit.invariant:  # Dafny adds the same clauses to both bodies
        name = f"{{:autocontracts false}} {name}"
        before, after = one_line(old.body_tokens), one_line(new.body_tokens)
    elif way == "Meets":
        name, before = f"{{:induction false}} {name}", one_line(old.body_tokens)
    static = "static " if "static" in old.modifiers else ""
    header = "\n".join(
        [f"{static}lemma {name}{old.type_parameters}({parameters})", *conditions, *clauses]
    )
    return f"{respelled(header)}\nensures ({respelled(before)}) == ({after})\n{{}}"


def _same_constraint(edit: _Edit, name: str, spellings: Mapping[str, str]) -> str:
    old, new = syntax_of(edit.old.declaration), syntax_of(edit.now.declaration)
    if not (old.variable and old.constraint and new.variable and new.constraint):
        return ""
    base, value = show(new.base) if new.base else "int", old.variable.name
    before = renamed(show(old.constraint), spellings)
    after = f"var {new.variable.name} := {value}; {show(new.constraint)}"
    header = f"lemma {name}{edit.old.declaration.type_parameters}({value}: {base})"
    return f"{header}\nensures ({before}) == ({after})\n{{}}"
