"""Spell a declaration as the target would have to: `F`, `Alias.F` or `Type.Constructor`."""

from functools import cache, reduce

from lemmabot.analysis.contracts import has_receiver
from lemmabot.analysis.lookup import Referent
from lemmabot.analysis.names import Names
from lemmabot.analysis.symbols import Symbol
from lemmabot.analysis.types import ValueType
from lemmabot.dafny.syntax import nodes
from lemmabot.dafny.syntax.nodes import Expression, Member, Name, NamedType, Node
from lemmabot.dafny.syntax.printer import show
from lemmabot.dafny.syntax.signatures import ConstructorSyntax
from lemmabot.dafny.syntax.walk import children
from lemmabot.memo import cached_on_argument

_LONGEST_PATH = 3
_OUT_OF_SIGHT = "?"


def unspeakable(name: str) -> Name:
    """Return a stand-in for what the target cannot name. It still takes part in matching."""
    return Name(_OUT_OF_SIGHT + name)


@cached_on_argument
def is_speakable(node: Node) -> bool:
    is_stand_in = isinstance(node, Name | NamedType) and node.name.startswith(_OUT_OF_SIGHT)
    return not is_stand_in and all(map(is_speakable, children(node)))


class Spelling:
    def __init__(self, names: Names, place: Symbol) -> None:
        self._names, self.place, self.types = names, place, names.types
        self.constructors: dict[Expression, ConstructorSyntax] = {}
        self.callables: dict[Expression, Symbol] = {}
        self.members: dict[str, Symbol] = {}
        """The functions and lemmas that need a receiver, by name."""
        self.paths = self._module_paths()
        """How to reach each module in sight, nearest first."""
        self.of = cache(self._of)

    def named(self, found: Referent) -> Expression | None:
        """Spell what needs no receiver, and remember what the spelling stands for."""
        if (symbol := found.only) is None:
            return None
        if constructor := self.types.constructor(symbol, found.part):
            spelled = self.of(symbol, found.part)
            self.constructors[spelled] = constructor
            return spelled
        is_callable = symbol.declaration.kind.is_callable and not found.part
        if has_receiver(symbol.declaration) or (found.part and symbol.declaration.kind.is_type):
            self.members |= {symbol.declaration.name: symbol} if is_callable else {}
            return None
        spelled = self.of(symbol)
        self.callables |= {spelled: symbol} if is_callable else {}
        return spelled

    def constructor_of(self, value: Expression) -> ConstructorSyntax | None:
        """Return the constructor that a term applies, if it does."""
        return self.constructors.get(value.callee if isinstance(value, nodes.Call) else value)

    def of_type(self, found: ValueType) -> nodes.Type:
        """Spell a type. What is not known is unspeakable."""
        parts = tuple(map(self.of_type, found.arguments))
        if found.name == "arrow":
            return nodes.ArrowType(parts[:-1], "->", parts[-1])
        if found.name == "tuple":
            return nodes.TupleType(parts)
        if found.text == "string":
            return NamedType("string")
        nullable = "?" * found.name.endswith("?")
        name = show(self.of(found.symbol)) + nullable if found.symbol else found.name
        return NamedType(name or _OUT_OF_SIGHT, parts)

    def _of(self, symbol: Symbol, constructor: str = "") -> Expression:
        table, name = self._names.table, symbol.declaration.name
        owner = table.owner(symbol)
        endings: list[tuple[str, ...]] = [(constructor or name,)]
        endings += [(name, constructor)] if constructor else []
        endings += [(owner.declaration.name, name)] if owner else []
        is_own = symbol.module == self.place.module
        if is_own or table.is_exported(owner or symbol):
            for start in ((), self.paths.get(symbol.module, ())):
                for path in ((*start, *ending) for ending in endings):
                    head, whole = (
                        self._names.dotted(p, self.place) for p in (path[0], ".".join(path))
                    )
                    if whole.only == symbol and not head.is_guess:
                        first: Expression = Name(path[0])
                        return reduce(Member, path[1:], first)
        return unspeakable(f"{symbol.qualified_name}.{constructor}")

    def _module_paths(self) -> dict[str, tuple[str, ...]]:
        table = self._names.table
        paths: dict[str, tuple[str, ...]] = {self.place.module: ()}
        waiting = list(paths)
        for module in waiting:
            aliases = [statement.name.rpartition(".")[2] for statement in table.imports(module)]
            for name in (*aliases, *table.nested(module)):
                for inner in table.submodules(module, name):
                    path = (*paths[module], name)
                    if inner not in paths and len(path) <= _LONGEST_PATH:
                        paths[inner] = path
                        waiting.append(inner)
                    elif inner == ".".join(path) and len(path) == len(paths.get(inner, ())):
                        paths[inner] = path  # its own name is plainer than a neighbour's import
        return paths
