"""Widen what a method promises of a recursive call to any arguments, for induction to prove."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from functools import partial
from itertools import product

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression, Name
from lemmabot.dafny.syntax.scopes import bound_variables, free_variables, fresh_name, substitute
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.iterables import by_key
from lemmabot.tactics.hints.case import Case
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import solution
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.logic.terms import ZERO
from lemmabot.tactics.rules.statement import Statement, parameter_types


def generalisations(case: Case) -> Iterator[Statement]:
    """Yield each postcondition alone, and then together those that may need each other."""
    results = _defined_results(case)
    claims = (_with_elements(case, substitute(each, results)) for each in case.claims)
    found = [statement for each in claims for statement in _for_any_arguments(case, each)]
    yield from found
    for first, *others in by_key(((e.about, *e.parameters.items()), e) for e in found).values():
        if others:
            requires = terms.unique(part for each in (first, *others) for part in each.requires)
            ensures = terms.conjoin(each.ensures for each in (first, *others))
            yield replace(first, suffix="Properties", requires=requires, ensures=ensures)


def _defined_results(case: Case) -> dict[str, Expression]:
    """Return what the postconditions say that results equal, which a loop has computed."""
    results = (Name(each.name) for each in case.words.target.results)
    pairs = ((r.name, solution(claim, r)) for r in results for claim in case.claims)
    return {name: value for name, value in pairs if value}


def _with_elements(case: Case, claim: Expression) -> Expression:
    """Open a `forall` about a result's elements, with what another says that they equal."""
    if isinstance(claim, nodes.Quantifier) and claim.kind == "forall":
        body, index = terms.quantified_body(claim), Name(claim.variables[0].name)
        for result, other in product(case.words.target.results, case.claims):
            match other:
                case nodes.Quantifier("forall", (own,), _, Binary("==>", _, stated)):
                    element = terms.at(Name(result.name), index)
                    value = solution(substitute(stated, {own.name: index}), element)
                    if value and other != claim and terms.contains(body, element):
                        return terms.replace_terms(body, {element: value})
    return claim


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
        changing = dict(words.passed_on(applied.symbol))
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
    requires += of_every_element(case, variables)
    suffix = "Equation" if getattr(claim, "operator", "") == "==" else "Property"
    ensures = terms.replace_terms(claim, changes)
    if start := variables.get(ZERO):
        ensures = terms.transform(ensures, partial(_starting_at, start, bound))
    return Statement(calls[0].symbol, suffix, types, terms.unique(requires), ensures)


def _starting_at(start: Expression, bound: Set[str], term: Expression) -> Expression | None:
    """Begin a quantifier's range where the function does, in the place of zero."""
    match term:
        case nodes.Chain((low, Name(name) as index, high)) if low == ZERO and name in bound:
            return replace(term, operands=(start, index, high))
    return None


def of_every_element(case: Case, parameters: Mapping[Expression, Expression]) -> list[Expression]:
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
