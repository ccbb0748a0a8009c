"""A symbol table: what a name can mean in a module, a type, or after a dot."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import UNNAMED_CONSTRUCTOR, Declaration, DeclarationKind
from lemmabot.dafny.source.lexer import Token, TokenKind

_NAMESPACES = (DeclarationKind.MODULE, DeclarationKind.IMPORT)
_DEFAULT_MODULE = ""

# A declaration, and the module that its names are read in. For an inherited declaration that is
# the refining module, where its abstract types and functions have their definitions.
Sighting = tuple[Declaration, str]


def module_of(declaration: Declaration) -> str:
    module = declaration.module
    return module.qualified_name if module else _DEFAULT_MODULE


def _join(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


class SymbolTable:
    def __init__(self, declarations: Sequence[Declaration]) -> None:
        self._members: dict[tuple[str, str], list[Declaration]] = defaultdict(list)
        self._members_of_any_type: dict[str, list[Declaration]] = defaultdict(list)
        self._opened: dict[str, list[Declaration]] = defaultdict(list)
        self._modules: dict[str, Declaration | None] = {_DEFAULT_MODULE: None}
        self._lineages: dict[str, list[str]] = {}
        self._imported: dict[Declaration, list[str]] = {}
        for declaration in declarations:
            self._add(declaration)

    def _add(self, declaration: Declaration) -> None:
        parent = declaration.parent
        scope = parent.qualified_name if parent else _DEFAULT_MODULE
        if declaration.kind is DeclarationKind.MODULE:
            for part in declaration.name.split("."):  # `module A.B` implies a module A
                scope = _join(scope, part)
                self._modules.setdefault(scope, None)
            self._modules[scope] = declaration
        elif declaration.kind is not DeclarationKind.EXPORT:
            if "opened" in declaration.modifiers:
                self._opened[scope].append(declaration)
            for name in (declaration.name.rpartition(".")[2], *declaration.introduces):
                self._members[scope, name].append(declaration)
                if name != declaration.name or (parent and parent.kind.is_type):
                    self._members_of_any_type[name].append(declaration)

    def mentioned(
        self, declaration: Declaration, viewpoint: str, tokens: Sequence[Token]
    ) -> Iterator[Sighting]:
        formals = {formal.name for formal in (*declaration.parameters, *declaration.results)}
        found: list[Sighting] = []
        modules: list[str] = []
        constructs, before = False, ""
        for at, token in enumerate(tokens):
            following = tokens[at + 1].text if at + 1 < len(tokens) else ""
            if token.kind is TokenKind.NAME and token.start != declaration.name_span.start:
                name = token.text
                if before in (".", "`"):
                    found, modules = self._step(found, modules, name, viewpoint)
                elif name in formals and following not in ("(", "<") and before != ":":
                    found, modules = [], []
                else:
                    found = self._lookup(name, declaration, viewpoint)
                    modules = self._visible_modules(name, viewpoint)
                    constructs = before == "new"
                yield from (seen for seen in found if seen[0].kind not in _NAMESPACES)
                if constructs and following != ".":
                    yield from self._in_types(found, UNNAMED_CONSTRUCTOR)
            elif token.text != ".":
                found, modules = [], []
                if token.text == ":-":
                    yield from self._failure_members(viewpoint)
            before = token.text

    def _lookup(self, name: str, inside: Declaration, viewpoint: str) -> list[Sighting]:
        owner = inside.parent
        if owner and owner.kind.is_type and (found := self._in_type(owner, name, viewpoint)):
            return found
        if found := self._in_module(viewpoint, name):
            return found
        for module in self.lineage(viewpoint):
            for opened in self._opened.get(module, ()):
                alias = self._in_module(viewpoint, opened.name.rpartition(".")[2])
                for imported in self._modules_behind(alias):
                    found += self._in_module(imported, name)
        return found

    def _in_types(self, owners: list[Sighting], name: str) -> list[Sighting]:
        return [
            member
            for owner, viewpoint in owners
            if owner.kind.is_type
            for member in self._in_type(owner, name, viewpoint)
        ]

    def inherited(self, declaration: Declaration) -> list[Declaration]:
        module = module_of(declaration)
        owner = declaration.parent
        within = owner.name if owner and owner.kind.is_type else ""
        return [
            found
            for base in self.lineage(module)[1:]
            for found in self._members.get(
                (_join(base, within) if within else base, declaration.name), ()
            )
        ]

    def _step(
        self, qualifier: list[Sighting], modules: list[str], name: str, viewpoint: str
    ) -> tuple[list[Sighting], list[str]]:
        """Follow one dot, after some declarations or modules, or after a value of unknown type."""
        modules = [*modules, *self._modules_behind(qualifier)]
        found = [seen for module in modules for seen in self._in_module(module, name)]
        inner = [path for module in modules for path in self._submodules(module, name)]
        found += self._in_types(qualifier, name)
        if not found and not inner:
            found = self._any_member(name, viewpoint)
        return found, inner

    def _any_member(self, name: str, viewpoint: str) -> list[Sighting]:
        members = self._members_of_any_type
        return [
            (
                member,
                viewpoint if module_of(member) in self.lineage(viewpoint) else module_of(member),
            )
            for member in members.get(name) or members.get(name.removesuffix("?"), [])
        ]

    def _failure_members(self, viewpoint: str) -> Iterator[Sighting]:
        """`:-` calls these without naming them."""
        for name in ("IsFailure", "PropagateFailure", "Extract"):
            yield from self._any_member(name, viewpoint)

    def _in_module(self, module: str, name: str) -> list[Sighting]:
        found = [
            (member, module)
            for scope in self.lineage(module)
            for member in self._members.get((scope, name), ())
        ]
        if not found and name.endswith("?"):  # a nullable class, or a discriminator
            return self._in_module(module, name[:-1])
        return found

    def _in_type(self, owner: Declaration, name: str, viewpoint: str) -> list[Sighting]:
        found: list[Sighting] = []
        queue = [(owner, viewpoint), *self._in_module(viewpoint, owner.name)]
        for current, module in queue:
            found += [(d, module) for d in self._members.get((current.qualified_name, name), ())]
            for base in current.bases if current.kind.is_type else ():
                traits = self._in_module(module, base) or self.resolve(base, current, module)
                queue += [trait for trait in traits if trait not in queue]
        return list(dict.fromkeys(found))

    def resolve(self, path: str, inside: Declaration, viewpoint: str) -> list[Sighting]:
        first, *rest = path.split(".")
        found, modules = (
            self._lookup(first, inside, viewpoint),
            self._visible_modules(first, viewpoint),
        )
        for part in rest:
            found, modules = self._step(found, modules, part, viewpoint)
        return found

    def lineage(self, module: str) -> list[str]:
        """A module, then those that it refines."""
        if module not in self._lineages:
            lineage = self._lineages[module] = [module]
            declaration = self._modules.get(module)
            for base in declaration.bases if declaration else ():
                for found in self._module_path(base, module.rpartition(".")[0]):
                    lineage += [name for name in self.lineage(found) if name not in lineage]
        return self._lineages[module]

    def _modules_behind(self, found: list[Sighting]) -> list[str]:
        """The modules that the imports among `found` stand for; the most refined import wins."""
        for declaration, _ in found:
            if declaration.kind is DeclarationKind.IMPORT:
                if declaration not in self._imported:
                    self._imported[declaration] = []  # `import A` must not find itself
                    path, scope = declaration.bases[0], module_of(declaration)
                    self._imported[declaration] = self._module_path(path, scope)
                return self._imported[declaration]
        return []

    def _module_path(self, path: str, scope: str) -> list[str]:
        first, *rest = path.split(".")
        modules = self._find_modules(first, scope)
        for part in rest:
            modules = [inner for module in modules for inner in self._submodules(module, part)]
        return modules

    def _visible_modules(self, name: str, viewpoint: str) -> list[str]:
        found = list(self._find_modules(name, viewpoint))
        for module in self.lineage(viewpoint):
            for opened in self._opened.get(module, ()):
                alias = self._in_module(viewpoint, opened.name.rpartition(".")[2])
                for imported in self._modules_behind(alias):
                    found += self._submodules(imported, name)
        return found

    def _find_modules(self, name: str, scope: str) -> list[str]:
        while not (found := self._submodules(scope, name)) and scope:
            scope = scope.rpartition(".")[0]
        return found

    def _submodules(self, module: str, name: str) -> list[str]:
        nested = [_join(scope, name) for scope in self.lineage(module)]
        found = [path for path in nested if path in self._modules]
        return found or self._modules_behind(self._in_module(module, name))


_tables: WeakKeyDictionary[Program, SymbolTable] = WeakKeyDictionary()


def symbols(program: Program) -> SymbolTable:
    if program not in _tables:
        _tables[program] = SymbolTable(program.declarations)
    return _tables[program]
