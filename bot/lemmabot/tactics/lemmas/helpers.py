"""Lemmas that a proof may need and nobody has written. Dafny proves or discards each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name, NamedType, Type, Variable
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import fresh_name, substitute
from lemmabot.dafny.syntax.walk import children
from lemmabot.tactics import recursion
from lemmabot.tactics.context import Context
from lemmabot.tactics.lemmas.slices import End, ends_taken
from lemmabot.tactics.lemmas.theorem import Theorem, Values
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import constant_value
from lemmabot.tactics.logic.terms import ONE, ZERO, equal, ground_terms
from lemmabot.tactics.scope import Routine
from lemmabot.tactics.unfold import at_call


def _named(context: Context, function: Routine, suffix: str) -> str:
    return context.fresh(f"{function.name[0].upper()}{function.name[1:]}{suffix}")


def about_terms(context: Context, pool: Sequence[Expression]) -> Iterator[Theorem]:
    for term in pool:
        function = context.scope.called(term)
        if not (function and isinstance(term, Call) and context.scope.is_recursive(function)):
            continue
        positions = recursion.changing_positions(context.scope, function)
        if len(positions) == 1 and (join := _joining(context, term.arguments[positions[0]])):
            yield from _distribution(context, function, positions[0], join)


def _joining(context: Context, argument: Expression) -> Expression | None:
    """`a + b` on sequences, or a call of a function that joins two values of a type into one."""
    if isinstance(argument, Binary) and argument.operator == "+":
        return argument if context.typing.kind_of(argument) == "seq" else None
    function = context.scope.called(argument)
    if function and [each.type for each in function.parameters] == [function.result_type] * 2:
        return argument if context.typing.constructors(function.result_type) else None
    return None


def _joined(like: Expression, left: Expression, right: Expression) -> Expression:
    return Call(like.callee, (left, right)) if isinstance(like, Call) else Binary("+", left, right)


def _distribution(
    context: Context, function: Routine, position: int, join: Expression
) -> Iterator[Theorem]:
    """`F(a + b) == F(a) + F(b)`, with the operator and the order that F's own step has."""
    own, subject = recursion.generic_call(function), function.parameters[position]
    first, second = (Name(fresh_name(name, function.parameter_names)) for name in ("a", "b"))
    kind = context.typing.kind(function.result_type)
    steps = [
        part
        for part in terms.subexpressions(recursion.unfolded(context.scope, function, own))
        if isinstance(part, Binary | Call) and context.scope.called(part) is not function
        if any(context.scope.called(child) is function for child in children(part))
    ]

    def applied(argument: Expression) -> Expression:
        return substitute(own, {subject.name: argument})

    parts = [applied(first), applied(second)]
    operator = "&&" if kind == "bool" else getattr(steps[0], "operator", "+") if steps else "+"
    if steps and kind not in ("int", "real", "bool", "set", "multiset"):
        operands = [
            child for child in children(steps[0]) if child != getattr(steps[0], "callee", None)
        ]
        recurses_first = context.scope.called(operands[0]) is function
        from_back = ends_taken(context.scope, function).get(position) is End.BACK
        parts = parts[::-1] if recurses_first != from_back else parts
    if operator not in ("+", "*", "&&"):
        return
    is_own_type = bool(context.typing.constructors(function.result_type))
    whole = _joined(join, *parts) if is_own_type else Binary(operator, *parts)
    halves = (Variable(first.name, subject.type), Variable(second.name, subject.type))
    others = tuple(each for each in function.parameters if each is not subject)
    calls = (
        call for call in (*parts, applied(_joined(join, first, second))) if isinstance(call, Call)
    )
    stated = (recursion.precondition(context.scope, function, call) for call in calls)
    yield Theorem(
        _named(context, function, "Distributes"),
        (*halves, *others),
        tuple(terms.unique(stated)) if function.requires else (),
        (equal(applied(_joined(join, first, second)), whole),),
        function.declaration.type_parameters,
    )


