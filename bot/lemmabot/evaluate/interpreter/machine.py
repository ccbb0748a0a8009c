"""The evaluator's state and its part that needs the program: names, calls and types."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression
from lemmabot.evaluate.interpreter import operations
from lemmabot.evaluate.interpreter.definitions import Definitions, Routine
from lemmabot.evaluate.interpreter.operations import truth
from lemmabot.evaluate.values import (
    TUPLE,
    Array,
    Bits,
    Char,
    Data,
    Function,
    Heap,
    Instance,
    Map,
    Multiset,
    Undefined,
    Unknown,
    Value,
    Variant,
)

_MOST_REMEMBERED = 100_000
_HASHED_IN_A_STEP = 8
_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "bool": bool,
    "char": Char,
    "seq": tuple,
    "string": tuple,
    "set": frozenset,
    "multiset": Multiset,
    "map": Map,
    "array": Array,
    "tuple": Data,
    "arrow": Function,
}


class Frame(NamedTuple):
    variables: Mapping[str, Value]
    site: Symbol
    heap: Heap
    old: Heap

    def bind(self, more: Mapping[str, Value]) -> "Frame":
        return Frame({**self.variables, **more}, self.site, self.heap, self.old)

    def contents(self, reference: Array | Instance) -> Value:
        return self.heap.get(reference, reference.contents)


class Machine(ABC):
    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self.fuel = 0
        self.results: dict[tuple[Symbol, Value, tuple[Value, ...]], Value] = {}

    @abstractmethod
    def run(self, node: Expression, frame: Frame) -> Value: ...

    def name(self, node: nodes.Name, frame: Frame) -> Value:
        if node.name in frame.variables:
            return frame.variables[node.name]
        return self.refer(node, None, frame)

    def member(self, node: nodes.Member, frame: Frame) -> Value:
        return self.refer(node, None, frame)

    def call(self, node: nodes.Call, frame: Frame) -> Value:
        if node.label:
            raise Unknown("a label")
        return self.refer(node.callee, node.arguments, frame)

    def refer(
        self, callee: Expression, arguments: Sequence[Expression] | None, frame: Frame
    ) -> Value:
        """Evaluate a name or a member, and apply it to the arguments if there are any."""
        if isinstance(callee, nodes.Instantiation):
            callee = callee.generic
        if isinstance(callee, nodes.Name) and callee.name not in frame.variables:
            found = self.definitions.lookup(callee.name, frame.site)
            if "this" in frame.variables and self._is_own(callee.name, found, frame):
                return self.select(frame.variables["this"], callee.name, arguments, frame)
            return self._declared(found, callee.name, arguments, frame)
        if not isinstance(callee, nodes.Member):
            return self._applied(self.run(callee, frame), arguments, frame)
        if (qualified := self._qualified(callee, frame)) is not None:
            return self._declared(qualified, callee.name, arguments, frame)
        return self.select(self.run(callee.receiver, frame), callee.name, arguments, frame)

    def _is_own(self, name: str, found: Sequence[Symbol], frame: Frame) -> bool:
        """Return whether a bare name is a member of `this`."""
        this = frame.variables["this"]
        if isinstance(this, Data) and (name in this.variant.fields or name.endswith("?")):
            return True
        return any(site.declaration.owner for site in found[:1])

    def _qualified(self, member: nodes.Member, frame: Frame) -> Sequence[Symbol] | None:
        """What `Module.name` or `Type.name` means; None if the receiver is a value."""
        path = _dotted(member.receiver)
        if not path or path.partition(".")[0] in frame.variables:
            return None
        prefix = self.definitions.lookup(path, frame.site)
        last = path.rpartition(".")[2]
        if types := [s for s in prefix if s.kind.is_type and s.name == last]:
            static = self.definitions.member(types[0], member.name)
            return [static or types[0]]
        if any(site.kind not in ("module", "import") for site in prefix):
            return None
        return self.definitions.lookup(f"{path}.{member.name}", frame.site)

    def _declared(
        self,
        found: Sequence[Symbol],
        name: str,
        arguments: Sequence[Expression] | None,
        frame: Frame,
    ) -> Value:
        for site in found:
            if site.kind.is_function or site.kind == "const":
                return self._routine(site, None, arguments, frame)
        variants = [
            (variant, types)
            for site in found
            for variant, types in self.definitions.variants(ValueType("", (), site))
            if variant.name == name
        ]
        if len({variant for variant, _ in variants}) != 1:
            raise Unknown(f"the name {name}")
        variant, types = variants[0]
        values = self._arguments(variant.fields, arguments or (), frame)
        return Data(variant, tuple(map(self.coerce, types, values)))

    def select(
        self, receiver: Value, name: str, arguments: Sequence[Expression] | None, frame: Frame
    ) -> Value:
        """Evaluate `receiver.name`, or `receiver.name(arguments)`."""
        owner = None
        if isinstance(receiver, Instance):
            if name in receiver.contents:
                return self._applied(frame.contents(receiver)[name], arguments, frame)
            owner = receiver.owner
        elif isinstance(receiver, Data) and receiver.variant != TUPLE:
            variant, owner = receiver.variant, receiver.variant.owner
            if name in variant.fields:
                return self._applied(receiver.fields[variant.fields.index(name)], arguments, frame)
            siblings = [other for other, _ in self.definitions.variants(ValueType("", (), owner))]
            if any(name == f"{other.name}?" for other in siblings):
                return name == f"{variant.name}?"
            if any(name in other.fields for other in siblings):
                raise Undefined(f"{variant.name} has no {name}")
        if owner and (member := self.definitions.member(owner, name)):
            return self._routine(member, receiver, arguments, frame)
        return self._applied(operations.built_in_member(receiver, name), arguments, frame)

    def _applied(self, value: Value, arguments: Sequence[Expression] | None, frame: Frame) -> Value:
        if arguments is None:
            return value
        if not isinstance(value, Function):
            raise Unknown("not a function")
        return value.apply(tuple(self.run(argument, frame) for argument in arguments))

    def _routine(
        self, site: Symbol, this: Value, arguments: Sequence[Expression] | None, frame: Frame
    ) -> Value:
        if not (site.kind.is_function or site.kind == "const"):
            raise Unknown(f"{site.name} is no function")
        routine = self.definitions.routine(site)
        if site.kind == "const":
            return self._applied(self.invoke(routine, this, (), frame), arguments, frame)
        if arguments is None:
            return Function(lambda values: self.invoke(routine, this, values, frame))
        names = [name for name, _ in routine.parameters]
        return self.invoke(routine, this, self._arguments(names, arguments, frame), frame)

    def _arguments(
        self, names: Sequence[str], arguments: Sequence[Expression], frame: Frame
    ) -> tuple[Value, ...]:
        given = dict(enumerate(a for a in arguments if not isinstance(a, nodes.NamedArgument)))
        for argument in arguments:
            if isinstance(argument, nodes.NamedArgument) and argument.name in names:
                given[names.index(argument.name)] = argument.value
        if len(given) != len(names):
            raise Unknown("an argument is missing")
        return tuple(self.run(given[at], frame) for at in range(len(names)))

    def invoke(
        self, routine: Routine, this: Value, values: tuple[Value, ...], caller: Frame
    ) -> Value:
        self.fuel -= sum(len(v) for v in values if isinstance(v, tuple)) // _HASHED_IN_A_STEP
        key = (routine.site, this, values)
        if key in self.results:
            return self.results[key]
        name = routine.site.declaration.name
        if routine.body is None or len(values) != len(routine.parameters):
            raise Unknown(f"{name} has no body")
        variables = {} if this is None else {"this": this}
        for (parameter, type_), value in zip(routine.parameters, values, strict=True):
            variables[parameter] = self.coerce(type_, value)
        frame = Frame(variables, routine.site, caller.heap, caller.old)
        if not all(truth(self.run(condition, frame)) for condition in routine.requires):
            raise Undefined(f"the precondition of {name} is false")
        result = self.run(routine.body, frame)
        if routine.result:
            result = self.coerce(routine.result, result)
        if not routine.reads_heap and len(self.results) < _MOST_REMEMBERED:
            self.results[key] = result
        return result

    def coerce(self, type_: ValueType, value: Value) -> Value:
        """Check that a value has a type, and give a number its width if it is a bit vector."""
        if type(value) is int and type_.name != "int":
            base = self.definitions.base(type_).name
            value = operations.convert(value, base) if operations.bit_width(base) else value
        if not self.admits(type_, value):
            raise Undefined(f"a value is no {type_.name}")
        return value

    def admits(self, type_: ValueType, value: Value) -> bool:
        """Whether a value meets its type's constraints. Raises `Unknown` if it is of another."""
        name = type_.name
        if name in ("int", "nat"):
            return operations.as_int(value) >= 0 or name == "int"
        if type_.symbol and (synonym := self.definitions.synonym(type_)):
            if not self.admits(synonym.base, value):
                return False
            frame = Frame({synonym.variable: value}, type_.symbol, {}, {})
            return synonym.constraint is None or truth(self.run(synonym.constraint, frame))
        if not issubclass(type(value), _PYTHON_TYPES.get(name, object)):
            raise Unknown(f"a value is no {name}")
        if width := name.startswith("bv") and operations.bit_width(name):
            return 0 <= operations.as_int(value) < 1 << width
        if name in ("seq", "set", "multiset", "map") and type_.arguments:
            keys, last = type_.arguments[0], type_.arguments[-1]
            if not self.definitions.is_constrained(type_):
                return True
            members = operations.members(value)
            self.fuel -= len(members) // 2
            if not all(self.admits(keys, item) for item in members):
                return False
            return name != "map" or all(self.admits(last, v) for v in value.entries.values())
        return True

    def all_values(self, type_: ValueType) -> Sequence[Value] | None:
        """Every value of a small finite type; None for any other."""
        base = self.definitions.base(type_)
        if base.name == "bool":
            return (False, True)
        if 0 < (width := operations.bit_width(base.name)) <= 8:
            return [Bits(width, number) for number in range(1 << width)]
        variants = self.definitions.variants(base)
        if variants and not any(types for _, types in variants):
            return [Data(variant) for variant, _ in variants]
        return None

    def bindings(
        self, pattern: nodes.Pattern, value: Value, frame: Frame
    ) -> dict[str, Value] | None:
        """What a pattern binds, or None if the value does not match it."""
        match pattern:
            case nodes.Literal(kind, text):
                return {} if operations.read_literal(kind, text) == value else None
            case nodes.AlternativePattern(options):
                found = (self.bindings(option, value, frame) for option in options)
                return next((bound for bound in found if bound is not None), None)
            case nodes.ConstructorPattern(name, arguments) if arguments is not None:
                return self._destructured(name, arguments, value, frame)
        name = pattern.name
        if any(variant.name == name for variant in self._siblings(value)):
            return {} if value.variant.name == name else None
        if any(s.kind == "const" for s in self.definitions.lookup(name, frame.site)):
            raise Unknown(f"whether the pattern {name} is a constant")
        written = getattr(pattern, "type", None)
        if written:
            value = self.coerce(self.definitions.type(written, frame.site), value)
        return {name: value}

    def _destructured(
        self, name: str, patterns: Sequence[nodes.Pattern], value: Value, frame: Frame
    ) -> dict[str, Value] | None:
        if not isinstance(value, Data):
            raise Unknown("not a datatype")
        if value.variant.name != name:
            return None
        if len(patterns) != len(value.fields):
            raise Unknown("a pattern of another size")
        found: dict[str, Value] = {}
        for pattern, inner in zip(patterns, value.fields, strict=True):
            if (bound := self.bindings(pattern, inner, frame)) is None:
                return None
            found |= bound
        return found

    def _siblings(self, value: Value) -> Iterator[Variant]:
        if isinstance(value, Data) and value.variant.owner:
            for variant, _ in self.definitions.variants(ValueType("", (), value.variant.owner)):
                yield variant


def _dotted(node: Expression) -> str:
    match node:
        case nodes.Name(name):
            return name
        case nodes.Instantiation(generic):
            return _dotted(generic)
        case nodes.Member(receiver, name) if path := _dotted(receiver):
            return f"{path}.{name}"
    return ""
