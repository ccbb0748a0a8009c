"""The target's vocabulary, as the tactics that write code need it.

Names, types and patterns are those of `hints/vocabulary` and `hints/reader`. But code is written
from these terms, so they keep their `var`, their `match` and the direction of their comparisons.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

from lemmabot.analysis.contracts import has_receiver
from lemmabot.analysis.lookup import Referent
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import BOOL, ValueType, syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.run.dialect import Dialect
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax.nodes import Call, Expression, Let, Match, Name, Node
from lemmabot.dafny.syntax.signatures import ConstructorSyntax
from lemmabot.dafny.syntax.walk import last_name, map_children
from lemmabot.tactics.hints.reader import THIS, Reader, Values
from lemmabot.tactics.hints.vocabulary import Vocabulary
from lemmabot.tactics.logic.terms import unique


class Routine:
    """A function, predicate, method, constructor or lemma, with the clauses that it inherits."""

    def __init__(self, scope: "Scope", symbol: Symbol) -> None:
        self._scope, self._generic = scope, scope.generic(symbol)
        self.symbol, self.declaration = symbol, symbol.declaration
        self.name, self.ghost = symbol.declaration.name, scope.dialect.is_ghost(symbol.declaration)
        self.parameters = {n: t for n, t in scope.parameters(symbol).items() if n != THIS.name}
        results = scope.types.signature(symbol).results
        self.results = {each.name: scope.types.read(each.type, symbol) for each in results}
        self.result_type: ValueType = next(iter(self.results.values()), BOOL)
        self.clauses = cache(lambda keyword: unique(scope.clauses(self._generic, keyword)))

    @cached_property
    def body(self) -> Expression | None:
        return self._scope.body(self._generic)

    @cached_property
    def is_recursive(self) -> bool:
        return self.body is not None and self._scope.is_recursive(self.symbol)

    @property
    def frame(self) -> list[Expression]:
        """What it reads, or what it modifies."""
        return self.clauses("reads" if self.declaration.kind.is_function else "modifies")

    @property
    def own_call(self) -> Call:
        """A call with its parameters as the arguments."""
        call = self._scope.call(self._generic)
        return Call(Name(self.name), call.arguments) if has_receiver(self.declaration) else call


@dataclass(frozen=True)
class Field:
    name: str
    ghost: bool
    mutable: bool
    defined: bool
    """It is a constant with a value of its own."""


class Scope(Vocabulary):
    def __init__(self, program: Program, target: Declaration, dialect: Dialect) -> None:
        super().__init__(program, target)
        self.dialect = dialect
        self.routine = cache(lambda symbol: Routine(self, symbol))
        self.own = self.routine(self.place)
        self.patterns = self.reader(self.place, target)
        fields = (name for d in program.declarations if d.kind == "var" for name in d.introduces)
        self.declared = frozenset((*(d.name for d in program.declarations), *fields))

    def reader(self, symbol: Symbol, text: Declaration) -> Reader:
        return _FormKeeper(self, symbol, self.names.resolution(text, symbol).referents)

    def called(self, node: Node) -> Routine | None:
        """Return the function that the node is a call of."""
        if not isinstance(node, Call):
            return None
        named = (s for s in self.meaning(node.callee).symbols if s.declaration.kind.is_function)
        routines = map(self.routine, named)
        return next(
            (each for each in routines if len(each.parameters) == len(node.arguments)), None
        )

    def constructor(self, node: Node) -> ConstructorSyntax | None:
        """Return the datatype constructor that the node names or applies."""
        callee = node.callee if isinstance(node, Call) else node
        found = (self.types.constructor(s, last_name(callee)) for s in self.meaning(callee).symbols)
        return next(filter(None, found), None)

    def fields_of(self, owner: Declaration | None) -> Iterator[Field]:
        """Yield the fields and constants of a module, or of a class and its traits."""
        traits = (
            self.names.table.traits_of(Symbol.of(owner)) if owner and owner.kind.is_type else ()
        )
        owners = [owner, *(each.declaration for each in traits)]
        for member in self.program.declarations if owner else ():
            if member.parent in owners and member.kind in ("var", "const"):
                found, is_ghost = syntax_of(member), "ghost" in member.modifiers
                for formal in (each for each in found.fields if each.type):
                    yield Field(formal.name, is_ghost, member.kind == "var", found.body is not None)


class _FormKeeper(Reader):
    """Respells only names. Patterns are matched later, so it finds constructors by their names."""

    def __init__(self, scope: Scope, symbol: Symbol, referents: Mapping[int, Referent]) -> None:
        super().__init__(scope.spelling, scope.formals, symbol, referents)
        self._scope, self._mirrors = scope, False

    def _read(self, node: Node, values: Values) -> Node:
        if isinstance(node, Let | Match):
            return map_children(node, lambda child: self._read(child, values))
        return super()._read(node, values)

    def _constructor(self, value: Expression) -> ConstructorSyntax | None:
        return self._scope.constructor(value)

    def _tested(self, pattern: Node, name: str) -> ConstructorSyntax | None:
        return self._scope.constructor(Name(name))
