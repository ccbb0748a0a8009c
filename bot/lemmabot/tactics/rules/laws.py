"""Guess simple laws of the recursive functions in sight, such as `|Insert(x, s)| == |s| + 1`.

Most of the guesses are false. They are kept only if small inputs bear them out.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import combinations, islice, product
from typing import NamedTuple

from lemmabot.analysis.resolver import Local
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import instantiate
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Builtin, Call, Cardinality, Expression, Name
from lemmabot.dafny.syntax.scopes import substitute
from lemmabot.tactics.hints.case import Case, Rule
from lemmabot.tactics.hints.hint import ANYWHERE, Hint
from lemmabot.tactics.hints.pool import branches
from lemmabot.tactics.hints.vocabulary import Application
from lemmabot.tactics.logic import terms
from lemmabot.tactics.logic.linear import plus
from lemmabot.tactics.logic.simplify import simplify
from lemmabot.tactics.logic.terms import ONE, ZERO, at, equal
from lemmabot.tactics.rules.quantifiers import quantifiers
from lemmabot.tactics.rules.sequences import ends_taken, is_occupied
from lemmabot.tactics.rules.statement import Statement, parameter_types, recursive_functions
from lemmabot.text import capitalised

_MOST_CALLS = 4


class _Law(NamedTuple):
    suffix: str
    claim: Expression
    premise: Expression = nodes.TRUE


def laws(case: Case) -> Iterator[Statement]:
    """Yield those of a function before its callers', and the strongest of each name first."""
    words, functions = case.words, recursive_functions(case)
    for function in functions:
        own = words.clauses(words.generic(function), "requires")
        for suffix, claim, premise in _Laws(case, function, functions):
            requires = [each for each in (*own, premise) if each != nodes.TRUE]
            yield Statement(function, suffix, parameter_types(words, function), requires, claim)


def law_calls(named: Mapping[str, Statement]) -> Rule:
    """Call each of these laws wherever its function is called."""

    def rule(case: Case) -> Iterator[Hint]:
        calls = [(a, f.place) for f in case.terms if (a := case.words.recursion(f.term))]
        for name, law in named.items():
            own = (c for c in calls if c[0].symbol.qualified_name == law.about.qualified_name)
            for applied, place in islice(own, _MOST_CALLS):
                arguments = tuple(applied.values[each] for each in law.parameters)
                needs = tuple(substitute(each, applied.values) for each in law.requires)
                yield Hint("", Call(Name(name), arguments), place, needs)

    return rule


