"""The types of expressions, as far as the tactics need them. None means that it is not known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression, NamedType, Node, Type, Variable
from lemmabot.dafny.syntax.walk import AnyNode, children, rewrite, walk
from lemmabot.tactics.logic.terms import as_tabulation, is_formula, is_length
from lemmabot.tactics.scope import Constructor, VisibleNames

INT = NamedType("int")
BOOL = NamedType("bool")
CHAR = NamedType("char")
UNKNOWN_TYPE = NamedType("_")
MAX_SYNONYM_DEPTH = 8


def collection_of(kind: str, *arguments: Type | None) -> Type:
    return NamedType(kind, tuple(argument or UNKNOWN_TYPE for argument in arguments))


@dataclass(frozen=True, eq=False)
class Typing:
    scope: VisibleNames
    variables: Mapping[str, Type | None]

    def bind(self, variables: Mapping[str, Type | None]) -> "Typing":
        return replace(self, variables={**self.variables, **variables})

    def base(self, type_: Type | None) -> Type | None:
        """The type with synonyms and constraints stripped from its outermost part."""
        for _ in range(MAX_SYNONYM_DEPTH):
            if not isinstance(type_, NamedType):
                break
            if type_.name in ("string", "nat"):
                return INT if type_.name == "nat" else collection_of("seq", CHAR)
            if (synonym := self.scope.synonym(type_.name)) is None:
                return NamedType(type_.name.rstrip("?"), type_.arguments)
            type_ = _instance(synonym[1], dict(zip(synonym[0], type_.arguments, strict=False)))
        return type_

    def kind(self, type_: Type | None) -> str:
        """`int`, `seq`, `array`, `tuple`, the name of a datatype, and so on; or nothing."""
        base = self.base(type_)
        return "tuple" if isinstance(base, nodes.TupleType) else getattr(base, "name", "")

    def kind_of(self, expression: Expression) -> str:
        return self.kind(self.of(expression))

    def argument(self, type_: Type | None, position: int = 0) -> Type | None:
        """The type of a collection's members; at position -1, of a map's values."""
        base = self.base(type_)
        return base.arguments[position] if isinstance(base, NamedType) and base.arguments else None

    def same(self, left: Type | None, right: Type | None) -> bool:
        left, right = self.base(left), self.base(right)
        if isinstance(left, NamedType) and isinstance(right, NamedType):
            pairs = zip(left.arguments, right.arguments, strict=False)
            return left.name == right.name and all(self.same(*pair) for pair in pairs)
        return left is not None and left == right

    def constructors(self, type_: Type | None) -> list[Constructor]:
        """With the type's arguments filled in."""
        base = self.base(type_)
        if not isinstance(base, NamedType):
            return []
        found = []
        for constructor in self.scope.constructors(base.name):
            arguments = _match(constructor.datatype, base)
            fields = tuple(_instance(field, arguments) for field in constructor.fields)
            found.append(replace(constructor, fields=fields))
        return found

    def of(self, expression: Expression) -> Type | None:
        if is_formula(expression):
            return BOOL
        if is_length(expression):
            return INT
        match expression:
            case nodes.Literal(kind):
                return NamedType(kind.value)
            case nodes.Name(name):
                return self._name(name)
            case nodes.Member(receiver, name):
                return self._member(self.of(receiver), name) or self._name(name)
            case nodes.Call():
                return self._call(expression)
            case nodes.Conversion(operator, _, type_):
                return type_ if operator == "as" else BOOL
            case nodes.Binary(_, left, right) | nodes.Conditional(_, left, right):
                return self._widen(self.of(left) or self.of(right))
            case nodes.Unary(_, inner):
                return self._widen(self.of(inner))
            case nodes.Old(inner) | nodes.IndexUpdate(inner) | nodes.FieldUpdate(inner):
                return self.of(inner)
            case nodes.Let():
                return self.inside(expression).of(expression.body)
            case nodes.Match(_, cases):
                return next(filter(None, (self.of(case.body) for case in cases)), None)
        return self._collection(expression)

    def inside(self, binder: Node) -> "Typing":
        """The typing under a node that binds variables."""
        if isinstance(binder, nodes.Let):
            pairs = zip(binder.patterns, binder.values, strict=False)
            return self.bind({p.name: self.of(v) for p, v in pairs if isinstance(p, Variable)})
        typing = self
        for variable in cast(Sequence[Variable], getattr(binder, "variables", ())):
            typing = typing.bind({variable.name: variable.type or typing.guess(variable, binder)})
        return typing

    def guess(self, variable: Variable, uses: Node) -> Type | None:
        """The type of a bound variable, from how it is used."""
        if variable.domain:
            return self.argument(self.of(variable.domain))
        name = nodes.Name(variable.name)
        for part in walk(uses):
            match part:
                case nodes.Binary("in" | "!in", item, collection) if item == name:
                    return self.argument(self.of(collection))
                case nodes.Call(_, arguments) if name in arguments:
                    if function := self.scope.called(part):
                        return self._widen(function.parameters[arguments.index(name)].type)
        return INT

    def _widen(self, type_: Type | None) -> Type | None:
        return INT if type_ == NamedType("nat") else type_

    def _name(self, name: str) -> Type | None:
        if name in self.variables:
            return self.variables[name]
        if field := self.scope.field(name):
            return field.type
        constructor = self.scope.constructor(nodes.Name(name))
        return NamedType(constructor.datatype.name) if constructor else None

    def _member(self, owner: Type | None, name: str) -> Type | None:
        base = self.base(owner)
        if isinstance(base, nodes.TupleType) and name.isdigit() and int(name) < len(base.items):
            return base.items[int(name)]
        if self.kind(base) == "map" and name in ("Keys", "Values"):
            return collection_of("set", self.argument(base, 0 if name == "Keys" else -1))
        if name == "Floor":
            return INT
        fields = (field for constructor in self.constructors(base) for field in constructor.fields)
        return next((field.type for field in fields if field.name == name), None)

    def _call(self, call: nodes.Call) -> Type | None:
        callee = self.base(self.of(call.callee))
        if isinstance(callee, nodes.ArrowType):
            return callee.result
        formals: Sequence[Variable]
        if function := self.scope.called(call):
            formals, result = function.parameters, function.result_type
            generic = bool(function.type_parameters)
        elif constructor := self.scope.constructor(call):
            formals, result, generic = constructor.fields, constructor.datatype, True
        else:
            return None
        arguments: dict[str, Type] = {}
        for formal, actual in zip(formals if generic else (), call.arguments, strict=False):
            arguments |= _match(formal.type, self.base(self.of(actual)))
        return result and _instance(result, arguments)

    def _collection(self, expression: Expression) -> Type | None:
        if table := as_tabulation(expression):
            return collection_of("seq", self.bind({table[1]: INT}).of(table[2]))
        match expression:
            case nodes.Index(collection):
                owner = self.of(collection)
                return INT if self.kind(owner) == "multiset" else self.argument(owner, -1)
            case nodes.Slice(collection):
                return collection_of("seq", self.argument(self.of(collection)))
            case nodes.Display("tuple", items):
                return nodes.TupleType(tuple(self.of(item) or INT for item in items))
            case nodes.Display(kind, items):
                return collection_of(kind, self.of(items[0]) if items else None)
            case nodes.Builtin("multiset", (argument,)):
                return collection_of("multiset", self.argument(self.of(argument)))
            case nodes.SetComprehension(kind, variables, _, term):
                member = self.inside(expression).of(term or nodes.Name(variables[0].name))
                return collection_of(kind, member)
            case nodes.MapDisplay(kind) | nodes.MapComprehension(kind):
                return NamedType(kind)
        return None


def _match(formal: Node | None, actual: Node | None) -> dict[str, Type]:
    """What the type parameters in `formal` stand for."""
    if formal is None or not isinstance(actual, Type):
        return {}
    if isinstance(formal, NamedType) and not formal.arguments:
        return {formal.name: actual} if formal.name not in ("int", "nat") else {}
    found: dict[str, Type] = {}
    for pair in zip(children(formal), children(actual), strict=False):
        found |= _match(*pair)
    return found


def _instance(generic: AnyNode, arguments: Mapping[str, Type]) -> AnyNode:
    def fill(node: Node) -> Node:
        is_parameter = isinstance(node, NamedType) and not node.arguments
        return arguments.get(getattr(node, "name", ""), node) if is_parameter else node

    return rewrite(generic, fill)
