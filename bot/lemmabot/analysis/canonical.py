"""Write a contract or definition in a normal form, so that two spellings of it are equal.

Layout, parentheses, qualifiers, proof hints, the names of variables and the order of named
arguments are gone. The text is for comparing and hashing, and is not Dafny.
"""

from collections.abc import Sequence

from lemmabot.analysis.lookup import Referent
from lemmabot.analysis.names import Names
from lemmabot.analysis.renaming import Renaming
from lemmabot.analysis.resolver import name_offset
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import signature_of
from lemmabot.dafny.source.declarations import Declaration
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Node
from lemmabot.dafny.syntax.walk import conjuncts, field_names

REFERENCE = "\N{SECTION SIGN}"
"""Stands on both sides of each reference to a declaration."""

_NAMED = (nodes.Name, nodes.Member, nodes.Variable, nodes.ConstructorPattern)
_REFERRING = (*_NAMED, nodes.NamedType, nodes.NamedArgument, nodes.FieldFrame)
_NOTHING = Referent()


class Canonical:
    """Writes the text of one declaration, as a part of `place`."""

    def __init__(self, names: Names, renaming: Renaming, text: Declaration, place: Symbol) -> None:
        self._names, self._renaming, self._place = names, renaming, place
        self._found = names.resolution(text, place)
        self._generics = {name: f"T{at}" for at, name in enumerate(names.types.generics(place))}
        whole, own = names.types.signature(place), signature_of(text)
        order = renaming.order(place.declaration, len(whole.parameters))
        slots = [*(f"in{at}" for at in order), *(f"out{at}" for at in range(len(whole.results)))]
        formals = (*own.parameters, *own.results)
        self._formals = {-1 - at: slot for at, slot in enumerate(slots)}
        self._formals |= {f.start: slot for f, slot in zip(formals, slots, strict=False) if f.name}
        self._bound: dict[int, str] = {}

    def of(self, node: Node | None) -> str:
        self._bound = {}
        return self._write(node)

    def conjuncts(self, expression: nodes.Expression) -> list[str]:
        while isinstance(expression, nodes.StatementExpression):
            expression = expression.value
        return [self.of(part) for part in conjuncts(expression)]

    def take_as_parameters(self, variables: Sequence[nodes.Variable], first: int) -> None:
        """Write a lambda's variables as further parameters."""
        self._formals |= {each.start: f"in{at}" for at, each in enumerate(variables, first)}

    def variable(self, binder: int) -> str:
        return self._formals.get(binder) or self._bound.setdefault(binder, f"v{len(self._bound)}")

    def reference(self, found: Referent) -> str:
        if found.symbols == (self._place,) and not found.part:
            return "self"
        return REFERENCE + self._renaming.spell(self._names.table, found) + REFERENCE

    def _write(self, value: object) -> str:
        match value:
            case tuple():
                return f"[{','.join(map(self._write, value))}]"
            case nodes.StatementExpression(_, inner):
                return self._write(inner)
            case nodes.Literal(_, text):
                return ascii(text)
            case nodes.NamedType(name, arguments):
                head = self._generics.get(name) or self._referent(value) or name
                return head + "?" * name.endswith("?") + self._write(arguments)
            case nodes.Call(callee, arguments, label):
                return f"{self._write(callee)}@{label}{self._arguments(callee, arguments)}"
            case nodes.FieldUpdate(updated, updates):
                items = (f"{self._referent(u) or u.name}={self._write(u.value)}" for u in updates)
                return f"{self._write(updated)}.({','.join(items)})"
            case nodes.FieldFrame(owner, name):
                return f"{self._write(owner or nodes.Name('this'))}`{self._referent(value) or name}"
            case Node():
                return self._named(value) if isinstance(value, _NAMED) else self._fields(value)
        return str(value)

    def _named(
        self, node: nodes.Name | nodes.Member | nodes.Variable | nodes.ConstructorPattern
    ) -> str:
        offset = name_offset(node)
        binder = self._found.locals.get(offset) if node.end else None
        head = self._referent(node) or (node.name if binder is None else self.variable(binder))
        match node:
            case nodes.Member(receiver) if not self._is_qualifier(receiver):
                return f"{self._write(receiver)}.{head}"
            case nodes.Member(nodes.Instantiation(_, types)):
                return head + self._write(types)
            case nodes.ConstructorPattern(_, arguments) if arguments:
                return head + self._arguments(node, arguments)
            case nodes.Variable(_, written, domain, _, condition) if binder is not None:
                return head + self._write((written, domain, condition))
        return head

    def _is_qualifier(self, receiver: Node) -> bool:
        """Return whether the name after it means the same without it."""
        found = self._target(receiver)
        return receiver == nodes.Name("this") or bool(found.modules or found.types)

    def _arguments(self, callee: Node, arguments: Sequence[Node]) -> str:
        placed = self._placed(callee, arguments)
        return f"({','.join(f'{slot}={self._write(placed[slot])}' for slot in sorted(placed))})"

    def _placed(self, callee: Node, arguments: Sequence[Node]) -> dict[str, Node]:
        """Return each argument under the slot that it fills."""
        slots = self._slots(callee)
        positional = iter(slots.values())
        placed: dict[str, Node] = {}
        for at, argument in enumerate(arguments):
            if isinstance(argument, nodes.NamedArgument):
                placed[slots.get(argument.name, argument.name)] = argument.value
            else:
                placed[next(positional, str(at))] = argument
        return placed

    def _target(self, name: Node) -> Referent:
        """Return what a name refers to. Any other node refers to nothing."""
        while isinstance(name, nodes.Instantiation):
            name = name.generic
        is_name = name.end and isinstance(name, _REFERRING)
        return self._found.referents.get(name_offset(name), _NOTHING) if is_name else _NOTHING

    def _slots(self, callee: Node) -> dict[str, str]:
        """Return what each parameter or field of the callee is called here, by its own name."""
        found = self._target(callee)
        if (symbol := found.only) is None:
            return {}
        if constructor := self._names.types.constructor(symbol, found.part):
            names = (formal.name or str(at) for at, formal in enumerate(constructor.fields))
            return {name: self._renaming.part(symbol.declaration, name) for name in names}
        parameters = self._names.types.signature(symbol).parameters
        order = self._renaming.order(symbol.declaration, len(parameters))
        return {formal.name: str(at) for formal, at in zip(parameters, order, strict=False)}

    def _referent(self, node: Node) -> str:
        found = self._target(node)
        return self.reference(found) if found.symbols else ""

    def _fields(self, node: Node) -> str:
        names = [name for name in field_names(node) if name != "attributes"]
        return f"{type(node).__name__}({','.join(self._write(getattr(node, n)) for n in names)})"
