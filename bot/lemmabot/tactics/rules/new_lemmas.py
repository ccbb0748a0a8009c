"""State lemmas that a proof may need and nobody has written. Dafny proves or discards each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables, fresh_name, substitute
from lemmabot.dafny.syntax.walk import children
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import ANYWHERE
from lemmabot.tactics.hints.pool import GOAL, branches
from lemmabot.tactics.hints.vocabulary import Application, Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.logic.terms import ONE, ZERO, equal
from lemmabot.tactics.rules.choices import choices
from lemmabot.tactics.rules.sequences import End, ends_taken

_MOST_FUNCTIONS = 4


@dataclass(frozen=True)
class Statement:
    about: Symbol
    """The declaration that it is named after, and whose type parameters it has."""
    suffix: str
    parameters: Mapping[str, str]
    """Their types, as text."""
    requires: Sequence[Expression]
    ensures: Expression

    @property
    def name(self) -> str:
        stem = self.about.declaration.name
        return stem[0].upper() + stem[1:] + self.suffix


def new_lemmas(case: Case) -> Iterator[Statement]:
    """Yield them in an order in which each may use those before it."""
    for function in recursive_functions(case):
        yield from _distribution(case, function)
        yield from _sign(case, function)
        yield from _with_any_member(case.words, function)
    for claim in case.claims:
        if case.words.target.kind is DeclarationKind.LEMMA:
            yield from _with_any_accumulator(case, claim)
        else:
            yield from _for_any_arguments(case, substitute(claim, _defined_results(case)))


def recursive_functions(case: Case) -> list[Symbol]:
    calls = (case.words.recursion(found.term) for found in case.terms)
    return terms.unique(each.symbol for each in calls if each)[:_MOST_FUNCTIONS]


def _defined_results(case: Case) -> dict[str, Expression]:
    """Return what the postconditions say that results equal, which a loop has computed."""
    results = (Name(each.name) for each in case.words.target.results)
    pairs = ((r.name, solution(claim, r)) for r in results for claim in case.claims)
    return {name: value for name, value in pairs if value}


def parameter_types(words: Vocabulary, symbol: Symbol) -> dict[str, str]:
    return {name: each.text for name, each in words.parameters(symbol).items() if name != "this"}


def _distribution(case: Case, function: Symbol) -> Iterator[Statement]:
    """State `F(a + b) == F(a) + F(b)`, with the operator and the order of F's own step.

    Of a fold, state `F(a + b, state) == F(b, F(a, state))`.
    """
    words, own = case.words, case.words.generic(function)
    step = next(
        (
            part
            for part in terms.subexpressions(words.body(own) or nodes.TRUE)
            if isinstance(part, Binary | Call) and not _is_call_of(words, part, function)
            if any(_is_call_of(words, child, function) for child in children(part))
        ),
        None,
    )
    for name, join, end in _joins(case, function):
        halves = [Name(fresh_name(each, own.values)) for each in ("a", "b")]
        calls = [
            Application(function, {**own.values, name: v}) for v in (*halves, _like(join, halves))
        ]
        *parts, whole = map(words.call, calls)
        result = words.type_of(whole)
        kind, operator = words.types.base(result).name, getattr(step, "operator", "+")
        if step and (kind == "seq" or words.constructors(result)):
            operands = getattr(step, "arguments", None) or list(children(step))
            is_reversed = _is_call_of(words, operands[0], function) != (end is End.BACK)
            parts = parts[::-1] if is_reversed else parts
        types = parameter_types(words, function)
        types = dict.fromkeys((half.name for half in halves), types.pop(name)) | types
        if states := _states(words, function, name):
            earlier, later = calls[:2] if end is End.FRONT else calls[1::-1]
            later = replace(later, values={**later.values, states[0]: words.call(earlier)})
            requires = [c for each in (earlier, later) for c in words.clauses(each, "requires")]
            requires += words.clauses(calls[2], "requires")
            claim = equal(whole, words.call(later))
            yield Statement(function, "InTurn", types, terms.unique(requires), claim)
        if kind == "bool" or operator in ("+", "*"):
            total = Binary("&&" if kind == "bool" else operator, *parts)
            requires = terms.unique(c for each in calls for c in words.clauses(each, "requires"))
            claim = equal(whole, _like(join, parts) if words.constructors(result) else total)
            yield Statement(function, "Distributes", types, requires, claim)


def _states(words: Vocabulary, function: Symbol, beside: str) -> list[str]:
    """Return the other parameters that it may carry through its steps, and then return."""
    result = words.type_of(words.call(words.generic(function)))
    return [n for n, each in words.parameters(function).items() if n != beside and each == result]


def _is_call_of(words: Vocabulary, term: nodes.Node, function: Symbol) -> bool:
    return getattr(words.applied(term), "symbol", None) == function


def _joins(case: Case, function: Symbol) -> Iterator[tuple[str, Call | None, End]]:
    """Yield a parameter that two values are joined for: by `+`, or by a call like the one given."""
    words = case.words
    if len(ends := ends_taken(words, function)) == 1:
        yield from ((name, None, end) for name, end in ends.items())
    for applied in (words.applied(found.term) for found in case.terms):
        for name, value in applied.values.items() if applied and applied.symbol == function else ():
            inner, wanted = words.applied(value), words.parameters(function)[name]
            kinds = list(words.parameters(inner.symbol).values()) if inner else []
            if isinstance(value, Call) and kinds == [wanted, wanted] and words.constructors(wanted):
                yield name, value, End.FRONT
                return


def _like(join: Call | None, parts: Sequence[Expression]) -> Expression:
    return Call(join.callee, tuple(parts)) if join else Binary("+", *parts)


def _sign(case: Case, function: Symbol) -> Iterator[Statement]:
    """State `F(n) > 0` or `F(n) >= 0`, as its base case suggests, if the goal is an inequality."""
    words, own = case.words, case.words.generic(function)
    operators = {
        getattr(found.term, "operator", "") for found in case.terms if found.weight == GOAL
    }
    if operators.isdisjoint(terms.ORDERINGS) or words.type_of(words.call(own)).name != "int":
        return
    values = [value for value, _ in branches(words.body(own) or nodes.TRUE, ANYWHERE)]
    operator, suffix = (">", "IsPositive") if ONE in values else (">=", "IsNotNegative")
    requires, claim = words.clauses(own, "requires"), Binary(operator, words.call(own), ZERO)
    yield Statement(function, suffix, parameter_types(words, function), requires, claim)


def _with_any_member(words: Vocabulary, function: Symbol) -> Iterator[Statement]:
    """State that the result is the same whichever member of a set or map it chooses first."""
    own = words.generic(function)
    member = Name(fresh_name("key", own.values))
    for whole, equation in choices(words, own, member):
        element = words.types.element(words.parameters(function)[show(whole)])
        types = {**parameter_types(words, function), member.name: element.text}
        requires = [*words.clauses(own, "requires"), Binary("in", member, whole)]
        yield Statement(function, "InAnyOrder", types, requires, equation)


def _with_any_accumulator(case: Case, claim: Expression) -> Iterator[Statement]:
    """Widen `F(s, 0) == G(s)` to `F(s, total) == total + G(s)`, which induction can prove."""
    if not (isinstance(claim, Binary) and claim.operator == "=="):
        return
    words, requires = case.words, case.words.clauses(case.words.itself, "requires")
    for call, other in ((claim.left, claim.right), (claim.right, claim.left)):
        if (applied := words.recursion(call)) is None:
            continue
        for name, written in parameter_types(words, applied.symbol).items():
            if free_variables(start := applied.values[name]):
                continue
            total = Name(words.fresh(name))
            general = words.call(replace(applied, values={**applied.values, name: total}))
            types = {**parameter_types(words, words.place), total.name: written}
            values = [Binary("*" if start == ONE else "+", total, other)]
            values += [Binary("+", other, total)] if start == terms.EMPTY_SEQUENCE else []
            for value in values:
                yield Statement(words.place, "Generalised", types, requires, equal(general, value))


def _for_any_arguments(case: Case, claim: Expression) -> Iterator[Statement]:
    """Widen a method's `Count(a[..]) >= 0` to `Count(s) >= 0`, which induction can prove."""
    words = case.words
    for part in case.showing(words.unfolded(claim)).claims:
        if part != claim:
            yield from _for_any_arguments(case, part)
        elif found := _generalised(case, terms.transform(part, partial(_unwrapped, words))):
            yield found
        elif isinstance(part, Binary) and part.operator == "==>":
            yield from _for_any_arguments(case, part.right)


