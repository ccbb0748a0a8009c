"""State lemmas that a proof may need and nobody has written. Dafny proves or discards each."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.source.declarations import DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Call, Expression, Name
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import bound_variables, free_variables, fresh_name, substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.hint import ANYWHERE
from lemmabot.tactics.hints.pool import GOAL, branches
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.logic.terms import ONE, ZERO, equal
from lemmabot.tactics.rules import algebra
from lemmabot.tactics.rules.choices import choices
from lemmabot.tactics.rules.sequences import passed_on
from lemmabot.tactics.rules.statement import Statement, parameter_types, recursive_functions


def new_lemmas(case: Case) -> Iterator[Statement]:
    """Yield them in an order in which each may use those before it."""
    for function in recursive_functions(case):
        yield from algebra.of_a_join(case.words, function)
        yield from algebra.distribution(case, function)
        yield from algebra.of_an_update(case, function)
        yield from algebra.of_another_key(case, function)
        yield from _sign(case, function)
        yield from _with_any_member(case.words, function)
    for claim in case.claims:
        if case.words.target.kind is DeclarationKind.LEMMA:
            yield from _with_any_accumulator(case, claim)
        else:
            yield from _for_any_arguments(case, substitute(claim, _defined_results(case)))


def _defined_results(case: Case) -> dict[str, Expression]:
    """Return what the postconditions say that results equal, which a loop has computed."""
    results = (Name(each.name) for each in case.words.target.results)
    pairs = ((r.name, solution(claim, r)) for r in results for claim in case.claims)
    return {name: value for name, value in pairs if value}


def _sign(case: Case, function: Symbol) -> Iterator[Statement]:
    """State `F(n) > 0` or `F(n) >= 0`, as its base case suggests, if the goal is an inequality.

    Then state it given what is known of the arguments' elements, and of their own signs.
    """
    words, own = case.words, case.words.generic(function)
    operators = {
        getattr(found.term, "operator", "") for found in case.terms if found.weight == GOAL
    }
    if operators.isdisjoint(terms.ORDERINGS) or words.type_of(words.call(own)).name != "int":
        return
    values = [value for value, _ in branches(words.body(own) or nodes.TRUE, ANYWHERE)]
    operator, suffix = (">", "IsPositive") if ONE in values else (">=", "IsNotNegative")
    requires, claim = words.clauses(own, "requires"), Binary(operator, words.call(own), ZERO)
    plain = Statement(function, suffix, parameter_types(words, function), requires, claim)
    yield plain
    calls = filter(None, (words.applied(found.term) for found in case.ground_terms))
    for given in [each.values for each in calls if each.symbol == function][:1]:
        known = _of_every_element(case, {value: Name(name) for name, value in given.items()})
        changing = dict(passed_on(words, function))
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


def _for_any_arguments(case: Case, claim: Expression) -> Iterator[Statement]:
    """Widen a method's `Count(a[..]) >= 0` to `Count(s) >= 0`, which induction can prove."""
    words = case.words
    for part in conjuncts(words.unfolded(claim)):
        if part != claim:
            yield from _for_any_arguments(case, part)
        elif found := _generalised(case, terms.transform(part, partial(_unwrapped, words))):
            yield found
        elif isinstance(part, Binary) and part.operator == "==>":
            yield from _for_any_arguments(case, part.right)


def _generalised(case: Case, claim: Expression) -> Statement | None:
    """Give a variable to each argument of its recursive calls. Nothing else may be left in it.

    A constant stays if the recursion keeps it, since the claim may hold of no other value.
    """
    words, types, variables = case.words, dict[str, str](), dict[Expression, Expression]()
    calls = list(filter(None, map(words.recursion, terms.unique(terms.ground_terms(claim)))))
    bound = bound_variables(claim)
    for applied in calls:
        changing = dict(passed_on(words, applied.symbol))
        for name, written in parameter_types(words, applied.symbol).items():
            is_fixed = name not in changing and not free_variables(applied.values[name])
            if applied.values[name] not in variables and not is_fixed:
                variable = fresh_name(name, {*types, *bound})
                variables[applied.values[name]], types[variable] = Name(variable), written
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
    requires += _of_every_element(case, variables)
    suffix = "Equation" if getattr(claim, "operator", "") == "==" else "Property"
    ensures = terms.replace_terms(claim, changes)
    return Statement(calls[0].symbol, suffix, types, terms.unique(requires), ensures)


def _of_every_element(case: Case, parameters: Mapping[Expression, Expression]) -> list[Expression]:
    """Return what is known of all elements of some arguments, in the names of their parameters.

    That stays true of the parts that a function recurses on.
    """
    renaming = {old.name: new for old, new in parameters.items() if isinstance(old, Name)}
    return [
        substitute(known, renaming)
        for known in case.known
        if getattr(known, "kind", "") == "forall" and len(getattr(known, "variables", ())) == 1
        if renaming.keys() >= free_variables(known) & case.words.formals.keys()
    ]


def _unwrapped(words: Vocabulary, term: Expression) -> Expression | None:
    """Return the recursive call that a function only passes its work on to."""
    inner = words.unfolded(term)
    return inner if inner != term and words.recursion(inner) else None
