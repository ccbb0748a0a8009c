"""Ask Dafny whether one contract follows from another.

A probe has the one contract, and its body is a call of a bodiless copy with the other. That covers
preconditions, postconditions, frames and types at once. Edited definitions come in both versions.

A lemma that was true still is, so Dafny could often prove it with no call at all. For lemmas the
functions are therefore hidden, and the old statement has to follow from the new one: either even
without the preconditions, or else where Dafny cannot prove it unaided.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from lemmabot.analysis.fingerprints import ComparableContract
from lemmabot.analysis.probes.runner import PREFIX, Prober
from lemmabot.analysis.probes.text import (
    call_of,
    contract_copy,
    is_in_trait,
    kept_opaque,
    renamed,
    transparent_text,
    without_proofs,
)
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import (
    Edit,
    add_after,
    edited,
    hide_function,
    sibling_name,
    spell_parameters,
    type_arguments,
)
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.proofs.changed_definitions import Difference, is_predicate

_OLD = "_lemmabot_old"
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


@dataclass(frozen=True, eq=False)
class _Question:
    difference: Difference
    number: int

    @property
    def has_preconditions(self) -> bool:
        return bool(self.difference.old.form.requires or self.difference.new.form.requires)

    def name(self, role: str) -> str:
        return f"{PREFIX}{role}{self.number}"

    def probe(self, role: str) -> str:
        return sibling_name(self.difference.new.declaration, self.name(role))


async def compare(
    prober: Prober, program: Program, differences: Sequence[Difference]
) -> dict[Difference, Relation]:
    """Leaves out those that cannot be put to Dafny."""
    askable = await asyncio.to_thread(lambda: list(filter(_can_be_asked, differences)))
    questions = [_Question(difference, at) for at, difference in enumerate(askable)]
    lemmas, others = await asyncio.gather(
        _compare_lemmas(prober, program, [q for q in questions if q.difference.is_lemma]),
        _compare_others(prober, program, [q for q in questions if not q.difference.is_lemma]),
    )
    return dict.fromkeys(askable, Relation()) | lemmas | others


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
    questions = await _about_the_same_functions(prober, program, questions)
    blind = await prober.proved(questions, partial(_build, program, _Sight.NOTHING))

    def follows_blindly(question: _Question, role: str) -> bool:
        roles = (role, f"{role}Bare") if question.has_preconditions else (role,)
        return all(question.probe(each) in blind for each in roles)

    def is_open(question: _Question, role: str) -> bool:
        has_hope = question.probe(role) in blind or _has_predicates(question.difference)
        return has_hope and not follows_blindly(question, role)

    again = [q for q in questions if any(is_open(q, role) for role in _DIRECTIONS)]
    sighted = await prober.proved(again, partial(_build, program, _Sight.PREDICATES))

    def follows(question: _Question, role: str) -> bool:
        needed_the_other = question.probe(f"{role}Alone") not in sighted
        return follows_blindly(question, role) or (
            question.probe(role) in sighted and needed_the_other
        )

    return {q.difference: Relation(*(follows(q, role) for role in _DIRECTIONS)) for q in questions}


def _can_be_asked(difference: Difference) -> bool:
    old, new = difference.old.lineage[0], difference.new.lineage[0]
    marks = [subject.form.signature[:-3] for subject in (difference.old, difference.new)]
    return (
        marks[0] == marks[1]
        and not difference.has_rebound_alias
        and (len(old.parameters), len(old.results)) == (len(new.parameters), len(new.results))
        and old.modifiers <= _ORDINARY
        and old.kind is not DeclarationKind.ITERATOR
        and all(_can_be_copied(d, difference) for d in difference.copied)
    )


def _can_be_copied(old: Declaration, difference: Difference) -> bool:
    """A copy of a class or a datatype would be another type altogether."""
    is_value = old.kind.is_function or old.kind in (DeclarationKind.CONST, DeclarationKind.TYPE)
    return is_value and _place_for(old, difference) is not None


def _place_for(old: Declaration, difference: Difference) -> Declaration | None:
    """A declaration of the head in the same scope, after which the copy can stand."""
    scope = old.qualified_name.removesuffix(old.name)
    program = difference.new.program
    neighbours = (d for d in program.declarations if d.qualified_name == scope + d.name)
    return difference.successor(old) or next(neighbours, None)


def _has_predicates(difference: Difference) -> bool:
    return any(map(is_predicate, (*difference.old.beneath, *difference.new.beneath)))


def _subject_matter(difference: Difference) -> list[Declaration]:
    """Functions that a lemma is about, whose values the change may have altered."""
    return [
        d
        for d in (difference.copied if difference.is_lemma else ())
        if d.kind.is_function and not is_predicate(d)
        if d.parameters or (d.parent and d.parent.kind.is_type)  # else it is a constant
    ]


async def _about_the_same_functions(
    prober: Prober, program: Program, lemmas: Sequence[_Question]
) -> list[_Question]:
    """The lemmas whose edited functions Dafny proves to compute what they did."""

    def names(question: _Question) -> dict[Declaration, str]:
        functions = _subject_matter(question.difference)
        return {d: f"{question.name('Same')}x{at}" for at, d in enumerate(functions)}

    def build(batch: Sequence[_Question]) -> tuple[Program, list[str]]:
        renames = _renames(batch, with_subject_matter=True)
        probes = [
            add_after(successor, _same_values(old, name, renames))
            for question in batch
            for old, name in names(question).items()
            if (successor := question.difference.successor(old))
        ]
        asked = [sibling_name(old, name) for q in batch for old, name in names(q).items()]
        return edited(program, [*without_proofs(program), *_copies(batch, renames), *probes]), asked

    proved = await prober.proved([q for q in lemmas if names(q)], build)
    return [q for q in lemmas if all(sibling_name(d, n) in proved for d, n in names(q).items())]


def _same_values(function: Declaration, name: str, renames: Mapping[str, str]) -> str:
    arguments = f"{type_arguments(function)}({', '.join(p.name for p in function.parameters)})"
    parameters = spell_parameters(function.parameters, ghosts=False)
    header = f"lemma {name}{function.type_parameters}({parameters})"
    clauses = (c.text for c in function.clauses if c.keyword in ("requires", "decreases"))
    before = renamed("\n".join([header, *clauses, f"ensures {function.name}{arguments}"]), renames)
    static = "static " if "static" in function.modifiers else ""
    return f"{static}{before} == {function.name}{arguments}\n{{}}"


def _build(
    program: Program, sight: _Sight, batch: Sequence[_Question]
) -> tuple[Program, list[str]]:
    renames = _renames(batch, with_subject_matter=False)
    edits = [*without_proofs(program), *_hiding(program, batch, sight, renames)]
    edits += _copies(batch, renames)
    asked: list[str] = []
    for question in batch:
        probes = _probes(question, sight, renames)
        edits += (add_after(question.difference.new.declaration, text) for text in probes.values())
        asked += (question.probe(role) for role in probes if not role.startswith(("Old", "New")))
    return edited(program, edits), asked


def _renames(batch: Sequence[_Question], *, with_subject_matter: bool) -> dict[str, str]:
    return {
        old.name: old.name + _OLD
        for question in batch
        for old in question.difference.copied
        if with_subject_matter or old not in _subject_matter(question.difference)
    }


def _copies(batch: Sequence[_Question], renames: Mapping[str, str]) -> list[Edit]:
    copies: dict[str, Edit] = {}
    for question in batch:
        for old in question.difference.copied:
            if old.name in renames and (place := _place_for(old, question.difference)):
                text = renamed(transparent_text(question.difference.old.program, old), renames)
                copies[old.qualified_name] = add_after(place, text)
    return list(copies.values())


def _hiding(
    program: Program, batch: Sequence[_Question], sight: _Sight, renames: Mapping[str, str]
) -> Iterator[Edit]:
    if sight is _Sight.EVERYTHING:
        return
    known = {d.qualified_name for question in batch for d in question.difference.old.beneath}
    opaque = kept_opaque(program)
    for function in program.declarations:
        is_shared = function.qualified_name in known and function.name not in renames
        is_visible = sight is _Sight.PREDICATES and is_predicate(function)
        if not function.kind.is_function or not is_shared or is_visible:
            continue
        if function in opaque:  # hidden already, and a `reveal` of it must still resolve
            yield from (Edit(function.file, clause.span) for clause in function.ensures)
            continue
        yield from hide_function(function)
        if function.body and is_in_trait(function):
            yield add_after(function, f"{{ {call_of(function, function.name)} }}")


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
            text += f"\n{{ {call_of(own, question.name(callee))} {then} }}"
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
        probes[f"Adds{kind}"] = copy(new, f"Adds{kind}", f"Old{kind}")
    if first.kind is DeclarationKind.CONSTRUCTOR:
        probes["Absurd"] = copy(new, "Absurd", "New", "assert false;")
    if sight is _Sight.PREDICATES:
        probes |= {"KeepsAlone": copy(old, "KeepsAlone"), "AddsAlone": copy(new, "AddsAlone")}
    return probes