def _generalised(case: Case, claim: Expression) -> Statement | None:
    """Give a variable to each argument of its recursive calls. Nothing else may be left in it."""
    words, types, variables = case.words, dict[str, str](), dict[Expression, Expression]()
    calls = list(filter(None, map(words.recursion, terms.unique(terms.ground_terms(claim)))))
    for applied in calls:
        for name, written in parameter_types(words, applied.symbol).items():
            if applied.values[name] not in variables:
                variables[applied.values[name]] = Name(variable := fresh_name(name, types))
                types[variable] = written
    changes = {old: new for old, new in variables.items() if free_variables(old)}
    requires: list[Expression] = []
    for applied in calls:
        general = replace(
            applied, values={n: variables.get(v, v) for n, v in applied.values.items()}
        )
        changes[words.call(applied)] = words.call(general)
        requires += words.clauses(general, "requires")
    rest = terms.replace_terms(claim, dict.fromkeys(changes, ZERO))
    if not calls or terms.mentions(rest, words.formals) or simplify(claim) == nodes.TRUE:
        return None
    # What is known of every element stays true of the parts that a function recurses on.
    renaming = {old.name: new for old, new in variables.items() if isinstance(old, Name)}
    requires += (
        substitute(known, renaming)
        for known in case.known
        if getattr(known, "kind", "") == "forall" and len(getattr(known, "variables", ())) == 1
        if renaming.keys() >= free_variables(known) & words.formals.keys()
    )
    suffix = "Equation" if getattr(claim, "operator", "") == "==" else "Property"
    ensures = terms.replace_terms(claim, changes)
    return Statement(calls[0].symbol, suffix, types, terms.unique(requires), ensures)


def _unwrapped(words: Vocabulary, term: Expression) -> Expression | None:
    """Return the recursive call that a function only passes its work on to."""
    inner = words.unfolded(term)
    return inner if inner != term and words.recursion(inner) else None
