"""Edits: the contract changes single keys of a map or fields of a record, and the rest stays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lemmabot.dafny.syntax.nodes import (
    FALSE,
    TRUE,
    Binary,
    Conditional,
    Display,
    Expression,
    Index,
    IndexUpdate,
    Member,
)
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.simplify import instantiate, simplify
from lemmabot.tactics.methods.assign import is_existing_record, parts_for
from lemmabot.tactics.methods.cases import by_guards
from lemmabot.tactics.plans.plan import Plan
from lemmabot.tactics.plans.problem import Problem, Unknown

_FEW_CONDITIONS = 2
"""Up to this many, nested `if` statements read well."""


def by_leaving_alone(problem: Problem) -> Iterator[Plan]:
    untouched = {
        unknown.name: unknown.before
        for unknown in problem.unknowns
        if unknown.before and not problem.facts_about(unknown)
    }
    if untouched:
        for plan in problem.setting(untouched, "", Confidence.IMPLIED):
            yield replace(plan, tactics=plan.tactics[1:])


def by_entries(problem: Problem) -> Iterator[Plan]:
    for unknown in problem.unknowns:
        if not unknown.before or problem.kind(unknown) != "map":
            continue
        gone, written = _keys_gone(problem, unknown, unknown.before), _keys_read(problem, unknown)
        if gone or written:
            for plan in _edited_map(problem, unknown, unknown.before, gone, written):
                yield Plan(confidence=Confidence.SHAPED, tactics=("map entries",)).then(plan)
            return
        if any(fact.guards and not fact.variables for fact in problem.facts_about(unknown)):
            yield from by_guards(problem)
            return


def _as_collections(unknown: Unknown) -> tuple[Expression, Expression]:
    return unknown.term, Member(unknown.term, "Keys")


def _keys_gone(problem: Problem, unknown: Unknown, before: Expression) -> list[Expression]:
    absent: list[Expression] = []
    for claim in problem.claims_about(unknown):
        match solution(claim, Member(unknown.term, "Keys")) or claim:
            case Binary("!in", key, whole) if whole in _as_collections(unknown):
                absent.append(key)
            case Binary("-", Member(whole, "Keys"), Display("set", keys)) if whole == before:
                absent += keys
    there = (key for key in absent if problem.context.allows(Binary("in", key, before)))
    return terms.unique(key for key in there if not problem.is_open(key))


def _keys_read(problem: Problem, unknown: Unknown) -> list[Expression]:
    parts = (
        part for claim in problem.claims_about(unknown) for part in terms.subexpressions(claim)
    )
    keys = (p.indices[0] for p in parts if isinstance(p, Index) and p.collection == unknown.term)
    return terms.unique(filter(problem.is_closed, keys))


def _edited_map(
    problem: Problem,
    unknown: Unknown,
    before: Expression,
    gone: Sequence[Expression],
    written: Sequence[Expression],
) -> Iterator[Plan]:
    value_type = problem.context.argument(unknown.type, -1)
    entries = parts_for(problem, [("entry", value_type)] * len(written))
    shape = Binary("-", before, Display("set", tuple(gone))) if gone else before
    settled: dict[Expression, Expression] = {}
    for position, key in enumerate(written):
        if _is_known_key(problem, key, before):
            entries[position] = replace(entries[position], before=terms.at(before, key))
        settled[terms.at(unknown.term, key)] = entries[position].term
        shape = IndexUpdate(shape, key, entries[position].term)
    for whole in _as_collections(unknown):
        for key in (*gone, *written):
            settled[Binary("in", key, whole)] = FALSE if key in gone else TRUE
            settled[Binary("!in", key, whole)] = TRUE if key in gone else FALSE
    formulas = _about_entries(problem, unknown, written, settled)
    return replace(problem, formulas=tuple(formulas)).built_from(unknown, entries, shape)


def _is_known_key(problem: Problem, key: Expression, whole: Expression) -> bool:
    """Return whether a key is known to be in the map, or in one with the same keys."""
    known, keys = problem.context.known, Member(whole, "Keys")
    alike = [other for fact in known if (other := solution(fact, keys))]
    holders = [whole, keys, *alike, *(m.receiver for m in alike if isinstance(m, Member))]
    return any(problem.context.entails(Binary("in", key, holder)) for holder in holders)


def _about_entries(
    problem: Problem,
    unknown: Unknown,
    written: Sequence[Expression],
    settled: Mapping[Expression, Expression],
) -> Iterator[Expression]:
    """Yield what the facts say of the written entries. Dafny checks the others."""
    others, about_the_map = problem.without([unknown.name]), problem.facts_about(unknown)
    for fact in problem.facts:
        instances = [fact.formula]
        if len(fact.variables) == 1 and fact in about_the_map:
            body = terms.implies(terms.conjoin(fact.guards), fact.claim)
            instances += (instantiate(body, {fact.variables[0]: key}) for key in written)
        for instance in (simplify(terms.replace_terms(each, settled)) for each in instances):
            if others.is_open(instance) or not terms.mentions(instance, [unknown.name]):
                yield instance


def by_fields(problem: Problem) -> Iterator[Plan]:
    for unknown in problem.unknowns:
        original = unknown.before or _record_that_it_follows(problem, unknown)
        if not (original and is_existing_record(problem, replace(unknown, before=original))):
            continue
        (constructor,) = problem.context.constructors(unknown.type)
        parts = [
            replace(part, before=Member(original, name))
            for part, (name, _) in zip(
                parts_for(problem, constructor.fields), constructor.fields, strict=True
            )
        ]
        whole = constructor.applied(part.term for part in parts)
        for rank, changed in enumerate(
            _likely_changes(problem.in_parts(unknown, parts, whole), parts)
        ):
            kept = {p.name: p.before for p in parts if p not in changed and p.before}
            for plan in problem.built_from(unknown, changed, instantiate(whole, kept)):
                yield Plan(confidence=Confidence.SHAPED, tactics=("fields",), rank=rank).then(plan)
        return


def _record_that_it_follows(problem: Problem, unknown: Unknown) -> Expression | None:
    """Return the `old` of `result.field == old.field`, unless the contract gives every field."""
    context, claims = problem.context, [f.claim for f in problem.facts_about(unknown)]
    fields = [name for each in context.constructors(unknown.type) for name, _ in each.fields]
    values = [(name, solution(c, Member(unknown.term, name))) for name in fields for c in claims]
    if {name for name, value in values if value} == set(fields):
        return None
    for name, value in values:
        if isinstance(value, Member) and value.name == name and not problem.is_open(value):
            return value.receiver if context.has_type(value.receiver, unknown.type) else None
    return None


def by_optional_changes(problem: Problem) -> Iterator[Plan]:
    """Give fields that each change under a condition of their own an `if` each, and no branches."""
    cases = {
        unknown: [(terms.conjoin(f.guards), solution(f.claim, unknown.term)) for f in facts]
        for unknown in problem.unknowns
        if unknown.before
        if (facts := [f for f in problem.facts_about(unknown) if f.guards and not f.variables])
    }
    values = {}
    for unknown, pairs in cases.items():
        value = unknown.before
        for guard, new in reversed(pairs):
            if value and new and not problem.is_open(terms.conjoin([guard, new])):
                value = terms.conditional(guard, new, value)
        if isinstance(value, Conditional):
            values[unknown.name] = value
    subjects = {free_variables(value.condition) for value in values.values()}
    if len(subjects) > _FEW_CONDITIONS:
        yield from problem.setting(values, "fields")


def _likely_changes(inner: Problem, parts: Sequence[Unknown]) -> list[tuple[Unknown, ...]]:
    """Return the fields that an equation sets; then also those that have to change with them."""
    given, entailed = [], []
    for part in parts:
        equations = [fact for fact in inner.facts if solution(fact.claim, part.term)]
        is_given = any(not any(map(inner.is_open, fact.guards)) for fact in equations)
        given += [part] if is_given else []
        may_stay = part.before and inner.context.allows(inner.demands({part.name: part.before}))
        entailed += [part] if equations or not may_stay else []
    return terms.unique(tuple(changed) for changed in (given, entailed) if changed)