def about_signs(context: Context, goal: Expression) -> Iterator[Theorem]:
    """A product of recursive results grows only if they are positive."""
    for function in context.scope.reached(goal):
        if not context.scope.is_recursive(function) or function.result_type != NamedType("int"):
            continue
        own = recursion.generic_call(function)
        values = [
            path.value for path in recursion.paths(recursion.unfolded(context.scope, function, own))
        ]
        if ONE in values and getattr(goal, "operator", "") in terms.ORDERINGS:
            name = _named(context, function, "IsPositive")
            claim = Binary(">", own, ZERO)
            generics = function.declaration.type_parameters
            yield Theorem(name, function.parameters, function.requires, (claim,), generics)


def with_any_accumulator(context: Context, theorem: Theorem) -> Iterator[tuple[Theorem, Values]]:
    """From `F(s, 0) == G(s)` to `F(s, total) == total + G(s)`, which induction can prove."""
    for claim in theorem.ensures:
        if not (isinstance(claim, Binary) and claim.operator == "=="):
            continue
        for call, other in ((claim.left, claim.right), (claim.right, claim.left)):
            function = context.scope.called(call)
            if not (function and isinstance(call, Call) and context.scope.is_recursive(function)):
                continue
            for position in recursion.changing_positions(context.scope, function):
                start, formal = call.arguments[position], function.parameters[position]
                if terms.names_in(start):
                    continue
                total = Name(context.fresh(formal.name))
                arguments = (*call.arguments[:position], total, *call.arguments[position + 1 :])
                for suffix, value in _combined(start, total, other):
                    general = replace(
                        theorem,
                        name=context.fresh(f"{theorem.name}{suffix}"),
                        parameters=(*theorem.parameters, Variable(total.name, formal.type)),
                        ensures=(equal(replace(call, arguments=arguments), value),),
                    )
                    yield general, {total.name: start}


def _combined(start: Expression, total: Name, rest: Expression) -> Iterator[tuple[str, Expression]]:
    yield "Generalised", Binary("*" if constant_value(start) == 1 else "+", total, rest)
    if start == terms.EMPTY_SEQUENCE:
        yield "Appending", Binary("+", rest, total)


def generalised(context: Context, claim: Expression, name: str) -> tuple[Theorem, Values] | None:
    """The claim about any arguments of its recursive calls, and the arguments that give it back."""
    scope = context.scope
    types: dict[str, Type | None] = {}
    variables: dict[Expression, Expression] = {}
    functions: list[tuple[Routine, Call]] = []
    for call in terms.unique(term for term in ground_terms(claim) if isinstance(term, Call)):
        function = scope.called(call)
        if function and scope.is_recursive(function) and not function.type_parameters:
            functions.append((function, call))
            for formal, argument in zip(function.parameters, call.arguments, strict=True):
                if argument not in variables:
                    variable = fresh_name(formal.name, types)
                    variables[argument], types[variable] = Name(variable), formal.type
    calls: dict[Expression, Expression] = {
        call: replace(call, arguments=tuple(variables[argument] for argument in call.arguments))
        for _, call in functions
    }
    shared = {old: new for old, new in variables.items() if terms.names_in(old)}
    hidden = terms.replace_terms(claim, dict.fromkeys([*calls, *shared], ZERO))
    if not functions or terms.mentions(hidden, context.typing.variables):
        return None
    requires = (
        at_call(scope, function, general, clause)
        for function, call in functions
        for clause in function.requires
        if isinstance(general := calls[call], Call)
    )
    # What is known of every element stays true of the parts that a function recurses on.
    renaming = {old.name: new for old, new in variables.items() if isinstance(old, Name)}
    inherited = (
        substitute(known, renaming)
        for known in context.known
        if getattr(known, "kind", "") == "forall" and len(getattr(known, "variables", ())) == 1
        if renaming.keys() >= terms.names_in(known) & context.typing.variables.keys()
    )
    theorem = Theorem(
        name,
        tuple(Variable(*pair) for pair in types.items()),
        tuple(terms.unique([*requires, *inherited])),
        (terms.replace_terms(claim, calls | shared),),
    )
    return theorem, {show(new): old for old, new in variables.items()}
