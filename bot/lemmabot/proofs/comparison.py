"""Ask Dafny whether one contract follows from another.

A probe has the one contract, and its body is a call of a bodiless copy with the other. That covers
preconditions, postconditions, frames and types at once. Edited definitions come in both versions.

A lemma that was true still is, so Dafny could often prove it with no call at all. For lemmas the
functions are therefore hidden, and the old statement has to follow from the new one alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from lemmabot.dafny.declarations import Declaration, DeclarationKind
from lemmabot.dafny.lexer import scan
from lemmabot.dafny.program import Program
from lemmabot.dafny.scratch import (
    Edit,
    add_after,
    edited,
    hide_function,
    sibling_name,
    spell_parameters,
    type_arguments,
)
from lemmabot.dafny.source import Span
from lemmabot.dafny.verifier import Verifier
from lemmabot.proofs.canonical import Subject
from lemmabot.proofs.differences import Difference, is_predicate
from lemmabot.proofs.probing import PREFIX, proved_probes

_OLD = "_lemmabot_old"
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

    def name(self, role: str) -> str:
        return f"{PREFIX}{role}{self.number}"

    def probe(self, role: str) -> str:
        return sibling_name(self.difference.new.declaration, self.name(role))


async def compare(
    verifier: Verifier, program: Program, differences: Sequence[Difference]
) -> dict[Difference, Relation]:
    questions = [_Question(d, at) for at, d in enumerate(differences) if _can_be_asked(d)]
    lemmas = [question for question in questions if question.difference.is_lemma]
    others = [question for question in questions if not question.difference.is_lemma]

    async def ask(asked: Sequence[_Question], sight: _Sight) -> set[str]:
        return await proved_probes(verifier, asked, partial(_build, program, sight))

    relations: dict[Difference, Relation] = {}
    proved = await ask(others, _Sight.EVERYTHING)
    for question in others:
        # A constructor is probed as a method, where `fresh(this)` would prove anything.
        if question.probe("Absurd") not in proved:
            relations[question.difference] = Relation(*_directions(question, proved))
    lemmas = await _about_the_same_functions(verifier, program, lemmas)
    blind = await ask(lemmas, _Sight.NOTHING)
    open_ = [q for q in lemmas if not all(_directions(q, blind)) and _has_predicates(q.difference)]
    sighted = await ask(open_, _Sight.PREDICATES)
    for question in lemmas:
        keeps, adds = _directions(question, blind)
        keeps |= question.probe("Keeps") in sighted and question.probe("OldAlone") not in sighted
        adds |= question.probe("Adds") in sighted and question.probe("NewAlone") not in sighted
        relations[question.difference] = Relation(keeps, adds)
    return relations


def _directions(question: _Question, proved: set[str]) -> tuple[bool, bool]:
    return question.probe("Keeps") in proved, question.probe("Adds") in proved


def _can_be_asked(difference: Difference) -> bool:
    old, new = difference.old.lineage[0], difference.new.lineage[0]
    marks = [subject.form.signature[:-3] for subject in (difference.old, difference.new)]
    return (
        marks[0] == marks[1]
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
    functions = (d for d in difference.copied if d.kind.is_function and not is_predicate(d))
    return list(functions) if difference.is_lemma else []


async def _about_the_same_functions(
    verifier: Verifier, program: Program, lemmas: Sequence[_Question]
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
            if (successor := question.difference.successor(old)) and successor.file == program.path
        ]
        asked = [sibling_name(old, name) for q in batch for old, name in names(q).items()]
        return edited(program, [*_copies(batch, renames), *probes]), asked

    proved = await proved_probes(verifier, [q for q in lemmas if names(q)], build)
    return [q for q in lemmas if all(sibling_name(d, n) in proved for d, n in names(q).items())]


def _same_values(function: Declaration, name: str, renames: Mapping[str, str]) -> str:
    arguments = f"{type_arguments(function)}({', '.join(p.name for p in function.parameters)})"
    parameters = spell_parameters(function.parameters, ghosts=False)
    header = f"lemma {name}{function.type_parameters}({parameters})"
    clauses = (c.text for c in function.clauses if c.keyword in ("requires", "decreases"))
    before = _rename("\n".join([header, *clauses, f"ensures {function.name}{arguments}"]), renames)
    static = "static " if "static" in function.modifiers else ""
    return f"{static}{before} == {function.name}{arguments}\n{{}}"


def _build(
    program: Program, sight: _Sight, batch: Sequence[_Question]
) -> tuple[Program, list[str]]:
    renames = _renames(batch, with_subject_matter=False)
    edits = [*_copies(batch, renames), *_hiding(program, batch, sight, renames)]
    asked: list[str] = []
    for question in batch:
        probes = _probes(question, sight, renames)
        edits += (add_after(question.difference.new.declaration, text) for text in probes.values())
        asked += (question.probe(role) for role in probes if role not in ("Old", "New"))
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
                # Its `by method` is left out: a contract never sees that.
                whole = Span(old.span.start, old.body.end) if old.body else old.span
                text = _rename(old.source.slice(whole), renames)
                copies[old.qualified_name] = add_after(place, text)
    return list(copies.values())


def _hiding(
    program: Program, batch: Sequence[_Question], sight: _Sight, renames: Mapping[str, str]
) -> Iterator[Edit]:
    known = {d.qualified_name for question in batch for d in question.difference.old.beneath}
    for function in program.declarations if sight is not _Sight.EVERYTHING else ():
        is_shared = function.qualified_name in known and function.name not in renames
        is_visible = sight is _Sight.PREDICATES and is_predicate(function)
        if function.kind.is_function and is_shared and not is_visible:
            # An opaque body is hidden already, and a `reveal` of it must still resolve.
            is_opaque = "opaque" in function.modifiers or function.attribute("opaque")
            clauses = (Edit(function.file, clause.span) for clause in function.ensures)
            yield from clauses if is_opaque else hide_function(function)


def _probes(question: _Question, sight: _Sight, renames: Mapping[str, str]) -> dict[str, str]:
    difference = question.difference

    def copy(subject: Subject, role: str, callee: str | None = None, then: str = "") -> str:
        text = _header(subject, question.name(role))
        if callee is not None:
            text += f"\n{{ {_call(subject, question.name(callee)) if callee else ''} {then} }}"
        return _rename(text, renames) if subject is difference.old else text

    old, new = difference.old, difference.new
    probes = {
        "Old": copy(old, "Old"),
        "New": copy(new, "New"),
        "Keeps": copy(old, "Keeps", "New"),
        "Adds": copy(new, "Adds", "Old"),
    }
    owner = new.declaration.parent
    if owner and owner.kind is DeclarationKind.TRAIT:  # every class would have to define these
        unfinished = " ".join(difference.dialect.unfinished_body(new.declaration))
        bodiless = ("Old", "New") if not new.declaration.kind.is_function else ()
        probes |= {role: f"{probes[role]}\n{{ {unfinished} }}" for role in bodiless}
    if new.declaration.kind is DeclarationKind.CONSTRUCTOR:
        probes["Absurd"] = copy(new, "Absurd", "New", "assert false;")
    if sight is _Sight.PREDICATES:
        probes |= {"OldAlone": copy(old, "OldAlone", ""), "NewAlone": copy(new, "NewAlone", "")}
    return probes


def _header(subject: Subject, name: str) -> str:
    first = subject.lineage[0]
    modifiers = [word for word in ("static", "ghost", "twostate") if word in first.modifiers]
    signature = f"{name}{first.type_parameters}({spell_parameters(first.parameters)})"
    clauses = [clause.text for own in subject.lineage for clause in own.clauses]
    if first.kind.is_function:
        (result,) = first.results
        keyword = "function method" if "method" in first.modifiers else "function"
        typed = f"({result.name}: {result.type})" if result.name else result.type
        lines = [
            f"{keyword} {signature}: {typed}",
            *(_rename(c, {first.name: name}) for c in clauses),
        ]
    elif first.kind is DeclarationKind.CONSTRUCTOR:
        lines = [f"method {signature}", "modifies this", *clauses]
    else:
        keyword = "lemma {:induction false}" if first.kind is DeclarationKind.LEMMA else "method"
        results = f" returns ({spell_parameters(first.results)})" if first.results else ""
        lines = [f"{keyword} {signature}{results}", *clauses]
    return " ".join([*modifiers, "\n".join(lines)])


def _call(subject: Subject, callee: str) -> str:
    first = subject.lineage[0]
    call = f"{callee}{type_arguments(first)}({', '.join(p.name for p in first.parameters)})"
    if first.kind.is_function:
        return call
    results = ", ".join(result.name for result in first.results)
    return f"{results} := {call};" if results else f"{call};"


def _rename(text: str, renames: Mapping[str, str]) -> str:
    pieces, position = [], 0
    for token in scan(text)[0]:
        if token.text in renames:
            pieces += [text[position : token.start], renames[token.text]]
            position = token.end
    return "".join(pieces) + text[position:]
