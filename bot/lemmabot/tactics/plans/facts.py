"""Split a formula into facts of one form: for all variables, if the guards hold, the claim does.

Splitting is about some unknowns. What does not mention them becomes a guard, so that
`n == 0 || r == 1` and `r != 1 ==> n == 0` both read as: if `n != 0`, then `r == 1`.
"""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace

from lemmabot.dafny.syntax.nodes import (
    TRUE,
    Binary,
    Conditional,
    Expression,
    Index,
    Member,
    Name,
    Quantifier,
    Slice,
    Unary,
)
from lemmabot.dafny.syntax.scopes import free_variables
from lemmabot.dafny.syntax.walk import conjuncts, operands, walk
from lemmabot.tactics.logic.ranges import bound_on
from lemmabot.tactics.logic.simplify import length_of
from lemmabot.tactics.logic.terms import (
    conjoin,
    disjoin,
    for_all,
    mentions,
    negate,
    quantified_body,
    rechain,
    rename_bound,
    unique,
)


@dataclass(frozen=True)
class Fact:
    claim: Expression
    guards: tuple[Expression, ...] = ()
    variables: tuple[str, ...] = ()

    @property
    def formula(self) -> Expression:
        return for_all(self.variables, rechain(conjoin(self.guards)), self.claim)

    @property
    def as_written(self) -> Expression:
        """`x in r ==> P(x)` or `k < r ==> P(a[k])`, which splitting turns round."""
        if getattr(self.claim, "operator", "") == "!in" and self.guards and self.variables:
            allowed = disjoin(map(negate, self.guards))
            return for_all(self.variables, negate(self.claim), allowed)
        return self.turned_round.formula

    @property
    def turned_round(self) -> "Fact":
        """`k < r ==> !P(a[k])` for `P(a[k]) ==> r <= k`. A fact of another form stays."""
        bounded = [name for name in self.variables if bound_on(name, self.claim)]
        tests = [g for g in self.guards if mentions(g, bounded) and reads_an_element(g)]
        limits = (guard for guard in self.guards if guard not in tests)
        turned = Fact(negate(conjoin(tests)), (*limits, negate(self.claim)), self.variables)
        return turned if tests else self

    @property
    def unconditional(self) -> bool:
        return not self.guards and not self.variables


def facts_of(formulas: Iterable[Expression], unknowns: Set[str], taken: Set[str]) -> list[Fact]:
    """Split formulas into facts, whose variables are named apart from those `taken`."""
    found: list[Fact] = []
    for formula in formulas:
        found += _split(Fact(formula), unknowns, taken | free_variables(formula))
    return unique(fact for fact in found if fact.claim != TRUE)


def _split(fact: Fact, unknowns: Set[str], taken: Set[str]) -> Iterator[Fact]:
    def under(claim: Expression, guard: Expression = TRUE) -> Iterator[Fact]:
        guards = (*fact.guards, *(conjuncts(guard) if guard != TRUE else ()))
        return _split(Fact(claim, guards, fact.variables), unknowns, taken)

    claim = fact.claim
    if len(parts := conjuncts(claim)) > 1:
        for part in parts:
            yield from under(part)
        return
    match claim:
        case Quantifier("forall"):
            names, body = rename_bound(claim, taken)
            opened = Fact(body, fact.guards, (*fact.variables, *names))
            yield from _split(opened, unknowns, {*taken, *names})
        case Unary("!", Quantifier("exists") as denied):
            body = negate(quantified_body(denied))
            yield from under(replace(denied, kind="forall", range=None, body=body))
        case Conditional(condition, then, otherwise):
            yield from under(then, condition)
            yield from under(otherwise, negate(condition))
        case Binary("==>", left, right) if mentions(right, unknowns) or not mentions(
            left, unknowns
        ):
            yield from under(right, left)
        case Binary("<==>", left, right) if mentions(left, unknowns) != mentions(right, unknowns):
            about, condition = (left, right) if mentions(left, unknowns) else (right, left)
            if isinstance(about, Name | Index | Member) and not getattr(about, "name", "").endswith(
                "?"
            ):
                yield fact
            else:
                yield from under(about, condition)
                yield from under(negate(about), negate(condition))
        case Binary("==", left, right) if _has_open_bounds(left, unknowns) or _has_open_bounds(
            right, unknowns
        ):
            yield fact
            yield replace(fact, claim=Binary("==", length_of(left), length_of(right)))
        case _:
            options = _alternatives(claim)
            about_them = [option for option in options if mentions(option, unknowns)]
            others = [negate(option) for option in options if option not in about_them]
            if about_them and others:
                yield from under(disjoin(about_them), conjoin(others))
            else:
                yield fact


def reads_an_element(guard: Expression) -> bool:
    return any(isinstance(part, Index) for part in walk(guard))


def _has_open_bounds(side: Expression, unknowns: Set[str]) -> bool:
    """Return whether it is a slice of unknown length, which an equation may be all that gives."""
    return isinstance(side, Slice) and mentions(length_of(side), unknowns)


def _alternatives(claim: Expression) -> list[Expression]:
    match claim:
        case Binary("==>", left, right):
            return [*map(negate, conjuncts(left)), right]
        case Unary("!", operand):
            return [negate(part) for part in conjuncts(operand)]
    return operands(claim, "||")
