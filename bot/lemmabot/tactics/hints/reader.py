"""Translate the text of one declaration into the target's words, for given arguments.

The result has one spelling for each thing: names as the target writes them, `<` for `>`, no
`var`, and conditionals in the place of `match`. So two terms mean the same if they are equal.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import cast

from lemmabot.analysis.lookup import Referent
from lemmabot.analysis.resolver import name_offset
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import FALSE, TRUE, Call, Expression, Member, Name, Node, Variable
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.scopes import free_variables, fresh_name, pattern_variables
from lemmabot.dafny.syntax.signatures import ConstructorSyntax
from lemmabot.dafny.syntax.walk import map_children, walk
from lemmabot.tactics.hints.spelling import Spelling, is_speakable, unspeakable
from lemmabot.tactics.logic import terms

THIS = Name("this")
LARGEST_TERM = 150
"""In nodes. Nobody would want to read a larger one in a proof."""
Values = Mapping[str, Expression]

_MIRRORED = {">": "<", ">=": "<=", "<==": "==>"}


class Reader:
    def __init__(
        self,
        spelling: Spelling,
        in_scope: Collection[str],
        symbol: Symbol,
        referents: Mapping[int, Referent],
    ) -> None:
        self._spelling, self._in_scope = spelling, in_scope
        self._symbol, self._referents = symbol, referents
        self._mirrors = True

    def read(self, expression: Expression, values: Values) -> Expression:
        return cast(Expression, self._read(expression, values))

    def _read(self, node: Node, values: Values) -> Node:
        match node:
            case Name() | Member():
                return self._name(node, values)
            case nodes.Instantiation(plain) | nodes.StatementExpression(_, plain):
                return self._read(plain, values)
            case nodes.Let():
                return self.read(node.body, self.declared(node, values))
            case nodes.Match(subject, cases) if cases:
                value: Expression = unspeakable("")
                for test, case, inner in reversed(
                    [*self.arms(self.read(subject, values), cases, values)]
                ):
                    value = terms.conditional(test, self.read(case.body, inner), value)
                return value
            case nodes.Conditional(condition, then, otherwise):
                values = self.bind(getattr(condition, "variables", ()), values)[1]
                parts = (self.read(part, values) for part in (condition, then, otherwise))
                return terms.conditional(*parts)
            case nodes.Binary(operator, left, right) if operator in _MIRRORED and self._mirrors:
                return self._read(nodes.Binary(_MIRRORED[operator], right, left), values)
            case nodes.NamedType():
                return self._type(node)
        if variables := getattr(node, "variables", ()):
            bound, inner = self.bind(variables, values)
            # To the solver, a lambda or a comprehension that is spelled otherwise is another value.
            reader = copy(self)
            reader._mirrors &= isinstance(node, nodes.Quantifier)
            rest = map_children(replace(node, variables=()), lambda c: reader._read(c, inner))  # type: ignore[call-arg]
            return replace(rest, variables=bound)  # type: ignore[call-arg]
        return map_children(node, lambda child: self._read(child, values))

    def bind(
        self, variables: Sequence[Variable], values: Values
    ) -> tuple[tuple[Variable, ...], Values]:
        """Rename bound variables so that they capture nothing."""
        taken = {*self._in_scope, *(n for v in values.values() for n in free_variables(v))}
        bound = []
        for variable in variables:
            name = fresh_name(variable.name, taken)
            taken.add(name)
            values = {**values, variable.name: Name(name)}
            found = map_children(replace(variable, name=name), lambda c: self._read(c, values))  # noqa: B023
            is_lost = found.type and not is_speakable(found.type)
            bound.append(replace(found, type=None) if is_lost else found)
        return tuple(bound), values

    def declared(self, node: Node, values: Values) -> Values:
        """Return the values after a `var`, whether it is an expression or a statement."""
        patterns, given = getattr(node, "patterns", ()), getattr(node, "values", ())
        operator = getattr(node, "operator", None)
        found = {**values, **{v.name: unspeakable(v.name) for v in pattern_variables(patterns)}}
        if operator in (":=", ":-") and len(patterns) == len(given):
            for pattern, value in zip(patterns, given, strict=True):
                read = self.read(value, values)
                read = Call(Member(read, "Extract")) if operator == ":-" else read
                if terms.size(read) <= LARGEST_TERM:
                    self.match(pattern, read, found)
        return found

    def arms(
        self, subject: Expression, cases: Sequence[Node], values: Values
    ) -> Iterator[tuple[Expression, nodes.MatchCase, Values]]:
        """Yield the cases that can apply, each with its test and the values inside it."""
        for case in cast(Sequence[nodes.MatchCase], cases):
            inner = dict(values)
            if (test := self.match(case.pattern, subject, inner)) != FALSE:
                yield test, case, inner
            if test == TRUE:
                return

    def match(self, pattern: Node, value: Expression, bound: dict[str, Expression]) -> Expression:
        """Return when a pattern matches the value, and add what it binds to `bound`."""
        if isinstance(pattern, nodes.Literal):
            return terms.equal(value, pattern)
        if isinstance(pattern, nodes.AlternativePattern):
            return terms.disjoin(self.match(option, value, bound) for option in pattern.options)
        name, parts = getattr(pattern, "name", ""), getattr(pattern, "arguments", None) or ()
        constructor = self._tested(pattern, name) if name else None
        if name and not parts and constructor is None:
            bound[name] = value
            return TRUE
        fields = [each.name for each in constructor.fields] if constructor else range(len(parts))
        tests = [self.member(value, f"{name}?")] if name else []
        for position, (part, field) in enumerate(zip(parts, fields, strict=False)):
            if (
                self._constructor(value)
                and isinstance(value, Call)
                and position < len(value.arguments)
            ):
                inner = value.arguments[position]
            else:
                inner = self.member(value, str(field)) if field != "" else unspeakable(name)
            tests.append(self.match(part, inner, bound))
        return terms.conjoin(tests)

    def _tested(self, pattern: Node, name: str) -> ConstructorSyntax | None:
        found = self._referents.get(pattern.start, Referent()).symbols
        return self._spelling.types.constructor(found[0], name) if found else None

    def _constructor(self, value: Expression) -> ConstructorSyntax | None:
        return self._spelling.constructor_of(value)

    def _name(self, node: Name | Member, values: Values) -> Expression:
        found = self._referents.get(name_offset(node))
        if found and (spelled := self._spelling.named(found)):
            return spelled
        if isinstance(node, Member):
            return self.member(self.read(node.receiver, values), node.name)
        if found and found.only:
            return self.member(values.get(THIS.name, THIS), node.name)
        return values.get(node.name, node)

    def member(self, value: Expression, name: str) -> Expression:
        """Look into a value that is built on the spot."""
        arguments = value.arguments if isinstance(value, Call) else ()
        if built := self._constructor(value):
            if name.endswith("?"):
                return TRUE if name == f"{built.name}?" else FALSE
            fields = dict(zip((field.name for field in built.fields), arguments, strict=False))
            return fields.get(name, Member(value, name))
        match value:
            case nodes.FieldUpdate(before, updates) if name[0].islower():
                changed = {update.name: update.value for update in updates}
                return changed.get(name) or self.member(before, name)
            case nodes.Display("tuple", items) if name.isdigit() and int(name) < len(items):
                return items[int(name)]
        return Member(value, name)

    def _type(self, written: nodes.NamedType) -> Node:
        if self._symbol == self._spelling.place:
            return written
        generics = self._spelling.types.generics(self._symbol)
        if any(getattr(part, "name", "") in generics for part in walk(written)):
            return nodes.NamedType(unspeakable(written.name).name)
        found = self._referents.get(written.start, Referent()).only
        named = replace(written, name=show(self._spelling.of(found))) if found else written
        return map_children(named, lambda argument: self._read(argument, {}))
