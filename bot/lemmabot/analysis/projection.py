"""Compare contracts across a change that adds a constructor, a field or a parameter.

Each side is fingerprinted by what it says about the values that both commits have.

Synonyms and named literals are written out. A new constructor's arms are left out, and so are
the arguments for a field or parameter that one side lacks. Where such a field or parameter is read,
the texts still differ. So equal texts agree on every old value, with no need to ask Dafny.

IDs are made from the plain fingerprints, which see every edit.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from lemmabot.analysis.canonical import Canonical
from lemmabot.analysis.contracts import ComparableContract
from lemmabot.analysis.dependencies import Edge
from lemmabot.analysis.emptiness import has_values
from lemmabot.analysis.fingerprints import (
    AUTO_REQUIRES,
    Fingerprints,
    NormalizedContract,
    Signature,
)
from lemmabot.analysis.hidden_clauses import HIDDEN_FRAME, has_hidden_frame
from lemmabot.analysis.history import History, has_same_tokens
from lemmabot.analysis.names import Names
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.renaming import Renaming
from lemmabot.analysis.shapes import Shape, shapes_of
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression, Node
from lemmabot.dafny.syntax.signatures import DeclarationSyntax, Formal
from lemmabot.dafny.syntax.walk import conjuncts, walk
from lemmabot.memo import cached_on_argument

_UNSHAPED = Shape()
_STRING = nodes.NamedType("seq", (nodes.NamedType("char"),))


class Projection:
    """What the two commits of one change have in common."""

    def __init__(self, history: History) -> None:
        self.shapes: dict[Declaration, Shape] = {}
        self.required: dict[Declaration, set[str]] = {}
        """What had no default on the base. No old text leaves it out, so a new default is idle."""
        self._redefined: set[Declaration] = set()
        for now, old in history.earlier.items():
            new = history.subjects[now]
            if has_same_tokens(old.declaration, now) and not now.may_refine:
                continue
            self.required[now] = _required(old.syntax)
            if old.declaration != now and (found := shapes_of(old, new)):
                self.shapes[old.declaration], self.shapes[now] = found
            if {old.declaration.kind, now.kind} & {"type", "const"} and (
                old.prints.definition(old.symbol) != new.prints.definition(new.symbol)
            ):
                self._redefined |= {old.declaration, now}
        self._prints = cache(self._projected)

    def prints(self, side: ComparableContract) -> Fingerprints:
        return self._prints(side.program, side.prints.renaming)

    def shape(self, symbol: Symbol) -> Shape:
        return self.shapes.get(symbol.declaration, _UNSHAPED)

    def abbreviated(self, found: Names, symbol: Symbol) -> Node | None:
        """Return the type or literal that a name stands for, unless the change redefines it."""
        declaration = symbol.declaration
        if declaration in self._redefined or declaration.kind not in ("type", "const"):
            return None
        syntax = syntax_of(declaration)
        if declaration.kind is DeclarationKind.TYPE:
            return None if syntax.constraint else syntax.base
        if not isinstance(syntax.body, Expression) or not syntax.fields:
            return None
        # A literal takes its type from where it stands, and bit-vector arithmetic wraps round.
        types = found.types.base(found.types.read(syntax.fields[0].type, symbol)).parts()
        named = (nodes.Name, nodes.Variable, nodes.Type)
        is_literal = not any(isinstance(node, named) for node in walk(syntax.body))
        return syntax.body if is_literal and all(t.name[:2] != "bv" for t in types) else None

    def _projected(self, program: Program, renaming: Renaming) -> Fingerprints:
        orders = {d: shape.order for d, shape in self.shapes.items() if shape.order}
        return _Prints(program, replace(renaming, positions=renaming.positions | orders), self)


def _required(syntax: DeclarationSyntax) -> set[str]:
    """Return the names of the parameters or fields that have no default value."""
    formals = (*syntax.parameters, *(f for case in syntax.constructors for f in case.fields))
    return {f.name for f in formals}.difference(f.name for f in formals if f.default)


@cached_on_argument
def projection_of(history: History) -> Projection:
    return Projection(history)


class _Prints(Fingerprints):
    def __init__(self, program: Program, renaming: Renaming, projection: Projection) -> None:
        super().__init__(analysis_of(program).names, analysis_of(program).dependencies, renaming)
        self._program, self._projection = program, projection

    def constructors(self, datatype: Symbol) -> frozenset[str]:
        shape = self._projection.shape(datatype)
        cases = self._names.types.signature(datatype).constructors
        return frozenset(
            self._case(datatype, case, {name for owner, name in shape.fields if owner == case.name})
            for case in cases
            if case.name not in shape.cases
        )

    def _default(self, owner: Symbol, formal: Formal) -> Expression | None:
        was_required = formal.name in self._projection.required.get(owner.declaration, ())
        return None if was_required else formal.default

    def defaults(self, symbol: Symbol) -> list[str]:
        shared = self._shared(symbol, super().defaults(symbol))
        return [f"{at}:={text}" for at, text in shared if text != "None"]

    def _contract(self, symbol: Symbol) -> NormalizedContract:
        found = super()._contract(symbol)
        frames = [*found.frames, *[HIDDEN_FRAME] * has_hidden_frame(self._program, symbol)]
        if symbol.kind is not DeclarationKind.LEMMA:
            # A call that leaves out an argument gets its guarantee for the default value.
            mentioned = set(re.findall(r"\bin(\d+)\b", " ".join(found.ensures)))
            frames += (d for d in self.defaults(symbol) if d.partition(":")[0] in mentioned)
        return replace(found, frames=tuple(frames))

    def _inferred_preconditions(self, function: Symbol) -> Iterator[str]:
        """Yield what `{:autoReq}` adds, which is nothing if no callee has a precondition."""
        called = self._graph.closure(self._graph.edges(function, Edge.VALUE), Edge.VALUE)
        if any(v.requires for each in called for v in self._table.versions(each)):
            yield from super()._inferred_preconditions(function)

    def _signature(self, symbol: Symbol) -> Signature:
        found, syntax = super()._signature(symbol), self._names.types.signature(symbol)
        is_idly_static = "static" in found.marks and self._has_receivers(symbol)
        idle = (*AUTO_REQUIRES, "static") if is_idly_static else AUTO_REQUIRES
        marks = tuple(mark for mark in found.marks if not mark.startswith(idle))
        parameters = tuple(text for _, text in self._shared(symbol, found.parameters))
        # A type parameter's variance only says which assignments are allowed.
        generics = tuple(re.sub("'[-+*!]'", "''", each) for each in found.generics)
        found = replace(found, marks=marks, generics=generics, parameters=parameters)
        result = syntax.results[0].type if syntax.results else None
        if self._projection.shape(symbol).is_curried and isinstance(result, nodes.ArrowType):
            write = self._writer(symbol.declaration, symbol).of
            parameters += tuple(map(write, result.parameters))
            return replace(found, parameters=parameters, results=(write(result.result),))
        return found

    def _has_receivers(self, member: Symbol) -> bool:
        """Return whether its type has a value. If not, only a static member promises anything."""
        owner, analysis = self._table.owner(member), analysis_of(self._program)
        return owner is not None and has_values(analysis, analysis.types.itself(owner))

    def _shared(self, symbol: Symbol, in_order: Sequence[str]) -> list[tuple[int, str]]:
        """Keep the items that belong to parameters of both commits, each with its number."""
        numbers = sorted(self.renaming.order(symbol.declaration, len(in_order)))
        extra = self._projection.shape(symbol).parameters
        return [(at, item) for at, item in zip(numbers, in_order, strict=False) if at not in extra]

    def _versions(
        self, symbol: Symbol
    ) -> Iterator[tuple[Canonical, Declaration, DeclarationSyntax | None]]:
        """Yield each version without the traits that it extends, which `inheritance` compares."""
        is_curried = self._projection.shape(symbol).is_curried
        for writer, version, syntax in super()._versions(symbol):
            if syntax and is_curried and isinstance(syntax.body, nodes.Lambda):
                writer.take_as_parameters(syntax.body.variables, len(syntax.parameters))
                yield writer, version, replace(syntax, body=syntax.body.body)
            else:
                yield writer, version, syntax and replace(syntax, extends=())

    def _writer(self, version: Declaration, symbol: Symbol) -> Canonical:
        return _Writer(self._names, self.renaming, version, symbol, self._projection)


class _Writer(Canonical):
    def __init__(
        self,
        found: Names,
        renaming: Renaming,
        text: Declaration,
        place: Symbol,
        projection: Projection,
    ) -> None:
        super().__init__(found, renaming, text, place)
        self._projection = projection
        self._given: Mapping[str, str] = {}
        """The type arguments of the synonym that is being written out."""
        self._depth = 0

    def conjuncts(self, expression: Expression) -> list[str]:
        parts = conjuncts(self._simplified(expression))
        return [self.of(part) for part in parts if self._truth(part) is not True]

    def _write(self, value: object) -> str:
        if isinstance(value, Expression):
            value = self._simplified(value)
        match value:
            case nodes.NamedType(name) if name in self._given:
                return self._given[name]
            case nodes.NamedType("string"):
                return super()._write(_STRING)
            case nodes.Match(_, cases):
                patterns = ((case, self._old_pattern(case.pattern)) for case in cases)
                kept = tuple(replace(case, pattern=old) for case, old in patterns if old)
                return super()._write(replace(value, cases=kept))
            case nodes.Call(callee, arguments) if self._has_only_extras(callee, arguments):
                return self._write(callee)
            case nodes.ConstructorPattern(_, parts) if self._has_only_extras(value, parts or ()):
                return self._write(replace(value, arguments=None))
            case nodes.NamedType() | nodes.Name() | nodes.Member():
                return self._written_out(value) or super()._write(value)
        return super()._write(value)

    def _written_out(self, name: nodes.NamedType | nodes.Name | nodes.Member) -> str:
        symbol = self._target(name).only
        meaning = symbol and self._projection.abbreviated(self._names, symbol)
        if not symbol or not meaning or self._depth > 32:  # Dafny refuses a cycle of synonyms
            return ""
        if not isinstance(name, nodes.NamedType):
            return "" if isinstance(meaning, nodes.Type) else self._write(meaning)
        generics = self._names.types.signature(symbol).type_parameters
        if len(generics) != len(name.arguments):
            return ""
        inner = _Writer(self._names, self._renaming, symbol.declaration, symbol, self._projection)
        inner._given = dict(zip(generics, map(self._write, name.arguments), strict=True))
        inner._depth = self._depth + 1
        return inner.of(meaning)

    def _has_only_extras(self, constructor: Node, arguments: Sequence[Node]) -> bool:
        """Return whether the other commit writes this constructor with no parentheses."""
        is_reshaped = arguments and self._shape(constructor).fields
        return bool(is_reshaped) and not self._placed(constructor, arguments)

    def _placed(self, callee: Node, arguments: Sequence[Node]) -> dict[str, Node]:
        shape, part = self._shape(callee), self._target(callee).part
        extra = {str(at) for at in shape.parameters - shape.defaulted}
        # To build a value with a field that is now gone was to say something about that field.
        if shape.is_new or isinstance(callee, nodes.ConstructorPattern):
            extra |= {name for case, name in shape.fields if case == part}
        return {k: v for k, v in super()._placed(callee, arguments).items() if k not in extra}

    def _simplified(self, node: Expression) -> Expression:
        """Return the part of a term that decides its value when no new constructor is about."""
        match node:
            case nodes.StatementExpression(_, inner):
                return self._simplified(inner)
            case _ if not self._projection.shapes:
                return node
            case nodes.Conditional(test, then, otherwise) if self._truth(test) is not None:
                return self._simplified(then if self._truth(test) else otherwise)
            case nodes.Binary("&&" | "||" as operator, left, right):
                for idle, other in ((left, right), (right, left)):
                    if self._truth(idle) is (operator == "&&"):
                        return self._simplified(other)
            case nodes.Binary("==>", left, right) if self._truth(left):
                return self._simplified(right)
            case nodes.Call(nodes.Call(callee, first), rest) if self._shape(callee).is_curried:
                return replace(node, callee=callee, arguments=(*first, *rest))
            case nodes.FieldUpdate(updated, updates):
                kept = tuple(u for u in updates if not self._is_new_field(u, u.name))
                return replace(node, updates=kept) if kept else self._simplified(updated)
        return node

    def _truth(self, test: Expression) -> bool | None:
        """Return what a test for a new constructor gives on every old value; None for others."""
        match test:
            case nodes.Member(value, name) if name.endswith("?") and self._is_new_case(test):
                return False if self._is_old_value(value) else None
            case nodes.Binary("==" | "!=" as operator, left, right):
                for built, value in ((left, right), (right, left)):
                    if self._builds_new_case(built) and self._is_old_value(value):
                        return operator == "!="
            case nodes.Unary("!", operand) if (inner := self._truth(operand)) is not None:
                return not inner
            case nodes.Binary("==>", left, _) if self._truth(left) is False:
                return True
            case nodes.Binary("&&" | "||" as operator, left, right):
                sides, decisive = (self._truth(left), self._truth(right)), operator == "||"
                return decisive if decisive in sides else None if None in sides else not decisive
        return None

    def _old_pattern(self, pattern: nodes.Pattern) -> nodes.Pattern | None:
        """Return a pattern less the alternatives that no old value matches; None if none does."""
        if isinstance(pattern, nodes.AlternativePattern):
            options = tuple(filter(None, map(self._old_pattern, pattern.options)))
            return replace(pattern, options=options) if options[1:] else next(iter(options), None)
        parts = pattern.arguments if isinstance(pattern, nodes.ConstructorPattern) else None
        is_old = not self._is_new_case(pattern) and all(map(self._old_pattern, parts or ()))
        return pattern if is_old else None

    def _is_old_value(self, term: Expression) -> bool:
        """Return whether it is a variable that both commits have, or a part of one."""
        match term:
            case nodes.Index(whole):
                return self._is_old_value(whole)
            case nodes.Member(whole, name):
                is_field = self._target(term).part and not self._is_new_field(term, name)
                return bool(is_field) and self._is_old_value(whole)
            case nodes.Name(name):
                binder = self._found.locals.get(term.start, 0)
                extra = (f"in{at}" for at in self._projection.shape(self._place).parameters)
                is_shared = binder in self._formals and self._formals[binder] not in extra
                return name == "this" or binder in self._bound or is_shared
        return False

    def _builds_new_case(self, term: Expression) -> bool:
        head = term.callee if isinstance(term, nodes.Call) else term
        return self._target(head).part in self._shape(head).cases

    def _is_new_case(self, name: Node) -> bool:
        return self._target(name).part.removesuffix("?") in self._shape(name).cases

    def _is_new_field(self, use: Node, name: str) -> bool:
        shape = self._shape(use)
        return shape.is_new and any(name == field for _, field in shape.fields)

    def _shape(self, name: Node) -> Shape:
        symbol = self._target(name).only
        return self._projection.shape(symbol) if symbol else _UNSHAPED
