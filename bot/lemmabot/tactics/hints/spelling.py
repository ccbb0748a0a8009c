"""Spell a declaration as the target would have to: `F`, `Alias.F` or `Type.Constructor`."""

from functools import cache, reduce

from lemmabot.analysis.names import Names
from lemmabot.analysis.symbols import Symbol
from lemmabot.dafny.syntax.nodes import Expression, Member, Name, NamedType, Node
from lemmabot.dafny.syntax.walk import walk

_LONGEST_PATH = 3
_OUT_OF_SIGHT = "?"


def unspeakable(name: str) -> Name:
    """Return a stand-in for what the target cannot name. It still takes part in matching."""
    return Name(_OUT_OF_SIGHT + name)


def is_speakable(node: Node) -> bool:
    named = (part for part in walk(node) if isinstance(part, Name | NamedType))
    return not any(part.name.startswith(_OUT_OF_SIGHT) for part in named)


class Spelling:
    def __init__(self, names: Names, place: Symbol) -> None:
        self._names, self._place = names, place
        self.paths = self._module_paths()
        """How to reach each module in sight, nearest first."""
        self.of = cache(self._of)

    def _of(self, symbol: Symbol, constructor: str = "") -> Expression:
        table, name = self._names.table, symbol.declaration.name
        owner = table.owner(symbol)
        endings: list[tuple[str, ...]] = [(constructor or name,)]
        endings += [(name, constructor)] if constructor else []
        endings += [(owner.declaration.name, name)] if owner else []
        is_own = symbol.module == self._place.module
        if is_own or table.is_exported(owner or symbol):
            for start in ((), self.paths.get(symbol.module, ())):
                for path in ((*start, *ending) for ending in endings):
                    if self._names.dotted(".".join(path), self._place).only == symbol:
                        first: Expression = Name(path[0])
                        return reduce(Member, path[1:], first)
        return unspeakable(f"{symbol.qualified_name}.{constructor}")

    def _module_paths(self) -> dict[str, tuple[str, ...]]:
        table = self._names.table
        paths: dict[str, tuple[str, ...]] = {self._place.module: ()}
        waiting = list(paths)
        for module in waiting:
            aliases = [statement.name.rpartition(".")[2] for statement in table.imports(module)]
            for name in (*aliases, *table.nested(module)):
                for inner in table.submodules(module, name):
                    if inner not in paths and len(paths[module]) < _LONGEST_PATH:
                        paths[inner] = (*paths[module], name)
                        waiting.append(inner)
        return paths
