"""Ask `analysis` for the types of terms that stand in no file, and write them as Dafny does.

None means that a type is not known.
"""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from lemmabot.analysis.resolver import Local, Resolver
from lemmabot.analysis.types import UNKNOWN, ValueType, instantiate
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression, NamedType, Node, Type, Variable
from lemmabot.dafny.syntax.walk import children
from lemmabot.tactics.logic.terms import as_tabulation, is_formula, is_length
from lemmabot.tactics.plans.scope import Constructor, VisibleNames, constructors_of

INT = NamedType("int")
BOOL = NamedType("bool")
UNKNOWN_TYPE = NamedType("_")


def collection_of(kind: str, *arguments: Type | None) -> Type:
    return NamedType(kind, tuple(argument or UNKNOWN_TYPE for argument in arguments))


@dataclass(frozen=True, eq=False)
class Typing:
    scope: VisibleNames
    variables: Mapping[str, Type | None]

    def bind(self, variables: Mapping[str, Type | None]) -> "Typing":
        return replace(self, variables={**self.variables, **variables}) if variables else self

    def of(self, expression: Expression) -> Type | None:
        if is_formula(expression):
            return BOOL
        if is_length(expression):
            return INT
        if table := as_tabulation(expression):
            return collection_of("seq", self.bind({table[1]: INT}).of(table[2]))
        if isinstance(expression, nodes.Name) and expression.name in self.variables:
            return self.variables[expression.name]
        found = _written(self._resolver().visit(expression, ChainMap(self._locals)))
        is_computed = isinstance(expression, nodes.Binary | nodes.Unary | nodes.Conditional)
        return _widened(found) if is_computed else found

    def inside(self, binder: Node) -> "Typing":
        """Return the typing under a node that binds variables. One of no type counts as `int`."""
        if isinstance(binder, nodes.Let):
            pairs = zip(binder.patterns, binder.values, strict=False)
            return self.bind({p.name: self.of(v) for p, v in pairs if isinstance(p, Variable)})
        if not (variables := getattr(binder, "variables", ())):
            return self
        inner = ChainMap[str, Local]({}, self._locals)
        self._resolver().quantify(variables, list(children(binder)), inner)
        shown = {name: _widened(_written(local.type)) for name, local in inner.maps[0].items()}
        return self.bind({v.name: v.type or shown.get(v.name) or INT for v in variables})

    def base(self, type_: Type | None) -> Type | None:
        """Return the type with synonyms and constraints stripped from its outermost part."""
        found = self._base(type_)
        return _widened(_written(replace(found, name=found.name.rstrip("?"), text="")))

    def kind(self, type_: Type | None) -> str:
        """Return `int`, `seq`, `array`, `tuple`, the name of a datatype, and so on; or nothing."""
        name = self._base(type_).name.rstrip("?")
        return "int" if name == "nat" else name

    def kind_of(self, expression: Expression) -> str:
        return self.kind(self.of(expression))

    def argument(self, type_: Type | None, position: int = 0) -> Type | None:
        """Return the type of a collection's members; at position -1, of a map's values."""
        return _written(self._base(type_).argument(position))

    def same(self, left: Type | None, right: Type | None) -> bool:
        left, right = self.base(left), self.base(right)
        if isinstance(left, NamedType) and isinstance(right, NamedType):
            pairs = zip(left.arguments, right.arguments, strict=False)
            return left.name == right.name and all(self.same(*pair) for pair in pairs)
        return left is not None and left == right

    def constructors(self, type_: Type | None) -> list[Constructor]:
        """Return them with the type's arguments filled in."""
        base, types = self._base(type_), self.scope.words.types
        if (datatype := base.symbol) is None:
            return []

        def filled(field: Variable) -> Variable:
            found = instantiate(types.read(field.type, datatype), types.instantiation(base))
            return Variable(field.name, _written(found))

        declared = constructors_of(datatype.declaration)
        return [replace(each, fields=tuple(map(filled, each.fields))) for each in declared]

    def _base(self, type_: Type | None) -> ValueType:
        return self.scope.words.types.base(self.scope.read(type_))

    def _resolver(self) -> Resolver:
        return Resolver(self.scope.words.names.lookup, self.scope.words.place)

    @cached_property
    def _locals(self) -> dict[str, Local]:
        return {name: Local(0, self.scope.read(type_)) for name, type_ in self.variables.items()}


def _widened(type_: Type | None) -> Type | None:
    return INT if type_ == NamedType("nat") else type_


def _written(found: ValueType) -> Type | None:
    parts = tuple(_written(each) or UNKNOWN_TYPE for each in found.arguments)
    if found.name == "arrow":
        return nodes.ArrowType(parts[:-1], "->", parts[-1])
    if found.name == "tuple":
        return nodes.TupleType(parts)
    if found.text == "string":
        return NamedType("string")
    return None if found == UNKNOWN else NamedType(found.name, parts)
