"""The released reading of names: without types, so `x.f` is every member called `f`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

from lemmabot.dafny.project.program import Program
from lemmabot.dafny.source.declarations import (
    UNNAMED_CONSTRUCTOR,
    Clause,
    Declaration,
    DeclarationKind,
)
from lemmabot.dafny.source.lexer import Token, TokenKind

_NAMESPACES = (DeclarationKind.MODULE, DeclarationKind.IMPORT)
_DEFAULT_MODULE = ""

# A declaration, and the module that its names are read in. For an inherited declaration that is
# the refining module, where its abstract types and functions have their definitions.
_Seen = tuple[Declaration, str]


def _module_of(declaration: Declaration) -> str:
    module = declaration.module
    return module.qualified_name if module else _DEFAULT_MODULE


def _join(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


class UntypedSymbols:
    def __init__(self, declarations: Sequence[Declaration]) -> None:
        self._members: dict[tuple[str, str], list[Declaration]] = defaultdict(list)
        self._members_of_any_type: dict[str, list[Declaration]] = defaultdict(list)
        self._opened: dict[str, list[Declaration]] = defaultdict(list)
        self._modules: dict[str, Declaration | None] = {_DEFAULT_MODULE: None}
        self._lineages: dict[str, list[str]] = {}
        self._imported: dict[Declaration, list[str]] = {}
        self.steps: dict[_Seen, list[_Seen]] = {}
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
    ) -> Iterator[_Seen]:
        formals = {formal.name for formal in (*declaration.parameters, *declaration.results)}
        found: list[_Seen] = []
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
                    modules = self._find_modules(name, viewpoint)
                    constructs = before == "new"
                yield from (seen for seen in found if seen[0].kind not in _NAMESPACES)
                if constructs and following != ".":
                    yield from self._in_types(found, UNNAMED_CONSTRUCTOR)
            elif token.text != ".":
                found, modules = [], []
                if token.text == ":-":
                    yield from self._failure_members(viewpoint)
            before = token.text

    def _lookup(self, name: str, inside: Declaration, viewpoint: str) -> list[_Seen]:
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

    def _in_types(self, owners: list[_Seen], name: str) -> list[_Seen]:
        return [
            member
            for owner, viewpoint in owners
            if owner.kind.is_type
            for member in self._in_type(owner, name, viewpoint)
        ]

    def inherited(self, declaration: Declaration) -> list[Declaration]:
        module = _module_of(declaration)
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
        self, qualifier: list[_Seen], modules: list[str], name: str, viewpoint: str
    ) -> tuple[list[_Seen], list[str]]:
        """Follow one dot, after some declarations or modules, or after a value of unknown type."""
        modules = [*modules, *self._modules_behind(qualifier)]
        found = [seen for module in modules for seen in self._in_module(module, name)]
        inner = [path for module in modules for path in self._submodules(module, name)]
        found += self._in_types(qualifier, name)
        if not found and not inner:
            found = self._any_member(name, viewpoint)
        return found, inner

    def _any_member(self, name: str, viewpoint: str) -> list[_Seen]:
        members = self._members_of_any_type
        return [
            (
                member,
                viewpoint if _module_of(member) in self.lineage(viewpoint) else _module_of(member),
            )
            for member in members.get(name) or members.get(name.removesuffix("?"), [])
        ]

    def _failure_members(self, viewpoint: str) -> Iterator[_Seen]:
        """`:-` calls these without naming them."""
        for name in ("IsFailure", "PropagateFailure", "Extract"):
            yield from self._any_member(name, viewpoint)

    def _in_module(self, module: str, name: str) -> list[_Seen]:
        found = [
            (member, module)
            for scope in self.lineage(module)
            for member in self._members.get((scope, name), ())
        ]
        if not found and name.endswith("?"):  # a nullable class, or a discriminator
            return self._in_module(module, name[:-1])
        return found

    def _in_type(self, owner: Declaration, name: str, viewpoint: str) -> list[_Seen]:
        found: list[_Seen] = []
        queue = [(owner, viewpoint), *self._in_module(viewpoint, owner.name)]
        for current, module in queue:
            found += [(d, module) for d in self._members.get((current.qualified_name, name), ())]
            for base in current.bases if current.kind.is_type else ():
                traits = self._in_module(module, base) or self.resolve(base, current, module)
                queue += [trait for trait in traits if trait not in queue]
        return list(dict.fromkeys(found))

    def resolve(self, path: str, inside: Declaration, viewpoint: str) -> list[_Seen]:
        first, *rest = path.split(".")
        found, modules = (
            self._lookup(first, inside, viewpoint),
            self._find_modules(first, viewpoint),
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

    def _modules_behind(self, found: list[_Seen]) -> list[str]:
        """The modules that the imports among `found` stand for; the most refined import wins."""
        for declaration, _ in found:
            if declaration.kind is DeclarationKind.IMPORT:
                if declaration not in self._imported:
                    self._imported[declaration] = []  # `import A` must not find itself
                    path, scope = declaration.bases[0], _module_of(declaration)
                    self._imported[declaration] = self._module_path(path, scope)
                return self._imported[declaration]
        return []

    def _module_path(self, path: str, scope: str) -> list[str]:
        first, *rest = path.split(".")
        modules = self._find_modules(first, scope)
        for part in rest:
            modules = [inner for module in modules for inner in self._submodules(module, part)]
        return modules

    def _find_modules(self, name: str, scope: str) -> list[str]:
        while not (found := self._submodules(scope, name)) and scope:
            scope = scope.rpartition(".")[0]
        return found

    def _submodules(self, module: str, name: str) -> list[str]:
        nested = [_join(scope, name) for scope in self.lineage(module)]
        found = [path for path in nested if path in self._modules]
        return found or self._modules_behind(self._in_module(module, name))


_tables: WeakKeyDictionary[Program, UntypedSymbols] = WeakKeyDictionary()


def _symbols(program: Program) -> UntypedSymbols:
    if program not in _tables:
        _tables[program] = UntypedSymbols(program.declarations)
    return _tables[program]


def inherited(program: Program, declaration: Declaration) -> list[Declaration]:
    """Return the declarations that this one refines, nearest first."""
    return _symbols(program).inherited(declaration)


def reach(program: Program, start: Declaration) -> list[Declaration]:
    """Return what a claim's ID covered: all that the contract names, and all that those name."""
    table = _symbols(program)
    queue = [(own, _module_of(start)) for own in (start, *table.inherited(start))]
    seen, own_count = set(queue), len(queue)
    for position, (declaration, viewpoint) in enumerate(queue):
        defines = declaration.kind.is_function or not declaration.kind.is_callable
        is_whole = defines and position >= own_count
        tokens = declaration.own_tokens if is_whole else declaration.header_tokens
        for found in table.mentioned(declaration, viewpoint, tokens):
            if found not in seen:
                seen.add(found)
                queue.append(found)
    return [d for d in dict.fromkeys(d for d, _ in queue[own_count:]) if d != start]


