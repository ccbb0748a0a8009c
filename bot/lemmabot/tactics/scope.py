"""The declarations that a target can see, parsed when first asked for.

Names are looked up by their last part, nearest declaration first. That is simpler than Dafny's
rules, and a wrong guess only makes a candidate that Dafny refuses.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.project.scratch import type_arguments
from lemmabot.dafny.source.declarations import Declaration, DeclarationKind, Parameter
from lemmabot.dafny.source.lexer import Token
from lemmabot.dafny.syntax.nodes import (
    Call,
    Expression,
    Instantiation,
    Member,
    Name,
    NamedType,
    Node,
    Type,
    Variable,
)
from lemmabot.dafny.syntax.parser import ParseError, parse_clauses, parse_expression, parse_type
from lemmabot.dafny.syntax.walk import walk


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
        return "opaque" in self.declaration.modifiers or bool(self.declaration.attribute("opaque"))

    @cached_property
    def type_parameters(self) -> list[str]:
        return _type_parameters(self.declaration)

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
        self.target = target
        self._is_ghost = is_ghost
        self._routines: dict[Declaration, Routine | None] = {}
        self._named: dict[str, list[Declaration]] = defaultdict(list)
        self._datatype_of: dict[str, Declaration] = {}
        around = [*target.enclosing(), None]
        self.declarations = sorted(
            program.declarations,
            key=lambda other: around.index(other.parent) if other.parent in around else len(around),
        )
        for declaration in self.declarations:
            self._named[declaration.name].append(declaration)
            for name in declaration.introduces:
                if declaration.kind is DeclarationKind.DATATYPE:
                    self._datatype_of.setdefault(name, declaration)
                else:
                    self._named[name].append(declaration)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self._named)

    def routine(self, declaration: Declaration) -> Routine | None:
        """None when its text does not parse."""
        if declaration not in self._routines:
            try:
                self._routines[declaration] = _routine(declaration, self._is_ghost(declaration))
            except ParseError:
                self._routines[declaration] = None
        return self._routines[declaration]

    def called(self, node: Node) -> Routine | None:
        """The function that the node is a call of."""
        if not isinstance(node, Call):
            return None
        found = [d for d in self._named.get(last_name(node.callee), ()) if d.kind.is_function]
        if isinstance(node.callee, Member):
            found.sort(key=lambda declaration: declaration.parent == self.target.parent)
        fitting = (d for d in found if len(d.parameters) == len(node.arguments))
        return next((self.routine(declaration) for declaration in fitting), None)

    def reached(self, *nodes: Node) -> list[Routine]:
        """Every function that the nodes call, directly or not."""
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
        parent = routine.declaration.parent
        return any(other.parent == parent for other in self._named.get(name, ()))

    def constructor(self, node: Node) -> Constructor | None:
        """The datatype constructor that the node names or applies."""
        name = last_name(node.callee if isinstance(node, Call) else node)
        datatype = self._datatype_of.get(name)
        return next((c for c in _constructors(datatype) if c.name == name), None)

    def constructors(self, type_name: str) -> list[Constructor]:
        return list(_constructors(self.type_declaration(type_name)))

    def type_declaration(self, name: str) -> Declaration | None:
        simple = name.rpartition(".")[2].rstrip("?")
        return next((d for d in self._named.get(simple, ()) if d.kind.is_type), None)

    def synonym(self, name: str) -> tuple[list[str], Type] | None:
        """The type parameters and base of a type synonym, subset type or newtype."""
        declaration = self.type_declaration(name)
        if not declaration or declaration.kind not in ("type", "newtype"):
            return None
        parts = _split(declaration.header_tokens, "=")
        if len(parts) < 2:
            return None
        base = _split(_split(parts[1], "|")[0], ":")[-1]
        try:
            return _type_parameters(declaration), parse_type(base)
        except ParseError:
            return None

    def opened_modules(self) -> list[Declaration]:
        """The modules whose members the target's own module imports by their plain names."""
        imports = (d for d in self.declarations if d.kind is DeclarationKind.IMPORT)
        own = (d for d in imports if d.parent == self.target.module and "opened" in d.modifiers)
        names = {name.rpartition(".")[2] for d in own for name in d.bases or (d.name,)}
        return [d for name in names for d in self._named.get(name, ()) if d.kind == "module"]

    def field(self, name: str) -> Field | None:
        """A field or a constant."""
        for declaration in self._named.get(name, ()):
            if declaration.kind in ("var", "const"):
                return next((f for f in _fields(declaration) if f.name == name), None)
        return None

    def fields_of(self, owner: Declaration | None) -> list[Field]:
        members = (d for d in self.declarations if owner is not None and d.parent == owner)
        return [f for d in members if d.kind in ("var", "const") for f in _fields(d)]


def last_name(node: Node) -> str:
    if isinstance(node, Instantiation):
        return last_name(node.generic)
    return node.name if isinstance(node, Name | Member) else ""


def _routine(declaration: Declaration, ghost: bool) -> Routine:
    def clauses(*keywords: str) -> tuple[Expression, ...]:
        texts = (clause.text for clause in declaration.clauses if clause.keyword in keywords)
        return tuple(part for text in texts for part in parse_clauses(text)[0].expressions)

    def variables(parameters: Sequence[Parameter]) -> tuple[Variable, ...]:
        return tuple(Variable(each.name, parse_type(each.type)) for each in parameters)

    has_value = declaration.kind.is_function and declaration.body_tokens
    return Routine(
        declaration,
        ghost,
        variables(declaration.parameters),
        variables(declaration.results),
        clauses("requires"),
        clauses("ensures"),
        clauses("reads" if declaration.kind.is_function else "modifies"),
        clauses("decreases"),
        parse_expression(declaration.body_tokens) if has_value else None,
    )


def _type_parameters(declaration: Declaration) -> list[str]:
    listed = type_arguments(declaration).strip("<>").split(",")
    return [name.split()[0] for name in listed if name.strip()]


def _constructors(datatype: Declaration | None) -> Iterator[Constructor]:
    if datatype is None or datatype.kind is not DeclarationKind.DATATYPE:
        return
    own_type = NamedType(datatype.name, tuple(map(NamedType, _type_parameters(datatype))))
    sides = _split(datatype.header_tokens, "=")
    for tokens in filter(None, _split(sides[-1], "|")):
        inside = tokens[2:-1]
        try:
            fields = tuple(map(_variable, _split(inside, ",") if inside else ()))
        except ParseError:
            continue
        yield Constructor(tokens[0].text, own_type, fields)


def _fields(declaration: Declaration) -> Iterator[Field]:
    tokens = [t for t in declaration.tokens if t.start >= declaration.name_span.start]
    ghost = "ghost" in declaration.modifiers
    for part in _split(_split(tokens, ";")[0], ","):
        try:
            variable = _variable(part)
        except ParseError:
            continue
        if variable.name and variable.type:
            defined = len(_split(part, ":=")) > 1
            yield Field(variable.name, variable.type, ghost, declaration.kind == "var", defined)


def _variable(tokens: Sequence[Token]) -> Variable:
    *name, type_tokens = _split(_split(tokens, ":=")[0], ":")
    return Variable(name[0][-1].text if name and name[0] else "", parse_type(type_tokens))


def _split(tokens: Sequence[Token], separator: str) -> list[list[Token]]:
    """Split at separators that stand outside all brackets."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text in ("(", "<", "{", "[")) - (token.text in (")", ">", "}", "]"))
        if token.text == separator and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts
