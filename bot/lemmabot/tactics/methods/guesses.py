"""Guesses, for an unknown that no fact defines: small terms of its type, for Dafny to judge."""

from collections.abc import Iterator
from itertools import permutations

from lemmabot.analysis.types import REAL, ValueType
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import FALSE, TRUE, Binary, Expression, Literal, LiteralKind
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.tactics.candidate import Confidence
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus, solution
from lemmabot.tactics.logic.ranges import bound_on
from lemmabot.tactics.logic.simplify import length_of
from lemmabot.tactics.logic.terms import ONE, ZERO, singleton, unique
from lemmabot.tactics.plans.context import Context
from lemmabot.tactics.plans.plan import Plan
from lemmabot.tactics.plans.problem import Problem, Unknown

MAX_GUESSES = 5
MAX_NESTING = 3
PLAIN_VALUES: dict[str, list[Expression]] = {
    "int": [ZERO, ONE, terms.number(-1)],
    "bool": [FALSE, TRUE],
    "real": [Literal(LiteralKind.REAL, "0.0"), Literal(LiteralKind.REAL, "1.0")],
    "char": [Literal(LiteralKind.CHAR, "' '")],
    "seq": [nodes.Display("seq")],
    "set": [nodes.Display("set")],
    "multiset": [nodes.Display("multiset")],
    "map": [nodes.MapDisplay("map")],
}


def constants(context: Context, type_: ValueType, depth: int = 0) -> list[Expression]:
    """Return the plainest values of a type."""
    kind = context.scope.kind(type_)
    if type_.name == "nat" or kind.startswith("bv"):
        return [ZERO, ONE]
    if "string" in (type_.name, type_.text):
        return [Literal(LiteralKind.STRING, '""')]
    if type_.name.endswith("?"):
        return [Literal(LiteralKind.NULL, "null")]
    if kind in PLAIN_VALUES or depth > MAX_NESTING:
        return PLAIN_VALUES.get(kind, [])
    if kind == "tuple":
        items = [
            constants(context, item, depth + 1) for item in context.scope.base(type_).arguments
        ]
        return [nodes.Display("tuple", tuple(item[0] for item in items))] if all(items) else []
    found: list[Expression] = []
    for constructor in sorted(context.constructors(type_), key=lambda each: len(each.fields))[:2]:
        fields = [constants(context, field, depth + 1) for _, field in constructor.fields]
        if all(fields):
            found.append(constructor.applied(field[0] for field in fields))
    return found


def inputs_of_type(problem: Problem, type_: ValueType) -> list[Expression]:
    context = problem.context
    arrays = (each for each in problem.context.inputs if context.kind_of(each) == "array")
    offered = [*problem.context.inputs, *map(nodes.Slice, arrays)]
    return [each for each in offered if context.has_type(each, type_)]


def by_guess(problem: Problem) -> Iterator[Plan]:
    return guessing(problem, problem.unknowns[0])


def guessing(problem: Problem, unknown: Unknown) -> Iterator[Plan]:
    options = _changes(problem, unknown) if unknown.before else _values(problem, unknown)
    viable = (
        (value, confidence)
        for value, confidence in dict(options).items()
        if problem.context.allows(problem.demands({unknown.name: value}))
    )
    for rank, (value, confidence) in zip(range(MAX_GUESSES), viable, strict=False):
        yield from problem.setting({unknown.name: value}, "guess", confidence, rank)
        is_alone = problem.settled_by(unknown) == problem.facts_about(unknown)
        if is_alone and problem.context.entails(problem.demands({unknown.name: value})):
            return


def _values(problem: Problem, unknown: Unknown) -> list[tuple[Expression, Confidence]]:
    context = problem.context
    plain = constants(context, unknown.type)
    inputs = inputs_of_type(problem, unknown.type)
    fields = [each for each in inputs if not terms.mentions(each, context.variables)]
    bounds = _bounds(problem, unknown)
    made_up = Confidence.PADDED if unknown.is_detail else Confidence.ARBITRARY
    if not problem.facts_about(unknown):
        return [(value, made_up) for value in (*plain, *inputs)[:1]]
    if unknown.is_detail:  # a synonym says what a value is for
        inputs.sort(key=lambda each: context.type_of(each) != unknown.type)
    derived = [*fields, *_derived(problem, unknown), *_rounded(problem, unknown)]
    options = [
        (value, Confidence.GUESSED if value in fields else Confidence.SHAPED) for value in derived
    ]
    for value in unique([*plain[:1], *bounds, *inputs, *plain[1:]]):
        computed = isinstance(value, Binary) and free_variables(value)
        if value not in derived:
            options.append((value, Confidence.GUESSED if computed else made_up))
    return options


