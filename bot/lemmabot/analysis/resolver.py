"""Resolve every name in a declaration, inferring as many types as that takes.

Where a type cannot be inferred, a member's name stands for all members of that spelling. So the
answer can hold too much, and is meant never to hold too little.
"""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TypeGuard

from lemmabot.analysis import built_ins
from lemmabot.analysis.lookup import Lookup, Referent
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import BOOL, INT, UNKNOWN, ValueType, common, instantiate
from lemmabot.dafny.project.spelling import FAILURE_MEMBERS
from lemmabot.dafny.source.declarations import UNNAMED_CONSTRUCTOR, DeclarationKind
from lemmabot.dafny.syntax import nodes, statements
from lemmabot.dafny.syntax.nodes import Expression, Node
from lemmabot.dafny.syntax.signatures import DeclarationSyntax, Formal
from lemmabot.dafny.syntax.walk import children, walk

_RESULTS = "(results)"
"""The type of a call that has several results. No declared type can have this name."""
_DEEPEST_CONSTANT = 8


@dataclass(frozen=True)
class Local:
    """A parameter or variable."""

    binder: int
    """The offset at which it is declared."""
    type: ValueType


Scope = ChainMap[str, Local]


@dataclass
class Resolution:
    """What the names of one declaration mean, each by its offset."""

    referents: dict[int, Referent] = field(default_factory=dict)
    locals: dict[int, int] = field(default_factory=dict)
    """The offset of the variable's declaration. A declaration maps to itself."""
    implicit: list[tuple[int, Referent]] = field(default_factory=list)
    """What is called without being named: a constructor, or the members behind `:-`."""
    is_readable: bool = True

    def in_order(self) -> list[tuple[int, Referent]]:
        """Return all that is referred to, by name or not, each after its offset."""
        return sorted((*self.referents.items(), *self.implicit), key=lambda each: each[0])


def name_offset(node: Node) -> int:
    """Return the offset under which a `Resolution` has a node's name."""
    if isinstance(node, nodes.Member | nodes.FieldFrame):
        return node.end - len(node.name)
    return node.start