def under_contract(program: Program, lineage: Sequence[Declaration]) -> list[Declaration]:
    """Return the definitions that a finding's ID covered."""
    viewpoint = _module_of(lineage[-1])
    named = (s for own in lineage for s in _named(program, own, viewpoint, _contract_tokens(own)))
    return [found for found in _closure(program, named) if found not in lineage]


def under_text(program: Program, owner: Declaration, tokens: Sequence[Token]) -> list[Declaration]:
    """Return the definitions under some of a declaration's tokens."""
    return _closure(program, _named(program, owner, _module_of(owner), tokens))


def _closure(program: Program, starts: Iterable[_Seen]) -> list[Declaration]:
    steps = _symbols(program).steps
    queue = list(dict.fromkeys(starts))
    seen = set(queue)
    for sighting in queue:
        if sighting not in steps:
            steps[sighting] = _named(program, *sighting, _defining_tokens(sighting[0]))
        fresh = [other for other in steps[sighting] if other not in seen]
        seen.update(fresh)
        queue += fresh
    return list(dict.fromkeys(declaration for declaration, _ in queue))


def _named(
    program: Program, owner: Declaration, viewpoint: str, tokens: Sequence[Token]
) -> list[_Seen]:
    found = dict.fromkeys(_symbols(program).mentioned(owner, viewpoint, tokens))
    return [seen for seen in found if seen[0].kind.is_function or not seen[0].kind.is_callable]


def _contract_tokens(declaration: Declaration) -> Sequence[Token]:
    """In a function's postcondition its own name is its result, not the one that it overrides."""
    tokens = _without(declaration.header_tokens, declaration.clauses_named("decreases"))
    if not declaration.kind.is_function:
        return tokens
    after = zip(tokens[1:], tokens, strict=False)
    return [
        token for token, before in after if token.text != declaration.name or before.text == "."
    ]


def _defining_tokens(declaration: Declaration) -> Sequence[Token]:
    if not declaration.kind.is_function:
        return declaration.own_tokens
    body = declaration.tokens_in(declaration.body) if declaration.body else ()
    return [*_without(declaration.header_tokens, declaration.clauses), *body]


def _without(tokens: Sequence[Token], clauses: Sequence[Clause]) -> Sequence[Token]:
    return [token for token in tokens if not any(c.span.covers(token.start) for c in clauses)]