def _bounds(problem: Problem, unknown: Unknown) -> list[Expression]:
    """Return the least and greatest values that the facts allow, and members that they name."""
    found = []
    for fact in problem.facts_about(unknown):
        match fact.claim:
            case Binary("<=" | ">=", left, right) if unknown.term in (left, right):
                found.append(right if left == unknown.term else left)
            case Binary("in", item, whole) if item == unknown.term:
                is_sequence = problem.context.kind_of(whole) == "seq"
                found += [terms.at(whole, ZERO)] if is_sequence else []
            case claim if problem.kind(unknown) == "int" and (
                bound := bound_on(unknown.name, claim)
            ):
                found.append(plus(bound[1], -1) if bound[0] else bound[1])
    return [value for value in found if problem.is_closed(value)]


def _derived(problem: Problem, unknown: Unknown) -> Iterator[Expression]:
    """Yield quotients, where the facts multiply; sizes of fields, where they need a new key."""
    context = problem.context
    for fact in problem.facts:
        for part in terms.subexpressions(fact.claim):
            match part:
                case Binary("*", left, right) if unknown.term in (left, right):
                    divisor = right if left == unknown.term else left
                    dividends = inputs_of_type(problem, unknown.type)
                    if not problem.is_open(divisor):
                        yield from (Binary("/", n, divisor) for n in dividends if n != divisor)
                case Binary("!in", item, whole) if item == unknown.term:
                    if problem.kind(unknown) == "int" and not terms.mentions(
                        whole, context.variables
                    ):
                        yield length_of(whole)


def _rounded(problem: Problem, unknown: Unknown) -> Iterator[Expression]:
    """Yield the floor and the ceiling of a real, where the result is whole and lies next to it."""
    facts = problem.facts_about(unknown)
    parts = [part for fact in facts for part in terms.subexpressions(fact.formula)]
    if not any(isinstance(p, nodes.Conversion) or getattr(p, "name", "") == "Floor" for p in parts):
        return
    for real in inputs_of_type(problem, REAL):
        if real in parts and problem.kind(unknown) in ("int", "real"):
            floor = nodes.Member(real, "Floor")
            ceiling = nodes.Unary("-", nodes.Member(nodes.Unary("-", real), "Floor"))
            is_real = problem.kind(unknown) == "real"
            yield from (
                nodes.Conversion("as", n, nodes.NamedType("real")) if is_real else n
                for n in (floor, ceiling)
            )
            return


def _changes(problem: Problem, unknown: Unknown) -> list[tuple[Expression, Confidence]]:
    """Leave a field as it is, or change it by one step."""
    assert unknown.before is not None
    before, context, kind = unknown.before, problem.context, problem.kind(unknown)
    if isinstance(before, nodes.Index) and context.kind_of(before.collection) != "map":
        fillers = unique([*constants(context, unknown.type)[:1], *_bounds(problem, unknown)])
        return [(value, Confidence.ARBITRARY) for value in (*fillers, before)]
    values = [nodes.Name(name) for name in context.variables if name not in problem.pending]
    values = [
        name for name in values if any(terms.mentions(f, [name.name]) for f in problem.formulas)
    ]
    members = [v for v in values if context.has_type(v, context.argument(unknown.type))]
    options = [_with_named_members(problem, unknown, before), before]
    if kind == "int":
        options += [plus(before, 1), plus(before, -1), *_bounds(problem, unknown)]
    elif kind in ("seq", "set", "multiset"):
        options += [Binary("+", before, singleton(kind, member)) for member in members]
        if kind != "seq":
            options += [Binary("-", before, singleton(kind, member)) for member in members]
    elif kind == "map":
        value_type = context.argument(unknown.type, -1)
        options += [
            nodes.IndexUpdate(before, key, value)
            for key, value in permutations(values, 2)
            if key in members and context.has_type(value, value_type)
        ]
    # Emptying a collection meets most invariants, and is not what a call about one member means.
    if not members or _is_emptied(problem, unknown):
        options += constants(context, unknown.type)[:1]
    return [(option, Confidence.SHAPED) for option in options]


def _with_named_members(problem: Problem, unknown: Unknown, before: Expression) -> Expression:
    """Return a set with the members that the facts name put in or taken out."""
    edited = before
    for claim in problem.claims_about(unknown) if problem.kind(unknown) == "set" else ():
        match claim:
            case Binary("in" | "!in" as test, member, whole) if whole == unknown.term:
                is_named = not problem.is_open(member)
                if is_named and not problem.context.entails(Binary(test, member, before)):
                    edited = Binary("+" if test == "in" else "-", edited, singleton("set", member))
    return edited


def _is_emptied(problem: Problem, unknown: Unknown) -> bool:
    size = nodes.Cardinality(unknown.term)
    return any(
        solution(fact.claim, size) == ZERO
        or (fact.variables and not fact.guards and getattr(fact.claim, "operator", "") == "!in")
        for fact in problem.facts_about(unknown)
    )
