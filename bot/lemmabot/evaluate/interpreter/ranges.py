"""Enumerate the values of bound variables that can make a formula true, or false.

The formula is put into disjunctive form, and each disjunct must confine every variable: by
`x in s`, `x == e`, `x <= aSet`, or bounds on both sides. What is enumerated is a superset, so the
caller still evaluates the formula.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Binary, Expression, Name, Variable
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.evaluate.interpreter import operations
from lemmabot.evaluate.values import Char, OutOfFuel, Undefined, Unknown, Value, in_order

_MOST_DISJUNCTS = 24
_LARGEST_POWERSET = 8
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==", "!in": "in"}

Bindings = Mapping[str, Value]


class Unbounded(Unknown):
    """Nothing confines a variable to finitely many values."""


@dataclass(frozen=True)
class Condition:
    formula: Expression
    wanted: bool
    names: frozenset[str]


@dataclass(frozen=True)
class Disjunct:
    conditions: tuple[Condition, ...] = ()
    witnesses: tuple[str, ...] = ()
    """The variables of inner existentials, which are enumerated as well."""


def disjuncts(formula: Expression, wanted: bool, taken: frozenset[str]) -> list[Disjunct]:
    """Return the ways in which the formula can have the wanted truth value."""

    def both(*sides: tuple[Expression, bool]) -> list[Disjunct]:
        found = [Disjunct()]
        for side in sides:
            ways = disjuncts(*side, taken | {name for way in found for name in way.witnesses})
            if len(found) * len(ways) <= _MOST_DISJUNCTS:  # dropping a side only adds values
                found = [
                    Disjunct(a.conditions + b.conditions, a.witnesses + b.witnesses)
                    for a, b in product(found, ways)
                ]
        return found

    match formula:
        case nodes.Unary("!", operand):
            return disjuncts(operand, not wanted, taken)
        case nodes.Chain() if wanted and "!!" not in formula.operators:
            return both(*((step, True) for step in conjuncts(formula)))
        case Binary("&&" | "||" | "==>" | "<==" as symbol, left, right):
            sides = (left, wanted != (symbol == "==>")), (right, wanted != (symbol == "<=="))
            if wanted == (symbol == "&&"):
                return both(*sides)
            return [way for side in sides for way in disjuncts(*side, taken)]
        case Binary(symbol, left, right) if symbol == "<==>" or _equates_formulas(formula):
            return both((left, True), (right, wanted)) + both((left, False), (right, not wanted))
        case nodes.Quantifier(kind, variables, range_, body) if wanted == (kind == "exists"):
            names = tuple(variable.name for variable in variables)
            if taken.isdisjoint(names):
                taken |= set(names)
                ways = both(*((guard, True) for guard in guards(variables, range_)), (body, wanted))
                return [Disjunct(way.conditions, names + way.witnesses) for way in ways]
    return [Disjunct((Condition(formula, wanted, free_variables(formula)),))]


def _equates_formulas(formula: Binary) -> bool:
    sides = (formula.left, formula.right)
    return formula.operator == "==" and any(getattr(s, "operator", "") == "in" for s in sides)


def guards(variables: Sequence[Variable], range_: Expression | None) -> list[Expression]:
    """Return all that a binder says about its variables, in the order written."""
    found: list[Expression | None] = []
    for variable in variables:
        found += [variable.domain and Binary("in", Name(variable.name), variable.domain)]
        found += [variable.range]
    return [guard for guard in (*found, range_) if guard]


@dataclass(frozen=True)
class Enumeration:
    """The assignments of one disjunct."""

    disjunct: Disjunct
    evaluate: Callable[[Expression, Bindings], Value]
    all_values: Mapping[str, Sequence[Value]]
    """For variables of a small finite type."""
    naturals: frozenset[str]

    def assignments(self, open_: tuple[str, ...], bound: Bindings) -> Iterator[Bindings]:
        if not open_:
            yield bound
            return
        if self._is_excluded(open_, bound):
            return
        for name in open_:
            values = self._values(name, frozenset(open_), bound)
            if values is not None:
                rest = tuple(other for other in open_ if other != name)
                for value in values:
                    yield from self.assignments(rest, {**bound, name: value})
                return
        raise Unbounded(f"nothing bounds {open_[0]}")

    def _is_excluded(self, open_: tuple[str, ...], bound: Bindings) -> bool:
        for condition in self.disjunct.conditions:
            closed = condition.names.isdisjoint(open_)
            if closed and self._try(condition.formula, bound) is (not condition.wanted):
                return True
        return False

    def _try(self, term: Expression, bound: Bindings) -> Value:
        try:
            return self.evaluate(term, bound)
        except OutOfFuel:
            raise
        except Unknown:
            return None

    def _relations(self) -> Iterator[tuple[str, Expression, Expression]]:
        """Yield each comparison, turned so that it holds and reads `<`, `<=`, `==` or `in`."""
        for condition in self.disjunct.conditions:
            if isinstance(formula := condition.formula, Binary):
                symbol = formula.operator
                if not condition.wanted:
                    # Sets are ordered only partly, so `!(a <= b)` is marked as about numbers.
                    symbol = _NEGATED.get(symbol, "") + "n" * (symbol[0] in "<>")
                if symbol.startswith(">") or symbol == "==":
                    yield symbol.replace(">", "<"), formula.right, formula.left
                if not symbol.startswith(">"):
                    yield symbol, formula.left, formula.right

    def _values(self, name: str, open_: frozenset[str], bound: Bindings) -> Iterable[Value] | None:
        for symbol, left, right in self._relations():
            is_usable = symbol in ("in", "==", "<=", "<") and left == Name(name)
            if not is_usable or not free_variables(right).isdisjoint(open_):
                continue
            try:
                value = self.evaluate(right, bound)
            except Undefined:
                continue
            if symbol == "in":
                return in_order(set(operations.members(value)))
            if symbol == "==":
                return [value]
            if isinstance(value, frozenset) and len(value) <= _LARGEST_POWERSET:
                sizes = range(len(value) + 1)
                return [frozenset(c) for size in sizes for c in combinations(in_order(value), size)]
        low = self._bound(name, open_, bound, upper=False)
        high = self._bound(name, open_, bound, upper=True)
        if low is None or high is None:
            return self.all_values.get(name)
        if isinstance(low, Char) and isinstance(high, Char):
            return map(Char, range(low.code, high.code + 1))
        return range(operations.as_int(low), operations.as_int(high) + 1)

    def _bound(
        self, name: str, open_: frozenset[str], bound: Bindings, upper: bool, depth: int = 0
    ) -> Value:
        """Return the tightest inclusive bound on one side, through other variables too; or None."""
        found: list[Value] = [0] if name in self.naturals and not upper else []
        for symbol, small, large in self._relations():
            own, other = (small, large) if upper else (large, small)
            if not symbol.startswith("<") or depth > len(open_):
                continue
            offset = self._offset(own, name, open_, bound, upper)
            limit = None if offset is None else self._limit(other, open_, bound, upper, depth)
            if isinstance(limit, Char):
                found.append(limit)
            elif type(limit) is int and offset is not None:
                strict = int("=" not in symbol)
                found.append(limit - offset + (-strict if upper else strict))
        return (min if upper else max)(found, default=None)

    def _limit(
        self, term: Expression, open_: frozenset[str], bound: Bindings, upper: bool, depth: int
    ) -> Value:
        unbound = free_variables(term) & open_
        if not unbound:
            return self._try(term, bound)
        name = min(unbound)
        offset = self._offset(term, name, open_, bound, upper=False)
        limit = None if offset is None else self._bound(name, open_, bound, upper, depth + 1)
        return limit + offset if type(limit) is int and offset is not None else None

    def _offset(
        self, term: Expression, name: str, open_: frozenset[str], bound: Bindings, upper: bool
    ) -> int | None:
        """Return the `c` of a term `name + c`. For an upper bound, `name * name` is `name + 0`."""
        variable = Name(name)
        match term:
            case Name() if term == variable:
                return 0
            case Binary("*", left, right) if upper and left == right == variable:
                return 0
            case Binary("+" | "-" as symbol, left, right):
                if symbol == "+" and right == variable:
                    left, right = right, left
                if left == variable and free_variables(right).isdisjoint(open_):
                    amount = self._try(right, bound)
                    if type(amount) is int:
                        return amount if symbol == "+" else -amount
        return None