class _Laws:
    """The guesses about one function, in the names of its own parameters."""

    def __init__(self, case: Case, function: Symbol, in_sight: Sequence[Symbol]) -> None:
        parameters = case.words.parameters(function)
        self._case, self._function = case, function
        self._words = case.words.declaring({n: Local(0, t) for n, t in parameters.items()})
        self._parameters = [Name(name) for name in parameters]
        self._numbers = [each for each in self._parameters if self._words.kind_of(each) == "int"]
        self._call = self._words.call(self._words.generic(function))
        self._others = [each for each in in_sight if each != function]

    def __iter__(self) -> Iterator[_Law]:
        yield from self._of_views()
        if self._words.kind_of(self._call) == "seq":
            yield from self._of_elements() if self._case.pool.is_quantified else ()
            yield from self._of_absent_items()
            yield from self._of_what_is_claimed()
        elif self._words.kind_of(self._call) == "int":
            yield from self._of_growth()
        elif self._words.kind_of(self._call) == "set":
            yield from self._of_members()
        yield from self._of_a_single_value()
        yield from self._preserved()

    def _views(self, whole: Expression) -> dict[str, Expression]:
        """Return by name what can be said of a value: its size, say, or `Keys(tree)`."""
        words, views = self._words, dict[str, Expression]()
        if words.kind_of(whole) in ("seq", "set", "map"):
            views["Size"] = Cardinality(whole)
        if words.kind_of(whole) == "seq" and self._case.pool.by_head.get(("Builtin", "multiset")):
            views["Multiset"] = Builtin("multiset", (whole,))
        for other in self._others:
            match list(words.parameters(other).items()):
                case [(name, wanted)] if words.fits(whole, instantiate(wanted, {})):
                    own = capitalised(other.declaration.name)
                    views[own] = words.call(Application(other, {name: whole}))
        return views

    def _items(self, collection: Expression) -> list[Name]:
        """Return the parameters that could be its elements."""
        element = self._words.types.element(self._words.type_of(collection))
        return [each for each in self._parameters if self._words.fits(each, element)]

    def _of_views(self) -> Iterator[_Law]:
        """Guess that a view of the result is that of the arguments, give or take one element."""
        words = self._words
        given = [view for each in self._parameters for view in self._views(each).values()]
        alike = [self._views(each) for each in self._like_the_result()]
        for name, view in self._views(self._call).items():
            same = [views[name] for views in alike if name in views]
            totals = [reduce(partial(Binary, "+"), same)] if same else []
            totals += (v for v in given if v not in same and words.fits(v, words.type_of(view)))
            match kind := words.kind_of(view):
                case "int":
                    units = [ONE, *self._numbers]
                    totals += self._numbers
                case "set" | "multiset":
                    units = [terms.singleton(kind, each) for each in self._items(view)]
                case _:
                    continue
            for total in totals[:2]:
                near = [total, *(Binary(sign, total, unit) for unit in units for sign in "+-")]
                yield from (_Law(name, equal(view, each)) for each in near)
                yield _Law(name, Binary("<=", view, total))

    def _of_elements(self) -> Iterator[_Law]:
        """Guess where the elements of a sequence come from, and which are kept."""
        words, call = self._words, self._call
        index, member = Name(words.fresh("i", "j", "k")), Name(words.fresh("y", "x", "z"))
        inside, element = terms.within(ZERO, index, Cardinality(call)), at(call, index)
        of_each = partial(terms.for_all, [index.name], inside)
        sources = self._sources()
        origins = [Binary("in", element, each) for each in sources]
        claims = [of_each(terms.disjoin(origins))] if sources else []
        claims += [of_each(terms.disjoin([*origins, equal(element, x)])) for x in self._items(call)]
        counted = [index, *(Binary("+", each, index) for each in self._numbers)]
        claims += [of_each(equal(element, each)) for each in counted if not sources]
        kept = [terms.disjoin(Binary("in", member, each) for each in sources)] if sources else []
        for name, end in ends_taken(words, self._function).items():
            whole, first = Name(name), end.taken(Name(name))[0]
            steps = list(self._steps(first))
            if steps and all(value == first for _, value in steps):  # a filter
                test = terms.disjoin(test for test, _ in steps)
                passes = Binary("&&", Binary("in", first, whole), test)
                claims.insert(0, of_each(terms.replace_terms(passes, {first: element})))
                kept.append(terms.replace_terms(passes, {first: member}))
            elif steps:
                made = terms.conjoin(terms.implies(t, equal(element, value)) for t, value in steps)
                mapped = of_each(terms.replace_terms(made, {first: at(whole, index)}))
                claims.insert(0, Binary("&&", equal(*map(Cardinality, (call, whole))), mapped))
        yield from (_Law("Elements", each) for each in claims)
        for test in kept:
            yield _Law("Keeps", terms.for_all([member.name], test, Binary("in", member, call)))

    def _of_members(self) -> Iterator[_Law]:
        """Guess that a set has the arguments' members, some of them, or a range of numbers."""
        member = Name(self._words.fresh("y", "x", "z"))
        held = [Binary("in", member, each) for each in self._sources()]
        limits = combinations([ZERO, *self._numbers], 2)
        tests = [terms.disjoin(held)] if held else [terms.within(a, member, b) for a, b in limits]
        for sign, test in product(("<==>", "==>"), tests):
            claim = Binary(sign, Binary("in", member, self._call), test)
            yield _Law("Members", terms.for_all([member.name], nodes.TRUE, claim))

    def _sources(self) -> list[Expression]:
        """Return the parameters with elements like the result's, or else such views of them."""
        words = self._words
        views = [view for each in self._parameters for view in self._views(each).values()]

        def is_one(whole: Expression) -> bool:
            held, own = (words.types.element(words.type_of(each)) for each in (whole, self._call))
            return words.kind_of(whole) in ("seq", "set") and words.agree(held, own)

        return [*filter(is_one, self._parameters)] or [*filter(is_one, views)]

    def _steps(self, first: Expression) -> Iterator[tuple[Expression, Expression]]:
        """Yield the element that each branch adds to its recursive call, with the test for it."""
        body = self._words.body(self._words.generic(self._function)) or nodes.TRUE
        for value, place in branches(body, ANYWHERE):
            sides = (value.left, value.right) if isinstance(value, Binary) else ()
            for side in sides if any(map(self._words.recursion, sides)) else ():
                for part, where in branches(side, place):
                    if isinstance(part, nodes.Display) and len(part.items) == 1:
                        tests = (each for each in where.guards if terms.contains(each, first))
                        yield terms.conjoin(tests), part.items[0]

    def _of_absent_items(self) -> Iterator[_Law]:
        """Guess that a sequence stays as it is if it lacks the element that was asked for."""
        for whole, item in product(self._like_the_result(), self._items(self._call)):
            yield _Law("OfAbsent", equal(self._call, whole), Binary("!in", item, whole))

    def _of_what_is_claimed(self) -> Iterator[_Law]:
        """Guess that a sequence has elements, and that each is as the goal wants of another's."""
        case, call, index = self._case, self._call, Name(self._words.fresh("i", "j", "k"))
        if any(isinstance(found.term, Cardinality) for found in case.terms):
            yield _Law("IsNotEmpty", is_occupied(call))
        inside = terms.within(ZERO, index, Cardinality(call))
        for goal, _ in (pair for claim in case.claims for pair in quantifiers(case, claim)):
            claim, bound = goal.body, goal.variables[0].name
            claim = claim.right if isinstance(claim, Binary) and claim.operator == "==>" else claim
            parts = terms.subexpressions(claim)
            reads = [part for part in parts if getattr(part, "indices", ()) == (Name(bound),)][:1]
            rest = terms.replace_terms(claim, dict.fromkeys(reads, ZERO))
            if reads and not terms.mentions(rest, [bound, *case.words.formals]):
                each = terms.replace_terms(claim, {reads[0]: at(call, index)})
                yield _Law("Each", terms.for_all([index.name], inside, each))

    def _of_growth(self) -> Iterator[_Law]:
        """Guess that it counts up from its base case, by at most one in each step."""
        words, own = self._words, self._words.generic(self._function)
        values = (value for value, _ in branches(words.body(own) or nodes.TRUE, ANYWHERE))
        measures = [*words.clauses(own, "decreases")[:1], *self._parameters]
        lengths = (e if words.kind_of(e) == "int" else words.size_of(e) for e in measures)
        start = next((each for each in values if each in (ZERO, *self._numbers)), None)
        if start and (steps := next(filter(None, lengths), None)):
            yield _Law("IsAtLeast", Binary("<=", start, self._call))
            yield _Law("IsAtMost", Binary("<=", self._call, plus(start, steps)))

    def _of_a_single_value(self) -> Iterator[_Law]:
        """Guess that the result is an element, the greatest or the least one, or else a count."""
        words, call, index = self._words, self._call, Name(self._words.fresh("i", "j", "k"))
        for whole in (each for each in self._parameters if words.kind_of(each) == "seq"):
            inside, element = terms.within(ZERO, index, Cardinality(whole)), at(whole, index)
            if is_element := words.fits(call, words.type_of(element)):
                yield _Law("IsMember", Binary("in", call, whole))
            for sign in ("<=", ">=") if is_element and words.kind_of(call) == "int" else ():
                claim = Binary(sign, element, call)
                yield _Law("IsBound", terms.for_all([index.name], inside, claim))
            if words.kind_of(call) == "int":
                yield _Law("InRange", terms.between(ZERO, call, Cardinality(whole)))

    def _preserved(self) -> Iterator[_Law]:
        """Guess that it keeps true what the goal says of some function's result."""
        case = self._case
        claims = (each for each in case.claims if simplify(each) != nodes.TRUE)
        properties = (each for claim in claims for each in _properties(case, claim))
        for number, (claim, call) in enumerate(properties, 1):
            for whole in self._like_the_result():
                if self._words.fits(whole, case.words.type_of(call)):
                    before = terms.replace_terms(claim, {call: whole})
                    after = terms.replace_terms(claim, {call: self._call})
                    yield _Law(f"Preserves{number if number > 1 else ''}", after, before)

    def _like_the_result(self) -> list[Name]:
        result = self._words.type_of(self._call)
        return [each for each in self._parameters if self._words.fits(each, result)]


def _properties(case: Case, claim: Expression) -> Iterator[tuple[Expression, Expression]]:
    """Yield the parts of a claim that speak of one recursive call alone, each with that call."""
    words = case.words
    for call in filter(words.recursion, terms.unique(terms.ground_terms(claim))):
        rest = terms.replace_terms(claim, {call: ZERO})
        if call != claim and not terms.mentions(rest, words.formals):
            yield claim, call
            return
    for part in case.showing(words.unfolded(claim)).claims:
        yield from _properties(case, part) if part != claim else ()
