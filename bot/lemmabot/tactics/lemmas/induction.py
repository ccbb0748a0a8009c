"""Induction: how to split a lemma into cases, and on which smaller arguments to use it.

The first choice is to follow the recursion of a function that the lemma applies to its own
parameters. The others go by type: a datatype's constructors, either end of a sequence, a member
of a set, the number before.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from lemmabot.dafny.syntax.nodes import (
    Binary,
    Call,
    Cardinality,
    Conditional,
    Expression,
    Name,
    Variable,
)
from lemmabot.dafny.syntax.printer import show
from lemmabot.tactics import recursion
from lemmabot.tactics.emit.plan import Block, Branch, Pick, Steps, hint
from lemmabot.tactics.lemmas.leaves import ProofCase
from lemmabot.tactics.lemmas.slices import End, ends_taken, is_occupied
from lemmabot.tactics.lemmas.theorem import Values
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import minus, plus
from lemmabot.tactics.logic.ranges import bounds
from lemmabot.tactics.logic.simplify import specialise
from lemmabot.tactics.logic.terms import ground_terms, negate, singleton, unique
from lemmabot.tactics.scope import Constructor, Routine
from lemmabot.tactics.unfold import assign_in, at_call

Leaf = Callable[[ProofCase], Steps]


@dataclass(frozen=True)
class Scheme:
    cases: Callable[[Leaf], Steps]
    measure: tuple[Expression, ...]


def schemes(whole: ProofCase) -> Iterator[Scheme]:
    """Likeliest first."""
    context, parameters = whole.context, whole.theorem.parameters
    calls = _recursive_calls(whole)
    for function, call in calls:
        if scheme := _following(whole, function, call):
            yield scheme
    for parameter in sorted(parameters, key=lambda each: -_interest(whole, calls, each)):
        kind = context.typing.kind(parameter.type)
        if context.typing.constructors(parameter.type):
            yield _structural(whole, parameter)
        elif kind == "seq":
            ends = [end for f, _ in calls for end in ends_taken(context.scope, f).values()]
            for end in unique(ends) or (End.BACK, End.FRONT):
                yield _on_a_sequence(whole, Name(parameter.name), end)
        elif kind == "set":
            yield _on_a_set(whole, parameter)
        elif kind == "int":
            yield from _on_a_number(whole, Name(parameter.name))


def _recursive_calls(whole: ProofCase) -> list[tuple[Routine, Call]]:
    scope = whole.context.scope
    parts = unique([*ground_terms(whole.goal), *ground_terms(terms.conjoin(whole.context.known))])
    calls = ((scope.called(part), part) for part in parts if isinstance(part, Call))
    return [
        (function, call) for function, call in calls if function and scope.is_recursive(function)
    ]


def _interest(whole: ProofCase, calls: list[tuple[Routine, Call]], parameter: Variable) -> int:
    """How many calls would have to take this parameter apart to be unfolded."""
    context = whole.context
    score = 0
    for function, call in calls:
        ends = ends_taken(context.scope, function)
        for position in recursion.changing_positions(context.scope, function)[:1]:
            argument = call.arguments[position]
            if isinstance(argument, Binary) and position in ends:
                argument = argument.left if ends[position] is End.FRONT else argument.right
                score += 2 * terms.mentions(argument, [parameter.name])
            score += terms.mentions(argument, [parameter.name])
    if context.typing.kind(parameter.type) != "int":
        return 3 * score + 1
    floors = bounds(parameter.name, context.known, upper=False)
    return 3 * score + 2 * any(map(terms.names_in, floors))


def _changes(whole: ProofCase, function: Routine, call: Call, value: Expression) -> list[Values]:
    """What the recursive calls in a value do to the parameters that the call passes."""
    names = whole.theorem.names
    found = []
    for inner in recursion.calls_of(whole.context.scope, function, value):
        pairs = zip(call.arguments, inner.arguments, strict=True)
        found.append(
            {a.name: b for a, b in pairs if isinstance(a, Name) and a.name in names and a != b}
        )
    return [changes for changes in found if changes]


def _following(whole: ProofCase, function: Routine, call: Call) -> Scheme | None:
    context, scope = whole.context, whole.context.scope
    changing = [call.arguments[n] for n in recursion.changing_positions(scope, function)]
    if not changing or any(context.typing.constructors(context.typing.of(a)) for a in changing):
        return None
    if not all(isinstance(each, Name) and each.name in whole.theorem.names for each in changing):
        return None
    # A function that takes a concatenation apart from the other side would be stuck.
    ends = {call.arguments[n]: end for n, end in ends_taken(scope, function).items()}
    for other, outer in _recursive_calls(whole):
        for position, end in ends_taken(scope, other).items():
            joined = outer.arguments[position]
            if (
                isinstance(joined, Binary)
                and (joined.right if end is End.FRONT else joined.left) in ends
            ):
                return None

    def cases(leaf: Leaf, case: ProofCase, value: Expression) -> Steps:
        if isinstance(value, Conditional):
            arms = ((value.condition, value.then), (negate(value.condition), value.otherwise))
            steps = (cases(leaf, _assuming(case, test), arm) for test, arm in arms)
            return _branch(value.condition, *steps)
        smaller = _changes(whole, function, call, value)
        for sequence, end in ends.items() if smaller else ():
            case = _shortening(case, sequence, end)
            smaller = [{**case.smaller[0], **changes} for changes in smaller]
        return leaf(replace(case, smaller=tuple(smaller)))

    tree = specialise(context.known, recursion.unfolded(scope, function, call))
    measure = [at_call(scope, function, call, part) for part in function.decreases]
    return Scheme(lambda leaf: cases(leaf, whole, tree), tuple(measure or list(ends) or changing))


def _branch(condition: Expression, then: Steps, otherwise: Steps) -> Steps:
    return then if then == otherwise else (Branch(condition, then, otherwise),)


def _assuming(case: ProofCase, condition: Expression) -> ProofCase:
    return replace(case, context=case.context.assume(condition))


def _shortening(case: ProofCase, sequence: Expression, end: End) -> ProofCase:
    """Indices into a sequence move down when its first element goes."""
    assert isinstance(sequence, Name)
    changes: dict[str, Expression] = {sequence.name: end.rest(sequence)}
    for parameter in case.theorem.parameters:
        name = Name(parameter.name)
        is_number = case.context.typing.kind(parameter.type) == "int"
        if is_number and case.context.entails(Binary("<=", name, Cardinality(sequence))):
            is_length = case.context.entails(terms.equal(name, Cardinality(sequence)))
            changes |= {name.name: plus(name, -1)} if end is End.FRONT or is_length else {}
    variants = [changes]
    indices = [name for name in changes if name != sequence.name]
    if len(indices) == 2:
        variants.append({name: value for name, value in changes.items() if name != indices[0]})
    rejoined = (sequence, end.rejoined(sequence))
    return replace(case, smaller=tuple(variants), taken=end.element(sequence), rejoined=rejoined)


def _on_a_sequence(whole: ProofCase, sequence: Name, end: End) -> Scheme:
    occupied = is_occupied(sequence)

    def cases(leaf: Leaf) -> Steps:
        step = leaf(_shortening(_assuming(whole, occupied), sequence, end))
        if whole.context.entails(occupied):
            return step
        return _branch(negate(occupied), leaf(_assuming(whole, negate(occupied))), step)

    return Scheme(cases, (sequence,))


def _on_a_set(whole: ProofCase, parameter: Variable) -> Scheme:
    context, subject = whole.context, Name(parameter.name)
    member = Name(context.fresh("x", "member"))
    pick = Pick(member.name, context.typing.argument(parameter.type), Binary("in", member, subject))
    alike = [
        p.name for p in whole.theorem.parameters if context.typing.same(p.type, parameter.type)
    ]
    smaller = {name: Binary("-", Name(name), singleton("set", member)) for name in alike}
    is_empty = terms.equal(subject, terms.EMPTY_SET)
    step = replace(whole, context=context.after([pick]), smaller=(smaller,), taken=member)
    return Scheme(lambda leaf: _branch(is_empty, leaf(whole), (pick, *leaf(step))), (subject,))


def _on_a_number(whole: ProofCase, number: Name) -> Iterator[Scheme]:
    context = whole.context
    floors = bounds(number.name, context.known, upper=False)
    if not floors:
        return
    floor = max(floors, key=lambda each: bool(terms.names_in(each)))
    smaller: dict[str, Expression] = {number.name: plus(number, -1)}
    base = Binary("<=", number, floor)
    bottom = _assuming(whole, base)
    facts: Steps = ()
    for parameter in whole.theorem.parameters:
        # The members of a set below a bound lose the greatest one with it.
        if context.typing.kind(parameter.type) == "set":
            members = Name(parameter.name)
            smaller[members.name] = Binary("-", members, singleton("set", plus(number, -1)))
            facts += (hint(terms.equal(members, terms.EMPTY_SET)),)
    step = replace(_assuming(whole, negate(base)), smaller=(smaller,), taken=plus(number, -1))
    measure = minus(number, floor) if terms.names_in(floor) else number
    yield Scheme(lambda leaf: _branch(base, facts + leaf(bottom), leaf(step)), (measure,))


def _structural(whole: ProofCase, parameter: Variable) -> Scheme:
    def cases(leaf: Leaf) -> Steps:
        constructors = whole.context.typing.constructors(parameter.type)
        arms = (_arm(whole, parameter, constructor, leaf) for constructor in constructors)
        return (Block((f"match {parameter.name}",), tuple(arms)),)

    return Scheme(cases, (Name(parameter.name),))


def _arm(whole: ProofCase, parameter: Variable, constructor: Constructor, leaf: Leaf) -> Block:
    context, scope = whole.context, whole.context.scope
    parts: list[Name] = []
    for field in constructor.fields:
        parts.append(Name(context.fresh(field.name or "part")))
        context = context.declare(parts[-1].name, field.type)
    shape = terms.call(constructor.name, *parts) if parts else Name(constructor.name)
    shapes = {parameter.name: shape}
    children = [p for p in parts if context.typing.same(context.typing.of(p), parameter.type)]
    smaller: list[Values] = []
    for function, call in _recursive_calls(whole):
        opened = assign_in(scope, call, shapes)
        if Name(parameter.name) in call.arguments and isinstance(opened, Call):
            changes = _changes(whole, function, call, recursion.unfolded(scope, function, opened))
            usable = (
                c for c in changes if all(terms.names_in(v) <= context.taken for v in c.values())
            )
            smaller += [
                each for each in usable if len(each) > 1 and each.get(parameter.name) in children
            ]
    covered = [each[parameter.name] for each in smaller]
    smaller += [{parameter.name: child} for child in children if child not in covered]
    steps = leaf(replace(whole, context=context, shapes=shapes, smaller=tuple(smaller)))
    return Block((f"case {show(shape)} =>",), tuple(unique(steps)), braces=False)