class Resolver:
    """Reads text as if it stood at `place`, which need not be where it was written."""

    def __init__(self, lookup: Lookup, place: Symbol, depth: int = 0) -> None:
        self.found = Resolution()
        self._lookup, self._types, self._place, self._depth = lookup, lookup.types, place, depth

    def declaration(self, syntax: DeclarationSyntax) -> Resolution:
        scope: Scope = ChainMap()
        if syntax.inherits_signature:
            scope.update(self.formals())
        for formal in (*syntax.parameters, *syntax.results):
            self._declare(formal, self._type(formal.type), scope)
        for constructor in syntax.constructors:
            fields = scope.new_child()
            for formal in constructor.fields:
                self._declare(formal, self._type(formal.type), fields)
            self._visit_all(constructor.fields, fields)
        if syntax.variable:
            self._declare(syntax.variable, self._type(syntax.variable.type), scope)
        parts = (syntax.variable, *syntax.constructors)
        self._visit_all((c for c in children(syntax) if not any(c is p for p in parts)), scope)
        return self.found

    def formals(self) -> dict[str, Local]:
        """Return the parameters and results of the place, inherited or not."""
        signature = self._types.signature(self._place)
        return {
            formal.name: Local(-1 - position, self._types.read(formal.type, self._place))
            for position, formal in enumerate((*signature.parameters, *signature.results))
        }

    def visit(self, node: Node, scope: Scope) -> ValueType:
        """Resolve the names in a node, and return its type if it is an expression."""
        match node:
            case nodes.Name() | nodes.Member() | nodes.Instantiation() | nodes.PrefixName():
                return self._designator(node, scope)[1]
            case nodes.Call():
                return self._call(node, scope)
            case nodes.Type():
                return self._type(node)
            case nodes.Conversion(operator, operand, written):
                self.visit(operand, scope)
                target = self._type(written)
                return target if operator == "as" else BOOL
            case nodes.New():
                return self._new(node, scope)
            case nodes.FieldFrame(owner, name):
                receiver = self.visit(owner, scope) if owner else self._this()
                self._note(node, self._lookup.member(receiver, name, self._place))
                return UNKNOWN
            case nodes.FieldUpdate(value, updates):
                updated = self.visit(value, scope)
                for update in updates:
                    self._note(update, self._lookup.member(updated, update.name, self._place))
                    self.visit(update.value, scope)
                return updated
        return self._binding(node, scope)

    def _binding(self, node: Node, scope: Scope) -> ValueType:
        """Visit a node that may declare variables."""
        match node:
            case nodes.Let(patterns, _, _, body):
                inner = scope.new_child()
                self._assign(node, patterns, inner)
                return self.visit(body, inner)
            case statements.Declare(patterns):
                self._assign(node, patterns, scope)
                self._visit_all(filter(None, [node.proof]), scope)
                return UNKNOWN
            case nodes.Match() | statements.MatchStatement():
                return self._match(node, scope)
            case nodes.BindingGuard(variables, condition):
                self.quantify(variables, [condition], scope)
                self._visit_all((*node.attributes, condition), scope)
                return BOOL
            case nodes.Conditional(guard, then, otherwise) | statements.If(guard, then, otherwise):
                inner = scope.new_child()
                self.visit(guard, inner)
                first = self.visit(then, inner)
                return common(first, self.visit(otherwise, scope)) if otherwise else UNKNOWN
            case statements.For(variable, first, _, limit):
                bound = common(self.visit(first, scope), self.visit(limit, scope))
                scope = scope.new_child()
                self._declare(variable, self._type(variable.type, bound), scope)
                self._visit_all(filter(None, (*node.clauses, node.body)), scope)
                return UNKNOWN
            case statements.Block() | statements.GuardedCase():
                scope = scope.new_child()
        parts = list(children(node))
        if variables := getattr(node, "variables", ()):
            scope, parts = scope.new_child(), parts[len(variables) :]
            self.quantify(variables, parts, scope)
        found = {id(part): self.visit(part, scope) for part in parts}
        if isinstance(node, statements.Assign) and node.operator == ":-":
            self._propagate(node.values[0], found[id(node.values[0])])
        bound_types = [scope[variable.name].type for variable in variables]
        return built_ins.type_of(node, lambda part: found[id(part)], bound_types, self._types)

    def _visit_all(self, parts: Iterable[Node], scope: Scope) -> list[ValueType]:
        return [self.visit(part, scope) for part in parts]

    def _designator(
        self, node: Expression, scope: Scope, *, is_qualifier: bool = False
    ) -> tuple[Referent, ValueType]:
        lookup, place = self._lookup, self._place
        match node:
            case nodes.Name("this"):
                return Referent(), self._this()
            case nodes.Name(name) if name in scope:
                self.found.locals[node.start] = scope[name].binder
                return Referent(), scope[name].type
            case nodes.Name(name):
                found = lookup.bare(name, place, is_qualifier=is_qualifier)
            case nodes.Member(receiver, name):
                before, value = self._designator(receiver, scope, is_qualifier=True)
                if before.modules or (before.types and not before.is_guess):
                    found = lookup.qualified(before, name, place, is_qualifier=is_qualifier)
                elif before.is_guess and isinstance(receiver, nodes.Name):
                    found = lookup.guess(name, place)
                else:
                    found = lookup.member(value, name, place)
                if not found.is_found:
                    self._note(node, found)
                    return found, built_ins.member_type(self._types.base(value), name)
            case nodes.Instantiation(generic, written):
                found, _ = self._designator(generic, scope, is_qualifier=is_qualifier)
                names = self._types.signature(found.only).type_parameters if found.only else ()
                given = dict(zip(names, [self._type(each) for each in written], strict=False))
                found = replace(found, given={**found.given, **given})
                return found, self._value_of(found)
            case nodes.PrefixName(name, depth):
                self.visit(depth, scope)
                return self._designator(name, scope)
            case _:
                return Referent(), self.visit(node, scope)
        self._note(node, found)
        return found, self._value_of(found)

    def _value_of(self, found: Referent) -> ValueType:
        return instantiate(self._declared_type(found), found.given)

    def _declared_type(self, found: Referent) -> ValueType:
        """Return its type in terms of its own type parameters."""
        if (symbol := found.only) is None:
            return UNKNOWN
        types, kind = self._types, symbol.kind
        signature = types.signature(symbol)
        if kind is DeclarationKind.DATATYPE and found.part:
            if destructor := types.destructor(symbol, found.part):
                return types.read(destructor.type, symbol)
            return BOOL if found.part.endswith("?") else types.itself(symbol)
        if kind.is_callable and not found.part:
            results = [types.read(formal.type, symbol) for formal in signature.results]
            result = results[0] if len(results) == 1 else ValueType(_RESULTS, tuple(results))
            inputs = (types.read(formal.type, symbol) for formal in signature.parameters)
            return ValueType("arrow", (*inputs, result))
        wanted = found.part or symbol.name
        formals = (*signature.fields, *signature.parameters, *signature.results)
        written = next((formal.type for formal in formals if formal.name == wanted), None)
        if written is None and signature.body and self._depth < _DEEPEST_CONSTANT:
            return Resolver(self._lookup, symbol, self._depth + 1).visit(signature.body, ChainMap())
        return types.read(written, symbol)

    def _call(self, node: nodes.Call, scope: Scope) -> ValueType:
        callee, value = self._designator(node.callee, scope)
        actuals = self._visit_all(node.arguments, scope)
        if len(callee.symbols) > 1 and not callee.is_guess:  # constructors of several datatypes
            return UNKNOWN
        formals = self._parameters(callee)
        if callee.only is None or formals is None:
            return self._types.base(value).argument(-1)
        ordered = self._by_position(callee, formals, node.arguments, actuals)
        wanted = [self._types.read(formal.type, callee.only) for formal in formals]
        declared = self._declared_type(callee)
        result = declared if callee.part else declared.argument(-1)
        return instantiate(result, self._types.infer(wanted, ordered, callee.given))

    def _parameters(self, callee: Referent) -> Sequence[Formal] | None:
        """Return None for anything but a callable or a datatype's constructor."""
        if callee.only is None:
            return None
        if callee.part:
            constructor = self._types.constructor(callee.only, callee.part)
            return constructor.fields if constructor else None
        is_callable = callee.only.kind.is_callable
        return self._types.signature(callee.only).parameters if is_callable else None

    def _by_position(
        self,
        callee: Referent,
        formals: Sequence[Formal],
        arguments: Sequence[Expression],
        actuals: Sequence[ValueType],
    ) -> list[ValueType]:
        found = dict(zip((formal.name for formal in formals), actuals, strict=False))
        names = {a.name: t for a, t in zip(arguments, actuals, strict=True) if _is_named(a)}
        for argument in filter(_is_named, arguments):
            self._note(argument, Referent(callee.symbols, argument.name))
        if not names:
            return list(actuals)
        return [names.get(formal.name, found.get(formal.name, UNKNOWN)) for formal in formals]

    def _new(self, node: nodes.New, scope: Scope) -> ValueType:
        self._visit_all((part for part in children(node) if part is not node.type), scope)
        if node.sizes is not None or not isinstance(node.type, nodes.NamedType):
            return ValueType("array", (self._type(node.type),))
        written, name = node.type, UNNAMED_CONSTRUCTOR
        owner, _, last = written.name.rpartition(".")
        if owner and not self._lookup.table.types_named(written.name, self._place.module):
            written, name = replace(written, name=owner), last
        made = self._type(written)
        self.found.implicit.append((node.start, self._lookup.member(made, name, self._place)))
        return made

    def _match(self, node: nodes.Match | statements.MatchStatement, scope: Scope) -> ValueType:
        subject, results = self.visit(node.subject, scope), []
        self._visit_all(node.attributes, scope)
        for case in node.cases:
            inner = scope.new_child()
            self._pattern(case.pattern, subject, inner, is_case=True)
            results.append(self.visit(case.body, inner))
        return reduce(common, results) if results else UNKNOWN

    def _pattern(self, pattern: Node, value: ValueType, scope: Scope, *, is_case: bool) -> None:
        match pattern:
            case nodes.AlternativePattern(options):
                for option in options:
                    self._pattern(option, value, scope, is_case=is_case)
            case nodes.Variable(name, None) | nodes.ConstructorPattern(name, None) if is_case:
                found = self._lookup.pattern(value, name, self._place)
                if found:
                    self._note(pattern, found)
                else:
                    self._declare(pattern, value, scope)
            case nodes.Variable(_, written):
                self._declare(pattern, self._type(written, value), scope)
            case nodes.ConstructorPattern(name, arguments):
                parts: Sequence[ValueType] = self._types.base(value).arguments
                if name:
                    found = self._lookup.pattern(value, name, self._place)
                    self._note(pattern, found := found or self._lookup.guess(name, self._place))
                    parts = self._lookup.field_types(found)
                for position, argument in enumerate(arguments or ()):
                    part = parts[position] if position < len(parts) else UNKNOWN
                    self._pattern(argument, part, scope, is_case=is_case)

    def _assign(
        self, node: nodes.Let | statements.Declare, patterns: Sequence[Node], scope: Scope
    ) -> None:
        if node.operator == ":|":
            variables = [each for each in patterns if isinstance(each, nodes.Variable)]
            self.quantify(variables, node.values, scope)
            self._visit_all((*node.attributes, *node.values), scope)
            return
        values = self._visit_all(node.values, scope)
        if len(values) == 1 and values[0].name == _RESULTS:
            values = list(values[0].arguments)
        if node.operator == ":-" and values:
            values[:1] = self._propagate(node.values[0], values[0])
        for position, pattern in enumerate(patterns):
            value = values[position] if len(values) == len(patterns) else UNKNOWN
            self._pattern(pattern, value, scope, is_case=False)

    def _propagate(self, value: Expression, status: ValueType) -> list[ValueType]:
        """Note what `:-` calls, and return the type that it extracts, if any."""
        status = status.argument(0) if status.name == _RESULTS else status
        called = [self._lookup.member(status, name, self._place) for name in FAILURE_MEMBERS]
        is_known = not called[0].is_guess
        self.found.implicit += [(value.start, c) for c in called if not (is_known and c.is_guess)]
        if is_known and called[-1].is_guess:
            return []
        return [self._value_of(called[-1]).argument(-1)]

    def quantify(
        self, variables: Sequence[nodes.Variable], around: Sequence[Node], scope: Scope
    ) -> None:
        """Put bound variables into a scope, with the types that the text around them shows."""
        for variable in variables:
            domain = self.visit(variable.domain, scope) if variable.domain else UNKNOWN
            self._declare(variable, self._type(variable.type, self._types.element(domain)), scope)
        for variable in variables:
            if scope[variable.name].type == UNKNOWN:
                texts = filter(None, (*(each.range for each in variables), *around))
                scope[variable.name] = Local(variable.start, self._shown(variable, texts, scope))
        for variable in variables:
            self._visit_all(filter(None, (*variable.attributes, variable.range)), scope)

    def _shown(self, variable: nodes.Variable, texts: Iterable[Node], scope: Scope) -> ValueType:
        """Infer the type of a bound variable from `x in s`, `x < n` or a call that it goes to."""
        trial, itself = Resolver(self._lookup, self._place, self._depth), nodes.Name(variable.name)
        for part in (part for text in texts for part in _unbound_parts(text)):
            found = UNKNOWN
            match part:
                case nodes.Binary("in" | "!in", left, right) if left == itself:
                    found = self._types.element(trial.visit(right, scope.new_child()))
                case nodes.Chain(operands, operators) if itself in operands and "<" in operators:
                    found = INT
                case nodes.Call(callee, arguments) if itself in arguments:
                    arrow = trial.visit(callee, scope.new_child())
                    if arrow.name == "arrow":
                        found = arrow.argument(arguments.index(itself))
            if found != UNKNOWN:
                return found
        return UNKNOWN

    def _declare(
        self,
        binder: nodes.Variable | nodes.ConstructorPattern | Formal,
        of: ValueType,
        scope: Scope,
    ) -> None:
        if binder.name:
            scope[binder.name] = Local(binder.start, of)
            self.found.locals[binder.start] = binder.start

    def _type(self, written: nodes.Type | None, otherwise: ValueType = UNKNOWN) -> ValueType:
        if written is None:
            return otherwise
        generics, place = self._types.generics(self._place), self._place
        for part in walk(written):
            if isinstance(part, nodes.NamedType) and part.name not in generics:
                found = Referent(tuple(self._lookup.table.types_named(part.name, place.module)))
                if not found.is_found and not built_ins.is_type_name(part.name):
                    found = self._lookup.guess(part.name.rpartition(".")[2], place)
                self._note(part, found)
        return self._types.read(written, place)

    def _this(self) -> ValueType:
        owner = self._lookup.table.owner(self._place)
        return self._types.itself(owner) if owner else UNKNOWN

    def _note(self, node: Node, found: Referent) -> None:
        self.found.referents[name_offset(node)] = found


def _is_named(argument: Expression) -> TypeGuard[nodes.NamedArgument]:
    return isinstance(argument, nodes.NamedArgument)


def _unbound_parts(node: Node) -> Iterable[Node]:
    """Walk a tree, but not below anything that declares variables of its own."""
    pending = [node]
    for current in pending:
        yield current
        if not isinstance(current, nodes.Let | nodes.Match) and not hasattr(current, "variables"):
            pending += children(current)
