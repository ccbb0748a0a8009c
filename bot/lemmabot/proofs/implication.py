"""Ask Dafny whether one contract follows from another.

A probe has the one contract, and its body is a call of a bodiless copy with the other. That covers
preconditions, postconditions, frames and types at once. Edited definitions come in both versions.

A lemma that was true still is, so Dafny could often prove it with no call at all. For lemmas the
functions are therefore hidden, and the old statement has to follow from the new one: either even
without the preconditions, or else where Dafny cannot prove it unaided.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

from lemmabot.analysis.contracts import has_inputs
from lemmabot.analysis.fingerprints import ComparableContract
from lemmabot.analysis.probes.runner import PREFIX, Prober
from lemmabot.analysis.probes.text import (
    call_of,
    contract_copy,
    is_in_trait,
    renamed,
    without_definitions,
    without_proofs,
)
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import (
    Edit,
    add_after,
    edited,
    sibling_name,
)
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.proofs.changed_definitions import Difference, is_predicate
from lemmabot.proofs.restatement import OLD, can_restate, copy_edits, new_spellings

_DIRECTIONS = ("Keeps", "Adds")
"""The old contract follows from the new; the new from the old."""
_ORDINARY = frozenset(("ghost", "static", "twostate", "method", "opaque", "protected"))


class _Sight(Enum):
    """Which unedited definitions Dafny may use."""

    EVERYTHING = auto()
    PREDICATES = auto()
    NOTHING = auto()


@dataclass(frozen=True)
class Relation:
    """What was proved. False means only that it was not."""

    old_follows: bool = False
    new_follows: bool = False
    was_asked: bool = True


Relations = dict[Difference, Relation]


@dataclass(frozen=True, eq=False)
class _Question:
    difference: Difference
    number: int
    directions: tuple[str, ...]

    @property
    def has_preconditions(self) -> bool:
        return bool(self.difference.old.form.requires or self.difference.new.form.requires)

    def name(self, role: str) -> str:
        return f"{PREFIX}{role}{self.number}"

    def probe(self, role: str) -> str:
        return sibling_name(self.difference.new.declaration, self.name(role))


async def compare(
    prober: Prober, differences: Sequence[Difference], *, both_ways: Collection[Difference]
) -> Relations:
    """Ask whether each old contract follows from the new, and for some also the reverse."""
    unique, mutual = dict.fromkeys(differences), set(both_ways)
    askable = await asyncio.to_thread(lambda: list(filter(_can_be_asked, unique)))
    batches: dict[tuple[Program, bool], list[_Question]] = defaultdict(list)
    for each in askable:
        batch = batches[each.program, each.is_lemma]
        batch.append(
            _Question(each, len(batch), _DIRECTIONS if each in mutual else _DIRECTIONS[:1])
        )
    answers = await asyncio.gather(
        *(
            (_compare_lemmas if is_lemma else _compare_others)(prober, program, batch)
            for (program, is_lemma), batch in batches.items()
        )
    )
    relations = dict.fromkeys(unique, Relation(was_asked=False)) | dict.fromkeys(
        askable, Relation()
    )
    relations |= {each: relation for answer in answers for each, relation in answer.items()}
    for each in unique:
        if not each.redefined and each.new.form.implies(each.old.form):
            relations[each] = replace(relations[each], old_follows=True)
    return relations


async def _compare_others(
    prober: Prober, program: Program, questions: Sequence[_Question]
) -> dict[Difference, Relation]:
    proved = await prober.proved(questions, partial(_build, program, _Sight.EVERYTHING))
    return {
        question.difference: Relation(*(question.probe(role) in proved for role in _DIRECTIONS))
        for question in questions
        # A constructor is probed as a method, where `fresh(this)` would prove anything.
        if question.probe("Absurd") not in proved
    }


async def _compare_lemmas(
    prober: Prober, program: Program, questions: Sequence[_Question]
) -> dict[Difference, Relation]:
    blind = await prober.proved(questions, partial(_build, program, _Sight.NOTHING))

    def follows_blindly(question: _Question, role: str) -> bool:
        roles = (role, f"{role}Bare") if question.has_preconditions else (role,)
        is_truism = question.probe(f"{role}Alone") in blind
        return all(question.probe(each) in blind for each in roles) and not is_truism

    def is_open(question: _Question, role: str) -> bool:
        has_hope = question.probe(role) in blind or _has_predicates(question.difference)
        return has_hope and not follows_blindly(question, role)

    again = [q for q in questions if any(is_open(q, role) for role in q.directions)]
    sighted = await prober.proved(again, partial(_build, program, _Sight.PREDICATES))

    def follows(question: _Question, role: str) -> bool:
        needed_the_other = question.probe(f"{role}Alone") not in sighted
        return follows_blindly(question, role) or (
            question.probe(role) in sighted and needed_the_other
        )

    return {q.difference: Relation(*(follows(q, role) for role in _DIRECTIONS)) for q in questions}


def _can_be_asked(difference: Difference) -> bool:
    old, new = difference.old.lineage[0], difference.new.lineage[0]
    before, after = difference.old.form.signature, difference.new.form.signature
    return (
        before.marks == after.marks
        # A probe would get the head's implicit clauses on both sides.
        and not (before.has_implicit_clauses and (difference.copied or old.kind.is_function))
        and not difference.new.symbol.is_inherited
        and (len(old.parameters), len(old.results)) == (len(new.parameters), len(new.results))
        and old.modifiers <= _ORDINARY
        and old.kind is not DeclarationKind.ITERATOR
        and not (difference.is_lemma and _has_other_subject_matter(difference))
        and can_restate(difference, difference.copied, contract=True)
    )


def _has_other_subject_matter(lemma: Difference) -> bool:
    """Return whether it is about a value that has changed. The old lemma is true, but not of that.

    A constant is a bound like any other, unless the lemma was reworded to suit it.
    """
    return any(
        not is_predicate(d) and (has_inputs(d) or not lemma.is_same_text)
        for d in (symbol.declaration for symbol in lemma.redefined)
        if d.kind.is_function or d.kind is DeclarationKind.CONST
    )


def _has_predicates(difference: Difference) -> bool:
    beneath = (*difference.old.beneath.values(), *difference.new.beneath.values())
    return any(is_predicate(symbol.declaration) for symbol in beneath)


def _build(
    program: Program, sight: _Sight, batch: Sequence[_Question]
) -> tuple[Program, list[str]]:
    copies = [(q.difference, old) for q in batch for old in q.difference.copied]
    renames = new_spellings(copies, (question.difference for question in batch))
    edits = [*without_proofs(program), *_hiding(program, batch, sight, renames)]
    edits += copy_edits(copies, renames)
    asked: list[str] = []
    for question in batch:
        probes = _probes(question, sight, renames)
        edits += (add_after(question.difference.new.declaration, text) for text in probes.values())
        asked += (question.probe(role) for role in probes if not role.startswith(("Old", "New")))
    return edited(program, edits), asked


def _hiding(
    program: Program, batch: Sequence[_Question], sight: _Sight, renames: Mapping[str, str]
) -> Iterator[Edit]:
    if sight is _Sight.EVERYTHING:
        return
    known = {
        now.declaration
        for question in batch
        for old in question.difference.old.beneath.values()
        if (now := question.difference.successor(old))
    }
    hidden = []
    for function in program.declarations:
        is_shared = function in known and renames.get(function.name) != function.name + OLD
        is_visible = sight is _Sight.PREDICATES and is_predicate(function)
        if function.kind.is_function and is_shared and not is_visible:
            hidden.append(function)
    yield from without_definitions(program, hidden)


def _forwarding(difference: Difference, caller: ComparableContract, callee: str) -> str:
    """Write the call from one version to the other, whose parameters may be in another order."""
    own = caller.lineage[0]
    other = (difference.new if caller is difference.old else difference.old).lineage[0]
    if difference.new.declaration in difference.history.renaming.positions:
        own = replace(own, parameters=other.parameters)
    if difference.old.form.signature.generics != difference.new.form.signature.generics:
        own = replace(own, type_parameters="")  # Dafny infers them
    return call_of(own, callee)


def _probes(question: _Question, sight: _Sight, renames: Mapping[str, str]) -> dict[str, str]:
    """By role. Those that start with Old or New are only there to be called."""
    difference = question.difference
    old, new = difference.old, difference.new
    first = new.lineage[0]

    def copy(subject: ComparableContract, role: str, callee: str = "", then: str = "") -> str:
        name, own = question.name(role), subject.lineage[0]
        dialect = difference.dialect.inside(new.declaration)
        text = contract_copy(subject, name, dialect, preconditions=not role.endswith("Bare"))
        if callee:
            call = _forwarding(difference, subject, question.name(callee))
            # Dafny's log leaves out a function with nothing to prove, and silence is no proof.
            text += f"\n{{ {'assert true; ' * first.kind.is_function}{call} {then} }}"
        elif role.endswith("Alone"):
            text += "\n{}"
        elif is_in_trait(new.declaration):  # or else every class would have to define it
            text += f"\n{{ {call_of(own, name)} }}" if first.kind.is_function else "\n{}"
        return renamed(text, renames) if subject is old else text

    probes: dict[str, str] = {}
    for kind in ("", "Bare") if sight is _Sight.NOTHING and question.has_preconditions else ("",):
        probes[f"Old{kind}"] = copy(old, f"Old{kind}")
        probes[f"New{kind}"] = copy(new, f"New{kind}")
        probes[f"Keeps{kind}"] = copy(old, f"Keeps{kind}", f"New{kind}")
        if "Adds" in question.directions:
            probes[f"Adds{kind}"] = copy(new, f"Adds{kind}", f"Old{kind}")
    if first.kind is DeclarationKind.CONSTRUCTOR:
        probes["Absurd"] = copy(new, "Absurd", "New", "assert false;")
    # The copy of an old definition is never hidden, so a closed fact about it needs no help.
    is_closed = sight is _Sight.NOTHING and difference.copied and not question.has_preconditions
    if sight is _Sight.PREDICATES or is_closed:
        sides = zip(question.directions, (old, new), strict=False)
        probes |= {f"{role}Alone": copy(side, f"{role}Alone") for role, side in sides}
    return probes
