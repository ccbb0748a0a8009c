"""The target's view of a program: what its terms call, their types, and their definitions."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import Self

from lemmabot.analysis.contracts import has_receiver
from lemmabot.analysis.lookup import Referent
from lemmabot.analysis.program import analysis_of
from lemmabot.analysis.resolver import Local, Resolver, name_offset
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import INT, REAL, UNKNOWN, ValueType, instantiate, syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax.nodes import (
    TRUE,
    Binary,
    Call,
    Cardinality,
    Expression,
    Member,
    Name,
    Node,
    SetComprehension,
    Variable,
)
from lemmabot.dafny.syntax.scopes import fresh_name, substitute
from lemmabot.dafny.syntax.signatures import Formal
from lemmabot.dafny.syntax.walk import children, walk
from lemmabot.tactics.hints.reader import THIS, Reader, Values
from lemmabot.tactics.hints.spelling import Spelling, is_speakable
from lemmabot.tactics.logic.terms import binder_limits


@dataclass(frozen=True)
class Application:
    """A function or lemma with a value for each parameter, and for `this`."""

    symbol: Symbol
    values: Values

    def given(self, changes: Values) -> "Application":
        """Return it with other values for some of the parameters."""
        return Application(self.symbol, {**self.values, **changes})


class Vocabulary:
    def __init__(self, program: Program, target: Declaration) -> None:
        self.program, self.target, self.place = program, target, Symbol.of(target)
        self.names = analysis_of(program).names
        self.types = self.names.types
        self.spelling = Spelling(self.names, self.place)
        self.formals = self.resolver().formals()
        self.type_of = cache(self._type_of)
        self.parameters = cache(self._parameters)
        self.meaning = cache(self._meaning)
        self.base = cache(self._base)

    @property
    def itself(self) -> Application:
        return self.generic(self.place)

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
        self.spelling.callables[self.spelling.of(symbol)] = symbol
        return Call(self.spelling.of(symbol), arguments)

    def can_call(self, applied: Application) -> bool:
        """Return whether the call can be written here, with arguments of the right types."""
        return is_speakable(self.call(applied)) and all(
            self.fits(applied.values[name], instantiate(wanted, {}))
            for name, wanted in self.parameters(applied.symbol).items()
        )

    def applied(self, term: Node) -> Application | None:
        """Return what a call is a call of, if that is a function or lemma."""
        if not isinstance(term, Call):
            return None
        symbol, values = self.spelling.callables.get(term.callee), list(term.arguments)
        if symbol is None and isinstance(term.callee, Member):
            symbol = self.spelling.members.get(term.callee.name)
            values.insert(0, term.callee.receiver)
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
        """Return whether it is on a cycle of calls. Naming itself in a contract does not count."""
        cycle, own = analysis_of(self.program).dependencies.cycle(symbol), symbol.declaration
        return len(cycle) > 1 or bool(cycle and any(t.text == own.name for t in own.body_tokens))

    def kind_of(self, term: Expression, binders: tuple[Variable, ...] = ()) -> str:
        return self.kind(self.type_of(term, binders))

    def kind(self, written: ValueType) -> str:
        """Return `seq`, `set`, `int` and so on, or nothing if the type is not known."""
        name = self.base(written).name.rstrip("?")
        return "int" if name == "nat" else name

    def size_of(self, collection: Expression) -> Expression | None:
        if (kind := self.kind_of(collection)) == "array":
            return Member(collection, "Length")
        return Cardinality(collection) if kind in ("seq", "set", "map") else None

    def own_parameters(self, kind: str) -> list[Name]:
        return [Name(name) for name in self.itself.values if self.kind_of(Name(name)) == kind]

    def _base(self, written: ValueType) -> ValueType:
        """Strip synonyms and constraints. `type Size = x | 0 <= x` shows its base by a number."""
        if (found := self.types.base(written)) != UNKNOWN:
            return found
        declared = (each.symbol.declaration for each in self.types.layers(written) if each.symbol)
        numbers = [t.text for each in declared for t in each.tokens if t.text[0].isdigit()]
        return (REAL if "." in numbers[0] else INT) if numbers else UNKNOWN

    def reader(self, symbol: Symbol, text: Declaration) -> Reader:
        referents = self.names.resolution(text, symbol).referents
        return Reader(self.spelling, self.formals, symbol, referents)

    def written_out(self, term: Expression, values: Values) -> Expression:
        """Put values in the place of variables, and look into those that are built on the spot."""
        return Reader(self.spelling, self.formals, self.place, {}).read(term, values)

    def declaring(self, variables: Mapping[str, Local]) -> Self:
        """Return the view from a place inside the body, where these are in scope too."""
        inner = copy(self)
        inner.formals, inner.type_of = {**self.formals, **variables}, cache(inner._type_of)
        return inner

    def bound(self, binder: Node) -> dict[str, Local]:
        """Return a quantifier's variables, with the types that the text around them shows."""
        scope = ChainMap[str, Local]({}, self.formals)
        variables = getattr(binder, "variables", ())
        self.resolver().quantify(variables, list(children(binder))[len(variables) :], scope)
        return dict(scope.maps[0])

    def resolver(self) -> Resolver:
        return Resolver(self.names.lookup, self.place)

    def fresh(self, *wanted: str) -> str:
        """Return a name for a new variable, which hides nothing."""
        meanings = ((name, self.names.dotted(name, self.place)) for name in wanted)
        names = [name for name, found in meanings if found.is_guess or not found.is_found] or [
            f"{wanted[0]}'"
        ]
        return next((n for n in names if n not in self.formals), fresh_name(names[0], self.formals))

    def as_sibling(self, declaration: str) -> str:
        """Return the text of a new declaration, such that the target can use it."""
        return "static " * ("static" in self.target.modifiers) + declaration

    def unfolded(self, term: Expression) -> Expression:
        """Return what a call that is not recursive stands for, or a test of being in a set."""
        if isinstance(term, Binary) and term.operator == "in":
            match self.unfolded(term.right):
                case SetComprehension(_, (variable,), limit, None):
                    return substitute(binder_limits([variable], limit), {variable.name: term.left})
        applied = self.applied(term)
        body = self.body(applied) if applied and not self.is_recursive(applied.symbol) else None
        return body or term

    def recursion(self, term: Node) -> Application | None:
        """Return what a term applies, if that is a recursive function."""
        applied = self.applied(term)
        return applied if applied and self.is_recursive(applied.symbol) else None

    def passed_on(self, function: Symbol) -> Iterator[tuple[str, Expression]]:
        """Yield each parameter that a function changes when it calls itself, with the new value."""
        for applied in map(self.applied, walk(self.body(self.generic(function)) or TRUE)):
            if applied and applied.symbol == function:
                yield from (each for each in applied.values.items() if each[1] != Name(each[0]))

    def generic(self, symbol: Symbol) -> Application:
        """Return a function or lemma applied to its own parameters."""
        return Application(symbol, {name: Name(name) for name in self.parameters(symbol)})

    def constructors(self, datatype: ValueType) -> list[Referent]:
        base = self.types.base(datatype)
        if base.symbol is None:
            return []
        given, declared = self.types.instantiation(base), self.types.signature(base.symbol)
        return [Referent((base.symbol,), each.name, given=given) for each in declared.constructors]

    def fits(self, term: Expression, wanted: ValueType, binders: tuple[Variable, ...] = ()) -> bool:
        """Return whether a term may have a type. What is not known is taken to fit."""
        return self.agree(wanted, self.type_of(term, binders))

    def instantiated(
        self, declared: Mapping[str, ValueType], values: Values, binders: tuple[Variable, ...]
    ) -> dict[str, ValueType]:
        """Return the types of parameters, with the type arguments that some values show."""
        actual = [self.type_of(value, binders) for value in values.values()]
        given = self.types.infer([declared[name] for name in values], actual, {})
        return {name: instantiate(each, given) for name, each in declared.items()}

    def agree(self, wanted: ValueType, given: ValueType) -> bool:
        """Return whether two types may be the same, but for their constraints."""
        wanted, given = map(self.base, (wanted, given))
        if UNKNOWN in (wanted, given):
            return True
        names = {each.name.replace("nat", "int") for each in (wanted, given)}
        is_same = wanted.symbol == given.symbol and (wanted.symbol or len(names) == 1)
        if wanted.name in ("arrow", "tuple") and len(wanted.arguments) != len(given.arguments):
            return False
        return bool(is_same) and all(map(self.agree, wanted.arguments, given.arguments))

    def _formals_of(self, symbol: Symbol) -> Sequence[Formal]:
        return self.types.signature(symbol).parameters

    def _meaning(self, name: Node) -> Referent:
        """Return what a name refers to at the target, wherever the term was written or made."""
        if isinstance(name, Expression) and name in self.spelling.callables:
            return Referent((self.spelling.callables[name],))
        resolver = self.resolver()
        if isinstance(name, Name | Member):
            resolver.visit(name, ChainMap(self.formals))
        return resolver.found.referents.get(name_offset(name), Referent())

    def _type_of(self, term: Expression, binders: tuple[Variable, ...] = ()) -> ValueType:
        bound = {each.name: Local(0, self.types.read(each.type, self.place)) for each in binders}
        return self.resolver().visit(term, ChainMap(bound, self.formals))
