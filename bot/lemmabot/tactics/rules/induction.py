"""Induction: how to split a lemma into cases, and on which smaller arguments to use it.

The first choice is to recurse as the functions in its statement do. The others go by type: a
datatype's constructors, either end of a sequence, a member of a set or map, the number before.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import islice, tee

from lemmabot.analysis.resolver import Local
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Cardinality, Expression, Name
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.tactics.candidate import INDENT, Line
from lemmabot.tactics.hints.case import Case, Hole, Hypothesis, Outline
from lemmabot.tactics.hints.hint import Hint, Place, fact, written
from lemmabot.tactics.hints.matching import preconditions
from lemmabot.tactics.hints.pool import GOAL
from lemmabot.tactics.hints.reader import Values
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import minus, plus
from lemmabot.tactics.logic.ranges import bounds
from lemmabot.tactics.rules.choices import choices
from lemmabot.tactics.rules.collections import counted
from lemmabot.tactics.rules.depths import one_level_down
from lemmabot.tactics.rules.recursion import following, indices_into
from lemmabot.tactics.rules.sequences import End, ends_in, is_occupied
from lemmabot.tactics.rules.splitting import by_constructors


def bridges(case: Case) -> list[Hint]:
    """Tie the terms of the hypotheses to those of the goal."""
    return [bridge for each in case.hypotheses for bridge in each.bridges]


def hypotheses(case: Case) -> Iterator[Hint]:
    """Use the target on the smaller arguments that the case was given."""
    for each in case.hypotheses:
        applied = case.applied(each)
        if not all(promise in case.known for promise in case.words.clauses(applied, "ensures")):
            yield Hint("", case.words.call(applied), each.place, preconditions(case.words, applied))


def induction(case: Case, rank: int) -> Outline:
    """Return one way to use induction here, the likeliest at rank 0; nothing if there is none."""
    return next(islice(copy(case.once(_remembered)), rank, None), [])


def _remembered(case: Case) -> Iterator[Outline]:
    """Return an iterator whose copies share what it has made, since a `match` is slow to make."""
    return tee(_inductions(case), 1)[0]


def _inductions(case: Case) -> Iterator[Outline]:
    words = case.words
    if words.target.kind is not DeclarationKind.LEMMA or words.target.results:
        return
    subjects = [Name(name) for name in words.itself.values if name != "this"]
    subjects.sort(key=lambda each: -_interest(case, each))
    by_type = (outline for each in subjects for outline in _by_type(case, each) if outline)
    if steps := _on_parts(case):
        is_taken_apart = subjects and any(subjects[0].name in each.values for each in steps)
        if is_taken_apart and words.constructors(words.type_of(subjects[0]))[1:]:
            yield from islice(by_type, subjects[0].name not in case.values)
        yield [Hole(replace(case, hypotheses=steps))]
    elif not any(_is_counted(case, each) or _chosen(case, each, Name("x")) for each in subjects):
        yield []  # nothing suggests induction, so it is no first choice
    yield from by_type


def _is_counted(case: Case, parameter: Name) -> bool:
    """Return whether the goal itself speaks of the size of a set that is made from it."""
    stated = (s for s in counted(case) if case.pool.found[Cardinality(s)].weight == GOAL)
    return any(terms.contains(each, parameter) for each in stated)


def _chosen(case: Case, parameter: Name, member: Name) -> list[Expression]:
    """Return what a call in the goal equals if it chooses that member of a parameter."""
    calls = (case.words.recursion(found.term) for found in case.ground_terms if not found.inside)
    found = (pair for each in calls if each for pair in choices(case.words, each, member))
    return [equation for whole, equation in found if whole == parameter][:1]


def _interest(case: Case, parameter: Name) -> int:
    """Count the calls that would have to take a parameter apart to be unfolded."""
    words = case.words
    changed = sum(parameter.name in each.values for each in case.once(following))
    if words.kind_of(parameter) == "int":
        return 3 * changed + 2 * any(map(free_variables, _floors(case, parameter)))
    calls = (f.term for f in case.terms if not f.inside and words.recursion(f.term))
    is_passed = any(terms.contains(call, parameter) for call in calls)
    is_matched = is_passed and bool(words.constructors(words.type_of(parameter)))
    return 3 * max(changed, is_matched, _is_counted(case, parameter)) + 1


def _by_type(case: Case, subject: Name) -> Iterator[Outline]:
    match case.words.kind_of(subject):
        case "seq":
            for end in ends_in(case) or (End.BACK, End.FRONT):
                yield _on_a_sequence(case, subject, end)
        case "set" | "map":
            yield _on_a_member(case, subject)
        case "int":
            yield from _on_a_number(case, subject)
        case _:
            yield [
                replace(part, case=replace(part.case, hypotheses=_on_parts(part.case)))
                if isinstance(part, Hole)
                else part
                for part in by_constructors(case, subject)
            ]


def _on_parts(case: Case) -> tuple[Hypothesis, ...]:
    """Recurse as the functions do; and after a `match`, on each other part of the same type."""
    words, found = case.words, [*case.once(following), *one_level_down(case)]
    for name, shape in case.values.items():
        for part in getattr(shape, "arguments", ()) if name in words.itself.values else ():
            is_covered = any(each.values.get(name) == part for each in found)
            if not is_covered and words.type_of(part).symbol == words.type_of(Name(name)).symbol:
                found.append(Hypothesis({name: part}))
    return tuple(found)


def _on_a_sequence(case: Case, subject: Name, end: End) -> Outline:
    """Take an element off one end. Positions move with it, though the first of two may stay."""
    shorter = {subject.name: end.rest(subject)}
    others = case.words.own_parameters("seq")
    alike = (e for e in others if case.is_evident(terms.equal(*map(Cardinality, (e, subject)))))
    shorter |= {each.name: end.rest(each) for each in alike}
    moved = list(indices_into(case, subject).items()) if end is End.FRONT else []
    variants = [{**shorter, **dict(moved[skipped:])} for skipped in range(1 + (len(moved) == 2))]
    taken = end.taken(subject)
    steps = [
        Hypothesis(each, measure=_measure(case, each, subject), taken=taken) for each in variants
    ]
    return _step_or_base(case, is_occupied(subject), [], replace(case, hypotheses=tuple(steps)))


def _on_a_member(case: Case, subject: Name) -> Outline:
    words, kind = case.words, case.words.type_of(subject)
    member = Name(words.fresh("x", "y", "member"))
    alike = (p for p in words.own_parameters(words.kind_of(subject)) if words.fits(p, kind))
    smaller = {each.name: Binary("-", each, terms.singleton("set", member)) for each in alike}
    step = case.declaring({member.name: Local(0, words.types.element(kind))})
    hypothesis = Hypothesis(smaller, measure=_measure(case, smaller, subject), taken=(member,))
    is_set, rest = words.kind_of(subject) == "set", smaller[subject.name]
    other, variable = step.new_variable(*(("y", "z") if is_set else ("k", "key")))
    if not is_set:
        kept = Place().binding([variable], Binary("in", other, rest))
        same = fact(terms.equal(terms.at(rest, other), terms.at(subject, other)), kept)
        hypothesis = replace(hypothesis, bridges=(same,))
    elif case.pool.is_quantified:
        stays = Binary("||", terms.equal(other, member), Binary("in", other, rest))
        members = Place().binding([variable], Binary("in", other, subject))
        hypothesis = replace(hypothesis, bridges=(fact(stays, members),))
    picked = [Binary("in", member, subject), *_chosen(case, subject, member)]
    others = _exchanged(step, subject, member, hypothesis.measure) if picked[1:] else ()
    step = replace(step, hypotheses=(hypothesis, *others)).assuming(*picked)
    pick = Line(f"{INDENT}var {member.name} :| {written(terms.conjoin(picked))};")
    occupied = Binary("!=", subject, terms.EMPTY_SET if is_set else nodes.MapDisplay("map"))
    return _step_or_base(case, occupied, [pick], step)


def _exchanged(case: Case, whole: Name, member: Name, measure: str) -> Iterator[Hypothesis]:
    """Take out a parameter that is a member, and put the chosen member in its place."""

    def without(before: Expression, taken: Expression) -> Expression:
        return Binary("-", before, terms.singleton("set", taken))

    for name in (n for n in case.words.itself.values if Binary("in", Name(n), whole) in case.known):
        own = Name(name)
        differ = Place().assuming(Binary("!=", member, own))
        rest, other = without(whole, own), without(whole, member)
        same = fact(terms.equal(without(other, own), without(rest, member)), differ)
        yield Hypothesis({whole.name: rest, name: member}, differ, measure, (same,))


def _on_a_number(case: Case, number: Name) -> Iterator[Outline]:
    """Yield the induction on the number before, and then that on every smaller one."""
    if not (floors := _floors(case, number)):
        return
    floor, before = max(floors, key=lambda each: bool(free_variables(each))), plus(number, -1)
    smaller: dict[str, Expression] = {number.name: before}
    # The members of a set below a bound lose the greatest one with it.
    for each in case.words.own_parameters("set"):
        if case.words.fits(last := terms.singleton("set", before), case.words.type_of(each)):
            smaller[each.name] = Binary("-", each, last)
    measure = minus(number, floor) if free_variables(floor) else number
    hypothesis = Hypothesis(smaller, measure=_measure(case, smaller, measure), taken=(before,))
    step = replace(case, hypotheses=(hypothesis,))
    yield _step_or_base(case, Binary(">", number, floor), [], step)
    other, variable = case.new_variable("j", "k", "smaller")
    below = Place().binding([variable], terms.within(floor, other, number))
    every = Hypothesis({number.name: other}, below, hypothesis.measure)
    yield [Hole(replace(case, hypotheses=(every,)))]


def _floors(case: Case, number: Name) -> list[Expression]:
    return bounds(number.name, case.bounds, upper=False)


def _measure(case: Case, changes: Values, measure: Expression) -> str:
    """Write the measure, unless it is Dafny's own: the parameters in order."""
    first = next(name for name in case.words.itself.values if name in changes)
    return "" if measure == Name(first) else written(measure)


def _step_or_base(case: Case, test: Expression, picks: list[Line], step: Case) -> Outline:
    if case.is_evident(test):
        return [*(Line(line.text.lstrip()) for line in picks), Hole(step)]
    return [
        Line(f"if {written(test)} {{", opens_block=True),
        *picks,
        Hole(step.assuming(test), 1),
        Line("} else {"),
        Hole(case.assuming(terms.negate(test)), 1),
        Line("}"),
    ]
