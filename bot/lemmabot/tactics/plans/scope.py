"""The declarations that a target can see, in the form that the tactics for methods work on.

`analysis` says what a name means at the target. A term that was unfolded from another module can
hold a name that means nothing there; any declaration of that spelling then stands in for it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from lemmabot.analysis.contracts import Contract
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import UNKNOWN, ValueType, signature_of, syntax_of
from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax.nodes import (
    Call,
    Expression,
    Instantiation,
    Member,
    NamedType,
    Node,
    Type,
    Variable,
)
from lemmabot.dafny.syntax.parser import ParseError, parse_clauses, parse_expression
from lemmabot.dafny.syntax.signatures import Formal
from lemmabot.dafny.syntax.walk import last_name, walk
from lemmabot.tactics.hints.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Routine:
    """A function, predicate, method, constructor or lemma."""

    declaration: Declaration
    ghost: bool
    parameters: tuple[Variable, ...]
    results: tuple[Variable, ...]
    requires: tuple[Expression, ...]
    ensures: tuple[Expression, ...]
    frame: tuple[Expression, ...]
    """What it reads, or what it modifies."""
    decreases: tuple[Expression, ...]
    body: Expression | None

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def parameter_names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @property
    def result_type(self) -> Type | None:
        return self.results[0].type if self.results else NamedType("bool")

    @property
    def opaque(self) -> bool:
        return self.declaration.is_opaque

    @cached_property
    def type_parameters(self) -> list[str]:
        return list(signature_of(self.declaration).type_parameters)

    def bind(self, arguments: Sequence[Expression]) -> dict[str, Expression]:
        return dict(zip(self.parameter_names, arguments, strict=False))


@dataclass(frozen=True)
class Constructor:
    name: str
    datatype: NamedType
    """With its type parameters as arguments."""
    fields: tuple[Variable, ...]
    """A field that has no name has an empty one."""


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    ghost: bool
    mutable: bool
    defined: bool
    """It is a constant with a value of its own."""


class VisibleNames:
    def __init__(
        self, program: Program, target: Declaration, is_ghost: Callable[[Declaration], bool]
    ) -> None:
        self.target, self.program, self._is_ghost = target, program, is_ghost
        self.words = Vocabulary(program, target)
        self._names, self._place = self.words.names, self.words.place
        self._table = self._names.table
        self.read = cache(self._read)
        self.routine = cache(self._routine)
        self._meanings = cache(self._look_up)

    @cached_property
    def names(self) -> frozenset[str]:
        declared = self.program.declarations
        fields = (name for d in declared if d.kind == "var" for name in d.introduces)
        return frozenset((*(d.name for d in declared), *fields))

    def called(self, node: Node) -> Routine | None:
        """Return the function that the node is a call of."""
        if not isinstance(node, Call):
            return None
        routines = (self.routine(d) for d in self._meant_by(node.callee) if d.kind.is_function)
        return next((r for r in routines if r and len(r.parameters) == len(node.arguments)), None)

    def reached(self, *nodes: Node) -> list[Routine]:
        """Return every function that the nodes call, directly or not."""
        found: list[Routine] = []
        pending = list(nodes)
        while pending:
            for part in walk(pending.pop(0)):
                if (function := self.called(part)) and function not in found:
                    found.append(function)
                    pending += [function.body] if function.body else []
        return found

    def is_recursive(self, function: Routine) -> bool:
        return function.body is not None and function in self.reached(function.body)

    def is_sibling(self, name: str, routine: Routine) -> bool:
        spelled = self._table.spelled(name, self._place.module)
        return any(
            each.declaration.parent == routine.declaration.parent
            for each in spelled
            if name == each.declaration.name or each.declaration.kind is DeclarationKind.FIELD
        )

    def constructor(self, node: Node) -> Constructor | None:
        """Return the datatype constructor that the node names or applies."""
        callee = node.callee if isinstance(node, Call) else node
        found = (each for datatype in self._meant_by(callee) for each in constructors_of(datatype))
        return next((each for each in found if each.name == last_name(callee)), None)

    def _read(self, written: Type | None) -> ValueType:
        """Return what a type means, though it may be spelled as in another module."""

        def completed(found: ValueType) -> ValueType:
            found = replace(found, arguments=tuple(map(completed, found.arguments)))
            if found.symbol or found.is_parameter:
                return found
            name = found.name.rpartition(".")[2].rstrip("?")
            spelled = self._table.spelled(name, self._place.module)
            types = (
                s for s in spelled if s.declaration.kind.is_type and s.declaration.name == name
            )
            return UNKNOWN if name == "_" else replace(found, symbol=next(types, None))

        return completed(self._names.types.read(written, self._place))

    def field(self, name: str) -> Field | None:
        """Return a field or a constant."""
        found = (each for declaration in self._meanings(name) for each in _fields(declaration))
        return next((each for each in found if each.name == name), None)

    def fields_of(self, owner: Declaration | None) -> list[Field]:
        members = (d for d in self.program.declarations if owner is not None and d.parent == owner)
        return [each for member in members for each in _fields(member)]

    def _meant_by(self, node: Node) -> list[Declaration]:
        return self._meanings(_path(node)) if last_name(node) else []

    def _look_up(self, path: str) -> list[Declaration]:
        found = self._names.dotted(path, self._place).symbols
        spelled = self._table.spelled(path.rpartition(".")[2], self._place.module)
        return [symbol.declaration for symbol in (*found, *spelled)]

    def _routine(self, declaration: Declaration) -> Routine | None:
        """Return it with the clauses that it inherits; None when its text does not parse."""
        contract, is_function = Contract(self.program, declaration), declaration.kind.is_function
        signature = self._names.types.signature(Symbol.of(declaration))

        def clauses(keyword: str) -> tuple[Expression, ...]:
            parsed = (parse_clauses(clause.text)[0] for clause in contract.clauses(keyword))
            return tuple(part for clause in parsed for part in clause.expressions)

        if len(signature.parameters) != len(contract.parameters):
            return None
        has_value = is_function and declaration.body_tokens
        try:
            return Routine(
                declaration,
                self._is_ghost(declaration),
                _variables(signature.parameters),
                _variables(signature.results),
                clauses("requires"),
                clauses("ensures"),
                clauses("reads" if is_function else "modifies"),
                clauses("decreases"),
                parse_expression(declaration.body_tokens) if has_value else None,
            )
        except ParseError:
            return None


def _path(node: Node) -> str:
    """Spell a dotted name. A receiver that is no name leaves an empty part."""
    if isinstance(node, Instantiation):
        return _path(node.generic)
    return f"{_path(node.receiver)}.{node.name}" if isinstance(node, Member) else last_name(node)


def _variables(formals: Sequence[Formal]) -> tuple[Variable, ...]:
    return tuple(Variable(formal.name, formal.type) for formal in formals)


def constructors_of(datatype: Declaration | None) -> Iterator[Constructor]:
    if datatype and datatype.kind is DeclarationKind.DATATYPE:
        found = signature_of(datatype)
        own_type = NamedType(datatype.name, tuple(map(NamedType, found.type_parameters)))
        yield from (Constructor(c.name, own_type, _variables(c.fields)) for c in found.constructors)


def _fields(declaration: Declaration) -> Iterator[Field]:
    if declaration.kind in ("var", "const"):
        found, is_ghost = syntax_of(declaration), "ghost" in declaration.modifiers
        is_mutable, is_defined = declaration.kind == "var", found.body is not None
        typed = ((formal.name, formal.type) for formal in found.fields if formal.type)
        yield from (Field(*each, is_ghost, is_mutable, is_defined) for each in typed)
