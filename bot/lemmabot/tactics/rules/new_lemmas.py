"""State lemmas that a proof may need and nobody has written. Dafny proves or discards each."""

from collections.abc import Iterator
from dataclasses import replace

from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import fresh_name
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import ANYWHERE
from lemmabot.tactics.hints.pool import GOAL, branches
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.terms import ONE, ZERO, equal
from lemmabot.tactics.rules import algebra
from lemmabot.tactics.rules.choices import choices
from lemmabot.tactics.rules.generalising import generalisations, of_every_element
from lemmabot.tactics.rules.statement import Statement, parameter_types, recursive_functions
from lemmabot.tactics.rules.step_lemmas import step_lemmas


def new_lemmas(case: Case) -> Iterator[Statement]:
    """Yield them in an order in which each may use those before it."""
    for function in recursive_functions(case):
        yield from algebra.of_a_join(case.words, function)
        yield from algebra.distribution(case, function)
        yield from algebra.of_an_update(case, function)
        yield from algebra.of_another_key(case, function)
        if _is_compared(case, function):
            yield from _sign(case, function)
            yield from _growth(case.words, function)
        yield from _with_any_member(case.words, function)
    if case.words.target.kind is DeclarationKind.LEMMA:
        yield from (each for claim in case.claims for each in _with_any_accumulator(case, claim))
        yield from step_lemmas(case)
    else:
        yield from generalisations(case)


def _is_compared(case: Case, function: Symbol) -> bool:
    """Return whether it gives a number, and the goal is an inequality."""
    stated = (getattr(found.term, "operator", "") for found in case.terms if found.weight == GOAL)
    is_number = case.words.kind_of(case.words.call(case.words.generic(function))) == "int"
    return is_number and not set(stated).isdisjoint(terms.ORDERINGS)


def _growth(words: Vocabulary, function: Symbol) -> Iterator[Statement]:
    """State `F(n) <= F(m)` for `n <= m`, where it recurses on that number alone."""
    own, changing = words.generic(function), list(dict(words.passed_on(function)))
    if len(changing) == 1 and words.kind(words.parameters(function)[changing[0]]) == "int":
        types, larger = parameter_types(words, function), fresh_name("larger", own.values)
        later = own.given({changing[0]: Name(larger)})
        needs = (clause for each in (own, later) for clause in words.clauses(each, "requires"))
        requires = terms.unique([*needs, Binary("<=", Name(changing[0]), Name(larger))])
        claim = Binary("<=", words.call(own), words.call(later))
        yield Statement(function, "Grows", types | {larger: types[changing[0]]}, requires, claim)


def _sign(case: Case, function: Symbol) -> Iterator[Statement]:
    """State `F(n) > 0` or `F(n) >= 0`, as its base case suggests.

    Then state it given what is known of the arguments' elements, and of their own signs.
    """
    words, own = case.words, case.words.generic(function)
    values = [value for value, _ in branches(words.body(own) or nodes.TRUE, ANYWHERE)]
    operator, suffix = (">", "IsPositive") if ONE in values else (">=", "IsNotNegative")
    if operator == ">=" and words.type_of(words.call(own)).name == "nat":
        return
    requires, claim = words.clauses(own, "requires"), Binary(operator, words.call(own), ZERO)
    plain = Statement(function, suffix, parameter_types(words, function), requires, claim)
    yield plain
    calls = filter(None, (words.applied(found.term) for found in case.ground_terms))
    for given in [each.values for each in calls if each.symbol == function][:1]:
        known = of_every_element(case, {value: Name(name) for name, value in given.items()})
        changing = dict(words.passed_on(function))
        for name in (n for n in given if n not in changing and words.kind_of(given[n]) == "int"):
            if case.is_evident(Binary(operator, given[name], ZERO)):
                known.append(Binary(operator, Name(name), ZERO))
        yield from [replace(plain, requires=[*requires, *known])] if known else ()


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
            if terms.mentions(start := applied.values[name], words.formals):
                continue
            total = Name(words.fresh(name))
            general = words.call(applied.given({name: total}))
            types = {**parameter_types(words, words.place), total.name: written}
            values: list[Expression] = [Binary("*" if start == ONE else "+", total, other)]
            values += [Binary("+", other, total)] if start == terms.EMPTY_SEQUENCE else []
            if words.constructors(result := words.type_of(call)):
                types[total.name] = show(words.spelling.of_type(result))
                joins = (f for f in recursive_functions(case) if algebra.is_join(words, f))
                callees = (words.call(words.generic(each)).callee for each in joins)
                values = [Call(callee, (other, total)) for callee in callees]
            for value in values:
                yield Statement(words.place, "Generalised", types, requires, equal(general, value))
