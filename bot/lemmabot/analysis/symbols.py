"""The symbol table: what each module and type declares, inherits and imports."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from lemmabot.dafny.source.declarations import Declaration, DeclarationKind
from lemmabot.dafny.syntax.parser import ParseError, parse_export
from lemmabot.iterables import reachable

_DEFAULT_MODULE = ""


class Symbol(NamedTuple):
    """A declaration, as a member of the module that its names are read in.

    For an inherited declaration that is the refining module, where the abstract types and
    functions that it mentions have their definitions.
    """

    declaration: Declaration
    module: str

    @classmethod
    def of(cls, declaration: Declaration) -> "Symbol":
        return cls(declaration, module_of(declaration))

    @property
    def kind(self) -> DeclarationKind:
        return self.declaration.kind

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def is_inherited(self) -> bool:
        return self.module != module_of(self.declaration)

    @property
    def qualified_name(self) -> str:
        return _join(self.module, _name_in_module(self.declaration))


def module_of(declaration: Declaration) -> str:
    module = declaration.module
    return module.qualified_name if module else _DEFAULT_MODULE


def _name_in_module(declaration: Declaration) -> str:
    owner = declaration.owner
    return f"{owner.name}.{declaration.name}" if owner else declaration.name


def _join(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


class SymbolTable:
    """Finds declarations by name. A refining module's own hide those that it inherits."""

    def __init__(self, declarations: Sequence[Declaration]) -> None:
        self._named: dict[tuple[str, str], list[Declaration]] = defaultdict(list)
        self._contents: dict[str, list[Declaration]] = defaultdict(list)
        self._spelled: dict[str, list[Declaration]] = defaultdict(list)
        self._datatypes: dict[tuple[str, str], list[Declaration]] = defaultdict(list)
        self._modules: dict[str, Declaration | None] = {_DEFAULT_MODULE: None}
        self._lineages: dict[str, list[str]] = {}
        self._imported: dict[Declaration, list[str]] = {}
        self._lock = threading.RLock()  # no other thread may see those two half filled
        self.opened = cache(self._opened)
        self.exports = cache(partial(self._of_kind, kind=DeclarationKind.EXPORT))
        self.traits_of = cache(self._traits_of)
        for declaration in declarations:
            self._add(declaration)

    def _add(self, declaration: Declaration) -> None:
        parent, kind = declaration.parent, declaration.kind
        scope = parent.qualified_name if parent else _DEFAULT_MODULE
        self._contents[scope].append(declaration)
        if kind is DeclarationKind.MODULE:
            for part in declaration.name.split("."):  # `module A.B` implies a module A
                scope = _join(scope, part)
                self._modules.setdefault(scope, None)
            self._modules[scope] = declaration
        elif kind is DeclarationKind.IMPORT:
            self._named[scope, declaration.name.rpartition(".")[2]].append(declaration)
        elif kind is not DeclarationKind.EXPORT:
            self._named[scope, declaration.name].append(declaration)
            self._spelled[declaration.name].append(declaration)
            parts = self._datatypes if kind is DeclarationKind.DATATYPE else self._named
            for name in declaration.introduces:
                parts[scope, name].append(declaration)
                self._spelled[name].append(declaration)

    def declared_in(self, module: str, name: str) -> list[Symbol]:
        """Return the types, callables and constants of that name at the top of a module."""
        found = self._most_refined(module, "", name)
        return [symbol for symbol in found if symbol.kind is not DeclarationKind.IMPORT]

    def datatypes_with(self, module: str, name: str) -> list[Symbol]:
        """Return a module's datatypes that have a constructor or destructor of that name."""
        return [
            self.seen_from(module, datatype)
            for scope in self.lineage(module)
            for datatype in self._datatypes.get((scope, name), ())
        ]

    def member(self, owner: Symbol, name: str) -> list[Symbol]:
        """Return a type's member of that name: its own, or else that of its nearest traits."""
        for candidate in (owner, *self.traits_of(owner)):
            if found := self._most_refined(candidate.module, candidate.name, name):
                return found
        return []

    def members(self, owner: Symbol) -> list[Symbol]:
        """Return what a type declares or inherits by refinement, without its traits' members."""
        return self._all_in(owner.module, owner.name)

    def contents(self, module: str) -> list[Symbol]:
        """Return all that a module declares or inherits, with the members of its types."""
        top = self._all_in(module, "")
        types = (symbol for symbol in top if symbol.kind.is_type)
        return [*top, *(member for owner in types for member in self.members(owner))]

    def owner(self, member: Symbol) -> Symbol | None:
        """Return the type that a symbol is a member of."""
        owner = member.declaration.owner
        return self.seen_from(member.module, owner) if owner else None

    def has_autocontracts(self, owner: Symbol) -> bool:
        """Return whether a class, or one that it refines, is marked `{:autocontracts}`."""
        return any(version.attribute("autocontracts") for version in self.versions(owner))

    def overridden(self, member: Symbol) -> list[Symbol]:
        """Return the members of traits that this one implements."""
        owner = self.owner(member)
        traits = self.traits_of(owner) if owner else ()
        return [s for t in traits for s in self._most_refined(t.module, t.name, member.name)]

    def overrides(self, member: Symbol) -> list[Symbol]:
        """Return the members that implement this one of a trait, anywhere in the program."""
        if not member.declaration.is_in_trait:
            return []
        namesakes = map(Symbol.of, self._spelled[member.name])
        return [
            other
            for other in namesakes
            if any(found.declaration == member.declaration for found in self.overridden(other))
        ]

    def spelled(self, name: str, viewpoint: str) -> list[Symbol]:
        """Return all that a word could name anywhere, for text whose meaning is not known."""
        words = dict.fromkeys((name, name.removesuffix("?"), name.removeprefix("reveal_")))
        found = [d for word in words for d in self._spelled.get(word, ())]
        lineage = self.lineage(viewpoint)
        return [
            self.seen_from(viewpoint, d) if module_of(d) in lineage else Symbol.of(d) for d in found
        ]

    def seen_from(self, module: str, declaration: Declaration) -> Symbol:
        """Return what a declaration of an abstract module has become in one that refines it."""
        if module == module_of(declaration):
            return Symbol(declaration, module)
        owner, _, name = _name_in_module(declaration).rpartition(".")
        return next(iter(self._most_refined(module, owner, name)), Symbol(declaration, module))

    def inherited(self, declaration: Declaration) -> list[Declaration]:
        """Return the declarations that this one refines, nearest first."""
        owner, _, name = _name_in_module(declaration).rpartition(".")
        bases = self._scopes(module_of(declaration), owner)[1:]
        return [found for base in bases for found in self._named.get((base, name), ())]

    def versions(self, symbol: Symbol) -> tuple[Declaration, ...]:
        """Return a declaration after those that it refines. The first has the whole signature."""
        return (*reversed(self.inherited(symbol.declaration)), symbol.declaration)

    def module(self, name: str) -> Declaration | None:
        return self._modules.get(name)

    def lineage(self, module: str) -> list[str]:
        """Return a module, then those that it refines."""
        with self._lock:
            if module not in self._lineages:
                lineage = self._lineages[module] = [module]
                declaration = self._modules.get(module)
                for base in declaration.bases if declaration else ():
                    for found in self._module_path(base, module.rpartition(".")[0]):
                        lineage += [name for name in self.lineage(found) if name not in lineage]
            return self._lineages[module]

    def imports(self, module: str) -> list[Declaration]:
        """Return a module's imports, inherited ones too."""
        return self._of_kind(module, DeclarationKind.IMPORT)

    def nested(self, module: str) -> list[str]:
        """Return the names of the modules right inside one."""
        scopes = self.lineage(module)
        parts = (path.rpartition(".") for path in self._modules if path)
        return [name for outer, _, name in parts if outer in scopes]

    def imported_by(self, statement: Declaration) -> list[str]:
        """Return the module that an import names; nothing if it lies outside the program."""
        with self._lock:
            if statement not in self._imported:
                self._imported[statement] = []  # `import A` must not find itself
                path, scope = statement.bases[0], module_of(statement)
                self._imported[statement] = self._module_path(path, scope)
            return self._imported[statement]

    def submodules(self, module: str, name: str) -> list[str]:
        """Return the module that `name` means after `module.`: a nested one, or an import."""
        nested = [_join(scope, name) for scope in self.lineage(module)]
        found = [path for path in nested if path in self._modules]
        statements = (symbol.declaration for symbol in self._most_refined(module, "", name))
        return found[:1] or [
            imported
            for statement in statements
            if statement.kind is DeclarationKind.IMPORT
            for imported in self.imported_by(statement)
        ]

    def visible_modules(self, name: str, viewpoint: str) -> list[str]:
        """Return the module that a bare name means in an expression or a type."""
        return self.submodules(viewpoint, name) or [
            found for module in self.opened(viewpoint) for found in self.submodules(module, name)
        ]

    def through_opened(self, found: Iterable[Symbol]) -> list[Symbol]:
        """Of namesakes from opened modules, drop those that their export sets keep private."""
        distinct = list(dict.fromkeys(found))
        return [s for s in distinct if len(distinct) == 1 or self.is_exported(s)] or distinct

    def types_named(self, path: str, viewpoint: str) -> list[Symbol]:
        """Return the type that a name, perhaps dotted, means in a module."""
        *qualifiers, name = path.split(".")

        def types_in(modules: Iterable[str]) -> list[Symbol]:
            names = dict.fromkeys((name, name.removesuffix("?")))
            found = (s for module in modules for n in names for s in self.declared_in(module, n))
            return [s for s in found if s.kind.is_type or s.kind is DeclarationKind.ITERATOR]

        if not qualifiers:
            return types_in([viewpoint]) or self.through_opened(types_in(self.opened(viewpoint)))
        modules = self.visible_modules(qualifiers[0], viewpoint)
        for part in qualifiers[1:]:
            modules = [inner for module in modules for inner in self.submodules(module, part)]
        return types_in(modules)

    def _opened(self, module: str) -> list[str]:
        statements = (found for found in self.imports(module) if "opened" in found.modifiers)
        aliases = dict.fromkeys(statement.name.rpartition(".")[2] for statement in statements)
        return [imported for alias in aliases for imported in self.submodules(module, alias)]

    def _traits_of(self, owner: Symbol) -> list[Symbol]:
        """Return every trait that a type extends, nearest first."""
        return reachable([owner], self._extended_by)[1:]

    def _extended_by(self, owner: Symbol) -> list[Symbol]:
        bases = (base for version in self.versions(owner) for base in version.bases)
        return [trait for base in bases for trait in self.types_named(base, owner.module)]

    def is_exported(self, symbol: Symbol) -> bool:
        exports = self.exports(symbol.module)
        with suppress(ParseError):
            listed = (found.provides | found.reveals for found in map(parse_export, exports))
            return not exports or any(names & {"*", symbol.name} for names in listed)
        return True

    def _of_kind(self, module: str, kind: DeclarationKind) -> list[Declaration]:
        scopes = self.lineage(module)
        return [d for scope in scopes for d in self._contents.get(scope, ()) if d.kind is kind]

    def _scopes(self, module: str, owner: str) -> list[str]:
        """Return a module and those that it refines; or the type `owner` in each of them."""
        return [_join(scope, owner) if owner else scope for scope in self.lineage(module)]

    def _most_refined(self, module: str, owner: str, name: str) -> list[Symbol]:
        for scope in self._scopes(module, owner):
            if found := self._named.get((scope, name)):
                return [Symbol(declaration, module) for declaration in found]
        return []

    def _all_in(self, module: str, owner: str) -> list[Symbol]:
        found: dict[str, Symbol] = {}
        for scope in self._scopes(module, owner):
            for declaration in self._contents.get(scope, ()):
                if declaration.kind not in ("module", "import", "export"):
                    found.setdefault(declaration.name, Symbol(declaration, module))
        return list(found.values())

    def _module_path(self, path: str, scope: str) -> list[str]:
        """Follow the path of an import or a `refines`, which may start in any enclosing module."""
        first, *rest = path.split(".")
        while not (modules := self.submodules(scope, first)) and scope:
            scope = scope.rpartition(".")[0]
        for part in rest:
            modules = [inner for module in modules for inner in self.submodules(module, part)]
        return modules
