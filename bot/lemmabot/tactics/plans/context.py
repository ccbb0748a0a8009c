"""What is in scope and what is known at one point of a body."""

from collections.abc import Iterable, KeysView, Mapping
from dataclasses import dataclass, replace

from lemmabot.analysis.resolver import Local
from lemmabot.analysis.types import INT, UNKNOWN, ValueType, instantiate
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import TRUE, Call, Expression, Node
from lemmabot.dafny.syntax.scopes import fresh_name
from lemmabot.dafny.syntax.walk import conjuncts
from lemmabot.tactics.logic.decide import entails, possible
from lemmabot.tactics.logic.terms import unique
from lemmabot.tactics.plans.plan import Declare, Pick, Step
from lemmabot.tactics.plans.scope import Scope

INDEX_NAMES = ("i", "j", "m", "p")
BOUND_NAMES = ("k", "l", "q", "t")


@dataclass(frozen=True)
class Constructor:
    name: str
    spelled: Expression
    fields: tuple[tuple[str, ValueType], ...]
    """A field that has no name has an empty one."""

    def applied(self, arguments: Iterable[Expression]) -> Expression:
        return Call(self.spelled, tuple(arguments)) if self.fields else self.spelled


@dataclass(frozen=True, eq=False)
class Context:
    scope: Scope
    known: tuple[Expression, ...] = ()
    inputs: tuple[Expression, ...] = ()
    """The parameters, and then the fields."""

    @property
    def variables(self) -> KeysView[str]:
        return self.scope.formals.keys()

    @property
    def taken(self) -> set[str]:
        return {*self.variables, *self.scope.declared}

    def fresh(self, *wanted: str) -> str:
        taken = self.taken
        return next((name for name in wanted if name not in taken), fresh_name(wanted[0], taken))

    def declare(self, name: str, type_: ValueType = INT) -> "Context":
        return self.declaring({name: type_})

    def declaring(self, types: Mapping[str, ValueType]) -> "Context":
        variables = {name: Local(0, type_) for name, type_ in types.items()}
        return replace(self, scope=self.scope.declaring(variables)) if types else self

    def after(self, steps: Iterable[Step]) -> "Context":
        return self.declaring({s.name: s.type for s in steps if isinstance(s, Declare | Pick)})

    def inside(self, binder: Node) -> "Context":
        """Return the context under a node that binds variables."""
        return self.declaring(self.types_bound_by(binder))

    def types_bound_by(self, binder: Node) -> dict[str, ValueType]:
        """Return a node's variables. One of no known type counts as `int`."""
        if isinstance(binder, nodes.Let):
            pairs = zip(binder.patterns, binder.values, strict=False)
            return {p.name: self.type_of(v) for p, v in pairs if isinstance(p, nodes.Variable)}
        bound = self.scope.bound(binder) if hasattr(binder, "variables") else {}
        return {name: INT if each.type == UNKNOWN else each.type for name, each in bound.items()}

    def assume(self, *formulas: Expression) -> "Context":
        parts = (part for formula in formulas for part in conjuncts(formula) if part != TRUE)
        return replace(self, known=tuple(unique([*self.known, *parts])))

    def entails(self, formula: Expression) -> bool:
        return entails(self.known, formula)

    def allows(self, formula: Expression) -> bool:
        return possible(self.known, formula)

    def type_of(self, term: Expression) -> ValueType:
        """Return a type that a variable needs to hold the term: `n - 1` is no `nat`."""
        found = self.scope.type_of(term)
        is_computed = isinstance(term, nodes.Binary | nodes.Unary | nodes.Conditional)
        return INT if is_computed and found.name == "nat" else found

    def kind_of(self, term: Expression) -> str:
        return self.scope.kind_of(term)

    def argument(self, type_: ValueType, position: int = 0) -> ValueType:
        """Return the type of a collection's members; at position -1, of a map's values."""
        return self.scope.base(type_).argument(position)

    def has_type(self, term: Expression, type_: ValueType) -> bool:
        """Return whether it is known to, synonyms, constraints and type parameters aside."""
        found = self.type_of(term)
        is_of_its_kind = self.scope.kind(found) == self.scope.kind(type_) != ""
        return is_of_its_kind and self.scope.fits(term, instantiate(type_, {}))

    def constructors(self, type_: ValueType) -> list[Constructor]:
        """Return them with the type's arguments filled in."""
        scope, found = self.scope, []
        for each in scope.constructors(type_):
            declared = scope.types.constructor(each.symbols[0], each.part)
            names = (field.name for field in (declared.fields if declared else ()))
            fields = tuple(zip(names, scope.names.lookup.field_types(each), strict=True))
            found.append(
                Constructor(each.part, scope.spelling.of(*each.symbols, each.part), fields)
            )
        return found
