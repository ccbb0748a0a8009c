"""The target's view of a program: what its terms call, their types, and their definitions."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from lemmabot.analysis.contracts import has_receiver
from lemmabot.analysis.lookup import Referent
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.resolver import Local, Resolver
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import ValueType, syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax.nodes import Call, Expression, Member, Name, Node, Variable
from lemmabot.dafny.syntax.signatures import ConstructorSyntax, Formal
from lemmabot.tactics.hints.reader import THIS, Reader, Values
from lemmabot.tactics.hints.spelling import Spelling

if TYPE_CHECKING:
    from lemmabot.tactics.hints.lemma_index import LemmaIndex


@dataclass(frozen=True)
class Application:
    """A function or lemma with a value for each parameter, and for `this`."""

    symbol: Symbol
    values: Values


class Vocabulary:
    def __init__(self, program: Program, target: Declaration) -> None:
        self.program, self.target, self.place = program, target, Symbol.of(target)
        self.names = analysis_of(program).names
        self.types = self.names.types
        self.spelling = Spelling(self.names, self.place)
        self.formals = Resolver(self.names.lookup, self.place).formals()
        self.constructors: dict[Expression, ConstructorSyntax] = {}
        self.index: LemmaIndex | None = None
        self.type_of = cache(self._type_of)
        self.parameters = cache(self._parameters)
        self._callables: dict[Expression, Symbol] = {}
        self._members: dict[str, Symbol] = {}

    @property
    def itself(self) -> Application:
        return Application(self.place, {name: Name(name) for name in self.parameters(self.place)})

    def _parameters(self, symbol: Symbol) -> dict[str, ValueType]:
        found = {f.name: self.types.read(f.type, symbol) for f in self._formals_of(symbol)}
        owner = self.names.table.owner(symbol)
        is_member = owner and has_receiver(symbol.declaration)
        return {THIS.name: self.types.itself(owner), **found} if owner and is_member else found

    def call(self, applied: Application) -> Call:
        symbol, values = applied.symbol, applied.values
        arguments = tuple(values[formal.name] for formal in self._formals_of(symbol))
        if THIS.name in values:
            return Call(Member(values[THIS.name], symbol.declaration.name), arguments)
        return Call(self.spelling.of(symbol), arguments)

    def applied(self, term: Node) -> Application | None:
        """Return what a call is a call of, if that is a function or lemma."""
        if not isinstance(term, Call):
            return None
        symbol, values = self._callables.get(term.callee), list(term.arguments)
        if symbol is None and isinstance(term.callee, Member):
            symbol, values = self._members.get(term.callee.name), [term.callee.receiver, *values]
        if symbol is None or len(values) != len(self.parameters(symbol)):
            return None
        return Application(symbol, dict(zip(self.parameters(symbol), values, strict=True)))

    def clauses(self, applied: Application, keyword: str) -> list[Expression]:
        values = dict(applied.values)
        if applied.symbol.declaration.kind.is_function:
            results = self.types.signature(applied.symbol).results
            values |= {result.name: self.call(applied) for result in results}
        return [
            self.reader(applied.symbol, version).read(part, values)
            for version in self.names.table.versions(applied.symbol)
            for clause in syntax_of(version).clauses
            if clause.keyword == keyword
            for part in clause.expressions
        ]

    def body(self, applied: Application) -> Expression | None:
        for version in reversed(self.names.table.versions(applied.symbol)):
            if isinstance(body := syntax_of(version).body, Expression):
                return self.reader(applied.symbol, version).read(body, applied.values)
        return None

    def is_recursive(self, symbol: Symbol) -> bool:
        return bool(analysis_of(self.program).dependencies.cycle(symbol))

    def kind_of(self, term: Expression, binders: tuple[Variable, ...] = ()) -> str:
        """Return `seq`, `set`, `int` and so on, or nothing if the type is not known."""
        name = self.types.base(self.type_of(term, binders)).name
        return "int" if name == "nat" else name

    def reader(self, symbol: Symbol, text: Declaration) -> Reader:
        return Reader(self, symbol, self.names.resolution(text, symbol).referents)

    def named(self, found: Referent) -> Expression | None:
        """Spell what needs no receiver, and remember what the spelling stands for."""
        if (symbol := found.only) is None:
            return None
        if constructor := self.types.constructor(symbol, found.part):
            spelled = self.spelling.of(symbol, found.part)
            self.constructors[spelled] = constructor
            return spelled
        is_callable = symbol.declaration.kind.is_callable and not found.part
        if has_receiver(symbol.declaration) or (found.part and symbol.declaration.kind.is_type):
            self._members |= {symbol.declaration.name: symbol} if is_callable else {}
            return None
        spelled = self.spelling.of(symbol)
        self._callables |= {spelled: symbol} if is_callable else {}
        return spelled

    def _formals_of(self, symbol: Symbol) -> Sequence[Formal]:
        return self.types.signature(symbol).parameters

    def _type_of(self, term: Expression, binders: tuple[Variable, ...] = ()) -> ValueType:
        bound = {each.name: Local(0, self.types.read(each.type, self.place)) for each in binders}
        return Resolver(self.names.lookup, self.place).visit(term, ChainMap(bound, self.formals))
